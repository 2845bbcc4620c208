//! Turns pyrefly's document of a copy into that of the file. Its texts about the symbols are left out, since they quote values.

use std::ops::Range;

use probe_scip::by_file::{DocumentBuilder, Indexed, Name, Symbol};
use probe_scip::{Columns, Kind, PositionEncoding, escaped};
use probe_sdk::facts::symbols::{Role, Span};
use probe_sdk::path;
use probe_sdk::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use scip::types::{Document, Occurrence, SymbolInformation, SymbolRole};

use super::copies::{self, Copy};
use super::uses::{self, Form, Use, Uses};
use crate::syntax::with_suite;

/// For a member of a value that has one of several types, pyrefly names only the first. The others must stay possible.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Unions {
    /// The places of the file's symbols that have such a type.
    symbols: Vec<u32>,
    /// Each member of a value that another file declares, with the place of that value's symbol.
    members: Vec<(Span, u32)>,
}

pub(super) fn convert(document: &Document, copy: &Copy, extension: &str) -> Option<Indexed<Unions>> {
    let (uses, mistake) = with_suite(&copy.original, extension, |suite, mistake| (uses::of(suite), mistake))?;
    let mut converter = Converter {
        copy,
        columns: Columns::new(&copy.text, PositionEncoding::UTF32CodeUnitOffsetFromLineStart),
        builder: DocumentBuilder::new(&copy.original),
        described: document.symbols.iter().map(|own| (own.symbol.as_str(), own)).collect(),
        places: FxHashMap::default(),
        symbols_at: FxHashMap::default(),
        reassigned: FxHashSet::default(),
        imported: FxHashMap::default(),
    };
    let mut occurrences: Vec<&Occurrence> = document.occurrences.iter().collect();
    occurrences.sort_by_key(|occurrence| &occurrence.range);
    for occurrence in occurrences {
        converter.add(occurrence, &uses);
    }
    converter.add_relations(&document.symbols);
    let notes = converter.add_doubts(&uses);
    let mistake = mistake.map(|line| format!("it has a syntax error on line {line}"));
    Some(Indexed { document: converter.builder.finish(mistake), notes })
}

struct Converter<'a> {
    copy: &'a Copy,
    columns: Columns,
    builder: DocumentBuilder<'a>,
    /// The symbols that the file defines.
    described: FxHashMap<&'a str, &'a SymbolInformation>,
    places: FxHashMap<&'a str, u32>,
    /// By the byte at which their names start.
    symbols_at: FxHashMap<usize, &'a str>,
    /// The variables and parameters that are assigned after their definitions, and so may have other types there.
    reassigned: FxHashSet<&'a str>,
    /// What each name in an import stands for. With several, as after `except ImportError`, pyrefly gives its uses to the first.
    imported: FxHashMap<&'a str, FxHashSet<&'a str>>,
}

impl<'a> Converter<'a> {
    fn bytes_of(&self, range: &[i32]) -> Option<Range<usize>> {
        let (&[line, column, .., end_column], last_line) = (range, range.get(2).filter(|_| range.len() == 4)) else {
            return None;
        };
        let offset = |line: i32, column: i32| self.columns.locate(line as usize, column as usize).0;
        self.copy.in_original(offset(line, column)..offset(*last_line.unwrap_or(&line), end_column))
    }

    fn add(&mut self, occurrence: &'a Occurrence, uses: &Uses) {
        let symbol = occurrence.symbol.as_str();
        let Some(bytes) = self.bytes_of(&occurrence.range) else { return };
        let is_local = symbol.starts_with("local ");
        // pyrefly makes up such a symbol for whatever it cannot place.
        if symbol.is_empty() || (is_local && !self.described.contains_key(symbol)) {
            return;
        }
        let used = uses.get(&bytes.start).filter(|_| !bytes.is_empty());
        let written: &'a str = self.copy.original.get(bytes.clone()).unwrap_or_default();
        // The argument of a constructor is given the symbol of the class.
        if used.is_some_and(|used| used.form == Form::Keyword)
            && !symbol.trim_end_matches([')', '.']).ends_with(written)
        {
            return;
        }
        let is_definition = occurrence.symbol_roles & SymbolRole::Definition as i32 != 0;
        let role = if is_definition { Role::Definition } else { used.map_or(Role::Other, |used| used.role) };
        if role == Role::Write && used.is_some_and(|used| used.form == Form::Plain) {
            self.reassigned.insert(symbol);
        }
        if role == Role::Import && symbol.ends_with(['.', '#']) {
            self.imported.entry(written).or_default().insert(symbol);
        }
        let place = match self.places.get(symbol) {
            Some(&place) => place,
            None if is_local => self.builder.local(bytes.clone()),
            None => self.place_of_global(symbol),
        };
        self.places.insert(symbol, place);
        self.symbols_at.insert(bytes.start, symbol);
        let is_member = used.is_some_and(|used| matches!(used.form, Form::Member(_) | Form::MemberOfEither));
        let extent = self.bytes_of(&occurrence.enclosing_range);
        self.builder.name(place, bytes, role, is_member, extent);
    }

    fn place_of_global(&mut self, symbol: &'a str) -> u32 {
        let is_a_protocol = |own: &SymbolInformation| {
            own.relationships.iter().any(|base| base.symbol.trim_end_matches(['.', '#']).ends_with("/Protocol"))
        };
        let kind = match self.described.get(symbol) {
            Some(own) if symbol.ends_with('#') && is_a_protocol(own) => Kind::Interface,
            Some(_) if symbol.ends_with('#') => Kind::Class,
            _ => Kind::UnspecifiedKind,
        };
        *self.places.entry(symbol).or_insert_with(|| self.builder.global(renamed(symbol), kind))
    }

    fn add_relations(&mut self, symbols: &'a [SymbolInformation]) {
        for own in symbols.iter().filter(|own| !own.symbol.starts_with("local ")) {
            // No call of a base's constructor leads here. Nor is every call on a list or a dictionary one of a subclass's method.
            let is_a_constructor = own.symbol.ends_with("#__init__().") || own.symbol.ends_with("#__new__().");
            let is_built_in =
                |base: &str| !base.ends_with('#') && (base.contains(" builtins/") || base.contains(" typing/"));
            for base in own.relationships.iter().filter(|base| base.is_implementation && !is_a_constructor) {
                if !is_built_in(&base.symbol) {
                    let pair = [&own.symbol, &base.symbol].map(|symbol| self.place_of_global(symbol));
                    self.builder.relate(pair[0], pair[1]);
                }
            }
        }
    }

    /// Adds the calls that have no symbol, and the members that may have another.
    fn add_doubts(&mut self, uses: &Uses) -> Unions {
        let mut unions = Unions::default();
        let mut uses: Vec<&Use> = uses.values().collect();
        uses.sort_by_key(|used| used.bytes.start);
        for Use { bytes, role, form } in uses {
            let value = match form {
                Form::Member(Some(start)) => self.symbols_at.get(start).copied(),
                _ => None,
            };
            let is_resolved = self.symbols_at.contains_key(&bytes.start);
            let meanings = self.copy.original.get(bytes.clone()).and_then(|name| self.imported.get(name));
            let is_doubtful = *form == Form::MemberOfEither
                || (*form == Form::Plain && *role != Role::Import && meanings.is_some_and(|all| all.len() > 1))
                || value.is_some_and(|value| self.reassigned.contains(value) || self.is_union(value));
            if if is_resolved { is_doubtful } else { role.is_call() } {
                let symbol = self.builder.unresolved(bytes.clone());
                let role = if is_resolved { Role::Other } else { *role };
                self.builder.name(symbol, bytes.clone(), role, *form != Form::Plain, None);
            } else if let Some(value) = value.filter(|value| is_resolved && !self.described.contains_key(value)) {
                unions.members.push((self.builder.span(bytes.clone()), self.places[value]));
            }
        }
        unions.symbols =
            self.places.iter().filter(|(symbol, _)| self.is_union(symbol)).map(|(_, place)| *place).collect();
        unions.symbols.sort_unstable();
        unions
    }

    /// By the text for an editor, which is such as `(method) find: def find(self) -> A | B: ...` in a block of code.
    fn is_union(&self, symbol: &str) -> bool {
        let Some(text) = self.described.get(symbol).and_then(|own| own.documentation.first()) else { return false };
        let code = text.split("\n```").next().unwrap_or_default();
        let result = code.rsplit(" -> ").next().unwrap_or_default();
        !symbol.ends_with('#') && result.replace(" | None", "").replace("None | ", "").contains(" | ")
    }
}

/// A module of the repository goes by its path, as in ``probe python . . `src/shop/cart`/Cart#``.
fn renamed(symbol: &str) -> String {
    let symbol = symbol.strip_suffix("__init__:").unwrap_or(symbol);
    let [_, _, package, _, descriptors] = symbol.splitn(5, ' ').collect::<Vec<_>>()[..] else {
        return symbol.to_owned();
    };
    let (module, rest) = descriptors.split_once('/').unwrap_or((descriptors, ""));
    match copies::place_of_module(module.trim_matches('`')) {
        Some(place) => format!("probe python . . {}/{rest}", escaped(path::shown(&place))),
        None => format!("probe python {package} . {descriptors}"),
    }
}

pub(super) fn doubt_members_of_unions(files: &mut [Indexed<Unions>]) {
    let of_file = |file: &Indexed<Unions>| {
        Vec::from_iter(file.notes.symbols.iter().filter_map(|&place| file.document.global(place)).map(str::to_owned))
    };
    let unions: FxHashSet<String> = files.iter().flat_map(of_file).collect();
    for Indexed { document, notes } in files {
        notes.members.retain(|&(_, value)| document.global(value).is_some_and(|value| unions.contains(value)));
        for &(span, _) in &notes.members {
            let symbol = document.add(Symbol::Unresolved(String::new()));
            document.names.push(Name { symbol, span, role: Role::Other, is_member: true, extent: None });
        }
    }
}
