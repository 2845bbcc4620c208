//! What the sidecar holds.

use probe_sdk::prelude::*;

use crate::packages::slice::DependencyKind;

/// How the packages of the repository depend on each other.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct PackageGraph {
    pub packages: Vec<PackageNode>,
    /// Sorted by the two folders.
    #[garde(inner(custom(is_an_edge)))]
    pub edges: Vec<PackageEdge>,
    /// Each group of packages that need each other at run time, by their folders.
    #[garde(inner(length(min = 2)))]
    pub cycles: Vec<Vec<String>>,
}

impl PackageGraph {
    pub const ID: &str = "package-graph";
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct PackageNode {
    /// Its name, or else its folder.
    pub name: String,
    /// Its folder; `.` is the root.
    pub path: String,
    /// The packages from outside the repository that it imports, sorted.
    pub external_imports: Vec<String>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct PackageEdge {
    /// The name of the package that depends.
    pub from: String,
    pub to: String,
    /// The folders, since names need not be unique.
    pub from_path: String,
    pub to_path: String,
    /// The fields of the manifest that declare it. Empty if it is only imported.
    pub declared: Vec<DependencyKind>,
    /// How many imports lead from the one to the other. 0 if it is only declared.
    pub imports: usize,
    /// How many of those bring in more than types, in files other than tests, configs and scripts.
    pub runtime_imports: usize,
}

fn is_an_edge(edge: &PackageEdge, _: &()) -> garde::Result {
    probe_sdk::facts::check(
        edge.from_path != edge.to_path && (edge.imports > 0 || !edge.declared.is_empty()),
        "it joins nothing",
    )
}
