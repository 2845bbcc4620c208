//! Gives each test its runners, and the configs that it is run with.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::path;

use crate::frameworks::{Runner, runners};
use crate::project::Manifests;
use crate::test_inventory::config::{Config, Standing};

pub(crate) struct Configs<'a> {
    manifests: &'a Manifests,
    all: &'a [Config],
    /// Positions in `all`, by framework and folder.
    by_place: BTreeMap<(&'a str, &'a str), Vec<usize>>,
}

impl<'a> Configs<'a> {
    pub(crate) fn new(manifests: &'a Manifests, all: &'a [Config]) -> Self {
        let mut by_place: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (position, config) in all.iter().enumerate() {
            by_place.entry((config.runner.name, config.folder.as_str())).or_default().push(position);
        }
        Self { manifests, all, by_place }
    }

    fn at(&self, framework: &'a str, folder: &'a str) -> impl Iterator<Item = usize> {
        self.by_place.get(&(framework, folder)).into_iter().flatten().copied()
    }

    /// Whether a config, a script or a dependency in `folder` shows that the framework is used.
    fn shows(&self, framework: &Runner, folder: &'a str) -> bool {
        let is_its_own =
            |position: usize| self.all[position].standing != Standing::Addition || self.all[position].is_a_script;
        self.at(framework.name, folder).any(is_its_own)
            || self.manifests.in_folder(folder).is_some_and(|manifest| framework.is_declared_by(manifest))
    }

    /// The frameworks that show in the package at `folder` on the way to its `tests`, or else the nearest above it.
    pub(crate) fn frameworks_of(
        &self,
        folder: &'a str,
        tests: &[&'a str],
        imported: &BTreeSet<&str>,
    ) -> Vec<&'static Runner> {
        let mut inside: BTreeSet<&str> = tests.iter().flat_map(|test| path::ancestors(path::parent(test))).collect();
        inside.retain(|other| path::is_inside(other, folder));
        let is_used = |framework: &&Runner| {
            imported.contains(framework.name) || inside.iter().any(|place| self.shows(framework, place))
        };
        let above =
            path::ancestors(folder).map(|place| runners().filter(|framework| self.shows(framework, place)).collect());
        let mut layers = std::iter::once(runners().filter(is_used).collect::<Vec<_>>()).chain(above);
        layers.find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The runners of a test that imports none, of those that its package at `folder` uses.
    pub(crate) fn likely_runners(&self, test: &'a str, folder: &'a str, used: &[&'static Runner]) -> Vec<&'static str> {
        let mut left = used.to_vec();
        // A monorepo's root may run the tests of a package that shows only a browser's runner.
        if !left.iter().any(|framework| framework.has_globals) {
            let shows_above = |framework: &&Runner| path::ancestors(folder).any(|place| self.shows(framework, place));
            left.extend(runners().filter(|framework| framework.has_globals).filter(shows_above));
        }
        let claimant = runners().find(|runner| runner.claims.is_some_and(|claims| claims(test)));
        let own = |framework: &Runner| -> Vec<&Config> {
            let around = path::ancestors(path::parent(test)).flat_map(|place| self.at(framework.name, place));
            around.map(|position| &self.all[position]).filter(|config| config.standing != Standing::Addition).collect()
        };
        let tests: [&dyn Fn(&Runner) -> bool; 4] = [
            &|framework| framework.has_globals,
            &|framework| claimant.map_or(framework.claims.is_none(), |claimant| claimant.name == framework.name),
            &|framework| path::ancestors(path::parent(test)).any(|place| self.shows(framework, place)),
            &|framework| own(framework).is_empty() || own(framework).iter().any(|config| config.may_run(test)),
        ];
        for passes in tests {
            if left.iter().any(|framework| passes(framework)) {
                left.retain(|framework| passes(framework));
            }
        }
        left.into_iter().map(|framework| framework.name).collect()
    }

    /// The positions of the configs that `runner` may run `test` with, which is in the package at `folder`.
    pub(crate) fn of_test(&self, runner: &'a str, test: &'a str, folder: &str) -> Vec<usize> {
        let mut found = Vec::new();
        let mut is_configured = false;
        for place in path::ancestors(path::parent(test)) {
            let here = || self.at(runner, place).map(|position| (position, &self.all[position]));
            // A config further up applies if the package has none, or if it runs the package as a project.
            let is_overruled = is_configured
                && !path::is_inside(place, folder)
                && here().all(|(_, config)| config.standing != Standing::Parent);
            let is_claimed = is_configured
                || here().any(|(_, config)| config.standing != Standing::Addition && config.may_run(test));
            for (position, config) in here() {
                let applies = match config.standing {
                    _ if config.only.is_some() && config.may_run(test) => true,
                    _ if is_overruled => false,
                    // The command line can name a test that no pattern does.
                    Standing::Default if !is_claimed => true,
                    _ => config.may_run(test),
                };
                found.extend(applies.then_some(position));
            }
            is_configured = is_claimed;
        }
        found
    }
}
