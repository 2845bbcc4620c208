use std::collections::BTreeMap;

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
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a sidecar serialises")
    }

    /// The file's text before its `data`.
    pub(crate) fn start_of_file(&self) -> String {
        let head = serde_json::to_string_pretty(self).expect("a sidecar serialises");
        format!("{},\n  \"data\": ", head.strip_suffix("\n}").unwrap_or(&head))
    }
}

pub(crate) const END_OF_FILE: &[u8] = b"\n}\n";

/// A slice as it stands in its file, unless that is as it is.
pub(crate) fn indented(slice: &[u8]) -> Option<String> {
    let value: serde_json::Value =
        serde_json::from_slice(Some(slice).filter(|_| slice.len() <= LARGEST_INDENTED)?).ok()?;
    Some(serde_json::to_string_pretty(&value).ok()?.replace('\n', "\n  "))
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
