//! Why a repair was not made or taken back. Each message names the cause and the remedy.

use std::io;
use std::path::PathBuf;

use probe_engine::ErrorKind;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("another `probe fix` is at work in this repository; finish that one first")]
    Busy,
    #[error("nothing was repaired, since {probe} did not finish: {cause}")]
    Unfinished { probe: String, cause: String },
    #[error("probe-baseline.json {0}")]
    UnusableBaseline(String),
    #[error("nothing was changed: {0}")]
    Refused(String),
    #[error("{0} has changed since the preview; run `probe fix` again")]
    ChangedSincePreview(String),
    #[error("there is nothing to undo; only the last `probe fix --apply` can be undone, and once")]
    NothingToUndo,
    #[error("nothing was undone, since {0} changed after the repair; revert that first, or undo by hand")]
    EditedSinceRepair(String),
    #[error("the saved copy of {file} in {folder} is damaged; restore that file by hand")]
    DamagedCopy { file: String, folder: PathBuf },
    #[error("{file} cannot be used: {cause}; check the files that it names against `bodies` beside it, and remove it")]
    UnusableManifest { file: PathBuf, cause: String },
    #[error("cannot write {path}: {cause}; check its permissions, and the room on its disk")]
    Unwritable { path: PathBuf, cause: io::ErrorKind },
    #[error("{0}\nthe repairs were not applied, and every file is as it was")]
    NotApplied(Box<Error>),
    #[error("{0}\nnothing was undone, and the files keep their repairs")]
    NotUndone(Box<Error>),
    #[error(
        "these files still have the repair's edits: {}\n{cause}\nthen run `probe fix --undo` to restore them",
        files.join(", ")
    )]
    StillEdited { files: Vec<String>, cause: Box<Error> },
    #[error(transparent)]
    Answers(#[from] probe_answers::Error),
    #[error(transparent)]
    Engine(#[from] probe_engine::Error),
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Answers(error) => error.kind(),
            Self::Engine(error) => error.kind(),
            Self::NotApplied(cause) => cause.kind(),
            Self::Unfinished { .. } => ErrorKind::Failed,
            _ => ErrorKind::Usage,
        }
    }
}
