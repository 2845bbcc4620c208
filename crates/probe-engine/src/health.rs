//! Whether the sidecars on disk describe the repository as it is now. Content decides, not age.

use probe_sdk::host::Remark;
use probe_sdk::{Digest, IndexHealth, StaleKind, StaleReason, Status};

use crate::changes::{self, Change, summarize};
use crate::export::Exported;
use crate::output::{artifact_name, sidecar_name};
use crate::present::Present;
use crate::record::{Identity, Record};
use crate::registry::Probe;
use crate::run::Run;
use crate::trace::{Answer, Question};

/// The health of every index, for a probe that runs last.
pub(crate) fn of_all(run: &Run) -> Vec<IndexHealth> {
    default_subjects(run).into_iter().map(|probe| judge(run, probe)).collect()
}

pub(crate) fn default_subjects(run: &Run) -> Vec<Probe> {
    let existing = with_sidecars(run);
    if existing.is_empty() {
        run.inputs.default_probes().filter(|probe| !probe.info.runs_last && probe.info.part_of.is_none()).collect()
    } else {
        existing
    }
}

pub(crate) fn with_sidecars(run: &Run) -> Vec<Probe> {
    run.inputs.registry.probes().filter(|probe| !probe.info.runs_last && has_sidecar(run, probe)).collect()
}

/// The sidecar that a probe left before it was switched off does not count.
pub(crate) fn has_sidecar(run: &Run, probe: Probe) -> bool {
    run.inputs.config.switched_off_by(probe).is_none() && run.stores.output.exists(&sidecar_name(probe.info.id))
}

pub(crate) fn judge(run: &Run, probe: Probe) -> IndexHealth {
    let id = probe.info.id;
    let reason = match run.state.finished(id) {
        // This run has just written or confirmed it, on the same snapshot.
        Some(finished) => {
            failure(&finished.record).or_else(|| torn(&finished.record)).or_else(|| gap(&finished.record))
        }
        None if !has_sidecar(run, probe) => Some(StaleReason::new(StaleKind::Missing, "it has no sidecar")),
        None => match run.stores.output.record(id) {
            None => Some(StaleReason::new(StaleKind::DigestMismatch, "no run in this checkout wrote its sidecar")),
            Some(Exported { record, file }) => failure(&record)
                .or_else(|| tampering(run, probe, &record, file.map(|file| file.digest)))
                .or_else(|| outdated(changes(run, probe, &record)))
                .or_else(|| torn(&record))
                .or_else(|| gap(&record)),
        },
    };
    IndexHealth::new(id, reason)
}

fn failure(record: &Record) -> Option<StaleReason> {
    let worst = record.shortfalls.first().filter(|shortfall| shortfall.remark == Remark::Error)?;
    let kind = if record.status == Status::Unavailable { StaleKind::Missing } else { StaleKind::IndexerError };
    let errors = record.shortfalls.iter().filter(|shortfall| shortfall.remark == Remark::Error);
    Some(reason(kind, worst.message.clone(), errors.filter_map(|shortfall| shortfall.path.clone())))
}

fn tampering(run: &Run, probe: Probe, record: &Record, sidecar: Option<Digest>) -> Option<StaleReason> {
    let artifacts = record.artifacts.iter().map(|(name, blob)| (artifact_name(name), blob.digest()));
    let files: Vec<_> = artifacts.chain(sidecar.map(|digest| (sidecar_name(probe.info.id), digest))).collect();
    let deleted = files.iter().find(|(file, _)| !run.stores.output.exists(file));
    deleted.map(|(file, _)| StaleReason::new(StaleKind::Missing, format!("{file} was deleted"))).or_else(|| {
        let (file, _) = files.iter().find(|(file, digest)| !run.stores.output.holds(file, *digest))?;
        Some(StaleReason::new(StaleKind::DigestMismatch, format!("{file} was altered")))
    })
}

/// What has changed since the record was made, in its own inputs or in those of the slices it read.
fn changes(run: &Run, probe: Probe, record: &Record) -> Vec<Change> {
    let mut inherited = Vec::new();
    let trace = &record.trace;
    let Some(mut present) = Present::of(run, trace) else {
        return vec![Change {
            message: "the list of the files that it read is lost".to_owned(),
            path: None,
            is_tool: false,
        }];
    };
    for (question, answer) in trace.asked.questions.iter().zip(&mut present.answers) {
        if let Question::Slice(id) = question
            && run.state.finished(id).is_none()
            && let Some((required, theirs)) = run.inputs.registry.find(id).ok().zip(run.stores.output.record(id))
        {
            *answer = Answer::Result(theirs.record.version);
            inherited.extend(changes(run, required, &theirs.record));
        }
    }
    [
        record.identity.changes(&Identity::of(probe, &run.inputs.config)),
        changes::between(run, trace, &present),
        inherited,
    ]
    .concat()
}

fn outdated(mut changes: Vec<Change>) -> Option<StaleReason> {
    let mut seen = std::collections::BTreeSet::new();
    changes.retain(|change| seen.insert(change.path.clone().unwrap_or_else(|| change.message.clone())));
    changes.sort_by_key(|change| (!change.is_tool, change.path.is_none()));
    let kind = if changes.first()?.is_tool { StaleKind::ToolChanged } else { StaleKind::InputsChanged };
    Some(reason(kind, summarize(&changes), changes.into_iter().filter_map(|change| change.path)))
}

fn torn(record: &Record) -> Option<StaleReason> {
    record.is_torn.then(|| StaleReason::new(StaleKind::InputsChanged, "a file was edited while the probe ran"))
}

fn gap(record: &Record) -> Option<StaleReason> {
    let worst = record.shortfalls.first()?;
    let message =
        worst.path.as_ref().map_or_else(|| worst.message.clone(), |path| format!("{path}: {}", worst.message));
    let mut reason = reason(
        StaleKind::CoverageGap,
        message,
        record.shortfalls.iter().filter_map(|shortfall| shortfall.path.clone()),
    );
    reason.permanent = worst.remark == Remark::Gap;
    Some(reason)
}

fn reason(kind: StaleKind, message: String, paths: impl Iterator<Item = String>) -> StaleReason {
    let mut reason = StaleReason::new(kind, message);
    reason.paths = paths.collect::<std::collections::BTreeSet<_>>().into_iter().collect();
    reason
}
