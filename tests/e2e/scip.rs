//! What holds for both SCIP indexers.

use std::collections::BTreeSet;

use probe as _;
use probe_javascript::scip_index::ScipIndexProbe;
use probe_testkit::Repo;
use scip::types::Index;
use serde_json::json;

use crate::support::{Sandbox, copy, files_under, native_compiler, scip_typescript, stored_text, with_each_indexer};

/// Where the symbol at a line and column (from 0) is defined.
pub(crate) fn definitions(index: &Index, path: &str, line: i32, column: i32) -> Vec<(String, i32)> {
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
fn layer_b_with_the_native_indexer() {
    cold_warm_cloned_and_edited(Sandbox::with_indexer, ["native", "7.1.2"], [[8, 0], [2, 6], [1, 7]]);
}

#[test]
fn layer_b_with_scip_typescript() {
    cold_warm_cloned_and_edited(Sandbox::with_scip_typescript, ["scip-typescript", "0.4.0"], [[4, 0], [1, 3], [2, 2]]);
}

/// `units` are those of a cold run, of an edit in an application, and of one in a package.
fn cold_warm_cloned_and_edited(equip: fn(Sandbox) -> Sandbox, [indexer, version]: [&str; 2], units: [[u64; 2]; 3]) {
    let repo = equip(Sandbox::example());
    repo.commit();
    assert_eq!(repo.run("--layer b --strict").units("scip-index"), units[0]);
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "!! .probe/\n");
    let data = repo.sidecar("scip-index")["data"].take();
    let index = repo.index();
    let cold = repo.outputs(".probe");
    assert_eq!(
        [&data["files_in_repo"], &data["files_indexed"], &data["indexer"], &data["indexer_version"]],
        [&json!(8), &json!(8), &json!(indexer), &json!(version)]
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
        let text = stored_text(&file);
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

    let clone = equip(repo.fresh_clone());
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
        (units[1], &json!("apps/shop/src/receipt.ts changed"))
    );
    repo.append("packages/cart/src/index.ts", "export const more = 2;\n");
    assert_eq!(repo.run("--layer b").units("scip-index"), units[2]);
    let edited = repo.outputs(".probe");
    assert_eq!((repo.run("--layer b --verify-cache").units("scip-index"), repo.outputs(".probe")), (units[0], edited));
}

#[test]
fn what_git_ignores_is_an_input_of_the_native_indexer() {
    what_git_ignores_is_an_input(Sandbox::with_indexer);
}

#[test]
fn what_git_ignores_is_an_input_of_scip_typescript() {
    what_git_ignores_is_an_input(Sandbox::with_scip_typescript);
}

fn what_git_ignores_is_an_input(equip: fn(Sandbox) -> Sandbox) {
    let repo = equip(Sandbox::new(
        r#"
        -- .gitignore
        generated
        -- tsconfig.json
        { "compilerOptions": { "lib": ["es5"] } }
        -- main.ts
        import { client } from "./generated/client"; import { dep } from "dep";
        export const a = client, b = dep, c = BUILD;
        "#,
    ));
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
fn a_javascript_package_linked_from_an_ignored_folder_is_an_input() {
    for repo in with_each_indexer(
        "-- .gitignore\nvendor\nnode_modules\n-- a.ts\nimport { make } from 'lib'; export const v = make();",
    ) {
        repo.write("vendor/lib/package.json", r#"{ "name": "lib", "version": "1.0.0", "main": "index.js" }"#);
        repo.link("node_modules/lib", "../vendor/lib");
        for (value, signature) in [("1", "var v: number"), ("'s'", "var v: string")] {
            repo.write("vendor/lib/index.js", format!("export const make = () => {value};"));
            repo.run("--probe scip-index");
            let symbols = repo.index().documents.remove(0).symbols;
            assert!(symbols.iter().any(|symbol| symbol.documentation[0].contains(signature)), "{symbols:?}");
        }
    }
}

#[test]
fn the_setting_and_the_installed_tools_choose_the_indexer() {
    let repo = Sandbox::new("-- tsconfig.json\n{ \"compilerOptions\": { \"lib\": [\"es5\"] } }\n-- a.ts")
        .with_scip_typescript();
    let indexer = |repo: &Sandbox, arguments: &str| {
        repo.run(&format!("--probe scip-index --strict {arguments}"));
        repo.sidecar("scip-index")["data"]["indexer"].take()
    };
    assert_eq!(indexer(&repo, ""), "scip-typescript");
    let report = repo.run("--probe scip-index --set scip-index.indexer=native");
    assert_eq!(report.of("scip-index")["status"], "unavailable");

    let repo = repo.with_indexer();
    assert_eq!(indexer(&repo, ""), "native");
    assert_eq!(indexer(&repo, "--set scip-index.indexer=scip-typescript"), "scip-typescript");
    assert_eq!(indexer(&repo, "--tool scip-typescript=../bin/scip-typescript"), "scip-typescript");

    repo.remove("../bin/scip-typescript");
    let checks = repo.probe("doctor --format json").ok().json()["checks"].take();
    assert!(checks.as_array().unwrap().iter().all(|check| check["status"] == "ok"), "{checks}");
}

#[test]
fn shards_are_assembled_from_merged_cache_folders() {
    for repo in with_each_indexer(
        "-- a/tsconfig.json\n{}\n-- a/a.ts\nexport const a = 1\n-- b/b.js\nexport { a } from '../a/a'",
    ) {
        for shard in [1, 2] {
            let report = repo.run(&format!("--probe scip-index --shard {shard}/2 --cache-dir ../{shard}"));
            assert_eq!((report.units("scip-index"), &report.of("scip-index")["status"]), ([1, 0], &json!("partial")));
            repo.probe("status scip-index").exits(1);
            copy(&repo.top.join(shard.to_string()), &repo.top.join("merged"));
        }
        assert_eq!(repo.run("--probe scip-index --strict --cache-dir ../merged").units("scip-index"), [0, 2]);
        assert_eq!(definitions(&repo.index(), "b/b.js", 0, 9), [("a/a.ts".to_owned(), 0)]);
    }
}

#[test]
fn a_line_ends_only_where_it_does_for_the_rest_of_probe() {
    for repo in with_each_indexer("-- tsconfig.json\n{ \"compilerOptions\": { \"lib\": [\"es5\"] } }") {
        repo.write("a.ts", "export const mark = '\u{2028}😀', next = 1;\r\n/* \u{2029} */ next;\rnext;\nnext;");
        let places = |question: &str| {
            let answer = repo.probe(&format!("query {question}")).ok().stdout();
            answer.lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(places("def next"), ["a.ts:1:27"]);
        assert_eq!(places("refs a.ts:1:27"), ["a.ts:2:9", "a.ts:3:1", "a.ts:4:1"]);
    }
}

#[test]
fn conforms() {
    let repo = Repo::parse(
        "-- tsconfig.json\n{ \"compilerOptions\": { \"lib\": [\"es5\"] } }\n-- a.ts\nimport * as b from './b'; export const all = b;\n-- b.ts\nexport {}",
    );
    repo.clone().tool("typescript-native", native_compiler()).assert_conforms::<ScipIndexProbe>();
    repo.tool("scip-typescript", scip_typescript()).assert_conforms::<ScipIndexProbe>();
}
