use std::collections::{BTreeMap, BTreeSet};

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Kind, is_default, repository_path};
use crate::prelude::*;

/// What each locked package depends on.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
pub struct Lockfiles {
    /// In any fixed order.
    #[garde(dive)]
    pub lockfiles: Vec<Lockfile>,
    /// For each manifest, the dependencies that nothing pins.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[garde(skip)]
    pub unlocked: BTreeMap<String, BTreeSet<String>>,
}

impl Fact for Lockfiles {
    const KIND: Kind = Kind::of::<Self>("lockfiles");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.lockfiles.is_empty() && self.unlocked.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.lockfiles.extend(other.lockfiles.iter().cloned());
        self.unlocked.extend(other.unlocked.clone());
    }
}

/// One file that pins versions.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Lockfile {
    /// From the root.
    #[garde(custom(repository_path))]
    pub path: String,
    /// What it installs.
    pub packages: Vec<LockedPackage>,
    /// Those that the repository's manifests ask for.
    pub direct: Vec<DirectDependency>,
    /// It lists what is installed, but not which package needs which.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_flat: bool,
}

/// One version of a package from outside the repository.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct LockedPackage {
    /// As its registry has it.
    pub name: String,
    /// As locked.
    pub version: String,
    /// The names that it is imported by, in any case, if that is not its name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modules: Vec<String>,
    /// The indices of the packages that it needs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<usize>,
}

impl LockedPackage {
    /// A package that needs those at the indices `needs`.
    pub fn new(name: impl Into<String>, version: impl Into<String>, needs: Vec<usize>) -> Self {
        Self { name: name.into(), version: version.into(), modules: Vec::new(), needs }
    }
}

/// A manifest's dependency on a locked package.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct DirectDependency {
    /// The file that declares it.
    pub manifest: String,
    /// The index of the package.
    pub package: usize,
    /// The name that it is imported by, if the manifest gives it another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
    /// The manifest asks for it only for development.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_for_development: bool,
}

impl DirectDependency {
    /// The dependency of `manifest` on the package at the index `package`.
    pub fn new(manifest: impl Into<String>, package: usize) -> Self {
        Self { manifest: manifest.into(), package, alias: None, is_for_development: false }
    }
}
