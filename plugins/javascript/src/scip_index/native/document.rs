//! One file's part of the index, as the indexer reports it and as it is cached.
//!
//! The fields are documented in indexer/types.d.ts. It names files by their paths and not by their
//! packages, so a package's new version needs no new documents.

use std::borrow::Cow;

use probe_sdk::prelude::*;
use probe_sdk::{Scratch, secrets, text};

use super::plan::COPY_MARK;
use crate::scip_index::artifact::{corrupt, relative_signature};
use crate::scip_index::lines::CompilerLines;
use crate::scip_index::signatures::{Written, without_strings};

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
    /// Removes the paths of the temporary copy, which differ from run to run, and the values of strings. `file` is the
    /// document's file in that copy.
    pub(super) fn fit_to_store(mut self, copy: &Scratch, file: &str, written: &Written) -> Result<Self, ProbeError> {
        let source = text::decode(copy.read(file)?);
        let lines = CompilerLines::of(&source);
        for (place, definition) in self.definitions.iter_mut().enumerate() {
            lines.correct(&mut definition.range);
            lines.correct(&mut definition.enclosing_range);
            let description = &mut definition.description;
            if let Some(relative) = relative_signature(&description.signature, copy) {
                description.signature = relative.replace(&format!("{COPY_MARK}\")"), "\")").into();
            }
            // The first is the file's own, and its string is the file's name.
            if place > 0 {
                description.signature = written.without_values(&description.signature).into();
            }
            mask(&mut description.comment);
        }
        for [_, range @ ..] in self.references.as_chunks_mut::<5>().0 {
            lines.correct(range);
        }
        for symbol in &mut self.symbols {
            if let Some(reason) = &mut symbol.deprecated {
                *reason = secrets::mask(reason).into_owned();
            }
            if let Some(description) = &mut symbol.external {
                description.signature = without_strings(&description.signature, &description.display_name).into();
                mask(&mut description.comment);
            }
        }
        self.faults = self.faults.iter().map(|fault| copy.relativize(fault)).collect();
        Ok(self)
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a document serialises")
    }

    pub(super) fn from_bytes(bytes: &'a [u8]) -> Result<Self, ProbeError> {
        postcard::from_bytes(bytes).map_err(corrupt)
    }
}

fn mask(comment: &mut Cow<'_, str>) {
    if let Cow::Owned(masked) = secrets::mask(comment) {
        *comment = masked.into();
    }
}
