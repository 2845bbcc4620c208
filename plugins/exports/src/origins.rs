//! Follows `export *` and re-exports across files.

use std::collections::{BTreeMap, BTreeSet};

use probe_slices::exports::{Export, ExportKind, Origin};
use probe_slices::import_graph::{Edge, ImportGraph};
use rayon::prelude::*;

use crate::facts::{At, Exported, Module};

pub(crate) struct Modules<'a> {
    graph: &'a ImportGraph,
    facts: &'a [Module],
    tables: Vec<Table<'a>>,
}

/// Every name that a file exports.
#[derive(Default)]
struct Table<'a> {
    names: BTreeMap<&'a str, Provided<'a>>,
    unknown_stars: BTreeSet<&'a str>,
}

/// A statement that exports a name, in this file or in one that its stars lead to.
#[derive(Clone, Copy)]
struct Provided<'a> {
    file: usize,
    export: &'a Exported,
    /// The line in the table's own file.
    line: u32,
    through_type_star: bool,
}

impl<'a> Modules<'a> {
    pub(crate) fn new(graph: &'a ImportGraph, facts: &'a [Module]) -> Self {
        let mut modules = Self { graph, facts, tables: Vec::new() };
        modules.tables = (0..facts.len()).into_par_iter().map(|file| modules.table(file)).collect();
        modules
    }

    /// The file's exports, and the specifiers of the stars whose names are unknown.
    pub(crate) fn exports_of(&self, file: usize) -> (Vec<Export>, Vec<String>) {
        let table = &self.tables[file];
        let describe = |(name, provided): (&&str, &Provided<'a>)| {
            let mut export = Export::default();
            (export.name, export.line) = ((*name).to_owned(), provided.line);
            let (kind, origin) = self.follow(*provided);
            let is_own = provided.file == file && provided.export.from.is_none();
            (export.kind, export.origin) = (kind, (!is_own).then_some(origin));
            export
        };
        (
            table.names.iter().map(describe).collect(),
            table.unknown_stars.iter().map(|specifier| (*specifier).to_owned()).collect(),
        )
    }

    /// The edge at a position, and the source file that it leads to.
    fn edge(&self, file: usize, at: At) -> Option<(&'a Edge, Option<usize>)> {
        let imports = &self.graph.files[file].imports;
        let edge = imports
            .get(imports.partition_point(|edge| (edge.line, edge.column) < at))
            .filter(|edge| (edge.line, edge.column) == at)?;
        Some((
            edge,
            edge.target
                .as_ref()
                .and_then(|target| self.graph.files.binary_search_by(|file| file.path.cmp(target)).ok()),
        ))
    }

    /// A file's own names hide those of its stars, and of two stars the first wins, as in the compiler.
    fn table(&self, start: usize) -> Table<'a> {
        let (mut table, mut seen) = (Table::default(), BTreeSet::new());
        let mut pending = vec![(start, None, false)];
        while let Some((file, star_line, through_type_star)) = pending.pop() {
            if !seen.insert((file, through_type_star)) {
                continue;
            }
            for export in self.facts[file]
                .exports
                .iter()
                .filter(|export| file == start || !matches!(&*export.name, "default" | "export="))
            {
                let provided = Provided { file, export, line: star_line.unwrap_or(export.line), through_type_star };
                let known = table.names.entry(&export.name).or_insert(provided);
                if known.file == file && !through_type_star {
                    known.through_type_star = false;
                }
            }
            for star in self.facts[file].stars.iter().rev() {
                match self.edge(file, star.at) {
                    Some((_, Some(target))) => {
                        pending.push((target, star_line.or(Some(star.at.0)), through_type_star || star.is_type))
                    }
                    Some((edge, None)) => _ = table.unknown_stars.insert(edge.specifier.as_str()),
                    None => {}
                }
            }
        }
        table
    }

    fn follow(&self, mut provided: Provided<'a>) -> (ExportKind, Origin) {
        let (mut origin, mut is_type, mut kind) = (Origin::default(), false, ExportKind::Unknown);
        let mut seen = BTreeSet::new();
        loop {
            is_type |= provided.through_type_star || provided.export.is_type;
            let Some((at, name)) = &provided.export.from else {
                (origin.path, origin.specifier) = (Some(self.graph.files[provided.file].path.clone()), None);
                (origin.name, origin.line, kind) =
                    (provided.export.name.clone(), Some(provided.export.line), ExportKind::Value);
                break;
            };
            let Some((edge, target)) = self.edge(provided.file, *at) else { break };
            (origin.specifier, origin.name) = (Some(edge.specifier.clone()), name.clone());
            // The default import of a CommonJS module is the module.
            let names = target.map(|target| &self.tables[target].names);
            let next = names.and_then(|names| {
                names.get(name.as_str()).or_else(|| names.get("export=").filter(|_| name == "default"))
            });
            match next {
                Some(next) if seen.insert((next.file, &next.export.name)) => provided = *next,
                // A whole module, or an asset such as JSON, is a value that its file declares.
                None if edge.target.is_some() && (name == "*" || target.is_none()) => {
                    (origin.path, origin.specifier, kind) = (edge.target.clone(), None, ExportKind::Value);
                    break;
                }
                _ => {
                    kind = if name == "*" { ExportKind::Value } else { kind };
                    break;
                }
            }
        }
        (if is_type { ExportKind::Type } else { kind }, origin)
    }
}
