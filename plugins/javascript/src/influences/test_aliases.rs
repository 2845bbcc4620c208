//! An alias in a test runner's config replaces a module for all code, but only while tests run.

use std::collections::BTreeMap;

use probe_sdk::facts::Influence;

use crate::influences::repository::Repository;
use crate::project::{Reach, Resolver};

pub(crate) fn find(repository: &Repository<'_>) -> Vec<Influence> {
    if !Resolver::has_test_aliases(repository.cx) {
        return Vec::new();
    }
    let resolver = Resolver::new(repository.cx, Reach::Listed);
    let mut importers: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for file in &repository.scripts {
        let importer = resolver.importer(&file.path);
        for edge in file.imports.iter().filter(|edge| !edge.type_only) {
            let Some(stand_in) = importer.under_test(&edge.specifier) else { continue };
            if !edge.targets().any(|target| target == stand_in) {
                importers.entry(stand_in).or_default().push(&file.path);
            }
        }
    }
    let describe = |(stand_in, importers)| Influence::new(importers, "is given, by an alias for tests,", [stand_in]);
    importers.into_iter().map(describe).collect()
}
