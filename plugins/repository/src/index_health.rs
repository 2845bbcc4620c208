//! `index-health`: whether each of the other probes' sidecars can be trusted.

pub mod slice;

use probe_sdk::prelude::*;

use crate::index_health::slice::IndexHealthReport;

pub struct IndexHealthProbe;

register!(IndexHealthProbe);

impl Probe for IndexHealthProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new(IndexHealthReport::ID, "b", "Whether each of the other sidecars is fresh, and if not, why")
            .runs_last();
    type Config = NoConfig;
    type Slice = IndexHealthReport;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<IndexHealthReport>, ProbeError> {
        let mut report = IndexHealthReport::default();
        report.indices = cx.index_health()?;
        let stale: Vec<&str> =
            report.indices.iter().filter(|index| index.reason.is_some()).map(|index| &*index.probe).collect();
        let fresh = format!("{} of {} fresh", report.indices.len() - stale.len(), report.indices.len());
        let summary = if stale.is_empty() { fresh } else { format!("{fresh}; stale: {}", stale.join(", ")) };
        Ok(Outcome::new(report).summary(summary))
    }
}
