//! Which runners run each test, and the choice among them.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::Tests;
use probe_sdk::{BlindSpotKind, Diagnostic};

use crate::{Error, near};

/// Stands for every runner, and for the tests of none.
const ALL: &str = "all";

pub(super) struct Runners<'a> {
    by_test: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// Empty if all are.
    wanted: &'a [String],
}

impl<'a> Runners<'a> {
    pub(super) fn new(tests: &'a Tests, wanted: &'a [String]) -> Result<Self, Error> {
        let in_use = tests.suites.iter().filter_map(|suite| suite.runner.as_deref());
        let known: BTreeSet<&str> = tests.known_runners.iter().map(String::as_str).chain(in_use).chain([ALL]).collect();
        if let Some(name) = wanted.iter().find(|name| !known.contains(name.as_str())) {
            let known = Vec::from_iter(known);
            let hint = near::names(name, known.iter().copied());
            let hint = if hint.is_empty() { ".".to_owned() } else { hint };
            return Err(Error::UnknownRunner { name: name.clone(), hint, known: known.join(", ") });
        }
        let mut by_test: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for suite in &tests.suites {
            for test in &suite.tests {
                by_test.entry(test).or_default().extend(suite.runner.as_deref());
            }
        }
        Ok(Self { by_test, wanted: if wanted.iter().any(|name| name == ALL) { &[] } else { wanted } })
    }

    pub(super) fn of(&self, test: &str) -> Vec<String> {
        self.by_test.get(test).into_iter().flatten().map(|name| (*name).to_owned()).collect()
    }

    /// How many tests the wanted runners have.
    pub(super) fn count(&self) -> usize {
        self.by_test.keys().filter(|test| self.is_wanted(test)).count()
    }

    pub(super) fn is_wanted(&self, test: &str) -> bool {
        let runs_it = |name: &String| self.by_test.get(test).is_some_and(|runners| runners.contains(name.as_str()));
        self.wanted.is_empty() || self.wanted.iter().any(runs_it)
    }

    /// How many of `tests` each runner has.
    pub(super) fn tally(&self, tests: &[&str]) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for test in tests {
            *counts.entry(self.of(test).into_iter().next().unwrap_or_else(|| "unknown".to_owned())).or_default() += 1;
        }
        counts
    }

    /// A test that is left out for having no known runner may well be one of the wanted runner's.
    pub(super) fn doubt_about(&self, left_out: &[&str]) -> Option<Diagnostic> {
        let test = left_out.iter().find(|test| self.of(test).is_empty())?;
        let message = "this test is affected, but its runner is not known, so only `--runner all` lists it";
        Some(Diagnostic::new("unknown-runner", message).path(*test).blind(BlindSpotKind::Other))
    }
}
