//! What the probes of a session came to, for the commands that answer from it.

use std::any::Any;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use probe_sdk::host::{Past, Remark};
use probe_sdk::tree_sitter::Language;
use probe_sdk::{Diagnostic, Finding, Grammar, ProbeError, Repair};
use serde::de::DeserializeOwned;

use crate::host::ProbeHost;
use crate::output::{artifact_name, sidecar_name};
use crate::runner::Finished;
use crate::{Error, Session, Sidecar, compute};

impl Session {
    /// The sidecar of a probe that has run, less its slice.
    pub fn sidecar(&self, id: &str) -> Result<Sidecar, Error> {
        let record = &self.done(id)?.record;
        let head = self.0.stored(id, &sidecar_name(id), record.sidecar).and_then(|mut bytes| {
            bytes.truncate(record.slice_range.start);
            bytes.extend_from_slice(b"null}");
            serde_json::from_slice(&bytes).ok()
        });
        head.ok_or_else(|| Error::Failed(format!("the sidecar of {id} changed while it was read; run again")))
    }

    /// What a probe that has run could not see, less what it only inherits from the probes that it requires.
    pub fn blind_spots(&self, id: &str) -> Result<Vec<Diagnostic>, Error> {
        Ok(self.done(id)?.slice.blind_spots().to_vec())
    }

    /// Why a probe that has run did not do all its work: it failed, wholly or in part, or lacks a tool.
    pub fn failure(&self, id: &str) -> Option<String> {
        let done = self.0.finished(id)?;
        let worst = done.record.troubles.first().filter(|trouble| trouble.remark == Remark::Error)?;
        Some(worst.path.iter().chain([&worst.message]).map(String::as_str).collect::<Vec<_>>().join(": "))
    }

    pub fn slice<T: DeserializeOwned + Any + Send + Sync>(&self, id: &str) -> Result<Arc<T>, Error> {
        let done = self.done(id)?;
        let slice = if done.record.has_slice() {
            done.slice.get().map_err(|error| error.to_string())
        } else {
            Err(self.failure(id).unwrap_or_default())
        };
        slice.map_err(|cause| Error::Failed(format!("{id} has no result: {cause}")))
    }

    pub fn artifact(&self, id: &str, name: &str) -> Option<Vec<u8>> {
        let done = self.0.finished(id)?;
        let (_, digest) = done.record.artifacts.iter().find(|(kept, _)| kept == name)?;
        self.0.stored(id, &artifact_name(name), *digest)
    }

    /// One of the built-in grammars, which were verified when the session was opened.
    pub fn language(&self, grammar: Grammar) -> Result<Language, Error> {
        let verified =
            self.0.grammar(grammar.name()).ok_or_else(|| Error::usage(format!("no probe declares {grammar:?}")))?;
        Ok(verified.language()?)
    }

    /// What the probes that own `findings` offer for them.
    pub fn repairs(&self, findings: &[Finding], past: &dyn Past) -> Result<Vec<Repair>, Error> {
        let (world, mut repairs) = (&self.0, Vec::new());
        for probe in world.registry.probes() {
            let is_own = |finding: &&Finding| probe.info.rules.iter().any(|rule| rule.id == finding.rule);
            let own: Vec<Finding> = findings.iter().filter(is_own).cloned().collect();
            if own.is_empty() {
                continue;
            }
            let readable = [probe.info.requires, probe.info.repairs_require, &[probe.info.id]].concat();
            self.run(&world.registry.plan(&[], &readable.iter().map(|id| (*id).to_owned()).collect::<Vec<_>>())?)?;
            let cx = probe_sdk::host::context(Arc::new(ProbeHost::new(world.clone(), probe, &readable)));
            let offer = || (probe.repairs)(&cx, &world.config.of(probe).value, &own, past);
            let offered = catch_unwind(AssertUnwindSafe(offer)).unwrap_or_else(|panic| Err(compute::panicked(&*panic)));
            let failed =
                |error: ProbeError| Error::Failed(format!("{} could not work out its repairs: {error}", probe.info.id));
            let fingerprints: BTreeSet<&String> = own.iter().map(|finding| &finding.fingerprint).collect();
            let is_for_own = |repair: &Repair| fingerprints.contains(&repair.finding);
            repairs.extend(offered.map_err(failed)?.into_iter().filter(is_for_own));
        }
        Ok(repairs)
    }

    fn done(&self, id: &str) -> Result<Arc<Finished>, Error> {
        self.0.finished(id).ok_or_else(|| Error::Failed(format!("{id} has not run")))
    }
}
