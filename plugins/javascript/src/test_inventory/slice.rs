//! What the sidecar holds.

use probe_sdk::facts::repository_path;
use probe_sdk::prelude::*;

/// The tests, by package.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct TestInventory {
    /// Every framework that a package uses, sorted.
    pub frameworks: Vec<String>,
    /// The packages that have tests, sorted by path.
    #[garde(dive)]
    pub packages: Vec<PackageTests>,
    /// The same tests by runner, each with only the configs and setup files that apply to it.
    #[serde(default)]
    #[garde(dive)]
    pub suites: Vec<probe_sdk::facts::Suite>,
    /// Every framework that the probe can tell, sorted.
    #[serde(default)]
    pub known_runners: Vec<String>,
}

impl TestInventory {
    pub const ID: &str = "test-inventory";
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct PackageTests {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its folder; `.` is the root.
    pub path: String,
    pub frameworks: Vec<String>,
    #[garde(length(min = 1), inner(custom(repository_path)))]
    pub test_files: Vec<String>,
    /// The configs of its test runners and their compilers, and the files that those configs import.
    #[garde(inner(custom(repository_path)))]
    pub config_files: Vec<String>,
    /// The files that its configs and scripts load before or around every test.
    #[garde(inner(custom(repository_path)))]
    pub setup_files: Vec<String>,
}
