//! The lexical pre-pass: tells code from comments, strings, templates, regular expressions and JSX text.
//!
//! It keeps its nesting on the heap and never fails. What has no end is passed over, so the code
//! after a mistake is still read.

mod jsx;

use memchr::{memchr2, memchr3, memmem};

use crate::syntax::tokens::precedes_expression;
use crate::syntax::{Dialect, Kind, Lexed, Script, Token};

/// After the point of interest, how many tokens complete the shortest call that could start there.
const TOKENS_PAST_INTEREST: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Bracket,
    /// The parentheses after `if`, `while`, `for` or `with`: a statement follows them, not an operator.
    Condition,
    Substitution,
    /// A JSX element's opening tag, its children, or a `{...}` in either.
    Tag,
    Children,
    JsxExpression,
}

struct Lexer<'a> {
    text: &'a str,
    /// The file up to the end of the script.
    bytes: &'a [u8],
    at: usize,
    lexed: Lexed,
    open: Vec<Open>,
    expects_expression: bool,
    starts_line: bool,
    allows_jsx: bool,
    attempts: Vec<jsx::Attempt>,
    /// How many more bytes may be read twice, after a guess that proved wrong. It keeps the pass linear.
    rereading_left: usize,
}

/// Lexes `script` until the statement or call that holds the offset `interest` has ended.
pub(crate) fn lex(text: &str, script: &Script, interest: usize) -> Lexed {
    let mut lexer = Lexer {
        text,
        bytes: &text.as_bytes()[..script.range.end],
        at: script.range.start,
        lexed: Lexed::default(),
        open: Vec::new(),
        expects_expression: true,
        starts_line: true,
        allows_jsx: script.dialect != Dialect::TypeScript,
        attempts: Vec::new(),
        rereading_left: 8 * script.range.len() + 4096,
    };
    lexer.lexed.list.reserve(interest.min(script.range.end).saturating_sub(script.range.start) / 6 + 32);
    if lexer.bytes[lexer.at..].starts_with(b"#!") {
        lexer.at = lexer.line_end(lexer.at);
    }
    while lexer.at <= interest && lexer.step() {}
    let depth = lexer.open.len();
    let count = lexer.lexed.list.len() + TOKENS_PAST_INTEREST;
    let is_past = |lexer: &Lexer<'_>| {
        let list = &lexer.lexed.list;
        let is_settled = lexer.attempts.is_empty() && lexer.open.len() <= depth && list.len() > count;
        is_settled && list.last().is_some_and(|last| last.starts_line || lexer.bytes[last.start as usize] == b';')
    };
    while !is_past(&lexer) && lexer.step() {}
    // Text this unlike code would only send a parser's error recovery in circles.
    lexer.lexed.is_doubtful &= lexer.rereading_left > 0 && lexer.open.len() < 100;
    lexer.lexed
}

const fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'\\')
}

static IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte] = is_word_byte(byte as u8);
        byte += 1;
    }
    table
};

impl Lexer<'_> {
    /// Reads one token, comment or piece of JSX. False at the end.
    #[inline]
    fn step(&mut self) -> bool {
        match self.open.last() {
            Some(Open::Tag) => self.tag(),
            Some(Open::Children) => self.children(),
            _ => return self.code(),
        }
        true
    }

    #[inline]
    fn code(&mut self) -> bool {
        let byte = loop {
            match self.bytes.get(self.at) {
                Some(b'\n' | b'\r') => self.starts_line = true,
                Some(0..=b' ') => {}
                Some(&byte) => break byte,
                None if self.attempts.is_empty() => return false,
                None => {
                    self.abandon_jsx();
                    return true;
                }
            }
            self.at += 1;
        };
        let next = self.peek(1);
        match byte {
            b'0'..=b'9' => self.number(),
            b'.' if next.is_ascii_digit() => self.number(),
            _ if IS_WORD_BYTE[byte as usize] || byte == b'#' => self.word(),
            b'"' | b'\'' => self.string(byte),
            b'`' => self.template(Kind::Template, Kind::TemplateHead),
            b'/' if next == b'/' || next == b'*' => self.comment(),
            b'/' if self.expects_expression && self.regular_expression() => {}
            b'<' if self.expects_expression && self.allows_jsx && self.try_jsx() => {}
            b'(' | b'[' | b'{' => {
                self.open.push(if byte == b'(' && self.follows_condition_keyword() {
                    Open::Condition
                } else {
                    Open::Bracket
                });
                self.push(Kind::Punctuation, self.at + 1, true);
            }
            b')' | b']' => {
                let closed = self.open.pop_if(|open| matches!(open, Open::Bracket | Open::Condition));
                self.push(Kind::Punctuation, self.at + 1, closed == Some(Open::Condition));
            }
            b'}' if self.open.pop() == Some(Open::Substitution) => {
                self.template(Kind::TemplateTail, Kind::TemplateMiddle)
            }
            // Nobody divides a block or an object, so a slash after one starts a regular expression.
            b'}' => self.push(Kind::Punctuation, self.at + 1, true),
            0x80.. => self.beyond_ascii(),
            _ => self.operator(byte),
        }
        true
    }

    fn peek(&self, ahead: usize) -> u8 {
        self.bytes.get(self.at + ahead).copied().unwrap_or(0)
    }

    /// Adds the token from here to `end`.
    #[inline]
    fn push(&mut self, kind: Kind, end: usize, expects_expression: bool) {
        let starts_line = std::mem::take(&mut self.starts_line);
        self.lexed.list.push(Token { kind, starts_line, is_deferred: false, start: self.at as u32, end: end as u32 });
        self.at = end;
        self.expects_expression = expects_expression;
    }

    /// Passes over the one byte that opens something with no end, which was looked for up to `searched`.
    fn pass_over(&mut self, searched: usize) {
        self.lexed.is_doubtful = true;
        self.at = if self.may_reread(searched) { self.at + 1 } else { searched };
    }

    fn may_reread(&mut self, searched: usize) -> bool {
        self.rereading_left = self.rereading_left.saturating_sub(searched - self.at);
        self.rereading_left > 0
    }

    fn line_end(&self, from: usize) -> usize {
        // The last two stand for U+2028 and U+2029, which end a line too.
        let is_ending = |&at: &usize| matches!(self.bytes[at..], [b'\n' | b'\r', ..] | [0xE2, 0x80, 0xA8 | 0xA9, ..]);
        let candidates = memchr::memchr3_iter(b'\n', b'\r', 0xE2, &self.bytes[from..]);
        candidates.map(|length| from + length).find(is_ending).unwrap_or(self.bytes.len())
    }

    fn previous(&self, back: usize) -> &[u8] {
        let token = self.lexed.list.len().checked_sub(back).map(|index| self.lexed.list[index]);
        token.map_or(&[], |token| &self.bytes[token.start as usize..token.end as usize])
    }

    fn follows_condition_keyword(&self) -> bool {
        match self.previous(1) {
            b"if" | b"while" | b"for" | b"with" => !self.previous(2).ends_with(b"."),
            word => word == b"await" && self.previous(2) == b"for",
        }
    }

    /// Where the word that continues at `from` ends.
    #[inline]
    fn word_end(&self, mut from: usize) -> usize {
        loop {
            from += self.bytes[from..].iter().take_while(|&&byte| IS_WORD_BYTE[byte as usize]).count();
            let is_wide = self.bytes.get(from).is_some_and(|byte| !byte.is_ascii());
            match is_wide.then(|| self.text.get(from..)?.chars().next()).flatten() {
                Some(letter) if !is_space(letter) => from += letter.len_utf8(),
                _ => return from,
            }
        }
    }

    #[inline]
    fn word(&mut self) {
        self.finish_word(self.word_end(self.at + 1));
    }

    #[inline]
    fn finish_word(&mut self, end: usize) {
        // Only a slash or an angle bracket asks what kind of word came before it.
        let following = self.bytes[end..].iter().find(|byte| !byte.is_ascii_whitespace());
        let matters = matches!(following, Some(b'/' | b'<' | b'!' | b'+' | b'-' | 0x80..));
        let is_keyword =
            matters && !matches!(self.previous(1), b"." | b"?.") && precedes_expression(&self.text[self.at..end]);
        self.push(Kind::Word, end, is_keyword);
    }

    fn beyond_ascii(&mut self) {
        match self.text.get(self.at..).and_then(|rest| rest.chars().next()) {
            Some(letter) if is_space(letter) => {
                self.starts_line |= matches!(letter, '\u{2028}' | '\u{2029}');
                self.at += letter.len_utf8();
            }
            Some(_) => self.finish_word(self.word_end(self.at)),
            None => self.at += 1,
        }
    }

    fn number(&mut self) {
        let digits = self.bytes[self.at..].iter().take_while(|&&byte| is_word_byte(byte) || byte == b'.').count();
        self.push(Kind::Value, self.at + digits, false);
    }

    fn comment(&mut self) {
        let end = if self.peek(1) == b'/' {
            self.line_end(self.at)
        } else if let Some(length) = memmem::find(&self.bytes[self.at + 2..], b"*/") {
            self.starts_line |= memchr2(b'\n', b'\r', &self.bytes[self.at..self.at + 2 + length]).is_some();
            self.at + length + 4
        } else {
            return self.pass_over(self.bytes.len());
        };
        self.lexed.comments.push(self.at..end);
        self.at = end;
    }

    fn string(&mut self, quote: u8) {
        let mut at = self.at + 1;
        while let Some(found) = self.bytes.get(at..).and_then(|rest| memchr3(quote, b'\\', b'\n', rest)) {
            at += found;
            match self.bytes[at] {
                b'\\' => at += if self.bytes[at + 1..].starts_with(b"\r\n") { 3 } else { 2 },
                b'\n' => return self.pass_over(at),
                _ => return self.push(Kind::String, at + 1, false),
            }
        }
        self.pass_over(self.bytes.len());
    }

    /// Reads a piece of a template: `last` if it ends the template, or else `interrupted`.
    fn template(&mut self, last: Kind, interrupted: Kind) {
        let mut at = self.at + 1;
        while let Some(found) = self.bytes.get(at..).and_then(|rest| memchr3(b'`', b'\\', b'$', rest)) {
            at += found;
            match self.bytes[at] {
                b'`' => return self.push(last, at + 1, false),
                b'\\' => at += 2,
                _ if self.bytes.get(at + 1) == Some(&b'{') => {
                    self.open.push(Open::Substitution);
                    return self.push(interrupted, at + 2, true);
                }
                _ => at += 1,
            }
        }
        self.pass_over(self.bytes.len());
    }

    /// False if none ends on this line, so that the slash must be a division.
    fn regular_expression(&mut self) -> bool {
        let mut at = self.at + 1;
        let mut in_class = false;
        while self.rereading_left > 0 {
            match self.bytes.get(at) {
                None | Some(b'\n' | b'\r') => break,
                Some(b'\\') => at += 1,
                Some(b'[') => in_class = true,
                Some(b']') => in_class = false,
                Some(b'/') if !in_class => {
                    self.push(Kind::Value, self.word_end(at + 1), false);
                    return true;
                }
                Some(_) => {}
            }
            at += 1;
        }
        self.may_reread(at);
        false
    }

    /// `>` always stands alone, since it may close type arguments.
    fn operator(&mut self, byte: u8) {
        let length = match (byte, self.peek(1), self.peek(2)) {
            (b'.', b'.', b'.') | (b'=' | b'!', b'=', b'=') => 3,
            (b'&' | b'|' | b'?' | b'*' | b'<', second, b'=') if second == byte => 3,
            (b'&' | b'|' | b'?' | b'*' | b'<' | b'+' | b'-', second, _) if second == byte => 2,
            (b'?', b'.', third) if !third.is_ascii_digit() => 2,
            (b'=', b'>', _) | (b'=' | b'!' | b'<' | b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^', b'=', _) => {
                2
            }
            _ => 1,
        };
        // After a value on the same line, these three are postfix and leave a value.
        let may_be_postfix = matches!(&self.bytes[self.at..self.at + length], b"!" | b"++" | b"--");
        let is_postfix = may_be_postfix && !self.expects_expression && !self.starts_line;
        self.push(Kind::Punctuation, self.at + length, !is_postfix);
    }
}

fn is_space(letter: char) -> bool {
    letter.is_whitespace() || letter == '\u{feff}'
}
