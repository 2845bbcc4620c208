//! Git's renames for the repair hooks, read one commit at a time as they are asked for.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use probe_engine::Session;
use probe_sdk::host::{self, Past};
use probe_sdk::{Finding, Repair, Step, text};
use probe_source::{ChangeKind, CommitId};

use crate::{Error, View};

const MOST_COMMITS: usize = 500;

impl View {
    /// What the probes offer for `findings`, with git's history to go by.
    pub fn repairs(&self, findings: &[Finding]) -> Result<Vec<Repair>, Error> {
        Ok(self.session().repairs(findings, &Moves::of(self.session()))?)
    }
}

struct Moves<'a> {
    session: &'a Session,
    read: Mutex<Read>,
}

#[derive(Default)]
struct Read {
    steps: Vec<Step>,
    /// The commit to read next. It follows first parents.
    next: Option<CommitId>,
    /// What became of each path that a later step moved. `None` if it was deleted.
    fates: BTreeMap<String, Option<String>>,
}

impl<'a> Moves<'a> {
    fn of(session: &'a Session) -> Self {
        Self { session, read: Mutex::new(Read { next: session.git().and_then(|git| git.head()), ..Read::default() }) }
    }

    fn read_one(&self, read: &mut Read) -> Option<()> {
        let git = self.session.git()?;
        let commit = read.next?;
        let (changes, committed) = if read.steps.is_empty() {
            (git.changes_since(&commit, self.session.snapshot()), None)
        } else {
            read.next = git.commit(&commit).ok()?.parents.first().copied();
            (git.changes_between(&read.next?, &commit), Some(commit.to_string()))
        };
        let mut fates = Vec::new();
        let mut deleted = Vec::new();
        for change in changes.ok()?.files {
            if let Some(from) = change.from {
                fates.push((from, read.fates.get(&change.path).cloned().unwrap_or(Some(change.path))));
            } else if change.kind == ChangeKind::Deleted {
                fates.push((change.path.clone(), None));
                deleted.push(change.path);
            }
        }
        let surviving = fates.iter().filter_map(|(from, now)| Some((from.clone(), now.clone()?)));
        read.steps.push(host::step(committed, surviving.collect(), deleted));
        read.fates.extend(fates);
        Some(())
    }
}

impl Past for Moves<'_> {
    fn step(&self, step: usize) -> Option<Step> {
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        while read.steps.len() <= step.min(MOST_COMMITS) {
            self.read_one(&mut read)?;
        }
        read.steps.get(step).cloned()
    }

    fn text_before(&self, commit: Option<&str>, file: &str) -> Option<String> {
        let git = self.session.git()?;
        let parent = commit.map_or_else(|| git.head(), |commit| git.resolve(&format!("{commit}^")).ok())?;
        git.file(&parent, file).ok()?.map(text::decode)
    }
}
