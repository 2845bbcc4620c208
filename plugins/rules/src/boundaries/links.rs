//! The imports as links between numbered places.

use std::collections::BTreeMap;

use probe_sdk::facts::{Edge, EdgeKind, File, Imports, Packages};

use crate::boundaries::selectors::Place;
use crate::boundaries::sides::Sides;

/// An import, from the place of its file to one place that it leads to.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) edge: &'a Edge,
}

#[derive(Clone)]
struct Link<'a> {
    step: Step<'a>,
    kind: LinkKind,
}

#[derive(Clone)]
enum LinkKind {
    File,
    /// To an outside module, with the submodules that the import may load.
    Outside(Vec<usize>),
    /// To a package's file, on the way to the module `named`. `passage` is that file as a [`Place::Parent`].
    Parent {
        passage: usize,
        named: Option<usize>,
    },
}

#[derive(Default)]
pub(crate) struct Links<'a> {
    /// The source files come first, in their order.
    pub(crate) places: Vec<Place<'a>>,
    numbers: BTreeMap<Place<'a>, usize>,
    links: Vec<Link<'a>>,
    /// For each package's file, its number as a [`Place::Parent`].
    passages: BTreeMap<usize, usize>,
}

impl<'a> Links<'a> {
    pub(crate) fn new(graph: &'a Imports, packages: &'a Packages) -> Self {
        let mut links = Self::default();
        for file in &graph.files {
            links.number(Place::file(&file.path, packages));
        }
        for (from, file) in graph.files.iter().enumerate() {
            for (position, edge) in file.imports.iter().enumerate() {
                match edge.kind {
                    EdgeKind::Mock | EdgeKind::Asset | EdgeKind::Auto => {}
                    EdgeKind::Parent => links.add_parent(from, file, position, packages),
                    _ => links.add_import(from, edge, packages),
                }
            }
        }
        links
    }

    fn number(&mut self, place: Place<'a>) -> usize {
        *self.numbers.entry(place).or_insert_with_key(|place| {
            self.places.push(place.clone());
            self.places.len() - 1
        })
    }

    fn add_import(&mut self, from: usize, edge: &'a Edge, packages: &'a Packages) {
        for target in edge.targets() {
            let to = self.number(Place::file(target, packages));
            self.links.push(Link { step: Step { from, to, edge }, kind: LinkKind::File });
        }
        let Some(module) = edge.module().filter(|_| edge.target.is_none()) else { return };
        let without_scheme = module.rsplit(':').next().unwrap_or(&module);
        let mut numbers = Vec::new();
        for written in edge.module_paths() {
            let subpath = written.split_once(without_scheme).map_or("", |(_, rest)| rest);
            numbers
                .push(self.number(Place::Outside { name: format!("{module}{subpath}"), module_length: module.len() }));
        }
        let to = numbers.remove(0);
        self.links.push(Link { step: Step { from, to, edge }, kind: LinkKind::Outside(numbers) });
    }

    /// The edge to the module that is named follows those to its parents.
    fn add_parent(&mut self, from: usize, file: &'a File, position: usize, packages: &'a Packages) {
        let edge = &file.imports[position];
        let to_module = file.imports[position..].iter().find(|later| later.kind != EdgeKind::Parent);
        if to_module.is_some_and(|later| later.kind == EdgeKind::Mock) {
            return;
        }
        let named =
            to_module.and_then(|later| later.targets().next()).map(|file| self.number(Place::file(file, packages)));
        for path in edge.targets() {
            let to = self.number(Place::file(path, packages));
            let passage = self.number(Place::Parent { path });
            self.passages.insert(to, passage);
            self.links.push(Link { step: Step { from, to, edge }, kind: LinkKind::Parent { passage, named } });
        }
    }

    /// The steps that count for one boundary. Only a transitive one follows the packages on the way to a module.
    pub(crate) fn steps(&self, sides: &Sides<'_, '_>, is_transitive: bool) -> Vec<Step<'a>> {
        let mut steps = Vec::new();
        for Link { step, kind } in &self.links {
            match kind {
                LinkKind::File => steps.push(*step),
                LinkKind::Outside(submodules) => {
                    let mut forbidden = submodules.iter().filter(|&&submodule| sides.may_forbid(submodule));
                    if !sides.may_forbid(step.to) {
                        steps.extend(forbidden.map(|&to| Step { to, ..*step }));
                    } else if submodules.is_empty() || forbidden.next().is_some() {
                        steps.push(*step);
                    }
                }
                LinkKind::Parent { passage, named } if is_transitive => {
                    // A forbidden module is reported itself, and a package that is bound answers for its own imports.
                    if named.is_some_and(|named| sides.forbids(step.from, named)) || sides.binds(step.to) {
                        continue;
                    }
                    // A module that is an exception within a forbidden package cannot be had without that package's file.
                    let is_unavoidable = named.is_some_and(|named| sides.is_in_forbid(named));
                    if sides.is_in_forbid(step.to) && sides.may_forbid(step.to) && !is_unavoidable {
                        steps.push(*step);
                    } else if sides.passes(step.to) {
                        steps.push(Step { to: *passage, ..*step });
                    }
                }
                LinkKind::Parent { .. } => {}
            }
        }
        if is_transitive {
            // What a package's file imports is also reached where that file is only passed.
            let onward = |step: &Step<'a>| Some(Step { from: *self.passages.get(&step.from)?, ..*step });
            let through_passages: Vec<Step<'a>> = steps.iter().filter_map(onward).collect();
            steps.extend(through_passages);
        }
        steps
    }
}
