//! Git's renames for the repair hooks, read one commit at a time as they are asked for.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use probe_engine::Session;
use probe_sdk::Rename;
use probe_sdk::host::{Renames, rename};
use probe_source::{ChangeKind, CommitId};

const MOST_COMMITS: usize = 500;

pub(crate) struct Moves<'a> {
    session: &'a Session,
    read: Mutex<Read>,
}

#[derive(Default)]
struct Read {
    steps: Vec<Vec<Rename>>,
    /// The commit to read next. It follows first parents.
    next: Option<CommitId>,
    /// What became of each path that a later step moved. `None` if it was deleted.
    fates: BTreeMap<String, Option<String>>,
}

impl<'a> Moves<'a> {
    pub(crate) fn of(session: &'a Session) -> Self {
        Self { session, read: Mutex::new(Read { next: session.git().and_then(|git| git.head()), ..Read::default() }) }
    }

    fn read_one(&self, read: &mut Read) -> Option<()> {
        let (git, commit) = (self.session.git()?, read.next?);
        let (changes, committed) = if read.steps.is_empty() {
            (git.changes_since(&commit, self.session.snapshot()), None)
        } else {
            read.next = git.commit(&commit).ok()?.parents.first().copied();
            (git.changes_between(&read.next?, &commit), Some(commit.to_string()))
        };
        let mut fates = Vec::new();
        for change in changes.ok()?.files {
            let now = read.fates.get(&change.path).cloned().unwrap_or(Some(change.path.clone()));
            fates.extend(
                change
                    .from
                    .map(|from| (from, now))
                    .or((change.kind == ChangeKind::Deleted).then_some((change.path, None))),
            );
        }
        let surviving =
            fates.iter().filter_map(|(from, now)| Some(rename(from.clone(), now.clone()?, committed.clone())));
        read.steps.push(surviving.collect());
        read.fates.extend(fates);
        Some(())
    }
}

impl Renames for Moves<'_> {
    fn at(&self, step: usize) -> Option<Vec<Rename>> {
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        while read.steps.len() <= step.min(MOST_COMMITS) {
            self.read_one(&mut read)?;
        }
        read.steps.get(step).cloned()
    }
}
