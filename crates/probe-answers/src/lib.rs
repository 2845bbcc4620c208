//! Answers from kinds of fact, whichever probes provide them. The command line and the MCP server are thin fronts to this library.
//!
//! Each answer refreshes the probes it needs and no others, and says how far it can be trusted.
//! Paths in and out are relative to the root. Nothing here prints.

pub mod advice;
pub mod affected;
mod answer;
mod blind_spots;
pub mod check;
pub mod context;
pub mod diff;
mod error;
mod folders;
mod globs;
pub mod mentions;
mod misread_imports;
mod near;
pub mod outline;
pub mod overview;
pub mod owners;
mod package_links;
mod past;
pub mod picture;
mod project;
pub mod purpose;
pub mod queries;
pub mod records;
pub mod search;
mod secrets;
pub mod symbols;
pub mod unused;

pub use answer::{Answer, Listing};
pub use error::Error;
use globs::exact_glob;
pub use project::{Project, View};
pub use secrets::KnownSecrets;
