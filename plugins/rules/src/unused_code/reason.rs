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
    /// The framework of this name in probe.toml loads it.
    Framework(&'a str),
    /// A file of the code has its path.
    Named,
    /// This other file has its path, that of its folder, or a name that it exports.
    NamedIn(&'a str),
    BesideManifest,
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
            Self::Framework(name) => return LoadReason::Framework((*name).to_owned()).fmt(formatter),
            Self::Named => "may be named by a path in",
            Self::NamedIn(file) => return write!(formatter, "may be named in {file}"),
            Self::BesideManifest => "lies beside its package's manifest, where tools look for their configs",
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
