//! Who depends on a file: by an import, by a test runner's settings, by an influence, or because probe.toml says so.

use probe_sdk::facts::{Edge, EdgeKind, Influence};
use probe_sdk::path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reason::Caveat;
use super::{Change, Facts};
use crate::View;
use crate::queries::Types;

pub(super) struct Dependent<'a> {
    pub(super) file: &'a str,
    pub(super) edge: Option<&'a Edge>,
    /// Stands between the two files' names.
    pub(super) verb: &'a str,
}

/// Files that all depend on the same others in the same way. A walk visits each group once, however many files lead to it.
pub(super) struct Group<'a> {
    pub(super) dependents: Vec<&'a str>,
    pub(super) verb: &'a str,
    pub(super) only_if_changed: bool,
    pub(super) caveat: Option<Caveat<'a>>,
    is_guess: bool,
    counts: bool,
}

pub(super) struct Dependents<'a> {
    view: &'a View,
    now: &'a Facts,
    types: Types,
    /// By the file or the folder that is imported.
    importers: FxHashMap<&'a str, Vec<(&'a str, &'a Edge)>>,
    /// For each member of an imported folder, that folder.
    folders: FxHashMap<&'a str, &'a str>,
    tests: FxHashSet<&'a str>,
    /// The first are those of probe.toml, in its order.
    groups: Vec<Group<'a>>,
    /// Positions among the groups.
    by_file: FxHashMap<&'a str, Vec<usize>>,
    by_folder: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> Dependents<'a> {
    pub(super) fn new(view: &'a View, now: &'a Facts, change: &'a Change<'a>, types: Types) -> Self {
        let mut importers: FxHashMap<&str, Vec<(&str, &Edge)>> = FxHashMap::default();
        let mut folders = FxHashMap::default();
        for file in &now.imports.files {
            for edge in &file.imports {
                let Some(folder) = edge.folder() else {
                    edge.targets().for_each(|target| importers.entry(target).or_default().push((&file.path, edge)));
                    continue;
                };
                if !importers.contains_key(folder) {
                    folders.extend(edge.targets().map(|member| (member, folder)));
                }
                importers.entry(folder).or_default().push((&file.path, edge));
            }
        }
        // An import that loads makes the better explanation.
        for edges in importers.values_mut() {
            edges.sort_by_key(|(_, edge)| edge.type_only);
        }
        let tests = now.tests.suites.iter().flat_map(|suite| &suite.tests).map(String::as_str).collect();
        let mut found = Self {
            view,
            now,
            types,
            importers,
            folders,
            tests,
            groups: Vec::new(),
            by_file: FxHashMap::default(),
            by_folder: FxHashMap::default(),
        };

        for depends in &view.session().config().affected.depends {
            let dependents = view.files().into_iter().filter(|file| depends.files.matches(file)).collect();
            found.add(Group::certain(dependents, "depends, says probe.toml, on"), []);
        }
        for suite in [now].into_iter().chain(change.before).flat_map(|facts| &facts.tests.suites) {
            let tests = suite.tests.iter().map(String::as_str).collect();
            found.add(Group::certain(tests, "is run with"), suite.config_files.iter().chain(&suite.setup_files));
        }
        for influence in &now.influences.influences {
            for folder in &influence.folders {
                found.by_folder.entry(path::unshown(folder)).or_default().push(found.groups.len());
            }
            found.add(Group::of(influence, types, view), &influence.files);
        }
        let clients = now.influences.clients.iter().map(String::as_str).filter(|test| !is_bounded(view, test));
        let of_clients = Group::certain(clients.collect(), "may reach a server that is made with");
        found.add(Group { caveat: Some(Caveat::UnknownServer), is_guess: true, ..of_clients }, &now.influences.servers);
        // Only the earlier facts know what a deleted file had an influence on.
        for influence in change.before.iter().flat_map(|before| &before.influences.influences) {
            found.add(Group::of(influence, types, view), influence.files.iter().filter(|file| !view.is_listed(file)));
        }
        found
    }

    fn add(&mut self, group: Group<'a>, files: impl IntoIterator<Item = &'a String>) {
        for file in files {
            self.by_file.entry(file).or_default().push(self.groups.len());
        }
        self.groups.push(group);
    }

    pub(super) fn is_imported(&self, file: &str) -> bool {
        self.importers.contains_key(file) || self.folders.contains_key(file)
    }

    /// Whether it is imported for more than its types.
    pub(super) fn is_loaded(&self, file: &str) -> bool {
        let edges = self.importers.get(file).into_iter().flatten();
        self.folders.contains_key(file) || edges.map(|(_, edge)| edge).any(|edge| !edge.type_only)
    }

    /// The imported folder that `file` is a member of.
    pub(super) fn folder_of(&self, file: &str) -> Option<&'a str> {
        self.folders.get(file).copied()
    }

    pub(super) fn is_test(&self, file: &str) -> bool {
        self.tests.contains(file)
    }

    /// Whether anything is known to depend on `file`, be it only for types. A guess does not count.
    pub(super) fn exist_for(&self, file: &str) -> bool {
        self.is_imported(file)
            || self.all_groups_of(file).any(|(_, group)| !group.is_guess && !group.dependents.is_empty())
    }

    /// Those of the file, and those of its `folder` if that is given.
    pub(super) fn importers_of(&self, file: &str, folder: Option<&str>) -> Vec<Dependent<'a>> {
        if self.types == Types::Skip && self.now.imports.file(file).is_some_and(|file| file.only_declares) {
            return Vec::new();
        }
        let verb = |edge: &Edge| match edge.kind {
            EdgeKind::Reexport => "re-exports",
            EdgeKind::Mock => "mocks with",
            EdgeKind::Path => "names",
            EdgeKind::Parent => "imports a module below",
            EdgeKind::Auto => "is given, without an import,",
            _ if edge.type_only => "imports types from",
            _ => "imports",
        };
        let places = [file].into_iter().chain(folder);
        let edges =
            places.filter_map(|place| self.importers.get(place)).flatten().filter(|(_, edge)| self.types.admits(edge));
        edges.map(|&(file, edge)| Dependent { file, edge: Some(edge), verb: verb(edge) }).collect()
    }

    /// The groups that depend on `file`, each with a number that tells it from the others.
    pub(super) fn groups_of(&self, file: &str) -> impl Iterator<Item = (usize, &Group<'a>)> {
        self.all_groups_of(file).filter(|(_, group)| group.counts)
    }

    fn all_groups_of(&self, file: &str) -> impl Iterator<Item = (usize, &Group<'a>)> {
        let configured = self.view.session().config().affected.depends.iter().zip(0..);
        let mut numbers: Vec<usize> =
            configured.filter(|(depends, _)| depends.on.matches(file)).map(|(_, number)| number).collect();
        numbers.extend(self.by_file.get(file).into_iter().flatten());
        if !self.by_folder.is_empty() && !self.is_test(file) {
            numbers
                .extend(path::ancestors(path::parent(file)).filter_map(|folder| self.by_folder.get(folder)).flatten());
        }
        numbers.into_iter().map(|number| (number, &self.groups[number]))
    }
}

impl<'a> Group<'a> {
    fn certain(dependents: Vec<&'a str>, verb: &'a str) -> Self {
        Self { dependents, verb, only_if_changed: false, caveat: None, is_guess: false, counts: true }
    }

    fn of(influence: &'a Influence, types: Types, view: &View) -> Self {
        let is_about_loading = influence.caveat.is_some() || influence.computed_line.is_some();
        let dependents = influence.dependents.iter().map(String::as_str);
        Self {
            dependents: dependents.filter(|file| !(is_about_loading && is_bounded(view, file))).collect(),
            caveat: influence.caveat.as_deref().map(Caveat::Loading),
            verb: &influence.relation,
            only_if_changed: influence.only_if_changed,
            is_guess: influence.is_guess,
            counts: types == Types::Follow || !influence.type_only,
        }
    }
}

/// Whether probe.toml says all that the file loads.
pub(super) fn is_bounded(view: &View, file: &str) -> bool {
    view.session().config().affected.depends.iter().any(|rule| rule.bounds_computed && rule.files.matches(file))
}
