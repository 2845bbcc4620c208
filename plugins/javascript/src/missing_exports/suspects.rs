//! Finds the names that are missing beyond doubt.

use std::cell::LazyCell;

use probe_sdk::facts::{Edge, EdgeKind, File, FileExports, Imports, Names};
use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::missing_exports::listing::{Augmentations, Listings};
use crate::summary::module::Module;
use crate::summary::{self, Place};
use crate::syntax::is_declaration_file;

pub(crate) struct Missing<'a> {
    pub(crate) importer: &'a str,
    pub(crate) edge: &'a Edge,
    pub(crate) target: &'a str,
    pub(crate) name: &'a str,
    /// Where the importer first needs it.
    pub(crate) place: Place,
}

pub(crate) struct Verdict<'a> {
    pub(crate) missing: Vec<Missing<'a>>,
    /// The files that may lack a name, and cannot be parsed.
    pub(crate) unparsed: Vec<String>,
}

pub(crate) fn judge<'a>(cx: &Context, graph: &'a Imports, names: &'a Names) -> Verdict<'a> {
    let mut listings = Listings::new(cx, names);
    let augmentations = LazyCell::new(|| Augmentations::read(cx, graph));
    let mut found = Vec::new();
    for (file, own) in graph.files.iter().zip(&names.files) {
        let mut suspects = suspects(file, own, names);
        suspects.retain(|(edge, target, name)| {
            listings.surely_lacks(target, name) && !augmentations.may_add(names, edge, name)
        });
        if suspects.is_empty() {
            continue;
        }
        let module: Module = summary::read_one(cx, &file.path).unwrap_or_default();
        for (edge, target, name) in suspects {
            let place = module.use_at(Place::of(edge)).and_then(|used| used.name(name)?.needed_at);
            found.extend(place.map(|place| Missing { importer: &file.path, edge, target, name, place }));
        }
    }
    found.sort_by_key(|missing| (missing.importer, missing.place));
    Verdict { missing: found, unparsed: listings.unparsed.into_iter().map(str::to_owned).collect() }
}

/// Each name that `file` takes and its target does not list, with the edge and that target.
fn suspects<'a>(file: &'a File, own: &'a FileExports, names: &'a Names) -> Vec<(&'a Edge, &'a str, &'a str)> {
    let is_javascript = crate::syntax::is_javascript(&file.path);
    let is_mocked = |target: &str| {
        file.imports.iter().any(|edge| edge.kind == EdgeKind::Mock && edge.targets().any(|other| other == target))
    };
    let mut suspects = Vec::new();
    for edge in &file.imports {
        // A query or a loader puts other exports in the place of the file's. In JavaScript, `import()` gives any object.
        let is_checked = matches!(edge.kind, EdgeKind::Import | EdgeKind::Reexport)
            || (edge.kind == EdgeKind::Dynamic && !is_javascript);
        let target = if is_javascript { edge.targets().last() } else { edge.targets().next() };
        let Some((import, target)) =
            own.import(edge).zip(target).filter(|_| is_checked && !edge.specifier.contains(['?', '!']))
        else {
            continue;
        };
        let Some(exports) = names.file(target).filter(|exports| exports.unknown_stars.is_empty()) else { continue };
        for name in import.names.iter().filter(|name| *name != "*" && exports.export(name).is_none()) {
            // A mock or a plugin of the compiler adds names, and declarations may well be behind their code.
            let may_run = is_javascript && (is_declaration_file(target) || name.starts_with("__") || is_mocked(target));
            let is_elsewhere = edge
                .targets()
                .any(|other| is_javascript && names.file(other).is_some_and(|other| other.export(name).is_some()));
            let is_implied = name == "default" && may_get_a_default(&file.path, edge, target);
            if !may_run && !is_elsewhere && !is_implied {
                suspects.push((edge, target, name.as_str()));
            }
        }
    }
    suspects
}

/// A module that is compiled to CommonJS is its own default export for an ES module, and a loader gives a worker one.
fn may_get_a_default(importer: &str, edge: &Edge, target: &str) -> bool {
    let crosses_formats =
        matches!(path::extension(importer), "mts" | "mjs") && !matches!(path::extension(target), "mts" | "mjs");
    crosses_formats
        || edge.package.is_some()
        || is_declaration_file(target)
        || matches!(path::extension(target), "cts" | "cjs")
        || path::file_name(target).contains(".worker.")
}
