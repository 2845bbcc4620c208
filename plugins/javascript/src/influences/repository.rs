//! The slices that influences are found from, arranged for looking things up.

use std::cell::OnceCell;

use probe_sdk::Language;
use probe_sdk::facts::{Edge, File, Imports};
use probe_sdk::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::frameworks::nx;
use crate::packages::slice::{Package, Packages};
use crate::project::module_path;
use crate::syntax::{is_declaration_file, is_source};
use crate::test_inventory::slice::TestInventory;

pub(crate) struct Repository<'a> {
    pub(crate) cx: &'a Context,
    pub(crate) graph: &'a Imports,
    pub(crate) packages: &'a Packages,
    pub(crate) inventory: &'a TestInventory,
    /// Every listed file, sorted.
    pub(crate) files: Vec<&'a str>,
    /// The TypeScript and JavaScript files and the components, sorted.
    pub(crate) scripts: Vec<&'a File>,
    pub(crate) tests: FxHashSet<&'a str>,
    importers: FxHashMap<&'a str, Vec<(&'a str, &'a Edge)>>,
    other_languages: Vec<&'static Language>,
    nx_projects: OnceCell<Vec<nx::Project<'a>>>,
}

impl<'a> Repository<'a> {
    pub(crate) fn new(
        cx: &'a Context,
        graph: &'a Imports,
        packages: &'a Packages,
        inventory: &'a TestInventory,
    ) -> Self {
        let mut importers: FxHashMap<&str, Vec<_>> = FxHashMap::default();
        let mut other_languages = cx.languages();
        other_languages.retain(|language| crate::project::LANGUAGES.iter().all(|own| own.name != language.name));
        // What another language imports may still be read or started by a script.
        for file in
            graph.files.iter().filter(|file| !other_languages.iter().any(|language| language.has_file(&file.path)))
        {
            for edge in &file.imports {
                for target in edge.targets() {
                    importers.entry(target).or_default().push((file.path.as_str(), edge));
                }
            }
        }
        Self {
            files: cx.files(&Select::all()),
            scripts: graph.files.iter().filter(|file| is_source(&file.path)).collect(),
            tests: inventory.packages.iter().flat_map(|package| &package.test_files).map(String::as_str).collect(),
            cx,
            graph,
            packages,
            inventory,
            importers,
            other_languages,
            nx_projects: OnceCell::new(),
        }
    }

    pub(crate) fn nx_projects(&self) -> &[nx::Project<'a>] {
        self.nx_projects.get_or_init(|| nx::projects(self.cx))
    }

    pub(crate) fn importers(&self, file: &str) -> &[(&'a str, &'a Edge)] {
        self.importers.get(file).map_or(&[], Vec::as_slice)
    }

    /// The name of the file's language, if that is one that some other probe reads.
    pub(crate) fn other_language_of(&self, file: &str) -> Option<&'static str> {
        self.other_languages.iter().find(|language| language.has_file(file)).map(|language| language.name)
    }

    /// Whether it is neither imported nor a test, so that only something else can use it.
    pub(crate) fn is_loose(&self, file: &str) -> bool {
        !self.importers.contains_key(file) && !self.tests.contains(file)
    }

    /// The listed files whose paths start with `prefix`.
    pub(crate) fn files_starting(&self, prefix: &str) -> &[&'a str] {
        let rest = &self.files[self.files.partition_point(|file| *file < prefix)..];
        &rest[..rest.partition_point(|file| file.starts_with(prefix))]
    }

    /// The scripts and components whose path is `stem` and an ending, less declaration files.
    pub(crate) fn modules(&self, stem: &str) -> Vec<&'a str> {
        let is_it = |file: &&str| {
            is_source(file)
                && !is_declaration_file(file)
                && (module_path(file) == stem || crate::project::roles::without_extension(file) == stem)
        };
        self.files_starting(&format!("{stem}.")).iter().copied().filter(is_it).collect()
    }

    pub(crate) fn files_under(&self, folder: &str) -> &[&'a str] {
        self.files_starting(&probe_sdk::path::child(folder, ""))
    }

    pub(crate) fn package_of(&self, file: &str) -> Option<&'a Package> {
        self.packages.owner(file).map(|owner| &self.packages.packages[owner])
    }

    /// The folder of the file's package, or else the root.
    pub(crate) fn home_of(&self, file: &str) -> &'a str {
        self.package_of(file).map_or("", Package::folder)
    }

    /// Whether `file` imports one of the `packages`, and not only for its types.
    pub(crate) fn loads_any(&self, file: &str, packages: &[&str]) -> bool {
        let edges = self.graph.file(file).into_iter().flat_map(|file| &file.imports);
        edges
            .filter(|edge| !edge.type_only)
            .any(|edge| packages.contains(&crate::project::package_name(&edge.specifier)))
    }

    /// The test runners' configs and setup files.
    pub(crate) fn test_configs(&self) -> FxHashSet<&'a str> {
        let packages = self.inventory.packages.iter();
        packages
            .flat_map(|package| package.config_files.iter().chain(&package.setup_files))
            .map(String::as_str)
            .collect()
    }
}
