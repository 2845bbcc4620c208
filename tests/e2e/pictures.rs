use crate::support::Sandbox;

pub(crate) const HOSTILE: &str = "scripts/<img src=x onerror=alert(1)>\"&\\</script>#.js";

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
