//! What a declaration calls, then what those call, and so on.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use probe_sdk::facts::{Declaration, DeclarationKind};
use probe_sdk::{BlindSpotKind, Diagnostic, UseKind};
use rayon::prelude::*;

use super::sites::{Site, Sites};
use super::{Call, CallGraph, Calls, Key, is_local, key};
use crate::Error;
use crate::blind_spots::BlindSpots;
use crate::symbols::index::{Index, Occurrence};
use crate::symbols::{Position, by_index};

/// How many times a name is followed to the one that it is taken from.
const MOST_HOPS: usize = 3;

/// A symbol's definition in the repository.
#[derive(Clone)]
struct Defined<'a> {
    name: String,
    position: Position,
    /// A local function has none.
    declaration: Option<&'a Declaration>,
    /// Its lines, from 1, if they are known.
    lines: Option<RangeInclusive<u32>>,
}

/// What one body uses.
#[derive(Default)]
struct Uses<'a> {
    known: Vec<(Occurrence<'a>, Site)>,
    /// The calls for which the index has no symbol.
    unknown: Vec<Site>,
}

pub(super) fn find(
    graph: &CallGraph<'_>,
    chosen: &[Occurrence<'_>],
    deepest: usize,
    unseen: &mut BlindSpots,
) -> Result<Calls, Error> {
    let symbol = graph.name_of(&chosen[0]);
    let mut callers: Vec<Defined<'_>> = definitions(graph, &Vec::from_iter(chosen), MOST_HOPS).into_values().collect();
    if callers.iter().all(|caller| caller.lines.is_none()) {
        return Err(Error::DefinedElsewhere(symbol));
    }
    let mut seen: BTreeSet<Position> = callers.iter().map(|caller| caller.position.clone()).collect();
    let mut calls = Vec::new();
    let mut outside = BTreeSet::new();
    for depth in 1..=deepest {
        let bodies: Vec<_> = callers.par_iter().map(|caller| uses_in(graph, caller)).collect();
        let bodies: Vec<Uses<'_>> =
            bodies.into_iter().map(|uses| uses.map_err(|spot| unseen.add([*spot])).unwrap_or_default()).collect();
        let used = Vec::from_iter(bodies.iter().flat_map(|uses| &uses.known).map(|(used, _)| used));
        let mut defined = definitions(graph, &used, MOST_HOPS);
        let mut next = BTreeSet::new();
        for (caller, uses) in callers.iter().zip(bodies) {
            let mut listed = BTreeSet::new();
            unseen.add(blind_spot_of(caller, &uses.unknown));
            for (used, site) in uses.known {
                let used_key = key(used.path, &used.symbol);
                let is_call = site.kind.is_call();
                let Some(callee) = defined.get(&used_key) else {
                    outside.extend((is_call && depth == 1).then(|| graph.name_of(&used)));
                    continue;
                };
                let is_function = callee.declaration.is_some_and(|declaration| declaration.kind.is_function());
                if (is_call || is_function) && !caller.defines(callee) && listed.insert(callee.position.clone()) {
                    calls.push(call(caller, callee, site, depth));
                    next.insert(used_key);
                }
            }
        }
        let next = next.iter().filter_map(|callee| defined.remove(callee));
        callers = next.filter(|callee| seen.insert(callee.position.clone())).collect();
        if callers.is_empty() {
            break;
        }
    }
    Ok(Calls { symbol, calls, outside: outside.into_iter().collect() })
}

impl Defined<'_> {
    /// Whether `other` is one of its own parameters or locals, whose calls are already among its own.
    fn defines(&self, other: &Self) -> bool {
        other.declaration.is_none() && other.position != self.position && self.holds(&other.position)
    }

    fn holds(&self, position: &Position) -> bool {
        position.path == self.position.path
            && match self.declaration {
                Some(declaration) => declaration.holds(position.line, position.column),
                None => self.lines.as_ref().is_some_and(|lines| lines.contains(&position.line)),
            }
    }
}

/// The definitions of the symbols that the repository has. Of overloads it is the last, which has the body. A name that is
/// only taken from another, as by destructuring, has the definition of that.
fn definitions<'a>(graph: &CallGraph<'a>, of: &[&Occurrence<'_>], hops_left: usize) -> BTreeMap<Key, Defined<'a>> {
    let wanted: BTreeSet<(&str, &str)> =
        of.iter().map(|own| (if is_local(&own.symbol) { own.path } else { "" }, own.symbol.as_str())).collect();
    let mut found = graph.occurrences_of(wanted, Index::definitions_of);
    found.retain(|own| own.is_definition);
    let mut defined = BTreeMap::new();
    let mut originals = Vec::new();
    for (definition, position) in found.iter().zip(by_index::positions(graph.view, &found)) {
        let declaration = graph.declared_at(&position);
        let own_key = key(definition.path, &definition.symbol);
        if hops_left > 0 && declaration.is_none_or(|own| own.kind == DeclarationKind::Binding) {
            let original = graph.twins_of(definition).into_iter().find(|twin| !twin.is_definition);
            originals.extend(original.map(|original| (own_key.clone(), original)));
        }
        let lines = match declaration {
            Some(declaration) => Some(declaration.range[0]..=declaration.range[2]),
            None => definition.last_line.map(|last| position.line..=last + 1),
        };
        defined.insert(own_key, Defined { name: graph.name_of(definition), position, declaration, lines });
    }
    if !originals.is_empty() {
        let behind = definitions(graph, &Vec::from_iter(originals.iter().map(|(_, original)| original)), hops_left - 1);
        for (copy, original) in originals {
            defined.extend(behind.get(&key(original.path, &original.symbol)).map(|found| (copy, found.clone())));
        }
    }
    defined
}

fn uses_in<'a>(graph: &CallGraph<'a>, caller: &Defined<'_>) -> Result<Uses<'a>, Box<Diagnostic>> {
    let file = &caller.position.path;
    let lines = BTreeSet::from_iter(caller.lines.clone().into_iter().flatten());
    let mut sites = Sites::read(graph.view, file, |line| lines.contains(&line))?;
    sites.retain(|site| caller.holds(&site.position) && !matches!(site.kind, UseKind::Taken | UseKind::Extension));
    let references = graph.index.occurrences_on(file, &lines).into_iter().filter(|own| !own.is_definition);
    let mut uses = Uses::default();
    uses.known.extend(references.filter_map(|own| sites.take(&own).map(|site| (own, site))));
    for site in sites.into_calls() {
        match site.constructs_base().then(|| base_class(graph, &site.position)).flatten() {
            Some(base) => uses.known.push((base, site)),
            None => uses.unknown.push(site),
        }
    }
    // A local that is only read is of no interest, and each would be searched for by itself.
    uses.known.retain(|(own, site)| site.kind.is_call() || !is_local(&own.symbol));
    // A call speaks for a function that is also handed on.
    uses.known.sort_by_key(|(_, site)| !site.kind.is_call());
    Ok(uses)
}

/// The reference to the base of the class around `position`. The index has none at a call of that class's constructor.
fn base_class<'a>(graph: &CallGraph<'a>, position: &Position) -> Option<Occurrence<'a>> {
    let mut around =
        graph.declarations.of(&position.path).iter().filter(|own| own.holds(position.line, position.column));
    let class = around.rfind(|own| own.kind == DeclarationKind::Class)?;
    let lines = BTreeSet::from_iter(class.line..=position.line);
    let mut sites = Sites::read(graph.view, &position.path, |line| lines.contains(&line)).ok()?;
    sites.retain(|site| site.kind == UseKind::Extension && class.holds(site.position.line, site.position.column));
    graph.index.occurrences_on(&position.path, &lines).into_iter().find(|own| sites.take(own).is_some())
}

fn call(caller: &Defined<'_>, callee: &Defined<'_>, site: Site, depth: usize) -> Call {
    Call {
        position: site.position,
        caller: Some(caller.name.clone()),
        callee: callee.name.clone(),
        definition: Some(callee.position.clone()),
        depth,
        as_value: !site.kind.is_call(),
        through: None,
        text: site.text,
    }
}

fn blind_spot_of(caller: &Defined<'_>, unknown: &[Site]) -> Option<Diagnostic> {
    const NAMED: usize = 8;
    let words: BTreeSet<&str> = unknown.iter().map(|site| site.word.as_str()).collect();
    let more = if words.len() > NAMED { " and others" } else { "" };
    let words = words.into_iter().take(NAMED).collect::<Vec<_>>().join(", ");
    let message = format!(
        "`{}` also calls {words}{more}, which the index cannot place; they may be of a package that is not installed",
        caller.name
    );
    let position = &unknown.first()?.position;
    Some(
        Diagnostic::new("unknown-callee", message).path(&position.path).line(position.line).blind(BlindSpotKind::Other),
    )
}
