//! What test runners do by where a file is.

use std::collections::BTreeMap;

use probe_sdk::facts::{Influence, Suite};

use crate::frameworks::runners;
use crate::influences::repository::Repository;
use crate::project::roles;

/// The scripts that declare no test, but that a runner runs for where they are.
pub(crate) fn tests_by_place(repository: &Repository<'_>) -> Vec<Suite> {
    let configs = repository.test_configs();
    let mut by_runner: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in &repository.scripts {
        let path = file.path.as_str();
        let is_support =
            || configs.contains(path) || roles::is_sample(path) || path.contains("__mocks__/") || file.only_declares;
        if !roles::is_in_test_folder(path) || !repository.is_loose(path) || is_support() {
            continue;
        }
        if let Some(runner) = runners().find(|runner| runner.runs_by_place.is_some_and(|runs| runs(repository, file))) {
            by_runner.entry(runner.name).or_default().push(path);
        }
    }
    by_runner.into_iter().map(|(runner, tests)| Suite::new(Some(runner), tests)).collect()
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
