//! What the sidecar holds.

use std::collections::BTreeSet;

use probe_sdk::facts::{check, repository_path};
use probe_sdk::prelude::*;

/// The TypeScript projects. Every TypeScript and JavaScript file belongs to exactly one.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
pub struct TsProjects {
    /// Sorted by name.
    #[garde(dive, custom(share_no_file))]
    pub projects: Vec<TsProject>,
    /// The `paths` that projects refer to by `shared_paths`. It is used only if repeating them in each project's
    /// `options` would take more than 100,000 entries in all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[garde(skip)]
    pub shared_paths: Vec<serde_json::Map<String, serde_json::Value>>,
}

impl TsProjects {
    pub const ID: &str = "ts-projects";
}

fn share_no_file(projects: &[TsProject], _: &()) -> garde::Result {
    let mut seen = BTreeSet::new();
    check(projects.iter().flat_map(|project| &project.files).all(|file| seen.insert(file)), "a file is in two projects")
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct TsProject {
    /// The config's path, or `FOLDER (generated)`.
    #[garde(length(min = 1))]
    pub name: String,
    /// Whether it gathers files that no config claims.
    pub generated: bool,
    /// Its config. A generated project borrows the options of the nearest one, if there is any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<String>,
    /// The configs it inherits from, the most basic first.
    pub extends: Vec<String>,
    /// The configs of the projects it references.
    pub references: Vec<String>,
    /// Those of the effective `compilerOptions` that some probe reads. The paths in them are relative to the root.
    pub options: serde_json::Map<String, serde_json::Value>,
    /// The position of its `paths` in the slice's `shared_paths`, if they are not among its `options`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_paths: Option<usize>,
    /// The files it owns, sorted. A file that several configs include goes to the one an editor would choose.
    #[garde(inner(custom(repository_path)))]
    pub files: Vec<String>,
    /// Why its config cannot be used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}
