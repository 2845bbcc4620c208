//! Which dependencies a change to a lockfile or a manifest moved, and who uses them.

use std::collections::{BTreeMap, BTreeSet};

use probe_js_project::documents::entries;
use probe_js_project::{DEPENDENCY_FIELDS, package_name};
use probe_sdk::{BlindSpotKind, Diagnostic, path};
use probe_slices::import_graph::{Edge, File, Resolution};
use probe_slices::packages::{Dependency, Package};
use serde_json::Value;

use super::Facts;
use crate::View;

const LOCKFILES: [&str; 6] =
    ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"];
/// The fields of a manifest that no tool acts on when it runs code.
const DESCRIPTIVE_FIELDS: [&str; 10] = [
    "author",
    "bugs",
    "contributors",
    "description",
    "funding",
    "homepage",
    "keywords",
    "license",
    "maintainers",
    "repository",
];
/// Packages that a compiler imports into files of some kinds.
const IMPLICIT: [(&str, &[&str]); 7] = [
    ("react", &["jsx", "tsx"]),
    ("preact", &["jsx", "tsx"]),
    ("solid-js", &["jsx", "tsx"]),
    ("vue", &["vue", "jsx", "tsx"]),
    ("svelte", &["svelte"]),
    ("astro", &["astro"]),
    ("tslib", &["ts", "tsx", "mts", "cts"]),
];

/// A package, and the name of a dependency of it.
pub(super) type Moved<'a> = (&'a Package, String);

pub(super) fn is_lockfile(file: &str) -> bool {
    LOCKFILES.contains(&path::file_name(file))
}

/// The dependencies whose locked trees differ. `None` if the lockfile cannot be compared.
pub(super) fn moved_in_lockfile<'a>(lockfile: &str, now: &'a Facts, before: &Facts) -> Option<Vec<Moved<'a>>> {
    let covered =
        |facts: &Facts| facts.packages.packages.iter().any(|package| package.lockfile.as_deref() == Some(lockfile));
    if [now, before].iter().any(|facts| facts.unread.contains_key(lockfile) || !covered(facts)) {
        return None;
    }
    let trees = |package: &Package| -> BTreeMap<String, Option<String>> {
        let installed = package.dependencies.iter().filter(|dependency| dependency.workspace.is_none());
        installed
            .map(|dependency| (dependency.name.clone(), dependency.locked_tree.clone().or(dependency.locked.clone())))
            .collect()
    };
    let mut moved = Vec::new();
    for package in now.packages.packages.iter().filter(|package| package.lockfile.as_deref() == Some(lockfile)) {
        let earlier = before
            .packages
            .packages
            .iter()
            .find(|earlier| earlier.manifest == package.manifest)
            .map(trees)
            .unwrap_or_default();
        let present = trees(package);
        let names: BTreeSet<&String> = earlier.keys().chain(present.keys()).collect();
        moved.extend(
            names
                .into_iter()
                .filter(|name| earlier.get(*name) != present.get(*name))
                .map(|name| (package, name.clone())),
        );
    }
    Some(moved)
}

/// Yarn's classic lockfile does not say which packages are peers of which.
pub(super) fn unknown_peers(view: &View, file: &str) -> Option<Diagnostic> {
    let message = "this lockfile does not record peers, so those are guessed from the packages' names";
    (path::file_name(file) == "yarn.lock" && !view.text(file).contains("__metadata:"))
        .then(|| Diagnostic::new("unknown-peers", message).path(file).blind(BlindSpotKind::Other))
}

/// The dependencies that have one of `moved` as a word of their name, as `react-dom` has `react`.
pub(super) fn likely_peers<'a>(moved: &[Moved<'a>]) -> Vec<Moved<'a>> {
    let named_after = |(package, name): &Moved<'a>| {
        let others = package
            .dependencies
            .iter()
            .filter(|other| other.name != *name && other.name.split(['@', '/', '-']).any(|word| word == name));
        others.map(|other| (*package, other.name.clone())).collect::<Vec<_>>()
    };
    moved.iter().flat_map(named_after).collect()
}

/// The dependencies whose ranges differ between two texts of a manifest. `None` if more than those changed.
pub(super) fn moved_in_manifest(earlier: &str, present: &str) -> Option<BTreeSet<String>> {
    let [earlier, present] = [earlier, present].map(|text| serde_json::from_str::<Value>(text).ok());
    let (earlier, present) = earlier.zip(present)?;
    // As text, since the order of the conditions in `exports` matters.
    let differing = |earlier: &Value, present: &Value| -> BTreeSet<String> {
        let keys = entries(earlier).chain(entries(present)).map(|(key, _)| key.clone());
        keys.filter(|key| earlier.get(key).map(Value::to_string) != present.get(key).map(Value::to_string)).collect()
    };
    let is_understood =
        |field: &String| DEPENDENCY_FIELDS.contains(&field.as_str()) || DESCRIPTIVE_FIELDS.contains(&field.as_str());
    let moved = DEPENDENCY_FIELDS.iter().flat_map(|field| differing(&earlier[field], &present[field]));
    differing(&earlier, &present).iter().all(is_understood).then(|| moved.collect())
}

/// The nearest package around `file` that declares `name`, and its declaration.
pub(super) fn declarer<'a>(now: &'a Facts, file: &str, name: &str) -> Option<(&'a Package, &'a Dependency)> {
    let mut around = now.packages.around(file).map(|index| &now.packages.packages[index]);
    around.find_map(|package| Some((package, package.dependencies.iter().find(|dependency| dependency.name == name)?)))
}

/// The files that get `name` from `package`, each with the line of its import.
pub(super) fn users<'a>(now: &'a Facts, (package, name): &Moved<'_>) -> Vec<(&'a str, Option<u32>)> {
    let described = name
        .strip_prefix("@types/")
        .map(|rest| rest.split_once("__").map_or(rest.to_owned(), |(scope, rest)| format!("@{scope}/{rest}")));
    let names_it = |edge: &&Edge| {
        edge.package.is_some()
            && [Some(name.as_str()), described.as_deref()].contains(&Some(package_name(&edge.specifier)))
    };
    let is_implicit = |file: &File| {
        IMPLICIT.iter().any(|(known, kinds)| known == name && kinds.contains(&path::extension(&file.path)))
    };
    let user = |file: &'a File| {
        let line = file.imports.iter().find(names_it).map(|edge| edge.line);
        let has_its_own = || {
            declarer(now, &file.path, name).is_some_and(|(nearest, _)| nearest.folder().len() > package.folder().len())
        };
        ((line.is_some() || is_implicit(file)) && !has_its_own()).then_some((file.path.as_str(), line))
    };
    now.graph.files_under(package.folder()).iter().filter_map(user).collect()
}

/// Whether the dependency is run or loaded by a tool: a script runs it, or a runner's config names it.
pub(super) fn is_a_tool(view: &View, now: &Facts, (package, name): &Moved<'_>) -> bool {
    let commands = package
        .dependencies
        .iter()
        .filter(|dependency| dependency.name == *name)
        .flat_map(|dependency| &dependency.commands);
    let commands: Vec<&str> = commands.map(String::as_str).chain([name.as_str()]).collect();
    let runs_it = |script: &String| {
        script.split([' ', '=', '&', ';', '"', '\'']).any(|word| commands.contains(&package_name(word)))
    };
    let inside = now.packages.packages.iter().filter(|other| path::is_inside(other.folder(), package.folder()));
    let tests = now.tests.packages.iter().filter(|tests| path::is_inside(&tests.path, package.folder()));
    let configs: BTreeSet<&String> = tests.clone().flat_map(|tests| &tests.config_files).collect();
    let names_it = |config: &&String| {
        let text = view.text(config);
        let quoted = ["\"", "'"].iter().flat_map(|quote| [format!("{quote}{name}{quote}"), format!("{quote}{name}/")]);
        // A manifest names it once to declare it.
        quoted.map(|quoted| text.matches(&quoted).count()).sum::<usize>()
            > usize::from(config.ends_with("package.json"))
    };
    name == "typescript"
        || tests.flat_map(|tests| &tests.frameworks).any(|framework| framework == name)
        || inside.flat_map(|other| other.scripts.values()).any(runs_it)
        || configs.iter().any(names_it)
}

/// The imports below `folder` of packages whose locked versions are not known.
pub(super) fn unlocked_imports<'a>(now: &'a Facts, folder: &str) -> Vec<(&'a str, &'a Edge)> {
    let is_unlocked = |file: &File, edge: &Edge| {
        let name = edge.package.as_deref().filter(|_| edge.resolution == Resolution::Package && !edge.type_only);
        name.is_some_and(|name| {
            declarer(now, &file.path, name).is_none_or(|(_, dependency)| dependency.locked.is_none())
        })
    };
    let files = now.graph.files.iter().filter(|file| path::is_inside(&file.path, folder));
    files
        .filter_map(|file| Some((file.path.as_str(), file.imports.iter().find(|edge| is_unlocked(file, edge))?)))
        .collect()
}
