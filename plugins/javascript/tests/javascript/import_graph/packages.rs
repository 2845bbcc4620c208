use probe_testkit::Repo;

use crate::import_graph::{check, check_repo};

#[test]
fn entry_points_lead_to_sources_built_or_not() {
    let unbuilt = Repo::parse(
        r#"
        -- package.json
        { "workspaces": ["p/*"] }
        -- p/compiled/package.json
        { "name": "@w/compiled", "exports": {
          ".": { "types": "./emit/main.d.ts", "default": "./emit/main.js" }, "./parts/*": "./emit/parts/*.js", "./parts/secret": null,
          "./look.css": "./look.css" } }
        -- p/compiled/tsconfig.build.json
        { "include": ["ts"], "compilerOptions": { "outDir": "emit" } }
        -- p/compiled/look.css
        -- p/compiled/ts/main.ts
        -- p/compiled/ts/parts/a.tsx
        -- p/compiled/ts/parts/secret.ts
        -- p/formats/package.json
        { "name": "formats", "main": "dist/cjs/index.js" }
        -- p/formats/src/index.ts
        -- p/formats/src/extra/index.ts
        -- p/bundled/package.json
        { "name": "bundled", "main": "dist/bundled.umd.js" }
        -- p/bundled/src/index.js
        -- p/typed/package.json
        { "name": "typed", "types": "types/api.d.ts", "main": "lib/api.js" }
        -- p/typed/lib/api.js
        -- p/typed/types/api.d.ts
        -- m.ts
        import "@w/compiled"; import "@w/compiled/parts/a"; import "@w/compiled/parts/secret"; import "@w/compiled/look.css";
        import "formats"; import "formats/dist/esm/extra"; import "bundled"; import "typed";
        "#,
    );
    let expected = "
        m.ts: @w/compiled -> p/compiled/ts/main.ts (@w/compiled)
        m.ts: @w/compiled/parts/a -> p/compiled/ts/parts/a.tsx (@w/compiled)
        m.ts: @w/compiled/parts/secret -> not_found
        m.ts: @w/compiled/look.css -> p/compiled/look.css (@w/compiled)
        m.ts: formats -> p/formats/src/index.ts (formats)
        m.ts: formats/dist/esm/extra -> p/formats/src/extra/index.ts (formats)
        m.ts: bundled -> p/bundled/src/index.js (bundled)
        m.ts: typed -> p/typed/types/api.d.ts (typed) runs p/typed/lib/api.js";
    check_repo(&unbuilt, expected);
    let outputs = [
        "p/compiled/emit/main.d.ts",
        "p/compiled/emit/parts/a.js",
        "p/formats/dist/cjs/index.js",
        "p/formats/dist/esm/extra/index.js",
    ];
    check_repo(&outputs.iter().fold(unbuilt, |repo, file| repo.file(file, "")), expected);
}

#[test]
fn conditions_follow_the_kind_of_import() {
    check(
        r##"
        -- package.json
        { "name": "self", "type": "module",
          "imports": { "#env/*": { "edge": "./edge/*.js", "default": "./node/*.js" }, "#dep": "left-pad/index.js" },
          "exports": { "./dual": { "import": "./as-module.js", "require": "./as-commonjs.cjs" } } }
        -- tsconfig.json
        { "compilerOptions": { "module": "nodenext", "customConditions": ["edge"] } }
        -- as-commonjs.cts
        import "self/dual";
        -- as-module.ts
        import "self/dual"; require("self/dual"); import "#env/a"; import "#dep"; import "#none";
        -- edge/a.ts
        -- node/a.ts
        "##,
        "
        as-commonjs.cts: self/dual -> as-commonjs.cts (self)
        as-module.ts: self/dual -> as-module.ts (self)
        as-module.ts: self/dual -> as-commonjs.cts (self) require
        as-module.ts: #env/a -> edge/a.ts
        as-module.ts: #dep -> package (left-pad)
        as-module.ts: #none -> not_found",
    );
}

#[test]
fn a_package_is_linked_only_as_an_install_would_link_it() {
    let package = |repo: Repo, (folder, name): &(&str, &str)| {
        repo.file(&format!("{folder}/package.json"), format!(r#"{{ "name": "{name}", "version": "2.0.0" }}"#))
            .file(&format!("{folder}/index.ts"), "")
    };
    let repo = Repo::parse(
        r#"
        -- package.json
        { "workspaces": { "packages": ["./w/**", "!**/samples/**"] } }
        -- w/app/package.json
        { "dependencies": { "renamed": "workspace:a@*", "b": "^1.0.0", "c": "npm:other@2", "near": "file:../../vendor/d" } }
        -- w/app/m.ts
        import "a"; import "renamed"; import "b"; import "c"; import "near"; import "sample";
        "#,
    );
    check_repo(
        &[("w/x/a", "a"), ("w/b", "b"), ("w/c", "c"), ("vendor/d", "d"), ("w/samples/e", "sample")]
            .iter()
            .fold(repo, package),
        "
        w/app/m.ts: a -> w/x/a/index.ts (a)
        w/app/m.ts: renamed -> w/x/a/index.ts (a)
        w/app/m.ts: b -> package (b)
        w/app/m.ts: c -> package (c)
        w/app/m.ts: near -> vendor/d/index.ts (d)
        w/app/m.ts: sample -> package (sample)",
    );
}

#[test]
fn only_output_is_mapped_and_an_entry_may_be_any_file() {
    check(
        r##"
        -- package.json
        { "name": "root", "workspaces": ["*"], "imports": { "#art/*": "./art/*", "#fs": "node:fs", "#src/*": "./src/*" } }
        -- art/logo.svg
        -- tool/package.json
        { "name": "tool", "exports": { "./build": "./build/index.ts" } }
        -- tool/build/index.ts
        -- tool/src/index.ts
        -- widget/package.json
        { "name": "widget", "main": "src/App.vue" }
        -- widget/src/App.vue
        -- widget/src/index.ts
        -- src/m.ts
        import "tool/build"; import "widget"; import "../types/m"; import "#art/logo.svg"; import "#fs"; import "#src/m";
        "##,
        "
        src/m.ts: tool/build -> tool/build/index.ts (tool)
        src/m.ts: widget -> widget/src/App.vue (widget)
        src/m.ts: ../types/m -> not_found
        src/m.ts: #art/logo.svg -> art/logo.svg
        src/m.ts: #fs -> builtin
        src/m.ts: #src/m -> src/m.ts",
    );
}
