//! The exported names that came and went, with whether each is public and who still imports it.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Export, ExportKind, FileExports, Names, Packages};
use rustc_hash::FxHashSet;

use super::{Delta, ExportedName, Structure};
use crate::check::known::Renames;

/// In each list, the names that are still imported come first, and then the public ones.
pub(super) fn between(before: &Structure, after: &Structure, renames: &Renames<'_>) -> Delta<ExportedName> {
    // Most files offer the same names on both sides.
    let mut same = FxHashSet::default();
    if renames.is_empty() {
        let is_same =
            |file: &&FileExports| after.exports.file(&file.path).is_some_and(|later| keys(file).eq(keys(later)));
        same.extend(before.exports.files.iter().filter(is_same).map(|file| file.path.as_str()));
    }
    let mut delta = Delta::between(names(before, &same, renames), names(after, &same, &Renames::default()));
    let mut importers: BTreeMap<(String, String), BTreeSet<&str>> =
        delta.removed.iter().map(|name| ((renames.moved(&name.path), name.name.clone()), BTreeSet::new())).collect();
    // A name that turned from a value into a type, or back, is still there.
    importers.retain(|(path, name), _| after.exports.file(path).is_none_or(|file| file.export(name).is_none()));
    for file in after.exports.files.iter().filter(|_| !delta.removed.is_empty()) {
        for import in &file.imports {
            // An import of a deleted file leads nowhere now.
            let earlier =
                || before.exports.file(&file.path)?.imports.iter().find(|old| old.specifier == import.specifier);
            let is_broken = || {
                after.graph.file(&file.path).is_some_and(|file| {
                    file.imports.iter().any(|edge| edge.specifier == import.specifier && edge.reason.is_some())
                })
            };
            let target = import.target.as_ref().or_else(|| earlier().filter(|_| is_broken())?.target.as_ref());
            for (target, name) in
                target.into_iter().flat_map(|target| import.names.iter().map(move |name| (target, name)))
            {
                if let Some(files) = importers.get_mut(&(target.to_string(), name.clone())) {
                    files.insert(&file.path);
                }
            }
        }
    }
    for name in &mut delta.removed {
        let files = importers.get(&(renames.moved(&name.path), name.name.clone()));
        name.still_imported_by = files.into_iter().flatten().map(|file| (*file).to_owned()).collect();
    }
    for list in [&mut delta.added, &mut delta.removed] {
        list.sort_by_key(|name| (name.still_imported_by.is_empty(), !name.public));
    }
    delta
}

/// What tells the file's exports apart: the name, and whether it is that of a type.
fn keys(file: &FileExports) -> impl Iterator<Item = (&str, bool)> {
    file.exports.iter().map(|export| (export.name.as_str(), export.kind == ExportKind::Type))
}

fn names<'a>(
    side: &'a Structure,
    left_out: &FxHashSet<&str>,
    renames: &Renames<'_>,
) -> BTreeMap<(String, &'a str, bool), ExportedName> {
    let public = LazyCell::new(|| public_names(&side.packages, &side.exports));
    let describe = |file: &FileExports, export: &'a Export| {
        let name = ExportedName {
            path: file.path.to_string(),
            name: export.name.clone(),
            kind: export.kind,
            line: export.line,
            public: public.contains(&(file.path.as_str(), export.name.as_str())),
            still_imported_by: Vec::new(),
            origin: export.origin.as_ref().map(|origin| origin.path.unwrap_or(file.path).into()),
        };
        ((renames.moved(&file.path), &*export.name, export.kind == ExportKind::Type), name)
    };
    let files = side.exports.files.iter().filter(|file| !left_out.contains(file.path.as_str()));
    files.flat_map(|file| file.exports.iter().map(|export| describe(file, export))).collect()
}

/// The names of the packages' entry points, and the declarations behind them, each with its file.
pub(crate) fn public_names<'a>(packages: &'a Packages, names: &'a Names) -> FxHashSet<(&'a str, &'a str)> {
    let entry_points = packages.packages.iter().flat_map(|package| &package.entry_points);
    let mut pending: Vec<&str> =
        entry_points.flat_map(|entry| entry.source.iter().chain(&entry.sources)).map(String::as_str).collect();
    let mut seen = BTreeSet::new();
    let mut public = FxHashSet::default();
    while let Some(path) = pending.pop() {
        for export in names.file(path).filter(|_| seen.insert(path)).into_iter().flat_map(|file| &file.exports) {
            public.insert((path, export.name.as_str()));
            match export.origin.as_ref().and_then(|origin| Some((origin.path.as_deref()?, origin.name.as_str()))) {
                Some((module, "*")) => pending.push(module),
                declaration => public.extend(declaration),
            }
        }
    }
    public
}
