//! The files that a running app is made of: its own, and those of the packages of the repository that it needs.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use probe_sdk::facts::Influence;
use probe_sdk::{Select, path};

use crate::frameworks::{self, runners};
use crate::influences::repository::Repository;
use crate::packages::slice::{DependencyKind, Package};
use crate::project::roles;

/// Markdown in these is what an app shows. Any other is inert.
const CONTENT_FOLDERS: [&str; 8] = ["app", "blog", "content", "docs", "pages", "posts", "routes", "src"];

#[derive(Default)]
pub(crate) struct App<'a> {
    folders: BTreeSet<&'a str>,
    pub(crate) files: BTreeSet<&'a str>,
    content: BTreeSet<&'a str>,
    /// The folders of the packages that have been added.
    packages: BTreeSet<&'a str>,
}

impl<'a> App<'a> {
    /// Adds all in `folder` but tests and their helpers, and the packages that it depends on.
    pub(crate) fn add(&mut self, repository: &Repository<'a>, folder: &'a str) {
        self.packages.insert(folder);
        for &file in repository.files_under(folder) {
            let inner = &file[path::child(folder, "").len()..];
            let top = inner.split_once('/').map(|(top, _)| &file[..file.len() - inner.len() + top.len()]);
            if matches!(path::extension(file), "md" | "markdown") {
                let is_shown = top.is_some_and(|top| CONTENT_FOLDERS.contains(&path::file_name(top)));
                self.content.extend((is_shown && path::file_name(file) != "README.md").then_some(file));
            }
            match top {
                Some(top) if !is_for_tests(path::file_name(top)) => _ = self.folders.insert(top),
                _ if serves_tests(repository, file) => {}
                _ => _ = self.files.insert(file),
            }
        }
        let package =
            repository.package_of(&path::child(folder, "package.json")).filter(|package| package.folder() == folder);
        let mut pending: Vec<&Package> = package.map(|package| needs(repository, package, true)).unwrap_or_default();
        while let Some(package) = pending.pop() {
            if self.packages.insert(package.folder()) {
                self.add_library(repository, package);
                pending.extend(needs(repository, package, false));
            }
        }
    }

    /// A package's test folders, and the packages inside it, are no part of what others get from it.
    fn add_library(&mut self, repository: &Repository<'a>, package: &'a Package) {
        let inside = repository
            .packages
            .packages
            .iter()
            .filter(|other| !other.owns_no_files && path::is_inside(other.folder(), package.folder()));
        let mixed: BTreeSet<&str> = inside.flat_map(|other| path::ancestors(other.folder())).collect();
        for &file in repository.files_under(package.folder()) {
            let inner = &file[path::child(package.folder(), "").len()..];
            if inner.split_once('/').is_some_and(|(top, _)| is_for_tests(top))
                || repository.home_of(file) != package.folder()
            {
                continue;
            }
            match path::ancestors(path::parent(file)).take_while(|above| !mixed.contains(above)).last() {
                Some(folder) => _ = self.folders.insert(folder),
                None if serves_tests(repository, file) => {}
                None => _ = self.files.insert(file),
            }
        }
    }

    pub(crate) fn influences(&self, tests: &[&str], relation: &str, caveat: Option<&str>) -> [Influence; 2] {
        let mut code = Influence::of_folders(tests.iter().copied(), relation, self.folders.iter().copied()).guess();
        code.files = self.files.iter().map(|file| (*file).to_owned()).collect();
        code.caveat = caveat.map(str::to_owned);
        [code, Influence::new(tests.iter().copied(), relation, self.content.iter().copied())]
    }
}

fn is_for_tests(folder_name: &str) -> bool {
    static OF_BROWSER_RUNNERS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        frameworks::every(|framework| match &framework.runner {
            Some(runner) if runner.drives_a_browser => framework.support_folders,
            _ => &[],
        })
    });
    roles::is_in_test_folder(&format!("{folder_name}/file")) || OF_BROWSER_RUNNERS.contains(&folder_name)
}

/// As `jest.config.js` and `vitest.setup.ts` are.
fn is_named_after_a_runner(file: &str) -> bool {
    let first_word = path::file_name(file).split('.').next();
    runners()
        .any(|runner| Some(runner.name) == first_word && Select::names(runner.configs.iter().copied()).matches(file))
}

/// Whether it is a test, a snapshot, a runner's config, or a helper that tests import. A manifest is judged by its fields.
fn serves_tests(repository: &Repository<'_>, file: &str) -> bool {
    let is_imported_by_a_test =
        || repository.importers(file).iter().any(|(importer, _)| repository.tests.contains(importer));
    let name = path::file_name(file);
    repository.tests.contains(file)
        || !roles::snapshot_owners(file).is_empty()
        || name.starts_with("package.json")
        || is_named_after_a_runner(file)
        || repository.packages.packages.iter().any(|package| package.lockfile.as_deref() == Some(file))
        || name == "pnpm-workspace.yaml"
        || (path::parent(file).split('/').any(is_for_tests) && is_imported_by_a_test())
}

fn needs<'a>(repository: &Repository<'a>, package: &Package, with_development: bool) -> Vec<&'a Package> {
    let dependencies = package
        .dependencies
        .iter()
        .filter(|dependency| with_development || dependency.kind != DependencyKind::Development);
    let folders = dependencies.filter_map(|dependency| dependency.workspace.as_deref());
    folders.filter_map(|folder| repository.package_of(&path::child(path::unshown(folder), "package.json"))).collect()
}
