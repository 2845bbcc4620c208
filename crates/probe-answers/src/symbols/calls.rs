//! Who calls a function, and what it calls. The index says what each name means, the file's language says which names are
//! called, and the declarations say where each call stands.

mod callees;
mod callers;
mod namesakes;
mod sites;

use std::collections::BTreeSet;

use probe_sdk::facts::{Declaration, Declarations, Symbols};
use serde::Serialize;

use super::by_index::{self, Unknown};
use super::index::{Index, Occurrence, is_local};
use super::{Position, Symbol, ambiguity};
use crate::answer::cut;
use crate::blind_spots::BlindSpots;
use crate::purpose::Purposes;
use crate::{Answer, Error, Listing, View};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Callers,
    Callees,
}

#[derive(Debug, Serialize)]
pub struct Calls {
    pub symbol: String,
    /// The nearest first, and among those the ones in shipped code.
    pub calls: Vec<Call>,
    /// For callees: the names that the symbol itself calls and that no indexed file declares, such as those of packages.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outside: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Call {
    /// Where the call stands.
    #[serde(flatten)]
    pub position: Position,
    /// The declaration around it. There is none at a file's top level.
    pub caller: Option<String>,
    pub callee: String,
    /// For callees: where that is defined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<Position>,
    /// 1 for a direct call.
    pub depth: usize,
    /// The function is handed on here, and may be called elsewhere.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub as_value: bool,
    /// What is called in its place: a member that it implements, or a variable that wraps it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<String>,
    /// The line of code.
    pub text: String,
}

impl Listing for Calls {
    fn count(&self) -> usize {
        self.calls.len()
    }

    fn cut(&mut self, limit: usize) -> bool {
        cut(&mut self.calls, limit) | cut(&mut self.outside, limit)
    }
}

impl View {
    pub fn calls(&self, symbol: Symbol, direction: Direction, depth: usize) -> Result<Answer<Calls>, Error> {
        self.ask_about(symbol, true, |symbol| {
            let missing = |cause: String| Error::NoCallsWithoutIndex(format!("there is none: {cause}"));
            let (bytes, facts) = self.beside_declarations(|| self.index())?.map_err(missing)?;
            let index = Index::new(&bytes);
            let declarations = self.all::<Declarations>()?;
            let mut unseen = BlindSpots::default();
            // The declarations know constructors and what is assigned by the names that the answers give them.
            let declared = match &symbol {
                Symbol::Name(name) => ambiguity::only_declaration(self, &declarations, name),
                Symbol::At(_) => None,
            };
            let mut choose = |symbol: &Symbol| by_index::choose(self, &index, &facts, symbol, &mut unseen);
            let at_declaration = declared.and_then(|position| choose(&Symbol::At(position)).ok().flatten());
            let chosen = match at_declaration.map_or_else(|| choose(&symbol), |chosen| Ok(Some(chosen))) {
                Ok(Some(chosen)) => chosen,
                Ok(None) => return Err(Error::NoCallsWithoutIndex("it does not cover this symbol".to_owned())),
                Err(Unknown::Name(error) | Unknown::Other(error)) => return Err(error),
            };
            let graph = CallGraph { view: self, index: &index, facts: &facts, declarations: &declarations };
            let mut calls = match direction {
                Direction::Callers => callers::find(&graph, &chosen, depth, &mut unseen)?,
                Direction::Callees => callees::find(&graph, &chosen, depth, &mut unseen)?,
            };
            let purposes = Purposes::by_paths(self);
            calls
                .calls
                .sort_by_cached_key(|call| (call.depth, purposes.of(&call.position.path), call.position.clone()));
            Ok((calls, unseen))
        })
    }
}

/// What both directions read.
struct CallGraph<'a> {
    view: &'a View,
    index: &'a Index<'a>,
    facts: &'a Symbols,
    declarations: &'a Declarations,
}

impl<'a> CallGraph<'a> {
    /// A definition goes by its declaration's name.
    fn name_of(&self, occurrence: &Occurrence<'_>) -> String {
        match self.declaration_of(occurrence) {
            Some(declaration) => declaration.full_name().into_owned(),
            None => by_index::name_of(self.view, &self.facts.naming, occurrence),
        }
    }

    /// The declaration at whose name the occurrence stands.
    fn declaration_of(&self, occurrence: &Occurrence<'_>) -> Option<&'a Declaration> {
        self.declared_at(&by_index::positions(self.view, std::slice::from_ref(occurrence)).pop()?)
    }

    /// Whether the symbol is that of a class or of its constructor.
    fn is_of_a_class(&self, symbol: &str) -> bool {
        symbol.ends_with('#') || self.facts.naming.constructors.iter().any(|constructor| symbol.ends_with(constructor))
    }

    /// The other symbols at the same place. A shorthand property or a destructured name is two at once.
    fn twins_of(&self, occurrence: &Occurrence<'_>) -> Vec<Occurrence<'a>> {
        let mut on_line = self.index.occurrences_on(occurrence.path, &BTreeSet::from([occurrence.line + 1]));
        on_line.retain(|other| other.columns == occurrence.columns && other.symbol != occurrence.symbol);
        on_line
    }

    /// The declaration whose name is at `position`. A local one is not among them.
    fn declared_at(&self, position: &Position) -> Option<&'a Declaration> {
        let mut declarations = self.declarations.of(&position.path).iter();
        declarations.find(|own| (own.line, own.column) == (position.line, position.column))
    }

    /// The occurrences of some symbols, each given with a file that has it. `of_globals` finds those that are not local.
    fn occurrences_of<'w>(
        &self,
        wanted: impl IntoIterator<Item = (&'w str, &'w str)>,
        of_globals: fn(&Index<'a>, &BTreeSet<&str>) -> Vec<Occurrence<'a>>,
    ) -> Vec<Occurrence<'a>> {
        let (locals, globals): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|(_, symbol)| is_local(symbol));
        let mut found = of_globals(self.index, &globals.into_iter().map(|(_, symbol)| symbol).collect());
        for (file, symbol) in locals {
            found.extend(self.index.occurrences(Some(file), symbol).into_iter().filter(|own| own.symbol == symbol));
        }
        found
    }
}

/// Tells a symbol from all others: a local one by its file too.
type Key = (Option<String>, String);

fn key(file: &str, symbol: &str) -> Key {
    (is_local(symbol).then(|| file.to_owned()), symbol.to_owned())
}
