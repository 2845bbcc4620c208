//! A module of a package that nothing is seen to load is a question: a library may load it by its name, as Django's do.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Edge, Imports, Influence, Suite};
use probe_sdk::path;
use rustc_hash::FxHashSet;

use crate::resolver::Repository;
use crate::suites::all_tests;

const CAVEAT: &str = "nothing imports a module of a package, so a library may load it by a convention";

/// The tests of its project may load each such module. `known` are the other influences.
pub(crate) fn modules(
    repository: &Repository<'_>,
    graph: &Imports,
    suites: &[Suite],
    known: &[Influence],
) -> Vec<Influence> {
    let run: FxHashSet<&str> =
        suites.iter().flat_map(|suite| suite.tests.iter().chain(&suite.setup_files)).map(String::as_str).collect();
    let certain = known.iter().filter(|influence| !influence.is_guess).flat_map(|influence| &influence.files);
    let explained: FxHashSet<&str> = certain.map(String::as_str).collect();
    let is_in_question = |file: &str| {
        let is_in_a_package = || path::ancestors(path::parent(file)).any(|folder| repository.index.is_package(folder));
        let is_a_program =
            repository.file(file).is_none_or(|own| own.syntax.is_script) || file.ends_with("/__main__.py");
        let is_for_tests = run.contains(file) || crate::test_folder(file).is_some() || crate::is_sample(file);
        file.ends_with(".py") && !is_a_program && !is_for_tests && !explained.contains(file) && is_in_a_package()
    };
    let files = graph.files.iter().map(|file| file.path.as_str());
    let (questions, mut pending): (Vec<&str>, Vec<&str>) = files.partition(|file| is_in_question(file));
    let mut reached: FxHashSet<&str> = pending.iter().copied().collect();
    while let Some(file) = pending.pop() {
        // An import for types alone loads nothing.
        let edges = graph.file(file).into_iter().flat_map(|file| &file.imports).filter(|edge| !edge.type_only);
        pending.extend(edges.flat_map(Edge::targets).filter(|target| reached.insert(target)));
    }
    let unexplained = questions.into_iter().filter(|file| !reached.contains(file));
    let influences = of_project_tests(repository, &all_tests(suites), "may load", unexplained);
    influences.into_iter().map(|influence| influence.with_caveat(CAVEAT).loading()).collect()
}

/// The tests of each project stand in `relation` to those of `files` that are in it.
pub(crate) fn of_project_tests<'a>(
    repository: &Repository<'_>,
    tests: &BTreeSet<&str>,
    relation: &str,
    files: impl IntoIterator<Item = &'a str>,
) -> Vec<Influence> {
    let with_tests: FxHashSet<&str> = tests.iter().flat_map(|test| path::ancestors(path::parent(test))).collect();
    let mut by_project: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in files {
        // The tests of a project that has none are those of the one around it.
        let mut projects = repository.layout.around(file).map(|project| project.folder).peekable();
        let outside_any = projects.peek().is_none().then_some("");
        if let Some(folder) = projects.find(|folder| with_tests.contains(folder)).or(outside_any) {
            by_project.entry(folder).or_default().push(file);
        }
    }
    let influence = |(folder, files): (&str, Vec<&str>)| {
        let prefix = path::child(folder, "");
        let own_tests = tests.range(prefix.as_str()..).take_while(|test| test.starts_with(&prefix));
        Influence::new(own_tests.copied(), relation, files)
    };
    by_project.into_iter().map(influence).collect()
}
