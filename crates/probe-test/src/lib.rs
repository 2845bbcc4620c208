//! `probe test`: selects tests, starts their runners, and says what ran. It is the one workflow whose purpose is to run the
//! repository's code. The probes say how each runner is started and read, so nothing here knows one.

mod launches;
mod observed;
mod report;
mod results;
mod running;
mod shards;

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use probe_answers::affected::{self, Selection};
use probe_answers::records::Job;
use probe_answers::{Project, View};
use probe_engine::{ErrorKind, Shard};
use probe_os::Interruption;
use probe_sdk::facts::{Edge, Imports, Tests};
use probe_sdk::launch::TestRequest;

pub use crate::report::{Audit, Command, Report, SkipReason, Status, TestRun};
use crate::results::Results;
use crate::running::Runner;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the repository has no tests of {runner}; {hint}")]
    NoSuchRunner { runner: String, hint: String },
    #[error("cannot start {runner} in {folder}: {cause}, or set its command under [[test.commands]] in probe.toml")]
    MissingRunner { runner: String, folder: String, cause: String },
    #[error("cannot use a temporary folder: {0}; set TMPDIR")]
    Scratch(#[from] io::Error),
    #[error(transparent)]
    Answers(#[from] probe_answers::Error),
    #[error(transparent)]
    Engine(#[from] probe_engine::Error),
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Answers(error) => error.kind(),
            Self::Engine(error) => error.kind(),
            _ => ErrorKind::Usage,
        }
    }
}

#[derive(Default)]
pub struct Request {
    /// The change, and the runners.
    pub selection: affected::Request,
    /// Run every test, and hold the failures against the selection.
    pub is_audit: bool,
    pub is_dry_run: bool,
    pub shard: Option<Shard>,
    /// The key of the records that the other shards have.
    pub split: Option<String>,
    /// For the runners.
    pub arguments: Vec<String>,
    /// The runners' output goes to stderr, which keeps stdout for the report.
    pub keeps_stdout: bool,
}

/// Runs the tests. `announce` is called before each command starts.
pub fn run(project: &Project, request: &Request, announce: &dyn Fn(&Command)) -> Result<Report, Error> {
    let view = project.now()?;
    let scratch = tempfile::Builder::new().prefix("probe-test-").tempdir()?;
    let runner = Runner::new(view.session().root(), scratch.path(), request)?;
    let tests = tests_by_runner(&view, &request.selection.runners)?;
    let [root, helpers, reports] = runner.folders();
    let asked = TestRequest {
        tests: &tests,
        is_recording: request.selection.is_recording,
        is_audit: request.is_audit,
        root: &root,
        helpers: &helpers,
        reports: &reports,
    };
    let mut plans = launches::with_settings(view.session().launches(&asked)?, &tests, view.session().config());

    let job = Job {
        runners: request.selection.runners.clone(),
        shard: request.shard.map(|shard| (shard.index, shard.count)),
        arguments: launches::significant(&request.arguments, &plans),
    };
    let selection = affected::Request { select: Selection::Tests, as_files: true, job, ..request.selection.clone() };
    let mut answer = project.affected_in(&view, &selection)?;
    let selected: BTreeSet<String> = answer.body.items().iter().cloned().collect();
    let mut report = Report::new(&answer, request, &selection.job);
    let left_out: BTreeSet<&String> = answer.body.records.iter().flat_map(|records| &records.left_out).collect();
    let mut due = BTreeSet::new();
    for test in answer.body.all_tests.keys() {
        let reason = match selected.contains(test) || request.is_audit {
            _ if view.session().config().test.skip.matches(test) => SkipReason::Settings,
            false if left_out.contains(test) => SkipReason::Record,
            false => SkipReason::NotReached,
            true => {
                due.insert(test.clone());
                continue;
            }
        };
        report.skipped.insert(test.clone(), reason);
    }
    for plan in &mut plans {
        plan.launch.tests.retain(|(test, _)| due.contains(test));
    }
    if let Some(shard) = request.shard.filter(|_| !report.has_other_split) {
        for test in shards::keep_one(&mut plans, shard, &answer.body.milliseconds) {
            due.remove(&test);
            report.skipped.insert(test, SkipReason::Shard);
        }
    }
    plans.retain(|plan| !plan.launch.tests.is_empty());

    let steps = runner.steps(&plans)?;
    let mut results = Results::new(view.session().root());
    let interruption = Interruption::watch()?;
    for step in &steps {
        let mut command = step.command.clone();
        if !request.is_dry_run && !interruption.has_come() {
            announce(&command);
            let ended = runner.run(step, &interruption)?;
            command.exit_code = Some(ended.code);
            command.seconds = Some(ended.seconds);
            results.add(step, ended);
        }
        report.commands.push(command);
    }
    drop(scratch);
    interruption.pass_on();

    let has_a_command: BTreeSet<&str> = steps.iter().flat_map(|step| step.tests.iter().copied()).collect();
    for test in &due {
        let status = if has_a_command.contains(test.as_str()) { Status::NotRun } else { Status::NotTaken };
        report.tests.push(results.run_of(test).unwrap_or_else(|| TestRun {
            path: test.clone(),
            status,
            seconds: None,
        }));
    }
    note_helpers(&view, &mut report)?;
    if request.is_audit && !request.is_dry_run {
        report.audit = Some(Audit::new(&report, &selected));
    }
    if let Some(recording) = answer.body.recording.take().filter(|_| !request.is_dry_run) {
        let (tests, shared) = results.recorded();
        report.recorded = Some(recording.finish(&project.now()?, &tests, shared)?);
    }
    Ok(report)
}

/// A file that its runner leaves out, and that a test which ran imports, is a helper that is named like a test.
fn note_helpers(view: &View, report: &mut Report) -> Result<(), Error> {
    let graph = view.all::<Imports>()?;
    let ran = report.tests.iter().filter(|test| matches!(test.status, Status::Passed | Status::Failed));
    let edges = ran.filter_map(|test| graph.file(&test.path)).flat_map(|file| &file.imports);
    let imported: BTreeSet<&str> = edges.filter(|edge| !edge.type_only).flat_map(Edge::targets).collect();
    for test in
        report.tests.iter_mut().filter(|test| test.status == Status::NotTaken && imported.contains(test.path.as_str()))
    {
        test.status = Status::Empty;
    }
    Ok(())
}

/// All tests of the `wanted` runners, or of all.
fn tests_by_runner(view: &View, wanted: &[String]) -> Result<BTreeMap<String, BTreeSet<String>>, Error> {
    let all = view.all::<Tests>()?;
    let mut tests: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for suite in all.suites.iter().filter(|suite| !suite.tests.is_empty()) {
        if let Some(runner) = &suite.runner {
            tests.entry(runner.clone()).or_default().extend(suite.tests.iter().cloned());
        }
    }
    if wanted.is_empty() || wanted.iter().any(|name| name == affected::ALL_RUNNERS) {
        return Ok(tests);
    }
    if let Some(runner) = wanted.iter().find(|name| !tests.contains_key(*name)) {
        let names = Vec::from_iter(tests.keys().map(String::as_str)).join(", ");
        let hint = if names.is_empty() {
            "it has none that probe knows".to_owned()
        } else {
            format!("its runners are {names}")
        };
        return Err(Error::NoSuchRunner { runner: runner.clone(), hint });
    }
    tests.retain(|runner, _| wanted.contains(runner));
    Ok(tests)
}
