//! Finds the commit that brought a seal into the baseline. The accepted code is the one that this commit had.

use std::collections::BTreeMap;

use probe_sdk::text;
use probe_source::{CommitId, Git};

use super::baseline::{self, Baseline};
use super::withheld::{self, Code};

/// What is known of a finding's code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Accepted,
    /// It may be the accepted one, but nothing here can tell.
    Unknown,
    Other,
}

pub(super) struct History<'a> {
    git: &'a Git,
    /// HEAD and its first parents, as far as they have been needed.
    commits: Vec<CommitId>,
    /// By the position of the commit: each seal of its baseline, with the path of that entry.
    seals: BTreeMap<usize, BTreeMap<String, String>>,
    /// The tokens of the files that have been read. `None` for one that the clone lacks.
    files: BTreeMap<(usize, String), Option<String>>,
    /// The positions of the commits whose baseline the clone lacks.
    unread: Vec<usize>,
}

impl<'a> History<'a> {
    pub(super) fn new(git: &'a Git) -> Self {
        let commits = Vec::from_iter(git.head());
        Self { git, commits, seals: BTreeMap::new(), files: BTreeMap::new(), unread: Vec::new() }
    }

    pub(super) fn judge(&mut self, seal: &str, code: &Code) -> Verdict {
        let Some(position) = self.first_with(seal) else { return Verdict::Unknown };
        let Some(path) = self.path_of(seal, position) else { return Verdict::Unknown };
        let git = self.git;
        let commit = self.commits[position];
        let read = |(_, path): &(usize, String)| {
            Some(withheld::tokens(&text::decode(git.file(&commit, path).ok()?.unwrap_or_default())))
        };
        let Some(tokens) = self.files.entry((position, path)).or_insert_with_key(read) else { return Verdict::Unknown };
        if !code.is_among(tokens) {
            return Verdict::Other;
        }
        let is_cut_off = self.commits.len() == position + 1 && git.shallow_commits().contains(&commit);
        if is_cut_off || self.unread.contains(&(position + 1)) { Verdict::Unknown } else { Verdict::Accepted }
    }

    /// The position of the oldest commit in the run of those that have the seal. It takes doubling steps, and then bisects.
    fn first_with(&mut self, seal: &str) -> Option<usize> {
        self.path_of(seal, 0)?;
        let mut with = 0;
        let mut without = 1;
        while self.path_of(seal, without).is_some() {
            with = without;
            without *= 2;
        }
        while with + 1 < without {
            let middle = with.midpoint(without);
            match self.path_of(seal, middle) {
                Some(_) => with = middle,
                None => without = middle,
            }
        }
        Some(with)
    }

    fn path_of(&mut self, seal: &str, position: usize) -> Option<String> {
        if !self.seals.contains_key(&position) {
            let seals = self.read_seals(position).unwrap_or_default();
            self.seals.insert(position, seals);
        }
        self.seals[&position].get(seal).cloned()
    }

    fn read_seals(&mut self, position: usize) -> Option<BTreeMap<String, String>> {
        while self.commits.len() <= position {
            let parent = *self.git.commit(self.commits.last()?).ok()?.parents.first()?;
            // A shallow clone names parents that it lacks.
            self.git.commit(&parent).ok()?;
            self.commits.push(parent);
        }
        let Ok(bytes) = self.git.file(&self.commits[position], baseline::FILE) else {
            self.unread.push(position);
            return None;
        };
        let entries = Baseline::parse(&text::decode(bytes?)).ok()?.findings.into_iter();
        Some(entries.filter_map(|entry| Some((entry.seal?, entry.path))).collect())
    }
}
