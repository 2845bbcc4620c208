use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Part, PartKind, Parts};
use crate::Digest;
use crate::mentions::{hash, is_name_part};

/// Collects what a language finds in a file, in any order. All ranges are of bytes, and two sections never overlap in part.
pub struct Cutter<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    sections: Vec<Section>,
    /// Each comment and string, with whether it is a comment.
    spans: Vec<(Range<usize>, bool)>,
    /// What is known of the file as a whole. The parts are filled in at the end.
    pub file: Parts,
}

/// A part as a language marks it. The fields mean what those of [`Part`] do.
#[non_exhaustive]
#[allow(missing_docs, reason = "`Part` has them")]
pub struct Section {
    pub is_active: bool,
    pub is_literal: bool,
    pub is_private: bool,
    pub module: Option<String>,
    pub is_harmless: bool,
    pub bases: Vec<String>,
    kind: PartKind,
    name: String,
    range: Range<usize>,
    start_of_function: usize,
}

impl<'a> Cutter<'a> {
    /// A file that is all top level so far.
    pub fn new(text: &'a str) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let mut cutter = Self { text, line_starts, sections: Vec::new(), spans: Vec::new(), file: Parts::default() };
        cutter.add(PartKind::TopLevel, "", 0..text.len());
        cutter
    }

    /// Marks a comment that no tool obeys.
    pub fn comment(&mut self, range: Range<usize>) {
        self.spans.push((range, true));
    }

    /// Marks text in which spaces and blank lines count, such as a string.
    pub fn verbatim(&mut self, range: Range<usize>) {
        self.spans.push((range, false));
    }

    /// Marks a declaration. Of two with the same range, the first is the outer one.
    pub fn add(&mut self, kind: PartKind, name: &str, range: Range<usize>) -> &mut Section {
        self.sections.push_mut(Section {
            is_active: false,
            is_literal: false,
            is_private: false,
            module: None,
            is_harmless: false,
            bases: Vec::new(),
            kind,
            name: name.to_owned(),
            start_of_function: range.start,
            range,
        })
    }

    /// Marks the body of the function that starts at `start`.
    pub fn body(&mut self, name: &str, start: usize, body: Range<usize>) {
        self.add(PartKind::Body, name, body).start_of_function = start;
    }

    /// Adds to [`Parts::imports_by_name`].
    pub fn imports_by_name(&mut self, statement: Range<usize>) {
        let lines = self.line_at(statement.start)..=self.line_at(statement.end);
        self.file.imports_by_name.push(lines);
    }

    fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// Cuts the text.
    pub fn finish(mut self) -> Parts {
        self.sections.sort_by_key(|section| (section.range.start, std::cmp::Reverse(section.range.end)));
        self.spans.sort_by_key(|(range, _)| range.start);
        let (codes, places) = self.own_codes();
        let mut parts: Vec<Part> = Vec::new();
        let mut namesakes: FxHashMap<(u32, u8, &str), u32> = FxHashMap::default();
        let mut parts_with_word: FxHashMap<u32, u32> = FxHashMap::default();
        for ((section, code), (parent, offset)) in self.sections.iter().zip(codes).zip(places) {
            // An import stays the same in whichever statement it stands.
            let (owner, offset) = match parts.get(parent) {
                Some(erased) if erased.kind == PartKind::Erased => (parts[erased.parent].key, erased.offset),
                other => (other.map_or(0, |parent| parent.key), offset),
            };
            let identity = (owner, section.kind as u8, section.name.as_str());
            let earlier_namesakes = namesakes.entry(identity).or_default();
            *earlier_namesakes += 1;
            let mut words: Vec<u32> =
                code.text.split(|letter| !is_name_part(letter)).filter(|word| !word.is_empty()).map(hash).collect();
            words.sort_unstable();
            words.dedup();
            for &word in &words {
                *parts_with_word.entry(word).or_default() += 1;
            }
            let content = format!("{:?} {} {} {}", section.module, section.is_active, section.is_private, code.text);
            parts.push(Part {
                kind: section.kind,
                key: short_digest(&format!("{identity:?} {earlier_namesakes}")) as u32,
                digest: short_digest(&content),
                name: section.name.clone(),
                parent,
                offset,
                is_active: section.is_active,
                is_literal: section.is_literal,
                is_private: section.is_private,
                is_named: false,
                module: section.module.as_deref().map(hash),
                is_harmless: section.is_harmless,
                bases: section.bases.clone(),
                lines: (self.line_at(section.start_of_function), self.line_at(section.range.end)),
                words,
            });
        }
        for part in &mut parts {
            part.is_named = parts_with_word.get(&hash(&part.name)).is_some_and(|&count| count > 1);
        }
        Parts { parts, ..self.file }
    }

    /// For each section: its own text, and its parent's position with the offset in that one's text.
    fn own_codes(&self) -> (Vec<Code>, Vec<(usize, u32)>) {
        let mut codes: Vec<Code> = self.sections.iter().map(|_| Code::default()).collect();
        let mut places = vec![(0, 0)];
        let mut open = vec![0];
        let mut done = 0;
        let starts = self.sections.iter().map(|section| section.range.start).enumerate().skip(1);
        for (position, start) in starts.chain([(usize::MAX, usize::MAX)]) {
            while let Some(&innermost) = open.last() {
                let end = self.sections[innermost].range.end;
                self.copy(done..end.min(start), &mut codes[innermost]);
                done = done.max(end.min(start));
                if start < end || (innermost == 0 && position != usize::MAX) {
                    places.push((innermost, codes[innermost].text.len() as u32));
                    open.push(position);
                    break;
                }
                open.pop();
            }
        }
        (codes, places)
    }

    fn copy(&self, range: Range<usize>, code: &mut Code) {
        let mut done = range.start;
        let first = self.spans.partition_point(|(span, _)| span.start < range.start).saturating_sub(1);
        for (span, is_comment) in self.spans[first..].iter().take_while(|(span, _)| span.start < range.end) {
            let inside = span.start.max(done)..span.end.min(range.end);
            if inside.is_empty() {
                continue;
            }
            code.add_loosely(&self.text[done..inside.start]);
            done = inside.end;
            match &self.text[inside] {
                comment if *is_comment => code.add_loosely(if comment.contains('\n') { "\n" } else { " " }),
                string => code.add(string),
            }
        }
        code.add_loosely(self.text.get(done..range.end).unwrap_or_default());
    }
}

/// Text in which each gap is one space, or one line break with the indentation after it.
#[derive(Default)]
struct Code {
    text: String,
    gap: String,
}

impl Code {
    fn add(&mut self, text: &str) {
        if !self.text.is_empty() {
            self.text += &self.gap;
        }
        self.gap.clear();
        self.text += text;
    }

    fn add_loosely(&mut self, text: &str) {
        for letter in text.chars() {
            match letter {
                '\n' | '\r' => self.gap.replace_range(.., "\n"),
                ' ' | '\t' if self.gap.starts_with('\n') => self.gap.push(letter),
                ' ' | '\t' => self.gap.replace_range(.., " "),
                _ => self.add(letter.encode_utf8(&mut [0; 4])),
            }
        }
    }
}

fn short_digest(text: &str) -> u64 {
    Digest::of(text).as_bytes().first_chunk().copied().map_or(0, u64::from_le_bytes)
}
