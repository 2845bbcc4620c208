//! Finds the commit that brought something in. The work tree, the index and HEAD are never touched.
//!
//! A [`Finder`] does it alone for a finding or an import. A [`Session`] does it for anything else, by the
//! verdicts of a person or a command.

mod error;
mod find;
mod scratch;
mod search;
mod session;
mod state;

pub use error::Error;
pub use find::{Culprit, Evidence, Finder, Sought};
use probe_source::Commit;
pub use scratch::home_of;
pub use search::{Judged, Verdict};
use serde::Serialize;
pub use session::{Session, Standing};

/// Where a search stands.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Progress {
    /// It needs a good commit, a bad one, or both.
    Waiting {
        needs: Vec<Verdict>,
    },
    Testing {
        commit: Commit,
        /// How many commits may still be the first bad one.
        candidates: usize,
        /// About how many verdicts are still needed, this one included.
        steps: u32,
    },
    Found {
        commit: Commit,
    },
    /// Skipped commits hide which of these it is. The oldest comes first.
    Hidden {
        candidates: Vec<Commit>,
    },
}
