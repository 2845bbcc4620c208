//! A probe that is switched off leaves a blind spot or an error, and never a confident answer.

use crate::support::Sandbox;

fn without(probe: &str) -> Sandbox {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "name": "app", "main": "a.ts", "devDependencies": { "vitest": "3" } }
        -- a.ts
        import { b } from './b'; import 'fs'; export const a = b;
        -- b.ts
        import { a } from './a'; export const b = () => a;
        -- made.ts
        // @generated
        export const made = 1;
        -- a.test.ts
        import './a';
        -- tool.py
        -- test_tool.py
        import tool"#,
    );
    repo.write("probe.toml", format!("probes.{probe}.enabled = false"));
    repo
}

#[test]
fn every_answer_that_needs_it_says_so() {
    for (probe, questions) in [
        ("import-graph", &["why a.ts b.ts", "imports a.ts", "importers a.ts", "unused", "cycles"][..]),
        ("exports", &["cycles", "unused", "outline a.ts"]),
        ("ts-projects", &["cycles"]),
        ("generated-code", &["unused"]),
    ] {
        for question in questions {
            let answer = without(probe).probe(&format!("query {question} --format json")).json();
            assert_ne!(answer["confidence"], "high", "{question} without {probe}");
            assert!(answer["unseen"].to_string().contains(&format!("switches off {probe}")), "{answer}");
        }
    }
    without("import-graph").probe("query refs a").ok().says(&["switches off import-graph"]);
}

#[test]
fn nothing_is_unused_for_lack_of_it() {
    for probe in ["generated-code", "exports", "test-inventory"] {
        assert_eq!(without(probe).probe("query unused --format json").json()["total"], 0, "{probe}");
    }
}

#[test]
fn a_selection_is_refused_if_it_hides_the_changed_language() {
    for probe in ["import-graph", "test-inventory"] {
        let repo = without(probe);
        repo.probe("affected a.ts --tests").exits(2).says(&[&format!("switches off {probe}")]);
        assert!(repo.words("affected tool.py --tests").contains("test_tool.py"));
    }
}

#[test]
fn a_refresh_leaves_nothing_stale() {
    let repo = without("exports");
    repo.remove("probe.toml");
    repo.run("--probe exports,import-cycles,unused-code");
    repo.write("probe.toml", "probes.exports.enabled = false");
    repo.probe("refresh").ok();
    let status = repo.probe("status --format json").json();
    let is_curable = |index: &&serde_json::Value| index["reason"]["permanent"] == false;
    assert_eq!(status["indices"].as_array().unwrap().iter().find(is_curable), None);
}

#[test]
fn an_inner_pass_cannot_be_named() {
    without("influences").probe("check").exits(2).says(&["there is no probe `influences`", "leave it out"]);
}
