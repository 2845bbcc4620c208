//! Reads the parts of a finished probe's result back.

use std::ops::Range;
use std::sync::{Arc, Weak};

use probe_sdk::host::{SWITCHED_OFF, StoredResult};
use probe_sdk::{Digest, ProbeError};

use crate::compute;
use crate::output::sidecar_name;
use crate::record::{Identity, Record};
use crate::registry::Probe;
use crate::run::Run;

/// A part of a result, which may also be the file `output_name` in the output folder. Since the probe finished, another run
/// may have replaced that file and the cache may have been cleared or damaged. Then the probe runs again.
pub(crate) fn object(run: &Arc<Run>, probe: &str, output_name: Option<&str>, digest: Digest) -> Option<Vec<u8>> {
    let cache = run.stores.cache.as_ref();
    let in_output = output_name.and_then(|name| run.stores.output.read(name, digest));
    if let Some(bytes) = in_output.or_else(|| cache?.object(digest)) {
        return Some(bytes);
    }
    let probe = run.inputs.registry.find(probe).ok()?;
    let computed = compute::run(run, probe, Identity::of(probe, &run.inputs.config), None);
    let (_, bytes) = computed.record.objects().zip(computed.objects).find(|(own, _)| *own == digest)?;
    if let Some(cache) = cache.filter(|_| computed.is_cacheable) {
        cache.put_object(digest, &bytes);
    }
    Some(bytes)
}

pub(crate) struct Stored {
    /// The run holds its results, so this must not hold the run.
    run: Weak<Run>,
    id: &'static str,
    is_switched_off: bool,
    sidecar: Digest,
    slice_range: Range<usize>,
    facts: Vec<(String, Digest)>,
}

impl Stored {
    pub(crate) fn new(run: &Arc<Run>, probe: Probe, record: &Record) -> Self {
        Self {
            run: Arc::downgrade(run),
            id: probe.info.id,
            is_switched_off: run.inputs.config.switched_off_by(probe).is_some(),
            sidecar: record.sidecar,
            slice_range: record.slice_range.clone(),
            facts: record.facts.clone(),
        }
    }

    fn read(&self, output_name: Option<&str>, digest: Digest) -> Result<Vec<u8>, ProbeError> {
        let id = self.id;
        let bytes = self.run.upgrade().and_then(|run| object(&run, id, output_name, digest));
        bytes.ok_or_else(|| {
            ProbeError::failed("requirement", format!("the result of {id} changed during the run; run again"))
        })
    }
}

impl StoredResult for Stored {
    fn slice_json(&self) -> Result<Vec<u8>, ProbeError> {
        if self.is_switched_off {
            return Err(ProbeError::failed(SWITCHED_OFF, format!("{} is switched off", self.id)));
        }
        let sidecar = self.read(Some(&sidecar_name(self.id)), self.sidecar)?;
        Ok(sidecar.get(self.slice_range.clone()).unwrap_or_default().to_owned())
    }

    fn facts(&self, kind: &str) -> Result<Option<Vec<u8>>, ProbeError> {
        let found = self.facts.iter().find(|(own, _)| own == kind);
        found.map(|(_, digest)| self.read(None, *digest)).transpose()
    }
}
