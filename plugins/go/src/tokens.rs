//! Splits Go code into tokens and statements.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// An identifier, a keyword or a number.
    Word,
    String,
    Comment,
    /// A punctuation mark, a rune, or a string or comment that is not closed.
    Other,
}

#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub(crate) kind: Kind,
    pub(crate) text: &'a str,
    pub(crate) offset: usize,
}

pub(crate) fn of(code: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = code;
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let offset = code.len() - rest.len();
        let (kind, length) = first_token(rest)?;
        let text = &rest[..length];
        rest = &rest[length..];
        Some(Token { kind, text, offset })
    })
}

fn first_token(code: &str) -> Option<(Kind, usize)> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let closed_by = |opener: &str, closer: &str, kind: Kind| match code[opener.len()..].find(closer) {
        Some(inside) => (kind, opener.len() + inside + closer.len()),
        None => (Kind::Other, code.len()),
    };
    Some(match code.chars().next()? {
        '/' if code.starts_with("//") => (Kind::Comment, code.find('\n').unwrap_or(code.len())),
        '/' if code.starts_with("/*") => closed_by("/*", "*/", Kind::Comment),
        '`' => closed_by("`", "`", Kind::String),
        '"' => quoted(code, Kind::String),
        '\'' => quoted(code, Kind::Other),
        first if is_in_word(first) => (Kind::Word, code.find(|letter| !is_in_word(letter)).unwrap_or(code.len())),
        first => (Kind::Other, first.len_utf8()),
    })
}

/// A literal that is not closed ends with its line.
fn quoted(code: &str, kind: Kind) -> (Kind, usize) {
    let bytes = code.as_bytes();
    let mut is_escaped = false;
    for (offset, &byte) in bytes.iter().enumerate().skip(1) {
        if byte == b'\n' {
            return (Kind::Other, offset);
        }
        if byte == bytes[0] && !is_escaped {
            return (kind, offset + 1);
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    (Kind::Other, code.len())
}

/// Splits where Go puts a semicolon outside any brackets.
pub(crate) fn statements<'t, 'a>(code: &str, tokens: &'t [Token<'a>], is_broken: &mut bool) -> Vec<&'t [Token<'a>]> {
    let mut found = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (place, token) in tokens.iter().enumerate() {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        let may_end = token.kind != Kind::Other || token.text.starts_with([')', ']', '}', '\'']);
        let ends_its_line = || {
            tokens.get(place + 1).is_none_or(|next| code[token.offset + token.text.len()..next.offset].contains('\n'))
        };
        if depth == 0 && (token.text == ";" || (may_end && ends_its_line())) {
            found.push(&tokens[start..place + usize::from(token.text != ";")]);
            start = place + 1;
        }
    }
    *is_broken |= start < tokens.len();
    found
}

pub(crate) fn bytes_of(tokens: &[Token<'_>]) -> Range<usize> {
    tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.offset..last.offset + last.text.len())
}
