//! Which runners run each test, and the choice among them.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::Tests;
use probe_sdk::{BlindSpotKind, Diagnostic, path};

use crate::{Error, near};

/// Stands for every runner, and for the tests of none.
pub const ALL_RUNNERS: &str = "all";

const PATTERN_END: &str = "/...";

#[derive(Default)]
pub(super) struct Runners<'a> {
    by_test: BTreeMap<&'a str, BTreeSet<&'a str>>,
    wanted: BTreeSet<&'a str>,
    /// The tests that a runner which was asked for takes by their folders.
    by_folder: BTreeSet<&'a str>,
    /// Those of them whose folder is given as a pattern, each with its suite's placeholder.
    by_pattern: BTreeMap<&'a str, &'a str>,
}

impl<'a> Runners<'a> {
    pub(super) fn new(tests: &'a Tests, names: &[String], as_files: bool) -> Result<Self, Error> {
        let in_use = tests.suites.iter().filter_map(|suite| suite.runner.as_deref());
        let known: BTreeSet<&str> =
            tests.known_runners.iter().map(String::as_str).chain(in_use).chain([ALL_RUNNERS]).collect();
        if let Some(name) = names.iter().find(|name| !known.contains(name.as_str())) {
            let known = Vec::from_iter(known);
            let hint = near::names(name, known.iter().copied());
            let hint = if hint.is_empty() { ".".to_owned() } else { hint };
            return Err(Error::UnknownRunner { name: name.clone(), hint, known: known.join(", ") });
        }
        let is_named = |runner: &str| names.iter().any(|name| name == runner);
        let wants_all = names.is_empty() || is_named(ALL_RUNNERS);
        let mut runners = Self::default();
        for suite in &tests.suites {
            let is_asked_for = suite.runner.as_deref().is_some_and(is_named);
            for test in &suite.tests {
                runners.by_test.entry(test).or_default().extend(suite.runner.as_deref());
                if is_asked_for || wants_all {
                    runners.wanted.insert(test);
                }
                if is_asked_for && suite.takes_folders && !as_files {
                    runners.by_folder.insert(test);
                    if let Some(placeholder) = &suite.placeholder {
                        runners.by_pattern.insert(test, placeholder);
                    }
                }
            }
        }
        Ok(runners)
    }

    pub(super) fn of(&self, test: &str) -> Vec<String> {
        self.by_test.get(test).into_iter().flatten().map(|name| (*name).to_owned()).collect()
    }

    /// What to give the wanted runner so that it runs `test`.
    pub(super) fn argument_for(&self, test: &str) -> String {
        if !self.by_folder.contains(test) {
            return test.to_owned();
        }
        let folder = path::relative("", path::parent(test));
        if self.by_pattern.contains_key(test) { format!("{folder}{PATTERN_END}") } else { folder }
    }

    /// The argument that the runner needs beside `chosen`, if those are all patterns that may match nothing.
    pub(super) fn placeholder_for<'c>(&self, mut chosen: impl Iterator<Item = &'c String>) -> Option<&'a str> {
        let placeholder = self.by_pattern.values().next()?;
        chosen.all(|argument| argument.ends_with(PATTERN_END)).then_some(placeholder)
    }

    /// The wanted tests, each under the first of its runners.
    pub(super) fn wanted_by_runner(&self) -> BTreeMap<Option<&'a str>, Vec<&'a str>> {
        let mut tests: BTreeMap<Option<&str>, Vec<&str>> = BTreeMap::new();
        for &test in &self.wanted {
            tests.entry(self.by_test[test].first().copied()).or_default().push(test);
        }
        tests
    }

    pub(super) fn all_wanted(&self) -> BTreeMap<String, Vec<String>> {
        self.wanted.iter().map(|&test| (test.to_owned(), self.of(test))).collect()
    }

    pub(super) fn is_wanted(&self, test: &str) -> bool {
        self.wanted.contains(test)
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
        let message =
            "this test is affected, but its runner is not known, so only `--tests` without `--runner` lists it";
        Some(Diagnostic::new("unknown-runner", message).path(*test).blind(BlindSpotKind::Other))
    }
}
