//! What the sidecar holds.

use probe_sdk::prelude::*;
use probe_sdk::{Freshness, IndexHealth};

/// Whether each probe's sidecar can be trusted.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
pub struct IndexHealthReport {
    /// Sorted by probe.
    #[garde(inner(custom(has_its_reason)))]
    pub indices: Vec<IndexHealth>,
}

impl IndexHealthReport {
    pub const ID: &str = "index-health";
}

fn has_its_reason(index: &IndexHealth, _: &()) -> garde::Result {
    probe_sdk::facts::check(
        index.reason.is_some() == (index.freshness == Freshness::Stale),
        "exactly the stale have a reason",
    )
}
