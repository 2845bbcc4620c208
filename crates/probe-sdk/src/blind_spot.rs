//! What a probe could not see, and which files that casts doubt on.

use std::collections::BTreeSet;
use std::ops::Bound;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Diagnostic, path};

/// Marks a [`Diagnostic`] as something that was not seen. Answers list the blind spots that could change
/// them, and nothing in a blind spot's scope is repaired without asking or dropped from the baseline.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BlindSpot {
    /// Why it was not seen.
    pub kind: BlindSpotKind,
    /// The files and folders whose facts may be missing or wrong, beside the diagnostic's own path. `.` is
    /// the root. With neither, it is the whole repository.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scope: Vec<String>,
}

/// Why something was not seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BlindSpotKind {
    /// It is over a limit on size.
    TooLarge,
    /// It cannot be read or listed.
    Unreadable,
    /// It has a mistake in its syntax.
    Malformed,
    /// Git tracks it, but a sparse checkout leaves it out.
    SparseCheckout,
    /// A partial clone lacks its content.
    MissingObject,
    /// It is inside a submodule or another repository.
    Submodule,
    /// It is in a language that no probe reads.
    UnreadLanguage,
    /// `exclude` in probe.toml hides it.
    Excluded,
    /// It depends on a value that only running the code would give.
    Computed,
    /// A slice that this one is made from has blind spots, which are in that slice's sidecar.
    Inherited,
    /// Any other cause.
    Other,
}

/// The files that some blind spots cast doubt on.
#[derive(Debug, Clone, Default)]
pub struct BlindScope(BTreeSet<String>);

impl BlindScope {
    /// The paths and scopes of those `diagnostics` that are blind spots.
    pub fn of<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Self {
        let mut paths = BTreeSet::new();
        for diagnostic in diagnostics {
            let Some(BlindSpot { scope, .. }) = &diagnostic.blind_spot else { continue };
            if diagnostic.path.is_none() && scope.is_empty() {
                paths.insert(String::new());
            }
            for place in diagnostic.path.iter().chain(scope) {
                paths.insert(if place == "." { String::new() } else { place.clone() });
            }
        }
        Self(paths)
    }

    /// Whether it holds no file at all.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it holds the file or folder `path`, or a folder above it.
    pub fn covers(&self, path: &str) -> bool {
        !self.is_empty() && path::ancestors(path).any(|above| self.0.contains(above))
    }

    /// Whether it holds all or part of `folder`.
    pub fn overlaps(&self, folder: &str) -> bool {
        let prefix = path::child(folder, "");
        let mut from_prefix = self.0.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        self.covers(folder) || from_prefix.next().is_some_and(|next| next.starts_with(&prefix))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_holds_the_paths_of_blind_spots_and_all_below_them() {
        let plain = Diagnostic::new("code", "message");
        let config = plain.clone().path("a/tsconfig.json").blind(BlindSpotKind::Malformed).scope(["a/src"]);
        let scope = BlindScope::of([&config, &plain.clone().path("note.ts")]);
        let covered = ["a/tsconfig.json", "a/src/b/c.ts", "a/src2/c.ts", "a", "note.ts"].map(|path| scope.covers(path));
        assert_eq!(covered, [true, true, false, false, false]);
        assert_eq!(["", "a", "a/src/b", "ab"].map(|folder| scope.overlaps(folder)), [true, true, true, false]);
        assert!(BlindScope::of([&plain.clone().blind(BlindSpotKind::Other)]).covers("anything"));
        assert!(BlindScope::of([&config.scope([""])]).covers("anything"));
    }
}
