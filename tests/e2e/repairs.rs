//! What each built-in repair writes.

use crate::support::Sandbox;

pub(crate) fn text(repo: &Sandbox, file: &str) -> String {
    String::from_utf8(repo.read(file)).unwrap()
}

pub(crate) fn git_mv(repo: &Sandbox, from: &str, to: &str) {
    std::fs::create_dir_all(repo.root.join(to).parent().unwrap()).unwrap();
    repo.git(&["mv", from, to]);
}

#[test]
fn an_import_follows_its_file_in_the_style_it_was_written_in() {
    let imports = |paths: [&str; 8]| {
        let [plain, js, ts, alias, other_alias, folder, asset, reference] = paths;
        format!(
            "/// <reference path=\"{reference}\" />\nimport {{ a }} from '{plain}';\nexport * from \"{js}\";\nconst lazy = () => import(`{ts}`);\n\
             import '{alias}';\nimport '{other_alias}';\nrequire('{folder}');\nimport '{asset}?raw';\ndeclare module '{plain}' {{}}\n"
        )
    };
    let repo = Sandbox::new(
        r#"
        -- tsconfig.json
        { "compilerOptions": { "paths": { "@/*": ["./src/*"], "~lib/*": ["./lib/*"] } } }
        -- src/a.ts
        import { types } from "./types";
        export const a = 1;
        -- src/types.ts
        export const types = 1;
        -- src/deep/types.ts
        export const others = 1;
        -- src/b.ts
        export const b = 2;
        -- src/c/index.ts
        import { main } from "../main";
        -- src/d.css
        a { color: red }
        -- src/e.d.ts
        declare const e: 5;
        "#,
    );
    repo.write(
        "src/main.ts",
        imports(["./a", "./a.js", "./a.ts", "@/a", "@/b", "./c", "./d.css", "e.d.ts"]) + "export const main = 1;",
    );
    repo.commit();
    git_mv(&repo, "src/a.ts", "src/middle.ts");
    git_mv(&repo, "src/b.ts", "lib/it's.ts");
    repo.commit();
    for (from, to) in [
        ("src/middle.ts", "src/deep/z.ts"),
        ("src/c", "src/deep/c"),
        ("src/d.css", "d.css"),
        ("src/e.d.ts", "src/deep/e.d.ts"),
    ] {
        git_mv(&repo, from, to);
    }
    repo.probe("fix --apply --yes").ok();
    let expected = imports([
        "./deep/z",
        "./deep/z.js",
        "./deep/z.ts",
        "@/deep/z",
        "~lib/it\\'s",
        "./deep/c",
        "../d.css",
        "deep/e.d.ts",
    ]);
    assert_eq!(text(&repo, "src/main.ts"), expected + "export const main = 1;");
    assert_eq!(text(&repo, "src/deep/c/index.ts"), "import { main } from \"../../main\";\n");
    assert!(text(&repo, "src/deep/z.ts").contains("\"../types\""), "it still resolved, but to a file without its name");
}

#[test]
fn without_git_only_a_lone_candidate_is_safe() {
    let repo = Sandbox::new(
        "
        -- main.ts
        import './Styles/Button.css';
        import { one } from './util';
        import { two } from './util';
        import { three } from './vanished';
        -- styles/button.css
        -- other/button.css
        -- a/util.ts
        export const one = 1, two = 2;
        -- b/util.ts
        export const two = 2;
        -- c/helpers.ts
        export const two = 2;
        ",
    );
    let listed = repo.probe("fix --format json").ok().json();
    let labels: Vec<&str> = listed["findings"][2]["options"]
        .as_array()
        .unwrap()
        .iter()
        .map(|option| option["label"].as_str().unwrap())
        .collect();
    assert_eq!(
        labels[..3],
        [
            "import './a/util': it has the same name, and exports two",
            "import './b/util': it has the same name, and exports two",
            "import './c/helpers': it exports two"
        ]
    );
    repo.probe("fix --apply --yes").ok().says(&["2 findings"]);
    assert_eq!(
        text(&repo, "main.ts"),
        "import './styles/button.css';\nimport { one } from './a/util';\nimport { two } from './util';\nimport { three } from './vanished';\n"
    );
    assert!(!repo.root.join("probe-baseline.json").exists());
}

#[test]
fn dependencies_are_added_and_removed_in_the_manifest_s_own_layout() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "workspaces": ["app", "lib"], "packageManager": "pnpm@9.0.0" }
        -- lib/package.json
        { "name": "lib", "main": "index.js", "dependencies": { "kleur": "^4.1.0", "uvu": "0.5.6" } }
        -- lib/index.js
        import "kleur"; import "uvu";
        -- app/index.js
        import "kleur"; import "lib"; import "arg"; import "unheard-of";
        -- app/index.test.js
        import "uvu";
        "#,
    );
    let manifest = |lines: &str| {
        format!("\u{feff}{{\n\t\"name\": \"app\",\n\t\"dependencies\": {{\n{lines}\n\t}}\n}}").replace('\n', "\r\n")
    };
    repo.write("app/package.json", manifest("\t\t\"arg\": \"5\",\n\t\t\"yy\": \"1\",\n\t\t\"zz\": \"1\""));
    repo.probe("fix --apply --yes").ok().says(&["3 findings", "lockfile"]);
    assert!(text(&repo, "app/package.json").contains("\"zz\""), "a removal is never safe");

    let findings = repo.probe("fix --rule unused-dependency --format json").json()["findings"].take();
    let remove = |finding: &serde_json::Value| serde_json::json!({ "finding": finding["fingerprint"], "option": finding["options"][0]["id"] });
    let choices: Vec<_> = findings.as_array().unwrap().iter().map(remove).collect();
    repo.write("../choices.json", serde_json::json!({ "choices": choices }).to_string());
    repo.probe("fix --apply --choices ../choices.json").ok();
    let added = "\t\t\"arg\": \"5\",\n\t\t\"kleur\": \"^4.1.0\",\n\t\t\"lib\": \"workspace:*\"\n\t},\n\t\"devDependencies\": {\n\t\t\"uvu\": \"0.5.6\"";
    assert_eq!(text(&repo, "app/package.json"), manifest(added));
}

#[test]
fn a_cycle_through_a_barrel_or_through_types_is_dissolved() {
    let repo = Sandbox::new(
        r#"
        -- tsconfig.json
        { "compilerOptions": { "verbatimModuleSyntax": true } }
        -- ui/index.ts
        export * from "./card.js";
        export { default as Button, type Size, icon as glyph } from "./button.js";
        export * as theme from "./theme.js";
        -- ui/button.ts
        export default 1; export type Size = 1; export const icon = 1;
        -- ui/theme.ts
        -- ui/card.ts
        import {Button, glyph, type Size, theme} from './index.js';
        export const card = Button;
        -- order.ts
        import { type Customer, type Name as N } from "./customer";
        export class Order { by?: Customer; name?: N }
        -- customer.ts
        import { Order } from "./order";
        export class Customer { order = new Order() }
        export type Name = string;
        -- real.ts
        import { really as real } from "./real"; export const really = real;
        "#,
    );
    repo.probe("fix --apply --yes").ok().says(&["1 finding"]);
    let card = "import {default as Button, icon as glyph, type Size} from './button.js';\nimport * as theme from './theme.js';\nexport const card = Button;\n";
    assert_eq!(text(&repo, "ui/card.ts"), card);
    assert!(text(&repo, "order.ts").starts_with("import type { Customer, Name as N } from \"./customer\";\n"));
}

#[test]
fn a_moved_file_keeps_the_meaning_of_everything_it_names() {
    let repo = Sandbox::new(
        r##"
        -- package.json
        { "type": "module", "main": "src/index.ts", "workspaces": ["core"], "dependencies": { "core": "*" }, "imports": { "#a/*": "./a/*.js", "#b/*": "./b/*.js" } }
        -- core/package.json
        { "name": "core", "exports": { "./*": "./src/*.ts" } }
        -- src/index.ts
        import "./deep/er/x"; import "./util"; import "#a/hash"; new URL("./worker.ts", import.meta.url);
        -- src/deep/er/x.ts
        import type {} from "../.."; import { config } from "./config"; import "../../worker";
        -- src/deep/er/config.ts
        export const config = 1;
        -- src/other/config.ts
        export const config = 2;
        -- src/util.ts
        export const util = 1;
        -- src/worker.ts
        postMessage(1);
        -- a/hash.js
        export const hash = 1;
        "##,
    );
    repo.commit();
    for (from, to) in [
        ("src/deep/er/x.ts", "src/other/x.ts"),
        ("src/util.ts", "core/src/util.ts"),
        ("a/hash.js", "b/hash.js"),
        ("src/worker.ts", "src/jobs/worker.ts"),
    ] {
        git_mv(&repo, from, to);
    }
    repo.probe("fix --apply --yes --rule unresolved-import").ok();
    assert_eq!(
        [text(&repo, "src/index.ts").trim(), text(&repo, "src/other/x.ts").trim()],
        [
            r##"import "./other/x"; import "core/util"; import "#b/hash"; new URL("./jobs/worker.ts", import.meta.url);"##,
            r#"import type {} from ".."; import { config } from "../deep/er/config"; import "../jobs/worker";"#
        ]
    );
}

#[test]
fn imports_that_a_move_sends_out_of_the_root_are_mended_too() {
    let repo = Sandbox::new(
        "-- main.ts\nimport './a/b/x';\n-- a/b/x.ts\nimport '../../c/d/y';\n-- c/d/y.ts\nimport '../../z';\n-- z.ts",
    );
    repo.commit();
    [("a/b/x.ts", "x.ts"), ("c/d/y.ts", "y.ts")].iter().for_each(|(from, to)| git_mv(&repo, from, to));
    repo.probe("fix --apply --yes").ok();
    assert_eq!(["x.ts", "y.ts"].map(|file| text(&repo, file)).concat().replace('\n', ""), "import './y';import './z';");
}

#[test]
fn a_lookalike_is_not_taken_for_the_file_that_went() {
    let repo = Sandbox::new(
        "
        -- main.ts
        import * as a from './a'; import * as b from './b'; import * as c from './c'; import config from './billing/config';
        -- billing/config.ts
        export default { currency: 'EUR' };
        -- lint/config.ts
        export default [];
        ",
    );
    let module = |folder: &str, body: &str| {
        repo.write(&format!("{folder}/index.ts"), format!("export * from './{}';", &body[..1]));
        repo.write(&format!("{folder}/{}.ts", &body[..1]), format!("export const {body} = '{}';", body.repeat(20)));
    };
    [("a", "one"), ("b", "other"), ("c", "third")].iter().for_each(|(folder, body)| module(folder, body));
    repo.commit();
    [("a", "z"), ("b", "y")].iter().for_each(|(from, to)| git_mv(&repo, from, to));
    ["c", "billing"].iter().for_each(|folder| repo.remove(folder));
    module("unrelated", "tuba");
    repo.probe("fix --apply --yes").ok().says(&["2 findings"]);
    assert_eq!(
        text(&repo, "main.ts").trim(),
        "import * as a from './z'; import * as b from './y'; import * as c from './c'; import config from './billing/config';"
    );
}

#[test]
fn going_past_a_barrel_keeps_comments_and_is_not_safe_if_the_barrel_runs_something() {
    for (first, expected) in [("", "// why\nimport { b } from './b.js';"), ("import './setup.js';", "import {\n")] {
        let repo = Sandbox::new("-- setup.js\n-- b.js\nexport const b = 1;");
        repo.write("index.js", format!("{first}export * from './b.js'; export * from './a.js';"));
        repo.write("a.js", "import {\n  b, // why\n} from './index.js';\nexport const a = b;");
        repo.probe("fix --apply --yes").ok();
        assert!(text(&repo, "a.js").starts_with(expected), "{}", text(&repo, "a.js"));
    }
}

#[test]
fn a_moved_barrel_and_a_file_that_hides_a_folder_lose_no_names() {
    let repo = Sandbox::new(
        "
        -- main.ts
        import { Props } from './ui'; import { sign } from './jwt'; new URL('./ui', import.meta.url);
        -- types.ts
        export type Other = 1;
        -- ui/index.ts
        export * from './types';
        -- ui/types.ts
        export type Props = {};
        -- jwt/index.ts
        export { make as sign } from './jwt';
        -- jwt/jwt.ts
        export const make = 1;
        ",
    );
    repo.commit();
    [("ui/index.ts", "barrel.ts"), ("jwt/jwt.ts", "jwt.ts")].iter().for_each(|(from, to)| git_mv(&repo, from, to));
    repo.probe("fix --apply --yes").ok();
    assert_eq!(
        ["main.ts", "barrel.ts"].map(|file| text(&repo, file).trim().to_owned()),
        [
            "import { Props } from './barrel'; import { sign } from './jwt/index'; new URL('./ui', import.meta.url);",
            "export * from './ui/types';"
        ]
    );
}

#[test]
fn an_import_that_is_right_after_a_move_is_left_alone() {
    let repo = Sandbox::new(
        "
        -- main.ts
        import './b'; import './page'; import './worker.js'; new URL('./worker.js', import.meta.url);
        -- a.ts
        export const a = 'the original';
        -- b.ts
        import { a } from './a';
        -- page.ts
        import { config } from './config';
        -- config.ts
        export const config = 1;
        -- worker.ts
        postMessage(1);
        ",
    );
    repo.commit();
    ["a.ts", "b.ts"].iter().for_each(|file| git_mv(&repo, file, &format!("old/{file}")));
    repo.commit();
    [("page.ts", "new/page.ts"), ("worker.ts", "job.ts")].iter().for_each(|(from, to)| git_mv(&repo, from, to));
    repo.write("a.ts", "export const a = 2;");
    repo.write("new/config.ts", "export const config = 2;");
    repo.probe("fix --apply --yes").ok();
    assert_eq!(
        ["main.ts", "old/b.ts", "new/page.ts"].map(|file| text(&repo, file).trim().to_owned()),
        [
            "import './old/b'; import './new/page'; import './job.js'; new URL('./job.js', import.meta.url);",
            "import { a } from './a';",
            "import { config } from './config';"
        ]
    );
}
