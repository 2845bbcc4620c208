//! Whether the sidecars on disk describe the repository as it is now. Content decides, not age.

use probe_sdk::host::Remark;
use probe_sdk::{IndexHealth, StaleKind, StaleReason, Status};
use rayon::prelude::*;

use crate::output::{artifact_name, sidecar_name};
use crate::record::{Identity, Record};
use crate::registry::Probe;
use crate::session::World;
use crate::trace::{Answer, Change, Question, summarize};
use crate::{Error, Plan, Session};

impl Session {
    /// Judges the probes named, or else those that have a sidecar, or else all. It writes nothing.
    pub fn status(&self, ids: &[String]) -> Result<Vec<IndexHealth>, Error> {
        let world = &self.0;
        let mut indices: Vec<IndexHealth> = self.subjects(ids)?.into_iter().map(|probe| judge(world, probe)).collect();
        for IndexHealth { probe, reason, .. } in &mut indices {
            if let Some(reason) = reason.as_mut().filter(|reason| reason.kind == StaleKind::InputsChanged) {
                reason.commits_behind =
                    world.output.commit(probe).and_then(|commit| world.git.as_ref()?.commits_since(&commit));
            }
        }
        Ok(indices)
    }

    /// A plan for what running again can bring up to date, among the probes that `status` would judge.
    pub fn plan_refresh(&self, ids: &[String]) -> Result<Plan, Error> {
        let world = &self.0;
        let mut stale = self.subjects(ids)?;
        stale.retain(|probe| judge(world, probe).reason.is_some_and(|reason| !reason.permanent));
        // A probe that runs last reports on the others, so it is outdated when they are.
        let is_due =
            |probe: &Probe| probe.info.runs_last && (!stale.is_empty() || judge(world, probe).reason.is_some());
        let last: Vec<Probe> = world.registry.probes().filter(|probe| ids.is_empty() && is_due(probe)).collect();
        let is_first_run = with_sidecars(world).is_empty();
        stale.extend(last.into_iter().filter(|probe| is_first_run || has_sidecar(world, probe)));
        Ok(world.registry.plan_of(stale))
    }

    /// A plan for the probes named, or else those that have a sidecar, or else all.
    pub fn plan_rebuild(&self, ids: &[String]) -> Result<Plan, Error> {
        let existing = self.0.registry.probes().filter(|probe| has_sidecar(&self.0, probe));
        let existing: Vec<String> = existing.map(|probe| probe.info.id.to_owned()).collect();
        self.0.registry.plan(&[], if ids.is_empty() { &existing } else { ids })
    }

    fn subjects(&self, ids: &[String]) -> Result<Vec<Probe>, Error> {
        if ids.is_empty() {
            Ok(default_subjects(&self.0))
        } else {
            ids.iter().map(|id| self.0.registry.get(id)).collect()
        }
    }
}

/// The health of every index, for a probe that runs last.
pub(crate) fn of_all(world: &World) -> Vec<IndexHealth> {
    default_subjects(world).into_iter().map(|probe| judge(world, probe)).collect()
}

fn default_subjects(world: &World) -> Vec<Probe> {
    let existing = with_sidecars(world);
    if existing.is_empty() { world.registry.probes().filter(|probe| !probe.info.runs_last).collect() } else { existing }
}

fn with_sidecars(world: &World) -> Vec<Probe> {
    world.registry.probes().filter(|probe| !probe.info.runs_last && has_sidecar(world, probe)).collect()
}

fn has_sidecar(world: &World, probe: Probe) -> bool {
    world.output.exists(&sidecar_name(probe.info.id))
}

fn judge(world: &World, probe: Probe) -> IndexHealth {
    let id = probe.info.id;
    let reason = match world.finished(id) {
        // This run has just written or confirmed it, on the same snapshot.
        Some(finished) => {
            failure(&finished.record).or_else(|| torn(&finished.record)).or_else(|| gap(&finished.record))
        }
        None if !has_sidecar(world, probe) => Some(StaleReason::new(StaleKind::Missing, "it has no sidecar")),
        None => match world.output.record(id) {
            None => Some(StaleReason::new(StaleKind::DigestMismatch, "no run in this checkout wrote its sidecar")),
            Some(record) => failure(&record)
                .or_else(|| tampering(world, probe, &record))
                .or_else(|| outdated(changes(world, probe, &record)))
                .or_else(|| torn(&record))
                .or_else(|| gap(&record)),
        },
    };
    IndexHealth::new(id, reason)
}

fn failure(record: &Record) -> Option<StaleReason> {
    let worst = record.troubles.first().filter(|trouble| trouble.remark == Remark::Error)?;
    let kind = if record.status == Status::Unavailable { StaleKind::Missing } else { StaleKind::IndexerError };
    let errors = record.troubles.iter().filter(|trouble| trouble.remark == Remark::Error);
    Some(reason(kind, worst.message.clone(), errors.filter_map(|trouble| trouble.path.clone())))
}

fn tampering(world: &World, probe: Probe, record: &Record) -> Option<StaleReason> {
    let artifacts = record.artifacts.iter().map(|(name, digest)| (artifact_name(name), *digest));
    let files: Vec<_> = artifacts.chain([(sidecar_name(probe.info.id), record.sidecar)]).collect();
    let deleted = files.iter().find(|(file, _)| !world.output.exists(file));
    deleted.map(|(file, _)| StaleReason::new(StaleKind::Missing, format!("{file} was deleted"))).or_else(|| {
        let (file, _) = files.iter().find(|(file, digest)| !world.output.holds(file, *digest))?;
        Some(StaleReason::new(StaleKind::DigestMismatch, format!("{file} was altered")))
    })
}

/// What has changed since the record was made, in its own inputs or in those of the slices it read.
fn changes(world: &World, probe: Probe, record: &Record) -> Vec<Change> {
    let mut inherited = Vec::new();
    let trace = &record.trace;
    let mut now: Vec<Answer> = trace.questions.par_iter().map(|question| world.answer(question)).collect();
    for (question, answer) in trace.questions.iter().zip(&mut now) {
        if let Question::Slice(id) = question
            && world.finished(id).is_none()
            && let Some((required, theirs)) = world.registry.get(id).ok().zip(world.output.record(id))
        {
            *answer = Answer::Digest(theirs.slice_digest);
            inherited.extend(changes(world, required, &theirs));
        }
    }
    [record.identity.changes(&Identity::of(probe, &world.config)), trace.changes(&now), inherited].concat()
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
    let worst = record.troubles.first()?;
    let message =
        worst.path.as_ref().map_or_else(|| worst.message.clone(), |path| format!("{path}: {}", worst.message));
    let mut reason =
        reason(StaleKind::CoverageGap, message, record.troubles.iter().filter_map(|trouble| trouble.path.clone()));
    reason.permanent = worst.remark == Remark::Gap;
    Some(reason)
}

fn reason(kind: StaleKind, message: String, paths: impl Iterator<Item = String>) -> StaleReason {
    let mut reason = StaleReason::new(kind, message);
    reason.paths = paths.collect::<std::collections::BTreeSet<_>>().into_iter().collect();
    reason
}
