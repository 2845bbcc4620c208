use probe_javascript::import_graph::ImportGraphProbe;
use probe_sdk::Status;
use probe_testkit::Repo;

use crate::import_graph::{check, lines};

#[test]
fn the_compilers_order_of_candidates() {
    check(
        r#"
        -- a/both.js
        -- a/both.ts
        -- a/both/index.ts
        -- a/index.tsx
        -- a/late.mjs
        -- a/look.css
        -- a/look.css.d.ts
        -- a/old.cjs
        -- a/old.d.cts
        -- a/sub/package.json
        { "main": "start.js" }
        -- a/sub/start.ts
        -- a/x/m.ts
        import "../both"; import "../both.js"; import "../both/"; import ".."; import "../late"; import "../look.css?inline";
        import "../old.cjs"; import "../sub"; import "../Both"; import "../../../up"; import "raw-loader!../both.ts";
        "#,
        "
        a/x/m.ts: ../both -> a/both.ts
        a/x/m.ts: ../both.js -> a/both.ts
        a/x/m.ts: ../both/ -> a/both/index.ts
        a/x/m.ts: .. -> a/index.tsx
        a/x/m.ts: ../late -> a/late.mjs
        a/x/m.ts: ../look.css?inline -> a/look.css.d.ts runs a/look.css
        a/x/m.ts: ../old.cjs -> a/old.d.cts runs a/old.cjs
        a/x/m.ts: ../sub -> a/sub/start.ts
        a/x/m.ts: ../Both -> not_found
        a/x/m.ts: ../../../up -> outside_root
        a/x/m.ts: raw-loader!../both.ts -> a/both.ts",
    );
}

#[test]
fn node10_prefers_a_typescript_folder_to_a_javascript_file() {
    let files = |strategy: &str| {
        format!(
            "-- tsconfig.json\n{{ \"compilerOptions\": {{ \"moduleResolution\": \"{strategy}\" }} }}\n-- m.ts\nimport './a'\n-- a.js\n-- a/index.ts"
        )
    };
    check(&files("Node"), "m.ts: ./a -> a/index.ts");
    check(&files("bundler"), "m.ts: ./a -> a.js");
}

#[test]
fn paths_claim_a_specifier_unless_it_is_installed_or_they_catch_all() {
    check(
        r#"
        -- package.json
        { "dependencies": { "@org/vendor": "1" } }
        -- tsconfig.json
        { "compilerOptions": { "baseUrl": "src", "paths": {
          "*": ["shims/*"], "@org/*": ["first/*", "second/*"], "@org/ui/*": ["widgets/*"], "util": ["own.js"] } } }
        -- src/m.ts
        import "@org/a"; import "@org/ui/b"; import "@org/gone"; import "@org/vendor"; import "util"; import "own"; import "zod"; import "fs";
        -- src/own.js
        -- src/own.ts
        -- src/second/a.ts
        -- src/second/ui/b.ts
        -- src/widgets/b.ts
        "#,
        "
        src/m.ts: @org/a -> src/second/a.ts
        src/m.ts: @org/ui/b -> src/widgets/b.ts
        src/m.ts: @org/gone -> not_found
        src/m.ts: @org/vendor -> package (@org/vendor)
        src/m.ts: util -> src/own.js
        src/m.ts: own -> src/own.ts
        src/m.ts: zod -> package (zod)
        src/m.ts: fs -> builtin",
    );
}

#[test]
fn inherited_options_keep_their_anchor() {
    check(
        r#"
        -- pnpm-workspace.yaml
        packages: [tools/*]
        -- tools/presets/package.json
        { "name": "presets", "exports": { "./web": "./web.json" } }
        -- tools/presets/web.json
        { "compilerOptions": { "paths": { "own/*": ["${configDir}/code/*"], "common/*": ["../../common/*"] } } }
        -- site/tsconfig.json
        { "extends": ["@not/installed", "presets/web", "./overlay.v2"] }
        -- site/overlay.v2.json
        { "compilerOptions": { "rootDirs": ["code", "made"], "moduleSuffixes": [".web", ""] } }
        -- site/code/m.ts
        import "own/a"; import "common/b"; import "./c";
        -- site/code/a.ts
        -- site/code/a.web.ts
        -- site/made/c.ts
        -- common/b.ts
        "#,
        "
        site/code/m.ts: own/a -> site/code/a.web.ts
        site/code/m.ts: common/b -> common/b.ts
        site/code/m.ts: ./c -> site/made/c.ts",
    );
}

#[test]
fn a_file_takes_the_project_that_includes_it_or_else_the_nearest() {
    let project = |include: &str, target: &str| {
        format!(r#"{{ {include} "compilerOptions": {{ "paths": {{ "x": ["{target}"] }} }} }}"#)
    };
    let repo = Repo::new()
        .file(
            "tsconfig.json",
            project(r#""files": [], "references": [{ "path": "conf/app.json" }, { "path": "lib" }],"#, "./root.ts"),
        )
        .file(
            "conf/app.json",
            project(r#""include": ["../app", "../lib/extra"], "exclude": ["../**/*.test.ts"],"#, "../of-app.ts"),
        )
        .file("lib/tsconfig.json", project(r#""include": ["src"],"#, "../of-lib.ts"))
        .file("root.ts", "")
        .file("of-app.ts", "")
        .file("of-lib.ts", "");
    let importers = ["app/a.test.ts", "app/a.ts", "lib/extra/b.ts", "lib/other.ts", "lib/src/c.ts"];
    crate::import_graph::check_repo(
        &importers.iter().fold(repo, |repo, file| repo.file(file, "import 'x'")),
        "
        app/a.test.ts: x -> root.ts
        app/a.ts: x -> of-app.ts
        lib/extra/b.ts: x -> of-app.ts
        lib/other.ts: x -> of-lib.ts
        lib/src/c.ts: x -> of-lib.ts",
    );
}

#[test]
fn a_broken_config_is_one_diagnostic_with_its_line_and_harms_nothing_else() {
    for (broken, text, line) in [
        ("base.json", "{\n\n  \"compilerOptions\": { ]", 3),
        ("a/package.json", "{\n  name", 2),
        ("base.json", "{\n\"extends\": \"./a/tsconfig\" }", 1),
    ] {
        let run = Repo::parse(
            r#"
            -- a/tsconfig.json
            { "extends": "../base.json", "compilerOptions": { "paths": { "~/*": ["./*"] } } }
            -- a/m.ts
            import "~/n"; import "./n";
            -- a/n.ts
            -- b/tsconfig.json
            { "extends": "../base.json" }
            -- base.json
            "#,
        )
        .file(broken, text)
        .run::<ImportGraphProbe>();
        assert_eq!(
            (run.status, run.diagnostics.len(), run.diagnostics[0].line),
            (Status::Partial, 1, Some(line)),
            "{:?}",
            run.diagnostics
        );
        assert_eq!(lines(&run.slice), ["a/m.ts: ~/n -> a/n.ts", "a/m.ts: ./n -> a/n.ts"]);
    }
}

#[test]
fn literal_aliases_of_bundlers_and_frameworks() {
    check(
        r#"
        -- v/vite.config.mts
        const src = fileURLToPath(new URL("./src", import.meta.url))
        export default { resolve: { alias: [
          { find: "@", replacement: src }, { find: /^parts\/(.*)$/, replacement: `${src}/parts/$1` }, { find: "odd", replacement: pick(mode) } ] } }
        -- v/src/m.ts
        import "@/parts/a"; import "parts/a"; import "@/gone"; import "odd"; import "@scope/b";
        -- v/src/parts/a.vue
        -- w/webpack.config.js
        module.exports = { resolve: { alias: { Only$: path.join(__dirname, "lib", "only.js"), react: "preact/compat" } } };
        -- w/jest.config.js
        module.exports = { moduleNameMapper: { "^%test/(.*)$": "<rootDir>/lib/$1" } };
        -- w/lib/only.js
        import "Only"; import "Only/more"; import "react"; import "%test/only";
        -- x/svelte.config.js
        -- x/src/lib/a.ts
        import "$lib/a"; import "$app/stores"; import "./$types"; import "astro:content"; import "bun:sqlite"; import "npm:@a/b@2/c";
        "#,
        "
        v/src/m.ts: @/parts/a -> v/src/parts/a.vue
        v/src/m.ts: parts/a -> v/src/parts/a.vue
        v/src/m.ts: @/gone -> not_found
        v/src/m.ts: odd -> package (odd)
        v/src/m.ts: @scope/b -> package (@scope/b)
        w/lib/only.js: Only -> w/lib/only.js
        w/lib/only.js: Only/more -> package (Only)
        w/lib/only.js: react -> package (react)
        w/lib/only.js: %test/only -> w/lib/only.js
        x/src/lib/a.ts: $lib/a -> x/src/lib/a.ts
        x/src/lib/a.ts: $app/stores -> virtual
        x/src/lib/a.ts: ./$types -> virtual
        x/src/lib/a.ts: astro:content -> virtual
        x/src/lib/a.ts: bun:sqlite -> builtin
        x/src/lib/a.ts: npm:@a/b@2/c -> package (@a/b)",
    );
}

#[test]
fn other_ways_to_write_an_alias() {
    for config in [
        "const root: string = path.resolve(__dirname, 'src'); const alias: Record<string, string> = { x: root as string }",
        "var SRC = path.join(__dirname, 'src')\nconfig.resolve.alias.x = SRC",
        "const r = (name) => path.resolve(__dirname, 'src', name); export default { alias: { x: r('.') } }",
        "function at(name) { return path.join(__dirname, name) }\nconfig.resolve.alias.set('y', at('y')).set('x', at('src'))",
        "export default { alias: { ...computed(), x: createResolver(import.meta.url).resolve('./src') } }",
        "export default { alias: Object.fromEntries(['x', 'y'].map((name) => [name, `${__dirname}/src`])) }",
        "export default ({ mode }) => ({ alias: { x: mode === 'a' ? './gone' : './src' } })",
        "export default { rootDir: 'src', moduleNameMapper: { '(x)/(.*)': '<rootDir>/$2' } }",
    ] {
        let repo = Repo::new().file("vite.config.ts", config).file("src/a.ts", "import 'x/a'");
        crate::import_graph::check_repo(&repo, "src/a.ts: x/a -> src/a.ts");
    }
    check(
        "-- webpack.config.js\nexports.resolve = { modules: ['src', 'node_modules'] }\n-- src/a.ts\nimport 'a'",
        "src/a.ts: a -> src/a.ts",
    );
}
