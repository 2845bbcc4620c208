use borsh::{BorshDeserialize, BorshSerialize};

use super::{Edge, Kind, is_default, repository_path};
use crate::prelude::*;

/// The rule for a name that is taken from a module which lacks it. Any language may report it.
pub const MISSING_EXPORT: Rule = Rule::new(
    "missing-export",
    Severity::Error,
    "An import or re-export names something that its target does not export",
);

/// Starts the kind of a repair of [`MISSING_EXPORT`] that takes another name, which follows it.
pub const NEW_NAME: &str = "use-export ";

/// What each file exports, and which names each import uses.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Names {
    /// Sorted by path.
    #[garde(dive)]
    pub files: Vec<FileExports>,
}

impl Names {
    /// The names of the file at `path`, if they are known.
    pub fn file(&self, path: &str) -> Option<&FileExports> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.files[index])
    }
}

impl Fact for Names {
    const KIND: Kind = Kind::of::<Self>("names");

    stored_with_borsh!();

    fn positions(&mut self, visitor: &mut PositionVisitor) {
        for file in &mut self.files {
            visitor.in_file(&file.path);
            for import in &mut file.imports {
                visitor.place(&mut import.line, &mut import.column);
            }
            for export in &mut file.exports {
                visitor.line_or_place(&mut export.line, &mut export.column);
                if let Some(local) = &mut export.local {
                    visitor.place(&mut local.line, &mut local.column);
                }
            }
            for origin in file.exports.iter_mut().filter_map(|export| export.origin.as_mut()) {
                if let (Some(path), Some(line)) = (&origin.path, &mut origin.line) {
                    visitor.in_file(path).line(line);
                }
            }
        }
    }

    fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.files.extend(other.files.iter().cloned());
        self.files.sort_by_key(|file| file.path);
    }
}

/// The names that one file gives and takes.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct FileExports {
    /// From the root.
    #[garde(custom(repository_path))]
    pub path: FileId,
    /// Sorted by name, with the names that a re-export of a whole module brings in.
    pub exports: Vec<Export>,
    /// The specifiers of the modules that are re-exported whole, here or in the files that this leads to, and whose names
    /// are unknown: packages, and files that are missing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unknown_stars: Vec<String>,
    /// Its re-exports of whole modules were not followed, and are among `unknown_stars`, because the repository passes on
    /// more names than the slice holds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub truncated: bool,
    /// In the order of the text.
    pub imports: Vec<ImportUse>,
}

impl FileExports {
    /// The export called `name`.
    pub fn export(&self, name: &str) -> Option<&Export> {
        self.exports.binary_search_by(|export| export.name.as_str().cmp(name)).ok().map(|index| &self.exports[index])
    }

    /// The names behind an edge of this file.
    pub fn import(&self, edge: &Edge) -> Option<&ImportUse> {
        let first = self.imports.partition_point(|import| (import.line, import.column) < (edge.line, edge.column));
        self.imports.get(first).filter(|import| (import.line, import.column) == (edge.line, edge.column))
    }
}

/// One exported name.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct Export {
    /// `default` for a default export, and `export=` for a value that takes the place of the whole module.
    pub name: String,
    /// Whether it exists at run time.
    pub kind: ExportKind,
    /// The line of the statement that exports it here.
    pub line: u32,
    /// If this file declares it under this name on that line, the name's column.
    #[serde(default, skip_serializing_if = "is_default")]
    pub column: Option<u32>,
    /// If this file declares it under another name or on another line, that declaration.
    #[serde(default, skip_serializing_if = "is_default")]
    pub local: Option<LocalName>,
    /// Where a re-export leads in the end. Absent if this file declares it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Option<Origin>,
}

/// The name in a declaration.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct LocalName {
    /// As written.
    pub name: String,
    /// From 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
}

/// Whether a name exists at run time.
#[derive(
    Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ExportKind {
    /// It exists at run time, and may be a type as well.
    #[default]
    Value,
    /// It is only a type, or is exported as one.
    Type,
    /// It comes from a package, or from a file that does not export it.
    Unknown,
}

/// Where a re-export leads.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct Origin {
    /// The file that declares it, if that is known.
    #[serde(default, skip_serializing_if = "is_default")]
    pub path: Option<FileId>,
    /// Otherwise, the last specifier on the way.
    #[serde(default, skip_serializing_if = "is_default")]
    pub specifier: Option<String>,
    /// The name it is exported by there, or `*` for the whole module.
    pub name: String,
    /// The line that exports it there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: Option<u32>,
}

/// The names behind one edge of the import graph, which has the same line and column.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct ImportUse {
    /// As in the edge.
    pub specifier: String,
    /// As in the edge.
    pub line: u32,
    /// As in the edge.
    pub column: u32,
    /// As in the edge.
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Option<FileId>,
    /// The names as the target exports them, sorted. `*` stands for all of them, and none for an
    /// import that only runs the module.
    pub names: Vec<String>,
    /// Those of the names that are imported as types.
    #[serde(default, skip_serializing_if = "is_default")]
    pub type_names: Vec<String>,
    /// Those of the names that go by another in this file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub aliases: Vec<Alias>,
    /// It exports the names again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reexport: bool,
}

/// What an imported name is called in the importing file.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct Alias {
    /// As the target exports it.
    pub name: String,
    /// As the importing file uses it.
    pub local: String,
}
