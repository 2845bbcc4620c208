//! Every command on a repository of several languages.

use serde_json::json;

use crate::support::Sandbox;
use crate::{mcp, watch};

fn mixed() -> Sandbox {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "name": "web", "main": "web/a.ts", "devDependencies": { "vitest": "4" }, "scripts": { "test": "vitest" } }
        -- web/a.ts
        export const a = 1; // TODO
        -- web/a.test.ts
        import { test } from "vitest"; import { a } from "./a";
        -- web/unused.ts
        -- api/pyproject.toml
        [project]
        name = "api"
        -- api/app/__init__.py
        -- api/app/crud.py
        from . import models, gone
        import django.db  # TODO
        def create_user(): print(__import__(name))
        -- api/app/models.py
        from . import crud
        -- api/app/old.py
        print "Python 2"
        -- api/tests/test_crud.py
        from app import crud
        -- go.mod
        module example.com/shop
        -- tax/rate.go
        package tax
        -- tax/tax.go
        package tax
        import "example.com/shop/cart"
        -- cart/cart.go
        package cart
        import "example.com/shop/tax"
        -- cart/cart_test.go
        package cart
        "#,
    );
    repo.commit();
    repo
}

/// Each finding's rule, file and severity.
fn findings(repo: &Sandbox) -> Vec<String> {
    let check = repo.probe("check --format json").json();
    let describe = |found: &serde_json::Value| {
        format!("{} {} {}", found["rule"], found["path"], found["severity"]).replace('"', "")
    };
    check["findings"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn plain_tests_are_those_of_every_language() {
    let repo = mixed();
    let changed = "api/app/crud.py tax/rate.go web/a.ts";
    assert_eq!(
        repo.words(&format!("affected --tests {changed}")),
        "api/tests/test_crud.py cart/cart_test.go web/a.test.ts"
    );
    let ran = repo.probe(&format!("affected --runner vitest {changed}")).ok().says(&["1 go, 1 pytest", "--runner all"]);
    assert_eq!(ran.stdout(), "web/a.test.ts\n");
    assert_eq!(repo.words(&format!("affected --runner pytest,go {changed}")), "./cart api/tests/test_crud.py");
    assert_eq!(
        repo.words(&format!("affected --runner all {changed}")),
        "api/tests/test_crud.py cart/cart_test.go web/a.test.ts"
    );
}

#[test]
fn one_language_casts_no_doubt_on_another() {
    let repo = mixed();
    assert_eq!(repo.words("affected --runner all web/a.ts"), "web/a.test.ts");
    assert_eq!(repo.words("query unused --files").split_whitespace().next(), Some("web/unused.ts"));
    let confidence =
        |file: &str| repo.probe(&format!("query importers {file} --format json")).ok().json()["confidence"].take();
    assert_eq!(["web/a.ts", "tax/tax.go", "api/app/models.py"].map(confidence), ["high", "high", "medium"]);
    let packages =
        ["web/a.ts", "tax/tax.go", "api/app/crud.py"].map(|file| repo.words(&format!("affected --packages {file}")));
    assert_eq!(packages, ["web", "example.com/shop", "api"]);
}

#[test]
fn browser_tests_may_reach_a_server_in_any_language_until_that_is_bounded() {
    let repo = mixed();
    repo.write("e2e/package.json", r#"{ "name": "e2e", "devDependencies": { "@playwright/test": "1" } }"#);
    repo.write("e2e/index.html", "");
    repo.write("e2e/login.spec.ts", "import { test } from '@playwright/test';");
    let selected = |file: &str| repo.words(&format!("affected --runner playwright {file}"));
    assert_eq!(
        ["api/app/models.py", "api/tests/test_crud.py", "tax/tax.go"].map(selected),
        ["e2e/login.spec.ts", "", ""]
    );
    repo.write("probe.toml", "[[affected.depends]]\nfiles = ['e2e']\non = ['web']\nbounds_computed = true");
    assert_eq!(selected("api/app/models.py"), "");
}

#[test]
fn a_script_that_starts_another_language_depends_on_what_it_runs() {
    let repo = mixed();
    let starter = |command: &str| {
        format!("import {{ execSync }} from 'node:child_process'; test('a', () => execSync('{command}'));")
    };
    repo.write("web/named.test.ts", starter("python3 api/app/crud.py"));
    repo.write("web/any.test.ts", starter("go run ./tax"));
    let selected = |file: &str| repo.words(&format!("affected --tests {file}"));
    assert_eq!(selected("api/app/models.py"), "api/tests/test_crud.py web/named.test.ts");
    assert_eq!(selected("cart/cart.go"), "cart/cart_test.go web/any.test.ts");
}

#[test]
fn a_rule_has_one_severity_in_every_language() {
    let repo = mixed();
    repo.probe("check").exits(1);
    let expected = ["import-cycle api/app/crud.py", "unresolved-import api/app/crud.py", "import-cycle cart/cart.go"];
    assert_eq!(findings(&repo), expected.map(|finding| format!("{finding} error")));
}

#[test]
fn a_file_that_cannot_be_parsed_fails_a_strict_run_in_every_language() {
    let repo = mixed();
    repo.write("tax/broken.go", "package tax\nimport (");
    for probe in ["python-imports", "go-imports"] {
        repo.probe(&format!("run --strict --probe {probe}")).exits(1);
    }
}

#[test]
fn boundaries_and_patterns_hold_in_the_languages_that_they_are_written_for() {
    let repo = mixed();
    repo.write(
        "probe.toml",
        r#"
        rules = { import-cycle = "off", unresolved-import = "off" }
        [probes.boundaries]
        rules = [{ name = "layers", from = ["api", "cart"], forbid = ["package:django", "tax"], severity = "error" }]
        [probes.patterns]
        rules = [
          { name = "no-print", query = '(call function: (identifier) @f (#eq? @f "print"))', message = "log it" },
          { name = "for-any-language", query = '((comment) @c (#match? @c "TODO"))', message = "do it" },
        ]
        "#,
    );
    assert_eq!(
        findings(&repo),
        [
            "boundary api/app/crud.py error",
            "boundary cart/cart.go error",
            "pattern api/app/crud.py warning",
            "pattern api/app/crud.py warning",
            "pattern web/a.ts warning"
        ]
    );
    repo.write("api/app/crud.py", "import django.db  # probe-ignore layers");
    assert!(!findings(&repo).concat().contains("crud.py"));
}

#[test]
fn questions_about_symbols_say_which_tool_is_missing() {
    let repo = mixed();
    assert!(repo.probe("query def create_user --no-scip").ok().stdout().starts_with("api/app/crud.py:"));
    repo.probe("query refs create_user").ok().says(&["only possible: pyrefly is not installed"]);
    repo.probe("query refs tax/tax.go:1:9").exits(2).says(&["install Go"]);
}

#[test]
fn history_pictures_and_agents_see_every_language() {
    let repo = mixed();
    repo.write("mail/mail.go", "package mail\nimport \"example.com/shop/tax\"");
    repo.write("api/app/new.py", "import app.models");
    let diff = repo.words("diff HEAD");
    assert!(diff.contains("mail/mail.go:2 -> tax") && diff.contains("api/app/new.py:1 -> api/app/models.py"), "{diff}");
    repo.commit();
    let culprit = repo.git(&["rev-parse", "HEAD"]);
    repo.commit();
    for edge in ["mail/mail.go tax", "mail/mail.go tax/rate.go", "api/app/new.py api/app/models.py"] {
        assert!(
            repo.probe(&format!("bisect find --edge {edge} --good HEAD~2")).ok().stdout().ends_with(&culprit),
            "{edge}"
        );
    }

    let picture = repo.probe("graph --folder-depth 1 --format json").ok().json();
    let link = picture["edges"].as_array().unwrap().iter().find(|link| link["from"] == "mail").unwrap();
    assert_eq!((&link["to"], &link["imports"]), (&json!("tax"), &json!(1)));
    repo.probe("report").ok();
    assert!(String::from_utf8(repo.read(".probe/report.html")).unwrap().contains("tax/rate.go"));

    let seen = mcp::session(&repo, &json!([{ "tool": "affected", "files": ["tax/rate.go"], "runners": ["go"] }]));
    assert_eq!(seen["results"][0]["structuredContent"]["tests"], json!(["./cart"]));
}

#[test]
fn the_watcher_lists_the_tests_of_every_language() {
    let repo = mixed();
    repo.probe("watch start").ok();
    repo.append("api/app/models.py", "import os\n");
    repo.probe("watch wait").ok();
    assert_eq!(watch::batches(&repo).last().unwrap()["tests"], json!(["api/tests/test_crud.py"]));
}
