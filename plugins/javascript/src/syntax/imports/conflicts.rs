//! The markers that git leaves in a file when a merge has a conflict.

use memchr::memmem;

use crate::syntax::{Kind, Script, lexer};

const MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

/// The offset of the first marker, and the text with spaces in the place of all marker lines, so that the imports of both
/// sides can be read. A marker in a template or a comment is text, as in a test of a tool that merges.
pub(super) fn find(text: &str, scripts: &[Script]) -> Option<(usize, String)> {
    let starts_a_line = |&at: &usize| at == 0 || text.as_bytes()[at - 1] == b'\n';
    let markers: Vec<usize> = memmem::find_iter(text.as_bytes(), "<<<<<<< ").filter(starts_a_line).collect();
    if markers.is_empty() {
        return None;
    }
    let mut blanked = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if MARKERS.iter().any(|marker| line.starts_with(marker)) {
            blanked.extend(line.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        } else {
            blanked.push_str(line);
        }
    }
    let lexed: Vec<_> = scripts.iter().map(|script| lexer::lex(&blanked, script, usize::MAX)).collect();
    let is_text = |marker: usize| {
        lexed.iter().any(|lexed| {
            let tokens = lexed.tokens(&blanked);
            lexed.comments.iter().any(|comment| comment.contains(&marker))
                || tokens.at(marker).is_some_and(|index| tokens.kind(index) != Kind::Value)
        })
    };
    let marker = markers.into_iter().find(|&marker| !is_text(marker))?;
    Some((marker, blanked))
}
