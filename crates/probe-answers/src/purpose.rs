//! Tells the code that is shipped from the tests, configs and examples around it.

use std::sync::Arc;

use probe_sdk::facts::{Fact, Packages, Tests};
use probe_sdk::{Role, path};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::{Error, View};

/// Code in folders of these names shows or tries something, and is often incomplete or wrong on purpose.
pub(crate) const SHOWCASES: [&str; 10] =
    ["demo", "demos", "example", "examples", "playground", "playgrounds", "sample", "samples", "sandbox", "starters"];
/// Directly in a package's folder, these hold tools for its developers.
const TOOL_FOLDERS: [&str; 6] = ["bench", "benches", "benchmark", "benchmarks", "script", "scripts"];

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    #[default]
    Shipped,
    /// A test, or what only tests are meant to use.
    Test,
    /// A tool's config, or a script for developers.
    Config,
    Example,
}

pub(crate) struct Purposes<'a> {
    view: &'a View,
    packages: Arc<Packages>,
    /// The files that some suite of tests names.
    of_suites: FxHashMap<String, Purpose>,
}

impl<'a> Purposes<'a> {
    /// Where the packages or the tests are not known, the paths alone decide.
    pub(crate) fn new(view: &'a View) -> Result<Self, Error> {
        view.need(&[Packages::KIND, Tests::KIND])?;
        let mut of_suites = FxHashMap::default();
        for suite in &view.all::<Tests>().unwrap_or_default().suites {
            of_suites.extend(suite.config_files.iter().map(|file| (file.clone(), Purpose::Config)));
            of_suites.extend(suite.tests.iter().chain(&suite.setup_files).map(|file| (file.clone(), Purpose::Test)));
        }
        Ok(Self { view, packages: view.all().unwrap_or_default(), of_suites })
    }

    /// Runs no probe.
    pub(crate) fn by_paths(view: &'a View) -> Self {
        Self { view, packages: Arc::default(), of_suites: FxHashMap::default() }
    }

    pub(crate) fn of(&self, file: &str) -> Purpose {
        let mut folders = path::ancestors(path::parent(file));
        let is_of_tools = |folder: &str| {
            let above = path::parent(folder);
            let name = path::file_name(folder);
            let is_in_a_package = || above.is_empty() || !self.packages.in_folder(above).is_empty();
            name.starts_with('.') || (TOOL_FOLDERS.contains(&name) && is_in_a_package())
        };
        let is_a_stand_in = |name: &str| name.starts_with("__") && name.contains("mock");
        if path::parent(file).split('/').any(|name| SHOWCASES.contains(&name)) || file.contains(".stories.") {
            return Purpose::Example;
        }
        match (self.of_suites.get(file), self.view.registry().role_of(file)) {
            (Some(purpose), _) => *purpose,
            (_, Role::Test | Role::Snapshot | Role::TestSupport | Role::Sample) => Purpose::Test,
            (_, Role::Config) => Purpose::Config,
            _ if file.split('/').any(is_a_stand_in) => Purpose::Test,
            _ if folders.any(is_of_tools) => Purpose::Config,
            _ => Purpose::Shipped,
        }
    }

    pub(crate) fn is_shipped(&self, file: &str) -> bool {
        self.of(file) == Purpose::Shipped
    }
}
