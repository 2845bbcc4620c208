//! The repair session: its fronts, and applying.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::pty::Terminal;
use crate::repairs::{git_mv, text};
use crate::support::{Sandbox, files_under};

/// Three files import one that has moved, and one imports what never was.
fn moved() -> Sandbox {
    let repo = Sandbox::new("-- lib.js\nexport const lib = 1;\n-- z.js\nimport './never';");
    ["a.js", "b.js", "c d.js"].iter().for_each(|file| repo.write(file, "import { lib } from './lib';"));
    repo.commit();
    git_mv(&repo, "lib.js", "src/moved.js");
    repo
}

fn choose(repo: &Sandbox, choices: &Value) -> String {
    std::fs::write(repo.top.join("choices.json"), choices.to_string()).unwrap();
    "fix --apply --choices ../choices.json".to_owned()
}

fn choice(listed: &Value, finding: usize, option: usize) -> Value {
    json!({ "finding": listed["findings"][finding]["fingerprint"], "option": listed["findings"][finding]["options"][option]["id"] })
}

#[test]
fn the_patch_is_what_apply_does_and_undo_takes_it_back() {
    let repo = moved();
    let code = "// é\r\nimport { lib } from './lib';\r\n";
    repo.write("a.js", code);
    repo.write("b.js", format!("\u{feff}{code}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    std::fs::set_permissions(repo.root.join("a.js"), std::fs::Permissions::from_mode(0o750)).unwrap();
    let contents = || ["a.js", "b.js", "c d.js"].map(|file| repo.read(file));
    let before = contents();

    repo.probe("fix --apply").exits(2).says(&["no terminal", "--yes"]);
    std::fs::write(repo.top.join("patch"), repo.probe("fix").ok().0.stdout).unwrap();
    assert_eq!(contents(), before);
    repo.probe("fix --apply --yes").ok();
    let after = contents();
    assert_eq!(after[0], "// é\r\nimport { lib } from './src/moved';\r\n".as_bytes());
    assert_eq!(std::fs::metadata(repo.root.join("a.js")).unwrap().permissions().mode() & 0o777, 0o750);

    repo.append("c d.js", "// edited");
    repo.probe("fix --undo").exits(2).says(&["nothing was undone", "c d.js"]);
    repo.write("c d.js", &after[2]);
    repo.probe("fix --undo").ok();
    assert_eq!(contents(), before);
    repo.probe("fix --undo").exits(2).says(&["nothing to undo"]);
    repo.git(&["apply", "../patch"]);
    assert_eq!(contents(), after);
}

#[test]
fn a_file_that_is_not_valid_text_is_refused_with_the_cause() {
    let repo = moved();
    let latin_1 = b"// \xe9\nimport { lib } from './lib';\n";
    repo.write("a.js", latin_1);
    let run = repo.probe("fix --apply --yes");
    assert_eq!(repo.read("a.js"), latin_1);
    run.says(&["a.js", "convert it to UTF-8"]);
}

#[test]
fn choices_must_be_presented_options_of_unchanged_files() {
    let repo = moved();
    let listed = repo.probe("fix --format json").ok().json();
    let mut accepted = choice(&listed, 3, 0);
    let foreign = json!({ "finding": listed["findings"][0]["fingerprint"], "option": choice(&listed, 1, 0)["option"] });
    for (choices, cause) in [
        (json!([foreign]), "not presented"),
        (json!([choice(&listed, 0, 0), choice(&listed, 0, 0)]), "already has a choice"),
        (json!([accepted]), "needs an `answer`"),
        (json!({ "picks": [] }), "unknown field"),
    ] {
        repo.probe(&choose(&repo, &choices)).exits(2).says(&[cause]);
    }
    repo.append("b.js", "\n");
    repo.probe(&choose(&repo, &json!([choice(&listed, 0, 0), choice(&listed, 1, 0)])))
        .exits(2)
        .says(&["choice 2", "has changed since"]);

    accepted["answer"] = "it's \"generated\"".into();
    let done = repo
        .probe(&(choose(&repo, &json!({ "choices": [choice(&listed, 0, 0), accepted] })) + " --format json"))
        .ok()
        .json();
    assert_eq!(
        (&done["files"], &done["patches"][0]["finding"]),
        (&json!(["a.js", "probe-baseline.json"]), &listed["findings"][0]["fingerprint"])
    );
    assert_eq!(
        serde_json::from_str::<Value>(&text(&repo, "probe-baseline.json")).unwrap()["findings"][0]["reason"],
        "it's \"generated\""
    );
    let record = std::fs::read_to_string(done["record"].as_str().unwrap()).unwrap();
    let events: Vec<Value> = record.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let kinds: Vec<&str> = events.iter().map(|event| event["event"].as_str().unwrap()).collect();
    assert_eq!(
        (&events[0]["version"], kinds.join(" ")),
        (&json!(1), "started shown shown shown shown chosen chosen approved applied".to_owned())
    );
}

#[test]
fn a_new_error_rolls_everything_back_unless_head_had_it() {
    for head_had_it in [false, true] {
        let repo = moved();
        if head_had_it {
            repo.git(&["reset", "-q", "--hard"]);
            repo.append("lib.js", "import './a'; // and enough more text that git still sees a rename");
            repo.commit();
            git_mv(&repo, "lib.js", "src/moved.js");
        } else {
            repo.append("src/moved.js", "import '../a';");
        }
        let ran = repo.probe("fix --apply --yes").exits(i32::from(!head_had_it));
        assert_eq!(ran.stderr().contains("a new error: a.js:1 files load each other"), !head_had_it);
        assert_eq!(text(&repo, "b.js").contains("moved"), head_had_it);
    }
}

#[test]
fn a_crash_midway_is_rolled_back_by_the_next_call() {
    let repo = moved();
    let before = text(&repo, "a.js");
    repo.probe("fix --apply --yes").ok();
    // This is the state of a crash after two of the three files were written, and one was edited since.
    let folder = repo.root.join(".git/probe/fix");
    let stored: Value = serde_json::from_slice(&std::fs::read(folder.join("last.json")).unwrap()).unwrap();
    let digest = |content: &str| probe_sdk::Digest::of(content).to_string();
    assert_eq!(
        (&stored["version"], &stored["files"][0]),
        (&json!(1), &json!({ "path": "a.js", "before": digest(&before), "after": digest(&text(&repo, "a.js")) }))
    );
    std::fs::rename(folder.join("last.json"), folder.join("pending.json")).unwrap();
    repo.write("b.js", &before);
    repo.write(".partial-left", "");
    repo.write("c d.js", "// edited");

    repo.probe("fix --format json").ok().says(&["interrupted", "c d.js was edited meanwhile"]);
    assert_eq!(["a.js", "b.js", "c d.js"].map(|file| text(&repo, file)), [&before, &before, "// edited"]);
    assert_eq!((files_under(&folder.join("kept")).len(), repo.root.join(".partial-left").exists()), (1, false));
}

#[test]
fn the_prompt_chooses_skips_goes_back_and_repeats() {
    let repo = moved();
    let mut terminal = Terminal::start(&repo, "fix --apply");
    terminal.shows("[1/4]").shows("+import { lib } from './src/moved';").press("s\n").shows("[2/4]").press("b\n");
    terminal
        .press("1a\n")
        .shows("The same for 2 other findings")
        .shows("[4/4]")
        .press("1\n")
        .shows("Why is it accepted?");
    terminal
        .press("made by the build\n")
        .shows("Apply 4 repairs?")
        .press("y\n")
        .shows("Repaired 4 findings in 4 files");
    assert!(terminal.wait().success() && text(&repo, "probe-baseline.json").contains("made by the build"));
    repo.probe("check").ok();

    repo.probe("fix --undo").ok();
    let mut terminal = Terminal::start(&repo, "fix --apply");
    terminal.shows("[1/4]").press("1\n").shows("[2/4]").press("q\n").shows("Apply 1 repair?");
    repo.append("a.js", "// meanwhile");
    terminal.press("y\n").shows("a.js has changed since the preview");
    assert_eq!((terminal.wait().code(), repo.root.join("probe-baseline.json").exists()), (Some(2), false));
}
