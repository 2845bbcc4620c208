//! What the probes of a session came to, for the commands that answer from it.

use std::any::Any;
use std::sync::Arc;

use probe_sdk::facts::Fact;
use probe_sdk::host::{Remark, SharedValues};
use probe_sdk::{Diagnostic, Digest, Hasher};
use serde::de::DeserializeOwned;

use super::Session;
use crate::record::FactsOfKind;
use crate::state::Finished;
use crate::{Error, Sidecar, lock, stored};

impl Session {
    /// The sidecar of a probe that has run, less its slice.
    pub fn sidecar(&self, id: &str) -> Result<Sidecar, Error> {
        stored::head(&self.0, &*self.done(id)?)
    }

    /// What a probe that has run could not see, less what it only inherits from the probes that it requires.
    pub fn blind_spots(&self, id: &str) -> Result<Vec<Diagnostic>, Error> {
        Ok(self.done(id)?.result.blind_spots.clone())
    }

    /// The blind spots that stand for the probes which were needed, and are switched off.
    pub fn switched_off(&self) -> Vec<Diagnostic> {
        let finished = self.registry().with_passes().filter_map(|probe| self.0.state.finished(probe.info.id));
        let spots = finished.flat_map(|done| done.result.blind_spots.clone());
        spots.filter(Diagnostic::is_switched_off).collect()
    }

    /// Why a probe that has run did not do all its work: it failed, wholly or in part, or lacks a tool.
    pub fn failure(&self, id: &str) -> Option<String> {
        let done = self.0.state.finished(id)?;
        let worst = done.record.shortfalls.first().filter(|shortfall| shortfall.remark == Remark::Error)?;
        Some(worst.path.iter().chain([&worst.message]).map(String::as_str).collect::<Vec<_>>().join(": "))
    }

    /// The slice of a probe that has run.
    pub fn slice<T: DeserializeOwned + Any + Send + Sync>(&self, id: &str) -> Result<Arc<T>, Error> {
        self.with_slice(id)?.result.slice().map_err(|error| Error::Failed(format!("{id} has no result: {error}")))
    }

    /// The digest of each kind of fact that a probe has handed over.
    pub fn fact_digests(&self, id: &str) -> Result<Vec<(String, Digest)>, Error> {
        let digest = |own: &FactsOfKind| Hasher::new().add(own.shape.digest()).add(own.positions.digest()).finish();
        Ok(self.done(id)?.record.facts.iter().map(|own| (own.kind.clone(), digest(own))).collect())
    }

    /// The facts of one kind from one probe that has run.
    pub fn facts_of<F: Fact>(&self, id: &str) -> Result<Arc<F>, Error> {
        self.with_slice(id)?.result.facts().map_err(|error| Error::Failed(format!("{id} has no result: {error}")))
    }

    /// All facts of one kind. It runs the providers that have not run yet, and fails if one of them has no result.
    pub fn all<F: Fact>(&self) -> Result<Arc<F>, Error> {
        let alike = self.alike::<F>()?;
        let kind = F::KIND.name();
        let facts = self.0.state.kind(kind, self.registry().providers(kind), &self.0.memory).get::<F>();
        let facts = facts.map_err(|error| Error::Failed(format!("the {kind} are not known: {error}")))?;
        *lock(&alike) = vec![facts.clone()];
        Ok(facts)
    }

    /// Like [`all`](Self::all), but if another session has loaded facts that differ only in lines and columns, it gives those.
    pub fn all_at_any_positions<F: Fact>(&self) -> Result<Arc<F>, Error> {
        let loaded = lock(&*self.alike::<F>()?).first().cloned();
        loaded.and_then(|facts| facts.downcast().ok()).map_or_else(|| self.all(), Ok)
    }

    /// The place for the facts of one kind that all sessions share whose facts are the same but for positions.
    fn alike<F: Fact>(&self) -> Result<SharedValues, Error> {
        let kind = F::KIND.name();
        let registry = self.registry();
        self.need(registry.providers(kind))?;
        let mut shapes = Hasher::new();
        for provider in registry.providers(kind) {
            shapes.add(self.with_slice(provider)?.record.version.shape);
        }
        Ok(self.0.memory.values(format!("shape of {kind}"), shapes.finish()))
    }

    pub(super) fn with_slice(&self, id: &str) -> Result<Arc<Finished>, Error> {
        let done = self.done(id)?;
        if !done.record.has_slice() {
            return Err(Error::Failed(format!("{id} has no result: {}", self.failure(id).unwrap_or_default())));
        }
        Ok(done)
    }

    /// Whether the probe has run in this session, however it ended.
    pub fn has_run(&self, id: &str) -> bool {
        self.0.state.finished(id).is_some()
    }

    fn done(&self, id: &str) -> Result<Arc<Finished>, Error> {
        self.0.state.finished(id).ok_or_else(|| Error::Failed(format!("{id} has not run")))
    }
}
