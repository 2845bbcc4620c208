//! The symbols that implement or override one, and those that it implements or overrides.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::symbols::{Relation, RelationKind, Role, SymbolId, SymbolKind};

use super::Position;
use super::index::{Index, Mention};

/// What `symbols` override or implement, directly or not.
pub(super) fn above(index: &Index, symbols: &[SymbolId], kind: RelationKind) -> Vec<SymbolId> {
    reached(symbols, |id| index.symbols.bases_of(id).filter(|own| own.kind == kind).map(|own| own.base).collect())
}

/// What overrides or implements `symbols`, directly or not.
pub(super) fn below(index: &Index, symbols: &[SymbolId], kind: RelationKind) -> Vec<SymbolId> {
    let mut by_base: BTreeMap<SymbolId, Vec<SymbolId>> = BTreeMap::new();
    for Relation { symbol, base, .. } in index.symbols.relations().iter().filter(|own| own.kind == kind) {
        by_base.entry(*base).or_default().push(*symbol);
    }
    reached(symbols, |id| by_base.get(&id).cloned().unwrap_or_default())
}

/// Without the `starts`.
fn reached(starts: &[SymbolId], next: impl Fn(SymbolId) -> Vec<SymbolId>) -> Vec<SymbolId> {
    let mut seen: BTreeSet<SymbolId> = starts.iter().copied().collect();
    let mut pending = starts.to_vec();
    let mut found = Vec::new();
    while let Some(id) = pending.pop() {
        for other in next(id).into_iter().filter(|other| seen.insert(*other)) {
            pending.push(other);
            found.push(other);
        }
    }
    found
}

/// Where a class derives from a variable that may hold one of the `types`.
pub(super) fn extensions_of_aliases(index: &Index, types: &[SymbolId]) -> Vec<Position> {
    let holders = |id: SymbolId| {
        let stored = index.mentions_of([id]).into_iter().filter(|mention| mention.role == Role::Stored);
        let beside = stored.flat_map(|mention| index.on_line(mention.path, mention.span.start.line));
        beside.filter(|other| other.is_definition()).map(|holder| holder.symbol).collect()
    };
    let uses = index.mentions_of(reached(types, holders));
    uses.iter().filter(|mention| mention.role == Role::Extension).map(Mention::position).collect()
}

/// The members that must keep one name with some others.
pub(super) struct Family {
    /// Those above them and below them.
    pub(super) direct: Vec<SymbolId>,
    /// The other implementations of their bases in the repository.
    pub(super) siblings: Vec<SymbolId>,
}

impl Family {
    pub(super) fn of(index: &Index, members: &[SymbolId]) -> Self {
        let bases = above(index, members, RelationKind::Overrides);
        let direct = [&bases[..], &below(index, members, RelationKind::Overrides)].concat();
        if bases.is_empty() {
            return Self { direct, siblings: Vec::new() };
        }
        let own_bases: Vec<SymbolId> = index.definitions_of(bases).iter().map(|own| own.symbol).collect();
        let mut siblings = below(index, &own_bases, RelationKind::Overrides);
        siblings.retain(|sibling| !members.contains(sibling) && !direct.contains(sibling));
        Self { direct, siblings }
    }
}

/// The classes that have a member for each method of an interface, or for one of its methods those members. Their types are not compared.
pub(super) fn fitting_by_names(index: &Index, symbol: SymbolId) -> Vec<SymbolId> {
    let own = index.symbol(symbol);
    let interface = if own.kind.is_type() { Some(symbol) } else { own.container };
    let Some(interface) = interface.filter(|&id| index.symbol(id).kind == SymbolKind::Interface) else {
        return Vec::new();
    };
    let mut members: BTreeMap<SymbolId, BTreeMap<&str, SymbolId>> = BTreeMap::new();
    for id in index.symbols.ids() {
        let member = index.symbol(id);
        if let Some(container) = member.container.filter(|&container| index.symbol(container).kind.is_type()) {
            members.entry(container).or_default().insert(member.name, id);
        }
    }
    let members_of = |class: SymbolId| -> BTreeMap<&str, SymbolId> {
        let bases = above(index, &[class], RelationKind::Implements).into_iter().rev().chain([class]);
        bases.filter_map(|base| members.get(&base)).flatten().map(|(name, id)| (*name, *id)).collect()
    };
    let mut wanted = members.get(&interface).cloned().unwrap_or_default();
    wanted.retain(|_, id| index.symbol(*id).kind == SymbolKind::Method);
    let classes =
        members.keys().copied().filter(|&id| index.symbol(id).kind == SymbolKind::Class && !wanted.is_empty());
    let fitting = |class: SymbolId| {
        let found = Some(members_of(class)).filter(|found| wanted.keys().all(|name| found.contains_key(name)))?;
        if symbol == interface { Some(class) } else { found.get(own.name).copied() }
    };
    classes.filter_map(fitting).collect()
}
