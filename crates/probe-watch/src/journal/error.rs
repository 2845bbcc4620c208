//! Why the journal or a note cannot be read or written. Each message names the cause and the remedy.

use std::io;
use std::path::PathBuf;

use probe_engine::ErrorKind;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the journal {file} cannot be used: {cause}; if it is damaged, `probe watch reset --force` puts it aside")]
    Unusable { file: PathBuf, cause: String },
    #[error("{0}")]
    Refused(String),
    #[error("cannot move the journal in {folder}: {cause}")]
    NotMoved { folder: PathBuf, cause: io::Error },
    #[error("a note needs a text, of at most {0} bytes")]
    BadNoteText(usize),
    #[error("the journal has no batch {0}; `probe walk --print` shows the batches")]
    UnknownBatch(i64),
    #[error("batch {0} did not change that file; `probe walk --print` shows the batches")]
    FileNotInBatch(i64),
    #[error("{path} has {lines} there; give lines that it has")]
    NoSuchLines { path: String, lines: String },
    #[error("the journal was reset meanwhile; write the note again")]
    ResetMeanwhile,
    #[error(transparent)]
    Answers(#[from] probe_answers::Error),
    #[error(transparent)]
    Engine(#[from] probe_engine::Error),
    #[error(transparent)]
    Source(#[from] probe_source::SourceError),
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Answers(error) => error.kind(),
            Self::Engine(error) => error.kind(),
            _ => ErrorKind::Usage,
        }
    }
}
