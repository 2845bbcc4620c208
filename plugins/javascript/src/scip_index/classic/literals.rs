//! Symbols with a counter in their name, such as `size0:` and `typeLiteral3:id.`.
//!
//! scip-typescript gives them to the members of object and type literals, counting in the order it
//! meets them. So in two projects the same name can mean different members, and the name must never
//! join them. What does join them is the declaration: where a file has only one that the name
//! without its counters can mean, that is the one.

use std::collections::{BTreeMap, BTreeSet};

use scip::types::{Document, Occurrence, SymbolRole};

use crate::syntax::{Dialect, Kind, Lexed};

/// The part of a symbol after its file's, with every counter removed. `None` if it has no counter.
///
/// Digits at the end of a name cannot be told from a counter and go too, which only makes more names alike.
pub(super) fn without_counters(descriptors: &str) -> Option<String> {
    let mut plain = String::new();
    let mut in_backticks = false;
    for letter in descriptors.chars() {
        in_backticks ^= letter == '`';
        if letter == ':' && !in_backticks {
            let closing = if plain.ends_with('`') { "`" } else { "" };
            plain.truncate(plain[..plain.len() - closing.len()].trim_end_matches(is_digit).len());
            plain.push_str(closing);
        }
        plain.push(letter);
    }
    (plain.len() != descriptors.len()).then_some(plain)
}

/// The member's own name: `id` for `Row#typeLiteral:id.`.
pub(super) fn member_name(plain: &str) -> String {
    let descriptors =
        scip::symbol::parse_symbol(&format!("s . . . {plain}")).map(|symbol| symbol.descriptors).unwrap_or_default();
    descriptors.last().map_or(plain, |descriptor| descriptor.name.trim_matches(['"', '\''])).to_owned()
}

/// The document's counted symbols that their names without counters identify, by those names.
pub(super) fn joinable(
    document: &Document,
    file_symbol: &str,
    source: &str,
    dialect: Dialect,
) -> Vec<(String, String)> {
    let mut declared: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for occurrence in document.occurrences.iter().filter(|occurrence| is_definition(occurrence)) {
        if let Some(plain) = occurrence.symbol.strip_prefix(file_symbol).and_then(without_counters) {
            declared.entry(plain).or_default().push(&occurrence.symbol);
        }
    }

    // An object's property that implements an interface's is indexed as a reference to that one. It
    // has no definition to count, so the properties are counted in the text instead.
    let mut keys: BTreeMap<&str, u32> = BTreeMap::new();
    let lexed = if declared.is_empty() { Lexed::default() } else { Lexed::of_text(source, dialect) };
    let tokens = lexed.tokens(source);
    for index in (0..tokens.len())
        .filter(|&index| matches!(tokens.before(index), "{" | ",") && tokens.kind(index) != Kind::Punctuation)
    {
        if matches!(tokens.text(index + 1), ":" | "," | "}" | "=") {
            *keys.entry(tokens.text(index).trim_end_matches(is_digit)).or_default() += 1;
        }
    }
    let is_only_property = |plain: &str| {
        let (first, _) =
            if let Some(escaped) = plain.strip_prefix('`') { escaped.split_once("`:") } else { plain.split_once(':') }
                .unwrap_or_default();
        let is_property = !first.is_empty() && (plain.starts_with('`') || !first.contains(['#', '.', '/', '(']));
        !is_property || keys.get(first) == Some(&1)
    };
    let unique = declared.into_iter().filter(|(plain, symbols)| symbols.len() == 1 && is_only_property(plain));
    unique.map(|(plain, symbols)| (plain, symbols[0].to_owned())).collect()
}

/// The symbols that the document defines for more than one property of an object, sorted.
pub(super) fn ambiguous(document: &Document) -> Vec<String> {
    let mut places: BTreeMap<&str, BTreeSet<&[i32]>> = BTreeMap::new();
    for occurrence in
        document.occurrences.iter().filter(|occurrence| is_definition(occurrence) && occurrence.symbol.ends_with(':'))
    {
        places.entry(&occurrence.symbol).or_default().insert(&occurrence.range);
    }
    places.into_iter().filter(|(_, ranges)| ranges.len() > 1).map(|(symbol, _)| symbol.to_owned()).collect()
}

pub(super) fn is_definition(occurrence: &Occurrence) -> bool {
    occurrence.symbol_roles & SymbolRole::Definition as i32 != 0
}

fn is_digit(letter: char) -> bool {
    letter.is_ascii_digit()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_are_removed_wherever_they_stand() {
        for (descriptors, expected) in [
            ("size0:", Some("size:")),
            ("`'a-b'12`:", Some("`'a-b'`:")),
            ("load().Promise:typeLiteral3:id2.", Some("load().Promise:typeLiteral:id2.")),
            ("Row2#size0.", None),
            ("Row#`'a1:b'`.", None),
        ] {
            assert_eq!(without_counters(descriptors).as_deref(), expected);
        }
        assert_eq!([member_name("Row#typeLiteral:id."), member_name("`'a-b'`:")], ["id", "a-b"]);
    }
}
