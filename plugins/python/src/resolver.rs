//! From a module's name to where Python would find it, for one importing file.

use probe_sdk::path;
use ruff_python_stdlib::sys::{is_builtin_module, is_known_standard_library};

use crate::distributions::NAMESPACES;
use crate::frameworks::pytest;
use crate::layout::{Layout, Root};
use crate::modules::{Index, Module, Walk};
use crate::namespaces::Namespaces;
use crate::search_path::SearchPath;
use crate::sources::PythonFile;

/// The oldest and the newest minor version of Python 3 that Ruff has a list for. A module of either counts as standard.
const MINOR_VERSIONS: [u8; 2] = [7, 15];

/// Python has loaded these before any program starts. Like those that are compiled in, nothing on the path can hide them.
const PRELOADED: [&str; 8] = ["__main__", "abc", "codecs", "encodings", "io", "os", "site", "stat"];

/// Packages in these folders are often named after the library that they show.
const SHOWCASES: [&str; 6] = ["demo", "doc", "docs", "example", "examples", "samples"];

pub(crate) enum Found<'a> {
    /// The name starts in the repository, though the rest of it may be missing.
    Local(Walk<'a>),
    Standard,
    Installed,
    /// A relative import that goes above the root.
    OutsideRoot,
}

/// What the resolvers of all files share.
pub(crate) struct Repository<'a> {
    pub(crate) index: &'a Index<'a>,
    pub(crate) layout: &'a Layout<'a>,
    /// Sorted by path.
    pub(crate) files: &'a [PythonFile<'a>],
    /// Those that probe.toml names.
    pub(crate) configured_roots: Vec<Root>,
    pub(crate) namespaces: Namespaces<'a>,
}

pub(crate) struct Resolver<'a> {
    pub(crate) repository: &'a Repository<'a>,
    pub(crate) importer: &'a str,
    own_path: SearchPath,
}

impl<'a> Repository<'a> {
    pub(crate) fn new(
        index: &'a Index<'a>,
        layout: &'a Layout<'a>,
        files: &'a [PythonFile<'a>],
        configured_roots: Vec<Root>,
    ) -> Self {
        let namespaces = Namespaces::find(index, layout, files, &configured_roots);
        Self { index, layout, files, configured_roots, namespaces }
    }

    pub(crate) fn file(&self, path: &str) -> Option<&'a PythonFile<'a>> {
        self.files.binary_search_by(|file| file.path.cmp(path)).ok().map(|position| &self.files[position])
    }

    /// Whether the module may give itself submodules that have no files below it.
    pub(crate) fn extends_its_path(&self, module: Module<'_>) -> bool {
        module.source.and_then(|source| self.file(source)).is_some_and(|file| file.syntax.extends_its_path)
    }

    /// The nearest first.
    pub(crate) fn conftests_above(&self, place: &str) -> impl Iterator<Item = &'a PythonFile<'a>> {
        path::ancestors(path::parent(place)).filter_map(|folder| self.file(&path::child(folder, pytest::CONFTEST)))
    }

    /// `importer` may also be a manifest or a config, for the modules that it names.
    pub(crate) fn resolver(&'a self, importer: &'a str) -> Resolver<'a> {
        Resolver { repository: self, importer, own_path: SearchPath::of(self, importer) }
    }
}

impl<'a> Resolver<'a> {
    /// `level` is the number of leading dots.
    pub(crate) fn find(&self, level: usize, parts: &[&str]) -> Found<'a> {
        let Repository { index, layout, .. } = self.repository;
        if level > 0 {
            let package = path::ancestors(path::parent(self.importer)).nth(level - 1);
            return package.map_or(Found::OutsideRoot, |package| Found::Local(index.walk_in(package, parts)));
        }
        let Some(&top) = parts.first() else { return Found::Installed };
        if PRELOADED.contains(&top) || is_builtin_module(MINOR_VERSIONS[1], top) {
            return Found::Standard;
        }
        // A folder without an `__init__.py` hides no package that is installed or standard, unless that is a namespace too.
        let is_required = layout.is_installed(self.importer, top) && !NAMESPACES.contains(&top);
        let is_regular = |walk: &Walk<'a>| index.module(&top_of(walk, parts)).is_some();
        let on_own_path = self.search(&self.own_path.roots, parts);
        if is_standard(top) {
            let hiding = on_own_path.filter(|walk| is_regular(walk) && self.hides_a_standard_module(walk, parts));
            return hiding.map_or(Found::Standard, Found::Local);
        }
        if let Some(walk) = on_own_path.filter(|walk| is_regular(walk) || !is_required) {
            return Found::Local(walk);
        }
        let linked =
            layout.roots_with(top, index).into_iter().filter(|(_, project)| layout.is_linked(self.importer, project));
        let around = layout.around(self.importer).skip(1).flat_map(|project| project.roots.clone());
        let installed: Vec<Root> = linked.map(|(root, _)| root).chain(around).collect();
        let found = self.search(&installed, parts).filter(|walk| is_regular(walk) || !is_required);
        if found.is_some() || is_required {
            return found.map_or(Found::Installed, Found::Local);
        }
        let guess = self.search_above(parts).or_else(|| self.search_everywhere(parts));
        guess.or_else(|| self.search_own_namespaces(parts)).map_or(Found::Installed, Found::Local)
    }

    /// An import of a submodule that only the repository has shows that its folder comes first.
    fn hides_a_standard_module(&self, walk: &Walk<'a>, parts: &[&str]) -> bool {
        let top = top_of(walk, parts);
        walk.modules.len() > 1 || self.own_path.is_before_the_standard_library(self.repository, path::parent(&top))
    }

    /// For a name that leads to no module: the namespace package that it ends at, if only the repository can add to that.
    fn search_own_namespaces(&self, parts: &[&str]) -> Option<Walk<'a>> {
        let Repository { index, layout, namespaces, .. } = self.repository;
        let roots = self.own_path.roots.iter().filter(|root| root.package.is_empty());
        let walk = roots.filter_map(|root| index.walk_from(&root.folder, parts)).min_by_key(|walk| walk.missing)?;
        namespaces.is_closed(&walk, parts, self.importer, index, layout).then_some(walk)
    }

    /// Where an absolute name leads if the importer is run from its own folder, as one outside any package may be.
    pub(crate) fn beside(&self, parts: &[&str]) -> Option<Walk<'a>> {
        let Repository { index, namespaces, .. } = self.repository;
        let folder = index.plain_folder(path::parent(self.importer)).filter(|folder| !namespaces.contains(folder))?;
        self.walk(&Root::new(folder), parts)
    }

    /// The file of the repository's module with this absolute name.
    pub(crate) fn file_of(&self, module: &str) -> Option<&'a str> {
        let Found::Local(walk) = self.find(0, &Vec::from_iter(module.split('.'))) else { return None };
        walk.end().filter(|_| walk.missing == 0)?.source
    }

    /// The first root that has the top-level package decides. The portions of a namespace package are all tried.
    fn search(&self, roots: &[Root], parts: &[&str]) -> Option<Walk<'a>> {
        let mut incomplete = None;
        for walk in roots.iter().filter_map(|root| self.walk(root, parts)) {
            if !self.may_go_on_elsewhere(&walk) {
                return Some(walk);
            }
            incomplete.get_or_insert(walk);
        }
        incomplete
            .map(|walk| self.search_everywhere(parts).filter(|other| other.missing < walk.missing).unwrap_or(walk))
    }

    /// Whether it stops at a package that adds other folders to itself, as `pkgutil.extend_path` does. So it does at a plain
    /// module that the name goes far beyond, since the order of the roots is partly a guess.
    fn may_go_on_elsewhere(&self, walk: &Walk<'a>) -> bool {
        let Some(module) = walk.end().filter(|_| walk.missing > 0) else { return false };
        self.repository.extends_its_path(module) || walk.goes_beyond_a_module()
    }

    /// A program's working directory is not known, so each folder above the importer may be on the path.
    fn search_above(&self, parts: &[&str]) -> Option<Walk<'a>> {
        let is_script = self.repository.file(self.importer).is_some_and(|file| file.syntax.is_script);
        let own = path::parent(self.importer);
        let folders = path::ancestors(own)
            .filter(|folder| !self.repository.index.is_package(folder) || (is_script && *folder == own))
            // The name of a namespace package means that package, and not the module of the same name inside it.
            .filter(|folder| !(self.repository.namespaces.contains(folder) && path::file_name(folder) == parts[0]));
        folders.filter_map(|folder| self.walk(&Root::new(folder), parts)).find(is_plausible)
    }

    /// The only project of the repository that has such a module, or else the only such package outside the tests.
    fn search_everywhere(&self, parts: &[&str]) -> Option<Walk<'a>> {
        let Repository { index, layout, namespaces, .. } = self.repository;
        let is_within_reach = |walk: &Walk<'a>| {
            let inside = path::child(&top_of(walk, parts), "file");
            let folder = crate::test_folder(path::parent(&inside));
            is_plausible(walk)
                && !crate::is_sample(&inside)
                && folder.is_none_or(|tests| path::is_inside(self.importer, tests))
        };
        let named = layout.roots_with(parts[0], index).into_iter().filter(|(_, project)| project.name.is_some());
        let mut walks: Vec<Walk<'a>> =
            named.filter_map(|(root, _)| self.walk(&root, parts)).filter(is_within_reach).collect();
        if walks.is_empty() {
            let is_a_root = |folder: &str| {
                let is_apart = |above: &str| {
                    index.is_package(above)
                        || (SHOWCASES.contains(&path::file_name(above)) && !path::is_inside(self.importer, above))
                };
                !namespaces.contains(folder)
                    && !path::ancestors(folder).any(|above| !above.is_empty() && is_apart(above))
            };
            let holders = index.top_level(parts[0]).iter();
            let holders =
                holders.filter(|folder| index.is_package(&path::child(folder, parts[0])) && is_a_root(folder));
            let found = holders.filter_map(|folder| self.walk(&Root::new(*folder), parts)).filter(is_within_reach);
            walks.extend(found.map(|walk| Walk { is_far_guess: true, ..walk }));
        }
        let fewest = walks.iter().map(|walk| walk.missing).min()?;
        walks.retain(|walk| walk.missing == fewest);
        walks.iter().all(|walk| walk.path == walks[0].path).then(|| walks.swap_remove(0))
    }

    /// `None` unless it reaches a module. A mere folder does not hide an installed package of its name.
    fn walk(&self, root: &Root, parts: &[&str]) -> Option<Walk<'a>> {
        let index = self.repository.index;
        let walk = if root.package.is_empty() {
            index.walk_from(&root.folder, parts)?
        } else {
            let package: Vec<&str> = root.package.split(['.', '/']).collect();
            index.walk_in(&root.folder, parts.strip_prefix(&package[..])?)
        };
        // `celery.py` may import `celery`, and means the installed one.
        let first = walk.modules.first()?;
        let is_itself =
            !first.is_package && parts.len() - walk.missing == 1 && first.files().any(|file| file == self.importer);
        (!is_itself).then_some(walk)
    }
}

pub(crate) fn is_standard(top: &str) -> bool {
    // Ruff sorts `__future__` apart, and so its list lacks it.
    top == "__future__" || MINOR_VERSIONS.iter().any(|&minor| is_known_standard_library(minor, top))
}

/// Where it is only a guess that a folder is on the path, at most a name inside the module may be left over.
fn is_plausible(walk: &Walk<'_>) -> bool {
    walk.missing <= 1 && !walk.ends_at_namespace
}

/// The path of the walk's first part.
fn top_of(walk: &Walk<'_>, parts: &[&str]) -> String {
    let below_top = (parts.len() - walk.missing).saturating_sub(1);
    path::ancestors(&walk.path).nth(below_top).unwrap_or_default().to_owned()
}
