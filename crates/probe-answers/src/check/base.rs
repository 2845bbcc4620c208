//! The commit that `check --base` compares with, and what could not be seen of it.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::host::ReadFault;
use probe_sdk::{BlindScope, BlindSpotKind, Diagnostic, Finding, text};
use probe_source::{CommitId, FileChange, Git};

use super::Failure;
use super::known::Renames;
use crate::{Error, Project, View};

pub(super) struct Base<'a> {
    git: &'a Git,
    commit: CommitId,
    view: View,
    pub(super) findings: Vec<Finding>,
    pub(super) failures: Vec<Failure>,
    /// From the base to the work tree.
    changes: &'a [FileChange],
}

impl<'a> Base<'a> {
    /// Runs the rules that `findings`, which are those of `now`, come from.
    pub(super) fn read(
        project: &Project,
        now: &View,
        git: &'a Git,
        commit: CommitId,
        changes: &'a [FileChange],
        findings: &[Finding],
    ) -> Result<Self, Error> {
        let rules: BTreeSet<String> = findings.iter().map(|finding| finding.rule.clone()).collect();
        let view = project.at(commit, now.session().config().text())?;
        let found = view.findings(&Vec::from_iter(rules))?;
        let explained = |Failure { probe, message }| Failure {
            probe,
            message: format!("at the base {}: {message}", commit.short()),
        };
        Ok(Self {
            failures: found.failures.into_iter().map(explained).collect(),
            changes,
            findings: found.findings,
            git,
            commit,
            view,
        })
    }

    /// Takes out of `new` the findings that the base may have had where it could not be seen, and returns the blind spots
    /// to blame. It is an error if a fetch would tell.
    pub(super) fn excuse(&self, now: &View, new: &mut Vec<Finding>) -> Result<Vec<Diagnostic>, Error> {
        let rules: BTreeSet<String> = new.iter().map(|finding| finding.rule.clone()).collect();
        let to_earlier = Renames::of(self.changes).reversed();
        let mut blamed = Vec::new();
        for rule in &rules {
            let mut spots = self.view.blind_spots_of_rules(&[rule])?;
            require_objects(&spots, &self.commit, now)?;
            // What is hidden on both sides hides the same findings on both.
            let present = now.blind_spots_of_rules(&[rule])?;
            let present: BTreeSet<_> = present.iter().map(|spot| (&spot.code, &spot.path)).collect();
            spots.retain(|spot| !present.contains(&(&spot.code, &spot.path)));

            let scope = BlindScope::of(&spots);
            let before = new.len();
            let mut earlier_lines = BTreeMap::new();
            new.retain(|finding| {
                let earlier_path = to_earlier.moved(&finding.path);
                if finding.rule != *rule || !scope.covers(&earlier_path) {
                    return true;
                }
                let lines = earlier_lines.entry(finding.path.clone());
                !lines
                    .or_insert_with(|| self.lines_it_had(now, &finding.path, &earlier_path))
                    .contains(&finding.line.unwrap_or(1))
            });
            if new.len() < before {
                blamed.extend(spots);
            }
        }
        for spot in &mut blamed {
            spot.message =
                format!("at the base {}, so its findings are not known: {}", self.commit.short(), spot.message);
        }
        Ok(blamed)
    }

    /// The numbers of the lines of `file` whose text the base had too. A finding on any other line is the branch's.
    fn lines_it_had(&self, now: &View, file: &str, earlier_path: &str) -> BTreeSet<u32> {
        let earlier = match self.view.session().snapshot().read(earlier_path) {
            Ok((bytes, _)) => text::decode(bytes),
            Err(ReadFault::TooLarge { .. }) => {
                text::decode(self.git.file(&self.commit, earlier_path).ok().flatten().unwrap_or_default())
            }
            Err(_) => String::new(),
        };
        let known: BTreeSet<&str> = text::lines(&earlier).map(str::trim).collect();
        let present = now.text(file);
        (1..)
            .zip(text::lines(&present))
            .filter(|(_, line)| known.contains(line.trim()))
            .map(|(number, _)| number)
            .collect()
    }
}

/// Fails if one of `spots`, which are those of `commit`, is an object that a partial clone lacks. A file that a sparse
/// checkout hides in `now` is on neither side, and is not needed.
pub(crate) fn require_objects(spots: &[Diagnostic], commit: &CommitId, now: &View) -> Result<(), Error> {
    let is_missing = |spot: &&Diagnostic| spot.blind_kind() == Some(BlindSpotKind::MissingObject);
    let mut missing = spots.iter().filter(is_missing).filter_map(|spot| spot.path.as_deref());
    match missing.find(|file| now.hiding(file).is_none()) {
        Some(file) => Err(Error::MissingObject { commit: commit.short(), file: file.to_owned() }),
        None => Ok(()),
    }
}
