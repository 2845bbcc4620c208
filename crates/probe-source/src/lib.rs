//! Snapshots of a repository: which files it has, their bytes and their digests.
//!
//! This crate never changes a repository, never follows a link out of the root and never starts a process.

mod commit;
mod disk;
mod environments;
mod git;
mod hidden;
mod ignores;
mod memory;
mod renames;
mod sentinel;
mod snapshot;
mod stat_memo;
mod work_tree;

pub use commit::CommitFiles;
pub use disk::Disk;
pub use git::Git;
pub use git::changes::Changes;
pub use git::history::{Commit, CommitId};
pub use hidden::Hidden;
pub use ignores::IgnoreRules;
pub use renames::{ChangeKind, FileChange, pair_renames};
pub use sentinel::{Sentinel, Surroundings};
pub use snapshot::{Scope, Snapshot};
pub use stat_memo::{Stamp, StatMemo};

/// A snapshot could not be taken, or history could not be read. The message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SourceError(String);
