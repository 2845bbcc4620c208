//! Why the review screen cannot be shown. Each message names the cause and the remedy.

use std::io;

use probe_engine::ErrorKind;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the terminal cannot be used: {0}; `probe walk --print` needs none")]
    NoTerminal(io::Error),
    #[error(transparent)]
    Answers(#[from] probe_answers::Error),
    #[error(transparent)]
    Journal(#[from] crate::journal::Error),
    #[error(transparent)]
    Watch(#[from] crate::Error),
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Answers(error) => error.kind(),
            Self::Journal(error) => error.kind(),
            Self::Watch(error) => error.kind(),
            _ => ErrorKind::Usage,
        }
    }
}
