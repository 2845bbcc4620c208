//! Where a change starts to spread: at the changed files, and wherever the imports cannot tell.

mod widening;

use std::collections::{BTreeMap, BTreeSet};

use probe_engine::{Config, Error};
use probe_js_project::roles;
use probe_sdk::{BlindSpotKind, Diagnostic, path};
use probe_slices::import_graph::Edge;
use probe_slices::ts_projects::{TsProject, TsProjects};
use probe_source::ChangeKind;

use super::dependents::{Dependents, module_name, snapshot_owners};
use super::installs::{self, Moved};
use super::reach::{Extent, Reach};
use super::{Change, Facts, is_source, is_tool_config};
use crate::blind_spots::in_graph::GraphBlindSpots;
use crate::check::baseline;
use crate::queries::Types;
use crate::{View, near};

pub(super) struct Seeds<'a> {
    view: &'a View,
    now: &'a Facts,
    change: &'a Change<'a>,
    dependents: &'a Dependents<'a>,
    types: Types,
    /// Each changed path, both sides of a rename among them.
    paths: BTreeMap<&'a str, ChangeKind>,
    widened: Vec<Diagnostic>,
    /// The folders that have been taken whole, and whether with their dependents.
    taken: BTreeSet<(String, bool)>,
}

impl<'a> Seeds<'a> {
    pub(super) fn new(
        view: &'a View,
        now: &'a Facts,
        change: &'a Change<'a>,
        dependents: &'a Dependents<'a>,
        types: Types,
    ) -> Self {
        let files = change.changes.files.iter();
        let moved_away = files.clone().filter_map(|file| Some((file.from.as_deref()?, ChangeKind::Deleted)));
        let paths = moved_away.chain(files.map(|file| (file.path.as_str(), file.kind))).collect();
        Self { view, now, change, dependents, types, paths, widened: Vec::new(), taken: BTreeSet::new() }
    }

    /// Returns the widenings. Imports go first, so that a chain is shown where there is one.
    pub(super) fn add_to(
        mut self,
        reach: &mut Reach<'a>,
        in_graph: &GraphBlindSpots<'a>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let settings = &self.view.session().config().affected;
        let is_inert = |file: &str| {
            let may_be_test_data = (roles::is_sample(file) || roles::is_in_test_folder(file))
                && !path::file_name(file).to_lowercase().starts_with("readme");
            [Config::FILE, baseline::FILE].contains(&file)
                || (settings.inert.matches(file) && !(settings.is_inert_by_default && may_be_test_data))
        };
        let active: Vec<&'a str> = self.paths.keys().copied().filter(|file| !is_inert(file)).collect();
        for (&file, &kind) in self.paths.iter().filter(|(file, _)| !is_inert(file) || self.dependents.exist_for(file)) {
            let (extent, reason) = match kind {
                ChangeKind::Added => (Extent::Text, "was added"),
                ChangeKind::Renamed => (Extent::Text, "was moved here"),
                ChangeKind::Modified => (Extent::Text, "changed"),
                ChangeKind::Deleted => (Extent::Loading, "is gone"),
            };
            reach.seed(file, extent, None, reason);
        }
        for &file in
            self.paths.keys().filter(|file| !self.dependents.is_imported(file) && !self.dependents.is_test(file))
        {
            for test in self.dependents.mentions.in_tests(file) {
                reach.seed(test, Extent::Loading, None, &format!("has a string that may name {file}, which changed"));
            }
        }
        let explained = self.redirected_imports(reach);
        reach.spread();

        for &file in &active {
            self.judge(file, explained.contains(file), reach)?;
        }
        let outside = self.change.changes.outside.iter().find(|file| !is_inert(file));
        self.outside_the_root(outside, reach)?;
        // Nothing loads a test or its snapshot but the runner.
        let can_be_loaded = |file: &&str| {
            (self.dependents.is_imported(file) || !(self.dependents.is_test(file) || roles::is_named_as_test(file)))
                && snapshot_owners(file).is_empty()
        };
        if active.iter().any(can_be_loaded) || outside.is_some() {
            reach.spread();
            self.blind_importers(reach);
            self.open_importers(in_graph, reach);
        }
        reach.spread();
        Ok(self.widened)
    }

    /// Seeds the unchanged files whose imports lead elsewhere than they did. Returns where they led.
    fn redirected_imports(&self, reach: &mut Reach<'a>) -> BTreeSet<&'a str> {
        let mut former = BTreeSet::new();
        for earlier in self.change.before.iter().flat_map(|before| &before.graph.files) {
            let is_gone = |target: &&str| self.paths.get(target) == Some(&ChangeKind::Deleted);
            former.extend(earlier.imports.iter().flat_map(Edge::targets).filter(is_gone));
            let Some(present) = self.now.graph.file(&earlier.path) else { continue };
            let is_comparable = self.change.earlier_text.is_some() && !self.paths.contains_key(present.path.as_str());
            if present.imports == earlier.imports {
                continue;
            }
            let lost = earlier.imports.iter().filter(|edge| {
                edge.targets().any(|target| is_gone(&target)) || (is_comparable && !present.imports.contains(edge))
            });
            let gained = present.imports.iter().filter(|edge| is_comparable && !earlier.imports.contains(edge));
            // An import of a changed file is followed anyway, and by its names.
            let gained = gained.filter(|edge| !edge.targets().any(|target| self.paths.contains_key(target)));
            if let Some(edge) = lost.chain(gained).find(|edge| self.types.admits(edge)) {
                let reason = match edge.targets().find(is_gone) {
                    Some(target) => format!("imported {target}, which is gone"),
                    None => format!("imports `{}`, which resolves differently now", edge.specifier),
                };
                reach.seed(&present.path, Extent::Loading, Some(edge.line), &reason);
            }
        }
        former
    }

    /// Adds what a changed file reaches in other ways than by being imported.
    fn judge(&mut self, file: &'a str, was_imported: bool, reach: &mut Reach<'a>) -> Result<(), Error> {
        let (name, before) = (path::file_name(file), self.change.before);
        let earlier_text = self.change.earlier_text.filter(|_| !self.change.named.contains(file));
        if let Some(hidden) = self.view.hiding(file) {
            let cause = match hidden.kind {
                BlindSpotKind::Submodule => "what changed inside this submodule is not seen",
                _ => "it is not in the work tree, so what uses it is not known",
            };
            self.widen(file, cause, reach)?;
            if let Some(widening) = self.widened.pop() {
                self.widened.push(widening.blind(hidden.kind));
            }
            return Ok(());
        }
        if installs::is_lockfile(file) {
            let moved = before
                .filter(|_| earlier_text.is_some())
                .and_then(|before| installs::moved_in_lockfile(file, self.now, before));
            let Some(moved) = moved else {
                return self.widen(file, "it cannot be compared with an earlier version", reach);
            };
            for (user, edge) in installs::unlocked_imports(self.now, path::parent(file)) {
                let reason = format!(
                    "imports `{}`, which no package.json declares with a locked version, and {file} changed",
                    edge.specifier
                );
                reach.seed(user, Extent::Loading, Some(edge.line), &reason);
            }
            let peers =
                installs::unknown_peers(self.view, file).map(|_| installs::likely_peers(&moved)).unwrap_or_default();
            for (user, line) in peers.iter().flat_map(|peer| installs::users(self.now, peer)) {
                reach.seed(
                    user,
                    Extent::Loading,
                    line,
                    &format!("uses a package that, by its name, has a peer that moved in {file}"),
                );
            }
            return self.moved(file, &moved, reach);
        } else if name == "package.json" {
            let package = self.now.packages.packages.iter().find(|package| package.manifest == file);
            let names = earlier_text.and_then(|read| installs::moved_in_manifest(&read(file)?, &self.view.text(file)));
            let Some((package, names)) = package.zip(names) else {
                return self.widen(file, "a manifest bears on all of its package", reach);
            };
            return self.moved(file, &names.into_iter().map(|name| (package, name)).collect::<Vec<_>>(), reach);
        }

        let is_listed = self.view.session().snapshot().resolve(file) == Some(file);
        let is_known = is_listed || before.is_some_and(|before| before.graph.file(file).is_some());
        let is_named_by_an_import = !is_known && self.importers_by_name(file, reach);
        let is_reached = was_imported || is_named_by_an_import || self.dependents.exist_for(file);
        let is_a_config = path::extension(file) == "json"
            && self.project_files(
                file,
                |project| project.config.iter().chain(&project.extends).any(|config| config == file),
                "is compiled under",
                reach,
            )?;
        if is_source(file) && self.types == Types::Follow && self.declares_globals(file, is_reached) {
            let is_around = |project: &TsProject| {
                project.files.iter().any(|own| own == file)
                    || (!is_listed
                        && project.config.as_deref().is_some_and(|config| path::is_inside(file, path::parent(config))))
            };
            self.project_files(file, is_around, "sees the global declarations of", reach)?;
        }
        let cause = match () {
            () if is_a_config => return Ok(()),
            () if (name.starts_with("tsconfig") || name.starts_with("jsconfig")) && name.ends_with(".json") => {
                "it may be the config of a build"
            }
            () if is_reached || self.dependents.is_test(file) || (roles::is_named_as_test(file) && is_source(file)) => {
                return Ok(());
            }
            () if !is_listed && snapshot_owners(file).iter().any(|owner| self.paths.contains_key(owner.as_str())) => {
                return Ok(());
            }
            () if !is_known && self.change.named.contains(file) && self.paths[file] == ChangeKind::Deleted => &format!(
                "there is no such file{}, and what imported it is not known",
                near::files(file, &self.view.files()).replace("; did", " (did").replace('?', "?)")
            ),
            () if !is_source(file) || !is_known => "no import reaches it, and it may be read at run time",
            () if is_tool_config(file) => "no import reaches it, and a tool may load it",
            () if roles::is_sample(file) => "no import reaches it, and a test may read it",
            () => return Ok(()),
        };
        self.widen(file, cause, reach)
    }

    /// For a file that neither graph has: the unresolved imports that end in its name.
    fn importers_by_name(&self, file: &str, reach: &mut Reach<'a>) -> bool {
        let names_it = |edge: &&Edge| {
            edge.reason.is_some()
                && [module_name(file), path::file_name(file)]
                    .iter()
                    .any(|name| [module_name(&edge.specifier), path::file_name(&edge.specifier)].contains(name))
        };
        let importers =
            self.now.graph.files.iter().filter_map(|other| Some((other, other.imports.iter().find(names_it)?)));
        importers
            .map(|(other, edge)| {
                reach.seed(
                    &other.path,
                    Extent::Loading,
                    Some(edge.line),
                    &format!("imports `{}`, which may be {file}", edge.specifier),
                )
            })
            .count()
            > 0
    }

    fn declares_globals(&self, file: &str, is_imported: bool) -> bool {
        let texts = [Some(self.view.text(file)), self.change.earlier_text.and_then(|read| read(file))];
        let declares =
            |line: &str| ["declare global", "declare module "].iter().any(|start| line.trim_start().starts_with(start));
        // A script, which neither imports nor exports, shares its types with its whole project.
        let is_a_script = |text: &String| {
            let starts = |words: &[&str]| text.lines().any(|line| words.iter().any(|word| line.starts_with(word)));
            path::extension(file) == "ts"
                && starts(&["interface ", "type ", "declare "])
                && !starts(&["import ", "export "])
        };
        (probe_js_syntax::is_declaration_file(file) && !is_imported)
            || texts.iter().flatten().any(|text| text.lines().any(declares) || is_a_script(text))
    }

    /// Seeds the files of the projects that `file` bears on. Returns whether they have any.
    fn project_files(
        &self,
        file: &str,
        is_chosen: impl Fn(&TsProject) -> bool,
        verb: &str,
        reach: &mut Reach<'a>,
    ) -> Result<bool, Error> {
        let slice = self.view.slice::<TsProjects>(TsProjects::ID)?;
        let chosen: Vec<&TsProject> = slice.projects.iter().filter(|project| is_chosen(project)).collect();
        let owned: BTreeSet<&str> = chosen.iter().flat_map(|project| &project.files).map(String::as_str).collect();
        // A file that a config has just dropped is no longer listed under it, and a component never is.
        let folders: Vec<&str> = chosen
            .iter()
            .filter(|_| !is_source(file))
            .filter_map(|project| project.config.as_deref().map(path::parent))
            .collect();
        let files = self.now.graph.files.iter().filter(|other| {
            owned.contains(&*other.path) || folders.iter().any(|folder| path::is_inside(&other.path, folder))
        });
        let extent = if is_source(file) { Extent::Text } else { Extent::Loading };
        Ok(files.map(|other| reach.seed(&other.path, extent, None, &format!("{verb} {file}, which changed"))).count()
            > 0)
    }

    fn moved(&mut self, file: &str, moved: &[Moved<'a>], reach: &mut Reach<'a>) -> Result<(), Error> {
        for dependency @ (package, name) in moved {
            let users = installs::users(self.now, dependency);
            for (user, line) in &users {
                reach.seed(user, Extent::Loading, *line, &format!("uses `{name}`, which moved in {file}"));
            }
            for sheet in self
                .dependents
                .mentions
                .in_stylesheets(name)
                .into_iter()
                .filter(|sheet| path::is_inside(sheet, package.folder()))
            {
                reach.seed(sheet, Extent::Loading, None, &format!("mentions `{name}`, which moved in {file}"));
            }
            let is_only_types = name.starts_with("@types/") && self.types == Types::Skip;
            if !is_only_types && (users.is_empty() || installs::is_a_tool(self.view, self.now, dependency)) {
                let cause = format!(
                    "`{name}` moved, and {}",
                    if users.is_empty() { "with no import of it, it may be a tool" } else { "it is run as a tool" }
                );
                self.take(file, &cause, package.folder(), false, reach)?;
            }
        }
        Ok(())
    }
}
