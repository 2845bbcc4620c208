//! What a run of `probe test` came to.

use std::collections::{BTreeMap, BTreeSet};

use probe_answers::Answer;
use probe_answers::affected::{Affected, Cause, RecordsUsed};
use probe_answers::records::Job;
use probe_sdk::launch::Launch;
use probe_sdk::{Confidence, Diagnostic, path};
use serde::Serialize;

use crate::Request;

#[derive(Serialize)]
pub struct Report {
    pub commands: Vec<Command>,
    /// The test files that were to run.
    pub tests: Vec<TestRun>,
    /// The other test files, each with the reason.
    pub skipped: BTreeMap<String, SkipReason>,
    #[serde(flatten)]
    pub audit: Option<Audit>,
    /// How many test files got a record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded: Option<usize>,
    /// The arguments that a later run must have too for those records to count.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub record_arguments: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub records: Option<RecordsUsed>,
    /// For a shard: the key of the records by which the tests were divided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<String>,
    /// That is not the key that was asked for, so the shard took all selected tests.
    #[serde(skip)]
    pub has_other_split: bool,
    #[serde(skip)]
    pub has_changes: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Cause>,
    /// Of the selection.
    pub confidence: Confidence,
    pub unseen: Vec<Diagnostic>,
    pub unseen_total: usize,
}

#[derive(Clone, Serialize)]
pub struct Command {
    pub runner: String,
    /// From the root, which is `.`.
    pub folder: String,
    /// Without the options that make the runner report.
    pub command: Vec<String>,
    /// `None` if it was not started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
}

#[derive(Serialize)]
pub struct TestRun {
    pub path: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
}

/// Of two runners' results for one file, the later in this order counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// No runner is known for it, or its runner left it out.
    NotTaken,
    /// Its runner took it, and found no test in it to run.
    Empty,
    Passed,
    /// Its command was not started, or failed without a word on it.
    NotRun,
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipReason {
    /// The change does not reach it.
    NotReached,
    /// It executed nothing that has changed.
    Record,
    /// Another shard runs it.
    Shard,
    /// probe.toml skips it.
    Settings,
}

/// What the selection would have done, held against a run of everything.
#[derive(Serialize)]
pub struct Audit {
    /// The failing tests that were not selected.
    pub missed: Vec<String>,
    /// The tests that were not selected, and of which a runner that failed said nothing.
    pub unverified: Vec<String>,
    pub selected: Vec<String>,
    /// How long the commands took.
    pub seconds: f64,
    /// The part of that which went into the tests that were not selected, by the times that the runners reported.
    pub seconds_saved: f64,
}

impl Report {
    pub(crate) fn new(answer: &Answer<Affected>, request: &Request, job: &Job) -> Self {
        let body = &answer.body;
        Self {
            commands: Vec::new(),
            tests: Vec::new(),
            skipped: BTreeMap::new(),
            audit: None,
            recorded: None,
            record_arguments: if request.selection.is_recording { job.arguments.clone() } else { Vec::new() },
            records: body.records.clone(),
            split: request.shard.map(|_| body.split.clone()),
            has_other_split: request.split.as_ref().is_some_and(|key| *key != body.split),
            has_changes: !body.changed.is_empty() && !body.is_of_everything,
            causes: body.causes.clone(),
            confidence: answer.confidence,
            unseen: answer.unseen.clone(),
            unseen_total: answer.unseen_total,
        }
    }

    pub fn with_status(&self, status: Status) -> Vec<&str> {
        self.tests.iter().filter(|test| test.status == status).map(|test| test.path.as_str()).collect()
    }

    pub fn has_failed(&self) -> bool {
        self.commands.iter().any(|command| command.exit_code.is_some_and(|code| code != 0))
            || !self.with_status(Status::Failed).is_empty()
    }
}

impl Command {
    pub(crate) fn new(launch: &Launch, command: Vec<String>) -> Self {
        let folder = path::shown(&launch.folder).to_owned();
        Self { runner: launch.runner.clone(), folder, command, exit_code: None, seconds: None }
    }

    /// As a line for a POSIX shell that stands in the root.
    pub fn line(&self) -> String {
        let quoted = |word: &String| {
            let is_plain = !word.is_empty()
                && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "=-_./:,@".contains(letter));
            if is_plain { word.clone() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
        };
        format!("(cd {} && {})", quoted(&self.folder), Vec::from_iter(self.command.iter().map(quoted)).join(" "))
    }
}

impl Audit {
    pub(crate) fn new(report: &Report, selected: &BTreeSet<String>) -> Self {
        let not_selected = |status| {
            report.with_status(status).into_iter().filter(|test| !selected.contains(*test)).map(str::to_owned).collect()
        };
        let time_of = |is_selected: bool| -> f64 {
            report
                .tests
                .iter()
                .filter(|test| selected.contains(&test.path) == is_selected)
                .filter_map(|test| test.seconds)
                .sum()
        };
        let seconds: f64 = report.commands.iter().filter_map(|command| command.seconds).sum();
        let of_tests = time_of(true) + time_of(false);
        // Tests that ran side by side add up to more than the run took.
        let scale = if of_tests > seconds { seconds / of_tests } else { 1.0 };
        let selected: Vec<String> =
            report.tests.iter().map(|test| test.path.clone()).filter(|test| selected.contains(test)).collect();
        Self {
            missed: not_selected(Status::Failed),
            unverified: not_selected(Status::NotRun),
            seconds_saved: if selected.is_empty() { seconds } else { time_of(false) * scale },
            selected,
            seconds,
        }
    }
}
