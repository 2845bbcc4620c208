//! What probe knows of frameworks and tools, as one table for each.
//!
//! To add one, write a file with a `TABLES` constant and name it in `FILES`. The probes read every table in
//! the same way. A table only adds precision: without it an answer is wider or less sure.

pub(crate) mod angular;
pub(crate) mod app_frameworks;
pub(crate) mod astro;
pub(crate) mod babel;
pub(crate) mod compilers;
pub(crate) mod cypress;
pub(crate) mod docusaurus;
pub(crate) mod expo;
pub(crate) mod hosts;
pub(crate) mod housekeeping;
pub(crate) mod jest;
pub(crate) mod libraries;
pub(crate) mod loaders;
pub(crate) mod nest;
pub(crate) mod next;
pub(crate) mod nuxt;
pub(crate) mod nx;
pub(crate) mod playwright;
pub(crate) mod react_router;
mod runner;
pub(crate) mod storybook;
pub(crate) mod sveltekit;
mod table;
pub(crate) mod test_runners;
pub(crate) mod unplugin;
pub(crate) mod vite;
pub(crate) mod vitest;
pub(crate) mod webpack;

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

pub(crate) use self::runner::{Runner, Selection, runners};
pub(crate) use self::table::{Framework, Loading};
use crate::project::package_name;

/// Where two tables have a say about a file, the earlier one is given as the reason.
const FILES: &[&[Framework]] = &[
    next::TABLES,
    nuxt::TABLES,
    sveltekit::TABLES,
    astro::TABLES,
    react_router::TABLES,
    angular::TABLES,
    nest::TABLES,
    expo::TABLES,
    docusaurus::TABLES,
    app_frameworks::TABLES,
    hosts::TABLES,
    loaders::TABLES,
    storybook::TABLES,
    vitest::TABLES,
    jest::TABLES,
    playwright::TABLES,
    cypress::TABLES,
    test_runners::TABLES,
    vite::TABLES,
    webpack::TABLES,
    babel::TABLES,
    unplugin::TABLES,
    nx::TABLES,
    compilers::TABLES,
    libraries::TABLES,
    housekeeping::TABLES,
];

pub(crate) fn all() -> impl Iterator<Item = &'static Framework> + Clone {
    FILES.iter().copied().flatten()
}

/// The tables that have `package` among their packages.
pub(crate) fn of_package(package: &str) -> impl Iterator<Item = &'static Framework> {
    all().filter(move |framework| framework.packages.contains(&package))
}

/// One column of all the tables.
pub(crate) fn every(column: fn(&Framework) -> &'static [&'static str]) -> Vec<&'static str> {
    all().flat_map(column).copied().collect()
}

/// Whether a specifier names a library that is told which files to load.
pub(crate) fn loads_files(specifier: &str) -> bool {
    static LIBRARIES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let loaders = all().filter(|framework| framework.loading.is_some_and(|loading| loading != Loading::WholeApp));
        loaders.flat_map(|framework| framework.packages).copied().collect()
    });
    LIBRARIES.contains(package_name(specifier))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A glob or a name that is not valid would silently match nothing.
    #[test]
    fn every_pattern_is_valid() {
        let globs = every(|framework| framework.entries);
        for glob in globs.iter().chain(runners().flat_map(|runner| runner.usual_setup)) {
            assert!(globset::GlobBuilder::new(glob).empty_alternates(true).build().is_ok(), "{glob}");
        }
        let names = [every(|framework| framework.configs), every(|framework| framework.alias_configs)].concat();
        let of_runners = runners().flat_map(|runner| runner.configs.iter().chain(runner.shared_configs));
        for name in names.iter().chain(of_runners) {
            assert!(name.matches('*').count() <= 1 && !name.contains(['/', '{']), "{name}");
        }
    }
}
