//! One project's part of the index, as it is cached: free of paths, and ready to merge.

use std::collections::BTreeSet;

use probe_sdk::prelude::*;
use probe_sdk::{Scratch, path, text};
use scip::types::{Document, Index};

use super::job::Job;
use super::{fitting, literals};
use crate::scip_index::artifact::{self, corrupt, encode};
use crate::syntax::Dialect;

#[derive(Serialize, Deserialize)]
pub(super) struct UnitIndex {
    /// Sorted by path.
    pub(super) documents: Vec<IndexedFile>,
    /// The exceptions that cut a file's occurrences short.
    pub(super) crashes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct IndexedFile {
    pub(super) path: String,
    /// The file's own symbol, with which the symbols that it declares begin.
    pub(super) symbol: String,
    /// The members of literals that can be told without their counters, each with its symbol here.
    pub(super) joinable: Vec<(String, String)>,
    /// The symbols that the indexer gave to more than one property, as it does in an import cycle. Sorted.
    pub(super) ambiguous: Vec<String>,
    /// The encoded SCIP document.
    pub(super) bytes: Vec<u8>,
}

impl UnitIndex {
    pub(super) fn new(
        mut index: Index,
        job: &Job<'_>,
        scratch: &Scratch,
        crashes: Vec<String>,
    ) -> Result<Self, ProbeError> {
        // On Windows, the indexer writes paths with backslashes.
        for document in index.documents.iter_mut().filter(|_| cfg!(windows)) {
            document.relative_path = document.relative_path.replace('\\', "/");
        }
        let mut seen = BTreeSet::new();
        let is_wanted = |document: &Document| {
            job.scope.files.binary_search(&document.relative_path).is_ok()
                && seen.insert(document.relative_path.clone())
        };
        let convert = |Document { relative_path, occurrences, symbols, .. }: Document| {
            let mut document = Document { occurrences, symbols, ..artifact::document(&relative_path) };
            let source = text::decode(scratch.read(&document.relative_path)?);
            fitting::fit_to_store(&mut document, &source, scratch);

            let symbol = document.occurrences.first().map(|occurrence| occurrence.symbol.clone()).unwrap_or_default();
            // A declaration that a crash left out could be the one that another project means.
            let joinable = if crashes.is_empty() {
                literals::joinable(&document, &symbol, &source, Dialect::of_extension(path::extension(&relative_path)))
            } else {
                Vec::new()
            };
            Ok(IndexedFile {
                ambiguous: literals::ambiguous(&document),
                bytes: encode(&document)?,
                path: document.relative_path,
                symbol,
                joinable,
            })
        };
        let mut documents =
            index.documents.into_iter().filter(is_wanted).map(convert).collect::<Result<Vec<_>, ProbeError>>()?;
        documents.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(Self { documents, crashes })
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("an index serialises")
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self, ProbeError> {
        postcard::from_bytes(bytes).map_err(corrupt)
    }
}
