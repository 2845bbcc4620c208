//! The arguments of the commands that keep state between calls.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand};
use probe_engine::ByteSize;

#[derive(Subcommand)]
pub(crate) enum Bisect {
    /// Name the first commit that has a finding or an import
    Find(Find),
    /// Begin a session, in which you or a command judge each commit
    Start {
        /// A commit that has the fault
        #[arg(value_name = "BAD")]
        first: Option<String>,
        /// Commits that lack it
        #[arg(value_name = "GOOD")]
        rest: Vec<String>,
        /// The same as BAD
        #[arg(long, value_name = "REV", conflicts_with = "first")]
        bad: Option<String>,
        /// The same as GOOD
        #[arg(long, value_name = "REV")]
        good: Vec<String>,
        /// The probes to run on each commit [default: all that start no program]
        #[arg(long, value_name = "ID", value_delimiter = ',')]
        probe: Vec<String>,
    },
    /// Say that the commit under test, or each REV, lacks the fault
    Good {
        #[arg(value_name = "REV")]
        revisions: Vec<String>,
    },
    /// Say that the commit under test, or REV, has the fault
    Bad {
        #[arg(value_name = "REV")]
        revision: Option<String>,
    },
    /// Say that the commit under test, or each REV or A..B, cannot be tested
    Skip {
        #[arg(value_name = "REV")]
        revisions: Vec<String>,
    },
    /// Let a command judge each commit: 0 is good, 125 skips, 1 to 127 is bad, and anything else aborts
    Run {
        /// It starts in the scratch folder, with the commit's sidecars in .probe/slices
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        command: Vec<OsString>,
    },
    /// Take back the last verdict
    Undo,
    /// Show the verdicts, and where the session stands
    Log,
    /// End the session, and remove its scratch folder
    Reset,
}

#[derive(Args)]
#[command(group(ArgGroup::new("sought").required(true)))]
pub(crate) struct Find {
    /// A commit that lacks it
    #[arg(long, value_name = "REV", required = true)]
    pub(crate) good: Vec<String>,
    /// A commit that has it
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    pub(crate) bad: String,
    /// Seek any finding of this rule
    #[arg(long, value_name = "ID", group = "sought")]
    pub(crate) rule: Option<String>,
    /// Seek one finding, by its fingerprint in `probe check --format json`
    #[arg(long, value_name = "FINGERPRINT", group = "sought")]
    pub(crate) finding: Option<String>,
    /// Seek an import from a file to another, or to a package
    #[arg(long, num_args = 2, value_names = ["FROM", "TO"], action = clap::ArgAction::Set, group = "sought")]
    pub(crate) edge: Vec<String>,
}

#[derive(Args)]
pub(crate) struct Fix {
    /// Offer repairs only for this rule
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub(crate) rule: Vec<String>,
    /// Change the files. Without this, the patch is only printed
    #[arg(long)]
    pub(crate) apply: bool,
    /// Take every safe repair, and ask nothing
    #[arg(long, short, conflicts_with = "choices")]
    pub(crate) yes: bool,
    /// Take the choices from this JSON file, or - for stdin. `probe fix --format json` lists the options
    #[arg(long, value_name = "FILE")]
    pub(crate) choices: Option<PathBuf>,
    /// Restore the files that the last applied session changed
    #[arg(long, conflicts_with_all = ["rule", "yes", "choices"])]
    pub(crate) undo: bool,
}

#[derive(Args)]
pub(crate) struct Watch {
    /// Without one, it watches in the foreground
    #[command(subcommand)]
    pub(crate) command: Option<WatchCommand>,
    #[command(flatten)]
    pub(crate) settings: WatchSettings,
}

#[derive(Args)]
pub(crate) struct WatchSettings {
    /// Also refresh the probes that run a program, such as the SCIP index
    #[arg(long)]
    pub(crate) scip: bool,
    /// Scan every second instead of relying on events, as on a network file system
    #[arg(long)]
    pub(crate) poll: bool,
}

#[derive(Subcommand)]
pub(crate) enum WatchCommand {
    /// Start watching in the background, unless a watcher is running
    Start {
        #[command(flatten)]
        settings: WatchSettings,
        /// Be that background process.
        #[arg(long, hide = true)]
        detached: bool,
    },
    /// Stop the watcher, if there is one
    Stop,
    /// Say how the watcher is; exit 1 if none is at work
    Status,
    /// Return once all that was saved before is in the slices and the journal; exit 124 on timeout
    Wait {
        #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
        timeout: std::time::Duration,
    },
    /// Print batches as JSON Lines, for as long as the watcher runs
    Tail {
        /// Start after this batch [default: with the last 10]
        #[arg(long, value_name = "BATCH")]
        since: Option<i64>,
        /// Print what there is, and return
        #[arg(long)]
        no_follow: bool,
    },
    /// Label the following batches with who is editing, so that notes on them find their way
    Claim {
        #[arg(required_unless_present = "release")]
        name: Option<String>,
        /// Label them with nobody
        #[arg(long, conflicts_with = "name")]
        release: bool,
    },
    /// Write the batches as patches that `git apply` replays
    Export {
        /// Write one file for each batch into this folder [default: one stream on stdout]
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
        /// Only the batches after this one
        #[arg(long, value_name = "BATCH", default_value_t = 0, hide_default_value = true)]
        since: i64,
    },
    /// Drop the oldest batches until the journal fits a size
    Gc {
        #[arg(long, value_name = "SIZE", default_value = "256M")]
        max_size: ByteSize,
    },
    /// Forget every batch and note
    Reset {
        /// Also while a note is not acknowledged, or the journal is damaged
        #[arg(long)]
        force: bool,
    },
}

#[derive(Subcommand)]
pub(crate) enum Notes {
    /// List the notes that are not acknowledged
    List {
        /// Only those for this name, or for anyone
        #[arg(long = "for", value_name = "NAME")]
        reader: Option<String>,
        /// Also the acknowledged ones
        #[arg(long)]
        all: bool,
    },
    /// Write a note
    Add {
        text: String,
        /// The file that it is about
        #[arg(long)]
        file: Option<String>,
        /// Its lines, as N or N-M
        #[arg(long, alias = "line", requires = "file", value_parser = line_range)]
        lines: Option<(u32, u32)>,
        /// The batch [default: the last that changed the file]
        #[arg(long)]
        batch: Option<i64>,
        /// Who it is for [default: whoever made the batch, else holds the claim, else anyone]
        #[arg(long, value_name = "NAME")]
        to: Option<String>,
    },
    /// Say that notes have been taken in, so that they are not offered again
    Ack {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<i64>,
    },
}

fn seconds(text: &str) -> Result<std::time::Duration, &'static str> {
    let number = text.trim_end_matches('s').parse().ok();
    number
        .and_then(|number| std::time::Duration::try_from_secs_f64(number).ok())
        .ok_or("give a number of seconds, such as 2.5")
}

fn line_range(text: &str) -> Result<(u32, u32), &'static str> {
    let (first, last) = text.split_once(['-', ':']).unwrap_or((text, text));
    first
        .parse()
        .ok()
        .zip(last.parse().ok())
        .filter(|(first, last)| (1..=*last).contains(first))
        .ok_or("write it as 12 or 12-15, counting from 1")
}

#[derive(Args)]
pub(crate) struct Test {
    /// Take everything since the merge base of REV and HEAD [default: the uncommitted work]
    #[arg(long, value_name = "REV", conflicts_with = "all")]
    pub(crate) base: Option<String>,
    /// Run every test
    #[arg(long, conflicts_with = "audit")]
    pub(crate) all: bool,
    /// Run only this runner's tests, such as vitest, pytest or go
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(crate) runner: Vec<String>,
    /// Run part I of N, divided by the recorded times
    #[arg(long, value_name = "I/N")]
    pub(crate) shard: Option<probe_engine::Shard>,
    /// The `split` of `probe affected --format github`. A shard with other records runs all selected tests
    #[arg(long, value_name = "KEY", requires = "shard")]
    pub(crate) split: Option<String>,
    /// Note what each test file executes and opens, so that later selections are smaller
    #[arg(long)]
    pub(crate) record: bool,
    /// Run every test, and report the failures that the selection would have skipped and the time that it would have saved
    #[arg(long)]
    pub(crate) audit: bool,
    /// Print each command with its folder, and run nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Follow imported names through re-exports, and not every import of a barrel
    #[arg(long)]
    pub(crate) through_barrels: bool,
    #[command(flatten)]
    pub(crate) types: super::answers::Types,
    /// Also read a shared cache: s3://, gs://, az:// or file://
    #[arg(long, value_name = "URL")]
    pub(crate) remote_cache: Option<String>,
    /// Also write to the shared cache
    #[arg(long, requires = "remote_cache")]
    pub(crate) remote_write: bool,
    /// Further arguments for each runner
    #[arg(last = true, value_name = "ARGUMENTS")]
    pub(crate) arguments: Vec<String>,
}
