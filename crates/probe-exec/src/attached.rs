//! Processes that keep the user's environment: a command that they gave, and this program in the background.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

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

/// Starts this program again with its own arguments and `flag`, writing to `log`.
pub fn again_in_background(flag: &str, log: &std::fs::File) -> io::Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(std::env::args_os().skip(1)).arg(flag);
    probe_os::start_detached(command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?))
}
