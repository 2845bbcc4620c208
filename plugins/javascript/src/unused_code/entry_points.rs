//! The files that something other than an import loads.

mod frameworks;
mod manifests;
mod places;

use probe_sdk::Globs;
use probe_sdk::prelude::*;

use crate::unused_code::mentions::{self, InSources};
use crate::unused_code::reach::{Purpose, Reach};
use crate::unused_code::repository::Repository;

/// Adds them all, the most telling reasons first. Returns the documents that could not be read.
pub(crate) fn add(
    repository: &Repository<'_>,
    configured: &Globs,
    sources: &InSources,
    reach: &mut Reach<'_>,
) -> Vec<Diagnostic> {
    for file in (0..repository.len()).filter(|&file| configured.matches(repository.path(file))) {
        reach.enter(file, "is an `entry` in probe.toml");
    }
    manifests::add(repository, reach);
    for file in (0..repository.len()).filter(|&file| repository.is_run_as_test(file)) {
        reach.enter_for(Purpose::Tests, file, "is run by a test runner");
    }
    frameworks::add(repository, reach);
    let unread = mentions::enter_named_by_documents(repository, reach);
    places::add(repository, sources, reach);
    unread
}
