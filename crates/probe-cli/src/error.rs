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
    ($($error:ty),*) => {$(
        impl From<$error> for Error {
            fn from(error: $error) -> Self {
                Self { kind: error.kind(), message: error.to_string() }
            }
        }
    )*};
}

from_errors_of!(
    crate::mcp::Error,
    probe_answers::Error,
    probe_bisect::Error,
    probe_engine::Error,
    probe_repair::Error,
    probe_test::Error,
    probe_watch::Error,
    probe_watch::journal::Error,
    probe_watch::review::Error
);

impl From<probe_source::SourceError> for Error {
    fn from(error: probe_source::SourceError) -> Self {
        Self::usage(error)
    }
}
