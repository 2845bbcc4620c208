//! What [`Probe::launches`](crate::Probe::launches) gets and gives: how `probe test` starts a runner, and learns what it did.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

/// The tests that are to run.
#[derive(Debug, Clone, Copy)]
pub struct TestRequest<'a> {
    /// The test files, by runner. A test that several runners can run is under each.
    pub tests: &'a BTreeMap<String, BTreeSet<String>>,
    /// The runners are to note what each test executes.
    pub is_recording: bool,
    /// The runners must not reuse results of their own.
    pub is_audit: bool,
    /// The absolute path of the root.
    pub root: &'a str,
    /// The absolute path of a folder that will hold each launch's [`files`](Launch::files).
    pub helpers: &'a str,
    /// The absolute path of a folder for the runner's reports. It is empty at each start.
    pub reports: &'a str,
}

impl TestRequest<'_> {
    /// The tests of one runner, sorted.
    pub fn tests_of(&self, runner: &str) -> impl Iterator<Item = &str> {
        self.tests.get(runner).into_iter().flatten().map(String::as_str)
    }
}

/// One runner in one folder. The command is a program, the options, the user's arguments, and then those of the tests.
///
/// The runner keeps the user's environment. It also gets `PROBE_TEST_ROOT`, `PROBE_TEST_REPORTS`, and while recording `PROBE_TEST_RECORD`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Launch {
    /// As in the [suites](crate::facts::Suite).
    pub runner: String,
    /// Where it starts, from the root.
    pub folder: String,
    /// The commands that start the runner. The first whose program exists is taken. A program is a name on `PATH`, a path
    /// from the folder, or a path that starts with a variable, as `$HOME/bin/runner`.
    pub programs: Vec<Vec<String>>,
    /// What to do if none exists.
    pub remedy: String,
    /// The project's own options. A command in probe.toml replaces them along with the program.
    pub options: Vec<String>,
    /// The options that make it report.
    pub reporting: Vec<String>,
    /// The arguments that go right before those of the tests.
    pub always: Vec<String>,
    /// Each test, with the argument that runs it. Tests may share an argument.
    pub tests: Vec<(String, String)>,
    /// Variables to set.
    pub variables: Vec<(String, String)>,
    /// Variables that hold lists, each with an entry to put first and the separator.
    pub prepended: Vec<(String, String, char)>,
    /// Files to write into [`TestRequest::helpers`], each with its text.
    pub files: Vec<(&'static str, &'static str)>,
    /// The user's options that leave the set of tests as it is, such as `-v`. One that ends in `=` takes a value.
    pub neutral_options: &'static [&'static str],
    /// For a runner that reports on stdout. The lines are kept as the report `stdout`.
    pub printer: Option<MakePrinter>,
    /// Reads the reports. By default each line of each `.jsonl` file is a [`TestResult`]. With `None`, only the exit code is known.
    pub read: Option<ReadResults>,
    /// Whatever `read` needs to know of the repository.
    pub notes: BTreeMap<String, String>,
}

/// From the user's arguments to a function that gives what people see of each line.
pub type MakePrinter = fn(&[String]) -> Box<dyn FnMut(&str) -> String + Send>;

/// From a launch and the texts of its reports, by their file names, to what happened.
pub type ReadResults = fn(&Launch, &BTreeMap<String, String>) -> Vec<TestResult>;

impl Launch {
    /// One without a program or tests.
    pub fn new(runner: &str, folder: &str) -> Self {
        Self {
            runner: runner.to_owned(),
            folder: folder.to_owned(),
            programs: Vec::new(),
            remedy: String::new(),
            options: Vec::new(),
            reporting: Vec::new(),
            always: Vec::new(),
            tests: Vec::new(),
            variables: Vec::new(),
            prepended: Vec::new(),
            files: Vec::new(),
            neutral_options: &[],
            printer: None,
            read: Some(|_, reports| TestResult::from_json_lines(reports)),
            notes: BTreeMap::new(),
        }
    }

    /// The way from its folder to `file`, in a form that no runner takes for an option.
    pub fn path_to(&self, file: &str) -> String {
        let way = crate::path::relative(&self.folder, file);
        way.strip_prefix("./").filter(|rest| !rest.starts_with(['-', '@'])).unwrap_or(&way).to_owned()
    }
}

/// What a runner reported about one test file. Several results for one file add up. Paths are absolute, or count from the root.
#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TestResult {
    /// The file. If it is empty, the result is about the code that ran in the runner's process before the tests, and may have left state there.
    pub test: String,
    /// `None` if this result does not say.
    pub outcome: Option<TestOutcome>,
    /// How long it took.
    pub seconds: f64,
    /// Each file that it loaded, with a line of each function that it executed. The line 0 stands for all of the file.
    pub executed: BTreeMap<String, BTreeSet<u32>>,
    /// The files that it opened, or tried to.
    pub opened: BTreeSet<String>,
    /// The folders that it listed.
    pub listed: BTreeSet<String>,
    /// The programs that it started. One that may run code of the repository makes the record partial.
    pub started: Vec<Started>,
    /// The files that it either opened or started.
    pub maybe_started: BTreeSet<String>,
    /// The recorder saw the test file to its end.
    pub is_recorded: bool,
    /// It may have executed more, as in a child process.
    pub is_partial: bool,
}

/// A child process.
#[derive(Debug, Clone, Deserialize)]
pub struct Started {
    /// Its working directory, as an absolute path.
    pub folder: String,
    /// The program and its arguments.
    pub words: Vec<String>,
}

impl TestResult {
    /// Reads each line of the `.jsonl` files among `reports`. A line that was cut off is left out.
    pub fn from_json_lines(reports: &BTreeMap<String, String>) -> Vec<Self> {
        let lines = reports.iter().filter(|(name, _)| name.ends_with(".jsonl")).flat_map(|(_, text)| text.lines());
        lines.filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// A result that says only how a file fared.
    pub fn new(test: &str, outcome: TestOutcome, seconds: f64) -> Self {
        Self { test: test.to_owned(), outcome: Some(outcome), seconds, ..Self::default() }
    }
}

/// How a test file fared. Of several outcomes, the last in this order counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestOutcome {
    /// The runner took it, and ran none of its tests.
    Skipped,
    /// At least one test ran, and none failed.
    Passed,
    /// A test failed, or the file did not load.
    Failed,
}
