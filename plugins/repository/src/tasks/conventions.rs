//! The tools that have one usual command, and that a file shows to be in use.

use probe_sdk::facts::Task;
use probe_sdk::facts::TaskPurpose::{self, Build, Format, Install, Lint, Test};
use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::tasks::task;

/// A file's name, what it must have, and the command that follows from that.
type Convention = (&'static str, &'static str, TaskPurpose, &'static str);

const PYTHON: [Convention; 14] = [
    ("pyproject.toml", "pytest", Test, "pytest"),
    ("pytest.ini", "", Test, "pytest"),
    ("setup.cfg", "[tool:pytest]", Test, "pytest"),
    ("tox.ini", "[tox]", Test, "tox"),
    ("pyproject.toml", "[tool.tox", Test, "tox"),
    ("noxfile.py", "", Test, "nox"),
    ("manage.py", "DJANGO_SETTINGS_MODULE", Test, "python manage.py test"),
    ("pyproject.toml", "[tool.ruff", Lint, "ruff check"),
    ("ruff.toml", "", Lint, "ruff check"),
    ("pyproject.toml", "[tool.mypy", Lint, "mypy ."),
    ("pyproject.toml", "[tool.pyright", Lint, "pyright"),
    (".pre-commit-config.yaml", "", Lint, "pre-commit run --all-files"),
    ("pyproject.toml", "[tool.ruff.format", Format, "ruff format"),
    ("pyproject.toml", "[tool.black", Format, "black ."),
];
/// The lockfiles whose tool runs a Python command in the project's environment.
const ENVIRONMENTS: [(&str, &str); 3] = [("uv.lock", "uv"), ("poetry.lock", "poetry"), ("pdm.lock", "pdm")];

const OTHERS: [Convention; 11] = [
    ("uv.lock", "", Install, "uv sync"),
    ("poetry.lock", "", Install, "poetry install"),
    ("pdm.lock", "", Install, "pdm install"),
    ("go.mod", "module", Test, "go test ./..."),
    ("go.mod", "module", Build, "go build ./..."),
    ("go.mod", "module", Lint, "go vet ./..."),
    (".golangci.yml", "", Lint, "golangci-lint run"),
    (".golangci.yaml", "", Lint, "golangci-lint run"),
    ("Cargo.lock", "", Test, "cargo test"),
    ("Cargo.lock", "", Build, "cargo build"),
    ("Cargo.lock", "", Lint, "cargo clippy"),
];

pub(crate) fn tasks(cx: &Context) -> Vec<Task> {
    let mut tasks = of(cx, &PYTHON);
    for task in &mut tasks {
        let tool_in = |folder| ENVIRONMENTS.iter().find(|(name, _)| cx.resolve(&path::child(folder, name)).is_some());
        if let Some((_, tool)) = path::ancestors(path::parent(&task.path)).find_map(tool_in) {
            task.command = format!("{tool} run {}", task.command);
        }
    }
    tasks.extend(of(cx, &OTHERS));
    tasks
}

fn of(cx: &Context, conventions: &[Convention]) -> Vec<Task> {
    let mut tasks: Vec<Task> = Vec::new();
    for file in cx.files(&Select::names(conventions.iter().map(|(name, ..)| *name))) {
        for (_, sign, purpose, command) in conventions.iter().filter(|(name, ..)| *name == path::file_name(file)) {
            let task = task(file, *purpose, (*command).to_owned());
            let is_known = tasks.iter().any(|known| (&known.folder, &known.command) == (&task.folder, &task.command));
            if !is_known && (sign.is_empty() || cx.read_text(file).is_ok_and(|content| content.contains(sign))) {
                tasks.push(task);
            }
        }
    }
    tasks
}
