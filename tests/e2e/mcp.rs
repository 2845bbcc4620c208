use serde_json::{Value, json};

use crate::npm_tools;
use crate::support::{PROBE, Ran, Sandbox};

/// Runs the steps through the official client, and returns the tools and each call's result.
pub(crate) fn session(repo: &Sandbox, steps: &Value) -> Value {
    let mut client = npm_tools::node("mcp.js");
    client.arg(PROBE).arg(steps.to_string());
    Ran::of(client.current_dir(&repo.root).env("HOME", &repo.top)).ok().json()
}

#[test]
fn every_tool_answers_from_fresh_slices_within_bounds() {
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
        (json!({ "tool": "status", "probes": ["import-graph"] }), "/indices/0/freshness", json!("fresh")),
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
