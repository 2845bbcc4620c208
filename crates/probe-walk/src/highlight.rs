//! Colours code by its tree-sitter nodes.

use std::ops::Range;

use probe_engine::Session;
use probe_js_syntax::{Dialect, SCRIPT_EXTENSIONS};
use probe_sdk::path;
use probe_sdk::tree_sitter::Node;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Token {
    Comment,
    Keyword,
    Text,
    Constant,
    Type,
    Function,
}

/// In the order of the text, and none inside another. A file that is no script has none.
pub(crate) fn tokens(grammars: &Session, content: &str, file: &str) -> Vec<(Range<usize>, Token)> {
    let extension = Some(path::extension(file)).filter(|extension| SCRIPT_EXTENSIONS.contains(extension));
    let language = extension.and_then(|extension| grammars.language(Dialect::of_extension(extension).grammar()).ok());
    let Some(tree) = language.and_then(|language| probe_sdk::host::parse(&language, content)) else {
        return Vec::new();
    };
    let (mut tokens, mut cursor) = (Vec::new(), tree.walk());
    // The kinds of the nodes above the cursor.
    let mut above = vec![""];
    loop {
        let node = cursor.node();
        let token = classify(node, cursor.field_name(), &above);
        tokens.extend(token.map(|token| (node.byte_range(), token)));
        if token.is_none() && cursor.goto_first_child() {
            above.push(node.kind());
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return tokens;
            }
            above.pop();
        }
    }
}

fn classify(node: Node<'_>, field: Option<&str>, above: &[&str]) -> Option<Token> {
    let (kind, parent) = (node.kind(), above.last().copied().unwrap_or_default());
    Some(match (kind, field) {
        _ if !node.is_named() => {
            return (kind.len() > 1 && kind.bytes().all(|byte| byte.is_ascii_lowercase())).then_some(Token::Keyword);
        }
        ("comment" | "hash_bang_line", _) => Token::Comment,
        ("string" | "string_fragment" | "regex", _) => Token::Text,
        ("number" | "true" | "false" | "null" | "undefined" | "this" | "super", _) => Token::Constant,
        ("type_identifier" | "predefined_type", _) => Token::Type,
        ("identifier", Some("constructor")) => Token::Type,
        ("identifier", Some("name")) if parent.starts_with("jsx_") || parent.starts_with("class") => Token::Type,
        ("identifier", Some("function")) => Token::Function,
        ("identifier" | "property_identifier", Some("name"))
            if parent.contains("function") || parent.starts_with("method") =>
        {
            Token::Function
        }
        ("property_identifier", Some("property")) if above.ends_with(&["call_expression", "member_expression"]) => {
            Token::Function
        }
        _ => return None,
    })
}
