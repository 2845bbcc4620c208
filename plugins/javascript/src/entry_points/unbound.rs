//! A name that a file uses without importing it may be given to it by a plugin that is not known.

use heck::ToUpperCamelCase;
use probe_sdk::facts::EdgeKind;
use probe_sdk::path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::mentions::InSources;
use super::repository::Repository;
use crate::project::roles;
use crate::syntax::COMPONENT_EXTENSIONS;

/// The files that offer each name, by their package and that name.
pub(super) struct Offers<'a>(FxHashMap<(&'a str, String), Vec<usize>>);

impl<'a> Offers<'a> {
    /// Only the files that nothing imports offer a name. The globals of a browser have namesakes in most code.
    pub(super) fn new(repository: &Repository<'a>, sources: &InSources) -> Self {
        let files = 0..repository.len();
        let edges = files.clone().flat_map(|file| &repository.file(file).imports);
        let imported: FxHashSet<&str> = edges.filter_map(|edge| edge.target.as_deref()).collect();
        let unbound: FxHashSet<&str> =
            files.clone().flat_map(|file| &sources.of(file).unbound).map(String::as_str).collect();
        let mut offers: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for file in files.filter(|&file| !repository.is_for_tests(file)) {
            let path = repository.path(file);
            let is_imported = imported.contains(path);
            let mut names: Vec<String> = Vec::new();
            for export in &sources.of(file).exports {
                if unbound.contains(export.as_str()) && (!is_imported || probe_sdk::mentions::is_compound(export)) {
                    names.push(export.clone());
                }
            }
            let has_a_default = COMPONENT_EXTENSIONS.contains(&path::extension(path))
                || sources.of(file).exports.iter().any(|export| export == "default");
            if has_a_default && !is_imported {
                let name = roles::module_name(path);
                names.extend([name.to_owned(), name.to_upper_camel_case()]);
            }
            for name in names.into_iter().filter(|name| unbound.contains(name.as_str())) {
                offers.entry((repository.home_of(path), name)).or_default().push(file);
            }
        }
        Self(offers)
    }

    /// The files that offer a name which `file` uses, and which no framework is known to give it.
    pub(super) fn used_by(&self, repository: &Repository<'a>, sources: &InSources, file: usize) -> Vec<usize> {
        let home = repository.home_of(repository.path(file));
        let automatic = repository.file(file).imports.iter().filter(|edge| edge.kind == EdgeKind::Auto);
        let given: Vec<usize> = automatic.filter_map(|edge| repository.position(edge.target.as_deref()?)).collect();
        let mut found = Vec::new();
        for name in sources.of(file).unbound.iter().filter(|_| !self.0.is_empty()) {
            let offering = self.0.get(&(home, name.clone())).map_or(&[][..], Vec::as_slice);
            if !offering.iter().any(|other| given.contains(other)) {
                found.extend(offering);
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
