//! Accounts for every file that does not reach the index, or reaches it only in part.

use probe_sdk::facts::symbols::NotIndexed;
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Status, UnitResult, text};

/// The files that an index lacks, each with the diagnostic that says why.
#[derive(Default)]
pub struct Ledger {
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
    /// Whether a file can be given to the indexer of `probe`. `size` is in bytes, or else says why the file is of no use.
    pub fn admits(&mut self, probe: &str, file: &str, size: Result<u64, Diagnostic>, max_file_bytes: u64) -> bool {
        let gap = match size {
            Ok(size) if size <= max_file_bytes => return true,
            Ok(_) => {
                let message =
                    format!("it is larger than {max_file_bytes} bytes; raise max_file_bytes under [probes.{probe}]");
                Diagnostic::new("file-too-large", message).path(file).blind(BlindSpotKind::TooLarge)
            }
            Err(diagnostic) => diagnostic,
        };
        self.leave_out(file, &gap.message);
        self.gaps.push(gap);
        false
    }

    /// For a file that another imports, and that no indexer gets. The importer is indexed without its types.
    pub fn note_refused(&mut self, gap: &Diagnostic) {
        if !self.gaps.contains(gap) {
            self.gaps.push(gap.clone());
        }
    }

    /// The output of a file's unit. If it has none, that is noted.
    pub fn output_of<'a>(&mut self, project: &str, file: &str, result: &'a UnitResult) -> Option<&'a [u8]> {
        match result {
            UnitResult::Done(bytes) => return Some(bytes),
            UnitResult::Failed(error) => self.fail(project, &[file.to_owned()], error.clone()),
            UnitResult::Deferred => self.leave_out(file, "no question has needed it yet"),
            _ => {
                self.leave_out(file, "it belongs to another shard");
                self.files_of_other_shards += 1;
            }
        }
        None
    }

    /// A project has one error for each cause, however many of its files that costs.
    pub fn fail(&mut self, project: &str, files: &[String], error: ProbeError) {
        let mut diagnostic = error.diagnostic().clone();
        let reason = format!("indexing failed: {}", diagnostic.message.lines().next().unwrap_or_default());
        files.iter().for_each(|file| self.leave_out(file, &reason));
        diagnostic.message = format!("{project}: {}", diagnostic.message.trim_start_matches(&format!("{project}: ")));
        if !self.errors.contains(&diagnostic) {
            self.errors.push(diagnostic.clone());
        }
        self.first_failure.get_or_insert(if error.status() == Status::Unavailable { error } else { diagnostic.into() });
    }

    /// For an indexer whose units are projects.
    pub fn leave_project_to_other_shard(&mut self, project: &str, files: &[String]) {
        files.iter().for_each(|file| self.leave_out(file, "its project belongs to another shard"));
        let message = format!("{project} belongs to another shard; run without --shard to assemble the index");
        self.omissions.push(Diagnostic::new("other-shard", message));
    }

    /// For a file that the indexer was given, and did not return.
    pub fn note_missing(&mut self, file: &str, reason: &str) {
        self.leave_out(file, reason);
        self.omissions.push(Diagnostic::new("file-left-out", reason).path(file));
    }

    /// For a file that is in the index, but not whole.
    pub fn note_cut_short(&mut self, gap: Diagnostic) {
        self.gaps.push(gap);
        self.files_cut_short += 1;
    }

    /// `cause` is set if the inputs of the project cannot be bounded.
    pub fn note_uncached(&mut self, project: &str, cause: Option<&str>) {
        let note =
            |cause| Diagnostic::new("uncached-project", format!("{project} is indexed on every run, since {cause}"));
        self.notes.extend(cause.map(note));
    }

    /// The error that ends the probe if no file was indexed.
    pub fn take_failure(&mut self) -> Option<ProbeError> {
        self.first_failure.take().filter(|_| self.omissions.is_empty() && self.files_of_other_shards == 0)
    }

    /// How many projects failed, plus how many files are not whole.
    pub fn indexer_errors(&self) -> usize {
        self.errors.len() + self.files_cut_short
    }

    /// Sorted by path.
    pub fn take_not_indexed(&mut self) -> Vec<NotIndexed> {
        self.not_indexed.sort_by_key(|left| left.path);
        std::mem::take(&mut self.not_indexed)
    }

    /// Adds all the diagnostics to the outcome.
    pub fn report<Slice>(mut self, outcome: Outcome<Slice>) -> Outcome<Slice> {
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
