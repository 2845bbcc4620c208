//! How far a run has come.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock};

use probe_sdk::Digest;
use probe_sdk::host::{KindData, ProbeResult};

use crate::parsed::{ParsedSources, SharedFacts};
use crate::record::Record;
use crate::report::ProbeRun;
use crate::{Error, Sidecar, lock};

#[derive(Default)]
pub(crate) struct State {
    finished: Mutex<BTreeMap<&'static str, Arc<Finished>>>,
    kinds: Mutex<BTreeMap<String, Arc<KindData>>>,
    pub(crate) reports: Mutex<Vec<ProbeRun>>,
    /// A mistake in probe.toml that a probe found while it ran.
    pub(crate) wrong_setting: Mutex<Option<Error>>,
    /// The probes that the session has been asked for so far.
    pub(crate) planned: Mutex<BTreeSet<&'static str>>,
    pub(crate) parsed: ParsedSources,
    shared_facts: Mutex<BTreeMap<Digest, Arc<SharedFacts>>>,
}

/// A probe that is done, as its dependants see it.
pub(crate) struct Finished {
    pub(crate) record: Record,
    pub(crate) result: Arc<ProbeResult>,
    /// The sidecar less its slice. That of a cached result is read when it is first asked for.
    pub(crate) head: OnceLock<Sidecar>,
}

impl State {
    pub(crate) fn shared_facts(&self, family: Digest) -> Arc<SharedFacts> {
        lock(&self.shared_facts).entry(family).or_default().clone()
    }

    pub(crate) fn finish(&self, probe: &'static str, finished: Finished) {
        lock(&self.finished).insert(probe, Arc::new(finished));
    }

    pub(crate) fn finished(&self, probe: &str) -> Option<Arc<Finished>> {
        lock(&self.finished).get(probe).cloned()
    }

    /// The results of `providers`, which are all those of `kind` and have finished. They are merged once for all readers.
    pub(crate) fn kind<'a>(&self, kind: &str, providers: impl Iterator<Item = &'a str>) -> Arc<KindData> {
        let results = || providers.filter_map(|probe| Some(self.finished(probe)?.result.clone())).collect();
        lock(&self.kinds).entry(kind.to_owned()).or_insert_with(|| Arc::new(KindData::new(results()))).clone()
    }
}
