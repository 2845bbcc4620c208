//! The real watcher and its journal. One ends by itself when its repository is removed.

use std::os::unix::fs::PermissionsExt;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::repairs::git_mv;
use crate::support::{Sandbox, eventually, files_under};

pub(crate) fn watched(start: &str) -> Sandbox {
    let repo = Sandbox::new(
        "-- .gitignore\nbuild\n-- src/a.ts\nexport const a = 1;\n-- src/b.ts\nexport const b = 2;\n-- src/a.test.ts\nimport './a';",
    );
    repo.commit();
    repo.probe(start).ok();
    repo
}

pub(crate) fn signal(pid: i64, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

pub(crate) fn watcher_id(repo: &Sandbox) -> i64 {
    repo.probe("watch status --format json").ok().json()["pid"].as_i64().unwrap()
}

pub(crate) fn batches(repo: &Sandbox) -> Vec<Value> {
    repo.probe("watch tail --since 0 --no-follow")
        .ok()
        .stdout()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// A file of probe's own that holds `text`.
fn stored_with(repo: &Sandbox, text: &str) -> Option<std::path::PathBuf> {
    let holds_it = |file: &std::path::PathBuf| String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(text);
    files_under(&repo.root.join(".git/probe")).into_iter().find(holds_it)
}

/// What `edit` adds to the journal. On a busy machine that may be more than one batch.
fn changes(repo: &Sandbox, edit: impl FnOnce()) -> String {
    let known = batches(repo).len();
    edit();
    repo.probe("watch wait").ok();
    let describe = |change: &Value| format!("{} {}", change["kind"], change["path"]).replace('"', "");
    let all = batches(repo);
    all[known..]
        .iter()
        .flat_map(|batch| batch["changes"].as_array().unwrap())
        .map(describe)
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn one_watcher_holds_the_work_tree_and_a_dead_or_stopped_one_is_noticed() {
    let repo = watched("watch start");
    let first = watcher_id(&repo);
    assert_eq!(
        (&repo.probe("watch start --format json").ok().json()["attached"], watcher_id(&repo)),
        (&json!(true), first)
    );

    signal(first, Signal::STOP);
    repo.probe("watch wait --timeout 0.2").exits(124);
    signal(first, Signal::KILL);
    repo.probe("watch wait").exits(2).says(&["died", "probe watch start"]);
    assert_eq!(repo.probe("watch status --format json").exits(1).json()["state"], "died");

    repo.append("src/a.ts", "import './b';");
    repo.remove("src/a.test.ts");
    repo.probe("watch start").ok();
    let [missed] = &batches(&repo)[..] else { panic!("not one batch") };
    assert_eq!(
        (&missed["cause"], &missed["edges"]["added"][0]["to"], &missed["edges"]["removed"][0]["from"]),
        (&json!("offline"), &json!("src/b.ts"), &json!("src/a.test.ts"))
    );
    assert_eq!(
        [1, 2].map(|_| repo.probe("watch stop").ok().stdout()),
        ["Stopped the watcher.\n", "No watcher was running.\n"]
    );
}

#[test]
fn saves_come_unasked_by_events_or_by_polling() {
    for start in ["watch start", "watch start --poll"] {
        let repo = watched(start);
        let has_file = |file: &str| {
            repo.sidecar("import-graph")["data"]["files"].as_array().unwrap().iter().any(|own| own["path"] == file)
        };
        for (count, file) in (1..).zip(["src/new/deep/c.ts", "src/new/deep/d.ts"]) {
            repo.write(file, "import '../../a';");
            eventually(|| has_file(file) && batches(&repo).len() == count);
        }
        repo.probe("status").ok();
    }
}

#[test]
fn every_way_of_changing_files_becomes_the_right_batch() {
    let repo = watched("watch start");
    let atomic_save = || {
        repo.write("src/.a.ts.swp", "swap");
        repo.write("src/a.ts~", "import './gone';");
        std::fs::rename(repo.root.join("src/a.ts~"), repo.root.join("src/a.ts")).unwrap();
        repo.remove("src/.a.ts.swp");
    };
    assert_eq!(changes(&repo, atomic_save), "modified src/a.ts");
    let first = batches(&repo).remove(0);
    assert_eq!(
        (&first["findings"]["added"][0]["rule"], &first["tests"]),
        (&json!("unresolved-import"), &json!(["src/a.test.ts"]))
    );
    assert_eq!(changes(&repo, || repo.write("build/out.js", "")), "");
    assert_eq!(changes(&repo, || git_mv(&repo, "src/b.ts", "src/c.ts")), "renamed src/c.ts");
    assert_eq!(changes(&repo, || repo.write(".gitignore", "local")), "modified .gitignore, added build/out.js");
    assert_eq!(changes(&repo, || repo.commit()), "");
    changes(&repo, || drop(repo.git(&["checkout", "-q", "HEAD~1"])));
    assert_eq!(batches(&repo).pop().unwrap()["cause"], "checkout");

    repo.write("probe.toml", "exclude = [");
    repo.probe("watch wait").exits(1).says(&["probe.toml"]);
    assert_eq!(changes(&repo, || repo.remove("probe.toml")), "deleted probe.toml");
    repo.remove(".probe");
    repo.probe("watch wait").ok();
    repo.probe("status").ok();
}

#[test]
fn the_export_replays_and_no_secret_is_stored() {
    const SECRET: &str = "swordfish-4711";
    let repo = watched("watch start");
    let edits: [&dyn Fn(); 7] = [
        &|| {
            ["a b.txt", "short-lived.ts", "src/é\"q\".ts"]
                .iter()
                .for_each(|file| repo.write(file, format!("{file}\r\nno end")))
        },
        &|| [".env", "build/x.js", "k/.npmrc"].iter().for_each(|file| repo.write(file, SECRET)),
        &|| {
            [("logo.png", vec![0, 1]), ("big.txt", vec![b'x'; 2 << 20]), ("empty", vec![])]
                .iter()
                .for_each(|(file, bytes)| repo.write(file, bytes))
        },
        &|| ["short-lived.ts", "src/b.ts"].iter().for_each(|file| repo.remove(file)),
        &|| git_mv(&repo, "src/a.ts", "lib/a.ts"),
        &|| ["src/a.ts", "src/b.ts", "a b.txt"].iter().for_each(|file| repo.write(file, format!("{file} again\n"))),
        &|| {
            repo.link("link", "lib/a.ts");
            std::fs::set_permissions(repo.root.join("a b.txt"), std::fs::Permissions::from_mode(0o755)).unwrap();
            std::fs::rename(repo.root.join(".env"), repo.root.join("moved-env")).unwrap();
        },
    ];
    edits.into_iter().for_each(|edit| drop(changes(&repo, edit)));
    let stream = repo.probe("watch export").ok().says(&[
        ".env is left out",
        "logo.png is left out: it is binary",
        "big.txt is left out",
    ]);
    std::fs::write(repo.top.join("all.patch"), &stream.0.stdout).unwrap();
    let series = repo.probe(&format!("watch export {}/series", repo.top.display())).ok().stdout();
    repo.probe("watch stop").ok();
    assert_eq!(stored_with(&repo, SECRET), None);

    let tree = |repo: &Sandbox| (repo.git(&["add", "-A"]), repo.git(&["ls-files", "--stage"])).1;
    let replays = [vec![repo.top.join("all.patch").to_str().unwrap()], series.lines().collect()].map(|patches| {
        let clone = repo.fresh_clone();
        clone.git(&[&["apply"], &patches[..]].concat());
        tree(&clone)
    });
    ["moved-env", "k", "logo.png", "big.txt"].iter().for_each(|file| repo.remove(file));
    assert_eq!(replays, [tree(&repo), tree(&repo)]);
}

#[test]
fn gc_bounds_the_size_and_reset_spares_a_waiting_note() {
    let repo = watched("watch start");
    (0..6).for_each(|number| drop(changes(&repo, || repo.write("notes.txt", format!("{number}\n").repeat(100_000)))));
    repo.probe("notes add Hm --file notes.txt --lines 2 --batch 1").ok();
    let done = repo.probe("watch gc --max-size 800K --format json").ok().json();
    assert!(done["bytes"].as_u64().unwrap() <= 800 << 10 && done["kept_batches"] == 2, "{done}");
    assert_eq!(repo.probe("notes --format json").json()["notes"][0]["excerpt"], "0", "a note outlives its batch");

    repo.probe("watch reset").exits(2).says(&["1 note", "--force"]);
    assert_eq!(batches(&repo).len(), 2);
    repo.probe("watch reset --force").ok();
    assert_eq!(
        (changes(&repo, || repo.write("notes.txt", "")), batches(&repo).len()),
        ("modified notes.txt".to_owned(), 1)
    );

    repo.probe("watch stop").ok();
    repo.write(".git/probe/watch/journal.sqlite", "not a database, but long enough to be read as one");
    repo.probe("watch start").exits(2).says(&["journal.sqlite", "reset --force"]);
    repo.probe("watch reset --force").ok().says(&[".damaged"]);
    repo.probe("watch start").ok();
}

#[test]
fn a_secret_stays_one_when_it_is_copied_renamed_edited_or_briefly_not_ignored() {
    const SECRET: &str = "swordfish-4711";
    let repo = watched("watch start");
    let edits: [&dyn Fn(); 6] = [
        &|| {
            [(".env", 1), ("build/local.json", 2)]
                .iter()
                .for_each(|(file, n)| repo.write(file, format!("{SECRET} {n}")))
        },
        &|| repo.write("copy.txt", format!("{SECRET} 1")),
        &|| std::fs::rename(repo.root.join(".env"), repo.root.join("settings.txt")).unwrap(),
        &|| repo.append("settings.txt", "more"),
        &|| repo.write(".gitignore", "nothing"),
        &|| repo.append("build/local.json", "more"),
    ];
    edits.into_iter().for_each(|edit| drop(changes(&repo, edit)));
    changes(&repo, || repo.write(".gitignore", "build"));
    repo.probe("watch stop").ok();
    repo.remove(".gitignore");
    repo.probe("watch start").ok();
    repo.probe("watch export").ok().says(&["build/local.json is left out: it was ignored", "copy.txt is left out"]);
    repo.probe("watch stop").ok();
    assert_eq!(stored_with(&repo, SECRET), None);
}

#[test]
fn edits_keep_their_author_across_a_stop_and_their_journal_across_its_deletion() {
    let repo = watched("watch start");
    repo.probe("watch claim ada").ok();
    signal(watcher_id(&repo), Signal::TERM);
    eventually(|| repo.probe("watch status --format json").json()["state"] == "stopped");
    repo.append("src/a.ts", "// by ada");
    repo.probe("watch claim bob").ok();
    repo.probe("watch start").ok();
    assert_eq!(batches(&repo).iter().map(|batch| &batch["author"]).collect::<Vec<_>>(), ["ada"]);

    ["", "-wal", "-shm"].iter().for_each(|ending| repo.remove(&format!(".git/probe/watch/journal.sqlite{ending}")));
    assert_eq!(changes(&repo, || repo.write("logo", [0, 1])), "added logo");
    let replace = || (repo.remove("logo"), repo.write("logo/x.ts", "1")).0;
    changes(&repo, replace);
    repo.probe("watch export").ok().says(&["logo/x.ts is left out: it takes the place"]);
}

#[test]
fn the_watcher_and_its_notes_outlast_git_init() {
    let repo = Sandbox::new("-- a.ts\nexport {};");
    repo.probe("watch start").ok();
    repo.probe("notes add Hm").ok();
    repo.commit();
    assert_eq!(repo.probe("watch status --format json").ok().json()["notes_waiting"], 1);
    assert!(repo.probe("walk --print").ok().stdout().contains("Hm"));
    repo.probe("watch stop").ok();
}

#[test]
fn starts_stops_and_claims_at_once_do_not_trip_each_other() {
    let repo = watched("watch start");
    for (first, second) in
        [("watch stop", "watch claim a"), ("watch claim b", "watch claim c"), ("watch claim d", "watch start")]
    {
        std::thread::scope(|scope| {
            scope.spawn(|| repo.probe(first).ok());
            repo.probe(second).ok()
        });
    }
    repo.probe("watch wait").ok();
}
