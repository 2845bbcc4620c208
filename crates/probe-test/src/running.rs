//! Turns plans into commands, and runs those.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs, io};

use probe_exec::attached::Streamed;
use probe_os::Interruption;
use probe_sdk::launch::{Launch, TestResult};
use probe_sdk::{path, text};

use crate::launches::Plan;
use crate::{Command, Error, Request};

/// Well below what the system allows for a command's arguments. On Windows, most runners start through cmd.exe.
const MOST_ARGUMENT_BYTES: usize = if cfg!(windows) { 6_000 } else { 100_000 };
/// What a shell, or a shim that stands for the runner, exits with if that is not installed.
const NOT_FOUND: i32 = 127;

pub(crate) struct Runner<'a> {
    root: &'a Path,
    helpers: PathBuf,
    reports: PathBuf,
    request: &'a Request,
}

/// One start of a runner.
pub(crate) struct Step<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) tests: Vec<&'a str>,
    pub(crate) command: Command,
    program: PathBuf,
    arguments: Vec<String>,
}

pub(crate) struct Ended {
    /// For a signal, 128 and its number.
    pub(crate) code: i32,
    pub(crate) seconds: f64,
    pub(crate) results: Vec<TestResult>,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(root: &'a Path, scratch: &Path, request: &'a Request) -> io::Result<Self> {
        let scratch = probe_os::canonical(scratch)?;
        Ok(Self { root, helpers: scratch.join("helpers"), reports: scratch.join("reports"), request })
    }

    /// The root, the helpers' folder and the reports'.
    pub(crate) fn folders(&self) -> [String; 3] {
        [self.root, &self.helpers, &self.reports].map(|folder| folder.display().to_string())
    }

    /// It fails before anything runs if a runner is missing.
    pub(crate) fn steps<'p>(&self, plans: &'p [Plan]) -> Result<Vec<Step<'p>>, Error> {
        let mut steps = Vec::new();
        for plan in plans {
            let launch = &plan.launch;
            let found =
                launch.programs.iter().find_map(|words| Some((self.find(&launch.folder, words.first()?)?, words)));
            let usual =
                || launch.programs.last().map(|words| (PathBuf::new(), words)).filter(|_| self.request.is_dry_run);
            let (program, words) = found.or_else(usual).ok_or_else(|| missing(launch, "it is not installed"))?;
            let mut shown = words.clone();
            if shown[0].starts_with('$') {
                shown[0] = program.display().to_string();
            }
            for batch in batches(launch) {
                let of_tests = batch.keys().map(|argument| (*argument).to_owned());
                let rest: Vec<String> =
                    self.request.arguments.iter().chain(&launch.always).cloned().chain(of_tests).collect();
                steps.push(Step {
                    plan,
                    tests: batch.into_values().flatten().collect(),
                    command: Command::new(launch, [&shown[..], &launch.options, &rest].concat()),
                    program: program.clone(),
                    arguments: [&words[1..], &launch.options, &launch.reporting, &rest].concat(),
                });
            }
        }
        Ok(steps)
    }

    /// Unlike a probe's tool, a runner may be inside the repository.
    fn find(&self, folder: &str, program: &str) -> Option<PathBuf> {
        let (places, name) =
            match (program.strip_prefix('$').and_then(|rest| rest.split_once('/')), program.contains('/')) {
                (Some((variable, rest)), _) => {
                    (vec![env::var_os(variable).filter(|value| !value.is_empty())?.into()], rest)
                }
                (None, true) => (vec![PathBuf::new()], program),
                (None, false) => (env::split_paths(&env::var_os("PATH")?).collect(), program),
            };
        let names = probe_os::file_names_of(name);
        let mut files =
            places.iter().flat_map(|place| names.iter().map(move |name| self.root.join(folder).join(place).join(name)));
        files.find(|file| probe_os::is_executable(file))
    }

    pub(crate) fn run(&self, step: &Step<'_>, interruption: &Interruption) -> Result<Ended, Error> {
        let launch = &step.plan.launch;
        for (name, text) in &launch.files {
            fs::create_dir_all(self.helpers.join(path::parent(name)))?;
            fs::write(self.helpers.join(name), text)?;
        }
        fs::create_dir(&self.reports)?;
        let start = Instant::now();
        let process = Streamed {
            program: &step.program,
            arguments: &step.arguments,
            folder: &self.root.join(&launch.folder),
            variables: self.variables(launch, &step.program),
            keeps_stdout: self.request.keeps_stdout,
            printer: launch.printer.map(|printer| printer(&self.request.arguments)),
        };
        let (status, stdout) = process.run(interruption).map_err(|error| missing(launch, &error.to_string()))?;
        let seconds = start.elapsed().as_secs_f64();
        let mut reports = BTreeMap::from([("stdout".to_owned(), stdout)]);
        for file in fs::read_dir(&self.reports)?.flatten() {
            reports.insert(file.file_name().to_string_lossy().into_owned(), text::decode(fs::read(file.path())?));
        }
        fs::remove_dir_all(&self.reports)?;
        let results = launch.read.map(|read| read(launch, &reports)).unwrap_or_default();
        let code = status.code().unwrap_or_else(|| 128 + probe_os::signal_of(status).unwrap_or_default());
        if code == NOT_FOUND && results.is_empty() {
            return Err(missing(launch, "its command found no such program"));
        }
        Ok(Ended { code, seconds, results })
    }

    fn variables(&self, launch: &Launch, program: &Path) -> BTreeMap<String, OsString> {
        let mut variables: BTreeMap<String, OsString> =
            launch.variables.iter().map(|(name, value)| (name.clone(), value.into())).collect();
        variables.insert("PROBE_TEST_ROOT".to_owned(), self.root.into());
        variables.insert("PROBE_TEST_REPORTS".to_owned(), self.reports.clone().into());
        variables
            .insert("PROBE_TEST_RECORD".to_owned(), if self.request.selection.is_recording { "1" } else { "" }.into());
        // As when its environment is active, or a package manager starts it, the tests find the programs beside the runner.
        let mut prepended = launch.prepended.clone();
        if let Some(folder) = program.parent().filter(|folder| folder.starts_with(self.root)) {
            prepended.push(("PATH".to_owned(), folder.display().to_string(), if cfg!(windows) { ';' } else { ':' }));
        }
        for (name, entry, separator) in prepended {
            let mut value = OsString::from(entry);
            if let Some(rest) = variables.remove(&name).or_else(|| env::var_os(&name)).filter(|rest| !rest.is_empty()) {
                value.push(separator.to_string());
                value.push(rest);
            }
            variables.insert(name, value);
        }
        variables
    }
}

fn missing(launch: &Launch, cause: &str) -> Error {
    Error::MissingRunner {
        runner: launch.runner.clone(),
        folder: if launch.folder.is_empty() { "the root".to_owned() } else { launch.folder.clone() },
        cause: format!("{cause}; {}", launch.remedy),
    }
}

/// The tests by their arguments, in as few batches as fit on a command line.
fn batches(launch: &Launch) -> Vec<BTreeMap<&str, Vec<&str>>> {
    let mut by_argument: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (test, argument) in &launch.tests {
        by_argument.entry(argument).or_default().push(test);
    }
    let mut batches = vec![BTreeMap::new()];
    let mut bytes = 0;
    for (argument, tests) in by_argument {
        bytes += argument.len() + 1;
        if bytes > MOST_ARGUMENT_BYTES {
            batches.push(BTreeMap::new());
            bytes = argument.len() + 1;
        }
        batches.last_mut().expect("there is a batch").insert(argument, tests);
    }
    batches
}
