//! `scip-index`: runs scip-typescript on each project, and merges the results into one index.
//!
//! Each project is indexed in a temporary copy that holds exactly its inputs. So the indexer writes
//! nothing into the repository, and cannot read a source that the project's cache key lacks.

mod graph;
mod indexer;
mod installed;
mod job;
mod literals;
mod merge;
mod options;
mod unit_index;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use probe_js_project::{Reach, Resolver};
use probe_sdk::prelude::*;
use probe_sdk::{Grammar, Status, Tool, Unit, UnitResult, text};
use probe_slices::import_graph::ImportGraph;
use probe_slices::scip_index::{NotIndexed, ScipIndex};
use probe_slices::ts_projects::{TsProject, TsProjects};

use crate::job::{Job, Planner};
use crate::unit_index::UnitIndex;

const ARTIFACT: &str = "index.scip";
const SCIP_TYPESCRIPT: Tool = Tool::new(
    "scip-typescript",
    "run `probe run --install-tools`, or `npm install -g @sourcegraph/scip-typescript@0.4.0`",
)
.interpreter("node")
.npm_companions(&["typescript"])
.npm_install(include_str!("../npm/package.json"), include_str!("../npm/package-lock.json"));

pub struct ScipIndexProbe;

register!(ScipIndexProbe);

#[derive(Serialize, Deserialize, JsonSchema, Validate)]
pub struct Config {
    /// Larger files are not indexed. They are listed, and make the slice partial.
    #[garde(range(min = 1))]
    max_file_bytes: u64,
    /// Node's heap for each indexer process, in MiB; 0 leaves it to Node. A project that runs out
    /// is tried once more, with twice as much and at least 8192.
    #[garde(skip)]
    heap_mib: u32,
    /// The `project_root` in the index's metadata, such as `file:///home/me/app`. Empty keeps the
    /// index the same in every folder.
    #[garde(skip)]
    project_root: String,
}

impl Default for Config {
    fn default() -> Self {
        Self { max_file_bytes: 1 << 20, heap_mib: 0, project_root: String::new() }
    }
}

impl Probe for ScipIndexProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new(ScipIndex::ID, "b", "A SCIP index of definitions and references, by scip-typescript")
            .requires(&[ImportGraph::ID, TsProjects::ID])
            .tools(&[SCIP_TYPESCRIPT])
            .grammars(Grammar::BUILT_IN)
            .artifacts(&[ARTIFACT])
            .weight(1000)
            .timeout(Duration::from_secs(2 * 3600));
    type Config = Config;
    type Slice = ScipIndex;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<ScipIndex>, ProbeError> {
        let projects = cx.slice::<TsProjects>(TsProjects::ID)?;
        let mut slice = ScipIndex::default();
        slice.indexer = SCIP_TYPESCRIPT.name.to_owned();
        slice.files_in_repo = projects.projects.iter().map(|project| project.files.len()).sum();
        if slice.files_in_repo == 0 {
            return Ok(Outcome::new(slice).skipped("no TypeScript or JavaScript files"));
        }
        slice.indexer_version = cx.require_tool(&SCIP_TYPESCRIPT)?;

        let (imports, resolver) = (cx.slice::<ImportGraph>(ImportGraph::ID)?, Resolver::new(cx, Reach::Disk));
        let mut planner = Planner::new(cx, &resolver, &imports);
        let (mut ledger, mut jobs) = (Ledger::default(), Vec::new());
        for project in projects.projects.iter().filter(|project| !project.files.is_empty()) {
            let files = ledger.admit(project, &planner, config);
            jobs.extend((!files.is_empty()).then(|| planner.job(project, files)));
        }

        let units: Vec<Unit> = jobs.iter().map(Job::unit).collect();
        // An index that lacks a file for no known reason is used, but must not be cached.
        let incomplete = Mutex::new(BTreeMap::new());
        let results = cx.run_units(&units, |number| {
            let index = indexer::run(cx, config, &planner.graph, &jobs[number])?;
            if index.documents.len() == jobs[number].files.len() {
                return Ok(index.to_bytes());
            }
            incomplete.lock().unwrap_or_else(PoisonError::into_inner).insert(number, index);
            Err(ProbeError::failed("incomplete", "the index lacks files"))
        });
        let mut incomplete = incomplete.into_inner().unwrap_or_else(PoisonError::into_inner);
        let settle = |(number, (job, result))| ledger.settle(job, result, incomplete.remove(&number));
        let indices: Vec<UnitIndex> = jobs.iter().zip(results).enumerate().filter_map(settle).collect();
        if let Some(failure) = ledger.first_failure.take().filter(|_| indices.is_empty() && ledger.omissions.is_empty())
        {
            return Err(failure);
        }

        let merged = merge::merge(&indices, &slice.indexer_version, &config.project_root)?;
        slice.artifact = Some(format!("artifacts/{ARTIFACT}"));
        slice.files_indexed = indices.iter().map(|index| index.documents.len()).sum();
        slice.indexer_errors = ledger.errors.len() + indices.iter().map(|index| index.crashes.len()).sum::<usize>();
        slice.incomplete_references = merged.incomplete_references;
        slice.not_indexed = ledger.not_indexed;
        slice.not_indexed.sort_by(|left, right| left.path.cmp(&right.path));
        let summary = format!(
            "{} of {} in {}",
            slice.files_indexed,
            text::count(slice.files_in_repo, "file"),
            text::count(indices.len(), "project")
        );
        Ok(Outcome::new(slice)
            .summary(summary)
            .artifact(ARTIFACT, merged.bytes)
            .notes(jobs.iter().filter_map(Job::why_uncached))
            .gaps(ledger.gaps)
            .omissions(ledger.omissions)
            .errors(ledger.errors))
    }
}

/// Accounts for every file that does not reach the index.
#[derive(Default)]
struct Ledger {
    not_indexed: Vec<NotIndexed>,
    gaps: Vec<Diagnostic>,
    omissions: Vec<Diagnostic>,
    errors: Vec<Diagnostic>,
    first_failure: Option<ProbeError>,
}

impl Ledger {
    /// The project's files that can be given to the indexer.
    fn admit(&mut self, project: &TsProject, planner: &Planner<'_>, config: &Config) -> Vec<String> {
        if let Some(error) = &project.error {
            self.fail(&project.name, &project.files, ProbeError::failed("broken-project", error));
            return Vec::new();
        }
        let too_large = format!(
            "it is larger than {} bytes; raise max_file_bytes under [probes.scip-index]",
            config.max_file_bytes
        );
        let mut files = project.files.clone();
        files.retain(|file| {
            let gap = match planner.graph.size_of(file) {
                Ok(size) if size <= config.max_file_bytes => return true,
                Ok(_) => Diagnostic::new("file-too-large", &too_large).path(file),
                Err(diagnostic) => diagnostic,
            };
            self.leave_out(std::slice::from_ref(file), &gap.message);
            self.gaps.push(gap);
            false
        });
        files
    }

    fn settle(&mut self, job: &Job, result: UnitResult, incomplete: Option<UnitIndex>) -> Option<UnitIndex> {
        let index = match (incomplete, result) {
            (Some(index), _) => Ok(index),
            (None, UnitResult::Done(bytes)) => UnitIndex::from_bytes(&bytes),
            (None, UnitResult::Failed(error)) => Err(error),
            (None, _) => {
                self.leave_out(&job.files, "its project belongs to another shard");
                let message =
                    format!("{} belongs to another shard; run without --shard to assemble the index", job.name);
                self.omissions.push(Diagnostic::new("other-shard", message));
                return None;
            }
        };
        let index = index.map_err(|error| self.fail(&job.name, &job.files, error)).ok()?;
        let is_absent = |file: &&String| index.documents.binary_search_by(|document| document.path.cmp(file)).is_err();
        for file in job.files.iter().filter(is_absent) {
            let reason = "scip-typescript left it out without a reason";
            self.leave_out(std::slice::from_ref(file), reason);
            self.omissions.push(Diagnostic::new("file-left-out", reason).path(file));
        }
        let crashed = |cause: &String| {
            Diagnostic::new(
                "file-cut-short",
                format!("scip-typescript stopped short in a file of {}: {cause}", job.name),
            )
        };
        self.gaps.extend(index.crashes.iter().map(crashed));
        Some(index)
    }

    fn fail(&mut self, project: &str, files: &[String], error: ProbeError) {
        let mut diagnostic = error.diagnostic().clone();
        self.leave_out(
            files,
            &format!("its project failed: {}", diagnostic.message.lines().next().unwrap_or_default()),
        );
        diagnostic.message = format!("{project}: {}", diagnostic.message.trim_start_matches(&format!("{project}: ")));
        self.errors.push(diagnostic.clone());
        self.first_failure.get_or_insert(if error.status() == Status::Unavailable { error } else { diagnostic.into() });
    }

    fn leave_out(&mut self, files: &[String], reason: &str) {
        self.not_indexed.extend(files.iter().map(|file| {
            let mut entry = NotIndexed::default();
            (entry.path, entry.reason) = (file.clone(), reason.to_owned());
            entry
        }));
    }
}
