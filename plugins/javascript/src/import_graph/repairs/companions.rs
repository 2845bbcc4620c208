//! What a move broke without a finding: a module augmentation, a `new URL`, and an import in a moved
//! file that now leads somewhere else, be it out of the root.

use std::collections::BTreeSet;

use probe_sdk::facts::{Edge, EdgeKind, Imports, UnresolvedReason};
use probe_sdk::{Patch, path};

use super::candidates::Candidates;
use super::moves::Moves;
use super::{Mender, Written};
use crate::import_graph::Mode;
use crate::project::{Resolved, module_path};
use crate::summary;
use crate::summary::linkage::Linkage;
use crate::syntax::SCRIPT_EXTENSIONS;
use crate::syntax::imports::{Form, Import};

pub(super) struct Companion<'a> {
    /// The file that it is in, and the one that it is about.
    ends: [&'a str; 2],
    patch: Patch,
}

/// The patches in `files` and about their moves, and so on for the other moved files that those bring in.
pub(super) fn about(companions: &[Companion<'_>], files: [&str; 2], moves: &Moves<'_>) -> Vec<Patch> {
    let mut files = BTreeSet::from(files);
    let mut left = Vec::from_iter(companions);
    let mut patches = Vec::new();
    loop {
        let is_due = |Companion { ends: [file, meant], .. }: &Companion<'_>| {
            files.contains(file) || (files.contains(meant) && moves.has_moved(meant))
        };
        let due: Vec<&Companion<'_>> = left.extract_if(.., |companion| is_due(companion)).collect();
        if due.is_empty() {
            return patches;
        }
        files.extend(due.iter().flat_map(|companion| companion.ends).filter(|end| moves.has_moved(end)));
        patches.extend(due.into_iter().map(|companion| companion.patch.clone()));
    }
}

impl<'a> Mender<'a> {
    pub(super) fn companions(
        &self,
        graph: &'a Imports,
        moves: &Moves<'a>,
        candidates: &Candidates<'_>,
    ) -> Vec<Companion<'a>> {
        let files: Vec<&str> = graph.files.iter().map(|file| file.path.as_str()).filter(|_| moves.any()).collect();
        let edgeless = self.edgeless(&files);
        let moved = graph.files.iter().filter(|file| moves.has_moved(&file.path));
        let imports = moved.flat_map(|file| file.imports.iter().map(|edge| (file.path.as_str(), edge)));
        let imports = imports.filter(|(_, edge)| match edge.reason {
            Some(reason) => reason != UnresolvedReason::NotFound,
            None => edge.target.is_some() && !matches!(edge.kind, EdgeKind::Glob | EdgeKind::Path),
        });

        let mut patches = Vec::new();
        for (file, edge) in edgeless.iter().map(|(file, edge)| (*file, edge)).chain(imports) {
            let written = Written { file, edge };
            let [(meant, _)] = moves.meant_by(&written)[..] else { continue };
            let is_lost = match written.resolved_from(self.resolver, file) {
                Resolved::File { target, .. } => {
                    !candidates.has_the_names(&written, &target)
                        || (edge.specifier.starts_with('.')
                            && !spells(&written, meant)
                            && moves.is_unsettled(file)
                            && moves.was_there_for(file, &target))
                }
                other => !matches!(other, Resolved::Package(_)),
            };
            if is_lost && candidates.may_have_the_names(&written, meant) {
                patches.extend(self.patch(&written, meant).map(|patch| Companion { ends: [file, meant], patch }));
            }
        }
        patches.extend(self.shadowed(graph, moves, candidates));
        patches
    }

    /// The imports of a folder's index that now lead to a file which has moved in under the folder's name.
    fn shadowed(&self, graph: &'a Imports, moves: &Moves<'_>, candidates: &Candidates<'_>) -> Vec<Companion<'a>> {
        let index_behind = |moved: &str| {
            let index = |ending: &&str| graph.file(&format!("{}/index.{ending}", module_path(moved)));
            SCRIPT_EXTENSIONS.iter().find_map(index).map(|index| index.path.as_str())
        };
        let mend = |written: Written<'a>| {
            let moved = written.edge.target.as_deref().filter(|target| moves.has_moved(target))?;
            let index = index_behind(moved).filter(|index| {
                !candidates.has_the_names(&written, moved) && candidates.may_have_the_names(&written, index)
            })?;
            Some(Companion { ends: [written.file, moved], patch: self.patch(&written, index)? })
        };
        let imports =
            graph.files.iter().flat_map(|file| file.imports.iter().map(|edge| Written { file: &file.path, edge }));
        imports.filter_map(mend).collect()
    }

    /// What has no edge in the graph, at least once it is broken.
    fn edgeless(&self, files: &[&'a str]) -> Vec<(&'a str, Edge)> {
        let typed: Vec<&str> = files.iter().copied().filter(|file| path::extension(file).contains("ts")).collect();
        let mut found = Vec::new();
        for (&file, linkage) in typed.iter().zip(summary::read::<Linkage>(self.cx, &typed)) {
            for module in linkage.unwrap_or_default().declared_modules {
                found.push((file, Edge::new(&module.specifier, module.place.line, module.place.column, None)));
            }
        }
        let is_url_of_a_file =
            |import: &Import| import.form == Form::Url && !path::extension(&import.specifier).is_empty();
        for (file, facts) in files.iter().zip(self.cx.extract(&Mode::Tuned, files)) {
            for import in facts.into_iter().flat_map(|facts| facts.imports).filter(is_url_of_a_file) {
                let (line, column) = import.at;
                // Like a reference, it is a plain path.
                let edge =
                    Edge { specifier: import.specifier, kind: EdgeKind::Reference, line, column, ..Edge::default() };
                found.push((*file, edge));
            }
        }
        found
    }
}

/// Whether a relative specifier names `target` itself, and does not reach it by way of a package.json.
fn spells(written: &Written<'_>, target: &str) -> bool {
    let plain = written.edge.specifier.split(['?', '#']).next().unwrap_or_default();
    path::join(path::parent(written.file), plain).is_some_and(|named| {
        [module_path(&named).to_owned(), path::child(&named, "index")].contains(&module_path(target).to_owned())
            || target.strip_prefix(&named).is_some_and(|ending| ending.starts_with('.'))
    })
}
