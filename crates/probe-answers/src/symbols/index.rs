//! Reads a SCIP index piecemeal. Decoding all of it would take many times longer than any answer.

use memchr::memmem::Finder;
use protobuf::CodedInputStream;
use rayon::prelude::*;
use scip::types::SymbolRole;

/// Field numbers in scip.proto.
const INDEX_DOCUMENTS: u32 = 2;
const DOCUMENT_PATH: u32 = 1;
const DOCUMENT_OCCURRENCES: u32 = 2;

pub(super) struct Index<'a> {
    /// Each document's path and bytes.
    documents: Vec<(&'a str, &'a [u8])>,
}

#[derive(Debug, Clone)]
pub(super) struct Occurrence<'a> {
    pub(super) path: &'a str,
    pub(super) symbol: String,
    /// From 0.
    pub(super) line: u32,
    /// In UTF-16 code units, from 0.
    pub(super) columns: std::ops::Range<u32>,
    pub(super) is_definition: bool,
}

impl<'a> Index<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        let named = |document| Some((str::from_utf8(fields(document, DOCUMENT_PATH).next()?).ok()?, document));
        Self { documents: fields(bytes, INDEX_DOCUMENTS).filter_map(named).collect() }
    }

    pub(super) fn has(&self, file: &str) -> bool {
        self.documents.iter().any(|(path, _)| *path == file)
    }

    /// The occurrences, in one file or in all, whose bytes hold `text`.
    pub(super) fn occurrences(&self, file: Option<&str>, text: &str) -> Vec<Occurrence<'a>> {
        let finder = Finder::new(text);
        let holds_text = |bytes: &&[u8]| finder.find(bytes).is_some();
        let chosen = self
            .documents
            .par_iter()
            .filter(|(path, bytes)| file.is_none_or(|file| file == *path) && holds_text(bytes));
        let decoded = chosen.flat_map_iter(|&(path, bytes)| {
            fields(bytes, DOCUMENT_OCCURRENCES).filter(holds_text).filter_map(move |bytes| decode(path, bytes))
        });
        decoded.collect()
    }
}

fn decode<'a>(path: &'a str, bytes: &[u8]) -> Option<Occurrence<'a>> {
    let decoded: scip::types::Occurrence = protobuf::Message::parse_from_bytes(bytes).ok()?;
    let (line, columns) = match decoded.range[..] {
        [line, start, end] => (line, start as u32..end as u32),
        [line, start, ..] => (line, start as u32..u32::MAX),
        _ => return None,
    };
    let is_definition = decoded.symbol_roles & SymbolRole::Definition as i32 != 0;
    Some(Occurrence { path, symbol: decoded.symbol, line: line as u32, columns, is_definition })
}

/// The values of a message's length-delimited fields that have this number.
fn fields(mut message: &[u8], number: u32) -> impl Iterator<Item = &[u8]> {
    const LENGTH_DELIMITED: u32 = 2;
    std::iter::from_fn(move || {
        loop {
            let mut stream = CodedInputStream::from_bytes(message);
            // SCIP's other fields are all varints.
            let (tag, value) = (stream.read_raw_tag_or_eof().ok()??, stream.read_raw_varint64().ok()?);
            let length = if tag & 7 == LENGTH_DELIMITED { value as usize } else { 0 };
            let content;
            (content, message) = message[stream.pos() as usize..].split_at_checked(length)?;
            if tag == number << 3 | LENGTH_DELIMITED {
                return Some(content);
            }
        }
    })
}
