//! The test files of pytest and unittest, each with what loads before it.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Edge, Imports, Suite};
use probe_sdk::path;
use probe_sdk::prelude::*;
use rustc_hash::FxHashSet;

use crate::frameworks::django;
use crate::frameworks::pytest::{self, Config, Pytest};
use crate::manifest::PROJECT_FILES;
use crate::resolver::Repository;

pub(crate) const UNITTEST: &str = "unittest";
pub(crate) const RUNNERS: [&str; 2] = [pytest::RUNNER, UNITTEST];

/// The tests that agree on this make one suite.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RunWith<'a> {
    runner: Option<&'a str>,
    config: Option<&'a str>,
    setup: Vec<&'a str>,
}

pub(crate) fn find(cx: &Context, repository: &Repository<'_>) -> Vec<Suite> {
    let mut by_config: BTreeMap<&str, Pytest<'_>> = BTreeMap::new();
    let mut groups: BTreeMap<RunWith<'_>, Vec<&str>> = BTreeMap::new();
    let plugins = pytest::plugins(repository);
    let defaults = Config::default();
    let files = cx.files(&Select::all());
    let modules =
        repository.files.iter().filter(|file| file.path.ends_with(".py")).map(|file| (file.path, Some(&file.syntax)));
    let others = files.iter().filter(|file| !crate::PYTHON.has_file(file)).map(|file| (*file, None));
    for (file, syntax) in modules.chain(others) {
        // pytest takes the nearest config when it is given the file, and an outer one when it is run further up.
        let configs = repository.layout.pytest_configs_above(file);
        let configs = configs.chain(repository.layout.pytest_config(file).is_none().then_some(&defaults));
        for (position, config) in configs.enumerate() {
            let pytest = by_config.entry(config.file).or_insert_with(|| Pytest::new(repository, config, &files));
            let is_test = match syntax {
                Some(syntax) => pytest.collection.is_test(file, syntax),
                None => {
                    pytest.collection.is_document(file) && cx.read_text(file).is_ok_and(|text| text.contains(">>> "))
                }
            };
            if !is_test {
                continue;
            }
            let is_found = pytest.collection.finds(file);
            if position > 0 && !is_found {
                continue;
            }
            // A test that a plain `pytest` leaves out may be run by some other command.
            let runner = is_found.then_some(pytest::RUNNER);
            let config_file = Some(config.file).filter(|file| !file.is_empty());
            let setup = [pytest.setup_files(file, &plugins), django::settings_of_launcher(repository, file)].concat();
            groups.entry(RunWith { runner, config: config_file, setup }).or_default().push(file);
            break;
        }
        if syntax.is_some_and(|syntax| syntax.has_test_case) && path::file_name(file).starts_with("test") {
            let setup = django::settings_of_launcher(repository, file);
            groups.entry(RunWith { runner: Some(UNITTEST), config: None, setup }).or_default().push(file);
        }
    }
    let mut suites = Vec::new();
    for (RunWith { runner, config, setup }, tests) in groups {
        let mut suite = Suite::new(runner, tests);
        // A manifest holds much else, so a change to one is compared key by key.
        suite.config_files = config
            .filter(|file| !PROJECT_FILES.contains(&path::file_name(file)))
            .map(str::to_owned)
            .into_iter()
            .collect();
        suite.setup_files = BTreeSet::from_iter(setup).into_iter().map(str::to_owned).collect();
        suites.push(suite);
    }
    suites
}

pub(crate) fn all_tests(suites: &[Suite]) -> BTreeSet<&str> {
    suites.iter().flat_map(|suite| &suite.tests).map(String::as_str).collect()
}

/// The tests, their setup files, and all that those import.
pub(crate) fn loaded_by<'a>(suites: &'a [Suite], graph: &'a Imports) -> FxHashSet<&'a str> {
    let mut pending: Vec<&str> =
        suites.iter().flat_map(|suite| suite.tests.iter().chain(&suite.setup_files)).map(String::as_str).collect();
    let mut reached: FxHashSet<&str> = pending.iter().copied().collect();
    while let Some(file) = pending.pop() {
        let targets = graph.file(file).into_iter().flat_map(|file| &file.imports).flat_map(Edge::targets);
        pending.extend(targets.filter(|target| reached.insert(target)));
    }
    reached
}
