//! The imports that may mean a file of the repository, although the graph leads them elsewhere.
//!
//! Such an import ends like the file's path. It was taken for a package that nothing declares, or it leads to a file that
//! lacks the names that it takes.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use probe_sdk::facts::{Edge, File, Imports, Names, Packages};
use probe_sdk::{BlindSpotKind, Diagnostic, path};
use rustc_hash::FxHashMap;

use crate::View;

/// One importer that takes a missing name has a mistake of its own.
const FEWEST_MISLED_IMPORTERS: usize = 2;

#[derive(Clone, Copy)]
pub(crate) struct Misread<'a> {
    pub(crate) importer: &'a str,
    pub(crate) edge: &'a Edge,
    /// The file that it may mean.
    pub(crate) file: &'a str,
}

impl Misread<'_> {
    pub(crate) fn blind_spot(&self) -> Diagnostic {
        let Self { importer, edge, file } = self;
        let taken_for = match &edge.target {
            Some(target) => format!("leads to {target}, which lacks names that are taken from it"),
            None => "leads to no file and no declared package".to_owned(),
        };
        let message = format!("`{}` {taken_for}, and may mean {file}", edge.specifier);
        Diagnostic::new("misread-import", message).path(*importer).line(edge.line).blind(BlindSpotKind::Other)
    }
}

/// Those that may mean one of `files`.
pub(crate) fn find<'a>(view: &View, imports: &'a Imports, files: &[&'a str]) -> Vec<Misread<'a>> {
    let packages = LazyCell::new(|| view.all::<Packages>().unwrap_or_default());
    let mut found = Vec::new();
    let mut leading_elsewhere: BTreeMap<(&str, &str), Vec<Misread<'a>>> = BTreeMap::new();
    for misread in ending_alike(view, imports, files) {
        let Misread { importer, edge, file } = misread;
        let is_declared = || edge.package.as_ref().is_some_and(|name| packages.declarer(importer, name).is_some());
        if edge.is_doubted || (edge.is_open() && !is_declared()) {
            found.push(misread);
        } else if let Some(target) = &edge.target
            && packages.owner(importer) == packages.owner(file)
        {
            leading_elsewhere.entry((target, file)).or_default().push(misread);
        }
    }

    let names: LazyCell<Arc<Names>, _> = LazyCell::new(|| view.all().unwrap_or_default());
    for ((target, file), mut alike) in leading_elsewhere {
        let has_names = view.has_names(file);
        if has_names && alike.len() >= FEWEST_MISLED_IMPORTERS {
            alike.retain(|misread| takes_a_name_of(&names, misread, target));
            found.extend(alike.iter().filter(|_| alike.len() >= FEWEST_MISLED_IMPORTERS));
        }
    }
    found
}

/// Whether the import takes a name that its `target` lacks, and that the other file has.
fn takes_a_name_of(names: &Names, misread: &Misread<'_>, target: &str) -> bool {
    let taken = names.file(misread.importer).and_then(|importer| importer.import(misread.edge));
    let Some((taken, (target, other))) = taken.zip(names.file(target).zip(names.file(misread.file))) else {
        return false;
    };
    let is_only_there = |name: &String| target.export(name).is_none() && other.export(name).is_some();
    target.unknown_stars.is_empty() && taken.names.iter().any(is_only_there)
}

/// The imports that are not relative, end like one of `files`, and do not lead to it.
fn ending_alike<'a>(view: &View, imports: &'a Imports, files: &[&'a str]) -> Vec<Misread<'a>> {
    let registry = view.registry();
    let mut by_last_word: FxHashMap<&str, Vec<(&str, &str)>> = FxHashMap::default();
    for file in files.iter().filter_map(|file| imports.file(file)).filter(|file| view.is_source(&file.path)) {
        let module = module_path(view, file);
        by_last_word.entry(last_word(module)).or_default().push((file.path.as_str(), module));
    }
    let mut found = Vec::new();
    for importer in imports.files.iter().filter(|_| !by_last_word.is_empty()) {
        for edge in importer.imports.iter().filter(|edge| edge.builtin.is_none() && !edge.specifier.starts_with('.')) {
            for written in edge.module_paths() {
                let Some(candidates) = by_last_word.get(last_word(&written)) else { continue };
                let is_dotted = registry.language_of(&importer.path).is_some_and(|own| own.has_dotted_modules);
                // The first part of a path may be an alias.
                let ending = match written.split_once('/') {
                    _ if is_dotted => written.replace('.', "/"),
                    Some((_, rest)) => rest.to_owned(),
                    None => written.to_string(),
                };
                for &(file, module) in candidates {
                    let is_alike =
                        ends_with_parts(module, &ending) || (!is_dotted && ends_with_parts(&written, module));
                    let leads_there = || edge.folder() == Some(module) || edge.targets().any(|target| target == file);
                    if is_alike && importer.path != file && registry.can_import(&importer.path, file) && !leads_there()
                    {
                        found.push(Misread { importer: &importer.path, edge, file });
                    }
                }
            }
        }
    }
    found
}

/// The file's path as an import writes it: without the extension, or as its folder.
fn module_path<'a>(view: &View, file: &File) -> &'a str {
    let path = file.path.as_str();
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    let language = view.registry().language_of(path);
    let is_folder_module = language.is_some_and(|language| language.folder_modules.contains(&path::file_name(stem)));
    if file.is_folder_member || is_folder_module { path::parent(path) } else { stem }
}

fn last_word(module: &str) -> &str {
    module.rsplit(['/', '.']).next().unwrap_or(module)
}

fn ends_with_parts(path: &str, end: &str) -> bool {
    !end.is_empty() && path.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('/'))
}
