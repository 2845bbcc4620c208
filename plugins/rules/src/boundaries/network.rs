//! Checks one boundary against the imports.

use std::collections::{BTreeMap, BTreeSet};

use probe_graph::Graph;
use probe_sdk::BlindScope;
use probe_sdk::facts::{Edge, EdgeKind, Imports, Packages, Resolution};
use probe_sdk::prelude::*;

use crate::boundaries::chains::{self, Chain};
use crate::boundaries::links::{Links, Step};
use crate::boundaries::selectors::Place;
use crate::boundaries::sides::Sides;
use crate::boundaries::{BOUNDARY, Boundary};

pub(crate) struct Checked<'a> {
    /// How many files the boundary binds.
    pub(crate) files: usize,
    /// One for each import of theirs and each forbidden place that it leads to.
    pub(crate) findings: Vec<Finding>,
    /// Those whose chains lead into a blind spot, and may go on from there.
    pub(crate) partly_followed: Vec<&'a str>,
}

/// Files and outside packages, and the imports between them.
pub(crate) struct Network<'a> {
    links: Links<'a>,
    /// How many of the places are source files.
    sources: usize,
}

impl<'a> Network<'a> {
    pub(crate) fn new(graph: &'a Imports, packages: &'a Packages) -> Self {
        Self { links: Links::new(graph, packages), sources: graph.files.len() }
    }

    pub(crate) fn check(&self, boundary: &Boundary, unseen: &BlindScope) -> Checked<'_> {
        let sides = Sides::new(boundary, &self.links.places);
        let mut steps = self.links.steps(&sides, boundary.transitive);
        steps.retain(|step| !(boundary.ignore_types && step.edge.type_only));
        let mut bound_steps: Vec<&Step<'_>> = steps.iter().filter(|step| sides.binds(step.from)).collect();
        let mut chains = BTreeMap::new();
        let mut partly_followed = Vec::new();
        if boundary.transitive {
            let graph = Graph::new(self.links.places.len(), steps.iter().map(|step| (step.from, step.to)));
            let first_places = bound_steps.iter().map(|step| step.to).filter(|&first| sides.passes(first));
            let mut starts: Vec<usize> = first_places.filter(|&first| !sides.may_forbid(first)).collect();
            starts.extend(sides.forbidden_for_only_some().filter(|&node| sides.passes(node)));
            chains = chains::find(&graph, &starts, |node| sides.passes(node), |node| sides.may_forbid(node));
            partly_followed = self.reaching(unseen, &graph, &sides);
        }

        // The chain through a parent package is shown only if the module that is named has none to the same place.
        bound_steps.sort_by_key(|step| step.edge.kind == EdgeKind::Parent);
        let mut findings = Vec::new();
        let mut reported = BTreeSet::new();
        let mut last_reported: Option<&Edge> = None;
        for &Step { from, to, edge } in bound_steps {
            // A declaration file and its implementation are one import, and so are a folder's members.
            if edge.submodules.is_empty() && last_reported.is_some_and(|last| std::ptr::eq(last, edge)) {
                continue;
            }
            for chain in sides.crossings(from, to, &chains) {
                let is_new = reported.insert((from, edge.line, edge.column, chain.end));
                if is_new || edge.kind != EdgeKind::Parent {
                    findings.push(self.finding(boundary, from, edge, &chain));
                    last_reported = Some(edge);
                }
            }
        }
        let files = (0..self.sources).filter(|&node| sides.binds(node)).count();
        Checked { files, findings, partly_followed }
    }

    /// The bound files from which a chain leads to a file in `unseen`.
    fn reaching(&self, unseen: &BlindScope, graph: &Graph, sides: &Sides<'_, '_>) -> Vec<&str> {
        if unseen.is_empty() {
            return Vec::new();
        }
        let places = &self.links.places;
        let is_source = |node: usize| node < self.sources || matches!(places[node], Place::Parent { .. });
        let blind = (0..places.len())
            .filter(|&node| is_source(node) && sides.passes(node) && unseen.covers(places[node].name()));
        let backwards = graph.reversed();
        let behind = backwards.search(blind, usize::MAX, |node| sides.passes(node));
        let importers = behind.order.iter().flat_map(|&(node, _)| backwards.successors(node));
        importers.filter(|&&node| sides.binds(node)).map(|&node| self.links.places[node].name()).collect()
    }

    fn finding(&self, boundary: &Boundary, importer: usize, edge: &Edge, chain: &Chain) -> Finding {
        // The name of a folder stays the same when its members come and go.
        let folder =
            edge.target.as_deref().filter(|_| edge.resolution == Resolution::Folder && chain.through.is_empty());
        let target = folder.unwrap_or(self.links.places[chain.end].name());
        let through = chain.through.iter().map(|&node| self.links.places[node].name()).collect::<Vec<_>>().join(" -> ");
        let what = match (chain.through.len(), chain.omitted) {
            (0, _) => format!("imports {target}"),
            (_, 0) => format!("reaches {target} through {through}"),
            (_, omitted) => format!("reaches {target} through {through} and {omitted} more"),
        };
        let why = boundary
            .message
            .as_deref()
            .map_or_else(|| ", which is not allowed".to_owned(), |message| format!("; {message}"));
        Finding::new(&BOUNDARY, self.links.places[importer].name(), format!("{}: this {what}{why}", boundary.name))
            .severity(boundary.severity.unwrap_or(BOUNDARY.severity))
            .name(&boundary.name)
            .line(edge.line)
            .column(edge.column)
            .subject(format!("{}: {target}", boundary.name))
    }
}
