//! The walker's state machine. Keys and batches go in; now and then an effect comes out.

mod search;
#[cfg(test)]
mod tests;

use tui_input::{Input, InputRequest};

use crate::journal::{Batch, Change, Draft};
use crate::review::diff::{Kind, Line};

/// How many places are remembered for going back.
const MOST_JUMPS: usize = 200;

/// Gives the lines of one file of a batch. The flag asks for highlighting, which a search does without.
pub(crate) type Load<'a> = &'a dyn Fn(&Change, bool) -> Vec<Line>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Key {
    Letter(char),
    Paste(String),
    Edit(InputRequest),
    Up,
    Down,
    PageUp,
    PageDown,
    NextFile,
    PreviousFile,
    Enter,
    Escape,
    Backspace,
    Interrupt,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Save this, and then call [`Walker::saved`].
    Save(Draft),
    Quit,
}

/// What has the keyboard.
#[derive(Debug, Default, Clone)]
pub(crate) enum Focus {
    #[default]
    Diff,
    Search(Input),
    Compose(Input),
    /// The list of keys, or all of the batch's impact, scrolled by so many lines.
    Help(usize),
    Impact(usize),
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(crate) batch: usize,
    pub(crate) file: usize,
    pub(crate) line: usize,
}

#[derive(Default)]
pub(crate) struct Walker {
    pub(crate) batches: Vec<Batch>,
    /// The batches that came while the view was held.
    pub(crate) queued: Vec<Batch>,
    pub(crate) is_reviewing: bool,
    pub(crate) is_held: bool,
    pub(crate) focus: Focus,
    pub(crate) place: Place,
    /// Of the file at `place`.
    pub(crate) lines: Vec<Line>,
    /// The line at which the selection began.
    anchor: Option<usize>,
    jumps: Vec<Place>,
    pub(crate) query: String,
    /// For the status line, until the next key.
    pub(crate) message: Option<String>,
    /// How many lines a page is.
    pub(crate) page: usize,
}

impl Walker {
    pub(crate) fn mode(&self) -> &'static str {
        match self.focus {
            Focus::Compose(_) => "COMPOSE",
            _ if self.is_held => "HOLD",
            _ if self.is_reviewing => "REVIEW",
            _ => "FOLLOW",
        }
    }

    pub(crate) fn is_typing(&self) -> bool {
        matches!(self.focus, Focus::Search(_) | Focus::Compose(_))
    }

    pub(crate) fn batch(&self) -> Option<&Batch> {
        self.batches.get(self.place.batch)
    }

    pub(crate) fn change(&self) -> Option<&Change> {
        self.batch()?.changes.get(self.place.file)
    }

    pub(crate) fn selection(&self) -> std::ops::RangeInclusive<usize> {
        let anchor = self.anchor.unwrap_or(self.place.line);
        anchor.min(self.place.line)..=anchor.max(self.place.line)
    }

    /// The id of the newest batch that it has been given.
    pub(crate) fn newest(&self) -> Option<i64> {
        Some(self.queued.last().or(self.batches.last())?.id)
    }

    pub(crate) fn receive(&mut self, batches: Vec<Batch>, load: Load<'_>) {
        self.queued.extend(batches);
        if self.is_held || self.queued.is_empty() {
            return;
        }
        let was_empty = self.batches.is_empty();
        self.batches.append(&mut self.queued);
        if was_empty || !self.is_reviewing {
            self.open(self.batches.len() - 1, 0, load);
        }
    }

    /// Drops the batches that the journal no longer has, unless the reviewer is at work on one.
    pub(crate) fn forget_before(&mut self, oldest: i64, load: Load<'_>) {
        let gone = self.batches.partition_point(|batch| batch.id < oldest);
        if gone == 0 || self.is_held || !matches!(self.focus, Focus::Diff) {
            return;
        }
        self.batches.drain(..gone);
        self.jumps.clear();
        match self.place.batch.checked_sub(gone) {
            Some(batch) => self.place.batch = batch,
            None => self.open(0, 0, load),
        }
    }

    /// How saving the note went. The text stays if it failed.
    pub(crate) fn saved(&mut self, outcome: Result<String, String>) {
        if outcome.is_ok() {
            self.focus = Focus::Diff;
            self.anchor = None;
        }
        self.message = Some(outcome.unwrap_or_else(|cause| format!("Not saved: {cause}")));
    }

    pub(crate) fn press(&mut self, key: Key, load: Load<'_>) -> Option<Effect> {
        self.message = None;
        match (&mut self.focus, key) {
            (Focus::Diff, key) => return self.browse(&key, load),
            (Focus::Search(_) | Focus::Compose(_), Key::Escape | Key::Interrupt) => self.focus = Focus::Diff,
            (Focus::Search(text) | Focus::Compose(text), Key::Letter(letter)) => {
                _ = text.handle(InputRequest::InsertChar(letter))
            }
            (Focus::Search(text) | Focus::Compose(text), Key::Edit(edit)) => _ = text.handle(edit),
            (Focus::Search(text) | Focus::Compose(text), Key::Paste(pasted)) => {
                let pasted = pasted.replace("\r\n", "\n").replace('\r', "\n");
                pasted.chars().for_each(|letter| _ = text.handle(InputRequest::InsertChar(letter)));
            }
            (Focus::Search(text) | Focus::Compose(text), Key::Backspace) => {
                _ = text.handle(InputRequest::DeletePrevChar)
            }
            (Focus::Search(text), Key::Enter) => {
                self.query = text.value_and_reset();
                self.focus = Focus::Diff;
                self.search(true, load);
            }
            (Focus::Compose(text), Key::Enter) if !text.value().trim().is_empty() => {
                let text = text.value().to_owned();
                return Some(Effect::Save(Draft { text, ..self.anchored() }));
            }
            (Focus::Search(_) | Focus::Compose(_), _) => {}
            (_, Key::Interrupt) => return Some(Effect::Quit),
            (Focus::Help(scroll) | Focus::Impact(scroll), Key::Down | Key::Letter('j')) => *scroll += 1,
            (Focus::Help(scroll) | Focus::Impact(scroll), Key::Up | Key::Letter('k')) => {
                *scroll = scroll.saturating_sub(1)
            }
            (Focus::Help(scroll) | Focus::Impact(scroll), Key::PageDown | Key::Letter(' ')) => *scroll += self.page,
            (Focus::Help(scroll) | Focus::Impact(scroll), Key::PageUp) => *scroll = scroll.saturating_sub(self.page),
            (Focus::Help(_) | Focus::Impact(_), _) => self.focus = Focus::Diff,
        }
        None
    }

    /// Where a note on the selection belongs. With any line that is still there, it is about those.
    pub(crate) fn anchored(&self) -> Draft {
        let selected =
            || self.lines.get(self.selection()).into_iter().flatten().filter(|line| line.kind != Kind::Remark);
        let removed = selected().next().is_some() && selected().all(|line| line.kind == Kind::Removed);
        let numbers = || selected().filter(|line| (line.kind == Kind::Removed) == removed).map(|line| line.number);
        let batch = self.batch().map(|batch| batch.id);
        let path = self.change().map(|change| change.file.path.clone());
        Draft { batch, path, lines: numbers().min().zip(numbers().max()), removed, ..Draft::default() }
    }

    fn browse(&mut self, key: &Key, load: Load<'_>) -> Option<Effect> {
        let Place { batch, file, line } = self.place;
        match key {
            Key::Letter('q') | Key::Interrupt => return Some(Effect::Quit),
            Key::Letter('?') => self.focus = Focus::Help(0),
            Key::Letter('h') => {
                self.is_held = !self.is_held;
                self.receive(Vec::new(), load);
            }
            Key::Letter('f') => {
                self.batches.append(&mut self.queued);
                self.jump(self.batches.len().saturating_sub(1), 0, load);
                self.is_reviewing = false;
                self.is_held = false;
            }
            Key::Escape => (self.anchor, self.query) = (None, String::new()),
            _ if self.batches.is_empty() => {}
            Key::Letter('r') => self.is_reviewing = true,
            Key::Down | Key::Letter('j') => self.go_to_line(line + 1),
            Key::Up | Key::Letter('k') => self.go_to_line(line.saturating_sub(1)),
            Key::PageDown | Key::Letter(' ') => self.go_to_line(line + self.page),
            Key::PageUp => self.go_to_line(line.saturating_sub(self.page)),
            Key::Letter('g') => self.go_to_line(0),
            Key::Letter('G') => self.go_to_line(usize::MAX),
            Key::NextFile if file + 1 < self.batches[batch].changes.len() => self.step(batch, file + 1, load),
            Key::PreviousFile if file > 0 => self.step(batch, file - 1, load),
            Key::PreviousFile if batch > 0 => {
                self.jump(batch - 1, self.batches[batch - 1].changes.len().saturating_sub(1), load)
            }
            Key::NextFile | Key::Letter(']') if batch + 1 < self.batches.len() => self.jump(batch + 1, 0, load),
            Key::Letter('[') if batch > 0 => self.jump(batch - 1, 0, load),
            Key::NextFile | Key::Letter(']') => self.message = Some("This is the newest batch; f follows.".to_owned()),
            Key::PreviousFile | Key::Letter('[') => self.message = Some("This is the oldest batch.".to_owned()),
            Key::Letter('b') | Key::Backspace => match self.jumps.pop() {
                Some(earlier) => {
                    self.step(earlier.batch, earlier.file, load);
                    self.go_to_line(earlier.line);
                }
                None => self.message = Some("There is no earlier place.".to_owned()),
            },
            Key::Letter(letter @ ('n' | 'N')) => self.search(*letter == 'n', load),
            Key::Letter('/') => self.focus_on(Focus::Search(Input::default())),
            Key::Letter('i') => self.focus_on(Focus::Impact(0)),
            Key::Letter('c') | Key::Enter => self.focus_on(Focus::Compose(Input::default())),
            Key::Letter('v') => (self.anchor, self.is_reviewing) = (self.anchor.xor(Some(line)), true),
            _ => {}
        }
        None
    }

    /// Whatever the reviewer starts must not be pulled away by the next batch.
    fn focus_on(&mut self, focus: Focus) {
        self.focus = focus;
        self.is_reviewing = true;
    }

    fn go_to_line(&mut self, line: usize) {
        self.place.line = line.min(self.lines.len().saturating_sub(1));
        self.is_reviewing = true;
    }

    /// A step that can be taken back.
    fn jump(&mut self, batch: usize, file: usize, load: Load<'_>) {
        self.jumps.extend((self.jumps.last() != Some(&self.place) && !self.lines.is_empty()).then_some(self.place));
        self.jumps.drain(..self.jumps.len().saturating_sub(MOST_JUMPS));
        self.step(batch, file, load);
    }

    fn step(&mut self, batch: usize, file: usize, load: Load<'_>) {
        self.is_reviewing = true;
        self.open(batch, file, load);
    }

    /// Shows a file, from its first changed line.
    fn open(&mut self, batch: usize, file: usize, load: Load<'_>) {
        self.place = Place { batch, file, line: 0 };
        self.anchor = None;
        self.lines = self.change().map(|change| load(change, true)).unwrap_or_default();
        self.place.line =
            self.lines.iter().position(|line| matches!(line.kind, Kind::Added | Kind::Removed)).unwrap_or(0);
    }
}
