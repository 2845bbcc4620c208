//! A source file with the trees of its scripts, and the lines and columns in it.

use borsh::{BorshDeserialize, BorshSerialize};
use oxc_span::Span;
use probe_sdk::facts::Edge;
use probe_sdk::{PositionVisitor, path};

use crate::syntax::{COMPONENT_EXTENSIONS, Tree, is_declaration_file, scripts_in, with_trees};

/// Both count from 1, as in the import graph. The place of a specifier finds its edge there.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(crate) struct Place {
    pub(crate) line: u32,
    /// In characters.
    pub(crate) column: u32,
}

impl Place {
    pub(crate) fn of(edge: &Edge) -> Self {
        Self { line: edge.line, column: edge.column }
    }

    pub(crate) fn show_to(&mut self, visitor: &mut PositionVisitor) {
        visitor.place(&mut self.line, &mut self.column);
    }

    /// The one of a file's `edges` whose specifier stands here.
    pub(crate) fn edge_among(self, edges: &[Edge]) -> Option<&Edge> {
        let first = edges.partition_point(|edge| Self::of(edge) < self);
        edges.get(first).filter(|edge| Self::of(edge) == self)
    }
}

pub(crate) struct ParsedFile<'f, 'a> {
    pub(crate) text: &'f str,
    pub(crate) extension: &'f str,
    /// Whether it is a declaration file, such as `a.d.ts`.
    pub(crate) only_declares: bool,
    /// One for a script, and any number for a component.
    pub(crate) trees: &'f [Tree<'a>],
    line_starts: Vec<u32>,
    /// The offsets of the bytes that start no character. With them, a column needs no count along a minified line.
    continuations: Vec<u32>,
}

impl ParsedFile<'_, '_> {
    pub(super) fn with<T>(
        text: &str,
        extension: &str,
        only_declares: bool,
        read: impl FnOnce(&ParsedFile<'_, '_>) -> T,
    ) -> T {
        let bytes = text.as_bytes();
        let mut line_starts = vec![0];
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            if bytes[end] == b'\n' || bytes.get(end + 1) != Some(&b'\n') {
                line_starts.push(end as u32 + 1);
            }
        }
        let mut continuations = Vec::new();
        if !text.is_ascii() {
            continuations.extend((0..text.len() as u32).filter(|&offset| !text.is_char_boundary(offset as usize)));
        }
        with_trees(text, &scripts_in(text, extension), only_declares, |trees| {
            read(&ParsedFile { text, extension, only_declares, trees, line_starts, continuations })
        })
    }

    /// Parses a text outside the cache: an earlier version of `file`, or one that a repair edits.
    pub(crate) fn of_text<T>(file: &str, text: &str, read: impl FnOnce(&ParsedFile<'_, '_>) -> T) -> T {
        Self::with(text, path::extension(file), is_declaration_file(file), read)
    }

    pub(crate) fn is_component(&self) -> bool {
        COMPONENT_EXTENSIONS.contains(&self.extension)
    }

    /// Where a span of one of its trees starts.
    pub(crate) fn place(&self, tree: &Tree<'_>, span: Span) -> Place {
        self.place_at(tree.range(span).start)
    }

    pub(crate) fn place_at(&self, offset: usize) -> Place {
        let offset = offset as u32;
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let characters_before = |end: u32| end - self.continuations.partition_point(|&other| other < end) as u32;
        let column = characters_before(offset) - characters_before(self.line_starts[line - 1]) + 1;
        Place { line: line as u32, column }
    }
}
