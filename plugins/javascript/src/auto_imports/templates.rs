//! The tags of a Vue template or of JSX, and the names in a template's expressions.

use std::ops::Range;

use crate::auto_imports::uses::{Mentions, free_words};
use crate::syntax::{Dialect, Lexed};

/// Vue takes these for HTML or SVG in lower case, even where a component has the same name.
const ELEMENTS: &str = "a address article aside audio b body button canvas caption circle code data details dialog div \
    em embed figure filter footer form head header html i image img input label legend li line link main map mark marker \
    mask menu meta meter nav object option output p path pattern picture polygon pre progress rect script search section \
    select slot small source span strong style summary svg switch symbol table template text textarea time title track \
    ul use video view";

/// Returns the names and the tags of `text`, outside the `skipped` ranges.
pub(crate) fn read(text: &str, skipped: &[Range<usize>], has_expressions: bool) -> (Mentions, Mentions) {
    let mut names = Mentions::new();
    let mut tags = Mentions::new();
    let mut at = 0;
    let until = |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |length| from + length);
    let mut read_expression = |range: Range<usize>| {
        let lexed = Lexed::of_text(&text[range.clone()], Dialect::TypeScript);
        names.extend(free_words(lexed.tokens(&text[range.clone()]), range.start));
    };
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
            if name.starts_with(char::is_alphabetic) && !ELEMENTS.split(' ').any(|element| element == name) {
                tags.push((at, name.to_owned()));
            }
        } else if has_expressions && rest.starts_with("{{") {
            at = until(start, "}}");
            read_expression(start + 2..at);
        } else if has_expressions && (rest.starts_with("=\"") || rest.starts_with("='")) {
            let attribute = text[..start].rsplit(char::is_whitespace).next().unwrap_or_default();
            let value = start + 2..until(start + 2, &rest[1..2]);
            at = value.end;
            if attribute.starts_with([':', '@', '#']) || attribute.starts_with("v-") {
                read_expression(value.clone());
            }
            if matches!(attribute, "is" | ":is") {
                let strings = text[value.clone()].split('\'').skip(usize::from(attribute == ":is")).step_by(2);
                tags.extend(strings.map(|name| (value.start, name.to_owned())));
            }
        }
    }
    // A name that is given to a file can be a component too.
    names.extend(tags.iter().cloned());
    (names, tags)
}
