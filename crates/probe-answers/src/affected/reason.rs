//! Why a file is selected.

use std::fmt;
use std::rc::Rc;

use probe_sdk::{BlindSpotKind, Diagnostic};
use probe_source::ChangeKind;

/// Shown, it continues a sentence that the file's path begins.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Reason<'a> {
    Changed(ChangeKind),
    /// It depends on a file that is affected. `verb` stands between their names.
    Depends {
        verb: &'a str,
        on: &'a str,
    },
    /// Only a change to that file itself counts.
    DependsOnChanged {
        verb: &'a str,
        on: &'a str,
    },
    /// Its text has the path of a file that is affected, or of a folder around that.
    Names {
        target: &'a str,
    },
    /// Only comments changed in that file.
    OwnTest {
        of: &'a str,
    },
    Everything,
    ImportedDeleted {
        target: &'a str,
    },
    ResolvesDifferently {
        specifier: &'a str,
    },
    /// An unresolved import ends in the name of a changed file.
    MayImport {
        specifier: &'a str,
        changed: &'a str,
    },
    /// A probe compared the two sides of a changed file, and gave this reason.
    Compared(String),
    BlindImport(BlindImport<'a>),
    Widened(Rc<UnseenUse>, Membership),
}

impl fmt::Display for Reason<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changed(ChangeKind::Added) => write!(out, "was added"),
            Self::Changed(ChangeKind::Renamed) => write!(out, "was moved here"),
            Self::Changed(ChangeKind::Modified) => write!(out, "changed"),
            Self::Changed(ChangeKind::Deleted) => write!(out, "is gone"),
            Self::Depends { verb, on } => write!(out, "{verb} {on}"),
            Self::DependsOnChanged { verb, on } => write!(out, "{verb} {on}, which changed"),
            Self::Names { target } => write!(out, "has a path that may name {target}"),
            Self::OwnTest { of } => write!(out, "is a test of {of}, in which only comments changed"),
            Self::Everything => write!(out, "is selected with everything else"),
            Self::ImportedDeleted { target } => write!(out, "imported {target}, which is gone"),
            Self::ResolvesDifferently { specifier } => {
                write!(out, "imports `{specifier}`, which resolves differently now")
            }
            Self::MayImport { specifier, changed } => write!(out, "imports `{specifier}`, which may be {changed}"),
            Self::Compared(reason) => write!(out, "{reason}"),
            Self::BlindImport(import) => write!(out, "{import}"),
            Self::Widened(unseen, membership) => {
                let UnseenUse { changed, cause, .. } = &**unseen;
                let label = unseen.scope.label();
                match membership {
                    Membership::Inside => write!(out, "is in {label}, where {changed} changed: {cause}"),
                    Membership::Dependent => {
                        write!(out, "is in a package that depends on {label}, where {changed} changed: {cause}")
                    }
                    Membership::Listed => write!(out, "is selected since {changed} changed: {cause}"),
                }
            }
        }
    }
}

/// A way in which a file may import any changed file without the graph showing it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum BlindImport<'a> {
    Computed,
    Unread(BlindSpotKind),
    OfIgnoredFile,
    OfUnseenTarget { specifier: &'a str, kind: BlindSpotKind },
}

impl BlindImport<'_> {
    pub(super) fn diagnostic(self, file: &str, line: Option<u32>) -> Diagnostic {
        let (code, kind) = match self {
            Self::Computed => ("computed-import", BlindSpotKind::Computed),
            Self::Unread(kind) => ("unread-file", kind),
            Self::OfIgnoredFile => ("ignored-import", BlindSpotKind::Other),
            Self::OfUnseenTarget { kind, .. } => ("unseen-import", kind),
        };
        let mut spot = Diagnostic::new(code, format!("it {self}, so it and its importers are selected"));
        spot.line = line;
        spot.path(file).blind(kind)
    }
}

impl fmt::Display for BlindImport<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Computed => write!(out, "computes an import, which may load any changed file"),
            Self::Unread(_) => write!(out, "cannot be read, and may import any changed file"),
            Self::OfIgnoredFile => {
                write!(out, "imports an ignored file, which may import or be built from any changed file")
            }
            Self::OfUnseenTarget { specifier, .. } => {
                write!(out, "imports `{specifier}`, whose target is not seen and may use any changed file")
            }
        }
    }
}

/// A changed file that may be used in a way that nothing shows, and what is selected for that.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct UnseenUse {
    pub(super) changed: String,
    pub(super) cause: String,
    pub(super) scope: Scope,
}

impl UnseenUse {
    pub(super) fn message(&self) -> String {
        let selected = match &self.scope {
            Scope::Everything => "everything is".to_owned(),
            Scope::PackageAndDependents(label) => format!("{label} and its dependents are"),
            Scope::Folder(label) => format!("all of {label} is"),
            Scope::Files(label) => format!("{label} are"),
        };
        format!("{}, so {selected} selected", self.cause)
    }
}

/// What a widening selects, with what a person would call it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    Everything,
    PackageAndDependents(String),
    Folder(String),
    Files(String),
}

impl Scope {
    fn label(&self) -> &str {
        match self {
            Self::Everything => "the repository",
            Self::PackageAndDependents(label) | Self::Folder(label) | Self::Files(label) => label,
        }
    }
}

/// How a file belongs to a [`Scope`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Membership {
    Inside,
    /// It is in a package that depends on the scope's.
    Dependent,
    /// A probe named it.
    Listed,
}

/// Why a group of dependents takes in more than may be needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Caveat<'a> {
    /// An influence says so.
    Loading(&'a str),
    UnknownServer,
}

impl fmt::Display for Caveat<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Loading(caveat) => caveat,
            Self::UnknownServer => {
                "these tests drive a browser, and nothing says which of the repository's servers it reaches"
            }
        })
    }
}
