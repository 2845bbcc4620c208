//! The calls of a symbol, then those of the declarations that they stand in, and so on.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Declaration, DeclarationKind, Fact, Symbols};
use probe_sdk::{BlindSpotKind, Diagnostic, UseKind, text};
use rayon::prelude::*;

use super::sites::{Site, Sites};
use super::{Call, CallGraph, Calls, Key, is_local, key};
use crate::blind_spots::BlindSpots;
use crate::symbols::index::{Index, Occurrence};
use crate::symbols::{by_index, whole_words};
use crate::{Error, outline};

/// Something whose calls are wanted.
#[derive(Clone)]
struct Target {
    /// The file that defines it, or else one that has it.
    file: String,
    symbol: String,
    callee: String,
    through: Option<String>,
    depth: usize,
}

struct Search<'a> {
    graph: &'a CallGraph<'a>,
    deepest: usize,
    seen: BTreeSet<Key>,
    /// The targets of the next pass over the index.
    pending: BTreeMap<Key, Target>,
    calls: Vec<Call>,
    /// The names of the targets, each with a file in its language.
    names: BTreeMap<String, String>,
}

pub(super) fn find(
    graph: &CallGraph<'_>,
    chosen: &[Occurrence<'_>],
    deepest: usize,
    unseen: &mut BlindSpots,
) -> Result<Calls, Error> {
    let symbol = graph.name_of(&chosen[0]);
    let (seen, pending, calls, names) = Default::default();
    let mut search = Search { graph, deepest, seen, pending, calls, names };
    for own in chosen {
        let (file, callee) = (own.path.to_owned(), symbol.clone());
        search.add(Target { file, symbol: own.symbol.clone(), callee, through: None, depth: 1 });
    }
    while !search.pending.is_empty() {
        search.pass(unseen);
    }

    let members = search.names.keys().filter_map(|name| Some(name.rsplit_once('.')?.1));
    unseen.add(calls_on_unknown_types(graph, &members.collect()));
    for (name, file) in &search.names {
        unseen.add(by_index::unindexed_mentions(graph.view, graph.index, graph.facts, name));
        unseen.add(by_index::incomplete_references(graph.facts, name));
        if *name == symbol {
            unseen.add(graph.view.blind_spots_of_references(Symbols::KIND, name, Some(file))?);
        }
    }
    search.calls.sort_by(|left, right| (&left.position, left.depth).cmp(&(&right.position, right.depth)));
    search.calls.dedup_by(|later, earlier| later.position == earlier.position);
    Ok(Calls { symbol, calls: search.calls, outside: Vec::new() })
}

impl Search<'_> {
    fn add(&mut self, target: Target) {
        if !is_local(&target.symbol) && target.through.is_none() {
            self.names.entry(target.callee.clone()).or_insert_with(|| target.file.clone());
        }
        // `new Class()` refers to the constructor where there is one.
        let constructors = self.graph.facts.naming.constructors.iter().filter(|_| target.symbol.ends_with('#'));
        let symbols: Vec<String> = constructors.map(|constructor| target.symbol.clone() + constructor).collect();
        for symbol in symbols.into_iter().chain([target.symbol.clone()]) {
            if self.seen.insert(key(&target.file, &symbol)) {
                self.pending.insert(key(&target.file, &symbol), Target { symbol, ..target.clone() });
            }
        }
    }

    /// Finds the calls of the nearest pending targets, and adds the targets that follow from those.
    fn pass(&mut self, unseen: &mut BlindSpots) {
        let (graph, depth) = (self.graph, self.pending.values().map(|target| target.depth).min().unwrap_or(1));
        let targets: BTreeMap<Key, Target> = self.pending.extract_if(.., |_, target| target.depth == depth).collect();
        let wanted = targets.values().map(|target| (&*target.file, &*target.symbol));
        let mut found = graph.occurrences_of(wanted, Index::occurrences_of);
        found.sort_by_key(|occurrence| occurrence.path);
        let target_of = |occurrence: &Occurrence<'_>| &targets[&key(occurrence.path, &occurrence.symbol)];
        let (definitions, references): (Vec<_>, Vec<_>) = found.into_iter().partition(|own| own.is_definition);

        let mut functions = BTreeSet::new();
        for (definition, position) in definitions.iter().zip(by_index::positions(graph.view, &definitions)) {
            if graph.declared_at(&position).is_some_and(|declaration| declaration.kind.is_function()) {
                functions.insert(&target_of(definition).callee);
            }
            for symbol in graph.index.overridden_by(definition.path, &definition.symbol) {
                let through = Some(graph.name_of(&Occurrence { symbol: symbol.clone(), ..definition.clone() }));
                self.add(Target { symbol, through, ..target_of(definition).clone() });
            }
        }

        let sites = sites_of(graph, &references, unseen);
        let called = sites.iter().filter(|(_, site)| site.kind == UseKind::Call);
        let is_no_class = |(reference, _): &&(&Occurrence<'_>, Site)| !is_of_a_class(graph, &reference.symbol);
        functions.extend(called.filter(is_no_class).map(|(reference, _)| &target_of(reference).callee));
        let mut values_left_out = 0;
        for (reference, site) in sites {
            let target = target_of(reference);
            let around =
                outline::enclosing(graph.declarations.of(reference.path), site.position.line, site.position.column);
            let is_listed = site.kind == UseKind::Call || functions.contains(&target.callee);
            if let Some(around) = around {
                self.follow(target, reference.path, around, &site, is_listed);
            }
            if is_listed {
                self.calls.push(Call {
                    caller: around.map(|declaration| declaration.full_name().into_owned()),
                    callee: target.callee.clone(),
                    definition: None,
                    depth,
                    as_value: site.kind != UseKind::Call,
                    through: target.through.clone(),
                    position: site.position,
                    text: site.text,
                });
            } else if depth == 1 && target.through.is_none() {
                values_left_out += 1;
            }
        }
        if values_left_out > 0 {
            let uses = text::count(values_left_out, "other use");
            unseen
                .listed
                .push(Diagnostic::new("not-calls", format!("it has {uses} without a call; `refs` lists them")));
        }
    }

    /// Makes a target of the declaration around a use.
    fn follow(&mut self, target: &Target, file: &str, around: &Declaration, site: &Site, is_listed: bool) {
        let holds_a_value = matches!(around.kind, DeclarationKind::Variable | DeclarationKind::Property);
        let (name, file) = (around.full_name().into_owned(), file.to_owned());
        let next = if site.kind == UseKind::Stored && holds_a_value {
            Target { file, through: Some(name), ..target.clone() }
        } else if is_listed && target.depth < self.deepest && around.kind != DeclarationKind::Callback {
            Target { file, symbol: String::new(), callee: name, through: None, depth: target.depth + 1 }
        } else {
            return;
        };
        for symbol in self.symbols_of(&next.file, around) {
            self.add(Target { symbol, ..next.clone() });
        }
    }

    /// The symbols at a declaration's name. A key of a literal may define none, and refer to the member of a type.
    fn symbols_of(&self, file: &str, declaration: &Declaration) -> Vec<String> {
        let mut on_line = self.graph.index.occurrences_on(file, &BTreeSet::from([declaration.line]));
        on_line.retain(|own| !own.columns.is_empty());
        let positions = by_index::positions(self.graph.view, &on_line);
        let at_name = on_line.into_iter().zip(positions).filter(|(_, position)| position.column == declaration.column);
        at_name.map(|(own, _)| own.symbol).collect()
    }
}

fn is_of_a_class(graph: &CallGraph<'_>, symbol: &str) -> bool {
    symbol.ends_with('#') || graph.facts.naming.constructors.iter().any(|constructor| symbol.ends_with(constructor))
}

/// Those of the references that use the value of their name. They come sorted by their files.
fn sites_of<'r, 'a>(
    graph: &CallGraph<'_>,
    references: &'r [Occurrence<'a>],
    unseen: &mut BlindSpots,
) -> Vec<(&'r Occurrence<'a>, Site)> {
    let in_file = |same_file: &'r [Occurrence<'a>]| {
        let lines: BTreeSet<u32> = same_file.iter().map(|reference| reference.line + 1).collect();
        let mut sites = Sites::read(graph.view, same_file[0].path, |line| lines.contains(&line))?;
        Ok(same_file.iter().filter_map(|reference| Some((reference, sites.take(reference)?))).collect())
    };
    let files: Vec<Result<Vec<_>, Box<Diagnostic>>> =
        references.par_chunk_by(|left, right| left.path == right.path).map(in_file).collect();
    files.into_iter().flat_map(|sites| sites.map_err(|spot| unseen.add([*spot])).unwrap_or_default()).collect()
}

/// The calls of a member with one of these names for which the index has no symbol, since the object's type is not known.
fn calls_on_unknown_types(graph: &CallGraph<'_>, names: &BTreeSet<&str>) -> Vec<Diagnostic> {
    let in_file = |file: &&str| {
        let content = graph.view.text(file);
        let mut positions = text::Positions::new(&content);
        let mut offsets: Vec<usize> = names.iter().flat_map(|name| whole_words(&content, name)).collect();
        offsets.retain(|&offset| content[..offset].ends_with('.'));
        offsets.sort_unstable();
        let lines: BTreeSet<u32> = offsets.into_iter().map(|offset| positions.at(offset).0).collect();
        let sites = (!lines.is_empty()).then(|| Sites::read(graph.view, file, |line| lines.contains(&line)).ok());
        let Some(mut sites) = sites.flatten() else { return Vec::new() };
        for known in graph.index.occurrences_on(file, &lines) {
            sites.take(&known);
        }
        let unknown = sites.into_calls().filter(|site| site.is_member && names.contains(&*site.word));
        let spot = |site: Site| {
            let message =
                format!("this calls a `{}` of a value whose type is not known, so it may be one more call", site.word);
            Diagnostic::new("unknown-receiver", message)
                .path(*file)
                .line(site.position.line)
                .blind(BlindSpotKind::Other)
        };
        unknown.map(spot).collect()
    };
    if names.is_empty() { Vec::new() } else { graph.index.files().par_iter().flat_map_iter(in_file).collect() }
}
