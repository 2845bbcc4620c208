//! Packages that need each other at run time. Tests and tools may depend in circles freely.

use std::collections::{BTreeMap, VecDeque};

use petgraph::graph::DiGraph;
use probe_sdk::prelude::*;

use probe_slices::packages::DependencyKind;

use crate::{Edges, Repository};

pub(crate) const PACKAGE_CYCLE: Rule =
    Rule::new("package-cycle", Severity::Warning, "Packages need each other at run time");

/// Each group by its folders, and one finding for each, which shows a shortest loop through its first package.
pub(crate) fn find(repository: &Repository<'_>, edges: &Edges) -> (Vec<Vec<String>>, Vec<Finding>) {
    let is_installed_with_it =
        |kind: &DependencyKind| matches!(kind, DependencyKind::Production | DependencyKind::Optional);
    let needed =
        edges.iter().filter(|(_, edge)| edge.runtime_imports > 0 || edge.declared.iter().any(is_installed_with_it));
    let graph: DiGraph<(), (), usize> = DiGraph::from_edges(needed.map(|(&ends, _)| ends));
    let mut groups = petgraph::algo::kosaraju_scc(&graph);
    groups.retain(|group| group.len() > 1);
    groups.iter_mut().for_each(|group| group.sort());
    groups.sort();

    let describe = |group: Vec<petgraph::graph::NodeIndex<usize>>| {
        let (first, mut reached_from, mut pending) = (group[0], BTreeMap::new(), VecDeque::from([group[0]]));
        while let Some(from) = pending.pop_front() {
            for to in graph.neighbors(from) {
                reached_from.entry(to).or_insert_with(|| {
                    pending.push_back(to);
                    from
                });
            }
        }
        let backwards =
            std::iter::successors(Some(reached_from[&first]), |&at| (at != first).then(|| reached_from[&at]));
        let mut chain: Vec<_> =
            [first].into_iter().chain(backwards).map(|node| &repository.packages[node.index()]).collect();
        chain.reverse();

        let names = chain.iter().map(|package| package.label()).collect::<Vec<_>>().join(" -> ");
        let others = if group.len() + 1 > chain.len() {
            format!(", in a group of {} packages", group.len())
        } else {
            String::new()
        };
        let folders: Vec<String> = group.iter().map(|node| repository.packages[node.index()].path.clone()).collect();
        let declared =
            chain[0].dependencies.iter().find(|dependency| dependency.workspace.as_ref() == Some(&chain[1].path));
        let finding =
            Finding::new(&PACKAGE_CYCLE, &chain[0].manifest, format!("packages need each other: {names}{others}"));
        let finding = finding.line(declared.map_or(1, |dependency| dependency.line)).subject(folders.join(" "));
        (folders, finding)
    };
    groups.into_iter().map(describe).unzip()
}
