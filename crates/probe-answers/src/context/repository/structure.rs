//! The parts of a repository, and how its shipped code joins them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::File;
use probe_sdk::text;
use rustc_hash::FxHashMap;

use crate::context::facts::Facts;
use crate::context::{Item, Section};
use crate::picture::{self, Collapse};

/// With more packages, those are the structure, and the folders are not listed.
const FEW_PACKAGES: usize = 3;
/// The folders are taken as deep as stays below this many.
const MOST_FOLDERS: usize = 80;

/// A package or a folder.
#[derive(Default)]
struct Part<'a> {
    folder: &'a str,
    files: usize,
    /// How many imports lead to each other part.
    imports: BTreeMap<&'a str, usize>,
}

pub(super) fn shipped<'a>(facts: &'a Facts<'_>) -> impl Iterator<Item = &'a File> {
    facts.imports.files.iter().filter(|file| facts.view.is_source(&file.path) && facts.purposes.is_shipped(&file.path))
}

/// The parts that have shipped code, by their labels.
fn parts<'a>(facts: &'a Facts<'_>, files: &[&'a File], collapse: Collapse) -> BTreeMap<&'a str, Part<'a>> {
    let group = |file: &'a File| (file.path.as_str(), picture::group(&file.path, collapse, Some(&facts.packages)));
    let groups: FxHashMap<&str, _> = files.iter().copied().map(group).collect();
    let mut parts: BTreeMap<&str, Part<'_>> = BTreeMap::new();
    for file in files {
        let (folder, label, _) = groups[file.path.as_str()];
        let part = parts.entry(label).or_default();
        part.folder = folder;
        part.files += 1;
        let targets = file.imports.iter().filter_map(|edge| groups.get(edge.targets().next()?));
        for (_, other, _) in targets.filter(|(_, other, _)| *other != label) {
            *part.imports.entry(other).or_default() += 1;
        }
    }
    parts
}

fn item(label: &str, part: &Part<'_>) -> Item {
    let mut heaviest = Vec::from_iter(&part.imports);
    heaviest.sort_by_key(|(_, imports)| Reverse(**imports));
    let item = Item::new(label).note(text::count(part.files, "file"));
    let item = item.detail("in", Some(part.folder).filter(|folder| *folder != label));
    item.detail("imports", heaviest.into_iter().map(|(other, _)| other))
}

pub(super) fn packages(facts: &Facts<'_>) -> Section {
    let parts = parts(facts, &Vec::from_iter(shipped(facts)), Collapse::Packages);
    let mut dependents: BTreeMap<&str, usize> = BTreeMap::new();
    for other in parts.values().flat_map(|part| part.imports.keys()) {
        *dependents.entry(other).or_default() += 1;
    }
    let mut ranked: Vec<_> =
        parts.iter().filter(|(_, part)| !facts.packages.in_folder(part.folder).is_empty()).collect();
    ranked.sort_by_key(|(label, part)| Reverse((dependents.get(*label).copied(), part.files)));
    let mut items: Vec<Item> = ranked.into_iter().map(|(label, part)| item(label, part)).collect();

    let others = facts.packages.packages.iter().filter(|own| !own.owns_no_files && !parts.contains_key(own.label()));
    let others = Item::default().detail("Without shipped code:", others.map(|package| package.label()));
    if !others.details.is_empty() {
        items.push(others);
    }
    let section = Section::new("packages", "Packages, by their shipped code", items);
    section.shares(10, 2).rest_by("probe graph --collapse packages")
}

pub(super) fn folders(facts: &Facts<'_>) -> Section {
    let files = Vec::from_iter(shipped(facts));
    let count = |collapse| {
        let labels = files.iter().map(|file| picture::group(&file.path, collapse, Some(&facts.packages)).1);
        labels.collect::<BTreeSet<_>>().len()
    };
    let mut ranked = Vec::new();
    if count(Collapse::Packages) <= FEW_PACKAGES {
        let depth = [4, 3, 2].into_iter().find(|&depth| count(Collapse::Folders(depth)) <= MOST_FOLDERS);
        ranked.extend(parts(facts, &files, Collapse::Folders(depth.unwrap_or(1))));
    }
    ranked.sort_by_key(|(_, part)| Reverse(part.files));
    let items = ranked.iter().map(|(label, part)| {
        let mut item = item(label, part);
        for detail in &mut item.details {
            detail.more += detail.values.drain(detail.values.len().min(3)..).count();
        }
        item
    });
    Section::new("folders", "Folders of shipped code", items).shares(10, 1).rest_by("probe graph --folder-depth 2")
}
