//! What the repository's files are: their languages, and which of them a program wrote.

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Kind, is_default, repository_path};
use crate::prelude::*;

/// How much there is of each language, whether or not a probe reads it.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct LanguageSizes {
    /// The largest first.
    #[garde(dive)]
    pub languages: Vec<LanguageSize>,
    /// How many files are in no known language, such as images.
    pub other_files: usize,
}

impl Fact for LanguageSizes {
    const KIND: Kind = Kind::of::<Self>("language-sizes");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.languages.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.languages.extend(other.languages.iter().cloned());
        self.other_files += other.other_files;
    }
}

/// The files of one language.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct LanguageSize {
    /// For people.
    #[garde(length(min = 1))]
    pub name: String,
    /// How many files it has.
    #[garde(range(min = 1))]
    pub files: usize,
    /// How many lines those have, blank ones and comments included.
    pub lines: u64,
    /// Their size as they are saved.
    pub bytes: u64,
}

/// The files that a program wrote, and that are not to be edited.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Generated {
    /// Sorted by path.
    #[garde(dive)]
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
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct GeneratedFile {
    /// From the root.
    #[garde(custom(repository_path))]
    pub path: String,
    /// What shows that it is generated.
    #[garde(length(min = 1))]
    pub evidence: Vec<Evidence>,
    /// The program that wrote it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub generator: Option<String>,
    /// The script that writes it again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub script: Option<GeneratorScript>,
}

/// What shows that a file is generated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// A comment at its top says so.
    Header,
    /// `linguist-generated` is set for it in a .gitattributes.
    Gitattributes,
    /// Its name or its folder says so.
    Convention,
}

/// A named script that runs a generator.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct GeneratorScript {
    /// The file that has it.
    pub manifest: String,
    /// Its name there.
    pub name: String,
    /// What it runs.
    pub command: String,
}
