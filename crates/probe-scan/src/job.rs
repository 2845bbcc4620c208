//! One run of a scanner, in a temporary copy of its files.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::de::DeserializeOwned;

use probe_sdk::{Command, Context, Output, ProbeError, Scratch, Tool, secrets, text};

/// The copy has a folder of its own, so that no file of the repository can stand in for a report.
const COPY: &str = "repository";
const REPORT: &str = "report";

/// The files that are not cached, in a temporary copy that has only them and the scanner's settings.
pub struct Job<'a> {
    cx: &'a Context,
    tool: Tool,
    scratch: Scratch,
    files: Vec<&'a str>,
    processes: usize,
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        cx: &'a Context,
        tool: Tool,
        files: Vec<&'a str>,
        settings: &[&str],
        processes: usize,
    ) -> Result<Self, ProbeError> {
        let job = Self { cx, tool, scratch: cx.scratch(&[])?, files, processes };
        job.files.par_iter().try_for_each(|file| job.copy(file))?;
        settings.iter().try_for_each(|file| job.replace(file, cx.read(file)?))?;
        Ok(job)
    }

    /// semgrep takes a file for a script only if it is executable. The content decides that here, since no key holds the mode.
    fn copy(&self, file: &str) -> Result<(), ProbeError> {
        let bytes = self.cx.read(file)?;
        self.replace(file, &bytes)?;
        if bytes.starts_with(b"#!") { self.scratch.make_executable(&format!("{COPY}/{file}")) } else { Ok(()) }
    }

    /// The files to scan.
    pub fn files(&self) -> &[&'a str] {
        &self.files
    }

    /// How many cores the tool may use.
    pub fn cores(&self) -> usize {
        self.processes
    }

    /// The bytes of one of the job's files.
    pub fn read(&self, file: &str) -> Result<Vec<u8>, ProbeError> {
        self.scratch.read(&format!("{COPY}/{file}"))
    }

    /// Gives a file of the copy another content.
    pub fn replace(&self, file: &str, bytes: impl AsRef<[u8]>) -> Result<(), ProbeError> {
        self.scratch.write(&format!("{COPY}/{file}"), bytes)
    }

    /// Takes a file out of the copy, to give it to the tool in another form or under another name.
    pub fn remove(&self, file: &str) -> Result<(), ProbeError> {
        self.read(file)?;
        std::fs::remove_file(self.folder().join(file))
            .map_err(|error| self.failure(&format!("cannot be given {file} in another form: {}", error.kind())))
    }

    /// Writes a file beside the copy, such as a config that the repository must not supply. Returns its path.
    pub fn write_beside(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<PathBuf, ProbeError> {
        self.scratch.write(name, bytes).map(|()| self.scratch.path().join(name))
    }

    /// Where the tool is to write its report.
    pub fn report_path(&self) -> PathBuf {
        self.scratch.path().join(REPORT)
    }

    /// A command that starts the tool at the root of the copy.
    pub fn command(&self) -> Command {
        Command::new(&self.tool).folder(self.folder())
    }

    /// The root of the copy.
    pub fn folder(&self) -> PathBuf {
        self.scratch.path().join(COPY)
    }

    /// Runs the command, however it ends.
    pub fn try_run(&self, command: &Command) -> Result<Output, ProbeError> {
        self.cx.exec(command)
    }

    /// Runs the command. It is an error unless it exits with one of `exit_codes`.
    pub fn run(&self, command: &Command, exit_codes: &[i32]) -> Result<Output, ProbeError> {
        let output = self.try_run(command)?;
        let has_finished = !output.timed_out && output.code.is_some_and(|code| exit_codes.contains(&code));
        if has_finished { Ok(output) } else { Err(self.failure_of(&command.tool, &output.last_words())) }
    }

    /// The error for a run that went wrong. `cause` follows the tool's name, and may quote what it printed.
    pub fn failure(&self, cause: &str) -> ProbeError {
        self.failure_of(&self.tool, cause)
    }

    fn failure_of(&self, tool: &Tool, cause: &str) -> ProbeError {
        let cause = self.scratch.relativize(cause).replace(&format!("{COPY}/"), "");
        ProbeError::failed("tool-failed", format!("{} {}", tool.name, secrets::mask(&cause)))
    }

    /// The report that the tool wrote to [`report_path`](Self::report_path).
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, ProbeError> {
        self.json_beside(REPORT)
    }

    /// A further report that the tool wrote beside the copy.
    pub fn json_beside<T: DeserializeOwned>(&self, name: &str) -> Result<T, ProbeError> {
        // The parser's own message may quote the report, and so a secret.
        serde_json::from_str(&text::decode(self.scratch.read(name)?)).map_err(|error| {
            let fault = if error.is_eof() { "is cut off" } else { "is not in the expected format" };
            let place = format!("line {}, column {}", error.line(), error.column());
            ProbeError::failed(
                "bad-output",
                format!("the report of {} {fault}, at {place}; check its version", self.tool.name),
            )
        })
    }

    /// The path from the root for one that the tool reports, which may be absolute or start with `./`.
    pub fn path_of(&self, reported: &str) -> String {
        let inside = Path::new(reported).strip_prefix(self.folder()).unwrap_or(Path::new(reported));
        let names = inside.components().filter(|part| matches!(part, std::path::Component::Normal(_)));
        names.map(|name| name.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
    }
}
