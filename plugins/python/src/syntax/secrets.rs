//! Whether a file's facts may have one of its secrets. Many tests have a password, but few of those are among the strings
//! that may name something.

use probe_sdk::{HashedPath, secrets};

use super::{Form, Syntax};

/// The name that makes a string a secret stands at most this many bytes before it, and the string is no longer.
const REACH: usize = 200;

pub(super) fn may_be_in(syntax: &Syntax, text: &str) -> bool {
    let imports = || syntax.imports.iter().filter(|import| import.form != Form::Statement);
    let paths = syntax.search_paths.iter().map(|added| &added.relative);
    let ignored = syntax.ignore_lists.iter().flatten().flatten();
    let unplaced: Vec<&String> = paths.chain(ignored).collect();
    let is_kept = |word: &String| {
        let mut quoted = imports().map(|import| &import.module).chain(unplaced.iter().copied());
        syntax.names.binary_search(&HashedPath::new(word)).is_ok()
            || quoted.any(|string| string.contains(word) || string.contains(&word.replace(':', ".")))
    };
    // What a call loads may be put together from constants anywhere in the file.
    let is_put_together = |offset: usize| !text[offset..].starts_with(['"', '\'']);
    if !unplaced.is_empty() || imports().any(|import| is_put_together(import.offset)) {
        return masked_words(text).iter().any(is_kept);
    }
    let offsets = imports().map(|import| import.offset).chain(syntax.name_offsets.iter().copied());
    lines_around(text, offsets.collect()).into_iter().any(|lines| masked_words(lines).iter().any(is_kept))
}

/// The line of each offset with the one before it. Those that touch are joined.
fn lines_around(text: &str, mut offsets: Vec<usize>) -> Vec<&str> {
    offsets.sort_unstable();
    let mut spans: Vec<std::ops::Range<usize>> = Vec::new();
    for offset in offsets {
        let earliest = text.floor_char_boundary(offset.saturating_sub(REACH));
        let latest = text.ceil_char_boundary(offset + REACH);
        let start = earliest + text[earliest..offset].rmatch_indices('\n').nth(1).map_or(0, |(at, _)| at + 1);
        let end = text[offset..latest].find('\n').map_or(latest, |at| offset + at);
        match spans.last_mut() {
            Some(last) if start <= last.end => last.end = end,
            _ => spans.push(start..end),
        }
    }
    spans.into_iter().map(|span| &text[span]).collect()
}

/// The words of `code`, between spaces and quotes, of which some part looks like a secret.
fn masked_words(code: &str) -> Vec<String> {
    let std::borrow::Cow::Owned(masked) = secrets::mask_code(code) else { return Vec::new() };
    let mut found = Vec::new();
    let mut word = String::new();
    let mut is_masked = false;
    for (letter, shown) in code.chars().zip(masked.chars()).chain([(' ', ' ')]) {
        if !letter.is_whitespace() && !matches!(letter, '"' | '\'') {
            word.push(letter);
            is_masked |= letter != shown;
        } else if std::mem::take(&mut is_masked) {
            found.push(std::mem::take(&mut word));
        } else {
            word.clear();
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::super::walker;
    use super::may_be_in;

    #[test]
    fn only_a_secret_among_the_kept_strings_counts() {
        for (text, expected) in [
            ("password = 'hunter2'\nopen('data.json')", false),
            ("open('data.json')\n\n\nPASSWORD = (\n    'hunter.two'\n)", true),
            ("import subprocess\nlogin(password='hunter2')", true),
            ("API_TOKEN = 'hunter2'\n\n\nimport_module(API_TOKEN)", true),
        ] {
            let parsed = ruff_python_parser::parse_module(text).unwrap();
            let mut syntax = walker::walk(parsed.suite(), text).syntax;
            syntax.names.sort();
            assert_eq!(may_be_in(&syntax, text), expected, "{text}");
        }
    }
}
