//! The files that most others depend on, each with its most used signatures.

use std::cmp::Reverse;

use probe_sdk::facts::{Declaration, DeclarationKind, EdgeKind, Resolution};
use probe_sdk::text;
use rustc_hash::FxHashMap;

use super::Item;
use super::facts::Facts;

const SIGNATURES_SHOWN: usize = 3;
const LONGEST_SIGNATURE: usize = 140;

/// `files` by how many others import them or use one of their names, each with that number.
pub(super) fn ranked<'a>(facts: &Facts<'_>, files: impl IntoIterator<Item = &'a str>) -> Vec<(&'a str, usize)> {
    // Each file's number of importers, and the last of them.
    let mut importers: FxHashMap<&str, (usize, &str)> = FxHashMap::default();
    for file in &facts.imports.files {
        // An import of a folder, or of a package on the way, says nothing about one file.
        let direct =
            file.imports.iter().filter(|edge| edge.resolution == Resolution::File && edge.kind != EdgeKind::Parent);
        for target in direct.flat_map(|edge| edge.targets()) {
            let (count, last) = importers.entry(target).or_default();
            *count += usize::from(std::mem::replace(last, &file.path) != file.path);
        }
    }
    let dependents = |file: &str| {
        let of_names = facts.uses.of(file).iter().map(|used| used.count).max();
        of_names.max(importers.get(file).map(|(count, _)| *count)).unwrap_or_default()
    };
    let mut ranked: Vec<(&str, usize)> = files.into_iter().map(|file| (file, dependents(file))).collect();
    ranked.sort_by_key(|(_, count)| Reverse(*count));
    ranked
}

pub(super) fn item(facts: &Facts<'_>, file: &str, dependents: usize) -> Item {
    let top_level = facts.declarations.of(file).iter().filter(|own| own.container.is_none() && own.exported);
    let mut used: Vec<(usize, &Declaration)> = top_level.map(|own| (facts.users_of(file, &own.name), own)).collect();
    used.dedup_by_key(|(_, own)| &own.name);
    used.sort_by_key(|(users, _)| Reverse(*users));
    // What hardly anybody uses says little about the file.
    let most = used.first().map_or(0, |(users, _)| *users);
    let shown = used.iter().take(SIGNATURES_SHOWN).filter(|(users, _)| users * 20 >= most);
    let mut item = Item::new(file);
    if dependents > 0 {
        item.note = format!("used by {}", text::count(dependents, "file"));
    }
    let imports = facts.imports.file(file).map_or(&[][..], |file| &file.imports);
    if used.is_empty() && imports.iter().any(|edge| edge.kind == EdgeKind::Reexport) {
        item.note += if dependents > 0 { ", only re-exports" } else { "only re-exports" };
    }
    let signature = |own: &Declaration| Item::new(text::clip(&own.signature, LONGEST_SIGNATURE));
    item.items = shown.map(|(_, own)| signature(own)).collect();
    // A class says little by its head, so the room that is left goes to its most used methods.
    let methods = facts.declarations.of(file).iter().filter(|own| own.kind == DeclarationKind::Method && own.exported);
    let mut methods: Vec<_> = methods.map(|own| (facts.users_of(file, &own.full_name()), own)).collect();
    methods.dedup_by_key(|(_, own)| &own.name);
    methods.sort_by_key(|(users, _)| Reverse(*users));
    let room = SIGNATURES_SHOWN - item.items.len();
    item.items.extend(methods.iter().take(room).filter(|(users, _)| *users > 1).map(|(_, own)| signature(own)));
    item
}
