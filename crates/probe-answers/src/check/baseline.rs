//! probe-baseline.json: the findings that a repository has accepted. It is committed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use probe_cache::durable;
use probe_sdk::{BlindScope, Digest, Finding, text};
use probe_source::Git;
use serde::{Deserialize, Serialize};

use super::known::{Renames, comparable};
use super::{Findings, Seals, withheld};
use crate::Error;

pub const FILE: &str = "probe-baseline.json";
const FIRST_VERSION: u32 = 1;
/// Its entries can have seals. A baseline without any is still written in the first version.
const SEALING_VERSION: u32 = 2;

#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    pub findings: Vec<Entry>,
}

/// It has no line and no message, so that it changes only when the finding does.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    pub path: String,
    pub rule: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub subject: String,
    pub fingerprint: String,
    /// Stands for the code that its finding withholds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seal: Option<String>,
    /// That of the withheld code, once the entry is tied to a finding.
    #[serde(skip)]
    pub identity: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// For a cycle: each file, with those that it depends on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub edges: BTreeMap<String, Vec<String>>,
}

impl Entry {
    pub(super) fn edge_pairs(&self) -> impl Iterator<Item = (&String, &String)> {
        self.edges.iter().flat_map(|(from, targets)| targets.iter().map(move |to| (from, to)))
    }

    /// Whether one of its files lies in the blind scope of its rule.
    pub(super) fn is_within(&self, blind: &BTreeMap<String, BlindScope>) -> bool {
        blind.get(&self.rule).is_some_and(|scope| self.edges.keys().chain([&self.path]).any(|file| scope.covers(file)))
    }
}

impl From<&Finding> for Entry {
    fn from(finding: &Finding) -> Self {
        let mut edges = BTreeMap::<String, Vec<String>>::new();
        finding.edges.iter().for_each(|edge| edges.entry(edge.from.clone()).or_default().push(edge.to.clone()));
        Self {
            path: finding.owner.as_ref().unwrap_or(&finding.path).clone(),
            rule: finding.rule.clone(),
            subject: if edges.is_empty() { finding.subject.clone() } else { String::new() },
            fingerprint: finding.fingerprint.clone(),
            seal: None,
            identity: withheld::identity(finding),
            reason: None,
            edges,
        }
    }
}

impl Default for Baseline {
    fn default() -> Self {
        Self { version: FIRST_VERSION, findings: Vec::new() }
    }
}

impl Baseline {
    /// The root's baseline, which is empty if there is none. One that a sparse checkout leaves out is read from git.
    pub fn read(root: &Path, git: Option<&Git>) -> Result<Self, Error> {
        let file = root.join(FILE);
        let bytes = match file.symlink_metadata() {
            Err(_) => git.map_or(Ok(None), |git| git.left_out_file(FILE)).map_err(|_| Error::BaselineIsLeftOut)?,
            Ok(found) if !found.is_file() => return Err(Error::BaselineIsNoFile),
            Ok(_) => Some(std::fs::read(file).map_err(Error::BaselineUnreadable)?),
        };
        bytes.map_or_else(|| Ok(Self::default()), |bytes| Self::parse(&text::decode(bytes)))
    }

    /// Fails if writing the baseline would replace one that is not on disk.
    pub fn require_on_disk(git: Option<&Git>) -> Result<(), Error> {
        match git.map(|git| git.left_out_file(FILE)) {
            None | Some(Ok(None)) => Ok(()),
            Some(_) => Err(Error::BaselineIsLeftOut),
        }
    }

    pub fn parse(text: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        match serde_json::from_str::<Versioned>(text).map_err(Error::BaselineDamaged)?.version {
            FIRST_VERSION | SEALING_VERSION => serde_json::from_str(text).map_err(Error::BaselineDamaged),
            other => Err(Error::BaselineTooNew { found: other, known: SEALING_VERSION }),
        }
    }

    pub fn render(&mut self) -> String {
        let has_seals = self.findings.iter().any(|entry| entry.seal.is_some());
        self.version = if has_seals { SEALING_VERSION } else { FIRST_VERSION };
        self.findings.sort();
        serde_json::to_string_pretty(self).expect("a baseline serialises") + "\n"
    }

    /// Replaces the entries of the rules that were run, except those within the rule's blind scope. Returns how many stay
    /// for that reason. A reason stays with its finding, or with a cycle that shares an edge.
    pub(super) fn replace(
        &mut self,
        found: &Findings,
        blind: &BTreeMap<String, BlindScope>,
        mut seals: Seals<'_>,
    ) -> Result<usize, Error> {
        seals.tie(&mut self.findings, &found.findings, &Renames::default());
        let (old, others): (Vec<Entry>, Vec<Entry>) =
            self.findings.drain(..).partition(|entry| found.rules.contains(entry.rule.as_str()));
        let mut by_fingerprint = BTreeMap::new();
        let mut by_edge = BTreeMap::new();
        let mut by_masked = BTreeMap::new();
        let mut earlier_seals = BTreeMap::new();
        // A seal that is tied to no finding is that of other code, whatever has its fingerprint now.
        for entry in old.iter().filter(|entry| entry.seal.is_none() || entry.identity.is_some()) {
            earlier_seals.extend(entry.seal.as_ref().map(|seal| (&entry.fingerprint, seal)));
            let Some(reason) = &entry.reason else { continue };
            by_fingerprint.entry(&entry.fingerprint).or_insert(reason);
            by_masked.extend(
                Some(comparable(&entry.subject))
                    .filter(|masked| *masked != entry.subject)
                    .map(|masked| ((&entry.path, masked), reason)),
            );
            for (from, to) in entry.edge_pairs() {
                by_edge.entry((&entry.rule, from, to)).or_insert(reason);
            }
        }
        self.findings = others;
        let present: BTreeSet<&String> = found.findings.iter().map(|finding| &finding.fingerprint).collect();
        let kept: Vec<&Entry> =
            old.iter().filter(|entry| !present.contains(&entry.fingerprint) && entry.is_within(blind)).collect();
        let kept_edges: BTreeSet<_> =
            kept.iter().flat_map(|entry| entry.edge_pairs().map(|(from, to)| (&entry.rule, from, to))).collect();
        for finding in &found.findings {
            // The visible part of a cycle whose entry stays.
            if !finding.edges.is_empty()
                && finding.edges.iter().all(|edge| kept_edges.contains(&(&finding.rule, &edge.from, &edge.to)))
            {
                continue;
            }
            let of_cycle = || finding.edges.iter().find_map(|edge| by_edge.get(&(&finding.rule, &edge.from, &edge.to)));
            let reason = by_fingerprint
                .get(&finding.fingerprint)
                .or_else(of_cycle)
                .or_else(|| by_masked.get(&(&finding.path, finding.subject.clone())));
            let seal = seals.renew(finding, earlier_seals.get(&finding.fingerprint).copied())?;
            self.findings.push(Entry { seal, reason: reason.map(|reason| (*reason).clone()), ..finding.into() });
        }
        self.findings.extend(kept.iter().copied().cloned());
        Ok(kept.len())
    }

    pub(super) fn write(&mut self, root: &Path) -> Result<(), Error> {
        let written = durable::write(&root.join(FILE), self.render().as_bytes());
        written.map_err(Error::BaselineUnwritable)
    }
}
