//! The test files of pytest and unittest, each with what loads before it.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Edge, Imports, Suite};
use probe_sdk::path;
use probe_sdk::prelude::*;
use rustc_hash::FxHashSet;

use crate::layout::Project;
use crate::manifest::{PROJECT_FILES, entry_point_module};
use crate::pytest::{Collection, Config};
use crate::resolver::Repository;
use crate::syntax::Form;

pub(crate) const RUNNERS: [&str; 2] = ["pytest", "unittest"];

/// A test's runner, config and setup files.
type RunWith<'a> = (Option<&'a str>, Option<&'a str>, Vec<&'a str>);

pub(crate) fn find(cx: &Context, repository: &Repository<'_>) -> Vec<Suite> {
    let mut by_config: BTreeMap<&str, Pytest<'_>> = BTreeMap::new();
    let mut groups: BTreeMap<RunWith<'_>, Vec<&str>> = BTreeMap::new();
    let plugins = plugins(repository);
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
            let runner = is_found.then_some(RUNNERS[0]);
            let config_file = Some(config.file).filter(|file| !file.is_empty());
            let setup = [pytest.setup_files(repository, file, &plugins), django_settings(repository, file)].concat();
            groups.entry((runner, config_file, setup)).or_default().push(file);
            break;
        }
        if syntax.is_some_and(|syntax| syntax.has_test_case) && path::file_name(file).starts_with("test") {
            groups.entry((Some(RUNNERS[1]), None, django_settings(repository, file))).or_default().push(file);
        }
    }
    let mut suites = Vec::new();
    for ((runner, config, setup), tests) in groups {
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

/// One config of pytest, or its defaults.
struct Pytest<'a> {
    collection: Collection<'a>,
    /// The plugins and the Django settings that the config names.
    named_files: Vec<&'a str>,
}

impl<'a> Pytest<'a> {
    fn new(repository: &'a Repository<'a>, config: &Config<'a>, files: &[&str]) -> Self {
        let modules =
            [config.option_values("-p"), config.option_values("--ds"), config.setting("DJANGO_SETTINGS_MODULE")];
        let resolver = repository.resolver(config.file);
        Self {
            collection: Collection::new(repository, config, files),
            named_files: modules.concat().into_iter().filter_map(|module| resolver.file_of(module)).collect(),
        }
    }

    /// A conftest.py above the config counts too, since pytest may be run from further up.
    fn setup_files(
        &self,
        repository: &'a Repository<'a>,
        test: &str,
        plugins: &[(&Project<'_>, &'a str)],
    ) -> Vec<&'a str> {
        let conftests = repository.conftests_above(test);
        let is_installed =
            |project: &Project<'_>| path::is_inside(test, project.folder) || repository.layout.is_linked(test, project);
        let plugins = plugins.iter().filter(|(project, _)| is_installed(project)).map(|(_, file)| *file);
        conftests.map(|file| file.path).chain(self.named_files.iter().copied()).chain(plugins).collect()
    }
}

/// The files that pytest loads wherever their project is installed.
fn plugins<'a>(repository: &'a Repository<'a>) -> Vec<(&'a Project<'a>, &'a str)> {
    let mut found = Vec::new();
    for project in repository.layout.projects.values() {
        for manifest in &project.files {
            let targets = repository.layout.manifests[manifest]
                .strings(&["project/entry-points/pytest11/*", "tool/poetry/plugins/pytest11/*"]);
            let files = targets
                .into_iter()
                .filter_map(|target| repository.resolver(manifest).file_of(entry_point_module(target)));
            found.extend(files.map(|file| (project, file)));
        }
    }
    found
}

/// The settings that the nearest manage.py, or a script that runs the tests, gives Django.
fn django_settings<'a>(repository: &'a Repository<'a>, test: &str) -> Vec<&'a str> {
    let in_folder =
        |folder: &str| ["manage.py", "runtests.py"].iter().find_map(|name| repository.file(&path::child(folder, name)));
    let Some(script) = path::ancestors(path::parent(test)).find_map(in_folder) else { return Vec::new() };
    let settings = script.syntax.imports.iter().filter(|import| import.form == Form::Settings);
    settings.filter_map(|import| repository.resolver(script.path).file_of(&import.module)).collect()
}
