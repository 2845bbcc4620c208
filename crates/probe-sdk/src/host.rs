//! The engine's side of the contract. Probes must not use it: it changes without notice.

#![allow(missing_docs)]

mod comparison;
mod extractors;
pub mod positions;
mod registration;
mod results;

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub use comparison::{Consequence, Earlier, change, changed_file};
pub use extractors::{Extracted, ExtractorKey, RegisteredExtractor};
pub use inventory;
pub use probe_macros::code_digest;
pub use registration::{ConfigError, Produced, ProvidedFacts, Registration};
pub use results::{KindData, ProbeResult, SWITCHED_OFF, SharedValues, StoredFacts, StoredResult};
use serde::{Deserialize, Serialize};
use tree_sitter_language::LanguageFn;

use crate::{
    Anchor, BlindSpotKind, Command, Confidence, Context, Diagnostic, Digest, Finding, Grammar, IndexHealth, OnDisk,
    Output, Patch, PatchKind, ProbeError, ReadError, Rename, Select, Step, Tool, ToolVersion, Unit, UnitResult,
};

pub const FETCH_MISSING_OBJECTS: &str = "fetch it with `git fetch --refetch --no-filter origin`";

pub type ComputeUnit<'a> = dyn Fn(usize) -> Result<Vec<u8>, ProbeError> + Sync + 'a;
pub type ComputeBatch<'a> = dyn Fn(&[usize], usize) -> Vec<Result<Vec<u8>, ProbeError>> + Sync + 'a;
pub type FindInFile<'a> = dyn Fn(&str, &SharedSource) -> Vec<String> + Sync + 'a;
/// The digest of some files, and what was found in them.
pub type SearchedTree = (Digest, Vec<String>);

/// What stands behind a [`Context`]; the methods are documented there.
pub trait Host: Languages + Send {
    fn files(&self, select: &Select) -> Vec<&str>;
    fn is_in_run(&self, probe: &str) -> bool;
    fn links(&self) -> Vec<&str>;
    fn resolve(&self, path: &str) -> Option<&str>;
    fn is_ignored(&self, path: &str) -> bool;
    fn hidden(&self, select: &Select) -> Vec<Diagnostic>;
    fn read(&self, path: &str) -> Result<Vec<u8>, ReadError>;
    fn digest(&self, path: &str) -> Result<Digest, ReadError>;
    fn unlisted_files(&self, select: &Select) -> Vec<String>;
    fn excluded_files(&self, select: &Select) -> Vec<String>;
    fn unlisted_lookup(&self, path: &str) -> OnDisk;
    fn unlisted_children(&self, folder: &str) -> Vec<String>;
    fn unlisted_read(&self, path: &str) -> Result<Vec<u8>, ReadError>;
    fn unlisted_digest(&self, path: &str) -> Result<Digest, ReadError>;
    fn unlisted_tree_digest(&self, select: &Select) -> Digest;
    fn search_trees(&self, search: &str, selects: &[Select], find: &FindInFile<'_>) -> Vec<SearchedTree>;
    /// The probe gets the facts of `extractor` only through `borrower`, which may be the same.
    fn facts(&self, extractor: &ExtractorKey, borrower: &ExtractorKey) -> Box<dyn FactStore + '_>;
    fn required(&self) -> Vec<&str>;
    fn kind(&self, kind: &str) -> Result<Arc<KindData>, ProbeError>;

    fn comments(&self, path: &str, text: &str) -> Vec<std::ops::Range<usize>>;
    fn result(&self, probe: &str) -> Result<&ProbeResult, ProbeError>;
    fn declared_languages(&self) -> Vec<&'static crate::Language>;
    fn declared_tools(&self) -> Vec<Tool>;
    fn tool_version(&self, tool: &Tool) -> ToolVersion;
    fn is_tool_named(&self, tool: &Tool) -> bool;
    fn database(&self, tool: &Tool) -> BTreeMap<String, Digest>;
    fn exec(&self, command: &Command) -> Result<Output, ProbeError>;
    fn scratch(&self) -> Result<Box<dyn ScratchFolder>, ProbeError>;
    fn run_units(&self, units: &[Unit], compute: &ComputeUnit<'_>) -> Vec<UnitResult>;
    fn run_batch(&self, tool: &Tool, units: &[Unit], compute: &ComputeBatch<'_>) -> Vec<UnitResult>;
    fn progress(&self, message: &str);
    fn index_health(&self) -> Result<Vec<IndexHealth>, ProbeError>;
}

pub fn context(host: Arc<dyn Host>) -> Context {
    Context(host, None)
}

/// The steps back in history. Step 0 is the uncommitted work, and there is `None` past the last.
pub trait Past: Sync {
    fn step(&self, step: usize) -> Option<Step>;
    fn text_before(&self, commit: Option<&str>, file: &str) -> Option<String>;
}

pub fn step(commit: Option<String>, renames: Vec<(String, String)>, deleted: Vec<String>) -> Step {
    Step { commit, renames: renames.into_iter().map(|(from, to)| Rename { from, to }).collect(), deleted }
}

/// The patch that adds `entry`, as JSON, to the baseline in `target`.
pub fn acceptance(target: &str, digest: Option<Digest>, fingerprint: &str, entry: String) -> Patch {
    let anchor = Anchor::key(&["findings", fingerprint]);
    Patch { kind: PatchKind::Accept, target: target.to_owned(), anchor, replacement: entry, digest }
}

/// The place in a probe's table that a [`ProbeError`] blames.
#[derive(Debug, Clone)]
pub struct Setting {
    pub key: String,
    pub offset: Option<usize>,
    pub names_a_missing_file: bool,
}

pub fn wrong_setting(error: &ProbeError) -> Option<&Setting> {
    error.setting.as_deref()
}

/// Parses with the limit on error recovery that probes have.
pub fn parse(language: &tree_sitter::Language, text: &str) -> Option<tree_sitter::Tree> {
    crate::source::parse(language, text)
}

/// The comments of a file whose language is not known, guessed line by line.
pub fn guess_comments(text: &str) -> Vec<std::ops::Range<usize>> {
    crate::silence::guess_comments(text)
}

pub trait Languages: Sync {
    fn language(&self, name: &str) -> tree_sitter::Language;
}

/// One extractor's cached facts, for the length of one call to [`Context::extract`].
pub trait FactStore: Sync {
    fn lookup(&self, path: &str) -> Result<FactLookup<'_>, ReadError>;
    fn source(&self, path: &str) -> Result<Arc<SharedSource>, ReadError>;
    /// The facts of the file for all the probes of the run. The first to ask calls `extract`, and the others wait for it.
    fn share(&self, path: &str, extract: &dyn Fn() -> Result<AnyValue, ReadError>) -> Result<AnyValue, ReadError>;
    fn keeps_facts(&self) -> bool;
    fn save(&self, source: Arc<SharedSource>, facts: Option<Vec<u8>>);
    fn finish(&self);
}

pub enum FactLookup<'a> {
    Cached(&'a [u8]),
    Missing(Arc<SharedSource>),
}

pub trait ScratchFolder: Send + Sync {
    fn path(&self) -> &Path;
    fn write(&self, path: &str, bytes: &[u8]) -> Result<(), ProbeError>;
    fn make_executable(&self, path: &str) -> Result<(), ProbeError>;
    fn read(&self, path: &str) -> Result<Vec<u8>, ProbeError>;
    fn mount(&self, path: &str) -> Result<(), ProbeError>;
    fn relativize(&self, text: &str) -> String;
}

pub type AnyValue = Arc<dyn Any + Send + Sync>;
type SlotKey = (TypeId, &'static str);

/// A file's text and what extractors have derived from it.
pub struct SharedSource {
    pub text: String,
    pub extension: String,
    pub digest: Digest,
    pub size: u64,
    slots: Mutex<Vec<(SlotKey, Arc<OnceLock<AnyValue>>)>>,
}

impl SharedSource {
    pub fn new(bytes: Vec<u8>, extension: &str, digest: Digest) -> Self {
        let size = bytes.len() as u64;
        let text = crate::text::decode(bytes);
        Self { text, extension: extension.to_owned(), digest, size, slots: Mutex::default() }
    }

    /// Whether it holds a parse that another probe could reuse.
    pub fn is_parsed(&self) -> bool {
        !self.slots.lock().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    pub(crate) fn slot(&self, key: SlotKey) -> Arc<OnceLock<AnyValue>> {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        let index = slots.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
            slots.push((key, Arc::default()));
            slots.len() - 1
        });
        slots[index].1.clone()
    }
}

/// An [`Outcome`](crate::Outcome) less its slice.
#[derive(Debug, Default)]
pub struct Report {
    pub summary: String,
    pub skipped: bool,
    pub confidence: Confidence,
    pub diagnostics: Vec<(Remark, Diagnostic)>,
    pub findings: Vec<Finding>,
    pub artifacts: Vec<(&'static str, Vec<u8>)>,
}

/// What a diagnostic means for the slice, from harmless to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Remark {
    Note,
    Gap,
    Omission,
    Error,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum ReadFault {
    #[error("no such file")]
    NotFound,
    #[error("the file is larger than {limit} bytes; raise max_file_bytes in probe.toml, or exclude it")]
    TooLarge { limit: u64 },
    #[error("the file cannot be read: {0}")]
    Unreadable(String),
    #[error("git lacks its content, as in a partial clone; {FETCH_MISSING_OBJECTS}")]
    MissingObject,
}

impl ReadFault {
    pub fn kind(&self) -> BlindSpotKind {
        match self {
            Self::TooLarge { .. } => BlindSpotKind::TooLarge,
            Self::MissingObject => BlindSpotKind::MissingObject,
            Self::NotFound | Self::Unreadable(_) => BlindSpotKind::Unreadable,
        }
    }

    pub fn at(self, path: &str) -> ReadError {
        ReadError { path: path.to_owned(), fault: self }
    }
}

#[derive(Clone, Copy)]
pub struct GrammarCode {
    pub lock: &'static str,
    pub libraries: &'static [(&'static str, &'static [u8])],
    pub linked: Option<LanguageFn>,
}

pub fn grammar_code(grammar: &Grammar) -> GrammarCode {
    grammar.code
}
