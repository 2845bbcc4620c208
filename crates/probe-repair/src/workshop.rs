//! A session's surroundings: where its options come from, and what becomes of its choices.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use probe_answers::check::{Check, Request};
use probe_answers::{Project, View, diff};
use probe_sdk::{Finding, Severity};
use probe_source::{CommitId, FileChange, Git};
use serde_json::json;

use crate::Error;
use crate::edits::{self, FileEdit};
use crate::record::Record;
use crate::transaction::{Restored, Transactions};
use crate::{Session, options};

pub struct Workshop<'a> {
    project: &'a Project,
    transactions: Transactions,
    record: Record,
    /// Those that the session was opened for.
    rules: Vec<String>,
    /// The files that were restored on opening, if a session had been interrupted.
    recovered: Option<Vec<String>>,
    _lock: fs::File,
}

pub enum Applied {
    Kept,
    /// The files are as they were, because of these findings.
    RolledBack {
        remaining: Vec<Finding>,
        new: Vec<Finding>,
    },
}

impl<'a> Workshop<'a> {
    /// Rolls back what a crashed session left half done.
    pub fn open(project: &'a Project) -> Result<Self, Error> {
        let folder = project.state_folder()?.join("fix");
        let unwritable = |error: std::io::Error| Error::Unwritable { path: folder.clone(), cause: error.kind() };
        let lock =
            fs::create_dir_all(&folder).and_then(|()| fs::File::create(folder.join("lock"))).map_err(unwritable)?;
        lock.try_lock().map_err(|_| Error::Busy)?;
        let (transactions, record) =
            (Transactions::new(&project.places().root, &folder), Record::create(&folder).map_err(unwritable)?);
        let mut workshop = Self { project, transactions, record, rules: Vec::new(), recovered: None, _lock: lock };
        workshop.recovered = workshop.roll_back("recovered")?;
        if let Some(files) = &workshop.recovered {
            project.warn(&format!(
                "an earlier `probe fix` was interrupted, and is rolled back: {} restored",
                probe_sdk::text::count(files.len(), "file")
            ));
        }
        Ok(workshop)
    }

    pub fn record_path(&self) -> &Path {
        &self.record.path
    }

    /// A session on the findings that `probe check` would report for `rules`.
    pub fn session(&mut self, view: &View, rules: &[String]) -> Result<Session, Error> {
        let findings = self.check(view, rules)?.findings;
        let session = Session::new(options::for_findings(self.project, view, findings)?);
        self.rules = rules.to_vec();
        Ok(session)
    }

    /// Adds what has happened in the session to its record.
    pub fn note(&mut self, session: &mut Session) -> Result<(), Error> {
        self.write_record(session.take_events())
    }

    /// What the approved patches make of their files. It refuses them all if it refuses one.
    pub fn plan(&mut self, session: &mut Session) -> Result<Vec<FileEdit>, Error> {
        self.note(session)?;
        let approved = session.approved();
        let edits = edits::plan(&self.project.places().root, approved.iter().map(|approved| &approved.patch));
        self.write_record([edits.as_ref().map_or_else(
            |cause| json!({ "event": "refused", "cause": cause }),
            |_| json!({ "event": "approved", "patches": approved }),
        )])?;
        edits.map_err(Error::Refused)
    }

    /// Writes the edits, probes again, and keeps them only if they did their job. `view` is the session's.
    pub fn apply(&mut self, view: &View, session: &Session, edits: &[FileEdit]) -> Result<Applied, Error> {
        let (before, git) = (self.everything(view)?, view.session().git());
        // Taken now, since a repair can change a small file so much that its rename no longer shows.
        let since_head = |(git, head): (&Git, CommitId)| {
            Some((head, git.changes_since(&head, view.session().snapshot()).ok()?.files))
        };
        let head = git.zip(git.and_then(|git| git.head())).and_then(since_head);
        let outcome = self.transactions.begin(edits).and_then(|()| self.verify(session, &before, head));
        if let Ok(Applied::Kept) = outcome {
            self.transactions.commit()?;
            self.write_record([
                json!({ "event": "applied", "files": edits.iter().map(|edit| &edit.path).collect::<Vec<_>>() }),
            ])?;
        } else {
            self.roll_back("rolled_back")?;
        }
        outcome
    }

    /// Returns the files that were restored. If the last session was interrupted, it has just been taken back.
    pub fn undo(&mut self) -> Result<Vec<String>, Error> {
        if let Some(files) = self.recovered.take() {
            return Ok(files);
        }
        let restored = self.transactions.undo()?;
        self.report("undone", restored)
    }

    fn verify(
        &self,
        session: &Session,
        before: &[Finding],
        head: Option<(CommitId, Vec<FileChange>)>,
    ) -> Result<Applied, Error> {
        let view = self.project.now()?;
        let after = self.everything(&view)?;
        let chosen: Vec<&Finding> = session.chosen().map(|(finding, ..)| finding).collect();
        // Fingerprints shift among findings that are alike, so it is their number that must fall.
        let (in_before, in_chosen, in_after) =
            (Alike::of(before), Alike::of(chosen.iter().copied()), Alike::of(&after));
        let remains = |finding: &&Finding| {
            in_after.count(finding) > in_before.count(finding).saturating_sub(in_chosen.count(finding))
        };
        let remaining: Vec<Finding> = chosen.iter().copied().filter(remains).cloned().collect();

        let mut new = diff::findings_between(before, &after, &[]).added;
        // Deleting unused code leaves more code unused, which breaks nothing.
        let is_opt_in = |finding: &Finding| view.registry().rule(&finding.rule).is_ok_and(|rule| rule.is_opt_in);
        new.retain(|finding| finding.severity == Severity::Error && !is_opt_in(finding));
        if let Some((head, changes)) = head.filter(|_| !new.is_empty()) {
            let rules: Vec<String> = new.iter().map(|finding| finding.rule.clone()).collect();
            let at_head = self.project.at(head, view.session().config().text())?.findings(&rules)?.findings;
            let beyond_head = diff::findings_between(&at_head, &after, &changes).added;
            let beyond_head: BTreeSet<&String> = beyond_head.iter().map(|finding| &finding.fingerprint).collect();
            new.retain(|finding| beyond_head.contains(&finding.fingerprint));
        }
        Ok(if remaining.is_empty() && new.is_empty() { Applied::Kept } else { Applied::RolledBack { remaining, new } })
    }

    /// The findings of every rule that is on, and of those that were asked for.
    fn everything(&self, view: &View) -> Result<Vec<Finding>, Error> {
        let on = view.rules_on().into_iter().map(|rule| rule.id.to_owned());
        Ok(self.check(view, &on.chain(self.rules.iter().cloned()).collect::<Vec<_>>())?.findings)
    }

    fn check(&self, view: &View, rules: &[String]) -> Result<Check, Error> {
        let check = self.project.check(view, &Request { rules: rules.to_vec(), ..Request::default() })?.body;
        let Some(failure) = check.failures.first() else { return Ok(check) };
        Err(Error::Unfinished { probe: failure.probe.clone(), cause: failure.message.clone() })
    }

    fn roll_back(&mut self, event: &str) -> Result<Option<Vec<String>>, Error> {
        self.transactions.roll_back()?.map(|restored| self.report(event, restored)).transpose()
    }

    fn report(&mut self, event: &str, restored: Restored) -> Result<Vec<String>, Error> {
        for (file, kept) in &restored.left {
            let kept =
                kept.as_ref().map(|kept| format!("; its content from before the repair is in {}", kept.display()));
            self.project
                .warn(&format!("{file} was edited meanwhile, and is left as it is{}", kept.unwrap_or_default()));
        }
        self.write_record([json!({ "event": event, "files": restored.files })]).map(|()| restored.files)
    }

    fn write_record(&mut self, events: impl IntoIterator<Item = impl serde::Serialize>) -> Result<(), Error> {
        self.record
            .add(events)
            .map_err(|error| Error::Unwritable { path: self.record.path.clone(), cause: error.kind() })
    }
}

/// Some findings, by what makes them alike: a rule with a place and a subject, or with an edge of a cycle.
struct Alike<'a>(BTreeMap<[&'a str; 3], Vec<usize>>);

impl<'a> Alike<'a> {
    fn of(findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        let mut numbers: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (number, finding) in findings.into_iter().enumerate() {
            for key in Self::keys(finding) {
                numbers.entry(key).or_default().push(number);
            }
        }
        Self(numbers)
    }

    fn keys(finding: &'a Finding) -> Vec<[&'a str; 3]> {
        if finding.edges.is_empty() {
            return vec![[&finding.rule, finding.owner.as_ref().unwrap_or(&finding.path), &finding.subject]];
        }
        finding.edges.iter().map(|edge| [&*finding.rule, &edge.from, &edge.to]).collect()
    }

    fn count(&self, finding: &'a Finding) -> usize {
        match &Self::keys(finding)[..] {
            [only] => self.0.get(only).map_or(0, Vec::len),
            keys => keys.iter().filter_map(|key| self.0.get(key)).flatten().collect::<BTreeSet<_>>().len(),
        }
    }
}
