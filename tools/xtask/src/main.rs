//! Development tasks. Run them with `cargo xtask`.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "a command-line tool")]

mod grammars;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Rebuild this machine's grammar libraries and their lock from the pinned crates
    Grammars {
        /// The folder that holds grammars.lock and grammars/ [default: tools]
        #[arg(long)]
        dir: Option<PathBuf>,
    },
}

fn main() -> ExitCode {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask is in tools/");
    let result = match Task::parse() {
        Task::Grammars { dir } => grammars::rebuild(workspace, &dir.unwrap_or_else(|| workspace.join("tools"))),
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}
