//! `tasks`: the commands that test, build, lint, format, run and install.

mod conventions;
mod recipes;
mod scripts;

use probe_javascript::packages::slice::Packages;
use probe_sdk::facts::{Task, TaskPurpose, Tasks};
use probe_sdk::prelude::*;
use probe_sdk::{path, text};

/// The first words of the names that scripts and targets usually have.
const PURPOSES: [(TaskPurpose, &[&str]); 6] = [
    (TaskPurpose::Test, &["test", "tests", "e2e", "unit", "itest", "integration"]),
    (TaskPurpose::Build, &["build", "compile", "all"]),
    (TaskPurpose::Lint, &["lint", "typecheck", "type", "types", "tsc", "check", "vet", "verify"]),
    (TaskPurpose::Format, &["format", "fmt"]),
    (TaskPurpose::Run, &["dev", "start", "serve", "run"]),
    (TaskPurpose::Install, &["install", "setup", "bootstrap"]),
];

pub struct TasksProbe;

register!(TasksProbe);

impl Probe for TasksProbe {
    const INFO: ProbeInfo = ProbeInfo::new("tasks", "a", "The commands that test, build and lint")
        .requires(&[Packages::ID])
        .provides(&[Tasks::KIND]);
    type Config = NoConfig;
    type Slice = Tasks;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Tasks>, ProbeError> {
        let mut slice = Tasks::default();
        slice.tasks = scripts::tasks(&*cx.slice(Packages::ID)?);
        slice.tasks.extend(recipes::tasks(cx));
        slice.tasks.extend(conventions::tasks(cx));
        let summary = text::count(slice.tasks.len(), "command");
        let is_empty = slice.is_empty();
        let outcome = Outcome::new(slice).summary(summary);
        Ok(if is_empty { outcome.skipped("no commands") } else { outcome })
    }
}

fn task(file: &str, purpose: TaskPurpose, command: String) -> Task {
    let mut task = Task::default();
    task.path = file.to_owned();
    task.purpose = purpose;
    task.command = command;
    task.folder = path::shown(path::parent(file)).to_owned();
    task
}

/// The task that `runner` runs as `name`, if that name shows a purpose.
fn named_task(file: &str, runner: &str, name: &str) -> Option<Task> {
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || ":-_./".contains(letter));
    let first_word = name.split([':', '-', '_', '.', '/']).next().filter(|_| is_plain)?;
    let purpose_of = |word: &str| PURPOSES.iter().find(|(_, words)| words.contains(&word)).map(|(purpose, _)| *purpose);
    // `test:lint` runs no tests.
    let of_last_word = name.rsplit(':').next().and_then(purpose_of);
    let of_last_word = of_last_word.filter(|purpose| matches!(purpose, TaskPurpose::Lint | TaskPurpose::Format));
    let purpose =
        purpose_of(first_word).map(|first| of_last_word.filter(|_| first == TaskPurpose::Test).unwrap_or(first))?;
    let mut task = task(file, purpose, format!("{runner} {name}"));
    task.is_variant = name != first_word && name != "type-check";
    Some(task)
}
