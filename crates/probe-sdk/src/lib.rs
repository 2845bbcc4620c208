//! The contract between a probe and the engine.
//!
//! A [`Probe`] is a pure function from a snapshot of a repository to a typed slice and findings.
//! It reads only through its [`Context`], which records every answer it gives. That record is the
//! cache key, so a probe is cached correctly without any code for it.
//!
//! ```
//! use probe_sdk::prelude::*;
//!
//! #[derive(Serialize, Deserialize, JsonSchema, Validate)]
//! struct Readmes {
//!     #[garde(skip)]
//!     count: usize,
//! }
//!
//! struct CountReadmes;
//!
//! impl Probe for CountReadmes {
//!     const INFO: ProbeInfo = ProbeInfo::new("readmes", "a", "Counts the README files");
//!     type Config = NoConfig;
//!     type Slice = Readmes;
//!
//!     fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Readmes>, ProbeError> {
//!         let count = cx.files(&Select::names(["README.md"])).len();
//!         Ok(Outcome::new(Readmes { count }))
//!     }
//! }
//!
//! register!(CountReadmes);
//! ```

#![warn(missing_docs)]

mod blind_spot;
mod change;
mod context;
mod digest;
pub mod facts;
mod file_id;
mod finding;
mod globs;
mod grammar;
mod hashed_path;
mod health;
#[doc(hidden)]
pub mod host;
mod language;
pub mod launch;
pub mod mentions;
mod named_files;
mod outcome;
mod outline;
pub mod parts;
pub mod path;
mod probe;
mod repair;
mod scratch;
pub mod secrets;
mod select;
mod silence;
mod source;
pub mod text;
mod tool;
mod tooling;
mod unit;
mod unlisted;
mod withheld;

pub use blind_spot::{BlindScope, BlindSpot, BlindSpotKind};
pub use change::{Change, ChangedFile, Impact};
pub use context::{Context, ReadError};
pub use digest::{Digest, Hasher};
pub use file_id::FileId;
pub use finding::{CycleEdge, Finding, Rule, Severity};
pub use garde;
pub use globs::Globs;
pub use grammar::Grammar;
pub use hashed_path::{HashedPath, Vocabulary};
pub use health::{Freshness, IndexHealth, StaleKind, StaleReason};
pub use host::positions::PositionVisitor;
pub use language::{
    DeleteExports, Deletion, DropExport, FindComments, FindEmbedded, Highlight, Highlighter, Language, Role,
};
pub use named_files::NamedFiles;
pub use outcome::{Confidence, Diagnostic, Outcome, ProbeError, Status};
pub use outline::Outline;
pub use probe::{NoConfig, Probe, ProbeInfo};
pub use rayon;
pub use repair::{Anchor, History, Moves, Patch, PatchKind, Rename, Repair, Step, Successors};
pub use schemars;
pub use scratch::Scratch;
pub use select::Select;
pub use serde;
pub use serde_json;
pub use silence::Silences;
pub use source::{Extractor, Source};
pub use tool::{Command, Database, Output, PinnedWheel, Program, Tool, ToolVersion};
pub use tooling::{Generator, Runs, Tooling};
pub use tree_sitter;
pub use unit::{Unit, UnitResult};
pub use unlisted::{OnDisk, Unlisted};
pub use withheld::{Excerpt, Withheld};

/// What nearly every probe needs. The derives also want `serde`, `schemars` and `garde` among the
/// crate's own dependencies.
pub mod prelude {
    pub use garde::Validate;
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};

    pub use crate::facts::Fact;
    pub use crate::{
        Confidence, Context, Diagnostic, Extractor, FileId, Finding, NoConfig, Outcome, PositionVisitor, Probe,
        ProbeError, ProbeInfo, ReadError, Rule, Select, Severity, Source, register, register_extractor,
    };
}

/// Makes a [`Probe`] known to every `probe` binary that links its crate.
///
/// It also records a digest of the crate's files and dependencies, so that changing the probe's
/// code invalidates its cached results.
#[macro_export]
macro_rules! register {
    ($probe:ty) => {
        $crate::host::inventory::submit! {
            $crate::host::Registration::new::<$probe>(env!("CARGO_PKG_NAME"), $crate::host::code_digest!())
        }
    };
}

/// Lets the engine run an [`Extractor`] by itself, which must implement `Deserialize` too.
///
/// After an edit, the engine then extracts from the edited file first. If its facts are what they were, a probe that read the
/// file in no other way does not run again. Facts are compared as they serialise, so the probe must use no field that is skipped.
#[macro_export]
macro_rules! register_extractor {
    ($extractor:ty) => {
        $crate::host::inventory::submit! { $crate::host::RegisteredExtractor::new::<$extractor>() }
    };
}
