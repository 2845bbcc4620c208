use borsh::{BorshDeserialize, BorshSerialize};

use super::Kind;
use crate::prelude::*;

/// The named commands that packages' manifests define.
///
/// They are apart from [`Packages`](super::Packages), whose providers may have to read every source file first.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Scripts {
    /// In the order of their manifests.
    pub packages: Vec<PackageScripts>,
    /// A manifest was not seen in full, so a script of any name may be missing.
    pub is_incomplete: bool,
}

impl Fact for Scripts {
    const KIND: Kind = Kind::of::<Self>("scripts");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.packages.is_empty() && !self.is_incomplete
    }

    fn merge(&mut self, other: &Self) {
        self.packages.extend(other.packages.iter().cloned());
        self.is_incomplete |= other.is_incomplete;
    }
}

/// The scripts of one package.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct PackageScripts {
    /// The file that has them. They run in its folder.
    pub manifest: String,
    /// What to type before a script's name.
    pub runner: String,
    /// The command that installs the dependencies, if it is run in this folder.
    pub install: Option<String>,
    /// Sorted by name.
    pub scripts: Vec<Script>,
}

/// One script.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct Script {
    /// As the manifest has it.
    pub name: String,
    /// A line for the shell, with its credentials [masked](crate::secrets::mask_command).
    pub command: String,
    /// A person may want to run it, so it is no hook and no placeholder.
    pub is_for_people: bool,
}
