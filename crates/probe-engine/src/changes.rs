//! Says how a trace differs from the present, for the reason of a miss and for `probe status`.

use std::collections::BTreeSet;

use probe_sdk::host::ReadFault;
use probe_sdk::{OnDisk, ToolVersion};

use crate::present::{EditedFile, Present};
use crate::run::Run;
use crate::trace::{Answer, Question, Trace};

/// One answer that no longer holds.
#[derive(Debug, Clone)]
pub(crate) struct Change {
    pub(crate) message: String,
    pub(crate) path: Option<String>,
    pub(crate) is_tool: bool,
}

/// One change for each file.
pub(crate) fn between(run: &Run, trace: &Trace, present: &Present) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut of_files = Some(of_files(run, trace, present));
    for (question, (then, now)) in trace.asked.questions.iter().zip(trace.asked.answers.iter().zip(&present.answers)) {
        if *question >= Question::Content(String::new()) {
            changes.extend(of_files.take().into_iter().flatten());
        }
        if then != now {
            changes.extend(describe(run, question, then, now));
        }
    }
    changes.extend(of_files.into_iter().flatten());
    let mut seen = BTreeSet::new();
    changes.retain(|change| change.path.as_ref().is_none_or(|path| seen.insert(path.clone())));
    changes
}

fn of_files(run: &Run, trace: &Trace, present: &Present) -> Vec<Change> {
    let describe = |EditedFile { path, .. }: &EditedFile| {
        of_file(path, if run.inputs.snapshot.index_of(path).is_some() { "changed" } else { "was removed" })
    };
    match present.edited_files(run, trace) {
        Some(files) => files.iter().map(describe).collect(),
        // Only the checkout that made a large result has the digest of each file.
        None => vec![Change { message: "some files changed".to_owned(), path: None, is_tool: false }],
    }
}

fn of_file(path: &str, what: &str) -> Change {
    Change { message: format!("{path} {what}"), path: Some(path.to_owned()), is_tool: false }
}

/// The first change, and how many other files changed.
pub(crate) fn summarize(changes: &[Change]) -> String {
    let Some((first, rest)) = changes.split_first() else { return String::new() };
    match rest.iter().filter(|change| change.path.is_some()).count() {
        0 => first.message.clone(),
        more => format!("{} (and {more} more)", first.message),
    }
}

fn describe(run: &Run, question: &Question, then: &Answer, now: &Answer) -> Vec<Change> {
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
        Question::Slice(id) => {
            let registry = &run.inputs.registry;
            let owner = registry.find(id).map_or(id.as_str(), |probe| registry.owner(probe).info.id);
            other(format!("the slice of {owner} changed"), false)
        }
        Question::IsIgnored(path) => vec![of_file(path, "is ignored differently")],
        Question::UnlistedTree(select) => vec![of_file(select.folder(), "changed")],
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
            vec![of_file(path, what)]
        }
        Question::Listing(_)
        | Question::UnlistedListing(_)
        | Question::Excluded(_)
        | Question::Hidden(_)
        | Question::Links => {
            let (Some(then), Some(now)) = (run.names_in(then), run.names_in(now)) else {
                return other("files were added or removed".to_owned(), false);
            };
            let then = BTreeSet::from_iter(then.split('\0').filter(|name| !name.is_empty()));
            let now = BTreeSet::from_iter(now.split('\0').filter(|name| !name.is_empty()));
            let added = now.difference(&then).map(|path| of_file(path, "was added"));
            added.chain(then.difference(&now).map(|path| of_file(path, "was removed"))).collect()
        }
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
