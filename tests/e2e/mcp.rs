use serde_json::{Value, json};

use crate::npm_tools;
use crate::support::{PROBE, Ran, Sandbox};

/// Runs the steps through the official client, and returns the tools and each call's result.
pub(crate) fn session(repo: &Sandbox, steps: &Value) -> Value {
    let mut client = npm_tools::node("mcp.js");
    client.arg(PROBE).arg(steps.to_string()).arg(repo.top.join("bin"));
    Ran::of(client.current_dir(&repo.root).env("HOME", &repo.top)).ok().json()
}

#[test]
fn every_tool_answers_from_the_present_files_within_bounds() {
    let repo = Sandbox::new("-- a.ts\nexport const a = 1;\n-- a.test.ts\nimport { a } from './a'; import 'fs';");
    (0..600).for_each(|number| repo.write(&format!("many/{number}.ts"), "import '../popular';"));
    repo.write("popular.ts", "");
    let calls = [
        (json!({ "tool": "importers", "file": "a.ts" }), "/total", json!(1)),
        (json!({ "write": "b.ts", "text": "import './a.test'; import './b'; import './gone';" }), "", json!(null)),
        (json!({ "tool": "importers", "file": "a.ts", "depth": "all" }), "/importers/1/path", json!("b.ts")),
        (json!({ "tool": "importers", "file": "popular.ts" }), "/importers/100", json!(null)),
        (json!({ "tool": "importers", "file": "popular.ts", "limit": 100000 }), "/truncated", json!(true)),
        (json!({ "tool": "imports", "file": repo.root.join("a.test.ts") }), "/imports/0/target", json!("a.ts")),
        (json!({ "tool": "why", "from": "b.ts", "to": "a.ts" }), "/chain/1/path", json!("a.test.ts")),
        (json!({ "tool": "cycles" }), "/cycles/0/files", json!(["b.ts"])),
        (json!({ "tool": "consumers", "package": "fs" }), "/consumers/0/path", json!("a.test.ts")),
        (json!({ "tool": "def", "symbol": "a", "no_scip": true }), "/locations/0/column", json!(14)),
        (json!({ "tool": "refs", "symbol": "a.ts:1:14", "no_scip": true }), "/locations/0/path", json!("a.test.ts")),
        (json!({ "tool": "affected", "files": ["a.ts"], "select": "tests" }), "/tests", json!(["a.test.ts"])),
        (json!({ "tool": "check" }), "/errors", json!(2)),
        (json!({ "tool": "status", "probes": ["import-graph"] }), "/indices/0/reason/kind", json!("missing")),
    ];
    let wrong = [json!({ "tool": "imports", "file": "popula.ts" }), json!({ "tool": "imports", "path": "a.ts" })];
    let seen = session(&repo, &calls.iter().map(|(call, ..)| call).chain(&wrong).cloned().collect());

    let mut results = seen["results"].as_array().unwrap().iter();
    for ((call, pointer, expected), result) in
        calls.iter().filter(|(call, ..)| call["tool"].is_string()).zip(&mut results)
    {
        assert_eq!(result["structuredContent"].pointer(pointer).unwrap_or(&Value::Null), expected, "{call}: {result}");
        assert!(result["content"][0]["text"].as_str().unwrap().len() <= 48 << 10);
    }
    for (result, cause) in results.zip(["did you mean popular.ts?", "unknown field `path`"]) {
        assert!(
            result["isError"] == true && result["content"][0]["text"].as_str().unwrap().contains(cause),
            "{result}"
        );
    }
    assert_eq!(seen["tools"][0]["inputSchema"]["required"], json!(["file"]));
}

#[test]
fn the_tools_that_orient_answer_and_a_preview_writes_nothing() {
    let repo = Sandbox::new(crate::context::SHOP).with_indexer();
    repo.commit();
    repo.git(&["mv", "src/tax/rate.ts", "src/tax/rates.ts"]);
    let preview = json!([{ "tool": "fix", "files": ["src/cart.ts"] }, { "tool": "diff", "base": "HEAD" }]);
    let seen = session(&repo, &preview)["results"].take();
    let option = &seen[0]["structuredContent"]["findings"][0]["options"][0];
    assert!(option["safe"] == true && option["preview"].as_str().unwrap().contains("./tax/rates"), "{seen}");
    assert_eq!(seen[1]["structuredContent"]["files"][0]["from"], "src/tax/rate.ts");
    assert_eq!(repo.git(&["status", "--short"]).lines().count(), 1);
    assert!(!repo.root.join(".git/probe/fix").exists());

    repo.git(&["reset", "-q", "--hard"]);
    let calls = [
        (json!({ "tool": "context", "paths": ["src/cart.ts"], "json": true }), "/sections/0/id", "outline"),
        (json!({ "tool": "outline", "file": "src/cart.ts" }), "/declarations/1/name", "Cart.total"),
        (json!({ "tool": "outline", "file": "src/cart.ts", "from_line": 4 }), "/declarations/0/name", "Cart.clear"),
        (json!({ "tool": "search", "text": "add tax" }), "/matches/0/path", "src/tax/rate.ts"),
        (json!({ "tool": "callers", "symbol": "addTax", "depth": 2 }), "/calls/1/caller", "test(\"total\")"),
        (json!({ "tool": "callees", "symbol": "Cart.total" }), "/calls/0/definition/path", "src/tax/rate.ts"),
        (json!({ "tool": "owners", "files": ["src/tax"] }), "/files/0/owners/0", "@shop/finance"),
        (json!({ "tool": "affected", "files": ["src/cart.ts"], "select": "owners" }), "/owners/0", "@shop/all"),
        (json!({ "tool": "unused", "select": "exports" }), "/exports/0/name", "round"),
    ];
    let seen =
        session(&repo, &calls.iter().map(|(call, ..)| call.clone()).chain([json!({ "tool": "context" })]).collect());
    for ((call, pointer, expected), result) in calls.iter().zip(seen["results"].as_array().unwrap()) {
        assert_eq!(result["structuredContent"].pointer(pointer), Some(&json!(expected)), "{call}: {result}");
    }
    assert_eq!(seen["results"][calls.len()]["content"][0]["text"], repo.probe("context").stdout());
    assert!(seen["instructions"].as_str().unwrap().contains("`callers`"));
}

#[test]
fn answers_are_compact_by_default_and_keep_their_fields() {
    let repo = Sandbox::new("");
    for number in 0..200 {
        repo.write(
            &format!("src/features/ring/part{number}.ts"),
            format!("import './part{}'; import './gone';", (number + 1) % 200),
        );
    }
    let calls = json!([{ "tool": "check" }, { "tool": "cycles" }, { "tool": "cycles", "limit": 200 }]);
    let seen = session(&repo, &calls)["results"].take();
    let [check, cycles, whole] = [0, 1, 2].map(|index| &seen[index]["structuredContent"]);
    for answer in [check, cycles] {
        assert!(answer.to_string().len() <= 8 << 10 && answer["truncated"] == true, "{answer}");
    }
    assert_eq!(check["by_rule"], json!({ "import-cycle": 1, "unresolved-import": 200 }));
    let cycle = check["findings"].as_array().unwrap().iter().find(|finding| finding["rule"] == "import-cycle").unwrap();
    assert!(cycle["fingerprint"].is_string() && cycle["edges"][0]["from"].is_string());
    assert_eq!(
        (&cycles["cycles"][0]["size"], whole["cycles"][0]["files"].as_array().unwrap().len()),
        (&json!(200), 200)
    );
}

#[test]
fn a_slow_call_reports_progress_blocks_no_other_and_can_be_cancelled() {
    let repo = Sandbox::new("-- a.ts\nexport function a() {}\n-- b.ts\nimport { a } from './a'; a();").with_indexer();
    repo.stand_in_for_node(r#"[ -e "$log" ] || { echo $$ > "$log"; exec sleep 600; }; real "$@""#);
    let steps = json!([
        { "tool": "callers", "symbol": "a", "until": repo.top.join("log") },
        { "tool": "importers", "file": "a.ts" },
        { "cancel": true },
        // It has to wait for its turn, which only comes once the first indexer is ended.
        { "tool": "callers", "symbol": "a" },
    ]);
    let seen = session(&repo, &steps);
    assert_eq!(seen["results"][0]["structuredContent"]["total"], 1);
    assert_eq!(seen["results"][1]["structuredContent"]["calls"][0]["path"], "b.ts", "{seen}");
    let progress = seen["progress"].as_array().unwrap();
    assert!(progress.iter().any(|update| update["message"].as_str().unwrap().contains("scip-index")), "{progress:?}");
    assert!(progress.is_sorted_by(|earlier, later| earlier["progress"].as_f64() < later["progress"].as_f64()));
}
