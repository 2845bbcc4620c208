//! What differs between two versions of a manifest, or of a package manager's settings.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::project::DEPENDENCY_FIELDS;
use crate::project::documents::{Document, Syntax, entries};

/// The fields of a manifest that no tool acts on when it runs code. What they change in an install shows in the lockfile.
#[rustfmt::skip]
const INERT_FIELDS: [&str; 23] = [
    "author", "bugs", "commitlint", "contributors", "description", "engines", "eslintConfig", "files", "funding", "homepage",
    "keywords", "license", "lint-staged", "maintainers", "nano-staged", "packageManager", "prettier", "private", "publishConfig",
    "release-it", "repository", "simple-git-hooks", "size-limit",
];

/// The first words of the scripts that neither run tests nor prepare for them.
const INERT_SCRIPTS: [&str; 12] = [
    "changelog",
    "changeset",
    "clean",
    "deploy",
    "docs",
    "fmt",
    "format",
    "lint",
    "prepublishOnly",
    "publish",
    "release",
    "version",
];

const CATALOG_FIELDS: [&str; 2] = ["catalog", "catalogs"];

/// The settings of pnpm and yarn that only decide which versions may be chosen. The lockfile shows what comes of them.
#[rustfmt::skip]
const RESOLUTION_SETTINGS: [&str; 12] = [
    "allowedDeprecatedVersions", "auditConfig", "catalogMode", "minimumReleaseAge", "minimumReleaseAgeExclude",
    "npmMinimalAgeGate", "npmPreapprovedPackages", "overrides", "peerDependencyRules", "resolutions", "trustPolicy",
    "trustPolicyExclude",
];

#[derive(Default)]
pub(super) struct ManifestDifference {
    pub(super) dependencies: BTreeSet<String>,
    pub(super) catalog_entries: BTreeSet<String>,
    pub(super) is_new_version: bool,
    /// The first field that changed and that may bear on anything.
    pub(super) other_field: Option<String>,
}

/// `None` if one of the texts is not JSON.
pub(super) fn of_manifest(earlier: &str, present: &str) -> Option<ManifestDifference> {
    let earlier: Value = serde_json::from_str(earlier).ok()?;
    let present: Value = serde_json::from_str(present).ok()?;
    let mut difference = ManifestDifference::default();
    for field in differing(&earlier, &present) {
        let old = &earlier[&field];
        let new = &present[&field];
        match field.as_str() {
            "version" => difference.is_new_version = true,
            "scripts" if differing(old, new).iter().all(|script| is_inert_script(script)) => {}
            "catalog" | "catalogs" => difference.catalog_entries.extend(catalog_entries(&earlier, &present)),
            name if DEPENDENCY_FIELDS.contains(&name) => difference.dependencies.extend(differing(old, new)),
            name if INERT_FIELDS.contains(&name) => {}
            _ => _ = difference.other_field.get_or_insert(field),
        }
    }
    Some(difference)
}

/// The packages whose entries in a catalog differ. `None` if more than those changed.
pub(super) fn of_settings(file: &str, earlier: String, present: String) -> Option<BTreeSet<String>> {
    let [earlier, present] = [earlier, present].map(|text| Document::parse(file, Ok(text), Syntax::Yaml));
    if earlier.fault.is_some() || present.fault.is_some() {
        return None;
    }
    let is_understood =
        |key: &String| CATALOG_FIELDS.contains(&key.as_str()) || RESOLUTION_SETTINGS.contains(&key.as_str());
    differing(&earlier.value, &present.value)
        .iter()
        .all(is_understood)
        .then(|| catalog_entries(&earlier.value, &present.value))
}

fn catalog_entries(earlier: &Value, present: &Value) -> BTreeSet<String> {
    let mut names = differing(&earlier["catalog"], &present["catalog"]);
    for catalog in differing(&earlier["catalogs"], &present["catalogs"]) {
        names.extend(differing(&earlier["catalogs"][&catalog], &present["catalogs"][&catalog]));
    }
    names
}

fn is_inert_script(name: &str) -> bool {
    name.split([':', '-', '_']).next().is_some_and(|word| INERT_SCRIPTS.contains(&word))
}

/// The keys whose values differ. They are compared as text, since the order of the conditions in `exports` matters.
fn differing(earlier: &Value, present: &Value) -> BTreeSet<String> {
    let keys = entries(earlier).chain(entries(present)).map(|(key, _)| key.clone());
    keys.filter(|key| earlier.get(key).map(Value::to_string) != present.get(key).map(Value::to_string)).collect()
}
