//! Development tasks. Run them with `cargo xtask`.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "a command-line tool")]

mod dist;
mod grammars;
mod new_probe;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Build the release archive with its checksum, the npm packages and the wheel
    Dist(dist::Options),
    /// Rebuild this machine's grammar libraries and their lock from the pinned crates
    Grammars {
        /// The folder that holds grammars.lock and grammars/, in a workspace that depends on the crates [default: tools]
        #[arg(long)]
        dir: Option<PathBuf>,
    },
    /// Create a working, tested probe under plugins/ and link it in
    NewProbe {
        /// Its id, such as `licence-headers`
        name: String,
    },
    /// Regenerate docs/probes.md and docs/schemas from the registry
    Reference,
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Dist(options) => dist::run(options),
        Task::Grammars { dir } => grammars::rebuild(&dir.unwrap_or_else(|| workspace().join("tools"))),
        Task::NewProbe { name } => new_probe(&name),
        Task::Reference => reference(),
    };
    if let Err(error) = &result {
        eprintln!("error: {error}");
    }
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::from(2) }
}

/// Asked when it runs, since checkouts that share a target folder may share this program too.
fn workspace() -> PathBuf {
    let package = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    Path::new(&package).ancestors().nth(2).expect("xtask is in tools/").to_owned()
}

fn new_probe(name: &str) -> Result {
    new_probe::create(&workspace(), name)?;
    // Where lines break depends on the name's length. Without rustfmt the crate still works.
    let _ = cargo(&["fmt", "--package", &format!("probe-{name}"), "--package", "probe"]);
    println!("Created plugins/{name}. Building probe with it, to add it to the reference.");
    reference()?;
    println!(
        "Edit plugins/{name}/src/lib.rs, then:\n  cargo test -p probe-{name}\n  cargo run -p probe -- run --probe {name}\n  cargo xtask reference"
    );
    Ok(())
}

fn reference() -> Result {
    cargo(&["run", "--quiet", "--package", "probe", "--", "reference", "docs"])
}

fn cargo(arguments: &[&str]) -> Result {
    run(&mut cargo_command(arguments))
}

fn cargo_command(arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.args(arguments).current_dir(workspace());
    command
}

fn run(command: &mut Command) -> Result {
    let words = [command.get_program()].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy());
    let line = words.collect::<Vec<_>>().join(" ");
    let status = command.status().map_err(|error| format!("`{line}` did not start: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("`{line}` failed").into()) }
}
