//! What only one side of a comparison could see. It would look added or removed, so it is left out.

use std::collections::BTreeSet;

use probe_sdk::facts::{ExportKind, Imports};
use probe_sdk::{BlindScope, BlindSpotKind, Diagnostic, Finding};
use probe_source::FileChange;

use super::{Delta, ExportedName, FileEdge, destination, edges_between, findings_between};
use crate::blind_spots::scope_of;
use crate::check::known::Renames;

pub struct OneSided {
    /// The scope of the blind spots that only the old side has, and of those that only the new side has.
    old: BlindScope,
    new: BlindScope,
    /// The part of both that was not read at all.
    unread: BlindScope,
}

impl OneSided {
    pub fn between(old: &[Diagnostic], new: &[Diagnostic]) -> Self {
        let only_in = |own: &[Diagnostic], other: &[Diagnostic]| -> Vec<Diagnostic> {
            let shared: BTreeSet<_> = other.iter().map(|spot| (&spot.code, &spot.path)).collect();
            own.iter().filter(|spot| !shared.contains(&(&spot.code, &spot.path))).cloned().collect()
        };
        let (old, new) = (only_in(old, new), only_in(new, old));
        let is_unread =
            |spot: &&Diagnostic| scope_of(spot).is_empty() && spot.blind_kind() != Some(BlindSpotKind::Submodule);
        Self {
            unread: BlindScope::of(old.iter().chain(&new).filter(is_unread)),
            old: BlindScope::of(&old),
            new: BlindScope::of(&new),
        }
    }

    fn covers(&self, file: &str) -> bool {
        self.old.covers(file) || self.new.covers(file)
    }

    pub(super) fn overlaps(&self, folder: &str) -> bool {
        self.old.overlaps(folder) || self.new.overlaps(folder)
    }

    /// The edges that came and went. In a blind scope, those are the ones whose import was written or deleted.
    pub fn edges(&self, old: &Imports, new: &Imports, changes: &[FileChange]) -> Delta<FileEdge> {
        let is_certain = |edge: &FileEdge, own: &Imports, other: &Imports, renames: &Renames<'_>| {
            if !self.covers(&edge.from) {
                return true;
            }
            let imports = own.file(&edge.from).into_iter().flat_map(|file| &file.imports);
            let written: Vec<&String> =
                imports.filter(|import| destination(import) == edge.to).map(|import| &import.specifier).collect();
            let mut theirs = other.file(&renames.moved(&edge.from)).into_iter().flat_map(|file| &file.imports);
            !self.unread.covers(&edge.from) && !theirs.any(|import| written.contains(&&import.specifier))
        };
        let mut delta = edges_between(old, new, changes);
        let renames = Renames::of(changes);
        let reversed = renames.reversed();
        delta.added.retain(|edge| is_certain(edge, new, old, &reversed));
        delta.removed.retain(|edge| is_certain(edge, old, new, &renames));
        delta
    }

    /// The findings that came and went, less those that the other side may have had unseen.
    pub fn findings(&self, old: &[Finding], new: &[Finding], changes: &[FileChange]) -> Delta<Finding> {
        let is_within = |scope: &BlindScope, finding: &Finding| {
            let files = finding.edges.iter().map(|edge| &edge.from).chain(&finding.owner).chain([&finding.path]);
            files.into_iter().any(|file| scope.covers(file))
        };
        let mut delta = findings_between(old, new, changes);
        delta.added.retain(|finding| !is_within(&self.old, finding));
        delta.removed.retain(|finding| !is_within(&self.new, finding));
        delta
    }

    pub(super) fn exports(&self, mut delta: Delta<ExportedName>) -> Delta<ExportedName> {
        let is_partial = !self.old.is_empty() || !self.new.is_empty();
        let is_certain = |name: &ExportedName| match &name.origin {
            None => !self.unread.covers(&name.path),
            Some(origin) => {
                !(self.covers(&name.path) || self.covers(origin) || (is_partial && name.kind == ExportKind::Unknown))
            }
        };
        delta.added.retain(is_certain);
        delta.removed.retain(is_certain);
        delta
    }
}
