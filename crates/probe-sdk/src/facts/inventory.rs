//! What the repository's files are: their languages, and which of them a program wrote.

use borsh::{BorshDeserialize, BorshSerialize};

use super::Kind;
use crate::prelude::*;

/// How much there is of each language, whether or not a probe reads it.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct LanguageSizes {
    /// The largest first.
    pub languages: Vec<LanguageSize>,
}

impl Fact for LanguageSizes {
    const KIND: Kind = Kind::of::<Self>("language-sizes");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.languages.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.languages.extend(other.languages.iter().cloned());
    }
}

/// The files of one language.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct LanguageSize {
    /// For people.
    pub name: String,
    /// How many files it has.
    pub files: usize,
    /// How many lines those have.
    pub lines: u64,
}

/// The files that a program wrote, and that are not to be edited.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Generated {
    /// Sorted by path.
    pub files: Vec<GeneratedFile>,
}

impl Generated {
    /// The file at `path`, if it is generated.
    pub fn file(&self, path: &str) -> Option<&GeneratedFile> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.files[index])
    }
}

impl Fact for Generated {
    const KIND: Kind = Kind::of::<Self>("generated");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.files.extend(other.files.iter().cloned());
        self.files.sort_by(|left, right| left.path.cmp(&right.path));
    }
}

/// One generated file.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct GeneratedFile {
    /// From the root.
    pub path: String,
    /// The program that wrote it.
    #[serde(default)]
    pub generator: Option<String>,
    /// The script that writes it again.
    #[serde(default)]
    pub script: Option<GeneratorScript>,
}

/// A named script that runs a generator.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct GeneratorScript {
    /// The file that has it.
    pub manifest: String,
    /// Its name there.
    pub name: String,
}
