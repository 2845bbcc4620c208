use borsh::{BorshDeserialize, BorshSerialize};

use super::{ExportKind, Kind, is_default, repository_path};
use crate::prelude::*;

/// Which code is in use, and which is not.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Usage {
    /// The files that no entry point reaches, or only tests do. Sorted by path.
    #[garde(dive)]
    pub unused_files: Vec<UnusedFile>,
    /// The exports of the other files that the product does not import. Sorted by position.
    #[garde(dive)]
    pub unused_exports: Vec<UnusedExport>,
    /// Each file that something reaches, tests included. Sorted by path.
    #[garde(dive)]
    pub kept: Vec<KeptFile>,
}

impl Usage {
    /// Sorts each list by path. The exports of one file keep their order.
    pub fn sort(&mut self) {
        self.unused_files.sort_by(|left, right| left.path.cmp(&right.path));
        self.unused_exports.sort_by(|left, right| left.path.cmp(&right.path));
        self.kept.sort_by(|left, right| left.path.cmp(&right.path));
    }

    /// What keeps the file at `path` in use, if anything does.
    pub fn keeper_of(&self, path: &str) -> Option<&KeptFile> {
        self.kept.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.kept[index])
    }
}

impl Fact for Usage {
    const KIND: Kind = Kind::of::<Self>("usage");

    stored_with_borsh!();

    fn positions(&mut self, visitor: &mut PositionVisitor) {
        for export in &mut self.unused_exports {
            visitor.in_file(&export.path).line_or_place(&mut export.line, &mut export.column);
        }
    }

    fn is_empty(&self) -> bool {
        self.unused_files.is_empty() && self.unused_exports.is_empty() && self.kept.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.unused_files.extend(other.unused_files.iter().cloned());
        self.unused_exports.extend(other.unused_exports.iter().cloned());
        self.kept.extend(other.kept.iter().cloned());
        self.sort();
    }
}

/// What still uses something that the product does not.
#[derive(
    Debug,
    Default,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    BorshSerialize,
    BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum UsedBy {
    /// Nothing that is itself in use.
    #[default]
    Nothing,
    /// Only the file that declares it, so it need not be exported.
    OwnFile,
    /// Only tests, stories and what they load.
    Tests,
}

/// A file that the product does not load.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct UnusedFile {
    /// From the root.
    #[garde(custom(repository_path))]
    pub path: String,
    /// What still uses it.
    pub used_by: UsedBy,
}

/// A declaration whose export the product does not import.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct UnusedExport {
    /// The file that declares it.
    #[garde(custom(repository_path))]
    pub path: String,
    /// As it is exported.
    pub name: String,
    /// The line that exports it.
    pub line: u32,
    /// The name's column, if it is declared on that line.
    #[serde(default, skip_serializing_if = "is_default")]
    pub column: Option<u32>,
    /// Whether it exists at run time.
    pub kind: ExportKind,
    /// What still uses it.
    pub used_by: UsedBy,
}

/// Why a file is in use.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct KeptFile {
    /// From the root.
    #[garde(custom(repository_path))]
    pub path: String,
    /// Continues a sentence that the path begins, and that `by` ends: "is imported by", or "is a page of the app".
    pub reason: String,
    /// The next file on the way to an entry point. An entry point has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by: Option<String>,
}
