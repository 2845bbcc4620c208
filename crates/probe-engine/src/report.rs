//! What a run tells its caller, while it goes and when it ends.

use probe_sdk::{Diagnostic, Status};
use serde::Serialize;

/// Hears about a run as it goes, from any thread.
pub trait Observer: Send + Sync {
    /// Work has begun that may take a while: computing a probe, or installing a tool.
    fn started(&self, _task: &str) {}
    fn progressed(&self, _task: &str, _message: &str) {}
    fn finished(&self, _task: &str) {}
    fn warn(&self, _message: &str) {}

    /// Once this is true, no further probe starts and the running programs are ended. What has finished stays cached.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// The observer that hears nothing.
pub struct Quiet;

impl Observer for Quiet {}

/// The content of run.json.
#[derive(Debug, Serialize)]
pub struct RunReport {
    pub probes: Vec<ProbeRun>,
    /// The inner passes.
    pub passes: Vec<ProbeRun>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ProbeRun {
    pub id: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part_of: Option<&'static str>,
    pub status: Status,
    pub cache: CacheUse,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub miss_reason: Option<String>,
    /// The probe did not run: nothing that it reads has changed, or only its place in a file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub carried_over: bool,
    /// What `--verify-cache` found to differ from a fresh computation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_mismatch: Option<String>,
    pub duration_ms: u64,
    pub units: UnitCounts,
    pub summary: String,
    /// Whether the miss came from a change, and not from an empty cache or a probe that could not run.
    #[serde(skip)]
    pub had_cached_result: bool,
    /// The first few diagnostics that kept it from being `ok`.
    #[serde(skip)]
    pub shortfalls: Vec<Diagnostic>,
    /// How many such diagnostics there are.
    #[serde(skip)]
    pub shortfall_count: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CacheUse {
    Hit,
    Miss,
    Off,
}

/// The probe's units of external work if it has any, or else the files it extracted facts from.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct UnitCounts {
    pub computed: usize,
    pub reused: usize,
}

impl RunReport {
    pub(crate) fn new(runs: &[ProbeRun]) -> Self {
        let (passes, probes) = runs.iter().cloned().partition(|run| run.part_of.is_some());
        Self { probes, passes }
    }

    /// Whether the run's answer is yes. With `strict`, anything less than a whole slice is a no.
    pub fn is_success(&self, strict: bool) -> bool {
        let is_enough =
            |status| status != Status::Failed && !(strict && matches!(status, Status::Partial | Status::Unavailable));
        self.probes.iter().chain(&self.passes).all(|probe| is_enough(probe.status) && probe.cache_mismatch.is_none())
    }
}
