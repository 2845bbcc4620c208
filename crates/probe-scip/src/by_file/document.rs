//! One file's symbols and occurrences. Unlike SCIP's document it knows the calls, and is converted without the file's text.

use std::ops::Range;

use probe_sdk::facts::symbols::{CallRoles, IndexedFile, Occurrence, Role, Span, SymbolId};
use probe_sdk::prelude::*;
use protobuf::{CodedOutputStream, Enum, Message};
use rustc_hash::FxHashMap;
use scip::types::symbol_information::Kind;
use scip::types::{self, PositionEncoding, Relationship, SymbolInformation, SymbolRole};

use crate::artifact::{self, corrupt};
use crate::document::fit_to_store;
use crate::table::{Details, Entry, Identity, Implementation, Table};
use crate::{Columns, Converted};

/// The number of `occurrences` in SCIP's `Document` message.
const OCCURRENCES_FIELD: u32 = 2;

/// What an indexer found in one file.
#[derive(Default, Serialize, Deserialize)]
pub struct Document {
    /// Those that it has, or that those relate to.
    pub symbols: Vec<Symbol>,
    /// In the order of the text, but for those that were added when the files were joined.
    pub names: Vec<Name>,
    /// Pairs of places among the symbols: one implements or overrides the other.
    pub relations: Vec<(u32, u32)>,
    /// Likewise, for members of which that is not sure. They are not in the artifact.
    pub doubtful_relations: Vec<(u32, u32)>,
    /// Why a part of the file is missing.
    pub mistake: Option<String>,
}

/// A symbol of one document.
#[derive(Serialize, Deserialize)]
pub enum Symbol {
    /// SCIP's name for it, and the number of its [`Kind`].
    Global(String, i32),
    /// Only this file can see it. It is given by its name in the code.
    Local(String),
    /// A name that the indexer cannot place, or that may also mean something else. It is not in the artifact.
    Unresolved(String),
}

/// One occurrence.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Name {
    /// A place among the document's symbols.
    pub symbol: u32,
    /// Where it stands.
    pub span: Span,
    /// What the code does with it.
    pub role: Role,
    /// It is looked up on a value.
    pub is_member: bool,
    /// For a definition, all of it.
    pub extent: Option<Span>,
}

/// Makes a document from ranges of bytes.
pub struct DocumentBuilder<'a> {
    text: &'a str,
    columns: Columns,
    document: Document,
    unresolved: FxHashMap<&'a str, u32>,
}

impl<'a> DocumentBuilder<'a> {
    /// For the file that has this `text`.
    pub fn new(text: &'a str) -> Self {
        let columns = Columns::new(text, PositionEncoding::UTF32CodeUnitOffsetFromLineStart);
        Self { text, columns, document: Document::default(), unresolved: FxHashMap::default() }
    }

    /// Adds a symbol that other files can have too, and returns its place.
    pub fn global(&mut self, symbol: String, kind: Kind) -> u32 {
        self.document.add(Symbol::Global(symbol, kind.value()))
    }

    /// Adds a local symbol, whose name stands at `bytes`.
    pub fn local(&mut self, bytes: Range<usize>) -> u32 {
        self.document.add(Symbol::Local(fit_to_store(self.text.get(bytes).unwrap_or_default())))
    }

    /// The symbol for the name at `bytes`, which the indexer cannot place.
    pub fn unresolved(&mut self, bytes: Range<usize>) -> u32 {
        let name = self.text.get(bytes).unwrap_or_default();
        *self.unresolved.entry(name).or_insert_with(|| self.document.add(Symbol::Unresolved(fit_to_store(name))))
    }

    /// Adds an occurrence.
    pub fn name(
        &mut self,
        symbol: u32,
        bytes: Range<usize>,
        role: Role,
        is_member: bool,
        extent: Option<Range<usize>>,
    ) {
        let extent = extent.map(|extent| self.span(extent));
        self.document.names.push(Name { symbol, span: self.span(bytes), role, is_member, extent });
    }

    /// Says that one symbol implements or overrides `base`.
    pub fn relate(&mut self, symbol: u32, base: u32) {
        self.document.relations.push((symbol, base));
    }

    /// The lines and columns of some bytes.
    pub fn span(&self, bytes: Range<usize>) -> Span {
        Span { start: self.columns.point(bytes.start), end: self.columns.point(bytes.end) }
    }

    /// `mistake` says why a part of the file is missing.
    pub fn finish(mut self, mistake: Option<String>) -> Document {
        self.document.names.sort_by_key(|name| name.span.start);
        Document { mistake, ..self.document }
    }
}

impl Document {
    /// Returns the symbol's place.
    pub fn add(&mut self, symbol: Symbol) -> u32 {
        self.symbols.push(symbol);
        self.symbols.len() as u32 - 1
    }

    /// SCIP's name for the symbol at this place, if it is global.
    pub fn global(&self, place: u32) -> Option<&str> {
        match self.symbols.get(place as usize)? {
            Symbol::Global(symbol, _) => Some(symbol),
            _ => None,
        }
    }

    /// As SCIP's `Document`.
    pub(super) fn encode(&self, path: &str, language: &str) -> Result<Vec<u8>, ProbeError> {
        let describe = |(place, symbol): (usize, &Symbol)| {
            let (symbol, display_name, kind) = match symbol {
                Symbol::Global(symbol, kind) => (symbol.clone(), String::new(), *kind),
                Symbol::Local(name) => (format!("local {place}"), name.clone(), Kind::Variable.value()),
                Symbol::Unresolved(_) => Default::default(),
            };
            let kind = protobuf::EnumOrUnknown::from_i32(kind);
            SymbolInformation { symbol, display_name, kind, ..SymbolInformation::default() }
        };
        let mut symbols: Vec<SymbolInformation> = self.symbols.iter().enumerate().map(describe).collect();
        let mut is_described = vec![false; symbols.len()];
        for &(symbol, base) in &self.relations {
            let base = symbols[base as usize].symbol.clone();
            let is_reference = base.ends_with('.') && symbols[symbol as usize].symbol.ends_with('.');
            let relationship =
                Relationship { symbol: base, is_implementation: true, is_reference, ..Default::default() };
            symbols[symbol as usize].relationships.push(relationship);
            is_described[symbol as usize] = true;
        }

        // One message is filled anew for each occurrence, which saves copying the symbols' names.
        let mut bytes = Vec::new();
        let mut stream = CodedOutputStream::vec(&mut bytes);
        let head = types::Document {
            relative_path: path.to_owned(),
            language: language.to_owned(),
            position_encoding: PositionEncoding::UTF32CodeUnitOffsetFromLineStart.into(),
            ..types::Document::default()
        };
        head.write_to(&mut stream).map_err(corrupt)?;
        let mut occurrence = types::Occurrence::default();
        for name in &self.names {
            let symbol = &symbols[name.symbol as usize].symbol;
            if symbol.is_empty() {
                continue;
            }
            is_described[name.symbol as usize] |= name.role == Role::Definition;
            occurrence.symbol.clone_from(symbol);
            occurrence.range = range(name.span);
            occurrence.enclosing_range = name.extent.map(range).unwrap_or_default();
            occurrence.symbol_roles = roles(name.role);
            stream.write_message(OCCURRENCES_FIELD, &occurrence).map_err(corrupt)?;
        }
        let described = symbols.into_iter().zip(is_described).filter(|(_, is_described)| *is_described);
        let rest = types::Document { symbols: described.map(|(symbol, _)| symbol).collect(), ..Default::default() };
        rest.write_to(&mut stream).and_then(|()| stream.flush()).map_err(corrupt)?;
        drop(stream);
        Ok(bytes)
    }

    pub(super) fn convert(self, path: &str) -> Converted {
        let entry = |symbol: Symbol| {
            let (identity, display_name, kind) = match symbol {
                Symbol::Global(symbol, kind) => (Identity::Global(symbol), None, Kind::from_i32(kind)),
                Symbol::Local(name) => (Identity::Local, Some(name), Some(Kind::Variable)),
                Symbol::Unresolved(name) => (Identity::Unresolved, Some(name), None),
            };
            Entry { identity, details: Details { display_name, kind: kind.unwrap_or_default(), enclosing: None } }
        };
        let sure = self.relations.into_iter().map(|pair| (pair, false));
        let relations = sure.chain(self.doubtful_relations.into_iter().map(|pair| (pair, true)));
        let implementation = |((symbol, base), is_doubtful): ((u32, u32), bool)| Implementation {
            symbol: SymbolId(symbol),
            base: SymbolId(base),
            shares_references: false,
            is_doubtful,
        };
        let occurrence = |Name { symbol, span, role, is_member, extent }: Name| Occurrence {
            symbol: SymbolId(symbol),
            span,
            role,
            is_member,
            enclosing: None,
            extent,
        };
        let table = Table {
            entries: self.symbols.into_iter().map(entry).collect(),
            implementations: relations.map(implementation).collect(),
        };
        let occurrences = self.names.into_iter().map(occurrence).collect();
        Converted { file: IndexedFile::new(path, CallRoles::Known, occurrences), table }
    }
}

fn range(Span { start, end }: Span) -> Vec<i32> {
    artifact::range(&[start.line, start.column, end.line, end.column].map(|from_one| from_one as i32 - 1))
}

fn roles(role: Role) -> i32 {
    match role {
        Role::Definition => SymbolRole::Definition.value(),
        Role::Import => SymbolRole::Import.value(),
        Role::Write => SymbolRole::WriteAccess.value(),
        _ => SymbolRole::ReadAccess.value(),
    }
}
