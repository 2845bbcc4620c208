use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Whether one probe's sidecar describes the repository as it is now.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct IndexHealth {
    /// The probe's id.
    pub probe: String,
    /// The verdict.
    pub freshness: Freshness,
    /// Why it is stale.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<StaleReason>,
}

impl IndexHealth {
    /// Stale if there is a reason, else fresh.
    pub fn new(probe: impl Into<String>, reason: Option<StaleReason>) -> Self {
        let freshness = if reason.is_some() { Freshness::Stale } else { Freshness::Fresh };
        Self { probe: probe.into(), freshness, reason }
    }
}

/// The verdict on an index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Freshness {
    /// It is complete, and all its inputs are unchanged.
    Fresh,
    /// It should not be trusted as it is.
    Stale,
}

/// Why an index is stale.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StaleReason {
    /// The first reason that applies.
    pub kind: StaleKind,
    /// The same, for a person.
    pub message: String,
    /// The files that changed or are not covered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// True for a gap that running again cannot close.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub permanent: bool,
    /// How many commits HEAD has that the indexed commit lacked. Only `probe status` reports it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commits_behind: Option<u32>,
}

impl StaleReason {
    /// A reason that names no files.
    pub fn new(kind: StaleKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), paths: Vec::new(), permanent: false, commits_behind: None }
    }
}

/// The reasons for staleness, in the order in which they are tested.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StaleKind {
    /// There is no index: the probe has not run, its tool is missing, or its files were deleted.
    Missing,
    /// The probe failed, in whole or in part.
    IndexerError,
    /// The sidecar or an artifact was altered.
    DigestMismatch,
    /// A tool, a grammar or the probe's own code changed.
    ToolChanged,
    /// Files or settings that it read changed.
    InputsChanged,
    /// It is up to date, but does not cover every file.
    CoverageGap,
}
