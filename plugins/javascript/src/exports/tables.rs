//! Every name that each file exports, with `export *` followed across files.

use std::collections::{BTreeMap, BTreeSet};

use probe_graph::Graph;
use probe_sdk::facts::{Edge, Imports};
use rayon::prelude::*;

use crate::summary::Place;
use crate::summary::module::{Exported, Module};

/// How many names all barrels together may pass on: this many, and so many more for each file. A chain of barrels
/// that each add a name would otherwise make the slice quadratic.
const NAMES_PASSED_ON: usize = 200_000;
const NAMES_PASSED_ON_PER_FILE: usize = 20;

/// The files with their facts. A file is its position in the import graph.
#[derive(Clone, Copy)]
pub(crate) struct Modules<'a> {
    pub(crate) graph: &'a Imports,
    pub(crate) facts: &'a [Module],
}

#[derive(Default)]
pub(crate) struct Table<'a> {
    pub(crate) names: BTreeMap<&'a str, Provided<'a>>,
    pub(crate) unknown_stars: BTreeSet<&'a str>,
    pub(crate) is_truncated: bool,
}

/// A statement that exports a name, in this file or in one that its stars lead to.
#[derive(Clone, Copy)]
pub(crate) struct Provided<'a> {
    pub(crate) file: usize,
    pub(crate) export: &'a Exported,
    /// The line in the table's own file.
    pub(crate) line: u32,
    pub(crate) through_type_star: bool,
}

impl<'a> Modules<'a> {
    /// The edge at a position, and the source file that it leads to.
    pub(crate) fn edge(self, file: usize, specifier: Place) -> Option<(&'a Edge, Option<usize>)> {
        let edge = specifier.edge_among(&self.graph.files[file].imports)?;
        Some((edge, edge.target.and_then(|target| self.graph.position(&target))))
    }

    /// Each file's table. A barrel's is made from the finished tables of its targets.
    pub(crate) fn tables(self) -> Vec<Table<'a>> {
        let mut tables: Vec<Table<'a>> =
            (0..self.facts.len()).into_par_iter().map(|file| self.own_table(file)).collect();
        let stars = |file: usize| self.facts[file].stars.iter().filter_map(move |star| self.edge(file, star.specifier));
        let edges = (0..tables.len()).flat_map(|file| stars(file).filter_map(move |(_, target)| Some((file, target?))));
        let mut names_left = NAMES_PASSED_ON + NAMES_PASSED_ON_PER_FILE * tables.len();
        for component in Graph::new(tables.len(), edges).components() {
            for &file in component.iter().filter(|&&file| !self.facts[file].stars.is_empty()) {
                if names_left > 0 {
                    let (table, cost) = self.with_stars(file, &component, &tables);
                    tables[file] = table;
                    names_left = names_left.saturating_sub(cost);
                } else {
                    tables[file].unknown_stars = stars(file).map(|(edge, _)| edge.specifier.as_str()).collect();
                    tables[file].is_truncated = true;
                }
            }
        }
        tables
    }

    fn own_table(self, file: usize) -> Table<'a> {
        let names = self.declared(file).map(|provided| (provided.export.name.as_str(), provided)).collect();
        Table { names, ..Table::default() }
    }

    fn declared(self, file: usize) -> impl Iterator<Item = Provided<'a>> {
        let exports = self.facts[file].exports.iter();
        exports.map(move |export| Provided { file, export, line: export.line, through_type_star: false })
    }

    /// The table of `start`, and how many names and stars that took. `cycle` are the files whose stars lead back to it.
    ///
    /// A file's own names hide those of its stars, and of two stars the first wins, as in the compiler.
    fn with_stars(self, start: usize, cycle: &[usize], tables: &[Table<'a>]) -> (Table<'a>, usize) {
        let mut table = self.own_table(start);
        let mut seen = BTreeSet::new();
        let mut cost = 0;
        let mut pending = vec![(start, None, false)];
        while let Some((file, star_line, through_type_star)) = pending.pop() {
            if !seen.insert((file, through_type_star)) {
                continue;
            }
            let mut pass_on = |provided: Provided<'a>| {
                cost += 1;
                if let Some(line) = star_line {
                    let through_type_star = through_type_star || provided.through_type_star;
                    table.add(Provided { line, through_type_star, ..provided });
                }
            };
            if cycle.binary_search(&file).is_err() {
                tables[file].names.values().copied().for_each(pass_on);
                table.unknown_stars.extend(&tables[file].unknown_stars);
                cost += tables[file].unknown_stars.len();
                continue;
            }
            self.declared(file).for_each(&mut pass_on);
            cost += self.facts[file].stars.len();
            for star in self.facts[file].stars.iter().rev() {
                match self.edge(file, star.specifier) {
                    Some((_, Some(target))) => {
                        pending.push((
                            target,
                            star_line.or(Some(star.specifier.line)),
                            through_type_star || star.is_type,
                        ));
                    }
                    Some((edge, None)) => _ = table.unknown_stars.insert(edge.specifier.as_str()),
                    None => {}
                }
            }
        }
        (table, cost)
    }
}

impl<'a> Table<'a> {
    /// Takes a name that a star passes on.
    fn add(&mut self, provided: Provided<'a>) {
        if matches!(&*provided.export.name, "default" | "export=") {
            return;
        }
        let known = self.names.entry(&provided.export.name).or_insert(provided);
        if known.file == provided.file && !provided.through_type_star {
            known.through_type_star = false;
        }
    }
}
