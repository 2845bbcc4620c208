//! Questions to the import graph.

mod possible;

use std::collections::{BTreeMap, BTreeSet};

use probe_graph::{Edges, Graph};
use probe_sdk::facts::{self, Cycle, Edge, EdgeKind, Fact, File, Imports, Packages, PathMentions};
use probe_sdk::{BlindSpotKind, Diagnostic, path};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::answer::{ABRIDGED, cut, listing};
use crate::blind_spots::in_graph::GraphBlindSpots;
use crate::blind_spots::{BlindSpots, languages};
use crate::mentions::{Possibilities, possible_use};
use crate::symbols::neighbours;
use crate::{Answer, Error, Listing, View, near};

/// Few loops are longer, and part of one says little.
const LONGEST_ABRIDGED_LOOP: usize = 20;

/// An edge, with the file that has it.
#[derive(Debug, Serialize)]
pub struct Import {
    pub path: String,
    #[serde(flatten)]
    pub edge: Edge,
}

#[derive(Debug, Serialize)]
pub struct Importers {
    pub file: String,
    /// The nearest first. Each has its import of the next file on a shortest way.
    pub importers: Vec<Importer>,
    /// The other files that have the path of one of those, or an import that may mean it.
    #[serde(flatten)]
    pub possible: Possibilities,
}

#[derive(Debug, Serialize)]
pub struct Importer {
    #[serde(flatten)]
    pub import: Import,
    pub depth: usize,
    /// For a direct importer, the lines of its other imports of the file or the folder.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_lines: Vec<u32>,
}

#[derive(Debug, Serialize)]
pub struct FileImports {
    pub file: String,
    pub imports: Vec<Outgoing>,
}

/// An import of a file. Of a folder, it is the first import of something outside.
#[derive(Debug, Serialize)]
pub struct Outgoing {
    /// For a folder, the file that has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(flatten)]
    pub edge: Edge,
    /// For a folder, how many of its files import the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Why {
    pub from: String,
    pub to: String,
    pub found: bool,
    pub chain: Vec<Import>,
}

#[derive(Debug, Serialize)]
pub struct Consumers {
    pub package: String,
    /// Each file once, with its first import of the package.
    pub consumers: Vec<Import>,
}

#[derive(Debug, Serialize)]
pub struct Cycles {
    /// The largest first.
    pub cycles: Vec<SizedCycle>,
}

#[derive(Debug, Serialize)]
pub struct SizedCycle {
    /// How many files it has, and how many edges its cut has, before any limit.
    pub size: usize,
    pub cut_size: usize,
    #[serde(flatten)]
    pub cycle: Cycle,
}

listing!(Importers, importers, possible);
listing!(FileImports, imports);
listing!(Why, chain);
listing!(Consumers, consumers);

impl Listing for Cycles {
    fn count(&self) -> usize {
        self.cycles.len()
    }

    fn cut(&mut self, limit: usize) -> bool {
        let was_cut = cut(&mut self.cycles, limit);
        self.cycles.iter_mut().fold(was_cut, |was_cut, SizedCycle { cycle, .. }| {
            was_cut | cut(&mut cycle.files, limit) | cut(&mut cycle.cut, limit)
        })
    }

    fn abridge(&mut self) -> bool {
        let mut was_cut = false;
        for SizedCycle { cycle, .. } in &mut self.cycles {
            was_cut |= cut(&mut cycle.files, ABRIDGED) | cut(&mut cycle.cut, ABRIDGED);
            was_cut |= cut(&mut cycle.shortest_loop, LONGEST_ABRIDGED_LOOP);
        }
        was_cut
    }
}

/// Whether a question takes in imports that are marked as types only.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Types {
    #[default]
    Follow,
    Skip,
}

impl Types {
    pub fn skipped_if(is_skipped: bool) -> Self {
        if is_skipped { Self::Skip } else { Self::Follow }
    }

    pub(crate) fn admits(self, edge: &Edge) -> bool {
        self == Self::Follow || !(edge.type_only || matches!(edge.kind, EdgeKind::Jsdoc | EdgeKind::Reference))
    }
}

/// The import graph by numbers. The source files keep their positions, and assets follow.
pub(crate) struct Numbered<'a> {
    slice: &'a Imports,
    types: Types,
    pub(crate) paths: Vec<&'a str>,
    pub(crate) numbers: FxHashMap<&'a str, usize>,
    pub(crate) graph: Graph,
}

impl<'a> Numbered<'a> {
    pub(crate) fn new(slice: &'a Imports, types: Types) -> Self {
        Self { types, ..Self::of_edges(slice, |edge| types.admits(edge)) }
    }

    pub(crate) fn of_edges(slice: &'a Imports, counts: impl Fn(&Edge) -> bool) -> Self {
        let mut paths: Vec<&str> = slice.files.iter().map(|file| file.path.as_str()).collect();
        let mut numbers: FxHashMap<&str, usize> = paths.iter().copied().zip(0..).collect();
        let mut edges = Edges::default();
        for (from, file) in slice.files.iter().enumerate() {
            for edge in file.imports.iter().filter(|edge| counts(edge)) {
                let number = |target| {
                    *numbers.entry(target).or_insert_with(|| {
                        paths.push(target);
                        paths.len() - 1
                    })
                };
                edges.add(from, edge.folder(), edge.targets().map(number));
            }
        }
        Self { graph: edges.into_graph(paths.len()), slice, types: Types::Follow, paths, numbers }
    }

    /// The import in `from` that `leads_on`. One that loads is preferred to one of types.
    fn import(&self, from: usize, leads_on: impl Fn(&Edge) -> bool) -> Option<Import> {
        let file = self.slice.files.get(from)?;
        let edges = file.imports.iter().filter(|edge| self.types.admits(edge) && leads_on(edge));
        Some(Import { path: file.path.to_string(), edge: edges.min_by_key(|edge| edge.type_only)?.clone() })
    }

    fn between(&self, from: usize, to: usize) -> Option<Import> {
        self.import(from, |edge| edge.targets().any(|target| target == self.paths[to]))
    }
}

impl View {
    /// The importers of a file, or the files outside a folder that import one in it.
    pub fn importers(&self, place: &str, depth: usize, types: Types) -> Result<Answer<Importers>, Error> {
        let files = self.files_at(place)?;
        let file = self.file(place).ok();
        self.need(&[Imports::KIND, PathMentions::KIND])?;
        let slice = self.all::<Imports>()?;
        let numbered = Numbered::new(&slice, types);
        let reached = numbered.graph.reversed().search(
            files.iter().filter_map(|file| numbered.numbers.get(file)).copied(),
            depth,
            |_| true,
        );
        let importer = |&(node, depth): &(usize, usize)| {
            let import = numbered.between(node, reached.parent(node)?)?;
            let edges =
                slice.files[node].imports.iter().filter(|edge| types.admits(edge) && edge.line != import.edge.line);
            let to_them = edges.filter(|edge| edge.targets().any(|target| files.binary_search(&target).is_ok()));
            let mut other_lines: Vec<u32> = to_them.map(|edge| edge.line).collect();
            other_lines.dedup();
            Some(Importer { import, depth: depth.max(1), other_lines })
        };
        let mut importers: Vec<Importer> = reached.order.iter().filter_map(importer).collect();
        importers.retain(|importer| file.is_some() || !path::is_inside(&importer.import.path, place));
        let beside = file.map(|file| neighbours::of(self, &slice, file)).transpose()?.unwrap_or_default();
        for import in beside.exact.into_iter().filter(|import| import.edge.target.as_deref() == file) {
            importers.retain(|importer| importer.import.path != import.path || importer.depth == 1);
            if importers.iter().all(|importer| importer.import.path != import.path) {
                importers.push(Importer { import, depth: 1, other_lines: Vec::new() });
            }
        }
        importers.sort_by(|left, right| (left.depth, &left.import.path).cmp(&(right.depth, &right.import.path)));

        let further = reached.order.iter().filter(|(_, distance)| (1..depth).contains(distance));
        let mut unseen = BlindSpots::from_iter(match file {
            Some(file) => languages::of_file(self, &slice, file),
            None => files.iter().find_map(|file| languages::of_program(self, file)),
        });
        let mut asked = files.clone();
        asked.extend(further.clone().map(|(node, _)| numbered.paths[*node]));
        let listed: BTreeSet<&str> = importers.iter().map(|importer| importer.import.path.as_str()).collect();
        let is_known = |other: &str| listed.contains(other) || files.binary_search(&other).is_ok();
        let mut possible = possible::importers(self, &slice, &asked, beside.possible, is_known, &mut unseen)?;
        if let Some(file) = file.filter(|file| importers.is_empty() && self.is_source(file)) {
            unseen.add(possible::unknown_loaders(self, file)?);
            if possible.possible.is_empty() {
                possible = possible::loaders(self, file, &mut unseen)?;
            }
        }
        // No script loads a file of another programming language by a computed path.
        let mut targets: Vec<&str> =
            files.into_iter().filter(|file| languages::of_program(self, file).is_none()).collect();
        if !targets.is_empty() {
            targets.sort_by_key(|file| !self.is_source(file));
            targets.extend(further.map(|(node, _)| numbered.paths[*node]));
            unseen.merge(GraphBlindSpots::new(self, &slice)?.of_importers(&targets));
        }
        Ok(unseen.answer(self, Importers { file: file.unwrap_or(path::shown(place)).to_owned(), importers, possible }))
    }

    /// What a file imports, or what the files of a folder import from outside it.
    pub fn imports(&self, place: &str, types: Types) -> Result<Answer<FileImports>, Error> {
        if !self.files_in(place).is_empty() {
            return self.imports_of_folder(place, types);
        }
        let file = self.file(place)?;
        let slice = self.all::<Imports>()?;
        let unseen = match slice.file(file) {
            Some(source) => GraphBlindSpots::new(self, &slice)?.of_imports(&[source]),
            None => {
                let unread = Diagnostic::new("not-source", "no probe reads the imports of such a file");
                BlindSpots::from_iter([unread.path(file).blind(BlindSpotKind::UnreadLanguage)])
            }
        };
        let edges = slice.file(file).into_iter().flat_map(|file| &file.imports).filter(|edge| types.admits(edge));
        let imports = edges.map(|edge| Outgoing { path: None, edge: edge.clone(), files: None }).collect();
        Ok(unseen.answer(self, FileImports { file: file.to_owned(), imports }))
    }

    /// A shortest chain of imports from a file to another, or else to the package `package`. From a
    /// file to itself it is a shortest loop.
    pub fn why(&self, from: &str, to: &str, package: &str, types: Types) -> Result<Answer<Why>, Error> {
        let from = self.file(from)?;
        let slice = self.all::<Imports>()?;
        let is_imported = || slice.files.iter().flat_map(|file| &file.imports).any(|edge| names(edge, package));
        let target = self.file(to).map(Some).or_else(|error| if is_imported() { Ok(None) } else { Err(error) })?;
        let arrives =
            |edge: &Edge| target.map_or_else(|| names(edge, package), |to| edge.targets().any(|file| file == to));

        let numbered = Numbered::new(&slice, types);
        let reached = numbered.graph.search(numbered.numbers.get(from).copied(), usize::MAX, |_| true);
        let last = reached
            .order
            .iter()
            .find_map(|&(node, _)| Some((reached.chain_to(node)?, numbered.import(node, arrives)?)));
        let mut chain: Vec<Import> = last.map_or_else(Vec::new, |(nodes, last)| {
            nodes.array_windows().filter_map(|&[from, to]| numbered.between(from, to)).chain([last]).collect()
        });
        // A chain that was found stands, whatever else is hidden.
        let mut unseen = BlindSpots::default();
        if let Some(to) = target.filter(|to| chain.is_empty() && *to != from && path::parent(to) == path::parent(from))
        {
            let beside = neighbours::of(self, &slice, to)?;
            unseen.add(beside.possible.iter().find(|own| own.path == from).map(|own| possible_use(own, 1, "its name")));
            chain = beside.chain(from, to);
        }
        if chain.is_empty() {
            let searched: Vec<&File> = reached.order.iter().filter_map(|(node, _)| slice.files.get(*node)).collect();
            unseen.add(languages::of_file(self, &slice, from));
            if !searched.is_empty() {
                unseen.merge(GraphBlindSpots::new(self, &slice)?.of_imports(&searched));
            }
        }
        Ok(unseen.answer(
            self,
            Why { from: from.to_owned(), to: target.unwrap_or(package).to_owned(), found: !chain.is_empty(), chain },
        ))
    }

    /// The files that import a package, a subpath of one, or a built-in module. For a package of
    /// the repository, they are the files outside it that import one of its files in any way.
    pub fn consumers(&self, package: &str, types: Types) -> Result<Answer<Consumers>, Error> {
        self.need(&[Imports::KIND, Packages::KIND])?;
        let slice = self.all::<Imports>()?;
        let packages = self.all::<Packages>()?;
        let folder = package.trim_start_matches("./").trim_end_matches('/');
        let called = |by_name: bool| -> BTreeSet<usize> {
            let all = packages.packages.iter().zip(0..);
            all.filter(|(own, _)| if by_name { own.label() == package } else { own.path == folder })
                .map(|(_, index)| index)
                .collect()
        };
        let edges = || slice.files.iter().flat_map(|file| &file.imports);
        let is_imported = edges().any(|edge| names(edge, package));
        let own = Some(called(true)).filter(|named| is_imported || !named.is_empty()).unwrap_or_else(|| called(false));
        let declared =
            || packages.packages.iter().flat_map(|own| &own.dependencies).map(|dependency| dependency.name.as_str());
        let unseen = GraphBlindSpots::new(self, &slice)?.of_consumers(package, !own.is_empty());
        if own.is_empty() && !is_imported && !declared().any(|name| name == package) {
            let imported: BTreeSet<_> = edges().filter_map(Edge::module).collect();
            let known = declared()
                .chain(packages.packages.iter().map(|own| own.label()))
                .chain(imported.iter().map(|name| &**name));
            let first_unseen = unseen.listed.iter().find_map(|spot| spot.path.as_deref());
            let limit = first_unseen
                .map(|place| format!(" in what could be seen, which leaves out {place}"))
                .unwrap_or_default();
            let hint = limit + &near::names(package, known);
            return Err(Error::UnknownPackage { package: package.to_owned(), hint });
        }

        let mut owned = BTreeMap::new();
        let mut is_own = |file| {
            !own.is_empty()
                && *owned.entry(file).or_insert_with(|| packages.owner(file).is_some_and(|owner| own.contains(&owner)))
        };
        let mut consumers = Vec::new();
        for file in &slice.files {
            let is_outside = !is_own(&file.path);
            let mut edges = file.imports.iter().filter(|edge| is_outside && types.admits(edge));
            let first = edges.find(|edge| names(edge, package) || edge.targets().any(&mut is_own));
            consumers.extend(first.map(|edge| Import { path: file.path.to_string(), edge: edge.clone() }));
        }
        Ok(unseen.answer(self, Consumers { package: package.to_owned(), consumers }))
    }

    pub fn cycles(&self) -> Result<Answer<Cycles>, Error> {
        let slice = self.all::<facts::Cycles>()?;
        let sized =
            |cycle: &Cycle| SizedCycle { size: cycle.files.len(), cut_size: cycle.cut.len(), cycle: cycle.clone() };
        let mut cycles: Vec<SizedCycle> = slice.cycles.iter().map(sized).collect();
        cycles.sort_by_key(|cycle| std::cmp::Reverse(cycle.size));
        let graph = self.all::<Imports>()?;
        let mut unseen = GraphBlindSpots::new(self, &graph)?.of_cycles();
        unseen.add(self.blind_spots(&[facts::Cycles::KIND])?);
        unseen.add(languages::of_repository(self));
        Ok(unseen.answer(self, Cycles { cycles }))
    }
}

/// Whether the edge names `wanted`: a package, a subpath of one, or a built-in module with or without its scheme.
pub fn names(edge: &Edge, wanted: &str) -> bool {
    let Some(module) = edge.module().filter(|_| !wanted.is_empty()) else { return false };
    let scheme = module.find(':').map_or("", |colon| &module[..=colon]);
    let wanted_path = wanted.strip_prefix(scheme).unwrap_or(wanted);
    let is_within = |written: &str| {
        let written = written.strip_prefix(scheme).unwrap_or(written);
        // A dot starts a subpath only after the whole name of the module: `lodash.merge` is no part of `lodash`.
        let is_dotted_subpath =
            wanted.starts_with(&*module) && written.strip_prefix(wanted).is_some_and(|rest| rest.starts_with('.'));
        is_dotted_subpath || path::is_inside(written, wanted_path)
    };
    module == wanted || edge.module_paths().any(|written| is_within(&written))
}
