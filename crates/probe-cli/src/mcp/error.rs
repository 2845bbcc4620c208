//! Why the server or one of its tools failed. Each message names the cause and the remedy.

use probe_engine::ErrorKind;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("wrong arguments: {0}")]
    WrongArguments(serde_json::Error),
    #[error("{0}; `probe mcp` is for an MCP client to start")]
    NoClient(String),
    #[error("the server stopped: {0}")]
    Stopped(String),
    #[error(transparent)]
    Answers(#[from] probe_answers::Error),
    #[error(transparent)]
    Engine(#[from] probe_engine::Error),
    #[error(transparent)]
    Journal(#[from] probe_watch::journal::Error),
    #[error(transparent)]
    Repair(#[from] probe_repair::Error),
    #[error(transparent)]
    Watch(#[from] probe_watch::Error),
}

impl Error {
    pub(crate) fn kind(&self) -> ErrorKind {
        match self {
            Self::Answers(error) => error.kind(),
            Self::Engine(error) => error.kind(),
            Self::Journal(error) => error.kind(),
            Self::Repair(error) => error.kind(),
            Self::Watch(error) => error.kind(),
            _ => ErrorKind::Usage,
        }
    }
}
