//! What a released probe stored opens whole. The files in tests/released were written by the commit that their folder is
//! named after. Those of e6fcb75 belong to the repository that its bundle holds. They must never be written again by a later one.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::repairs::text;
use crate::support::{Sandbox, copy, workspace};

/// As that release left it: a rename is committed, and `fix` has repaired the import of that file.
fn released() -> Sandbox {
    let repo = Sandbox::new("");
    let stored = workspace().join("tests/released/e6fcb75");
    repo.git(&["clone", "-q", "-b", "main", stored.join("repository.bundle").to_str().unwrap(), "."]);
    copy(&stored.join("state"), &repo.root.join(".git/probe"));
    repo.write("probe-baseline.json", std::fs::read(stored.join("probe-baseline.json")).unwrap());
    repo.write("src/cart.ts", "import { price } from \"./prices\";\n");
    repo
}

#[test]
fn its_baseline_accepts_the_same_findings_and_is_written_back_unchanged() {
    let repo = released();
    let before = repo.read("probe-baseline.json");
    let check = repo.probe("check --format json").ok().json();
    assert_eq!((&check["accepted"], &check["obsolete"]), (&json!(2), &json!(0)));
    repo.probe("check --update-baseline").ok();
    assert_eq!(String::from_utf8(repo.read("probe-baseline.json")), String::from_utf8(before));
}

#[test]
fn its_bisect_session_goes_on() {
    let repo = released();
    let log = repo.probe("bisect log --format json").ok().json();
    assert_eq!(
        (log["verdicts"].as_array().unwrap().len(), &log["commit"]["subject"]),
        (3, &json!("Accept the findings"))
    );
    let next = repo.probe("bisect bad c018eee77e --format json").ok().json();
    assert_eq!(next["commit"]["subject"], "Count to 5");
    repo.probe("bisect reset").ok();
}

#[test]
fn its_repair_can_be_undone() {
    let repo = released();
    repo.probe("fix --undo").ok();
    assert_eq!(repo.read("src/cart.ts"), b"import { price } from \"./price\";\n");
}

#[test]
fn its_journal_and_notes_are_read() {
    let repo = released();
    let batch = repo.probe("watch tail --since 0 --no-follow").ok().json();
    assert_eq!(
        (&batch["changes"][0]["path"], &batch["edges"]["added"][0]["to"]),
        (&json!("src/cart.ts"), &json!("src/prices.ts"))
    );
    assert!(repo.probe("walk --print").ok().stdout().contains("./prices"));
    let note = repo.probe("notes list --for agent --format json").ok().json()["notes"][0].take();
    assert_eq!((&note["text"], &note["lines"]), (&json!("Check the new name"), &json!([1, 1])));
}

#[test]
fn a_baseline_with_checksums_accepts_the_same_values_and_loses_them_in_an_update() {
    check_and_update_the_baseline(false);
}

#[test]
#[ignore = "needs semgrep in PROBE_TEST_SCANNERS"]
fn a_baseline_with_checksums_of_semgrep_s_matches_does_so_too() {
    check_and_update_the_baseline(true);
}

/// Its entries have checksums of secrets and of matched code, or quote that code.
fn check_and_update_the_baseline(has_semgrep: bool) {
    let repo = crate::secrets::with_gitleaks("");
    copy(&workspace().join("tests/released/d6a0ca3/baseline"), &repo.root);
    let repo = if has_semgrep { repo.with_scanners(&["semgrep"]) } else { repo };
    let check = format!("check --rule secret --rule pattern{}", if has_semgrep { " --rule sast" } else { "" });
    let counts = || {
        let answer = repo.probe(&format!("{check} --format json")).json();
        assert_eq!(answer["confidence"], "high");
        ["accepted", "obsolete", "total"].map(|field| answer[field].as_u64().unwrap())
    };
    let all = if has_semgrep { 10 } else { 6 };
    repo.write("keys.txt", "other = leak-two\nkey = leak-one");
    assert_eq!(counts(), [all, 0, 0]);

    let code = text(&repo, "a.ts");
    repo.write("keys.txt", "other = leak-two\nkey = leak-new");
    repo.write("a.ts", code.replace("plain", "other"));
    let changed = if has_semgrep { 3 } else { 2 };
    assert_eq!(counts(), [all - changed, changed, changed]);

    repo.write(
        "probe-baseline.json",
        text(&repo, "probe-baseline.json")
            .replace("e2ed5cc8\"", "e2ed5cc8\", \"reason\": \"kept\"")
            .replace("d65228b3\"", "d65228b3\", \"reason\": \"kept\""),
    );
    repo.probe(&format!("{check} --update-baseline")).ok();
    let updated = text(&repo, "probe-baseline.json");
    assert!(["e2ed5cc8", "d65228b3", "words"].iter().all(|value| !updated.contains(value)), "{updated}");
    assert_eq!(updated.matches("kept").count(), 1);
    assert_eq!(counts(), [all, 0, 0]);
}

#[test]
fn a_repair_that_deleted_a_file_can_be_undone() {
    let repo = Sandbox::new("-- index.js");
    repo.commit();
    copy(&workspace().join("tests/released/d6a0ca3/state"), &repo.root.join(".git/probe"));
    repo.probe("fix --undo").ok();
    assert_eq!(text(&repo, "unused.js"), "export const unused = 2;\n");
    assert_eq!(repo.root.join("unused.js").metadata().unwrap().permissions().mode() & 0o777, 0o755);
}
