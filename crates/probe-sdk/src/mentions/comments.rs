//! Leaves out the lines that are comments in nearly any language.

/// The opener and the closer of each kind of comment that may span lines.
const BLOCKS: [(&str, &str); 4] = [("/**", "*/"), ("/*!", "*/"), ("/*", "*/"), ("<!--", "-->")];
const LINE_OPENERS: [&str; 6] = ["///", "//!", "//", "##", "#", "--"];

/// The lines of `text` without their indentation, each with its byte offset, less the comments that start a line.
///
/// A directive is kept. It has no space after its opener, as `//go:embed` and `#include` have none, or starts with a sign.
pub fn uncommented_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    // Once a closer is not found, it is not looked for again, which keeps the work linear.
    let mut has_closer = [true; BLOCKS.len()];
    std::iter::from_fn(move || {
        while next < text.len() {
            let rest = text[next..].trim_ascii_start();
            let start = text.len() - rest.len();
            let block = BLOCKS.iter().position(|(opener, _)| rest.strip_prefix(opener).is_some_and(starts_prose));
            if let Some(block) = block.filter(|&block| has_closer[block]) {
                let (_, closer) = BLOCKS[block];
                if let Some(end) = memchr::memmem::find(rest.as_bytes(), closer.as_bytes()) {
                    next = start + end + closer.len();
                    continue;
                }
                has_closer[block] = false;
            }
            let line = &rest[..memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len())];
            next = start + line.len() + 1;
            // In a command that goes on from the line above, two dashes end the options.
            let is_continued = || line.starts_with('-') && text[..start].trim_ascii_end().ends_with('\\');
            if !line.is_empty() && (!is_comment(line) || is_continued()) {
                return Some((start, line));
            }
        }
        None
    })
}

fn is_comment(line: &str) -> bool {
    line.starts_with(['/', '#', '-'])
        && LINE_OPENERS.iter().any(|opener| line.strip_prefix(opener).is_some_and(starts_prose))
}

/// `after` follows the opener of a comment.
fn starts_prose(after: &str) -> bool {
    let words = after.trim_ascii_start();
    let is_a_directive = words.starts_with(['#', '<', '=']) || words.starts_with("include ");
    after.is_empty() || (words.len() < after.len() && !is_a_directive)
}
