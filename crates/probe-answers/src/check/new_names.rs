//! Says in a finding about a missing name what that is called now.

use std::collections::BTreeMap;

use probe_sdk::facts::{MISSING_EXPORT, NEW_NAME};
use probe_sdk::{Finding, Repair};

use crate::View;

/// The findings stand without it, so a failure is passed over.
pub(super) fn add(view: &View, findings: &mut [Finding]) {
    let missing: Vec<Finding> = findings.iter().filter(|finding| finding.rule == MISSING_EXPORT.id).cloned().collect();
    if missing.is_empty() {
        return;
    }
    let repairs = view.repairs(&missing).unwrap_or_default();
    let mut best: BTreeMap<&str, (&str, &Repair)> = BTreeMap::new();
    for repair in &repairs {
        if let Some(name) = repair.kind.strip_prefix(NEW_NAME) {
            best.entry(&repair.finding).or_insert((name, repair));
        }
    }
    for finding in findings {
        match best.get(finding.fingerprint.as_str()) {
            Some((name, _)) if finding.message.contains(&format!("`{name}`")) => {}
            Some((name, repair)) if repair.is_safe => finding.message += &format!("; it was renamed to `{name}`"),
            Some((name, _)) => finding.message += &format!("; it may now be `{name}`"),
            None => {}
        }
    }
}
