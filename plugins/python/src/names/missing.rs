//! The names that a module lacks beyond doubt, and what they may be called now.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use probe_sdk::facts::{Edge, File, MISSING_EXPORT, Resolution};
use probe_sdk::mentions::whole_words;
use probe_sdk::prelude::*;
use probe_sdk::text::Positions;
use probe_sdk::{History, Patch, Repair, path};
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::Ranged;

use super::{Modules, edge_to};
use crate::syntax::names::{self, Taken};
use crate::syntax::with_suite;

pub(super) struct Missing<'a> {
    importer: &'a str,
    target: &'a str,
    name: &'a str,
    /// Each place that takes it, with whether that binds it too.
    places: Vec<(Range<usize>, bool)>,
    line: u32,
    column: u32,
}

impl Missing<'_> {
    pub(super) fn finding(&self) -> Finding {
        let Self { importer, target, name, line, column, .. } = *self;
        let finding = Finding::new(&MISSING_EXPORT, importer, format!("{target} has no `{name}`"));
        // Ending in the target's path, the subject follows that file when it moves.
        finding.line(line).column(column).subject(format!("{name} of {target}"))
    }
}

pub(super) fn find<'a>(modules: &'a Modules<'a>) -> Vec<Missing<'a>> {
    let mut found = Vec::new();
    for (file, names) in modules.files.iter().filter(|(file, _)| !crate::is_sample(&file.path) && !file.only_declares) {
        let is_missing = |Taken { module, name, is_member }: &'a Taken| {
            let edge = edge_to(file, module).filter(|edge| edge.resolution == Resolution::File && !edge.is_doubted)?;
            let target = edge.targets().last()?;
            let is_sure =
                !name.ends_with("__") && !is_a_submodule(file, module, name) && surely_lacks(modules, edge, name);
            let may_be_hidden = *is_member && is_hidden_by_its_package(modules, target);
            (is_sure && !may_be_hidden && !is_added_from_outside(modules, target, name))
                .then_some((module, name, target))
        };
        let suspects: Vec<_> = names.taken.iter().filter_map(is_missing).collect();
        if suspects.is_empty() {
            continue;
        }
        let text = modules.cx.read_text(&file.path).unwrap_or_default();
        let places = with_suite(&text, "py", |suite, _| names::read(suite, &text).1).unwrap_or_default();
        for (module, name, target) in suspects {
            let own = places.iter().filter(|place| place.module == *module && text[place.bytes.clone()] == **name);
            let mut places: Vec<_> = own.map(|place| (place.bytes.clone(), place.binds)).collect();
            places.sort_by_key(|(bytes, _)| bytes.start);
            let Some((line, column)) = places.first().map(|(bytes, _)| Positions::new(&text).at(bytes.start)) else {
                continue;
            };
            found.push(Missing { importer: &file.path, target, name, places, line, column });
        }
    }
    found
}

/// Then the import graph has judged it.
fn is_a_submodule(file: &File, module: &str, name: &str) -> bool {
    let dotted = format!("{module}{}{name}", if module.ends_with('.') { "" } else { "." });
    file.imports
        .iter()
        .any(|edge| edge.specifier.strip_prefix(&dotted).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
}

fn surely_lacks(modules: &Modules<'_>, edge: &Edge, name: &str) -> bool {
    let mut seen: BTreeSet<&str> = edge.targets().collect();
    let mut pending = Vec::from_iter(seen.iter().copied());
    while let Some(path) = pending.pop() {
        // A stub alone stands for a compiled module, and may be behind it.
        let Some((file, names)) = modules.file(path).filter(|_| edge.targets().any(|own| own.ends_with(".py"))) else {
            return false;
        };
        if names.may_have_any || names.binds(name) || may_be_a_submodule(modules, path, name) {
            return false;
        }
        for star in &names.stars {
            let Some(edge) = edge_to(file, star).filter(|edge| edge.resolution == Resolution::File) else {
                return false;
            };
            pending.extend(edge.targets().filter(|target| seen.insert(target)));
        }
    }
    true
}

fn may_be_a_submodule(modules: &Modules<'_>, file: &str, name: &str) -> bool {
    let stem = path::child(path::parent(file), name);
    let is_there = || modules.index.module(&stem).is_some() || modules.index.plain_folder(&stem).is_some();
    path::file_name(file).starts_with("__init__.") && (is_there() || modules.cx.is_ignored(&format!("{stem}.py")))
}

/// After `from .cart import cart` in a package, `shop.cart` is no longer the module.
fn is_hidden_by_its_package(modules: &Modules<'_>, file: &str) -> bool {
    let place = crate::modules::place_of(file);
    let package = modules.file(&path::child(path::parent(place), "__init__.py"));
    package.is_some_and(|(_, names)| names.may_have_any || names.binds(path::file_name(place)))
}

/// As by `module.name = value`, or by `setattr` with any name.
fn is_added_from_outside(modules: &Modules<'_>, file: &str, name: &str) -> bool {
    modules.handlers.get(file).into_iter().flatten().any(|handler| {
        let text = modules.cx.read_text(handler).unwrap_or_default();
        let is_set = |at: usize| text[at + name.len()..].trim_start_matches(' ').starts_with(['=', '"', '\'']);
        whole_words(&text, name).any(is_set) || whole_words(&text, "setattr").any(|at| !text[..at].ends_with('.'))
    })
}

pub(super) fn repairs(modules: &Modules<'_>, findings: &[Finding], history: &History<'_>) -> Vec<Repair> {
    let cx = modules.cx;
    let by_place: BTreeMap<_, _> =
        findings.iter().map(|own| ((own.path.as_str(), own.line, own.column), own)).collect();
    let mut known = BTreeMap::new();
    let mut repairs = Vec::new();
    for Missing { importer, target, name, places, line, column } in find(modules) {
        let Some(finding) = by_place.get(&(importer, Some(line), Some(column))) else { continue };
        let successors =
            known.entry((target, name)).or_insert_with(|| history.successors(cx, &[target], name, declarations));
        // The importer's own name for it stays, so that nothing else in the file has to change.
        let patches = |new: &str| {
            let patch = |(bytes, binds): &(Range<usize>, bool)| {
                Patch::replace(
                    cx,
                    importer,
                    bytes.clone(),
                    &if *binds { format!("{new} as {name}") } else { new.to_owned() },
                )
                .ok()
            };
            places.iter().map(patch).collect()
        };
        repairs.extend(successors.repairs(finding, name, patches));
    }
    repairs
}

/// The name and the code of each statement at the top that declares one.
fn declarations(text: &str) -> Vec<(String, String)> {
    let declared = |statement: &Stmt| {
        let name = match statement {
            Stmt::FunctionDef(function) => function.name.as_str(),
            Stmt::ClassDef(class) => class.name.as_str(),
            Stmt::Assign(assignment) => assignment.targets.first().and_then(Expr::as_name_expr)?.id.as_str(),
            Stmt::AnnAssign(assignment) => assignment.target.as_name_expr()?.id.as_str(),
            _ => return None,
        };
        Some((name.to_owned(), text[statement.range()].to_owned()))
    };
    with_suite(text, "py", |suite, _| suite.iter().filter_map(declared).collect()).unwrap_or_default()
}
