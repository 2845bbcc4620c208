//! `tasks`: the commands that test, build, lint, format, run and install.

mod conventions;
mod recipes;
mod scripts;

use probe_sdk::facts::{Scripts, Task, TaskPurpose, Tasks};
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
        .reads(&[Scripts::KIND])
        .provides(&[Tasks::KIND]);
    type Config = NoConfig;
    type Slice = Tasks;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Tasks>, ProbeError> {
        let mut tasks = scripts::tasks(&*cx.all()?);
        tasks.extend(recipes::tasks(cx));
        tasks.extend(conventions::tasks(cx));
        if tasks.is_empty() {
            return Ok(Outcome::new(Tasks::default()).skipped("no commands"));
        }
        let summary = text::count(tasks.len(), "command");
        Ok(Outcome::new(Tasks { tasks }).summary(summary))
    }
}

/// It is run in the folder of `file`.
fn task(file: &str, purpose: TaskPurpose, command: String) -> Task {
    Task { path: file.into(), folder: path::shown(path::parent(file)).into(), purpose, command, ..Task::default() }
}

/// The task that `runner` runs as `name`, if that name shows a purpose and needs no quotes.
fn named_task(file: &str, runner: &str, name: &str) -> Option<Task> {
    if !name.chars().all(|letter| letter.is_alphanumeric() || ":-_./".contains(letter)) {
        return None;
    }
    let first_word = name.split([':', '-', '_', '.', '/']).next()?;
    let purpose = match (purpose_of(first_word)?, name.rsplit(':').next().and_then(purpose_of)) {
        // `test:lint` runs no tests.
        (TaskPurpose::Test, Some(last @ (TaskPurpose::Lint | TaskPurpose::Format))) => last,
        (first, _) => first,
    };
    let is_variant = name != first_word && name != "type-check";
    Some(Task { is_variant, ..task(file, purpose, format!("{runner} {name}")) })
}

fn purpose_of(word: &str) -> Option<TaskPurpose> {
    PURPOSES.iter().find(|(_, words)| words.contains(&word)).map(|(purpose, _)| *purpose)
}
