//! The calls of other members with a wanted member's name, which may reach it without the index showing that.

use std::collections::BTreeSet;

use probe_sdk::facts::DeclarationKind;
use probe_sdk::text::Positions;
use probe_sdk::{BlindSpotKind, Diagnostic};
use rayon::prelude::*;

use super::CallGraph;
use super::sites::{Site, Sites};
use crate::symbols::index::Occurrence;
use crate::symbols::whole_words;

/// A blind spot for each call of a member with one of these `names` on a value of an unknown type, or of a type that
/// only describes the member. `is_followed` says of a symbol whether its calls are in the answer already.
pub(super) fn find(
    graph: &CallGraph<'_>,
    names: &BTreeSet<&str>,
    is_followed: impl Fn(&str) -> bool,
) -> Vec<Diagnostic> {
    if names.is_empty() {
        return Vec::new();
    }
    let calls: Vec<(Site, Vec<String>)> =
        graph.index.files().par_iter().flat_map_iter(|file| calls_in(graph, file, names)).collect();
    let calls =
        Vec::from_iter(calls.into_iter().filter(|(_, symbols)| !symbols.iter().any(|symbol| is_followed(symbol))));
    let symbols = calls.iter().flat_map(|(_, symbols)| symbols).map(String::as_str);
    let mut described = graph.index.definitions_of(&symbols.filter(|symbol| !super::is_local(symbol)).collect());
    described.retain(|definition| is_only_described(graph, definition));

    let mut spots = Vec::new();
    for (site, symbols) in &calls {
        let (code, callee) = match described.iter().find(|definition| symbols.contains(&definition.symbol)) {
            Some(definition) => ("possible-call", format!("`{}`, which may stand for it", graph.name_of(definition))),
            None if symbols.is_empty() => {
                ("unknown-receiver", format!("a `{}` of a value whose type is not known", site.word))
            }
            None => continue,
        };
        let spot = Diagnostic::new(code, format!("this calls {callee}, so it may be one more call"));
        spots.push(spot.path(&site.position.path).line(site.position.line).blind(BlindSpotKind::Other));
    }
    spots
}

/// Each call with the symbols that the index has for it.
fn calls_in(graph: &CallGraph<'_>, file: &str, names: &BTreeSet<&str>) -> Vec<(Site, Vec<String>)> {
    let content = graph.view.text(file);
    let mut offsets: Vec<usize> = names.iter().flat_map(|name| whole_words(&content, name)).collect();
    offsets.retain(|&offset| content[..offset].ends_with('.'));
    offsets.sort_unstable();
    let mut positions = Positions::new(&content);
    let lines: BTreeSet<u32> = offsets.into_iter().map(|offset| positions.at(offset).0).collect();
    let sites = (!lines.is_empty()).then(|| Sites::read(graph.view, file, |line| lines.contains(&line)).ok());
    let Some(mut sites) = sites.flatten() else { return Vec::new() };
    sites.retain(|site| site.kind.is_call() && site.is_member && names.contains(&*site.word));

    let mut occurrences = graph.index.occurrences_on(file, &lines);
    occurrences.sort_by_key(|own| (own.line, own.columns.start));
    let mut calls = Vec::new();
    for same_place in occurrences.chunk_by(|left, right| (left.line, &left.columns) == (right.line, &right.columns)) {
        let symbols = same_place.iter().map(|own| own.symbol.clone()).collect();
        calls.extend(sites.take(&same_place[0]).map(|site| (site, symbols)));
    }
    calls.extend(sites.into_calls().map(|site| (site, Vec::new())));
    calls
}

/// Whether it is a member of an interface or a type, which any object of that shape fits.
fn is_only_described(graph: &CallGraph<'_>, definition: &Occurrence<'_>) -> bool {
    let Some(container) = graph.declaration_of(definition).and_then(|member| member.container.as_deref()) else {
        return false;
    };
    let mut containers = graph.declarations.of(definition.path).iter().filter(|other| other.full_name() == container);
    containers.any(|other| matches!(other.kind, DeclarationKind::Interface | DeclarationKind::Type))
}
