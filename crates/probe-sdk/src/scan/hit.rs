//! A place in the code that a scanner's rule matched, and how it becomes a finding.

use std::collections::BTreeMap;

use super::Scanned;
use crate::prelude::*;
use crate::{Hasher, secrets, text};

/// Scanners take no shorter string for a secret.
const SHORTEST_SECRET: usize = 10;

/// A match of one of the scanner's own rules. It keeps none of the code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hit {
    name: String,
    message: String,
    severity: Option<Severity>,
    line: u32,
    column: u32,
    checksum: String,
}

impl Hit {
    /// A match of the rule `name` on `code`, which starts at a line and a column in characters, both from 1.
    ///
    /// The code identifies the finding across edits, whatever its indentation. Where the message quotes a value from it
    /// that could be a secret, that is masked.
    pub fn new(name: &str, message: &str, (line, column): (u32, u32), code: &str) -> Self {
        let mut hasher = Hasher::new();
        hasher.add(code.split_whitespace().collect::<String>());
        Self {
            name: name.to_owned(),
            message: without_values_of(code, message),
            severity: None,
            line: line.max(1),
            column: column.max(1),
            checksum: format!("{:.8}", hasher.finish().to_string()),
        }
    }

    /// Also masks what the message quotes from the strings in the rest of the file, as when a rule follows a constant.
    pub fn in_file(self, content: &str) -> Self {
        let quoted = ['"', '\'', '`'].into_iter().flat_map(|quote| self.message.split(quote).skip(1));
        let words = self.message.split(' ').flat_map(|word| [word, word.trim_matches(['(', ')', ',', '.', ':', ';'])]);
        let is_a_string =
            |value: &&str| ["\"", "'", "`"].iter().any(|quote| content.contains(&[quote, *value, quote].concat()));
        let values = quoted.chain(words).filter(|value| value.len() >= SHORTEST_SECRET).filter(is_a_string);
        Self { message: values.fold(self.message.clone(), |message, value| message.replace(value, "***")), ..self }
    }

    /// Replaces the default severity of the probe's rule.
    pub fn severity(self, severity: Severity) -> Self {
        Self { severity: Some(severity), ..self }
    }

    /// The finding of the probe's `rule` in `file`.
    pub fn finding(&self, rule: &Rule, file: &str) -> Finding {
        let Self { name, message, checksum, .. } = self;
        let finding = Finding::new(rule, file, format!("{name}: {message}")).line(self.line).column(self.column);
        finding.name(name).subject(format!("{name} {checksum}")).severity(self.severity.unwrap_or(rule.severity))
    }
}

/// The message on one line, without the long strings of `code` and its long words with a digit.
fn without_values_of(code: &str, message: &str) -> String {
    let strings = ['"', '\'', '`'].into_iter().flat_map(|quote| code.split(quote).skip(1).step_by(2));
    let words = code.split(|letter: char| !letter.is_alphanumeric() && !"_-+/".contains(letter));
    let words = words.filter(|word| word.contains(|letter: char| letter.is_ascii_digit()));
    let values =
        strings.flat_map(text::lines).chain(words).map(str::trim).filter(|value| value.len() >= SHORTEST_SECRET);
    let message = values.fold(message.to_owned(), |message, value| message.replace(value, "***"));
    secrets::mask(&message).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What a scanner was given, and how often each of its rules matched.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
#[non_exhaustive]
pub struct Coverage {
    /// How many files it was given. Its own ignore files may leave some of them out.
    pub files: usize,
    /// The number of findings of each of its rules that has any.
    pub by_rule: BTreeMap<String, usize>,
}

impl Coverage {
    /// Counts `findings`, which come from `files` files, by their names.
    pub fn new(files: usize, findings: &[Finding]) -> Self {
        let mut by_rule = BTreeMap::new();
        findings
            .iter()
            .filter_map(|finding| finding.name.clone())
            .for_each(|name| *by_rule.entry(name).or_default() += 1);
        Self { files, by_rule }
    }

    /// One line for [`Outcome::summary`].
    pub fn summary(&self) -> String {
        format!("{} in {}", text::count(self.by_rule.values().sum(), "finding"), text::count(self.files, "file"))
    }
}

impl Scanned<Hit> {
    /// The whole outcome of a probe that reports each hit as a finding of `rule`.
    pub fn findings(&self, rule: &Rule) -> Outcome<Coverage> {
        let findings: Vec<Finding> = self.items.iter().map(|(file, hit)| hit.finding(rule, file)).collect();
        let coverage = Coverage::new(self.files, &findings);
        let summary = coverage.summary();
        self.outcome(coverage).summary(summary).findings(findings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_keeps_names_and_loses_values() {
        let code = "connect(databaseAddress, 'correct horse battery', planted-0-value, 'utf-8')";
        let hit = Hit::new("rule", &format!("do not\n  {code}"), (1, 1), code);
        assert_eq!(hit.message, "do not connect(databaseAddress, '***', ***, 'utf-8')");
        let followed = Hit::new("rule", "sends plain-words to connection.", (2, 1), "send(A)");
        assert_eq!(followed.in_file("const A = 'plain-words';\nsend(A)").message, "sends *** to connection.");
        assert_eq!(hit.checksum, Hit::new("rule", "", (9, 9), &code.replace(", ", ",\n  ")).checksum);
    }
}
