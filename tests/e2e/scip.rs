//! scip-index with the real indexer.

use std::collections::BTreeSet;

use probe as _;
use probe_scip_index::ScipIndexProbe;
use probe_testkit::Repo;
use scip::types::Index;
use serde_json::json;

use crate::support::{Sandbox, copy, files_under, real_indexer};

/// Where the symbol at a line and column (from 0) is defined.
fn definitions(index: &Index, path: &str, line: i32, column: i32) -> Vec<(String, i32)> {
    let document = index.documents.iter().find(|document| document.relative_path == path).unwrap();
    let here = document.occurrences.iter().filter(|occurrence| occurrence.range[..2] == [line, column]);
    let symbols: Vec<&String> =
        here.map(|occurrence| &occurrence.symbol).filter(|symbol| !symbol.starts_with("local ")).collect();
    let all = index
        .documents
        .iter()
        .flat_map(|document| document.occurrences.iter().map(move |occurrence| (document, occurrence)));
    let defining =
        all.filter(|(_, occurrence)| occurrence.symbol_roles & 1 == 1 && symbols.contains(&&occurrence.symbol));
    defining.map(|(document, occurrence)| (document.relative_path.clone(), occurrence.range[0])).collect()
}

#[test]
fn layer_b_on_the_example_cold_warm_cloned_and_edited() {
    let repo = Sandbox::example().with_indexer();
    repo.commit();
    assert_eq!(repo.run("--layer b --strict").units("scip-index"), [4, 0]);
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "!! .probe/\n");
    let (data, index, cold) = (repo.sidecar("scip-index")["data"].take(), repo.index(), repo.outputs(".probe"));
    assert_eq!(
        [&data["files_in_repo"], &data["files_indexed"], &data["indexer_version"]],
        [&json!(8), &json!(8), &json!("0.4.0")]
    );
    assert_eq!(
        (
            index.documents.len(),
            index.documents.iter().map(|document| &document.relative_path).collect::<BTreeSet<_>>().len()
        ),
        (8, 8)
    );
    assert_eq!(definitions(&index, "apps/shop/src/index.ts", 1, 9), [("packages/money/src/format.ts".to_owned(), 2)]);
    for file in files_under(&repo.root.join(".probe")) {
        let text = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        assert!(
            !text.contains("my repo") && !text.contains("/probe-v1") && !text.contains("tmp/probe-"),
            "{}",
            file.display()
        );
    }

    repo.remove(".probe/artifacts");
    assert_eq!(repo.staleness("scip-index")["kind"], "missing");
    repo.remove(".probe/slices");
    assert_eq!((repo.run("--layer b").misses(), repo.outputs(".probe")), (vec![], cold.clone()));

    let clone = repo.fresh_clone().with_indexer();
    copy(&repo.root.join(".probe/cache"), &clone.root.join(".probe/cache"));
    // Without Node, no process could have run.
    clone.remove("../bin/node");
    assert_eq!((clone.run("--layer b").misses(), clone.outputs(".probe")), (vec![], cold));
    clone.run("--probe scip-index --set scip-index.project_root=file:///here");
    assert_eq!(
        (index.metadata.project_root.as_str(), clone.index().metadata.project_root.as_str()),
        ("", "file:///here")
    );

    repo.append("apps/shop/src/receipt.ts", "export const more = 1;\n");
    let report = repo.run("--layer b");
    assert_eq!(
        (report.units("scip-index"), &report.of("scip-index")["miss_reason"]),
        ([1, 3], &json!("apps/shop/src/receipt.ts changed"))
    );
    repo.append("packages/cart/src/index.ts", "export const more = 2;\n");
    assert_eq!(repo.run("--layer b").units("scip-index"), [2, 2]);
    let edited = repo.outputs(".probe");
    assert_eq!((repo.run("--layer b --verify-cache").units("scip-index"), repo.outputs(".probe")), ([4, 0], edited));
}

#[test]
fn members_of_literals_join_by_declaration_or_not_at_all() {
    let repo = Sandbox::new(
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
        export const large = { size: 2, weight: 3 };
        export type Row = { id: number };
        -- app/tsconfig.json
        { "compilerOptions": { "paths": { "@/*": ["./*"] } } }
        -- app/shapes.ts
        -- app/main.ts
        import { large, type Row } from "lib";
        large.size;
        large.weight;
        (<Row>{}).id;
        "#,
    )
    .with_indexer();
    repo.run("--probe scip-index --strict");
    let (index, shapes) = (repo.index(), |line| vec![("lib/src/shapes.ts".to_owned(), line)]);
    let found =
        [(1, 0), (1, 6), (2, 6), (3, 10)].map(|(line, column)| definitions(&index, "app/main.ts", line, column));
    assert_eq!(found, [shapes(1), vec![], shapes(1), shapes(2)]);
    assert_eq!(
        repo.sidecar("scip-index")["data"]["incomplete_references"],
        json!([{ "path": "lib/src/shapes.ts", "names": ["size"] }])
    );
}

#[test]
fn an_import_cycle_does_not_confuse_two_properties() {
    let repo = Sandbox::new("-- tsconfig.json\n{ \"compilerOptions\": { \"lib\": [\"es5\"] } }").with_indexer();
    repo.write("a.ts", "import './b';\nexport const p = { size: 1 };\nexport const q = { size: 2 };");
    repo.write("b.ts", "import { q } from './a';\nq.size;");
    repo.run("--probe scip-index --strict");
    assert_eq!(definitions(&repo.index(), "b.ts", 1, 2), []);
    assert_eq!(
        repo.sidecar("scip-index")["data"]["incomplete_references"],
        json!([{ "path": "a.ts", "names": ["size"] }])
    );
}

#[test]
fn what_git_ignores_is_an_input_too() {
    let repo = Sandbox::new(
        r#"
        -- .gitignore
        generated
        -- tsconfig.json
        { "compilerOptions": { "lib": ["es5"] } }
        -- main.ts
        import { client } from "./generated/client"; import { dep } from "dep";
        export const a = client, b = dep, c = BUILD;
        "#,
    )
    .with_indexer();
    let types_after = |file: &str, text: &str| {
        repo.write(file, text);
        assert_eq!(repo.run("--probe scip-index").units("scip-index"), [1, 0], "{file}");
        let symbols = repo.index().documents.remove(0).symbols;
        symbols
            .iter()
            .filter_map(|symbol| {
                symbol.documentation[0].lines().nth(1)?.split_once(": ").map(|(_, name)| name.to_owned())
            })
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(types_after("notes.md", ""), "any any any");
    assert_eq!(types_after("generated/client.ts", "export declare const client: string"), "string any any");
    assert_eq!(types_after("generated/env.d.ts", "declare const BUILD: number"), "string any number");
    assert_eq!(types_after("node_modules/dep/index.d.ts", "export const dep: boolean"), "string boolean number");
    assert_eq!(types_after("node_modules/dep/index.d.ts", "export const dep: symbol"), "string symbol number");
    types_after("node_modules/.pnpm/lock.yaml", "lockfileVersion: 9");
    repo.write("node_modules/dep/index.d.ts", "export * from '.made/client'");
    types_after("node_modules/.made/client.d.ts", "export const dep: void");
    assert_eq!(types_after("node_modules/.made/client.d.ts", "export * from 'own'"), "string any number");
    // An installed package may lead back into the repository.
    repo.write("node_modules/dep/package.json", r#"{ "peerDependencies": { "own": "*" } }"#);
    repo.write("generated/.own/index.d.ts", "export const dep: void");
    repo.link("node_modules/own", "../generated/.own");
    assert_eq!(types_after("notes.md", ""), "string void number");
    assert_eq!(types_after("generated/.own/index.d.ts", "export const dep: unknown"), "string unknown number");
    types_after("pnpm-lock.yaml", "lockfileVersion: 9");
    assert_eq!(repo.run("--probe scip-index").misses(), [""; 0]);

    repo.remove("node_modules/dep");
    repo.write("../linked/index.d.ts", "export const dep: object");
    repo.link("node_modules/dep", "../../linked");
    assert_eq!([types_after("notes.md", ""), types_after("notes.md", "")], ["string object number"; 2]);
    assert_eq!(repo.sidecar("scip-index")["diagnostics"][0]["code"], "scip-index.uncached-project");
}

#[test]
fn shards_are_assembled_from_merged_cache_folders() {
    let repo =
        Sandbox::new("-- a/tsconfig.json\n{}\n-- a/a.ts\nexport const a = 1\n-- b/b.js\nexport { a } from '../a/a'")
            .with_indexer();
    for shard in [1, 2] {
        let report = repo.run(&format!("--probe scip-index --shard {shard}/2 --cache-dir ../{shard}"));
        assert_eq!((report.units("scip-index"), &report.of("scip-index")["status"]), ([1, 0], &json!("partial")));
        repo.probe("status scip-index").exits(1);
        copy(&repo.top.join(shard.to_string()), &repo.top.join("merged"));
    }
    assert_eq!(repo.run("--probe scip-index --strict --cache-dir ../merged").units("scip-index"), [0, 2]);
    assert_eq!(definitions(&repo.index(), "b/b.js", 0, 9), [("a/a.ts".to_owned(), 0)]);
}

#[test]
fn conforms() {
    let repo = Repo::parse(
        "-- tsconfig.json\n{ \"compilerOptions\": { \"lib\": [\"es5\"] } }\n-- a.ts\nimport * as b from './b'; export const all = b;\n-- b.ts\nexport {}",
    );
    repo.tool("scip-typescript", real_indexer()).assert_conforms::<ScipIndexProbe>();
}
