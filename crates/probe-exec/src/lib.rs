//! The one place that starts processes: no shell, a cleaned environment, bounded output, and a
//! whole process group that ends on a timeout or an interrupt.

pub mod attached;
mod cleanup;
mod database;
mod environment;
mod install;
mod memo;
mod npm_package;
mod process;
mod programs;
mod temporary;
mod tools;
mod wheel;

pub use cleanup::Mark;
pub use database::DatabaseAge;
pub use environment::{Environment, user_cache_folder};
pub use install::command_as_dependency;
pub use process::{Process, Processes};
pub use temporary::TemporaryFolder;
pub use tools::{Origin, Tools};

/// A tool could not be set up. The message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ExecError(String);
