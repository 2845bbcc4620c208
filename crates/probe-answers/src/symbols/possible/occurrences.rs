//! Where one file has a word outside its comments and its prose, and how the word is written there.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;

use probe_sdk::facts::{Edge, File};
use probe_sdk::mentions::{self, is_name_part, whole_words};
use probe_sdk::secrets::Literals;
use probe_sdk::text::{Lines, Positions};
use rustc_hash::FxHashSet;

use crate::View;
use crate::symbols::Position;

/// How far the text around a word is looked at, which keeps the work linear in a very long line.
const REACH: usize = 2000;

/// How a word is written, from the likeliest use to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    /// `word(` or `@click="word"`
    Call,
    /// `.word`, `value["word"]` or `{ word } = value`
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

    /// Those of `word`, less the ones that something else explains. That is also told whether the word is destructured.
    pub(super) fn occurrences(
        &self,
        view: &View,
        word: &str,
        is_explained: impl Fn(&Position, bool) -> bool,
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
            let before = self.line_before(offset);
            let after = self.line_after(offset + word.len());
            let is_destructured = is_destructured(before, after);
            if is_explained(&position, is_destructured) || !has(&code_lines, offset) {
                continue;
            }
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
            let continues_a_chain = before.trim().is_empty() && self.follows_a_dot(offset);
            let form = if is_destructured || continues_a_chain { Form::Member } else { Form::between(before, after) };
            found.push(Occurrence { position, offset, form, is_in_a_string });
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

    /// Whether the line of code above ends in a dot.
    fn follows_a_dot(&self, offset: usize) -> bool {
        let above = self.line_before(self.content[..offset].trim_end().len());
        above.ends_with('.') && mentions::uncommented_lines(above).next().is_some() && !above.contains("//")
    }

    /// The name before the dot of the member at `offset`.
    pub(super) fn qualifier_of(&self, offset: usize) -> &str {
        let qualified = self.content[..offset].trim_end_matches(['.', ':', '?', '!']).trim_end();
        &qualified[qualified.trim_end_matches(is_name_part).len()..]
    }

    /// Whether only a list of names stands between the word at `offset` and one of the `specifiers`.
    pub(super) fn is_in_an_import(&self, offset: usize, specifiers: &Specifiers) -> bool {
        let next = specifiers.all.partition_point(|specifier| specifier.offset < offset);
        specifiers.all[next.saturating_sub(1)..].iter().take(2).any(|specifier| {
            let between = &self.content[specifier.offset.min(offset)..specifier.offset.max(offset)];
            let is_a_list = !between.contains(|letter: char| {
                !is_name_part(letter) && !letter.is_whitespace() && !matches!(letter, ',' | '.' | '(' | '}')
            });
            let is_bracketed =
                || !specifier.is_lazy && between.contains(if specifier.offset < offset { " (" } else { "}" });
            is_a_list
                && between.matches('(').count() == between.matches(" (").count()
                && (is_bracketed() || !between.contains('\n'))
        })
    }
}

/// Where one file's imports stand.
pub(super) struct Specifiers<'t> {
    /// In the order of the text.
    all: Vec<Specifier>,
    /// The names on the lines that import a file of the repository.
    pub(super) names_beside: FxHashSet<&'t str>,
}

struct Specifier {
    offset: usize,
    is_lazy: bool,
}

impl<'t> Specifiers<'t> {
    pub(super) fn new(text: &'t Text<'_>, imports: Option<&File>) -> Self {
        let edges = imports.map_or(&[][..], |file| &file.imports);
        let lines = Lines::new(&text.content);
        let specifier =
            |edge: &Edge| Some(Specifier { offset: lines.offset(edge.line, edge.column)?, is_lazy: edge.lazy });
        let mut all: Vec<Specifier> = edges.iter().filter_map(specifier).collect();
        all.sort_by_key(|specifier| specifier.offset);
        let resolved: BTreeSet<u32> = edges.iter().filter(|edge| edge.target.is_some()).map(|edge| edge.line).collect();
        let statements = resolved.into_iter().filter_map(|line| lines.get(line));
        let names = statements.flat_map(|line| line.split(|letter| !is_name_part(letter)));
        Self { all, names_beside: names.filter(|name| !name.is_empty()).collect() }
    }
}

impl Form {
    fn between(before: &str, after: &str) -> Self {
        const QUOTES: [char; 3] = ['"', '\'', '`'];
        let is_a_member =
            (before.ends_with('.') && !before.ends_with("..")) || before.ends_with("->") || before.ends_with("::");
        let next = after.trim_start();
        let before_string = before.strip_suffix(QUOTES).filter(|_| after.starts_with(QUOTES));
        let is_indexed = |code: &str| code.strip_suffix('[').is_some_and(|value| value.ends_with(is_name_part));
        if is_a_member || before_string.is_some_and(is_indexed) {
            Self::Member
        } else if after.starts_with('(') || before_string.is_some_and(ends_in_a_bound_attribute) {
            Self::Call
        } else if before_string.is_some() {
            Self::Quoted
        } else if after.starts_with(':') || (next.starts_with('=') && !next.starts_with("==")) {
            Self::Key
        } else {
            Self::Word
        }
    }
}

/// The value of such an attribute is code.
fn ends_in_a_bound_attribute(markup: &str) -> bool {
    let name = markup.strip_suffix('=').and_then(|markup| markup.rsplit(char::is_whitespace).next());
    name.is_some_and(|name| name.starts_with(['@', ':', '(', '[', '*']) || name.starts_with("v-"))
}

fn is_destructured(before: &str, after: &str) -> bool {
    let rest = after.trim_start_matches(|letter| is_name_part(letter) || matches!(letter, ' ' | ',' | ':'));
    let is_assigned = rest.strip_prefix('}').is_some_and(|rest| rest.trim_start().starts_with('='));
    is_assigned && before.trim_end().ends_with(['{', ','])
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
