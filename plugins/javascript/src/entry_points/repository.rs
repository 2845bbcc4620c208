//! The facts that entry points are found from, arranged for looking things up. A file is its position among the sorted paths.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use probe_sdk::facts::{File, Imports, Influences, Tests};
use probe_sdk::path;
use probe_sdk::prelude::*;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::frameworks;
use crate::packages::slice::{Package, Packages};
use crate::project::{Layout, Reach, module_path, roles};
use crate::syntax::is_source;

/// Folders of helpers for tests and stories, beside those that hold the tests.
static SUPPORT_FOLDERS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let mut folders = frameworks::every(|framework| framework.support_folders);
    folders.extend(["mocks", "test-helpers", "test-utils", "testing"]);
    folders
});
static SUPPORT_TAGS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let mut tags = frameworks::every(|framework| framework.story_tags);
    tags.extend([".mock.", ".fixture.", ".bench."]);
    tags
});

pub(super) struct Facts {
    pub(super) graph: Arc<Imports>,
    pub(super) packages: Arc<Packages>,
    tests: Arc<Tests>,
    influences: Arc<Influences>,
}

impl Facts {
    pub(super) fn read(cx: &Context) -> Result<Self, ProbeError> {
        Ok(Self { graph: cx.all()?, packages: cx.slice(Packages::ID)?, tests: cx.all()?, influences: cx.all()? })
    }
}

struct Member<'a> {
    file: &'a File,
    home: &'a str,
    is_run_as_test: bool,
    is_for_tests: bool,
}

/// The scripts, and the pages, documents and stylesheets of the import graph.
pub(super) struct Repository<'a> {
    pub(super) cx: &'a Context,
    pub(super) facts: &'a Facts,
    pub(super) layout: Layout,
    members: Vec<Member<'a>>,
    positions: FxHashMap<&'a str, usize>,
    /// The source files, by their names less the ending.
    by_name: FxHashMap<&'a str, Vec<usize>>,
    /// The folders of the packages that own files.
    homes: FxHashSet<&'a str>,
}

impl<'a> Repository<'a> {
    pub(super) fn new(cx: &'a Context, facts: &'a Facts) -> Self {
        let owners = facts.packages.packages.iter().filter(|package| !package.owns_no_files);
        let homes: FxHashSet<&str> = owners.map(Package::folder).collect();
        let tests = facts.tests.suites.iter().flat_map(|suite| suite.tests.iter().chain(&suite.setup_files));
        let tests: FxHashSet<&str> = tests.map(|test| &**test).collect();
        let languages = cx.languages();
        let is_ours = |path: &str| is_source(path) || !languages.iter().any(|language| language.has_file(path));
        let member = |file: &'a File| {
            let home = home_of(&homes, &file.path);
            let is_run_as_test = tests.contains(&*file.path);
            Member { file, home, is_run_as_test, is_for_tests: is_run_as_test || serves_tests(&file.path, home) }
        };
        let members: Vec<Member<'a>> =
            facts.graph.files.par_iter().filter(|file| is_ours(&file.path)).map(member).collect();

        let mut positions = FxHashMap::default();
        let mut by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (position, Member { file, .. }) in members.iter().enumerate() {
            positions.insert(&*file.path, position);
            if is_source(&file.path) {
                by_name.entry(path::file_name(module_path(&file.path))).or_default().push(position);
            }
        }
        Self { cx, facts, layout: Layout::load(cx, Reach::Listed), members, positions, by_name, homes }
    }

    pub(super) fn len(&self) -> usize {
        self.members.len()
    }

    pub(super) fn file(&self, file: usize) -> &'a File {
        self.members[file].file
    }

    pub(super) fn path(&self, file: usize) -> &'a str {
        &self.file(file).path
    }

    pub(super) fn paths(&self, files: Vec<usize>) -> Vec<String> {
        files.into_iter().map(|file| self.file(file).path.to_string()).collect()
    }

    pub(super) fn position(&self, path: &str) -> Option<usize> {
        self.positions.get(path).copied()
    }

    /// The source files whose name less the ending is `name`, sorted.
    pub(super) fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The source files whose path less the ending is `stem`.
    pub(super) fn with_stem(&self, stem: &str) -> impl Iterator<Item = usize> {
        let named = self.named(path::file_name(stem));
        let rest = &named[named.partition_point(|&file| self.path(file) < stem)..];
        let alike = rest.iter().copied().take_while(move |&file| self.path(file).starts_with(stem));
        alike.filter(move |&file| module_path(self.path(file)) == stem)
    }

    /// The files in `folder` and below it.
    pub(super) fn under(&self, folder: &str) -> Range<usize> {
        let prefix = path::child(folder, "");
        let start = self.members.partition_point(|member| *member.file.path < *prefix);
        start..start + self.members[start..].partition_point(|member| member.file.path.starts_with(&prefix))
    }

    /// The folder of the package that `path` belongs to, or else the root.
    pub(super) fn home_of(&self, path: &str) -> &'a str {
        self.position(path).map_or_else(|| home_of(&self.homes, path), |file| self.members[file].home)
    }

    /// The file's path within its package.
    pub(super) fn within_home(&self, file: usize) -> &'a str {
        within(self.path(file), self.members[file].home)
    }

    /// Whether a runner loads it: a test or a setup file.
    pub(super) fn is_run_as_test(&self, file: usize) -> bool {
        self.members[file].is_run_as_test
    }

    /// Whether it is a test or a story, or is there to serve those.
    pub(super) fn is_for_tests(&self, file: usize) -> bool {
        self.members[file].is_for_tests
    }

    /// For each file, whether it or a file that it imports loads others by a computed name.
    pub(super) fn near_loaders(&self) -> Vec<bool> {
        let mut loaders = FxHashSet::default();
        for influence in &self.facts.influences.influences {
            if influence.loads && influence.caveat.is_some() {
                loaders.extend(influence.dependents.iter().map(|loader| &**loader));
            }
        }
        let computing = self.members.iter().filter(|member| !member.file.computed_imports.is_empty());
        loaders.extend(computing.map(|member| &*member.file.path));
        let is_near = |Member { file, .. }: &Member<'_>| {
            let mut targets = file.imports.iter().flat_map(|edge| edge.targets());
            loaders.contains(&*file.path) || targets.any(|target| loaders.contains(target))
        };
        self.members.par_iter().map(is_near).collect()
    }
}

fn home_of<'a>(homes: &FxHashSet<&'a str>, path: &str) -> &'a str {
    path::ancestors(path::parent(path)).find_map(|folder| homes.get(folder)).copied().unwrap_or_default()
}

fn within<'a>(path: &'a str, home: &str) -> &'a str {
    path[home.len()..].trim_start_matches('/')
}

fn serves_tests(path: &str, home: &str) -> bool {
    let within = within(path, home);
    let name = path::file_name(path);
    let is_for_support =
        |folder: &str| SUPPORT_FOLDERS.contains(&folder) || folder.ends_with("-tests") || folder.ends_with("-e2e");
    roles::is_named_as_test(within)
        || roles::is_in_test_folder(path)
        || roles::is_sample(within)
        || path::parent(within).split('/').any(is_for_support)
        || SUPPORT_TAGS.iter().any(|tag| name.contains(tag))
}
