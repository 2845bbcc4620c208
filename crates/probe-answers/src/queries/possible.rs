//! The files that may use a file without importing it.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{EntryPoints, Fact, Fit, Imports, Influences, Link, LoadReason, Packages, PathMentions};
use probe_sdk::mentions::{self, Quoting, WrittenPath};
use probe_sdk::{BlindSpotKind, Diagnostic, path, text};
use rayon::prelude::*;

use crate::blind_spots::BlindSpots;
use crate::mentions::{Namers, Naming, Possibilities, possible_use};
use crate::symbols::Position;
use crate::{Error, View, misread_imports};

/// The files that are not `known` to import one of `files`, but have its path or an import that may mean it. They
/// follow the `neighbours` that have one of its names.
pub(super) fn importers(
    view: &View,
    imports: &Imports,
    files: &[&str],
    mut neighbours: Vec<Position>,
    is_known: impl Fn(&str) -> bool,
    unseen: &mut BlindSpots,
) -> Result<Possibilities, Error> {
    neighbours.retain(|neighbour| !is_known(&neighbour.path));
    unseen.add(neighbours.first().map(|first| possible_use(first, neighbours.len(), "its name")));
    let mut positions = neighbours;
    let mut listed = BTreeSet::new();
    for misread in misread_imports::find(view, imports, files) {
        if !is_known(misread.importer) && listed.insert(misread.importer) {
            unseen.add([misread.blind_spot()]);
            let edge = misread.edge;
            positions.push(Position { path: misread.importer.to_owned(), line: edge.line, column: edge.column });
        }
    }

    let mentions = view.all::<PathMentions>()?;
    let namers = Namers::new(&mentions, imports);
    let places: BTreeSet<&str> = files.iter().flat_map(|file| path::ancestors(file)).collect();
    let mut best: BTreeMap<&str, Naming<'_>> = BTreeMap::new();
    for naming in places.into_iter().flat_map(|place| namers.of_place(place)) {
        if !is_known(naming.by) && !listed.contains(naming.by) && !is_explained(view, naming) {
            let known = best.entry(naming.by).or_insert(naming);
            *known = if naming.fit < known.fit { naming } else { *known };
        }
    }
    let mut namings: Vec<Naming<'_>> = best.into_values().collect();
    namings.sort_by_key(|naming| (naming.fit, !view.is_source(naming.by)));
    let named: Vec<Position> = namings.par_iter().map(|naming| position_of(view, naming)).collect();
    unseen.add(named.first().map(|likeliest| possible_use(likeliest, named.len(), "its path")));
    positions.extend(named);
    unseen.add(view.unsearched_files(PathMentions::KIND)?);
    Ok(view.possibilities(positions))
}

/// A manifest's word for an entry point is tied to that. A setting that names a folder is for a compiler or a linter.
fn is_explained(view: &View, naming: Naming<'_>) -> bool {
    if naming.fit == Fit::Folder {
        let is_data = mentions::Content::of(naming.by) == mentions::Content::Data;
        return is_data || view.registry().role_of(naming.by) == probe_sdk::Role::Config;
    }
    let name = path::file_name(naming.by);
    if !view.registry().languages().any(|language| language.manifests.contains(&name)) {
        return false;
    }
    let packages = view.all::<Packages>().unwrap_or_default();
    let own = packages.around(naming.by).map(|index| &packages.packages[index]);
    let mut entry_points = own.filter(|package| package.manifest == naming.by).flat_map(|own| &own.entry_points);
    entry_points.any(|entry| entry.source.as_deref() == Some(naming.target))
}

/// The first of the paths in the file that share the most with the target's.
fn position_of(view: &View, naming: &Naming<'_>) -> Position {
    let content = view.text(naming.by);
    let quoting = if view.is_source(naming.by) { Quoting::Source } else { Quoting::Free };
    let words: BTreeSet<&str> = naming.target.split(['/', '.', ' ']).collect();
    let name = path::file_name(naming.target);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let likeness = |written: &WrittenPath<'_>| {
        let last = written.parts.last().copied().unwrap_or_default();
        let shared = written.parts.iter().flat_map(|part| part.split('.')).filter(|word| words.contains(word));
        (last == name, last.starts_with(stem), shared.count())
    };
    let written = mentions::paths(&content, quoting);
    let offset = written.iter().rev().max_by_key(|written| likeness(written)).map_or(0, |written| written.range.start);
    let (line, column) = text::Positions::new(&content).at(offset);
    Position { path: naming.by.to_owned(), line, column }
}

/// For a source file that nothing imports or has the path of: the documents and strings that its language takes to load it.
pub(super) fn loaders(view: &View, file: &str, unseen: &mut BlindSpots) -> Result<Possibilities, Error> {
    if !view.is_switched_on(EntryPoints::KIND) {
        return Ok(Possibilities::default());
    }
    let entry_points = view.all::<EntryPoints>()?;
    let mut loaders = BTreeSet::new();
    for codebase in &entry_points.codebases {
        for entry in codebase.entries.iter().filter(|entry| entry.path == file && entry.keeps_exports) {
            if let LoadReason::Document(document) = &entry.reason {
                loaders.insert(document.as_str());
            }
        }
        let names_it =
            |link: &Link| link.reason == LoadReason::NamedByString && link.files.iter().any(|own| own == file);
        loaders.extend(codebase.files.iter().filter(|own| own.links.iter().any(names_it)).map(|own| own.path.as_str()));
    }
    let position = |by| position_of(view, &Naming { by, target: file, fit: Fit::Name });
    let positions: Vec<Position> = loaders.into_iter().filter(|by| *by != file).map(position).collect();
    unseen.add(positions.first().map(|likeliest| possible_use(likeliest, positions.len(), "its path")));
    Ok(view.possibilities(positions))
}

/// For a source file that nothing imports: the loaders whose rules are not known, and that may load it.
pub(super) fn unknown_loaders(view: &View, file: &str) -> Result<Option<Diagnostic>, Error> {
    if !view.is_switched_on(Influences::KIND) {
        return Ok(None);
    }
    let influences = view.all::<Influences>()?;
    let loading = influences.influences.iter().filter(|influence| influence.loads);
    let mut of_file = loading.filter(|influence| {
        influence.files.iter().any(|own| own == file)
            || influence.folders.iter().any(|folder| path::is_inside(file, path::unshown(folder)))
    });
    let caveat = of_file.find_map(|influence| influence.caveat.as_deref());
    Ok(caveat.map(|caveat| Diagnostic::new("unseen-loading", caveat).path(file).blind(BlindSpotKind::Other)))
}
