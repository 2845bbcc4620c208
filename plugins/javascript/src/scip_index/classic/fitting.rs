//! Makes a document of scip-typescript fit to store: without paths and values, and with probe's lines.

use probe_sdk::{Scratch, path, secrets};
use scip::types::Document;

use crate::scip_index::artifact::{self, fenced, relative_signature};
use crate::scip_index::lines::CompilerLines;
use crate::scip_index::signatures::Written;
use crate::syntax::Dialect;

/// `source` is the text of the document's file.
pub(super) fn fit_to_store(document: &mut Document, source: &str, copy: &Scratch) {
    let lines = CompilerLines::of(source);
    for occurrence in &mut document.occurrences {
        correct(&mut occurrence.range, &lines);
        correct(&mut occurrence.enclosing_range, &lines);
        remove_defaults(&mut occurrence.symbol);
        for diagnostic in &mut occurrence.diagnostics {
            diagnostic.message = secrets::mask(&diagnostic.message).into_owned();
        }
    }

    let signatures = Written::of_code(source, Dialect::of_extension(path::extension(&document.relative_path)));
    // The first is the file's own, and its string is the file's name.
    for information in document.symbols.iter_mut().skip(1) {
        remove_defaults(&mut information.symbol);
        for relationship in &mut information.relationships {
            remove_defaults(&mut relationship.symbol);
        }
        let [hover, comments @ ..] = &mut information.documentation[..] else { continue };
        let signature = without_enum_value(hover.trim_start_matches("```ts\n").trim_end_matches("\n```"));
        let relative = relative_signature(signature, copy);
        *hover = fenced(&signatures.without_values(relative.as_deref().unwrap_or(signature)));
        for comment in comments {
            *comment = secrets::mask(comment).into_owned();
        }
    }
}

fn correct(range: &mut Vec<i32>, lines: &CompilerLines) {
    let mut whole = match range[..] {
        [line, column, end] => [line, column, line, end],
        [line, column, last_line, end] => [line, column, last_line, end],
        _ => return,
    };
    lines.correct(&mut whole);
    *range = artifact::range(&whole);
}

/// The indexer writes a member's value without quotes, so a string can look like a number.
fn without_enum_value(signature: &str) -> &str {
    match signature.split_once(" = ") {
        Some((member, _)) if member.starts_with("(enum member) ") => member,
        _ => signature,
    }
}

/// The indexer names a pattern by its whole text, as in ``run().(`{ key = "abc" }`)``. This ends it at its first default.
fn remove_defaults(symbol: &mut String) {
    if !symbol.contains('=') {
        return;
    }
    let mut kept = String::new();
    let mut rest = symbol.as_str();
    while let Some((before, escaped)) = rest.split_once('`') {
        let (name, after) = escaped.split_at(escaped_length(escaped));
        // A folder can be named `[id=number]`, and a computed key `["a=b"]`.
        let is_pattern =
            name.starts_with(['{', '[']) && !name[1..].starts_with(['"', '\'']) && !after.starts_with("`/");
        let name = name.split_once('=').filter(|_| is_pattern).map_or(name, |(start, _)| start);
        kept.push_str(&format!("{before}`{name}`"));
        rest = after.strip_prefix('`').unwrap_or(after);
    }
    *symbol = kept + rest;
}

/// Up to the backtick that ends a name. One inside the name is doubled.
fn escaped_length(text: &str) -> usize {
    let mut offset = 0;
    while let Some(found) = text[offset..].find('`') {
        offset += found;
        if !text[offset..].starts_with("``") {
            return offset;
        }
        offset += 2;
    }
    text.len()
}
