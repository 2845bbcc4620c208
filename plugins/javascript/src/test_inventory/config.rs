//! One way in which a runner is set up, and the tests that it can apply to.

use std::collections::BTreeSet;

use probe_sdk::path;

use crate::frameworks::Runner;
use crate::project::glob::Globs;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    /// The runner takes it when it is given none.
    Default,
    /// It is one of several, and has to be named.
    Variant,
    /// It is written into the `projects` of another.
    Project,
    /// It runs others as its projects, and so has a say in all of them.
    Parent,
    /// A script's flags, or another tool's config. It adds to whichever config is used.
    Addition,
}

pub(crate) struct Config {
    pub(crate) runner: &'static Runner,
    pub(crate) standing: Standing,
    /// A script runs the runner here.
    pub(crate) is_a_script: bool,
    /// Its tests are in this folder or below.
    pub(crate) folder: String,
    pub(crate) config_files: BTreeSet<String>,
    pub(crate) setup_files: BTreeSet<String>,
    /// Tests that run before or after all others, as those of Playwright's setup projects do.
    pub(crate) setup_tests: BTreeSet<String>,
    /// What it runs, if that is spelled out in full.
    pub(crate) only: Option<Globs>,
    pub(crate) except: Globs,
}

impl Config {
    pub(crate) fn new(runner: &'static Runner, standing: Standing, folder: &str) -> Self {
        Self {
            runner,
            standing,
            is_a_script: false,
            folder: folder.to_owned(),
            config_files: BTreeSet::new(),
            setup_files: BTreeSet::new(),
            setup_tests: BTreeSet::new(),
            only: None,
            except: Globs::default(),
        }
    }

    pub(crate) fn may_run(&self, test: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.matches(test)) && !self.except.matches(test)
    }

    /// Moves its folder up until it holds `place`.
    pub(crate) fn reach(&mut self, place: &str) {
        let common = path::ancestors(&self.folder).find(|above| *above == place || path::is_inside(place, above));
        self.folder = common.unwrap_or_default().to_owned();
    }
}
