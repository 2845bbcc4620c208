//! From a module's name to where Python would find it, for one importing file.

use probe_sdk::path;
use ruff_python_stdlib::sys::{is_builtin_module, is_known_standard_library};

use crate::distributions::NAMESPACES;
use crate::index::{Index, Walk};
use crate::layout::{Layout, Root, usual_roots};
use crate::sources::PythonFile;

/// The oldest and the newest minor version of Python 3 that Ruff has a list for. A module of either counts as standard.
const MINOR_VERSIONS: [u8; 2] = [7, 15];

/// Python has loaded these before any program starts. Like those that are compiled in, nothing on the path can hide them.
const PRELOADED: [&str; 8] = ["__main__", "abc", "codecs", "encodings", "io", "os", "site", "stat"];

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
}

pub(crate) struct Resolver<'a> {
    pub(crate) repository: &'a Repository<'a>,
    pub(crate) importer: &'a str,
    /// What is on the path before the standard library.
    first: Vec<Root>,
}

impl<'a> Repository<'a> {
    pub(crate) fn file(&self, path: &str) -> Option<&'a PythonFile<'a>> {
        self.files.binary_search_by(|file| file.path.cmp(path)).ok().map(|position| &self.files[position])
    }

    /// `importer` may also be a manifest or a config, for the modules that it names.
    pub(crate) fn resolver(&'a self, importer: &'a str) -> Resolver<'a> {
        let folder = path::parent(importer);
        let nearest = self.layout.around(importer).next();
        let mut first = self.configured_roots.clone();
        first.sort_by_key(|root| !path::is_inside(importer, &root.folder));

        let conftests = path::ancestors(folder).filter_map(|above| self.file(&path::child(above, "conftest.py")));
        let conftests: Vec<&PythonFile<'_>> = conftests.collect();
        for file in self.file(importer).iter().chain(&conftests) {
            for added in &file.syntax.search_paths {
                let working_folder = nearest.map_or("", |project| project.folder);
                let starts =
                    [path::parent(file.path)].into_iter().chain((!added.is_from_file).then_some(working_folder));
                first.extend(starts.filter_map(|start| path::join(start, &added.relative)).map(Root::new));
            }
        }
        first.extend(self.own_root(importer).map(Root::new));
        // pytest puts the root of each conftest.py on the path.
        if is_named_as_test(importer) || crate::test_folder(importer).is_some() {
            first.extend(conftests.iter().filter_map(|conftest| self.own_root(conftest.path)).map(Root::new));
        }
        if let Some((config, settings)) = self.layout.pytest_config(importer) {
            let folders =
                settings.pytest("pythonpath").into_iter().filter_map(|entry| path::join(path::parent(config), entry));
            first.extend(folders.map(Root::new));
        }
        first.extend(nearest.map_or_else(|| usual_roots("", self.index), |project| project.roots.clone()));
        first.dedup();
        Resolver { repository: self, importer, first }
    }

    /// The folder above the file's outermost package. For a script or a test outside any package, its own folder.
    fn own_root<'f>(&self, file: &'f str) -> Option<&'f str> {
        let folder = path::parent(file);
        let project = self.layout.around(file).next().map_or("", |project| project.folder);
        let packages = path::ancestors(folder).filter(|above| !above.is_empty() && self.index.is_package(above));
        if let Some(outermost) = packages.take_while(|above| above.len() >= project.len()).last() {
            return Some(path::parent(outermost));
        }
        (is_named_as_test(file) || self.file(file).is_some_and(|file| file.syntax.is_script)).then_some(folder)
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
        if let Some(walk) =
            self.search(&self.first, parts).filter(|walk| is_regular(walk) || !(is_required || is_standard(top)))
        {
            return Found::Local(walk);
        }
        if is_standard(top) {
            return Found::Standard;
        }
        let linked =
            layout.roots_with(top, index).into_iter().filter(|(_, project)| layout.is_linked(self.importer, project));
        let around = layout.around(self.importer).skip(1).flat_map(|project| project.roots.clone());
        let installed: Vec<Root> = linked.map(|(root, _)| root).chain(around).collect();
        let found = self.search(&installed, parts).filter(|walk| is_regular(walk) || !is_required);
        let guess =
            || if is_required { None } else { self.search_above(parts).or_else(|| self.search_everywhere(parts)) };
        found.or_else(guess).map_or(Found::Installed, Found::Local)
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

    /// Whether it stops at a package that adds other folders to itself, as `pkgutil.extend_path` does.
    fn may_go_on_elsewhere(&self, walk: &Walk<'a>) -> bool {
        let source = walk.end().and_then(|package| self.repository.file(package.source?));
        walk.missing > 0 && source.is_some_and(|file| file.syntax.extends_its_path)
    }

    /// A program's working directory is not known, so each folder above the importer may be on the path.
    fn search_above(&self, parts: &[&str]) -> Option<Walk<'a>> {
        let is_script = self.repository.file(self.importer).is_some_and(|file| file.syntax.is_script);
        let own = path::parent(self.importer);
        let folders = path::ancestors(own)
            .filter(|folder| !self.repository.index.is_package(folder) || (is_script && *folder == own));
        folders.filter_map(|folder| self.walk(&Root::new(folder), parts)).find(is_plausible)
    }

    /// The only project of the repository that has such a module, or else the only such package outside the tests.
    fn search_everywhere(&self, parts: &[&str]) -> Option<Walk<'a>> {
        let Repository { index, layout, .. } = self.repository;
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
            let holders =
                index.top_level(parts[0]).iter().filter(|folder| index.is_package(&path::child(folder, parts[0])));
            walks.extend(holders.filter_map(|folder| self.walk(&Root::new(*folder), parts)).filter(is_within_reach));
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

fn is_named_as_test(file: &str) -> bool {
    let name = path::file_name(file);
    name.starts_with("test_") || name.ends_with("_test.py") || name == "conftest.py"
}

fn is_standard(top: &str) -> bool {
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
