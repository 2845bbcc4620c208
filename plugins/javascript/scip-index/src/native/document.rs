//! One file's part of the index, as the indexer reports it and as it is cached.
//!
//! The fields are documented in indexer/types.d.ts. It names files by their paths and not by their
//! packages, so a package's new version needs no new documents.

use std::borrow::Cow;

use probe_sdk::prelude::*;
use probe_sdk::{Scratch, secrets};

use super::plan::COPY_MARK;
use crate::artifact::{corrupt, relative_signature};

#[derive(Serialize, Deserialize)]
pub(super) struct Document<'a> {
    #[serde(borrow)]
    pub(super) symbols: Vec<Symbol<'a>>,
    pub(super) references: Vec<i32>,
    #[serde(borrow)]
    pub(super) definitions: Vec<Definition<'a>>,
    pub(super) unnamed: Vec<(String, String)>,
    pub(super) faults: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Symbol<'a> {
    /// Empty if `name` is the whole symbol.
    #[serde(borrow, default)]
    pub(super) file: Cow<'a, str>,
    #[serde(borrow)]
    pub(super) name: Cow<'a, str>,
    pub(super) deprecated: Option<String>,
    #[serde(borrow)]
    pub(super) external: Option<Description<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Definition<'a> {
    pub(super) symbol: usize,
    pub(super) range: [i32; 4],
    pub(super) enclosing_range: [i32; 4],
    #[serde(borrow)]
    pub(super) description: Description<'a>,
    pub(super) implements: Vec<(usize, bool)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Description<'a> {
    #[serde(borrow)]
    pub(super) kind: Cow<'a, str>,
    #[serde(borrow)]
    pub(super) display_name: Cow<'a, str>,
    #[serde(borrow)]
    pub(super) signature: Cow<'a, str>,
    #[serde(borrow)]
    pub(super) comment: Cow<'a, str>,
}

impl<'a> Document<'a> {
    /// Removes the paths of the temporary copy, which differ from run to run, and masks secrets, which the type of a
    /// constant would repeat.
    pub(super) fn fit_to_store(mut self, copy: &Scratch) -> Self {
        for definition in &mut self.definitions {
            if let Some(relative) = relative_signature(&definition.description.signature, copy) {
                definition.description.signature = relative.replace(&format!("{COPY_MARK}\")"), "\")").into();
            }
        }
        let external = self.symbols.iter_mut().filter_map(|symbol| symbol.external.as_mut());
        for description in self.definitions.iter_mut().map(|definition| &mut definition.description).chain(external) {
            for text in [&mut description.signature, &mut description.comment] {
                if let Cow::Owned(masked) = secrets::mask(text) {
                    *text = masked.into();
                }
            }
        }
        self.faults = self.faults.iter().map(|fault| copy.relativize(fault)).collect();
        self
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a document serialises")
    }

    pub(super) fn from_bytes(bytes: &'a [u8]) -> Result<Self, ProbeError> {
        postcard::from_bytes(bytes).map_err(corrupt)
    }
}
