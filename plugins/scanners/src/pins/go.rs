//! The modules that a Go module is built with.

use std::collections::BTreeSet;

use probe_sdk::facts::Packages;
use probe_sdk::prelude::*;
use probe_sdk::{path, text};

use super::Pin;

/// From Go 1.17 on, go.mod lists the indirect requirements too.
const FIRST_COMPLETE_VERSION: [u64; 2] = [1, 17];

/// What a go.mod requires, after its own and its workspace's replacements.
pub(super) fn required(manifest: &str, packages: &Packages) -> Vec<Pin> {
    let mut pins = Vec::new();
    for module in packages.packages.iter().filter(|module| module.manifest == manifest) {
        for dependency in &module.dependencies {
            let Some(locked) = &dependency.locked else { continue };
            let (name, version) = locked.split_once(' ').unwrap_or((&dependency.name, locked));
            pins.push(Pin::new(name, version));
        }
    }
    pins
}

fn manifest_beside(cx: &Context, sums: &str) -> Option<String> {
    cx.read_text(cx.resolve(&path::child(path::parent(sums), "go.mod"))?).ok()
}

/// Whether a go.sum may name modules that the go.mod beside it lacks. A go.mod without a version counts as Go 1.16.
pub(crate) fn has_modules_of_its_own(cx: &Context, sums: &str) -> bool {
    let Some(manifest) = manifest_beside(cx, sums) else { return true };
    for line in text::lines(&manifest) {
        let mut words = line.split_whitespace();
        if let (Some("go"), Some(version)) = (words.next(), words.next()) {
            return text::version_numbers(version).as_slice() < FIRST_COMPLETE_VERSION.as_slice();
        }
    }
    true
}

/// The modules whose code a go.sum has a checksum for, less those that its go.mod decides.
pub(super) fn only_summed(cx: &Context, sums: &str, content: &str) -> Vec<Pin> {
    let manifest = manifest_beside(cx, sums).unwrap_or_default();
    let mut decided = BTreeSet::new();
    let mut directive = "";
    for line in text::lines(&manifest) {
        let words: Vec<&str> = line.split("//").next().unwrap_or_default().split_whitespace().collect();
        if let Some(&first @ ("require" | "replace" | "exclude" | "retract")) = words.first() {
            directive = first;
        }
        let words = words.strip_prefix(&[directive]).unwrap_or(&words);
        // A replacement that names a version leaves the module's other versions in use.
        match (directive, words) {
            ("require", [module, ..]) | ("replace", [module, "=>", ..]) => _ = decided.insert(module.trim_matches('"')),
            _ => {}
        }
    }
    let mut pins = Vec::new();
    for line in text::lines(content) {
        let mut words = line.split_whitespace();
        if let (Some(module), Some(version)) = (words.next(), words.next())
            && !version.ends_with("/go.mod")
            && !decided.contains(module)
        {
            pins.push(Pin::new(module, version));
        }
    }
    pins
}
