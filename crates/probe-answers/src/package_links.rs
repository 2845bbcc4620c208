//! How the packages of the repository depend on each other: by their manifests, and by their files' imports.

use std::collections::BTreeMap;

use probe_sdk::facts::{Imports, Packages};

#[derive(Default, Clone, Copy)]
pub(crate) struct Link {
    pub(crate) is_declared: bool,
    pub(crate) is_imported: bool,
}

/// By the positions of the package that depends and of the one that it depends on.
pub(crate) fn between(packages: &Packages, imports: &Imports) -> BTreeMap<(usize, usize), Link> {
    let mut links: BTreeMap<_, Link> = BTreeMap::new();
    for (from, package) in packages.packages.iter().enumerate() {
        for folder in package.dependencies.iter().filter_map(|dependency| dependency.workspace.as_deref()) {
            for &to in packages.in_folder(folder) {
                links.entry((from, to)).or_default().is_declared = true;
            }
        }
    }
    for file in &imports.files {
        let Some(from) = packages.owner(&file.path) else { continue };
        for to in file.imports.iter().filter_map(|edge| packages.owner(edge.targets().next()?)) {
            links.entry((from, to)).or_default().is_imported = true;
        }
    }
    links.retain(|(from, to), _| from != to);
    links
}
