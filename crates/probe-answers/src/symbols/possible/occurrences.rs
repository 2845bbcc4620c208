//! Where one file has a word outside its comments and its prose, and how the word is written there.

use std::cell::LazyCell;
use std::ops::Range;

use probe_sdk::facts::File;
use probe_sdk::mentions::{self, is_name_part, whole_words};
use probe_sdk::secrets::Literals;
use probe_sdk::text::{Lines, Positions};

use crate::View;
use crate::symbols::Position;

/// How far the text around a word is looked at, which keeps the work linear in a very long line.
const REACH: usize = 2000;

/// How a word is written, from the likeliest use to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    /// `word(`
    Call,
    /// `.word`
    Member,
    Word,
    /// `"word"`
    Quoted,
    /// `word:` or `word=`
    Key,
}

pub(super) struct Occurrence {
    pub(super) position: Position,
    pub(super) offset: usize,
    pub(super) form: Form,
    pub(super) is_in_a_string: bool,
}

pub(super) struct Text<'a> {
    pub(super) path: &'a str,
    pub(super) content: String,
}

impl<'a> Text<'a> {
    pub(super) fn read(view: &View, path: &'a str) -> Self {
        let content = Some(view.text(path)).filter(|content| !mentions::is_binary(content));
        Self { path, content: content.unwrap_or_default() }
    }

    /// Those of `word`, less the ones that something else explains.
    pub(super) fn occurrences(
        &self,
        view: &View,
        word: &str,
        is_explained: impl Fn(&Position) -> bool,
    ) -> Vec<Occurrence> {
        let content = self.content.as_str();
        let is_source = view.is_source(self.path);
        let code_lines = LazyCell::new(|| {
            Vec::from_iter(mentions::uncommented_lines(content).map(|(start, line)| start..start + line.len()))
        });
        // These take a parse, so they are asked only where a comment may start before the word.
        let comments = LazyCell::new(|| view.session().comments(self.path, content));
        let literals = LazyCell::new(|| Literals::of(content));
        let mut positions = Positions::new(content);
        let mut found = Vec::new();
        for offset in whole_words(content, word) {
            let (line, column) = positions.at(offset);
            let position = Position { path: self.path.to_owned(), line, column };
            if is_explained(&position) || !has(&code_lines, offset) {
                continue;
            }
            let before = self.line_before(offset);
            let after = self.line_after(offset + word.len());
            let may_be_commented = ["#", "//", "/*"].iter().any(|opener| before.contains(opener));
            if is_source && may_be_commented && has(&comments, offset) {
                continue;
            }
            let is_in_a_string = is_source && literals.contains(offset);
            // It is the name of a file or a folder, or a part of a route.
            if is_in_a_string && before.ends_with('/') && !before.ends_with("</") && !after.starts_with('(') {
                continue;
            }
            if is_in_a_string && is_in_a_sentence(before, after) {
                continue;
            }
            found.push(Occurrence { position, offset, form: Form::between(before, after), is_in_a_string });
        }
        found
    }

    fn line_before(&self, offset: usize) -> &str {
        let near = &self.content[self.content.ceil_char_boundary(offset.saturating_sub(REACH))..offset];
        near.rsplit(['\n', '\r']).next().unwrap_or(near)
    }

    fn line_after(&self, offset: usize) -> &str {
        let near = &self.content[offset..self.content.floor_char_boundary(offset + REACH)];
        near.split(['\n', '\r']).next().unwrap_or(near)
    }

    /// The name before the dot of the member at `offset`.
    pub(super) fn qualifier_of(&self, offset: usize) -> &str {
        let qualified = self.content[..offset].trim_end_matches(['.', ':', '?', '!']).trim_end();
        &qualified[qualified.trim_end_matches(is_name_part).len()..]
    }

    /// Whether the word at `offset` follows the name of its `module`, or a name that an import has on its line.
    pub(super) fn has_module_before(&self, offset: usize, imports: Option<&File>, module: Option<&str>) -> bool {
        let qualifier = self.qualifier_of(offset);
        if module == Some(qualifier) {
            return true;
        }
        let edges = imports.into_iter().flat_map(|file| &file.imports).filter(|edge| edge.target.is_some());
        let last_line = edges.clone().map(|edge| edge.line as usize).max().unwrap_or(0);
        let lines: Vec<&str> = probe_sdk::text::lines(&self.content).take(last_line).collect();
        let mut statements = edges.filter_map(|edge| lines.get(edge.line as usize - 1));
        statements.any(|line| whole_words(line, qualifier).next().is_some())
    }

    /// Whether only a list of names stands between the word at `offset` and the specifier of one of the `imports`.
    pub(super) fn is_in_an_import(&self, offset: usize, imports: &File) -> bool {
        let (line, _) = Positions::new(&self.content).at(offset);
        let next = imports.imports.partition_point(|edge| edge.line < line);
        let around = imports.imports[next.saturating_sub(1)..].iter().take(2);
        let lines = Lines::new(&self.content);
        around
            .filter(|edge| !edge.lazy || edge.line == line)
            .filter_map(|edge| lines.offset(edge.line, edge.column))
            .any(|specifier| {
                let between = &self.content[specifier.min(offset)..specifier.max(offset)];
                let is_a_list = !between.contains(|letter: char| {
                    !is_name_part(letter) && !letter.is_whitespace() && !matches!(letter, ',' | '.' | '(' | '}')
                });
                let is_bracketed = between.contains(if specifier < offset { " (" } else { "}" });
                is_a_list
                    && between.matches('(').count() == between.matches(" (").count()
                    && (is_bracketed || !between.contains('\n'))
            })
    }
}

impl Form {
    fn between(before: &str, after: &str) -> Self {
        const QUOTES: [char; 3] = ['"', '\'', '`'];
        let is_a_member =
            (before.ends_with('.') && !before.ends_with("..")) || before.ends_with("->") || before.ends_with("::");
        let next = after.trim_start();
        if is_a_member {
            Self::Member
        } else if after.starts_with('(') {
            Self::Call
        } else if before.ends_with(QUOTES) && after.starts_with(QUOTES) {
            Self::Quoted
        } else if after.starts_with(':') || (next.starts_with('=') && !next.starts_with("==")) {
            Self::Key
        } else {
            Self::Word
        }
    }
}

fn has(ranges: &[Range<usize>], offset: usize) -> bool {
    ranges.get(ranges.partition_point(|range| range.end <= offset)).is_some_and(|range| range.contains(&offset))
}

/// Whether plain words stand on both sides of it, or two on one side and the end of the string on the other.
fn is_in_a_sentence(before: &str, after: &str) -> bool {
    let is_plain =
        |word: &&str| !word.is_empty() && word.trim_matches(['"', '\'', '.', ',']).chars().all(char::is_alphabetic);
    let words_before = before.strip_suffix(' ').map_or(0, |text| text.rsplit(' ').take(3).take_while(is_plain).count());
    let words_after = after.strip_prefix(' ').map_or(0, |text| text.split(' ').take(3).take_while(is_plain).count());
    // A loop in a template is written as `let item of items`.
    let is_a_loop = before.ends_with(" of ") || (before.ends_with(" in ") && before.contains("for "));
    !is_a_loop && words_before + words_after >= 3
}
