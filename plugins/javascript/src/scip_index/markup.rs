//! The references in the templates of Angular, Vue and Svelte to what the component's own class or script declares.
//!
//! Any other name there, such as an inherited member or one after a dot, is left to the mentions.

mod names;

use std::ops::Range;

use probe_scip::{Columns, PositionEncoding, Use};
use probe_sdk::facts::symbols::Role;
use probe_sdk::mentions::whole_words;
use probe_sdk::{path, text};
use rustc_hash::FxHashMap;
use scip::types::{Document, Occurrence, SymbolRole};

use self::names::{Flavour, Name};
use super::artifact::range;
use crate::syntax::{scripts_in, style_blocks};

/// The keys of a Vue component whose own keys its template can name.
const VUE_SECTIONS: [&str; 5] = [":computed.", ":data().", ":methods.", ":props.", ":setup()."];

pub(super) struct Template {
    /// `None` if it is in the component's own file.
    pub(super) file: Option<String>,
    flavour: Flavour,
    /// What in its file is no part of it.
    skipped: Vec<Range<usize>>,
    /// The symbols of the names that its expressions can have.
    values: FxHashMap<String, String>,
    /// Those of the names that its tags can have.
    tags: FxHashMap<String, String>,
}

/// Those of a document. `uses` are what its scripts do with their names.
pub(super) fn templates(document: &Document, text: &str, uses: &[Use]) -> Vec<Template> {
    let extension = path::extension(&document.relative_path);
    let flavour = match extension {
        "vue" => Flavour::Vue,
        "svelte" => Flavour::Svelte,
        "astro" => Flavour::Astro,
        _ if text.contains("@Component") => return of_classes(document, text),
        _ => return Vec::new(),
    };
    let mut tags = FxHashMap::default();
    let mut values = FxHashMap::default();
    let module = document.occurrences.first().map_or("", |first| &first.symbol);
    for Written { bytes, symbol, is_definition } in written(document, text) {
        let name = text[bytes.clone()].to_owned();
        let inside = symbol.strip_prefix(module).filter(|_| is_definition);
        let is_imported =
            uses.binary_search_by_key(&bytes.start, |own| own.offset).is_ok_and(|at| uses[at].role == Role::Import);
        if inside.is_some_and(|inside| is_the_only_descriptor(inside, &name))
            || (is_imported && !tags.contains_key(&name))
        {
            tags.insert(name, symbol.to_owned());
        } else if inside.is_some_and(|inside| is_in_a_section(inside, &name)) {
            values.insert(name, symbol.to_owned());
        }
    }
    // A Vue template sees the names of its script only if that is a `<script setup>`.
    let scripts = scripts_in(text, extension);
    let is_setup =
        |start: usize| text[..start].rsplit('<').next().is_some_and(|tag| whole_words(tag, "setup").next().is_some());
    if flavour != Flavour::Vue || scripts.iter().any(|script| is_setup(script.range.start)) {
        values.extend(tags.clone());
    }
    let skipped = scripts.into_iter().map(|script| script.range).chain(style_blocks(text, extension)).collect();
    vec![Template { file: None, flavour, skipped, values, tags }]
}

/// As `total().` is for `total`.
fn is_the_only_descriptor(descriptors: &str, name: &str) -> bool {
    let bare = descriptors.replace('`', "");
    let rest = bare.trim_start_matches("<get>").trim_start_matches("<set>").strip_prefix(name);
    matches!(rest, Some("." | "()." | "#"))
}

/// As `default.0:methods.0:save().` is.
fn is_in_a_section(descriptors: &str, name: &str) -> bool {
    let Some((outer, own)) = descriptors.rsplit_once(':') else { return false };
    let section = outer.trim_end_matches(|letter: char| letter.is_ascii_digit());
    is_the_only_descriptor(own, name) && VUE_SECTIONS.iter().any(|known| section.ends_with(known))
}

/// The template of each class that has Angular's decorator.
fn of_classes(document: &Document, text: &str) -> Vec<Template> {
    let definitions: Vec<Written<'_>> = written(document, text).filter(|own| own.is_definition).collect();
    let of_decorator = |start: usize| {
        let is_the_class = |own: &&Written<'_>| own.bytes.start > start && own.symbol.ends_with('#');
        let class = definitions.iter().find(is_the_class)?;
        let mut values = FxHashMap::default();
        for member in &definitions {
            let name = &text[member.bytes.clone()];
            let Some(inside) = member.symbol.strip_prefix(class.symbol) else { continue };
            // A parameter of the constructor is a member if it has a modifier.
            let modifier = text[..member.bytes.start].split_whitespace().next_back().unwrap_or_default();
            let is_a_parameter_property = inside == format!("`<constructor>`().({name})")
                && ["private", "protected", "public", "readonly"].iter().any(|own| modifier.ends_with(own));
            if is_the_only_descriptor(inside, name) || is_a_parameter_property {
                values.entry(name.to_owned()).or_insert_with(|| member.symbol.to_owned());
            }
        }
        let settings = start..class.bytes.start;
        let (file, skipped) = match string_after(text, settings.clone(), "templateUrl") {
            Some(url) => (Some(path::join(path::parent(&document.relative_path), &text[url])?), Vec::new()),
            None => {
                string_after(text, settings, "template").map(|own| (None, vec![0..own.start, own.end..text.len()]))?
            }
        };
        Some(Template { file, flavour: Flavour::Angular, skipped, values, tags: FxHashMap::default() })
    };
    text.match_indices("@Component(").filter_map(|(start, _)| of_decorator(start)).collect()
}

/// The inside of the string that is the value of `key`.
fn string_after(text: &str, within: Range<usize>, key: &str) -> Option<Range<usize>> {
    let code = &text[within.clone()];
    whole_words(code, key).find_map(|at| {
        let value = code[at + key.len()..].trim_start().strip_prefix(':')?.trim_start();
        let quote = value.chars().next().filter(|first| matches!(first, '"' | '\'' | '`'))?;
        let start = within.end - value.len() + 1;
        Some(start..start + value[1..].find(quote)?)
    })
}

struct Written<'a> {
    bytes: Range<usize>,
    symbol: &'a str,
    is_definition: bool,
}

/// The document's names.
fn written<'a>(document: &'a Document, text: &str) -> impl Iterator<Item = Written<'a>> + use<'a> {
    let columns = Columns::new(text, PositionEncoding::UTF16CodeUnitOffsetFromLineStart);
    document.occurrences.iter().filter_map(move |occurrence| {
        let [line, column, end] = occurrence.range[..] else { return None };
        let [start, end] = [column, end].map(|column| columns.locate(line as usize, column as usize).0);
        let is_definition = occurrence.symbol_roles & SymbolRole::Definition as i32 != 0;
        (start < end).then_some(Written { bytes: start..end, symbol: &occurrence.symbol, is_definition })
    })
}

impl Template {
    /// Adds its references to the document of the file that has it, and returns what it does with each.
    pub(super) fn add_to(&self, document: &mut Document, markup: &str) -> Vec<Use> {
        let mut names = names::of(markup, &self.skipped, self.flavour);
        names.sort_by_key(|name| name.bytes.start);
        let mut positions = text::Positions::new(markup);
        let lines = text::Lines::new(markup);
        let mut uses = Vec::new();
        for Name { bytes, meaning, role, is_a_tag } in names {
            let Some(symbol) = if is_a_tag { &self.tags } else { &self.values }.get(&*meaning) else { continue };
            let (line, column) = positions.at(bytes.start);
            let line_start = lines.offset(line, 1).unwrap_or(bytes.start);
            let units = |code: &str| if code.is_ascii() { code.len() } else { code.encode_utf16().count() } as i32;
            let is_plain = bytes.start - line_start == column as usize - 1;
            let start = if is_plain { column as i32 - 1 } else { units(&markup[line_start..bytes.start]) };
            let line = line as i32 - 1;
            let range = range(&[line, start, line, start + units(&markup[bytes.clone()])]);
            document.occurrences.push(Occurrence { range, symbol: symbol.clone(), ..Occurrence::default() });
            uses.push(Use { offset: bytes.start, role, is_member: false });
        }
        uses
    }
}
