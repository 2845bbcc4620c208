//! Changes that select less than their files alone would suggest, and the note on those that select most.

use crate::support::Sandbox;

fn workspace() -> Sandbox {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "version": "1.0.0", "description": "old", "workspaces": ["a", "b"], "scripts": { "ci": "jest", "lint": "eslint" } }
        -- .yarnrc.yml
        catalog:
          dayjs: 1.0.0
        -- tsconfig.json
        { "compilerOptions": { "strict": true, "paths": {} } }
        -- lerna.json
        { "version": "1.0.0" }
        -- LICENSE
        -- .changeset/config.json
        {}
        -- .github/workflows/label.yml
        jobs: { label: { steps: [{ run: "npm run lint" }, { uses: ./.github/actions/greet }] } }
        -- .github/actions/greet/action.yml
        runs: { steps: [{ run: "echo hello" }] }
        -- .github/actions/prepare/action.yml
        runs: { steps: [{ run: "echo hello" }] }
        -- .github/workflows/verify.yml
        jobs: { verify: { steps: [{ uses: ./.github/actions/prepare }, { run: "npm run ci" }, { uses: actions/upload-artifact@v1 }] } }
        -- a/package.json
        { "name": "a", "version": "1.0.0", "dependencies": { "dayjs": "catalog:" } }
        -- a/a.test.ts
        import "dayjs";
        -- a/fixtures/LICENSE
        -- b/package.json
        { "name": "b" }
        -- b/b.test.ts
        export {};
        "#,
    );
    repo.commit();
    repo
}

#[test]
fn what_changed_inside_a_file_decides() {
    const BOTH: &str = "a/a.test.ts b/b.test.ts";
    let repo = workspace();
    let edits = [
        ("package.json", "1.0.0", "1.1.0", ""),
        ("package.json", "old", "new", ""),
        ("package.json", "\"eslint\"", "\"eslint --fix\"", ""),
        ("package.json", "\"jest\"", "\"jest --ci\"", BOTH),
        ("a/package.json", "1.0.0", "1.1.0", ""),
        ("lerna.json", "1.0.0", "1.1.0", ""),
        ("lerna.json", "version", "npmClient", BOTH),
        (".yarnrc.yml", "1.0.0", "1.1.0", "a/a.test.ts"),
        (".yarnrc.yml", "catalog:", "nodeLinker: pnp\ncatalog:", BOTH),
        ("tsconfig.json", "{}", r#"{ "new": ["./new.ts"] }"#, ""),
        ("tsconfig.json", "{}", r#"{ "dayjs": ["./b/b.test.ts"] }"#, "a/a.test.ts"),
        ("tsconfig.json", "true", "false", BOTH),
        ("LICENSE", "", " ", ""),
        ("a/fixtures/LICENSE", "", " ", "a/a.test.ts"),
        (".changeset/config.json", "{}", "[]", ""),
        (".github/workflows/label.yml", "label", "tag", ""),
        (".github/workflows/label.yml", "run lint", "run ci", BOTH),
        (".github/workflows/verify.yml", "run ci", "run lint", BOTH),
        (".github/workflows/verify.yml", "artifact@v1", "artifact@v2", ""),
        (".github/workflows/verify.yml", "{ steps", "{ container: node, steps", BOTH),
        (".github/actions/greet/action.yml", "hello", "hi", ""),
        (".github/actions/prepare/action.yml", "hello", "hi", BOTH),
    ];
    for (file, old, new, expected) in edits {
        let original = repo.read(file);
        repo.write(file, String::from_utf8_lossy(&original).replacen(old, new, 1));
        assert_eq!(repo.words("affected --tests"), expected, "{file}: {new}");
        repo.write(file, original);
    }
}

#[test]
fn housekeeping_can_be_made_to_count() {
    let repo = workspace();
    repo.write("probe.toml", "[affected]\nhousekeeping = false\n");
    assert_eq!(repo.words("affected --tests LICENSE"), "a/a.test.ts b/b.test.ts");
}

#[test]
fn the_note_on_a_wide_selection_has_settings_that_work() {
    let repo = workspace();
    repo.write("banner.svg", "");
    let note = repo.probe("affected --tests banner.svg").ok().says(&["most tests are selected", "banner.svg"]).stderr();
    let settings: Vec<&str> = note.lines().skip_while(|line| line.trim() != "[affected]").take(2).collect();
    repo.write("probe.toml", settings.join("\n"));
    assert_eq!(repo.words("affected --tests banner.svg"), "");
}

#[test]
fn the_note_never_advises_making_code_or_its_settings_inert() {
    let repo = workspace();
    for file in ["native/lib.rs", "native/Cargo.toml", "schema.sql", "build.unheard-of", "fixtures/logo.png"] {
        repo.write(file, "");
        let answer = repo.probe(&format!("affected --tests {file} --format json")).ok().json();
        assert_eq!(answer["causes"][0]["path"], file);
        assert!(answer["causes"][0]["settings"].is_null(), "{file}");
    }
}

#[test]
fn a_computed_import_is_bounded_by_its_literal_parts() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        {}
        -- data.test.js
        require(`${folder}/${name}.json`);
        -- packages.test.js
        require("dialect-" + name);
        -- anything.test.js
        require(name);
        -- other.test.js
        require("./other"); require("./rates.json");
        -- other.js
        -- rates.json
        "#,
    );
    assert_eq!(repo.words("affected --tests other.js"), "anything.test.js other.test.js");
    assert_eq!(repo.words("affected --tests rates.json"), "anything.test.js data.test.js other.test.js");
}

#[test]
fn a_runners_config_is_no_test_whatever_its_variables_are_called() {
    let repo = Sandbox::new(
        "-- package.json\n{}\n-- vitest.config.ts\nfolders.filter((it) => it.startsWith('a'));\n-- a.test.ts\n",
    );
    assert_eq!(repo.words("affected --tests ."), "a.test.ts");
}

#[test]
fn deleted_global_declarations_reach_only_the_project_that_had_them() {
    let repo = workspace();
    repo.write("a/tsconfig.json", "{}");
    repo.write("a/globals.d.ts", "declare const flag: 1;");
    repo.commit();
    repo.remove("a/globals.d.ts");
    assert_eq!(repo.words("affected --tests"), "a/a.test.ts");
}
