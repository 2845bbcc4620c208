//! What the journal holds. The JSON of these types is stored, so fields may only be added, with defaults.

use probe_answers::diff::{Delta, FileEdge};
use probe_sdk::{Digest, Finding};
use probe_source::{CommitId, FileChange};
use serde::{Deserialize, Serialize};

/// A larger file keeps only its digest.
pub const LARGEST_BODY: u64 = 1 << 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Batch {
    pub id: i64,
    /// Since 1970.
    pub time_ms: i64,
    /// Who held the claim.
    pub author: Option<String>,
    pub cause: Cause,
    /// The commit that was checked out.
    pub head: Option<CommitId>,
    /// Sorted by path.
    pub changes: Vec<Change>,
    #[serde(flatten)]
    pub impact: Impact,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Edit,
    /// HEAD moved, and the files are as they are in its commit.
    Checkout,
    /// All that happened while no watcher ran.
    Offline,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Change {
    #[serde(flatten)]
    pub file: FileChange,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

/// One state of a file. A link's content is its target.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub digest: Digest,
    pub size: u64,
    /// As git has it.
    pub mode: u32,
    /// Why its body is not stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withheld: Option<Withheld>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Withheld {
    Binary,
    Large,
    Secret,
    /// The file is still there, but is ignored from now on.
    Ignored,
    /// It was ignored before, and git does not track it yet.
    WasIgnored,
    /// Its digest is that of its size and its time.
    Unreadable,
}

/// What a batch did to the structure.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Impact {
    pub edges: Delta<FileEdge>,
    pub findings: Delta<Finding>,
    pub tests: Vec<String>,
    /// Whether one of the three was too long to keep whole.
    pub truncated: bool,
    /// Why they are not known, or may be incomplete.
    pub trouble: Option<String>,
}

impl Change {
    pub fn old_path(&self) -> &str {
        self.file.from.as_deref().unwrap_or(&self.file.path)
    }

    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        self.old.iter().chain(&self.new)
    }
}

impl Withheld {
    /// Continues "the file".
    pub fn reason(self) -> &'static str {
        match self {
            Self::Binary => "is binary",
            Self::Large => "is larger than 1 MiB",
            Self::Secret => "may hold secrets",
            Self::Ignored => "is ignored now",
            Self::WasIgnored => "was ignored",
            Self::Unreadable => "could not be read",
        }
    }
}
