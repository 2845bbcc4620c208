//! Colours code by its tree-sitter nodes.

use std::ops::Range;

use probe_engine::Session;
use probe_sdk::tree_sitter::Node;
use probe_sdk::{Highlight, Language};

/// In the order of the text, and none inside another. A file whose language has no grammar has none.
pub(crate) fn tokens(session: &Session, content: &str, file: &str) -> Vec<(Range<usize>, Highlight)> {
    let Some((language, tree)) = session.registry().language_of(file).zip(session.parse(file, content)) else {
        return Vec::new();
    };
    let mut tokens = Vec::new();
    let mut cursor = tree.walk();
    // The kinds of the nodes above the cursor.
    let mut above = vec![""];
    loop {
        let node = cursor.node();
        let token = classify(language, node, cursor.field_name(), &above);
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

fn classify(language: &Language, node: Node<'_>, field: Option<&str>, above: &[&str]) -> Option<Highlight> {
    match node.kind() {
        word if !node.is_named() => {
            (word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase())).then_some(Highlight::Keyword)
        }
        "comment" => Some(Highlight::Comment),
        "string" => Some(Highlight::String),
        _ => language.highlight?(node, field, above),
    }
}
