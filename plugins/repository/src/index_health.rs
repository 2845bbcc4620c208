//! `index-health`: whether each of the other probes' sidecars can be trusted.

use probe_sdk::facts::check;
use probe_sdk::prelude::*;
use probe_sdk::{Freshness, IndexHealth};

/// Whether each probe's sidecar can be trusted.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
pub struct IndexHealthReport {
    /// Sorted by probe.
    #[garde(inner(custom(has_its_reason)))]
    pub indices: Vec<IndexHealth>,
}

fn has_its_reason(index: &IndexHealth, _: &()) -> garde::Result {
    check(index.reason.is_some() == (index.freshness == Freshness::Stale), "exactly the stale have a reason")
}

pub struct IndexHealthProbe;

register!(IndexHealthProbe);

impl Probe for IndexHealthProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new("index-health", "b", "Whether each of the other sidecars is fresh, and if not, why").runs_last();
    type Config = NoConfig;
    type Slice = IndexHealthReport;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<IndexHealthReport>, ProbeError> {
        let indices = cx.index_health()?;
        let stale: Vec<&str> =
            indices.iter().filter(|index| index.reason.is_some()).map(|index| &*index.probe).collect();
        let fresh = format!("{} of {} fresh", indices.len() - stale.len(), indices.len());
        let summary = if stale.is_empty() { fresh } else { format!("{fresh}; stale: {}", stale.join(", ")) };
        Ok(Outcome::new(IndexHealthReport { indices }).summary(summary))
    }
}
