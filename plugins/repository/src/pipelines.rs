//! The pipelines of GitHub Actions and GitLab CI, in one model.
//!
//! It holds what the files say, credentials included. So it is never cached, and what goes into a slice must be [redacted](redact).

pub(crate) mod github;
pub(crate) mod gitlab;

use std::collections::{BTreeMap, BTreeSet};

use probe_formats::yaml::{self, Duplicates};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, secrets};
use regex_lite::Regex;
use serde_json::Value;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Pipeline {
    pub(crate) name: Option<String>,
    /// The events that start it.
    pub(crate) triggers: Vec<String>,
    /// The names, or patterns of names, of the pipelines whose end starts it.
    pub(crate) follows: Vec<String>,
    /// The names of the secrets that all its jobs get.
    pub(crate) secrets: BTreeSet<String>,
    pub(crate) jobs: Vec<Job>,
    /// All of a workflow but its jobs, to tell whether two versions are alike.
    pub(crate) settings: Value,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) id: String,
    /// The file that defines it, in a pipeline of several.
    pub(crate) file: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) stage: Option<String>,
    pub(crate) needs: Vec<String>,
    pub(crate) secrets: BTreeSet<String>,
    pub(crate) steps: Vec<Step>,
    /// All of a workflow's job but its steps.
    pub(crate) settings: Value,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) work: Work,
    /// All of a workflow's step.
    pub(crate) settings: Value,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) enum Work {
    /// `shell` is set if the pipeline chooses one.
    Script {
        text: String,
        shell: Option<String>,
    },
    Action {
        name: String,
        inputs: BTreeMap<String, String>,
    },
    /// It starts another pipeline.
    Pipeline(String),
    Unknown,
}

impl From<Work> for Step {
    fn from(work: Work) -> Self {
        Self { work, settings: Value::Null }
    }
}

/// Why a file's jobs are not known.
#[derive(Serialize, Deserialize)]
pub(crate) struct Malformed {
    pub(crate) line: Option<u32>,
    pub(crate) cause: String,
}

impl Malformed {
    pub(crate) fn note(&self, file: &str) -> Diagnostic {
        let message = format!("it cannot be parsed, so its jobs are not known: {}", self.cause);
        let note = Diagnostic::new("malformed", message).path(file).blind(BlindSpotKind::Malformed);
        match self.line {
            Some(line) => note.line(line),
            None => note,
        }
    }
}

/// The command with `***` for each credential that is written out. A reference to a variable stays.
pub(crate) fn redact(command: &str) -> String {
    secrets::mask_command(command.trim())
}

/// The last document that is a mapping, since GitLab allows a header before it.
fn load(text: &str, duplicates: Duplicates) -> Result<Option<Value>, Malformed> {
    match yaml::load(text, duplicates) {
        Ok(documents) => Ok(documents.into_iter().rfind(Value::is_object)),
        Err(error) => Err(Malformed { line: Some(error.line), cause: error.cause }),
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}
