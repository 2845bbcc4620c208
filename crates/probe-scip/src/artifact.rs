//! Joins encoded documents into the file of an index.

use probe_sdk::ProbeError;
use protobuf::{CodedOutputStream, Message};
use scip::types::{Index, Metadata, SymbolInformation, TextEncoding, ToolInfo};

/// The number of `documents` in SCIP's `Index` message.
const DOCUMENTS_FIELD: u32 = 2;

/// `tool` is the indexer's name and version. The `documents` are sorted by path.
pub fn assemble(
    (name, version): (&str, &str),
    project_root: &str,
    documents: &[&[u8]],
    external_symbols: &[SymbolInformation],
) -> Result<Vec<u8>, ProbeError> {
    let metadata = Metadata {
        tool_info: Some(ToolInfo { name: name.to_owned(), version: version.to_owned(), ..ToolInfo::default() }).into(),
        project_root: project_root.to_owned(),
        text_document_encoding: TextEncoding::UTF8.into(),
        ..Metadata::default()
    };
    let start = encode(&Index { metadata: Some(metadata).into(), ..Index::default() })?;
    let end = encode(&Index { external_symbols: external_symbols.to_vec(), ..Index::default() })?;
    let length = start.len() + documents.iter().map(|document| document.len() + 8).sum::<usize>() + end.len();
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

/// SCIP leaves out the last line where it is the first.
pub fn range(&[line, column, last_line, end]: &[i32; 4]) -> Vec<i32> {
    if line == last_line { vec![line, column, end] } else { vec![line, column, last_line, end] }
}

/// Any part of an index.
pub fn encode(message: &impl Message) -> Result<Vec<u8>, ProbeError> {
    message.write_to_bytes().map_err(corrupt)
}

/// The error for a part that cannot be encoded or decoded.
pub fn corrupt(error: impl std::fmt::Display) -> ProbeError {
    ProbeError::failed(
        "corrupt-index",
        format!("a part of the index cannot be processed: {error}; run `probe rebuild`"),
    )
}
