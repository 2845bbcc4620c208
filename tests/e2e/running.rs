//! `probe test` with the real runners: where each starts, what counts as a result, and what CI gets.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::npm_tools;
use crate::support::{Ran, Sandbox, eventually, needed, program};

impl Sandbox {
    pub(crate) fn with_node_runners(self) -> Self {
        symlink(npm_tools::folder().join("node_modules"), self.root.join("node_modules")).unwrap();
        self.write(".gitignore", "node_modules\ntest-results\n");
        self
    }

    pub(crate) fn with_python_runners(self) -> Self {
        for name in ["python", "pytest"] {
            self.script(
                &self.top.join("bin").join(name),
                &format!("#!/bin/sh\nexec '{}' \"$@\"", python_runners().join(name).display()),
            );
        }
        self.write(".gitignore", "__pycache__\n.pytest_cache\n");
        self
    }

    pub(crate) fn with_go_runner(self) -> Self {
        for name in ["awk", "mktemp", "rm"] {
            symlink(program(name), self.top.join("bin").join(name)).unwrap();
        }
        self.with_go()
    }
}

fn python_runners() -> PathBuf {
    needed("PROBE_TEST_PYTHON").into()
}

/// Each test that was to run, as `path status`.
fn statuses(report: &Value) -> Vec<String> {
    let tests = report["tests"].as_array().unwrap().iter();
    tests.map(|test| format!("{} {}", test["path"].as_str().unwrap(), test["status"].as_str().unwrap())).collect()
}

fn with_node_tests() -> Sandbox {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "name": "shop" }
        -- tax.js
        exports.tax = () => 1;
        -- tax.test.js
        require("node:test").test("tax", () => require("node:assert").equal(require("./tax.js").tax(), 1));
        -- data/rate.txt
        1
        -- rate.test.js
        require("node:test").test("rate", () => require("node:assert").ok(require("node:fs").readFileSync("da" + "ta/ra" + "te.t" + "xt").includes("1")));
        "#,
    );
    repo.commit();
    repo
}

#[test]
fn each_javascript_runner_starts_in_its_own_folder_and_reports_each_file() {
    let repo = Sandbox::new(
        r#"
        -- v/package.json
        { "devDependencies": { "vitest": "3" }, "scripts": { "test": "MODE=set vitest --watch --config conf/vitest.unit.config.js" } }
        -- v/conf/vitest.unit.config.js
        export default { test: { globals: true } };
        -- v/a.test.js
        it("a", () => expect(process.env.MODE).toBeDefined());
        -- v/b.test.js
        import "./gone.js"; it("b", () => {});
        -- j/package.json
        { "devDependencies": { "jest": "30" } }
        -- j/a.test.js
        test("a", () => expect(process.cwd()).toMatch(/j$/));
        -- j/b.test.js
        test.skip("b", () => {});
        -- m/package.json
        { "devDependencies": { "mocha": "11" } }
        -- m/a.test.js
        describe("a", () => it("a", () => {}));
        -- m/b.test.js
        describe("b", () => { before(() => { throw new Error(); }); it("b", () => {}); });
        -- n/package.json
        {}
        -- n/-a b.test.js
        require("node:test").test("a", () => {});
        -- p/package.json
        { "devDependencies": { "@playwright/test": "1" } }
        -- p/a[1].spec.js
        require("@playwright/test").test("a", () => {});
        "#,
    )
    .with_node_runners();
    let report = repo.probe("test --all --format json").exits(1).json();
    let expected = [
        "j/a.test.js passed",
        "j/b.test.js empty",
        "m/a.test.js passed",
        "m/b.test.js failed",
        "n/-a b.test.js passed",
        "p/a[1].spec.js passed",
        "v/a.test.js passed",
        "v/b.test.js failed",
    ];
    assert_eq!(statuses(&report), expected);
}

#[test]
#[ignore = "needs pytest and Django"]
fn python_tests_run_with_the_runner_that_their_project_uses() {
    let repo = Sandbox::new(
        r#"
        -- api/pytest.ini
        [pytest]
        -- api/test_broken.py
        import nowhere
        -- api/test_case.py
        import os, unittest
        class T(unittest.TestCase):
            def test_it(self): self.assertNotIn("probe", os.environ.get("PYTEST_ADDOPTS", ""))
        -- lib/pyproject.toml
        [project]
        name = "lib"
        -- lib/tests/test_plain.py
        import unittest
        class T(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise ValueError
            def test_it(self): pass
        -- web/manage.py
        import os, sys
        from django.core.management import execute_from_command_line
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
        execute_from_command_line(sys.argv)
        -- web/settings.py
        SECRET_KEY = "for tests"
        -- web/shop/__init__.py
        -- web/shop/tests.py
        from django.conf import settings
        from django.test import SimpleTestCase
        class T(SimpleTestCase):
            def test_it(self): self.assertTrue(settings.SECRET_KEY)
        "#,
    )
    .with_python_runners();
    let commands = "(cd web && python manage.py test shop.tests)";
    assert!(repo.probe("test --all --dry-run").ok().stdout().contains(commands));
    let report = repo.probe("test --all --format json").exits(1).json();
    let expected = [
        "api/test_broken.py failed",
        "api/test_case.py passed",
        "lib/tests/test_plain.py failed",
        "web/shop/tests.py passed",
    ];
    assert_eq!(statuses(&report), expected);
}

#[test]
fn the_exit_code_tells_a_pass_from_a_failure_and_from_a_missing_runner() {
    let repo = with_node_tests();
    repo.probe("test").ok().says(&["nothing has changed"]);
    repo.write("tax.js", "exports.tax = () => 0 + 1;");
    let passed = repo.probe("test").ok().stdout();
    assert!(
        passed.contains("Ran 1 of 2 test files") && passed.contains("does not reach them (1)\n  rate.test.js"),
        "{passed}"
    );
    repo.write("tax.js", "exports.tax = () => 2;");
    repo.probe("test").exits(1);
    repo.probe("test --runner vitest").exits(2).says(&["no tests of vitest", "node:test"]);
    fs::remove_file(repo.top.join("bin/node")).unwrap();
    repo.probe("test").exits(2).says(&["cannot start node:test in the root", "test.commands"]);
}

#[test]
fn a_selected_test_that_no_runner_takes_is_an_error() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "devDependencies": { "jest": "30" }, "jest": { "testPathIgnorePatterns": ["slow"] } }
        -- a.test.js
        test("a", () => {});
        -- slow.test.js
        test("slow", () => {});
        "#,
    )
    .with_node_runners();
    repo.probe("test --all").exits(2).says(&["no runner took 1 selected test", "slow.test.js"]);
    repo.write("probe.toml", "[test]\nskip = ['slow.*']");
    assert_eq!(repo.probe("test --all --format json").ok().json()["skipped"], json!({ "slow.test.js": "settings" }));
}

#[test]
fn only_probe_test_starts_the_command_of_probe_toml_and_it_gets_long_lists_in_batches() {
    let repo = with_node_tests();
    for number in 0..600 {
        repo.write(&format!("many/{number}-{}.test.js", "x".repeat(200)), "require('node:test').test('a', () => {});");
    }
    repo.script(&repo.root.join("many/run.sh"), "#!/bin/sh\necho $# >> ../../started");
    repo.write("probe.toml", "[[test.commands]]\nrunner = 'node:test'\nfolder = 'many'\ncommand = ['./run.sh']");
    for command in ["affected --tests", "affected --format github", "context", "test --all --dry-run"] {
        repo.probe(command).ok();
    }
    assert!(!repo.top.join("started").exists());
    let report = repo.probe("test --all --format json").ok().json();
    assert_eq!(statuses(&report).iter().filter(|line| line.ends_with(" passed")).count(), 602);
    assert_eq!(fs::read_to_string(repo.top.join("started")).unwrap().lines().count(), 2);

    repo.write("probe.toml", "[[test.commands]]\nrunner = 'node:test'\ncommand = []");
    repo.probe("test").exits(2).says(&["probe.toml:3:1", "names no program"]);
}

#[test]
fn a_signal_reaches_the_runner_and_ends_probe_too() {
    let repo = with_node_tests();
    repo.script(
        &repo.root.join("run.sh"),
        "#!/bin/sh\ntrap 'echo > ../told; exit 1' TERM; echo > ../started; sleep 60 & wait",
    );
    repo.write("probe.toml", "[[test.commands]]\nrunner = 'node:test'\ncommand = ['./run.sh']");
    let mut child = repo.command("test --all").spawn().unwrap();
    eventually(|| repo.top.join("started").exists());
    Ran::of(std::process::Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())])).ok();
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert!(repo.top.join("told").exists());
}

#[test]
fn an_audit_names_the_failures_that_would_have_been_skipped() {
    let repo = with_node_tests();
    repo.write("probe.toml", "[affected]\ninert = ['data']");
    repo.write("data/rate.txt", "2");
    let report = repo.probe("test --audit --format json").exits(1).json();
    assert_eq!((&report["missed"], &report["selected"]), (&json!(["rate.test.js"]), &json!([])));
    assert!(report["seconds_saved"].as_f64().unwrap() > 0.0);
    let comment = repo.probe("test --audit --format markdown").exits(1).stdout();
    assert!(
        comment.starts_with("### Tests")
            && comment.contains("would have been skipped (1)</summary>\n\n```text\n- rate.test.js"),
        "{comment}"
    );
}

#[test]
fn a_job_gets_outputs_and_never_takes_an_empty_comparison_for_nothing_to_test() {
    let repo = with_node_tests();
    let outputs = |arguments: &str| repo.probe(&format!("affected --format github {arguments}")).ok().stdout();
    assert!(outputs("--base HEAD").starts_with(
        "any=true\ncount=2\nrunners=[\"node:test\"]\nmatrix={\"include\":[{\"runner\":\"node:test\"}]}\n"
    ));
    assert_eq!(statuses(&repo.probe("test --base HEAD --format json").ok().json()).len(), 2);
    assert_eq!(statuses(&Ran::of(repo.command("test --format json").env("CI", "true")).ok().json()).len(), 2);

    repo.write("README.md", "Shop");
    assert!(outputs("--base HEAD").starts_with("any=true\ncount=2\n"));
    repo.git(&["add", "README.md"]);
    let nothing = outputs("--base HEAD");
    assert!(nothing.starts_with("any=false\ncount=0\n") && nothing.ends_with("node-test=false\n"), "{nothing}");
    repo.write("tax.js", "exports.tax = () => 2;");
    for command in ["affected --format markdown", "diff HEAD --format markdown"] {
        let comment = repo.probe(command).ok().stdout();
        assert!(
            comment.contains("selects 1 of 2 test files")
                && comment.contains("- tax.test.js")
                && comment.contains("- rate.test.js"),
            "{comment}"
        );
    }
}

#[test]
fn shards_divide_by_recorded_time_and_lose_no_test() {
    let repo = with_node_tests();
    repo.write(
        "slow.test.js",
        "require('node:test').test('slow', () => new Promise((done) => setTimeout(done, 900)));",
    );
    repo.write("z.test.js", "require('node:test').test('z', () => {});");
    repo.commit();
    repo.probe("test --all --record").ok();
    let shard =
        |arguments: &str| statuses(&repo.probe(&format!("test --all --format json --shard {arguments}")).ok().json());
    assert_eq!(shard("1/2 --record"), ["slow.test.js passed"]);
    // What the first shard has just recorded does not change the second one's part.
    let outputs = repo.probe("affected --format github").ok().stdout();
    let split = outputs.lines().find_map(|line| line.strip_prefix("split=")).unwrap();
    assert_eq!(shard(&format!("2/2 --split {split}")).len(), 3);
    assert_eq!(shard("2/2 --split other --dry-run").len(), 4);
    assert_eq!(shard("9/9 --dry-run").len(), 0);
}
