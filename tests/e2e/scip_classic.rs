//! What is particular to scip-typescript.

use serde_json::json;

use crate::scip::definitions;
use crate::support::Sandbox;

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
    .with_scip_typescript();
    repo.run("--probe scip-index --strict");
    let index = repo.index();
    let shapes = |line| vec![("lib/src/shapes.ts".to_owned(), line)];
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
    let repo = Sandbox::new("-- tsconfig.json\n{ \"compilerOptions\": { \"lib\": [\"es5\"] } }").with_scip_typescript();
    repo.write("a.ts", "import './b';\nexport const p = { size: 1 };\nexport const q = { size: 2 };");
    repo.write("b.ts", "import { q } from './a';\nq.size;");
    repo.run("--probe scip-index --strict");
    assert_eq!(definitions(&repo.index(), "b.ts", 1, 2), []);
    assert_eq!(
        repo.sidecar("scip-index")["data"]["incomplete_references"],
        json!([{ "path": "a.ts", "names": ["size"] }])
    );
    let document = repo.index().documents.remove(0);
    for definition in document.occurrences.iter().filter(|occurrence| occurrence.symbol_roles & 1 == 1) {
        let described = document.symbols.iter().find(|information| information.symbol == definition.symbol);
        assert!(described.is_some_and(|information| !information.documentation.is_empty()), "{definition}");
    }
}

#[test]
fn an_upgrade_behind_a_banner_misses() {
    let repo = Sandbox::new("-- a.ts\nexport const a = 1;");
    let real = crate::support::scip_typescript().display();
    let misses = ["0.4.0", "0.4.0", "0.4.1"].map(|version| {
        let text = format!(
            "#!/bin/sh\n[ \"$1\" = --version ] && echo 'Wrapper 1.0' && echo {version} && exit\nexec '{real}' \"$@\"\n"
        );
        repo.script(&repo.top.join("bin/scip-typescript"), &text);
        repo.run("--probe scip-index").misses().contains(&"scip-index")
    });
    assert_eq!(misses, [true, false, true]);
}
