//! Why the watcher cannot be started, reached or stopped. Each message names the cause and the remedy.

use std::path::PathBuf;

use probe_engine::ErrorKind;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the watcher could not start: {0}")]
    NotStarted(String),
    #[error("no watcher is running; start one with `probe watch start`")]
    NotRunning,
    #[error("the watcher has died; start one with `probe watch start`")]
    Died,
    #[error("the watcher, process {0}, does not stop and cannot be killed from here; end it yourself")]
    NotStopped(i32),
    #[error("cannot write to {folder}: {cause}")]
    Unwritable { folder: PathBuf, cause: String },
    #[error(transparent)]
    Answers(#[from] probe_answers::Error),
    #[error(transparent)]
    Engine(#[from] probe_engine::Error),
    #[error(transparent)]
    Journal(#[from] crate::journal::Error),
    #[error(transparent)]
    Source(#[from] probe_source::SourceError),
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Answers(error) => error.kind(),
            Self::Engine(error) => error.kind(),
            Self::Journal(error) => error.kind(),
            _ => ErrorKind::Usage,
        }
    }
}
