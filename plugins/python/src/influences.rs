//! What Python files depend on without an import.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use probe_sdk::facts::{EdgeKind, Imports, Influence, Resolution, Suite};
use probe_sdk::path;
use probe_sdk::prelude::*;
use rustc_hash::FxHashSet;

use crate::frameworks::{self, pytest};
use crate::resolver::Repository;
use crate::suites::{self, all_tests};
use crate::{mentions, unexplained};

const MAY_BE_OWN: &str = "an import that is taken for another module may mean one of the repository's; set `roots` in [probes.python-imports]";

pub(crate) fn find(cx: &Context, repository: &Repository<'_>, graph: &Imports, suites: &[Suite]) -> Vec<Influence> {
    let tests = all_tests(suites);
    let mut found = packages_of_modules(repository);
    found.extend(mentions::in_strings(cx, repository));
    found.extend(mentions::in_doctests(cx, repository, &tests));
    found.extend(mentions::entry_points(repository));
    found.extend(unresolved_by_name(repository, graph));
    found.extend(neighbours_of_the_same_name(repository, graph));
    found.extend(loose_among_tests(repository, graph, suites));
    for framework in &frameworks::ALL {
        found.extend((framework.influences)(repository, graph, &tests));
    }
    found.extend(doubted(repository, graph));
    found.extend(unexplained::modules(repository, graph, suites, &found));
    found.retain(|influence| !influence.dependents.is_empty() && !influence.files.is_empty());
    found
}

/// A module cannot load without the packages around it, whether it is imported, run or collected as a test.
fn packages_of_modules(repository: &Repository<'_>) -> Vec<Influence> {
    let mut by_package: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for &file in repository.index.files.iter().filter(|file| file.ends_with(".py")) {
        let packages = path::ancestors(path::parent(file)).filter_map(|folder| repository.index.module(folder));
        let mut sources = packages.filter(|module| module.is_package).filter_map(|package| package.source);
        if let Some(package) = sources.find(|source| *source != file) {
            by_package.entry(package).or_default().push(file);
        }
    }
    by_package.into_iter().map(|(package, files)| Influence::new(files, "is in the package of", [package])).collect()
}

/// An import of a package that no manifest requires may be one of the repository's, by a path that only the run knows.
fn unresolved_by_name(repository: &Repository<'_>, graph: &Imports) -> Vec<Influence> {
    let layout = repository.layout;
    let mut importers: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in &graph.files {
        let names = file
            .imports
            .iter()
            .filter(|edge| edge.resolution == Resolution::Package)
            .filter_map(|edge| edge.package.as_deref());
        for name in
            names.filter(|name| !layout.is_installed(&file.path, name) && !layout.shares_namespace(&file.path, name))
        {
            importers.entry(name).or_default().push(&file.path);
        }
    }
    let mut found = Vec::new();
    for (name, importers) in importers {
        let mut files = Vec::new();
        for stem in repository.index.top_level(name).iter().map(|folder| path::child(folder, name)) {
            files.extend(repository.index.sources_of(&stem));
        }
        found.push(
            Influence::new(importers.iter().copied(), format!("imports `{name}`, which may be"), files)
                .with_caveat(MAY_BE_OWN),
        );
        // Python 2, and a script that is run from its folder, find a neighbour even inside a package.
        for importer in importers {
            let neighbour =
                repository.index.module(&path::child(path::parent(importer), name)).and_then(|module| module.source);
            found.push(
                Influence::new(
                    [importer],
                    format!("imports `{name}`, which may be"),
                    neighbour.filter(|file| *file != importer),
                )
                .guess(),
            );
        }
    }
    found
}

/// An import whose target lacks a name that it takes may mean any other module of that dotted name.
fn doubted(repository: &Repository<'_>, graph: &Imports) -> Vec<Influence> {
    let mut importers: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in &graph.files {
        for edge in file.imports.iter().filter(|edge| edge.is_doubted) {
            importers.entry(&edge.specifier).or_default().push(&file.path);
        }
    }
    let influence = |(name, importers): (&str, Vec<&str>)| {
        let modules = repository.index.namesakes(&Vec::from_iter(name.split('.')));
        let files = modules.into_iter().filter_map(|module| module.source);
        Influence::new(importers, format!("imports `{name}`, which may be"), files).with_caveat(MAY_BE_OWN)
    };
    importers.into_iter().map(influence).collect()
}

/// A file outside any package may be run from its own folder, and then finds its neighbours before any root's modules.
fn neighbours_of_the_same_name(repository: &Repository<'_>, graph: &Imports) -> Vec<Influence> {
    let mut found = Vec::new();
    for file in graph.files.iter().filter(|file| repository.index.plain_folder(path::parent(&file.path)).is_some()) {
        let resolver = LazyCell::new(|| repository.resolver(&file.path));
        let mut neighbours = Vec::new();
        for edge in file.imports.iter().filter(|edge| edge.target.is_some() && edge.kind == EdgeKind::Import) {
            let parts: Vec<&str> = edge.specifier.split('.').collect();
            if repository.index.top_level(parts[0]).len() > 1 {
                let neighbour = resolver.beside(&parts).and_then(|walk| walk.end()?.source);
                neighbours.extend(neighbour.filter(|neighbour| !edge.targets().any(|target| target == *neighbour)));
            }
        }
        found.push(Influence::new([&file.path], "has an import that may be", neighbours).guess());
    }
    found
}

/// A file among the tests that none of them imports is there to be loaded in some other way.
fn loose_among_tests(repository: &Repository<'_>, graph: &Imports, suites: &[Suite]) -> Vec<Influence> {
    let tests = all_tests(suites);
    let reached = suites::loaded_by(suites, graph);
    let sorted = Vec::from_iter(tests.iter().copied());
    let tests_under = |folder: &str| {
        let prefix = path::child(folder, "");
        let rest = &sorted[sorted.partition_point(|test| *test < prefix.as_str())..];
        rest[..rest.partition_point(|test| test.starts_with(&prefix))].to_vec()
    };
    let with_tests: FxHashSet<&str> = tests.iter().flat_map(|test| path::ancestors(path::parent(test))).collect();
    let mut by_folder: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for &file in repository.index.files.iter().filter(|file| !reached.contains(*file)) {
        let Some(outermost) = crate::test_folder(file) else { continue };
        // The packages of the tests themselves are known to load.
        if !(file.ends_with("/__init__.py") && with_tests.contains(path::parent(file))) {
            let nearest = path::ancestors(path::parent(file)).find(|folder| with_tests.contains(folder));
            by_folder
                .entry(nearest.filter(|folder| folder.len() > outermost.len()).unwrap_or(outermost))
                .or_default()
                .push(file);
        }
    }
    by_folder
        .into_iter()
        .map(|(folder, files)| Influence::new(tests_under(folder), "may load", files).guess())
        .collect()
}

pub(crate) fn servers(graph: &Imports, suites: &[Suite]) -> Vec<String> {
    let tests = all_tests(suites);
    let is_for_tests =
        |file: &str| tests.contains(file) || crate::test_folder(file).is_some() || file.ends_with(pytest::CONFTEST);
    let serving = graph.files.iter().filter(|file| !is_for_tests(&file.path) && frameworks::may_serve(file));
    serving.map(|file| file.path.to_string()).collect()
}
