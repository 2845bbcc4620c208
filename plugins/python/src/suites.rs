//! The test files of pytest and unittest, each with what loads before it.

use std::collections::{BTreeMap, BTreeSet};

use globset::{GlobBuilder, GlobSet};
use probe_sdk::facts::{Edge, Imports, Suite};
use probe_sdk::path;
use probe_sdk::prelude::*;
use rustc_hash::FxHashSet;

use crate::layout::Project;
use crate::manifest::{Manifest, PROJECT_FILES, entry_point_module};
use crate::resolver::Repository;
use crate::syntax::{Form, Syntax};

pub(crate) const RUNNERS: [&str; 2] = ["pytest", "unittest"];
const DEFAULT_NAMES: [&str; 2] = ["test_*.py", "*_test.py"];
const DEFAULT_SKIPPED_FOLDERS: [&str; 8] = ["*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv"];

/// A test's runner, config and setup files.
type RunWith<'a> = (Option<&'a str>, Option<&'a str>, Vec<&'a str>);

pub(crate) fn find(cx: &Context, repository: &Repository<'_>) -> Vec<Suite> {
    let mut by_config: BTreeMap<Option<&str>, Pytest<'_>> = BTreeMap::new();
    let mut groups: BTreeMap<RunWith<'_>, Vec<&str>> = BTreeMap::new();
    let plugins = plugins(repository);
    let modules =
        repository.files.iter().filter(|file| file.path.ends_with(".py")).map(|file| (file.path, Some(&file.syntax)));
    let documents = cx.files(&Select::extensions(["md", "rst", "txt"])).into_iter().map(|file| (file, None));
    for (file, syntax) in modules.chain(documents) {
        let config = repository.layout.pytest_config(file);
        let config_file = config.map(|(file, _)| file);
        let pytest = by_config.entry(config_file).or_insert_with(|| Pytest::new(repository, config));
        let is_test = match syntax {
            Some(syntax) => pytest.is_test(file, syntax),
            None => {
                ends_in_a_match(&pytest.documents, file) && cx.read_text(file).is_ok_and(|text| text.contains(">>> "))
            }
        };
        if is_test {
            // A test that a plain `pytest` leaves out may be run by some other command.
            let runner = pytest.searches_for(repository, file).then_some(RUNNERS[0]);
            let setup = [pytest.setup_files(repository, file, &plugins), django_settings(repository, file)].concat();
            groups.entry((runner, config_file, setup)).or_default().push(file);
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
        suite.is_secondary = true;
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
    /// The config's folder.
    rootdir: &'a str,
    names: GlobSet,
    runs_doctests: bool,
    /// The text files whose doctests it runs.
    documents: GlobSet,
    /// Empty if it searches everywhere.
    test_paths: GlobSet,
    skipped_folders: GlobSet,
    ignored_paths: GlobSet,
    /// The plugins and the Django settings that the config names.
    named_files: Vec<&'a str>,
}

impl<'a> Pytest<'a> {
    fn new(repository: &'a Repository<'a>, config: Option<(&'a str, &Manifest)>) -> Self {
        let (file, rootdir) = config.map_or(("", ""), |(file, _)| (file, path::parent(file)));
        let setting = |name: &str| config.map(|(_, settings)| settings.pytest(name)).unwrap_or_default();
        let or_default = |name: &str, default: &[&str]| {
            let given = setting(name);
            globs(if given.is_empty() { default } else { &given })
        };
        let from_rootdir =
            |paths: Vec<&str>| globs(&Vec::from_iter(paths.into_iter().filter_map(|own| path::join(rootdir, own))));
        let options = setting("addopts");
        let modules =
            [option_values(&options, "-p"), option_values(&options, "--ds"), setting("DJANGO_SETTINGS_MODULE")];
        let (resolver, below) = (repository.resolver(file), repository.index.files_starting(&path::child(rootdir, "")));
        Self {
            rootdir,
            names: or_default("python_files", &DEFAULT_NAMES),
            runs_doctests: options.contains(&"--doctest-modules"),
            documents: globs(&[option_values(&options, "--doctest-glob"), vec!["test*.txt"]].concat()),
            // If they match nothing, pytest searches everywhere.
            test_paths: Some(from_rootdir(setting("testpaths")))
                .filter(|paths| below.iter().any(|file| path::ancestors(file).any(|place| paths.is_match(place))))
                .unwrap_or_default(),
            skipped_folders: or_default("norecursedirs", &DEFAULT_SKIPPED_FOLDERS),
            ignored_paths: from_rootdir(
                [option_values(&options, "--ignore"), option_values(&options, "--ignore-glob")].concat(),
            ),
            named_files: modules.concat().into_iter().filter_map(|module| resolver.file_of(module)).collect(),
        }
    }

    fn is_test(&self, file: &str, syntax: &Syntax) -> bool {
        (ends_in_a_match(&self.names, file) && !matches!(path::file_name(file), "conftest.py" | "setup.py"))
            || (self.runs_doctests && syntax.has_doctests)
    }

    /// Whether `pytest` finds the test when it is run without arguments, in the folder of the test's project or its config.
    fn searches_for(&self, repository: &Repository<'_>, test: &str) -> bool {
        let project = repository.layout.around(test).next().map_or("", |project| project.folder);
        let is_nested = project.len() > self.rootdir.len();
        let named = path::ancestors(test).find(|place| self.test_paths.is_match(place));
        let start = named.unwrap_or(if is_nested { project } else { self.rootdir });
        let mut below_start = path::ancestors(path::parent(test)).take_while(|folder| folder.len() > start.len());
        (named.is_some() || is_nested || self.test_paths.is_empty())
            && !below_start.any(|folder| ends_in_a_match(&self.skipped_folders, folder))
            && !path::ancestors(test).any(|place| self.ignored_paths.is_match(place))
    }

    /// A conftest.py above the config counts too, since pytest may be run from further up.
    fn setup_files(
        &self,
        repository: &'a Repository<'a>,
        test: &str,
        plugins: &[(&Project<'_>, &'a str)],
    ) -> Vec<&'a str> {
        let conftests = path::ancestors(path::parent(test))
            .filter_map(|folder| repository.file(&path::child(folder, "conftest.py")));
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

/// The values of `--flag=value`, `--flag value` and `-fvalue`.
fn option_values<'a>(words: &[&'a str], flag: &str) -> Vec<&'a str> {
    let value = |(position, word): (usize, &&'a str)| match word.strip_prefix(flag)? {
        "" => words.get(position + 1).copied(),
        rest if flag.starts_with("--") => Some(rest.strip_prefix('=')?.trim_matches(['"', '\''])),
        rest => Some(rest),
    };
    words.iter().enumerate().filter_map(value).collect()
}

fn globs(patterns: &[impl AsRef<str>]) -> GlobSet {
    let compile = |pattern: &str| GlobBuilder::new(pattern.trim_end_matches('/')).literal_separator(true).build().ok();
    GlobSet::new(patterns.iter().filter_map(|pattern| compile(pattern.as_ref()))).unwrap_or_default()
}

/// As in pytest, a pattern is for the last name of a path, or for its last few if it has a slash.
fn ends_in_a_match(patterns: &GlobSet, place: &str) -> bool {
    let mut ends = place.match_indices('/').map(|(slash, _)| &place[slash + 1..]).chain([place]);
    ends.any(|end| patterns.is_match(end))
}
