use probe_sdk::prelude::*;

use crate::{check, is_false, repository_path};

/// What each source file imports.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[non_exhaustive]
pub struct ImportGraph {
    /// Sorted by path.
    #[garde(dive, custom(is_sorted))]
    pub files: Vec<File>,
}

impl ImportGraph {
    pub const ID: &str = "import-graph";

    /// The files in `folder` and below it.
    pub fn files_under(&self, folder: &str) -> &[File] {
        let prefix = probe_sdk::path::child(folder, "");
        let rest = &self.files[self.files.partition_point(|file| file.path < prefix)..];
        &rest[..rest.partition_point(|file| file.path.starts_with(&prefix))]
    }

    pub fn file(&self, path: &str) -> Option<&File> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.files[index])
    }
}

fn is_sorted(files: &[File], _: &()) -> garde::Result {
    check(files.is_sorted_by(|left, right| left.path < right.path), "not sorted by path")
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
#[non_exhaustive]
pub struct File {
    #[garde(custom(repository_path))]
    pub path: String,
    /// In the order of the text.
    #[garde(inner(custom(is_consistent)))]
    pub imports: Vec<Edge>,
    /// The lines of `import()` and `require()` calls with a computed target, where edges may be missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub computed_imports: Vec<u32>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Edge {
    /// As written. In a computed specifier, each computed part is a `*`.
    pub specifier: String,
    /// Where the specifier's opening quote stands, from 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    pub kind: EdgeKind,
    pub resolution: Resolution,
    /// For `file`: what the TypeScript compiler would pick, with build output mapped back to its source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The implementation, where the target is a declaration file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runtime_target: Option<String>,
    /// For `package`, and for a `file` reached through a workspace package.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// Why it is `unresolved`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<UnresolvedReason>,
    /// The syntax says that only types are imported.
    #[serde(default, skip_serializing_if = "is_false")]
    pub type_only: bool,
    /// It does not load with the module.
    #[serde(default, skip_serializing_if = "is_false")]
    pub lazy: bool,
}

impl Edge {
    /// The files that it leads to: the target, and the implementation behind a declaration file.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.target.iter().chain(&self.runtime_target).map(String::as_str)
    }

    /// Whether it leads to no file, but could if a config or a file that was not seen said so.
    pub fn is_open(&self) -> bool {
        matches!(self.resolution, Resolution::Package | Resolution::Unresolved)
    }

    /// The package or built-in module that it names, the latter with its `node:`.
    pub fn module(&self) -> Option<std::borrow::Cow<'_, str>> {
        let name = self.specifier.split('/').next().unwrap_or_default();
        match self.resolution {
            Resolution::Builtin if name.contains(':') || name == "bun" => Some(name.into()),
            Resolution::Builtin => Some(format!("node:{name}").into()),
            _ => self.package.as_deref().map(Into::into),
        }
    }
}

fn is_consistent(edge: &Edge, _: &()) -> garde::Result {
    check(edge.line > 0 && edge.column > 0, "lines and columns count from 1")?;
    check(edge.target.is_some() == (edge.resolution == Resolution::File), "only a file, and every file, has a target")?;
    check(edge.package.is_some() || edge.resolution != Resolution::Package, "a package has a name")?;
    edge.target.iter().chain(&edge.runtime_target).try_for_each(|path| repository_path(path, &()))
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EdgeKind {
    /// Also `import x = require("m")` and the type `import("m").T`.
    #[default]
    Import,
    Reexport,
    Require,
    Dynamic,
    Jsdoc,
    /// A triple-slash reference.
    Reference,
    /// `require.resolve`, `import.meta.resolve` or `new URL`.
    Path,
    Mock,
    /// One edge for each matching file.
    Glob,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Resolution {
    File,
    Package,
    /// A module of Node or Bun.
    Builtin,
    /// A bundler's or a framework's own module, or a URL.
    Virtual,
    #[default]
    Unresolved,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum UnresolvedReason {
    /// The import is broken. Only this reason is a finding.
    NotFound,
    /// It names a file that is ignored or excluded, as generated files are.
    Ignored,
    /// It leads out of the root.
    OutsideRoot,
    /// It may lead to a file, but that file or a config that decides it could not be seen. A blind spot says which.
    Unseen,
}
