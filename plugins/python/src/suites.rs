//! The test files of pytest and unittest, each with what loads before it.

use std::collections::{BTreeMap, BTreeSet};

use globset::{Glob, GlobSet};
use probe_sdk::facts::Suite;
use probe_sdk::path;

use crate::manifest::{Manifest, PROJECT_FILES, entry_point_module};
use crate::resolver::Repository;
use crate::sources::PythonFile;
use crate::syntax::Form;

pub(crate) const RUNNERS: [&str; 2] = ["pytest", "unittest"];
const DEFAULT_NAMES: [&str; 2] = ["test_*.py", "*_test.py"];
const DEFAULT_SKIPPED_FOLDERS: [&str; 8] = ["*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv"];

/// A test's runner, config and setup files.
type RunWith<'a> = (Option<&'a str>, Option<&'a str>, Vec<&'a str>);

pub(crate) fn find(repository: &Repository<'_>) -> Vec<Suite> {
    let mut by_config: BTreeMap<Option<&str>, Pytest<'_>> = BTreeMap::new();
    let mut groups: BTreeMap<RunWith<'_>, Vec<&str>> = BTreeMap::new();
    for file in repository.files.iter().filter(|file| file.path.ends_with(".py")) {
        let config = repository.layout.pytest_config(file.path);
        let config_file = config.map(|(file, _)| file);
        let pytest = by_config.entry(config_file).or_insert_with(|| Pytest::new(repository, config));
        let is_unittest = file.syntax.has_test_case && path::file_name(file.path).starts_with("test");
        if pytest.is_test(file) {
            // A test that a plain `pytest` leaves out may be run by some other command.
            let runner = pytest.searches_for(repository, file.path).then_some(RUNNERS[0]);
            let setup = [pytest.setup_files(repository, file.path), django_settings(repository, file.path)].concat();
            groups.entry((runner, config_file, setup)).or_default().push(file.path);
        }
        if is_unittest {
            groups.entry((Some(RUNNERS[1]), None, django_settings(repository, file.path))).or_default().push(file.path);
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

/// One config of pytest, or its defaults.
struct Pytest<'a> {
    /// The config's folder.
    rootdir: &'a str,
    names: GlobSet,
    runs_doctests: bool,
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
        let resolver = repository.resolver(file);
        Self {
            rootdir,
            names: or_default("python_files", &DEFAULT_NAMES),
            runs_doctests: options.contains(&"--doctest-modules"),
            test_paths: from_rootdir(setting("testpaths")),
            skipped_folders: or_default("norecursedirs", &DEFAULT_SKIPPED_FOLDERS),
            ignored_paths: from_rootdir(
                [option_values(&options, "--ignore"), option_values(&options, "--ignore-glob")].concat(),
            ),
            named_files: modules.concat().into_iter().filter_map(|module| resolver.file_of(module)).collect(),
        }
    }

    fn is_test(&self, file: &PythonFile<'_>) -> bool {
        let name = path::file_name(file.path);
        (ends_in_a_match(&self.names, file.path) && !matches!(name, "conftest.py" | "__init__.py" | "setup.py"))
            || (self.runs_doctests && file.syntax.has_doctests)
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

    fn setup_files(&self, repository: &'a Repository<'a>, test: &'a str) -> Vec<&'a str> {
        let folders = path::ancestors(path::parent(test)).take_while(|folder| folder.len() >= self.rootdir.len());
        let conftests = folders.filter_map(|folder| repository.file(&path::child(folder, "conftest.py")));
        let mut files: Vec<&str> = conftests.map(|file| file.path).chain(self.named_files.iter().copied()).collect();
        // pytest loads the plugins of every project that is installed.
        let layout = repository.layout;
        let linked =
            layout.around(test).flat_map(|project| project.links.values()).map(|folder| &layout.projects[folder]);
        for manifest in layout.around(test).chain(linked).flat_map(|project| &project.files) {
            let plugins = layout.manifests[manifest]
                .strings(&["project/entry-points/pytest11/*", "tool/poetry/plugins/pytest11/*"]);
            files.extend(
                plugins
                    .into_iter()
                    .filter_map(|target| repository.resolver(manifest).file_of(entry_point_module(target))),
            );
        }
        files
    }
}

/// The settings that the nearest manage.py, or a script that runs the tests, gives Django.
fn django_settings<'a>(repository: &'a Repository<'a>, test: &str) -> Vec<&'a str> {
    let in_folder =
        |folder: &str| ["manage.py", "runtests.py"].iter().find_map(|name| repository.file(&path::child(folder, name)));
    let Some(script) = path::ancestors(path::parent(test)).find_map(in_folder) else { return Vec::new() };
    let settings = script.syntax.imports.iter().filter(|import| import.form == Form::Settings);
    settings.filter_map(|import| repository.resolver(script.path).file_of(&import.module)).collect()
}

/// The values of `--flag=value` and of `--flag value`.
fn option_values<'a>(words: &[&'a str], flag: &str) -> Vec<&'a str> {
    let value = |(position, word): (usize, &&'a str)| match word.strip_prefix(flag)? {
        "" => words.get(position + 1).copied(),
        rest => rest.strip_prefix('='),
    };
    words.iter().enumerate().filter_map(value).collect()
}

fn globs(patterns: &[impl AsRef<str>]) -> GlobSet {
    let valid = patterns.iter().filter_map(|pattern| Glob::new(pattern.as_ref().trim_end_matches('/')).ok());
    GlobSet::new(valid).unwrap_or_default()
}

/// As in pytest, a pattern is for the last name of a path, or for its last few if it has a slash.
fn ends_in_a_match(patterns: &GlobSet, place: &str) -> bool {
    let name = path::file_name(place);
    let ends = place.match_indices('/').map(|(slash, _)| &place[slash + 1..]).chain([place]);
    // A `*` also matches slashes, so a longer end counts only if it needs its slashes to match.
    let mut longer = ends.filter(|end| *end != name && !patterns.is_match(end.replace('/', "_")));
    patterns.is_match(name) || longer.any(|end| patterns.is_match(end))
}
