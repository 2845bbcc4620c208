//! Packages that need each other at run time. Tests and tools may depend in circles freely.

use probe_graph::Graph;
use probe_sdk::CycleEdge;
use probe_sdk::prelude::*;

use crate::package_graph::{Edges, Repository};
use crate::packages::slice::DependencyKind;

pub(crate) const PACKAGE_CYCLE: Rule =
    Rule::new("package-cycle", Severity::Warning, "Packages need each other at run time");

/// Each group by its folders, and one finding for each, which shows its shortest loop.
pub(crate) fn find(repository: &Repository<'_>, edges: &Edges) -> (Vec<Vec<String>>, Vec<Finding>) {
    let is_installed_with_it =
        |kind: &DependencyKind| matches!(kind, DependencyKind::Production | DependencyKind::Optional);
    let needed =
        edges.iter().filter(|(_, edge)| edge.runtime_imports > 0 || edge.declared.iter().any(is_installed_with_it));
    let packages = repository.packages;
    let graph = Graph::new(repository.packages.len(), needed.map(|(&ends, _)| ends));
    let line = |from: usize, to: usize| {
        let mut dependencies = packages[from].dependencies.iter();
        let declared = dependencies.find(|dependency| dependency.workspace.as_ref() == Some(&packages[to].path));
        declared.map_or(1, |dependency| dependency.line)
    };

    let describe = |group: Vec<usize>| {
        let shortest = graph.shortest_loop(&group);
        let chain: Vec<_> = shortest.iter().chain(&shortest[..1]).map(|&node| &packages[node]).collect();
        let names = chain.iter().map(|package| package.label()).collect::<Vec<_>>().join(" -> ");
        let others = if group.len() + 1 > chain.len() {
            format!(", in a group of {} packages", group.len())
        } else {
            String::new()
        };
        let folders: Vec<String> = group.iter().map(|&node| packages[node].path.clone()).collect();
        let edge = |(from, to): (usize, usize)| {
            CycleEdge::new(&packages[from].manifest, &packages[to].manifest, line(from, to))
        };
        let finding =
            Finding::new(&PACKAGE_CYCLE, &chain[0].manifest, format!("packages need each other: {names}{others}"));
        let finding = finding.line(line(shortest[0], shortest[1])).subject(folders.join(" "));
        (folders, finding.edges(graph.edges_within(&group).map(edge).collect()))
    };
    graph.groups().into_iter().map(describe).unzip()
}
