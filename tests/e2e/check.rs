use crate::npm_tools;
use crate::support::{Ran, Sandbox};

const TRIANGLE: &str = "
    -- a.js
    import './b';
    -- b.js
    import './c';
    import './a';
    -- c.js
    import './a';
    -- old.js
    import './gone';
";

fn rules(repo: &Sandbox, arguments: &str, exit: i32) -> String {
    let answer = repo.probe(format!("check --format json {arguments}").trim()).exits(exit).json();
    let describe = |finding: &serde_json::Value| format!("{} {}", finding["rule"], finding["path"]).replace('"', "");
    answer["findings"].as_array().unwrap().iter().map(describe).collect::<Vec<_>>().join(", ")
}

#[test]
fn severities_and_comments_decide_what_fails() {
    let repo = Sandbox::new(TRIANGLE);
    let text = repo.probe("check --rule unresolved-import").exits(1).stdout();
    let expected = "error[unresolved-import]: `./gone` does not resolve to any file\n  --> old.js:1:8\n   1 | import './gone';\n     |        ^^^^^^^^\n\n";
    assert_eq!(text, format!("{expected}Failed: 1 error, 0 warnings.\n"));
    assert_eq!(repo.last_run().probe_count(), 3, "only the probes that report the rule run");

    repo.write("probe.toml", "[rules]\nimport-cycle = 'warning'");
    repo.write("old.js", "// probe-ignore unresolved-import -- made by the build\nimport './gone';\nimport './gone';");
    assert_eq!(rules(&repo, "", 1), "unresolved-import old.js, import-cycle a.js");
    repo.write("probe.toml", "[rules]\nimport-cycle = 'warning'\nunresolved-import = 'off'");
    assert_eq!([rules(&repo, "", 0), rules(&repo, "--strict", 1)], ["import-cycle a.js"; 2]);
    repo.write("probe.toml", "[rules]\nimport-cycles = 'off'");
    repo.probe("check").exits(2).says(&["probe.toml:2:1", "did you mean `import-cycle`"]);
}

#[test]
fn a_baseline_or_a_base_accepts_old_findings_and_cycles_that_do_not_grow() {
    for accepting in ["", "--base HEAD"] {
        let repo = Sandbox::new(TRIANGLE);
        if accepting.is_empty() {
            repo.probe("check --update-baseline").ok();
        }
        repo.commit();
        repo.write("old.js", "\n\nimport './gone';");
        repo.write("b.js", "import './c';");
        assert_eq!(rules(&repo, accepting, 0), "", "a moved line and a shrunken cycle");
        repo.write("c.js", "import './a';\nimport './b';");
        assert_eq!(rules(&repo, accepting, 1), "import-cycle c.js", "the same files with a new edge");
        repo.git(&["checkout", "."]);
        repo.append("old.js", "import './gone';");
        assert_eq!(rules(&repo, accepting, 1), "unresolved-import old.js", "a second of the same");
        repo.git(&["checkout", "."]);
        repo.git(&["mv", "old.js", "new.js"]);
        assert_eq!(rules(&repo, "--base HEAD", 0), "", "a renamed file");
    }
}

#[test]
fn a_version_1_baseline_opens_and_a_damaged_one_is_kept() {
    let repo = Sandbox::new(TRIANGLE);
    let stored = r#"{ "version": 1, "findings": [
        { "path": "old.js", "rule": "unresolved-import", "subject": "./gone", "fingerprint": "v1:0" },
        { "path": "x", "rule": "of-another-probe", "fingerprint": "v1:1" },
        { "path": "a.js", "rule": "import-cycle", "fingerprint": "v1:2", "reason": "for now",
          "edges": { "a.js": ["b.js"], "b.js": ["a.js", "c.js"], "c.js": ["a.js"] } } ] }"#;
    repo.write("probe-baseline.json", stored);
    assert_eq!(rules(&repo, "", 0), "");
    repo.probe("check --update-baseline").ok();
    let updated = String::from_utf8(repo.read("probe-baseline.json")).unwrap();
    assert!(updated.contains("for now") && updated.contains("of-another-probe"), "{updated}");

    for (text, cause) in [("<<<<<<<", "damaged"), (r#"{ "version": 9 }"#, "upgrade probe")] {
        repo.write("probe-baseline.json", text);
        repo.probe("check --update-baseline").exits(2).says(&[cause]);
        assert_eq!(repo.read("probe-baseline.json"), text.as_bytes());
    }
}

#[test]
fn a_bad_rule_is_exit_2_with_its_position() {
    let repo = Sandbox::new(TRIANGLE);
    let pattern =
        |query: &str| format!("[[probes.patterns.rules]]\nname = 'n'\nmessage = 'm'\nquery = '''\n{query}'''");
    for (config, words) in [
        (pattern("(call_expression\n  (identifer))"), ["probe.toml:6:4", "line 2, column 4", "no node `identifer`"]),
        (pattern("((identifier) @a (#equals? @a \"b\"))"), ["probe.toml:5:19", "column 19", "#equals?"]),
        (pattern("(identifier) @a (#eq? @a \"b\")"), ["probe.toml:5:17", "column 17", "outside its pattern"]),
        (
            "[[probes.boundaries.rules]]\nname = 'n'\nfrom = ['a']\nforbids = []".to_owned(),
            ["probe.toml:4:1", "forbids", "did you mean `forbid`"],
        ),
        (
            "[[probes.boundaries.rules]]\nname = 'n'\nfrom = ['[']\nallow = []".to_owned(),
            ["probe.toml:3:1", "`[`", "not a valid glob"],
        ),
    ] {
        repo.write("probe.toml", config);
        repo.probe("check").exits(2).says(&words);
    }
}

#[test]
fn no_format_lets_a_failed_probe_pass_or_a_name_act() {
    let repo = Sandbox::new("");
    repo.write("a, b: 100%\n\u{1b}[31m é.js", "import './x%\\n::error::{0}';");
    let annotations = repo.probe("check --format github").exits(1).stdout();
    let expected = "::error file=a%2C b%3A 100%25%0A\\u{1b}[31m é.js,line=1,col=8,title=unresolved-import::`./x%25%0A::error::{0}`";
    assert!(annotations.starts_with(expected) && annotations.lines().count() == 2, "{annotations}");
    assert!(!repo.probe("check").stdout().contains('\u{1b}'));
    let sarif = |is_successful: bool| {
        let ran = repo.probe("check --format sarif").exits(1);
        std::fs::write(repo.top.join("out.sarif"), ran.stdout()).unwrap();
        Ran::of(npm_tools::node("sarif.js").arg(repo.top.join("out.sarif"))).ok();
        assert_eq!(ran.json()["runs"][0]["invocations"][0]["executionSuccessful"], is_successful);
        ran.json()["runs"][0]["results"].take()
    };
    let location = sarif(true)[0]["locations"][0]["physicalLocation"].take();
    assert_eq!(location["artifactLocation"]["uri"], "a%2C%20b%3A%20100%25%0A%1B%5B31m%20%C3%A9.js");

    repo.write("probe.toml", "probes.import-graph.timeout_seconds = 0.000001");
    (0..300).for_each(|number| repo.write(&format!("{number}.js"), format!("import './{number}';")));
    assert_eq!(sarif(false), serde_json::json!([]));
    assert!(repo.probe("check --format github").exits(1).stdout().starts_with("::error title="));
    assert_eq!(repo.probe("check --format json").exits(1).json()["passed"], false);
    repo.probe("check --update-baseline").exits(1).says(&["the baseline is unchanged"]);
}

#[test]
fn the_baseline_is_no_use_of_a_dependency() {
    let repo = Sandbox::new("-- package.json\n{ \"dependencies\": { \"idle\": \"1\" } }\n-- a.js");
    repo.probe("check --update-baseline").ok();
    assert_eq!(rules(&repo, "--no-baseline", 0), "unused-dependency package.json");
}

#[test]
fn an_accepted_chain_does_not_excuse_another_target_behind_it() {
    let repo = Sandbox::new(
        r#"
        -- probe.toml
        probes.boundaries.rules = [{ name = "ui", from = ["ui"], forbid = ["db"], transitive = true, severity = "error" }]
        -- ui/view.ts
        import "../service";
        -- service.ts
        import "./db/log";
        -- db/log.ts
        -- db/pool.ts
        "#,
    );
    repo.commit();
    repo.append("service.ts", "import './db/pool';");
    let findings = repo.probe("check --base HEAD --format json").exits(1).json()["findings"].take();
    assert_eq!((findings.as_array().unwrap().len(), findings[0]["subject"].as_str()), (1, Some("ui: db/pool.ts")));
}

#[test]
fn only_a_real_comment_silences() {
    for (path, text, code) in [
        ("a.ts", "const quote = /'/; import './nope'; // probe-ignore unresolved-import", 0),
        ("a.ts", "const text = `\n// probe-ignore unresolved-import\n`; import './nope';", 1),
        ("a.tsx", "const a = <p>it's</p>; import './nope'; // probe-ignore unresolved-import", 0),
        ("a.tsx", "const a = <p>// probe-ignore unresolved-import </p>; import './nope';", 1),
        ("a.vue", "<p>it's</p>\n<script>\n// probe-ignore unresolved-import\nimport './nope';\n</script>", 0),
    ] {
        let repo = Sandbox::new("");
        repo.write(path, text);
        assert_eq!(repo.probe("check").0.status.code(), Some(code), "{text}");
    }
}

#[test]
fn a_rewritten_baseline_keeps_its_owner() {
    use std::os::unix::fs::MetadataExt;
    let repo = Sandbox::new("-- a.ts\nimport './gone';");
    repo.probe("check --update-baseline").ok();
    let file = repo.root.join("probe-baseline.json");
    // Only root can give a file away. For anyone else the owner stays the same anyway.
    let _ = std::os::unix::fs::chown(&file, Some(1234), Some(5678));
    let owner = || file.metadata().map(|found| (found.uid(), found.gid())).unwrap();
    let before = owner();
    repo.append("a.ts", "import './other';\n");
    repo.probe("check --update-baseline").ok();
    assert_eq!(owner(), before);
}
