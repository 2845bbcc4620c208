//! What the native indexer finds, and how it describes it.

use scip::types::symbol_information::Kind;
use scip::types::{PositionEncoding, SymbolInformation};
use serde_json::json;

use crate::scip::definitions;
use crate::support::Sandbox;

fn indexed(files: &str) -> Sandbox {
    let repo = Sandbox::new(files).with_indexer();
    repo.run("--probe scip-index --strict");
    repo
}

/// The places in the answer to `query QUESTION`.
fn places(repo: &Sandbox, question: &str) -> String {
    let answer = repo.probe(&format!("query {question} --format json")).ok().json();
    assert_eq!(answer["source"], "scip", "{question}");
    let place = |found: &serde_json::Value| {
        format!("{}:{}:{}", found["path"].as_str().unwrap(), found["line"], found["column"])
    };
    answer["locations"].as_array().unwrap().iter().map(place).collect::<Vec<_>>().join(" ")
}

#[test]
fn shorthands_links_returned_keys_and_dynamic_imports_are_references() {
    let repo = indexed(
        r#"
        -- lib.ts
        export const retries = 3;
        export interface Policy { retries: number }
        export function unlock() {}
        export const make = () => ({ size: 1 });
        export type Step = { op: "a", n: 1 } | { op: "b", n: 2 };
        -- use.ts
        import { retries, make, type Policy, type Step } from "./lib";
        export const policy: Policy = { retries };
        export function fresh(): Policy { return { retries: make().size }; }
        export const step: Step = { op: "b", n: 2 };
        -- lazy.ts
        const { unlock, make: build } = await import("./lib");
        unlock(); build();
        /** See {@link build}. */
        export function lock() {}
        /** Undone by {@link lock}. */
        export function open() {}
        "#,
    );
    assert_eq!(places(&repo, "refs lib.ts:1:14"), "use.ts:1:10 use.ts:2:33");
    assert_eq!(places(&repo, "refs Policy.retries"), "use.ts:2:33 use.ts:3:44");
    assert_eq!(places(&repo, "refs make.size"), "use.ts:3:60");
    assert_eq!(places(&repo, "def use.ts:4:38"), "lib.ts:5:51");
    assert!(
        places(&repo, "refs unlock").starts_with("lazy.ts:1:9"),
        "the original is preferred to a destructured copy"
    );
    assert_eq!(places(&repo, "refs lock"), "lazy.ts:5:22");
    assert_eq!(places(&repo, "refs lib.ts:3:17"), "lazy.ts:1:9 lazy.ts:2:1");
    assert!(places(&repo, "refs make").starts_with("lazy.ts:1:17 lazy.ts:2:11 lazy.ts:3:16 use.ts"));
}

#[test]
fn commonjs_imports_reach_what_is_exported() {
    let repo = indexed(
        "
        -- lib.js
        function run() {}
        function halt() {}
        module.exports = { run, stop: halt };
        -- use.js
        const { run } = require('./lib');
        run(); require('./lib').stop();
        ",
    );
    assert_eq!(places(&repo, "refs lib.js:1:10"), "lib.js:3:20 use.js:1:9 use.js:2:1");
    assert_eq!(places(&repo, "refs halt"), "lib.js:3:31 use.js:2:25");
}

#[test]
fn members_of_literals_join_across_projects() {
    let repo = indexed(
        r#"
        -- package.json
        { "workspaces": ["*"] }
        -- lib/package.json
        { "name": "lib", "main": "dist/index.js" }
        -- lib/tsconfig.json
        { "extends": "@not/installed", "compilerOptions": { "futureOption": true, "paths": { "@/*": ["./src/*"] } } }
        -- lib/src/index.ts
        export * from "@/shapes";
        -- lib/src/shapes.ts
        export const small = { size: 1 };
        export const large = { size: 2 };
        export type Row = { id: number };
        -- app/tsconfig.json
        { "compilerOptions": { "paths": { "@/*": ["./*"] } } }
        -- app/shapes.ts
        -- app/main.ts
        import { small, large, type Row } from "lib";
        small.size;
        large.size;
        (<Row>{}).id;
        "#,
    );
    let found = [(1, 6), (2, 6), (3, 10)].map(|(line, column)| definitions(&repo.index(), "app/main.ts", line, column));
    assert_eq!(found, [0, 1, 2].map(|line| vec![("lib/src/shapes.ts".to_owned(), line)]));
    assert_eq!(repo.sidecar("scip-index")["data"]["incomplete_references"], json!([]));
}

#[test]
fn the_scripts_of_components_are_indexed_where_they_stand() {
    let repo = indexed(
        r#"
        -- lib.ts
        export const make = () => 1;
        -- A.vue
        <template>é😀</template><script setup lang="ts">import { make } from "./lib";
        const n: number = make();
        </script>
        -- B.svelte
        <script context="module">export const shared = 1;</script>
        <script>import { make } from "./lib"; make();</script>
        -- C.astro
        ---
        import { shared } from "./B.svelte";
        ---
        <script>import { make } from "./lib"; const shared = make();</script>
        "#,
    );
    let uses = "A.vue:1:57 A.vue:2:19 B.svelte:2:18 B.svelte:2:39 C.astro:4:18 C.astro:4:54";
    assert_eq!(places(&repo, "refs make"), uses);
    assert_eq!(places(&repo, "refs B.svelte:1:39"), "C.astro:2:10");
}

#[test]
fn symbols_have_the_names_of_scip_typescript_and_are_described() {
    let repo = indexed(
        r#"
        -- package.json
        { "name": "app", "version": "1.0.0" }
        -- a.ts
        export interface Sized {
          /** How many. */ size(): number }
        /** Holds things. */
        export class Box implements Sized {
          size() { return Math.PI; }
        }
        "#,
    );
    let index = repo.index();
    let prefix = "scip-typescript npm app 1.0.0 `a.ts`/";
    let document = &index.documents[0];
    let described = |name: &str| -> &SymbolInformation {
        document.symbols.iter().find(|found| found.symbol == format!("{prefix}{name}")).unwrap()
    };
    let class = described("Box#");
    let method = described("Box#size().");
    assert_eq!(class.documentation, ["```ts\nclass Box\n```", "Holds things."]);
    assert_eq!(method.documentation, ["```ts\n(method) size(): number\n```", "How many."]);
    assert_eq!([class.kind, method.kind], [Kind::Class.into(), Kind::Method.into()]);
    assert_eq!(class.relationships[0].symbol, format!("{prefix}Sized#"));
    assert_eq!(method.relationships[0].symbol, format!("{prefix}Sized#size()."));
    let definition = document.occurrences.iter().find(|found| found.symbol == class.symbol).unwrap();
    assert_eq!((&definition.range[..], &definition.enclosing_range[..]), (&[3, 13, 16][..], &[2, 0, 5, 1][..]));
    assert_eq!(document.position_encoding, PositionEncoding::UTF16CodeUnitOffsetFromLineStart.into());
    let external = index.external_symbols.iter().find(|found| found.symbol.ends_with("Math#PI.")).unwrap();
    assert_eq!(external.documentation[0], "```ts\n(property) PI: number\n```");
}

#[test]
fn configs_written_for_typescript_4_to_7_all_index() {
    let repo = Sandbox::new("-- node_modules/dep/index.d.ts\nexport const dep: string;\n-- .gitignore\nnode_modules");
    let configs = [
        r#""target": "es3", "module": "amd", "moduleResolution": "classic", "importsNotUsedAsValues": "error", "out": "x""#,
        r#""target": "ES5", "module": "CommonJS", "moduleResolution": "Node", "baseUrl": ".", "esModuleInterop": false"#,
        r#""module": "node16", "verbatimModuleSyntax": true, "lib": ["ES2022", "DOM.Iterable"]"#,
        r#""module": "esnext", "moduleResolution": "node10", "ignoreDeprecations": "6.0", "downlevelIteration": true"#,
        r#""module": "nodenext", "target": "es2025", "types": []"#,
    ];
    for (number, options) in configs.iter().enumerate() {
        repo.write(&format!("{number}/tsconfig.json"), format!(r#"{{ "compilerOptions": {{ {options} }} }}"#));
        repo.write(&format!("{number}/a.ts"), "export { dep as a } from 'dep';");
        repo.write(&format!("{number}/b.ts"), "import { a } from './a'; export const b = a;");
    }
    let repo = repo.with_indexer();
    repo.run("--probe scip-index --strict");
    let documents = repo.index().documents.into_iter().filter(|document| document.relative_path.ends_with("b.ts"));
    let signatures: Vec<String> = documents.map(|document| document.symbols[1].documentation[0].clone()).collect();
    assert_eq!(signatures, ["```ts\nvar b: string\n```"; 5]);
}

#[test]
fn no_file_hides_the_types_of_an_installed_package() {
    let repo = indexed(
        r#"
        -- .gitignore
        node_modules
        -- tsconfig.json
        { "compilerOptions": { "lib": ["es5"], "jsx": "react-jsx", "jsxImportSource": "view" } }
        -- node_modules/dual/package.json
        { "name": "dual", "exports": { "import": "./a.d.mts", "require": "./a.d.cts" } }
        -- node_modules/dual/a.d.mts
        export function wrap<T>(value: T): T;
        -- node_modules/dual/a.d.cts
        export function wrap<T>(value: T): T;
        -- node_modules/view/jsx-runtime.d.ts
        export namespace JSX { interface Element { wrap<T>(value: T): T } }
        -- a.ts
        export {}; declare module "dual" {} require("dual");
        -- b.ts
        import dual = require("dual"); import { cart } from "./cart";
        dual.wrap(cart).total();
        -- c.tsx
        import { cart } from "./cart";
        (<b />).wrap(cart).total();
        -- d.ts
        import { wrap } from "dual"; import { cart } from "./cart";
        wrap(cart).total();
        -- cart.ts
        export const cart = { total() {} };
        "#,
    );
    assert_eq!(places(&repo, "refs cart.total"), "b.ts:2:17 c.tsx:2:20 d.ts:2:12");
}

#[test]
fn packages_of_types_are_loaded_although_no_file_imports_a_package() {
    let repo = indexed(
        "
        -- node_modules/@types/wrap/index.d.ts
        declare function wrap<T>(value: T): T;
        -- a.ts
        export const cart = { total() {} };
        wrap(cart).total();
        ",
    );
    assert_eq!(places(&repo, "refs cart.total"), "a.ts:2:12");
}

#[test]
fn a_package_brings_in_nothing_from_outside_the_root() {
    let repo = Sandbox::new(
        "-- node_modules/d/index.d.ts\nexport * from '../../../outside';\n-- a.ts\nimport { d } from 'd';\nexport const a = d;",
    );
    repo.write("../outside.d.ts", "export const d: 1;");
    let repo = repo.with_indexer();
    repo.run("--probe scip-index");
    let symbols = repo.index().documents.remove(0).symbols;
    assert!(symbols.iter().any(|symbol| symbol.documentation[0].contains("var a: any")), "{symbols:?}");
}
