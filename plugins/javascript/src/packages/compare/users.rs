//! Who uses a dependency: by an import, through a compiler, or as a tool.

use std::collections::BTreeSet;
use std::sync::Arc;

use probe_sdk::facts::{self, Edge, Imports, Resolution};
use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::packages::slice::{Package, Packages};
use crate::project::package_name;
use crate::syntax::{Lexed, is_source};
use crate::test_inventory::slice::TestInventory;
use crate::{configs, frameworks};

pub(super) struct Users<'a> {
    cx: &'a Context,
    packages: &'a Packages,
    declared: Arc<facts::Packages>,
    graph: Arc<Imports>,
    inventory: Arc<TestInventory>,
}

/// Whether a script builds the path of a package.json from its own place.
#[derive(Serialize)]
struct NamesOwnManifest;

impl Extractor for NamesOwnManifest {
    type Facts = bool;

    fn extract(&self, source: &Source<'_>) -> bool {
        const NEARBY: usize = 10;
        Lexed::of(source).iter().any(|(_, lexed)| {
            let tokens = lexed.tokens(source.text());
            let is_own_place = |index: usize| matches!(tokens.text(index), "__dirname" | "meta");
            (0..tokens.len()).any(|index| {
                tokens.text(index).trim_end_matches(['"', '\'', '`']).ends_with("package.json")
                    && (index.saturating_sub(NEARBY)..index).any(is_own_place)
            })
        })
    }
}

impl<'a> Users<'a> {
    pub(super) fn new(cx: &'a Context, packages: &'a Packages) -> Result<Self, ProbeError> {
        Ok(Self {
            cx,
            packages,
            declared: cx.slice(Packages::ID)?,
            graph: cx.all()?,
            inventory: cx.slice(TestInventory::ID)?,
        })
    }

    /// The files that get `name` from `package`, each with the line of its import.
    pub(super) fn of(&self, package: &Package, name: &str) -> Vec<(&str, Option<u32>)> {
        let described = name.strip_prefix("@types/").map(|rest| match rest.split_once("__") {
            Some((scope, rest)) => format!("@{scope}/{rest}"),
            None => rest.to_owned(),
        });
        let names_it = |edge: &&Edge| {
            edge.package.as_deref().is_some_and(|imported| imported == name || Some(imported) == described.as_deref())
        };
        let implied_in: Vec<&str> =
            frameworks::of_package(name).flat_map(|framework| framework.imported_into).copied().collect();
        let mut users = Vec::new();
        for file in self.graph.files_under(package.folder()) {
            let line = file.imports.iter().find(names_it).map(|edge| edge.line);
            if line.is_none() && !implied_in.contains(&path::extension(&file.path)) {
                continue;
            }
            let has_its_own = self
                .declared
                .declarer(&file.path, name)
                .is_some_and(|(nearest, _)| nearest.folder().len() > package.folder().len());
            if !has_its_own {
                users.push((file.path.as_str(), line));
            }
        }
        users
    }

    /// The imports below `folder` of packages whose locked versions are not known, one for each file.
    pub(super) fn unlocked_imports(&self, folder: &str) -> Vec<(&str, &Edge)> {
        let mut found = Vec::new();
        for file in self.graph.files_under(folder) {
            let is_unlocked = |edge: &&Edge| {
                let name =
                    edge.package.as_deref().filter(|_| edge.resolution == Resolution::Package && !edge.type_only);
                name.is_some_and(|name| {
                    self.declared.declarer(&file.path, name).is_none_or(|(_, dependency)| dependency.locked.is_none())
                })
            };
            found.extend(file.imports.iter().find(is_unlocked).map(|edge| (file.path.as_str(), edge)));
        }
        found
    }

    pub(super) fn readers_of_manifest(&self, package: &Package) -> Vec<String> {
        let is_own = |file: &&str| {
            self.packages.owner(file).is_some_and(|owner| self.packages.packages[owner].manifest == package.manifest)
        };
        let files = self.graph.files_under(package.folder()).iter().map(|file| file.path.as_str());
        let scripts: Vec<&str> = files.filter(|file| is_source(file)).filter(is_own).collect();
        let facts = scripts.iter().zip(self.cx.extract(&NamesOwnManifest, &scripts));
        facts.filter(|(_, names_it)| matches!(names_it, Ok(true))).map(|(file, _)| (*file).to_owned()).collect()
    }

    /// Why the dependency may bear on all of its package, if it may.
    pub(super) fn why_a_tool(&self, package: &Package, name: &str, has_no_users: bool) -> Option<&'static str> {
        let is_inert =
            frameworks::all().flat_map(|framework| framework.inert_packages).any(|start| name.starts_with(start));
        if is_inert && !self.is_in_a_test_config(package, name) {
            None
        } else if has_no_users && !self.is_imported_below(package, name) {
            Some("with no import of it, it may be a tool")
        } else {
            (name == "typescript" || self.is_run(package, name) || self.is_in_a_test_config(package, name))
                .then_some("it is run as a tool")
        }
    }

    /// Also by a package inside that declares it for itself. That shows it to be a library.
    fn is_imported_below(&self, package: &Package, name: &str) -> bool {
        let mut edges = self.graph.files_under(package.folder()).iter().flat_map(|file| &file.imports);
        edges.any(|edge| edge.package.as_deref() == Some(name) && !edge.type_only)
    }

    fn is_run(&self, package: &Package, name: &str) -> bool {
        let declarations = package.dependencies.iter().filter(|dependency| dependency.name == name);
        let commands: Vec<&str> =
            declarations.flat_map(|dependency| &dependency.commands).map(String::as_str).chain([name]).collect();
        let runs_it = |script: &String| {
            script.split([' ', '=', '&', ';', '"', '\'']).any(|word| commands.contains(&package_name(word)))
        };
        let prefix = path::child(package.folder(), "");
        let from_prefix =
            &self.packages.packages[self.packages.packages.partition_point(|other| other.manifest < prefix)..];
        from_prefix
            .iter()
            .take_while(|other| other.manifest.starts_with(&prefix))
            .flat_map(|other| other.scripts.values())
            .any(runs_it)
    }

    fn is_in_a_test_config(&self, package: &Package, name: &str) -> bool {
        let tests = || self.inventory.packages.iter().filter(|tests| path::is_inside(&tests.path, package.folder()));
        if tests().flat_map(|tests| &tests.frameworks).any(|framework| framework == name) {
            return true;
        }
        let files: BTreeSet<&str> = tests().flat_map(|tests| &tests.config_files).map(String::as_str).collect();
        let files = Vec::from_iter(files);
        configs::read_all(self.cx, &files).into_iter().zip(files).any(|(module, file)| {
            let Ok(module) = module else { return true };
            let is_it = |word: &str| package_name(word) == name;
            // A manifest's keys declare its dependencies.
            let has_telling_keys = path::file_name(file) != "package.json";
            module.strings().iter().chain(&module.imports).any(|string| is_it(string))
                || (has_telling_keys && module.settings().iter().any(|setting| is_it(setting.key)))
        })
    }
}
