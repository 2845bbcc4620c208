//! Definitions and references as the compiler sees them.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{SymbolNaming, Symbols};
use probe_sdk::{BlindSpotKind, Diagnostic, Select, path, text};
use scip::types::descriptor::Suffix;

use super::index::{Index, Occurrence, is_local};
use super::{Found, Position, Symbol, Wanted, ambiguous, whole_words};
use crate::blind_spots::BlindSpots;
use crate::{Error, View, near};

pub(super) enum Unknown {
    /// No symbol has the name.
    Name(Error),
    Other(Error),
}

impl From<Error> for Unknown {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// `None` if the symbol may be in a file that the index lacks.
pub(super) fn find(
    view: &View,
    index: &Index<'_>,
    facts: &Symbols,
    symbol: &Symbol,
    wanted: Wanted,
    unseen: &mut BlindSpots,
) -> Result<Option<Found>, Unknown> {
    let Some(mut chosen) = choose(view, index, facts, symbol, unseen)? else { return Ok(None) };
    // Whoever points at `new Class()` asks where the class is used.
    for own in chosen.iter_mut().filter(|own| wanted == Wanted::References && !own.is_definition) {
        if let Some(class) =
            facts.naming.constructors.iter().find_map(|constructor| own.symbol.strip_suffix(constructor))
        {
            own.symbol.truncate(class.len());
        }
    }
    let mut found = Vec::new();
    for own in &chosen {
        let file = is_local(&own.symbol).then_some(own.path);
        // `new Class()` refers to the constructor where there is one.
        let is_construction = |other: &Occurrence<'_>| {
            !other.is_definition
                && other
                    .symbol
                    .strip_prefix(&own.symbol)
                    .is_some_and(|rest| facts.naming.constructors.iter().any(|constructor| constructor == rest))
        };
        let same = index
            .occurrences(file, &own.symbol)
            .into_iter()
            .filter(|other| other.symbol == own.symbol || is_construction(other));
        found.extend(same.filter(|other| other.is_definition == (wanted == Wanted::Definitions)));
    }

    let name = name_of(view, &facts.naming, &chosen[0]);
    if wanted == Wanted::Definitions && found.is_empty() {
        let package =
            scip::symbol::parse_symbol(&chosen[0].symbol).map(|parsed| parsed.package.name.clone()).unwrap_or_default();
        let place = if package.is_empty() {
            "a package that is not installed, or in none".to_owned()
        } else {
            format!("the package {package}")
        };
        unseen.add([Diagnostic::new(
            "defined-elsewhere",
            format!("`{name}` is not defined in the indexed files, but in {place}"),
        )]);
    } else if wanted == Wanted::References && !is_local(&chosen[0].symbol) {
        unseen.add(unindexed_mentions(view, index, facts, &name));
    }
    unseen.add(incomplete_references(facts, &name));
    Ok(Some((name, positions(view, &found))))
}

/// An occurrence of each of the symbols that the user means. `None` if it may be in a file that the index lacks.
pub(super) fn choose<'a>(
    view: &View,
    index: &Index<'a>,
    facts: &Symbols,
    symbol: &Symbol,
    unseen: &mut BlindSpots,
) -> Result<Option<Vec<Occurrence<'a>>>, Unknown> {
    let has_markup = |file: &str| facts.markup_extensions.iter().any(|extension| extension == path::extension(file));
    match symbol {
        Symbol::At(position) if !index.has(&position.path) => Ok(None),
        Symbol::At(position) => match at(view, index, position) {
            Err(_) if has_markup(&position.path) => Ok(None),
            found => Ok(Some(found?)),
        },
        Symbol::Name(name) => match named(view, index, &facts.naming, name, unseen)? {
            found if !found.is_empty() => Ok(Some(found)),
            _ if unindexed_files_with(view, index, facts, name).next().is_some() => Ok(None),
            _ => Err(Unknown::Name(unknown(index, &facts.naming, name))),
        },
    }
}

/// Such as `Cart.total`.
pub(super) fn name_of(view: &View, naming: &SymbolNaming, occurrence: &Occurrence<'_>) -> String {
    Described::of(&occurrence.symbol, naming).map_or_else(|| word_of(view, occurrence), |described| described.name)
}

/// A blind spot for each file that has the last part of `name` where the index has nothing.
pub(super) fn unindexed_mentions(view: &View, index: &Index<'_>, facts: &Symbols, name: &str) -> Vec<Diagnostic> {
    let last = name.rsplit('.').next().unwrap_or_default();
    let unindexed = |file: &str| {
        let gap = if index.has(file) { "only its scripts are" } else { "is not" };
        Diagnostic::new("not-indexed", format!("this file mentions `{last}`, but {gap} in the SCIP index"))
            .path(file)
            .blind(BlindSpotKind::UnreadLanguage)
    };
    unindexed_files_with(view, index, facts, last).map(unindexed).collect()
}

pub(super) fn incomplete_references(facts: &Symbols, name: &str) -> Vec<Diagnostic> {
    let last = name.rsplit('.').next().unwrap_or_default();
    let incomplete = facts.incomplete_references.iter().filter(|file| file.names.iter().any(|known| known == last));
    let message = format!("some uses of a `{last}` in this file could not be joined to it");
    incomplete
        .map(|file| Diagnostic::new("incomplete-references", &message).path(&file.path).blind(BlindSpotKind::Other))
        .collect()
}

/// A symbol's name below its file, such as `Cart.total`.
struct Described {
    name: String,
    /// 0 for a declaration of a module, 1 for a member, and 2 for a parameter or a key of a literal.
    rank: u8,
}

impl Described {
    fn of(symbol: &str, naming: &SymbolNaming) -> Option<Self> {
        let descriptors = scip::symbol::parse_symbol(symbol).ok()?.descriptors;
        let is_file = |descriptor: &scip::types::Descriptor| {
            descriptor.suffix == Suffix::Namespace.into() && descriptor.name.contains('.')
        };
        let own = &descriptors[descriptors.iter().rposition(is_file)? + 1..];
        let is_minor = |descriptor: &&scip::types::Descriptor| {
            [Suffix::Meta, Suffix::Parameter, Suffix::TypeParameter]
                .iter()
                .any(|suffix| descriptor.suffix == (*suffix).into())
        };
        let name = |descriptor: &scip::types::Descriptor| {
            let is_counted = descriptor.suffix == Suffix::Meta.into();
            let name = descriptor.name.trim_end_matches(|letter: char| is_counted && letter.is_ascii_digit());
            // A placeholder in angle brackets stands before a name, and any other in the place of one.
            let without = |placeholder: &String| {
                name.strip_prefix(placeholder).filter(|rest| rest.is_empty() || placeholder.ends_with('>'))
            };
            naming.placeholders.iter().find_map(without).unwrap_or(name).to_owned()
        };
        let names: Vec<String> = own.iter().map(name).filter(|name| !name.is_empty()).collect();
        let rank = if own.iter().any(|descriptor| is_minor(&descriptor)) { 2 } else { u8::from(own.len() > 1) };
        (!names.is_empty()).then(|| Self { name: names.join("."), rank })
    }
}

/// One occurrence of each symbol that makes up the one declaration of this name; none if there is none.
fn named<'a>(
    view: &View,
    index: &Index<'a>,
    naming: &SymbolNaming,
    name: &str,
    unseen: &mut BlindSpots,
) -> Result<Vec<Occurrence<'a>>, Error> {
    let mut mentions = index.occurrences(None, name.rsplit('.').next().unwrap_or(name));
    mentions.sort_by(|left, right| (&left.symbol, !left.is_definition).cmp(&(&right.symbol, !right.is_definition)));
    mentions.dedup_by(|later, earlier| later.symbol == earlier.symbol);
    // A type and a value of one name in one file are one declaration. What the repository does not define comes last.
    let mut declarations: BTreeMap<(bool, u8, String, String), Vec<Occurrence<'a>>> = BTreeMap::new();
    for mention in mentions {
        let fits = |found: &Described| {
            found.name.strip_suffix(name).is_some_and(|start| start.is_empty() || start.ends_with('.'))
        };
        if let Some(found) = Described::of(&mention.symbol, naming).filter(fits) {
            let home = if mention.is_definition {
                mention.path
            } else {
                mention.symbol.rsplit_once('/').unwrap_or_default().0
            };
            declarations
                .entry((!mention.is_definition, found.rank, home.to_owned(), found.name))
                .or_default()
                .push(mention);
        }
    }
    let best = declarations.keys().next().map(|(is_foreign, rank, ..)| (*is_foreign, *rank));
    let (mut likeliest, others): (Vec<_>, Vec<_>) =
        declarations.into_iter().partition(|((is_foreign, rank, ..), _)| Some((*is_foreign, *rank)) == best);
    let candidate = |((.., name), own): &((bool, u8, String, String), Vec<Occurrence<'_>>)| {
        Some((positions(view, own).into_iter().min()?, name.clone()))
    };
    if likeliest.len() > 1 {
        let symbols: BTreeSet<String> =
            likeliest.iter().flat_map(|(_, own)| own).map(|own| own.symbol.clone()).collect();
        let (copies, originals): (Vec<_>, Vec<_>) = likeliest
            .into_iter()
            .partition(|(_, own)| own.iter().all(|own| is_taken_from_one_of(&symbols, index, own)));
        likeliest = if originals.is_empty() { copies } else { originals };
    }
    if likeliest.len() > 1 {
        return Err(ambiguous(name, likeliest.iter().filter_map(candidate).collect()));
    }
    for (position, other) in
        others.iter().filter(|((is_foreign, rank, ..), _)| !is_foreign && *rank < 2).filter_map(candidate)
    {
        let note = Diagnostic::new("other-symbol", format!("the member `{other}` has this name too, and is left out"));
        unseen.listed.push(note.path(position.path).line(position.line));
    }
    Ok(likeliest.pop().map(|(_, own)| own).unwrap_or_default())
}

/// Whether the definition is also a reference to another of `symbols`, as a name that is destructured from a module is.
fn is_taken_from_one_of(symbols: &BTreeSet<String>, index: &Index<'_>, definition: &Occurrence<'_>) -> bool {
    index.occurrences(Some(definition.path), "").iter().any(|other| {
        (other.line, &other.columns) == (definition.line, &definition.columns)
            && other.symbol != definition.symbol
            && !other.is_definition
            && symbols.contains(&other.symbol)
    })
}

/// The innermost occurrences at a position. A shorthand property is two symbols at once.
fn at<'a>(view: &View, index: &Index<'a>, position: &Position) -> Result<Vec<Occurrence<'a>>, Error> {
    let content = view.text(&position.path);
    let line = text::lines(&content).nth(position.line as usize - 1).unwrap_or_default();
    let unit: u32 = line.chars().take(position.column as usize - 1).map(|letter| letter.len_utf16() as u32).sum();
    let mut on_line = index.occurrences(Some(&position.path), "");
    on_line.retain(|found| found.line + 1 == position.line && !found.columns.is_empty());
    let width = on_line.iter().filter(|found| found.columns.contains(&unit)).map(|found| found.columns.len()).min();
    if width.is_none() {
        let columns: BTreeSet<String> =
            positions(view, &on_line).iter().map(|found| format!("{:5}", found.column)).collect();
        let columns: Vec<&str> = columns.iter().map(|column| column.trim()).take(12).collect();
        let hint = if columns.is_empty() {
            "that line has none".to_owned()
        } else {
            format!("on that line, symbols start at the columns {}", columns.join(", "))
        };
        return Err(Error::NoSymbolAt { position: position.to_string(), hint });
    }
    on_line.retain(|found| found.columns.contains(&unit) && Some(found.columns.len()) == width);
    Ok(on_line)
}

fn unknown(index: &Index<'_>, naming: &SymbolNaming, name: &str) -> Error {
    let definitions = index.occurrences(None, "`/").into_iter().filter(|found| found.is_definition);
    let described = definitions.filter_map(|found| Described::of(&found.symbol, naming)).filter(|found| found.rank < 2);
    let known: BTreeSet<String> = described.map(|found| found.name).collect();
    let depth = name.matches('.').count();
    let endings =
        known.iter().map(|known| known.rmatch_indices('.').nth(depth).map_or(&**known, |(dot, _)| &known[dot + 1..]));
    let hint = Some(near::names(name, endings)).filter(|hint| !hint.is_empty());
    Error::UnknownSymbol {
        name: name.to_owned(),
        hint: hint.unwrap_or_else(|| "; for a local one, give FILE:LINE:COL".to_owned()),
    }
}

/// The components, and the scripts that could not be indexed, in which `word` stands where the index has nothing.
fn unindexed_files_with<'a, 'i>(
    view: &'a View,
    index: &'a Index<'i>,
    facts: &Symbols,
    word: &'a str,
) -> impl Iterator<Item = &'a str> + use<'a, 'i> {
    let snapshot = view.session().snapshot();
    let mut files = snapshot.files(&Select::extensions(&facts.markup_extensions));

    files.extend(
        facts.not_indexed.iter().filter_map(|file| snapshot.resolve(&file.path)).filter(|file| !index.has(file)),
    );
    files
        .into_iter()
        .filter(move |file| has_unindexed_mention(&view.text(file), word, || index.occurrences(Some(file), "")))
}

fn has_unindexed_mention<'a>(content: &str, word: &str, occurrences: impl FnOnce() -> Vec<Occurrence<'a>>) -> bool {
    if !content.contains(word) {
        return false;
    }
    let occurrences = occurrences();
    text::lines(content).zip(0..).any(|(line, number)| {
        let mut columns = whole_words(line, word).map(|offset| line[..offset].encode_utf16().count() as u32);
        columns.any(|column| !occurrences.iter().any(|found| found.line == number && found.columns.contains(&column)))
    })
}

fn word_of(view: &View, found: &Occurrence<'_>) -> String {
    let content = view.text(found.path);
    let units: Vec<u16> = text::lines(&content).nth(found.line as usize).unwrap_or_default().encode_utf16().collect();
    String::from_utf16_lossy(units.get(found.columns.start as usize..found.columns.end as usize).unwrap_or_default())
}

/// Turns SCIP's code units into characters.
pub(super) fn positions(view: &View, found: &[Occurrence<'_>]) -> Vec<Position> {
    let mut texts = BTreeMap::new();
    let position = |found: &Occurrence<'_>| {
        let content = texts
            .entry(found.path.to_owned())
            .or_insert_with(|| Some(view.text(found.path)).filter(|text| !text.is_ascii()));
        let line = content.as_deref().and_then(|content| text::lines(content).nth(found.line as usize));
        let before =
            |line: &str| char::decode_utf16(line.encode_utf16().take(found.columns.start as usize)).count() as u32;
        Position {
            path: found.path.to_owned(),
            line: found.line + 1,
            column: 1 + line.map_or(found.columns.start, before),
        }
    };
    found.iter().map(position).collect()
}
