use std::io::IsTerminal;

use probe_answers::Project;
use probe_watch::Control;
use probe_watch::journal::{Journal, now_ms};
use probe_watch::review::{Diffs, Kind};
use serde_json::json;

use super::diff::signed_lines;
use crate::arguments::Format;
use crate::terminal::{self, BOLD, DIM, GONE, GOOD, PLAIN, inert};
use crate::{Answer, Error};

pub(super) fn walk(project: &Project, format: Format, prints: bool, since: i64) -> Result<Answer, Error> {
    if !prints && format == Format::Text {
        if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
            return Err(Error::usage(
                "there is no terminal to walk in; `probe walk --print` writes the same without one",
            ));
        }
        return Ok(probe_watch::review::walk(project, since).map(|()| Answer::Yes)?);
    }
    let control = Control::of(project)?;
    let is_watched = control.flush()?;
    let journal = Journal::of(project)?;
    let batches = journal.batches_since(since)?;
    let notes = journal.notes(None, true)?;
    if format == Format::Json {
        return terminal::print_json(&json!({ "batches": batches, "notes": notes })).map(|()| Answer::Yes);
    } else if batches.is_empty() {
        terminal::note(if is_watched {
            "there are no batches yet"
        } else {
            "there are no batches, and no watcher; run `probe watch start`"
        });
    }
    for batch in &batches {
        let mut text = format!("{BOLD}== {}{BOLD:#}\n", inert(&probe_watch::review::heading(batch, now_ms())));
        text.extend(
            probe_watch::review::impact(batch)
                .iter()
                .map(|section| format!("{}\n{}", section.title, signed_lines(&section.lines))),
        );
        for change in &batch.changes {
            let (sign, name) = probe_render::file_line(&change.file);
            text += &format!("\n{BOLD}{} {}{BOLD:#}\n", sign.letter(), inert(&name));
            for line in (Diffs { journal: &journal, grammars: None }).of(change) {
                let (style, number) = match line.kind {
                    Kind::Remark => (DIM, String::new()),
                    Kind::Added => (GOOD, line.number.to_string()),
                    Kind::Removed => (GONE, line.number.to_string()),
                    Kind::Same => (PLAIN, line.number.to_string()),
                };
                text += &format!(
                    "{style}{number:>5} {}{}{style:#}\n",
                    line.sign(),
                    inert(&line.text.replace('\t', "    "))
                );
            }
        }
        text.extend(
            notes
                .iter()
                .filter(|note| note.draft.batch == Some(batch.id))
                .map(|note| format!("\n{}", super::notes::describe(note))),
        );
        terminal::print(&(text + "\n"))?;
    }
    let oldest = journal.oldest()?.unwrap_or(i64::MAX);
    for note in notes.iter().filter(|note| !note.acknowledged && note.draft.batch.is_none_or(|batch| batch < oldest)) {
        terminal::print(&(super::notes::describe(note) + "\n"))?;
    }
    Ok(Answer::Yes)
}
