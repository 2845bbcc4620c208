//! Finds the declarations of other files that one file uses.

use probe_sdk::facts::{
    Declaration, DeclarationKind, Declarations, Edge, EdgeKind, FileDeclarations, FileExports, ImportUse, Imports,
    Names,
};
use probe_sdk::rayon::prelude::*;
use probe_sdk::{Language, path};
use rustc_hash::{FxHashMap, FxHashSet};

use super::words::{Word, WordIndex, Words};

/// How many files one file's words are looked up in. It keeps the work linear behind a very wide barrel.
const MOST_VISIBLE: usize = 512;

/// A declaration, by its file's position and its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Use {
    pub(super) file: usize,
    pub(super) declaration: usize,
    pub(super) is_by_word: bool,
}

/// One file's declarations, arranged for looking them up.
struct Module<'a> {
    path: &'a str,
    declarations: &'a [Declaration],
    /// The name of each declaration.
    words: Vec<Word>,
    /// The position of the first top-level declaration of each name.
    top_level: FxHashMap<&'a str, usize>,
    /// The positions of the members, by the name of the top-level declaration around them.
    members: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> Module<'a> {
    fn new(file: &'a FileDeclarations) -> Self {
        let mut top_level = FxHashMap::default();
        let mut members: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (position, declaration) in file.declarations.iter().enumerate() {
            if let Some(container) = &declaration.container {
                members.entry(container.split('.').next().unwrap_or_default()).or_default().push(position);
            } else {
                top_level.entry(declaration.name.as_str()).or_insert(position);
            }
        }
        let words = file.declarations.iter().map(|declaration| Word::new(&declaration.name)).collect();
        Self { path: &file.path, declarations: &file.declarations, words, top_level, members }
    }
}

/// What one file can see of the others without naming it in an import.
struct Sight<'a> {
    /// The nearest first.
    files: Vec<usize>,
    /// For each folder that it imports, the name that it writes before those of that folder.
    packages: FxHashMap<&'a str, Word>,
}

pub(super) struct Linker<'a> {
    modules: Vec<Module<'a>>,
    positions: FxHashMap<&'a str, usize>,
    imports: FxHashMap<&'a str, &'a [Edge]>,
    names: FxHashMap<&'a str, &'a FileExports>,
    languages: Vec<&'static Language>,
    /// For each folder that is one module, the positions of its files by the names that they declare.
    folders: FxHashMap<&'a str, WordIndex>,
}

impl<'a> Linker<'a> {
    pub(super) fn new(
        declarations: &'a Declarations,
        imports: &'a Imports,
        names: &'a Names,
        languages: Vec<&'static Language>,
    ) -> Self {
        let modules: Vec<Module<'_>> = declarations.files.par_iter().map(Module::new).collect();
        let positions: FxHashMap<_, _> = declarations.files.iter().map(|file| &*file.path).zip(0..).collect();
        let mut folders: FxHashMap<&str, WordIndex> = FxHashMap::default();
        let members = imports.files.iter().filter(|file| file.is_folder_member);
        for &position in members.filter_map(|file| positions.get(&*file.path)) {
            let module: &Module<'_> = &modules[position];
            let folder = folders.entry(path::parent(module.path)).or_default();
            for name in module.top_level.keys().chain(module.members.keys()) {
                folder.add(Word::new(name), position);
            }
        }
        Self {
            modules,
            positions,
            imports: imports.files.iter().map(|file| (&*file.path, &*file.imports)).collect(),
            names: names.files.iter().map(|file| (&*file.path, file)).collect(),
            languages,
            folders,
        }
    }

    pub(super) fn uses_in(&self, user: usize, words: &Words) -> Vec<Use> {
        let own_path = self.modules[user].path;
        let named = self.names.get(own_path);
        let neighbours = self.files_named_in(path::parent(own_path), words);
        let mut visible: Vec<&str> =
            neighbours.filter(|file| path::extension(file) == path::extension(own_path)).take(MOST_VISIBLE).collect();
        let mut packages = FxHashMap::default();
        let mut uses = Vec::new();
        for edge in self.edges(own_path).iter().filter(|edge| gives_names(edge)) {
            if let Some(import) = named.and_then(|file| file.import(edge))
                && !import.names.iter().any(|name| name == "*")
            {
                uses.extend(import.names.iter().filter_map(|name| self.imported(import, name)));
                continue;
            }
            if let Some(folder) = edge.folder().map(path::unshown) {
                packages.insert(folder, Word::new(package_name(&edge.specifier)));
                visible.extend(self.files_named_in(folder, words).take(MOST_VISIBLE));
            } else {
                visible.extend(edge.targets());
            }
        }

        let sight = Sight { files: self.with_what_they_pass_on(visible), packages };
        uses.extend(self.used_by_word(user, words, &sight));
        let members = self.members_used_with(&uses, &sight, user, words);
        uses.extend(members);
        uses
    }

    /// The files of a folder that declare one of the `words`, or a member of one.
    fn files_named_in(&self, folder: &str, words: &Words) -> impl Iterator<Item = &'a str> {
        let positions = self.folders.get(folder).map(|folder| folder.find(words));
        positions.into_iter().flatten().map(|position| self.modules[position].path)
    }

    fn edges(&self, file: &str) -> &'a [Edge] {
        self.imports.get(file).copied().unwrap_or_default()
    }

    /// The declaration behind one name of an import.
    fn imported(&self, import: &ImportUse, name: &str) -> Option<Use> {
        let mut file = self.names.get(import.target.as_deref()?)?;
        let mut export = file.export(name)?;
        if let Some(origin) = &export.origin {
            file = self.names.get(origin.path.as_deref()?)?;
            export = file.export(&origin.name)?;
        }
        let position = *self.positions.get(&*file.path)?;
        let Module { declarations, top_level, .. } = &self.modules[position];
        let called = |name: &str| top_level.get(name).copied();
        // A default export often wraps a declaration, and is then imported by the name of that.
        let wrapped = || {
            let alias = import.aliases.iter().find(|alias| alias.name == name).map_or(name, |alias| &alias.local);
            called(alias).filter(|&index| declarations[index].exported)
        };
        let component = || declarations.first().filter(|first| first.kind == DeclarationKind::Component).map(|_| 0);
        let declaration = match &export.local {
            Some(local) => called(&local.name),
            None if export.name == "default" => wrapped().or_else(|| called("default")).or_else(component),
            None => called(&export.name).or_else(component),
        };
        Some(Use { file: position, declaration: declaration?, is_by_word: false })
    }

    /// The positions of `files` and of the files whose names they may pass on, the nearest first.
    fn with_what_they_pass_on(&self, mut files: Vec<&'a str>) -> Vec<usize> {
        let mut seen = FxHashSet::default();
        let mut positions = Vec::new();
        let mut next = 0;
        while next < files.len() && seen.len() < MOST_VISIBLE {
            let file = files[next];
            next += 1;
            if !seen.insert(file) {
                continue;
            }
            positions.extend(self.positions.get(file));
            // Where no statement says what is passed on, the module of a folder may pass on all that it imports.
            let passes_on_all = !self.names.contains_key(file) && self.is_folder_module(file);
            let is_passed_on = |edge: &&Edge| edge.kind == EdgeKind::Reexport || (passes_on_all && gives_names(edge));
            files.extend(self.edges(file).iter().filter(is_passed_on).flat_map(Edge::targets).take(MOST_VISIBLE));
        }
        positions
    }

    fn is_folder_module(&self, file: &str) -> bool {
        let stem = path::file_name(file).split('.').next().unwrap_or_default();
        self.languages.iter().any(|language| language.folder_modules.contains(&stem) && language.has_file(file))
    }

    /// The top-level declarations in sight whose names are among the `words`.
    fn used_by_word(&self, user: usize, words: &Words, sight: &Sight<'_>) -> Vec<Use> {
        let own = &self.modules[user];
        let mut uses = Vec::new();
        let mut taken = FxHashSet::default();
        for &file in sight.files.iter().filter(|&&file| file != user) {
            let module = &self.modules[file];
            let folder = path::parent(module.path);
            let is_neighbour = folder == path::parent(own.path);
            let package = sight.packages.get(folder);
            for (position, declaration) in module.declarations.iter().enumerate() {
                let name = declaration.name.as_str();
                if declaration.container.is_some() || !(declaration.exported || is_neighbour) || name == "default" {
                    continue;
                }
                let word = module.words[position];
                let is_named = match package {
                    Some(&package) if !is_neighbour => words.has_in_package(package, word),
                    _ => words.has(word) && !own.top_level.contains_key(name),
                };
                // Without a package's name before it, the nearest declaration of a name hides the others.
                if is_named && (package.is_some() || taken.insert(name)) {
                    uses.push(Use { file, declaration: position, is_by_word: true });
                }
            }
        }
        uses
    }

    /// The members of what is used whose names follow a dot, in the files of the `uses` and those in sight.
    fn members_used_with(&self, uses: &[Use], sight: &Sight<'_>, user: usize, words: &Words) -> Vec<Use> {
        let name_of = |used: &Use| self.modules[used.file].declarations[used.declaration].name.as_str();
        let containers: FxHashSet<&str> = uses.iter().map(name_of).collect();
        let mut files: Vec<usize> = uses.iter().map(|used| used.file).chain(sight.files.iter().copied()).collect();
        files.sort_unstable();
        files.dedup();
        let mut found = Vec::new();
        for file in files.into_iter().filter(|&file| file != user) {
            let module = &self.modules[file];
            for (_, members) in module.members.iter().filter(|(container, _)| containers.contains(*container)) {
                let named = members.iter().filter(|&&member| words.has_member(module.words[member]));
                found.extend(named.map(|&declaration| Use { file, declaration, is_by_word: true }));
            }
        }
        found
    }
}

/// The last part of a folder's specifier that is no version, as in `example.com/shop/v2`.
fn package_name(specifier: &str) -> &str {
    let is_a_version = |part: &str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    specifier.rsplit('/').find(|part| !is_a_version(part)).unwrap_or(specifier)
}

fn gives_names(edge: &Edge) -> bool {
    use EdgeKind::{Auto, Dynamic, Import, Jsdoc, Require};
    matches!(edge.kind, Import | Require | Dynamic | Jsdoc | Auto)
}
