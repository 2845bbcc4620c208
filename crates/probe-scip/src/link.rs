//! Joins the documents: a global symbol gets one id, and its name, kind and container.

use probe_sdk::facts::symbols::{Level, Relation, RelationKind, Symbol, SymbolId, SymbolKind, Symbols};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use scip::types::SymbolInformation;

use crate::descriptors::{self, Parsed};
use crate::table::{Details, Identity, Table, TableBuilder};
use crate::{Adapter, Converted, kinds};

/// The symbols of the [converted](crate::convert) documents. `external` describes those that no document defines.
pub fn link(documents: Vec<Converted>, external: &[SymbolInformation], adapter: &dyn Adapter) -> Symbols {
    let (files, mut tables): (Vec<_>, Vec<_>) = documents.into_iter().map(|own| (own.file, own.table)).unzip();
    tables.push(TableBuilder::new(external).table);
    let mut linker = Linker::default();
    let numberings: Vec<Vec<SymbolId>> = tables.iter().map(|table| linker.add(table)).collect();
    let described = linker.describe_all(adapter);

    let mut relations = Vec::new();
    for (table, ids) in tables.iter().zip(&numberings) {
        for implementation in &table.implementations {
            let symbol = ids[implementation.symbol.index()];
            let is_member = implementation.shares_references
                || matches!(described[symbol.index()].kind, SymbolKind::Method | SymbolKind::Property);
            let kind = match (implementation.is_doubtful, is_member) {
                (true, _) => RelationKind::MayOverride,
                (false, true) => RelationKind::Overrides,
                (false, false) => RelationKind::Implements,
            };
            relations.push(Relation { symbol, kind, base: ids[implementation.base.index()] });
        }
    }
    let files = files.into_iter().zip(&numberings).map(|(file, ids)| file.renumbered(|own| ids[own.index()]));
    let symbols = described.iter().zip(&linker.symbols).map(|(described, linked)| Symbol {
        name: &described.name,
        kind: described.kind,
        level: described.level,
        is_static: described.is_static || linked.details.is_some_and(|details| kinds::is_static(details.kind)),
        container: linked.container,
    });
    Symbols::new(symbols, relations, files.collect())
}

#[derive(Default)]
struct Linker<'a> {
    symbols: Vec<Linked<'a>>,
    globals: FxHashMap<&'a str, SymbolId>,
}

#[derive(Default)]
struct Linked<'a> {
    /// SCIP's name for it, if it is global.
    global: Option<&'a str>,
    is_unresolved: bool,
    details: Option<&'a Details>,
    container: Option<SymbolId>,
}

struct Described<'a> {
    name: String,
    kind: SymbolKind,
    level: Level,
    is_static: bool,
    /// SCIP's name for the container.
    container: Option<&'a str>,
}

impl<'a> Linker<'a> {
    /// Returns the id in the whole index for each of the table's.
    fn add(&mut self, table: &'a Table) -> Vec<SymbolId> {
        let id_of = |identity: &'a Identity| match identity {
            Identity::Global(symbol) => self.id_of_global(symbol),
            Identity::Local => self.push(Linked::default()),
            Identity::Unresolved => self.push(Linked { is_unresolved: true, ..Linked::default() }),
        };
        let ids: Vec<SymbolId> = table.entries.iter().map(|entry| &entry.identity).map(id_of).collect();
        for (entry, id) in table.entries.iter().zip(&ids) {
            let linked = &mut self.symbols[id.index()];
            if linked.details.is_none() && entry.details != Details::default() {
                linked.details = Some(&entry.details);
                linked.container = entry.details.enclosing.map(|enclosing| ids[enclosing.index()]);
            }
        }
        ids
    }

    fn id_of_global(&mut self, symbol: &'a str) -> SymbolId {
        if let Some(&id) = self.globals.get(symbol) {
            return id;
        }
        let id = self.push(Linked { global: Some(symbol), ..Linked::default() });
        self.globals.insert(symbol, id);
        id
    }

    fn push(&mut self, linked: Linked<'a>) -> SymbolId {
        self.symbols.push(linked);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    /// A container that no document names, such as a package, is added here and described in the next round.
    fn describe_all(&mut self, adapter: &dyn Adapter) -> Vec<Described<'a>> {
        let mut described: Vec<Described<'a>> = Vec::new();
        while described.len() < self.symbols.len() {
            let first = described.len();
            described.par_extend(self.symbols[first..].par_iter().map(|linked| linked.describe(adapter)));
            for (place, own) in described.iter().enumerate().skip(first) {
                if self.symbols[place].container.is_none() {
                    self.symbols[place].container = own.container.map(|container| self.id_of_global(container));
                }
            }
        }
        described
    }
}

impl<'a> Linked<'a> {
    fn describe(&self, adapter: &dyn Adapter) -> Described<'a> {
        let display_name = self.details.and_then(|details| details.display_name.as_deref());
        let given_kind = self.details.and_then(|details| kinds::of_information(details.kind));
        let without_descriptors = |name: &str, level| {
            let kind = if self.is_unresolved { SymbolKind::Unresolved } else { given_kind.unwrap_or_default() };
            Described { name: name.to_owned(), kind, level, is_static: false, container: None }
        };
        let Some(symbol) = self.global else {
            return without_descriptors(display_name.unwrap_or_default(), Level::Local);
        };
        let Some(Parsed { package, descriptors }) = descriptors::parse(symbol) else {
            return without_descriptors(display_name.unwrap_or(symbol), Level::Minor);
        };
        let [outer @ .., own] = &descriptors[..] else {
            return Described { kind: SymbolKind::Package, ..without_descriptors(&package, Level::TopLevel) };
        };
        let Some(level) = descriptors::level(&descriptors[adapter.module_length(&descriptors)..]) else {
            let name = Vec::from_iter(descriptors.iter().map(|descriptor| &*descriptor.name)).join("/");
            let package = &symbol[..descriptors[0].start];
            return Described {
                name,
                kind: SymbolKind::Module,
                level: Level::TopLevel,
                is_static: false,
                container: Some(package),
            };
        };
        let by_suffix = kinds::of_suffix(own.suffix, outer.last().map(|container| container.suffix));
        Described {
            name: adapter.name(own, display_name).to_owned(),
            kind: adapter.kind(own).or(given_kind).unwrap_or(by_suffix),
            level,
            is_static: adapter.is_static(own),
            container: Some(&symbol[..own.start]),
        }
    }
}
