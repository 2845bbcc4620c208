//! Frameworks and libraries that load files by where they are. Their rules are not modelled, so the selection widens.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::Influence;
use probe_sdk::path;
use rustc_hash::FxHashMap;

use crate::frameworks::{self, Loading};
use crate::influences::repository::Repository;
use crate::project::module_path;
use crate::summary;
use crate::summary::strings::{Hashed, LoadedPaths};

pub(crate) fn find(repository: &Repository<'_>) -> Vec<Influence> {
    let mut loadings = FxHashMap::default();
    for framework in frameworks::all() {
        if let Some(loading) = framework.loading {
            loadings.extend(framework.packages.iter().map(|package| (*package, loading)));
        }
    }
    let mut found = whole_apps(repository, &loadings);
    loadings.retain(|_, loading| *loading != Loading::WholeApp);
    let mut users: BTreeMap<&str, &str> = BTreeMap::new();
    for file in &repository.scripts {
        let mut packages =
            file.imports.iter().filter(|edge| !edge.type_only).filter_map(|edge| edge.package.as_deref());
        users.extend(packages.find(|name| loadings.contains_key(name)).map(|name| (file.path.as_str(), name)));
    }
    let files: Vec<&str> = users.keys().copied().collect();
    for ((file, library), paths) in users.into_iter().zip(summary::read::<LoadedPaths>(repository.cx, &files)) {
        let paths = paths.unwrap_or_default();
        if loadings[library] == Loading::Specifiers {
            let stems =
                paths.relative.iter().filter_map(|relative| path::join(path::parent(file), module_path(relative)));
            let named = stems
                .flat_map(|stem| [repository.modules(&stem), repository.modules(&path::child(&stem, "index"))])
                .flatten();
            found.push(Influence::new([file], format!("loads, through {library},"), named));
        } else if paths.names_many || loadings[library] == Loading::Folders {
            let home = repository.home_of(file);
            let all = repository
                .files_under(home)
                .iter()
                .flat_map(|file| path::ancestors(path::parent(file)).take_while(|above| *above != home));
            let mut folders: BTreeSet<&str> =
                all.filter(|folder| paths.words.contains(&Hashed::new(path::file_name(folder)))).collect();
            // A glob that starts with `**` reaches into every folder.
            if folders.is_empty() || paths.words.contains(&Hashed::new("**")) {
                folders.insert(home);
            }
            let caveat =
                format!("{library} loads files by rules that probe does not model, so all that it may load counts");
            found.push(
                Influence::of_folders([file], format!("may load, through {library},"), folders).with_caveat(caveat),
            );
        }
    }
    found
}

/// Any test of a package whose framework assembles the app from its folders may run any of its files.
fn whole_apps(repository: &Repository<'_>, loadings: &FxHashMap<&str, Loading>) -> Vec<Influence> {
    let mut found = Vec::new();
    for package in &repository.packages.packages {
        let installed = package.dependencies.iter().filter(|dependency| dependency.workspace.is_none());
        let Some(name) = installed
            .map(|dependency| dependency.name.as_str())
            .find(|name| loadings.get(name) == Some(&Loading::WholeApp))
        else {
            continue;
        };
        let is_its_test = |file: &&str| repository.tests.contains(file) && repository.home_of(file) == package.folder();
        let tests = repository.files_under(package.folder()).iter().copied().filter(is_its_test);
        let caveat = format!(
            "{name} loads files by conventions that probe does not model, so all tests of {} are selected",
            package.label()
        );
        found.push(
            Influence::of_folders(tests, format!("may, through {name}, run"), [package.folder()]).with_caveat(caveat),
        );
    }
    found
}
