//! Kinds of fact: what probes provide, and what commands and other probes read without knowing who provides it.
//!
//! A probe declares a kind with [`ProbeInfo::provides`](crate::ProbeInfo::provides), and its slice must then read as that
//! kind's type. The slice may be that very type, or a struct with its fields and more. So one probe can provide several
//! kinds whose fields have different names.
//!
//! Later versions add fields and variants, so build these types from their constructors or from `Default`, and match
//! them with a wildcard.

/// The default [`Fact::from_json`] is compiled again in each crate that reads the fact, which costs build time and size.
macro_rules! compile_parser_here {
    () => {
        #[inline(never)]
        fn from_json(json: &[u8]) -> serde_json::Result<Self> {
            serde_json::from_slice(json)
        }
    };
}

mod cycles;
mod declarations;
mod entry_points;
mod imports;
mod influences;
mod inventory;
mod loading;
mod lockfiles;
mod name_uses;
mod names;
mod owners;
mod packages;
mod secrets;
mod symbols;
mod tasks;
mod tests;
mod usage;

use serde::de::DeserializeOwned;

pub use self::cycles::{Cycle, Cycles};
pub use self::declarations::{Declaration, DeclarationKind, Declarations, FileDeclarations, Outlined};
pub use self::entry_points::{CodeFile, Codebase, Entry, EntryPoints, Link, LoadReason};
pub use self::imports::{Edge, EdgeKind, File, IMPORT_CYCLE, Imports, Resolution, UNRESOLVED_IMPORT, UnresolvedReason};
pub use self::influences::{Influence, Influences};
pub use self::inventory::{Generated, GeneratedFile, GeneratorScript, LanguageSize, LanguageSizes};
pub use self::loading::{HarmlessFile, ImportPlace, LoadEffects, Loading};
pub use self::lockfiles::{DirectDependency, LockedPackage, Lockfile, Lockfiles};
pub use self::name_uses::{NameUses, UsedFile, UsedName};
pub use self::names::{Alias, Export, ExportKind, FileExports, ImportUse, LocalName, Names, Origin};
pub use self::owners::{OwnerMatcher, OwnerRule, Owners};
pub use self::packages::{Dependency, EntryPoint, Package, Packages};
pub use self::secrets::{Secret, Secrets};
pub use self::symbols::{IncompleteReferences, NotIndexed, SymbolNaming, Symbols};
pub use self::tasks::{Job, Jobs, Task, TaskPurpose, Tasks};
pub use self::tests::{Suite, Tests};
pub use self::usage::{KeptFile, UnusedExport, UnusedFile, Usage, UsedBy};

/// A type of fact that any number of probes may provide. Read it with [`Context::all`](crate::Context::all).
pub trait Fact: Clone + Default + DeserializeOwned + Send + Sync + 'static {
    /// Stands for the type in a [`ProbeInfo`](crate::ProbeInfo).
    const KIND: Kind;

    /// Whether it says nothing, so that merging it would change nothing.
    fn is_empty(&self) -> bool;

    /// Adds what another provider says. Providers are merged in the order of their ids.
    fn merge(&mut self, other: &Self);

    #[doc(hidden)]
    fn from_json(json: &[u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(json)
    }
}

/// The name of a type of [`Fact`].
#[derive(Debug, Clone, Copy)]
pub struct Kind {
    name: &'static str,
    pub(crate) check: fn(&[u8]) -> serde_json::Result<()>,
}

impl Kind {
    /// The kind of `F`. Its `name` must be unique among the kinds in a program.
    pub const fn of<F: Fact>(name: &'static str) -> Self {
        Self { name, check: |json| F::from_json(json).map(drop) }
    }

    /// Such as `imports`.
    pub const fn name(&self) -> &'static str {
        self.name
    }
}

/// Checks that a path is relative to the root and normalised: `#[garde(custom(repository_path))]`.
pub fn repository_path(path: &str, _: &()) -> garde::Result {
    let is_normal = path.as_bytes().split(|&byte| byte == b'/').all(|name| !matches!(name, b"" | b"." | b".."));
    check(is_normal, "not a normalised path inside the repository")
}

/// A validation result, for `#[garde(custom(...))]`.
pub fn check(holds: bool, otherwise: &'static str) -> garde::Result {
    if holds { Ok(()) } else { Err(garde::Error::new(otherwise)) }
}

/// For `#[serde(skip_serializing_if = "is_default")]`.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
