//! Snapshots of a repository: which files it has, their bytes and their digests.
//!
//! This crate only reads. It never follows a link out of the root and never starts a process.

mod git;
mod globs;
mod memory;
mod snapshot;
mod stat_memo;
mod work_tree;

pub use git::Git;
pub use globs::Globs;
pub use snapshot::{BlindSpot, Snapshot};
pub use stat_memo::{Stamp, StatMemo};
pub use work_tree::{Disk, WorkTreeOptions};

/// A snapshot could not be taken. The message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SourceError(String);
