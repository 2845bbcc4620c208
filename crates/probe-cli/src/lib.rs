//! The `probe` command line: arguments in, rendered answers out. It names no probe.

mod arguments;
mod commands;
mod error;
mod mcp;
mod presenting;
mod progress;
mod terminal;

use std::process::ExitCode;

use clap::FromArgMatches;

use crate::error::Error;

/// What a command found, which is its exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Answer {
    Yes,
    No,
    /// As with `timeout`, 124.
    TimedOut,
}

impl From<bool> for Answer {
    fn from(is_yes: bool) -> Self {
        if is_yes { Self::Yes } else { Self::No }
    }
}

/// Runs the `probe` command with every probe that is linked into the program.
pub fn main() -> ExitCode {
    let arguments = arguments::Arguments::from_arg_matches(&arguments::help::command().get_matches());
    match commands::dispatch(arguments.unwrap_or_else(|error| error.exit())) {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::No) => ExitCode::from(1),
        Ok(Answer::TimedOut) => ExitCode::from(124),
        Err(error) => {
            terminal::error(&error.to_string());
            ExitCode::from(error.exit_code())
        }
    }
}
