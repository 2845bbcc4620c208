//! Rewrites a script that oxc gives up on, so that it parses and every byte that is kept stays at its offset.
//!
//! A statement that does not parse is reduced to the name that it declares, the names that it mentions and its strings:
//!
//! ```text
//! export function total(cart: {| a: 1 |}) { return sums.of(cart, "net") }
//! export var      total;cart;;;;;a;;;;;;;;;;;;;;;;;sums.of;cart;;"net";;;
//! ```
//!
//! Readers of the tree then err on the safe side by themselves: each import in it counts as used, and as a value.

use std::ops::Range;

use oxc_syntax::keyword::is_reserved_keyword;

use crate::syntax::{Dialect, Kind, Lexed, Tokens};

/// How many names of a chain such as `process.env.HOME` are kept.
const LONGEST_CHAIN: usize = 4;
const QUOTES: [char; 3] = ['"', '\'', '`'];
/// These go on with the statement before them.
const CONTINUATIONS: [&str; 5] = ["catch", "else", "finally", "from", "while"];

/// `parses` says whether a statement may stay as it is.
pub(super) fn mend(code: &str, dialect: Dialect, parses: &dyn Fn(&str) -> bool) -> String {
    let lexed = Lexed::of_text(code, dialect);
    let tokens = lexed.tokens(code);
    let mut mended = Mended { code, bytes: vec![b' '; code.len()] };
    for statement in statements(tokens) {
        let extent = tokens.offset(statement.start)..tokens.span(statement.end - 1).end;
        if parses(&code[extent.clone()]) {
            mended.keep(extent.clone());
        } else {
            mended.bytes[extent.clone()].fill(b';');
            mended.keep_names(extent.clone(), &lexed.comments);
            mended.keep_strings(tokens, statement.clone());
            mended.keep_head(tokens, statement.clone());
        }
        // With the line break gone, nothing else would end a statement that has no semicolon.
        if extent.end < tokens.offset(statement.end) {
            mended.bytes[extent.end] = b';';
        }
    }
    String::from_utf8(mended.bytes).unwrap_or_default()
}

/// The tokens of each top-level statement.
fn statements(tokens: Tokens<'_>) -> Vec<Range<usize>> {
    let mut statements = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for index in 0..tokens.len() {
        let word = tokens.text(index);
        let is_import_or_export = matches!(word, "import" | "export")
            && !tokens.is_member(index)
            && !matches!(tokens.text(index + 1), "(" | "." | ":" | "?");
        // A bracket that a mistake left open must not hide the statements after it.
        let is_at_the_margin = tokens.text[..tokens.offset(index)].ends_with(['\n', '\r']);
        let starts = if is_import_or_export {
            (depth <= 0 || is_at_the_margin) && !matches!(tokens.before(index), "declare" | "export")
        } else {
            let follows_an_end = tokens.before(index) == ";" || tokens.follows_implied_semicolon(index);
            depth <= 0 && follows_an_end && !CONTINUATIONS.contains(&word)
        };
        if starts && index > start {
            statements.push(start..index);
            start = index;
            depth = 0;
        }
        depth += tokens.nesting(index);
    }
    if start < tokens.len() {
        statements.push(start..tokens.len());
    }
    statements
}

struct Mended<'a> {
    code: &'a str,
    bytes: Vec<u8>,
}

impl Mended<'_> {
    fn keep(&mut self, range: Range<usize>) {
        self.bytes[range.clone()].copy_from_slice(&self.code.as_bytes()[range]);
    }

    /// It reads the text and not the tokens, since the names in JSX tags are no tokens.
    fn keep_names(&mut self, extent: Range<usize>, comments: &[Range<usize>]) {
        let mut start = extent.start;
        let mut chain = 0;
        for word in self.code[extent.clone()].split(|letter| !oxc_syntax::identifier::is_identifier_part(letter)) {
            let end = start + word.len();
            let before = &self.code[extent.start..start];
            let is_member = before.ends_with('.') && !before.ends_with("...");
            let comment = comments.get(comments.partition_point(|comment| comment.end <= start));
            let is_name = word.starts_with(oxc_syntax::identifier::is_identifier_start)
                && comment.is_none_or(|comment| start < comment.start)
                && !before.ends_with(QUOTES)
                && !self.code[end..].starts_with(['"', '\'']);
            if is_name && is_member && (1..LONGEST_CHAIN).contains(&chain) {
                self.keep(start - 1..end);
                chain += 1;
            } else if is_name && !is_member && !is_reserved_keyword(word) {
                self.keep(start..end);
                chain = 1;
            } else {
                chain = 0;
            }
            start = end + self.code[end..].chars().next().map_or(0, char::len_utf8);
        }
    }

    /// Each piece of a template becomes a template of its own.
    fn keep_strings(&mut self, tokens: Tokens<'_>, statement: Range<usize>) {
        for index in statement {
            let Range { start, end } = tokens.span(index);
            let end = match tokens.kind(index) {
                Kind::String | Kind::Template | Kind::TemplateTail => end,
                Kind::TemplateHead | Kind::TemplateMiddle => end - 1,
                _ => continue,
            };
            if self.bytes[..start].last().is_some_and(|&byte| QUOTES.contains(&char::from(byte))) {
                continue;
            }
            // The `}` that starts a piece touches the name before it, which a tagged template allows.
            self.keep(start..end);
            if tokens.kind(index) != Kind::String {
                self.bytes[start] = b'`';
                self.bytes[end - 1] = b'`';
            }
        }
    }

    /// Declares the name that the statement declares, and exports it if the statement does.
    fn keep_head(&mut self, tokens: Tokens<'_>, statement: Range<usize>) {
        let start = tokens.offset(statement.start);
        let mut at = statement.start;
        let mut is_exported = false;
        while matches!(tokens.text(at), "export" | "declare" | "async" | "abstract" | "opaque") {
            is_exported |= tokens.text(at) == "export";
            at += 1;
        }
        let name = at + 1 + usize::from(matches!(tokens.text(at + 1), "*" | "enum"));
        let is_named = tokens.kind(name) == Kind::Word && !is_reserved_keyword(tokens.text(name));
        let (keyword, kept, ending) = match tokens.text(at) {
            "default" if is_exported => ("", at, " 0"),
            "module" if tokens.kind(name) == Kind::String => ("declare module", name, ""),
            "global" if at > statement.start => ("declare", at, "{}"),
            "type" | "interface" if is_named => ("type", name, "=0"),
            "function" | "class" | "const" | "let" | "var" | "enum" if is_named => ("var", name, ""),
            _ => return,
        };
        let kept = tokens.span(kept);
        let end = kept.end + ending.len();
        let head = format!("{}{keyword}", if is_exported { "export " } else { "" });
        if start + head.len() > kept.start || end > tokens.span(statement.end - 1).end {
            return;
        }
        self.bytes[start..kept.start].fill(b' ');
        self.bytes[start..start + head.len()].copy_from_slice(head.as_bytes());
        self.keep(kept.clone());
        // The ending takes the place of whatever was kept there.
        let is_clear = |&offset: &usize| self.bytes.get(offset).is_none_or(|byte| matches!(byte, b';' | b' '));
        let clear = (end..).find(is_clear).unwrap_or(end);
        self.bytes[kept.end..clear].fill(b';');
        self.bytes[kept.end..end].copy_from_slice(ending.as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_at_fault_keeps_its_names_and_strings_where_they_are() {
        let code = "import a from 'a'\nexport function total(cart: {| a: 1 |}) { return sums.of(cart, \"net\") }\nb()";
        assert_eq!(
            mend(code, Dialect::JavaScript, &|statement| !statement.contains('|')),
            "import a from 'a';export var      total;cart;;;;;a;;;;;;;;;;;;;;;;;sums.of;cart;;\"net\";;;;b()"
        );
    }
}
