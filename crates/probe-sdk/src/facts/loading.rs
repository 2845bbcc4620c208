use borsh::{BorshDeserialize, BorshSerialize};

use super::{Edge, Kind, is_default};
use crate::prelude::*;

/// The imports that load otherwise than their edges say, because a compiler erases or keeps them. Only those on a loop matter.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Loading {
    /// They do not load, although they are not marked as types only.
    pub erased: Vec<ImportPlace>,
    /// They load, although they are marked as types only.
    pub kept: Vec<ImportPlace>,
}

impl Fact for Loading {
    const KIND: Kind = Kind::of::<Self>("loading");

    stored_with_borsh!();

    fn positions(&mut self, visitor: &mut PositionVisitor) {
        for place in self.erased.iter_mut().chain(&mut self.kept) {
            visitor.in_file(&place.path).place(&mut place.line, &mut place.column);
        }
    }

    fn is_empty(&self) -> bool {
        self.erased.is_empty() && self.kept.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.erased.extend(other.erased.iter().cloned());
        self.kept.extend(other.kept.iter().cloned());
    }
}

/// Where an [`Edge`] stands.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct ImportPlace {
    /// The file that has it.
    pub path: FileId,
    /// As in the edge.
    pub line: u32,
    /// As in the edge.
    pub column: u32,
}

impl ImportPlace {
    /// The place of `edge` in the file `path`.
    pub fn of(path: impl Into<FileId>, edge: &Edge) -> Self {
        Self { path: path.into(), line: edge.line, column: edge.column }
    }
}

/// The files that do nothing but define names as they load. Only these are shielded by a file that re-exports them.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct LoadEffects {
    /// Sorted by path.
    pub harmless: Vec<HarmlessFile>,
}

impl LoadEffects {
    /// Whether loading the file can neither do something nor fail.
    pub fn is_harmless(&self, path: &str, is_edited: bool) -> bool {
        let found = self.harmless.binary_search_by(|file| file.path.as_str().cmp(path));
        found.is_ok_and(|index| !(is_edited && self.harmless[index].unless_edited))
    }
}

impl Fact for LoadEffects {
    const KIND: Kind = Kind::of::<Self>("load-effects");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.harmless.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.harmless.extend(other.harmless.iter().cloned());
        self.harmless.sort_by_key(|file| file.path);
    }
}

/// A file whose loading has no effect.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct HarmlessFile {
    /// From the root.
    pub path: FileId,
    /// It has something that would matter if an edit had just brought it, such as a broken import.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unless_edited: bool,
}

impl HarmlessFile {
    /// The file at `path`.
    pub fn new(path: impl Into<FileId>, unless_edited: bool) -> Self {
        Self { path: path.into(), unless_edited }
    }
}
