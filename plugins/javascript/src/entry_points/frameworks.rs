//! The files that frameworks and hosts load for where they are.

use std::collections::BTreeSet;

use probe_sdk::facts::LoadReason;
use probe_sdk::path;
use probe_sdk::prelude::*;

use super::Entries;
use super::commands::GivenFolder;
use super::repository::Repository;
use crate::frameworks::{self, nx};
use crate::packages::slice::Package;
use crate::project::glob::Globs;

pub(super) fn add(repository: &Repository<'_>, given: &[GivenFolder<'_>], entries: &mut Entries<'_>) {
    let configs = repository.cx.files(&Select::names(frameworks::every(|framework| framework.configs)));
    let packages = &repository.facts.packages.packages;
    let of_nx = repository.cx.files(&Select::names([nx::PROJECT_FILE])).into_iter().map(path::parent);
    let projects: BTreeSet<&str> = packages.iter().map(Package::folder).chain(of_nx).collect();
    for framework in frameworks::all().filter(|framework| !framework.entries.is_empty()) {
        let declares = |package: &&Package| {
            package.dependencies.iter().any(|dependency| framework.packages.contains(&dependency.name.as_str()))
        };
        let declaring: BTreeSet<&str> = packages.iter().filter(declares).map(Package::folder).collect();
        let installed =
            projects.iter().copied().filter(|folder| path::ancestors(folder).any(|above| declaring.contains(above)));
        let own_configs = Select::names(framework.configs.iter().copied());
        let configured = configs.iter().filter(|config| own_configs.matches(config)).map(|config| path::parent(config));
        let is_its_command = |program| framework.packages.contains(&program) || framework.commands.contains(&program);
        let started = given.iter().filter(|given| is_its_command(given.program)).map(|given| given.folder.as_str());
        let apps: BTreeSet<&str> = installed.chain(configured).chain(started).collect();
        let globs = if apps.is_empty() { continue } else { Globs::new(framework.entries) };
        for app in apps {
            let files = repository.under(app).filter(|&file| !repository.is_run_as_test(file));
            let own =
                files.map(|file| repository.path(file)).filter(|path| repository.home_of(path).len() <= app.len());
            let mut loaded: Vec<&str> = own.map(|path| path[app.len()..].trim_start_matches('/')).collect();
            loaded.retain(|within| globs.matches(within));
            if let Some(narrow) = framework.narrow_entries.filter(|_| !loaded.is_empty()) {
                narrow(repository.cx, app, &mut loaded);
            }
            for file in loaded.into_iter().filter_map(|within| repository.position(&path::child(app, within))) {
                entries.add_for_product(file, LoadReason::Framework(framework.name.to_owned()));
            }
        }
    }
}
