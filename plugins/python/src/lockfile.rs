//! The versions that uv.lock, poetry.lock and pdm.lock pin, and what each distribution depends on.

use std::collections::{BTreeMap, BTreeSet};

use probe_formats::requirements::{Requirement, normalized};
use probe_sdk::facts::LockedPackage;
use probe_sdk::prelude::*;
use probe_sdk::{Hasher, secrets};
use toml::{Table, Value};

/// Where a folder has several, the first counts.
pub(crate) const LOCKFILES: [&str; 3] = ["uv.lock", "poetry.lock", "pdm.lock"];

#[derive(Serialize)]
pub(crate) struct ReadLockfile;

/// By normalised name.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Lockfile(BTreeMap<String, Locked>);

/// A distribution may be locked in several versions, for different platforms.
#[derive(Default, Serialize, Deserialize)]
struct Locked {
    versions: Vec<String>,
    /// Where each version comes from, such as a commit.
    sources: Vec<String>,
    /// It is a project of the repository.
    is_local: bool,
    /// With those of all its extras.
    dependencies: BTreeSet<String>,
}

impl Extractor for ReadLockfile {
    /// The error is the cause.
    type Facts = Result<Lockfile, String>;

    fn extract(&self, source: &Source<'_>) -> Self::Facts {
        Lockfile::parse(source.text())
    }
}

impl Lockfile {
    pub(crate) fn parse(content: &str) -> Result<Self, String> {
        let table: Table = content.parse().map_err(|error: toml::de::Error| error.message().to_owned())?;
        let mut lockfile = Self::default();
        for entry in table.get("package").and_then(Value::as_array).into_iter().flatten() {
            let Some(name) = entry.get("name").and_then(Value::as_str) else { continue };
            let locked = lockfile.0.entry(normalized(name)).or_default();
            let source = entry.get("source");
            locked.is_local = source.is_some_and(|source| {
                ["editable", "virtual", "directory"].iter().any(|key| source.get(key).is_some())
                    || source.get("type").and_then(Value::as_str) == Some("directory")
            });
            locked.versions.extend(entry.get("version").and_then(Value::as_str).map(str::to_owned));
            locked.sources.extend(
                source
                    .into_iter()
                    .chain(entry.get("revision"))
                    .map(|source| secrets::mask_urls(&format!("{source:?}")).into_owned()),
            );

            let extras =
                entry.get("optional-dependencies").and_then(Value::as_table).into_iter().flat_map(Table::values);
            for list in entry.get("dependencies").into_iter().chain(extras) {
                // Poetry has a table by name, uv an array of tables, and PDM an array of requirements.
                locked
                    .dependencies
                    .extend(list.as_table().into_iter().flat_map(Table::keys).map(|name| normalized(name)));
                for item in list.as_array().into_iter().flatten() {
                    let requirement = item.get("name").unwrap_or(item).as_str().and_then(Requirement::parse);
                    locked.dependencies.extend(requirement.map(|requirement| requirement.name));
                }
            }
        }
        Ok(lockfile)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub(crate) fn version(&self, name: &str) -> Option<String> {
        self.0.get(name).map(|locked| locked.versions.join(", ")).filter(|versions| !versions.is_empty())
    }

    /// Each version of each distribution. The repository's own projects need nothing here, since their manifests tell.
    pub(crate) fn packages(&self) -> Vec<LockedPackage> {
        let versions: Vec<(&String, &String, &Locked)> = self
            .0
            .iter()
            .flat_map(|(name, locked)| locked.versions.iter().map(move |version| (name, version, locked)))
            .collect();
        let package = |&(name, version, locked): &(&String, &String, &Locked)| {
            let needs = (0..versions.len())
                .filter(|&other| !locked.is_local && locked.dependencies.contains(versions[other].0));
            LockedPackage::new(name, version, needs.collect())
        };
        versions.iter().map(package).collect()
    }

    /// A digest of the versions of the distribution and of all that it depends on. The repository's own projects are left
    /// out, since their imports are known.
    pub(crate) fn tree(&self, name: &str) -> Option<String> {
        self.0.get(name).filter(|locked| !locked.is_local)?;
        let mut seen = BTreeSet::from([name]);
        let mut pending = vec![name];
        let mut hasher = Hasher::new();
        while let Some(name) = pending.pop() {
            let Some(locked) = self.0.get(name).filter(|locked| !locked.is_local) else { continue };
            hasher.add(name).add(locked.versions.join(" ")).add(locked.sources.join(" "));
            pending.extend(locked.dependencies.iter().map(String::as_str).filter(|dependency| seen.insert(dependency)));
        }
        Some(format!("{:.16}", hasher.finish().to_string()))
    }
}
