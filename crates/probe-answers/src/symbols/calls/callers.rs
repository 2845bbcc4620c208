//! The calls of a symbol, then those of the declarations that they stand in, and so on.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::symbols::{Level, RelationKind, Role, SymbolId, SymbolKind};
use probe_sdk::facts::{DeclarationKind, Fact, Symbols};
use probe_sdk::{BlindSpotKind, Diagnostic};

use super::declared::Declared;
use super::{Call, CallGraph, Calls, constructs_base, namesakes};
use crate::Error;
use crate::blind_spots::BlindSpots;
use crate::symbols::gaps;
use crate::symbols::index::Mention;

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
    /// The names of the callees that other files can see.
    names: BTreeSet<String>,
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
        names: BTreeSet::new(),
    };
    let target = Target { callee: symbol.clone(), through: None, is_overridden: false, lists_values: true, depth: 1 };
    for mention in chosen {
        search.add(mention.symbol, target.clone());
    }
    while let Some(depth) = search.pending.values().map(|target| target.depth).min() {
        search.pass(depth);
    }

    let Search { unseen, seen, mut calls, names, .. } = search;
    let members = names.iter().filter_map(|name| Some(name.rsplit_once('.')?.1)).collect();
    unseen.add(namesakes::find(graph, &members, &seen));
    let unindexed = gaps::Unindexed::read(graph.view, graph.index);
    for name in &names {
        unseen.add(unindexed.mentions(name));
        unseen.add(gaps::incomplete_references(graph.index, name));
    }
    unseen.add(gaps::of_probes(graph.view, Symbols::KIND, &symbol, Some(file))?);
    unseen.add(unknown_callers(graph, &calls));
    if calls.is_empty() && graph.declared_at(chosen[0]).is_some_and(|declared| declared.is_assigned) {
        let message =
            "it is assigned to another object, which the index does not always follow; see the file's importers";
        unseen.add([Diagnostic::new("assigned", message).path(file).blind(BlindSpotKind::Other)]);
    }
    calls.sort_by(|left, right| (&left.position, left.depth).cmp(&(&right.position, right.depth)));
    calls.dedup_by(|later, earlier| later.position == earlier.position);
    Ok(Calls { symbol, calls, outside: Vec::new() })
}

impl<'a> Search<'a> {
    fn add(&mut self, id: SymbolId, mut target: Target) {
        let index = self.graph.index;
        let symbol = index.symbol(id);
        let is_constructed = symbol.kind.is_type() || symbol.kind == SymbolKind::Constructor;
        target.lists_values &= !is_constructed;
        // No other member can stand for a constructor.
        let is_a_constructor = is_constructed && target.callee.contains('.');
        if symbol.level != Level::Local && !is_a_constructor {
            self.names.insert(target.callee.clone());
        }
        // `new Class()` refers to the constructor where there is one, and a class that derives from it to the class.
        let mut ids = vec![id];
        if is_constructed {
            ids.extend(index.constructors_of(id).chain(index.class_of(id)));
        }
        for id in ids {
            if self.seen.insert(id) {
                self.pending.insert(id, target.clone());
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
