//! The symbols of one document, numbered in the order in which they are met.

use probe_sdk::facts::symbols::SymbolId;
use rustc_hash::FxHashMap;
use scip::types::SymbolInformation;
use scip::types::symbol_information::Kind;

/// What one document says about its symbols. Every id in it is a place in `entries`.
#[derive(Debug, Default)]
pub(crate) struct Table {
    pub(crate) entries: Vec<Entry>,
    pub(crate) implementations: Vec<Implementation>,
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) identity: Identity,
    pub(crate) details: Details,
}

#[derive(Debug)]
pub(crate) enum Identity {
    /// SCIP's name for it, which is the same in every document.
    Global(String),
    Local,
    Unresolved,
}

/// What a symbol's descriptors do not tell.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Details {
    pub(crate) display_name: Option<String>,
    pub(crate) kind: Kind,
    pub(crate) enclosing: Option<SymbolId>,
}

#[derive(Debug)]
pub(crate) struct Implementation {
    pub(crate) symbol: SymbolId,
    pub(crate) base: SymbolId,
    /// A search for the references of one is to find those of the other, as it does for members.
    pub(crate) shares_references: bool,
    pub(crate) is_doubtful: bool,
}

#[derive(Default)]
pub(crate) struct TableBuilder<'a> {
    pub(crate) table: Table,
    symbols: FxHashMap<&'a str, SymbolId>,
    unresolved: FxHashMap<String, SymbolId>,
}

impl<'a> TableBuilder<'a> {
    pub(crate) fn new(described: &'a [SymbolInformation]) -> Self {
        let mut builder = Self::default();
        for information in described {
            builder.describe(information);
        }
        builder
    }

    fn describe(&mut self, information: &'a SymbolInformation) {
        let symbol = self.id_of(&information.symbol);
        let enclosing = Some(&information.enclosing_symbol).filter(|enclosing| !enclosing.is_empty());
        self.table.entries[symbol.index()].details = Details {
            display_name: Some(information.display_name.clone()).filter(|name| !name.is_empty()),
            kind: information.kind.enum_value_or_default(),
            enclosing: enclosing.map(|enclosing| self.id_of(enclosing)),
        };
        for relationship in information.relationships.iter().filter(|relationship| relationship.is_implementation) {
            let base = self.id_of(&relationship.symbol);
            let shares_references = relationship.is_reference;
            self.table.implementations.push(Implementation { symbol, base, shares_references, is_doubtful: false });
        }
    }

    pub(crate) fn id_of(&mut self, symbol: &'a str) -> SymbolId {
        *self.symbols.entry(symbol).or_insert_with(|| {
            let is_local = scip::symbol::is_local_symbol(symbol);
            self.table.add(if is_local { Identity::Local } else { Identity::Global(symbol.to_owned()) }, None)
        })
    }

    pub(crate) fn id_of_unresolved(&mut self, name: String) -> SymbolId {
        let add = |name: &String| self.table.add(Identity::Unresolved, Some(name.clone()));
        *self.unresolved.entry(name).or_insert_with_key(add)
    }
}

impl Table {
    fn add(&mut self, identity: Identity, display_name: Option<String>) -> SymbolId {
        self.entries.push(Entry { identity, details: Details { display_name, ..Details::default() } });
        SymbolId(self.entries.len() as u32 - 1)
    }
}
