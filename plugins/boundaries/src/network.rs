//! Checks one boundary against the imports.

use std::collections::{BTreeMap, BTreeSet};

use probe_graph::Graph;
use probe_sdk::BlindScope;
use probe_sdk::facts::Imports;
use probe_sdk::facts::Packages;
use probe_sdk::facts::{Edge, EdgeKind, Resolution};
use probe_sdk::prelude::*;

use crate::chains::{self, Chain};
use crate::selectors::{Home, Place, Selectors};
use crate::{BOUNDARY, Boundary};

pub(crate) struct Checked<'a> {
    /// The files that the boundary binds.
    pub(crate) files: Vec<&'a str>,
    /// One for each import of theirs and each forbidden place that it leads to.
    pub(crate) findings: Vec<Finding>,
    /// Those whose chains lead into a blind spot, and may go on from there.
    pub(crate) partly_followed: Vec<&'a str>,
}

/// Files and outside packages, and the imports between them.
pub(crate) struct Network<'a> {
    places: Vec<Place<'a>>,
    imports: Vec<(usize, usize, &'a Edge)>,
    /// The source files come first among the places.
    sources: usize,
}

impl<'a> Network<'a> {
    pub(crate) fn new(graph: &'a Imports, packages: &'a Packages) -> Self {
        let mut places: Vec<Place<'a>> = graph.files.iter().map(|file| Place::file(&file.path, packages)).collect();
        let mut numbers: BTreeMap<Place<'a>, usize> = places.iter().cloned().zip(0..).collect();
        let mut imports = Vec::new();
        for (from, file) in graph.files.iter().enumerate() {
            for edge in file.imports.iter().filter(|edge| {
                !matches!(edge.kind, EdgeKind::Mock | EdgeKind::Asset | EdgeKind::Auto | EdgeKind::Parent)
            }) {
                let subpath = |module: &str| {
                    edge.specifier.split_once(module.rsplit(':').next().unwrap_or(module)).map_or("", |(_, rest)| rest)
                };
                let outside = edge.module().filter(|_| edge.target.is_none()).map(|module| Place::Outside {
                    name: format!("{module}{}", subpath(&module)),
                    module_length: module.len(),
                });
                for place in edge.targets().map(|target| Place::file(target, packages)).chain(outside) {
                    let to = *numbers.entry(place.clone()).or_insert(places.len());
                    places.extend((to == places.len()).then_some(place));
                    imports.push((from, to, edge));
                }
            }
        }
        Self { places, imports, sources: graph.files.len() }
    }

    pub(crate) fn check(&self, boundary: &Boundary, unseen: &BlindScope) -> Checked<'_> {
        let sides = Sides::new(boundary, &self.places);
        let imports = || self.imports.iter().filter(|(.., edge)| !(boundary.ignore_types && edge.type_only));
        let bound_imports = || imports().filter(|(importer, ..)| sides.from[*importer].is_some());
        let (mut chains, mut partly_followed) = (BTreeMap::new(), Vec::new());
        if boundary.transitive {
            let graph = Graph::new(self.places.len(), imports().map(|&(from, to, _)| (from, to)));
            let first_steps = bound_imports().map(|&(_, first, _)| first).filter(|&first| sides.passes(first));
            let mut starts: Vec<usize> = first_steps.filter(|&first| !sides.may_forbid(first)).collect();
            starts.extend(sides.forbidden_for_only_some().filter(|&node| sides.passes(node)));
            chains = chains::find(&graph, &starts, |node| sides.passes(node), |node| sides.may_forbid(node));
            partly_followed = self.reaching(unseen, &graph, &sides);
        }

        let (mut findings, mut last_reported) = (Vec::new(), None);
        for &(importer, first, edge) in bound_imports() {
            let crossings = sides.crossings(importer, first, &chains);
            // A declaration file and its implementation are one import, and so are a folder's members.
            if !crossings.is_empty()
                && last_reported.replace(std::ptr::from_ref(edge)) != Some(std::ptr::from_ref(edge))
            {
                findings.extend(crossings.iter().map(|chain| self.finding(boundary, importer, edge, chain)));
            }
        }
        let bound = (0..self.sources).filter(|&node| sides.from[node].is_some());
        Checked { files: bound.map(|node| self.places[node].name()).collect(), findings, partly_followed }
    }

    /// The bound files from which a chain leads to a file in `unseen`.
    fn reaching(&self, unseen: &BlindScope, graph: &Graph, sides: &Sides<'_, '_>) -> Vec<&str> {
        if unseen.is_empty() {
            return Vec::new();
        }
        let blind = (0..self.sources).filter(|&node| sides.passes(node) && unseen.covers(self.places[node].name()));
        let backwards = graph.reversed();
        let behind = backwards.search(blind, usize::MAX, |node| sides.passes(node));
        let importers = behind.order.iter().flat_map(|&(node, _)| backwards.successors(node));
        importers.filter(|&&node| sides.from[node].is_some()).map(|&node| self.places[node].name()).collect()
    }

    fn finding(&self, boundary: &Boundary, importer: usize, edge: &Edge, chain: &Chain) -> Finding {
        // The name of a folder stays the same when its members come and go.
        let folder =
            edge.target.as_deref().filter(|_| edge.resolution == Resolution::Folder && chain.through.is_empty());
        let target = folder.unwrap_or(self.places[chain.end].name());
        let through = chain.through.iter().map(|&node| self.places[node].name()).collect::<Vec<_>>().join(" -> ");
        let what = match (chain.through.len(), chain.omitted) {
            (0, _) => format!("imports {target}"),
            (_, 0) => format!("reaches {target} through {through}"),
            (_, omitted) => format!("reaches {target} through {through} and {omitted} more"),
        };
        let why = boundary
            .message
            .as_deref()
            .map_or_else(|| ", which is not allowed".to_owned(), |message| format!("; {message}"));
        Finding::new(&BOUNDARY, self.places[importer].name(), format!("{}: this {what}{why}", boundary.name))
            .severity(boundary.severity.unwrap_or(BOUNDARY.severity))
            .name(&boundary.name)
            .line(edge.line)
            .column(edge.column)
            .subject(format!("{}: {target}", boundary.name))
    }
}

/// What each of a boundary's lists matches, for each place.
struct Sides<'a, 'p> {
    places: &'a [Place<'p>],
    from: Vec<Option<Home<'p>>>,
    forbid: Vec<Option<Home<'p>>>,
    allow: Vec<Option<Home<'p>>>,
    /// Without `forbid`, every file outside `from` and `allow` is forbidden.
    has_forbid: bool,
}

impl<'a, 'p> Sides<'a, 'p> {
    fn new(boundary: &Boundary, places: &'a [Place<'p>]) -> Self {
        let homes = |list: &[String]| {
            let selectors = Selectors::new(list).unwrap_or_default();
            places.iter().map(|place| selectors.home(place)).collect::<Vec<_>>()
        };
        let from = homes(&boundary.from).into_iter().zip(homes(&boundary.except));
        Self {
            places,
            from: from.map(|(home, excepted)| home.filter(|_| excepted.is_none())).collect(),
            forbid: homes(&boundary.forbid),
            allow: homes(boundary.allow.as_deref().unwrap_or_default()),
            has_forbid: !boundary.forbid.is_empty(),
        }
    }

    /// A chain ends at a file that is bound itself, whose own import is reported, and at an exception to `forbid`.
    fn passes(&self, node: usize) -> bool {
        self.from[node].is_none() && (self.allow[node].is_none() || !self.has_forbid)
    }

    /// Whether the place is forbidden, at least to importers that do not share a folder or package with it.
    fn may_forbid(&self, node: usize) -> bool {
        let is_outside_from = || self.from[node].is_none() && matches!(self.places[node], Place::File { .. });
        self.allow[node].is_none() && if self.has_forbid { self.forbid[node].is_some() } else { is_outside_from() }
    }

    /// What both sides of a rule match may import itself: `features/*` keeps the features apart, and not each one's files.
    fn forbids(&self, importer: usize, node: usize) -> bool {
        let shared =
            self.from[importer].as_ref().zip(self.forbid[node].as_ref()).and_then(|(own, theirs)| own.narrower(theirs));
        self.may_forbid(node)
            && !shared.is_some_and(|home| [importer, node].iter().all(|&end| home.holds(&self.places[end])))
    }

    /// The forbidden places that some bound file may import after all, since `forbid` matches that file too.
    fn forbidden_for_only_some(&self) -> impl Iterator<Item = usize> {
        let nodes = 0..self.places.len();
        let has_overlap = nodes.clone().any(|node| self.from[node].is_some() && self.forbid[node].is_some());
        nodes.filter(move |&node| has_overlap && self.may_forbid(node))
    }

    /// A chain to each forbidden place behind the import of `first`.
    fn crossings(&self, importer: usize, first: usize, chains: &BTreeMap<usize, Vec<Chain>>) -> Vec<Chain> {
        let (mut found, mut seen, mut pending) = (Vec::new(), BTreeSet::from([first]), vec![Chain::direct(first)]);
        while let Some(chain) = pending.pop() {
            if self.forbids(importer, chain.end) {
                found.push(chain);
            } else {
                let further = chains.get(&chain.end).into_iter().flatten().filter(|next| seen.insert(next.end));
                pending.extend(further.map(|next| chain.then(next)));
            }
        }
        found
    }
}
