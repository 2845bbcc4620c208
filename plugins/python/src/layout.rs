//! The repository's projects with their source roots, and pytest's configs.

use std::collections::{BTreeMap, BTreeSet};

use probe_formats::requirements::normalized;
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, path};

use crate::distributions;
use crate::frameworks::pytest;
use crate::manifest::{Manifest, PROJECT_FILES, is_requirements_file, requirements_folder};
use crate::modules::Index;

#[derive(Default)]
pub(crate) struct Layout<'a> {
    /// Every file that was read, by its path.
    pub(crate) manifests: BTreeMap<&'a str, Manifest>,
    /// By their folders.
    pub(crate) projects: BTreeMap<&'a str, Project<'a>>,
    /// The folders of the projects that have each plain source root.
    root_owners: BTreeMap<String, Vec<&'a str>>,
    /// The roots that stand for a package, each with its project's folder.
    package_roots: Vec<(Root, &'a str)>,
    /// By their folders.
    pytest_configs: BTreeMap<&'a str, pytest::Config<'a>>,
    /// One for each file that is broken. They have no scope yet.
    pub(crate) mistakes: Vec<Diagnostic>,
}

#[derive(Default)]
pub(crate) struct Project<'a> {
    pub(crate) folder: &'a str,
    /// Its manifests and then its requirements files. There is at least one.
    pub(crate) files: Vec<&'a str>,
    /// Normalised.
    pub(crate) name: Option<String>,
    pub(crate) roots: Vec<Root>,
    /// Each distribution that it requires, with the versions that its files pin.
    pub(crate) requirements: BTreeMap<String, Vec<String>>,
    /// The folders of the repository's projects that it requires, by their names.
    pub(crate) links: BTreeMap<String, &'a str>,
    /// The top-level modules of its other requirements, in lower case.
    installed: BTreeSet<String>,
    /// The repository's folders that those may add modules to, as `shop-core` adds `shop.core`.
    shared_namespaces: BTreeSet<String>,
}

impl Project<'_> {
    fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(self.folder)
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Root {
    pub(crate) folder: String,
    /// The dotted name of the package that the folder is. Empty if the folder holds top-level modules.
    pub(crate) package: String,
}

impl Root {
    pub(crate) fn new(folder: impl Into<String>) -> Self {
        Self { folder: folder.into(), package: String::new() }
    }
}

impl<'a> Layout<'a> {
    pub(crate) fn read(cx: &'a Context, index: &Index<'_>) -> Self {
        let select = Select::extensions(["txt", "in"]).or_names(PROJECT_FILES).or_names(pytest::CONFIG_FILES);
        let mut manifests = BTreeMap::new();
        let mut mistakes = Vec::new();
        for file in cx.files(&select).into_iter().filter(|file| is_manifest(file)) {
            if is_part_of_a_package(file, index) {
                continue;
            }
            let manifest = Manifest::read(cx, file).map_err(|error| mistakes.push(error.into())).unwrap_or_default();
            if let Some((line, cause)) = &manifest.mistake {
                let message =
                    format!("it cannot be parsed, so source roots or test settings may be missing; mend it: {cause}");
                mistakes.push(
                    Diagnostic::new("malformed-manifest", message)
                        .path(file)
                        .line(*line)
                        .blind(BlindSpotKind::Malformed),
                );
            }
            manifests.insert(file, manifest);
        }
        let mut pytest_configs = BTreeMap::new();
        for name in pytest::CONFIG_FILES {
            for (file, manifest) in
                manifests.iter().filter(|(file, own)| path::file_name(file) == name && own.has_pytest_settings())
            {
                pytest_configs.entry(path::parent(file)).or_insert_with(|| pytest::Config::new(file, manifest));
            }
        }
        let mut layout = Self { manifests, pytest_configs, mistakes, ..Self::default() };
        layout.add_projects(index);
        layout.link_projects(index);
        layout
    }

    fn add_projects(&mut self, index: &Index<'_>) {
        let of_projects = PROJECT_FILES
            .iter()
            .flat_map(|name| self.manifests.iter().filter(move |(file, _)| path::file_name(file) == *name));
        let of_requirements = self.manifests.iter().filter(|(file, _)| is_requirements_file(file));
        for (&file, manifest) in of_projects.chain(of_requirements) {
            let mut folder = path::parent(file);
            if is_requirements_file(file) {
                // Those of a project's docs or tests are that project's.
                let mut around = path::ancestors(folder).filter_map(|above| self.projects.get(above));
                let own = requirements_folder(file).map_or(folder, path::parent);
                folder = around
                    .find(|project| project.folder == own || project.name.is_some())
                    .map_or(own, |project| project.folder);
            }
            let project = self.projects.entry(folder).or_insert_with(|| Project { folder, ..Project::default() });
            project.files.push(file);
            project.name = project.name.take().or(manifest.name());
            for (package, relative) in manifest.roots() {
                project
                    .roots
                    .extend(path::join(folder, relative).map(|folder| Root { folder, package: package.to_owned() }));
            }
            for (name, pins) in manifest.requirements() {
                project.requirements.entry(name).or_default().extend(pins);
            }
        }
        for project in self.projects.values_mut() {
            project.roots.extend(usual_roots(project.folder, index));
            for root in &project.roots {
                if root.package.is_empty() {
                    self.root_owners.entry(root.folder.clone()).or_default().push(project.folder);
                } else {
                    self.package_roots.push((root.clone(), project.folder));
                }
            }
        }
    }

    fn link_projects(&mut self, index: &Index<'_>) {
        let mut by_name: BTreeMap<String, Vec<&'a str>> = BTreeMap::new();
        for project in self.projects.values().filter(|project| !crate::is_sample(project.files[0])) {
            by_name.entry(project.name.clone().unwrap_or_default()).or_default().push(project.folder);
        }
        let mut all_links = Vec::new();
        for project in self.projects.values() {
            let mut links = BTreeMap::new();
            for name in project.requirements.keys() {
                if let Some(&[only]) = by_name.get(name).map(Vec::as_slice) {
                    links.insert(name.clone(), only);
                }
            }
            for file in &project.files {
                for written in self.manifests[file].local_requirements() {
                    // pip counts a path from where it runs: the project's folder as a rule, or else one above it.
                    let starts =
                        path::ancestors(project.folder).take(if is_requirements_file(file) { usize::MAX } else { 1 });
                    let mut folders = starts.filter_map(|start| path::join(start, written));
                    if let Some(other) = folders.find_map(|folder| self.projects.get(folder.as_str())) {
                        links.insert(other.label().to_owned(), other.folder);
                    }
                }
            }
            all_links.push(links);
        }
        for (project, links) in self.projects.values_mut().zip(all_links) {
            let others = project.requirements.keys().filter(|name| !links.contains_key(*name));
            project.shared_namespaces = others.clone().filter_map(|name| shared_namespace(name, index)).collect();
            project.installed = others.flat_map(|name| distributions::modules_of(name)).collect();
            project.links = links;
        }
    }

    /// The projects whose folders hold `file`, the nearest first.
    pub(crate) fn around<'s>(&'s self, file: &'s str) -> impl Iterator<Item = &'s Project<'a>> {
        path::ancestors(path::parent(file)).filter_map(|folder| self.projects.get(folder))
    }

    /// The roots of any project that may have the top-level module `name`, each with its project.
    pub(crate) fn roots_with(&self, name: &str, index: &Index<'_>) -> Vec<(Root, &Project<'a>)> {
        let mut found = self.package_roots.clone();
        found.retain(|(root, _)| root.package.split(['.', '/']).next() == Some(name));
        for folder in index.top_level(name) {
            found.extend(self.root_owners.get(*folder).into_iter().flatten().map(|owner| (Root::new(*folder), *owner)));
        }
        found.into_iter().map(|(root, owner)| (root, &self.projects[owner])).collect()
    }

    /// Whether a project around `file` requires the repository's project `other`.
    pub(crate) fn is_linked(&self, file: &str, other: &Project<'_>) -> bool {
        self.around(file).any(|project| project.links.get(other.label()) == Some(&other.folder))
    }

    /// Whether a project around `file` requires a distribution from outside the repository that has this top-level module.
    pub(crate) fn is_installed(&self, file: &str, module: &str) -> bool {
        let module = module.to_lowercase();
        self.around(file).any(|project| project.installed.contains(&module))
    }

    /// Whether a project around `file` requires a distribution that may add modules to the namespace `module`.
    pub(crate) fn shares_namespace(&self, file: &str, module: &str) -> bool {
        self.around(file).any(|project| project.shared_namespaces.contains(module))
    }

    /// Whether `folder` is a source root of some project.
    pub(crate) fn is_root(&self, folder: &str) -> bool {
        self.root_owners.contains_key(folder)
    }

    /// Whether installing the nearest project makes `folder` a package. Of the project's own folder, only what has the
    /// project's name is installed.
    pub(crate) fn installs(&self, folder: &str) -> bool {
        let Some(project) = self.around(folder).next() else { return false };
        let Some(name) = &project.name else { return false };
        project.roots.iter().filter(|root| path::is_inside(folder, &root.folder)).any(|root| {
            let top = folder[root.folder.len()..].trim_start_matches('/').split('/').next().unwrap_or_default();
            let has_the_name = *name == normalized(top) || name.split('-').next() == Some(top);
            (root.folder != project.folder || has_the_name)
                && crate::test_folder(&path::child(folder, "file")).is_none()
        })
    }

    /// The config that pytest takes when it is given `file`.
    pub(crate) fn pytest_config(&self, file: &str) -> Option<&pytest::Config<'a>> {
        self.pytest_configs_above(file).next()
    }

    /// The nearest first.
    pub(crate) fn pytest_configs_above(&self, file: &str) -> impl Iterator<Item = &pytest::Config<'a>> {
        path::ancestors(path::parent(file)).filter_map(|folder| self.pytest_configs.get(folder))
    }
}

/// The first word of a distribution's name, if the repository has a folder of that name which is no package.
fn shared_namespace(distribution: &str, index: &Index<'_>) -> Option<String> {
    let (first, _) = distribution.split_once('-').filter(|_| !distributions::is_linter(distribution))?;
    let mut holders = index.top_level(first).iter();
    holders.any(|folder| index.plain_folder(&path::child(folder, first)).is_some()).then(|| first.to_owned())
}

/// The top-level modules that a distribution likely has, in lower case, with a namespace that it shares with the repository.
pub(crate) fn modules_of(distribution: &str, index: &Index<'_>) -> Vec<String> {
    let mut modules = distributions::modules_of(distribution);
    modules.extend(shared_namespace(distribution, index).filter(|namespace| !modules.contains(namespace)));
    modules
}

/// A module may well be called setup.py, and a template requirements.txt.
pub(crate) fn is_part_of_a_package(file: &str, index: &Index<'_>) -> bool {
    let folder = path::parent(file);
    let is_below_a_package =
        || path::ancestors(path::parent(folder)).any(|above| !above.is_empty() && index.is_package(above));
    (file.ends_with(".py") && index.is_package(folder)) || (is_requirements_file(file) && is_below_a_package())
}

fn is_manifest(file: &str) -> bool {
    let name = path::file_name(file);
    PROJECT_FILES.contains(&name) || pytest::CONFIG_FILES.contains(&name) || is_requirements_file(file)
}

/// The roots of the flat layout and of the src layout.
pub(crate) fn usual_roots(folder: &str, index: &Index<'_>) -> Vec<Root> {
    let src = Some(path::child(folder, "src")).filter(|src| !index.files_starting(&format!("{src}/")).is_empty());
    // With an `__init__.py`, src is a package, but some projects install from it all the same.
    let (first, last) = if src.as_ref().is_some_and(|src| index.is_package(src)) { (None, src) } else { (src, None) };
    first.into_iter().chain([folder.to_owned()]).chain(last).map(Root::new).collect()
}
