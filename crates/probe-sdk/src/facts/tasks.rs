use borsh::{BorshDeserialize, BorshSerialize};

use super::{Kind, is_default};
use crate::prelude::*;

/// The commands by which people work on the repository.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Tasks {
    /// In the order of their files.
    pub tasks: Vec<Task>,
}

impl Fact for Tasks {
    const KIND: Kind = Kind::of::<Self>("tasks");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.tasks.extend(other.tasks.iter().cloned());
    }
}

/// One command.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct Task {
    /// The file that defines or configures it.
    pub path: String,
    /// Where to run it; `.` is the root.
    pub folder: String,
    /// What it is for.
    pub purpose: TaskPurpose,
    /// What to type, such as `make test`.
    pub command: String,
    /// What that runs, where the file says so.
    #[serde(default, skip_serializing_if = "is_default")]
    pub runs: Option<String>,
    /// It is one of several for its purpose, and not the plain one: `test:unit`, and not `test`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_variant: bool,
}

/// What a command is for.
#[derive(
    Debug,
    Default,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    BorshSerialize,
    BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TaskPurpose {
    /// It runs tests.
    #[default]
    Test,
    /// It compiles or bundles.
    Build,
    /// It runs a linter or a type checker.
    Lint,
    /// It formats the code.
    Format,
    /// It starts the program.
    Run,
    /// It installs the dependencies.
    Install,
}

/// The jobs of continuous integration.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Jobs {
    /// In the order of their files, and of the text.
    pub jobs: Vec<Job>,
}

impl Fact for Jobs {
    const KIND: Kind = Kind::of::<Self>("jobs");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.jobs.extend(other.jobs.iter().cloned());
    }
}

/// One job.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct Job {
    /// The service that runs it, such as `github` or `gitlab`.
    pub service: String,
    /// The file that defines it.
    pub path: String,
    /// Its key in that file.
    pub id: String,
    /// The name that is shown for it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// The events that start its workflow, such as `push`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub triggers: Vec<String>,
    /// The stage that it runs in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stage: Option<String>,
    /// The jobs that it waits for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs: Vec<String>,
    /// Its scripts, in order. A credential that is written out in one is replaced by `***`.
    pub commands: Vec<String>,
    /// The actions, workflows and pipelines that it calls.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uses: Vec<String>,
    /// The names of the secrets that it gets, sorted. `*` stands for all of them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub secrets: Vec<String>,
}
