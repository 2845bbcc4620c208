use borsh::{BorshDeserialize, BorshSerialize};

use super::{Kind, is_default, repository_path};
use crate::prelude::*;

/// Which other files use each file's declarations.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct NameUses {
    /// Sorted by path.
    #[garde(dive)]
    pub files: Vec<UsedFile>,
}

impl NameUses {
    /// The used declarations of the file at `path`.
    pub fn of(&self, path: &str) -> &[UsedName] {
        let position = self.files.binary_search_by(|file| file.path.as_str().cmp(path));
        position.map_or(&[], |index| &self.files[index].names)
    }

    /// The uses of the declaration with this full name in the file at `path`, if it has any.
    pub fn name(&self, path: &str, name: &str) -> Option<&UsedName> {
        let names = self.of(path);
        names.binary_search_by(|used| used.name.as_str().cmp(name)).ok().map(|index| &names[index])
    }
}

impl Fact for NameUses {
    const KIND: Kind = Kind::of::<Self>("name-uses");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.files.extend(other.files.iter().cloned());
        self.files.sort_by_key(|file| file.path);
    }
}

/// A file of which others use something.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct UsedFile {
    /// From the root.
    #[garde(custom(repository_path))]
    pub path: FileId,
    /// Sorted by name.
    pub names: Vec<UsedName>,
}

/// A declaration that other files use.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct UsedName {
    /// Its full name.
    pub name: String,
    /// How many files use it.
    pub count: usize,
    /// The first few of them. A member has none listed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub users: Vec<FileId>,
    /// Some of them count because they can see it and have its name as a word, and not because they import that name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by_word: bool,
}
