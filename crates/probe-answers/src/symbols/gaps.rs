//! The blind spots of an index that bear on one name.

use probe_sdk::facts::symbols::Point;
use probe_sdk::facts::{Declarations, Fact, Imports};
use probe_sdk::mentions::whole_words;
use probe_sdk::{BlindSpotKind, Diagnostic, Select, path, text};

use super::index::{Index, Mention};
use super::own_name;
use crate::blind_spots::in_graph::GraphBlindSpots;
use crate::blind_spots::scope_of;
use crate::{Error, View};

/// Whether a file with markup, or one that could not be indexed, has the last part of `name` where the index has nothing.
pub(super) fn is_outside_the_index(view: &View, index: &Index, name: &str) -> bool {
    let snapshot = view.session().snapshot();
    let mut files = snapshot.files(&Select::extensions(&index.symbols.markup_extensions));
    let mut left_out: Vec<&str> =
        index.symbols.not_indexed.iter().filter_map(|file| snapshot.resolve(&file.path)).collect();
    if !index.has_every_provider {
        let languages = view.registry().languages().filter(|language| language.has_index);
        left_out = snapshot.files(&Select::extensions(languages.flat_map(|language| language.extensions).copied()));
    }
    files.extend(left_out.into_iter().filter(|file| !index.has(file)));
    files.into_iter().any(|file| {
        let content = view.text(file);
        let mut positions = text::Positions::new(&content);
        whole_words(&content, own_name(name)).any(|offset| {
            let (line, column) = positions.at(offset);
            !index.on_line(file, line).any(|mention| mention.span.holds(Point { line, column }))
        })
    })
}

/// For a symbol of which no use was found: whether its `definition` is assigned to another object.
pub(super) fn assigned(declarations: &Declarations, definition: Mention<'_>) -> Option<Diagnostic> {
    let Point { line, column } = definition.span.start;
    declarations.of(definition.path).iter().find(|own| own.assigned && (own.line, own.column) == (line, column))?;
    let message = "it is assigned to another object, which the index does not always follow; see the file's importers";
    Some(Diagnostic::new("assigned", message).path(definition.path).blind(BlindSpotKind::Other))
}

pub(super) fn incomplete_references(index: &Index, name: &str) -> Vec<Diagnostic> {
    let own = own_name(name);
    let files = index.symbols.incomplete_references.iter().filter(|file| file.names.iter().any(|known| known == own));
    let message = format!("some uses of a `{own}` in this file could not be joined to it");
    files
        .map(|file| Diagnostic::new("incomplete-references", &message).path(file.path).blind(BlindSpotKind::Other))
        .collect()
}

/// The blind spots of some `probes`, and of the imports, that may hide a use of `name`. `file` is one in its language.
pub(super) fn of_probes(
    view: &View,
    probes: &[&str],
    name: &str,
    file: Option<&str>,
) -> Result<Vec<Diagnostic>, Error> {
    let mut spots = view.blind_spots_of_probes(probes)?;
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
