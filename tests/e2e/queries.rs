use serde_json::json;

use crate::support::{Ran, Sandbox};

const CHAIN: &str = r#"
    -- package.json
    { "name": "app", "dependencies": { "lodash": "4", "idle": "1" } }
    -- src/main.ts
    import type { Shape } from "./shapes";
    import { draw } from "./draw";
    -- src/draw.ts
    import "fs/promises";
    import { area } from "./shapes";
    export const draw = () => area() + require(name);
    -- src/shapes/index.ts
    export * from "./area";
    export interface Shape {}
    -- src/shapes/area.ts
    import pick from "lodash/pick";
    export default function measure() {}
    export const area = () => 1;
"#;

#[test]
fn importers_imports_why_and_consumers() {
    let repo = Sandbox::new(CHAIN);
    let ask = |question: &str| repo.probe(&format!("query {question}")).ok().stdout();
    assert_eq!(ask("importers src/shapes/area.ts"), "src/shapes/index.ts\n");
    assert_eq!(ask("importers src/shapes/area.ts --depth all"), "src/shapes/index.ts\nsrc/draw.ts\nsrc/main.ts\n");
    assert_eq!(ask("importers src/shapes/index.ts --skip-types"), "src/draw.ts\n");
    assert_eq!(ask("imports src/draw.ts"), "fs/promises          line 1  builtin\nsrc/shapes/index.ts  line 2\n");
    assert_eq!(repo.last_run().probe_count(), 3, "the imports of three languages");

    let chain = repo.probe("query why src/main.ts lodash --skip-types --format json").json()["chain"].take();
    let steps: Vec<_> = chain
        .as_array()
        .unwrap()
        .iter()
        .map(|step| format!("{}:{}", step["path"].as_str().unwrap(), step["line"]))
        .collect();
    assert_eq!(steps, ["src/main.ts:2", "src/draw.ts:2", "src/shapes/index.ts:1", "src/shapes/area.ts:1"]);
    repo.probe("query why src/shapes/area.ts src/main.ts").exits(1).says(&["no chain"]);
    assert_eq!(
        ["lodash", "lodash/fp", "node:fs", "fs", "idle"]
            .map(|name| repo.probe(&format!("query consumers {name}")).stdout()),
        ["src/shapes/area.ts\n", "", "src/draw.ts\n", "src/draw.ts\n", ""]
    );
    assert_eq!(
        Sandbox::example().probe("query consumers @example/cart").ok().stdout().lines().next(),
        Some("apps/shop/src/index.ts")
    );

    let inside = Ran::of(repo.command("-C ../.. query importers ../draw.ts").current_dir(repo.root.join("src/shapes")));
    assert_eq!(inside.ok().stdout(), "src/main.ts\n");
}

#[test]
fn an_answer_says_what_it_could_not_see_and_whether_it_was_cut() {
    let repo = Sandbox::new(CHAIN);
    let answer = repo.probe("query importers src/shapes/index.ts --limit 1 --format json").ok().json();
    let fields = ["total", "truncated", "confidence"].map(|field| &answer[field]);
    assert_eq!(
        json!([fields, answer["unseen"][0]["path"], answer["unseen"][0]["line"]]),
        json!([[2, true, "medium"], "src/draw.ts", 3])
    );
    repo.probe("query importers src/shapes/index.ts --limit 1").says(&["only 1 of 2", "src/draw.ts:3"]);

    repo.probe("query importers src/shapes/aera.ts").exits(2).says(&["did you mean src/shapes/area.ts?"]);
    repo.probe("query outline src/shapes").exits(2).says(&["is a folder"]);
    repo.probe("query importers ../elsewhere.ts").exits(2).says(&["outside the root"]);
    repo.probe("query consumers lodsh").exits(2).says(&["did you mean lodash?"]);
    repo.probe("query cycles --format sarif").exits(2).says(&["the choices are text, json"]);
}

#[test]
fn without_scip_symbols_come_from_the_exports() {
    let repo = Sandbox::new(CHAIN);
    repo.write("other.ts", "import size, { area as surface } from './src/shapes/area';\nexport const draw = surface;");
    let places = |question: &str| {
        let text = repo.probe(&format!("query {question}")).ok().says(&["imports and exports alone"]).stdout();
        text.lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(places("def area"), "src/shapes/area.ts:3:14");
    assert_eq!(places("def other.ts:2:23"), "src/shapes/area.ts:3:14");
    assert_eq!(places("def other.ts:1:8"), "src/shapes/area.ts:2:25");
    assert_eq!(places("def measure"), "src/shapes/area.ts:2:25");
    assert_eq!(places("refs area"), "other.ts:1:16 src/draw.ts:2:10 src/draw.ts:3:27");
    assert_eq!(repo.probe("query refs area --format json").json()["confidence"], "low");
    repo.probe("query def draw").exits(2).says(&["other.ts:2:14", "src/draw.ts:3:14"]);
    repo.probe("query def aera").exits(2).says(&["did you mean area?"]);
}

#[test]
fn with_scip_symbols_include_members_and_locals() {
    let repo = Sandbox::new(
        "
        -- cart.ts
        export class Cart { constructor() {} total() { return 1; } }
        export class Bill { total() { const sum = 2; return sum; } }
        -- use.ts
        import { Cart as Basket } from './cart';
        const é = '😀😀', cart = new Basket(); cart.total();
        -- View.vue
        <template>{{ cart.total() }}</template>
        <script>import { Bill } from './cart'; new Bill()</script>
        ",
    )
    .with_indexer();
    let places = |question: &str| {
        let answer = repo.probe(&format!("query {question} --format json")).ok().json();
        assert_eq!(answer["source"], "scip");
        let place = |found: &serde_json::Value| {
            format!("{}:{}:{}", found["path"].as_str().unwrap(), found["line"], found["column"])
        };
        answer["locations"].as_array().unwrap().iter().map(place).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(places("refs Cart.total"), "use.ts:2:43");
    assert_eq!(places("def use.ts:2:45"), "cart.ts:1:38");
    assert_eq!(places("refs cart.ts:2:37"), "cart.ts:2:53");
    assert!(places("refs Cart").ends_with("use.ts:2:28"));
    assert!(repo.probe("query refs Cart.total").ok().stdout().contains("View.vue:1:19  possible"));
    assert_eq!(places("refs Bill"), "View.vue:2:18 View.vue:2:44");
    assert_eq!(repo.probe("query refs Bill --format json").json()["unseen"], serde_json::json!([]));
    repo.probe("query refs total").exits(2).says(&["cart.ts:1:38  Cart.total", "cart.ts:2:21  Bill.total"]);
    repo.probe("query refs Crat").exits(2).says(&["did you mean Cart"]);
    repo.probe("query def use.ts:2:2").exits(2).says(&["columns 7"]);
}
