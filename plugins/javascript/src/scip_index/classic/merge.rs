//! Joins the projects' documents into one index. The result depends only on the parts, so an index
//! built up through edits equals a cold one.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use probe_sdk::ProbeError;
use protobuf::Message;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use scip::types::{Document, SymbolInformation};

use super::literals;
use super::unit_index::{IndexedFile, UnitIndex};
use crate::scip_index::adapter::ScriptAdapter;
use crate::scip_index::artifact::{Finished, Parts, corrupt};

/// Each indexed file, with the number of its unit, by its symbol.
type Declarers<'a> = FxHashMap<&'a str, (usize, &'a IndexedFile)>;
/// Members by the file that declares them.
type Unjoined<'a> = BTreeSet<(&'a str, String)>;

pub(super) fn merge(units: &[UnitIndex], adapter: &ScriptAdapter<'_>) -> Result<Parts, ProbeError> {
    let mut files: Vec<(usize, &IndexedFile)> = units
        .iter()
        .enumerate()
        .flat_map(|(unit, index)| index.documents.iter().map(move |file| (unit, file)))
        .collect();
    files.sort_by_key(|(_, file)| &file.path);
    let declarers: Declarers<'_> = files.iter().map(|&(unit, file)| (file.symbol.as_str(), (unit, file))).collect();
    let joined = files.par_iter().map(|&(unit, file)| {
        let (document, unjoined) = join(unit, file, &declarers)?;
        Ok((Finished::new(document, adapter)?, unjoined))
    });
    let joined = joined.collect::<Result<Vec<_>, ProbeError>>()?;

    let mut parts = Parts { documents: Vec::new(), external_symbols: Vec::new(), incomplete: BTreeMap::new() };
    for (document, unjoined) in joined {
        parts.documents.push(document);
        for (path, name) in unjoined {
            parts.incomplete.entry(path.to_owned()).or_default().insert(name);
        }
    }
    Ok(parts)
}

/// Renames each counted symbol from outside the file's unit: to its declarer's name for it, or else to a
/// local. One that is ambiguous even within the unit becomes a local too.
fn join<'a>(
    unit: usize,
    file: &IndexedFile,
    declarers: &Declarers<'a>,
) -> Result<(Document, Unjoined<'a>), ProbeError> {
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
    // The new names of each shared symbol's definitions, in the order in which they are described.
    let mut declared: FxHashMap<String, VecDeque<String>> = FxHashMap::default();
    for (number, occurrence) in document.occurrences.iter_mut().enumerate() {
        rename(&mut occurrence.symbol);
        // No reference is known to mean this one of the declarations that shared a symbol.
        if literals::is_definition(occurrence) && occurrence.symbol.starts_with("local member") {
            let shared = std::mem::replace(&mut occurrence.symbol, format!("local declared{number}"));
            declared.entry(shared).or_default().push_back(occurrence.symbol.clone());
        }
    }
    for SymbolInformation { symbol, relationships, .. } in &mut document.symbols {
        rename(symbol);
        if let Some(own) = declared.get_mut(symbol).and_then(VecDeque::pop_front) {
            *symbol = own;
        }
        relationships.iter_mut().for_each(|relationship| rename(&mut relationship.symbol));
    }
    Ok((document, unjoined))
}
