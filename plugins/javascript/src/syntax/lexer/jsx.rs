//! JSX, whose text may hold anything that looks like code.
//!
//! A `<` where an expression may start can also open type parameters, as in `<T>(x: T) => T`. So each
//! one is an attempt: if what follows is not well-formed JSX, the lexer goes back and takes it as an operator.

use memchr::memchr;

use super::{Lexer, Open};
use crate::syntax::Kind;

/// The state to go back to.
pub(super) struct Attempt {
    at: usize,
    tokens: usize,
    comments: usize,
    open: usize,
    starts_line: bool,
    is_doubtful: bool,
}

impl Lexer<'_> {
    pub(super) fn try_jsx(&mut self) -> bool {
        let could_be_tag = !matches!(self.peek(1), b'<' | b'=' | b'(' | b'0'..=b'9');
        if could_be_tag && self.rereading_left > 0 {
            self.attempts.push(Attempt {
                at: self.at,
                tokens: self.lexed.list.len(),
                comments: self.lexed.comments.len(),
                open: self.open.len(),
                starts_line: self.starts_line,
                is_doubtful: self.lexed.is_doubtful,
            });
            self.open.push(Open::Tag);
            self.push(Kind::Value, self.at + 1, false);
        }
        could_be_tag && self.rereading_left > 0
    }

    pub(super) fn abandon_jsx(&mut self) {
        // With no more rereading allowed, every open attempt is given up at once.
        if self.rereading_left == 0 {
            self.attempts.truncate(1);
        }
        let Some(attempt) = self.attempts.pop() else { return self.open.clear() };
        let searched = std::mem::replace(&mut self.at, attempt.at);
        self.may_reread(searched);
        self.lexed.list.truncate(attempt.tokens);
        self.lexed.comments.truncate(attempt.comments);
        self.open.truncate(attempt.open);
        self.starts_line = attempt.starts_line;
        self.lexed.is_doubtful = attempt.is_doubtful;
        self.push(Kind::Punctuation, self.at + 1, true);
    }

    /// Reads one piece of an opening tag.
    pub(super) fn tag(&mut self) {
        match (self.peek(0), self.peek(1)) {
            (b'/', b'/' | b'*') => self.comment(),
            (b'/', _) => match self.bytes[self.at + 1..].trim_ascii_start() {
                rest @ [b'>', ..] => self.close_element(self.bytes.len() - rest.len()),
                _ => self.abandon_jsx(),
            },
            (b'>', _) => {
                self.open.pop();
                self.open.push(Open::Children);
                self.at += 1;
            }
            (b'{', _) => self.open_expression(),
            // An attribute's string has no escapes, and may span lines.
            (quote @ (b'"' | b'\''), _) => match memchr(quote, &self.bytes[self.at + 1..]) {
                Some(length) => self.at += length + 2,
                None => self.abandon_at_end(),
            },
            (b'<', _) if self.bytes[..self.at].trim_ascii_end().ends_with(b"=") => {
                self.open.push(Open::Tag);
                self.at += 1;
            }
            (b'<', _) => self.type_arguments(),
            (b'\t'..=b'\r' | b' ' | b'=' | b'-' | b':' | b'.' | 0x80.., _) => self.at += 1,
            (byte, _) if super::is_word_byte(byte) => self.at += 1,
            _ => self.abandon_jsx(),
        }
    }

    /// Reads an element's text, up to the next tag or expression. A bare `>` or `}` is not allowed in it.
    pub(super) fn children(&mut self) {
        self.at += self.bytes[self.at..].iter().take_while(|byte| !matches!(byte, b'<' | b'>' | b'{' | b'}')).count();
        match self.peek(0) {
            b'{' => self.open_expression(),
            b'<' => match self.bytes[self.at + 1..].trim_ascii_start() {
                rest @ [b'/', second, ..] if !matches!(second, b'/' | b'*') => match memchr(b'>', rest) {
                    Some(length) => self.close_element(self.bytes.len() - rest.len() + length),
                    None => self.abandon_at_end(),
                },
                _ => {
                    self.open.push(Open::Tag);
                    self.at += 1;
                }
            },
            _ => self.abandon_jsx(),
        }
    }

    fn abandon_at_end(&mut self) {
        self.at = self.bytes.len();
        self.abandon_jsx();
    }

    fn open_expression(&mut self) {
        self.open.push(Open::JsxExpression);
        self.starts_line = false;
        self.push(Kind::Punctuation, self.at + 1, true);
    }

    /// `bracket` is where the element's last `>` stands.
    fn close_element(&mut self, bracket: usize) {
        self.open.pop();
        self.at = bracket;
        if self.attempts.pop_if(|attempt| attempt.open == self.open.len()).is_some() {
            self.starts_line = false;
            self.push(Kind::Value, bracket + 1, false);
        } else {
            self.at += 1;
        }
    }

    /// Passes over the `<Row>` of `<Table<Row> />`.
    fn type_arguments(&mut self) {
        let mut depth = 0;
        for at in self.at..self.bytes.len() {
            match self.bytes[at] {
                b'<' => depth += 1,
                b'>' if self.bytes[at - 1] != b'=' => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                self.at = at + 1;
                return;
            }
        }
        self.abandon_at_end();
    }
}
