//! The ecosystem's generators, linters and installers, for the probes that serve every language.

use probe_sdk::{Generator, Tooling};

#[rustfmt::skip]
pub(crate) const TOOLING: Tooling = Tooling {
    generators: &[
        Generator { files: &["uv.lock"], has_other_uses: true, ..Generator::new("uv") },
        Generator { files: &["poetry.lock"], has_other_uses: true, ..Generator::new("poetry") },
        Generator { files: &["pdm.lock"], has_other_uses: true, ..Generator::new("pdm") },
        Generator { files: &["*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py"], inputs: &["proto"], ..Generator::new("protoc") },
    ],
    runner_variables: &["PYTEST_ADDOPTS"],
    inert_files: &["{ruff.toml,.ruff.toml,.flake8,.pylintrc,pylintrc,mypy.ini,.mypy.ini,pyrightconfig.json}"],
    harmless_commands: &[
        "bandit", "black", "flake8", "isort", "mkdocs", "mypy", "pip", "pip3", "pipx install", "pylint", "pyright", "ruff", "twine",
        "poetry build", "poetry check", "poetry config", "poetry install", "poetry lock", "poetry publish", "poetry version",
        "uv build", "uv export", "uv lock", "uv pip", "uv publish", "uv python", "uv sync", "uv venv", "uv version",
    ],
    wrappers: &["uvx", "uv run", "poetry run", "pipx run", "python -m", "python3 -m"],
    ..Tooling::NONE
};
