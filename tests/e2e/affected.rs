use std::collections::BTreeSet;

use crate::npm_tools;
use crate::support::{Ran, Sandbox};

const LOCK: &str = r#"{ "lockfileVersion": 3, "packages": { "node_modules/vitest": { "version": "3.0.0" },
    "node_modules/left": { "version": "1.0.0", "dependencies": { "pad": "1" } }, "node_modules/pad": { "version": "1.1.0" } } }"#;

/// app depends on core; solo stands alone.
fn workspace() -> Sandbox {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "workspaces": ["core", "app", "solo"], "devDependencies": { "vitest": "3" } }
        -- README.md
        -- core/package.json
        { "name": "core", "main": "index.ts", "dependencies": { "left": "1" } }
        -- core/index.ts
        export * from "./add";
        export { padded } from "./padded";
        -- core/add.ts
        export const add = (a: number, b: number) => a + b;
        -- core/padded.ts
        import left from "left";
        export const padded = () => left();
        -- core/schema.sql
        -- core/add.test.ts
        import { add } from "./add";
        -- core/__snapshots__/add.test.ts.snap
        -- app/package.json
        { "name": "app", "dependencies": { "core": "*" } }
        -- app/tsconfig.json
        { "compilerOptions": { "paths": { "~theme": ["./light.ts"] } } }
        -- app/light.ts
        -- app/vitest.config.ts
        export default { test: { setupFiles: ["./setup.ts"] } };
        -- app/setup.ts
        import "./polyfill";
        -- app/polyfill.ts
        -- app/sum.test.ts
        import { add } from "core"; import "~theme";
        -- app/pad.test.ts
        import { padded } from "core";
        -- solo/package.json
        { "name": "solo" }
        -- solo/net.js
        require("fs");
        -- solo/__mocks__/net.js
        -- solo/net.test.js
        jest.mock("./net");
        -- solo/view.css
        @import "./base.css";
        -- solo/base.css
        -- solo/base.test.js
        import "./base.css"; import "./notes.md";
        -- solo/notes.md
        -- solo/view.test.js
        import "./view.css"; import.meta.glob("./pages/*.js");
        -- solo/pages/home.js
        "#,
    );
    repo.write("package-lock.json", LOCK);
    repo.commit();
    repo
}

fn selected(repo: &Sandbox, arguments: &str) -> String {
    let text = repo.probe(&format!("affected {arguments}")).ok().stdout();
    text.lines().map(|line| line.rsplit('/').next().unwrap().split('.').next().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn every_kind_of_change_selects_the_tests_it_reaches() {
    const ALL: &str = "pad sum add base net view";
    let repo = workspace();
    let edit = |file: &str| repo.append(file, "\nchanged();");
    let relock = |from: &str, to: &str| repo.write("package-lock.json", LOCK.replace(from, to));
    let changes: [(&dyn Fn(), &str); 26] = [
        (&|| {}, ""),
        (&|| edit("core/add.ts"), "pad sum add"),
        (&|| edit("core/add.test.ts"), "add"),
        (&|| repo.remove("core/padded.ts"), "pad sum"),
        (&|| repo.remove("core/add.test.ts"), ""),
        (&|| drop(repo.git(&["mv", "core/add.ts", "core/plus.ts"])), "pad sum add"),
        (&|| repo.write("solo/net.ts", ""), "net"),
        (&|| edit("solo/__mocks__/net.js"), "net"),
        (&|| repo.remove("solo/__mocks__/net.js"), "net"),
        (&|| repo.write("solo/__mocks__/fs.js", ""), "net"),
        (&|| edit("core/__snapshots__/add.test.ts.snap"), "add"),
        (&|| edit("solo/base.css"), "base view"),
        (&|| repo.write("solo/pages/about.js", ""), "view"),
        (&|| repo.remove("solo/pages/home.js"), "view"),
        (&|| edit("app/polyfill.ts"), "pad sum"),
        (&|| repo.remove("app/vitest.config.ts"), "pad sum"),
        (&|| repo.append("app/tsconfig.json", "\n// changed"), ""),
        (&|| repo.write("app/tsconfig.json", r#"{ "compilerOptions": { "jsx": "preserve" } }"#), "pad sum"),
        (&|| edit("core/schema.sql"), "pad sum add"),
        (&|| repo.write(".env.test", ""), ALL),
        (&|| edit("README.md"), ""),
        (&|| edit("solo/notes.md"), "base"),
        (&|| relock("1.1.0", "1.2.0"), "pad sum"),
        (&|| relock("3.0.0", "3.1.0"), ALL),
        (&|| relock("{", "<<<"), ALL),
        (&|| repo.write("solo/package.json", r#"{ "name": "solo", "type": "module" }"#), "base net view"),
    ];
    for (number, (change, expected)) in changes.into_iter().enumerate() {
        change();
        assert_eq!(
            selected(&repo, "--tests"),
            expected,
            "change {number}: {}",
            repo.probe("affected --tests --why").stdout()
        );
        repo.git(&["reset", "-q", "--hard"]);
        repo.git(&["clean", "-qfd"]);
    }
    assert_eq!(selected(&repo, "core/schema.sql --packages"), "app core");
    repo.probe("affected core/schema.sql").says(&["core/schema.sql", "core and its dependents are selected"]);
    assert_eq!(selected(&repo, "package-lock.json --tests"), ALL, "a named lockfile may have changed in any way");
    assert_eq!(
        repo.probe("affected core/add.test.ts solo/notes.md --tests -z").stdout(),
        "core/add.test.ts\0solo/base.test.js\0"
    );
}

#[test]
fn a_computed_import_widens_until_probe_toml_bounds_it() {
    let repo = workspace();
    repo.write("solo/net.js", "module.exports = (name) => require(name);");
    repo.commit();
    assert_eq!(selected(&repo, "core/padded.ts --tests"), "pad sum net");
    assert_eq!(selected(&repo, "core/add.test.ts --tests"), "add");
    let answer = repo.probe("affected core/padded.ts --format json").json();
    assert_eq!([&answer["widened"][0]["path"], &answer["confidence"]], ["solo/net.js", "medium"]);

    let depends = "[[affected.depends]]\nfiles = ['solo/net.js']\non = ['*.sql']\nbounds_computed = true";
    repo.write("probe.toml", format!("[affected]\ninert = ['.env*']\n{depends}"));
    assert_eq!(
        ["core/padded.ts", "core/schema.sql", ".env.test"].map(|file| selected(&repo, &format!("{file} --tests"))),
        ["pad sum", "net", ""]
    );
}

#[test]
fn through_barrels_follows_names_unless_loading_has_effects() {
    let repo = workspace();
    for (code, expected) in [
        ("export const add = () => 0;", "sum add"),
        ("export const add = new Map(); export const more = () => add.clear();", "sum add"),
        ("export const renamed = 1;", "sum add"),
        ("export const add = 1; throw new Error();", "pad sum add"),
        ("const make = () => 1; export const add = make();", "pad sum add"),
        ("export const add = 1; globalThis.patched = true;", "pad sum add"),
        ("export const add = (;", "pad sum add"),
        ("export const add = typo;", "pad sum add"),
        ("export const add = 1; export const add = 2;", "pad sum add"),
        ("import gone from 'not-declared'; export const add = () => gone;", "pad sum add"),
        ("const register = () => {}; @register export class add {}", "pad sum add"),
        ("import left from 'left'; const one = left(); export const add = { one, two: one.two };", "sum add"),
    ] {
        repo.write("core/add.ts", code);
        assert_eq!(selected(&repo, "--tests --through-barrels"), expected, "{code}");
    }
    repo.git(&["checkout", "."]);
    assert_eq!(
        repo.probe("affected core/padded.ts --tests --through-barrels --why").stdout(),
        "app/pad.test.ts\n  app/pad.test.ts:1 imports core/index.ts\n  core/index.ts:2 re-exports core/padded.ts\n  core/padded.ts changed\n"
    );
}

#[test]
fn the_base_is_the_merge_base_and_must_be_in_the_clone() {
    let repo = workspace();
    repo.git(&["branch", "feature"]);
    repo.append("core/add.ts", "// only on main");
    repo.commit();
    repo.git(&["checkout", "-q", "feature"]);
    repo.append("solo/net.js", "// committed");
    repo.commit();
    repo.append("app/pad.test.ts", "// not committed");
    assert_eq!(selected(&repo, "--base main --tests"), "pad net");

    let clone = repo.fresh_clone();
    clone
        .probe("affected --base origin/main")
        .exits(2)
        .says(&["git fetch --unshallow origin main:refs/remotes/origin/main"]);
    clone.git(&["fetch", "-q", "--depth", "1", "origin", "main:refs/remotes/origin/main"]);
    clone.probe("affected --base origin/main").exits(2).says(&["no commit in common", "git fetch --unshallow"]);
    clone.git(&["fetch", "-q", "--unshallow", "origin", "main:refs/remotes/origin/main", "feature"]);
    assert_eq!(selected(&clone, "--base origin/main --tests"), "net");
}

#[test]
fn every_test_that_real_vitest_fails_was_selected() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "type": "module" }
        -- .gitignore
        node_modules
        -- vitest.config.js
        export default { cacheDir: ".probe/vite", test: { globals: true, setupFiles: ["./setup.js"] } };
        -- setup.js
        import { unit } from "./src/unit.js"; globalThis.UNIT = unit();
        -- src/unit.js
        export const unit = () => 1;
        -- src/index.js
        export * from "./double.js"; export * from "./half.js";
        -- src/double.js
        export const double = (n) => n * 2;
        -- src/half.js
        export const half = (n) => n / 2;
        -- src/rate.txt
        2
        -- double.test.js
        import { double } from "./src"; test("double", () => expect(double(UNIT)).toBe(2));
        -- half.test.js
        import { half } from "./src"; test("half", () => expect(half(4)).toBe(2));
        -- rate.test.js
        import { readFileSync } from "fs"; test("rate", () => expect(+readFileSync("src/rate.txt", "utf8")).toBe(2));
        "#,
    );
    repo.link("node_modules", npm_tools::folder().join("node_modules"));
    repo.commit();
    for (file, broken, failures, narrowest) in [
        ("src/double.js", "export const double = (n) => n;", 1, 1),
        ("src/half.js", "export const half = 1; throw new Error();", 2, 2),
        ("src/unit.js", "export const unit = () => 0;", 1, 3),
        ("src/rate.txt", "3", 1, 3),
    ] {
        repo.write(file, broken);
        let report = Ran::of(
            npm_tools::node("node_modules/vitest/vitest.mjs").args(["run", "--reporter=json"]).current_dir(&repo.root),
        )
        .json();
        let failed = report["testResults"].as_array().unwrap().iter().filter(|result| result["status"] == "failed");
        let failed: BTreeSet<&str> =
            failed.map(|result| result["name"].as_str().unwrap().rsplit('/').next().unwrap()).collect();
        let selections =
            ["--tests", "--tests --through-barrels"].map(|mode| repo.probe(&format!("affected {mode}")).ok().stdout());
        assert!(
            selections.iter().all(|selection| failed.is_subset(&selection.lines().collect())),
            "{file}: {failed:?} in {selections:?}"
        );
        assert_eq!((failed.len(), selections[1].lines().count()), (failures, narrowest), "{file}");
        repo.git(&["checkout", "."]);
    }
}

#[test]
fn files_that_no_edge_leads_to_still_select_their_tests() {
    let repo = Sandbox::new(
        r##"
        -- package.json
        { "imports": { "#env": { "types": "./env.d.ts", "browser": "./for-browsers.js", "default": "./other.js" } },
          "jest": {}, "dependencies": { "ui": "1" } }
        -- env.d.ts
        -- other.js
        -- for-browsers.js
        -- env.test.js
        import "#env";
        -- button.ts
        -- button.js
        -- button.ios.ts
        -- button.test.js
        import "./button"; import "./page.mdx";
        -- page.mdx
        import { Chart } from "./chart"
        -- chart.js
        -- out/rendered.md
        -- render.test.js
        expect(1).toMatchFileSnapshot("./out/rendered.md");
        -- suite.js
        -- __tests__/generated.js
        require("../suite")();
        -- orphan.js
        "##,
    );
    for (file, expected) in [
        ("for-browsers.js", "env"),
        ("button.js", "button"),
        ("button.ios.ts", "button"),
        ("chart.js", "button"),
        ("out/rendered.md", "render"),
        ("suite.js", "generated"),
        ("orphan.js", ""),
    ] {
        assert_eq!(selected(&repo, &format!("{file} --tests")), expected, "{file}");
    }
}

#[test]
fn what_only_the_runner_knows_still_selects_its_tests() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "devDependencies": { "vitest": "3", "jest": "29" }, "jest": { "testRegex": "Check\\.js$" } }
        -- tsconfig.json
        { "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }
        -- vitest.config.ts
        const boot = "./config/boot.ts", unused = 1;
        const more = ["db"].map((name) => path.join("support", name + ".ts"));
        export default { test: { setupFiles: [boot, ...more], include: ["**/*.int.ts"], alias: { "@/db": "./stubs/db.ts" } } };
        -- config/boot.ts
        -- support/db.ts
        -- stubs/db.ts
        -- src/db.ts
        -- src/a.js
        -- src/b.js
        -- src/utils/c.js
        -- bin/cli.js
        import "../src/a.js";
        -- cli.test.js
        import { execSync } from "node:child_process"; execSync("node bin/cli.js --version");
        -- bCheck.js
        require("./src/b");
        -- c.int.ts
        import "utils/c";
        -- test/fixtures/page.md
        "#,
    );
    let all = "bCheck c cli";
    for (file, expected) in [
        ("src/a.js", "cli"),
        ("src/b.js", "bCheck"),
        ("src/utils/c.js", "c"),
        ("config/boot.ts", "c"),
        ("support/db.ts", "c"),
        ("stubs/db.ts", "c"),
        ("test/fixtures/page.md", all),
    ] {
        assert_eq!(selected(&repo, &format!("{file} --tests")), expected, "{file}");
    }
    repo.write("own.test.js", "const load = require('module').createRequire(__filename);");
    assert_eq!(selected(&repo, "src/b.js --tests"), "bCheck own");
}

#[test]
fn a_variant_selects_its_tests_in_any_order_of_conditions() {
    let repo = Sandbox::new("-- src/a.js\n-- src/a.edge.js\n-- a.test.js\nimport '#a';");
    for conditions in [
        r#""worker": "./src/*.edge.js", "default": "./src/*.js""#,
        r#""node": "./src/*.js", "worker": "./src/*.edge.js""#,
    ] {
        repo.write("package.json", format!(r##"{{ "imports": {{ "#*": {{ {conditions} }} }} }}"##));
        assert_eq!(selected(&repo, "src/a.edge.js --tests"), "a", "{conditions}");
    }
}

#[test]
fn a_name_that_starts_with_a_dash_does_not_read_as_a_flag() {
    let repo = Sandbox::new("-- -x.test.mjs\nimport './a.mjs';\n-- a.mjs");
    assert_eq!(repo.probe("affected --tests -z a.mjs").ok().stdout(), "./-x.test.mjs\0");
    assert_eq!(repo.probe("query importers a.mjs").ok().stdout(), "./-x.test.mjs\n");
    assert_eq!(repo.probe("affected --tests --format json a.mjs").ok().json()["tests"][0], "-x.test.mjs");
}

#[test]
fn what_a_killed_write_left_is_no_change() {
    let repo = Sandbox::new("-- a.test.ts\ntest('a', () => {});");
    repo.commit();
    repo.write(".partial-a1B2c3", "half");
    assert_eq!(repo.probe("affected --tests").ok().stdout(), "");
}
