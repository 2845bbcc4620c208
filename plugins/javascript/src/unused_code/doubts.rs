//! Keeps from the report what something unseen may load, and says so.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{EdgeKind, Imports};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Globs, path, text};

use crate::project::{Reach as Listing, Resolver, edges, roles};
use crate::syntax::imports::Mode;
use crate::syntax::{is_source, source_files};
use crate::unused_code::mentions::{InSources, Targets};
use crate::unused_code::reach::{Link, Purpose, Reach};
use crate::unused_code::repository::Repository;

const BY_COMPUTED_IMPORT: &str = "may be loaded by a computed import in";

/// The files with a loader, or a computed import that no literal part bounds, each with its line and whether a clue bounds it.
pub(crate) struct Computed(Vec<(usize, Option<u32>, bool)>);

/// Such an import loads from the folders and globs that its file or a caller names. Without any, it may load all of its package.
pub(crate) fn add_computed_imports(
    repository: &Repository<'_>,
    sources: &InSources,
    ignored: &Globs,
    reach: &mut Reach<'_>,
) -> Computed {
    let influences = repository.facts.influences.influences.iter();
    let bounded: BTreeSet<(&str, u32)> = influences
        .filter_map(|influence| Some((influence.dependents.first()?.as_str(), influence.computed_line?)))
        .collect();
    let mut open: BTreeMap<&str, (usize, Option<u32>, Vec<usize>)> = BTreeMap::new();
    for (position, file) in
        repository.facts.graph.files.iter().enumerate().filter(|(_, file)| !ignored.matches(&file.path))
    {
        let has_edges = |line: u32| file.imports.iter().any(|edge| edge.kind == EdgeKind::Glob && edge.line == line);
        if let Some(&line) =
            file.computed_imports.iter().find(|&&line| !has_edges(line) && !bounded.contains(&(&file.path, line)))
        {
            open.insert(&file.path, (position, Some(line), Vec::new()));
        }
    }
    let loaders =
        repository.facts.influences.influences.iter().filter(|influence| influence.loads && influence.caveat.is_some());
    for path in loaders.flat_map(|loader| &loader.dependents).filter(|path| !ignored.matches(path)) {
        if let Some(file) = repository.position(path).filter(|&file| !repository.is_run_as_test(file)) {
            open.entry(path).or_insert((file, None, Vec::new()));
        }
    }
    for (position, file) in
        repository.facts.graph.files.iter().enumerate().filter(|(position, _)| !repository.is_for_tests(*position))
    {
        for target in file.imports.iter().filter(|edge| !edge.type_only).flat_map(|edge| edge.targets()) {
            open.entry(target).and_modify(|(.., callers)| callers.push(position));
        }
    }

    let mut computed = Vec::new();
    let mut by_scope = BTreeMap::<&str, Vec<usize>>::new();
    for (path, (file, line, callers)) in open {
        let clues = |file: usize| Targets::from(repository, repository.path(file)).of_clues(sources.of(file));
        let targets: Vec<usize> = callers.into_iter().chain([file]).flat_map(clues).collect();
        computed.push((file, line, !targets.is_empty()));
        if targets.is_empty() {
            let is_tool = repository.is_for_tests(file) || roles::is_for_development(repository.within_home(file));
            by_scope.entry(if is_tool { path::parent(path) } else { repository.home_of(path) }).or_default().push(file);
        } else {
            reach.link([file], Link { reason: BY_COMPUTED_IMPORT, targets, is_guess: false });
        }
    }
    for (scope, files) in by_scope {
        let home = repository.home_of(&path::child(scope, "file"));
        let is_loadable =
            |&file: &usize| repository.home_of(repository.path(file)) == home && !repository.is_for_tests(file);
        let targets = repository.under(scope).filter(is_loadable).collect();
        reach.link(files, Link { reason: BY_COMPUTED_IMPORT, targets, is_guess: true });
    }
    Computed(computed)
}

impl Computed {
    /// One for each import that is in use and either keeps files from the report or was bounded by a guess.
    pub(crate) fn notes(&self, repository: &Repository<'_>, reach: &Reach<'_>) -> Vec<Diagnostic> {
        let mut withheld: BTreeMap<usize, usize> = BTreeMap::new();
        for found in (0..repository.len()).filter_map(|file| reach.found(file)).filter(|found| found.is_guessed) {
            *withheld.entry(found.by.unwrap_or_default()).or_default() += 1;
        }
        let note = |&(file, line, has_clues): &(usize, Option<u32>, bool)| {
            let message = match withheld.get(&file) {
                Some(&count) => format!(
                    "it loads files by a computed name and may load any, which keeps {} out of the report; in [probes.unused-code], \
                     list what it loads in `entry`, and this file in `ignore_computed`",
                    text::count(count, "file")
                ),
                None if has_clues && reach.found(file)?.purpose == Purpose::Product => {
                    "it loads files by a computed name, which is taken to be in a folder or glob that it or its callers name".to_owned()
                }
                None => return None,
            };
            let mut note = Diagnostic::new("computed-import", message).path(repository.path(file));
            note.line = line;
            Some(note.blind(BlindSpotKind::Computed))
        };
        self.0.iter().filter_map(note).collect()
    }
}

/// What an excluded file imports is in use. A file that cannot be read may use anything in its package and in those that it needs.
pub(crate) fn add_unseen_importers(
    repository: &Repository<'_>,
    reach: &mut Reach<'_>,
) -> Result<Vec<Diagnostic>, ProbeError> {
    let cx = repository.cx;
    let excluded = cx.unlisted().excluded(&source_files());
    if !excluded.is_empty() {
        let resolver = Resolver::new(cx, Listing::Listed);
        let mut memo = edges::Memo::default();
        for path in &excluded {
            // Files are often excluded for their size, and that must not switch the rules off.
            let imports = edges::of_file(
                &resolver,
                &mut memo,
                path,
                cx.unlisted().extract(&Mode::Tuned, path).unwrap_or_default(),
            )
            .imports;
            for target in
                imports.iter().flat_map(|edge| edge.targets()).filter_map(|target| repository.position(target))
            {
                reach.enter_for(Purpose::Product, target, format!("is imported by {path}, which is excluded"));
            }
        }
    }

    let packages = &repository.facts.packages;
    let mut notes = Vec::new();
    let mut taken = BTreeSet::new();
    let is_foreign = crate::unused_code::repository::in_another_language(cx);
    for spot in cx.blind_spots::<Imports>()? {
        let Some(blind) = spot
            .blind_spot
            .as_ref()
            .filter(|blind| !matches!(blind.kind, BlindSpotKind::Submodule | BlindSpotKind::Excluded))
        else {
            continue;
        };
        let doubted = if blind.scope.is_empty() { spot.path.as_slice() } else { &blind.scope };
        if !doubted.is_empty() && doubted.iter().all(|file| is_foreign(file)) {
            continue;
        }
        let mut places: Vec<&str> = spot.path.iter().chain(&blind.scope).map(|place| path::unshown(place)).collect();
        places.extend(places.is_empty().then_some(""));
        places.retain(|place| !roles::is_sample(&path::child(place, "file")));
        let mut folders: Vec<&str> =
            places.iter().map(|place| repository.home_of(&path::child(place, "file"))).collect();
        let mut scope = Vec::new();
        while let Some(folder) = folders.pop() {
            if taken.insert(folder) {
                let needed = packages
                    .owner(&path::child(folder, "file"))
                    .into_iter()
                    .flat_map(|owner| &packages.packages[owner].dependencies);
                folders.extend(needed.filter_map(|dependency| dependency.workspace.as_deref()).map(path::unshown));
                let cause = spot.path.as_deref().unwrap_or("a part of the repository");
                repository.under(folder).for_each(|file| {
                    reach.enter(file, format!("may be used through {cause}, which was not seen in full"))
                });
                scope.push(path::shown(folder));
            }
        }
        if let Some(first) = scope.first() {
            let place = if *first == "." { "the repository" } else { first };
            let mut note = Diagnostic::new(
                "unseen-importer",
                format!("{}; so nothing in {place} is reported as unused", spot.message),
            );
            note.path.clone_from(&spot.path);
            notes.push(note.blind(blind.kind).scope(scope));
        }
    }
    Ok(notes)
}

/// A package of which the product reaches nothing starts somewhere that is not known.
pub(crate) fn add_packages_without_entry(repository: &Repository<'_>, reach: &mut Reach<'_>) -> Vec<Diagnostic> {
    let mut by_package: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for file in
        (0..repository.len()).filter(|&file| is_source(repository.path(file)) && !repository.file(file).only_declares)
    {
        let within = repository.within_home(file);
        if !repository.is_for_tests(file)
            && !roles::is_sample(repository.path(file))
            && !roles::is_tool_config(within)
            && !within.starts_with('.')
        {
            by_package.entry(repository.home_of(repository.path(file))).or_default().push(file);
        }
    }
    by_package.retain(|_, files| files.iter().all(|&file| reach.found(file).is_none()));
    let mut notes = Vec::new();
    for (folder, files) in by_package {
        let message = format!(
            "no entry point is known here, which keeps {} out of the report; name one in `entry` of [probes.unused-code]",
            text::count(files.len(), "file")
        );
        notes.push(Diagnostic::new("no-entry-point", message).path(path::shown(folder)).blind(BlindSpotKind::Computed));
        files.into_iter().for_each(|file| reach.enter(file, "is in a package without a known entry point"));
    }
    notes
}
