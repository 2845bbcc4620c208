//! The calls of other members with a wanted member's name, which may reach it without the index showing that.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::symbols::SymbolId;
use probe_sdk::{BlindSpotKind, Diagnostic};

use super::CallGraph;
use crate::symbols::index::Mention;

/// A blind spot for each call of a member with one of these `names` on a value of an unknown type, or of a type that
/// only describes the member. The calls of the `followed` symbols are in the answer already.
pub(super) fn find(graph: &CallGraph<'_>, names: &BTreeSet<&str>, followed: &BTreeSet<SymbolId>) -> Vec<Diagnostic> {
    if names.is_empty() {
        return Vec::new();
    }
    let index = graph.index;
    let namesakes = index.symbols.ids().filter(|&id| names.contains(index.symbol(id).name) && !followed.contains(&id));
    let mut calls = index.mentions_of(namesakes);
    calls.retain(|call| {
        call.role.is_call() && call.is_member && !index.twins_of(*call).any(|twin| followed.contains(&twin.symbol))
    });
    let mut described: BTreeMap<SymbolId, Mention<'_>> = BTreeMap::new();
    for definition in index.definitions_of(calls.iter().map(|call| call.symbol)) {
        if graph.is_only_described(definition) {
            described.entry(definition.symbol).or_insert(definition);
        }
    }

    let mut spots = Vec::new();
    for same_place in calls.chunk_by(|left, right| left.starts_with(right)) {
        let call = same_place[0];
        let definitions = same_place.iter().filter_map(|call| described.get(&call.symbol));
        let (code, callee) = match definitions.min_by_key(|definition| (definition.path, definition.span.start)) {
            Some(definition) => ("possible-call", format!("`{}`, which may stand for it", graph.name_of(*definition))),
            None if index.is_resolved(&call) => continue,
            None => {
                let name = index.symbol(call.symbol).name;
                ("unknown-receiver", format!("a `{name}` of a value whose type is not known"))
            }
        };
        let spot = Diagnostic::new(code, format!("this calls {callee}, so it may be one more call"));
        spots.push(spot.path(call.path).line(call.span.start.line).blind(BlindSpotKind::Other));
    }
    spots
}
