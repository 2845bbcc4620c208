//! Runs probes: the registry, scheduling, tracing, caching and sidecars.
//!
//! The engine names no probe and prints nothing. Open a [`Session`] on a root, then run a
//! [`Plan`] or ask for the sidecars' health.

mod carry_over;
mod changes;
mod compute;
mod config;
mod export;
mod focus;
mod health;
mod host;
mod inputs;
mod lookup;
mod memory;
mod moves;
mod objects;
mod options;
mod output;
mod parsed;
mod present;
mod record;
mod recorder;
mod registry;
mod report;
mod root;
mod run;
mod runner;
mod schedule;
mod schema;
mod session;
mod sidecar;
mod size;
mod state;
mod stored;
mod stores;
mod supervisor;
mod switched_off;
mod trace;

pub use config::{AffectedConfig, Config, Depends, TestCommand};
pub use focus::Focus;
pub use memory::Memory;
pub use options::{CacheMode, Options, Output, Shard, Subject};
pub use output::{earlier_sidecar_name, sidecar_name};
pub use probe_exec::DatabaseAge;
pub use registry::{Plan, Registry};
pub use report::{CacheUse, Observer, ProbeRun, Quiet, RunReport, UnitCounts};
pub use root::{Places, enclosing_workspace, find_root};
pub use schema::{config_schema, sidecar_schema, slice_schema};
pub use session::Session;
pub use sidecar::{Sidecar, fingerprint};
pub use size::ByteSize;

/// A digest of the engine and everything it links. It is part of every cache key.
const CODE_DIGEST: &str = probe_sdk::host::code_digest!();

/// Why a command could not be carried out. A probe's own failure is not one: that is a sidecar.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Wrong usage, config or environment. The message names the cause and the remedy.
    #[error("{0}")]
    Usage(String),
    /// A probe that the answer needs has no result.
    #[error("{0}")]
    Failed(String),
    /// The [`Observer`] asked for the run to end.
    #[error("the run was cancelled")]
    Cancelled,
    #[error(transparent)]
    Integrity(#[from] probe_grammar::GrammarError),
}

impl From<probe_source::SourceError> for Error {
    fn from(error: probe_source::SourceError) -> Self {
        Self::usage(error)
    }
}

/// The kinds of error, here and in the crates above, which differ in their exit codes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// Wrong usage, config or environment.
    Usage,
    /// A probe that the answer needs did not do its work.
    Failed,
    /// A grammar does not match its lock.
    Integrity,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Usage(_) => ErrorKind::Usage,
            Self::Failed(_) | Self::Cancelled => ErrorKind::Failed,
            Self::Integrity(_) => ErrorKind::Integrity,
        }
    }

    pub fn usage(cause: impl std::fmt::Display) -> Self {
        Self::Usage(cause.to_string())
    }
}

/// A hint that follows "unknown X": the nearest of `known`, or else all of them.
fn suggest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let mut known: Vec<&str> = known.into_iter().collect();
    known.sort_unstable();
    known.dedup();
    let distance = |candidate: &&str| strsim::damerau_levenshtein(unknown, candidate);
    match known.iter().copied().min_by_key(distance) {
        Some(near) if distance(&near) <= 1 + unknown.len() / 4 && unknown.len() > 2 => {
            format!("did you mean `{near}`?")
        }
        Some(_) => format!("the choices are {}", known.join(", ")),
        None => "there are none".to_owned(),
    }
}

/// A probe may panic while it holds one of the engine's locks. What they guard stays consistent.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
