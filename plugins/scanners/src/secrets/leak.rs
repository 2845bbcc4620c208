//! An entry of gitleaks' report, and what is kept of it.

use probe_sdk::facts::Secret;
use probe_sdk::prelude::*;
use probe_sdk::text::{self, Positions};
use probe_sdk::{Excerpt, Withheld};

use super::SECRET;

/// One entry of gitleaks' JSON report.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Reported {
    pub(super) file: String,
    /// 0 for a rule about a file's path.
    pub(super) start_line: usize,
    #[serde(default)]
    pub(super) end_line: usize,
    #[serde(rename = "RuleID")]
    pub(super) rule: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    secret: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Leak {
    rule: String,
    description: String,
    withheld: Withheld,
    pub(super) parts: Vec<Secret>,
}

impl Leak {
    /// `reported` are the entries of the file with this content.
    pub(super) fn all(reported: &[Reported], content: &str) -> Vec<Self> {
        let mut offset = 0;
        let mut lines = Vec::new();
        for line in content.split('\n') {
            lines.push((offset, line));
            offset += line.len() + 1;
        }
        reported.iter().map(|reported| Self::new(reported, content, &lines)).collect()
    }

    /// gitleaks' columns are those of the whole match, and off by one on most lines, so the value is looked for. `lines`
    /// are those that it counts, each with its offset.
    fn new(reported: &Reported, content: &str, lines: &[(usize, &str)]) -> Self {
        let count = reported.end_line.saturating_sub(reported.start_line) + usize::from(reported.start_line > 0);
        let own_lines = lines.iter().skip(reported.start_line.saturating_sub(1)).take(count);
        let wanted: Vec<&str> = text::lines(&reported.secret).map(str::trim).filter(|part| !part.is_empty()).collect();
        let mut positions = Positions::new(content);
        let mut withheld = Withheld::default();
        let mut parts = Vec::new();
        let mut found = String::new();
        for (offset, line) in own_lines.filter(|(_, line)| !line.trim().is_empty()) {
            // A value that gitleaks decoded is not in the text, so its whole line counts as the secret.
            let on_the_line = wanted.iter().copied().filter(|part| line.contains(part));
            let value = on_the_line.max_by_key(|part| part.len()).unwrap_or(line.trim());
            let start = line.find(value).unwrap_or_default();
            let position = positions.at(offset + start);
            withheld.excerpts.push(Excerpt::new(position, value));
            parts.push(Secret::new(&reported.file, position.0, line, start..start + value.len()));
            found += value;
        }
        withheld.is_encoded = found != wanted.concat();
        let description = wanted.iter().fold(reported.description.clone(), |text, part| text.replace(part, "***"));
        Self { rule: reported.rule.clone(), description, withheld, parts }
    }

    pub(super) fn finding(&self, file: &str) -> Finding {
        let Self { rule, description, withheld, .. } = self;
        let finding = Finding::new(&SECRET, file, format!("{rule}: {description}"));
        let finding = finding.name(rule).subject(rule).withheld(Some(withheld.clone()));
        match withheld.excerpts.first() {
            Some(first) => finding.line(first.line).column(first.column),
            None => finding,
        }
    }
}
