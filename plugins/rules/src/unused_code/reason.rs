//! Why a file is in use.

use std::fmt;

use probe_sdk::facts::{EdgeKind, LoadReason};

/// It displays as the rest of a sentence that the file's path begins. If another file keeps it, that one's path ends it.
#[derive(Clone, Copy)]
pub(super) enum Reason<'a> {
    Configured,
    RunAsTest,
    /// What the file's language says.
    Language(&'a LoadReason),
    /// It imports this code without being a part of it, so nothing is known of what loads it.
    Outsider,
    Import(EdgeKind),
    Loader,
    ComputedImport,
    /// With the file or folder that was not seen, if the blind spot names one.
    UnseenImporter(Option<&'a str>),
    NoEntryPoint,
}

impl fmt::Display for Reason<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = match self {
            Self::Configured => "is an `entry` in probe.toml",
            Self::RunAsTest => "is run by a test runner",
            Self::Language(reason) => return reason.fmt(formatter),
            Self::Outsider => "is in a language whose entry points are not known",
            Self::Import(EdgeKind::Reexport) => "is re-exported by",
            Self::Import(EdgeKind::Auto) => "is imported automatically by",
            Self::Import(EdgeKind::Glob) => "matches a pattern in",
            Self::Import(EdgeKind::Mock) => "is mocked by",
            Self::Import(_) => "is imported by",
            Self::Loader => "may be loaded by",
            Self::ComputedImport => "may be loaded by a computed import in",
            Self::UnseenImporter(place) => {
                let place = place.unwrap_or("a part of the repository");
                return write!(formatter, "may be used through {place}, which was not seen in full");
            }
            Self::NoEntryPoint => "is in a package without a known entry point",
        };
        formatter.write_str(words)
    }
}
