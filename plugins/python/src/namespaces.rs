//! Tells a namespace package from a source root. Both are folders without an `__init__.py`.
//!
//! In src/shop/store/base.py, `shop` may be a package or only the folder that `store` is imported from. Python knows by its
//! path, which depends on how it is started. Here the repository's imports decide: `shop.store` speaks for a package, and a
//! bare `store` for a root. Where they say nothing, what a project installs decides.

use std::cmp::Reverse;

use probe_formats::requirements::normalized;
use probe_sdk::path;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::distributions::{NAMESPACES, is_linter};
use crate::layout::{Layout, Root};
use crate::modules::{Index, Walk};
use crate::resolver::is_standard;
use crate::sources::PythonFile;
use crate::syntax::{Form, Import};

#[derive(Default)]
pub(crate) struct Namespaces<'a> {
    folders: FxHashSet<&'a str>,
    /// Those of them that some import goes through.
    imported: FxHashSet<&'a str>,
    /// The first two parts of each name that starts with such a folder, as a distribution would be called: `shop-core`.
    portions: FxHashSet<String>,
}

impl<'a> Namespaces<'a> {
    pub(crate) fn find(index: &Index<'a>, layout: &Layout<'_>, files: &[PythonFile<'_>], configured: &[Root]) -> Self {
        let is_root = |folder: &str| layout.is_root(folder) || configured.iter().any(|root| root.folder == folder);
        let mut found = Self::default();
        let mut as_package: FxHashMap<&str, usize> = FxHashMap::default();
        let mut as_root: FxHashMap<&str, usize> = FxHashMap::default();
        for file in files {
            for import in file.syntax.imports.iter().filter(|import| import.form == Form::Statement) {
                let level = import.module.len() - import.module.trim_start_matches('.').len();
                if level > 0 {
                    let package = path::ancestors(path::parent(file.path)).nth(level - 1);
                    if let Some(folder) = package.and_then(|folder| index.plain_folder(folder)) {
                        *as_package.entry(folder).or_default() += 1;
                    }
                    continue;
                }
                let top = import.module.split('.').next().unwrap_or_default();
                let holders = index.top_level(top);
                // A regular package in a known root says nothing about any folder.
                let is_settled =
                    |folder: &&str| is_root(folder) && index.plain_folder(&path::child(folder, top)).is_none();
                if holders.iter().all(is_settled) || is_standard(top) || layout.is_installed(file.path, top) {
                    continue;
                }
                let parts = parts_of(import);
                let candidates = holders.iter().filter(|folder| path::is_inside(file.path, folder) || is_root(folder));
                let walks = candidates.filter_map(|folder| Some((*folder, index.walk_from(folder, &parts)?)));
                // The reading that explains most of the name counts, and of several the nearest.
                let readings = walks.filter(|(_, walk)| !walk.goes_beyond_a_module());
                let nearness = |folder: &str| path::is_inside(file.path, folder).then_some(folder.len());
                let Some((root, walk)) =
                    readings.max_by_key(|(folder, walk)| (Reverse(walk.missing), nearness(folder)))
                else {
                    continue;
                };
                if index.plain_folder(&path::child(root, top)).is_some() {
                    found.portions.insert(normalized(&parts[..parts.len().min(2)].join("-")));
                }
                if !walk.modules.is_empty() {
                    *as_root.entry(root).or_default() += 1;
                    let on_the_way = path::ancestors(&walk.path).take_while(|folder| folder.len() > root.len());
                    for folder in on_the_way.filter_map(|folder| index.plain_folder(folder)) {
                        *as_package.entry(folder).or_default() += 1;
                    }
                }
            }
        }

        for folder in index.plain_folders().filter(|folder| !is_root(folder)) {
            let [for_package, for_root] = [&as_package, &as_root].map(|votes| votes.get(folder).copied().unwrap_or(0));
            if for_package > for_root {
                found.imported.insert(folder);
            }
            if for_package > for_root || (for_root == 0 && layout.installs(folder)) {
                found.folders.insert(folder);
            }
        }
        found
    }

    pub(crate) fn contains(&self, folder: &str) -> bool {
        self.folders.contains(folder)
    }

    /// Whether the namespace that `walk` ends in is the repository's alone, so that a module which it lacks is missing. Else
    /// another distribution may have that module, as poetry-core has `poetry.core`.
    pub(crate) fn is_closed(
        &self,
        walk: &Walk<'_>,
        parts: &[&str],
        importer: &str,
        index: &Index<'_>,
        layout: &Layout<'_>,
    ) -> bool {
        let name = normalized(parts[0]);
        let own_names: Vec<&str> = layout.around(importer).filter_map(|project| project.name.as_deref()).collect();
        let shares_it = |distribution: &str| distribution.strip_prefix(&name).is_some_and(|rest| rest.starts_with('-'));
        if !self.contains(&walk.path) || NAMESPACES.contains(&parts[0]) {
            return false;
        }
        let wanted = normalized(&parts[..parts.len().min(2)].join("-"));
        let requirements = layout.around(importer).flat_map(|project| project.requirements.keys());
        let requirements: Vec<&String> = requirements.filter(|distribution| !is_linter(distribution)).collect();
        for &distribution in &requirements {
            // If nothing imports the module of a distribution's name, it is not known which modules that one has.
            if shares_it(distribution) && (*distribution == wanted || !self.portions.contains(distribution)) {
                return false;
            }
        }
        // A namespace that is made to be shared holds only packages.
        let has_modules =
            || index.files_starting(&format!("{}/", walk.path)).iter().any(|file| path::parent(file) == walk.path);
        if own_names.contains(&name.as_str()) {
            return true;
        }
        // An installed package of the folder's name would hide it, so a manifest must show that there is none.
        let may_be_installed = layout.around(importer).next().is_none()
            || requirements.iter().any(|distribution| distribution.contains(&name))
            || own_names.into_iter().any(shares_it);
        self.imported.contains(walk.path.as_str()) && !may_be_installed && has_modules()
    }
}

/// The dotted name of an absolute import, with the first name that it takes.
fn parts_of(import: &Import) -> Vec<&str> {
    import.module.split('.').chain(import.names.first().map(String::as_str)).collect()
}
