//! Where the shipped code starts: the files that manifests name, and those that nothing imports and that lead to the most.

use std::cmp::Reverse;

use probe_graph::{Edges, Graph};
use probe_sdk::facts::{EdgeKind, File, Usage};
use rustc_hash::FxHashMap;

use super::structure::shipped;
use crate::context::facts::Facts;
use crate::context::{Item, Section};

/// Which of a sample of the files some file leads to, a bit for each. Counting all files for each would be quadratic.
type Reach = u128;

pub(super) fn section(facts: &Facts<'_>, usage: &Usage) -> Section {
    let files: Vec<&File> = shipped(facts).filter(|file| !file.only_declares).collect();
    let numbers: FxHashMap<&str, usize> = files.iter().map(|file| file.path.as_str()).zip(0..).collect();
    let mut edges = Edges::default();
    for (from, file) in files.iter().enumerate() {
        for edge in file.imports.iter().filter(|edge| edge.kind != EdgeKind::Path) {
            edges.add(from, edge.folder(), edge.targets().filter_map(|target| numbers.get(target).copied()));
        }
    }
    let graph = edges.into_graph(files.len());
    let reach = reach_of_each(&graph, files.len());
    let importers = graph.reversed();

    let mut ranked: Vec<(Reach, Item)> = Vec::new();
    let mut covered: Reach = 0;
    for package in &facts.packages.packages {
        let mut starts: Vec<usize> = Vec::new();
        for entry in &package.entry_points {
            let start = entry.source.as_ref().or(entry.sources.first()).and_then(|file| numbers.get(file.as_str()));
            starts.extend(start.filter(|start| !starts.contains(start)));
        }
        if !starts.is_empty() {
            let own = starts.iter().fold(0, |all, &start| all | reach[start]);
            covered |= own;
            ranked.push((
                own,
                Item::new(package.label()).detail("starts at", starts.iter().map(|&start| &files[start].path)),
            ));
        }
    }
    let is_a_start = |&file: &usize| importers.successors(file).is_empty() && !graph.successors(file).is_empty();
    let mut starts: Vec<usize> = (0..files.len()).filter(is_a_start).collect();
    starts.sort_by_key(|&start| Reverse(reach[start].count_ones()));
    for start in starts {
        // Scripts and routes by the dozen lead to the same code. One that leads to no other part is not listed.
        if (reach[start] & !covered).count_ones() > 1
            && let Some(item) = describe(files[start], usage)
        {
            covered |= reach[start];
            ranked.push((reach[start], item));
        }
    }
    ranked.sort_by_key(|(reach, _)| Reverse(reach.count_ones()));
    let section = Section::new("entry_points", "Entry points", ranked.into_iter().map(|(_, item)| item));
    section.shares(5, 1).rest_by("probe query unused --why")
}

/// `None` for a file that is known to be unused, or is one of many that make up a package.
fn describe(file: &File, usage: &Usage) -> Option<Item> {
    let item = Item::new(file.path);
    if file.is_folder_member || usage.unused_files.iter().any(|unused| unused.path == file.path) {
        return None;
    }
    Some(match usage.keeper_of(&file.path) {
        Some(kept) => item.note(format!("{} {}", kept.reason, kept.by.as_deref().unwrap_or_default()).trim_end()),
        None => item.note("is imported by no shipped file"),
    })
}

/// The nodes after the `files` are hubs.
fn reach_of_each(graph: &Graph, files: usize) -> Vec<Reach> {
    let mut reach = vec![0; graph.len()];
    let step = files.div_ceil(Reach::BITS as usize);
    // Each component comes after all that it leads to.
    for component in graph.components() {
        let mut all: Reach = 0;
        for &file in &component {
            if file < files && file % step == 0 {
                all |= 1 << (file / step);
            }
            all = graph.successors(file).iter().fold(all, |all, &next| all | reach[next]);
        }
        for file in component {
            reach[file] = all;
        }
    }
    reach
}
