use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// An external program that a probe may run. Its version is part of the probe's cache key.
///
/// It is looked for on `PATH`, never inside the repository; `--tool NAME=PATH` overrides that.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Tool {
    /// The program's name.
    pub name: &'static str,
    /// The arguments that make it print its version.
    pub version_arguments: &'static [&'static str],
    /// What to tell a user who lacks it.
    pub remedy: &'static str,
    /// The program that runs it, which must be on `PATH` too.
    pub interpreter: Option<&'static str>,
    /// For a program in an npm package: the packages it loads whose versions shape its output.
    pub npm_companions: &'static [&'static str],
    /// The package.json and package-lock.json from which `--install-tools` installs it.
    pub npm_install: Option<(&'static str, &'static str)>,
    /// Its name in that install's node_modules/.bin, if that is not [`name`](#structfield.name).
    pub npm_binary: Option<&'static str>,
    /// The wheel from which `--install-tools` installs it.
    pub pinned_wheel: Option<PinnedWheel>,
    /// The extensions of the files that it is for. `--install-tools` leaves it out where the sources are all of other kinds.
    pub extensions: &'static [&'static str],
    /// Whether it only stands in for another tool, so that nothing is amiss if it is not installed.
    pub is_fallback: bool,
    /// Variables that it always gets, also when it is asked for its version.
    pub environment: &'static [(&'static str, &'static str)],
    /// Whether it gets an empty home folder, so that none of the user's settings reach it.
    pub is_isolated: bool,
    /// The name of the wheel that it may be installed from. Its version is then read there, which costs no process.
    pub wheel: Option<&'static str>,
    /// The data that it reads from outside the repository.
    pub database: Option<Database>,
}

/// One version of a wheel that has a [`Tool`] as a script.
#[derive(Debug, Clone, Copy)]
pub struct PinnedWheel {
    /// A requirements file with that one line, and the hash of the wheel for each platform.
    pub requirement: &'static str,
}

impl PinnedWheel {
    /// The version that it pins.
    pub fn version(&self) -> &'static str {
        let (_, rest) = self.requirement.split_once("==").unwrap_or_default();
        rest.split_whitespace().next().unwrap_or_default()
    }
}

/// A program of the probe's own, which a [`Tool`] compiles. It is built once for each user and each version of that tool.
#[derive(Debug, Clone, Copy)]
pub struct Program {
    /// The name of the executable.
    pub name: &'static str,
    /// The name and the text of each of its files.
    pub sources: &'static [(&'static str, &'static str)],
    /// The tool's arguments in the folder of those. The path of the executable is added as the last.
    pub build_arguments: &'static [&'static str],
}

/// Files outside the repository that a [`Tool`] reads, such as advisories. See [`Context::database`](crate::Context::database).
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Database {
    /// The environment variable by which the user, and then the engine, names its folder to the tool.
    pub variable: &'static str,
    /// That folder by default, within the user's cache folder.
    pub default_folder: &'static str,
    /// The path of its files in that folder. One `*` stands for the name of a folder, which is the name of that part.
    pub files: &'static str,
    /// The version of the tool from which on it is kept elsewhere, and where.
    pub moved: Option<(&'static [u64], &'static Database)>,
}

impl Database {
    /// Declares a database.
    pub const fn new(variable: &'static str, default_folder: &'static str, files: &'static str) -> Self {
        Self { variable, default_folder, files, moved: None }
    }

    /// Says that the tool keeps it as `later` does from `version` on, such as `&[2, 5]`. The earlier variable still
    /// names its folder.
    pub const fn moved_in(self, version: &'static [u64], later: &'static Database) -> Self {
        Self { moved: Some((version, later)), ..self }
    }

    /// Where the tool keeps it in `version`.
    pub fn in_version(&self, version: &str) -> &Self {
        match self.moved {
            Some((since, later)) if crate::text::version_numbers(version).as_slice() >= since => later,
            _ => self,
        }
    }
}

impl Tool {
    /// A program that prints its version for `--version`.
    pub const fn new(name: &'static str, remedy: &'static str) -> Self {
        Self {
            name,
            version_arguments: &["--version"],
            remedy,
            interpreter: None,
            npm_companions: &[],
            npm_install: None,
            npm_binary: None,
            pinned_wheel: None,
            extensions: &[],
            is_fallback: false,
            environment: &[],
            is_isolated: false,
            wheel: None,
            database: None,
        }
    }

    /// Sets [`version_arguments`](#structfield.version_arguments).
    pub const fn version_arguments(self, version_arguments: &'static [&'static str]) -> Self {
        Self { version_arguments, ..self }
    }

    /// Sets [`interpreter`](#structfield.interpreter).
    pub const fn interpreter(self, interpreter: &'static str) -> Self {
        Self { interpreter: Some(interpreter), ..self }
    }

    /// Sets [`npm_companions`](#structfield.npm_companions).
    pub const fn npm_companions(self, npm_companions: &'static [&'static str]) -> Self {
        Self { npm_companions, ..self }
    }

    /// Sets [`npm_install`](#structfield.npm_install).
    pub const fn npm_install(self, package_json: &'static str, package_lock: &'static str) -> Self {
        Self { npm_install: Some((package_json, package_lock)), ..self }
    }

    /// Sets [`pinned_wheel`](#structfield.pinned_wheel).
    pub const fn pinned_wheel(self, requirement: &'static str) -> Self {
        Self { pinned_wheel: Some(PinnedWheel { requirement }), ..self }
    }

    /// Sets [`extensions`](#structfield.extensions).
    pub const fn extensions(self, extensions: &'static [&'static str]) -> Self {
        Self { extensions, ..self }
    }

    /// Sets [`is_fallback`](#structfield.is_fallback).
    pub const fn fallback(self) -> Self {
        Self { is_fallback: true, ..self }
    }

    /// Sets [`environment`](#structfield.environment).
    pub const fn environment(self, environment: &'static [(&'static str, &'static str)]) -> Self {
        Self { environment, ..self }
    }

    /// Sets [`is_isolated`](#structfield.is_isolated).
    pub const fn isolated(self) -> Self {
        Self { is_isolated: true, ..self }
    }

    /// Sets [`wheel`](#structfield.wheel).
    pub const fn wheel(self, name: &'static str) -> Self {
        Self { wheel: Some(name), ..self }
    }

    /// Sets [`database`](#structfield.database).
    pub const fn database(self, database: Database) -> Self {
        Self { database: Some(database), ..self }
    }

    /// Sets [`npm_binary`](#structfield.npm_binary).
    pub const fn npm_binary(self, npm_binary: &'static str) -> Self {
        Self { npm_binary: Some(npm_binary), ..self }
    }
}

/// What is known of a [`Tool`] on this machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ToolVersion {
    /// It is installed.
    Found {
        /// Its version, such as `0.4.0`.
        version: String,
        /// The names and versions of its [`npm_companions`](Tool#structfield.npm_companions).
        companions: Vec<(String, String)>,
    },
    /// It is not installed.
    Missing,
    /// It is installed, but hung or failed when asked for its version.
    Broken {
        /// What happened.
        cause: String,
    },
}

/// One run of a [`Tool`]: no shell, no standard input, and only a few basic environment variables.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Command {
    /// The program.
    pub tool: Tool,
    /// A script to run in its place; see [`Command::script`].
    pub script: Option<PathBuf>,
    /// A program to run in its place; see [`Command::built`].
    pub program: Option<Program>,
    /// Its arguments.
    pub arguments: Vec<OsString>,
    /// Extra environment variables.
    pub environment: Vec<(String, String)>,
    /// Where it starts. Without one, a folder outside the repository.
    pub folder: Option<PathBuf>,
    /// How long it may take. The probe's own timeout applies as well.
    pub timeout: Option<Duration>,
}

impl Command {
    /// Runs `tool` with no arguments.
    pub fn new(tool: &Tool) -> Self {
        Self {
            tool: *tool,
            script: None,
            program: None,
            arguments: Vec::new(),
            environment: Vec::new(),
            folder: None,
            timeout: None,
        }
    }

    /// Runs the probe's own `script` with the tool's [interpreter](Tool#structfield.interpreter), to use
    /// the tool as a library. The script's first argument is the tool's path.
    pub fn script(tool: &Tool, script: impl Into<PathBuf>) -> Self {
        Self { script: Some(script.into()), ..Self::new(tool) }
    }

    /// Runs the probe's own `program`, which `tool` builds when it is first needed.
    pub fn built(tool: &Tool, program: Program) -> Self {
        Self { program: Some(program), ..Self::new(tool) }
    }

    /// Appends an argument.
    pub fn arg(self, argument: impl Into<OsString>) -> Self {
        self.args([argument])
    }

    /// Appends arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Starts it in `folder`, usually a [`Scratch`](crate::Scratch).
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Ends it, and everything it started, after `timeout`.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }
}

/// How a [`Command`] ended.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Output {
    /// Its exit code, if it exited by itself.
    pub code: Option<i32>,
    /// The signal that ended it, if one did.
    pub signal: Option<i32>,
    /// Whether it was ended for taking too long.
    pub timed_out: bool,
    /// Its standard output: the last 16 MiB.
    pub stdout: String,
    /// Its standard error: the last 16 MiB.
    pub stderr: String,
    /// Whether earlier output was dropped to keep those bounds.
    pub truncated: bool,
}

impl Output {
    /// Whether it exited with code 0.
    pub fn success(&self) -> bool {
        self.code == Some(0) && !self.timed_out
    }

    /// How it ended and the last lines it printed, to follow the tool's name in a message.
    pub fn last_words(&self) -> String {
        let ending = match (self.timed_out, self.code, self.signal) {
            (true, ..) => "timed out".to_owned(),
            (_, Some(code), _) => format!("exited with code {code}"),
            (_, _, signal) => format!("was killed by signal {}", signal.unwrap_or_default()),
        };
        let lines = [last_lines(&self.stdout), last_lines(&self.stderr)].concat();
        if lines.is_empty() {
            format!("{ending} and printed nothing")
        } else {
            format!("{ending}: {}", lines.join("\n"))
        }
    }
}

/// The end of `text`, less the stack frames that would push a crash's message out of it.
fn last_lines(text: &str) -> Vec<String> {
    let is_frame = |line: &str| {
        ["at ", "Called from ", "Raised at ", "Re-raised at "].iter().any(|start| line.starts_with(start))
            || line.split_once(": 0x").is_some_and(|(n, _)| n.len() < 4)
    };
    let lines = text.lines().rev().map(str::trim).filter(|line| !line.is_empty() && !is_frame(line));
    let mut lines: Vec<String> = lines.take(6).map(|line| line.chars().take(400).collect()).collect();
    lines.reverse();
    lines
}
