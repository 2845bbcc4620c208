//! Follows a work tree, and keeps its slices and its journal current.
//!
//! Events only say when to look. What changed is always found by listing the files and comparing
//! them with the journal, so a lost event, a rename, a checkout and a new .gitignore need no code
//! of their own.

mod control;
mod error;
mod events;
mod impact;
pub mod journal;
mod privacy;
pub mod review;
mod scan;
mod secrets;
mod watcher;

pub use control::{Control, Heartbeat, Standing, Waited};
pub use error::Error;
pub use watcher::{Settings, Watcher};
