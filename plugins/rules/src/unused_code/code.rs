//! The facts about one codebase, arranged for looking things up. A file is its position among the sorted paths.

use std::ops::Range;
use std::sync::Arc;

use probe_sdk::facts::{
    CodeFile, Codebase, Edge, File, FileExports, Generated, Imports, Influences, Names, Package, Packages,
    PathMentions, Tests,
};
use probe_sdk::prelude::*;
use probe_sdk::{Language, Role, path};
use rustc_hash::FxHashMap;

pub(super) struct Facts {
    pub(super) imports: Arc<Imports>,
    names: Arc<Names>,
    pub(super) packages: Arc<Packages>,
    tests: Arc<Tests>,
    pub(super) generated: Arc<Generated>,
    pub(super) influences: Arc<Influences>,
    pub(super) mentions: Arc<PathMentions>,
    /// Where imports were not seen, and what a probe that is switched off would have said.
    pub(super) blind_spots: Vec<Diagnostic>,
}

impl Facts {
    pub(super) fn read(cx: &Context) -> Result<Self, ProbeError> {
        let others = [
            cx.blind_spots::<Names>()?,
            cx.blind_spots::<Packages>()?,
            cx.blind_spots::<Tests>()?,
            cx.blind_spots::<Generated>()?,
            cx.blind_spots::<Influences>()?,
        ];
        let mut blind_spots = cx.blind_spots::<Imports>()?;
        blind_spots.extend(others.into_iter().flatten().filter(Diagnostic::is_switched_off));
        Ok(Self {
            imports: cx.all()?,
            names: cx.all()?,
            packages: cx.all()?,
            tests: cx.all()?,
            generated: cx.all()?,
            influences: cx.all()?,
            mentions: cx.all()?,
            blind_spots,
        })
    }
}

struct Member<'a> {
    file: &'a File,
    /// `None` for a file that only imports one of the codebase.
    described: Option<&'a CodeFile>,
    names: Option<&'a FileExports>,
    is_run_as_test: bool,
}

pub(super) struct Code<'a> {
    pub(super) facts: &'a Facts,
    pub(super) codebase: &'a Codebase,
    members: Vec<Member<'a>>,
    positions: FxHashMap<&'a str, usize>,
    /// The packages of its own languages, by their folders.
    packages: FxHashMap<&'a str, &'a Package>,
    own_languages: Vec<&'static Language>,
    other_languages: Vec<&'static Language>,
}

impl<'a> Code<'a> {
    pub(super) fn new(cx: &Context, facts: &'a Facts, codebase: &'a Codebase) -> Self {
        let is_own = |language: &&Language| language.extensions.iter().any(|extension| codebase.vouches_for(extension));
        let (own_languages, other_languages): (Vec<&Language>, Vec<&Language>) =
            cx.languages().into_iter().partition(is_own);
        let mut packages = FxHashMap::default();
        for package in facts.packages.packages.iter().filter(|package| !package.owns_no_files) {
            let manifest = path::file_name(&package.manifest);
            if own_languages.iter().any(|language| language.manifests.contains(&manifest)) {
                packages.insert(package.folder(), package);
            }
        }

        let mut members = members(facts, codebase);
        let positions: FxHashMap<&str, usize> = members.iter().map(|member| &*member.file.path).zip(0..).collect();
        for names in &facts.names.files {
            if let Some(&file) = positions.get(&*names.path) {
                members[file].names = Some(names);
            }
        }
        for test in facts.tests.suites.iter().flat_map(|suite| suite.tests.iter().chain(&suite.setup_files)) {
            if let Some(&file) = positions.get(&**test) {
                members[file].is_run_as_test = true;
            }
        }
        Self { facts, codebase, members, positions, packages, own_languages, other_languages }
    }

    pub(super) fn all(&self) -> Range<usize> {
        0..self.members.len()
    }

    pub(super) fn file(&self, file: usize) -> &'a File {
        self.members[file].file
    }

    pub(super) fn path(&self, file: usize) -> &'a str {
        &self.file(file).path
    }

    pub(super) fn described(&self, file: usize) -> Option<&'a CodeFile> {
        self.members[file].described
    }

    pub(super) fn names(&self, file: usize) -> Option<&'a FileExports> {
        self.members[file].names
    }

    pub(super) fn position(&self, path: &str) -> Option<usize> {
        self.positions.get(path).copied()
    }

    /// Those of `paths` that are a part of this code.
    pub(super) fn positions(&self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> impl Iterator<Item = usize> {
        paths.into_iter().filter_map(|path| self.position(path.as_ref()))
    }

    /// The files in `folder` and below it.
    pub(super) fn under(&self, folder: &str) -> Range<usize> {
        let prefix = path::child(folder, "");
        let start = self.members.partition_point(|member| *member.file.path < *prefix);
        start..start + self.members[start..].partition_point(|member| member.file.path.starts_with(&prefix))
    }

    /// The package that the files in `folder` belong to.
    pub(super) fn package_at(&self, folder: &str) -> Option<&'a Package> {
        path::ancestors(folder).find_map(|above| self.packages.get(above)).copied()
    }

    /// The folder of that package, or else the root.
    pub(super) fn home_at(&self, folder: &str) -> &'a str {
        self.package_at(folder).map_or("", Package::folder)
    }

    pub(super) fn home_of(&self, file: usize) -> &'a str {
        self.home_at(path::parent(self.path(file)))
    }

    /// Whether a runner loads it: a test or a setup file.
    pub(super) fn is_run_as_test(&self, file: usize) -> bool {
        self.members[file].is_run_as_test
    }

    pub(super) fn is_for_tests(&self, file: usize) -> bool {
        self.is_run_as_test(file) || self.described(file).is_some_and(|described| described.is_for_tests)
    }

    pub(super) fn is_vouched_for(&self, file: usize) -> bool {
        self.described(file).is_some() && self.codebase.vouches_for(path::extension(self.path(file)))
    }

    /// Whether it is reported if it is unused. Nobody can mend what a program writes.
    pub(super) fn is_judged(&self, file: usize) -> bool {
        self.is_vouched_for(file) && self.facts.generated.file(self.path(file)).is_none()
    }

    pub(super) fn is_in_another_language(&self, path: &str) -> bool {
        self.other_languages.iter().any(|language| language.has_file(path))
    }

    pub(super) fn is_in_no_language(&self, path: &str) -> bool {
        !self.own_languages.iter().chain(&self.other_languages).any(|language| language.has_file(path))
    }

    /// By the file's own language, or else by this code's.
    pub(super) fn role_of(&self, path: &str) -> Role {
        let language = self.other_languages.iter().find(|language| language.has_file(path));
        language.or(self.own_languages.first()).map_or(Role::Ordinary, |language| (language.role)(path))
    }

    /// Whether what is in `folder` is never run where it stands.
    pub(super) fn holds_samples(&self, folder: &str) -> bool {
        let file = path::child(folder, "file");
        self.own_languages.iter().any(|language| (language.role)(&file) == Role::Sample)
    }
}

/// The files of the import graph that the codebase describes, and those that import one that it vouches for.
fn members<'a>(facts: &'a Facts, codebase: &'a Codebase) -> Vec<Member<'a>> {
    let described: FxHashMap<&str, &CodeFile> = codebase.files.iter().map(|file| (&*file.path, file)).collect();
    let mut members = Vec::with_capacity(described.len());
    let has_own_target = |edge: &Edge| edge.targets().any(|target| codebase.vouches_for(path::extension(target)));
    let mut by_folder = FxHashMap::default();
    let mut leads_in = |edge: &'a Edge| match edge.folder() {
        Some(folder) => *by_folder.entry(folder).or_insert_with(|| has_own_target(edge)),
        None => has_own_target(edge),
    };
    for file in &facts.imports.files {
        let described = described.get(&*file.path).copied();
        if described.is_some() || file.imports.iter().any(&mut leads_in) {
            members.push(Member { file, described, names: None, is_run_as_test: false });
        }
    }
    members
}
