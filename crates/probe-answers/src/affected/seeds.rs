//! Where a change starts to spread: at the changed files, at what the probes make of them, and wherever nothing can tell.

use std::collections::{BTreeMap, BTreeSet};

use probe_engine::Config;
use probe_sdk::facts::{Edge, File, Resolution};
use probe_sdk::host::{self, Consequence};
use probe_sdk::{BlindSpotKind, Diagnostic, Role, path};
use probe_source::ChangeKind;
use rustc_hash::FxHashSet;

use super::change::Sides;
use super::dependents::{Dependents, Group};
use super::reach::{Extent, Reach};
use super::reason::Reason;
use super::widening::Widening;
use super::{Change, Facts, Request, Selection, idle, narrowing};
use crate::blind_spots::in_graph::GraphBlindSpots;
use crate::check::baseline;
use crate::queries::Types;
use crate::{Error, View, misread_imports, near};

/// Where a selection is not exact.
pub(super) struct Widened {
    pub(super) widened: Vec<Diagnostic>,
    /// The blind spots that probes found in comparing, and those of imports that may be misread.
    pub(super) of_probes: Vec<Diagnostic>,
}

pub(super) struct Seeds<'a> {
    view: &'a View,
    now: &'a Facts,
    change: &'a Change<'a>,
    dependents: &'a Dependents<'a>,
    types: Types,
    /// Each changed path, both sides of a rename among them.
    paths: BTreeMap<&'a str, ChangeKind>,
    /// Those of them that the probes call inert, both before and after the change, and those that are a tool's output.
    housekeeping: BTreeSet<&'a str>,
    /// Those of them in which only comments changed.
    commented: BTreeSet<&'a str>,
    is_of_everything: bool,
    /// Further changed files, which this walk leaves aside.
    aside: BTreeSet<&'a str>,
    widening: Widening<'a>,
}

impl<'a> Seeds<'a> {
    pub(super) fn new(
        view: &'a View,
        now: &'a Facts,
        change: &'a Change<'a>,
        dependents: &'a Dependents<'a>,
        request: &Request,
    ) -> Self {
        let files = change.changes.files.iter();
        let moved_away = files.clone().filter_map(|file| Some((file.from.as_deref()?, ChangeKind::Deleted)));
        let paths: BTreeMap<_, _> = moved_away.chain(files.map(|file| (file.path.as_str(), file.kind))).collect();
        let is_inert = view.session().config().affected.is_housekeeping_inert;
        let mut housekeeping = if is_inert { housekeeping(&paths, now, change.before) } else { BTreeSet::new() };
        let added = paths.iter().filter(|(_, kind)| **kind == ChangeKind::Added).map(|(file, _)| *file);
        housekeeping.extend(added.filter(|file| view.is_untracked_output(file)));
        let is_commented = |file: &&str| {
            paths[file] == ChangeKind::Modified
                && dependents.is_imported(file)
                && !dependents.is_test(file)
                && idle::has_only_new_comments(view, now, change, file)
        };
        let commented =
            paths.keys().copied().filter(|_| request.select == Selection::Tests).filter(is_commented).collect();
        Self {
            housekeeping,
            commented,
            aside: BTreeSet::new(),
            is_of_everything: request.is_of_everything,
            view,
            now,
            change,
            dependents,
            types: request.types,
            paths,
            widening: Widening::new(view, now, change.before, dependents),
        }
    }

    /// For a part of a change: the imports of its other `files` differ since those were edited.
    pub(super) fn leaving_aside(self, files: impl Iterator<Item = &'a str>) -> Self {
        Self { aside: files.collect(), ..self }
    }

    /// Imports go first, so that a chain is shown where there is one.
    pub(super) fn add_to(mut self, reach: &mut Reach<'a>, in_graph: &GraphBlindSpots<'a>) -> Result<Widened, Error> {
        self.add_changed_files(reach);
        if self.is_of_everything {
            let tests = self.now.tests.suites.iter().flat_map(|suite| &suite.tests).map(String::as_str);
            let manifests = self.now.packages.packages.iter().map(|package| package.manifest.as_str());
            for file in self.now.imports.files.iter().map(|file| file.path.as_str()).chain(tests).chain(manifests) {
                reach.seed(file, Extent::Loading, None, Reason::Everything);
            }
        }
        let were_imported = self.add_redirected_imports(reach);
        reach.spread();

        let active: Vec<&'a str> =
            self.paths.keys().copied().filter(|file| !self.is_inert(file) && !self.commented.contains(file)).collect();
        let named_by_imports = self.add_importers_by_name(&active, reach);
        let is_used = |file: &str| {
            were_imported.contains(file) || named_by_imports.contains(file) || self.dependents.exist_for(file)
        };
        let changed: Vec<_> = active
            .iter()
            .map(|file| host::changed_file(file, self.paths[file] == ChangeKind::Deleted, is_used(file)))
            .collect();
        let sides = Sides { change: self.change, now: self.now };
        let mut explained = BTreeSet::new();
        let mut blind_spots = self.add_misread_imports(&active, reach);
        for consequence in self.view.session().compare(&host::change(&changed, &sides, self.types == Types::Follow))? {
            match consequence {
                Consequence::Select { file, line, reason, type_only } => {
                    let extent = if type_only { Extent::Text } else { Extent::Loading };
                    reach.seed_path(&file, extent, line, Reason::Compared(reason));
                }
                Consequence::Widen { changed, folder, cause } => {
                    match folder {
                        Some(folder) => self.widening.take_all_of(&changed, &folder, &cause, reach),
                        None => self.widening.take_package_of(&changed, &cause, BlindSpotKind::Other, reach),
                    }
                    explained.insert(changed);
                }
                Consequence::WidenToFiles { changed, files, label, cause } => {
                    self.widening.take_files(&changed, &files, label, &cause, reach);
                    explained.insert(changed);
                }
                Consequence::Explain { changed } => _ = explained.insert(changed),
                Consequence::BlindSpot(spot) => blind_spots.push(spot),
            }
        }
        for (&path, file) in active.iter().zip(&changed).filter(|(path, _)| !explained.contains(**path)) {
            let has_known_users = self.add_users_of_data(path, reach)?;
            if let Some((cause, kind)) = self.unseen_use(file.path, file.is_used || has_known_users) {
                self.widening.take_package_of(file.path, &cause, kind, reach);
            }
        }

        let outside = self.change.changes.outside.iter().find(|file| !self.is_inert(file));
        if let Some((file, git)) = outside.zip(self.view.session().git()) {
            self.widening.take_all_of(
                file,
                "",
                &format!("it is outside the root {}, where nothing can be seen", git.prefix()),
                reach,
            );
        }
        reach.spread();
        for file in self.paths.keys() {
            reach.pass_to_namers(file, true);
        }
        // One file of each extension is enough to tell which languages can load the change.
        let loadable =
            active.iter().copied().filter(|file| self.can_be_loaded(file)).chain(outside.map(String::as_str));
        let loadable: BTreeMap<&str, &str> = loadable.map(|file| (path::extension(file), file)).collect();
        if !loadable.is_empty() {
            reach.spread();
            self.widening.take_blind_importers(in_graph, &Vec::from_iter(loadable.into_values()), reach);
        }
        reach.spread_with_guesses();
        Ok(Widened { widened: self.widening.into_diagnostics(), of_probes: blind_spots })
    }

    /// For a generator's input and for a fixture. Returns whether its users are known.
    fn add_users_of_data(&self, file: &'a str, reach: &mut Reach<'a>) -> Result<bool, Error> {
        let outputs = narrowing::made_from(self.view, self.now, file)?;
        for output in &outputs {
            reach.seed(
                output,
                Extent::Loading,
                None,
                Reason::DependsOnChanged { verb: "may be, or import, code made from", on: file },
            );
        }
        let Some(fixtures) = narrowing::fixture_folder(self.view, file).filter(|_| reach.is_named_by_a_test(file))
        else {
            return Ok(!outputs.is_empty());
        };
        for reader in narrowing::may_compute_path(self.view, self.now, fixtures, file) {
            reach.seed(reader, Extent::Loading, None, Reason::Names { target: file });
        }
        Ok(true)
    }

    /// Whether a change to the file reaches only what is known to depend on it.
    fn is_inert(&self, file: &str) -> bool {
        let settings = &self.view.session().config().affected;
        let may_be_test_data = || {
            self.view.registry().role_of(file) != Role::Ordinary
                && !path::file_name(file).to_lowercase().starts_with("readme")
        };
        [Config::FILE, baseline::FILE].contains(&file)
            || (settings.inert.matches(file) && !(settings.is_inert_by_default && may_be_test_data()))
            || self.housekeeping.contains(file)
    }

    /// Nothing loads a test or its snapshot but the runner.
    fn can_be_loaded(&self, file: &str) -> bool {
        match self.view.registry().role_of(file) {
            Role::Snapshot => false,
            role => self.dependents.is_imported(file) || !(role == Role::Test || self.dependents.is_test(file)),
        }
    }

    fn add_changed_files(&self, reach: &mut Reach<'a>) {
        let counts =
            |file: &str| !self.is_inert(file) || self.dependents.exist_for(file) || self.dependents.is_test(file);
        for (&file, &kind) in self.paths.iter().filter(|(file, _)| counts(file) && !self.commented.contains(*file)) {
            let extent = if kind == ChangeKind::Deleted { Extent::Loading } else { Extent::Text };
            reach.seed(file, extent, None, Reason::Changed(kind));
        }
        for &file in &self.commented {
            let tests = self.now.tests.suites.iter().flat_map(|suite| &suite.tests);
            for test in tests.filter(|test| idle::is_own_test(self.now, test, file)) {
                reach.seed(test, Extent::Loading, None, Reason::OwnTest { of: file });
            }
        }
        let mut seen = BTreeSet::new();
        // The rules of probe.toml come first among the groups. Their dependents may read a file's comments.
        let configured = self.view.session().config().affected.depends.len();
        for file in self.paths.keys() {
            let is_reached = |number: usize, group: &Group<'_>| {
                group.only_if_changed || (number < configured && self.commented.contains(file))
            };
            for (_, group) in self
                .dependents
                .groups_of(file)
                .filter(|(number, group)| is_reached(*number, group) && seen.insert(*number))
            {
                for dependent in &group.dependents {
                    reach.seed(
                        dependent,
                        Extent::Loading,
                        None,
                        Reason::DependsOnChanged { verb: group.verb, on: file },
                    );
                }
            }
        }
    }

    /// Adds the unchanged files whose imports lead elsewhere than they did. Returns the deleted files that were imported.
    fn add_redirected_imports(&self, reach: &mut Reach<'a>) -> BTreeSet<&'a str> {
        let mut were_imported = BTreeSet::new();
        let is_gone = |target: &&str| self.paths.get(target) == Some(&ChangeKind::Deleted);
        let mut folders = BTreeSet::new();
        for earlier in self.change.before.iter().flat_map(|before| &before.imports.files) {
            were_imported
                .extend(earlier.imports.iter().flat_map(|edge| edge.new_targets(&mut folders)).filter(is_gone));
            let Some(present) =
                self.now.imports.file(&earlier.path).filter(|present| present.imports != earlier.imports)
            else {
                continue;
            };
            if self.commented.contains(present.path.as_str()) {
                continue;
            }
            let is_comparable = self.change.earlier_text.is_some()
                && !self.paths.contains_key(present.path.as_str())
                && !self.aside.contains(present.path.as_str());
            let old = leads(earlier);
            let new = leads(present);
            let lost = earlier.imports.iter().filter(|edge| {
                edge.targets().any(|target| is_gone(&target)) || (is_comparable && !new.contains(&lead(edge)))
            });
            // An import of a changed file is followed anyway, and by its names.
            let gained = present.imports.iter().filter(|edge| {
                is_comparable
                    && !old.contains(&lead(edge))
                    && !edge.targets().any(|target| self.paths.contains_key(target))
            });
            if let Some(edge) = lost.chain(gained).find(|edge| self.types.admits(edge)) {
                let reason = match edge.targets().find(is_gone) {
                    Some(target) => Reason::ImportedDeleted { target },
                    None => Reason::ResolvesDifferently { specifier: &edge.specifier },
                };
                reach.seed(&present.path, Extent::Loading, Some(edge.line), reason);
            }
        }
        were_imported
    }

    /// Adds the files with an import that may mean one of the `changed`. Returns a blind spot for each.
    fn add_misread_imports(&self, changed: &[&'a str], reach: &mut Reach<'a>) -> Vec<Diagnostic> {
        let mut spots = Vec::new();
        for misread in misread_imports::find(self.view, &self.now.imports, changed) {
            if self.types.admits(misread.edge) {
                let reason = Reason::MayImport { specifier: &misread.edge.specifier, changed: misread.file };
                reach.seed(misread.importer, Extent::Loading, Some(misread.edge.line), reason);
                spots.push(misread.blind_spot());
            }
        }
        spots
    }

    fn is_known(&self, file: &str) -> bool {
        self.view.is_listed(file) || self.change.before.is_some_and(|before| before.imports.file(file).is_some())
    }

    /// For the changed files that neither side lists, adds the unresolved imports that end in their names. Returns those that have any.
    fn add_importers_by_name(&self, changed: &[&'a str], reach: &mut Reach<'a>) -> BTreeSet<&'a str> {
        let mut by_name: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        // The earlier graph has every import of a file that git tracked, also of one that is no source.
        let was_listed = |file: &str| {
            self.change.before.is_some()
                && self.paths[file] == ChangeKind::Deleted
                && !self.change.named.contains(file)
                && !self.view.session().snapshot().is_ignored(file)
                && self.view.hiding(file).is_none()
        };
        for &file in changed.iter().filter(|file| !self.is_known(file) && !was_listed(file)) {
            for name in self.names_of(file) {
                by_name.entry(name).or_default().push(file);
            }
        }
        let mut named = BTreeSet::new();
        for importer in self.now.imports.files.iter().filter(|_| !by_name.is_empty()) {
            for edge in importer.imports.iter().filter(|edge| edge.reason.is_some()) {
                let Some(files) = self.names_of(&edge.specifier).iter().find_map(|name| by_name.get(name)) else {
                    continue;
                };
                reach.seed(
                    &importer.path,
                    Extent::Loading,
                    Some(edge.line),
                    Reason::MayImport { specifier: &edge.specifier, changed: files[0] },
                );
                named.extend(files);
            }
        }
        named
    }

    /// The last words by which a specifier can name the file: its name, and that without the extension or else its folder's.
    fn names_of<'p>(&self, file: &'p str) -> [&'p str; 2] {
        let name = path::file_name(file);
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let is_folder_module = self.view.registry().languages().any(|language| language.folder_modules.contains(&stem));
        [name, if is_folder_module && file != name { path::file_name(path::parent(file)) } else { stem }]
    }

    /// Why a changed file that no probe explains may be used in a way that nothing shows, if it may.
    fn unseen_use(&self, file: &str, is_used: bool) -> Option<(String, BlindSpotKind)> {
        if let Some(hidden) = self.view.hiding(file) {
            let cause = match hidden.kind {
                BlindSpotKind::Submodule => "what changed inside this submodule is not seen",
                _ => "it is not in the work tree, so what uses it is not known",
            };
            return Some((cause.to_owned(), hidden.kind));
        }
        let role = self.view.registry().role_of(file);
        let is_known = self.is_known(file);
        if is_used || role == Role::Test || self.dependents.is_test(file) {
            return None;
        }
        let cause = if !is_known && self.change.named.contains(file) && self.paths[file] == ChangeKind::Deleted {
            let hint = near::files(file, &self.view.files());
            let hint = hint.strip_prefix("; ").map(|hint| format!(" ({hint})")).unwrap_or_default();
            format!("there is no such file{hint}, and what imported it is not known")
        } else if !is_known || !self.view.is_source(file) {
            "no import reaches it, and it may be read at run time".to_owned()
        } else if role == Role::Config {
            "no import reaches it, and a tool may load it".to_owned()
        } else if role == Role::Sample {
            "no import reaches it, and a test may read it".to_owned()
        } else {
            return None;
        };
        Some((cause, BlindSpotKind::Other))
    }
}

fn housekeeping<'a>(paths: &BTreeMap<&'a str, ChangeKind>, now: &Facts, before: Option<&Facts>) -> BTreeSet<&'a str> {
    let [now, before] = [now, before.unwrap_or(now)]
        .map(|facts| BTreeSet::from_iter(facts.influences.inert.iter().map(String::as_str)));
    let is_inert = |file: &str, kind: ChangeKind| match kind {
        ChangeKind::Added | ChangeKind::Renamed => now.contains(file),
        ChangeKind::Modified => now.contains(file) && before.contains(file),
        ChangeKind::Deleted => before.contains(file),
    };
    paths.iter().filter(|(file, kind)| is_inert(file, **kind)).map(|(file, _)| *file).collect()
}

/// Where an import stands and what it leads to.
#[derive(PartialEq, Eq, Hash)]
struct Lead<'a> {
    line: u32,
    column: u32,
    target: Option<&'a str>,
    runtime_target: Option<&'a str>,
    package: Option<&'a str>,
    resolution: Resolution,
}

fn lead(edge: &Edge) -> Lead<'_> {
    Lead {
        line: edge.line,
        column: edge.column,
        target: edge.target.as_deref(),
        runtime_target: edge.runtime_target.as_deref(),
        package: edge.package.as_deref(),
        resolution: edge.resolution,
    }
}

fn leads(file: &File) -> FxHashSet<Lead<'_>> {
    file.imports.iter().map(lead).collect()
}
