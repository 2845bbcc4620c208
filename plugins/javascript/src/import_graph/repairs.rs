//! Points a broken import at the file that it most likely means.

mod candidates;
mod companions;
mod moves;

use std::collections::BTreeMap;

use probe_sdk::facts::{Edge, EdgeKind, Imports, Names};
use probe_sdk::prelude::*;
use probe_sdk::{BlindScope, BlindSpotKind, History, Patch, Repair, path, text};

use self::candidates::{Candidate, Candidates, seems_to_export};
use self::moves::Moves;
use crate::project::edges::{loader_of, resolve_again};
use crate::project::{Reach, Resolved, Resolver, module_path, quoted};

/// The endings besides a script's that a specifier may leave out.
const IMPLIED_ENDINGS: [&str; 3] = ["json", "vue", "svelte"];

/// A specifier in a file.
struct Written<'a> {
    file: &'a str,
    edge: &'a Edge,
}

struct Mender<'a> {
    cx: &'a Context,
    resolver: &'a Resolver,
    /// For each file, the specifiers other than relative ones by which it is imported.
    known: BTreeMap<&'a str, Vec<&'a str>>,
}

pub(crate) fn offer(cx: &Context, findings: &[Finding], history: &History<'_>) -> Result<Vec<Repair>, ProbeError> {
    let graph = cx.facts_of::<Imports>(crate::import_graph::ID)?;
    let exports = cx.facts_of::<Names>(crate::exports::ID)?;
    let resolver = Resolver::new(cx, Reach::Listed);
    let written = |finding: &Finding| {
        let file = graph.file(&finding.path)?;
        let edge = file.imports.iter().find(|edge| {
            edge.reason.is_some() && (Some(edge.line), Some(edge.column)) == (finding.line, finding.column)
        })?;
        Some(Written { file: &file.path, edge })
    };
    let (findings, broken): (Vec<&Finding>, Vec<Written<'_>>) =
        findings.iter().filter_map(|finding| Some((finding, written(finding)?))).unzip();
    let moves = Moves::explaining(cx, &resolver, &broken, history);
    let mender = Mender::new(cx, &resolver, &graph);
    let candidates = Candidates::new(cx, &resolver, &exports);
    let companions = mender.companions(&graph, &moves, &candidates);

    let may_hide_a_file = |spot: &&Diagnostic| {
        spot.blind_kind().is_some_and(|kind| kind != BlindSpotKind::Submodule)
            && spot.blind_spot.as_ref().is_some_and(|spot| spot.scope.is_empty())
    };
    let unseen = BlindScope::of(cx.blind_spots_of(crate::import_graph::ID)?.iter().filter(may_hide_a_file));
    let is_package_whole = |file: &str| {
        let manifest = resolver.layout().manifests.above(path::parent(file)).next();
        !unseen.overlaps(manifest.map_or("", |manifest| manifest.folder()))
    };

    let mut repairs = Vec::new();
    for (finding, written) in findings.into_iter().zip(&broken) {
        let ranked = candidates.ranked(written, &moves.meant_by(written));
        let is_certain = |candidate: &Candidate<'_>| {
            let rivals = ranked.iter().filter(|other| other.was_moved || !candidate.was_moved).count() - 1;
            let is_another_module = if candidate.was_moved {
                candidates.names(written).all(|name| name == "default")
                    && candidates.is_a_lookalike(candidate.file, &graph, &moves)
            } else {
                // It had the names while the deleted file was there too, so it has not taken that one's place.
                let earlier = moves.text_beside_the_deleted(written, candidate.file);
                earlier.is_some_and(|text| {
                    candidates.names(written).all(|name| name == "default" || seems_to_export(&text, name))
                })
            };
            // A guess is the only one that fits only if every file that might fit was seen.
            let may_have_unseen_rivals =
                !candidate.was_moved && ![written.file, candidate.file].into_iter().all(is_package_whole);
            candidate.has_the_names && rivals == 0 && !is_another_module && !may_have_unseen_rivals
        };
        for candidate in &ranked {
            let Some(patch) = mender.patch(written, candidate.file) else { continue };
            let label = format!("import {}: {}", patch.replacement, candidate.evidence);
            let kind = if candidate.was_moved {
                "follow-rename".to_owned()
            } else {
                format!("import-from {}", candidate.file)
            };
            let mut patches = vec![patch];
            if candidate.was_moved {
                patches.extend(companions::about(&companions, [written.file, candidate.file], &moves));
            }
            repairs.push(Repair::new(finding, &kind, label, patches).safe(is_certain(candidate)));
        }
    }
    Ok(repairs)
}

impl Written<'_> {
    /// What it would resolve to in a file at `place`.
    fn resolved_from(&self, resolver: &Resolver, place: &str) -> Resolved {
        resolve_again(&resolver.importer(place), self.edge)
    }
}

impl<'a> Mender<'a> {
    fn new(cx: &'a Context, resolver: &'a Resolver, graph: &'a Imports) -> Self {
        let mut known: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for edge in graph.files.iter().flat_map(|file| &file.imports).filter(|edge| !edge.specifier.starts_with('.')) {
            let Some(specifiers) = edge.target.as_deref().map(|target| known.entry(target).or_default()) else {
                continue;
            };
            specifiers.extend((!specifiers.contains(&&*edge.specifier)).then_some(&*edge.specifier));
        }
        Self { cx, resolver, known }
    }

    /// Replaces the string at the edge's position by one that leads to `target`.
    fn patch(&self, written: &Written<'_>, target: &str) -> Option<Patch> {
        let Written { file, edge } = *written;
        let specifier = if edge.kind == EdgeKind::Reference {
            // A path to what the compiler emits keeps its ending.
            let ending = path::extension(&edge.specifier);
            let is_emitted = ending.replace("js", "ts") == path::extension(target)
                || (ending, path::extension(target)) == ("js", "tsx");
            let spelled = if is_emitted && ending.contains("js") {
                format!("{}.{ending}", module_path(target))
            } else {
                target.to_owned()
            };
            let relative = path::relative(path::parent(file), &spelled);
            if edge.specifier.starts_with("./") { relative } else { relative.trim_start_matches("./").to_owned() }
        } else {
            let known = self.known.get(target).map_or(&[][..], Vec::as_slice);
            self.resolver.importer(file).specifier_for(target, &edge.specifier, known, loader_of(edge))?
        };
        let content = self.cx.read_text(file).ok()?;
        let start = text::offset(&content, edge.line, edge.column)?;
        let quote = content[start..].chars().next().filter(|quote| "\"'`".contains(*quote))?;
        let (length, _) =
            content[start + 1..].match_indices(quote).find(|(at, _)| !content[..start + 1 + at].ends_with('\\'))?;
        Patch::replace(self.cx, file, start..start + length + 2, &quoted(&specifier, quote)).ok()
    }
}
