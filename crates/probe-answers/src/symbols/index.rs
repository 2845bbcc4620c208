//! Reads a SCIP index piecemeal. Decoding all of it would take many times longer than any answer.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::AhoCorasick;
use memchr::memmem::Finder;
use probe_sdk::path;
use protobuf::{CodedInputStream, Message};
use rayon::prelude::*;
use scip::types::{SymbolInformation, SymbolRole};

/// Field numbers in scip.proto.
const INDEX_DOCUMENTS: u32 = 2;
const DOCUMENT_PATH: u32 = 1;
const DOCUMENT_OCCURRENCES: u32 = 2;
const DOCUMENT_SYMBOLS: u32 = 3;
const OCCURRENCE_RANGE: u32 = 1;
const INFORMATION_SYMBOL: u32 = 1;

/// How many bytes at the end of a symbol are searched for.
const SEARCHED_ENDING: usize = 24;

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
    /// For a definition, the last line of all of it, if the indexer tells.
    pub(super) last_line: Option<u32>,
}

/// Whether the symbol means something only within one file.
pub(super) fn is_local(symbol: &str) -> bool {
    symbol.starts_with("local ")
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
        self.occurrences_where(file, |bytes| finder.find(bytes).is_some())
    }

    /// The occurrences of any of `symbols`, none of which is local, in one pass.
    pub(super) fn occurrences_of(&self, symbols: &BTreeSet<&str>) -> Vec<Occurrence<'a>> {
        if symbols.is_empty() {
            return Vec::new();
        }
        // Symbols start alike, which would slow the search.
        let endings = symbols.iter().map(|symbol| &symbol.as_bytes()[symbol.len().saturating_sub(SEARCHED_ENDING)..]);
        let Ok(finder) = AhoCorasick::new(endings) else { return Vec::new() };
        let mut found = self.occurrences_where(None, |bytes| finder.is_match(bytes));
        found.retain(|occurrence| symbols.contains(occurrence.symbol.as_str()));
        found
    }

    /// The definitions of `symbols`, none of which is local. One that names its file is looked for only in files of that name.
    pub(super) fn definitions_of(&self, symbols: &BTreeSet<&str>) -> Vec<Occurrence<'a>> {
        let mut by_file_name = BTreeMap::<&str, Vec<Finder<'_>>>::new();
        let mut anywhere = BTreeSet::new();
        for &symbol in symbols {
            match symbol.split_once("`/").and_then(|(start, _)| start.rsplit_once('`')) {
                Some((_, file_name)) => by_file_name.entry(file_name).or_default().push(Finder::new(symbol)),
                None => _ = anywhere.insert(symbol),
            }
        }
        let in_document = |&(path, bytes): &(&'a str, &'a [u8])| {
            let finders = by_file_name.get(path::file_name(path)).map_or(&[][..], Vec::as_slice);
            let has_one = move |bytes: &&[u8]| finders.iter().any(|finder| finder.find(bytes).is_some());
            let occurrences = fields(if has_one(&bytes) { bytes } else { &[] }, DOCUMENT_OCCURRENCES);
            occurrences.filter(has_one).filter_map(move |bytes| decode(path, bytes))
        };
        let mut found: Vec<Occurrence<'a>> = self.documents.par_iter().flat_map_iter(in_document).collect();
        found.extend(self.occurrences_of(&anywhere));
        found.retain(|occurrence| occurrence.is_definition && symbols.contains(occurrence.symbol.as_str()));
        found
    }

    /// The occurrences of one file that start on these lines, which count from 1.
    pub(super) fn occurrences_on(&self, file: &str, lines: &BTreeSet<u32>) -> Vec<Occurrence<'a>> {
        let is_on_one = |occurrence: &&[u8]| {
            // The range is packed, and starts with the line.
            let range = fields(occurrence, OCCURRENCE_RANGE).next().unwrap_or_default();
            CodedInputStream::from_bytes(range).read_raw_varint32().is_ok_and(|line| lines.contains(&(line + 1)))
        };
        let documents = self.documents.iter().filter(|(path, _)| *path == file);
        let decoded = documents.flat_map(|&(path, bytes)| {
            fields(bytes, DOCUMENT_OCCURRENCES).filter(is_on_one).filter_map(move |bytes| decode(path, bytes))
        });
        decoded.collect()
    }

    pub(super) fn files(&self) -> Vec<&'a str> {
        self.documents.iter().map(|(path, _)| *path).collect()
    }

    /// The members that `symbol`, which `file` defines, implements or overrides.
    pub(super) fn overridden_by(&self, file: &str, symbol: &str) -> Vec<String> {
        let documents = self.documents.iter().filter(|(path, _)| *path == file);
        let mut described = documents.flat_map(|(_, bytes)| fields(bytes, DOCUMENT_SYMBOLS));
        let own = described.find(|bytes| fields(bytes, INFORMATION_SYMBOL).next() == Some(symbol.as_bytes()));
        let information = own.and_then(|bytes| SymbolInformation::parse_from_bytes(bytes).ok()).unwrap_or_default();
        let members =
            information.relationships.into_iter().filter(|other| other.is_implementation && other.is_reference);
        members.map(|other| other.symbol).collect()
    }

    fn occurrences_where(&self, file: Option<&str>, is_wanted: impl Fn(&[u8]) -> bool + Sync) -> Vec<Occurrence<'a>> {
        let holds_text = |bytes: &&[u8]| is_wanted(bytes);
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
    let decoded: scip::types::Occurrence = Message::parse_from_bytes(bytes).ok()?;
    let (line, columns) = match decoded.range[..] {
        [line, start, end] => (line, start as u32..end as u32),
        [line, start, ..] => (line, start as u32..u32::MAX),
        _ => return None,
    };
    let is_definition = decoded.symbol_roles & SymbolRole::Definition as i32 != 0;
    let last_line = match decoded.enclosing_range[..] {
        [line, _, _] | [_, _, line, _] => Some(line as u32),
        _ => None,
    };
    Some(Occurrence { path, symbol: decoded.symbol, line: line as u32, columns, is_definition, last_line })
}

/// The values of a message's length-delimited fields that have this number.
fn fields(mut message: &[u8], number: u32) -> impl Iterator<Item = &[u8]> {
    const LENGTH_DELIMITED: u32 = 2;
    std::iter::from_fn(move || {
        loop {
            let mut stream = CodedInputStream::from_bytes(message);
            // SCIP's other fields are all varints.
            let tag = stream.read_raw_tag_or_eof().ok()??;
            let value = stream.read_raw_varint64().ok()?;
            let length = if tag & 7 == LENGTH_DELIMITED { value as usize } else { 0 };
            let content;
            (content, message) = message[stream.pos() as usize..].split_at_checked(length)?;
            if tag == number << 3 | LENGTH_DELIMITED {
                return Some(content);
            }
        }
    })
}
