use probe_sdk::prelude::*;

use crate::{is_false, repository_path};

/// What each file exports, and which names each import uses.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
#[non_exhaustive]
pub struct Exports {
    /// Sorted by path.
    #[garde(dive)]
    pub files: Vec<FileExports>,
}

impl Exports {
    pub const ID: &str = "exports";

    pub fn file(&self, path: &str) -> Option<&FileExports> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.files[index])
    }
}

impl FileExports {
    pub fn export(&self, name: &str) -> Option<&Export> {
        self.exports.binary_search_by(|export| export.name.as_str().cmp(name)).ok().map(|index| &self.exports[index])
    }

    /// The names behind an edge of this file.
    pub fn import(&self, edge: &crate::import_graph::Edge) -> Option<&ImportUse> {
        let first = self.imports.partition_point(|import| (import.line, import.column) < (edge.line, edge.column));
        self.imports.get(first).filter(|import| (import.line, import.column) == (edge.line, edge.column))
    }
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
#[non_exhaustive]
pub struct FileExports {
    #[garde(custom(repository_path))]
    pub path: String,
    /// Sorted by name, with the names that `export *` brings in.
    pub exports: Vec<Export>,
    /// The specifiers of `export *` statements, here or in the files they lead to, whose names are
    /// unknown: packages, and files that are missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown_stars: Vec<String>,
    /// Its `export *` statements were not followed, and are among `unknown_stars`, because the repository's barrels
    /// pass on more names than the slice holds.
    #[serde(default, skip_serializing_if = "is_false")]
    pub truncated: bool,
    /// In the order of the text.
    pub imports: Vec<ImportUse>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
#[non_exhaustive]
pub struct Export {
    /// `default` for a default export, and `export=` for `export =` or a replaced `module.exports`.
    pub name: String,
    pub kind: ExportKind,
    /// The line of the statement that exports it here.
    pub line: u32,
    /// Where a re-export leads in the end. Absent if this file declares it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ExportKind {
    /// It exists at run time, and may be a type as well.
    #[default]
    Value,
    /// It is only a type, or is exported with `export type`.
    Type,
    /// It comes from a package, or from a file that does not export it.
    Unknown,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
#[non_exhaustive]
pub struct Origin {
    /// The file that declares it, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Otherwise, the last specifier on the way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub specifier: Option<String>,
    /// The name it is exported by there, or `*` for the whole module.
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

/// The names behind one edge of the import graph, which has the same line and column.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
#[non_exhaustive]
pub struct ImportUse {
    pub specifier: String,
    pub line: u32,
    pub column: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The names as the target exports them, sorted. `*` stands for all of them, and none for an
    /// import that only runs the module.
    pub names: Vec<String>,
    /// Those of the names that are imported with `type`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub type_names: Vec<String>,
    /// It is an `export ... from`.
    #[serde(default, skip_serializing_if = "is_false")]
    pub reexport: bool,
}
