//! Runs scip-typescript on each project, and merges the results.

mod fitting;
mod indexer;
mod job;
mod literals;
mod merge;
mod tsconfig;
mod unit_index;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use probe_scip::Ledger;
use probe_sdk::prelude::*;
use probe_sdk::{Tool, Unit, UnitResult};

use self::job::Job;
use self::unit_index::UnitIndex;
use crate::scip_index::Config;
use crate::scip_index::adapter::ScriptAdapter;
use crate::scip_index::artifact::Parts;
use crate::scip_index::scope::Repository;

pub(crate) const SCIP_TYPESCRIPT: Tool = Tool::new(
    "scip-typescript",
    "run `probe run --install-tools`, or `npm install -g @sourcegraph/scip-typescript@0.4.0`",
)
.interpreter("node")
.fallback()
.npm_companions(&["typescript"])
.npm_install(
    include_str!("../../npm/scip-typescript/package.json"),
    include_str!("../../npm/scip-typescript/package-lock.json"),
);

pub(crate) fn index(
    cx: &Context,
    config: &Config,
    repository: &Repository<'_>,
    adapter: &ScriptAdapter<'_>,
    ledger: &mut Ledger,
) -> Result<Parts, ProbeError> {
    let jobs: Vec<Job<'_>> = repository.scopes.iter().map(|scope| Job::new(repository, scope)).collect();
    let units: Vec<Unit> = jobs.iter().map(Job::unit).collect();
    // An index that lacks a file for no known reason is used, but must not be cached.
    let incomplete = Mutex::new(BTreeMap::new());
    let results = cx.run_units(&units, |number| {
        let index = indexer::run(cx, config, &repository.graph, &jobs[number])?;
        if index.documents.len() == jobs[number].scope.files.len() {
            return Ok(index.to_bytes());
        }
        incomplete.lock().unwrap_or_else(PoisonError::into_inner).insert(number, index);
        Err(ProbeError::failed("incomplete", "the index lacks files"))
    });

    let mut incomplete = incomplete.into_inner().unwrap_or_else(PoisonError::into_inner);
    let mut indices = Vec::new();
    for (number, (job, result)) in jobs.iter().zip(results).enumerate() {
        let name = &job.scope.name;
        let files = &job.scope.files;
        ledger.note_uncached(name, job.why_unbounded());
        let index = match (incomplete.remove(&number), result) {
            (Some(index), _) => Ok(index),
            (None, UnitResult::Done(bytes)) => UnitIndex::from_bytes(&bytes),
            (None, UnitResult::Failed(error)) => Err(error),
            (None, _) => {
                ledger.leave_project_to_other_shard(name, files);
                continue;
            }
        };
        match index {
            Ok(index) => {
                account_for(job, &index, ledger);
                indices.push(index);
            }
            Err(error) => ledger.fail(name, files, error),
        }
    }
    merge::merge(&indices, adapter)
}

fn account_for(job: &Job<'_>, index: &UnitIndex, ledger: &mut Ledger) {
    for file in &job.scope.files {
        if index.documents.binary_search_by(|document| document.path.cmp(file)).is_err() {
            ledger.note_missing(file, "scip-typescript left it out without a reason");
        }
    }
    for cause in &index.crashes {
        let message = format!("scip-typescript stopped short in a file of {}: {cause}", job.scope.name);
        ledger.note_cut_short(Diagnostic::new("file-cut-short", message));
    }
}
