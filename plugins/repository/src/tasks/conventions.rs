//! The tools that have one usual command, and that a file shows to be in use.

use std::collections::BTreeSet;

use probe_sdk::facts::Task;
use probe_sdk::facts::TaskPurpose::{self, Build, Format, Install, Lint, Test};
use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::tasks::task;

struct Convention {
    file_name: &'static str,
    /// The text that the file must have.
    sign: &'static str,
    purpose: TaskPurpose,
    command: &'static str,
}

const fn convention(
    file_name: &'static str,
    sign: &'static str,
    purpose: TaskPurpose,
    command: &'static str,
) -> Convention {
    Convention { file_name, sign, purpose, command }
}

const PYTHON: [Convention; 14] = [
    convention("pyproject.toml", "pytest", Test, "pytest"),
    convention("pytest.ini", "", Test, "pytest"),
    convention("setup.cfg", "[tool:pytest]", Test, "pytest"),
    convention("tox.ini", "[tox]", Test, "tox"),
    convention("pyproject.toml", "[tool.tox", Test, "tox"),
    convention("noxfile.py", "", Test, "nox"),
    convention("manage.py", "DJANGO_SETTINGS_MODULE", Test, "python manage.py test"),
    convention("pyproject.toml", "[tool.ruff", Lint, "ruff check"),
    convention("ruff.toml", "", Lint, "ruff check"),
    convention("pyproject.toml", "[tool.mypy", Lint, "mypy ."),
    convention("pyproject.toml", "[tool.pyright", Lint, "pyright"),
    convention(".pre-commit-config.yaml", "", Lint, "pre-commit run --all-files"),
    convention("pyproject.toml", "[tool.ruff.format", Format, "ruff format"),
    convention("pyproject.toml", "[tool.black", Format, "black ."),
];
/// The lockfiles whose tool runs a Python command in the project's environment.
const ENVIRONMENTS: [(&str, &str); 3] = [("uv.lock", "uv"), ("poetry.lock", "poetry"), ("pdm.lock", "pdm")];

const OTHERS: [Convention; 11] = [
    convention("uv.lock", "", Install, "uv sync"),
    convention("poetry.lock", "", Install, "poetry install"),
    convention("pdm.lock", "", Install, "pdm install"),
    convention("go.mod", "module", Test, "go test ./..."),
    convention("go.mod", "module", Build, "go build ./..."),
    convention("go.mod", "module", Lint, "go vet ./..."),
    convention(".golangci.yml", "", Lint, "golangci-lint run"),
    convention(".golangci.yaml", "", Lint, "golangci-lint run"),
    convention("Cargo.lock", "", Test, "cargo test"),
    convention("Cargo.lock", "", Build, "cargo build"),
    convention("Cargo.lock", "", Lint, "cargo clippy"),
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
    let mut tasks = Vec::new();
    let mut known = BTreeSet::new();
    for file in cx.files(&Select::names(conventions.iter().map(|convention| convention.file_name))) {
        for convention in conventions.iter().filter(|convention| convention.file_name == path::file_name(file)) {
            let Convention { sign, purpose, command, .. } = *convention;
            let applies = sign.is_empty() || cx.read_text(file).is_ok_and(|content| content.contains(sign));
            if applies && known.insert((path::parent(file), command)) {
                tasks.push(task(file, purpose, command.to_owned()));
            }
        }
    }
    tasks
}
