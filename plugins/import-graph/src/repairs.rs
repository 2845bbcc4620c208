//! Points a broken import at the file that it most likely means.

mod candidates;
mod moves;

use std::collections::BTreeMap;

use probe_js_project::{Loader, Reach, Resolved, Resolver, quoted};
use probe_js_syntax::Lexed;
use probe_sdk::prelude::*;
use probe_sdk::text::{self, Positions};
use probe_sdk::{History, Patch, Repair, path};
use probe_slices::exports::Exports;
use probe_slices::import_graph::{Edge, EdgeKind, ImportGraph};

use self::candidates::Candidates;
use self::moves::Moves;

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
    let (graph, exports) = (cx.slice::<ImportGraph>(ImportGraph::ID)?, cx.slice::<Exports>(Exports::ID)?);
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
    let (mender, candidates) = (Mender::new(cx, &resolver, &graph), Candidates::new(cx, &resolver, &exports));
    let companions = mender.companions(&graph, &moves, &candidates);

    let mut repairs = Vec::new();
    for (finding, written) in findings.into_iter().zip(&broken) {
        let ranked = candidates.ranked(written, &moves.meant_by(written));
        let is_certain = |rank: usize| {
            ranked[rank].has_the_names
                && (ranked.len() == 1
                    || (ranked[rank].was_moved && ranked.iter().filter(|other| other.was_moved).count() == 1))
        };
        for (rank, candidate) in ranked.iter().enumerate() {
            let Some(patch) = mender.patch(written, candidate.file) else { continue };
            let label = format!("import {}: {}", patch.replacement, candidate.evidence);
            let kind = if candidate.was_moved {
                "follow-rename".to_owned()
            } else {
                format!("import-from {}", candidate.file)
            };
            let is_about =
                |(moved, _): &&(&str, Patch)| candidate.was_moved && [written.file, candidate.file].contains(moved);
            let patches =
                [patch].into_iter().chain(companions.iter().filter(is_about).map(|(_, patch)| patch.clone())).collect();
            repairs.push(Repair::new(finding, &kind, label, patches).safe(is_certain(rank)));
        }
    }
    Ok(repairs)
}

impl Written<'_> {
    fn loader(&self) -> Loader {
        match self.edge.kind {
            EdgeKind::Require | EdgeKind::Path => Loader::Require,
            EdgeKind::Dynamic => Loader::Import,
            _ => Loader::Statement,
        }
    }

    /// What it would resolve to in a file at `place`.
    fn resolved_from(&self, resolver: &Resolver, place: &str) -> Resolved {
        let importer = resolver.importer(place);
        if self.edge.kind == EdgeKind::Reference {
            importer.resolve_path(&self.edge.specifier)
        } else {
            importer.resolve(&self.edge.specifier, self.loader())
        }
    }
}

impl<'a> Mender<'a> {
    fn new(cx: &'a Context, resolver: &'a Resolver, graph: &'a ImportGraph) -> Self {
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
            let relative = path::relative(path::parent(file), target);
            if edge.specifier.starts_with("./") { relative } else { relative.trim_start_matches("./").to_owned() }
        } else {
            let known = self.known.get(target).map_or(&[][..], Vec::as_slice);
            self.resolver.importer(file).specifier_for(target, &edge.specifier, known, written.loader())?
        };
        let content = self.cx.read_text(file).ok()?;
        let start = text::offset(&content, edge.line, edge.column)?;
        let quote = content[start..].chars().next().filter(|quote| "\"'`".contains(*quote))?;
        let (length, _) =
            content[start + 1..].match_indices(quote).find(|(at, _)| !content[..start + 1 + at].ends_with('\\'))?;
        Patch::replace(self.cx, file, start..start + length + 2, &quoted(&specifier, quote)).ok()
    }

    /// The patches for what a move broke without a finding, each with the moved file that it is about:
    /// a module augmentation, and an import that now leads to a file without its names.
    fn companions(
        &self,
        graph: &'a ImportGraph,
        moves: &Moves<'a>,
        candidates: &Candidates<'_>,
    ) -> Vec<(&'a str, Patch)> {
        let typed: Vec<&str> = graph
            .files
            .iter()
            .map(|file| file.path.as_str())
            .filter(|file| path::extension(file).contains("ts") && moves.any())
            .collect();
        let augmentations: Vec<(&str, Edge)> = typed
            .iter()
            .zip(self.cx.extract(&Augmentations, &typed))
            .flat_map(|(file, found)| found.into_iter().flatten().map(|edge| (*file, edge)))
            .collect();
        let imports = graph.files.iter().filter(|file| moves.has_moved(&file.path)).flat_map(|file| {
            let astray = file.imports.iter().filter(|edge| {
                edge.target
                    .as_deref()
                    .is_some_and(|target| !candidates.has_the_names(&Written { file: &file.path, edge }, target))
            });
            astray.map(|edge| (file.path.as_str(), edge))
        });

        let mut patches = Vec::new();
        for (file, edge) in augmentations.iter().map(|(file, edge)| (*file, edge)).chain(imports) {
            let written = Written { file, edge };
            let is_lost = edge.target.is_some()
                || !matches!(written.resolved_from(self.resolver, file), Resolved::File { .. } | Resolved::Package(_));
            if let (true, [(target, _)]) = (is_lost, &moves.meant_by(&written)[..]) {
                let patch = self.patch(&written, target).filter(|_| candidates.has_the_names(&written, target));
                patches.extend(
                    patch
                        .into_iter()
                        .flat_map(|patch| [file, target].map(|moved| (moved, patch.clone())))
                        .filter(|(moved, _)| moves.has_moved(moved)),
                );
            }
        }
        patches
    }
}

/// The specifiers in `declare module "..."`, as edges that are not resolved.
#[derive(Serialize)]
struct Augmentations;

impl Extractor for Augmentations {
    type Facts = Vec<Edge>;

    fn extract(&self, source: &Source<'_>) -> Vec<Edge> {
        if !source.text().contains("declare module") {
            return Vec::new();
        }
        let (scripts, mut positions) = (Lexed::of(source), Positions::new(source.text()));
        let tokens = scripts[0].1.tokens(source.text());
        let edge = |keyword: usize| {
            let mut edge = Edge::default();
            (edge.specifier, (edge.line, edge.column)) =
                (tokens.value(keyword + 2), positions.at(tokens.offset(keyword + 2)));
            edge
        };
        (0..tokens.len())
            .filter(|&at| tokens.are(at, &["declare", "module"]) && tokens.is_literal(at + 2))
            .map(edge)
            .collect()
    }
}
