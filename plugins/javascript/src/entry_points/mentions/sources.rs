//! What the summary of a source file says about its own role, and about the files and folders that it names.

use heck::ToUpperCamelCase;

use crate::entry_points::repository::Repository;
use crate::project::roles;
use crate::summary;
use crate::summary::free_names::FreeNames;
use crate::summary::linkage::Linkage;
use crate::summary::module::{Home, Module};
use crate::summary::paths::{Paths, PathsOfConfig};
use crate::syntax::is_source;

#[derive(Default)]
pub(crate) struct Traits {
    pub(crate) paths: Paths,
    pub(crate) linkage: Linkage,
    /// The names of the exports that it declares.
    pub(crate) exports: Vec<String>,
    pub(crate) exports_used_within: Vec<String>,
    /// The names and the components that it uses without declaring or importing them.
    pub(crate) unbound: Vec<String>,
}

impl Traits {
    pub(crate) fn declares_globals(&self) -> bool {
        self.linkage.augments() || (self.linkage.declares_types && !self.linkage.is_es_module)
    }
}

/// The traits of each file of the graph.
pub(crate) struct InSources(Vec<Traits>);

impl InSources {
    pub(crate) fn read(repository: &Repository<'_>) -> Self {
        let cx = repository.cx;
        let paths = || (0..repository.len()).map(|file| repository.path(file));
        let sources: Vec<&str> = paths().filter(|path| is_source(path)).collect();
        let configs: Vec<&str> = sources.iter().copied().filter(|path| roles::may_hold_settings(path)).collect();
        let mut named = summary::read::<Paths>(cx, &sources).into_iter();
        let mut named_by_configs = summary::read::<PathsOfConfig>(cx, &configs).into_iter();
        let mut linkages = summary::read::<Linkage>(cx, &sources).into_iter();
        let mut modules = summary::read::<Module>(cx, &sources).into_iter();
        let mut free_names = summary::read::<FreeNames>(cx, &sources).into_iter();
        let mut all = Vec::new();
        for path in paths() {
            if !is_source(path) {
                all.push(Traits::default());
                continue;
            }
            let mut paths = next(&mut named);
            if roles::may_hold_settings(path) {
                paths.words.paths.extend(next(&mut named_by_configs).0);
            }
            let mut traits = Traits { paths, linkage: next(&mut linkages), ..Traits::default() };
            for export in next(&mut modules).exports {
                if let Home::Declared { is_used_here, .. } = export.home {
                    traits.exports_used_within.extend(is_used_here.then(|| export.name.clone()));
                    traits.exports.push(export.name);
                }
            }
            let FreeNames { names, components } = next(&mut free_names);
            traits.unbound.extend(names.into_iter().map(|used| used.name));
            traits.unbound.extend(components.into_iter().map(|used| used.name.to_upper_camel_case()));
            all.push(traits);
        }
        Self(all)
    }

    pub(crate) fn of(&self, file: usize) -> &Traits {
        &self.0[file]
    }
}

/// The import graph reports a file that cannot be read.
fn next<P: Default, E>(parts: &mut impl Iterator<Item = Result<P, E>>) -> P {
    parts.next().and_then(Result::ok).unwrap_or_default()
}
