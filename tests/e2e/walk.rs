use rustix::process::Signal;
use serde_json::json;

use crate::mcp;
use crate::pty::Terminal;
use crate::support::eventually;
use crate::watch::{batches, signal, watched, watcher_id};

#[test]
fn a_note_reaches_its_agent_and_nothing_is_lost_to_kill_9() {
    let repo = watched("watch start");
    repo.probe("watch claim agent").ok();
    let mut walker = Terminal::start(&repo, "walk");
    walker.shows("No batches yet").shows("FOLLOW");
    repo.append("src/a.ts", "import './b'; // \u{1b}]0;title\u{7}\n");
    walker.shows("by agent").shows("src/a.ts:2 -> src/b.ts").shows("src/a.test.ts").shows("// \\u{1b}]0;title\\u{7}");

    walker.press("h").shows("HOLD");
    repo.append("src/b.ts", "// later\n");
    walker
        .shows("1 queued")
        .press("cWhy b?")
        .shows("COMPOSE")
        .shows("Note on src/a.ts:2")
        .press("\r")
        .shows("Saved note 1 for agent");
    repo.probe("watch claim someone-else").ok();
    signal(watcher_id(&repo), Signal::KILL);
    signal(walker.id(), Signal::KILL);
    repo.append("src/b.ts", "// while it was down\n");
    eventually(|| repo.probe("watch status").0.status.code() == Some(1));
    repo.probe("watch start").ok();
    assert_eq!(batches(&repo).iter().map(|batch| &batch["cause"]).collect::<Vec<_>>(), ["edit", "edit", "offline"]);

    let list = |name: &str| json!({ "tool": "notes", "name": name });
    let seen = mcp::session(
        &repo,
        &json!([list("someone-else"), list("agent"), list("agent"), { "tool": "acknowledge_notes", "ids": [1] }, list("agent")]),
    );
    let notes = |call: usize| &seen["results"][call]["structuredContent"]["notes"];
    assert_eq!([notes(0), notes(4)], [&json!([]); 2]);
    let note = &notes(2)[0];
    assert_eq!(
        json!([note["text"], note["batch"], note["path"], note["lines"], note["offered"]]),
        json!(["Why b?", 1, "src/a.ts", [2, 2], 1])
    );

    let mut walker = Terminal::start(&repo, "walk");
    walker
        .shows("while no watcher ran")
        .press("/title\r")
        .shows("note 1 to agent, acknowledged: Why b?")
        .press("?")
        .shows("go back to where you were");
    let printed = repo.probe("walk --print").ok().stdout();
    assert!(
        ["batch 3", "src/a.ts:2 -> src/b.ts", "+// later", "Why b?"].iter().all(|text| printed.contains(text))
            && !printed.contains('\u{1b}'),
        "{printed}"
    );
}

#[test]
fn the_walker_survives_resizing_and_gives_the_terminal_back() {
    let repo = watched("watch start");
    repo.write("src/wide.ts", "const 漢字 = '😀';\t".repeat(30));
    repo.probe("watch wait").ok();
    for ending in [None, Some(Signal::TERM)] {
        let mut walker = Terminal::start(&repo, "walk");
        walker.shows("src/wide.ts");
        for (rows, columns) in [(2, 2), (4, 9), (60, 200)] {
            walker.resize(rows, columns).press("?jxi?c漢\u{3}");
            std::thread::sleep(std::time::Duration::from_millis(150));
        }
        assert!(!walker.shows("REVIEW").is_restored());
        match ending {
            None => _ = walker.press("q"),
            Some(ending) => signal(walker.id(), ending),
        }
        assert_eq!(walker.wait().success(), ending.is_none());
        eventually(|| walker.is_restored());
    }
    repo.probe("walk").exits(2).says(&["--print"]);
}
