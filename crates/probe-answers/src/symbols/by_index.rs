//! Definitions and references as the compiler sees them.

use probe_sdk::Diagnostic;
use probe_sdk::facts::symbols::{RelationKind, SymbolId, SymbolKind};
use probe_sdk::mentions::is_name_part;

use super::index::{Index, Mention};
use super::possible::Sought;
use super::relatives::{self, Family};
use super::{Found, Location, Locations, Source, Symbol, Wanted, choice, gaps};
use crate::blind_spots::BlindSpots;
use crate::{Error, View};

/// `None` if the symbol may be in a file that the index lacks.
pub(super) fn find(view: &View, index: &Index, symbol: &Symbol, wanted: Wanted) -> Result<Option<Found>, Error> {
    let mut unseen = BlindSpots::default();
    let Some(chosen) = choice::choose(view, index, symbol, &mut unseen)? else { return Ok(None) };
    let mut symbols: Vec<SymbolId> = chosen.iter().map(|mention| meant_by(index, mention, wanted)).collect();
    let first = symbols[0];
    let name = if first == chosen[0].symbol {
        choice::name_of(view, index, chosen[0])
    } else {
        index.symbols.full_name(first)
    };

    let mut found;
    let mut sought = None;
    let mut possible = Vec::new();
    let has_implicit_interfaces =
        view.registry().language_of(chosen[0].path).is_some_and(|own| own.has_implicit_interfaces);
    match wanted {
        Wanted::Implementations => {
            let kind =
                if index.symbol(first).kind.is_type() { RelationKind::Implements } else { RelationKind::Overrides };
            let implementations = relatives::below(index, &symbols, kind);
            let mut doubtful = relatives::below(index, &symbols, RelationKind::MayOverride);
            if !has_implicit_interfaces {
                doubtful.extend(relatives::fitting_by_names(index, first));
            }
            doubtful.retain(|symbol| !implementations.contains(symbol));
            possible = index.definitions_of(doubtful).iter().map(Mention::position).collect();
            if kind == RelationKind::Implements {
                possible.extend(relatives::extensions_of_aliases(index, &[&symbols[..], &implementations].concat()));
            }
            found = index.definitions_of(implementations);
        }
        Wanted::Definitions => {
            found = index.definitions_of(symbols);
            if found.is_empty() {
                unseen.add([defined_elsewhere(index, first, &name)]);
            }
        }
        Wanted::References => {
            // `new Class()` refers to the constructor where there is one, unless code calls that by a name of its own.
            let classes = symbols.iter().filter(|&&symbol| index.symbol(symbol).kind.is_type());
            let constructors = classes.flat_map(|&class| index.constructors_of(class));
            let nameless: Vec<SymbolId> =
                constructors.filter(|&own| !index.symbol(own).name.starts_with(is_name_part)).collect();
            let Family { direct: mut relatives, siblings } = Family::of(index, &symbols);
            // A type may satisfy an interface by chance, and then need not follow it.
            if has_implicit_interfaces {
                possible = index.definitions_of(siblings).iter().map(Mention::position).collect();
            } else {
                relatives.extend(siblings);
            }
            let mut doubtful = relatives::below(index, &symbols, RelationKind::MayOverride);
            doubtful.extend(relatives::above(index, &symbols, RelationKind::MayOverride));
            possible.extend(index.definitions_of(doubtful).iter().map(Mention::position));
            symbols.extend(nameless);
            found = index.mentions_of(symbols.iter().chain(&relatives).copied());
            found.retain(|mention| !mention.is_definition() || !symbols.contains(&mention.symbol));
            if found.is_empty() {
                unseen.add(gaps::assigned(&view.all().unwrap_or_default(), chosen[0]));
            }
            sought = Sought::in_index(index, name.clone(), symbols);
        }
    }
    unseen.add(gaps::incomplete_references(index, &name));

    let location = |mention: &Mention<'_>| {
        let around = mention.enclosing.filter(|_| wanted != Wanted::Definitions);
        Location { within: around.map(|id| index.symbols.full_name(id)), ..Location::at(mention.position()) }
    };
    let locations = Locations::new(name, Source::Scip, found.iter().map(location).collect());
    Ok(Some(Found { sought, locations, possible, unseen }))
}

/// Whoever points at `new Class()` and asks for references wants those of the class.
fn meant_by(index: &Index, mention: &Mention<'_>, wanted: Wanted) -> SymbolId {
    match index.class_of(mention.symbol) {
        Some(class) if wanted == Wanted::References && !mention.is_definition() => class,
        _ => mention.symbol,
    }
}

fn defined_elsewhere(index: &Index, symbol: SymbolId, name: &str) -> Diagnostic {
    let place = match index.home_of(symbol, SymbolKind::Package).map(|package| index.symbol(package).name) {
        None | Some("") => "a package that is not installed, or in none".to_owned(),
        Some(package) => format!("the package {package}"),
    };
    Diagnostic::new("defined-elsewhere", format!("`{name}` is not defined in the indexed files, but in {place}"))
}
