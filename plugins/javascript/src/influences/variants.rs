//! Files that a runtime may load in the place of the one that the compiler picks.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::Influence;
use probe_sdk::path;
use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::influences::repository::Repository;
use crate::packages::slice::Package;
use crate::project::documents::{entries, nested_strings};
use crate::project::module_path;

const PLATFORMS: [&str; 10] =
    ["android", "browser", "client", "ios", "macos", "native", "node", "server", "web", "windows"];

/// Each file with those that it can stand in for.
type StandIns<'a> = BTreeMap<&'a str, BTreeSet<String>>;

pub(crate) fn find(repository: &Repository<'_>) -> Vec<Influence> {
    let mut stand_ins = by_name(repository);
    for package in &repository.packages.packages {
        for group in conditional_paths(repository, package) {
            add_group(repository, &group, &mut stand_ins);
        }
    }
    let mut found = Vec::new();
    for (file, others) in stand_ins {
        let imports = others.iter().flat_map(|other| repository.importers(other));
        // Where it is the implementation of a declaration file, the edge has it already.
        let further = imports.filter(|(_, edge)| !edge.type_only && !edge.targets().any(|target| target == file));
        found.push(Influence::new(further.map(|(importer, _)| *importer), "may, at run time, be given", [file]));
    }
    found
}

/// By another ending, as `a.js` beside `a.ts`, or by a platform, as `a.native.ts`.
fn by_name<'a>(repository: &Repository<'a>) -> StandIns<'a> {
    let mut by_stem: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
    for file in &repository.scripts {
        by_stem.entry(module_path(&file.path)).or_default().push(&file.path);
    }
    let mut stand_ins = StandIns::new();
    for file in repository.scripts.iter().filter(|file| !file.only_declares) {
        let stem = module_path(&file.path);
        let plain = stem.rsplit_once('.').filter(|(_, tag)| PLATFORMS.contains(tag)).map(|(plain, _)| plain);
        for &other in [stem].into_iter().chain(plain).filter_map(|stem| by_stem.get(stem)).flatten() {
            if other != file.path {
                stand_ins.entry(&file.path).or_default().insert(other.to_owned());
            }
        }
    }
    stand_ins
}

/// Each path of `group` stands in for the others. They may hold a `*`.
fn add_group<'a>(repository: &Repository<'a>, group: &BTreeSet<String>, stand_ins: &mut StandIns<'a>) {
    for pattern in group {
        let (start, end) = pattern.split_once('*').map_or((pattern.as_str(), None), |(start, end)| (start, Some(end)));
        for &file in repository.files_starting(start) {
            let rest = &file[start.len()..];
            let star = end.map_or(rest.is_empty().then_some(""), |end| rest.strip_suffix(end));
            if let Some(star) = star {
                stand_ins.entry(file).or_default().extend(group.iter().map(|other| other.replace('*', star)));
            }
        }
    }
}

/// The paths that stand for each other under the conditions of `exports` and `imports`, or by the `browser` field.
fn conditional_paths(repository: &Repository<'_>, package: &Package) -> Vec<BTreeSet<String>> {
    let manifest: Value =
        serde_json::from_str(&repository.cx.read_text(&package.manifest).unwrap_or_default()).unwrap_or_default();
    let inside = |target: &str| path::join(package.folder(), target);
    let mut groups: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for entry in package.entry_points.iter().filter(|entry| entry.field != "bin") {
        groups
            .entry(entry.key.as_deref().unwrap_or("."))
            .or_default()
            .extend(entry.source.clone().or_else(|| inside(&entry.target)));
    }
    for (key, conditions) in entries(&manifest["imports"]) {
        groups.entry(key).or_default().extend(nested_strings(conditions).into_iter().filter_map(inside));
    }
    let replaced = entries(&manifest["browser"])
        .filter_map(|(real, other)| Some([inside(real)?, inside(other.as_str()?)?].into()));
    groups.into_values().chain(replaced).filter(|group| group.len() > 1).collect()
}
