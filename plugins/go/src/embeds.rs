//! The files that a `//go:embed` pattern takes in.

use probe_sdk::facts::{Edge, EdgeKind, UnresolvedReason};
use probe_sdk::prelude::*;
use probe_sdk::{BlindScope, path};

use crate::header::Written;
use crate::modules::Modules;
use crate::pattern::Pattern;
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
    let glob = Pattern::parse(pattern);
    let is_embedded = |file: &&str| {
        let within = file[folder.len()..].trim_start_matches('/');
        // Below a folder that the pattern matches, names with a leading dot or underscore are left out.
        let is_visible =
            |matched: &str| takes_hidden || !["/.", "/_"].iter().any(|mark| within[matched.len()..].contains(mark));
        let mut matches = path::ancestors(within).filter(|part| glob.as_ref().is_some_and(|glob| glob.matches(part)));
        matches.any(|matched| !matched.is_empty() && is_visible(matched))
            && modules.around(path::parent(file)) == modules.around(folder)
    };
    let mut files = cx.files(&Select::all().under(folder));
    files.retain(is_embedded);
    if files.is_empty() {
        // With `GODEBUG=embedfollowsymlinks=1`, a pattern may name a link.
        let links = cx.links().into_iter().filter(|link| path::is_inside(path::parent(link), folder));
        files.extend(links.filter(is_embedded).filter_map(|link| cx.resolve(link)));
    }
    let mut edges: Vec<Edge> =
        files.into_iter().map(|file| Edge::new(&embed.text, embed.line, embed.column, Some(file))).collect();
    if edges.is_empty() {
        let sample = path::child(folder, &pattern.replace('*', "x"));
        // A build step may write them. git often keeps such a folder by one hidden file, which the pattern leaves out.
        let samples = ["", "/x", "/index.html", "/x.js"].map(|below| format!("{sample}{below}"));
        let is_on_disk =
            || cx.unlisted().files(&Select::all().under(folder)).iter().any(|file| is_embedded(&file.as_str()));
        let reason = if unseen.overlaps(folder) {
            UnresolvedReason::Unseen
        } else if samples.iter().any(|sample| cx.is_ignored(sample)) || is_on_disk() {
            UnresolvedReason::Ignored
        } else {
            UnresolvedReason::NotFound
        };
        edges.push(unresolved(embed, reason));
    }
    for edge in &mut edges {
        edge.kind = EdgeKind::Asset;
        edge.as_data = true;
    }
    edges
}
