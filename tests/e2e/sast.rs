//! `sast`, with the real semgrep. A stand-in appears only for what the real one cannot be made to do.

use serde_json::json;

use crate::scanning::lines;
use crate::support::Sandbox;

const SETTINGS: &str = "-- probe.toml\n[probes.sast]\nrules = ['rules.yml']\n";
const RULES: &str = "-- rules.yml\nrules:\n\
    - { id: no-eval, languages: [typescript], severity: ERROR, message: evaluates $CODE, pattern: eval($CODE) }\n";

#[test]
#[ignore = "needs semgrep in PROBE_TEST_SCANNERS"]
fn it_finds_what_semgrep_finds_and_scans_only_what_changed() {
    let files = "-- a.ts\nconst é = 1; eval(é);\neval(2); // nosemgrep\n-- b.ts\neval('a planted password');\n\
                 -- broken.ts\neval(1); function ( {{ ]] x\n-- old/c.ts\neval(3);\n-- .semgrepignore\n:include ignored\n-- ignored\nold/\n-- README.md";
    let repo = Sandbox::new(&format!("{SETTINGS}{RULES}{files}")).with_scanners(&["semgrep"]);
    let found = || lines(&repo.sidecar("sast")["findings"], &["path", "line", "column", "message"]);
    assert_eq!(repo.run("--probe sast").units("sast"), [5, 0]);
    assert_eq!(
        found(),
        ["a.ts 1 14 no-eval: evaluates é", "b.ts 1 1 no-eval: evaluates '***'", "broken.ts 1 1 no-eval: evaluates 1"]
    );
    assert_eq!(lines(&repo.sidecar("sast")["diagnostics"], &["code", "path"]), ["sast.unparsed-code broken.ts"]);
    assert!(!repo.top.join(".semgrep").exists());

    repo.append("README.md", "more");
    assert_eq!(repo.run("--probe sast").of("sast")["cache"], "hit");
    repo.probe("check --rule sast --update-baseline").ok();
    repo.write("a.ts", "\n  eval( é );\neval(other);");
    assert_eq!(repo.run("--probe sast").units("sast"), [1, 4]);
    let check = repo.probe("check --rule sast --format json").exits(1).json();
    assert_eq!(lines(&check["findings"], &["path", "line", "name"]), ["a.ts 3 no-eval"]);

    repo.write("ignored", "");
    assert_eq!(repo.run("--probe sast").units("sast"), [5, 0]);
    assert_eq!(found().last().unwrap(), "old/c.ts 1 1 no-eval: evaluates 3");
}

#[test]
#[ignore = "needs semgrep in PROBE_TEST_SCANNERS"]
fn scripts_are_scanned_and_a_base_may_be_older_than_the_rules() {
    let repo = Sandbox::new("-- bin/deploy\n#!/usr/bin/env python3\neval(a)").with_scanners(&["semgrep"]);
    repo.commit();
    repo.write("probe.toml", "[probes.sast]\nrules = ['rules.yml']");
    repo.write("rules.yml", RULES.replace("typescript", "python").replace("-- rules.yml", ""));
    let check = repo.probe("check --rule sast --base HEAD --format json").exits(1).json();
    assert_eq!(lines(&check["findings"], &["path", "line"]), ["bin/deploy 2"]);
}

#[test]
#[ignore = "needs semgrep in PROBE_TEST_SCANNERS"]
fn a_rule_that_semgrep_cannot_parse_fails_the_probe() {
    let rules = RULES.replace("pattern: eval($CODE)", "pattern: 'eval($CODE(('");
    let repo = Sandbox::new(&format!("{SETTINGS}{rules}-- a.ts\neval(1);")).with_scanners(&["semgrep"]);
    repo.probe("check --rule sast").exits(1).says(&["cannot use the rules", "no-eval"]);
}

fn with_stand_in(files: &str, report: &serde_json::Value) -> Sandbox {
    let repo = Sandbox::new(files);
    let body =
        format!("for word; do [ \"$last\" = --output ] && echo '{report}' > \"$word\"; last=$word; done; exit 0");
    repo.script(&repo.top.join("bin/semgrep"), &format!("#!/bin/sh\n[ $1 = --version ] && echo 1.0 && exit\n{body}"));
    repo
}

#[test]
fn a_file_that_timed_out_or_was_skipped_is_tried_again() {
    let report = json!({
        "results": [{ "check_id": "found", "path": "slow.ts", "start": { "line": 1, "col": 1 }, "extra": { "message": "m" } }],
        "errors": [{ "type": "Timeout", "path": "slow.ts", "rule_id": "no-eval" }],
        "paths": { "skipped": [{ "path": "odd.ts", "reason": "minified" }] },
    });
    let repo = with_stand_in(&format!("{SETTINGS}{RULES}-- a.ts\n-- odd.ts\n-- slow.ts"), &report);
    for units in [[3, 0], [2, 1]] {
        assert_eq!(repo.probe("run --probe sast --format json").report().units("sast"), units);
    }
    let sidecar = repo.sidecar("sast");
    assert_eq!(
        lines(&sidecar["diagnostics"], &["code", "path"]),
        ["sast.unfinished-file slow.ts", "sast.skipped-file odd.ts"]
    );
    assert_eq!((&sidecar["status"], &sidecar["findings"][0]["name"]), (&json!("partial"), &json!("found")));
    repo.probe("check --rule sast").exits(1).says(&["Timeout in the rule no-eval"]);
}

#[test]
fn rules_come_only_from_the_repository_and_a_join_makes_the_run_one_unit() {
    let repo = with_stand_in(&format!("{RULES}-- a.ts\n-- b.ts"), &json!({ "results": [] }));
    repo.probe("check --rule sast").exits(1).says(&["it has no rules", "[probes.sast]"]);
    for place in ["auto", "p/default", "http://127.0.0.1:1/rules.yml", "../rules.yml", "/rules.yml", "a.ts"] {
        repo.write("probe.toml", format!("[probes.sast]\nrules = ['{place}']"));
        repo.probe("run --probe sast").exits(2).says(&["probe.toml:2", "never downloaded"]);
    }
    repo.write("probe.toml", "[probes.sast]\nrules = ['checks']");
    let join = |named: &str| {
        repo.write(
            "checks/join.yml",
            format!("rules:\n- {{ id: j, mode: join, join: {{ refs: [{{ rule: '{named}' }}] }} }}"),
        )
    };
    for named in ["p/default", "http://127.0.0.1:1/rules.yml", "../rules.yml"] {
        join(named);
        repo.probe("check --rule sast").exits(1).says(&["checks/join.yml: it joins", named]);
    }
    join("rules.yml");
    for edited in ["a.ts", "rules.yml"] {
        repo.append(edited, "\n");
        assert_eq!(repo.run("--probe sast").units("sast"), [1, 0]);
    }
    repo.write(".semgrepignore", ":include ../outside");
    repo.probe("check --rule sast").exits(1).says(&["outside this repository"]);
}
