//! What tells one match from another: the start of its code, without the values, which may be secrets.

use probe_sdk::tree_sitter::Node;

/// How many characters of the code count.
const LENGTH: usize = 80;
/// A longer number may be a PIN or a key.
const LONGEST_NUMBER: usize = 3;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Subject<'a> {
    code: &'a str,
    /// It has `…` for each value, and no white space, so that reformatting keeps the fingerprint.
    pub(crate) text: String,
}

impl<'a> Subject<'a> {
    /// `source` is the text that `node` was parsed from.
    pub(crate) fn of(node: Node<'_>, source: &'a str) -> Self {
        let mut text = String::new();
        let mut cursor = node.walk();
        'tokens: while text.chars().count() < LENGTH {
            while cursor.goto_first_child() {}
            let token = &source[cursor.node().byte_range()];
            if is_syntax_or_name(cursor.node(), token) {
                text.extend(token.split_whitespace());
            } else if !text.ends_with('…') {
                text.push('…');
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    break 'tokens;
                }
            }
        }
        Self { code: &source[node.byte_range()], text: text.chars().take(LENGTH).collect() }
    }

    /// The start of the code, if the text leaves some of it out.
    pub(crate) fn withheld(&self) -> Option<String> {
        let start: String = self.code.chars().filter(|letter| !letter.is_whitespace()).take(LENGTH).collect();
        (start != self.text).then_some(start)
    }
}

/// A token of a kind that is not known here counts as a value.
fn is_syntax_or_name(node: Node<'_>, token: &str) -> bool {
    let kind = node.kind();
    let is_a_small_number = token.len() <= LONGEST_NUMBER && token.bytes().all(|byte| byte.is_ascii_digit());
    !node.is_named()
        || kind.contains("identifier")
        || kind.eq_ignore_ascii_case(token)
        || matches!(kind, "optional_chain" | "string_start" | "string_end")
        || (is_a_small_number && !kind.contains("string"))
}
