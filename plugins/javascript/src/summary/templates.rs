//! The tags of a Vue template, and the names in its expressions.

use std::ops::Range;

use crate::summary::free_names::Mentions;
use crate::syntax::{Dialect, Kind, Lexed};

/// Vue takes these for HTML or SVG in lower case, even where a component has the same name.
#[rustfmt::skip]
const ELEMENTS: [&str; 79] = [
    "a", "address", "article", "aside", "audio", "b", "body", "button", "canvas", "caption", "circle", "code", "data",
    "details", "dialog", "div", "em", "embed", "figure", "filter", "footer", "form", "head", "header", "html", "i",
    "image", "img", "input", "label", "legend", "li", "line", "link", "main", "map", "mark", "marker", "mask", "menu",
    "meta", "meter", "nav", "object", "option", "output", "p", "path", "pattern", "picture", "polygon", "pre",
    "progress", "rect", "script", "search", "section", "select", "slot", "small", "source", "span", "strong", "style",
    "summary", "svg", "switch", "symbol", "table", "template", "text", "textarea", "time", "title", "track", "ul", "use",
    "video", "view",
];

pub(crate) fn is_element(tag: &str) -> bool {
    ELEMENTS.binary_search(&tag).is_ok()
}

/// Adds the names and the tags of `text`, outside the `skipped` ranges.
pub(super) fn read<'a>(text: &'a str, skipped: &[Range<usize>], found: &mut Mentions<'a>) {
    let mut tags = Vec::new();
    let mut at = 0;
    let until = |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |length| from + length);
    let mut read_expression = |range: Range<usize>| add_free_words(&text[range.clone()], range.start, found);
    while let Some(start) = text[at..].find(['<', '{', '=']).map(|length| at + length) {
        let rest = &text[start..];
        at = start + 1;
        if let Some(range) = skipped.iter().find(|range| range.contains(&start)) {
            at = range.end;
        } else if rest.starts_with("<!--") {
            at = until(start, "-->");
        } else if let Some(tag) = rest.strip_prefix('<') {
            let name = tag
                .split(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter))
                .next()
                .unwrap_or_default();
            if name.starts_with(char::is_alphabetic) && !is_element(name) {
                tags.push((at, name));
            }
        } else if rest.starts_with("{{") {
            at = until(start, "}}");
            read_expression(start + 2..at);
        } else if rest.starts_with("=\"") || rest.starts_with("='") {
            let attribute = text[..start].rsplit(char::is_whitespace).next().unwrap_or_default();
            let value = start + 2..until(start + 2, &rest[1..2]);
            at = value.end;
            if attribute.starts_with([':', '@', '#']) || attribute.starts_with("v-") {
                read_expression(value.clone());
            }
            if matches!(attribute, "is" | ":is") {
                let strings = text[value.clone()].split('\'').skip(usize::from(attribute == ":is")).step_by(2);
                tags.extend(strings.map(|name| (value.start, name)));
            }
        }
    }
    // A name that is given to a file can be a component too.
    found.names.extend(&tags);
    found.components.extend(tags);
}

/// Adds the words that are no member and no key. A directive such as `v-for` has a syntax of its own, so it is only lexed.
fn add_free_words<'a>(expression: &'a str, start: usize, found: &mut Mentions<'a>) {
    let lexed = Lexed::of_text(expression, Dialect::TypeScript);
    let tokens = lexed.tokens(expression);
    for at in (0..tokens.len()).filter(|&at| tokens.kind(at) == Kind::Word && !tokens.is_member(at)) {
        let is_a_key = matches!(tokens.before(at), "{" | "," | "(") && tokens.text(at + 1) == ":";
        if !is_a_key {
            found.names.push((start + tokens.offset(at), &expression[tokens.span(at)]));
        }
    }
}
