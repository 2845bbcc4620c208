//! The slice of the probes whose rules probe.toml defines.

use probe_sdk::prelude::*;
use probe_sdk::text;

/// How each rule that probe.toml defines fared.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct RuleTally {
    /// In the order of probe.toml.
    pub rules: Vec<TalliedRule>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TalliedRule {
    pub name: String,
    /// How many files it applies to.
    pub files: usize,
    pub findings: usize,
}

impl RuleTally {
    pub(crate) fn add(&mut self, name: &str, files: usize, findings: usize) {
        self.rules.push(TalliedRule { name: name.to_owned(), files, findings });
    }

    /// The probe's outcome. A rule that applies to no file is likely a typo, and is noted.
    pub(crate) fn into_outcome(self, findings: Vec<Finding>) -> Outcome<Self> {
        if self.rules.is_empty() {
            return Outcome::new(self).skipped("no rules in probe.toml");
        }
        let mut notes = Vec::new();
        for TalliedRule { name, .. } in self.rules.iter().filter(|rule| rule.files == 0) {
            let message = format!("the rule `{name}` applies to no file; check its globs and its language");
            notes.push(Diagnostic::new("idle-rule", message).path("probe.toml"));
        }
        let summary = format!("{}, {}", text::count(self.rules.len(), "rule"), text::count(findings.len(), "finding"));
        Outcome::new(self).summary(summary).findings(findings).notes(notes)
    }
}

/// Checks that a rule's name is one word, so that a comment can name it: `#[garde(custom(rule_name))]`.
pub(crate) fn rule_name(name: &str, _: &()) -> garde::Result {
    let is_word = !name.is_empty()
        && !name.contains("--")
        && name.chars().all(|letter| letter.is_alphanumeric() || "-_./".contains(letter));
    probe_sdk::facts::check(is_word, "a name is one word of letters, digits and single hyphens, such as `no-console`")
}
