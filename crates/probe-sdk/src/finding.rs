use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Withheld;

/// A kind of finding. A probe declares its rules, so the engine knows which probes to run for each. Several may declare one.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Rule {
    /// Lowercase letters, digits and hyphens.
    pub id: &'static str,
    /// The severity of its findings.
    pub severity: Severity,
    /// One line that says what is wrong when it fires.
    pub description: &'static str,
    /// It is off until probe.toml gives it a severity, or `--rule` names it.
    pub is_opt_in: bool,
}

impl Rule {
    /// Declares a rule.
    pub const fn new(id: &'static str, severity: Severity, description: &'static str) -> Self {
        Self { id, severity, description, is_opt_in: false }
    }

    /// Sets [`is_opt_in`](#structfield.is_opt_in).
    pub const fn opt_in(self) -> Self {
        Self { is_opt_in: true, ..self }
    }
}

/// How much a finding matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing.
    Info,
    /// Probably wrong.
    Warning,
    /// Wrong.
    Error,
}

/// Something wrong with the repository. For trouble with the probing itself, see
/// [`Diagnostic`](crate::Diagnostic).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The id of its rule.
    pub rule: String,
    /// Where the rule stands for many that the user defines, the name of the one that fired. A comment can silence it by that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong, for a person.
    pub message: String,
    /// The file it is about.
    pub path: String,
    /// The line, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The column in characters, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// What in the file it is about, such as a specifier or a dependency's name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub subject: String,
    /// The code that tells it from others of the same subject, if that may be a secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withheld: Option<Box<Withheld>>,
    /// The file that is at fault, where `path` is only the first of the places that show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// Among findings of one severity, those of a lower rank come first.
    #[serde(default, skip_serializing_if = "crate::facts::is_default")]
    pub rank: u32,
    /// Identifies it across edits. The engine derives it from the rule, the owner or else the path, and the subject.
    pub fingerprint: String,
    /// For a cycle, its edges. It is new only if it has an edge that the accepted findings of its rule lack.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edges: Vec<CycleEdge>,
}

/// One edge of a cycle.
#[derive(
    Debug,
    Clone,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    borsh::BorshSerialize,
    borsh::BorshDeserialize,
)]
#[non_exhaustive]
pub struct CycleEdge {
    /// The file that depends.
    pub from: String,
    /// The file that it depends on.
    pub to: String,
    /// Where `from` says so.
    pub line: u32,
}

impl CycleEdge {
    /// An edge from the file `from`, on its line `line`, to the file `to`.
    pub fn new(from: impl Into<String>, to: impl Into<String>, line: u32) -> Self {
        Self { from: from.into(), to: to.into(), line }
    }
}

impl Finding {
    /// A finding of `rule` in the file `path`.
    pub fn new(rule: &Rule, path: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            rule: rule.id.to_owned(),
            name: None,
            severity: rule.severity,
            message: message.into(),
            path: path.into(),
            line: None,
            column: None,
            subject: String::new(),
            withheld: None,
            owner: None,
            rank: 0,
            fingerprint: String::new(),
            edges: Vec::new(),
        }
    }

    /// Places it on a line.
    pub fn line(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Places it on a column of its line.
    pub fn column(self, column: u32) -> Self {
        Self { column: Some(column), ..self }
    }

    /// Replaces its rule's default severity.
    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// Sets [`name`](#structfield.name).
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets [`withheld`](#structfield.withheld).
    pub fn withheld(self, withheld: Option<Withheld>) -> Self {
        Self { withheld: withheld.map(Box::new), ..self }
    }

    /// Sets [`owner`](#structfield.owner).
    pub fn owner(self, owner: impl Into<String>) -> Self {
        Self { owner: Some(owner.into()), ..self }
    }

    /// Sets [`rank`](#structfield.rank).
    pub fn rank(self, rank: u32) -> Self {
        Self { rank, ..self }
    }

    /// Sets [`edges`](#structfield.edges).
    pub fn edges(self, edges: Vec<CycleEdge>) -> Self {
        Self { edges, ..self }
    }

    /// Tells it from the rule's other findings in the same file. Findings with the same subject are
    /// told apart by their order.
    pub fn subject(self, subject: impl Into<String>) -> Self {
        Self { subject: subject.into(), ..self }
    }
}
