//! Sphinx, whose sources no test reads.

use std::collections::BTreeSet;

use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::resolver::Repository;

/// The reStructuredText beside a conf.py or a manifest, unless pytest may run it as doctests.
pub(crate) fn documentation(cx: &Context, repository: &Repository<'_>, tests: &BTreeSet<&str>) -> Vec<String> {
    let has_config = |folder: &str| {
        !repository.index.is_package(folder) && repository.file(&path::child(folder, "conf.py")).is_some()
    };
    let mut found = Vec::new();
    for file in cx.files(&Select::extensions(["rst"])) {
        let folder = path::parent(file);
        let is_documentation =
            path::ancestors(folder).any(has_config) || repository.layout.projects.contains_key(folder);
        let may_be_a_test = tests.contains(file)
            || crate::test_folder(file).is_some()
            || repository.layout.pytest_config(file).is_some_and(|config| config.may_run_doctests());
        if is_documentation && !may_be_a_test {
            found.push(file.to_owned());
        }
    }
    found
}
