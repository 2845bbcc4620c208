//! Comments that silence a finding: `// probe-ignore RULE`, on its line or alone above it.

use std::ops::Range;

use crate::{Language, text};

const MARKER: &str = "probe-ignore";
const OPENERS: [&str; 5] = ["//", "/**", "/*", "<!--", "#"];

/// The comments of one file, to ask which findings they silence.
#[derive(Debug, Clone)]
pub struct Silences<'a> {
    lines: Vec<&'a str>,
    /// One for each line.
    comments: Vec<LineComments<'a>>,
    language: Option<&'a Language>,
}

#[derive(Debug, Clone, Default)]
struct LineComments<'a> {
    /// Whether the line has no code before its first comment.
    stand_alone: bool,
    rules: Vec<&'a str>,
}

impl<'a> Silences<'a> {
    /// `find_comments` gives the byte ranges of the comments in order, openers included. It is called only if the text has
    /// a `probe-ignore`.
    pub fn new(
        text: &'a str,
        language: Option<&'a Language>,
        find_comments: impl FnOnce() -> Vec<Range<usize>>,
    ) -> Self {
        if !Self::may_be_in(text) {
            return Self { lines: Vec::new(), comments: Vec::new(), language };
        }
        let lines: Vec<&str> = text::lines(text).collect();
        let mut comments = vec![LineComments::default(); lines.len()];
        for part in find_comments().into_iter().filter_map(|range| text.get(range)).flat_map(text::lines) {
            let start = offset_of(part, text);
            let index = lines.partition_point(|line| offset_of(line, text) <= start) - 1;
            let code_before = text[offset_of(lines[index], text)..start].trim();
            // In a template, a comment may stand in braces.
            comments[index].stand_alone |= matches!(code_before, "" | "{");
            comments[index].rules.extend(rules_in(part));
        }
        Self { lines, comments, language }
    }

    /// False if no comment in `text` can silence anything.
    pub fn may_be_in(text: &str) -> bool {
        text.contains(MARKER)
    }

    /// Whether a comment names `rule` for the line `line`, counted from 1.
    pub fn covers(&self, line: u32, rule: &str) -> bool {
        if line == 0 || line as usize > self.lines.len() {
            return false;
        }
        let index = line as usize - 1;
        let start = self.language.map_or(index, |language| (language.statement_start)(&self.lines, index));
        self.is_named_at(index, rule) || self.is_named_at(start.min(index), rule)
    }

    fn is_named_at(&self, index: usize, rule: &str) -> bool {
        let above = self.comments[..index].iter().rev().take_while(|comments| comments.stand_alone);
        above.chain([&self.comments[index]]).any(|comments| comments.rules.contains(&rule))
    }
}

/// Where `part`, which is a slice of `whole`, starts in it.
fn offset_of(part: &str, whole: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// The rules that one line of a comment names. What follows `--` is the reason.
fn rules_in(comment: &str) -> impl Iterator<Item = &str> {
    let follows_opener = |at: usize| {
        let before = comment[..at].trim();
        before == "*" || OPENERS.iter().any(|opener| before.ends_with(opener))
    };
    let marked = comment.match_indices(MARKER).find(|(at, _)| follows_opener(*at));
    let rest = marked.map_or("", |(at, _)| &comment[at + MARKER.len()..]);
    let rules = rest.strip_prefix([' ', '\t', ':']).unwrap_or("").split("--").next().unwrap_or("");
    rules.split([' ', '\t', ',', '*', ':']).filter(|word| !word.is_empty())
}

pub(crate) fn guess_comments(text: &str) -> Vec<Range<usize>> {
    let mut comments = Vec::new();
    for line in text::lines(text) {
        let start = offset_of(line, text);
        comments.extend(guess_comment(line).map(|opener| start + opener..start + line.len()));
    }
    comments
}

/// The first opener of a comment that is not between quotes.
fn guess_comment(line: &str) -> Option<usize> {
    let mut open_quote = None;
    let mut letters = line.char_indices();
    while let Some((at, letter)) = letters.next() {
        match (letter, open_quote) {
            ('\\', _) => _ = letters.next(),
            ('"' | '\'' | '`', None) => open_quote = Some(letter),
            (_, Some(quote)) if letter == quote => open_quote = None,
            (_, None) if OPENERS.iter().any(|opener| line[at..].starts_with(opener)) => return Some(at),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_covers_its_own_line_or_the_line_below_it() {
        let text = "import 'a'; // probe-ignore one, two -- not three\nimport 'b';\n/* probe-ignore one */\n// why\n\
                    import 'c';\nimport 'd';\nlog('// probe-ignore one ');\n// probe-ignored one\nx";
        let silences = Silences::new(text, None, || guess_comments(text));
        let covered = |rule| [1, 2, 5, 6, 7, 9, 99].map(|line| silences.covers(line, rule));
        assert_eq!(covered("one"), [true, false, true, false, false, false, false]);
        assert_eq!((covered("two")[0], covered("three")[0]), (true, false));
    }
}
