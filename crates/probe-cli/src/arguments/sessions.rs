//! The arguments of the commands that keep state between calls.

use std::ffi::OsString;

use clap::{ArgGroup, Args, Subcommand};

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
