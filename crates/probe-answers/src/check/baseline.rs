//! probe-baseline.json: the findings that a repository has accepted. It is committed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use probe_cache::durable;
use probe_engine::Error;
use probe_sdk::{BlindScope, Finding, text};
use serde::{Deserialize, Serialize};

use super::Findings;

pub const FILE: &str = "probe-baseline.json";
const VERSION: u32 = 1;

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
            reason: None,
            edges,
        }
    }
}

impl Default for Baseline {
    fn default() -> Self {
        Self { version: VERSION, findings: Vec::new() }
    }
}

impl Baseline {
    /// The root's baseline, which is empty if there is none.
    pub fn read(root: &Path) -> Result<Self, Error> {
        let file = root.join(FILE);
        match file.symlink_metadata() {
            Err(_) => Ok(Self::default()),
            Ok(found) if !found.is_file() => {
                Err(Error::Usage(format!("{FILE} is a link or a folder; replace it with a file")))
            }
            Ok(_) => Self::parse(&text::decode(
                std::fs::read(file).map_err(|error| Error::Usage(format!("cannot read {FILE}: {error}")))?,
            )),
        }
    }

    pub fn parse(text: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let damaged = |error: serde_json::Error| {
            Error::Usage(format!(
                "{FILE} is damaged: {error}; mend it or restore it from git, or delete it and run `probe check --update-baseline`"
            ))
        };
        match serde_json::from_str::<Versioned>(text).map_err(damaged)?.version {
            VERSION => serde_json::from_str(text).map_err(damaged),
            other => Err(Error::Usage(format!(
                "{FILE} has version {other}, and this probe reads version {VERSION}; upgrade probe"
            ))),
        }
    }

    pub fn render(&mut self) -> String {
        self.findings.sort();
        serde_json::to_string_pretty(self).expect("a baseline serialises") + "\n"
    }

    /// Replaces the entries of the rules that were run, except those within the rule's blind scope. Returns how many stay
    /// for that reason. A reason stays with its finding, or with a cycle that shares an edge.
    pub(super) fn replace(&mut self, found: &Findings, blind: &BTreeMap<String, BlindScope>) -> usize {
        let (old, others): (Vec<Entry>, Vec<Entry>) =
            self.findings.drain(..).partition(|entry| found.rules.contains(entry.rule.as_str()));
        let (mut by_fingerprint, mut by_edge) = (BTreeMap::new(), BTreeMap::new());
        for entry in &old {
            let Some(reason) = &entry.reason else { continue };
            by_fingerprint.entry(&entry.fingerprint).or_insert(reason);
            for (from, to) in entry.edge_pairs() {
                by_edge.entry((&entry.rule, from, to)).or_insert(reason);
            }
        }
        self.findings = others;
        for finding in &found.findings {
            let of_cycle = || finding.edges.iter().find_map(|edge| by_edge.get(&(&finding.rule, &edge.from, &edge.to)));
            let reason = by_fingerprint.get(&finding.fingerprint).or_else(of_cycle);
            self.findings.push(Entry { reason: reason.map(|reason| (*reason).clone()), ..finding.into() });
        }
        let present: BTreeSet<&String> = found.findings.iter().map(|finding| &finding.fingerprint).collect();
        let before = self.findings.len();
        self.findings.extend(
            old.iter().filter(|entry| !present.contains(&entry.fingerprint) && entry.is_within(blind)).cloned(),
        );
        self.findings.len() - before
    }

    pub(super) fn write(&mut self, root: &Path) -> Result<(), Error> {
        let written = durable::write(&root.join(FILE), self.render().as_bytes());
        written.map_err(|error| Error::Usage(format!("cannot write {FILE}: {error}")))
    }
}
