//! An import of a package that nothing declares may be an alias that only the runner knows, for a path that ends like it.

use std::collections::BTreeMap;

use probe_sdk::facts::{Influence, Resolution};
use rustc_hash::FxHashMap;

use crate::influences::repository::Repository;
use crate::project::roles::{module_name, without_extension};

pub(crate) fn find(repository: &Repository<'_>) -> Vec<Influence> {
    let mut importers: BTreeMap<(&str, bool), Vec<&str>> = BTreeMap::new();
    for file in &repository.scripts {
        let is_declared = |name: &String| {
            let mut declared = repository
                .packages
                .around(&file.path)
                .flat_map(|index| &repository.packages.packages[index].dependencies);
            declared.any(|dependency| dependency.name == *name)
        };
        for edge in &file.imports {
            let is_unplaced =
                edge.target.is_none() && edge.resolution != Resolution::Builtin && !edge.specifier.starts_with('.');
            if is_unplaced && !edge.package.as_ref().is_some_and(is_declared) {
                importers.entry((&edge.specifier, edge.type_only)).or_default().push(&file.path);
            }
        }
    }
    let mut by_name: FxHashMap<&str, Vec<&str>> =
        importers.keys().map(|(specifier, _)| (module_name(specifier), Vec::new())).collect();
    for &file in &repository.files {
        if let Some(files) = by_name.get_mut(module_name(file)) {
            files.push(file);
        }
    }
    let module = |path: &str| format!("/{}", without_extension(path).trim_end_matches("/index"));
    let describe = |((specifier, type_only), importers): ((&str, bool), Vec<&str>)| {
        let ending = module(specifier.split_once('/').map_or(specifier, |(_, rest)| rest));
        let files = by_name[module_name(specifier)].iter().copied().filter(|file| module(file).ends_with(&ending));
        let mut influence = Influence::new(importers, "has an import that may be an alias of", files).guess();
        influence.type_only = type_only;
        influence
    };
    importers.into_iter().map(describe).collect()
}
