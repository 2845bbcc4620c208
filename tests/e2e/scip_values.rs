//! The values of strings reach neither the index nor the cache.

use crate::support::{Sandbox, files_under, stored_text, with_each_indexer};

/// Each value has `plain` in it, and none looks like a secret.
const FILES: &str = r#"
    -- .gitignore
    generated
    node_modules
    -- tsconfig.json
    { "compilerOptions": { "lib": ["es2020"], "strict": true } }
    -- values.ts
    export const one = "plainone", two = 'plain "two"', three = `plainthree`;
    export const template = `plainfour${1 as number}` as const;
    export const nested = { inner: { list: ["plainfive"] } } as const;
    export const keyed = { [one]: 1, [two]: 2, size: 3 };
    export enum Login { Word = "plainsix", Count = 7 }
    export class Holder { readonly own = "plainseven"; static readonly shared = "plaineight"; }
    export function choose(flag: boolean, fallback = "plainnine" as const) { return flag ? "plainten" : fallback; }
    export function take({ key = "plaineleven" }: { key?: string }) { const local = "plaintwelve"; return local; }
    export function written(mode: "off" | "on", aB3xYz9QwErT7uIoP1: { kL8mN2bV5cX9zQ4w: 1 }) {}
    export default "plainthirteen";
    -- use.ts
    import word, { one, keyed, choose, Login, nested } from "./values";
    import { made, Made, make, options } from "./generated/client";
    import { packaged } from "dep";
    export const copy = one, spread = { ...keyed }, chosen = choose(true), member = `${Login.Word}` as const;
    export const { inner } = nested, imported = word, external = [made, Made.Word, make(), options.key, packaged] as const;
    export declare const mapped: { [Key in typeof one]: 1 };
    -- long.ts
    export const long = "plainlong PADDING";
    -- Component.vue
    <script lang="ts">export const inside = "plainfourteen";</script>
    -- generated/client.ts
    export const made = "plainfifteen", options = { key: /plainsixteen/ };
    export enum Made { Word = "plainseventeen" }
    export function make(key = "plaineighteen", /* plainnineteen */ { inner = `plaintwenty` } = {}) {}
    -- node_modules/dep/index.d.ts
    export declare const packaged = "plaintwentyone";
    "#;

fn hovers(repo: &Sandbox) -> Vec<String> {
    let index = repo.index();
    let symbols = index.documents.into_iter().flat_map(|document| document.symbols).chain(index.external_symbols);
    symbols.map(|symbol| symbol.documentation[0].lines().nth(1).unwrap().to_owned()).collect()
}

#[test]
fn no_value_is_stored_and_written_types_stay() {
    for repo in with_each_indexer(&FILES.replace("PADDING", &"word ".repeat(200))) {
        repo.run("--probe scip-index");
        for file in files_under(&repo.root.join(".probe")) {
            let text = stored_text(&file);
            let found = text.find("plain").map(|start| text[start..].chars().take(30).collect::<String>());
            assert_eq!(found, None, "{}", file.display());
        }
        let hovers = hovers(&repo);
        for expected in [
            r#"var copy: "...""#,
            r#"var nested: { readonly inner: { readonly list: readonly ["..."]; }; }"#,
            "var keyed: { ...; size: number; }",
            "(enum member) Word",
            r#"function written(mode: "off" | "on", aB3xYz9QwErT7uIoP1: { kL8mN2bV5cX9zQ4w: 1; }): void"#,
        ] {
            assert!(hovers.iter().any(|hover| hover == expected), "{expected} is not in {hovers:#?}");
        }
    }
}

#[test]
fn a_token_in_a_doc_comment_is_masked() {
    let token = ["ghp_", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].concat();
    for repo in
        with_each_indexer(&format!("-- a.ts\n/** Use {token}.\n@deprecated {token} */\nexport const a = 1;\na;"))
    {
        repo.run("--probe scip-index");
        let index = String::from_utf8_lossy(&repo.read(".probe/artifacts/index.scip")).into_owned();
        assert!(index.contains("Use ") && !index.contains(&token));
    }
}
