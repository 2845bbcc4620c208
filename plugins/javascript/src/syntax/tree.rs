//! The tokens of a tree-sitter tree, whatever nodes hold them.

use std::borrow::Cow;

use probe_sdk::tree_sitter::{Node, Tree};

use crate::syntax::{Kind, Lexed, Token, scopes};

/// Defuses what makes the grammars lose track of where a literal ends, without moving anything: a
/// NUL, and the escapes that only a tagged template allows, such as `\users`.
pub(crate) fn digestible(code: &str) -> Cow<'_, str> {
    let is_bad_escape = |rest: &[u8]| match rest {
        [b'u', b'{', ..] => false,
        [kind @ (b'u' | b'x'), digits @ ..] => {
            digits.iter().take(4).take_while(|digit| digit.is_ascii_hexdigit()).count()
                < if *kind == b'u' { 4 } else { 2 }
        }
        _ => false,
    };
    let mut defused = Cow::Borrowed(code);
    for (at, found) in code.match_indices(['\\', '\0']) {
        if found == "\0" {
            defused.to_mut().replace_range(at..at + 1, " ");
        } else if is_bad_escape(&code.as_bytes()[at + 1..]) {
            defused.to_mut().replace_range(at + 1..at + 2, "n");
        }
    }
    defused
}

/// `tree` is the parse of the part of `text` that starts at `offset`.
pub(crate) fn tokens(tree: &Tree, text: &str, offset: usize) -> Lexed {
    let mut reader = Reader { text, offset, lexed: Lexed::default(), piece: None, quote: None, last_end: offset };
    let mut cursor = tree.walk();
    // Each open node, and whether what is in it runs only when called.
    let mut open: Vec<(Node<'_>, bool)> = Vec::new();
    'walk: loop {
        let node = cursor.node();
        let (parent, inherited) = open.last().map_or((None, false), |&(parent, deferred)| (Some(parent), deferred));
        let is_deferred = inherited || parent.is_some_and(|parent| defers(parent, cursor.field_name()));
        let is_atom = matches!(node.kind(), "string" | "regex" | "comment" | "jsx_text") && !node.has_error();
        if !is_atom && cursor.goto_first_child() {
            open.push((node, is_deferred));
            continue;
        }
        reader.leaf(node, parent.map_or("", |parent| parent.kind()), is_deferred);
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                break 'walk;
            }
            open.pop();
        }
    }
    // Around an error, ancestors cannot be trusted.
    if tree.root_node().has_error() {
        scopes::mark_deferred(text, &mut reader.lexed.list);
    }
    reader.lexed
}

/// Whether the child of `parent` in `field` runs only when called or instantiated.
fn defers(parent: Node<'_>, field: Option<&str>) -> bool {
    match field {
        Some("body" | "parameters") => parent.kind().contains("function") || parent.kind() == "method_definition",
        Some("value") if parent.kind().ends_with("field_definition") => {
            !parent.children(&mut parent.walk()).any(|child| child.kind() == "static")
        }
        _ => false,
    }
}

struct Reader<'a> {
    text: &'a str,
    offset: usize,
    lexed: Lexed,
    /// Where the template piece being read starts, and whether it is the template's first.
    piece: Option<(usize, bool)>,
    /// Where the string being read starts, if an error broke it into its quotes and fragments.
    quote: Option<usize>,
    last_end: usize,
}

impl Reader<'_> {
    fn leaf(&mut self, node: Node<'_>, parent: &str, is_deferred: bool) {
        let start = self.offset + node.start_byte();
        let end = self.offset + node.end_byte();
        let Some(first) = self.text.get(start..end).and_then(|text| text.chars().next()) else { return };
        let (kind, start) = match (node.kind(), self.piece.take(), self.quote.take()) {
            ("`", Some((from, is_first)), _) => (if is_first { Kind::Template } else { Kind::TemplateTail }, from),
            ("${", Some((from, is_first)), _) => {
                (if is_first { Kind::TemplateHead } else { Kind::TemplateMiddle }, from)
            }
            ("\"" | "'", _, Some(from)) => (Kind::String, from),
            ("string_fragment" | "escape_sequence", piece, quote) | ("ERROR", piece @ Some(_), quote) => {
                self.piece = piece;
                self.quote = quote;
                return;
            }
            ("`", ..) => {
                self.piece = Some((start, true));
                return;
            }
            ("}", ..) if matches!(parent, "template_substitution" | "template_type") => {
                self.piece = Some((start, false));
                return;
            }
            ("\"" | "'", ..) => {
                self.quote = Some(start);
                return;
            }
            ("comment", ..) => return self.lexed.comments.push(start..end),
            ("jsx_text" | "html_character_reference" | "html_comment" | "hash_bang_line", ..) => return,
            ("string", ..) if matches!(first, '"' | '\'') => (Kind::String, start),
            ("number" | "regex", ..) if node.is_named() => (Kind::Value, start),
            _ if first.is_alphabetic() || "_$#\\".contains(first) || !first.is_ascii() => (Kind::Word, start),
            _ => (Kind::Punctuation, start),
        };
        let starts_line =
            self.lexed.list.is_empty() || self.text[self.last_end.min(start)..start].contains(['\n', '\r']);
        self.lexed.list.push(Token { kind, starts_line, is_deferred, start: start as u32, end: end as u32 });
        self.last_end = end;
    }
}
