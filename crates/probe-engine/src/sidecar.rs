use std::collections::BTreeMap;
use std::ops::Range;

use probe_sdk::{Confidence, Diagnostic, Finding, Hasher, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A larger slice is written on one line: it is for programs, and indenting it would double it.
const LARGEST_INDENTED: usize = 64 << 10;

/// The result of one probe. The same content and tools give the same bytes, in any folder.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Sidecar {
    /// The probe's id.
    pub probe: String,
    pub layer: String,
    /// The version of the shape of `data`.
    pub schema_version: u32,
    pub status: Status,
    pub confidence: Confidence,
    /// The BLAKE3 of everything the result depends on.
    pub key: String,
    /// The versions of the tools and grammars that made it.
    pub tools: BTreeMap<String, String>,
    pub diagnostics: Vec<Diagnostic>,
    pub findings: Vec<Finding>,
}

impl Sidecar {
    /// The file's bytes, with `slice` as its `data`, and where in them the slice stands.
    pub(crate) fn render(&self, slice: Vec<u8>) -> (Vec<u8>, Range<usize>) {
        let indent = || {
            let value: serde_json::Value = serde_json::from_slice(&slice).ok()?;
            Some(serde_json::to_string_pretty(&value).ok()?.replace('\n', "\n  ").into_bytes())
        };
        let mut bytes = (slice.len() <= LARGEST_INDENTED).then(indent).flatten().unwrap_or(slice);
        let head = serde_json::to_string_pretty(self).expect("a sidecar serialises");
        let head = format!("{},\n  \"data\": ", head.strip_suffix("\n}").unwrap_or(&head));
        let range = head.len()..head.len() + bytes.len();
        // In place, since a second copy of a large slice would be most of the run's memory.
        bytes.splice(..0, head.bytes());
        bytes.extend_from_slice(b"\n}\n");
        (bytes, range)
    }
}

/// Sorts findings by rank and position, and gives each its fingerprint, which leaves out lines and messages.
pub fn fingerprint(findings: &mut [Finding]) {
    findings.sort_by(|a, b| {
        (a.rank, &a.path, a.line, a.column, &a.rule, &a.subject)
            .cmp(&(b.rank, &b.path, b.line, b.column, &b.rule, &b.subject))
    });
    let mut earlier: BTreeMap<_, u32> = BTreeMap::new();
    for finding in findings {
        let identity = Hasher::new()
            .add(&finding.rule)
            .add(finding.owner.as_ref().unwrap_or(&finding.path))
            .add(&finding.subject)
            .finish();
        let count = earlier.entry(identity).or_default();
        let digest = Hasher::new().add(identity).add(count.to_le_bytes()).finish();
        finding.fingerprint = format!("v1:{:.32}", digest.to_string());
        *count += 1;
    }
}
