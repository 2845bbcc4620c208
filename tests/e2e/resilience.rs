//! Whatever happens to one run or to its cache, the next run is right.

use std::fs;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::{PROBE, Ran, Sandbox, files_under};

const PROBES: &str = "--layer a --probe exports,import-cycles,package-graph,reflection,generated-code,ts-projects";

#[track_caller]
fn assert_warm_equals_cold(repo: &Sandbox, probes: &str) {
    repo.run(probes);
    repo.run(&format!("{probes} --no-cache --out ../cold"));
    assert_eq!(repo.outputs(".probe"), repo.outputs("../cold"));
}

#[test]
fn any_file_truncated_altered_or_deleted() {
    let repo = Sandbox::new(crate::cache::FILES);
    repo.run("--probe exports");
    let expected = repo.outputs(".probe");
    for file in files_under(&repo.root.join(".probe")) {
        for damage in ["truncate", "alter", "delete"] {
            // A run may have merged it into another.
            let Ok(mut bytes) = fs::read(&file) else { continue };
            let middle = bytes.len() / 2;
            match damage {
                "truncate" => fs::write(&file, &bytes[..middle]).unwrap(),
                "alter" => {
                    bytes.get_mut(middle).into_iter().for_each(|byte| *byte ^= 1);
                    fs::write(&file, bytes).unwrap();
                }
                _ => fs::remove_file(&file).unwrap(),
            }
            // Each level of the cache is read only when the one above cannot answer.
            let above = if file.to_string_lossy().contains("/facts/") {
                ".probe/cache/probe-v1/results"
            } else {
                ".probe/slices/exports.json"
            };
            let _ = fs::remove_dir_all(repo.root.join(above)).or_else(|_| fs::remove_file(repo.root.join(above)));
            repo.run("--probe exports");
            assert_eq!(repo.outputs(".probe"), expected, "{damage} {}", file.display());
        }
    }
    assert_eq!(repo.run("--probe exports").misses(), [""; 0]);
}

#[test]
fn eight_runs_at_once() {
    let repo = Sandbox::example();
    let start =
        |_| repo.command(&format!("run {PROBES}")).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    for child in (0..8).map(start).collect::<Vec<_>>() {
        assert_eq!(Ran(child.wait_with_output().unwrap()).ok().stderr(), "");
    }
    assert_eq!(repo.run(PROBES).misses(), [""; 0]);
    repo.probe("cache verify").ok();
    assert_warm_equals_cold(&repo, PROBES);
}

#[test]
fn killed_at_any_point() {
    let repo = Sandbox::example();
    for step in 0..16 {
        repo.append("packages/money/src/money.ts", &format!("export const added{step} = 1;\n"));
        let mut child = repo.command(&format!("run {PROBES}")).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(step * step));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_warm_equals_cold(&repo, PROBES);
    }
}

/// A limit on the size of files makes writes fail part-way, as a full disk does.
#[test]
fn a_full_disk() {
    let repo = Sandbox::example();
    for blocks in [0, 1, 4, 8] {
        repo.append("packages/money/src/money.ts", "// edited\n");
        let mut limited = Command::new("/bin/sh");
        limited.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" \"$@\""), PROBE]);
        Ran::of(&mut repo.isolate(limited, &format!("run {PROBES}"))).exits(2).says(&["cannot write", "make room"]);
        assert_warm_equals_cold(&repo, PROBES);
    }
    // A cache that cannot be written costs one warning.
    let ran =
        repo.probe(&format!("run {PROBES} --cache-dir package.json/cache")).ok().says(&["cannot write to the cache"]);
    assert_eq!(ran.stderr().lines().count(), 1);
}

#[test]
fn init_on_a_full_disk_leaves_nothing_behind() {
    let repo = Sandbox::new("-- a.ts");
    let mut limited = Command::new("/bin/sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" \"$@\"", PROBE]);
    Ran::of(&mut repo.isolate(limited, "init")).exits(2).says(&["cannot write"]);
    assert!(!repo.root.join("probe.toml").exists());
    repo.probe("init").ok();
}

#[test]
fn clearing_the_cache_beside_other_commands() {
    let repo = Sandbox::example();
    let is_done = AtomicBool::new(false);
    repo.commit();
    repo.append("packages/money/src/money.ts", "import './gone';\n");
    let commands = ["check --base HEAD", "diff HEAD", "affected --tests --through-barrels", "query cycles"];
    let outcome = |command: &str| {
        let ran = repo.probe(command);
        (ran.0.status.code(), ran.stdout())
    };
    let expected = commands.map(outcome);
    let outcomes = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                repo.probe("cache clear");
            }
        });
        let outcomes: Vec<_> = (0..6).map(|_| commands.map(outcome)).collect();
        is_done.store(true, Ordering::Relaxed);
        outcomes
    });
    assert_eq!(outcomes, vec![expected; 6]);
}

const PATHS: &[&str] = &[
    "a.ts",
    "a.js",
    "a.d.ts",
    "a/index.ts",
    "b.tsx",
    "b.json",
    "gen/c.ts",
    "p/src/index.ts",
    "p/dist/index.js",
    "p/a.test.ts",
];
const SOURCES: &[&str] = &[
    "",
    "import './a'; export * from './b'",
    "export { x } from '@/a'; import 'p'",
    "export const x = require('./gen/c')",
    "import.meta.glob('./**/*.json'); import '../a.js'",
    "// @generated\nexport type T = typeof import('left-pad'); process.env.A",
];
const INSERTIONS: &[&str] = &["\n", "  ", "/* é */", "\n// probe-ignore\n", "let v;\n"];
const ANCHORS: &[&str] = &["", "import", "export", "'"];
const CONFIGS: &[(&str, &str)] = &[
    ("tsconfig.json", r#"{ "compilerOptions": { "paths": { "@/*": ["./*"] } } }"#),
    ("tsconfig.json", r#"{ "extends": "./base", "include": ["p"] }"#),
    ("tsconfig.json", "{ broken"),
    ("base.json", r#"{ "compilerOptions": { "baseUrl": "gen", "paths": { "@/a": ["c"] } } }"#),
    ("package.json", r#"{ "workspaces": ["p"], "dependencies": { "left-pad": "1" } }"#),
    ("p/package.json", r#"{ "name": "p", "main": "dist/index.js" }"#),
    ("p/package.json", "<<<<<<< HEAD"),
    ("p/tsconfig.json", r#"{ "extends": "../base", "compilerOptions": { "outDir": "dist", "rootDir": "src" } }"#),
    ("vite.config.js", "export default { alias: { '@': './p' } }"),
    (".gitignore", "gen/\ndist"),
    (".gitignore", "*.js"),
    ("probe.toml", "exclude = ['a']"),
    ("probe.toml", "exclude = ['p/*.ts']"),
    ("probe.toml", "max_file_bytes = 60"),
];

#[derive(Debug, Clone)]
enum Change {
    Write(&'static str, &'static str),
    Rename(&'static str, &'static str),
    Delete(&'static str),
    /// Puts the second text before the first occurrence of the third.
    Insert(&'static str, &'static str, &'static str),
}

fn change() -> impl Strategy<Value = Change> {
    prop_oneof![
        4 => (select(PATHS), select(SOURCES)).prop_map(|(path, text)| Change::Write(path, text)),
        3 => select(CONFIGS).prop_map(|(path, text)| Change::Write(path, text)),
        1 => (select(PATHS), select(PATHS)).prop_map(|(from, to)| Change::Rename(from, to)),
        3 => (select(PATHS), select(INSERTIONS), select(ANCHORS))
            .prop_map(|(path, text, anchor)| Change::Insert(path, text, anchor)),
        1 => select(PATHS).prop_map(Change::Delete),
        1 => select(CONFIGS).prop_map(|(path, _)| Change::Delete(path)),
    ]
}

fn apply(repo: &Sandbox, change: &Change) {
    match change {
        Change::Write(path, text) => repo.write(path, text),
        Change::Rename(from, to) => _ = fs::rename(repo.root.join(from), repo.root.join(to)),
        Change::Insert(path, text, anchor) => {
            if let Ok(old) = fs::read_to_string(repo.root.join(path)) {
                repo.write(path, old.replacen(anchor, &format!("{text}{anchor}"), 1));
            }
        }
        Change::Delete(path) => _ = fs::remove_file(repo.root.join(path)),
    }
}

/// `PROBE_TEST_SEQUENCES=2000` is the long mode.
fn sequences() -> u32 {
    std::env::var("PROBE_TEST_SEQUENCES").map_or(24, |count| count.parse().unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: sequences(), rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 40, ..ProptestConfig::default() })]

    #[test]
    fn after_any_changes_warm_equals_cold(
        start in prop::collection::vec(change(), 0..25),
        changes in prop::collection::vec(change(), 8),
    ) {
        let repo = Sandbox::new("-- main.ts\nimport './a'; import '@/a'; import 'p'; import './b.json'; import './gen/c'");
        start.iter().for_each(|change| apply(&repo, change));
        repo.run(PROBES);
        for change in &changes {
            apply(&repo, change);
            assert_warm_equals_cold(&repo, PROBES);
        }
    }
}
