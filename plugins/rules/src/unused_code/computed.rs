//! What a computed import may load, where no literal part of it sets a bound.
//!
//! It loads from the folders and globs that its file or a caller names. Without such a clue, it may load all of its package.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{EdgeKind, File};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Globs, path, text};

use super::code::Code;
use super::reach::{Link, Purpose, Reach};
use super::reason::Reason;

#[derive(Default)]
struct ComputedImport {
    /// A loader has none.
    line: Option<u32>,
    /// The files of the product that import its file.
    callers: Vec<usize>,
    has_clues: bool,
}

/// The first of each file.
pub(super) struct ComputedImports(BTreeMap<usize, ComputedImport>);

impl ComputedImports {
    pub(super) fn add<'a>(code: &Code<'a>, ignored: &Globs, reach: &mut Reach<'a>) -> Self {
        let mut imports = unbounded(code);
        imports.retain(|&file, _| !ignored.matches(code.path(file)));
        add_callers(code, &mut imports);

        let mut without_clues: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (&file, import) in &mut imports {
            let targets = clues(code, import.callers.iter().copied().chain([file]));
            import.has_clues = !targets.is_empty();
            if import.has_clues {
                reach.link([file], Link { reason: Reason::ComputedImport, targets, is_guess: false });
            } else {
                without_clues.entry(scope_of(code, file)).or_default().push(file);
            }
        }
        for (scope, loaders) in without_clues {
            let home = code.home_at(scope);
            let targets = code.under(scope).filter(|&file| code.home_of(file) == home && !code.is_for_tests(file));
            reach.link(loaders, Link { reason: Reason::ComputedImport, targets: targets.collect(), is_guess: true });
        }
        Self(imports)
    }

    /// One for each import that keeps files from the report, or that the product has and a clue bounds.
    pub(super) fn notes(&self, code: &Code<'_>, reach: &Reach<'_>) -> Vec<Diagnostic> {
        let mut withheld: BTreeMap<usize, usize> = BTreeMap::new();
        for found in code.all().filter_map(|file| reach.found(file)) {
            if let Some(loader) = found.by.filter(|_| found.is_guessed) {
                *withheld.entry(loader).or_default() += 1;
            }
        }
        let mut notes = Vec::new();
        for (&file, import) in &self.0 {
            let is_of_the_product = reach.found(file).is_some_and(|found| found.purpose == Purpose::Product);
            let message = match withheld.get(&file) {
                Some(&count) => format!(
                    "it loads files by a computed name and may load any, which keeps {} out of the report; in \
                     [probes.unused-code], list what it loads in `entry`, and this file in `ignore_computed`",
                    text::count(count, "file")
                ),
                None if import.has_clues && is_of_the_product => "it loads files by a computed name, which is taken \
                    to be in a folder or glob that it or its callers name"
                    .to_owned(),
                None => continue,
            };
            let note = Diagnostic::new("computed-import", message).path(code.path(file)).blind(BlindSpotKind::Computed);
            notes.push(match import.line {
                Some(line) => note.line(line),
                None => note,
            });
        }
        notes
    }
}

/// The computed imports that neither edges nor an influence account for, and the loaders whose rules are not known.
fn unbounded(code: &Code<'_>) -> BTreeMap<usize, ComputedImport> {
    let influences = &code.facts.influences.influences;
    let mut bounded = BTreeSet::new();
    for influence in influences {
        if let Some(line) = influence.computed_line {
            bounded.extend(code.positions(influence.dependents.first()).map(|file| (file, line)));
        }
    }
    let mut imports = BTreeMap::new();
    for file in code.all() {
        let File { imports: edges, computed_imports, .. } = code.file(file);
        let has_edges = |line: u32| edges.iter().any(|edge| edge.kind == EdgeKind::Glob && edge.line == line);
        let line = computed_imports.iter().copied().find(|&line| !has_edges(line) && !bounded.contains(&(file, line)));
        if line.is_some() {
            imports.insert(file, ComputedImport { line, ..ComputedImport::default() });
        }
    }
    for loader in influences.iter().filter(|influence| influence.loads && influence.caveat.is_some()) {
        for file in code.positions(&loader.dependents).filter(|&file| !code.is_run_as_test(file)) {
            imports.entry(file).or_default();
        }
    }
    imports
}

fn add_callers(code: &Code<'_>, imports: &mut BTreeMap<usize, ComputedImport>) {
    let has_clues = |&file: &usize| {
        let described = code.described(file);
        described.is_some_and(|own| !own.loads_from_folders.is_empty() || !own.loads_from_files.is_empty())
    };
    for caller in code.all().filter(has_clues).filter(|&file| !code.is_for_tests(file)) {
        let targets = code.file(caller).imports.iter().filter(|edge| !edge.type_only).flat_map(|edge| edge.targets());
        for target in code.positions(targets) {
            if let Some(import) = imports.get_mut(&target) {
                import.callers.push(caller);
            }
        }
    }
}

fn clues(code: &Code<'_>, files: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut targets = Vec::new();
    let mut seen_folders = BTreeSet::new();
    for described in files.filter_map(|file| code.described(file)) {
        for folder in &described.loads_from_folders {
            if seen_folders.insert(folder) {
                targets.extend(code.under(folder));
            }
        }
        targets.extend(code.positions(&described.loads_from_files));
    }
    targets
}

/// The folder that an import without clues may load from.
fn scope_of<'a>(code: &Code<'a>, file: usize) -> &'a str {
    let is_for_development = code.described(file).is_some_and(|described| described.is_for_development);
    if is_for_development || code.is_for_tests(file) { path::parent(code.path(file)) } else { code.home_of(file) }
}
