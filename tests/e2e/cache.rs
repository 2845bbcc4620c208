use std::fs;
use std::time::Duration;

use crate::support::{Ran, Sandbox, copy, files_under};

pub(crate) const FILES: &str = "-- a.ts\nimport './b';\n-- b/index.ts\nexport const b = 1;\n-- c.ts\n-- notes.md";
const GRAPH: &str = "--probe import-graph";

#[test]
fn each_miss_names_its_cause() {
    let repo = Sandbox::new(FILES);
    let reason = || repo.run(GRAPH).of("import-graph")["miss_reason"].as_str().unwrap_or("hit").to_owned();
    // Old enough for the stat memo to vouch for them.
    std::thread::sleep(Duration::from_millis(2100));
    assert_eq!([reason(), reason()], ["nothing is cached yet", "hit"]);

    let modified = repo.root.join("a.ts").metadata().unwrap().modified().unwrap();
    repo.write("a.ts", "import './c';\n");
    fs::File::options().write(true).open(repo.root.join("a.ts")).unwrap().set_modified(modified).unwrap();
    let report = repo.run(GRAPH);
    assert_eq!(
        (&report.of("import-graph")["miss_reason"], report.units("import-graph")),
        (&"a.ts changed".into(), [1, 2])
    );

    repo.write("a.ts", "import './b';\n");
    repo.write("notes.md", "edited");
    repo.write("b/picture.png", "");
    assert_eq!(reason(), "hit");
    repo.write("b.ts", "");
    assert_eq!(reason(), "b.ts was added");
    assert_eq!(repo.sidecar("import-graph")["data"]["files"][0]["imports"][0]["target"], "b.ts");

    repo.write("c.ts", "import './look.css'");
    reason();
    repo.write("look.css", "");
    assert_eq!(reason(), "look.css was added");
    repo.remove("c.ts");
    assert_eq!(reason(), "c.ts was removed");
    repo.write("probe.toml", "probes.import-graph.full_parse = true");
    assert_eq!(reason(), "the setting probes.import-graph.full_parse changed");
}

#[test]
fn a_few_branches_keep_hitting() {
    let repo = Sandbox::new(FILES);
    repo.commit();
    for branch in ["one", "two", "three"] {
        repo.git(&["checkout", "-q", "-b", branch]);
        repo.write(if branch == "two" { "new.ts" } else { "c.ts" }, format!("import '{branch}'"));
        repo.commit();
        repo.run("--probe exports");
    }
    for branch in ["one", "three", "two", "one"] {
        repo.git(&["checkout", "-q", branch]);
        assert_eq!(repo.run("--probe exports").misses(), [""; 0], "{branch}");
    }
}

#[test]
fn a_cache_that_git_tracks_is_not_read() {
    let repo = Sandbox::new(FILES);
    repo.run(GRAPH);
    repo.git(&["init", "-q"]);
    repo.git(&["add", "-f", ".probe"]);
    assert_eq!(repo.staleness("import-graph")["kind"], "digest_mismatch");
    assert_eq!(
        repo.probe("run --probe import-graph --format json").ok().says(&["git tracks"]).report().of("import-graph")["cache"],
        "off"
    );
    repo.probe("cache clear").exits(2).says(&["git tracks"]);
}

#[test]
fn with_a_signing_key_other_entries_are_misses() {
    let repo = Sandbox::new(FILES);
    let run = |key: &str| {
        Ran::of(repo.command("run --probe import-graph --format json").env("PROBE_CACHE_SIGNING_KEY", key))
            .ok()
            .report()
    };
    let units = ["", "secret", "secret", "other"].map(|key| run(key).units("import-graph"));
    assert_eq!(units, [[3, 0], [3, 0], [0, 3], [3, 0]]);
}

#[test]
fn maintenance_touches_only_what_the_cache_wrote() {
    let repo = Sandbox::new(FILES);
    let cache =
        |command: &str| Ran::of(repo.command(&format!("{command} --format json")).env("PROBE_CACHE_DIR", "../shared"));
    let theirs = ["mine.txt", "probe-v1/notes", "probe-v1/objects/photo.jpg"].map(|name| format!("../shared/{name}"));
    theirs.iter().for_each(|file| repo.write(file, "keep"));
    let run_on = |text: &str| {
        repo.write("c.ts", text);
        cache("run --probe import-graph").ok().report().misses().len()
    };
    assert_eq!(["// 1", "// 2", "// 3", "// 1"].map(run_on), [1, 1, 1, 0]);

    // As a restore does, this gives every file the same new time.
    let shared = repo.top.join("shared");
    fs::rename(&shared, repo.top.join("saved")).unwrap();
    copy(&repo.top.join("saved"), &shared);
    let size = cache("cache stats").ok().json()["bytes"].as_u64().unwrap();
    cache(&format!("cache gc --max-size {}", size * 3 / 4)).ok();
    assert!(cache("cache stats").json()["bytes"].as_u64().unwrap() <= size * 3 / 4);
    assert_eq!(["// 1", "// 2"].map(run_on), [0, 1]);

    let object = files_under(&shared.join("probe-v1/facts")).remove(0);
    fs::write(object, "damaged").unwrap();
    assert_eq!(cache("cache verify").exits(1).json()["damaged"].as_array().unwrap().len(), 1);
    cache("cache gc").ok();
    cache("cache verify").ok();
    cache("cache clear").ok();
    assert_eq!(files_under(&shared).len(), theirs.len());
}

#[test]
fn pruning_keeps_what_the_next_commit_needs_and_no_history() {
    let repo = Sandbox::new(FILES);
    let size = || repo.probe("cache stats --format json").json()["bytes"].as_u64().unwrap();
    let commit = |number: usize| {
        for file in 0..10 {
            repo.write(&format!("many/{file}.ts"), format!("import 'p{number}'; export const v{file}x{number} = 1;"));
        }
        repo.run("--probe exports");
        repo.probe("cache prune").ok();
    };
    (0..2).for_each(commit);
    let early = size();
    (2..8).for_each(commit);
    assert!(size() < early * 11 / 10, "{} against {early}", size());

    repo.commit();
    let clone = repo.fresh_clone();
    copy(&repo.root.join(".probe/cache"), &clone.root.join(".probe/cache"));
    assert_eq!(clone.run("--probe exports").misses(), [""; 0]);
    clone.write("c.ts", "import './a';");
    assert_eq!(clone.run("--probe exports").units("import-graph"), [1, 12]);
}

#[test]
fn a_large_result_is_joined_again_and_not_stored() {
    const EXPORTS: &str = "--probe exports";
    let repo = Sandbox::new("");
    // Names that follow a pattern would compress to nearly nothing.
    let scrambled = |number: u64| number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    for file in 0..200 {
        let names: String =
            (0..60).map(|name| format!("export const name{} = 0;\n", scrambled(file * 60 + name))).collect();
        repo.write(&format!("file-{file}.ts"), names);
    }
    repo.commit();
    repo.run(EXPORTS);
    let size = || repo.probe("cache stats --format json").json()["bytes"].as_u64().unwrap();
    let cold = size();
    repo.append("file-0.ts", "export const added = 0;\n");
    repo.run(EXPORTS);
    assert!(size() - cold < cold / 5, "{} after {cold}", size());

    repo.commit();
    let clone = repo.fresh_clone();
    copy(&repo.root.join(".probe/cache"), &clone.root.join(".probe/cache"));
    assert_eq!(clone.run(EXPORTS).misses(), [""; 0]);
    assert_eq!(clone.outputs(".probe"), repo.outputs(".probe"));
}

#[test]
fn the_size_cap_applies_after_each_run() {
    let repo = Sandbox::new(FILES);
    for edit in 0..4 {
        repo.write("c.ts", format!("// {edit}"));
        Ran::of(repo.command("run --probe import-graph").env("PROBE_CACHE_MAX_SIZE", "1")).ok();
    }
    assert_eq!(repo.probe("cache stats --format json").json()["results"], 1);
    assert_eq!(repo.run(GRAPH).misses(), [""; 0]);
}
