use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};

use super::Kind;
use crate::Language;
use crate::prelude::*;

/// Where code starts, and what loads it without an import. The rules about unused code judge only the files that are here.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct EntryPoints {
    /// Each is judged apart from the others.
    pub codebases: Vec<Codebase>,
}

/// A declaration that its own file does not use, and that only code which has its name can use.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct LoneDeclaration {
    /// From the root.
    pub path: FileId,
    /// Its own name, which the file has once outside its comments.
    pub name: String,
    /// Only the files of its folder can see it.
    pub is_folder_private: bool,
}

impl Fact for EntryPoints {
    const KIND: Kind = Kind::of::<Self>("entry-points");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.codebases.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.codebases.extend(other.codebases.iter().cloned());
    }
}

/// The code of one language, or of several that import each other.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct Codebase {
    /// The extensions of the files that the provider vouches for: one that nothing reaches is unused.
    pub extensions: Vec<String>,
    /// Those files, and any others that take part in their imports, such as pages and stylesheets.
    pub files: Vec<CodeFile>,
    /// The most telling reasons come first, since a file keeps its first. Tests need not be listed.
    pub entries: Vec<Entry>,
    /// The folders that a command is given. If nothing in one is reached, all of it counts as in use.
    pub folders: Vec<Entry>,
    /// The files that list paths without using them, such as a linter's settings, or whose paths are all among the entries.
    /// A [mention](super::PathMentions) in any other file keeps what it names in use.
    pub lists: Vec<String>,
    /// In the place of all that, where the entry points are not known: the declarations that are unused unless another file has
    /// their names.
    pub lone_declarations: Option<Vec<LoneDeclaration>>,
}

impl Codebase {
    /// It vouches for the files of `languages`, and has none yet.
    pub fn new(languages: &[Language]) -> Self {
        let extensions = languages.iter().flat_map(|language| language.extensions);
        Self { extensions: extensions.map(|extension| (*extension).to_owned()).collect(), ..Self::default() }
    }

    /// One that has only [`lone_declarations`](#structfield.lone_declarations), and vouches for no file.
    pub fn of_declarations(language: Language, lone: Vec<LoneDeclaration>) -> Self {
        Self { lone_declarations: Some(lone), ..Self::new(&[language]) }
    }

    /// Whether it vouches for the files with this extension.
    pub fn vouches_for(&self, extension: &str) -> bool {
        self.lone_declarations.is_none() && self.extensions.iter().any(|own| own == extension)
    }
}

/// What a language knows of one file, beyond its imports and names.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct CodeFile {
    /// From the root.
    pub path: String,
    /// It is a test or a story, or is there to serve those.
    pub is_for_tests: bool,
    /// It serves development, so a computed import in it is taken to stay in its folder.
    pub is_for_development: bool,
    /// It is no part of what its package does, as a tool's config is not. A package whose only files in use are such has no
    /// known entry point.
    pub is_incidental: bool,
    /// Only an import can use its exports, so one that nothing imports is unused.
    pub judges_exports: bool,
    /// The exports, by their exported names, that its own code uses.
    pub exports_used_within: Vec<String>,
    /// It may use more names of what it imports than [`Names`](super::Names) lists.
    pub may_use_any_name: bool,
    /// The files that it loads without an import. They are in use, with all their exports, if it is.
    pub links: Vec<Link>,
    /// The folders that it names. A computed import in it, or in a file that it imports, is taken to load from there.
    pub loads_from_folders: Vec<String>,
    /// Likewise the files that its globs match.
    pub loads_from_files: Vec<String>,
}

impl CodeFile {
    /// An ordinary file, whose exports are not judged.
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }
}

/// A file that something outside the import graph loads.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct Entry {
    /// From the root.
    pub path: String,
    /// Why it is loaded.
    pub reason: LoadReason,
    /// What only it reaches is used only by tests.
    pub is_for_tests: bool,
    /// All its exports are in use. Otherwise only those are that some file imports.
    pub keeps_exports: bool,
}

impl Entry {
    /// An entry point of the product, which keeps all its exports.
    pub fn new(path: impl Into<String>, reason: LoadReason) -> Self {
        Self { path: path.into(), reason, is_for_tests: false, keeps_exports: true }
    }
}

/// Some files that another one loads without an import.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct Link {
    /// Why it loads them.
    pub reason: LoadReason,
    /// From the root.
    pub files: Vec<String>,
}

/// Why a file is loaded. It displays as the rest of a sentence that the file's path begins. In a [`Link`], the path of the
/// loading file ends that sentence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields' names say it")]
pub enum LoadReason {
    /// A field of a manifest leads to it.
    Field { field: String, manifest: String },
    /// A package's script names it.
    Script { name: String, manifest: String },
    /// This workflow, config or other document names it.
    Document(String),
    /// A string in the loading file names it.
    NamedByString,
    /// The framework of this name loads it for where it is.
    Framework(String),
    /// This excluded file imports it.
    ExcludedImporter(String),
    /// A convention of its language, in that language's words, such as "is a migration".
    Convention(String),
}

impl fmt::Display for LoadReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field { field, manifest } => write!(formatter, "is in `{field}` of {manifest}"),
            Self::Script { name, manifest } => write!(formatter, "is named by the script `{name}` of {manifest}"),
            Self::Document(document) => write!(formatter, "is named in {document}"),
            Self::NamedByString => formatter.write_str("is named by a string in"),
            Self::Framework(name) => write!(formatter, "is loaded by {name} for where it is"),
            Self::ExcludedImporter(importer) => write!(formatter, "is imported by {importer}, which is excluded"),
            Self::Convention(words) => formatter.write_str(words),
        }
    }
}
