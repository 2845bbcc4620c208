use borsh::{BorshDeserialize, BorshSerialize};

use super::{File, Kind};
use crate::prelude::*;
use crate::{mentions, path};

/// Which files have a word in their text that may be the path of another file. It says nothing of why they have it.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct PathMentions {
    /// In any fixed order.
    pub mentions: Vec<PathMention>,
}

impl Fact for PathMentions {
    const KIND: Kind = Kind::of::<Self>("path-mentions");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.mentions.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.mentions.extend(other.mentions.iter().cloned());
    }
}

/// A path that some files have, with what it may stand for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct PathMention {
    /// The files that have it, sorted.
    pub by: Vec<FileId>,
    /// The files that it may be the path of, sorted. For a [`Fit::Folder`] it is that folder.
    pub targets: Vec<FileId>,
    /// How well it fits them.
    pub fit: Fit,
    /// It is written as a module is, without an extension.
    pub is_module: bool,
}

impl PathMention {
    /// Whether it is a specifier of `file`, and so is tied to something already. `target` is one of its targets.
    pub fn is_explained_by(&self, file: &File, target: &str) -> bool {
        let name = path::file_name(target);
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        file.imports.iter().any(|edge| {
            let last_word = edge.specifier.rsplit(['/', '.']).next().unwrap_or_default();
            let is_written_alike = last_word == stem || edge.specifier.ends_with(stem);
            let is_a_pattern_there = self.fit == Fit::Folder && edge.specifier.contains(&format!("{name}/*"));
            let leads_there = edge.target.as_deref() == Some(target) || edge.runtime_target.as_deref() == Some(target);
            leads_there || is_a_pattern_there || (self.is_module && is_written_alike)
        })
    }
}

/// How well a path fits a file, from the best to the worst.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    BorshSerialize,
    BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fit {
    /// It leads there from the folder of the file that has it, or from one above. Or it is the end of only one near path.
    Path,
    /// Only its name fits, or it fits several files alike.
    Name,
    /// It leads to a folder around the file.
    Folder,
}

/// Which names each text file has outside its comments, as hashes. Only the file's text can tell where and how.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct NameMentions {
    /// Each file with its names.
    pub files: Vec<(FileId, NameSet)>,
}

impl NameMentions {
    /// The files that may have `name`.
    pub fn files_with(&self, name: &str) -> Vec<&str> {
        let hash = mentions::hash(name);
        self.files.iter().filter(|(_, names)| names.may_have(hash)).map(|(file, _)| file.as_str()).collect()
    }
}

impl Fact for NameMentions {
    const KIND: Kind = Kind::of::<Self>("name-mentions");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.files.extend(other.files.iter().cloned());
    }
}

/// The [hashes](mentions::hash) of one file's names.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct NameSet {
    /// Four bytes for each, sorted, so that nothing needs decoding.
    #[serde(with = "serde_bytes")]
    #[schemars(with = "Vec<u8>")]
    hashes: Vec<u8>,
    is_unknown: bool,
}

impl NameSet {
    /// `hashes` may have repeats, and be in any order.
    pub fn new(mut hashes: Vec<u32>) -> Self {
        hashes.sort_unstable();
        hashes.dedup();
        Self { hashes: hashes.into_iter().flat_map(u32::to_le_bytes).collect(), is_unknown: false }
    }

    /// For a file whose names must not be stored. It may have any.
    pub fn unknown() -> Self {
        Self { hashes: Vec::new(), is_unknown: true }
    }

    /// `None` if its names are not stored.
    pub fn hashes(&self) -> Option<impl Iterator<Item = u32>> {
        (!self.is_unknown).then(|| self.hashes.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes)))
    }

    /// False only if the file has no name with this hash.
    pub fn may_have(&self, hash: u32) -> bool {
        let (hashes, _) = self.hashes.as_chunks();
        self.is_unknown || hashes.binary_search_by_key(&hash, |bytes| u32::from_le_bytes(*bytes)).is_ok()
    }
}
