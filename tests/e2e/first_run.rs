//! What makes a first `probe check` useful: severities by path, `init`, and rules that keep quiet where they should.

use crate::support::Sandbox;

/// Each finding as `PATH:SEVERITY`, sorted.
fn severities(repo: &Sandbox) -> String {
    let findings = repo.probe("check --format json").json()["findings"].take();
    let mut all: Vec<String> = findings
        .as_array()
        .unwrap()
        .iter()
        .map(|each| format!("{}:{}", each["path"], each["severity"]).replace('"', ""))
        .collect();
    all.sort();
    all.join(" ")
}

fn subjects(repo: &Sandbox, rule: &str) -> String {
    let findings = repo.probe(&format!("check --rule {rule} --format json")).json()["findings"].take();
    findings.as_array().unwrap().iter().map(|each| each["subject"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn broken() -> Sandbox {
    Sandbox::new(
        r#"
        -- src/main.ts
        import "./templates/mail";
        -- src/templates/mail.ts
        import "./gone";
        -- fixtures/a.test.ts
        import "./gone";
        -- examples/a.ts
        import "./gone";
        "#,
    )
}

#[test]
fn fixtures_are_info_unless_ordinary_code_imports_them_and_later_overrides_win() {
    let repo = broken();
    assert_eq!(severities(&repo), "examples/a.ts:error fixtures/a.test.ts:info src/templates/mail.ts:error");
    let table = |files: &str, level: &str| {
        format!("[[overrides]]\nfiles = ['{files}']\nrules = {{ unresolved-import = '{level}' }}\n")
    };
    repo.write("probe.toml", table("*.ts", "warning") + &table("examples", "off"));
    assert_eq!(severities(&repo), "fixtures/a.test.ts:warning src/templates/mail.ts:warning");
    assert_eq!(repo.words("query importers src/templates/mail.ts"), "src/main.ts");

    repo.write("probe.toml", table("a", "off") + &table("b", "off").replace("import", "imports"));
    repo.probe("check").exits(2).says(&["probe.toml:6", "unresolved-imports"]);
    repo.write("probe.toml", table("[", "off"));
    repo.probe("check").exits(2).says(&["probe.toml:2", "not a valid glob"]);
}

#[test]
fn an_apps_own_folders_are_no_samples_but_a_starter_is() {
    let repo = Sandbox::new("");
    for file in ["app/fixtures/page.tsx", "src/components/templates/Card.tsx", "create-shop/template-vue/main.js"] {
        repo.write(file, "import './gone';");
    }
    let expected =
        "app/fixtures/page.tsx:error create-shop/template-vue/main.js:info src/components/templates/Card.tsx:error";
    assert_eq!(severities(&repo), expected);
}

#[test]
fn a_failing_first_run_names_the_ways_forward() {
    let repo = broken();
    repo.probe("check").exits(1).says(&["--update-baseline", "--base"]);
    repo.probe("check --update-baseline").ok();
    repo.write("new.ts", "import './gone';");
    assert!(!repo.probe("check").exits(1).stderr().contains("--base"));
}

#[test]
fn init_writes_settings_that_fit() {
    let repo = broken();
    repo.write("src/old.ts", "");
    assert!(repo.probe("init").ok().stdout().contains("1 error and 1 warning"));
    assert_eq!(
        severities(&repo),
        "examples/a.ts:info fixtures/a.test.ts:info src/old.ts:warning src/templates/mail.ts:error"
    );
}

#[test]
fn sarif_has_a_fingerprint_that_outlasts_an_edit_and_leaves_github_s_own_to_its_upload() {
    let repo = broken();
    let hashes = || {
        let results = repo.probe("check --format sarif").json()["runs"][0]["results"].take();
        assert_eq!(results[0]["partialFingerprints"].get("primaryLocationLineHash"), None);
        [0, 1].map(|index| results[index]["partialFingerprints"]["probe/v1"].as_str().unwrap().to_owned())
    };
    let before = hashes();
    repo.write("examples/a.ts", "\n\nimport './gone';");
    assert!(before[0] != before[1] && hashes() == before);
}

#[test]
fn an_import_that_runs_nothing_makes_no_cycle() {
    let repo = Sandbox::new(
        "-- a.js\nimport './b.js?worker&inline'; import './a.js?raw'; import 'raw-loader!./b.js';\n-- b.js\nimport './a.js';\n\
         -- Tree.svelte\n<script>import Tree from './Tree.svelte';</script>\n",
    );
    repo.probe("check").ok();
    repo.write("a.js", "import './b.js?v=2';");
    repo.probe("check").exits(1);
}

#[test]
fn what_a_present_tool_loads_or_a_bundler_defines_is_no_finding() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "main": "expo-router/entry", "scripts": { "start": "expo start" }, "dependencies": {
          "expo": "1", "expo-router": "1", "expo-updates": "1", "tailwindcss": "1", "toast": "1", "left-pad": "1" } }
        -- tailwind.config.js
        -- webpack.config.js
        module.exports = { resolve: { alias: { shared: findShared() } }, plugins: [new Federation({ remotes: { cart: url } })] };
        -- app.js
        import "cart/Button"; import "shared/text"; import "node_modules/toast/dist/a"; import "chalk";
        "#,
    );
    assert_eq!([subjects(&repo, "unused-dependency"), subjects(&repo, "undeclared-dependency")], ["left-pad", "chalk"]);
}
