//! Which files pytest collects with one config, when it is run without arguments.

use globset::GlobSet;
use probe_sdk::path;

use super::patterns::{self, Endings};
use super::{CONFTEST, Config};
use crate::resolver::{Found, Repository};
use crate::syntax::Syntax;

const DEFAULT_NAMES: [&str; 2] = ["test_*.py", "*_test.py"];
const DEFAULT_DOCUMENTS: [&str; 1] = ["test*.txt"];
const DEFAULT_SKIPPED_FOLDERS: [&str; 9] =
    ["*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", "{arch}"];

pub(crate) struct Collection<'a> {
    repository: &'a Repository<'a>,
    rootdir: &'a str,
    names: Endings,
    runs_doctests: bool,
    /// The text files whose doctests it runs.
    documents: Endings,
    /// The files and folders that it starts at. Empty if it searches everywhere.
    starts: GlobSet,
    /// Further ones that `addopts` may name.
    arguments: Vec<String>,
    skipped_folders: Endings,
    ignored_paths: Vec<String>,
    ignored_globs: GlobSet,
}

impl<'a> Collection<'a> {
    /// `files` are all that the repository has, sorted.
    pub(crate) fn new(repository: &'a Repository<'a>, config: &Config<'a>, files: &[&str]) -> Self {
        let documents = config.option_values("--doctest-glob");
        let mut starts = config.paths(config.setting("testpaths"));
        if config.has_option("--pyargs") {
            starts.extend(places_of_modules(repository, config));
        }
        let starts = patterns::glob(starts);
        let prefix = path::child(config.rootdir(), "");
        let below = files[files.partition_point(|file| *file < prefix.as_str())..].iter();
        let mut below = below.take_while(|file| file.starts_with(&prefix) && !starts.is_empty());
        let has_a_start = below.any(|file| path::ancestors(file).any(|place| starts.is_match(place)));
        Self {
            repository,
            rootdir: config.rootdir(),
            names: Endings::new(&config.setting_or("python_files", &DEFAULT_NAMES)),
            runs_doctests: config.has_option("--doctest-modules"),
            documents: Endings::new(if documents.is_empty() { &DEFAULT_DOCUMENTS } else { &documents }),
            // If they match nothing, pytest searches everywhere.
            starts: if has_a_start { starts } else { GlobSet::empty() },
            skipped_folders: Endings::new(&config.setting_or("norecursedirs", &DEFAULT_SKIPPED_FOLDERS)),
            arguments: config.paths(config.arguments()),
            ignored_paths: config.paths(config.option_values("--ignore")),
            ignored_globs: patterns::fnmatch(config.paths(config.option_values("--ignore-glob"))),
        }
    }

    /// A file that `testpaths` names is a test whatever it is called.
    pub(crate) fn is_test(&self, file: &str, syntax: &Syntax) -> bool {
        let name = path::file_name(file);
        let has_doctests = self.runs_doctests && syntax.has_doctests && name != "__main__.py";
        has_doctests || ((self.names.matches(file) || self.is_start(file)) && !matches!(name, CONFTEST | "setup.py"))
    }

    /// Whether it runs the examples in `file`, which is not Python.
    pub(crate) fn is_document(&self, file: &str) -> bool {
        self.documents.matches(file) || (matches!(path::extension(file), "rst" | "txt") && self.is_start(file))
    }

    /// Whether it finds the test when it is run in the folder of the test's project or of its config.
    pub(crate) fn finds(&self, test: &str) -> bool {
        let project = self.repository.layout.around(test).next().map_or("", |project| project.folder);
        let is_nested = project.len() > self.rootdir.len();
        let start = match path::ancestors(test).find(|place| self.is_start(place)) {
            Some(named) => named,
            None if is_nested => project,
            None if self.starts.is_empty() => self.rootdir,
            None => return false,
        };
        let mut below_start = path::ancestors(test).take_while(|place| place.len() > start.len());
        !below_start.any(|place| self.ignores(place) || (place != test && self.skipped_folders.matches(place)))
    }

    fn is_start(&self, place: &str) -> bool {
        self.starts.is_match(place) || self.arguments.iter().any(|argument| argument == place)
    }

    fn ignores(&self, place: &str) -> bool {
        let [paths, globs] = [0, 1].map(|list| self.list_of_conftest(place, list));
        self.ignored_paths.iter().chain(&paths).any(|ignored| ignored == place)
            || self.ignored_globs.is_match(place)
            || (!globs.is_empty() && patterns::fnmatch(globs).is_match(place))
    }

    /// The paths in the nearest conftest.py above `place` that has that one of the [lists](super::IGNORE_LISTS).
    fn list_of_conftest(&self, place: &str, list: usize) -> Vec<String> {
        for conftest in self.repository.conftests_above(place) {
            if let Some(entries) = &conftest.syntax.ignore_lists[list] {
                return entries.iter().filter_map(|entry| path::join(path::parent(conftest.path), entry)).collect();
            }
        }
        Vec::new()
    }
}

/// With `--pyargs`, `testpaths` may name modules and packages.
fn places_of_modules(repository: &Repository<'_>, config: &Config<'_>) -> Vec<String> {
    let resolver = repository.resolver(config.file);
    let mut places = Vec::new();
    for module in config.setting("testpaths") {
        if let Found::Local(walk) = resolver.find(0, &Vec::from_iter(module.split('.')))
            && walk.missing == 0
        {
            places.extend([format!("{}.py", walk.path), walk.path]);
        }
    }
    places
}
