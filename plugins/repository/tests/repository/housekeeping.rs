use probe_go as _;
use probe_javascript as _;
use probe_python as _;
use probe_repository::HousekeepingProbe;
use probe_testkit::Repo;

fn repo() -> Repo {
    Repo::parse(
        r#"
        -- package.json
        { "scripts": { "lint": "eslint .", "verify": "vitest" } }
        -- .github/workflows/lint.yml
        jobs: { all: { steps: [{ run: "npm run lint && uv run ruff check && go vet ./..." }] } }
        -- .github/workflows/test.yml
        jobs: { all: { steps: [{ uses: ./.github/actions/prepare }, { run: npm run verify }] } }
        -- .github/actions/prepare/action.yml
        runs: { steps: [{ run: npm ci }] }
        -- .golangci.yml
        -- LICENSE
        -- eslint.config.js
        -- ruff.toml
        -- test/LICENSE
        "#,
    )
}

fn inert(repo: &Repo) -> String {
    repo.run::<HousekeepingProbe>().slice.inert.iter().map(|file| &**file).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_language_knows_its_own_linters() {
    assert_eq!(inert(&repo()), ".github/workflows/lint.yml .golangci.yml LICENSE eslint.config.js ruff.toml");
    repo().assert_conforms::<HousekeepingProbe>();
}

#[test]
fn a_script_that_is_not_known_in_full_may_run_tests() {
    for repo in [
        repo().file("web/package.json", "{"),
        repo().file("package.json", r#"{ "scripts": { "lint": "API_TOKEN=hunter2 eslint ." } }"#),
        repo().file("package.json", r#"{ "scripts": { "lint": "eslint .", "postlint": "vitest" } }"#),
    ] {
        assert!(!inert(&repo).contains("lint.yml"), "{repo:?}");
    }
}
