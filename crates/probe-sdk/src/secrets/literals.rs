//! Finds the strings and comments of code by the marks that most languages share. It needs no grammar.

use std::ops::Range;

/// A number with fewer digits is no PIN or key.
const SHORTEST_NUMBER: usize = 4;
const LONGEST_REGEX: usize = 400;

/// The insides of the strings and comments of one text, in order.
pub struct Literals(Vec<Range<usize>>);

impl Literals {
    /// Finds them in `code`.
    pub fn of(code: &str) -> Self {
        let bytes = code.as_bytes();
        let mut found = Vec::new();
        // For each open brace, whether it interrupts a template.
        let mut braces = Vec::new();
        let has_closer_after = code.rfind("*/").unwrap_or(0);
        let mut at = 0;
        while at < bytes.len() {
            let is_after_space = at == 0 || bytes[at - 1].is_ascii_whitespace();
            let (opener, closers): (usize, &[&str]) = match bytes[at..] {
                [b'"', b'"', b'"', ..] => (3, &["\"\"\""]),
                [b'\'', b'\'', b'\'', ..] => (3, &["'''"]),
                [b'"', ..] => (1, &["\"", "\n"]),
                [b'\'', ..] if !is_an_apostrophe(code, at) => (1, &["'", "\n"]),
                [b'`', ..] => (1, &["`", "${"]),
                [b'}', ..] if braces.pop() == Some(true) => (1, &["`", "${"]),
                [b'/', b'/', ..] => (2, &["\n"]),
                [b'/', b'*', ..] if at < has_closer_after => (2, &["*/"]),
                [b'/', ..] if let Some(end) = end_of_regex(bytes, at) => {
                    found.push(at + 1..end);
                    at = end + 1;
                    continue;
                }
                [b'<', b'!', b'-', b'-', ..] => (4, &["-->", "\n"]),
                [b'#', b' ' | b'#' | b'!' | b'A'..=b'Z', ..] if is_after_space => (1, &["\n"]),
                _ => {
                    if bytes[at] == b'{' {
                        braces.push(false);
                    }
                    at += 1;
                    continue;
                }
            };
            let start = at + opener;
            let (end, closer) = first_of(closers, bytes, start);
            if closer == "${" {
                braces.push(true);
            }
            found.push(start..end);
            at = end + closer.len();
        }
        Self(found)
    }

    /// Whether the byte at `offset` is inside one.
    pub fn contains(&self, offset: usize) -> bool {
        let next = self.0.partition_point(|literal| literal.end <= offset);
        self.0.get(next).is_some_and(|literal| literal.contains(&offset))
    }

    /// `code`, which these are the literals of, without white space and with `…` for each literal and each long number.
    pub fn removed_from(&self, code: &str) -> String {
        let mut shape = String::new();
        let mut copied = 0;
        for literal in self.0.iter().filter(|literal| !literal.is_empty()) {
            push_without_numbers(&mut shape, &code[copied..literal.start]);
            shape.push('…');
            copied = literal.end;
        }
        push_without_numbers(&mut shape, &code[copied..]);
        shape.split_whitespace().collect()
    }
}

/// As in the text of markup: `Don't`. Before a string stands at most a prefix or a keyword.
fn is_an_apostrophe(code: &str, quote: usize) -> bool {
    const BEFORE_STRINGS: [&str; 11] = ["", "b", "br", "case", "f", "from", "import", "r", "rb", "return", "u"];
    let before = super::tail(&code[..quote], 8);
    let word = &before[before.trim_end_matches(char::is_alphabetic).len()..];
    let after = super::until(super::head(&code[quote + 1..], 8), |letter| !letter.is_alphabetic());
    !BEFORE_STRINGS.contains(&word) && ["d", "ll", "m", "re", "s", "t", "ve"].contains(&after)
}

/// The closing slash, if the one at `start` opens a regular expression. Quotes in one open no string.
fn end_of_regex(bytes: &[u8], start: usize) -> Option<usize> {
    let previous = bytes[..start].iter().rev().take(LONGEST_REGEX).find(|byte| !byte.is_ascii_whitespace());
    let expects_a_value = previous.is_none_or(|byte| b"(,=:[!&|?{;".contains(byte));
    if !expects_a_value || b" ,)>".contains(bytes.get(start + 1)?) {
        return None;
    }
    let mut is_in_class = false;
    let mut at = start + 1;
    while at < start + LONGEST_REGEX {
        match bytes.get(at)? {
            b'\n' => break,
            b'\\' => at += 1,
            b'[' => is_in_class = true,
            b']' => is_in_class = false,
            b'/' if !is_in_class => return Some(at),
            _ => {}
        }
        at += 1;
    }
    None
}

fn push_without_numbers(shape: &mut String, code: &str) {
    let is_a_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
    for piece in code.split_inclusive(is_a_gap) {
        let word = piece.trim_end_matches(is_a_gap);
        let is_a_number = word.len() >= SHORTEST_NUMBER && word.starts_with(|first: char| first.is_ascii_digit());
        *shape += if is_a_number { "…" } else { word };
        *shape += &piece[word.len()..];
    }
}

/// The offset of the first of `closers` that is not escaped, and that closer. Without one, it is the end of the text.
fn first_of(closers: &[&'static str], bytes: &[u8], start: usize) -> (usize, &'static str) {
    let mut at = start;
    while at < bytes.len() {
        if let Some(closer) = closers.iter().find(|closer| bytes[at..].starts_with(closer.as_bytes())) {
            return (at, closer);
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (bytes.len(), "")
}
