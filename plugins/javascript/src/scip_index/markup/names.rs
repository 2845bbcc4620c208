//! The tags of a template, and the free names in its expressions.

use std::borrow::Cow;
use std::ops::Range;

use probe_sdk::facts::symbols::Role;
use probe_sdk::mentions::{is_name_part, whole_words};
use rustc_hash::FxHashSet;

use crate::summary::templates::is_element;
use crate::syntax::{Dialect, Kind, Lexed};

/// How far the names that one construct binds may reach.
const LONGEST_BINDING: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flavour {
    Angular,
    Vue,
    Svelte,
    /// Its expressions may hold markup, so only its tags are read.
    Astro,
}

pub(super) struct Name<'a> {
    pub(super) bytes: Range<usize>,
    /// As a script writes it: `PriceTag` for `price-tag`.
    pub(super) meaning: Cow<'a, str>,
    pub(super) role: Role,
    pub(super) is_a_tag: bool,
}

/// A name that the template binds anywhere is left out everywhere.
pub(super) fn of<'a>(text: &'a str, skipped: &[Range<usize>], flavour: Flavour) -> Vec<Name<'a>> {
    let mut reader = Reader { text, flavour, names: Vec::new(), bound: FxHashSet::default() };
    let mut skipped = skipped.to_vec();
    skipped.sort_by_key(|range| range.start);
    let mut start = 0;
    for range in skipped.into_iter().chain(std::iter::once(text.len()..text.len())) {
        reader.read(start..range.start.max(start));
        start = range.end.max(start);
    }
    let Reader { mut names, bound, .. } = reader;
    names.retain(|name| !bound.contains(&*name.meaning));
    names
}

struct Reader<'a> {
    text: &'a str,
    flavour: Flavour,
    names: Vec<Name<'a>>,
    bound: FxHashSet<&'a str>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, part: Range<usize>) {
        let text = &self.text[..part.end];
        self.note_bindings(&text[part.start..]);
        let until = |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |length| from + length);
        let mut at = part.start;
        while let Some(start) = text[at..].find(['<', '{', '=', '@']).map(|length| at + length) {
            let rest = &text[start..];
            at = start + 1;
            let expression = match self.flavour {
                _ if rest.starts_with("<!--") => {
                    at = until(start, "-->");
                    continue;
                }
                _ if rest.starts_with('<') => {
                    self.add_tag(at + usize::from(rest.starts_with("</")));
                    at = self.add_attributes(text, at).unwrap_or(at);
                    continue;
                }
                Flavour::Svelte if rest.starts_with('{') => at..closing(text, start, ['{', '}']),
                Flavour::Svelte | Flavour::Astro => continue,
                _ if rest.starts_with("{{") => start + 2..until(start + 2, "}}"),
                _ if (rest.starts_with("=\"") || rest.starts_with("='")) && self.is_bound(&text[..start]) => {
                    start + 2..until(start + 2, &rest[1..2])
                }
                Flavour::Angular if rest.starts_with("@let ") => start + "@let".len()..until(start, ";"),
                Flavour::Angular if let Some(open) = head_of_block(rest) => {
                    start + open + 1..closing(text, start + open, ['(', ')'])
                }
                _ => continue,
            };
            at = expression.end.max(at);
            self.add_expression(expression);
        }
    }

    /// Whether the value of the attribute at the end of `before` is code.
    fn is_bound(&self, before: &str) -> bool {
        let attribute = before.rsplit(char::is_whitespace).next().unwrap_or_default();
        match self.flavour {
            Flavour::Vue => attribute.starts_with([':', '@']) || attribute.starts_with("v-"),
            _ => attribute.starts_with(['[', '(', '*']),
        }
    }

    fn add_tag(&mut self, start: usize) {
        let rest = &self.text[start..];
        let name = &rest[..rest.find(|letter| !is_name_part(letter) && letter != '-').unwrap_or(rest.len())];
        let meaning = match self.flavour {
            _ if name.starts_with(char::is_uppercase) => name.into(),
            Flavour::Vue if !is_element(name) => name.split('-').map(capitalized).collect::<String>().into(),
            _ => return,
        };
        let is_opening = !self.text[..start].ends_with('/') && !rest[name.len()..].starts_with('.');
        let role = if is_opening { Role::Call } else { Role::Other };
        self.names.push(Name { bytes: start..start + name.len(), meaning, role, is_a_tag: true });
    }

    /// Adds the names that the attributes of the tag at `start` stand for, as `:user-id` and `v-focus` do. If one makes the
    /// element's content plain text, it returns where that ends.
    fn add_attributes(&mut self, text: &'a str, start: usize) -> Option<usize> {
        let (literal, words) = match self.flavour {
            Flavour::Vue => ("v-pre", words_of_tag(text, start)),
            Flavour::Angular => ("ngNonBindable", words_of_tag(text, start)),
            _ => return None,
        };
        let (tag, attributes) = words.split_first()?;
        if attributes.iter().any(|bytes| text[bytes.clone()] == *literal) {
            return end_of_element(text, tag.clone());
        }
        for bytes in attributes.iter().filter(|_| self.flavour == Flavour::Vue) {
            let attribute = &text[bytes.clone()];
            let bound = attribute.strip_prefix(':').or(attribute.strip_prefix("v-bind:"));
            let rest = match bound {
                Some(rest) if !text[bytes.end..].trim_start().starts_with('=') => rest,
                None if attribute.starts_with("v-") => attribute,
                _ => continue,
            };
            let name = rest.split([':', '.']).next().unwrap_or_default();
            let mut words = name.split('-');
            let meaning = words.next().unwrap_or_default().to_owned() + &words.map(capitalized).collect::<String>();
            let start = bytes.end - rest.len();
            let bytes = start..start + name.len();
            self.names.push(Name { bytes, meaning: meaning.into(), role: Role::Read, is_a_tag: false });
        }
        None
    }

    /// A directive has a syntax of its own, so it is only lexed.
    fn add_expression(&mut self, range: Range<usize>) {
        let Some(expression) = self.text.get(range.clone()) else { return };
        let lexed = Lexed::of_text(expression, Dialect::TypeScript);
        let tokens = lexed.tokens(expression);
        for at in (0..tokens.len()).filter(|&at| tokens.kind(at) == Kind::Word) {
            let is_own_member = self.flavour != Flavour::Svelte && at >= 2 && tokens.are(at - 2, &["this", "."]);
            let is_a_key = matches!(tokens.before(at), "{" | "," | ";") && tokens.text(at + 1) == ":";
            let is_a_pipe = self.flavour == Flavour::Angular && tokens.before(at) == "|";
            if (tokens.is_member(at) && !is_own_member) || is_a_key || is_a_pipe {
                continue;
            }
            let role = match tokens.text(at + 1) {
                "(" => Role::Call,
                "=" => Role::Write,
                "." | "?." => Role::Other,
                _ => Role::Read,
            };
            let mut span = tokens.span(at);
            // It is the value of a store.
            span.start += usize::from(self.flavour == Flavour::Svelte && expression[span.clone()].starts_with('$'));
            let bytes = range.start + span.start..range.start + span.end;
            self.names.push(Name { bytes, meaning: expression[span].into(), role, is_a_tag: false });
        }
    }

    /// It errs towards more, since a bound name is still a possible use.
    fn note_bindings(&mut self, markup: &'a str) {
        let constructs: &[(&str, &[&str])] = match self.flavour {
            Flavour::Angular => &[
                ("let ", &[" ", "=", ";"]),
                ("let-", &["=", " ", ">"]),
                (" as ", &["\"", ";", ")"]),
                ("#", &["=", " ", ">", "\n"]),
                ("@for", &[" of "]),
            ],
            Flavour::Vue => &[
                ("v-for=", &[" in ", " of "]),
                ("v-slot", &["\">", "\" ", "\"\n"]),
                ("#", &["\">", "\" ", "\"\n"]),
                ("slot-scope", &[">"]),
            ],
            Flavour::Svelte | Flavour::Astro => &[
                (" as ", &["}\n", "}<", "} ", "}{"]),
                ("then ", &["}\n", "}<", "}{"]),
                ("catch ", &["}\n", "}<", "}{"]),
                ("{#snippet", &[")"]),
                ("const ", &["="]),
                ("let ", &["="]),
                ("let:", &[" ", ">"]),
            ],
        };
        let mut regions = Vec::new();
        for (opener, closers) in constructs {
            for (start, _) in markup.match_indices(opener) {
                let rest = &markup[start + opener.len()..markup.floor_char_boundary(start + LONGEST_BINDING)];
                regions
                    .push(&rest[..closers.iter().filter_map(|closer| rest.find(closer)).min().unwrap_or(rest.len())]);
            }
        }
        for (arrow, _) in markup.match_indices("=>") {
            let before = markup[markup.ceil_char_boundary(arrow.saturating_sub(LONGEST_BINDING))..arrow].trim_end();
            let parameters = if before.ends_with(')') {
                before.rsplit('(').next()
            } else {
                before.rsplit(|letter| !is_name_part(letter)).next()
            };
            regions.extend(parameters);
        }
        self.bound.extend(regions.into_iter().flat_map(|region| region.split(|letter| !is_name_part(letter))));
    }
}

fn capitalized(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}

/// The name of the opening tag at `start`, and those of its attributes.
fn words_of_tag(text: &str, start: usize) -> Vec<Range<usize>> {
    let mut words = Vec::new();
    let mut rest = if text[start..].starts_with(char::is_alphabetic) { &text[start..] } else { "" };
    while let Some(first) = rest.chars().next().filter(|first| !matches!(first, '<' | '>')) {
        let at = text.len() - rest.len();
        let length = match first {
            '"' | '\'' => rest[1..].find(first).map_or(rest.len(), |inside| inside + 2),
            _ => rest.find(|letter: char| letter.is_whitespace() || "<>/=\"'".contains(letter)).unwrap_or(rest.len()),
        };
        words.extend(Some(at..at + length).filter(|_| length > 0 && !matches!(first, '"' | '\'')));
        rest = &rest[length.max(first.len_utf8())..];
    }
    words
}

/// Where the closing tag stands for the opening one whose name is at `tag`.
fn end_of_element(text: &str, tag: Range<usize>) -> Option<usize> {
    let mut depth = 1;
    let rest = &text[tag.end..];
    let end = whole_words(rest, &text[tag.clone()]).find(|&at| {
        depth += i32::from(rest[..at].ends_with('<')) - i32::from(rest[..at].ends_with("</"));
        depth == 0
    });
    Some(tag.end + end? - "</".len())
}

/// Where the parenthesis of a block such as `@else if (` stands.
fn head_of_block(rest: &str) -> Option<usize> {
    let after_keyword =
        rest.strip_prefix('@')?.trim_start_matches(|letter: char| letter.is_ascii_lowercase() || letter == ' ');
    let keyword = rest[1..rest.len() - after_keyword.len()].trim();
    let is_a_block = ["if", "else if", "for", "switch", "case"].contains(&keyword) && after_keyword.starts_with('(');
    is_a_block.then_some(rest.len() - after_keyword.len())
}

/// The offset of the bracket that closes the one at `start`, or else the end.
fn closing(text: &str, start: usize, [open, close]: [char; 2]) -> usize {
    let mut depth = 0;
    for (offset, bracket) in text[start..].match_indices([open, close]) {
        depth += if bracket.starts_with(open) { 1 } else { -1 };
        if depth == 0 {
            return start + offset;
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn free(markup: &str, flavour: Flavour) -> String {
        let is_short = |name: &Name<'_>| name.is_a_tag || name.meaning.len() == 1;
        Vec::from_iter(of(markup, &[], flavour).into_iter().filter(is_short).map(|name| name.meaning)).join(" ")
    }

    #[test]
    fn only_the_names_that_a_template_does_not_bind_are_free() {
        let angular = r#"<p *ngFor="let x of a" #y title="z" (click)="b(x, y.z); this.c = 'z'">{{ d | z }}</p>
                         @if (e(); as w) { {{ w }} } <!-- {{ z }} -->"#;
        assert_eq!(free(angular, Flavour::Angular), "a b c d e");
        let vue =
            r#"<price-tag v-for="(x, i) in a" :k="{ z: b }" @go="(y) => c(y, i)" #row="{ w }">{{ w.z }}</price-tag>"#;
        assert_eq!(free(vue, Flavour::Vue), "PriceTag a b c PriceTag");
        assert_eq!(free("<p :a :z='b'/><p v-pre><p>{{ z }}</p>{{ z }}</p>{{ c }} :z", Flavour::Vue), "a b c");
        assert_eq!(free("<p ngNonBindable>{{ z }}</p>{{ a }}", Flavour::Angular), "a");
        assert_eq!(free("{#each a as x}<Row {b} on:go={() => c(x)} />{$d}{/each}", Flavour::Svelte), "a Row b c d");
    }
}
