//! Kinds of fact: what probes provide, and what commands and other probes read without knowing who provides it.
//!
//! A probe declares a kind with [`ProbeInfo::provides`](crate::ProbeInfo::provides), and hands it over as a value: either its
//! slice is that very type, or it calls [`Outcome::provide`](crate::Outcome::provide).
//!
//! Later versions add fields and variants, so end a struct literal with `..Default::default()`, and match with a wildcard.

/// The binary form of a kind that derives borsh's traits. It is compiled here, and not again in each crate that reads the kind.
macro_rules! stored_with_borsh {
    () => {
        #[inline(never)]
        fn to_bytes(&self) -> Vec<u8> {
            crate::file_id::with_table(|| borsh::to_vec(self)).expect("a vector takes any bytes")
        }

        #[inline(never)]
        fn from_bytes(bytes: &[u8]) -> std::io::Result<Self> {
            crate::file_id::with_table(|| borsh::from_slice(bytes))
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
mod mentions;
mod name_uses;
mod names;
mod owners;
mod packages;
mod scripts;
mod secrets;
pub mod symbols;
mod tasks;
mod tests;
mod usage;

use std::any::TypeId;
use std::io;
use std::sync::Arc;

use garde::Validate;

pub use self::cycles::{Cycle, Cycles};
pub use self::declarations::{Declaration, DeclarationKind, Declarations, FileDeclarations, Outlined};
pub use self::entry_points::{CodeFile, Codebase, Entry, EntryPoints, Link, LoadReason, LoneDeclaration};
pub use self::imports::{Edge, EdgeKind, File, IMPORT_CYCLE, Imports, Resolution, UNRESOLVED_IMPORT, UnresolvedReason};
pub use self::influences::{Influence, Influences};
pub use self::inventory::{Evidence, Generated, GeneratedFile, GeneratorScript, LanguageSize, LanguageSizes};
pub use self::loading::{HarmlessFile, ImportPlace, LoadEffects, Loading};
pub use self::lockfiles::{DirectDependency, LockedPackage, Lockfile, Lockfiles};
pub use self::mentions::{Fit, NameMentions, NameSet, PathMention, PathMentions};
pub use self::name_uses::{NameUses, UsedFile, UsedName};
pub use self::names::{
    Alias, Export, ExportKind, FileExports, ImportUse, LocalName, MISSING_EXPORT, NEW_NAME, Names, Origin,
};
pub use self::owners::{OwnerMatcher, OwnerRule, Owners};
pub use self::packages::{Dependency, EntryPoint, Package, Packages};
pub use self::scripts::{PackageScripts, Script, Scripts};
pub use self::secrets::{Secret, Secrets};
pub use self::symbols::Symbols;
pub use self::tasks::{Job, Jobs, Task, TaskPurpose, Tasks};
pub use self::tests::{Suite, Tests};
pub use self::usage::{KeptFile, UnusedExport, UnusedFile, Usage, UsedBy};
use crate::PositionVisitor;
use crate::host::{AnyValue, ProvidedFacts, positions};

/// A type of fact that any number of probes may provide. Read it with [`Context::all`](crate::Context::all).
pub trait Fact: Clone + Default + Validate<Context = ()> + Send + Sync + 'static {
    /// Stands for the type in a [`ProbeInfo`](crate::ProbeInfo).
    const KIND: Kind;

    /// Whether it says nothing, so that merging it would change nothing.
    fn is_empty(&self) -> bool;

    /// Adds what another provider says. Providers are merged in the order of their ids.
    fn merge(&mut self, other: &Self);

    /// Its form in the cache. Equal facts must give equal bytes, and only the same code reads them back.
    fn to_bytes(&self) -> Vec<u8>;

    /// The reverse of [`to_bytes`](Self::to_bytes).
    fn from_bytes(bytes: &[u8]) -> io::Result<Self>;

    /// Shows `visitor` each line and column. A kind whose providers [follow moves](crate::ProbeInfo::follows_moves) must show all.
    fn positions(&mut self, _visitor: &mut PositionVisitor) {}
}

/// The name of a type of [`Fact`].
#[derive(Debug, Clone, Copy)]
pub struct Kind {
    name: &'static str,
    pub(crate) type_id: fn() -> TypeId,
    /// Takes a value of the kind's type, which nothing else holds yet.
    pub(crate) encode: fn(&mut AnyValue) -> Result<ProvidedFacts, garde::Report>,
    /// Takes the shape and the positions.
    pub(crate) decode: fn(&[u8], &[u8]) -> io::Result<AnyValue>,
}

impl Kind {
    /// The kind of `F`. Its `name` must be unique among the kinds in a program.
    pub const fn of<F: Fact>(name: &'static str) -> Self {
        Self {
            name,
            type_id: TypeId::of::<F>,
            encode: encode::<F>,
            decode: |shape, positions| Ok(Arc::new(decode::<F>(shape, positions)?)),
        }
    }

    /// Such as `imports`.
    pub const fn name(&self) -> &'static str {
        self.name
    }
}

fn encode<F: Fact>(value: &mut AnyValue) -> Result<ProvidedFacts, garde::Report> {
    let facts: &mut F =
        Arc::get_mut(value).and_then(|value| value.downcast_mut()).expect("it is unshared, and of this kind");
    facts.validate()?;
    let taken = positions::take(|visitor| facts.positions(visitor));
    let encoded = ProvidedFacts { kind: F::KIND.name, shape: facts.to_bytes(), positions: positions::to_bytes(&taken) };
    positions::restore(taken, |visitor| facts.positions(visitor));
    Ok(encoded)
}

pub(crate) fn decode<F: Fact>(shape: &[u8], positions: &[u8]) -> io::Result<F> {
    let mut facts = F::from_bytes(shape)?;
    positions::restore(positions::from_bytes(positions), |visitor| facts.positions(visitor));
    Ok(facts)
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
