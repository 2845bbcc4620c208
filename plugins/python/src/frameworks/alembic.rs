//! Alembic finds its scripts by their folder, and a step before the tests runs them as a rule.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Imports, Influence};
use probe_sdk::path;

use super::{Framework, imports_one};
use crate::resolver::Repository;

const MODULE: &str = "alembic";
const CAVEAT: &str = "nothing says whether these tests run on a database that the migrations make";

pub(super) const TABLE: Framework = Framework { server_modules: &[MODULE], influences: migrations, ..Framework::EMPTY };

fn migrations(repository: &Repository<'_>, graph: &Imports, tests: &BTreeSet<&str>) -> Vec<Influence> {
    let mut by_project: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in &graph.files {
        let is_a_script = file.path.ends_with("/env.py") || file.path.contains("/versions/");
        if is_a_script && imports_one(file, |module| module == MODULE) {
            let project = repository.layout.around(&file.path).next().map_or("", |project| project.folder);
            by_project.entry(project).or_default().push(&file.path);
        }
    }
    let mut found = Vec::new();
    for (project, scripts) in by_project {
        let own_tests = tests.iter().copied().filter(|test| path::is_inside(test, project));
        let mut influence = Influence::new(own_tests, "may run on a database that is made by", scripts);
        influence.only_if_changed = true;
        found.push(influence.with_caveat(CAVEAT));
    }
    found
}
