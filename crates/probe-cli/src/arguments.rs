pub(crate) mod answers;
pub(crate) mod help;
pub(crate) mod sessions;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use probe_engine::{ByteSize, Shard};

const EXIT_CODES: &str = "`probe COMMAND --help` has the options of one command.\n\n\
    Exit codes: 0 done; 1 the answer is no (a probe failed, a finding is an error, something is stale); \
    2 wrong usage, config or environment; 3 a grammar does not match its lock.";

/// Gathers structural facts about a repository, and answers questions from them. Each kind of fact, such as the import
/// graph, comes from one probe
#[derive(Parser)]
#[command(name = "probe", version, after_help = EXIT_CODES, max_term_width = 110)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub(crate) struct Global {
    /// The root [default: the nearest folder with a probe.toml, else the git root, else here]
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub(crate) root: Option<PathBuf>,
    /// How to print the result: text or json. Also sarif for check, github for check and affected, dot or mermaid for graph,
    /// markdown for diff, affected and test
    #[arg(long, global = true, value_enum, default_value_t = Format::Text, hide_possible_values = true)]
    pub(crate) format: Format,
    /// The output folder [default: .probe]
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// The cache folder [default: $PROBE_CACHE_DIR, else .probe/cache]
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) cache_dir: Option<PathBuf>,
    /// Use this program for a tool, even if it is inside the repository
    #[arg(long, global = true, value_name = "NAME=PATH", value_parser = name_and_path)]
    pub(crate) tool: Vec<(String, PathBuf)>,
    /// Override one setting of probe.toml
    #[arg(long, global = true, value_name = "PROBE.KEY=VALUE")]
    pub(crate) set: Vec<String>,
    /// Load the grammars from DIR/<target>/, checked against the same lock
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) grammar_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Sarif,
    Github,
    Dot,
    Mermaid,
    Markdown,
}

impl Command {
    /// The formats that it has besides text and JSON.
    pub(crate) fn other_formats(&self) -> &'static [Format] {
        match self {
            Self::Check(_) => &[Format::Sarif, Format::Github],
            Self::Graph(_) => &[Format::Dot, Format::Mermaid],
            Self::Affected(_) => &[Format::Github, Format::Markdown],
            Self::Diff(_) | Self::Context(_) | Self::Test(_) => &[Format::Markdown],
            _ => &[],
        }
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run probes, and write what each finds to a JSON file (its sidecar) in .probe/
    Run(Run),
    /// Write a brief on the repository, on some paths, or on what a branch did
    Context(answers::Context),
    /// Ask about imports, cycles, packages, declarations, calls and owners
    Query(answers::Query),
    /// List the files, tests or packages that a change can reach
    Affected(answers::Affected),
    /// Run the tests that a change can reach. This runs the repository's code
    Test(sessions::Test),
    /// Report the findings of every probe; exit 1 on an error
    Check(answers::Check),
    /// Repair findings: choose how, see the patch, and apply it
    Fix(sessions::Fix),
    /// Show the files, imports, exports and findings that came or went
    Diff(answers::Diff),
    /// Find the commit that brought something in, without touching the checkout
    #[command(subcommand)]
    Bisect(sessions::Bisect),
    /// Keep the facts fresh as files are saved, and record each batch of changes
    Watch(sessions::Watch),
    /// Step through the recorded batches, and write notes on them
    Walk {
        /// Write the batches out instead, without a terminal
        #[arg(long)]
        print: bool,
        /// Only the batches after this one
        #[arg(long, value_name = "BATCH", default_value_t = 0, hide_default_value = true)]
        since: i64,
    },
    /// List, add and acknowledge a reviewer's notes
    Notes {
        #[command(subcommand)]
        command: Option<sessions::Notes>,
    },
    /// Draw the import graph, as DOT unless --format says otherwise
    Graph(answers::Graph),
    /// Write a report as one HTML file that works offline
    Report {
        /// Where to write it, or - for stdout [default: .probe/report.html]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Serve the answers to a coding agent over stdio, by the Model Context Protocol
    Mcp,
    /// Say whether the sidecars are fresh, and change nothing
    Status {
        /// The probes to judge [default: those that have a sidecar]
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        /// Exit 1 also for a gap that running again cannot close
        #[arg(long)]
        strict: bool,
    },
    /// Run the probes whose sidecars are stale
    Refresh(Again),
    /// Run probes without reading the cache
    Rebuild(Again),
    /// List the probes
    List,
    /// Print the JSON Schema of a probe's data
    Schema {
        /// A probe, or `probe.toml` for the schema of that file
        id: String,
        /// Describe the whole sidecar, not only its `data`
        #[arg(long)]
        sidecar: bool,
    },
    /// Check the config, the folders, the grammars and the tools
    Doctor,
    /// Write a commented probe.toml
    Init {
        /// Instead, add the MCP server to .mcp.json and a short section to AGENTS.md
        #[arg(long)]
        agents: bool,
    },
    /// Check the tree-sitter grammars
    #[command(subcommand)]
    Grammars(Grammars),
    /// Inspect or shrink the local cache
    #[command(subcommand)]
    Cache(Cache),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the schemas and the probe reference into a folder
    #[command(hide = true)]
    Reference { folder: PathBuf },
}

#[derive(Args)]
pub(crate) struct Run {
    /// The root of the repository
    pub(crate) path: Option<PathBuf>,
    /// Run a layer's probes: a is the layout, b the structure of the code, g the security scanners [default: all but g]
    #[arg(long, value_delimiter = ',')]
    pub(crate) layer: Vec<String>,
    /// Run one probe, and what it requires
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub(crate) probe: Vec<String>,
    /// Probe this commit instead of the work tree. Its sidecars go to .probe/revs/COMMIT, or to --out
    #[arg(long, value_name = "REV")]
    pub(crate) rev: Option<String>,
    /// Neither read nor write the cache
    #[arg(long, conflicts_with_all = ["verify_cache", "remote_cache", "shard"])]
    pub(crate) no_cache: bool,
    /// Recompute every hit, and exit 1 if one differs
    #[arg(long)]
    pub(crate) verify_cache: bool,
    /// Do only part I of N of the external work, such as SCIP indexing
    #[arg(long, value_name = "I/N")]
    pub(crate) shard: Option<Shard>,
    #[command(flatten)]
    pub(crate) work: Work,
}

#[derive(Args)]
pub(crate) struct Again {
    /// The probes [default: those that have a sidecar, else all]
    #[arg(value_name = "ID")]
    pub(crate) ids: Vec<String>,
    #[command(flatten)]
    pub(crate) work: Work,
}

/// The options of every command that runs probes.
#[derive(Args)]
pub(crate) struct Work {
    /// Exit 1 also when a slice is partial or a tool is missing
    #[arg(long)]
    pub(crate) strict: bool,
    /// Install missing tools, at their pinned versions, into the user's cache folder
    #[arg(long)]
    pub(crate) install_tools: bool,
    /// Also read a shared cache: s3://, gs://, az:// or file://
    #[arg(long, value_name = "URL")]
    pub(crate) remote_cache: Option<String>,
    /// Also write to the shared cache
    #[arg(long, requires = "remote_cache")]
    pub(crate) remote_write: bool,
}

#[derive(Subcommand)]
pub(crate) enum Grammars {
    /// Check each grammar against its lock, load it and parse a sample
    Verify,
}

#[derive(Subcommand)]
pub(crate) enum Cache {
    /// Show what the cache holds
    Stats,
    /// Check every file in it; exit 1 if one is damaged
    Verify,
    /// Remove what is damaged, then what was used least recently
    Gc {
        /// The size to shrink to [default: $PROBE_CACHE_MAX_SIZE, else 2G]
        #[arg(long, value_name = "SIZE")]
        max_size: Option<ByteSize>,
    },
    /// Keep only what the next run in this checkout will need, before a CI job saves the cache
    Prune,
    /// Remove everything that the cache wrote
    Clear,
}

fn name_and_path(text: &str) -> Result<(String, PathBuf), String> {
    text.split_once('=')
        .map(|(name, path)| (name.to_owned(), path.into()))
        .ok_or_else(|| "write it as NAME=PATH".to_owned())
}
