//! Calls the parts of probes that are never cached: their repairs, their comparisons and their launches of test runners.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use probe_sdk::host::{Consequence, Past, SWITCHED_OFF};
use probe_sdk::launch::{Launch, TestRequest};
use probe_sdk::{Change, Context, Finding, ProbeError, Repair};
use serde_json::Value;

use super::Session;
use crate::host::ProbeHost;
use crate::registry::Probe;
use crate::{Error, supervisor};

impl Session {
    /// What the probes that declare the rules of `findings` offer for them.
    pub fn repairs(&self, findings: &[Finding], past: &dyn Past) -> Result<Vec<Repair>, Error> {
        let mut repairs = Vec::new();
        for probe in self.not_switched_off() {
            let is_own = |finding: &&Finding| probe.info.rules.iter().any(|rule| rule.id == finding.rule);
            let own: Vec<Finding> = findings.iter().filter(is_own).cloned().collect();
            if own.is_empty() {
                continue;
            }
            self.need(probe.info.repairs_require.iter().copied().chain([probe.info.id]))?;
            let offered =
                self.call(probe, "work out its repairs", |cx, config| (probe.repairs)(cx, config, &own, past))?;
            let fingerprints: BTreeSet<&String> = own.iter().map(|finding| &finding.fingerprint).collect();
            repairs.extend(offered.into_iter().filter(|repair| fingerprints.contains(&repair.finding)));
        }
        Ok(repairs)
    }

    /// What every probe makes of a change that led to this session's snapshot.
    pub fn compare(&self, change: &Change<'_>) -> Result<Vec<Consequence>, Error> {
        let mut consequences = Vec::new();
        for probe in self.not_switched_off() {
            consequences.extend(
                self.call(probe, "compare the changed files", |cx, config| (probe.compare)(cx, config, change))?,
            );
        }
        Ok(consequences)
    }

    /// How the probes would run the requested tests.
    pub fn launches(&self, request: &TestRequest<'_>) -> Result<Vec<Launch>, Error> {
        let mut launches = Vec::new();
        for probe in self.not_switched_off() {
            launches.extend(self.call(probe, "set up its test runners", |cx, _| (probe.launches)(cx, request))?);
        }
        Ok(launches)
    }

    fn not_switched_off(&self) -> impl Iterator<Item = Probe> {
        self.registry().with_passes().filter(|probe| self.config().switched_off_by(probe).is_none())
    }

    /// The hook may read any slice, whose probe runs when it is first asked for. If that probe is switched off, the
    /// hook has nothing to say: no repair is offered, and a change that nobody explains widens the selection.
    fn call<T: Default>(
        &self,
        probe: Probe,
        task: &str,
        hook: impl FnOnce(&Context, &Value) -> Result<T, ProbeError>,
    ) -> Result<T, Error> {
        let session = Self(self.0.clone());
        let run_probe = move |id: &str| {
            let finished = session.need([id]).and_then(|()| session.with_slice(id));
            finished.map(drop).map_err(|error| ProbeError::failed("requirement", error.to_string()))
        };
        let cx = probe_sdk::host::context(Arc::new(ProbeHost::for_hook(self.0.clone(), probe, Box::new(run_probe))));
        let result = catch_unwind(AssertUnwindSafe(|| hook(&cx, &self.config().of(probe).value)));
        self.save_facts();
        let result = result.unwrap_or_else(|panic| Err(supervisor::panicked(&*panic)));
        match result {
            Err(error) if error.diagnostic().code == SWITCHED_OFF => Ok(T::default()),
            result => result.map_err(|error| Error::Failed(format!("{} could not {task}: {error}", probe.info.id))),
        }
    }
}
