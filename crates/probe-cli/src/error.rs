//! What ends a command: a message with the cause and the remedy, and a kind that decides the exit code.

use probe_engine::ErrorKind;

#[derive(Debug)]
pub(crate) struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// A mistake in the arguments or the environment that the command line itself finds.
    pub(crate) fn usage(message: impl std::fmt::Display) -> Self {
        Self { kind: ErrorKind::Usage, message: message.to_string() }
    }

    pub(crate) fn exit_code(&self) -> u8 {
        match self.kind {
            ErrorKind::Failed => 1,
            ErrorKind::Usage => 2,
            ErrorKind::Integrity => 3,
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

macro_rules! from_errors_of {
    ($($library:ident),*) => {$(
        impl From<$library::Error> for Error {
            fn from(error: $library::Error) -> Self {
                Self { kind: error.kind(), message: error.to_string() }
            }
        }
    )*};
}

from_errors_of!(
    probe_answers,
    probe_bisect,
    probe_engine,
    probe_journal,
    probe_mcp,
    probe_repair,
    probe_review,
    probe_watch
);

impl From<probe_source::SourceError> for Error {
    fn from(error: probe_source::SourceError) -> Self {
        Self::usage(error)
    }
}
