//! Which of the import graph's blind spots could change an answer.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use probe_sdk::facts::{Edge, EdgeKind, Fact, File, Imports, Package, Packages, Resolution, UnresolvedReason};
use probe_sdk::{BlindSpotKind, Diagnostic, path};

use super::{BlindSpots, scope_of};
use crate::{Error, View};

/// A repository can have hundreds of computed imports, and they all say the same.
const MOST_COMPUTED_IMPORTS: usize = 3;

pub(crate) struct GraphBlindSpots<'a> {
    view: &'a View,
    graph: &'a Imports,
    spots: Vec<Diagnostic>,
    /// Loaded only if there is something to weigh.
    packages: OnceCell<Arc<Packages>>,
}

impl<'a> GraphBlindSpots<'a> {
    pub(crate) fn new(view: &'a View, graph: &'a Imports) -> Result<Self, Error> {
        let mut spots = view.blind_spots(&[Imports::KIND])?;
        // A package that was not seen may be what an import names. In most repositories nothing is hidden at all.
        if !spots.is_empty() || !view.session().snapshot().hidden().is_empty() {
            let of_packages = view.blind_spots(&[Packages::KIND])?;
            spots.extend(of_packages.into_iter().filter(|spot| spot.path.is_none()));
        }
        Ok(Self { view, graph, spots, packages: OnceCell::new() })
    }

    /// For an answer that is drawn from the imports of `files`.
    pub(crate) fn of_imports(&self, files: &[&'a File]) -> BlindSpots {
        let paths: BTreeSet<&str> = files.iter().map(|file| file.path.as_str()).collect();
        let mut found: BlindSpots = self.spots.iter().filter(|spot| self.bears_on(spot, &paths)).cloned().collect();
        add_computed_imports(&mut found, files.iter().copied());
        found
    }

    /// For an answer that lists what imports `targets`. The first of them is the one that was asked about.
    pub(crate) fn of_importers(&self, targets: &[&str]) -> BlindSpots {
        let paths: BTreeSet<&str> = targets.iter().copied().collect();
        let is_relevant = |spot: &&Diagnostic| {
            let is_within_reach = targets.iter().any(|target| self.can_import(spot, target));
            (is_within_reach && self.hides_imports(spot))
                || (self.is_about_a_config(spot) && self.bears_on(spot, &paths))
        };
        let mut found: BlindSpots = self.spots.iter().filter(is_relevant).cloned().collect();

        let mut loaders: Vec<&File> = self.graph.files.iter().filter(|file| has_blind_lines(file)).collect();
        if let Some(first) = targets.first().filter(|_| !loaders.is_empty()) {
            let homes = Homes::of(self.packages(), targets);
            loaders.retain(|loader| {
                self.view.registry().can_import(&loader.path, first) && homes.are_within_reach_of(&loader.path)
            });
            loaders.sort_by_key(|loader| Reverse(shared_folders(&loader.path, first)));
            add_computed_imports(&mut found, loaders);
        }
        found
    }

    /// For an answer that lists what imports the package `name`.
    pub(crate) fn of_consumers(&self, name: &str, is_own: bool) -> BlindSpots {
        let is_relevant = |spot: &&Diagnostic| self.hides_a_source(spot) || (is_own && self.hides_imports(spot));
        let mut found: BlindSpots = self.spots.iter().filter(is_relevant).cloned().collect();
        let declares_it = |file: &&File| self.packages().declarer(&file.path, name).is_some();
        add_computed_imports(
            &mut found,
            self.graph.files.iter().filter(|file| has_blind_lines(file)).filter(declares_it),
        );
        found
    }

    /// For an answer about loops, on which only an imported file can lie.
    pub(crate) fn of_cycles(&self) -> BlindSpots {
        let mut found: BlindSpots = self.hiding_imports().cloned().collect();
        let loading = self.graph.files.iter().flat_map(|file| &file.imports).filter(|edge| !edge.type_only);
        let imported: rustc_hash::FxHashSet<&str> = loading.flat_map(Edge::targets).collect();
        add_computed_imports(&mut found, self.graph.files.iter().filter(|file| imported.contains(file.path.as_str())));
        found
    }

    /// Those that may keep an import from leading to its file.
    pub(crate) fn hiding_imports(&self) -> impl Iterator<Item = &Diagnostic> {
        self.spots.iter().filter(|spot| self.hides_imports(spot))
    }

    /// For an answer about all files.
    pub(crate) fn of_everything(&self) -> BlindSpots {
        let mut found: BlindSpots = self.spots.iter().cloned().collect();
        add_computed_imports(&mut found, &self.graph.files);
        found
    }

    /// Each file that has an import whose target a blind spot hides, with that import and the kind of the blind spot.
    pub(crate) fn open_imports(&self) -> Vec<(&'a File, &'a Edge, BlindSpotKind)> {
        let mut open = Vec::new();
        for spot in &self.spots {
            let Some(kind) = spot.blind_kind() else { continue };
            if !matches!(kind, BlindSpotKind::Computed | BlindSpotKind::UnreadLanguage) {
                open.extend(self.open_imports_under(spot).map(|(file, edge)| (file, edge, kind)));
            }
        }
        open
    }

    /// Whether it is about one of `files`, or about a config that applies to one.
    pub(crate) fn bears_on(&self, spot: &Diagnostic, files: &BTreeSet<&str>) -> bool {
        let holds_one = |place: &str| {
            let prefix = path::child(place, "");
            let first_below = files.range(prefix.as_str()..).next();
            files.contains(place) || first_below.is_some_and(|file| file.starts_with(&prefix))
        };
        let scope = scope_of(spot);
        match spot.path.as_deref() {
            None if scope.is_empty() => true,
            // It is about some imports in its scope, and about no config.
            None if self.open_imports_under(spot).next().is_some() => {
                self.open_imports_under(spot).any(|(file, _)| files.contains(file.path.as_str()))
            }
            Some(config) if scope.is_empty() && self.is_about_a_config(spot) => holds_one(path::parent(config)),
            own => own.into_iter().chain(scope.iter().map(|place| path::unshown(place))).any(holds_one),
        }
    }

    /// Whether it stands for a source file, or a folder that may have some, whose imports are unknown.
    pub(crate) fn hides_a_source(&self, spot: &Diagnostic) -> bool {
        let is_hidden = |place: &str| self.view.session().snapshot().resolve(place).is_none();
        let may_be_source = |place: &str| self.graph.file(place).is_some() || is_hidden(place);
        match spot.blind_kind() {
            Some(BlindSpotKind::UnreadLanguage) => true,
            Some(BlindSpotKind::Submodule) => false,
            _ => scope_of(spot).is_empty() && spot.path.as_deref().is_none_or(may_be_source),
        }
    }

    /// Whether the language of what it is about can import `file`. A config's language is that of the files in its scope.
    pub(crate) fn can_import(&self, spot: &Diagnostic, file: &str) -> bool {
        let can_import = |importer: &String| self.view.registry().can_import(importer, file);
        match scope_of(spot) {
            [] => spot.path.as_ref().is_none_or(can_import),
            scope => scope.iter().any(can_import),
        }
    }

    /// Whether some import could lead to a file of the repository without the graph showing it.
    fn hides_imports(&self, spot: &Diagnostic) -> bool {
        self.hides_a_source(spot) || self.open_imports_under(spot).next().is_some()
    }

    fn is_about_a_config(&self, spot: &Diagnostic) -> bool {
        let is_of_files = matches!(spot.blind_kind(), Some(BlindSpotKind::Submodule | BlindSpotKind::Computed));
        !is_of_files && spot.path.is_some() && !self.hides_a_source(spot)
    }

    fn open_imports_under(&self, spot: &Diagnostic) -> impl Iterator<Item = (&'a File, &'a Edge)> {
        let graph = self.graph;
        let files = scope_of(spot)
            .iter()
            .flat_map(move |place| graph.file(place).into_iter().chain(graph.files_under(path::unshown(place))));
        files.filter_map(|file| Some((file, file.imports.iter().find(|edge| self.may_lead_to_a_file(file, edge))?)))
    }

    /// A package that is declared with a version is taken to be that package, and not an alias.
    fn may_lead_to_a_file(&self, file: &File, edge: &Edge) -> bool {
        match (edge.resolution, &edge.package) {
            (Resolution::Package, Some(name)) => {
                self.packages().declarer(&file.path, name).is_none_or(|(_, dependency)| dependency.may_be_local)
            }
            _ => edge.reason == Some(UnresolvedReason::Unseen),
        }
    }

    fn packages(&self) -> &Packages {
        self.packages.get_or_init(|| self.view.all().unwrap_or_default())
    }
}

/// The packages that hold some files, to tell which computed imports could name those.
struct Homes<'a> {
    packages: &'a Packages,
    /// Each file's own package. `None` stands for no package.
    owners: BTreeSet<Option<usize>>,
    /// The folders of the packages that let other packages import one of the files.
    open_to_others: BTreeSet<&'a str>,
}

impl<'a> Homes<'a> {
    fn of(packages: &'a Packages, files: &[&str]) -> Self {
        let mut homes = Self { packages, owners: BTreeSet::new(), open_to_others: BTreeSet::new() };
        for file in files {
            let owner = packages.owner(file);
            homes.owners.insert(owner);
            if let Some(package) = owner.map(|owner| &packages.packages[owner]).filter(|package| exposes(package, file))
            {
                homes.open_to_others.insert(&package.path);
            }
        }
        homes
    }

    /// A computed import is taken to load files in its own package's folder, and what its package depends on.
    fn are_within_reach_of(&self, loader: &str) -> bool {
        let Some(own) = self.packages.owner(loader).map(|owner| &self.packages.packages[owner]) else { return true };
        let is_inside = |owner: &Option<usize>| {
            owner.is_some_and(|owner| path::is_inside(self.packages.packages[owner].folder(), own.folder()))
        };
        let mut links = own.dependencies.iter().filter_map(|dependency| dependency.workspace.as_deref());
        self.owners.iter().any(is_inside) || links.any(|folder| self.open_to_others.contains(folder))
    }
}

/// Whether other packages can import the file.
fn exposes(package: &Package, file: &str) -> bool {
    !package.sealed || package.entry_points.iter().any(|entry| entry.source.as_deref() == Some(file))
}

fn shared_folders(one: &str, other: &str) -> usize {
    one.split('/').zip(other.split('/')).take_while(|(one, other)| one == other).count()
}

/// The lines of the file's computed imports that have no literal folder, and so no edges.
pub(crate) fn blind_lines(file: &File) -> impl Iterator<Item = u32> {
    let has_edges = |line: u32| file.imports.iter().any(|edge| edge.kind == EdgeKind::Glob && edge.line == line);
    file.computed_imports.iter().copied().filter(move |&line| !has_edges(line))
}

fn has_blind_lines(file: &File) -> bool {
    blind_lines(file).next().is_some()
}

fn add_computed_imports<'a>(found: &mut BlindSpots, files: impl IntoIterator<Item = &'a File>) {
    let mut places = files.into_iter().flat_map(|file| blind_lines(file).map(move |line| (file, line)));
    for (file, line) in places.by_ref().take(MOST_COMPUTED_IMPORTS) {
        let spot = Diagnostic::new("computed-import", "this import's target is computed, so it is not known");
        found.add([spot.path(file.path).line(line).blind(BlindSpotKind::Computed)]);
    }
    found.unlisted += places.count();
}
