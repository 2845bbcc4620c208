//! What a released probe stored opens whole. The files in tests/released were written by the commit that their folder is
//! named after, in the repository that the bundle holds. They must never be written again by a later one.

use serde_json::json;

use crate::support::{Sandbox, copy, workspace};

/// As that release left it: a rename is committed, and `fix` has repaired the import of that file.
fn released() -> Sandbox {
    let (repo, stored) = (Sandbox::new(""), workspace().join("tests/released/e6fcb75"));
    repo.git(&["clone", "-q", "-b", "main", stored.join("repository.bundle").to_str().unwrap(), "."]);
    copy(&stored.join("state"), &repo.root.join(".git/probe"));
    repo.write("probe-baseline.json", std::fs::read(stored.join("probe-baseline.json")).unwrap());
    repo.write("src/cart.ts", "import { price } from \"./prices\";\n");
    repo
}

#[test]
fn its_baseline_accepts_the_same_findings_and_is_written_back_unchanged() {
    let repo = released();
    let (before, check) = (repo.read("probe-baseline.json"), repo.probe("check --format json").ok().json());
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
