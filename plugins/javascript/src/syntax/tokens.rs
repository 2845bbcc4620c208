use std::ops::Range;
use std::sync::Arc;

use probe_sdk::Source;

use crate::syntax::{Dialect, Script, lexer, scripts};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// An identifier or a keyword.
    Word,
    Punctuation,
    String,
    /// A template with no substitution.
    Template,
    /// From a template's backtick to its first `${`.
    TemplateHead,
    /// From one substitution's `}` to the next `${`.
    TemplateMiddle,
    /// From the last substitution's `}` to the backtick.
    TemplateTail,
    /// A number, a regular expression, or the start or end of a JSX tree.
    Value,
    /// Before the first token or after the last.
    Nothing,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token {
    pub kind: Kind,
    pub starts_line: bool,
    /// Whether it runs only when a function is called. Only `require` needs to know, so it is
    /// filled in on demand.
    pub(crate) is_deferred: bool,
    pub start: u32,
    pub end: u32,
}

/// The tokens of one script. Offsets count from the start of its file.
#[derive(Debug, Default)]
pub(crate) struct Lexed {
    pub(crate) list: Vec<Token>,
    pub(crate) comments: Vec<Range<usize>>,
    /// Whether something had to be passed over, such as a string with no end, in what is otherwise code.
    pub(crate) is_doubtful: bool,
}

impl Lexed {
    /// All the tokens of each script in a file. Probes that ask for them share one pass.
    pub(crate) fn of(source: &Source<'_>) -> Arc<Vec<(Script, Self)>> {
        source.shared(|| Self::of_file(source.text(), source.extension()))
    }

    /// Like [`of`](Self::of), for the text of a file with this `extension`.
    pub(crate) fn of_file(text: &str, extension: &str) -> Vec<(Script, Self)> {
        let scripts = scripts::find(text, extension).scripts;
        scripts.into_iter().map(|script| (script.clone(), lexer::lex(text, &script, usize::MAX))).collect()
    }

    /// All the tokens of `text`.
    pub(crate) fn of_text(text: &str, dialect: Dialect) -> Self {
        lexer::lex(text, &Script { range: 0..text.len(), dialect, is_module: true }, usize::MAX)
    }

    /// Whether something had to be passed over, so that tokens may be missing or wrong.
    pub(crate) fn is_doubtful(&self) -> bool {
        self.is_doubtful
    }

    /// `text` is that of the whole file.
    pub(crate) fn tokens<'a>(&'a self, text: &'a str) -> Tokens<'a> {
        Tokens { text, list: &self.list }
    }
}

/// Tokens with their text. Any index may be asked for, including one that wrapped below zero.
#[derive(Clone, Copy)]
pub(crate) struct Tokens<'a> {
    pub(crate) text: &'a str,
    pub(crate) list: &'a [Token],
}

/// How far to look for the end of a type or a bracket that should be near. It keeps hostile input linear.
const NEARBY: usize = 2000;

impl<'a> Tokens<'a> {
    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    #[inline]
    pub(crate) fn kind(&self, index: usize) -> Kind {
        self.list.get(index).map_or(Kind::Nothing, |token| token.kind)
    }

    pub(crate) fn text(&self, index: usize) -> &'a str {
        self.list.get(index).and_then(|token| self.text.get(token.start as usize..token.end as usize)).unwrap_or("")
    }

    /// The text of the token before `index`.
    pub(crate) fn before(&self, index: usize) -> &'a str {
        self.text(index.wrapping_sub(1))
    }

    pub(crate) fn offset(&self, index: usize) -> usize {
        self.list.get(index).map_or(self.text.len(), |token| token.start as usize)
    }

    /// The bytes of the token at `index`.
    pub(crate) fn span(&self, index: usize) -> Range<usize> {
        self.offset(index)..self.offset(index) + self.text(index).len()
    }

    /// The token that holds the byte at `offset`. There is none in a comment or in JSX text.
    pub(crate) fn at(&self, offset: usize) -> Option<usize> {
        let index = self.list.partition_point(|token| token.end as usize <= offset);
        (self.offset(index) <= offset && index < self.len()).then_some(index)
    }

    pub(crate) fn starts_line(&self, index: usize) -> bool {
        self.list.get(index).is_some_and(|token| token.starts_line)
    }

    /// Whether the tokens from `index` on are `texts`.
    pub(crate) fn are(&self, index: usize, texts: &[&str]) -> bool {
        texts.iter().enumerate().all(|(step, text)| self.text(index.wrapping_add(step)) == *text)
    }

    /// Whether the token follows a dot, and so names a property.
    pub(crate) fn is_member(&self, index: usize) -> bool {
        matches!(self.before(index), "." | "?.")
    }

    pub(crate) fn is_literal(&self, index: usize) -> bool {
        matches!(self.kind(index), Kind::String | Kind::Template)
    }

    /// The value of a string, or of one piece of a template.
    pub(crate) fn value(&self, index: usize) -> String {
        let text = self.text(index);
        let closing = if matches!(self.kind(index), Kind::TemplateHead | Kind::TemplateMiddle) { 2 } else { 1 };
        unescape(text.get(1..text.len().saturating_sub(closing)).unwrap_or(""))
    }

    /// A word's text, or a string's value: the two ways to write a property or an exported name.
    pub(crate) fn name(&self, index: usize) -> Option<String> {
        match self.kind(index) {
            Kind::Word => Some(self.text(index).to_owned()),
            Kind::String => Some(self.value(index)),
            _ => None,
        }
    }

    /// +1 for a token that opens a bracket or a template, -1 for one that closes it.
    pub(crate) fn nesting(&self, index: usize) -> i32 {
        let Some(token) = self.list.get(index) else { return 0 };
        match (token.kind, self.text.as_bytes().get(token.start as usize..token.end as usize)) {
            (Kind::TemplateHead, _) | (Kind::Punctuation, Some(b"(" | b"[" | b"{")) => 1,
            (Kind::TemplateTail, _) | (Kind::Punctuation, Some(b")" | b"]" | b"}")) => -1,
            _ => 0,
        }
    }

    /// The index after the token at `index`, or after the whole group if it opens one.
    pub(crate) fn skip(&self, index: usize) -> usize {
        self.skip_within(index, usize::MAX).unwrap_or(self.len().max(index + 1))
    }

    /// Like [`skip`](Self::skip), but `None` for a long group.
    pub(crate) fn skip_nearby(&self, index: usize) -> Option<usize> {
        self.skip_within(index, NEARBY)
    }

    /// The innermost bracket that is open at `index`, unless it is far.
    pub(crate) fn enclosing(&self, index: usize) -> Option<usize> {
        let mut depth = 0;
        (0..index).rev().take(NEARBY).find(|&at| {
            depth += self.nesting(at);
            depth > 0
        })
    }

    /// The index after the `<...>` at `index`, or `index` if there is none.
    pub(crate) fn skip_type_arguments(&self, index: usize) -> usize {
        let mut depth = 0;
        let closes = |at: &usize| {
            depth += match self.text(*at) {
                "<" => 1,
                "<<" => 2,
                ">" => -1,
                _ => 0,
            };
            depth <= 0
        };
        let is_open = matches!(self.text(index), "<" | "<<");
        is_open.then(|| (index..index + NEARBY / 4).find(closes)).flatten().map_or(index, |close| close + 1)
    }

    /// The comma-separated items of the group that opens at `index`.
    pub(crate) fn items(&self, index: usize) -> Vec<Range<usize>> {
        let mut items = Vec::new();
        let mut start = index + 1;
        let mut at = index + 1;
        loop {
            let is_end = at >= self.len() || self.nesting(at) < 0;
            if is_end || self.text(at) == "," {
                items.extend((start < at).then_some(start..at));
                start = at + 1;
            }
            if is_end {
                return items;
            }
            at = self.skip(at);
        }
    }

    /// The bytes to delete so that one of the [`items`](Self::items) is gone. Those of two items never overlap.
    pub(crate) fn removal_of(&self, item: Range<usize>) -> Range<usize> {
        let last = if self.text(item.end) == "," { item.end } else { item.end - 1 };
        // The space before it goes too, unless that ends a comment.
        let gap = self.span(item.start - 1).end..self.offset(item.start);
        (if self.text[gap.clone()].trim().is_empty() { gap.start } else { gap.end })..self.span(last).end
    }

    /// Whether the token ends a value, so that a bracket after it is a call or an index.
    pub(crate) fn ends_value(&self, index: usize) -> bool {
        match self.kind(index) {
            Kind::Word => self.is_member(index) || !expects_more(self.text(index)),
            Kind::Punctuation => matches!(self.text(index), ")" | "]" | "!"),
            kind => !matches!(kind, Kind::TemplateHead | Kind::TemplateMiddle | Kind::Nothing),
        }
    }

    /// Whether a line break before the token ends the statement before it.
    pub(crate) fn follows_implied_semicolon(&self, index: usize) -> bool {
        let before = index.wrapping_sub(1);
        let ends = self.ends_value(before) || matches!(self.text(before), "void" | "}" | ">" | "++" | "--");
        let starts = match self.kind(index) {
            Kind::Word => {
                !matches!(self.text(index), "in" | "instanceof" | "as" | "satisfies" | "extends" | "implements")
            }
            Kind::Punctuation => self.text(index) == "@",
            kind => kind == Kind::String,
        };
        self.starts_line(index) && ends && starts
    }

    fn skip_within(&self, index: usize, most: usize) -> Option<usize> {
        let mut depth = 0;
        let closes = |at: &usize| {
            depth += self.nesting(*at);
            depth <= 0
        };
        (index..self.len()).take(most).find(closes).map(|close| close + 1)
    }
}

/// Whether `word` is a keyword that an expression follows, so that a `/` or `<` after it starts one.
pub(crate) fn precedes_expression(word: &str) -> bool {
    matches!(
        word,
        "await"
            | "case"
            | "default"
            | "delete"
            | "do"
            | "else"
            | "in"
            | "instanceof"
            | "new"
            | "of"
            | "return"
            | "throw"
            | "typeof"
            | "void"
            | "yield"
    )
}

fn expects_more(word: &str) -> bool {
    precedes_expression(word) || matches!(word, "as" | "satisfies" | "keyof" | "extends" | "implements" | "let" | "var")
}

fn unescape(raw: &str) -> String {
    if !raw.contains('\\') {
        return raw.to_owned();
    }
    let mut units: Vec<u16> = Vec::new();
    let mut letters = raw.chars().peekable();
    while let Some(mut letter) = letters.next() {
        if letter == '\\' {
            let escaped = letters.next().unwrap_or('\\');
            let digits: String = match escaped {
                'u' if letters.next_if_eq(&'{').is_some() => letters.by_ref().take_while(|&next| next != '}').collect(),
                'u' => letters.by_ref().take(4).collect(),
                'x' => letters.by_ref().take(2).collect(),
                _ => String::new(),
            };
            letter = match (u32::from_str_radix(&digits, 16), escaped) {
                // Half of a surrogate pair is not a character, but joins the other half below.
                (Ok(code @ 0..=0xFFFF), _) => {
                    units.push(code as u16);
                    continue;
                }
                (Ok(code), _) => char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER),
                (_, '\r' | '\n' | '\u{2028}' | '\u{2029}') => {
                    letters.next_if(|&next| escaped == '\r' && next == '\n');
                    continue;
                }
                (_, 'n') => '\n',
                (_, 'r') => '\r',
                (_, 't') => '\t',
                (_, 'b') => '\u{8}',
                (_, 'f') => '\u{c}',
                (_, 'v') => '\u{b}',
                (_, '0') => '\0',
                (_, other) => other,
            };
        }
        units.extend_from_slice(letter.encode_utf16(&mut [0; 2]));
    }
    String::from_utf16_lossy(&units)
}
