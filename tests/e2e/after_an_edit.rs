//! An edit costs what it changes: work that it does not reach is not done again.

use serde_json::json;

use crate::mcp::session;
use crate::support::Sandbox;

const FILES: &str = "
    -- package.json
    { \"name\": \"app\", \"main\": \"src/a.ts\" }
    -- src/a.ts
    import { b } from './b';
    import './gone';
    export function a() { return b(); }
    -- src/b.ts
    import { a } from './a';
    export function b() { return a(); }
    export const unused = 1;
    -- app/__init__.py
    -- app/one.py
    from app import two
    def run(): return two.run()
    -- app/two.py
    import app.one
    def run(): return 1
    -- go.mod
    module example.com/m
    -- main.go
    package main
    import \"example.com/m/gone\"
    func main() { gone.Run(1) }";

/// The ids of the probes and passes that the last command ran.
fn computed(repo: &Sandbox) -> Vec<String> {
    let ran = repo.last_run().0.into_iter().filter(|probe| probe["cache"] == "miss" && probe["carried_over"] != true);
    ran.map(|probe| probe["id"].as_str().unwrap().to_owned()).collect()
}

fn replace(repo: &Sandbox, file: &str, old: &str, new: &str) {
    repo.write(file, String::from_utf8(repo.read(file)).unwrap().replacen(old, new, 1));
}

#[test]
fn an_edit_that_leaves_imports_and_exports_alone_reruns_no_resolver_and_no_graph_algorithm() {
    let edits = [
        ("src/b.ts", "return a();", "const result = a();\n  return result;"),
        ("src/b.ts", "import", "// A comment.\n\n  import"),
        ("src/a.ts", "import", "\n\nimport"),
        ("app/two.py", "return 1", "return 2"),
        ("app/one.py", "from", "# A comment.\nfrom"),
        ("main.go", "Run(1)", "Run(2)"),
        ("main.go", "package", "// A comment.\n\npackage"),
    ];
    for command in ["check", "query unused", "query cycles"] {
        let repo = Sandbox::new(FILES);
        let answer = |options: &str| repo.probe(&format!("{command} --format json{options}")).json();
        answer("");
        for (file, old, new) in edits {
            replace(&repo, file, old, new);
            let warm = answer("");
            // That pass only looks the file's names up.
            let again = Vec::from_iter(computed(&repo).into_iter().filter(|id| id != "lone-declarations"));
            assert_eq!(again, [""; 0], "{command} after `{new}` in {file}");
            let _ = std::fs::remove_dir_all(repo.top.join("cold"));
            assert_eq!(warm, answer(" --out ../cold --cache-dir ../cold/cache"), "{command} after `{new}` in {file}");
        }
    }
}

#[test]
fn a_new_import_reruns_only_its_own_language() {
    let repo = Sandbox::new(FILES);
    repo.probe("check");
    replace(&repo, "src/b.ts", "import", "import './c';\nimport");
    repo.probe("check");
    let ran = computed(&repo);
    assert!(ran.iter().any(|id| id == "import-graph"), "{ran:?}");
    assert!(!ran.iter().any(|id| id == "python-imports" || id == "go-imports"), "{ran:?}");
}

#[test]
fn a_comment_that_silences_a_finding_is_not_taken_for_a_move() {
    let repo = Sandbox::new(FILES);
    let broken = || repo.probe("check --rule unresolved-import --format json").json()["total"].take();
    assert_eq!(broken(), 2);
    replace(&repo, "src/a.ts", "import './gone", "// probe-ignore unresolved-import\nimport './gone");
    assert_eq!(broken(), 1);
}

#[test]
fn a_server_that_keeps_its_snapshot_sees_every_kind_of_change() {
    let repo = Sandbox::new("-- a.ts\n-- b.ts\nimport './a';\n-- deep/c.ts\nimport './x';");
    repo.commit();
    // Until git's index is this old, no snapshot is kept.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    let changes = [
        ("deep/c.ts", "import '../a'", 2),
        ("deep/new.ts", "import '../a'", 3),
        ("b.ts", "import './x';\n", 2),
        (".git/info/exclude", "new.ts", 1),
        ("probe.toml", "exclude = ['deep']", 0),
    ];
    let ask = json!({ "tool": "importers", "file": "a.ts" });
    let mut steps = Vec::new();
    for (file, text, _) in changes {
        steps.extend([ask.clone(), ask.clone(), ask.clone(), json!({ "write": file, "text": text }), ask.clone()]);
    }
    let seen = session(&repo, &steps.into());
    let after_each = seen["results"].as_array().unwrap().iter().skip(3).step_by(4);
    let totals: Vec<_> = after_each.map(|result| result["structuredContent"]["total"].clone()).collect();
    assert_eq!(totals, changes.map(|(.., total)| total));
}
