//! A session's surroundings: where its options come from, and what becomes of its choices.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

use probe_answers::check::baseline::Entry;
use probe_answers::check::{Check, Request, Seals};
use probe_answers::{Project, View, diff};
use probe_sdk::{Finding, PatchKind, Severity};
use probe_source::{CommitId, FileChange, Git};
use serde_json::json;

use crate::edits::{self, FileEdit};
use crate::record::Record;
use crate::transaction::{Restored, Transactions};
use crate::{Approved, Error, Session, options};

pub struct Workshop<'a> {
    project: &'a Project,
    transactions: Transactions,
    /// `None` if it cannot be written. That is no reason to leave a repair half done.
    record: Option<Record>,
    /// Those that the session was opened for.
    rules: Vec<String>,
    /// The files that were restored on opening, if a session had been interrupted.
    recovered: Option<Vec<String>>,
    _lock: Option<fs::File>,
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
    /// Rolls back what a crashed session left half done. A preview does without its folder if that cannot be written.
    pub fn open(project: &'a Project, is_preview: bool) -> Result<Self, Error> {
        let folder = project.state_folder()?.join("fix");
        let transactions = Transactions::new(&project.places().root, &folder);
        // The saved copies may hold secrets.
        let lock = probe_os::create_private_folder(&folder).and_then(|()| fs::File::create(folder.join("lock")));
        let mut workshop =
            Self { project, transactions, record: None, rules: Vec::new(), recovered: None, _lock: None };
        match lock {
            Ok(lock) => workshop._lock.insert(lock).try_lock().map_err(|_| Error::Busy)?,
            Err(error) => {
                if workshop.transactions.is_pending() {
                    project.warn("an earlier `probe fix` was interrupted, and its edits cannot be rolled back here");
                }
                let error = Error::Unwritable { path: folder, cause: error.kind() };
                return if is_preview { Ok(workshop) } else { Err(error) };
            }
        }
        match Record::create(&folder, project.secrets().clone()) {
            Ok(record) => workshop.record = Some(record),
            Err(error) => workshop.give_up_record(&error),
        }
        workshop.recovered = workshop.roll_back("recovered")?;
        if let Some(files) = &workshop.recovered {
            project.warn(&format!(
                "an earlier `probe fix` was interrupted, and is rolled back: {} restored",
                probe_sdk::text::count(files.len(), "file")
            ));
        }
        Ok(workshop)
    }

    pub fn record_path(&self) -> Option<&Path> {
        self.record.as_ref().map(|record| record.path.as_path())
    }

    /// A session on the findings that `probe check` would report for `rules`.
    pub fn session(&mut self, view: &View, rules: &[String]) -> Result<Session, Error> {
        let findings = self.check(view, rules)?.findings;
        let session = Session::new(options::for_findings(self.project, view, findings)?);
        self.rules = rules.to_vec();
        Ok(session)
    }

    /// Adds what has happened in the session to its record.
    pub fn note(&mut self, session: &mut Session) {
        self.write_record(session.take_events());
    }

    /// What the approved patches make of their files. It refuses them all if it refuses one.
    pub fn plan(&mut self, view: &View, session: &mut Session) -> Result<Vec<FileEdit>, Error> {
        self.note(session);
        let mut approved = session.approved();
        self.seal(view, session, &mut approved)?;
        let edits = edits::plan(&self.project.places().root, approved.iter().map(|approved| &approved.patch));
        self.write_record([edits.as_ref().map_or_else(
            |cause| json!({ "event": "refused", "cause": cause }),
            |_| json!({ "event": "approved", "patches": approved }),
        )]);
        edits.map_err(Error::Refused)
    }

    /// Gives the new entries of the baseline their seals. A seal is random, so an option, whose id must last, has none.
    fn seal(&self, view: &View, session: &Session, approved: &mut [Approved]) -> Result<(), Error> {
        let mut seals = Seals::new(self.project, view);
        let chosen: BTreeMap<&String, &Finding> =
            session.chosen().map(|(finding, ..)| (&finding.fingerprint, finding)).collect();
        for Approved { finding, patch } in approved.iter_mut().filter(|own| own.patch.kind == PatchKind::Accept) {
            if let Ok(entry) = serde_json::from_str::<Entry>(&patch.replacement)
                && let Some(seal) = seals.seal(chosen[finding])?
            {
                let sealed = Entry { seal: Some(seal), ..entry };
                patch.replacement = serde_json::to_string(&sealed).expect("an entry serialises");
            }
        }
        Ok(())
    }

    /// Writes the edits, probes again, and keeps them only if they did their job. `view` is the session's.
    pub fn apply(&mut self, view: &View, session: &Session, edits: &[FileEdit]) -> Result<Applied, Error> {
        let before = self.everything(view)?;
        let git = view.session().git();
        // Taken now, since a repair can change a small file so much that its rename no longer shows.
        let since_head = |(git, head): (&Git, CommitId)| {
            Some((head, git.changes_since(&head, view.session().snapshot()).ok()?.files))
        };
        let head = git.zip(git.and_then(|git| git.head())).and_then(since_head);
        let outcome = self.transactions.begin(edits).and_then(|()| self.verify(session, &before, head));
        let outcome = match outcome {
            Ok(Applied::Kept) => self.transactions.commit().map(|()| Applied::Kept),
            other => other,
        };
        if let Ok(Applied::Kept) = outcome {
            let files: Vec<&String> = edits.iter().map(|edit| &edit.path).collect();
            self.write_record([json!({ "event": "applied", "files": files })]);
        } else {
            self.roll_back("rolled_back")?;
        }
        outcome.map_err(|cause| Error::NotApplied(Box::new(cause)))
    }

    /// Returns the files that were restored. If the last session was interrupted, it has just been taken back.
    pub fn undo(&mut self) -> Result<Vec<String>, Error> {
        if let Some(files) = self.recovered.take() {
            return Ok(files);
        }
        let restored = self.transactions.undo()?;
        Ok(self.report("undone", restored))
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
        let in_before = Alike::of(before);
        let in_chosen = Alike::of(chosen.iter().copied());
        let in_after = Alike::of(&after);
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
        Ok(self.transactions.roll_back()?.map(|restored| self.report(event, restored)))
    }

    fn report(&mut self, event: &str, restored: Restored) -> Vec<String> {
        for (file, kept) in &restored.left {
            let kept =
                kept.as_ref().map(|kept| format!("; its content from before the repair is in {}", kept.display()));
            self.project
                .warn(&format!("{file} was edited meanwhile, and is left as it is{}", kept.unwrap_or_default()));
        }
        self.write_record([json!({ "event": event, "files": restored.files })]);
        restored.files
    }

    fn write_record(&mut self, events: impl IntoIterator<Item = impl serde::Serialize>) {
        if let Some(Err(error)) = self.record.as_mut().map(|record| record.add(events)) {
            self.give_up_record(&error);
        }
    }

    fn give_up_record(&mut self, error: &io::Error) {
        self.record = None;
        self.project.warn(&format!("the record of this session cannot be written: {}", error.kind()));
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
