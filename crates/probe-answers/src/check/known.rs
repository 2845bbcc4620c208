//! Tells new findings from those that are known already, with renames followed.

use std::collections::{BTreeMap, BTreeSet};

use probe_graph::Graph;
use probe_sdk::{CycleEdge, Finding, text};
use probe_source::FileChange;

use super::baseline::Entry;

/// Each earlier path with its later one.
#[derive(Default)]
pub(crate) struct Renames<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Renames<'a> {
    pub(crate) fn of(changes: &'a [FileChange]) -> Self {
        Self(changes.iter().filter_map(|change| Some((change.from.as_deref()?, change.path.as_str()))).collect())
    }

    pub(crate) fn reversed(&self) -> Self {
        Self(self.0.iter().map(|(from, to)| (*to, *from)).collect())
    }

    pub(crate) fn moved(&self, path: &str) -> String {
        self.0.get(path).copied().unwrap_or(path).to_owned()
    }
}

/// A rule and two strings: a path and a subject, or the ends of an edge.
type Key = (String, String, String);

pub(crate) struct Known {
    /// The fingerprints of the entries that no finding has matched yet.
    waiting: BTreeMap<Key, Vec<String>>,
    /// Each edge of a cycle, with the number of its entry.
    edges: BTreeMap<Key, usize>,
    unmatched_cycles: BTreeSet<usize>,
}

impl Known {
    pub(crate) fn new(entries: impl Iterator<Item = Entry>, renames: &Renames<'_>) -> Self {
        let mut known = Self { waiting: BTreeMap::new(), edges: BTreeMap::new(), unmatched_cycles: BTreeSet::new() };
        let moved = |path: &str| renames.moved(path);
        for (number, entry) in entries.enumerate() {
            for (from, to) in entry.edges.iter().flat_map(|(from, targets)| targets.iter().map(move |to| (from, to))) {
                // Under both names, since a baseline may have been updated after the move.
                known.edges.extend(
                    [(from.clone(), to.clone()), (moved(from), moved(to))]
                        .map(|(from, to)| ((entry.rule.clone(), from, to), number)),
                );
                known.unmatched_cycles.insert(number);
            }
            if entry.edges.is_empty() {
                let subject = entry.subject.split_once(": ").map(|(name, path)| format!("{name}: {}", moved(path)));
                known
                    .waiting
                    .entry((entry.rule, moved(&entry.path), subject.unwrap_or(entry.subject)))
                    .or_default()
                    .push(entry.fingerprint);
            }
        }
        known
    }

    pub(crate) fn unmatched(&self) -> usize {
        self.waiting.values().map(Vec::len).sum::<usize>() + self.unmatched_cycles.len()
    }

    /// Whether each finding is known. An entry accepts one finding: its own, or else one just like it.
    fn accepts(&mut self, findings: &[Finding]) -> Vec<bool> {
        let mut accepted = vec![false; findings.len()];
        for is_exact in [true, false] {
            for (finding, is_accepted) in findings
                .iter()
                .zip(&mut accepted)
                .filter(|(finding, is_accepted)| !**is_accepted && finding.edges.is_empty())
            {
                let Entry { rule, path, subject, fingerprint, .. } = finding.into();
                let Some(waiting) = self.waiting.get_mut(&(rule, path, subject)) else { continue };
                *is_accepted = waiting
                    .iter()
                    .position(|known| !is_exact || *known == fingerprint)
                    .map(|at| waiting.remove(at))
                    .is_some();
            }
        }
        accepted
    }

    fn has_edge(&mut self, rule: &str, edge: &CycleEdge) -> bool {
        let entry = self.edges.get(&(rule.to_owned(), edge.from.clone(), edge.to.clone()));
        entry.inspect(|entry| _ = self.unmatched_cycles.remove(entry)).is_some()
    }
}

/// The findings that none of `known` has. A cycle that grew is moved to a new edge, if possible one in `changes`.
pub(crate) fn new_among(findings: Vec<Finding>, known: &mut [Known], changes: &[FileChange]) -> Vec<Finding> {
    let accepted: Vec<Vec<bool>> = known.iter_mut().map(|known| known.accepts(&findings)).collect();
    let judge = |(index, finding): (usize, Finding)| {
        let is_new = |edge: &&CycleEdge| {
            known.iter_mut().map(|known| known.has_edge(&finding.rule, edge)).filter(|has| *has).count() == 0
        };
        let new: Vec<&CycleEdge> = finding.edges.iter().filter(is_new).collect();
        if new.len() == finding.edges.len() {
            return (!accepted.iter().any(|accepted| accepted[index])).then_some(finding);
        }
        let is_changed = |file: &String| changes.iter().any(|change| change.path == *file);
        let edge = new.iter().min_by_key(|edge| !is_changed(&edge.from))?;
        let others = if new.len() > 1 {
            format!(", with {}", text::count(new.len() - 1, "other new edge"))
        } else {
            String::new()
        };
        let message = format!("this grows a known cycle{others}: {}", loop_through(&finding.edges, edge).join(" -> "));
        let mut grown = finding.clone();
        (grown.path, grown.line, grown.column, grown.message) = (edge.from.clone(), Some(edge.line), None, message);
        Some(grown)
    };
    findings.into_iter().enumerate().filter_map(judge).collect()
}

/// The files of a shortest loop that starts with `first`.
fn loop_through<'a>(edges: &'a [CycleEdge], first: &'a CycleEdge) -> Vec<&'a str> {
    let files: Vec<&str> =
        edges.iter().flat_map(|edge| [&*edge.from, &*edge.to]).collect::<BTreeSet<_>>().into_iter().collect();
    let number = |file: &str| files.partition_point(|other| *other < file);
    let graph = Graph::new(files.len(), edges.iter().map(|edge| (number(&edge.from), number(&edge.to))));
    let back = graph.search([number(&first.to)], usize::MAX, |_| true).chain_to(number(&first.from));
    [&*first.from].into_iter().chain(back.into_iter().flatten().map(|node| files[node])).collect()
}
