//! Joins the projects' documents into one index. The result depends only on the parts, so an index
//! built up through edits equals a cold one.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::ProbeError;
use probe_slices::scip_index::IncompleteReferences;
use protobuf::{CodedOutputStream, Message};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use scip::types::{Document, Index, Metadata, TextEncoding, ToolInfo};

use crate::unit_index::{IndexedFile, UnitIndex, corrupt, encode};
use crate::{SCIP_TYPESCRIPT, literals};

/// The number of `documents` in SCIP's `Index` message.
const DOCUMENTS_FIELD: u32 = 2;

pub(crate) struct Merged {
    pub(crate) bytes: Vec<u8>,
    pub(crate) incomplete_references: Vec<IncompleteReferences>,
}

/// Each indexed file, with the number of its unit, by its symbol.
type Declarers<'a> = FxHashMap<&'a str, (usize, &'a IndexedFile)>;
/// Members by the file that declares them.
type Unjoined<'a> = BTreeSet<(&'a str, String)>;

pub(crate) fn merge(units: &[UnitIndex], indexer_version: &str, project_root: &str) -> Result<Merged, ProbeError> {
    let mut files: Vec<(usize, &IndexedFile)> = units
        .iter()
        .enumerate()
        .flat_map(|(unit, index)| index.documents.iter().map(move |file| (unit, file)))
        .collect();
    files.sort_by_key(|(_, file)| &file.path);
    let declarers: Declarers<'_> = files.iter().map(|&(unit, file)| (file.symbol.as_str(), (unit, file))).collect();
    let joined = files.par_iter().map(|&(unit, file)| join(unit, file, &declarers)).collect::<Result<Vec<_>, _>>()?;

    let tool =
        ToolInfo { name: SCIP_TYPESCRIPT.name.to_owned(), version: indexer_version.to_owned(), ..ToolInfo::default() };
    let metadata = Metadata {
        tool_info: Some(tool).into(),
        project_root: project_root.to_owned(),
        text_document_encoding: TextEncoding::UTF8.into(),
        ..Metadata::default()
    };
    let mut bytes = encode(&Index { metadata: Some(metadata).into(), ..Index::default() })?;
    bytes.reserve(joined.iter().map(|(document, _)| document.len() + 8).sum());
    let mut incomplete: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    let mut stream = CodedOutputStream::vec(&mut bytes);
    for (document, unjoined) in joined {
        stream.write_bytes(DOCUMENTS_FIELD, &document).map_err(corrupt)?;
        unjoined.into_iter().for_each(|(path, name)| _ = incomplete.entry(path).or_default().insert(name));
    }
    stream.flush().map_err(corrupt)?;
    drop(stream);

    let entry = |(path, names): (&str, BTreeSet<String>)| {
        let mut entry = IncompleteReferences::default();
        (entry.path, entry.names) = (path.to_owned(), names.into_iter().collect());
        entry
    };
    Ok(Merged { bytes, incomplete_references: incomplete.into_iter().map(entry).collect() })
}

/// Renames each counted symbol from outside the file's unit: to its declarer's name for it, or else to a
/// local. One that is ambiguous even within the unit becomes a local too.
fn join<'a>(unit: usize, file: &IndexedFile, declarers: &Declarers<'a>) -> Result<(Vec<u8>, Unjoined<'a>), ProbeError> {
    let mut document = Document::parse_from_bytes(&file.bytes).map_err(corrupt)?;
    let mut unjoined = Unjoined::new();
    let mut locals: FxHashMap<String, usize> = FxHashMap::default();
    let mut rename = |symbol: &mut String| {
        if !symbol.contains(':') {
            return;
        }
        // A file's name has a dot, so it stands in backticks.
        let declarer = symbol.match_indices("`/").find_map(|(at, _)| declarers.get(&symbol[..at + 2]));
        let Some(plain) = literals::without_counters(&symbol[declarer.map_or(0, |(_, file)| file.symbol.len())..])
        else {
            return;
        };
        if let Some(&(declaring_unit, declarer)) = declarer {
            if declaring_unit == unit && declarer.ambiguous.binary_search(symbol).is_err() {
                return;
            } else if let Ok(found) = declarer.joinable.binary_search_by(|(name, _)| name.cmp(&plain)) {
                return symbol.clone_from(&declarer.joinable[found].1);
            }
            unjoined.insert((&declarer.path, literals::member_name(&plain)));
        }
        let next = locals.len();
        *symbol = format!("local member{}", locals.entry(std::mem::take(symbol)).or_insert(next));
    };
    for (number, occurrence) in document.occurrences.iter_mut().enumerate() {
        rename(&mut occurrence.symbol);
        // No reference is known to mean this one of the declarations that shared a symbol.
        if literals::is_definition(occurrence) && occurrence.symbol.starts_with("local member") {
            occurrence.symbol = format!("local declared{number}");
        }
    }
    for symbol in &mut document.symbols {
        rename(&mut symbol.symbol);
        symbol.relationships.iter_mut().for_each(|relationship| rename(&mut relationship.symbol));
    }
    Ok((encode(&document)?, unjoined))
}
