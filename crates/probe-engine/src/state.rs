//! How far a run has come.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

use probe_sdk::host::positions::Position;
use probe_sdk::host::{KindData, ProbeResult};
use probe_sdk::{Digest, Select};
use rustc_hash::FxHashMap;

use crate::memory::Memory;
use crate::objects::Blob;
use crate::parsed::{Family, ParsedSources};
use crate::record::{Record, digest_of};
use crate::registry::Probe;
use crate::report::ProbeRun;
use crate::run::Selected;
use crate::trace::Version;
use crate::{Error, Focus, Sidecar, lock};

#[derive(Default)]
pub(crate) struct State {
    finished: Mutex<BTreeMap<&'static str, Arc<Finished>>>,
    kinds: Mutex<BTreeMap<String, Arc<KindData>>>,
    pub(crate) reports: Mutex<Vec<ProbeRun>>,
    /// A mistake in probe.toml that a probe found while it ran.
    pub(crate) wrong_setting: Mutex<Option<Error>>,
    /// The probes that the session has been asked for so far.
    pub(crate) planned: Mutex<BTreeSet<&'static str>>,
    /// The files that the question at hand needs, if it does not need all.
    pub(crate) focus: Mutex<Option<Focus>>,
    /// The probes that have left other files for later.
    pub(crate) deferring: Mutex<BTreeSet<&'static str>>,
    pub(crate) parsed: ParsedSources,
    pub(crate) families: Mutex<BTreeMap<Digest, Arc<Family>>>,
    pub(crate) selections: Memo<Select, Arc<Selected>>,
    /// From the digest of a list of paths to the present digests of those files.
    pub(crate) file_digests: Memo<Digest, Option<Blob>>,
    /// The positions in a probe's result, by the probe and the digest of those positions.
    pub(crate) positions: Memo<(String, Digest), Option<Arc<Vec<Position>>>>,
}

/// Values that are computed once in a run. A thread that wants one which is under way waits for it.
pub(crate) struct Memo<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub(crate) fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let slot = lock(&self.0).entry(key).or_default().clone();
        slot.get_or_init(compute).clone()
    }
}

/// A probe that is done, as its dependants see it.
pub(crate) struct Finished {
    pub(crate) probe: Probe,
    pub(crate) record: Record,
    pub(crate) result: Arc<ProbeResult>,
    /// The sidecar less its slice. It is at hand only if the result was just computed.
    pub(crate) head: Option<Sidecar>,
}

impl State {
    pub(crate) fn finish(&self, finished: Arc<Finished>) {
        lock(&self.finished).insert(finished.probe.info.id, finished);
    }

    /// Lets the probe run again.
    pub(crate) fn forget(&self, probe: &str) {
        let Some(finished) = lock(&self.finished).remove(probe) else { return };
        lock(&self.kinds).retain(|kind, _| finished.probe.info.provides.iter().all(|own| own.name() != kind));
        lock(&self.reports).retain(|report| report.id != probe);
    }

    pub(crate) fn finished(&self, probe: &str) -> Option<Arc<Finished>> {
        lock(&self.finished).get(probe).cloned()
    }

    /// The results of `providers`, which are all those of `kind` and have finished. They are merged once for all readers.
    pub(crate) fn kind<'a>(
        &self,
        kind: &str,
        providers: impl Iterator<Item = &'a str>,
        memory: &Memory,
    ) -> Arc<KindData> {
        let merge = || {
            let finished: Vec<Arc<Finished>> = providers.filter_map(|probe| self.finished(probe)).collect();
            let versions: Vec<Version> = finished.iter().map(|own| own.record.version).collect();
            let results = finished.iter().map(|own| own.result.clone()).collect();
            Arc::new(KindData::new(results, memory.values(format!("kind {kind}"), digest_of(&versions))))
        };
        lock(&self.kinds).entry(kind.to_owned()).or_insert_with(merge).clone()
    }
}
