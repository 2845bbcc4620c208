//! Turns what a parser finds into [`Declaration`]s: it works out their positions, and tidies their signatures and comments.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::facts::{Declaration, DeclarationKind};
use crate::secrets;
use crate::text::{self, Positions};

const LONGEST_SIGNATURE: usize = 300;
const LONGEST_SUMMARY: usize = 140;

/// Collects one file's declarations. All offsets count bytes of its text.
pub struct Outline<'a> {
    text: &'a str,
    comments: Vec<Range<usize>>,
    /// Each with the offsets of its start, its name and its end.
    found: Vec<(Declaration, [usize; 3])>,
}

impl<'a> Outline<'a> {
    /// `comments` are the ranges of the text's comments, in order.
    pub fn new(text: &'a str, comments: Vec<Range<usize>>) -> Self {
        Self { text, comments, found: Vec::new() }
    }

    /// Adds a declaration whose name starts at `name_offset`. Its summary comes from the comment above it. Set the other
    /// fields on what this returns. Leave string values out of the signature, since any of them may be a secret.
    pub fn add(
        &mut self,
        kind: DeclarationKind,
        name: &str,
        name_offset: usize,
        extent: Range<usize>,
        signature: &str,
    ) -> &mut Declaration {
        let declaration = Declaration {
            name: name.to_owned(),
            kind,
            signature: text::clip(&secrets::mask_code(&on_one_line(signature)), LONGEST_SIGNATURE),
            summary: Self::summary_of(name, self.comment_above(extent.start)),
            ..Declaration::default()
        };
        &mut self.found.push_mut((declaration, [extent.start, name_offset, extent.end])).0
    }

    /// A piece of the text, without its comments.
    pub fn code(&self, range: Range<usize>) -> String {
        let first = self.comments.partition_point(|comment| comment.start < range.start);
        let mut code = String::new();
        let mut start = range.start;
        for comment in self.comments[first..].iter().take_while(|comment| comment.end <= range.end) {
            code += self.text.get(start..comment.start).unwrap_or_default();
            start = comment.end;
        }
        code + self.text.get(start..range.end).unwrap_or_default()
    }

    /// Like [`code`](Self::code), with `"…"` for each of the `values` in it. Those are sorted, and do not overlap.
    pub fn code_without(&self, range: Range<usize>, values: &[Range<usize>]) -> String {
        let first = values.partition_point(|value| value.start < range.start);
        let mut code = String::new();
        let mut start = range.start;
        for value in values[first..].iter().take_while(|value| value.end <= range.end) {
            code += &self.code(start..value.start);
            code += "\"…\"";
            start = value.end;
        }
        code + &self.code(start..range.end)
    }

    /// The first sentence of a comment or a documentation string, without the comment's marks.
    pub fn summary(documentation: &str) -> String {
        Self::summary_of("", documentation)
    }

    fn summary_of(name: &str, documentation: &str) -> String {
        let lines = text::lines(documentation).map(|line| line.trim_matches(['/', '*', '#', ' ', '\t']));
        let is_prose = |line: &&str| !line.is_empty() && !line.starts_with('@') && !is_directive(line);
        let paragraph: Vec<&str> = lines.skip_while(|line| line.is_empty()).take_while(is_prose).collect();
        let paragraph = paragraph.join(" ");
        let ends_a_sentence =
            |&end: &usize| !["e.g", "i.e", "etc", "vs"].iter().any(|short| paragraph[..end].ends_with(short));
        let end = paragraph.match_indices(". ").map(|(end, _)| end).find(ends_a_sentence);
        let sentence = end.map_or(paragraph.as_str(), |end| &paragraph[..=end]);
        text::clip(&secrets::mask_around(sentence, name), LONGEST_SUMMARY)
    }

    /// The declarations, in the order of the text.
    pub fn finish(mut self) -> Vec<Declaration> {
        self.found.sort_by_key(|(_, [_, name, _])| *name);
        let mut places: BTreeMap<usize, (u32, u32)> =
            self.found.iter().flat_map(|(_, offsets)| offsets.map(|offset| (offset, (0, 0)))).collect();
        let mut positions = Positions::new(self.text);
        for (offset, place) in &mut places {
            *place = positions.at(*offset);
        }
        let placed = |(declaration, offsets): (Declaration, [usize; 3])| {
            let [start, (line, column), end] = offsets.map(|offset| places[&offset]);
            Declaration { line, column, range: [start.0, start.1, end.0, end.1], ..declaration }
        };
        self.found.into_iter().map(placed).collect()
    }

    /// The comments that stand on lines of their own just above `offset`.
    fn comment_above(&self, offset: usize) -> &'a str {
        let above = &self.comments[..self.comments.partition_point(|comment| comment.end <= offset)];
        let mut start = offset;
        for comment in above.iter().rev() {
            let gap = self.text[comment.end..start].trim_start_matches([' ', '\t']);
            let is_adjacent = gap.trim_start().is_empty() && text::lines(gap.trim_end_matches([' ', '\t'])).count() < 2;
            let before = self.text[..comment.start].trim_end_matches([' ', '\t']);
            if !is_adjacent || !(before.is_empty() || before.ends_with(['\n', '\r'])) {
                break;
            }
            start = comment.start;
        }
        &self.text[start..offset]
    }
}

/// A line for a tool, such as `go:generate` or `eslint-disable-next-line`.
fn is_directive(line: &str) -> bool {
    let word = line.split(' ').next().unwrap_or_default();
    let has_argument = word.split_once(':').is_some_and(|(_, argument)| argument.starts_with(char::is_lowercase));
    has_argument || word.contains("-disable") || word.ends_with("-ignore")
}

/// Joins the lines of a signature as a formatter would have written it on one.
fn on_one_line(code: &str) -> String {
    let mut joined = String::new();
    // The rest would be cut off anyway.
    for line in text::lines(code).map(str::trim).filter(|line| !line.is_empty()).take(LONGEST_SIGNATURE) {
        if line.starts_with([')', ']', '}', '>']) && joined.ends_with([',', ';']) {
            joined.pop();
        }
        if !joined.is_empty() && !joined.ends_with(['(', '[', '<']) && !line.starts_with([')', ']', '>']) {
            joined.push(' ');
        }
        // A union that is written a line for each case has a bar before the first.
        let line = if joined.ends_with("= ") || joined.ends_with(": ") { line.trim_start_matches("| ") } else { line };
        joined += &line.split_whitespace().take(LONGEST_SIGNATURE).collect::<Vec<_>>().join(" ");
    }
    joined.trim_end_matches([';', ',']).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declaration_gets_its_place_a_signature_on_one_line_and_the_comment_above() {
        let text =
            "x // other\n// Adds é. And more.\n// Second line.\nfn é(\n  a, // first\n  b,\n) {}\n\n// Far.\n\nfn b";
        let comments = text.match_indices("//").map(|(at, _)| at..at + text[at..].find('\n').unwrap()).collect();
        let mut outline = Outline::new(text, comments);
        let first = text.find("fn é").unwrap();
        let last = text.rfind("fn b").unwrap();
        outline.add(DeclarationKind::Function, "b", last + 3, last..text.len(), "fn b;");
        let signature = outline.code(first..text.find('{').unwrap());
        outline.add(DeclarationKind::Function, "é", first + 3, first..text.find('}').unwrap() + 1, &signature);
        let described = outline.finish().into_iter().map(|found| (found.signature, found.summary, found.range));
        assert_eq!(
            Vec::from_iter(described),
            [("fn é(a, b)".into(), "Adds é.".into(), [4, 1, 7, 5]), ("fn b".into(), String::new(), [11, 1, 11, 5])]
        );
    }
}
