use serde::{Deserialize, Serialize};

use crate::path;

/// Chooses files by their paths.
///
/// The selection is what the cache depends on: a new file invalidates a probe only if the probe's
/// selection matches it. So ask for no more than you need.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Select {
    everything: bool,
    extensions: Vec<String>,
    names: Vec<String>,
    under: String,
    except: Vec<String>,
}

impl Select {
    /// Every file.
    pub fn all() -> Self {
        Self { everything: true, ..Self::default() }
    }

    /// Files with one of these last extensions, given without the dot.
    pub fn extensions(extensions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { extensions: extensions.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Files with one of these names, in any folder. A name may hold one `*`, as in `tsconfig*.json`.
    pub fn names(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::default().or_names(names)
    }

    /// Also files with one of these names.
    pub fn or_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.names.extend(names.into_iter().map(Into::into));
        self
    }

    /// Only files at any depth below `folder`.
    pub fn under(self, folder: impl Into<String>) -> Self {
        Self { under: folder.into(), ..self }
    }

    /// No files below these folders.
    pub fn except(mut self, folders: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.except.extend(folders.into_iter().map(Into::into));
        self
    }

    /// The folder that holds every match; empty for the root.
    pub fn folder(&self) -> &str {
        &self.under
    }

    /// Whether the file at `path` is selected.
    pub fn matches(&self, path: &str) -> bool {
        let name = path::file_name(path);
        let extension = path::extension(name);
        let has_extension = |wanted: &String| wanted.len() == extension.len() && wanted.bytes().eq(extension.bytes());
        let has_name = |pattern: &String| is_named(name.as_bytes(), pattern.as_bytes());
        (self.everything || self.extensions.iter().any(has_extension) || self.names.iter().any(has_name))
            && path::is_inside(path, &self.under)
            && !self.except.iter().any(|folder| path::is_inside(path, folder))
    }

    /// Whether a file below `folder` could be selected.
    pub fn reaches(&self, folder: &str) -> bool {
        (path::is_inside(folder, &self.under) || path::is_inside(&self.under, folder))
            && !self.except.iter().any(|excepted| path::is_inside(folder, excepted))
    }
}

/// Whether `name` fits `pattern`. It stops at the first byte that differs, since each selection is tried on every file.
fn is_named(name: &[u8], pattern: &[u8]) -> bool {
    let shared = pattern.iter().zip(name).take_while(|&(&wanted, &found)| wanted != b'*' && wanted == found).count();
    match &pattern[shared..] {
        [b'*', end @ ..] => name[shared..].ends_with(end),
        rest => rest.is_empty() && shared == name.len(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_by_extension_name_and_folder() {
        let select = Select::extensions(["ts"]).or_names(["tsconfig*.json"]).under("app").except(["app/out"]);
        for path in ["app/a.ts", "app/x/a.d.ts", "app/tsconfig.json", "app/tsconfig.base.json", "app/outer/a.ts"] {
            assert!(select.matches(path), "{path}");
        }
        for path in ["a.ts", "apple/a.ts", "app/a.tsx", "app/ts", "app/out/a.ts", "app/package.json"] {
            assert!(!select.matches(path), "{path}");
        }
        assert!(select.reaches("") && select.reaches("app/x") && !select.reaches("lib") && !select.reaches("app/out"));
    }

    #[test]
    fn a_name_matches_whole_and_its_star_stands_for_any_text() {
        let matches = |pattern: &str, name: &str| Select::names([pattern]).matches(name);
        assert!(matches("Makefile", "Makefile") && !matches("Makefile", "Makefile.in") && !matches("Makefile", "Make"));
        assert!(
            matches("*.lock", "a.lock") && matches("pre-*", "pre-") && matches("a*b", "a*b") && matches("é*", "éa")
        );
        assert!(!matches("ab*ba", "aba") && !matches("pre-*", "pre") && !matches("é*", "èa"));
    }
}
