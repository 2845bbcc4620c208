use serde_json::json;

use crate::support::{Ran, Sandbox, eventually, with_each_indexer};

const SMALL: &str = "-- tsconfig.json\n{ \"compilerOptions\": { \"lib\": [\"es5\"] } }\n-- a.ts\nexport const a = 1;";
const SCIP: &str = "run --probe scip-index,index-health --format json";

/// Makes the indexer run a script.
type StandIn = fn(&Sandbox, &str);

/// For each indexer, a sandbox and the way to put a script in its place.
fn with_each_stand_in(files: &str) -> [(Sandbox, StandIn); 2] {
    [(Sandbox::new(files).with_indexer(), Sandbox::stand_in_for_node), (Sandbox::new(files), Sandbox::stand_in)]
}

fn health(repo: &Sandbox) -> serde_json::Value {
    let indices = repo.sidecar("index-health")["data"]["indices"].take();
    indices.as_array().unwrap().iter().find(|index| index["probe"] == "scip-index").unwrap()["reason"]["kind"].clone()
}

#[test]
fn a_missing_tool_is_unavailable_with_the_remedy() {
    let repo = Sandbox::new(SMALL);
    assert_eq!(repo.probe(SCIP).ok().says(&["--install-tools"]).report().of("scip-index")["status"], "unavailable");
    repo.probe(&format!("{SCIP} --strict")).exits(1);

    for repo in with_each_indexer(SMALL) {
        repo.remove("../bin/node");
        assert_eq!(repo.probe(SCIP).ok().says(&["needs node"]).report().of("scip-index")["status"], "unavailable");
    }
}

#[test]
fn a_failure_of_the_native_indexer_has_its_last_words_and_is_not_cached() {
    failures(&Sandbox::new(SMALL).with_indexer(), Sandbox::stand_in_for_node, "no-index");
}

#[test]
fn a_failure_of_scip_typescript_has_its_last_words_and_is_not_cached() {
    failures(&Sandbox::new(SMALL), Sandbox::stand_in, "corrupt-index");
}

/// `truncated` is the code for output that is cut short.
fn failures(repo: &Sandbox, stand_in: StandIn, truncated: &str) {
    for (body, code, arguments) in [
        ("echo last words >&2; exit 7", "indexer-failed", ""),
        ("echo last words", "no-index", ""),
        ("echo last words; sleep 600", "timeout", " --set scip-index.timeout_seconds=3"),
        ("real \"$@\"; head -c 200 \"$output\" > \"$log\"; mv \"$log\" \"$output\"; echo last words", truncated, ""),
        ("echo last words: JavaScript heap out of memory >&2; exit 134", "out-of-memory", ""),
    ] {
        stand_in(repo, body);
        let report = repo.probe(&format!("{SCIP}{arguments}")).exits(1).says(&["last words"]).report();
        assert_eq!(
            [&report.of("scip-index")["status"], &report.of("import-graph")["status"]],
            ["failed", "ok"],
            "{body}"
        );
        assert_eq!(repo.sidecar("scip-index")["diagnostics"][0]["code"], format!("scip-index.{code}"));
        assert_eq!([health(repo), repo.staleness("scip-index")["kind"].take()], ["indexer_error"; 2]);
        assert!(!repo.sidecar("scip-index").to_string().contains("/probe-"), "{body}");
    }

    stand_in(repo, "real \"$@\"");
    repo.write(".probe/artifacts", "a file in the folder's place");
    assert_eq!(
        repo.probe(SCIP).exits(1).says(&["cannot write artifacts/index.scip"]).report().units("scip-index"),
        [1, 0]
    );
    repo.remove(".probe/artifacts");
    assert_eq!((repo.probe(SCIP).ok().report().misses(), health(repo)), (vec!["scip-index"], json!(null)));
    repo.append(".probe/artifacts/index.scip", "x");
    assert_eq!(repo.staleness("scip-index")["kind"], "digest_mismatch");
}

#[test]
fn a_broken_project_fails_alone_and_a_large_file_is_listed() {
    for repo in with_each_indexer(&format!(
        "{SMALL}\n-- broken/tsconfig.json\n{{ oops\n-- broken/b.ts\n-- odd/tsconfig.json\n{{ \"compilerOptions\": {{ \"jsx\": \"odd\" }} }}\n-- odd/c.ts"
    )) {
        repo.write("big.ts", "// padding\n".repeat(100_000));
        for units in [[2, 0], [1, 1]] {
            let report = repo.probe(SCIP).ok().report();
            assert_eq!((report.units("scip-index"), &report.of("scip-index")["status"]), (units, &json!("partial")));
        }
        let data = repo.sidecar("scip-index")["data"].take();
        let left_out = data["not_indexed"].as_array().unwrap();
        assert_eq!(
            left_out.iter().map(|file| &file["path"]).collect::<Vec<_>>(),
            ["big.ts", "broken/b.ts", "odd/c.ts"]
        );
        for (file, words) in left_out.iter().zip(["larger than", "invalid JSON on line", "'--jsx' option"]) {
            assert!(file["reason"].as_str().unwrap().contains(words), "{file}");
        }
        assert_eq!(
            (&data["files_indexed"], &data["indexer_errors"], health(&repo)),
            (&json!(1), &json!(2), json!("indexer_error"))
        );

        repo.remove("broken");
        repo.remove("odd");
        repo.probe(SCIP).ok();
        assert_eq!(health(&repo), "coverage_gap");
    }
}

#[test]
fn out_of_memory_is_retried_once_with_a_larger_heap() {
    for (repo, stand_in) in with_each_stand_in(SMALL) {
        stand_in(&repo, "echo $NODE_OPTIONS >> \"$log\"; real \"$@\"");
        repo.run("--probe scip-index --strict --set scip-index.heap_mib=4");
        assert_eq!(repo.log(), "--max-old-space-size=4\n--max-old-space-size=8192\n");
    }
}

#[test]
fn a_file_edited_during_the_run_does_not_poison_the_cache() {
    for (repo, stand_in) in with_each_stand_in(SMALL) {
        let file = repo.root.join("a.ts");
        let original = repo.read("a.ts");
        stand_in(
            &repo,
            &format!(
                "[ -e \"$log\" ] || echo 'export const edited = 1;' > '{}'; echo ran >> \"$log\"; real \"$@\"",
                file.display()
            ),
        );
        let mentions_edit = || repo.index().documents[0].symbols.iter().any(|symbol| symbol.symbol.contains("edited"));
        repo.run("--probe scip-index");
        assert_eq!(repo.staleness("scip-index")["paths"], json!(["a.ts"]));
        assert!(repo.run("--probe scip-index").misses().contains(&"scip-index") && mentions_edit());
        repo.write("a.ts", original);
        repo.run("--probe scip-index");
        assert!(!mentions_edit());
    }
}

#[test]
fn a_file_that_ends_the_native_indexer_fails_alone() {
    let repo = Sandbox::new(&format!("{SMALL}\n-- b.ts\nexport const b = 2;")).with_indexer();
    repo.stand_in_for_node(
        "[ $4 = 0-0 ] && echo '{\"started\":0}' > \"$output\" && echo last words && exit 9; real \"$@\"",
    );
    assert_eq!(repo.probe(SCIP).ok().says(&["last words"]).report().of("scip-index")["status"], "partial");
    let data = repo.sidecar("scip-index")["data"].take();
    assert_eq!((&data["files_indexed"], &data["not_indexed"][0]["path"]), (&json!(1), &json!("a.ts")));

    repo.stand_in_for_node("real \"$@\"");
    assert_eq!(repo.run("--probe scip-index --strict").units("scip-index"), [1, 1]);
}

#[test]
fn another_version_of_the_compiler_is_refused() {
    let repo = Sandbox::new(SMALL);
    repo.script(&repo.top.join("bin/typescript-native"), "#!/bin/sh\necho Version 5.9.3");
    repo.probe(SCIP).exits(1).says(&["5.9.3", "needs 7.1.2", "--install-tools"]);
}

#[test]
fn a_deeply_nested_file_is_refused_even_as_an_import() {
    let deep = format!("{}1{}", "{ \"b\": ".repeat(400), "}".repeat(400));
    let imports = "import { a } from './deep'; import { b } from './ignored'; import c from './data.json';";
    for repo in with_each_indexer(&format!(
        "{SMALL}\n-- .gitignore\nignored.ts\n-- use.ts\n{imports} export const d = [a, b, c];"
    )) {
        repo.write("deep.ts", format!("export const a = {deep};"));
        repo.write("ignored.ts", format!("export const b = a{};", ".b".repeat(20_000)));
        repo.write("data.json", &deep);
        assert_eq!(repo.probe(SCIP).ok().says(&["nested too deeply"]).report().of("scip-index")["status"], "partial");
        let sidecar = repo.sidecar("scip-index");
        let gaps =
            sidecar["diagnostics"].as_array().unwrap().iter().filter(|gap| gap["code"] == "scip-index.file-too-deep");
        assert_eq!(gaps.map(|gap| &gap["path"]).collect::<Vec<_>>(), ["data.json", "deep.ts", "ignored.ts"]);
        assert_eq!(sidecar["data"]["files_indexed"], 2);
        assert_eq!(sidecar["data"]["not_indexed"][0]["path"], "deep.ts");
    }
}

#[test]
fn the_next_run_removes_the_folders_of_a_killed_one_and_spares_those_of_a_live_one() {
    let repo = Sandbox::new(SMALL).with_indexer();
    let temporary = repo.top.join("tmp");
    std::fs::create_dir(&temporary).unwrap();
    let folders = || std::fs::read_dir(&temporary).unwrap().count();
    let index = |arguments: &str| {
        let mut command = repo.command(&format!("run --probe scip-index --no-cache --out {arguments}"));
        command.env("TMPDIR", &temporary);
        command
    };
    repo.stand_in_for_node("[ -e \"$log\" ] || { echo started > \"$log\"; exec sleep 600; }; real \"$@\"");
    let mut stuck = index("../stuck").spawn().unwrap();
    eventually(|| !repo.log().is_empty());
    let in_use = folders();

    Ran::of(&mut index("../beside")).ok();
    let after_another_run = folders();
    stuck.kill().unwrap();
    stuck.wait().unwrap();
    assert!(in_use > 0);
    assert_eq!([after_another_run, folders()], [in_use; 2]);

    Ran::of(&mut index("../after")).ok();
    assert_eq!(folders(), 0);
}
