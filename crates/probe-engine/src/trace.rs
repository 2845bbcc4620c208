//! What a probe asked, and what it was told. A result holds for as long as the answers do.

use std::collections::BTreeSet;

use probe_sdk::host::ReadFault;
use probe_sdk::{Digest, OnDisk, Select, ToolVersion};
use serde::{Deserialize, Serialize};

/// Ordered so that the most telling cause of a miss comes first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Question {
    Tool(String),
    ToolIsNamed(String),
    Database(String),
    DeclaredTools,
    Grammar(String),
    Providers(String),
    Languages,
    Content(String),
    Listing(Select),
    UnlistedContent(String),
    UnlistedListing(Select),
    Excluded(Select),
    Hidden(Select),
    Links,
    Resolve(String),
    IsIgnored(String),
    UnlistedLookup(String),
    UnlistedChildren(String),
    UnlistedTree(Select),
    Slice(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Answer {
    Digest(Digest),
    Fault(ReadFault),
    /// Names joined by NUL, which keeps a long listing to one allocation.
    Names(String),
    Flag(bool),
    OnDisk(OnDisk),
    /// With the digest of all that the tool printed when it was asked, if it was.
    Tool(ToolVersion, Option<Digest>),
}

impl Answer {
    pub(crate) fn names<S: std::borrow::Borrow<str>>(names: &[S]) -> Self {
        Self::Names(names.join("\0"))
    }

    pub(crate) fn content(digest: Result<Digest, ReadFault>) -> Self {
        digest.map_or_else(Self::Fault, Self::Digest)
    }
}

/// Sorted by question, so that it does not depend on the order in which threads asked.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub(crate) struct Trace {
    pub(crate) questions: Vec<Question>,
    pub(crate) answers: Vec<Answer>,
}

/// One answer that no longer holds.
#[derive(Debug, Clone)]
pub(crate) struct Change {
    pub(crate) message: String,
    pub(crate) path: Option<String>,
    pub(crate) is_tool: bool,
}

impl Trace {
    /// How the answers `now` differ, one change for each file.
    pub(crate) fn changes(&self, now: &[Answer]) -> Vec<Change> {
        let differing = self.questions.iter().zip(self.answers.iter().zip(now)).filter(|(_, (then, now))| then != now);
        let mut changes: Vec<Change> =
            differing.flat_map(|(question, (then, now))| describe(question, then, now)).collect();
        let mut seen = BTreeSet::new();
        changes.retain(|change| change.path.as_ref().is_none_or(|path| seen.insert(path.clone())));
        changes
    }
}

/// The first change, and how many other files changed.
pub(crate) fn summarize(changes: &[Change]) -> String {
    let Some((first, rest)) = changes.split_first() else { return String::new() };
    match rest.iter().filter(|change| change.path.is_some()).count() {
        0 => first.message.clone(),
        more => format!("{} (and {more} more)", first.message),
    }
}

fn describe(question: &Question, then: &Answer, now: &Answer) -> Vec<Change> {
    let file = |path: &str, what: &str| Change {
        message: format!("{path} {what}"),
        path: Some(path.to_owned()),
        is_tool: false,
    };
    let other = |message: String, is_tool| vec![Change { message, path: None, is_tool }];
    let is_absent = |answer: &Answer| match answer {
        Answer::Names(names) => names.is_empty(),
        other => matches!(other, Answer::Fault(ReadFault::NotFound) | Answer::OnDisk(OnDisk::Absent)),
    };
    match question {
        Question::Tool(name) if version(then) == version(now) => {
            other(format!("what {name} prints for its version changed"), true)
        }
        Question::Tool(name) => other(format!("{name} changed from {} to {}", version(then), version(now)), true),
        Question::ToolIsNamed(name) => other(format!("--tool {name} was given or left out"), true),
        Question::Database(name) => other(format!("the database of {name} changed"), true),
        Question::DeclaredTools => other("the set of declared tools changed".to_owned(), true),
        Question::Grammar(name) => other(format!("the {name} grammar changed"), true),
        Question::Providers(kind) => other(format!("the set of probes that provide {kind} changed"), true),
        Question::Languages => other("the description of a language changed".to_owned(), true),
        Question::Slice(probe) => other(format!("the slice of {probe} changed"), false),
        Question::IsIgnored(path) => vec![file(path, "is ignored differently")],
        Question::UnlistedTree(select) => vec![file(select.folder(), "changed")],
        Question::Content(path)
        | Question::UnlistedContent(path)
        | Question::Resolve(path)
        | Question::UnlistedLookup(path)
        | Question::UnlistedChildren(path) => {
            let what = if is_absent(then) {
                "was added"
            } else if is_absent(now) {
                "was removed"
            } else {
                "changed"
            };
            vec![file(path, what)]
        }
        Question::Listing(_)
        | Question::UnlistedListing(_)
        | Question::Excluded(_)
        | Question::Hidden(_)
        | Question::Links => {
            let then = names(then);
            let now = names(now);
            let added = now.difference(&then).map(|path| file(path, "was added"));
            added.chain(then.difference(&now).map(|path| file(path, "was removed"))).collect()
        }
    }
}

fn names(answer: &Answer) -> BTreeSet<&str> {
    match answer {
        Answer::Names(names) => names.split('\0').filter(|name| !name.is_empty()).collect(),
        _ => BTreeSet::new(),
    }
}

fn version(answer: &Answer) -> String {
    match answer {
        Answer::Tool(ToolVersion::Found { version, companions }, _) => {
            companions.iter().fold(version.clone(), |text, (name, version)| format!("{text} with {name} {version}"))
        }
        Answer::Tool(ToolVersion::Broken { .. }, _) => "broken".to_owned(),
        _ => "missing".to_owned(),
    }
}
