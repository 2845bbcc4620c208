use probe_javascript as _;
use probe_repository::TasksProbe;
use probe_testkit::Repo;

#[test]
fn scripts_targets_and_conventions_give_commands() {
    let repo = Repo::parse(
        r#"
        -- package.json
        { "scripts": { "test": "API_TOKEN=hunter2 vitest run", "lint:css": "stylelint", "release": "x", "install": "y", "test $(evil)": "z" } }
        -- yarn.lock
        -- Makefile
        build := no
        build: a.o
        build: b.o
        test.o: test.c
        -- api/pyproject.toml
        [tool.pytest.ini_options]
        -- api/pytest.ini
        -- api/uv.lock
        -- api/scripts/lint.sh
        -- cli/go.mod
        module example.com/cli
        "#,
    );
    let tasks = repo.run::<TasksProbe>().slice.tasks;
    let shown = tasks.iter().map(|task| format!("{:?} in {}: {}", task.purpose, task.folder, task.command));
    assert_eq!(
        Vec::from_iter(shown),
        [
            "Install in .: yarn install",
            "Lint in .: yarn run lint:css",
            "Test in .: yarn run test",
            "Build in .: make build",
            "Lint in api: bash scripts/lint.sh",
            "Test in api: uv run pytest",
            "Install in api: uv sync",
            "Test in cli: go test ./...",
            "Build in cli: go build ./...",
            "Lint in cli: go vet ./...",
        ]
    );
    assert_eq!((tasks[1].is_variant, tasks[2].runs.as_deref()), (true, Some("API_TOKEN=*** vitest run")));
    repo.assert_conforms::<TasksProbe>();
}
