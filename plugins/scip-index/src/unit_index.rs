//! One project's part of the index, as it is cached: free of paths, and ready to merge.

use std::collections::BTreeSet;

use probe_js_syntax::Dialect;
use probe_sdk::prelude::*;
use probe_sdk::{Scratch, path, text};
use protobuf::Message;
use scip::types::{Document, Index, PositionEncoding};

use crate::job::Job;
use crate::literals;

#[derive(Serialize, Deserialize)]
pub(crate) struct UnitIndex {
    /// Sorted by path.
    pub(crate) documents: Vec<IndexedFile>,
    /// The exceptions that cut a file's occurrences short.
    pub(crate) crashes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct IndexedFile {
    pub(crate) path: String,
    /// The file's own symbol, with which the symbols that it declares begin.
    pub(crate) symbol: String,
    /// The members of literals that can be told without their counters, each with its symbol here.
    pub(crate) joinable: Vec<(String, String)>,
    /// The symbols that the indexer gave to more than one property, as it does in an import cycle. Sorted.
    pub(crate) ambiguous: Vec<String>,
    /// The encoded SCIP document.
    pub(crate) bytes: Vec<u8>,
}

impl UnitIndex {
    pub(crate) fn new(index: Index, job: &Job, scratch: &Scratch, crashes: Vec<String>) -> Result<Self, ProbeError> {
        let mut seen = BTreeSet::new();
        let is_wanted = |document: &Document| {
            job.files.binary_search(&document.relative_path).is_ok() && seen.insert(document.relative_path.clone())
        };
        let convert = |mut document: Document| {
            let extension = path::extension(&document.relative_path).to_owned();
            document.language = language(&extension).to_owned();
            document.position_encoding = PositionEncoding::UTF16CodeUnitOffsetFromLineStart.into();
            let documentation = document.symbols.iter_mut().flat_map(|symbol| &mut symbol.documentation);
            // The type of an imported namespace prints with its absolute path.
            documentation
                .filter(|text| text.contains("(\"/"))
                .for_each(|text| *text = scratch.relativize(text).replace("import(\"/", "import(\""));

            let source = text::decode(scratch.read(&document.relative_path)?);
            let symbol = document.occurrences.first().map(|occurrence| occurrence.symbol.clone()).unwrap_or_default();
            // A declaration that a crash left out could be the one that another project means.
            let joinable = if crashes.is_empty() {
                literals::joinable(&document, &symbol, &source, Dialect::of_extension(&extension))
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

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("an index serialises")
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, ProbeError> {
        postcard::from_bytes(bytes).map_err(corrupt)
    }
}

pub(crate) fn encode(message: &impl Message) -> Result<Vec<u8>, ProbeError> {
    message.write_to_bytes().map_err(corrupt)
}

pub(crate) fn corrupt(error: impl std::fmt::Display) -> ProbeError {
    ProbeError::failed(
        "corrupt-index",
        format!("a part of the index cannot be processed: {error}; run `probe rebuild`"),
    )
}

/// The name in SCIP's list of languages.
fn language(extension: &str) -> &'static str {
    match extension {
        "tsx" => "TypeScriptReact",
        "jsx" => "JavaScriptReact",
        "ts" | "mts" | "cts" => "TypeScript",
        _ => "JavaScript",
    }
}
