//! What the Python and Go indexes share: the artifact, the cache, the shards and the ways to fail.

use protobuf::Message;
use serde_json::json;

use crate::support::{Sandbox, copy, pyrefly};

const PYTHON: &str = "-- a.py\ndef greet_all(): ...\n-- b.py\nfrom a import greet_all\ngreet_all()";
const GO: &str =
    "-- go.mod\nmodule m\n-- a.go\npackage m\nfunc greet_all() {}\n-- b.go\npackage m\nfunc b() { greet_all() }";

/// Puts a script in pyrefly's place that runs `body` when asked to index. `real` runs the real one.
fn stand_in(repo: &Sandbox, body: &str) {
    let real = format!("real() {{ '{}' \"$@\"; }}", pyrefly().display());
    let text = format!("#!/bin/sh\n{real}\n[ \"$1\" = --version ] && real \"$@\" && exit\n{body}\n");
    repo.script(&repo.top.join("bin/pyrefly"), &text);
}

fn paths_not_indexed(repo: &Sandbox, id: &str) -> Vec<String> {
    let left_out = repo.sidecar(id)["data"]["not_indexed"].take();
    left_out.as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_missing_tool_is_unavailable_and_mentions_answer() {
    for (files, id, remedy, place) in
        [(PYTHON, "python-index", "--install-tools", "b.py:2"), (GO, "go-index", "install Go", "b.go:2")]
    {
        let repo = Sandbox::new(files);
        let report = repo.probe(&format!("run --probe {id} --format json")).ok().says(&[remedy]).report();
        assert_eq!(report.of(id)["status"], "unavailable");
        repo.probe(&format!("run --probe {id} --strict")).exits(1);
        let [exact, possible] = repo.places("callers greet_all");
        assert!(exact.is_empty() && possible.contains(place), "{exact} | {possible}");
    }
}

#[test]
fn a_failure_has_its_last_words_and_is_not_cached() {
    let repo = Sandbox::new(PYTHON);
    for (body, code, arguments) in [
        ("echo last words >&2; exit 7", "indexer-failed", ""),
        ("echo last words", "no-index", ""),
        ("echo last words; sleep 600", "timeout", " --set python-index.timeout_seconds=3"),
        ("real \"$@\"; head -c 50 index.scip > cut; mv cut index.scip; echo last words >&2", "no-index", ""),
    ] {
        stand_in(&repo, body);
        repo.probe(&format!("run --probe python-index{arguments}")).exits(1).says(&["last words"]);
        assert_eq!(repo.sidecar("python-index")["diagnostics"][0]["code"], format!("python-index.{code}"), "{body}");
        assert_eq!(repo.staleness("python-index")["kind"], "indexer_error");
    }
    stand_in(&repo, "real \"$@\"");
    assert_eq!(repo.run("--probe python-index --strict").units("python-index"), [2, 0]);
    repo.append(".probe/artifacts/python.scip", "x");
    assert_eq!(repo.staleness("python-index")["kind"], "digest_mismatch");
}

#[test]
fn a_file_that_ends_the_tool_fails_alone_and_others_are_listed() {
    let repo = Sandbox::new(&format!("{PYTHON}\n-- fatal.py\nx = 1"));
    repo.write("big.py", "# padding\n".repeat(120_000));
    repo.write("deep.py", format!("x = {}1{}", "[".repeat(20_000), "]".repeat(20_000)));
    stand_in(&repo, "grep -q fatal files && exit 9\nreal \"$@\"");
    assert_eq!(repo.run("--probe python-index").of("python-index")["status"], "partial");
    assert_eq!(paths_not_indexed(&repo, "python-index"), ["big.py", "deep.py", "fatal.py"]);
    assert_eq!(repo.places("callers greet_all")[0], "b.py:2");
}

fn shards_and_the_artifact(repo: &Sandbox, id: &str, artifact: &str) {
    for shard in [1, 2] {
        let report = repo.run(&format!("--probe {id} --shard {shard}/2 --cache-dir ../{shard}"));
        assert_eq!((report.units(id), &report.of(id)["status"]), ([1, 0], &json!("partial")));
        copy(&repo.top.join(shard.to_string()), &repo.top.join("merged"));
    }
    assert_eq!(repo.run(&format!("--probe {id} --strict --cache-dir ../merged")).units(id), [0, 2]);
    repo.run(&format!("--probe {id} --strict --verify-cache --cache-dir ../merged"));

    let index: scip::types::Index =
        Message::parse_from_bytes(&repo.read(&format!(".probe/artifacts/{artifact}"))).unwrap();
    let [declaring, using] = &index.documents[..] else { panic!("{} documents", index.documents.len()) };
    let symbol = &declaring.symbols.iter().find(|own| own.symbol.contains("greet_all")).unwrap().symbol;
    assert!(using.occurrences.iter().any(|own| own.symbol == *symbol));
    for occurrence in index.documents.iter().flat_map(|document| &document.occurrences) {
        assert!(scip::symbol::parse_symbol(&occurrence.symbol).is_ok(), "{}", occurrence.symbol);
    }
}

#[test]
fn shards_of_python_make_a_valid_artifact() {
    shards_and_the_artifact(&Sandbox::new(PYTHON).with_pyrefly(), "python-index", "python.scip");
}

#[test]
#[ignore = "needs go in PROBE_TEST_PEERS"]
fn shards_of_go_make_a_valid_artifact() {
    shards_and_the_artifact(&Sandbox::new(GO).with_go(), "go-index", "go.scip");
}

#[test]
fn a_first_answer_indexes_the_files_with_the_name_or_an_alias_and_keeps_them() {
    let repo = Sandbox::new(&format!(
        "{PYTHON}\n-- barrel.py\nfrom a import greet_all as hello\n-- c.py\nfrom barrel import hello\nhello()"
    ))
    .with_pyrefly();
    for number in 0..60 {
        repo.write(&format!("other{number}.py"), "def other(): ...\n");
    }
    let first = repo.probe("query callers greet_all --format json").ok().json();
    assert_eq!(repo.places("callers greet_all"), ["b.py:2 c.py:2", ""]);
    assert_eq!(repo.run("--probe python-index --strict").units("python-index"), [60, 4]);
    assert_eq!(first, repo.probe("query callers greet_all --format json").ok().json());
}
