//! Which symbols of the index someone means by a name or a position.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::symbols::{Level, Point, SymbolId, SymbolKind};
use probe_sdk::facts::{DeclarationKind, Declarations};
use probe_sdk::{Diagnostic, text};

use super::index::{Index, Mention};
use super::{Position, Symbol, ambiguous, by_declarations, ends_with_name, gaps, module_of, own_name};
use crate::blind_spots::BlindSpots;
use crate::{Error, View, near};

const COLUMNS_SHOWN: usize = 12;

/// An occurrence of each of the symbols that are meant, and at least one. `None` if they may be in a file that the index lacks.
pub(super) fn choose<'a>(
    view: &View,
    index: &'a Index,
    symbol: &Symbol,
    unseen: &mut BlindSpots,
) -> Result<Option<Vec<Mention<'a>>>, Error> {
    match symbol {
        Symbol::At(position) => {
            let mut found = at(index, position);
            // `search` gives this position for a component.
            if found.is_empty()
                && position.point() == (Point { line: 1, column: 1 })
                && index.has_markup(&position.path)
            {
                found.extend(whole_file(index, &position.path));
            }
            if !found.is_empty() {
                Ok(Some(found))
            } else if index.has_markup(&position.path) || !index.has(&position.path) {
                Ok(None)
            } else {
                Err(nothing_at(index, position))
            }
        }
        Symbol::Name(name) => {
            let mut found = named(index, name, unseen)?;
            if found
                .first()
                .is_none_or(|first| !first.is_definition() || index.symbol(first.symbol).level > Level::TopLevel)
            {
                found = component(view, index, name)?.map_or(found, |file| vec![file]);
            }
            if !found.is_empty() {
                Ok(Some(found))
            } else if gaps::is_outside_the_index(view, index, name) {
                Ok(None)
            } else {
                Err(unknown_name(index, name))
            }
        }
    }
}

/// The definition of the file that is a component of this name.
fn component<'a>(view: &View, index: &'a Index, name: &str) -> Result<Option<Mention<'a>>, Error> {
    let declarations = view.all::<Declarations>().unwrap_or_default();
    let mut found = by_declarations::called(&declarations, name);
    found.retain(|candidate| candidate.declaration.kind == DeclarationKind::Component);
    match found[..] {
        [] => Ok(None),
        [only] => Ok(whole_file(index, only.file)),
        _ => Err(ambiguous(name, by_declarations::distinct(view, found))),
    }
}

fn whole_file<'a>(index: &'a Index, file: &str) -> Option<Mention<'a>> {
    index.in_file(file).find(|own| own.is_definition() && index.symbol(own.symbol).kind.holds_files())
}

/// The name of a file that is a component.
pub(super) fn component_name(view: &View, file: &str) -> Option<String> {
    let declarations = view.all::<Declarations>().unwrap_or_default();
    declarations.of(file).iter().find(|own| own.kind == DeclarationKind::Component).map(|own| own.name.clone())
}

/// Such as `Cart.total`. A module goes by what the code calls it there, since that is the word to look for in other files.
pub(super) fn name_of(view: &View, index: &Index, mention: Mention<'_>) -> String {
    let span = mention.span;
    if let Some(name) = span.is_empty().then(|| component_name(view, mention.path)).flatten() {
        return name;
    }
    if !index.symbol(mention.symbol).kind.holds_files() || span.is_empty() || span.start.line != span.end.line {
        return index.symbols.full_name(mention.symbol);
    }
    written(view, mention)
}

/// The text of an occurrence on one line.
pub(super) fn written(view: &View, mention: Mention<'_>) -> String {
    let content = view.text(mention.path);
    let line = text::Lines::new(&content).get(mention.span.start.line).unwrap_or_default();
    line.chars().take(mention.span.end.column as usize - 1).skip(mention.span.start.column as usize - 1).collect()
}

/// The innermost occurrences at a position. A shorthand property is two symbols at once.
pub(super) fn at<'a>(index: &'a Index, position: &Position) -> Vec<Mention<'a>> {
    let width = |mention: &Mention<'_>| {
        (mention.span.end.line, mention.span.end.column.saturating_sub(mention.span.start.column))
    };
    let mut found: Vec<Mention<'a>> =
        index.on_line(&position.path, position.line).filter(|mention| mention.span.holds(position.point())).collect();
    let narrowest = found.iter().map(width).min();
    found.retain(|mention| Some(width(mention)) == narrowest);
    found
}

fn nothing_at(index: &Index, position: &Position) -> Error {
    let columns: BTreeSet<u32> =
        index.on_line(&position.path, position.line).map(|own| own.span.start.column).collect();
    let columns: Vec<String> = columns.iter().take(COLUMNS_SHOWN).map(u32::to_string).collect();
    let hint = if columns.is_empty() {
        "that line has none".to_owned()
    } else {
        format!("on that line, symbols start at the columns {}", columns.join(", "))
    };
    Error::NoSymbolAt { position: position.to_string(), hint }
}

/// The symbols of one name in one place, such as a type and a value.
struct Candidate<'a> {
    level: Level,
    name: String,
    /// The first definition of each symbol, or the first reference to one that is defined elsewhere.
    mentions: Vec<Mention<'a>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Home<'a> {
    Module(&'a str),
    OutsideModule(Option<SymbolId>),
}

impl Candidate<'_> {
    fn is_defined_here(&self) -> bool {
        self.mentions[0].is_definition()
    }

    fn position(&self) -> Position {
        self.mentions[0].position()
    }
}

/// One occurrence of each symbol that makes up the likeliest declaration of this name; none if there is none.
fn named<'a>(index: &'a Index, name: &str, unseen: &mut BlindSpots) -> Result<Vec<Mention<'a>>, Error> {
    let mut likeliest = candidates(index, name);
    let Some(first) = likeliest.first() else { return Ok(Vec::new()) };
    let level = first.level;
    let others = likeliest.split_off(likeliest.partition_point(|candidate| candidate.level == level));

    // A name that is destructured from a module is a definition, and also a reference to the original.
    let symbols: BTreeSet<SymbolId> = likeliest.iter().flat_map(|own| &own.mentions).map(|own| own.symbol).collect();
    let is_taken =
        |own: &Mention<'a>| index.twins_of(*own).any(|twin| !twin.is_definition() && symbols.contains(&twin.symbol));
    let is_original = |candidate: &Candidate<'a>| !candidate.mentions.iter().all(is_taken);
    if likeliest.iter().any(is_original) {
        likeliest.retain(is_original);
    }
    // The references of a member take in those of the interface that it implements.
    let is_implemented = |candidate: &Candidate<'a>| {
        let own = candidate.mentions[0].symbol;
        let is_of_an_interface =
            index.symbol(own).container.is_some_and(|it| index.symbol(it).kind == SymbolKind::Interface);
        is_of_an_interface
            && symbols.iter().any(|&other| index.symbols.bases_of(other).any(|relation| relation.base == own))
    };
    if likeliest.iter().filter(|candidate| !is_implemented(candidate)).count() == 1 {
        likeliest.retain(|candidate| !is_implemented(candidate));
    }
    if likeliest.len() > 1 {
        return Err(ambiguous(name, likeliest.into_iter().map(|own| (own.position(), own.name)).collect()));
    }

    for other in others.iter().filter(|other| other.is_defined_here() && other.level == Level::Member) {
        let Position { path, line, .. } = other.position();
        let message = format!("the member `{}` has this name too, and is left out", other.name);
        unseen.listed.push(Diagnostic::new("other-symbol", message).path(path).line(line));
    }
    Ok(likeliest.remove(0).mentions)
}

/// Sorted by their levels. What the repository does not define counts only if nothing else has the name.
fn candidates<'a>(index: &'a Index, name: &str) -> Vec<Candidate<'a>> {
    let own = own_name(name);
    let is_called_so = |&id: &SymbolId| {
        let symbol = index.symbol(id);
        symbol.name.ends_with(own)
            && symbol.level != Level::Local
            && !symbol.kind.holds_files()
            && ends_with_name(&index.symbols.full_name(id), name)
    };
    let symbols: Vec<SymbolId> = index.symbols.ids().filter(is_called_so).collect();
    let mut mentions = index.definitions_of(symbols.iter().copied());
    if mentions.is_empty() {
        mentions = index.mentions_of(symbols);
    }

    let mut seen = BTreeSet::new();
    let mut grouped: BTreeMap<(Level, Home<'a>, String, bool), Vec<Mention<'a>>> = BTreeMap::new();
    for mention in mentions.into_iter().filter(|mention| seen.insert(mention.symbol)) {
        let home = if mention.is_definition() {
            Home::Module(module_of(mention.path))
        } else {
            Home::OutsideModule(index.home_of(mention.symbol, SymbolKind::Module))
        };
        let symbol = index.symbol(mention.symbol);
        grouped
            .entry((symbol.level, home, index.symbols.full_name(mention.symbol), symbol.is_static))
            .or_default()
            .push(mention);
    }
    grouped.into_iter().map(|((level, _, name, _), mentions)| Candidate { level, name, mentions }).collect()
}

fn unknown_name(index: &Index, name: &str) -> Error {
    let mut known = BTreeSet::new();
    for &id in index.symbols.files().iter().flat_map(|file| file.defined()) {
        let symbol = index.symbol(id);
        if symbol.level <= Level::Member && !symbol.kind.holds_files() {
            known.insert(index.symbols.full_name(id));
        }
    }
    // Each with as many parts as the name has.
    let dots = name.matches('.').count();
    let endings =
        known.iter().map(|known| known.rmatch_indices('.').nth(dots).map_or(&**known, |(dot, _)| &known[dot + 1..]));
    let mut hint = near::names(name, endings);
    if hint.is_empty() {
        hint = "; for a local one, give FILE:LINE:COL".to_owned();
    }
    Error::UnknownSymbol { name: name.to_owned(), hint }
}
