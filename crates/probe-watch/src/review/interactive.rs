//! The loop between the terminal, the journal and the state machine.

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::sync::mpsc;
use std::time::Duration;

use probe_answers::Project;
use probe_engine::{Output, Subject};
use probe_os::Interruption;
use ratatui::crossterm::event::{
    self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode, KeyEventKind, KeyModifiers,
};
use ratatui::crossterm::execute;
use tui_input::InputRequest;

use crate::Control;
use crate::journal::{Change, now_ms};
use crate::review::Error;
use crate::review::diff::{Diffs, Line};
use crate::review::model::{Effect, Key, Walker};
use crate::review::screen::{self, Surroundings};

/// How often the journal is asked for news.
const REFRESH: Duration = Duration::from_millis(100);

/// Gives the terminal back however the walker ends. A panic does so before its message is printed.
/// ratatui's own drop would panic on a terminal that has been closed.
struct Taken(ManuallyDrop<ratatui::DefaultTerminal>);

impl Drop for Taken {
    fn drop(&mut self) {
        let _ = (execute!(io::stdout(), DisableBracketedPaste), self.0.show_cursor(), ratatui::try_restore());
    }
}

/// Shows the batches after `since`, until the user quits.
pub fn walk(project: &Project, since: i64) -> Result<(), Error> {
    let interruption = Interruption::watch().map_err(Error::NoTerminal)?;
    let outcome = run(project, since, &interruption);
    interruption.pass_on();
    outcome
}

fn run(project: &Project, since: i64, interruption: &Interruption) -> Result<(), Error> {
    let control = Control::of(project)?;
    let journal = crate::journal::Journal::of(project)?;
    let mut for_notes = control.journal()?;
    // A view of no files, which has only the verified grammars.
    let grammars = project.view(|options| {
        options.subject = Subject::Files(Default::default());
        options.output = Output::Nothing;
    })?;
    let load = |change: &Change, is_highlighted: bool| {
        Diffs { journal: &journal, grammars: is_highlighted.then(|| grammars.session()) }
            .of(change)
            .into_iter()
            .flat_map(Line::pieces)
            .collect()
    };

    let lost = |error: io::Error| Error::NoTerminal(error);
    let mut terminal = Taken(ManuallyDrop::new(ratatui::try_init().map_err(lost)?));
    execute!(io::stdout(), EnableBracketedPaste).map_err(lost)?;
    let mut walker = Walker::default();
    let mut around = Surroundings::default();
    // On a thread, since crossterm never returns from a terminal that has been closed.
    let (sender, events) = mpsc::channel();
    std::thread::spawn(move || while sender.send(event::read()).is_ok() {});
    while !interruption.has_come() && io::stdin().is_terminal() {
        walker.receive(journal.batches_since(walker.newest().unwrap_or(since))?, &load);
        walker.forget_before(journal.oldest()?.unwrap_or(i64::MAX), &load);
        around.notes = journal.notes(None, true)?;
        around.is_watched = control.is_held();
        around.now_ms = now_ms();
        terminal.0.draw(|frame| screen::draw(frame, &mut walker, &mut around)).map_err(lost)?;

        for event in events.recv_timeout(REFRESH).into_iter().chain(events.try_iter()) {
            match key_of(event.map_err(lost)?, walker.is_typing()).and_then(|key| walker.press(key, &load)) {
                Some(Effect::Quit) => return Ok(()),
                Some(Effect::Save(mut draft)) => {
                    // A reset or a collection may have taken the batch since the note was begun.
                    if journal.oldest()?.is_none_or(|oldest| draft.batch < Some(oldest)) {
                        draft.batch = None;
                        draft.lines = None;
                        draft.removed = false;
                    }
                    let note = for_notes.add_note(draft, None).map_err(|error| error.to_string());
                    walker.saved(note.map(|note| format!("Saved note {} for {}.", note.id, note.addressee())));
                }
                None => {}
            }
        }
    }
    Ok(())
}

fn key_of(event: Event, is_typing: bool) -> Option<Key> {
    let key = match event {
        Event::Paste(text) => return Some(Key::Paste(text)),
        Event::Key(key) if key.kind != KeyEventKind::Release => key,
        _ => return None,
    };
    let key = (key.code, key.modifiers.contains(KeyModifiers::CONTROL));
    if let Some(edit) = edit_of(key).filter(|_| is_typing) {
        return Some(Key::Edit(edit));
    }
    Some(match key {
        (KeyCode::Char('c'), true) => Key::Interrupt,
        (KeyCode::Char('j'), true) | (KeyCode::Enter, _) => Key::Enter,
        (KeyCode::Char('h'), true) | (KeyCode::Backspace, _) => Key::Backspace,
        (KeyCode::Char('d' | 'f'), true) | (KeyCode::PageDown, _) => Key::PageDown,
        (KeyCode::Char('u' | 'b'), true) | (KeyCode::PageUp, _) => Key::PageUp,
        (KeyCode::Char(letter), false) => Key::Letter(letter),
        (KeyCode::Up, _) => Key::Up,
        (KeyCode::Down, _) => Key::Down,
        (KeyCode::Right | KeyCode::Tab, _) => Key::NextFile,
        (KeyCode::Left | KeyCode::BackTab, _) => Key::PreviousFile,
        (KeyCode::Esc, _) => Key::Escape,
        _ => return None,
    })
}

/// The keys of a shell's command line. The flag is for Ctrl.
fn edit_of(key: (KeyCode, bool)) -> Option<InputRequest> {
    Some(match key {
        (KeyCode::Left, false) | (KeyCode::Char('b'), true) => InputRequest::GoToPrevChar,
        (KeyCode::Right, false) | (KeyCode::Char('f'), true) => InputRequest::GoToNextChar,
        (KeyCode::Left, true) => InputRequest::GoToPrevWord,
        (KeyCode::Right, true) => InputRequest::GoToNextWord,
        (KeyCode::Home, _) | (KeyCode::Char('a'), true) => InputRequest::GoToStart,
        (KeyCode::End, _) | (KeyCode::Char('e'), true) => InputRequest::GoToEnd,
        (KeyCode::Delete, _) | (KeyCode::Char('d'), true) => InputRequest::DeleteNextChar,
        (KeyCode::Char('w'), true) => InputRequest::DeletePrevWord,
        (KeyCode::Char('u'), true) => InputRequest::DeleteLine,
        (KeyCode::Char('k'), true) => InputRequest::DeleteTillEnd,
        _ => return None,
    })
}
