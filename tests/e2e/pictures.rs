use serde_json::json;

use crate::npm_tools;
use crate::support::{Ran, Sandbox};

const HOSTILE: &str = "scripts/<img src=x onerror=alert(1)>\"&\\</script>#.js";

#[test]
fn the_graph_collapses_focuses_and_keeps_names_as_text() {
    let repo = Sandbox::example();
    let links = |arguments: &str| {
        let picture = repo.probe(&format!("graph --format json {arguments}")).ok().json();
        picture["edges"]
            .as_array()
            .unwrap()
            .iter()
            .map(|link| format!("{}>{}", link["from"], link["to"]).replace('"', ""))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        links("--collapse packages"),
        ["apps/shop>packages/cart", "apps/shop>packages/money", "packages/cart>packages/money"]
    );
    assert_eq!(links("--folder-depth 1"), ["apps>packages"]);
    assert_eq!(
        links("--focus packages/cart/src/index.test.ts"),
        ["packages/cart/src/index.test.ts>packages/cart/src/index.ts"]
    );

    repo.write(HOSTILE, "");
    assert!(
        repo.probe("graph").ok().stdout().contains(r#""scripts/<img src=x onerror=alert(1)>\"&amp;\\</script>#.js""#)
    );
    let mermaid = repo.probe("graph --format mermaid").ok().stdout();
    assert!(mermaid.contains("[\"scripts/#60;img#32;src#61;x") && !mermaid.contains("<"), "{mermaid}");
}

#[test]
fn the_report_works_in_a_browser() {
    let search_path = std::env::var_os("PATH").unwrap();
    let mut programs = std::env::split_paths(&search_path)
        .flat_map(|folder| ["chromium", "chromium-browser", "google-chrome"].map(|name| folder.join(name)));
    let Some(chromium) = programs.find(|program| program.exists()) else {
        assert!(std::env::var_os("PROBE_TEST_NEEDS_BROWSER").is_none(), "chromium is not on PATH");
        return;
    };
    let repo = Sandbox::example();
    repo.write(HOSTILE, "import './<b id=x>'; import '../../packages/money/src/format';");
    repo.append("packages/money/src/money.ts", "import './index';");
    repo.probe("report").ok();

    let seen =
        Ran::of(npm_tools::node("report.js").arg(chromium).arg(repo.root.join(".probe/report.html")).arg("MONEY form"))
            .ok()
            .json();
    assert_eq!(seen["sections"], json!(["Index health", "Package graph", "Files", "Cycles", "Findings"]));
    assert_eq!((&seen["troubles"], &seen["injected"]), (&json!([]), &json!(2)), "only the page's own two scripts");
    assert_eq!(seen["results"], json!(["packages/money/src/format.ts"]));
    for (part, text) in [
        ("health", "Every index that was built is fresh"),
        ("nodes", "@example/cart"),
        ("chosen", "Imported by"),
        ("details", &format!("{HOSTILE}:1")),
        ("cycles", "files around"),
        ("findings", "`./<b id=x>`"),
    ] {
        assert!(
            seen[part].as_array().unwrap().iter().any(|shown| shown.as_str().unwrap().contains(text)),
            "{text} in {}",
            seen[part]
        );
    }
}
