//! The facts that use is judged from, arranged for looking things up. A file is its position in the import graph.

use std::ops::Range;
use std::sync::Arc;

use probe_sdk::facts::{File, Generated, Imports, Influences, Names, Tests};
use probe_sdk::path;
use probe_sdk::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::packages::slice::Packages;
use crate::project::{Layout, Reach, module_path, roles};
use crate::syntax::is_source;

/// Folders of helpers for tests and stories, beside those that hold the tests.
const SUPPORT_FOLDERS: [&str; 10] = [
    "__mocks__",
    "__stories__",
    ".storybook",
    "cypress",
    "mocks",
    "playwright",
    "stories",
    "test-helpers",
    "test-utils",
    "testing",
];

pub(crate) struct Facts {
    pub(crate) graph: Arc<Imports>,
    pub(crate) names: Arc<Names>,
    pub(crate) packages: Arc<Packages>,
    pub(crate) tests: Arc<Tests>,
    pub(crate) influences: Arc<Influences>,
    generated: Arc<Generated>,
}

impl Facts {
    pub(crate) fn read(cx: &Context) -> Result<Self, ProbeError> {
        Ok(Self {
            graph: without_other_languages(cx, cx.all()?),
            names: cx.slice(crate::exports::ID)?,
            packages: cx.slice(Packages::ID)?,
            tests: cx.all()?,
            influences: cx.all()?,
            generated: cx.all()?,
        })
    }
}

/// Tells the source files of the languages other than TypeScript, JavaScript and their components.
pub(crate) fn in_another_language(cx: &Context) -> impl Fn(&str) -> bool + use<> {
    let languages = cx.languages();
    move |file| !is_source(file) && languages.iter().any(|language| language.has_file(file))
}

/// Such a file stays only if it imports a script.
fn without_other_languages(cx: &Context, graph: Arc<Imports>) -> Arc<Imports> {
    let is_foreign = in_another_language(cx);
    let matters =
        |file: &&File| !is_foreign(&file.path) || file.imports.iter().flat_map(|edge| edge.targets()).any(is_source);
    if graph.files.iter().all(|file| matters(&file)) {
        return graph;
    }
    Arc::new(Imports::new(graph.files.iter().filter(matters).cloned().collect()))
}

pub(crate) struct Repository<'a> {
    pub(crate) cx: &'a Context,
    pub(crate) facts: &'a Facts,
    pub(crate) layout: Layout,
    positions: FxHashMap<&'a str, usize>,
    /// The source files, by their names less the ending.
    by_name: FxHashMap<&'a str, Vec<usize>>,
    tests: FxHashSet<&'a str>,
    generated: FxHashSet<&'a str>,
}

impl<'a> Repository<'a> {
    pub(crate) fn new(cx: &'a Context, facts: &'a Facts) -> Self {
        let paths = || facts.graph.files.iter().map(|file| file.path.as_str()).zip(0..);
        let mut by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (path, file) in paths().filter(|(path, _)| is_source(path)) {
            by_name.entry(path::file_name(module_path(path))).or_default().push(file);
        }
        let of_suites = facts.tests.suites.iter().flat_map(|suite| suite.tests.iter().chain(&suite.setup_files));
        Self {
            layout: Layout::load(cx, Reach::Listed),
            positions: paths().collect(),
            tests: of_suites.map(String::as_str).collect(),
            generated: facts.generated.files.iter().map(|file| file.path.as_str()).collect(),
            cx,
            facts,
            by_name,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.facts.graph.files.len()
    }

    pub(crate) fn file(&self, file: usize) -> &'a File {
        &self.facts.graph.files[file]
    }

    pub(crate) fn path(&self, file: usize) -> &'a str {
        &self.file(file).path
    }

    pub(crate) fn position(&self, path: &str) -> Option<usize> {
        self.positions.get(path).copied()
    }

    /// The source files whose name less the ending is `name`.
    pub(crate) fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The files in `folder` and below it.
    pub(crate) fn under(&self, folder: &str) -> Range<usize> {
        let graph = &self.facts.graph;
        let files = graph.files_under(folder);
        let start = files.first().and_then(|first| self.position(&first.path)).unwrap_or_default();
        start..start + files.len()
    }

    /// The folder of the package that `path` belongs to, or else the root.
    pub(crate) fn home_of(&self, path: &str) -> &'a str {
        let packages = &self.facts.packages;
        packages.owner(path).map_or("", |owner| packages.packages[owner].folder())
    }

    /// The file's path within its package.
    pub(crate) fn within_home(&self, file: usize) -> &'a str {
        let path = self.path(file);
        path[self.home_of(path).len()..].trim_start_matches('/')
    }

    /// Whether a runner loads it: a test or a setup file.
    pub(crate) fn is_run_as_test(&self, file: usize) -> bool {
        self.tests.contains(self.path(file))
    }

    /// Whether it is a test or a story, or is there to serve those.
    pub(crate) fn is_for_tests(&self, file: usize) -> bool {
        let within = self.within_home(file);
        let name = path::file_name(self.path(file));
        self.is_run_as_test(file)
            || roles::is_named_as_test(within)
            || roles::is_in_test_folder(self.path(file))
            || roles::is_sample(within)
            || path::parent(within).split('/').any(|folder| {
                SUPPORT_FOLDERS.contains(&folder) || folder.ends_with("-tests") || folder.ends_with("-e2e")
            })
            || [".stories.", ".story.", ".mock.", ".fixture.", ".bench."].iter().any(|tag| name.contains(tag))
    }

    /// Whether it is reported if it is unused. Nobody can mend what a program writes.
    pub(crate) fn is_judged(&self, file: usize) -> bool {
        is_source(self.path(file)) && !self.generated.contains(self.path(file))
    }
}
