//! Files that a runtime may load in the place of the one that the compiler picks.

use std::cell::RefCell;
use std::collections::BTreeMap;

use probe_js_project::documents::{entries, nested_strings};
use probe_js_project::module_path;
use probe_sdk::path;
use probe_slices::packages::{Package, Packages};
use serde_json::Value;

use crate::View;

const PLATFORMS: [&str; 10] =
    ["android", "browser", "client", "ios", "macos", "native", "node", "server", "web", "windows"];
const ENDINGS: [&str; 9] = ["ts", "tsx", "d.ts", "mts", "cts", "js", "jsx", "mjs", "cjs"];

pub(super) struct Variants<'a> {
    view: &'a View,
    packages: &'a Packages,
    /// For each package, the groups of paths that stand for each other. One may hold a `*`.
    groups: RefCell<BTreeMap<usize, Vec<Vec<String>>>>,
}

impl<'a> Variants<'a> {
    pub(super) fn new(view: &'a View, packages: &'a Packages) -> Self {
        Self { view, packages, groups: RefCell::default() }
    }

    /// The paths whose importers may get `file` instead: by its ending, its platform, or a condition of its package.
    pub(super) fn stood_in_for_by(&self, file: &str) -> Vec<String> {
        let stem = module_path(file);
        let plain = stem.rsplit_once('.').filter(|(_, tag)| PLATFORMS.contains(tag)).map(|(plain, _)| plain);
        let stems =
            [stem].into_iter().chain(plain).filter(|_| stem != file && !probe_js_syntax::is_declaration_file(file));
        let mut others: Vec<String> = stems.flat_map(|stem| ENDINGS.map(|ending| format!("{stem}.{ending}"))).collect();
        if let Some(index) = self.packages.around(file).next() {
            let mut groups = self.groups.borrow_mut();
            for group in groups.entry(index).or_insert_with(|| self.groups_of(&self.packages.packages[index])) {
                let star = |pattern: &String| {
                    pattern.split_once('*').map_or((pattern == file).then_some(""), |(start, end)| {
                        file.strip_prefix(start)?.strip_suffix(end)
                    })
                };
                for star in group.iter().filter_map(star) {
                    others.extend(group.iter().map(|other| other.replace('*', star)));
                }
            }
        }
        others.retain(|other| other != file);
        others
    }

    fn groups_of(&self, package: &Package) -> Vec<Vec<String>> {
        let manifest: Value = serde_json::from_str(&self.view.text(&package.manifest)).unwrap_or_default();
        let inside = |target: &str| path::join(package.folder(), target);
        let mut groups: BTreeMap<&str, Vec<String>> = BTreeMap::new();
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
            .filter_map(|(real, other)| Some(vec![inside(real)?, inside(other.as_str()?)?]));
        groups.into_values().chain(replaced).filter(|group| group.len() > 1).collect()
    }
}
