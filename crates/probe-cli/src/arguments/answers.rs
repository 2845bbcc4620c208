//! The arguments of the commands that answer from slices.

use clap::{Args, Subcommand, ValueEnum};

#[derive(Args)]
pub(crate) struct Query {
    #[command(subcommand)]
    pub(crate) question: Question,
    /// Show at most N results
    #[arg(long, global = true, value_name = "N")]
    pub(crate) limit: Option<usize>,
    /// Ask about this commit instead of the work tree
    #[arg(long, global = true, value_name = "REV")]
    pub(crate) rev: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum Question {
    /// List the files that import a file, or from outside a folder one in it
    Importers {
        #[arg(value_name = "PATH")]
        file: String,
        /// Also their importers, up to N imports away
        #[arg(long, value_name = "N|all", default_value = "1", value_parser = depth)]
        depth: usize,
        #[command(flatten)]
        types: Types,
    },
    /// List what a file imports, or a folder from outside itself
    Imports {
        #[arg(value_name = "PATH")]
        file: String,
        #[command(flatten)]
        types: Types,
    },
    /// Show a shortest chain of imports from a file to another, or to a package; exit 1 if there is none
    Why {
        from: String,
        to: String,
        #[command(flatten)]
        types: Types,
    },
    /// List the groups of files that load each other, each with its shortest loop and the imports to cut
    Cycles,
    /// List the files that import a package, from outside or from the workspace, or a built-in module
    Consumers {
        package: String,
        #[command(flatten)]
        types: Types,
    },
    /// List the files and exports that nothing uses, or only tests or their own file
    Unused(Unused),
    /// Show where a symbol is defined
    Def(Symbol),
    /// List where a symbol is used
    Refs(Symbol),
    /// The subclasses of a class, the types that satisfy an interface, or the members that override one
    Implementations(Symbol),
    /// List the calls of a function, each with the declaration that it stands in
    Callers(Calls),
    /// List what a function calls, each with its definition
    Callees(Calls),
    /// List a file's declarations, with signatures and without bodies
    Outline { file: String },
    /// Find declarations by words in any casing, the most used first; exit 1 if there is none [default limit: 20]
    Search {
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// List who owns files or folders, by CODEOWNERS
    Owners {
        #[arg(required = true, value_name = "PATH")]
        files: Vec<String>,
    },
}

#[derive(Args)]
pub(crate) struct Calls {
    /// A name such as `format` or `Cart.total`, or FILE:LINE:COL
    pub(crate) symbol: String,
    /// Go on to the next functions, up to N calls away
    #[arg(long, value_name = "N|all", default_value = "1", value_parser = depth)]
    pub(crate) depth: usize,
}

#[derive(Args)]
pub(crate) struct Context {
    /// Files or folders [default: the whole repository]
    #[arg(value_name = "PATH")]
    pub(crate) paths: Vec<String>,
    /// Write a reviewer's brief on everything since the merge base of REV and HEAD
    #[arg(long, value_name = "REV")]
    pub(crate) base: Option<String>,
    /// The most that it may take, at four bytes a token
    #[arg(long, value_name = "TOKENS", default_value_t = probe_answers::context::DEFAULT_BUDGET)]
    pub(crate) budget: usize,
}

#[derive(Args)]
#[group(multiple = false)]
pub(crate) struct Unused {
    /// List only files
    #[arg(long)]
    pub(crate) files: bool,
    /// List only exports
    #[arg(long)]
    pub(crate) exports: bool,
    /// Show the entry point that keeps FILE in use, and exit 1 if there is none; without FILE, list all entry points
    #[arg(long, value_name = "FILE")]
    pub(crate) why: Option<Option<String>>,
}

#[derive(Args)]
pub(crate) struct Symbol {
    /// A name such as `format` or `Cart.total`, or FILE:LINE:COL
    pub(crate) symbol: String,
    /// Answer from imports and exports alone, and do not wait for the SCIP index
    #[arg(long)]
    pub(crate) no_scip: bool,
}

#[derive(Args)]
pub(crate) struct Types {
    /// Leave out the imports that are marked as types only
    #[arg(long)]
    skip_types: bool,
}

impl Types {
    pub(crate) fn get(&self) -> probe_answers::queries::Types {
        probe_answers::queries::Types::skipped_if(self.skip_types)
    }
}

#[derive(Args)]
#[command(after_help = "An empty selection prints nothing, and most test runners then run everything. So pipe it to \
    `xargs -r`, as in:\n  probe affected --base main --runner NAME -z | xargs -0 -r COMMAND")]
pub(crate) struct Affected {
    /// Files or folders that count as changed [default: the uncommitted work]
    #[arg(value_name = "FILE")]
    pub(crate) files: Vec<String>,
    /// Take everything since the merge base of REV and HEAD, and the uncommitted work
    #[arg(long, value_name = "REV")]
    pub(crate) base: Option<String>,
    /// List only test files, of every language
    #[arg(long, conflicts_with = "packages")]
    pub(crate) tests: bool,
    /// List only this runner's tests, such as vitest, playwright, pytest or go, or `all`. Their paths count from
    /// the current folder, as the runner takes them
    #[arg(long, value_name = "NAME", value_delimiter = ',', conflicts_with = "packages")]
    pub(crate) runner: Vec<String>,
    /// List packages by name
    #[arg(long)]
    pub(crate) packages: bool,
    /// List the owners of the files, by CODEOWNERS
    #[arg(long, conflicts_with_all = ["tests", "runner", "packages"])]
    pub(crate) owners: bool,
    /// List those packages by folder, as `./packages/a`, which also fits one without a name
    #[arg(long, requires = "packages")]
    pub(crate) folders: bool,
    /// Follow imported names through re-exports, and not every import of a barrel
    #[arg(long)]
    pub(crate) through_barrels: bool,
    #[command(flatten)]
    pub(crate) types: Types,
    /// Show the chain from each result to a change
    #[arg(long)]
    pub(crate) why: bool,
    /// Also read the records of tests from a shared cache: s3://, gs://, az:// or file://
    #[arg(long, value_name = "URL")]
    pub(crate) remote_cache: Option<String>,
    /// End each result with a NUL, for `xargs -0`
    #[arg(long, short = 'z', conflicts_with = "why")]
    pub(crate) null: bool,
    /// Show at most N results
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,
}

#[derive(Args)]
pub(crate) struct Check {
    /// Accept the findings that the merge base of REV and HEAD already had
    #[arg(long, value_name = "REV")]
    pub(crate) base: Option<String>,
    /// Accept all of today's findings, by writing them to probe-baseline.json
    #[arg(long, conflicts_with_all = ["base", "no_baseline"])]
    pub(crate) update_baseline: bool,
    /// Also report the findings that probe-baseline.json accepts
    #[arg(long)]
    pub(crate) no_baseline: bool,
    /// Check only this rule
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub(crate) rule: Vec<String>,
    /// Exit 1 also on a warning, and when a probe could not see everything
    #[arg(long)]
    pub(crate) strict: bool,
    /// Show at most N findings. The exit code still counts them all
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,
}

#[derive(Args)]
pub(crate) struct Diff {
    /// The earlier commit. Also A..B, or A...B for what B has done since it left A
    pub(crate) base: String,
    /// The later commit [default: the work tree]
    pub(crate) head: Option<String>,
    /// Show at most N of each kind [default: all; 10 in Markdown]
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,
}

#[derive(Args)]
pub(crate) struct Graph {
    /// Draw folders or packages instead of files
    #[arg(long, value_enum)]
    pub(crate) collapse: Option<Collapse>,
    /// Collapse to the folders N levels below the root [default: each file's own folder]
    #[arg(long, value_name = "N", value_parser = depth)]
    pub(crate) folder_depth: Option<usize>,
    /// Draw only this file, its importers and its imports
    #[arg(long, value_name = "FILE")]
    pub(crate) focus: Option<String>,
    /// How many imports away from the focus to go
    #[arg(long, value_name = "N|all", default_value = "1", value_parser = depth, requires = "focus")]
    pub(crate) depth: usize,
    /// Also draw packages from outside the repository
    #[arg(long)]
    pub(crate) externals: bool,
    #[command(flatten)]
    pub(crate) types: Types,
    /// Keep only the N nodes with the most links
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,
    /// Draw this commit instead of the work tree
    #[arg(long, value_name = "REV")]
    pub(crate) rev: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Collapse {
    #[value(alias = "folder")]
    Folders,
    #[value(alias = "package")]
    Packages,
}

fn depth(text: &str) -> Result<usize, &'static str> {
    if text == "all" {
        Ok(usize::MAX)
    } else {
        text.parse().ok().filter(|depth| *depth > 0).ok_or("give a number from 1, or `all`")
    }
}
