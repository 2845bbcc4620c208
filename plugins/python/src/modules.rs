//! The modules of the repository by their paths, and the way down a dotted name from one folder.

use probe_sdk::path;
use probe_sdk::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The sources of compiled modules, and their binaries.
const NATIVE_EXTENSIONS: [&str; 7] = ["pyx", "c", "cc", "cpp", "rs", "so", "pyd"];

/// A file that can be imported, with its stub. It has at least one of the two.
#[derive(Default, Clone, Copy, PartialEq)]
pub(crate) struct Module<'a> {
    pub(crate) source: Option<&'a str>,
    pub(crate) stub: Option<&'a str>,
    pub(crate) is_package: bool,
}

impl<'a> Module<'a> {
    pub(crate) fn files(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.stub.into_iter().chain(self.source)
    }
}

pub(crate) struct Index<'a> {
    /// The Python files, sorted.
    pub(crate) files: &'a [&'a str],
    /// By the path without its extension, or for a package by its folder.
    modules: FxHashMap<&'a str, Module<'a>>,
    /// Those that have a Python file in or below them.
    folders: FxHashSet<&'a str>,
    /// For each name, the folders outside any package that have a module, package or namespace of that name, sorted.
    top_level: FxHashMap<&'a str, Vec<&'a str>>,
    pub(crate) has_native_code: bool,
}

/// How far a dotted name leads.
#[derive(Clone)]
pub(crate) struct Walk<'a> {
    /// The packages on the way and then what it ends at, without the namespace packages.
    pub(crate) modules: Vec<Module<'a>>,
    /// The path of the last part that was found, as the index has it.
    pub(crate) path: String,
    /// How many parts of the name were not found.
    pub(crate) missing: usize,
    /// The last part that was found is a folder without an `__init__.py`.
    pub(crate) ends_at_namespace: bool,
    /// Nothing but its name links the package to the importer.
    pub(crate) is_far_guess: bool,
}

impl<'a> Index<'a> {
    pub(crate) fn new(cx: &'a Context, files: &'a [&'a str]) -> Self {
        let mut modules = FxHashMap::<&str, Module<'_>>::default();
        let mut folders = FxHashSet::default();
        for &file in files {
            let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
            let is_package = path::file_name(stem) == "__init__";
            let module = modules.entry(if is_package { path::parent(file) } else { stem }).or_default();
            // A package hides a module of its name.
            if is_package && !module.is_package {
                *module = Module { is_package, ..Module::default() };
            }
            if is_package == module.is_package {
                *(if file.ends_with(".pyi") { &mut module.stub } else { &mut module.source }) = Some(file);
            }
            for folder in path::ancestors(path::parent(file)) {
                if !folders.insert(folder) {
                    break;
                }
            }
        }
        let mut top_level = FxHashMap::<&str, Vec<&str>>::default();
        let namespaces = folders.iter().filter(|folder| !folder.is_empty() && !modules.contains_key(*folder));
        for stem in modules.keys().chain(namespaces).filter(|stem| !has_package(&modules, path::parent(stem))) {
            top_level.entry(path::file_name(stem)).or_default().push(path::parent(stem));
        }
        for folders in top_level.values_mut() {
            folders.sort_unstable();
        }

        let native = cx.files(&Select::extensions(NATIVE_EXTENSIONS));
        for &file in &native {
            // A binary's name may have a tag, as in `fast.cpython-312-x86_64-linux-gnu.so`.
            let name = path::file_name(file);
            let folder = path::parent(file);
            let stem = &file[..file.len() - name.len() + name.find('.').unwrap_or(name.len())];
            if (has_package(&modules, folder) || file.ends_with(".pyx")) && !folders.contains(stem) {
                modules.entry(stem).or_default().source.get_or_insert(file);
            }
        }
        Self { files, modules, folders, top_level, has_native_code: !native.is_empty() }
    }

    pub(crate) fn module(&self, stem: &str) -> Option<Module<'a>> {
        self.modules.get(stem).copied()
    }

    /// Whether the folder has an `__init__.py`.
    pub(crate) fn is_package(&self, folder: &str) -> bool {
        has_package(&self.modules, folder)
    }

    /// The folder, if it has Python files in or below it and is neither a package nor the root.
    pub(crate) fn plain_folder(&self, folder: &str) -> Option<&'a str> {
        self.folders.get(folder).copied().filter(|folder| !folder.is_empty() && !self.modules.contains_key(folder))
    }

    /// Every [plain folder](Self::plain_folder).
    pub(crate) fn plain_folders(&self) -> impl Iterator<Item = &'a str> {
        self.folders.iter().filter_map(|folder| self.plain_folder(folder))
    }

    pub(crate) fn top_level(&self, name: &str) -> &[&'a str] {
        self.top_level.get(name).map_or(&[], Vec::as_slice)
    }

    /// Every module with this dotted name, whichever folder is taken for the source root.
    pub(crate) fn namesakes(&self, parts: &[&str]) -> Vec<Module<'a>> {
        let roots = parts.first().map_or(&[][..], |top| self.top_level(top));
        let walks = roots.iter().filter_map(|root| self.walk_from(root, parts));
        walks.filter(|walk| walk.missing == 0).filter_map(|walk| walk.end()).collect()
    }

    /// The Python files whose paths start with `prefix`.
    pub(crate) fn files_starting(&self, prefix: &str) -> &'a [&'a str] {
        let rest = &self.files[self.files.partition_point(|file| *file < prefix)..];
        &rest[..rest.partition_point(|file| file.starts_with(prefix))]
    }

    /// The source of the module at `stem`, and all the Python files below it.
    pub(crate) fn sources_of(&self, stem: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let own = self.module(stem).and_then(|module| module.source);
        own.into_iter().chain(self.files_starting(&format!("{stem}/")).iter().copied())
    }

    /// Starts at the package in `folder`, as a relative import does.
    pub(crate) fn walk_in(&self, folder: &str, parts: &[&str]) -> Walk<'a> {
        let package = self.module(folder).filter(|module| module.is_package);
        let modules = package.into_iter().collect();
        let path = folder.to_owned();
        self.go_on(
            Walk { modules, path, missing: parts.len(), ends_at_namespace: package.is_none(), is_far_guess: false },
            parts,
        )
    }

    /// Starts at a source root. `None` if that has nothing of the first part's name.
    pub(crate) fn walk_from(&self, root: &str, parts: &[&str]) -> Option<Walk<'a>> {
        let start = Walk {
            modules: Vec::new(),
            path: root.to_owned(),
            missing: parts.len(),
            ends_at_namespace: true,
            is_far_guess: false,
        };
        Some(self.go_on(start, parts)).filter(|walk| walk.missing < parts.len())
    }

    fn go_on(&self, mut walk: Walk<'a>, parts: &[&str]) -> Walk<'a> {
        for part in parts {
            let next = path::child(&walk.path, part);
            let module = self.module(&next);
            if module.is_none() && !self.folders.contains(next.as_str()) {
                break;
            }
            walk.modules.extend(module);
            walk.path = next;
            walk.missing -= 1;
            walk.ends_at_namespace = module.is_none();
            if module.is_some_and(|module| !module.is_package) {
                break;
            }
        }
        walk
    }
}

/// The path of a module without its extension, or the folder of a package.
pub(crate) fn place_of(file: &str) -> &str {
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    if path::file_name(stem) == "__init__" { path::parent(stem) } else { stem }
}

fn has_package(modules: &FxHashMap<&str, Module<'_>>, folder: &str) -> bool {
    modules.get(folder).is_some_and(|module| module.is_package)
}

impl<'a> Walk<'a> {
    /// Whether more is left of the name than one member of the plain module that it ends at.
    pub(crate) fn goes_beyond_a_module(&self) -> bool {
        self.missing > 1 && self.end().is_some_and(|module| !module.is_package)
    }

    /// The module that it ends at.
    pub(crate) fn end(&self) -> Option<Module<'a>> {
        self.modules.last().copied().filter(|_| !self.ends_at_namespace)
    }
}
