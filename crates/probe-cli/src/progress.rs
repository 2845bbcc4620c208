//! A spinner on stderr for work that takes a while. Without a terminal there is none.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use probe_engine::Observer;

use crate::terminal;

/// Quicker work is over before a spinner could be read.
const DELAY: Duration = Duration::from_millis(300);
const TICK: Duration = Duration::from_millis(100);

pub(crate) struct Progress {
    is_shown: bool,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    tasks: BTreeMap<String, String>,
    is_ticking: bool,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub(crate) fn new() -> Self {
        Self { is_shown: std::io::stderr().is_terminal(), state: Arc::default() }
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn tick_for_ever(state: &Mutex<State>) {
    let started = Instant::now();
    std::thread::sleep(DELAY);
    loop {
        let mut state = lock(state);
        let describe = |(task, message): (&String, &String)| {
            if message.is_empty() { task.clone() } else { format!("{task}: {message}") }
        };
        let message = state.tasks.iter().map(describe).collect::<Vec<_>>().join("; ");
        if !message.is_empty() {
            let style =
                || ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("the template is valid");
            let bar = state
                .bar
                .get_or_insert_with(|| ProgressBar::new_spinner().with_style(style()).with_elapsed(started.elapsed()));
            bar.set_message(terminal::inert(&message));
            bar.tick();
        }
        drop(state);
        std::thread::sleep(TICK);
    }
}

impl Observer for Progress {
    fn started(&self, task: &str) {
        let mut state = lock(&self.state);
        state.tasks.insert(task.to_owned(), String::new());
        if self.is_shown && !state.is_ticking {
            state.is_ticking = true;
            let state = self.state.clone();
            std::thread::spawn(move || tick_for_ever(&state));
        }
    }

    fn progressed(&self, task: &str, message: &str) {
        lock(&self.state).tasks.entry(task.to_owned()).and_modify(|shown| message.clone_into(shown));
    }

    fn finished(&self, task: &str) {
        let mut state = lock(&self.state);
        state.tasks.remove(task);
        if state.tasks.is_empty() {
            state.bar.take().inspect(ProgressBar::finish_and_clear);
        }
    }

    fn warn(&self, message: &str) {
        let mut state = lock(&self.state);
        state.bar.take().inspect(ProgressBar::finish_and_clear);
        terminal::warn(message);
    }
}
