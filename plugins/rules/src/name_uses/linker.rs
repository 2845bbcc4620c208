//! Finds the declarations of other files that one file uses.

use probe_sdk::facts::{DeclarationKind, Declarations, Edge, EdgeKind, ImportUse, Imports, Names, Resolution};
use probe_sdk::{Language, path};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::name_uses::words::Words;

/// How many files one file's words are looked up in. It keeps the work linear behind a very wide barrel.
const MOST_VISIBLE: usize = 512;

/// A declaration, by its file's position and its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Use {
    pub(crate) file: usize,
    pub(crate) declaration: usize,
    pub(crate) is_by_word: bool,
}

pub(crate) struct Linker<'a> {
    declarations: &'a Declarations,
    imports: &'a Imports,
    names: &'a Names,
    languages: Vec<&'static Language>,
    positions: FxHashMap<&'a str, usize>,
    /// The position of each file's first top-level declaration of each name.
    top_level: FxHashMap<(usize, &'a str), usize>,
    /// The files of each folder that is one module.
    folder_members: FxHashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Linker<'a> {
    pub(crate) fn new(
        declarations: &'a Declarations,
        imports: &'a Imports,
        names: &'a Names,
        languages: Vec<&'static Language>,
    ) -> Self {
        let (positions, top_level, folder_members) = Default::default();
        let mut linker = Self { declarations, imports, names, languages, positions, top_level, folder_members };
        for (position, file) in declarations.files.iter().enumerate() {
            linker.positions.insert(&file.path, position);
            for (index, declaration) in file.declarations.iter().enumerate().filter(|(_, own)| own.container.is_none())
            {
                linker.top_level.entry((position, &declaration.name)).or_insert(index);
            }
        }
        for file in imports.files.iter().filter(|file| file.is_folder_member) {
            linker.folder_members.entry(path::parent(&file.path)).or_default().push(&file.path);
        }
        linker
    }

    pub(crate) fn uses_in(&self, user: usize, words: &Words) -> Vec<Use> {
        let own_path = self.declarations.files[user].path.as_str();
        let mut uses = Vec::new();
        let mut visible = Vec::new();
        let named = self.names.file(own_path);
        // The name that the user writes before those of each folder that it imports.
        let mut packages: FxHashMap<&str, &str> = FxHashMap::default();
        for edge in
            self.imports.file(own_path).into_iter().flat_map(|file| &file.imports).filter(|edge| gives_names(edge))
        {
            match named.and_then(|file| file.import(edge)) {
                Some(import) if !import.names.iter().any(|name| name == "*") => {
                    uses.extend(import.names.iter().filter_map(|name| self.imported(import, name)));
                }
                _ => {
                    let folder = edge.target.as_deref().filter(|_| edge.resolution == Resolution::Folder);
                    packages.extend(folder.map(|folder| (path::unshown(folder), package_name(&edge.specifier))));
                    visible.extend(edge.targets());
                }
            }
        }
        let neighbours = self.folder_members.get(path::parent(own_path)).into_iter().flatten();
        let neighbours = neighbours.filter(|file| path::extension(file) == path::extension(own_path));
        visible.splice(..0, neighbours.copied());

        let visible = self.with_what_they_pass_on(visible);
        let mut taken = FxHashSet::default();
        for &file in visible.iter().filter(|&&file| file != user) {
            let folder = path::parent(&self.declarations.files[file].path);
            let is_neighbour = folder == path::parent(own_path);
            let package = packages.get(folder);
            let is_named = |name: &str| match package {
                Some(package) if !is_neighbour => words.has_in_package(package, name),
                _ => words.has(name) && !self.top_level.contains_key(&(user, name)),
            };
            for (index, declaration) in self.declarations.files[file].declarations.iter().enumerate() {
                let name = declaration.name.as_str();
                // The nearest declaration of a name hides the others.
                if declaration.container.is_none()
                    && (declaration.exported || is_neighbour)
                    && name != "default"
                    && is_named(name)
                    && (package.is_some() || taken.insert(name))
                {
                    uses.push(Use { file, declaration: index, is_by_word: true });
                }
            }
        }
        uses.sort_unstable();
        let members = self.members_used_with(&uses, &visible, user, words);
        uses.extend(members);
        uses
    }

    /// The declaration behind one name of an import.
    fn imported(&self, import: &ImportUse, name: &str) -> Option<Use> {
        let mut file = self.names.file(import.target.as_deref()?)?;
        let mut export = file.export(name)?;
        if let Some(origin) = &export.origin {
            file = self.names.file(origin.path.as_deref()?)?;
            export = file.export(&origin.name)?;
        }
        let position = *self.positions.get(file.path.as_str())?;
        let declarations = &self.declarations.files[position].declarations;
        let called = |name: &str| self.top_level.get(&(position, name)).copied();
        // A default export often wraps a declaration, and is then imported by the name of that.
        let alias = import.aliases.iter().find(|alias| alias.name == name).map_or(name, |alias| &alias.local);
        let wrapped = || called(alias).filter(|&index| export.name == "default" && declarations[index].exported);
        let component = || declarations.first().filter(|first| first.kind == DeclarationKind::Component).map(|_| 0);
        let declaration = match &export.local {
            Some(local) => called(&local.name),
            None => wrapped().or_else(|| called(&export.name)).or_else(component),
        };
        Some(Use { file: position, declaration: declaration?, is_by_word: false })
    }

    /// The positions of `files` and of the files whose names they may pass on, the nearest first.
    fn with_what_they_pass_on(&self, mut files: Vec<&'a str>) -> Vec<usize> {
        let mut seen = FxHashSet::default();
        let mut positions = Vec::new();
        let mut next = 0;
        while let Some(&file) = files.get(next).filter(|_| seen.len() < MOST_VISIBLE) {
            next += 1;
            if !seen.insert(file) {
                continue;
            }
            positions.extend(self.positions.get(file));
            let edges = self.imports.file(file).into_iter().flat_map(|file| &file.imports);
            // Where no statement says what is passed on, the module of a folder may pass on all that it imports.
            let passes_on_all = self.names.file(file).is_none() && self.is_folder_module(file);
            let passed_on =
                edges.filter(|edge| edge.kind == EdgeKind::Reexport || (passes_on_all && gives_names(edge)));
            files.extend(passed_on.flat_map(Edge::targets).take(MOST_VISIBLE));
        }
        positions
    }

    fn is_folder_module(&self, file: &str) -> bool {
        let stem = path::file_name(file).split('.').next().unwrap_or_default();
        self.languages.iter().any(|language| language.has_file(file) && language.folder_modules.contains(&stem))
    }

    /// The members whose names are among the `words`, in the files of the `uses` and those that are `visible`.
    fn members_used_with(&self, uses: &[Use], visible: &[usize], user: usize, words: &Words) -> Vec<Use> {
        let containers: FxHashSet<&str> = uses
            .iter()
            .map(|used| self.declarations.files[used.file].declarations[used.declaration].name.as_str())
            .collect();
        let mut files: Vec<usize> = uses.iter().map(|used| used.file).chain(visible.iter().copied()).collect();
        files.sort_unstable();
        files.dedup();
        let mut members = Vec::new();
        for file in files.into_iter().filter(|&file| file != user) {
            for (index, member) in self.declarations.files[file].declarations.iter().enumerate() {
                let outermost = member.container.as_deref().and_then(|container| container.split('.').next());
                if outermost.is_some_and(|outermost| containers.contains(outermost)) && words.has_member(&member.name) {
                    members.push(Use { file, declaration: index, is_by_word: true });
                }
            }
        }
        members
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
