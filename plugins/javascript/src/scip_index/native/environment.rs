//! What all the documents of a project depend on, beside the repository's globals: the options and the packages.

use std::collections::BTreeMap;

use probe_sdk::{Digest, Hasher, path};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value};

use super::imports::PackageImports;
use super::modules::{ModuleId, Modules, Target};
use super::options;
use crate::scip_index::installed::is_installed;
use crate::scip_index::scope::Scope;

/// A folder and a specifier. The compiler takes one resolution for each.
pub(super) type Request<'a> = (&'a str, &'a str);

pub(super) struct Environment<'a> {
    pub(super) scope: &'a Scope<'a>,
    /// The files to index.
    pub(super) files: Vec<ModuleId>,
    /// Every module that they can see, sorted.
    pub(super) visible: Vec<ModuleId>,
    pub(super) options: Map<String, Value>,
    /// Where the specifiers lead that the options make every file import.
    pub(super) implicit: BTreeMap<String, Target>,
    /// The choice made where files of one folder resolve a specifier differently.
    pub(super) disputed: BTreeMap<Request<'a>, &'a Target>,
    /// Empty if nothing is installed.
    pub(super) imports: PackageImports<'a>,
    pub(super) digest: Digest,
}

impl<'a> Environment<'a> {
    pub(super) fn new(scope: &'a Scope<'a>, modules: &'a Modules<'a>, disputes: &Disputes<'a>) -> Self {
        let ids = |files: &mut dyn Iterator<Item = &String>| files.filter_map(|file| modules.id(file)).collect();
        let mut environment = Self {
            scope,
            files: ids(&mut scope.files.iter()),
            visible: ids(&mut scope.visible.iter()),
            options: options::for_compiler(&scope.options),
            implicit: modules.targets_of(&scope.implicit),
            disputed: BTreeMap::new(),
            imports: PackageImports::default(),
            digest: scope.installed.digest,
        };
        environment.settle(disputes, modules);
        environment.remove_own_types();

        let mut hasher = Hasher::new();
        hasher.add(&scope.options.folder).add(Value::Object(environment.options.clone()).to_string());
        for (specifier, target) in &environment.implicit {
            hasher.add(specifier).add(target.label(&modules.all));
        }
        for ((folder, specifier), target) in &environment.disputed {
            hasher.add(folder).add(specifier).add(target.label(&modules.all));
        }
        if !scope.installed.mounts.is_empty() {
            hasher.add(scope.installed.digest);
            environment.imports = environment.package_imports(modules);
            environment.imports.digest_into(&mut hasher);
        }
        Self { digest: hasher.finish(), ..environment }
    }

    /// The modules that a file can come to import although its own specifiers do not lead there.
    pub(super) fn imposed_modules(&self) -> impl Iterator<Item = ModuleId> {
        self.implicit.values().chain(self.disputed.values().copied()).filter_map(Target::module)
    }

    pub(super) fn sees(&self, module: ModuleId) -> bool {
        self.visible.binary_search(&module).is_ok()
    }

    /// The project's own files have their way.
    fn settle(&mut self, disputes: &Disputes<'a>, modules: &'a Modules<'a>) {
        for (&(folder, specifier), parties) in &disputes.0 {
            let mut visible: Vec<ModuleId> = parties.iter().copied().filter(|&party| self.sees(party)).collect();
            visible.sort_by_key(|party| self.files.binary_search(party).is_err());
            let targets: Vec<&Target> = visible.iter().map(|&party| &modules.all[party].targets[specifier]).collect();
            if targets.iter().any(|target| *target != targets[0]) {
                self.disputed.insert((folder, specifier), targets[0]);
            }
        }
    }

    /// Those of `types` that are the repository's own files are in the program already. Through a link in
    /// node_modules, the compiler would load them a second time.
    fn remove_own_types(&mut self) {
        let is_own = |name: &str| matches!(self.implicit.get(name), Some(Target::Module(_)));
        if let Some(Value::Array(types)) = self.options.get_mut("types") {
            types.retain(|name| !name.as_str().is_some_and(is_own));
        }
    }

    fn package_imports(&self, modules: &'a Modules<'a>) -> PackageImports<'a> {
        let scope = self.scope;
        let mut implicit = scope.implicit.packages.iter().map(|package| package.specifier.as_str());
        let jsx_runtime = implicit.find(|specifier| specifier.ends_with("/jsx-runtime"));
        let mut imports = PackageImports::default();
        for &id in &self.visible {
            imports.add(&modules.all[id], &scope.installed.mounts, jsx_runtime);
        }
        imports.installed_files.extend(scope.ambient.iter().map(String::as_str).filter(|file| is_installed(file)));
        imports
    }
}

/// The requests that lead to different places for different files, each with all the files that make it.
/// That happens where the files of a folder belong to projects with different aliases.
pub(super) struct Disputes<'a>(BTreeMap<Request<'a>, Vec<ModuleId>>);

impl<'a> Disputes<'a> {
    pub(super) fn find(modules: &'a Modules<'a>) -> Self {
        let requests = || {
            modules.all.iter().enumerate().flat_map(|(id, module)| {
                let folder = path::parent(module.path);
                module.targets.iter().map(move |(specifier, target)| (id, (folder, specifier.as_str()), target))
            })
        };
        let mut first_targets: FxHashMap<Request<'_>, &Target> = FxHashMap::default();
        let mut disputed = FxHashSet::default();
        for (_, request, target) in requests() {
            if *first_targets.entry(request).or_insert(target) != target {
                disputed.insert(request);
            }
        }
        let mut parties: BTreeMap<Request<'_>, Vec<ModuleId>> = BTreeMap::new();
        for (id, request, _) in requests().filter(|(_, request, _)| disputed.contains(request)) {
            parties.entry(request).or_default().push(id);
        }
        Self(parties)
    }
}
