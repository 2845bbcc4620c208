//! Accepting a finding whose code may be a secret: nothing stored confirms a guess, and a changed value is still new.

use serde_json::{Value, json};

use crate::repairs::{git_mv, text};
use crate::scanning::lines;
use crate::secrets::with_gitleaks;
use crate::support::Sandbox;

const CHECK: &str = "check --rule secret --rule pattern";
const PATTERN: &str = "-- probe.toml\n[[probes.patterns.rules]]\nname = 'no-eval'\nmessage = 'no'\nseverity = 'error'\n\
                       query = '((call_expression function: (identifier) @name) @match (#eq? @name \"eval\"))'";

fn with_values(secret: &str, string: &str) -> Sandbox {
    with_gitleaks(&format!("-- a.txt\nleak-{secret}\n-- a.ts\neval('{string}');\n{PATTERN}"))
}

fn new_findings(repo: &Sandbox) -> Vec<String> {
    lines(&repo.probe(&format!("{CHECK} --format json")).json()["findings"], &["path", "line"])
}

fn clone_of(repo: &Sandbox, options: &[&str]) -> Sandbox {
    let clone = with_gitleaks("");
    let url = format!("file://{}", repo.root.display());
    clone.git(&[&["clone", "-q", &url, "."], options].concat());
    clone
}

#[test]
fn nothing_depends_on_the_value_but_the_seal_which_needs_the_key() {
    let stored = |repo: &Sandbox| {
        let findings = repo.probe(&format!("{CHECK} --format json")).exits(1).json()["findings"].take();
        repo.commit();
        repo.probe(&format!("{CHECK} --update-baseline")).ok();
        let baseline: Value = serde_json::from_str(&text(repo, "probe-baseline.json")).unwrap();
        let entries = lines(&baseline["findings"], &["subject", "fingerprint"]);
        ((findings, repo.sidecar("secrets")["data"].take(), entries), lines(&baseline["findings"], &["seal"]))
    };
    let (real, seals) = stored(&with_values("one", "aaa"));
    let (right_guess, seals_of_guess) = stored(&with_values("one", "aaa"));
    let (wrong_guess, _) = stored(&with_values("two", "bbb"));
    assert_eq!((&real, &real), (&right_guess, &wrong_guess));
    assert!(
        seals.iter().zip(&seals_of_guess).all(|(real, guessed)| real.rsplit('-').next() != guessed.rsplit('-').next())
    );
}

#[test]
fn another_clone_finds_the_accepted_value_in_the_history() {
    let repo = with_values("one", "aaa");
    repo.commit();
    repo.probe(&format!("{CHECK} --update-baseline")).ok();
    repo.commit();
    repo.write("a.txt", "\nleak-one");
    repo.write("a.ts", "\neval(\n  'aaa');");
    for _ in 0..4 {
        repo.commit();
    }
    let clone = clone_of(&repo, &[]);
    assert_eq!(clone.probe(&format!("{CHECK} --format json")).ok().json()["confidence"], "high");
    clone.probe(&format!("{CHECK} --update-baseline")).ok();
    assert_eq!(clone.git(&["status", "--short"]), "");
    git_mv(&clone, "a.txt", "b.txt");
    clone.probe(&format!("{CHECK} --base HEAD")).ok();
    git_mv(&clone, "b.txt", "a.txt");

    // The new one takes the fingerprint of the accepted one.
    clone.write("a.txt", "leak-on\nleak-one");
    clone.write("a.ts", "eval('bbb');");
    clone.commit();
    assert_eq!(new_findings(&clone), ["a.ts 1", "a.txt 1"]);
    clone.probe(&format!("{CHECK} --update-baseline")).ok();
    clone.commit();
    clone_of(&clone, &[]).probe(CHECK).ok();
}

#[test]
fn a_shallow_clone_says_what_it_takes_on_trust() {
    let repo = with_values("one", "aaa");
    repo.commit();
    repo.probe(&format!("{CHECK} --update-baseline")).ok();
    repo.commit();
    let clone = clone_of(&repo, &["--depth", "1"]);
    clone.probe(CHECK).ok().says(&["2 findings accepted by place alone"]);
    clone.probe(&format!("{CHECK} --strict")).exits(1);
    clone.write("a.txt", "leak-two");
    assert_eq!(new_findings(&clone), ["a.txt 1"]);
}

#[test]
fn fix_accepts_one_value() {
    let repo = with_values("one", "aaa");
    repo.commit();
    let finding = repo.probe("fix --rule secret --format json").ok().json()["findings"][0].take();
    let choice =
        json!([{ "finding": finding["fingerprint"], "option": finding["options"][0]["id"], "answer": "a sample" }]);
    std::fs::write(repo.top.join("choices.json"), choice.to_string()).unwrap();
    repo.probe("fix --rule secret --apply --choices ../choices.json").ok();
    repo.probe("check --rule secret").ok();
    repo.write("a.txt", "leak-two");
    repo.probe("check --rule secret").exits(1);
}
