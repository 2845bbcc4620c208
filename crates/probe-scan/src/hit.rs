//! A place in the code that a scanner's rule matched, and how it becomes a finding.

use std::collections::BTreeMap;

use crate::Scanned;
use probe_sdk::prelude::*;
use probe_sdk::secrets::{self, Literals};
use probe_sdk::{Excerpt, Hasher, Withheld, text};

/// A shorter string may be in a message by chance, so it is masked only where it stands in quotes or has a digit.
const SHORTEST_SECRET: usize = 10;
const SHORTEST_QUOTED: usize = 4;
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// A match of one of the scanner's own rules. It keeps none of the code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hit {
    name: String,
    message: String,
    severity: Option<Severity>,
    line: u32,
    column: u32,
    /// Of the code without its values. `None` if all of it may be a value.
    checksum: Option<String>,
    /// The place of the code.
    excerpt: Excerpt,
    /// Whether the checksum leaves some of the code out.
    has_values: bool,
}

impl Hit {
    /// A match of the rule `name` on `code`, which starts at a line and a column in characters, both from 1.
    ///
    /// The code identifies the finding across edits, whatever its indentation. Its values may be secrets, so they are
    /// [withheld](Withheld), and masked where the message quotes them.
    pub fn new(name: &str, message: &str, (line, column): (u32, u32), code: &str) -> Self {
        let position = (line.max(1), column.max(1));
        let shape = shape_of(code);
        Self {
            name: name.to_owned(),
            message: without_values_of(code, message),
            severity: None,
            line: position.0,
            column: position.1,
            has_values: shape.as_ref().is_none_or(|shape| *shape != code.split_whitespace().collect::<String>()),
            checksum: shape.map(|shape| format!("{:.8}", Hasher::new().add(shape).finish().to_string())),
            excerpt: Excerpt::new(position, code),
        }
    }

    /// Says that the code is that of whole lines.
    pub(crate) fn of_whole_lines(mut self) -> Self {
        self.excerpt.column = 1;
        self
    }

    /// Also masks what the message quotes from the strings in the rest of the file, as when a rule follows a constant. If
    /// the code is inside a string or a comment, all of it counts as a value.
    pub fn in_file(mut self, content: &str) -> Self {
        let quoted = QUOTES.into_iter().flat_map(|quote| self.message.split(quote).skip(1));
        let words = self.message.split(' ').flat_map(|word| [word, word.trim_matches(['(', ')', ',', '.', ':', ';'])]);
        let is_a_string = |value: &&str| QUOTES.iter().any(|quote| content.contains(&format!("{quote}{value}{quote}")));
        let values = quoted.chain(words).filter(|value| value.len() >= SHORTEST_QUOTED).filter(is_a_string);
        self.message = values.fold(self.message.clone(), without_value);

        let start = text::offset(content, self.excerpt.line, self.excerpt.column);
        if self.checksum.is_some() && start.is_none_or(|start| Literals::of(content).contains(start)) {
            self.checksum = None;
            self.has_values = true;
        }
        self
    }

    /// Replaces the default severity of the probe's rule.
    pub fn severity(self, severity: Severity) -> Self {
        Self { severity: Some(severity), ..self }
    }

    /// The finding of the probe's `rule` in `file`.
    pub fn finding(&self, rule: &Rule, file: &str) -> Finding {
        let Self { name, message, .. } = self;
        let subject = self.checksum.as_ref().map_or_else(|| name.clone(), |checksum| format!("{name} {checksum}"));
        Finding::new(rule, file, format!("{name}: {message}"))
            .line(self.line)
            .column(self.column)
            .name(name)
            .subject(subject)
            .withheld(self.has_values.then(|| Withheld::new(vec![self.excerpt])))
            .severity(self.severity.unwrap_or(rule.severity))
    }
}

/// The code without its values and its white space. Without a call it may be a setting, where any word may be a value.
fn shape_of(code: &str) -> Option<String> {
    let masked = secrets::mask_code(code);
    Some(Literals::of(&masked).removed_from(&masked)).filter(|shape| shape.contains('('))
}

/// The message on one line, without the strings of `code`. In a setting, the words with a digit go too.
fn without_values_of(code: &str, message: &str) -> String {
    let strings = QUOTES.into_iter().flat_map(|quote| code.split(quote).skip(1).step_by(2));
    let words = code.split(|letter: char| !letter.is_alphanumeric() && !"_-+/".contains(letter));
    let is_a_setting = !code.contains('(');
    let words = words.filter(|word| has_a_digit(word) && (is_a_setting || word.contains(['-', '+', '/'])));
    let values = strings.flat_map(text::lines).chain(words).map(str::trim);
    let message = values.fold(message.to_owned(), without_value);
    secrets::mask(&message).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn without_value(message: String, value: &str) -> String {
    if value.len() < SHORTEST_QUOTED {
        return message;
    }
    if value.len() >= SHORTEST_SECRET || has_a_digit(value) {
        return message.replace(value, "***");
    }
    let in_quotes = |message: String, quote: char| {
        message.replace(&format!("{quote}{value}{quote}"), &format!("{quote}***{quote}"))
    };
    QUOTES.into_iter().fold(message, in_quotes)
}

fn has_a_digit(word: &str) -> bool {
    word.contains(|letter: char| letter.is_ascii_digit())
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
        let code = "connect(sha256Address, 'correct horse battery', planted-0-value, 'horse')";
        let hit = Hit::new("rule", &format!("no horse:\n  {code}"), (1, 1), code);
        assert_eq!(hit.message, "no horse: connect(sha256Address, '***', ***, '***')");
        let followed = Hit::new("rule", "sends plain-words to connection.", (2, 1), "send(A)");
        assert_eq!(followed.in_file("const A = 'plain-words';\nsend(A)").message, "sends *** to connection.");
    }

    #[test]
    fn a_subject_depends_on_the_code_and_not_on_its_values() {
        let rule = Rule::new("sast", Severity::Error, "");
        let found = |before: &str, code: &str| {
            let hit = Hit::new("rule", "", (1, before.len() as u32 + 1), code);
            let finding = hit.in_file(&format!("{before}{code}")).finding(&rule, "a");
            (finding.subject, finding.withheld.is_some())
        };
        assert_eq!(found("", "open(a, 'one', 1234)"), found("", "open(a,\n  'two', 5678)"));
        assert_ne!(found("", "open(a, 'one')"), found("", "open(b, 'one')"));
        assert!(found("", "open('one')").1 && !found("", "open(a)").1);
        assert_eq!([found("", "db: one"), found("a = '", "o(n)e")], [("rule".into(), true), ("rule".into(), true)]);
    }
}
