//! Where a name may be used without the index showing it. Only the text of such files can tell, so they are read.

use probe_sdk::facts::symbols::Point;
use probe_sdk::facts::{Fact, Imports, Kind};
use probe_sdk::{BlindSpotKind, Diagnostic, Select, path, text};

use super::index::Index;
use super::{own_name, whole_words};
use crate::blind_spots::in_graph::GraphBlindSpots;
use crate::blind_spots::scope_of;
use crate::{Error, View};

/// The files with markup, and those that could not be indexed, each with its text.
pub(super) struct Unindexed<'a> {
    index: &'a Index,
    files: Vec<(&'a str, String)>,
}

impl<'a> Unindexed<'a> {
    pub(super) fn read(view: &'a View, index: &'a Index) -> Self {
        let snapshot = view.session().snapshot();
        let mut files = snapshot.files(&Select::extensions(&index.symbols.markup_extensions));
        let mut left_out: Vec<&str> =
            index.symbols.not_indexed.iter().filter_map(|file| snapshot.resolve(&file.path)).collect();
        if !index.has_every_provider {
            let languages = view.registry().languages().filter(|language| language.has_index);
            left_out = snapshot.files(&Select::extensions(languages.flat_map(|language| language.extensions).copied()));
        }
        files.extend(left_out.into_iter().filter(|file| !index.has(file)));
        Self { index, files: files.into_iter().map(|file| (file, view.text(file))).collect() }
    }

    /// A blind spot for each file that has the last part of `name` where the index has nothing.
    pub(super) fn mentions(&self, name: &str) -> Vec<Diagnostic> {
        let own = own_name(name);
        let mut spots = Vec::new();
        for (file, content) in &self.files {
            let mut positions = text::Positions::new(content);
            let is_unindexed = |offset| {
                let (line, column) = positions.at(offset);
                !self.index.on_line(file, line).any(|mention| mention.span.holds(Point { line, column }))
            };
            if whole_words(content, own).any(is_unindexed) {
                let gap = if self.index.has(file) { "only its scripts are" } else { "is not" };
                let message = format!("this file mentions `{own}`, but {gap} in the SCIP index");
                spots.push(Diagnostic::new("not-indexed", message).path(*file).blind(BlindSpotKind::UnreadLanguage));
            }
        }
        spots
    }
}

pub(super) fn incomplete_references(index: &Index, name: &str) -> Vec<Diagnostic> {
    let own = own_name(name);
    let files = index.symbols.incomplete_references.iter().filter(|file| file.names.iter().any(|known| known == own));
    let message = format!("some uses of a `{own}` in this file could not be joined to it");
    files
        .map(|file| Diagnostic::new("incomplete-references", &message).path(file.path).blind(BlindSpotKind::Other))
        .collect()
}

/// The blind spots of the providers of `kind`, and of the imports, that may hide a use of `name`. `file` is one in its language.
pub(super) fn of_probes(view: &View, kind: Kind, name: &str, file: Option<&str>) -> Result<Vec<Diagnostic>, Error> {
    let mut spots = view.blind_spots(&[kind])?;
    if !view.blind_spots(&[Imports::KIND])?.is_empty() {
        let graph = view.all()?;
        let in_graph = GraphBlindSpots::new(view, &graph)?;
        let is_within_reach = |spot: &&Diagnostic| file.is_none_or(|file| in_graph.can_import(spot, file));
        spots.extend(in_graph.hiding_imports().filter(is_within_reach).cloned());
    }
    spots.retain(|spot| may_mention(view, spot, own_name(name)));
    Ok(spots)
}

/// False only if every file in the blind spot can be read here, and none has the `word`.
pub(super) fn may_mention(view: &View, spot: &Diagnostic, word: &str) -> bool {
    let snapshot = view.session().snapshot();
    let scope = scope_of(spot);
    let mut files: Vec<&str> = Vec::new();
    for place in scope.iter().chain(spot.path.iter().filter(|file| scope.is_empty() || view.is_source(file))) {
        let before = files.len();
        files.extend(snapshot.resolve(place).filter(|file| view.is_source(file) || !scope.is_empty()));
        if files.len() == before {
            let inside = snapshot.files(&Select::all().under(path::unshown(place)));
            files.extend(inside.into_iter().filter(|file| view.is_source(file)));
        }
        if files.len() == before {
            return true;
        }
    }
    let mentions = |file: &&str| match snapshot.read(file) {
        Ok((bytes, _)) => whole_words(&text::decode(bytes), word).next().is_some(),
        Err(_) => true,
    };
    files.is_empty() || files.iter().any(mentions)
}
