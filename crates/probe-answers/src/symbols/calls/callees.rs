//! What a declaration calls, then what those call, and so on.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::DeclarationKind;
use probe_sdk::facts::symbols::{Level, Role, Span, SymbolId};
use probe_sdk::{BlindSpotKind, Diagnostic};

use super::declared::Declared;
use super::{Call, CallGraph, Calls, NoCalls, constructs_base};
use crate::Error;
use crate::blind_spots::BlindSpots;
use crate::symbols::Position;
use crate::symbols::index::Mention;

/// How many times a name is followed to the one that it is taken from.
const MOST_HOPS: usize = 3;
const UNRESOLVED_SHOWN: usize = 8;

/// A symbol's definition in the repository.
#[derive(Clone)]
struct Defined {
    name: String,
    position: Position,
    /// A local function and a parameter are no declarations.
    kind: Option<DeclarationKind>,
    extent: Option<Span>,
}

/// What one body calls or hands on.
#[derive(Default)]
struct Uses<'a> {
    /// The calls come first, since a call speaks for a function that is also handed on.
    resolved: Vec<Use<'a>>,
    unresolved: Vec<Mention<'a>>,
}

struct Use<'a> {
    place: Mention<'a>,
    /// A reference to what is used. It is another occurrence only for `super()`.
    reference: Mention<'a>,
}

pub(super) fn find<'a>(
    graph: &CallGraph<'a>,
    chosen: &[Mention<'a>],
    deepest: usize,
    unseen: &mut BlindSpots,
) -> Result<Calls, Error> {
    let symbol = graph.name_of(chosen[0]);
    let first = definitions(graph, chosen.iter().map(|mention| mention.symbol).collect(), MOST_HOPS);
    let mut callers: Vec<Defined> = first.into_values().collect();
    if callers.is_empty() {
        return Err(Error::DefinedElsewhere(symbol));
    }
    if callers.iter().all(|caller| caller.extent.is_none()) {
        return Err(Error::NoCalls(NoCalls::NoBody { symbol }));
    }

    let mut seen = BTreeSet::new();
    let mut calls = Vec::new();
    let mut outside = BTreeSet::new();
    for depth in 1..=deepest {
        callers.sort_by(|left, right| left.position.cmp(&right.position));
        callers.retain(|caller| seen.insert(caller.position.clone()));
        if callers.is_empty() {
            break;
        }
        unseen.add(callers.iter().filter_map(|caller| graph.unknown_calls(&caller.position.path)));
        let bodies: Vec<Uses<'a>> = callers.iter().map(|caller| uses_in(graph, caller)).collect();
        let used = bodies.iter().flat_map(|uses| &uses.resolved).map(|used| used.reference.symbol);
        let defined = definitions(graph, used.collect(), MOST_HOPS);

        let mut next = Vec::new();
        for (caller, uses) in callers.iter().zip(bodies) {
            unseen.add(unresolved_calls(graph, caller, &uses.unresolved));
            let mut listed = BTreeSet::new();
            for Use { place, reference } in uses.resolved {
                let is_call = place.role.is_call();
                let Some(callee) = defined.get(&reference.symbol) else {
                    if is_call && depth == 1 {
                        outside.insert(graph.name_of(reference));
                    }
                    continue;
                };
                let may_run = is_call || callee.kind.is_some_and(DeclarationKind::is_function);
                if may_run && !caller.defines(callee) && listed.insert(&callee.position) {
                    calls.push(call(caller, callee, place, depth));
                    next.push(callee.clone());
                }
            }
        }
        callers = next;
    }
    Ok(Calls { symbol, calls, outside: outside.into_iter().collect(), possible: Default::default() })
}

impl Defined {
    /// Whether `other` is one of its own parameters or locals, whose calls are already among its own.
    fn defines(&self, other: &Self) -> bool {
        other.kind.is_none()
            && other.position != self.position
            && other.position.path == self.position.path
            && self.extent.is_some_and(|extent| extent.holds(other.position.point()))
    }
}

/// The definitions of those of the `symbols` that the repository has. Of overloads it is the last, which has the body. A name
/// that is only taken from another, as by destructuring, has the definition of that.
fn definitions(graph: &CallGraph<'_>, symbols: Vec<SymbolId>, hops_left: usize) -> BTreeMap<SymbolId, Defined> {
    let mut defined = BTreeMap::new();
    let mut originals = BTreeMap::new();
    for definition in graph.index.definitions_of(symbols) {
        let declared = graph.declared_at(definition);
        let kind = declared.as_ref().map(|declared| declared.kind);
        if hops_left > 0
            && matches!(kind, None | Some(DeclarationKind::Binding))
            && let Some(original) = graph.index.twins_of(definition).find(|twin| !twin.is_definition())
        {
            originals.insert(definition.symbol, original.symbol);
        }
        let (name, extent) = match declared {
            Some(declared) => (declared.name, declared.extent),
            None => (graph.index.symbols.full_name(definition.symbol), definition.extent),
        };
        defined.insert(definition.symbol, Defined { name, position: definition.position(), kind, extent });
    }
    if !originals.is_empty() {
        let behind = definitions(graph, originals.values().copied().collect(), hops_left - 1);
        for (copy, original) in originals {
            if let Some(found) = behind.get(&original) {
                defined.insert(copy, found.clone());
            }
        }
    }
    defined
}

fn uses_in<'a>(graph: &CallGraph<'a>, caller: &Defined) -> Uses<'a> {
    let in_body = caller.extent.into_iter().flat_map(|extent| graph.index.within(&caller.position.path, extent));
    let mut places: Vec<Mention<'a>> = in_body.filter(|own| own.role.is_call() || own.role.hands_on()).collect();
    places.dedup_by(|later, earlier| later.starts_with(earlier));
    places.sort_by_key(|place| !place.role.is_call());

    let mut uses = Uses::default();
    for place in places {
        let reference = if graph.index.is_resolved(&place) { Some(place) } else { constructed_base(graph, place) };
        match reference {
            Some(reference) => uses.resolved.push(Use { place, reference }),
            None => uses.unresolved.push(place),
        }
    }
    // A local that is only read has been given its value in this body, or by a caller.
    uses.resolved
        .retain(|used| used.place.role.is_call() || graph.index.symbol(used.place.symbol).level != Level::Local);
    uses
}

/// For `super()`, at which an index has no symbol, the reference to the base of the class around it.
fn constructed_base<'a>(graph: &CallGraph<'a>, call: Mention<'a>) -> Option<Mention<'a>> {
    if !constructs_base(&call) {
        return None;
    }
    let holds_the_call = |class: Declared<'_>| {
        class.kind == DeclarationKind::Class && class.extent.is_some_and(|extent| extent.holds(call.span.start))
    };
    let mut bases = graph.index.before(call.path, call.span.start).filter(|own| own.role == Role::Extension);
    let base = bases.rfind(|base| graph.declared_around(*base).is_some_and(holds_the_call))?;
    // A class may also be a variable and an interface, and the first symbol stands for all of them, as it does at a call.
    graph.index.starting_at(base.path, base.span.start).next()
}

fn call(caller: &Defined, callee: &Defined, place: Mention<'_>, depth: usize) -> Call {
    Call {
        position: place.position(),
        caller: Some(caller.name.clone()),
        callee: callee.name.clone(),
        definition: Some(callee.position.clone()),
        depth,
        as_value: !place.role.is_call(),
        through: None,
        text: String::new(),
    }
}

fn unresolved_calls(graph: &CallGraph<'_>, caller: &Defined, calls: &[Mention<'_>]) -> Option<Diagnostic> {
    let first = calls.first()?;
    let names: BTreeSet<&str> = calls.iter().map(|call| graph.index.symbol(call.symbol).name).collect();
    let more = if names.len() > UNRESOLVED_SHOWN { " and others" } else { "" };
    let names = names.into_iter().take(UNRESOLVED_SHOWN).collect::<Vec<_>>().join(", ");
    let message = format!(
        "`{}` also calls {names}{more}, which the index cannot place; they may be of a package that is not installed",
        caller.name
    );
    let spot = Diagnostic::new("unknown-callee", message).path(first.path).line(first.span.start.line);
    Some(spot.blind(BlindSpotKind::Other))
}
