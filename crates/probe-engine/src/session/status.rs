//! Judges the sidecars, and plans what would bring them up to date.

use probe_exec::DatabaseAge;
use probe_sdk::{IndexHealth, StaleKind};

use super::Session;
use crate::health::{default_subjects, has_sidecar, judge, with_sidecars};
use crate::registry::Probe;
use crate::{Error, Plan};

impl Session {
    /// Judges the probes named, or else those that have a sidecar, or else all. It writes nothing.
    pub fn status(&self, ids: &[String]) -> Result<Vec<IndexHealth>, Error> {
        let run = &self.0;
        let mut indices: Vec<IndexHealth> = self.subjects(ids)?.into_iter().map(|probe| judge(run, probe)).collect();
        for IndexHealth { probe, reason, .. } in &mut indices {
            if let Some(reason) = reason.as_mut().filter(|reason| reason.kind == StaleKind::InputsChanged) {
                reason.commits_behind =
                    run.stores.output.commit(probe).and_then(|commit| run.inputs.git.as_ref()?.commits_since(&commit));
            }
        }
        Ok(indices)
    }

    /// A plan for what running again can bring up to date, among the probes that `status` would judge.
    pub fn plan_refresh(&self, ids: &[String]) -> Result<Plan, Error> {
        let run = &self.0;
        let mut stale = self.subjects(ids)?;
        stale.retain(|probe| judge(run, probe).reason.is_some_and(|reason| !reason.permanent));
        // A probe that runs last reports on the others, so it is outdated when they are.
        let is_due = |probe: &Probe| probe.info.runs_last && (!stale.is_empty() || judge(run, probe).reason.is_some());
        let last: Vec<Probe> = run.inputs.registry.probes().filter(|probe| ids.is_empty() && is_due(probe)).collect();
        let is_first_run = with_sidecars(run).is_empty();
        stale.extend(last.into_iter().filter(|probe| is_first_run || has_sidecar(run, probe)));
        Ok(run.inputs.registry.plan_of(stale))
    }

    /// A plan for the probes named, or else those that have a sidecar, or else all.
    pub fn plan_rebuild(&self, ids: &[String]) -> Result<Plan, Error> {
        let registry = self.registry();
        let mut probes = if ids.is_empty() {
            registry.probes().filter(|probe| has_sidecar(&self.0, probe)).collect()
        } else {
            self.subjects(ids)?
        };
        if probes.is_empty() {
            return Ok(self.default_plan());
        }
        let has_run_here = |pass: &Probe| self.0.stores.output.record(pass.info.id).is_some();
        let is_part_of_one = |pass: &Probe| probes.iter().any(|probe| pass.info.part_of == Some(probe.info.id));
        let passes: Vec<Probe> = registry.with_passes().filter(is_part_of_one).filter(has_run_here).collect();
        probes.extend(passes);
        Ok(registry.plan_of(probes))
    }

    /// Whether the probe runs by default, or has been run in this checkout.
    pub fn is_in_use(&self, probe: Probe) -> bool {
        self.config().is_on(probe) || has_sidecar(&self.0, probe)
    }

    /// The ages of the databases that these probes read.
    pub fn database_ages<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Vec<DatabaseAge> {
        let probes = ids.into_iter().filter_map(|id| self.registry().find(id).ok());
        let tools = probes.flat_map(|probe| probe.info.tools);
        let tools = tools.filter(|tool| tool.database.is_some() && self.tools().locate(tool).is_some());
        tools.filter_map(|tool| DatabaseAge::of(tool, self.tools())).collect()
    }

    fn subjects(&self, ids: &[String]) -> Result<Vec<Probe>, Error> {
        if ids.is_empty() {
            Ok(default_subjects(&self.0))
        } else {
            ids.iter().map(|id| self.0.inputs.registry.get(id)).collect()
        }
    }
}
