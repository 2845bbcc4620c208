//! One file of a batch as lines to show.

use std::ops::Range;

use probe_engine::Session;
use probe_sdk::{Highlight, text};

use crate::journal::{Change, Journal, Version};
use crate::review::highlight;

const CONTEXT: usize = 3;
/// A line of minified code is taller than any screen, so the cursor steps through it in pieces.
const PIECE_BYTES: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The start of a hunk, or a remark.
    Remark,
    Same,
    Added,
    Removed,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub kind: Kind,
    /// From 1: in the old file for a removed line, and else in the new. 0 for a remark.
    pub number: u32,
    /// As in the file, and so not yet safe to print.
    pub text: String,
    pub(crate) tokens: Vec<(Range<usize>, Highlight)>,
    /// It is a further piece of the line before.
    pub(crate) is_continuation: bool,
}

/// Makes diffs from the journal's bodies.
pub struct Diffs<'a> {
    pub journal: &'a Journal,
    /// Its grammars highlight the code. Without it, nothing is parsed.
    pub grammars: Option<&'a Session>,
}

impl Line {
    pub(crate) fn plain(kind: Kind, number: u32, text: impl Into<String>) -> Self {
        Self { kind, number, text: text.into(), tokens: Vec::new(), is_continuation: false }
    }

    pub(crate) fn pieces(self) -> Vec<Self> {
        let mut pieces = Vec::new();
        let mut start = 0;
        while pieces.is_empty() || start < self.text.len() {
            let end = self.text.floor_char_boundary(start + PIECE_BYTES);
            let piece = Self::plain(self.kind, self.number, &self.text[start..end]);
            pieces.push(Self { tokens: tokens_within(&self.tokens, start..end), is_continuation: start > 0, ..piece });
            start = end;
        }
        pieces
    }

    pub fn sign(&self) -> char {
        match self.kind {
            Kind::Added => '+',
            Kind::Removed => '-',
            _ => ' ',
        }
    }
}

impl Diffs<'_> {
    /// Never empty: where there are no lines to show, a remark says why.
    pub fn of(&self, change: &Change) -> Vec<Line> {
        let remark = |text: String| Line::plain(Kind::Remark, 0, text);
        let read = |version: &Option<Version>| {
            version.as_ref().map_or(Some(Vec::new()), |version| self.journal.body(version).ok()?).map(text::decode)
        };
        let (Some(old), Some(new)) = (read(&change.old), read(&change.new)) else {
            let why = change
                .versions()
                .find_map(|version| version.withheld)
                .map_or("is no longer in the journal", |withheld| withheld.reason());
            let sizes = change.versions().map(|version| version.size.to_string()).collect::<Vec<_>>().join(" -> ");
            return vec![remark(format!("The file {why}, so its content is not kept ({sizes} bytes)."))];
        };
        let modes = change.old.as_ref().zip(change.new.as_ref()).filter(|(old, new)| old.mode != new.mode);
        let mut lines = Vec::from_iter(
            modes.map(|(old, new)| remark(format!("The mode changed from {:o} to {:o}.", old.mode, new.mode))),
        );
        if let (Some(old), Some(new)) = (endings_of(&old), endings_of(&new)) {
            lines.extend((old != new).then(|| remark(format!("The line endings changed from {old} to {new}."))));
        }
        let [old, new] = [(&old, change.old_path()), (&new, change.file.path.as_str())]
            .map(|(content, file)| self.lines_of(content, file));
        let [old_texts, new_texts] =
            [&old, &new].map(|lines| lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>());
        for hunk in probe_render::patch::hunks(&old_texts, &new_texts, CONTEXT) {
            lines.extend((lines.iter().any(|line| line.number > 0)).then(|| remark("...".to_owned())));
            for run in hunk {
                let with =
                    |kind, lines: &[Line]| lines.iter().map(|line| Line { kind, ..line.clone() }).collect::<Vec<_>>();
                lines.extend(with(Kind::Removed, if run.is_changed { &old[run.old] } else { &[] }));
                lines.extend(with(if run.is_changed { Kind::Added } else { Kind::Same }, &new[run.new]));
            }
        }
        if lines.is_empty() {
            let digests: Vec<_> = change.versions().map(|version| version.digest).collect();
            lines.push(remark(match digests[..] {
                [old, new] if old != new => "Only its line endings or its encoding changed.".to_owned(),
                [_, _] => "Its content is the same.".to_owned(),
                _ => "The file is empty.".to_owned(),
            }));
        }
        lines
    }

    fn lines_of(&self, content: &str, file: &str) -> Vec<Line> {
        let tokens = self.grammars.map(|grammars| highlight::tokens(grammars, content, file)).unwrap_or_default();
        let line = |(number, text): (u32, &str)| {
            let start = text.as_ptr().addr() - content.as_ptr().addr();
            let tokens = tokens_within(&tokens, start..start + text.len());
            // To the compiler, a carriage return by itself ends a line. Few editors agree, so it is shown.
            let rest = &content[start + text.len()..];
            let ending = if rest.starts_with('\r') && !rest.starts_with("\r\n") { "\r" } else { "" };
            Line { tokens, ..Line::plain(Kind::Same, number, format!("{text}{ending}")) }
        };
        (1..).zip(text::lines(content)).map(line).collect()
    }
}

fn endings_of(content: &str) -> Option<&'static str> {
    match (content.matches("\r\n").count(), content.matches('\n').count()) {
        (_, 0) => None,
        (0, _) => Some("LF"),
        (with_return, all) => Some(if with_return == all { "CRLF" } else { "a mix of LF and CRLF" }),
    }
}

/// The tokens that reach into `span`, counted from its start.
fn tokens_within(tokens: &[(Range<usize>, Highlight)], span: Range<usize>) -> Vec<(Range<usize>, Highlight)> {
    let from_here = &tokens[tokens.partition_point(|(range, _)| range.end <= span.start)..];
    let own = from_here.iter().take_while(|(range, _)| range.start < span.end);
    own.map(|(range, token)| (range.start.saturating_sub(span.start)..range.end.min(span.end) - span.start, *token))
        .collect()
}
