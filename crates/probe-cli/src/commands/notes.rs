use probe_answers::Project;
use probe_sdk::text;
use probe_watch::Control;
use probe_watch::journal::{Draft, Note};
use serde_json::json;

use crate::arguments::Format;
use crate::arguments::sessions::Notes;
use crate::presenting::file_argument;
use crate::terminal::{self, BOLD, DIM, inert};
use crate::{Answer, Error};

pub(super) fn notes(project: &Project, format: Format, command: Option<Notes>) -> Result<Answer, Error> {
    let control = Control::of(project)?;
    let mut journal = probe_watch::journal::Journal::of(project)?;
    let (json, text) = match command.unwrap_or(Notes::List { reader: None, all: false }) {
        Notes::List { reader, all } => {
            let notes = journal.notes(reader.as_deref(), all)?;
            journal.mark_offered(&notes)?;
            if format == Format::Text {
                terminal::note(if notes.iter().all(|note| note.acknowledged) {
                    "no note is waiting"
                } else {
                    "each is offered again until `probe notes ack ID`"
                });
            }
            (json!({ "notes": notes }), notes.iter().map(describe).collect::<Vec<_>>().join("\n"))
        }
        Notes::Add { text, file, lines, batch, to } => {
            let path = file.map(|file| file_argument(project, &file)).transpose()?;
            control.flush()?;
            if let Some(path) = path.as_ref().filter(|_| batch.is_none()) {
                let mut changes = journal.batches_since(0)?.into_iter().flat_map(|batch| batch.changes);
                if !changes.any(|change| change.file.path == *path) {
                    project.now()?.file(path)?;
                }
            }
            let note = journal.add_note(Draft { text, batch, path, lines, ..Draft::default() }, to.as_deref())?;
            (json!(note), format!("Saved note {} for {}.\n", note.id, inert(note.addressee())))
        }
        Notes::Ack { ids } => {
            journal.acknowledge(&ids)?;
            (json!({ "acknowledged": ids }), format!("Acknowledged {}.\n", text::count(ids.len(), "note")))
        }
    };
    if format == Format::Json { terminal::print_json(&json) } else { terminal::print(&text) }.map(|()| Answer::Yes)
}

pub(super) fn describe(note: &Note) -> String {
    let draft = &note.draft;
    let place =
        draft.place().map(|place| format!(", on {}{}", if draft.removed { "the removed " } else { "" }, inert(&place)));
    let batch = draft.batch.map(|batch| format!(", batch {batch}")).unwrap_or_default();
    let head = format!("note {} for {}{}{batch}", note.id, inert(note.addressee()), place.unwrap_or_default());
    let excerpt: String = draft
        .excerpt
        .iter()
        .flat_map(|excerpt| excerpt.lines())
        .map(|line| format!("  {DIM}| {}{DIM:#}\n", inert(&line.replace('\t', "    "))))
        .collect();
    format!(
        "{BOLD}{head}{BOLD:#}{}\n{excerpt}  {}\n",
        if note.acknowledged { " (acknowledged)" } else { "" },
        terminal::inert_lines(&draft.text)
    )
}
