//! Changes that select little even without a record.

use crate::support::Sandbox;

#[test]
fn a_change_to_comments_selects_only_the_files_own_tests_unless_a_tool_obeys_them() {
    for (file, before, test, code, [comment, directive]) in [
        (
            "db/db.go",
            "package db\n",
            "api/api_test.go",
            "package api\nimport _ \"m/db\"",
            ["// One.\n", "//go:debug panicnil=1\n"],
        ),
        (
            "db.py",
            "TEXT = '''\n\n'''\n",
            "test_api.py",
            "import db\ndef test_it(): pass",
            ["# One.\n", "# cython: boundscheck=False\n"],
        ),
        (
            "db.ts",
            "export const a = `\n\n`;\n",
            "api.test.ts",
            "import './db';",
            ["/** One. @param a */\n", "/** @jsx h */\n"],
        ),
    ] {
        let repo = Sandbox::new("-- go.mod\nmodule m\n-- package.json\n{}");
        repo.write(file, before);
        repo.write(test, code);
        repo.commit();
        for (text, expected) in [
            (format!("{comment}\n{before}\n{comment}"), ""),
            (format!("{directive}{before}"), test),
            (before.replace("\n\n", "\n").replace("package db", "package  db\nvar A = f()"), test),
        ] {
            repo.write(file, &text);
            assert_eq!(repo.words("affected --tests"), expected, "{text}");
        }
    }
    let repo = Sandbox::new(
        "-- a.ts\nexport {};\n-- a.test.ts\nimport './a';\n-- raw.test.ts\nimport text from './b.ts?raw';\n-- b.ts\nexport {};",
    );
    repo.commit();
    repo.append("a.ts", "// One.");
    repo.append("b.ts", "// Two.");
    assert_eq!(repo.words("affected --tests"), "a.test.ts raw.test.ts");
}

#[test]
fn a_comment_in_the_form_of_a_directive_counts_whichever_tool_it_is_for() {
    let repo = Sandbox::new("-- db.py\nA = 1\n-- test_api.py\nimport db\ndef test_it(): pass");
    repo.commit();
    repo.write("db.py", "# some-tool: on\nA = 1\n");
    assert_eq!(repo.words("affected --tests"), "test_api.py");
}

#[test]
fn an_untracked_report_selects_nothing_but_a_new_fixture_or_a_tracked_report_does() {
    let repo = Sandbox::new("-- a.test.ts\n-- tracked.log");
    repo.commit();
    for file in ["probe.sarif", "junit.xml", "coverage/lcov.info"] {
        repo.write(file, "");
    }
    assert_eq!(repo.words("affected --tests"), "");
    for file in ["tests/fixtures/one.log", "schema.sql", "tracked.log"] {
        repo.write(file, "new");
        assert_eq!(repo.words("affected --tests"), "a.test.ts", "{file}");
        repo.git(&["stash", "-qu", "--", file]);
    }
}

#[test]
fn a_fixture_selects_the_tests_that_name_it_or_may_compute_its_path() {
    let repo = Sandbox::new(
        r#"
        -- go.mod
        module m
        -- rules/fixtures/one.yaml
        -- rules/fixtures/two.yaml
        -- rules/fixtures/three.yaml
        -- rules/a/a_test.go
        package a
        var file = "../fixtures/one.yaml"
        -- rules/b/b_test.go
        package b
        var file = "../fixtures/two.yaml"
        -- rules/c/c_test.go
        package c
        var folder = "fixtures"
        -- db/db_test.go
        package db
        "#,
    );
    assert_eq!(repo.words("affected --runner go rules/fixtures/one.yaml"), "./rules/a ./rules/c");
    assert!(repo.words("affected --runner go rules/fixtures/three.yaml").contains("./db"));
}

#[test]
fn data_among_one_languages_code_leaves_out_the_projects_in_another() {
    let repo = Sandbox::new(
        r#"
        -- pyproject.toml
        [project]
        name = "site"
        -- compose.yml
        -- app/__init__.py
        -- app/page.tmpl
        -- tests/test_app.py
        def test_it(): pass
        -- ui/package.json
        { "devDependencies": { "jest": "30" } }
        -- ui/.gitignore
        parser.js
        -- ui/a.test.js
        test("a", () => 1);
        -- ui/lint.test.js
        import "./parser.js"; test("a", () => 1);
        "#,
    );
    assert_eq!(repo.words("affected --tests app/page.tmpl"), "tests/test_app.py ui/lint.test.js");
    assert_eq!(repo.words("affected --runner jest app/__init__.py"), "");
    assert_eq!(repo.words("affected --tests compose.yml"), "tests/test_app.py ui/a.test.js ui/lint.test.js");
    let causes = repo.probe("affected --tests compose.yml --format json").json()["causes"].clone();
    assert_eq!([&causes[0]["runner"], &causes[1]["runner"]], ["jest", "pytest"]);
}

#[test]
fn a_generators_input_selects_the_users_of_what_is_made_from_it() {
    let repo = Sandbox::new(
        r#"
        -- go.mod
        module m
        -- api/cart.proto
        -- api/user.proto
        -- gen/cart/cart.pb.go
        package cart
        -- gen/user/user.pb.go
        package user
        -- shop/shop_test.go
        package shop
        import _ "m/gen/cart"
        -- login/login_test.go
        package login
        import _ "m/gen/user"
        -- web/package.json
        { "dependencies": { "@prisma/client": "6" } }
        -- web/db/main.prisma
        -- web/db.test.ts
        import "@prisma/client";
        -- web/view.test.ts
        "#,
    );
    assert_eq!(repo.words("affected --tests api/cart.proto"), "shop/shop_test.go");
    assert_eq!(repo.words("affected --tests web/db/main.prisma"), "web/db.test.ts");
}
