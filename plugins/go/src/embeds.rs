//! The files that a `//go:embed` pattern takes in.

use globset::GlobBuilder;
use probe_sdk::facts::{Edge, EdgeKind, UnresolvedReason};
use probe_sdk::prelude::*;
use probe_sdk::{BlindScope, path};

use crate::header::Written;
use crate::modules::Modules;
use crate::resolver::unresolved;

/// One edge for each file, or one that is unresolved.
pub(crate) fn edges(
    cx: &Context,
    modules: &Modules<'_>,
    unseen: &BlindScope,
    folder: &str,
    embed: &Written,
) -> Vec<Edge> {
    let pattern = embed.text.strip_prefix("all:").unwrap_or(&embed.text);
    let takes_hidden = pattern != embed.text;
    // Braces mean nothing in Go's patterns.
    let escaped = pattern.replace('{', "[{]").replace('}', "[}]");
    let glob = GlobBuilder::new(&escaped).literal_separator(true).build().map(|glob| glob.compile_matcher());
    let is_embedded = |file: &&str| {
        let within = file[folder.len()..].trim_start_matches('/');
        // Below a folder that the pattern matches, names with a leading dot or underscore are left out.
        let is_visible =
            |matched: &str| takes_hidden || !["/.", "/_"].iter().any(|mark| within[matched.len()..].contains(mark));
        let mut matches = path::ancestors(within).filter(|part| glob.as_ref().is_ok_and(|glob| glob.is_match(part)));
        matches.any(|matched| !matched.is_empty() && is_visible(matched))
            && modules.around(path::parent(file)) == modules.around(folder)
    };
    let files = cx.files(&Select::all().under(folder)).into_iter().filter(is_embedded);
    let mut edges: Vec<Edge> = files.map(|file| Edge::new(&embed.text, embed.line, embed.column, Some(file))).collect();
    if edges.is_empty() {
        let sample = path::child(folder, &pattern.replace('*', "x"));
        let reason = if unseen.overlaps(folder) {
            UnresolvedReason::Unseen
        } else if cx.is_ignored(&sample) || cx.is_ignored(&path::child(&sample, "x")) {
            UnresolvedReason::Ignored
        } else {
            UnresolvedReason::NotFound
        };
        edges.push(unresolved(embed, reason));
    }
    for edge in &mut edges {
        (edge.kind, edge.as_data) = (EdgeKind::Asset, true);
    }
    edges
}
