//! The calls of a symbol, then those of the declarations that they stand in, and so on.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Declaration, DeclarationKind, Fact, Symbols};
use probe_sdk::{BlindSpotKind, Diagnostic, UseKind};
use rayon::prelude::*;

use super::sites::{Site, Sites};
use super::{Call, CallGraph, Calls, Key, is_local, key, namesakes};
use crate::blind_spots::BlindSpots;
use crate::symbols::by_index;
use crate::symbols::index::{Index, Occurrence};
use crate::{Error, outline};

/// Something whose calls are wanted.
#[derive(Clone)]
struct Target {
    /// The file that defines it, or else one that has it.
    file: String,
    symbol: String,
    callee: String,
    through: Option<String>,
    /// It is a member that the callee overrides, so a call through `super` does not reach the callee.
    is_overridden: bool,
    /// Whether a place that only hands it on is listed. That says nothing about a class or about data.
    lists_values: bool,
    depth: usize,
}

struct Search<'a> {
    graph: &'a CallGraph<'a>,
    deepest: usize,
    seen: BTreeSet<Key>,
    /// The targets of the next passes over the index.
    pending: BTreeMap<Key, Target>,
    calls: Vec<Call>,
    /// The names of the callees.
    names: BTreeSet<String>,
}

pub(super) fn find(
    graph: &CallGraph<'_>,
    chosen: &[Occurrence<'_>],
    deepest: usize,
    unseen: &mut BlindSpots,
) -> Result<Calls, Error> {
    let (seen, pending, calls, names) = Default::default();
    let mut search = Search { graph, deepest, seen, pending, calls, names };
    let symbol = graph.name_of(&chosen[0]);
    let declaration = graph.declaration_of(&chosen[0]);
    for own in chosen {
        search.add(Target::new(own.path, &own.symbol, &symbol, true, 1));
    }
    while !search.pending.is_empty() {
        search.pass(unseen);
    }

    let members = search.names.iter().filter_map(|name| Some(name.rsplit_once('.')?.1));
    unseen.add(namesakes::find(graph, &members.collect(), |symbol| search.seen.contains(&key("", symbol))));
    for name in &search.names {
        unseen.add(by_index::unindexed_mentions(graph.view, graph.index, graph.facts, name));
        unseen.add(by_index::incomplete_references(graph.facts, name));
    }
    unseen.add(graph.view.blind_spots_of_references(Symbols::KIND, &symbol, Some(chosen[0].path))?);
    if search.calls.is_empty() && declaration.is_some_and(|own| own.assigned) {
        let message =
            "it is assigned to another object, which the index does not always follow; see the file's importers";
        unseen.add([Diagnostic::new("assigned", message).path(chosen[0].path).blind(BlindSpotKind::Other)]);
    }
    search.calls.sort_by(|left, right| (&left.position, left.depth).cmp(&(&right.position, right.depth)));
    search.calls.dedup_by(|later, earlier| later.position == earlier.position);
    Ok(Calls { symbol, calls: search.calls, outside: Vec::new() })
}

impl Target {
    fn new(file: &str, symbol: &str, callee: &str, lists_values: bool, depth: usize) -> Self {
        let file = file.to_owned();
        let symbol = symbol.to_owned();
        let callee = callee.to_owned();
        Self { file, symbol, callee, through: None, is_overridden: false, lists_values, depth }
    }
}

impl Search<'_> {
    fn add(&mut self, mut target: Target) {
        let is_a_class = self.graph.is_of_a_class(&target.symbol);
        target.lists_values &= !is_a_class;
        // No other member can stand for a constructor.
        let is_a_constructor = is_a_class && target.callee.contains('.');
        if !is_local(&target.symbol) && !is_a_constructor {
            self.names.insert(target.callee.clone());
        }
        // `new Class()` refers to the constructor where there is one, and a class that derives from it to the class.
        let mut symbols = vec![target.symbol.clone()];
        for constructor in &self.graph.facts.naming.constructors {
            symbols.extend(target.symbol.ends_with('#').then(|| target.symbol.clone() + constructor));
            symbols.extend(target.symbol.strip_suffix(constructor).map(str::to_owned));
        }
        for symbol in symbols {
            if self.seen.insert(key(&target.file, &symbol)) {
                self.pending.insert(key(&target.file, &symbol), Target { symbol, ..target.clone() });
            }
        }
    }

    /// Makes a target of each symbol at a declaration's name. A key of a literal may only refer to the member of a type.
    fn add_declared(&mut self, declaration: &Declaration, target: &Target) {
        let mut on_line = self.graph.index.occurrences_on(&target.file, &BTreeSet::from([declaration.line]));
        on_line.retain(|own| !own.columns.is_empty());
        for (own, position) in on_line.iter().zip(by_index::positions(self.graph.view, &on_line)) {
            if position.column == declaration.column {
                self.add(Target { symbol: own.symbol.clone(), ..target.clone() });
            }
        }
    }

    /// Finds the uses of the nearest pending targets.
    fn pass(&mut self, unseen: &mut BlindSpots) {
        let graph = self.graph;
        let depth = self.pending.values().map(|target| target.depth).min().unwrap_or(1);
        let targets: BTreeMap<Key, Target> = self.pending.extract_if(.., |_, target| target.depth == depth).collect();
        let wanted = targets.values().map(|target| (&*target.file, &*target.symbol));
        let mut found = graph.occurrences_of(wanted, Index::occurrences_of);
        found.sort_by_key(|occurrence| occurrence.path);
        let target_of = |occurrence: &Occurrence<'_>| &targets[&key(occurrence.path, &occurrence.symbol)];
        let (definitions, references): (Vec<_>, Vec<_>) = found.into_iter().partition(|own| own.is_definition);

        for definition in &definitions {
            for symbol in graph.index.overridden_by(definition.path, &definition.symbol) {
                let overridden = Occurrence { symbol, ..definition.clone() };
                let through = Some(by_index::name_of(graph.view, &graph.facts.naming, &overridden));
                self.add(Target {
                    symbol: overridden.symbol,
                    through,
                    is_overridden: true,
                    ..target_of(definition).clone()
                });
            }
        }
        for (reference, site) in sites_of(graph, &references, unseen) {
            self.take_in(target_of(reference), reference, site);
        }
    }

    /// Lists one use of a target, and adds the targets that follow from it.
    fn take_in(&mut self, target: &Target, reference: &Occurrence<'_>, site: Site) {
        let graph = self.graph;
        let file = reference.path.to_owned();
        let around = outline::enclosing(graph.declarations.of(&file), site.position.line, site.position.column);
        // In `const { name } = object` and in `return { name }`, the name goes on as another symbol.
        if !site.kind.is_call() {
            for twin in graph.twins_of(reference).into_iter().filter(|twin| twin.is_definition) {
                self.add(Target { file: file.clone(), symbol: twin.symbol, ..target.clone() });
            }
        }
        match (site.kind, around) {
            (UseKind::Taken, _) => {}
            (UseKind::CallOfBase, _) if target.is_overridden => {}
            (UseKind::Extension, Some(class)) if class.kind == DeclarationKind::Class => {
                self.derive(target, &file, class)
            }
            (UseKind::Stored, Some(holder))
                if matches!(holder.kind, DeclarationKind::Variable | DeclarationKind::Property) =>
            {
                let through = Some(holder.full_name().into_owned());
                self.add_declared(
                    holder,
                    &Target { file, through, is_overridden: false, lists_values: false, ..target.clone() },
                );
                if target.lists_values {
                    self.list(target, around, site);
                }
            }
            (kind, _) if kind.is_call() || target.lists_values => self.list(target, around, site),
            _ => {}
        }
    }

    /// A derived class calls the target's constructor from its own, or without one whenever it is constructed.
    fn derive(&mut self, target: &Target, file: &str, class: &Declaration) {
        let sites = Sites::read(self.graph.view, file, |line| (class.range[0]..=class.range[2]).contains(&line));
        let calls = sites.into_iter().flat_map(Sites::into_calls);
        let of_constructor = calls.filter(Site::constructs_base);
        let own: Vec<Site> =
            of_constructor.filter(|site| class.holds(site.position.line, site.position.column)).collect();
        if own.is_empty() {
            let through = Some(class.full_name().into_owned());
            self.add_declared(class, &Target { file: file.to_owned(), through, ..target.clone() });
        }
        for site in own {
            self.list(
                target,
                outline::enclosing(self.graph.declarations.of(file), site.position.line, site.position.column),
                site,
            );
        }
    }

    /// Adds a call to the answer, and makes a target of the declaration `around` it if the depth allows.
    fn list(&mut self, target: &Target, around: Option<&Declaration>, site: Site) {
        let caller = around.map(|declaration| declaration.full_name().into_owned());
        if let Some((around, name)) = around.zip(caller.as_deref())
            && target.depth < self.deepest
            && around.kind != DeclarationKind::Callback
        {
            let next = Target::new(&site.position.path, "", name, around.kind.is_function(), target.depth + 1);
            self.add_declared(around, &next);
        }
        self.calls.push(Call {
            caller,
            callee: target.callee.clone(),
            definition: None,
            depth: target.depth,
            as_value: !site.kind.is_call(),
            through: target.through.clone(),
            position: site.position,
            text: site.text,
        });
    }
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
