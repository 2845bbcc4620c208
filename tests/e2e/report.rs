//! Writes reports of several repositories, which the tests in tests/tools/report then use in a browser.

use std::fs;
use std::path::PathBuf;

use crate::npm_tools;
use crate::pictures::HOSTILE;
use crate::support::{Ran, Sandbox};

/// `web` imports `server` directly, and by a detour through the configs of `web` and the root.
const WORKSPACE: &str = r#"-- package.json
{ "name": "root", "private": true, "workspaces": ["packages/*", "examples/*"] }
-- .github/CODEOWNERS
/packages/ @acme/core
/packages/web/ @acme/web
-- vitest.config.js
import "./packages/server/index.js";
-- packages/server/package.json
{ "name": "server", "private": true, "main": "index.js", "dependencies": { "idle": "1" } }
-- packages/server/index.js
import { used } from "./loop.js";
-- packages/server/loop.js
import "./index.js";
export const used = 1;
export const spare = 2;
-- packages/server/orphan.js
export {};
-- packages/client/package.json
{ "name": "client", "main": "index.js", "dependencies": { "server": "*" } }
-- packages/client/index.js
import "server";
-- packages/web/package.json
{ "name": "web", "main": "index.js", "dependencies": { "client": "*", "server": "*" } }
-- packages/web/index.js
import "client";
import "server";
import "../server/loop.js";
-- packages/web/vitest.config.js
import "../../vitest.config.js";
-- packages/app/package.json
{ "name": "app", "main": "index.js", "dependencies": { "web": "*" } }
-- packages/app/index.js
import "web";
-- packages/app/index.test.js
import "../server/index.js";
-- examples/demo/package.json
{ "name": "demo", "main": "index.js", "dependencies": { "client": "*" } }
-- examples/demo/index.js
import "client";
"#;

/// One import of a folder with two members.
const GO: &str = r#"-- go.mod
module shop
-- cart/cart.go
package cart
import _ "shop/tax"
-- tax/rate.go
package tax
-- tax/round.go
package tax
"#;

fn workspace() -> Sandbox {
    let repo = Sandbox::new(WORKSPACE);
    repo.write(HOSTILE, "import './<b id=x>'; import '../../packages/server/index.js';");
    repo.commit();
    repo.append("packages/app/index.js", "// Not committed.");
    repo
}

/// Each of 100 packages imports the first three once, and the last imports the first 12 times.
fn large() -> Sandbox {
    let repo = Sandbox::new("-- package.json\n{ \"workspaces\": [\"*\"] }");
    for number in 0..100 {
        let targets = (0..number.min(3)).chain(if number == 99 { vec![0; 11] } else { Vec::new() });
        let imports: Vec<String> = targets.map(|target| format!("import '../p{target}/index.js';")).collect();
        repo.write(&format!("p{number}/index.js"), imports.join("\n"));
        repo.write(&format!("p{number}/package.json"), format!(r#"{{ "name": "@large/part-{number}" }}"#));
    }
    repo
}

/// One index is out of date, and others lack a file.
fn stale() -> Sandbox {
    let repo = Sandbox::new("-- a.js\n-- probe.toml\nmax_file_bytes = 60");
    repo.probe("run --probe languages").ok();
    repo.write("big.js", "1;\n".repeat(100));
    repo
}

fn failed() -> Sandbox {
    let repo = Sandbox::new("-- probe.toml\nprobes.import-graph.timeout_seconds = 0.000001");
    (0..300).for_each(|number| repo.write(&format!("{number}.js"), format!("import './{number}';")));
    repo
}

fn chromium() -> Option<PathBuf> {
    let search_path = std::env::var_os("PATH").unwrap();
    std::env::split_paths(&search_path)
        .flat_map(|folder| ["chromium", "chromium-browser", "google-chrome"].map(|name| folder.join(name)))
        .find(|program| program.exists())
}

#[test]
#[ignore = "needs Chromium"]
fn the_report_works_in_a_browser() {
    let chromium = chromium().expect("this test needs chromium on PATH");
    let reports = tempfile::tempdir().unwrap();
    for (name, repo, exit_code) in [
        ("workspace", workspace(), 0),
        ("go", Sandbox::new(GO), 0),
        ("large", large(), 0),
        ("stale", stale(), 0),
        ("failed", failed(), 1),
        ("empty", Sandbox::new("-- notes.txt"), 0),
    ] {
        repo.probe("report").exits(exit_code);
        fs::write(reports.path().join(format!("{name}.html")), repo.read(".probe/report.html")).unwrap();
    }
    Ran::of(npm_tools::node("report.js").arg(chromium).arg(reports.path())).ok();
}
