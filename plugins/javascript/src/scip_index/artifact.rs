//! The file index.scip, and what both indexers put in it alike.

use std::collections::{BTreeMap, BTreeSet};

use probe_scip::Converted;
use probe_sdk::{ProbeError, Scratch, path};
use protobuf::{CodedOutputStream, Message};
use scip::types::{Document, Index, Metadata, PositionEncoding, SymbolInformation, TextEncoding, ToolInfo};

use super::adapter::ScriptAdapter;

/// The number of `documents` in SCIP's `Index` message.
const DOCUMENTS_FIELD: u32 = 2;

/// What an indexer found.
pub(crate) struct Parts {
    /// Sorted by path.
    pub(crate) documents: Vec<Finished>,
    pub(crate) external_symbols: Vec<SymbolInformation>,
    /// By the file that declares them, the members whose uses elsewhere could not be joined to them.
    pub(crate) incomplete: BTreeMap<String, BTreeSet<String>>,
}

/// One file's part of the artifact, and of the symbols.
pub(crate) struct Finished {
    encoded: Vec<u8>,
    pub(crate) converted: Converted,
}

impl Finished {
    /// Converting a document while it is in memory costs a fraction of decoding it from the artifact.
    pub(crate) fn new(document: &Document, adapter: &ScriptAdapter<'_>) -> Result<Self, ProbeError> {
        Ok(Self { encoded: encode(document)?, converted: adapter.convert(document)? })
    }
}

pub(crate) fn assemble(tool: ToolInfo, project_root: &str, parts: &Parts) -> Result<Vec<u8>, ProbeError> {
    let metadata = Metadata {
        tool_info: Some(tool).into(),
        project_root: project_root.to_owned(),
        text_document_encoding: TextEncoding::UTF8.into(),
        ..Metadata::default()
    };
    let start = encode(&Index { metadata: Some(metadata).into(), ..Index::default() })?;
    let end = encode(&Index { external_symbols: parts.external_symbols.clone(), ..Index::default() })?;
    let documents = parts.documents.iter().map(|document| &document.encoded);
    let length = start.len() + documents.clone().map(|document| document.len() + 8).sum::<usize>() + end.len();
    let mut bytes = Vec::with_capacity(length);
    bytes.extend(start);
    let mut stream = CodedOutputStream::vec(&mut bytes);
    for document in documents {
        stream.write_bytes(DOCUMENTS_FIELD, document).map_err(corrupt)?;
    }
    stream.flush().map_err(corrupt)?;
    drop(stream);
    bytes.extend(end);
    Ok(bytes)
}

/// A file's document, without occurrences and symbols.
pub(crate) fn document(file: &str) -> Document {
    // The names in SCIP's list of languages, which lacks Astro.
    let language = match path::extension(file) {
        "ts" | "mts" | "cts" => "TypeScript",
        "tsx" => "TypeScriptReact",
        "jsx" => "JavaScriptReact",
        "vue" => "Vue",
        "svelte" => "Svelte",
        "astro" => "Astro",
        _ => "JavaScript",
    };
    Document {
        relative_path: file.to_owned(),
        language: language.to_owned(),
        position_encoding: PositionEncoding::UTF16CodeUnitOffsetFromLineStart.into(),
        ..Document::default()
    }
}

/// The type of an imported namespace prints with its absolute path. `None` if the signature has none.
pub(crate) fn relative_signature(signature: &str, copy: &Scratch) -> Option<String> {
    (signature.contains("(\"/") || (cfg!(windows) && signature.contains(":/")))
        .then(|| copy.relativize(signature).replace("import(\"/", "import(\""))
}

/// SCIP leaves out the last line where it is the first.
pub(crate) fn range(&[line, column, last_line, end]: &[i32; 4]) -> Vec<i32> {
    if line == last_line { vec![line, column, end] } else { vec![line, column, last_line, end] }
}

/// A signature as the first text of a symbol's documentation.
pub(crate) fn fenced(signature: &str) -> String {
    format!("```ts\n{signature}\n```")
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
