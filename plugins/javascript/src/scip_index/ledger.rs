//! Accounts for every file that does not reach the index, or reaches it only in part.

use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Status, text};

use crate::scip_index::graph::Graph;
use crate::scip_index::slice::NotIndexed;

#[derive(Default)]
pub(crate) struct Ledger {
    not_indexed: Vec<NotIndexed>,
    notes: Vec<Diagnostic>,
    gaps: Vec<Diagnostic>,
    omissions: Vec<Diagnostic>,
    errors: Vec<Diagnostic>,
    first_failure: Option<ProbeError>,
    files_cut_short: usize,
    files_of_other_shards: usize,
}

impl Ledger {
    /// Those of `files` that can be given to an indexer.
    pub(crate) fn admit(&mut self, mut files: Vec<String>, graph: &Graph<'_>, max_file_bytes: u64) -> Vec<String> {
        let too_large =
            format!("it is larger than {max_file_bytes} bytes; raise max_file_bytes under [probes.scip-index]");
        files.retain(|file| {
            let gap = match graph.size_of(file) {
                Ok(size) if size <= max_file_bytes => return true,
                Ok(_) => Diagnostic::new("file-too-large", &too_large).path(file).blind(BlindSpotKind::TooLarge),
                Err(diagnostic) => diagnostic,
            };
            self.leave_out(file, &gap.message);
            self.gaps.push(gap);
            false
        });
        files
    }

    /// For a file that another imports. The importer is indexed without its types.
    pub(crate) fn note_if_too_deep(&mut self, file: &str, graph: &Graph<'_>) {
        if let Some(gap) = graph.refusal_of(file)
            && !self.gaps.contains(gap)
        {
            self.gaps.push(gap.clone());
        }
    }

    /// A project has one error for each cause, however many of its files that costs.
    pub(crate) fn fail(&mut self, project: &str, files: &[String], error: ProbeError) {
        let mut diagnostic = error.diagnostic().clone();
        let reason = format!("indexing failed: {}", diagnostic.message.lines().next().unwrap_or_default());
        files.iter().for_each(|file| self.leave_out(file, &reason));
        diagnostic.message = format!("{project}: {}", diagnostic.message.trim_start_matches(&format!("{project}: ")));
        if !self.errors.contains(&diagnostic) {
            self.errors.push(diagnostic.clone());
        }
        self.first_failure.get_or_insert(if error.status() == Status::Unavailable { error } else { diagnostic.into() });
    }

    pub(crate) fn leave_project_to_other_shard(&mut self, project: &str, files: &[String]) {
        files.iter().for_each(|file| self.leave_out(file, "its project belongs to another shard"));
        let message = format!("{project} belongs to another shard; run without --shard to assemble the index");
        self.omissions.push(Diagnostic::new("other-shard", message));
    }

    pub(crate) fn leave_file_to_other_shard(&mut self, file: &str) {
        self.leave_out(file, "it belongs to another shard");
        self.files_of_other_shards += 1;
    }

    /// For a file that the indexer was given, and did not return.
    pub(crate) fn note_missing(&mut self, file: &str, reason: &str) {
        self.leave_out(file, reason);
        self.omissions.push(Diagnostic::new("file-left-out", reason).path(file));
    }

    pub(crate) fn note_cut_short(&mut self, gap: Diagnostic) {
        self.gaps.push(gap);
        self.files_cut_short += 1;
    }

    pub(crate) fn note_uncached(&mut self, project: &str, cause: Option<&str>) {
        let note =
            |cause| Diagnostic::new("uncached-project", format!("{project} is indexed on every run, since {cause}"));
        self.notes.extend(cause.map(note));
    }

    /// The error that ends the probe if no file was indexed.
    pub(crate) fn take_failure(&mut self) -> Option<ProbeError> {
        self.first_failure.take().filter(|_| self.omissions.is_empty() && self.files_of_other_shards == 0)
    }

    pub(crate) fn indexer_errors(&self) -> usize {
        self.errors.len() + self.files_cut_short
    }

    /// Sorted by path.
    pub(crate) fn take_not_indexed(&mut self) -> Vec<NotIndexed> {
        self.not_indexed.sort_by_key(|left| left.path);
        std::mem::take(&mut self.not_indexed)
    }

    pub(crate) fn report<Slice>(mut self, outcome: Outcome<Slice>) -> Outcome<Slice> {
        if self.files_of_other_shards > 0 {
            let files = text::count(self.files_of_other_shards, "file");
            let message = format!("other shards index {files}; run without --shard to assemble the index");
            self.omissions.push(Diagnostic::new("other-shard", message));
        }
        outcome.notes(self.notes).gaps(self.gaps).omissions(self.omissions).errors(self.errors)
    }

    fn leave_out(&mut self, file: &str, reason: &str) {
        self.not_indexed.push(NotIndexed { path: file.into(), reason: reason.to_owned() });
    }
}
