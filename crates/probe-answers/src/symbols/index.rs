//! Look-ups in the [`Symbols`]. A file is unpacked when a question first needs it.

use std::ops::Deref;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use probe_engine::Focus;
use probe_sdk::facts::Fact;
use probe_sdk::facts::symbols::{
    CallRoles, IndexedFile, Occurrence, Point, Span, Symbol, SymbolId, SymbolKind, Symbols,
};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{NoIndex, Position};
use crate::{Error, View};

pub(super) struct Index {
    pub(super) symbols: Arc<Symbols>,
    pub(super) providers: Vec<&'static str>,
    /// False if one provider failed while another has symbols.
    pub(super) has_every_provider: bool,
    /// For each of the files.
    unpacked: Vec<OnceLock<Vec<Occurrence>>>,
    /// Pairs of a class and a constructor, sorted.
    constructors: OnceLock<Vec<(SymbolId, SymbolId)>>,
    searched: Mutex<FxHashSet<SymbolId>>,
}

/// An occurrence with its file.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mention<'a> {
    pub(super) path: &'a str,
    occurrence: &'a Occurrence,
}

impl Deref for Mention<'_> {
    type Target = Occurrence;

    fn deref(&self) -> &Occurrence {
        self.occurrence
    }
}

impl Mention<'_> {
    pub(super) fn position(&self) -> Position {
        Position::new(self.path, self.span.start)
    }

    pub(super) fn starts_with(&self, other: &Self) -> bool {
        self.span.start == other.span.start && self.path == other.path
    }
}

impl Index {
    /// Brings the `providers` up to date, and joins the symbols of those that have any.
    pub(super) fn load(
        view: &View,
        providers: &[&'static str],
        focus: Option<Focus>,
    ) -> Result<Result<Self, NoIndex>, Error> {
        view.need_in_turn(providers, focus)?;
        let mut joined: Option<Arc<Symbols>> = None;
        let mut failure = None;
        for &provider in providers {
            match (view.session().facts_of::<Symbols>(provider), &mut joined) {
                (Ok(symbols), _) if symbols.is_empty() => {}
                (Ok(symbols), Some(joined)) => Arc::make_mut(joined).merge(&symbols),
                (Ok(symbols), None) => joined = Some(symbols),
                (Err(error), _) => {
                    failure.get_or_insert(view.session().failure(provider).ok_or(error)?);
                }
            }
        }
        let Some(symbols) = joined else {
            return Ok(Err(failure.map_or(NoIndex::NothingToIndex, NoIndex::Failed)));
        };
        let unpacked = vec![OnceLock::new(); symbols.files().len()];
        Ok(Ok(Self {
            symbols,
            providers: providers.to_vec(),
            has_every_provider: failure.is_none(),
            unpacked,
            constructors: OnceLock::new(),
            searched: Mutex::default(),
        }))
    }

    /// The symbols that have been looked for in all files so far.
    pub(super) fn searched(&self) -> Vec<SymbolId> {
        Vec::from_iter(self.searched.lock().unwrap_or_else(PoisonError::into_inner).iter().copied())
    }

    pub(super) fn symbol(&self, id: SymbolId) -> Symbol<'_> {
        self.symbols.get(id)
    }

    pub(super) fn is_resolved(&self, mention: &Mention<'_>) -> bool {
        self.symbol(mention.symbol).kind != SymbolKind::Unresolved
    }

    pub(super) fn has(&self, file: &str) -> bool {
        self.number_of(file).is_some()
    }

    /// Whether the file mixes code with markup, of which only the code is indexed.
    pub(super) fn has_markup(&self, file: &str) -> bool {
        self.symbols.markup_extensions.iter().any(|own| own == probe_sdk::path::extension(file))
    }

    pub(super) fn calls_in(&self, file: &str) -> CallRoles {
        self.number_of(file).map_or(CallRoles::Untold, |number| self.symbols.files()[number].calls())
    }

    /// The occurrences that start in `span`, the unresolved ones too.
    pub(super) fn within(&self, file: &str, span: Span) -> impl DoubleEndedIterator<Item = Mention<'_>> + use<'_> {
        let number = self.number_of(file);
        let path = number.map_or("", |number| self.symbols.files()[number].path().as_str());
        let occurrences = number.map_or(&[][..], |number| self.unpack(number));
        let from_start = &occurrences[occurrences.partition_point(|own| own.span.start < span.start)..];
        let inside = &from_start[..from_start.partition_point(|own| own.span.start < span.end)];
        inside.iter().map(move |occurrence| Mention { path, occurrence })
    }

    /// The occurrences of a file that come before `end`, the unresolved ones too.
    pub(super) fn before(&self, file: &str, end: Point) -> impl DoubleEndedIterator<Item = Mention<'_>> + use<'_> {
        self.within(file, Span { start: Point { line: 0, column: 0 }, end })
    }

    pub(super) fn in_file(&self, file: &str) -> impl DoubleEndedIterator<Item = Mention<'_>> + use<'_> {
        self.before(file, Point { line: u32::MAX, column: u32::MAX })
    }

    /// The names of symbols that start on a line.
    pub(super) fn on_line(&self, file: &str, line: u32) -> impl Iterator<Item = Mention<'_>> + use<'_> {
        self.names_within(file, Span { start: Point { line, column: 0 }, end: Point { line, column: u32::MAX } })
    }

    /// The names of symbols that start at a point.
    pub(super) fn starting_at(&self, file: &str, start: Point) -> impl Iterator<Item = Mention<'_>> + use<'_> {
        self.names_within(file, Span { start, end: Point { column: start.column + 1, ..start } })
    }

    /// Whether the index says that the name there may also mean something that it cannot name.
    pub(super) fn doubts(&self, position: &Position) -> bool {
        let start = position.point();
        let mut there = self.within(&position.path, Span { start, end: Point { column: start.column + 1, ..start } });
        there.any(|own| !self.is_resolved(&own))
    }

    fn names_within(&self, file: &str, span: Span) -> impl Iterator<Item = Mention<'_>> + use<'_> {
        self.within(file, span).filter(|own| !own.span.is_empty() && self.is_resolved(own))
    }

    /// The other symbols at the same place. A shorthand property or a destructured name is two at once.
    pub(super) fn twins_of<'a>(&'a self, mention: Mention<'a>) -> impl Iterator<Item = Mention<'a>> {
        let same_start = self.starting_at(mention.path, mention.span.start);
        same_start.filter(move |other| other.span == mention.span && other.symbol != mention.symbol)
    }

    /// The occurrences of any of `symbols`, in the order of the files and of their text.
    pub(super) fn mentions_of(&self, symbols: impl IntoIterator<Item = SymbolId>) -> Vec<Mention<'_>> {
        self.search(symbols, IndexedFile::mentioned)
    }

    /// Like [`mentions_of`](Self::mentions_of), for the definitions alone.
    pub(super) fn definitions_of(&self, symbols: impl IntoIterator<Item = SymbolId>) -> Vec<Mention<'_>> {
        let mut found = self.search(symbols, IndexedFile::defined);
        found.retain(|mention| mention.is_definition());
        found
    }

    /// The occurrences of `symbols` in the files whose `table` has one of them.
    fn search(
        &self,
        symbols: impl IntoIterator<Item = SymbolId>,
        table: fn(&IndexedFile) -> &[SymbolId],
    ) -> Vec<Mention<'_>> {
        let mut is_wanted = vec![false; self.symbols.ids().len()];
        let symbols = Vec::from_iter(symbols);
        for id in &symbols {
            is_wanted[id.index()] = true;
        }
        self.searched.lock().unwrap_or_else(PoisonError::into_inner).extend(symbols);
        let files = self.symbols.files().par_iter().enumerate();
        let with_one = files.filter(|(_, file)| table(file).iter().any(|id| is_wanted[id.index()]));
        let found = with_one.flat_map_iter(|(number, file)| {
            let wanted = self.unpack(number).iter().filter(|occurrence| is_wanted[occurrence.symbol.index()]);
            wanted.map(|occurrence| Mention { path: file.path().as_str(), occurrence })
        });
        found.collect()
    }

    /// None unless the symbol is a class that declares one.
    pub(super) fn constructors_of(&self, class: SymbolId) -> impl Iterator<Item = SymbolId> {
        let all = self.constructors.get_or_init(|| {
            let mut all: Vec<_> = self.symbols.ids().filter_map(|id| Some((self.class_of(id)?, id))).collect();
            all.sort_unstable();
            all
        });
        let from_first = &all[all.partition_point(|(other, _)| *other < class)..];
        from_first.iter().take_while(move |(other, _)| *other == class).map(|(_, constructor)| *constructor)
    }

    /// None unless the symbol is a constructor.
    pub(super) fn class_of(&self, constructor: SymbolId) -> Option<SymbolId> {
        let symbol = self.symbol(constructor);
        symbol.container.filter(|_| symbol.kind == SymbolKind::Constructor)
    }

    /// The module or the package that a symbol is in.
    pub(super) fn home_of(&self, id: SymbolId, kind: SymbolKind) -> Option<SymbolId> {
        self.symbols.outwards(id).find(|(_, outer)| outer.kind == kind).map(|(id, _)| id)
    }

    fn number_of(&self, file: &str) -> Option<usize> {
        self.symbols.files().binary_search_by(|other| other.path().as_str().cmp(file)).ok()
    }

    fn unpack(&self, number: usize) -> &[Occurrence] {
        self.unpacked[number].get_or_init(|| self.symbols.files()[number].occurrences())
    }
}
