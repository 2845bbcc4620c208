//! Imports in comments: triple-slash references, and the JSDoc types of JavaScript files.

use super::{Form, Found};
use crate::syntax::Lexed;

/// Tags whose braces hold prose or sample code, not a type.
const PROSE_TAGS: [&str; 6] = ["example", "see", "remarks", "description", "deprecated", "default"];

/// The compiler reads JSDoc types only in JavaScript, and references only above the first token.
pub(super) fn read(text: &str, lexed: &Lexed, has_jsdoc_types: bool, found: &mut Found) {
    let first_token = lexed.tokens(text).offset(0);
    for range in &lexed.comments {
        let comment = &text[range.clone()];
        let mut add = |rest: &str, form: Form| {
            let literal = rest.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '*');
            let quote = literal.chars().next().filter(|letter| "\"'".contains(*letter));
            if let Some((specifier, _)) = quote.and_then(|quote| literal[1..].split_once(quote)) {
                // `literal` is a part of `text`.
                found.add(literal.as_ptr().addr() - text.as_ptr().addr(), specifier.to_owned(), form).type_only = true;
            }
        };
        if let Some(directive) = comment.strip_prefix("///").filter(|_| range.start < first_token) {
            let attributes = directive.trim_start().strip_prefix("<reference").unwrap_or("");
            for (name, form) in [("path", Form::ReferencePath), ("types", Form::ReferenceTypes)] {
                let mut values =
                    attributes.match_indices(name).map(|(at, _)| attributes[at + name.len()..].trim_start());
                values.find_map(|rest| rest.strip_prefix('=')).inspect(|rest| add(rest, form));
            }
        } else if has_jsdoc_types && comment.starts_with("/**") && comment.contains("import") {
            for (tag, body) in tags(comment) {
                if tag == "import" {
                    let after_from = body.match_indices("from").map(|(at, _)| &body[at + "from".len()..]);
                    after_from.for_each(|rest| add(rest, Form::Jsdoc));
                } else if !PROSE_TAGS.contains(&tag) {
                    // These two tags may hold a type without braces.
                    let types =
                        if matches!(tag, "type" | "template") && !body.contains('{') { body } else { type_of(body) };
                    let after_import =
                        types.match_indices("import").map(|(at, word)| types[at + word.len()..].trim_start());
                    after_import.filter_map(|rest| rest.strip_prefix('(')).for_each(|rest| add(rest, Form::Jsdoc));
                }
            }
        }
    }
}

/// Each block tag's name and text. An example runs to the next tag that starts a line.
fn tags(comment: &str) -> Vec<(&str, &str)> {
    let mut starts: Vec<usize> = Vec::new();
    for (at, _) in comment.match_indices('@') {
        let before = &comment[..at];
        let in_example = starts.last().is_some_and(|&start| comment[start..].starts_with("@example"));
        let starts_line = || before.trim_end_matches([' ', '\t', '*']).ends_with(['\n', '\r']);
        if before.ends_with(|letter: char| letter.is_whitespace() || letter == '*') && (!in_example || starts_line()) {
            starts.push(at);
        }
    }
    let ends = starts.iter().skip(1).copied().chain([comment.len()]);
    let tags = starts.iter().zip(ends).map(|(&start, end)| &comment[start + 1..end]);
    tags.map(|tag| tag.split_at(tag.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(tag.len()))).collect()
}

/// The `{...}` that follows a tag or its name.
fn type_of(body: &str) -> &str {
    let Some(open) =
        body.find('{').filter(|&open| body[..open].split_whitespace().filter(|word| *word != "*").count() <= 1)
    else {
        return "";
    };
    let mut depth = 0;
    let closes = |letter: char| {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        depth == 0
    };
    let braced = &body[open..];
    if braced.starts_with("{@") { "" } else { &braced[..braced.find(closes).unwrap_or(braced.len())] }
}
