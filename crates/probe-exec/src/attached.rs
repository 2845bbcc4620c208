//! A command that the user gave, run as theirs: with their environment and their terminal.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};

/// Git must not find the user's repository from a scratch folder.
const GIT_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

/// Runs `program` in `folder`. What it prints goes to stderr, which keeps stdout for results.
pub fn run(
    program: &Path,
    arguments: &[OsString],
    folder: &Path,
    variables: &[(&str, &OsStr)],
) -> io::Result<ExitStatus> {
    let mut command = Command::new(program);
    GIT_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
    command.env("GIT_CEILING_DIRECTORIES", folder.parent().unwrap_or(folder)).env("PWD", folder);
    command.args(arguments).current_dir(folder).envs(variables.iter().copied()).stdout(io::stderr()).status()
}
