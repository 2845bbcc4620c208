//! What a language knows of its ecosystem's tools, for the probes that serve every language.

use serde::Serialize;

/// The tools around a [`Language`](crate::Language). A tool that no language lists costs a wider answer, never a wrong one.
#[derive(Debug, Clone, Copy)]
pub struct Tooling {
    /// The programs that write files. Of those that a header mentions, the first counts.
    pub generators: &'static [Generator],
    /// Globs, as in probe.toml, of the files that no test run reads, such as the configs of linters.
    pub inert_files: &'static [&'static str],
    /// The starts of the commands that run no test whatever follows, such as `go vet`.
    pub harmless_commands: &'static [&'static str],
    /// The starts that only run the rest of a command, such as `uv run`. The first that fits counts.
    pub wrappers: &'static [&'static str],
    /// The programs that run the scripts of its packages.
    pub script_runners: &'static [&'static str],
    /// The variables from which its test runners take arguments. A record counts only while they are the same.
    pub runner_variables: &'static [&'static str],
    /// What the words of a command run, if it is a package manager's. The second argument tells whether any package has a
    /// script of some name.
    #[expect(clippy::type_complexity, reason = "an alias would be one more public name")]
    pub read_command: fn(&[&str], &dyn Fn(&str) -> bool) -> Option<Runs>,
}

impl Tooling {
    /// It knows no tool.
    pub const NONE: Self = Self {
        generators: &[],
        inert_files: &[],
        harmless_commands: &[],
        wrappers: &[],
        script_runners: &[],
        runner_variables: &[],
        read_command: |_, _| None,
    };
}

/// A program that writes files.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Generator {
    /// Its command. `None` stands for the files that any of several programs may have written.
    pub command: Option<&'static str>,
    /// The names of its files, each with at most one `*`.
    pub files: &'static [&'static str],
    /// What a header may call it, in lower case.
    pub signatures: &'static [&'static str],
    /// The extensions of the files that it reads, if they are read by nothing else.
    pub inputs: &'static [&'static str],
    /// The installed package that it writes into.
    pub package: Option<&'static str>,
    /// The word that tells it to write them, where it has other subcommands.
    pub subcommand: Option<&'static str>,
    /// Scripts run it for other ends, as they do a package manager, so none of them counts as the one that writes its files.
    pub has_other_uses: bool,
}

impl Generator {
    /// One without a command, files or signatures.
    pub const UNKNOWN: Self = Self {
        command: None,
        files: &[],
        signatures: &[],
        inputs: &[],
        package: None,
        subcommand: None,
        has_other_uses: false,
    };

    /// One without files or signatures.
    pub const fn new(command: &'static str) -> Self {
        Self { command: Some(command), ..Self::UNKNOWN }
    }
}

/// What a package manager's command runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Runs {
    /// Those of these scripts that some package has, and nothing else.
    Scripts(Vec<String>),
    /// The command that follows this many words.
    CommandAfter(usize),
}
