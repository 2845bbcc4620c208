//! Comments that silence a finding: `// probe-ignore RULE`, on its line or alone above it.

use std::ops::Range;

use crate::text;

const MARKER: &str = "probe-ignore";
const OPENERS: [&str; 5] = ["//", "/**", "/*", "<!--", "#"];

/// The comments of one file, to ask which findings they silence.
#[derive(Debug, Clone, Default)]
pub struct Silences<'a>(Vec<Line<'a>>);

#[derive(Debug, Clone)]
struct Line<'a> {
    text: &'a str,
    /// Whether it has no code before its first comment.
    is_comment: bool,
    rules: Vec<&'a str>,
}

impl<'a> Silences<'a> {
    /// Reads a file whose language is not known. Its comments are guessed line by line, from their openers
    /// and the quotes before those, so prefer [`in_comments`](Self::in_comments).
    pub fn of(text: &'a str) -> Self {
        Self::in_comments(text, || guess_comments(text))
    }

    /// Reads a file whose comments are known. `comments` gives their byte ranges in order, openers included,
    /// and is called only if the text has a `probe-ignore`.
    pub fn in_comments(text: &'a str, comments: impl FnOnce() -> Vec<Range<usize>>) -> Self {
        if !text.contains(MARKER) {
            return Self::default();
        }
        let mut lines: Vec<Line<'a>> =
            text::lines(text).map(|text| Line { text, is_comment: false, rules: Vec::new() }).collect();
        for part in comments().into_iter().filter_map(|range| text.get(range)).flat_map(text::lines) {
            let start = offset_of(part, text);
            let number = lines.partition_point(|line| offset_of(line.text, text) <= start) - 1;
            let line = &mut lines[number];
            // In JSX, a comment stands in braces.
            line.is_comment |= matches!(text[offset_of(line.text, text)..start].trim(), "" | "{");
            line.rules.extend(rules_in(part));
        }
        Self(lines)
    }

    /// Whether a comment names `rule` for the line `line`, counted from 1.
    pub fn covers(&self, line: u32, rule: &str) -> bool {
        let Some(index) = (line as usize).checked_sub(1).filter(|&index| index < self.0.len()) else { return false };
        [index, self.statement_start(index)].into_iter().any(|index| {
            let comments_above = self.0[..index].iter().rev().take_while(|line| line.is_comment);
            comments_above.chain([&self.0[index]]).any(|line| line.rules.contains(&rule))
        })
    }

    /// An import's finding stands at its specifier, which may be many lines below its keyword.
    fn statement_start(&self, index: usize) -> usize {
        let starts_with =
            |at: usize, words: &[&str]| words.iter().any(|word| self.0[at].text.trim_start().starts_with(word));
        let opens = |&at: &usize| starts_with(at, &["import ", "import{", "export ", "export{"]);
        if index > 0 && ["import(", "require("].iter().any(|call| self.0[index - 1].text.trim_end().ends_with(call)) {
            return index - 1;
        }
        let is_its_end =
            starts_with(index, &["from "]) || ["} from", "}from"].iter().any(|end| self.0[index].text.contains(end));
        if is_its_end { (0..=index).rev().find(opens).unwrap_or(index) } else { index }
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
    fn a_comment_covers_its_own_line_or_the_statement_below_it() {
        let text = "import 'a'; // probe-ignore one, two -- not three\nimport 'b';\n/* probe-ignore one */\n// why\n\
                    import {\n  c,\n} from 'c';\nimport 'd';\nlog('// probe-ignore one ');\n// probe-ignored one\nx";
        let silences = Silences::of(text);
        let covered = |rule| [1, 2, 7, 8, 9, 11, 99].map(|line| silences.covers(line, rule));
        assert_eq!(covered("one"), [true, false, true, false, false, false, false]);
        assert_eq!((covered("two")[0], covered("three")[0]), (true, false));
        for statement in ["import { a,\n  b } from 'c'", "const a = await import(\n  'c'\n)"] {
            assert!(Silences::of(&format!("// probe-ignore one\n{statement}")).covers(3, "one"), "{statement}");
        }
    }
}
