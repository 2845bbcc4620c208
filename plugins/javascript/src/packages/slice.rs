//! What the sidecar holds.

use std::collections::BTreeMap;

use probe_sdk::facts::{self, is_default, repository_path};
use probe_sdk::prelude::*;

/// The packages of the repository, and what they declare.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct Packages {
    /// That of the root, if it says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package_manager: Option<PackageManager>,
    #[garde(dive)]
    pub workspaces: Vec<Workspace>,
    /// One for each package.json, sorted by that file's path.
    #[garde(dive)]
    pub packages: Vec<Package>,
    /// The extensions of the source files that belong to these packages, and not to those of another language.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extensions: Vec<String>,
}

impl Packages {
    pub const ID: &str = "packages";

    /// What the commands need of the packages of any language.
    pub(super) fn to_facts(&self, without_manifest: Vec<facts::Package>) -> facts::Packages {
        let packages = self.packages.iter().map(Package::to_facts).chain(without_manifest);
        facts::Packages::new(packages.collect()).owning(&self.extensions)
    }

    /// The indices of the packages whose folders hold `file`, the nearest first.
    pub fn around<'a>(&'a self, file: &'a str) -> impl Iterator<Item = usize> + 'a {
        let at = |folder: &str| {
            let manifest = probe_sdk::path::child(folder, "package.json");
            self.packages.binary_search_by(|package| package.manifest.cmp(&manifest)).ok()
        };
        probe_sdk::path::ancestors(probe_sdk::path::parent(file)).filter_map(at)
    }

    /// The index of the package that `file` belongs to. A nameless package.json that declares
    /// nothing only sets its folder's module format.
    pub fn owner(&self, file: &str) -> Option<usize> {
        self.around(file).find(|&index| !self.packages[index].owns_no_files)
    }
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct PackageManager {
    /// `npm`, `pnpm`, `yarn` or `bun`.
    pub name: String,
    /// From the `packageManager` field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lockfile: Option<String>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct Workspace {
    /// Its folder; `.` is the root.
    #[garde(length(min = 1))]
    pub path: String,
    pub patterns: Vec<String>,
    /// The folders of its packages.
    pub members: Vec<String>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct Package {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Its folder; `.` is the root.
    #[garde(length(min = 1))]
    pub path: String,
    #[garde(custom(repository_path))]
    pub manifest: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub private: bool,
    /// Its manifest has a mistake, so what it declares may be incomplete.
    #[serde(default, skip_serializing_if = "is_default")]
    pub malformed: bool,
    /// It has no name and declares nothing, so it only sets the module format of its folder.
    #[serde(default, skip_serializing_if = "is_default")]
    pub owns_no_files: bool,
    /// Its `exports` name every file that other packages can import.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sealed: bool,
    /// The lockfile that covers it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lockfile: Option<String>,
    pub scripts: BTreeMap<String, String>,
    pub entry_points: Vec<EntryPoint>,
    /// Sorted by name. A name that is declared in two fields appears twice.
    #[garde(dive)]
    pub dependencies: Vec<Dependency>,
}

impl Package {
    fn to_facts(&self) -> facts::Package {
        let entry_point = |entry: &EntryPoint| facts::EntryPoint {
            target: entry.target.clone(),
            source: entry.source.clone(),
            sources: entry.sources.clone(),
        };
        let dependency = |dependency: &Dependency| facts::Dependency {
            name: dependency.name.clone(),
            locked: dependency.locked.clone(),
            locked_tree: dependency.locked_tree.clone(),
            workspace: dependency.workspace.clone(),
            may_be_local: dependency.may_be_local,
        };
        facts::Package {
            name: self.name.clone(),
            path: self.path.clone(),
            manifest: self.manifest.clone(),
            lockfile: self.lockfile.clone(),
            entry_points: self.entry_points.iter().map(entry_point).collect(),
            dependencies: self.dependencies.iter().map(dependency).collect(),
            owns_no_files: self.owns_no_files,
            sealed: self.sealed,
            ..facts::Package::default()
        }
    }

    /// Its folder as a path, which is empty for the root.
    pub fn folder(&self) -> &str {
        probe_sdk::path::parent(&self.manifest)
    }

    /// Its name, or else its folder.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.path)
    }
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct EntryPoint {
    /// `main`, `module`, `types`, `browser`, `bin` or `exports`.
    pub field: String,
    /// The command's name for `bin`, or the subpath for `exports`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The conditions in `exports` that lead to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<String>,
    /// As written.
    pub target: String,
    /// The file that it is, or is built from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// For a target with a `*`, the source files that it stands for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<String>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct Dependency {
    pub name: String,
    pub kind: DependencyKind,
    /// As written.
    pub range: String,
    /// Where the manifest declares it.
    #[garde(range(min = 1))]
    pub line: u32,
    /// The version in the lockfile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub locked: Option<String>,
    /// A digest of it and of all that it depends on, as locked. It changes when any of their versions does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub locked_tree: Option<String>,
    /// The folder of the package in this repository that it links to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    /// It may link to a package of this repository whose manifest was not seen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub may_be_local: bool,
    /// It installs commands, as far as the lockfile tells.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_commands: bool,
    /// The names of those commands, where the lockfile has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
    /// Its own peer dependencies, where the lockfile has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub peers: Vec<String>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DependencyKind {
    #[default]
    Production,
    Development,
    Peer,
    Optional,
}
