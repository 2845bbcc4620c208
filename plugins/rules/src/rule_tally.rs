use probe_sdk::prelude::*;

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
    pub fn add(&mut self, name: &str, files: usize, findings: usize) {
        self.rules.push(TalliedRule { name: name.to_owned(), files, findings });
    }

    /// The probe's outcome. A rule that applies to no file is likely a typo, and is noted.
    pub fn into_outcome(self, findings: Vec<Finding>) -> Outcome<Self> {
        let note = |rule: &TalliedRule| {
            Diagnostic::new(
                "idle-rule",
                format!("the rule `{}` applies to no file; check its globs and its language", rule.name),
            )
            .path("probe.toml")
        };
        let notes: Vec<Diagnostic> = self.rules.iter().filter(|rule| rule.files == 0).map(note).collect();
        let counts = [(self.rules.len(), "rule"), (findings.len(), "finding")];
        let summary = counts.map(|(count, noun)| probe_sdk::text::count(count, noun)).join(", ");
        let is_idle = self.rules.is_empty();
        let outcome = Outcome::new(self).findings(findings).notes(notes);
        if is_idle { outcome.skipped("no rules in probe.toml") } else { outcome.summary(summary) }
    }
}

/// Checks that a rule's name is one word, so that a comment can name it: `#[garde(custom(rule_name))]`.
pub fn rule_name(name: &str, _: &()) -> garde::Result {
    let is_word = !name.is_empty()
        && !name.contains("--")
        && name.chars().all(|letter| letter.is_alphanumeric() || "-_./".contains(letter));
    probe_sdk::facts::check(is_word, "a name is one word of letters, digits and single hyphens, such as `no-console`")
}
