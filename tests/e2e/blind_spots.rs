//! Nothing is reported, repaired or dropped on the strength of what was not seen, and an answer lists what could change it.

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox};

/// The kind and path of each blind spot of an answer, and its confidence.
fn blind_spots(repo: &Sandbox, command: &str) -> (Vec<String>, String) {
    let answer = repo.probe(&format!("{command} --format json")).json();
    let describe = |spot: &Value| {
        format!("{} {}", spot["blind_spot"]["kind"].as_str().unwrap(), spot["path"].as_str().unwrap_or("*"))
    };
    let mut spots: Vec<String> = answer["unseen"].as_array().unwrap().iter().map(describe).collect();
    spots.sort();
    (spots, answer["confidence"].as_str().unwrap().to_owned())
}

#[track_caller]
fn assert_blind_spots(repo: &Sandbox, command: &str, expected: &[&str]) {
    let (spots, confidence) = blind_spots(repo, command);
    assert_eq!(spots, expected, "{command}");
    assert_eq!(confidence, if expected.is_empty() { "high" } else { "medium" }, "{command}");
}

const SPLIT: &str = r#"
    -- package.json
    { "name": "r", "dependencies": { "pg": "^8.0.0" } }
    -- lib/config.ts
    import pg from "pg";
    import "../app/util";
    import "./gone";
    export const config = pg;
    -- app/config.ts
    export const config = "other";
    -- app/util.ts
    -- app/main.ts
    import { config } from "../lib/config";
    -- app/main.test.ts
    import "./main";
    test("main", () => {});
"#;

fn sparse(options: &[&str]) -> Sandbox {
    let repo = Sandbox::new(SPLIT);
    repo.probe("check --update-baseline").ok();
    repo.commit();
    repo.git(&[&["sparse-checkout", "set"], options].concat());
    assert!(!repo.root.join("lib").exists());
    repo
}

#[test]
fn a_sparse_checkout_has_no_findings_repairs_or_changes_of_its_own() {
    for options in [&["app"][..], &["--sparse-index", "app"], &["--no-cone", "/*", "!/lib/"]] {
        let repo = sparse(options);
        let check = repo.probe("check --format json").ok().json();
        assert_eq!(
            (&check["findings"], &check["obsolete"], &check["confidence"]),
            (&json!([]), &json!(0), &json!("medium"))
        );
        repo.probe("fix --apply --yes");
        assert_eq!(repo.probe("check --update-baseline --format json").ok().json()["kept"], 1);
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
        assert_eq!(repo.probe("diff HEAD --format json").ok().json()["total"], 0);
        assert_eq!(repo.probe("affected").ok().stdout(), "");
    }
}

#[test]
fn a_sparse_checkout_widens_and_is_named() {
    let repo = sparse(&["app"]);
    // The test reaches app/util.ts only through the folder that is left out.
    assert_eq!(repo.probe("affected --tests app/util.ts").ok().stdout(), "app/main.test.ts\n");
    assert_blind_spots(&repo, "query importers app/util.ts", &["sparse_checkout *", "sparse_checkout lib"]);
    assert_blind_spots(&repo, "query imports app/config.ts", &[]);
    repo.probe("query importers lib/config.ts").exits(2).says(&["sparse checkout", "git sparse-checkout add"]);

    repo.append("app/main.ts", "import './util';\nimport './typo';\n");
    let diff = repo.probe("diff HEAD --format json").json();
    let added: Vec<&Value> = diff["edges"]["added"].as_array().unwrap().iter().map(|edge| &edge["to"]).collect();
    assert_eq!((added, &diff["edges"]["removed"]), (vec![&json!("./typo"), &json!("app/util.ts")], &json!([])));
    assert_eq!(repo.probe("check --format json").exits(1).json()["errors"], 1);
}

const CONFLICT: &str =
    "{ \"name\": \"r\",\n<<<<<<< HEAD\n\"version\": \"1\",\n=======\n\"version\": \"2\",\n>>>>>>> main\n}";

#[test]
fn the_baseline_keeps_its_entries_where_a_manifest_cannot_be_read() {
    let repo = Sandbox::new(
        r#"
        -- p/package.json
        { "name": "p", "dependencies": { "left-pad": "1" } }
        -- p/a.ts
        import "undeclared";
        -- other.ts
        import "./gone";
    "#,
    );
    repo.probe("check --update-baseline").ok();
    let text = |repo: &Sandbox| String::from_utf8(repo.read("probe-baseline.json")).unwrap();
    repo.write("probe-baseline.json", text(&repo).replace("\"rule\"", "\"reason\": \"why we keep it\", \"rule\""));
    repo.write("p/package.json", CONFLICT);
    repo.write("other.ts", "");
    assert_eq!(repo.probe("check --format json").ok().json()["obsolete"], 1);
    repo.probe("check --update-baseline").ok().says(&["p/package.json"]);
    assert_eq!((text(&repo).matches("why we keep it").count(), text(&repo).contains("other.ts")), (2, false));
}

#[test]
fn a_base_that_lacks_objects_is_an_error_whose_remedy_works() {
    let origin = Sandbox::new("-- a.ts\nimport './old-gone';");
    origin.commit();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    origin.git(&["checkout", "-qb", "feature"]);
    origin.append("a.ts", "// a comment\n");
    origin.commit();
    let clone = Sandbox::new("");
    clone.git(&["clone", "-q", "--filter=blob:none", &format!("file://{}", origin.root.display()), "."]);

    clone.probe("diff origin/main").exits(2).says(&["a.ts", "git fetch"]);
    let message = clone.probe("check --base origin/main").exits(2).stderr();
    let remedy: Vec<&str> = message.split('`').nth(1).unwrap().split(' ').skip(1).collect();
    clone.git(&remedy);
    assert_eq!(clone.probe("check --base origin/main --format json").ok().json()["accepted"], 1);
}

#[test]
fn mending_a_manifest_does_not_make_old_findings_new() {
    let repo = Sandbox::new("-- a.ts\nimport 'undeclared';");
    repo.write("package.json", CONFLICT);
    repo.commit();
    repo.write("package.json", r#"{ "name": "r" }"#);
    repo.probe("check --base HEAD").ok().says(&["at the base"]);
    repo.append("a.ts", "import './typo';\n");
    let check = repo.probe("check --base HEAD --format json").exits(1).json();
    assert_eq!((&check["total"], &check["findings"][0]["line"]), (&json!(1), &json!(2)));
}

#[test]
fn work_inside_a_submodule_is_a_change() {
    let library = Sandbox::new("-- a.ts\nexport const a = 1;");
    library.commit();
    let repo = Sandbox::new("-- a.test.ts\nimport { a } from './vendor/a';\ntest('a', () => a);\n-- b.ts");
    repo.commit();
    repo.git(&["-c", "protocol.file.allow=always", "submodule", "-q", "add", library.root.to_str().unwrap(), "vendor"]);
    repo.commit();
    repo.probe("check --strict").ok();
    assert_eq!(repo.probe("affected --tests").ok().stdout(), "");
    repo.append("vendor/a.ts", "throw 1;\n");
    assert_eq!(repo.probe("affected --tests").ok().stdout(), "a.test.ts\n");
    assert_blind_spots(&repo, "affected --tests", &["submodule vendor"]);
}

#[test]
fn other_languages_and_excluded_tests_are_named() {
    let repo = Sandbox::new(
        "-- lib.rb\n-- main.rb\nrequire_relative 'lib'\n-- a.ts\n-- data.json\n{}\n-- old/a.test.ts\nimport '../a';\n\
         -- probe.toml\nexclude = ['old']",
    );
    assert_blind_spots(&repo, "query importers lib.rb", &["unread_language lib.rb"]);
    assert_blind_spots(&repo, "query why main.rb lib.rb", &["unread_language main.rb"]);
    assert_blind_spots(&repo, "query cycles", &["unread_language *"]);
    assert_blind_spots(&repo, "affected --tests a.ts", &["excluded old/a.test.ts"]);
    for command in ["query importers a.ts", "query importers data.json", "affected a.ts", "check"] {
        assert_blind_spots(&repo, command, &[]);
    }
}

#[test]
fn an_answer_lists_only_what_could_change_it() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "workspaces": ["*"] }
        -- core/package.json
        { "name": "core", "exports": "./index.ts" }
        -- core/index.ts
        import "./inner";
        -- core/inner.ts
        -- app/package.json
        { "name": "app", "dependencies": { "core": "*" } }
        -- app/load.ts
        import(name);
        -- sample/package.json
        { "name": "sample", "dependencies": { "vue": "3" } }
        -- sample/tsconfig.json
        { broken
        -- sample/main.ts
        import "vue";
        import(name);
    "#,
    );
    assert_blind_spots(&repo, "query importers core/inner.ts", &[]);
    assert_blind_spots(&repo, "query imports core/index.ts", &[]);
    assert_blind_spots(&repo, "query importers core/index.ts", &["computed app/load.ts"]);
    assert_blind_spots(
        &repo,
        "query imports sample/main.ts",
        &["computed sample/main.ts", "malformed sample/tsconfig.json"],
    );
    // The broken config may define this alias, which could lead anywhere.
    repo.append("sample/main.ts", "import '@inner';\n");
    assert_blind_spots(&repo, "query importers core/inner.ts", &["malformed sample/tsconfig.json"]);
    assert!(repo.probe("affected core/inner.ts").ok().stdout().contains("sample/main.ts"));
}

#[test]
fn the_verdict_does_not_depend_on_the_thread_count() {
    let repo = Sandbox::new(
        r#"
        -- .gitignore
        src/**/*.js
        -- tsconfig.json
        { "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }
        -- src/main.ts
        import "@/gone";
    "#,
    );
    (10..30).for_each(|number| repo.write(&format!("scripts/a{number}.ts"), "import '@/gone';"));
    for threads in ["1", "2", "16"] {
        let ran =
            Ran::of(repo.command(&format!("check --cache-dir ../cache-{threads}")).env("RAYON_NUM_THREADS", threads))
                .exits(1);
        assert!(ran.stdout().contains("src/main.ts"), "{threads}");
    }
}

#[test]
fn a_merge_conflict_in_a_source_file_keeps_both_sides_imports_and_is_not_repaired() {
    let repo =
        Sandbox::new("-- b.ts\n-- lib/moved.ts\n-- text.ts\nconst text = `\n<<<<<<< HEAD\n=======\n>>>>>>> main\n`;");
    let conflict =
        |from: &str| format!("import {{\n<<<<<<< HEAD\n  a,\n=======\n  b,\n>>>>>>> main\n}} from '{from}';\n");
    repo.write("a.ts", conflict("./b") + "import './moved';\n");
    assert_eq!(repo.probe("query importers b.ts").ok().stdout(), "a.ts\n");
    assert_blind_spots(&repo, "check", &["malformed a.ts"]);
    assert_eq!(repo.probe("fix --yes").stdout(), "");
}

#[test]
fn the_settings_that_a_sparse_checkout_leaves_out_still_apply() {
    let repo = Sandbox::new(
        "-- .gitignore\ngen\n-- probe.toml\nexclude = ['app/old']\n-- app/old/a.ts\nimport './gone';\n\
         -- app/a.ts\nimport './gen/x';\nimport './accepted';\n-- app/x.ts",
    );
    repo.probe("check --update-baseline").ok();
    repo.commit();
    repo.git(&["sparse-checkout", "set", "--no-cone", "/app/"]);
    assert_eq!(repo.probe("check --format json").ok().json()["accepted"], 1);
    repo.probe("check --update-baseline").exits(2).says(&["git sparse-checkout add"]);
    repo.probe("fix --apply --yes");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

const LINKED_AT_A_RANGE: &str = r#"
    -- package.json
    { "workspaces": ["p/*"] }
    -- p/a/package.json
    { "name": "a", "dependencies": { "bee": "^1.0.0" } }
    -- p/a/a.test.ts
    import { b } from "bee";
    import "./gone";
    -- p/b/package.json
    { "name": "bee", "version": "1.0.0", "main": "b.ts" }
    -- p/b/b.ts
    import "../../c";
    export const b = 1;
    -- c.ts
"#;

#[test]
fn a_package_whose_manifest_is_not_seen_may_be_any_dependency_that_is_not_locked() {
    for broken in ["package.json", "p/b/package.json"] {
        let repo = Sandbox::new(LINKED_AT_A_RANGE);
        repo.write(broken, CONFLICT);
        assert_eq!(repo.probe("affected --tests p/b/b.ts").ok().stdout(), "p/a/a.test.ts\n", "{broken}");
    }
    let repo = Sandbox::new(LINKED_AT_A_RANGE);
    repo.commit();
    repo.git(&["sparse-checkout", "set", "p/a"]);
    assert_eq!(repo.probe("affected --tests c.ts").ok().stdout(), "p/a/a.test.ts\n");
    assert_eq!(blind_spots(&repo, "query why p/a/a.test.ts c.ts").1, "medium");
}

#[test]
fn references_name_the_blind_spots_of_the_import_graph() {
    let repo = Sandbox::new(LINKED_AT_A_RANGE).with_indexer();
    repo.write("p/b/package.json", CONFLICT);
    assert_eq!(blind_spots(&repo, "query refs b").1, "medium");
}

#[test]
fn a_sparse_partial_clone_compares_what_it_has() {
    let origin = Sandbox::new(LINKED_AT_A_RANGE);
    origin.commit();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = Sandbox::new("");
    clone.git(&["clone", "-q", "--sparse", "--filter=blob:none", &format!("file://{}", origin.root.display()), "."]);
    clone.git(&["sparse-checkout", "set", "p/a"]);
    assert_eq!(clone.probe("check --base HEAD --format json").ok().json()["accepted"], 1);
    assert_eq!(clone.probe("diff HEAD --format json").ok().json()["total"], 0);
}

#[test]
fn a_language_that_compiles_to_javascript_may_use_any_script_or_package() {
    for file in ["z.coffee", "z.ripple", "z.tsrx"] {
        let repo = Sandbox::new("-- package.json\n{ \"dependencies\": { \"lodash\": \"4\" } }\n-- a.js");
        repo.write(file, "require 'lodash'");
        assert_eq!(repo.probe("check --strict --format json").ok().json()["findings"], json!([]));
        assert_blind_spots(&repo, "query importers a.js", &[&format!("unread_language {file}")]);
    }
}
