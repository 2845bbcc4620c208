//! Processes that keep the user's environment: a command that they gave, a test runner, and this program in the background.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use probe_os::{Group, Interruption};

use crate::Environment;

/// Git must not find the user's repository from a scratch folder.
const GIT_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

/// Runs `program` in `folder`. What it prints goes to stderr, which keeps stdout for results.
pub fn run(
    program: &Path,
    arguments: &[OsString],
    folder: &Path,
    variables: &[(&str, &OsStr)],
) -> io::Result<ExitStatus> {
    // For a bare name Windows itself tries only `.exe`, and most commands of packages are `.cmd` files.
    let name = program.to_str().filter(|_| cfg!(windows) && program.components().count() == 1);
    let found = name.and_then(|name| Environment::new(None).find(name));
    let mut command = Command::new(found.as_deref().unwrap_or(program));
    GIT_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
    command.env("GIT_CEILING_DIRECTORIES", folder.parent().unwrap_or(folder)).env("PWD", folder);
    command.args(arguments).current_dir(folder).envs(variables.iter().copied()).stdout(io::stderr()).status()
}

/// A process whose output the user sees as it comes. It has a process group of its own and no input.
pub struct Streamed<'a> {
    pub program: &'a Path,
    pub arguments: &'a [String],
    pub folder: &'a Path,
    pub variables: BTreeMap<String, OsString>,
    /// Its stdout goes to stderr.
    pub keeps_stdout: bool,
    /// From each line of its stdout to what the user sees of it.
    pub printer: Option<Printer>,
}

type Printer = Box<dyn FnMut(&str) -> String + Send>;

impl Streamed<'_> {
    /// With a printer, it also returns the lines. A signal is passed on to the group, which is ended if it does not end by itself.
    pub fn run(self, interruption: &Interruption) -> io::Result<(ExitStatus, String)> {
        const GRACE: Duration = Duration::from_secs(10);
        const POLL: Duration = Duration::from_millis(10);
        let mut command = Command::new(self.program);
        command
            .args(self.arguments)
            .current_dir(self.folder)
            .env("PWD", self.folder)
            .envs(&self.variables)
            .stdin(Stdio::null());
        match (&self.printer, self.keeps_stdout) {
            (Some(_), _) => command.stdout(Stdio::piped()),
            (None, true) => command.stdout(io::stderr()),
            (None, false) => command.stdout(Stdio::inherit()),
        };
        Group::prepare(&mut command);
        let mut child = command.spawn()?;
        let group = Group::of(child.id())?;
        let keeps_stdout = self.keeps_stdout;
        let reader = child
            .stdout
            .take()
            .zip(self.printer)
            .map(|(stdout, printer)| std::thread::spawn(move || relay(stdout, printer, keeps_stdout)));
        let mut signalled_at = None;
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            match (interruption.signal(), signalled_at) {
                (Some(signal), None) => {
                    group.signal(signal);
                    signalled_at = Some(Instant::now());
                }
                (_, Some(time)) if time.elapsed() > GRACE => group.kill(),
                _ => {}
            }
            std::thread::sleep(POLL);
        };
        if signalled_at.is_some() || reader.is_some() {
            group.kill();
        }
        Ok((status, reader.and_then(|reader| reader.join().ok()).unwrap_or_default()))
    }
}

fn relay(stdout: impl io::Read, mut printer: Printer, keeps_stdout: bool) -> String {
    let mut lines = String::new();
    for line in io::BufReader::new(stdout).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        let shown = printer(&line);
        // A reader that has left is no reason to stop the tests.
        let _ = if keeps_stdout {
            io::stderr().write_all(shown.as_bytes())
        } else {
            io::stdout().write_all(shown.as_bytes())
        };
        lines += &line;
        lines.push('\n');
    }
    lines
}

/// Starts this program again with its own arguments and `flag`, writing to `log`.
pub fn again_in_background(flag: &str, log: &std::fs::File) -> io::Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(std::env::args_os().skip(1)).arg(flag);
    probe_os::start_detached(command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?))
}
