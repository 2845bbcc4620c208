//! What test runners do by where a file is.

use probe_sdk::facts::{Influence, Suite};

use crate::influences::repository::Repository;
use crate::project::roles;

/// The scripts that declare no test, but that Jest or `node --test` runs for where they are.
pub(crate) fn tests_by_place(repository: &Repository<'_>) -> Vec<Suite> {
    let configs = repository.test_configs();
    let has_jest = repository.inventory.frameworks.iter().any(|name| name == "jest");
    let mut for_jest = Vec::new();
    let mut for_node = Vec::new();
    for file in &repository.scripts {
        let path = file.path.as_str();
        let is_support =
            || configs.contains(path) || roles::is_sample(path) || path.contains("__mocks__/") || file.only_declares;
        if !roles::is_in_test_folder(path) || !repository.is_loose(path) || is_support() {
            continue;
        }
        if has_jest && path.split('/').any(|name| name == "__tests__") {
            for_jest.push(path);
        } else if file.imports.iter().any(|edge| edge.builtin.as_deref() == Some("node:assert")) {
            for_node.push(path);
        }
    }
    let suites = [Suite::new(Some("jest"), for_jest), Suite::new(Some("node:test"), for_node)];
    suites.into_iter().filter(|suite| !suite.tests.is_empty()).collect()
}

pub(crate) fn snapshots(repository: &Repository<'_>) -> Vec<Influence> {
    let mut found = Vec::new();
    for &file in &repository.files {
        let mut owners = roles::snapshot_owners(file);
        owners.retain(|owner| repository.files.binary_search(&owner.as_str()).is_ok());
        if !owners.is_empty() {
            found.push(Influence::new(owners, "has the snapshot", [file]));
        }
    }
    found
}
