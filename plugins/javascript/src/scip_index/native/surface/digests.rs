//! The digest of a slice's visible text, and the comments that count.

use oxc_ast::ast::{Comment, Program};
use oxc_span::Span;
use probe_sdk::{Digest, Hasher};

use super::slicer::{File, Slice};

pub(super) struct Comments<'a> {
    text: &'a str,
    all: &'a [Comment],
}

impl<'a> Comments<'a> {
    pub(super) fn of(program: &'a Program<'a>) -> Self {
        Self { text: program.source_text, all: &program.comments }
    }

    fn texts(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let text = self.text;
        self.all.iter().map(move |comment| comment.span.source_text(text))
    }

    /// The comments that the compiler acts on, each with its offset. Most count only before the first statement.
    pub(super) fn pragmas(&self) -> impl Iterator<Item = (u32, &'a str)> {
        let is_pragma =
            |text: &str| ["@jsx", "<reference", "@ts-check", "@ts-nocheck"].iter().any(|mark| text.contains(mark));
        self.all.iter().map(|comment| comment.span.start).zip(self.texts()).filter(move |(_, text)| is_pragma(text))
    }

    /// Whether a doc comment has a tag, such as `@type`.
    pub(super) fn have_tags(&self) -> bool {
        self.texts().any(|comment| comment.starts_with("/**") && comment.contains('@'))
    }

    /// The `h` of `@jsx h.element`, and likewise of `@jsxFrag`.
    pub(super) fn jsx_factories(&self) -> impl Iterator<Item = &'a str> {
        let pragmas = self.texts().flat_map(|comment| comment.split("@jsx").skip(1));
        pragmas.filter_map(|pragma| {
            pragma.split_once(char::is_whitespace)?.1.trim_start().split(['.', '*', ' ', '\r', '\n']).next()
        })
    }

    /// Appends the text of `span` without spaces and comments. Other files do see that something is deprecated, and
    /// whether such a comment counts depends on the line breaks and comments around it.
    fn copy_code(&self, span: Span, code: &mut Vec<u8>) {
        let first = self.all.partition_point(|comment| comment.span.start < span.start);
        let inside = self.all[first..].iter().map(|comment| comment.span).take_while(|inner| inner.end <= span.end);
        let mut start = span.start;
        let mut follows_deprecation = false;
        for comment in inside.chain([Span::empty(span.end)]) {
            let before = Span::new(start, comment.start).source_text(self.text);
            code.extend(before.bytes().filter(|byte| !byte.is_ascii_whitespace()));
            let text = comment.source_text(self.text);
            follows_deprecation = text.contains("@deprecated") || (follows_deprecation && before.trim().is_empty());
            if follows_deprecation {
                code.push(u8::from(before[before.trim_end().len()..].contains('\n')));
                code.extend(text.bytes());
            }
            start = comment.end;
        }
    }
}

/// The digest of `extent` without its hidden code, its comments and its spaces.
pub(super) fn of_slice(file: &File<'_>, comments: &Comments<'_>, slice: &Slice<'_>, extent: Span) -> Digest {
    let mut visible = Vec::new();
    let mut start = extent.start;
    for &hidden in slice.hidden.iter().chain([&Span::empty(extent.end)]) {
        comments.copy_code(Span::new(start, hidden.start), &mut visible);
        // A variable that is assigned to, even in hidden code, is narrowed differently.
        for written in file.scan.writes.within(hidden).filter(|name| slice.references.contains(name)) {
            visible.push(b'\n');
            visible.extend(written.bytes());
        }
        start = hidden.end;
    }
    Hasher::new().add(&slice.structure).add(visible).finish()
}

/// The starts and ends of sorted spans, in UTF-16 code units.
pub(super) fn utf16_boundaries(text: &str, spans: &[Span]) -> Vec<u32> {
    let mut offset = 0;
    let mut units = 0;
    let convert = |boundary: u32| {
        units += text[offset..boundary as usize].encode_utf16().count() as u32;
        offset = boundary as usize;
        units
    };
    spans.iter().flat_map(|span| [span.start, span.end]).map(convert).collect()
}
