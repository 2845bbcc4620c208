//! The sets of files that the type checker takes together, where their imports lead, and each file's key.

use std::collections::BTreeMap;
use std::sync::Arc;

use probe_graph::Graph;
use probe_scip::by_file::Task;
use probe_scip::escaped;
use probe_sdk::facts::{Edge, EdgeKind, Imports, Resolution};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Digest, Hasher, path};
use rustc_hash::FxHashMap;

use crate::constraint::Constraint;
use crate::folders::{self, Folder, Folders, GoFile};
use crate::is_test;
use crate::modules::Modules;
use crate::outline::{OutlineFacts, ReadOutline};
use crate::targets::{Tags, Target};

pub(super) struct Source<'a> {
    pub(super) file: &'a GoFile<'a>,
    outline: Result<Arc<OutlineFacts>, ReadError>,
    /// The imports, without the embedded files.
    edges: Vec<&'a Edge>,
    is_sample: bool,
}

pub(super) struct Package<'a> {
    /// Its SCIP symbol.
    pub(super) namespace: String,
    pub(super) name: &'a str,
    /// Places among the sources. Of two declarations with one name, that of the earlier file counts.
    pub(super) files: Vec<usize>,
    /// For an external test: its folder, and the package that has the folder's other tests too.
    under_test: Option<(&'a str, usize)>,
    /// Where each import of the repository leads. It is `None` for one that leads nowhere, or back to this package.
    pub(super) imports: BTreeMap<&'a str, Option<usize>>,
    /// The packages that its outlines need.
    pub(super) needed: Vec<usize>,
    /// Of all that an importer can see.
    digest: Digest,
}

pub(super) struct Packages<'a> {
    pub(super) sources: Vec<Source<'a>>,
    pub(super) all: Vec<Package<'a>>,
    /// The files to index, sorted by path: each one's place among the sources, and that of the package in which it is checked.
    pub(super) tasks: Vec<(usize, usize)>,
    /// By their folders.
    importable: FxHashMap<&'a str, usize>,
}

impl<'a> Source<'a> {
    /// The file that has its text.
    pub(super) fn content(&self) -> &'a str {
        self.file.links_to.unwrap_or(self.file.path)
    }

    pub(super) fn is_readable(&self) -> bool {
        self.outline.as_ref().is_ok_and(|outline| !outline.is_too_deep)
    }

    pub(super) fn specifiers(&self) -> impl Iterator<Item = &'a str> {
        self.edges.iter().map(|edge| edge.specifier.as_str())
    }
}

impl<'a> Packages<'a> {
    pub(super) fn new(cx: &Context, folders: &'a Folders<'a>, modules: &Modules<'_>, imports: &'a Imports) -> Self {
        let files: Vec<&GoFile<'_>> = folders.values().flat_map(|folder| &folder.files).collect();
        let contents: Vec<&str> = files.iter().map(|file| file.links_to.unwrap_or(file.path)).collect();
        let source = |(file, outline): (&'a GoFile<'a>, _)| {
            let edges = imports.file(file.path).into_iter().flat_map(|own| &own.imports);
            let is_sample = !folders::is_listed_by_go(path::parent(file.path), modules) || !file.is_built();
            Source { file, outline, edges: edges.filter(|edge| edge.kind != EdgeKind::Asset).collect(), is_sample }
        };
        let sources = files.into_iter().zip(cx.extract_shared(&ReadOutline, &contents)).map(source).collect();
        let mut packages = Self { sources, all: Vec::new(), tasks: Vec::new(), importable: FxHashMap::default() };

        let mut first = 0;
        for (name, folder) in folders {
            let places: Vec<usize> = (first..first + folder.files.len()).collect();
            first += places.len();
            packages.add_folder(name, folder, &places, modules.vendorer_of(name).is_none());
        }
        packages.tasks.sort_by_key(|&(source, _)| packages.sources[source].file.path);
        packages.link();
        packages
    }

    /// The files of all platforms are checked together. Those for one other than the usual are checked once more, and then come first.
    fn add_folder(&mut self, name: &'a str, folder: &'a Folder<'a>, places: &[usize], is_indexed: bool) {
        let file_at = |place: usize| &folder.files[place - places[0]];
        let those = |is_wanted: &dyn Fn(&GoFile<'_>) -> bool| -> Vec<usize> {
            places.iter().copied().filter(|&place| is_wanted(file_at(place))).collect()
        };
        let members = those(&|file| folder.has_member(file));
        let with_tests = those(&|file| folder.has_member(file) || folder.has_inner_test(file));
        let plain = self.add(name, &folder.name, &members, None);
        self.importable.insert(path::shown(name), plain);
        if !is_indexed {
            return;
        }
        let tested = self.add(name, &folder.name, &with_tests, None);

        let mut known: BTreeMap<(&str, bool, Option<&Constraint>), usize> = BTreeMap::new();
        for &place in places.iter().filter(|&&place| file_at(place).links_to.is_none()) {
            let file = file_at(place);
            let own_name = file.header.package.as_str();
            let unusual = file.constraint.as_ref().filter(|_| !is_usual(file));
            let package = if own_name == folder.name && file.is_built() && unusual.is_none() {
                if is_test(file.path) { tested } else { plain }
            } else if !file.is_built() || (own_name != folder.name && !is_test(file.path)) {
                // It is a program of its own, such as a generator, or is left out of its package.
                if own_name == folder.name && !folder.is_program() {
                    self.add(name, own_name, &[&[place], &members[..]].concat(), unusual)
                } else {
                    self.add(file.path, own_name, &[place], None)
                }
            } else {
                *known.entry((own_name, is_test(file.path), unusual)).or_insert_with(|| {
                    if own_name == folder.name {
                        return self.add(
                            name,
                            own_name,
                            if is_test(file.path) { &with_tests } else { &members },
                            unusual,
                        );
                    }
                    let tests =
                        those(&|other| other.is_built() && is_test(other.path) && other.header.package == own_name);
                    let external = self.add(&path::child(name, own_name), own_name, &tests, unusual);
                    self.all[external].under_test = Some((path::shown(name), tested));
                    external
                })
            };
            self.tasks.push((place, package));
        }
    }

    /// `home` tells its symbols from those of others. The files that have the constraint `first` come first.
    fn add(&mut self, home: &str, name: &'a str, files: &[usize], first: Option<&Constraint>) -> usize {
        let mut files: Vec<usize> = files.iter().copied().filter(|&place| self.sources[place].is_readable()).collect();
        files.sort_by_key(|&place| {
            let file = self.sources[place].file;
            (first.is_none() || file.constraint.as_ref() != first, !is_usual(file))
        });
        self.all.push(Package {
            namespace: format!("probe go . . {}/", escaped(path::shown(home))),
            name,
            files,
            under_test: None,
            imports: BTreeMap::new(),
            needed: Vec::new(),
            digest: Digest::of(""),
        });
        self.all.len() - 1
    }

    fn link(&mut self) {
        for place in 0..self.all.len() {
            (self.all[place].imports, self.all[place].needed) = self.imports_of(&self.all[place]);
        }
        let edges = self.all.iter().enumerate().flat_map(|(from, own)| own.needed.iter().map(move |&to| (from, to)));
        for component in Graph::new(self.all.len(), edges).components() {
            let is_in_loop = |target: &usize| component.binary_search(target).is_ok();
            for &place in &component {
                let package = &mut self.all[place];
                package.needed.retain(|target| !is_in_loop(target));
                package.imports.values_mut().for_each(|target| *target = target.filter(|own| !is_in_loop(own)));
                self.all[place].digest = self.digest_of(&self.all[place]);
            }
        }
    }

    fn imports_of(&self, package: &Package<'a>) -> (BTreeMap<&'a str, Option<usize>>, Vec<usize>) {
        let mut imports = BTreeMap::new();
        let mut needed = Vec::new();
        for source in package.files.iter().map(|&place| &self.sources[place]) {
            for edge in
                source.edges.iter().filter(|edge| !matches!(edge.resolution, Resolution::Builtin | Resolution::Package))
            {
                let target = match (edge.folder(), package.under_test) {
                    (Some(folder), Some((own, tested))) if folder == own => Some(tested),
                    (folder, _) => folder.and_then(|folder| self.importable.get(folder)).copied(),
                };
                imports.insert(edge.specifier.as_str(), target);
                let is_needed = |&target: &usize| {
                    source.outline.as_ref().is_ok_and(|outline| outline.needs(&edge.specifier, self.all[target].name))
                };
                needed.extend(target.filter(is_needed));
            }
        }
        needed.sort_unstable();
        needed.dedup();
        (imports, needed)
    }

    /// Those of the packages that it needs are known.
    fn digest_of(&self, package: &Package<'_>) -> Digest {
        let mut hasher = Hasher::new();
        hasher.add(&package.namespace).add(package.name);
        for outline in package.files.iter().flat_map(|&place| &self.sources[place].outline) {
            hasher.add(outline.digest);
        }
        for (specifier, target) in &package.imports {
            hasher.add(specifier);
            if let Some(target) = *target {
                hasher.add(&self.all[target].namespace).add(self.all[target].name);
            }
        }
        for &target in &package.needed {
            hasher.add(self.all[target].digest);
        }
        hasher.finish()
    }

    /// The packages that a file of `package` imports.
    pub(super) fn imported_by(&self, source: usize, package: usize) -> impl Iterator<Item = usize> {
        self.sources[source].specifiers().filter_map(move |specifier| *self.all[package].imports.get(specifier)?)
    }

    pub(super) fn task(&self, cx: &Context, task: usize) -> Task<'a> {
        let (place, package) = self.tasks[task];
        let source = &self.sources[place];
        let mut key = Hasher::new();
        key.add(self.all[package].digest).add(source.file.path);
        for imported in self.imported_by(place, package) {
            key.add(self.all[imported].digest);
        }
        let size = match (&source.outline, cx.digest(source.content())) {
            (Ok(outline), _) if outline.is_too_deep => {
                let gap = Diagnostic::new("file-too-deep", "it is nested too deeply to be indexed");
                Err(gap.path(source.file.path).blind(BlindSpotKind::TooLarge))
            }
            (Ok(outline), Ok(digest)) => {
                key.add(digest);
                Ok(outline.size)
            }
            (Err(error), _) => Err(error.clone().into()),
            (_, Err(error)) => Err(error.into()),
        };
        Task { path: source.file.path, key: key.finish(), size, is_sample: source.is_sample }
    }
}

fn is_usual(file: &GoFile<'_>) -> bool {
    file.constraint.as_ref().is_none_or(|constraint| Target::usual(&Tags::new()).satisfies(constraint))
}
