use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Kind, is_default};
use crate::path;
use crate::prelude::*;

/// The packages of the repository, and what they depend on.
#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize)]
#[garde(allow_unvalidated)]
pub struct Packages {
    /// Sorted by the manifests' paths.
    pub packages: Vec<Package>,
    /// The extensions of these packages' source files. Such a file belongs to the nearest of them, even where another
    /// provider has a nearer package.
    #[serde(default, skip_serializing_if = "is_default")]
    pub extensions: Vec<String>,
    #[serde(skip)]
    #[borsh(skip)]
    by_folder: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Packages {
    /// Sorts `packages`.
    pub fn new(mut packages: Vec<Package>) -> Self {
        packages.sort_by(|left, right| left.manifest.cmp(&right.manifest));
        Self { packages, ..Self::default() }
    }

    /// Sets [`extensions`](#structfield.extensions).
    pub fn owning(self, extensions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { extensions: extensions.into_iter().map(Into::into).collect(), ..self }
    }

    /// The indices of the packages whose folder is `folder`. Both `.` and the empty path are the root.
    pub fn in_folder(&self, folder: &str) -> &[usize] {
        let by_folder = self.by_folder.get_or_init(|| {
            let mut by_folder: HashMap<String, Vec<usize>> = HashMap::new();
            for (index, package) in self.packages.iter().enumerate() {
                by_folder.entry(package.path.clone()).or_default().push(index);
            }
            by_folder
        });
        by_folder.get(path::shown(folder)).map_or(&[], Vec::as_slice)
    }

    /// The indices of the packages whose folders hold `file`, the nearest first.
    pub fn around<'a>(&'a self, file: &'a str) -> impl Iterator<Item = usize> + 'a {
        path::ancestors(path::parent(file)).flat_map(|folder| self.in_folder(folder)).copied()
    }

    /// The index of the package that `file` belongs to.
    pub fn owner(&self, file: &str) -> Option<usize> {
        let owners = || self.around(file).filter(|&index| !self.packages[index].owns_no_files);
        owners().find(|&index| self.packages[index].is_of_the_kind_for(file)).or_else(|| owners().next())
    }

    /// Copies of the packages, each of which remembers its provider's extensions.
    fn with_extensions(&self) -> impl Iterator<Item = Package> {
        let extensions: Arc<[String]> = self.extensions.as_slice().into();
        self.packages.iter().cloned().map(move |mut package| {
            package.extensions.get_or_insert_with(|| extensions.clone());
            package
        })
    }

    /// The nearest package around `file` that depends on `name`, and how it does.
    pub fn declarer(&self, file: &str, name: &str) -> Option<(&Package, &Dependency)> {
        let mut around = self.around(file).map(|index| &self.packages[index]);
        around.find_map(|package| {
            Some((package, package.dependencies.iter().find(|dependency| dependency.name == name)?))
        })
    }
}

impl Fact for Packages {
    const KIND: Kind = Kind::of::<Self>("packages");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.packages.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        *self = Self::new(self.with_extensions().chain(other.with_extensions()).collect());
    }
}

/// One package.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct Package {
    /// The name that other packages know it by.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// Its folder; `.` is the root.
    pub path: String,
    /// The file that describes it.
    pub manifest: String,
    /// The lockfile that covers it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lockfile: Option<String>,
    /// The files by which it is imported or run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub entry_points: Vec<EntryPoint>,
    /// Sorted by name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dependencies: Vec<Dependency>,
    /// Its manifest only sets options for its folder, whose files belong to the package around it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub owns_no_files: bool,
    /// Other packages can import only its entry points.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sealed: bool,
    /// Its provider's [`extensions`](Packages#structfield.extensions), which a merge fills in.
    #[serde(skip)]
    #[borsh(skip)]
    pub extensions: Option<Arc<[String]>>,
}

impl Package {
    /// Whether the file is its manifest or its lockfile, or is in its language. A lone provider's packages take any file.
    fn is_of_the_kind_for(&self, file: &str) -> bool {
        let has_extension = |extensions: &[String]| extensions.iter().any(|own| own == path::extension(file));
        self.extensions.as_deref().is_none_or(has_extension)
            || self.manifest == file
            || self.lockfile.as_deref() == Some(file)
    }

    /// Its folder as a path, which is empty for the root.
    pub fn folder(&self) -> &str {
        path::unshown(&self.path)
    }

    /// Its name, or else its folder.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.path)
    }
}

/// A way into a package.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct EntryPoint {
    /// As the manifest has it.
    pub target: String,
    /// The file that it is, or is built from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: Option<String>,
    /// For a target with a wildcard, the source files that it stands for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sources: Vec<String>,
}

/// A package that another one needs.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct Dependency {
    /// The name that it is imported by.
    pub name: String,
    /// The version in the lockfile.
    #[serde(default, skip_serializing_if = "is_default")]
    pub locked: Option<String>,
    /// A digest of it and of all that it depends on, as locked. It changes when any of their versions does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub locked_tree: Option<String>,
    /// The folder of the package in this repository that it links to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub workspace: Option<String>,
    /// It may link to a package of this repository whose manifest was not seen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub may_be_local: bool,
}
