//! Reads the parts of a finished probe's result back.

use std::sync::{Arc, Weak};

use probe_sdk::ProbeError;
use probe_sdk::host::{ProbeResult, SWITCHED_OFF, StoredFacts, StoredResult};

use crate::objects::Blob;
use crate::record::{FactsOfKind, Identity, Record};
use crate::registry::Probe;
use crate::run::Run;
use crate::state::Finished;
use crate::{Error, Sidecar, compute};

/// Since the probe finished, its objects may have been cleared or damaged. Then the probe runs again.
fn object(run: &Arc<Run>, probe: Probe, blob: &Blob) -> Result<Arc<Vec<u8>>, ProbeError> {
    let compute_again = || {
        let computed = compute::run(run, probe, Identity::of(probe, &run.inputs.config), None);
        let bytes = run.stores.object(blob)?;
        if let Some(cache) = run.stores.cache.as_ref().filter(|_| computed.is_cacheable) {
            run.stores.cache_result(cache, probe, &computed.record, true);
        }
        run.stores.keep_objects(&computed.record);
        Some(bytes)
    };
    run.stores.object(blob).or_else(compute_again).ok_or_else(|| lost(probe))
}

fn lost(probe: Probe) -> ProbeError {
    ProbeError::failed("requirement", format!("the result of {} changed during the run; run again", probe.info.id))
}

/// The sidecar less its slice.
pub(crate) fn head(run: &Arc<Run>, finished: &Finished) -> Result<Sidecar, Error> {
    let Finished { probe, record, .. } = finished;
    let mut head = match &finished.head {
        Some(head) => head.clone(),
        None => {
            let bytes = object(run, probe, &record.head).map_err(|error| Error::Failed(error.to_string()))?;
            serde_json::from_slice(&bytes).map_err(|_| Error::Failed(lost(probe).to_string()))?
        }
    };
    head.key = record.name_and_key().1.to_string();
    Ok(head)
}

/// `stored` is the record's slice.
pub(crate) fn slice_json(
    run: &Arc<Run>,
    probe: Probe,
    stored: Option<&Blob>,
    result: &ProbeResult,
) -> Result<Arc<Vec<u8>>, ProbeError> {
    match stored {
        Some(blob) => object(run, probe, blob),
        None => (probe.slice_json)(result).map(Arc::new),
    }
}

pub(crate) struct Stored {
    /// The run holds its results, so this must not hold the run.
    run: Weak<Run>,
    probe: Probe,
    slice: Option<Blob>,
    facts: Vec<FactsOfKind>,
}

impl Stored {
    pub(crate) fn new(run: &Arc<Run>, probe: Probe, record: &Record) -> Self {
        Self { run: Arc::downgrade(run), probe, slice: record.slice.clone(), facts: record.facts.clone() }
    }

    fn run(&self) -> Result<Arc<Run>, ProbeError> {
        self.run.upgrade().ok_or_else(|| lost(self.probe))
    }
}

impl StoredResult for Stored {
    fn slice_json(&self, result: &ProbeResult) -> Result<Arc<Vec<u8>>, ProbeError> {
        let run = self.run()?;
        if run.inputs.config.switched_off_by(self.probe).is_some() {
            return Err(ProbeError::failed(SWITCHED_OFF, format!("{} is switched off", self.probe.info.id)));
        }
        slice_json(&run, self.probe, self.slice.as_ref(), result)
    }

    fn facts(&self, kind: &str) -> Result<Option<StoredFacts>, ProbeError> {
        let Some(own) = self.facts.iter().find(|own| own.kind == kind) else { return Ok(None) };
        let read = |blob| object(&self.run()?, self.probe, blob);
        Ok(Some(StoredFacts { shape: read(&own.shape)?, positions: read(&own.positions)? }))
    }
}
