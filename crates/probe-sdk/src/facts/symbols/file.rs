//! The occurrences of one file, and how they are packed.

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::SymbolId;
use crate::FileId;

/// One file's occurrences.
///
/// They are packed with the file's own numbers for its symbols, which are small. So a file is packed before the ids of the
/// whole index are known, and which files have a symbol is seen without unpacking any.
#[derive(Debug, Clone, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct IndexedFile {
    path: FileId,
    calls: CallRoles,
    /// The id for each of the file's own numbers. The symbols that it defines come first.
    symbols: Vec<SymbolId>,
    defined: u32,
    packed: Vec<u8>,
}

/// An occurrence in small numbers, most of which postcard writes as one byte.
#[derive(Serialize, Deserialize)]
struct Packed {
    lines_down: u32,
    column: u32,
    more_lines: u32,
    end_column: u32,
    symbol: u32,
    role: Role,
    is_member: bool,
    enclosing: Option<u32>,
    extent: Option<Span>,
}

impl IndexedFile {
    /// Packs the occurrences of the file at `path`. Those that start at one place keep their order.
    pub fn new(path: &str, calls: CallRoles, mut occurrences: Vec<Occurrence>) -> Self {
        occurrences.sort_by_key(|occurrence| occurrence.span.start);
        let mut symbols = Vec::new();
        let mut numbers = FxHashMap::default();
        let mut number_of = |id: SymbolId| {
            *numbers.entry(id).or_insert_with(|| {
                symbols.push(id);
                symbols.len() as u32 - 1
            })
        };
        let definitions = occurrences.iter().filter(|occurrence| occurrence.is_definition());
        let defined = definitions.map(|definition| number_of(definition.symbol) + 1).max().unwrap_or(0);

        let mut line = 0;
        let mut packed = Vec::with_capacity(occurrences.len());
        for Occurrence { symbol, span: Span { start, end }, role, is_member, enclosing, extent } in occurrences {
            packed.push(Packed {
                lines_down: start.line - line,
                column: start.column,
                more_lines: end.line.saturating_sub(start.line),
                end_column: end.column,
                symbol: number_of(symbol),
                role,
                is_member,
                enclosing: enclosing.map(&mut number_of),
                extent,
            });
            line = start.line;
        }
        let packed = postcard::to_stdvec(&packed).expect("numbers serialise");
        Self { path: path.into(), calls, symbols, defined, packed }
    }

    /// The same file, with other ids for its symbols.
    pub fn renumbered(mut self, new_id: impl Fn(SymbolId) -> SymbolId) -> Self {
        for id in &mut self.symbols {
            *id = new_id(*id);
        }
        self
    }

    /// From the root.
    pub fn path(&self) -> FileId {
        self.path
    }

    /// Whether its calls are told from its other references.
    pub fn calls(&self) -> CallRoles {
        self.calls
    }

    /// The symbols that occur in it.
    pub fn mentioned(&self) -> &[SymbolId] {
        &self.symbols
    }

    /// The symbols that it defines.
    pub fn defined(&self) -> &[SymbolId] {
        &self.symbols[..self.defined as usize]
    }

    /// Unpacks its occurrences, in the order of the text.
    pub fn occurrences(&self) -> Vec<Occurrence> {
        let packed: Vec<Packed> = postcard::from_bytes(&self.packed).expect("`new` packed them");
        let mut line = 0;
        let mut occurrences = Vec::with_capacity(packed.len());
        for own in packed {
            line += own.lines_down;
            let start = Point { line, column: own.column };
            let end = Point { line: line + own.more_lines, column: own.end_column };
            occurrences.push(Occurrence {
                symbol: self.symbols[own.symbol as usize],
                span: Span { start, end },
                role: own.role,
                is_member: own.is_member,
                enclosing: own.enclosing.map(|number| self.symbols[number as usize]),
                extent: own.extent,
            });
        }
        occurrences
    }
}

/// Whether the roles in a file tell its calls from its other references.
#[derive(Debug, Clone, Copy, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum CallRoles {
    /// Every call has a call's role.
    Known,
    /// The file has a syntax error, so any reference may be a call.
    Unparsed,
    /// The index does not say, so any reference may be a call.
    Untold,
}

/// One place where a symbol is named. A place can have several, as a shorthand property does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Occurrence {
    /// What the name means.
    pub symbol: SymbolId,
    /// The name. It is empty for the definition of a module.
    pub span: Span,
    /// What the code does with it.
    pub role: Role,
    /// The name is looked up on a value, as `total` is in `cart.total()`.
    pub is_member: bool,
    /// The innermost top-level declaration or member around it, if the index tells.
    pub enclosing: Option<SymbolId>,
    /// For a definition, all of it with its body, if the index tells.
    pub extent: Option<Span>,
}

impl Occurrence {
    /// Whether it defines its symbol. Any other occurrence is a reference.
    pub fn is_definition(&self) -> bool {
        self.role == Role::Definition
    }
}

/// What code does with a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Role {
    /// It defines it.
    Definition,
    /// It calls, constructs or renders it.
    Call,
    /// It calls a base class's member or constructor, and so none that overrides it.
    CallOfBase,
    /// It reads it or hands it on.
    Read,
    /// The same outside any function, so that the declaration around it may stand for it, as a wrapper does.
    Stored,
    /// It takes it out of an object into a variable of the same name, as destructuring does.
    Taken,
    /// It assigns to it.
    Write,
    /// A class derives from it.
    Extension,
    /// It names it in a type.
    Type,
    /// It imports or exports it.
    Import,
    /// Anything else, such as `cart` in `cart.total` or a link in a comment, or what the index does not tell.
    Other,
}

impl Role {
    /// Whether it runs what it names.
    pub fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::CallOfBase)
    }

    /// Whether it passes on what it names, which may then be called elsewhere.
    pub fn hands_on(self) -> bool {
        matches!(self, Self::Read | Self::Stored)
    }
}

/// A place in a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Point {
    /// From 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
}

/// A stretch of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// Its first character.
    pub start: Point,
    /// Just after its last character.
    pub end: Point,
}

impl Span {
    /// Whether the character at `point` is part of it.
    pub fn holds(self, point: Point) -> bool {
        self.start <= point && point < self.end
    }

    /// Whether it has no characters.
    pub fn is_empty(self) -> bool {
        self.end <= self.start
    }
}
