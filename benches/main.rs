//! Times whole processes side by side: `cargo bench -p probe -- --help`. See docs/performance.md.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "it prints its tables")]

mod agreement;
mod bisect;
mod corpus;
mod editing;
mod growth;
mod index;
mod languages;
mod measure;
mod mutations;
mod orientation;
mod peers;
mod pytest;
mod records;
mod references;
mod repair;
mod replay;
mod sast;
mod selection;
mod shapes;
mod store;
mod suites;
mod symbols;
mod watch;

use std::path::{Path, PathBuf};

use clap::{Parser, ValueEnum};

use crate::corpus::Subject;
use crate::peers::Peers;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
#[command(name = "cargo bench -p probe --")]
struct Arguments {
    /// Repositories to measure on. They are copied, never changed [default: sources from three npm packages]
    repositories: Vec<PathBuf>,
    /// What to measure
    #[arg(long, value_enum, value_delimiter = ',', default_value = "graph,probes,queries,unused,editing")]
    suite: Vec<Suite>,
    /// How many times to run each quick command; the median is reported
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// For the selection suite: the Vitest projects to run [default: all]
    #[arg(long, value_delimiter = ',')]
    vitest_project: Vec<String>,
    /// For the selection and mutations suites: run only the tests that probe left out
    #[arg(long)]
    left_out_only: bool,
    /// For the pytest suite: what the tests need beside the project, as pip takes it
    #[arg(long, value_delimiter = ',')]
    requirement: Vec<String>,
    /// For the records and mutations suites: the runner whose tests are measured
    #[arg(long)]
    runner: Option<String>,
    /// For the records suite: how many commits to replay
    #[arg(long, default_value_t = 40)]
    commits: usize,
    /// For the records suite: also run pytest-testmon, from the clone's .venv
    #[arg(long)]
    testmon: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Suite {
    /// import-graph against rev-dep, fallow and dependency-cruiser
    Graph,
    /// Every probe but scip-index against fallow
    Probes,
    /// scip-index and layer b against plain scip-typescript, with the last 30 commits replayed; it takes minutes
    Scip,
    /// python-index against pyrefly and go-index against gopls, with the last 30 commits, and a first and a warm `callers`
    Symbols,
    /// The cache's size and a whole CI job, over the last 30 commits; it takes minutes
    Store,
    /// `check`, `affected`, `query unused`, `context --base` and MCP after an edit, against rev-dep
    Editing,
    /// Warm graph queries against rev-dep
    Queries,
    /// `context`, `outline`, `search`, `callers` and the like, warm, against rev-dep; it builds the SCIP index first
    Orientation,
    /// Whether `query refs` names every file that a text search finds; it builds the SCIP index first
    References,
    /// `query unused` against fallow and rev-dep
    Unused,
    /// What `affected` selects against the tests that really fail; it installs the repository's dependencies and runs its tests
    Selection,
    /// The same for a Python project, with pytest
    Pytest,
    /// The cost of recording, and what the last commits select with records. It works in the given clone, whose tests must be able to run
    Records,
    /// Whether records leave out a test that a mutation breaks. It works in the given clone too
    Mutations,
    /// python-imports against `ruff analyze graph`, and its edges against ruff's and grimp's
    Python,
    /// go-imports against `go list`, in speed and in what they find
    Go,
    /// `sast` against plain semgrep, in speed and in what they find; it takes minutes
    Sast,
    /// What `affected` selects on each of the last 30 commits, and why
    Replay,
    /// `bisect find --edge` over the last 1,000 commits, against `git bisect run` with dependency-cruiser and rev-dep
    Bisect,
    /// `fix` after ten files under src are moved, judged by the compiler
    Repair,
    /// The watcher's latency, idle cost and memory, and a burst of writes; it takes minutes
    Watch,
    /// 10,000 against 100,000 generated files
    Scale,
    /// Every command on generated repositories of awkward shapes, against ten times their size
    Growth,
}

fn main() -> Result {
    let arguments = Arguments::parse();
    // `cargo test --all-targets` runs this too, without the flag.
    if !arguments.bench {
        return Ok(());
    }
    let tools = Path::new(env!("CARGO_TARGET_TMPDIR")).join("peers");
    let peers = Peers::install(&tools)?;
    let work = tempfile::tempdir()?;
    // Cargo starts a benchmark in its package's folder, but leaves PWD as it was.
    let invoked_in = PathBuf::from(std::env::var_os("PWD").unwrap_or_default());
    let given = arguments.repositories.iter().map(|path| (invoked_in.join(path), None));
    let sources: Vec<_> = if arguments.repositories.is_empty() { peers.corpus() } else { given.collect() };

    let settings = selection::Settings { projects: &arguments.vitest_project, left_out_only: arguments.left_out_only };
    for suite in arguments.suite.iter().filter(|suite| matches!(suite, Suite::Records | Suite::Mutations)) {
        for root in arguments.repositories.iter().map(|path| invoked_in.join(path)) {
            let clone = records::Installed::new(&root, arguments.runner.as_deref())?;
            println!("\n## {}", root.display());
            match suite {
                Suite::Records => records::run(&clone, arguments.commits, arguments.testmon)?,
                _ => mutations::run(&clone, arguments.left_out_only)?,
            }
        }
    }
    let needs_repositories = arguments
        .suite
        .iter()
        .any(|suite| !matches!(suite, Suite::Scale | Suite::Growth | Suite::Records | Suite::Mutations));
    for (source, only) in sources.iter().filter(|_| needs_repositories) {
        let subject = Subject::copy(source, *only, work.path())?;
        println!("\n## {}", subject.name);
        for suite in &arguments.suite {
            match suite {
                Suite::Graph => suites::graph(&subject, &peers, arguments.runs)?,
                Suite::Probes => suites::probes(&subject, &peers, arguments.runs)?,
                Suite::Scip => index::run(source, &subject, &peers, arguments.runs)?,
                Suite::Symbols => symbols::run(source, &subject, &tools, arguments.runs)?,
                Suite::Store => store::run(source, &subject, &peers)?,
                Suite::Editing => editing::run(&subject, &peers, arguments.runs)?,
                Suite::Queries => suites::queries(&subject, &peers, arguments.runs)?,
                Suite::Orientation => orientation::run(&subject, &peers, arguments.runs)?,
                Suite::References => references::run(&subject)?,
                Suite::Unused => suites::unused(&subject, &peers, arguments.runs)?,
                Suite::Selection => selection::run(&subject, &peers, &settings)?,
                Suite::Pytest => pytest::run(&subject, work.path(), &arguments.requirement)?,
                Suite::Python => languages::python(&subject, &tools, arguments.runs)?,
                Suite::Go => languages::go(&subject, &tools, arguments.runs)?,
                Suite::Sast => sast::run(&subject, &tools, arguments.runs)?,
                Suite::Replay => replay::run(source, work.path())?,
                Suite::Bisect => bisect::run(source, work.path(), &peers, arguments.runs)?,
                Suite::Repair => repair::run(&subject, &peers, arguments.runs)?,
                Suite::Watch => watch::run(&subject, arguments.runs)?,
                Suite::Scale | Suite::Growth | Suite::Records | Suite::Mutations => {}
            }
        }
    }
    if arguments.suite.contains(&Suite::Scale) {
        suites::scale(work.path(), arguments.runs)?;
    }
    if arguments.suite.contains(&Suite::Growth) {
        growth::run(work.path(), arguments.runs)?;
    }
    Ok(())
}
