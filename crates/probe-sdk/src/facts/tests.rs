use borsh::{BorshDeserialize, BorshSerialize};

use super::{Kind, is_default, repository_path};
use crate::prelude::*;

/// The tests, grouped by what runs them.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Tests {
    /// In any fixed order. A test may be in several.
    #[garde(dive)]
    pub suites: Vec<Suite>,
    /// The names of all runners that the provider can tell, whether the repository uses them or not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub known_runners: Vec<String>,
}

impl Fact for Tests {
    const KIND: Kind = Kind::of::<Self>("tests");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.suites.is_empty() && self.known_runners.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.suites.extend(other.suites.iter().cloned());
        self.known_runners.extend(other.known_runners.iter().cloned());
    }
}

/// Tests that one runner runs with the same settings.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Suite {
    /// The runner's name in lower case, if it is known.
    #[serde(default, skip_serializing_if = "is_default")]
    pub runner: Option<String>,
    /// The test files, sorted.
    #[garde(inner(custom(repository_path)))]
    pub tests: Vec<String>,
    /// The runner's configs. A change to one, or to what it imports, selects all of these tests.
    #[serde(default, skip_serializing_if = "is_default")]
    pub config_files: Vec<String>,
    /// The files that load before or around each test. They count as the configs do.
    #[serde(default, skip_serializing_if = "is_default")]
    pub setup_files: Vec<String>,
    /// The runner takes folders and not files, so it is given `./folder` when it is asked for by name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub takes_folders: bool,
    /// Set if the runner refuses these folders under some of its settings. Each is then given as the pattern
    /// `./folder/...`, which may match nothing. Where there are only patterns, the runner also gets this argument, which
    /// has no tests, since it fails when it has nothing at all to run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub placeholder: Option<String>,
}

impl Suite {
    /// The `tests` of `runner`, with no configs.
    pub fn new(runner: Option<&str>, tests: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut tests: Vec<String> = tests.into_iter().map(Into::into).collect();
        tests.sort();
        Self { runner: runner.map(str::to_owned), tests, ..Self::default() }
    }
}
