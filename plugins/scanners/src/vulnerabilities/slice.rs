//! The slice of `vulnerabilities`.

use probe_sdk::prelude::*;

/// The locked packages that have advisories.
#[derive(Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct Vulnerabilities {
    /// The tool that ran.
    pub scanner: String,
    /// How many lockfiles it was given.
    pub lockfiles: usize,
    /// Sorted by reach, and then by their most severe advisory.
    pub packages: Vec<Package>,
}

/// One version of a package in one lockfile.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub lockfile: String,
    /// The most severe first.
    pub advisories: Vec<Advisory>,
    pub reach: Reach,
    /// The direct dependencies that bring it in, which may be itself. If the lockfile has no graph, it is at most itself.
    pub direct: Vec<Direct>,
    /// The files that import it, or a package that brings it in. Sorted.
    pub importers: Vec<String>,
    /// If it is shipped: files from an entry point to one of the importers, and then packages from what that imports to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chain: Vec<String>,
    /// Those of the importers, or else of the manifests, or else of the lockfile.
    pub owners: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Advisory {
    pub id: String,
    /// Its other ids, such as a CVE's.
    pub aliases: Vec<String>,
    pub summary: String,
    pub severity: Rating,
    /// The later versions that fix it, the lowest first.
    pub fixed_in: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Rating {
    Low,
    Medium,
    /// The advisory has no rating. It is ordered as worse than a medium one.
    Unknown,
    High,
    Critical,
}

impl Rating {
    pub(super) fn named(name: &str) -> Self {
        match name.to_lowercase().as_str() {
            "critical" => Self::Critical,
            "high" => Self::High,
            "medium" | "moderate" => Self::Medium,
            "low" | "negligible" => Self::Low,
            _ => Self::Unknown,
        }
    }

    /// By the bounds of CVSS.
    pub(super) fn of_score(score: f64) -> Self {
        let bounds = [(9.0, Self::Critical), (7.0, Self::High), (4.0, Self::Medium)];
        bounds.into_iter().find(|(least, _)| score >= *least).map_or(Self::Low, |(_, rating)| rating)
    }
}

/// Which code leads to a package, by imports. It says nothing on whether the vulnerable function is called.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reach {
    /// Shipped code imports it, or a package that brings it in.
    Shipped,
    /// No shipped code was seen to import it, but it is not known which packages bring it in.
    Unknown,
    /// No shipped code imports a dependency that brings it in, but that is not only for development, or a file that seems
    /// unused imports it. It may be loaded by name.
    Unimported,
    /// It is only for development, and only tests, tools and imports of types lead to it.
    TestsAndTools,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Direct {
    pub name: String,
    /// The file that declares it.
    pub manifest: String,
    /// It is declared only for development.
    pub development: bool,
    /// The fewest packages from it to the vulnerable one, both included.
    pub path: Vec<String>,
    /// The files that import it. Sorted.
    pub importers: Vec<String>,
}
