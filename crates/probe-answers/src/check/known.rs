//! Tells new findings from those that are known already, with renames followed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use probe_graph::Graph;
use probe_sdk::{CycleEdge, Digest, Finding, secrets, text};
use probe_source::FileChange;

use super::baseline::Entry;

/// Each earlier path with its later one.
#[derive(Default)]
pub(crate) struct Renames<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Renames<'a> {
    pub(crate) fn of(changes: &'a [FileChange]) -> Self {
        Self(changes.iter().filter_map(|change| Some((change.from.as_deref()?, change.path.as_str()))).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn reversed(&self) -> Self {
        Self(self.0.iter().map(|(from, to)| (*to, *from)).collect())
    }

    /// A subject may end in the path of another file, such as the one that a boundary forbids.
    pub(crate) fn moved_at_end(&self, subject: &str) -> String {
        let moved = subject
            .match_indices(' ')
            .find_map(|(at, _)| Some(format!("{}{}", &subject[..=at], self.0.get(&subject[at + 1..])?)));
        moved.unwrap_or_else(|| subject.to_owned())
    }

    pub(crate) fn has_moved(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    pub(crate) fn moved(&self, path: &str) -> String {
        self.0.get(path).copied().unwrap_or(path).to_owned()
    }
}

/// An older baseline may quote a URL whose credentials a finding's subject has masked.
pub(super) fn comparable(subject: &str) -> String {
    secrets::mask_urls(subject).into_owned()
}

/// What tells an entry with this subject from the others of its rule and file.
fn distinction(subject: &str, identity: Option<Digest>) -> String {
    identity.map_or_else(|| comparable(subject), |identity| identity.to_string())
}

/// A rule and two strings: a path and a subject, or the ends of an edge.
type Key = (String, String, String);

pub(crate) struct Known {
    entries: Vec<Entry>,
    is_matched: Vec<bool>,
    /// The numbers of the entries that are no cycles, by what makes findings alike.
    alike: BTreeMap<Key, VecDeque<usize>>,
    by_fingerprint: BTreeMap<(Key, String), Vec<usize>>,
    /// Each edge of a cycle, with the number of its entry.
    edges: BTreeMap<Key, usize>,
}

impl Known {
    pub(crate) fn new(entries: impl Iterator<Item = Entry>, renames: &Renames<'_>) -> Self {
        let entries: Vec<Entry> = entries.collect();
        let mut alike = BTreeMap::<_, VecDeque<_>>::new();
        let mut by_fingerprint = BTreeMap::<_, Vec<_>>::new();
        let mut edges = BTreeMap::new();
        for (number, entry) in entries.iter().enumerate() {
            for (from, to) in entry.edge_pairs() {
                // Under both names, since a baseline may have been updated after the move.
                edges.insert((entry.rule.clone(), from.clone(), to.clone()), number);
                edges.insert((entry.rule.clone(), renames.moved(from), renames.moved(to)), number);
            }
            if entry.edges.is_empty() {
                let subject = distinction(&renames.moved_at_end(&entry.subject), entry.identity);
                let key = (entry.rule.clone(), renames.moved(&entry.path), subject);
                by_fingerprint.entry((key.clone(), entry.fingerprint.clone())).or_default().push(number);
                alike.entry(key).or_default().push_back(number);
            }
        }
        Self { is_matched: vec![false; entries.len()], entries, alike, by_fingerprint, edges }
    }

    /// The entries that no finding has matched.
    pub(crate) fn unmatched(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().zip(&self.is_matched).filter(|(_, is_matched)| !**is_matched).map(|(entry, _)| entry)
    }

    /// Whether each finding is known. An entry accepts one finding: its own, or else one just like it.
    fn accepts(&mut self, findings: &[Finding]) -> Vec<bool> {
        let mut accepted = vec![false; findings.len()];
        let mut left = Vec::new();
        for (index, finding) in findings.iter().enumerate().filter(|(_, finding)| finding.edges.is_empty()) {
            let Entry { rule, path, subject, fingerprint, identity, .. } = finding.into();
            let exact = ((rule, path, distinction(&subject, identity)), fingerprint);
            match self.by_fingerprint.get_mut(&exact).and_then(Vec::pop) {
                Some(number) => (accepted[index], self.is_matched[number]) = (true, true),
                None => left.push((index, exact.0)),
            }
        }
        for (index, key) in left {
            let Some(candidates) = self.alike.get_mut(&key) else { continue };
            while let Some(number) = candidates.pop_front() {
                if !self.is_matched[number] {
                    accepted[index] = true;
                    self.is_matched[number] = true;
                    break;
                }
            }
        }
        accepted
    }

    fn has_edge(&mut self, rule: &str, edge: &CycleEdge) -> bool {
        let entry = self.edges.get(&(rule.to_owned(), edge.from.clone(), edge.to.clone()));
        let Some(&number) = entry else { return false };
        self.is_matched[number] = true;
        true
    }
}

/// The findings that none of `known` has. A cycle that grew is moved to a new edge, if possible one in `changes`.
pub(crate) fn new_among(findings: Vec<Finding>, known: &mut [Known], changes: &[FileChange]) -> Vec<Finding> {
    let accepted: Vec<Vec<bool>> = known.iter_mut().map(|known| known.accepts(&findings)).collect();
    let changed: BTreeSet<&String> = changes.iter().map(|change| &change.path).collect();
    let judge = |(index, finding): (usize, Finding)| {
        let is_new = |edge: &&CycleEdge| {
            known.iter_mut().map(|known| known.has_edge(&finding.rule, edge)).filter(|has| *has).count() == 0
        };
        let new: Vec<&CycleEdge> = finding.edges.iter().filter(is_new).collect();
        if new.len() == finding.edges.len() {
            return (!accepted.iter().any(|accepted| accepted[index])).then_some(finding);
        }

        let edge = new.iter().min_by_key(|edge| !changed.contains(&edge.from))?;
        let others = if new.len() > 1 {
            format!(", with {}", text::count(new.len() - 1, "other new edge"))
        } else {
            String::new()
        };
        let message = format!("this grows a known cycle{others}: {}", loop_through(&finding.edges, edge).join(" -> "));
        let mut grown = finding.clone();
        grown.path = edge.from.clone();
        grown.line = Some(edge.line);
        grown.column = None;
        grown.message = message;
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
