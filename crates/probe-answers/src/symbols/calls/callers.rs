//! The calls of a symbol, then those of the declarations that they stand in, and so on.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::DeclarationKind;
use probe_sdk::facts::symbols::{RelationKind, Role, SymbolId, SymbolKind};
use probe_sdk::{BlindSpotKind, Diagnostic};

use super::declared::Declared;
use super::{Call, CallGraph, Calls, constructs_base};
use crate::Error;
use crate::blind_spots::BlindSpots;
use crate::symbols::gaps;
use crate::symbols::index::Mention;
use crate::symbols::possible::{self, Sought, Uses};

/// Each name takes a search of the text, and a deep question can reach most of a repository's functions.
const MOST_SOUGHT: usize = 200;

/// Why the calls of a symbol are wanted.
#[derive(Clone)]
struct Target {
    /// What a call of the symbol reaches.
    callee: String,
    through: Option<String>,
    /// The symbol is a member that the callee overrides, so a call through `super` does not reach the callee.
    is_overridden: bool,
    /// Whether a place that only hands it on is listed. That says nothing about a class or about data.
    lists_values: bool,
    depth: usize,
}

struct Search<'a> {
    graph: &'a CallGraph<'a>,
    unseen: &'a mut BlindSpots,
    deepest: usize,
    seen: BTreeSet<SymbolId>,
    /// The targets of the next passes over the index.
    pending: BTreeMap<SymbolId, Target>,
    calls: Vec<Call>,
    /// The symbols that stand for each callee, by its depth and its name.
    callees: BTreeMap<(usize, String), Vec<SymbolId>>,
}

pub(super) fn find<'a>(
    graph: &'a CallGraph<'a>,
    chosen: &[Mention<'a>],
    deepest: usize,
    unseen: &'a mut BlindSpots,
) -> Result<Calls, Error> {
    let symbol = graph.name_of(chosen[0]);
    let file = chosen[0].path;
    let mut search = Search {
        graph,
        unseen,
        deepest,
        seen: BTreeSet::new(),
        pending: BTreeMap::new(),
        calls: Vec::new(),
        callees: BTreeMap::new(),
    };
    let target = Target { callee: symbol.clone(), through: None, is_overridden: false, lists_values: true, depth: 1 };
    for mention in chosen {
        search.add(mention.symbol, target.clone());
    }
    while let Some(depth) = search.pending.values().map(|target| target.depth).min() {
        search.pass(depth);
    }

    let Search { unseen, mut calls, callees, .. } = search;
    for (_, name) in callees.keys() {
        unseen.add(gaps::incomplete_references(graph.index, name));
    }
    if callees.len() > MOST_SOUGHT {
        let message = format!("the text is searched only for the nearest {MOST_SOUGHT} of {} functions", callees.len());
        unseen.add([Diagnostic::new("not-searched", message).blind(BlindSpotKind::Other)]);
    }
    let nearest = callees.into_iter().take(MOST_SOUGHT);
    let sought: Vec<Sought> =
        nearest.filter_map(|((_, name), symbols)| Sought::in_index(graph.index, name, symbols)).collect();
    let known = calls.iter().map(|call| &call.position).collect();
    let possible = possible::find(graph.view, Some(graph.index), &sought, Uses::Calls, &known, Vec::new(), unseen)?;
    unseen.add(gaps::of_probes(graph.view, &graph.index.providers, &symbol, Some(file))?);
    unseen.add(unknown_callers(graph, &calls));
    if calls.is_empty() {
        unseen.add(gaps::assigned(graph.declarations, chosen[0]));
    }
    calls.sort_by(|left, right| (&left.position, left.depth).cmp(&(&right.position, right.depth)));
    calls.dedup_by(|later, earlier| later.position == earlier.position);
    Ok(Calls { symbol, calls, outside: Vec::new(), possible })
}

impl<'a> Search<'a> {
    fn add(&mut self, id: SymbolId, mut target: Target) {
        let index = self.graph.index;
        let symbol = index.symbol(id);
        let is_constructed = symbol.kind.is_type() || symbol.kind == SymbolKind::Constructor;
        target.lists_values &= !is_constructed;
        // `new Class()` refers to the constructor where there is one, and a class that derives from it to the class.
        let mut ids = vec![id];
        if is_constructed {
            ids.extend(index.constructors_of(id).chain(index.class_of(id)));
        }
        for id in ids {
            if self.seen.insert(id) {
                self.pending.insert(id, target.clone());
                self.callees.entry((target.depth, target.callee.clone())).or_default().push(id);
            }
        }
    }

    /// Adds each symbol at a declaration's name. A key of a literal may only refer to the member of a type.
    fn add_declared(&mut self, declared: &Declared<'_>, target: &Target) {
        for mention in self.graph.index.starting_at(declared.path, declared.start) {
            self.add(mention.symbol, target.clone());
        }
    }

    /// Finds the uses of the pending targets of one depth.
    fn pass(&mut self, depth: usize) {
        let index = self.graph.index;
        let targets: BTreeMap<SymbolId, Target> =
            self.pending.extract_if(.., |_, target| target.depth == depth).collect();
        for (&id, target) in &targets {
            for relation in index.symbols.bases_of(id).filter(|relation| relation.kind == RelationKind::Overrides) {
                let through = Some(index.symbols.full_name(relation.base));
                self.add(relation.base, Target { through, is_overridden: true, ..target.clone() });
            }
        }

        let mut references = index.mentions_of(targets.keys().copied());
        references
            .retain(|mention| !matches!(mention.role, Role::Definition | Role::Import | Role::Type | Role::Write));
        references.dedup_by(|later, earlier| later.starts_with(earlier));
        for same_file in references.chunk_by(|left, right| left.path == right.path) {
            if let Some(spot) = self.graph.unknown_calls(same_file[0].path) {
                self.unseen.add([spot]);
                continue;
            }
            for reference in same_file.iter().filter(|reference| reference.role != Role::Other) {
                self.take_in(*reference, &targets[&reference.symbol]);
            }
        }
    }

    /// Lists one use of a target, and adds the targets that follow from it.
    fn take_in(&mut self, reference: Mention<'a>, target: &Target) {
        // In `const { name } = object` and in `return { name }`, the name goes on as another symbol.
        if !reference.role.is_call() {
            for twin in self.graph.index.twins_of(reference).filter(|twin| twin.is_definition()) {
                self.add(twin.symbol, target.clone());
            }
        }
        let around = self.graph.declared_around(reference);
        match (reference.role, &around) {
            (Role::Taken, _) => return,
            (Role::CallOfBase, _) if target.is_overridden => return,
            (Role::Extension, Some(class)) if class.kind == DeclarationKind::Class => {
                return self.derive(class, target);
            }
            (Role::Stored, Some(holder))
                if matches!(holder.kind, DeclarationKind::Variable | DeclarationKind::Property) =>
            {
                let through = Some(holder.name.clone());
                self.add_declared(
                    holder,
                    &Target { through, is_overridden: false, lists_values: false, ..target.clone() },
                );
            }
            _ => {}
        }
        if reference.role.is_call() || target.lists_values {
            self.list(reference, around, target);
        }
    }

    /// A derived class calls the target's constructor from its own, or without one whenever it is constructed.
    fn derive(&mut self, class: &Declared<'a>, target: &Target) {
        let index = self.graph.index;
        let in_class = class.extent.into_iter().flat_map(|extent| index.within(class.path, extent));
        let constructions: Vec<Mention<'a>> = in_class.filter(constructs_base).collect();
        if constructions.is_empty() {
            self.add_declared(class, &Target { through: Some(class.name.clone()), ..target.clone() });
        }
        for construction in constructions {
            self.list(construction, self.graph.declared_around(construction), target);
        }
    }

    /// Adds a call to the answer, and makes a target of the declaration `around` it if the depth allows.
    fn list(&mut self, call: Mention<'a>, around: Option<Declared<'a>>, target: &Target) {
        if let Some(caller) = &around
            && target.depth < self.deepest
            && caller.kind != DeclarationKind::Callback
        {
            let next = Target {
                callee: caller.name.clone(),
                through: None,
                is_overridden: false,
                lists_values: caller.kind.is_function(),
                depth: target.depth + 1,
            };
            self.add_declared(caller, &next);
        }
        self.calls.push(Call {
            position: call.position(),
            caller: around.map(|caller| caller.name),
            callee: target.callee.clone(),
            definition: None,
            depth: target.depth,
            as_value: !call.role.is_call(),
            through: target.through.clone(),
            text: String::new(),
        });
    }
}

/// A blind spot for each file in which a call only seems to be at the top level.
fn unknown_callers(graph: &CallGraph<'_>, calls: &[Call]) -> Vec<Diagnostic> {
    let mut files: BTreeSet<&str> =
        calls.iter().filter(|call| call.caller.is_none()).map(|call| &*call.position.path).collect();
    files.retain(|file| !graph.knows_bodies_in(file));
    let message = "its index does not say where its functions end, so which of them makes a call is not known";
    files
        .into_iter()
        .map(|file| Diagnostic::new("caller-unknown", message).path(file).blind(BlindSpotKind::Other))
        .collect()
}
