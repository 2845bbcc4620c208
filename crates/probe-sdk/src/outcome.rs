use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::{Fact, Kind};
use crate::host::{AnyValue, Remark, Report, Setting};
use crate::{BlindSpot, BlindSpotKind, Finding, ReadError};

/// A slice, and everything else that a probe has to say.
#[derive(Debug)]
pub struct Outcome<S> {
    pub(crate) slice: S,
    pub(crate) facts: Vec<(Kind, AnyValue)>,
    pub(crate) report: Report,
}

impl<S> Outcome<S> {
    /// A complete result with high confidence.
    pub fn new(slice: S) -> Self {
        Self { slice, facts: Vec::new(), report: Report::default() }
    }

    /// Hands over facts of a kind that the probe [`provides`](crate::ProbeInfo::provides). A slice that is itself of that
    /// kind needs no such call.
    pub fn provide<F: Fact>(mut self, facts: F) -> Self {
        self.facts.push((F::KIND, Arc::new(facts)));
        self
    }

    /// One line of result for the table that `probe run` prints.
    pub fn summary(mut self, summary: impl Into<String>) -> Self {
        self.report.summary = summary.into();
        self
    }

    /// Adds findings.
    pub fn findings(mut self, findings: impl IntoIterator<Item = Finding>) -> Self {
        self.report.findings.extend(findings);
        self
    }

    /// Adds diagnostics that leave the slice complete.
    pub fn notes(self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        self.remarks(Remark::Note, diagnostics)
    }

    /// Adds what the probe could not see and would miss again, such as a file over a size limit.
    /// The slice is `partial`, and is cached.
    pub fn gaps(self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        self.remarks(Remark::Gap, diagnostics)
    }

    /// Adds what this run left out and another might not, such as another shard's work. The slice
    /// is `partial`, and is not cached.
    pub fn omissions(self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        self.remarks(Remark::Omission, diagnostics)
    }

    /// Adds parts of the work that failed. The slice is `partial`, is not cached, and its index
    /// health is `indexer_error`.
    pub fn errors(self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        self.remarks(Remark::Error, diagnostics)
    }

    /// Says that the probe does not apply to this repository, and why. Probes that require it still
    /// run, on the slice given.
    pub fn skipped(mut self, reason: impl Into<String>) -> Self {
        self.report.skipped = true;
        self.summary(reason)
    }

    /// Lowers the confidence. Without this it is high, or medium for a `partial` slice.
    pub fn confidence(mut self, confidence: Confidence) -> Self {
        self.report.confidence = self.report.confidence.min(confidence);
        self
    }

    /// Leaves a file in the artifacts folder. Its name must be declared in the probe's
    /// [`ProbeInfo`](crate::ProbeInfo).
    pub fn artifact(mut self, name: &'static str, bytes: Vec<u8>) -> Self {
        self.report.artifacts.push((name, bytes));
        self
    }

    fn remarks(mut self, remark: Remark, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        self.report.diagnostics.extend(diagnostics.into_iter().map(|diagnostic| (remark, diagnostic)));
        self
    }
}

/// How a probe ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// The slice is complete.
    Ok,
    /// The slice lacks something; the diagnostics say what.
    Partial,
    /// The probe does not apply to this repository.
    Skipped,
    /// A tool that the probe needs is missing.
    Unavailable,
    /// There is no slice.
    Failed,
}

/// How far a slice can be trusted.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Confidence {
    /// Much may be missing or wrong.
    Low,
    /// Something known is missing.
    Medium,
    /// Nothing is known to be missing.
    #[default]
    High,
}

/// Trouble with the probing itself. For something wrong with the repository, see [`Finding`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The kind of trouble, as `PROBE.CODE`.
    pub code: String,
    /// The cause and, where there is one, the remedy.
    pub message: String,
    /// The file it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The line in that file, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Set if it is about something that was not seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blind_spot: Option<BlindSpot>,
}

impl Diagnostic {
    /// A diagnostic with a short `code` such as `file-too-large`. The engine puts the probe's id
    /// before it.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), path: None, line: None, blind_spot: None }
    }

    /// Names the file it is about.
    pub fn path(self, path: impl Into<String>) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    /// Names the line it is about.
    pub fn line(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Makes it a blind spot. A gap, an omission or an error is one anyway, by default of the kind `Other`.
    pub fn blind(mut self, kind: BlindSpotKind) -> Self {
        self.blind_spot.get_or_insert(BlindSpot { kind, scope: Vec::new() }).kind = kind;
        self
    }

    /// Makes it a blind spot, and sets its [`scope`](BlindSpot#structfield.scope).
    pub fn scope(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let root_as_dot = |path: String| if path.is_empty() { ".".to_owned() } else { path };
        let mut scope: Vec<String> = paths.into_iter().map(Into::into).map(root_as_dot).collect();
        scope.sort();
        scope.dedup();
        let kind = self.blind_kind().unwrap_or(BlindSpotKind::Other);
        Self { blind_spot: Some(BlindSpot { kind, scope }), ..self }
    }

    /// Whether it stands for all that a probe would have found, were it not switched off.
    pub fn is_switched_off(&self) -> bool {
        self.code.rsplit('.').next() == Some(crate::host::SWITCHED_OFF)
    }

    /// The kind of its blind spot, if it is one.
    pub fn blind_kind(&self) -> Option<BlindSpotKind> {
        self.blind_spot.as_ref().map(|spot| spot.kind)
    }
}

impl From<ReadError> for Diagnostic {
    fn from(error: ReadError) -> Self {
        let code = if error.is_too_large() { "file-too-large" } else { "unreadable-file" };
        Self::new(code, error.cause()).path(error.path()).blind(error.fault.kind())
    }
}

/// Why a probe has no slice. It is never cached.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}", self.diagnostic.message)]
pub struct ProbeError {
    status: Status,
    diagnostic: Box<Diagnostic>,
    pub(crate) setting: Option<Box<Setting>>,
}

impl ProbeError {
    /// A setting is wrong in a way that only running shows: the command exits with 2, and points into
    /// probe.toml. `key` is as in `rules[2].query`, and `offset` counts bytes into a string value.
    pub fn setting(key: &str, offset: Option<usize>, message: impl Into<String>) -> Self {
        let setting = Some(Box::new(Setting { key: key.to_owned(), offset, names_a_missing_file: false }));
        Self { setting, ..Self::failed("invalid-config", message) }
    }

    /// Like [`setting`](Self::setting), for one that names a file that is not there. A commit may be older than the file,
    /// so on a commit the probe is skipped instead.
    pub fn missing_file(key: &str, message: impl Into<String>) -> Self {
        let setting = Some(Box::new(Setting { key: key.to_owned(), offset: None, names_a_missing_file: true }));
        Self { setting, ..Self::failed("invalid-config", message) }
    }

    /// The probe went wrong: its sidecar is `failed`.
    pub fn failed(code: &str, message: impl Into<String>) -> Self {
        Diagnostic::new(code, message).into()
    }

    /// Something that the probe needs is not installed: its sidecar is `unavailable`.
    pub fn unavailable(code: &str, message: impl Into<String>) -> Self {
        Self { status: Status::Unavailable, ..Self::failed(code, message) }
    }

    /// [`Status::Failed`] or [`Status::Unavailable`].
    pub fn status(&self) -> Status {
        self.status
    }

    /// What the sidecar will say.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostic
    }
}

impl From<ReadError> for ProbeError {
    fn from(error: ReadError) -> Self {
        Diagnostic::from(error).into()
    }
}

impl From<Diagnostic> for ProbeError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { status: Status::Failed, diagnostic: Box::new(diagnostic), setting: None }
    }
}
