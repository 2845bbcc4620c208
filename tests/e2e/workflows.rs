//! Which changes under .github select tests, and pipelines that are made to exhaust their reader.

use crate::support::Sandbox;

const WORKFLOW: &str = ".github/workflows/main.yml";

fn project() -> Sandbox {
    Sandbox::new(
        r#"
        -- package.json
        { "scripts": { "lint": "eslint . && tsc", "verify": "node tools/all.js", "prepublishOnly": "vitest", "style": "prettier ." } }
        -- web/package.json
        { "scripts": { "style": "node check.js" } }
        -- a.test.ts
        -- tools/tidy.sh
        rm -rf "$(pwd)/out"
        -- tools/all.sh
        just everything
        "#,
    )
}

fn selects_the_test(repo: &Sandbox, file: &str) -> bool {
    repo.words(&format!("affected --tests {file}")) == "a.test.ts"
}

#[test]
fn a_step_may_run_tests_unless_it_is_known_to_run_none() {
    let repo = project();
    for (step, may_run_tests) in [
        ("uses: actions/checkout@v5", false),
        ("run: 'npm ci && npm run lint'", false),
        ("run: 'if [ -f x ]; then echo \"npm test; $(git log)\"; fi'", false),
        ("run: 'CI=1 pnpm --filter web exec eslint'", false),
        ("run: bash tools/tidy.sh", false),
        ("run: uv run ruff check", false),
        ("run: just everything", true),
        ("run: ./tools/all.sh", true),
        ("run: ./tools/missing.sh", true),
        ("run: npm run verify", true),
        ("run: pnpm style", true),
        ("run: npm publish", true),
        ("run: 'npm run ${{ matrix.task }}'", true),
        ("run: 'echo $(bazel run //:all)'", true),
        ("run: git bisect run ./check", true),
        ("run: docker build .", true),
        ("run: tsup --onSuccess just", true),
        ("run: ls, shell: 'bash tools/all.sh {0}'", true),
        ("run: ls, shell: python", true),
        ("uses: acme/quality-gate@v1", true),
        ("uses: actions/github-script@v8, with: { script: \"await exec.exec('just')\" }", true),
    ] {
        repo.write(WORKFLOW, format!("jobs: {{ all: {{ steps: [{{ {step} }}] }} }}"));
        assert_eq!(selects_the_test(&repo, WORKFLOW), may_run_tests, "{step}");
    }
}

#[test]
fn what_a_testing_workflow_calls_names_or_waits_for_is_not_inert() {
    const BOTH: &str = ".github/actions/greet/b.test.ts a.test.ts";
    let repo = project();
    repo.write(
        WORKFLOW,
        "on: { workflow_run: { workflows: [Early] } }\njobs:\n  build: { uses: ./.github/workflows/build.yml }\n  \
         test: { needs: build, steps: [{ run: just test .github/matrix.json }] }",
    );
    for name in ["Early", "build", "alone"] {
        let text = format!("name: {name}\njobs: {{ a: {{ steps: [{{ run: echo 1 }}] }} }}");
        repo.write(&format!(".github/workflows/{name}.yml"), text);
    }
    repo.write(".github/matrix.json", "[1]");
    repo.write(".github/labels.json", "[1]");
    repo.write(".github/compose.yml", "a: 1");
    repo.write(".github/actions/greet/action.yml", "runs: { steps: [{ run: echo }] }");
    repo.write(".github/actions/greet/b.test.ts", "1");
    repo.commit();
    for (name, expected) in [
        ("workflows/Early.yml", BOTH),
        ("workflows/build.yml", BOTH),
        ("matrix.json", BOTH),
        ("compose.yml", BOTH),
        ("actions/greet/b.test.ts", ".github/actions/greet/b.test.ts"),
        ("workflows/alone.yml", ""),
        ("labels.json", ""),
    ] {
        let file = format!(".github/{name}");
        let original = repo.read(&file);
        repo.write(&file, String::from_utf8_lossy(&original).replace('1', "2"));
        assert_eq!(repo.words("affected --tests"), expected, "{name}");
        repo.write(&file, original);
    }
}

#[test]
fn yaml_that_is_too_deep_or_expands_too_far_is_a_blind_spot_wherever_it_stands() {
    let levels = |first: &str| {
        let level = |number: usize| format!("k{number}: &a{number} [{}]\n", format!("*a{},", number - 1).repeat(10));
        format!("k0: &a0 {first}\n{}", (1..9).map(level).collect::<String>())
    };
    for text in [levels("x"), levels(&"x".repeat(60_000)), format!("x:\n{}a", "- ".repeat(100_000))] {
        let repo = project();
        for file in [WORKFLOW, ".gitlab-ci.yml", "pnpm-workspace.yaml", "pnpm-lock.yaml"] {
            repo.write(file, &text);
        }
        assert!(selects_the_test(&repo, WORKFLOW));
        repo.run("--probe ci,packages");
        for probe in ["ci", "packages"] {
            let diagnostics = repo.sidecar(probe)["diagnostics"].take();
            let malformed =
                diagnostics.as_array().unwrap().iter().filter(|spot| spot["blind_spot"]["kind"] == "malformed");
            assert_eq!(malformed.count(), 2, "{diagnostics}");
        }
    }
}
