//! The tools by which an agent takes a reviewer's notes.

use probe_answers::Project;
use probe_watch::journal::Journal;
use rmcp::model::ToolAnnotations;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::mcp::Error;
use crate::mcp::tools::{Tool, tool};

/// A note has at most a few kilobytes.
const NOTES_AT_ONCE: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    /// The name that you claimed. Without one, the notes for everybody are listed.
    name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Acknowledge {
    ids: Vec<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Claim {
    name: String,
}

pub(crate) fn tools() -> [Tool; 3] {
    let writing = |mut tool: Tool| {
        tool.description.annotations =
            Some(ToolAnnotations::new().read_only(false).destructive(false).idempotent(true).open_world(false));
        tool
    };
    [
        tool("notes", "A reviewer's notes on your edits. Each is offered again until you acknowledge it.", list),
        writing(tool(
            "acknowledge_notes",
            "Says that you have taken these notes in.",
            |project, asked: Acknowledge| {
                Ok(Journal::of(project)?.acknowledge(&asked.ids).map(|()| json!({ "acknowledged": asked.ids }))?)
            },
        )),
        writing(tool(
            "claim",
            "Labels the edits from now on with your name, so that notes on them are addressed to you.",
            |project, asked: Claim| {
                Ok(probe_watch::Control::of(project)?
                    .claim(project, Some(&asked.name))
                    .map(|()| json!({ "claim": asked.name }))?)
            },
        )),
    ]
}

fn list(project: &Project, asked: List) -> Result<Value, Error> {
    let mut journal = Journal::of(project)?;
    let mut notes = journal.notes(asked.name.as_deref(), false)?;
    let total = notes.len();
    notes.truncate(NOTES_AT_ONCE);
    journal.mark_offered(&notes)?;
    Ok(json!({ "notes": notes, "total": total, "truncated": total > NOTES_AT_ONCE }))
}
