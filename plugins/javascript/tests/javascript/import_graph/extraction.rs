use probe_testkit::Repo;

use crate::import_graph::{check, check_repo};

#[test]
fn statements_and_their_types() {
    check(
        r#"
        -- m.ts
        import type Shape from "p1";
        import { type One, type Two as Second } from "p2";
        import { type One, three } from "p3";
        import type, { type Four } from "p4";
        import type from "p5";
        import { type as alias } from "p6";
        import { type as as as } from "p7";
        import {} from "p8";
        import type Old = require("p9");
        export import Older = require("p10");
        export type * as Shapes from "p11";
        export { type Five } from "p12";
        export { default, x as "odd name", y as import } from "p13" with { type: "json" };
        import defer * as later from 'p\x314';
        "#,
        "
        m.ts: p1 -> package (p1) type
        m.ts: p2 -> package (p2) type
        m.ts: p3 -> package (p3)
        m.ts: p4 -> package (p4)
        m.ts: p5 -> package (p5)
        m.ts: p6 -> package (p6)
        m.ts: p7 -> package (p7) type
        m.ts: p8 -> package (p8)
        m.ts: p9 -> package (p9) type
        m.ts: p10 -> package (p10)
        m.ts: p11 -> package (p11) reexport type
        m.ts: p12 -> package (p12) reexport type
        m.ts: p13 -> package (p13) reexport
        m.ts: p14 -> package (p14)",
    );
}

#[test]
fn an_import_call_is_a_type_or_a_promise() {
    check(
        r#"
        -- m.d.ts
        export function f(): import("p0");
        -- m.ts
        let list: import("p1").Item[];
        type Whole = import("p2");
        const real = await load<typeof import("p3")>();
        import("p4").then(show);
        const routes = { home: import("p5"), help: (await import(`p6`)).default };
        "#,
        "
        m.d.ts: p0 -> package (p0) type
        m.ts: p1 -> package (p1) type
        m.ts: p2 -> package (p2) type
        m.ts: p3 -> package (p3) type
        m.ts: p4 -> package (p4) dynamic lazy
        m.ts: p5 -> package (p5) dynamic lazy
        m.ts: p6 -> package (p6) dynamic lazy",
    );
}

#[test]
fn require_is_lazy_only_in_a_function() {
    check(
        r#"
        -- m.ts
        if (ready()) { try { require("now1") } catch (error) { require("now2") } }
        const typed: (a: A) => B = require("now3");
        const short = () => require("later1"), next = require("now4")
        const noSemicolon = x => x
        require("now5")
        function full<T>(a = require("later2")): Map<T, { b: T }> { return require("later3") }
        class A extends mix(require("now6")) {
          static shared = require("now7")
          own = require("later4")
          get value() { return require("later5") }
          static { require("now8") }
        }
        "#,
        "
        m.ts: now1 -> package (now1) require
        m.ts: now2 -> package (now2) require
        m.ts: now3 -> package (now3) require
        m.ts: later1 -> package (later1) require lazy
        m.ts: now4 -> package (now4) require
        m.ts: now5 -> package (now5) require
        m.ts: later2 -> package (later2) require lazy
        m.ts: later3 -> package (later3) require lazy
        m.ts: now6 -> package (now6) require
        m.ts: now7 -> package (now7) require
        m.ts: later4 -> package (later4) require lazy
        m.ts: later5 -> package (later5) require lazy
        m.ts: now8 -> package (now8) require",
    );
}

#[test]
fn comments_hold_references_and_in_javascript_types() {
    check(
        r#"
        -- env.d.ts
        -- m.js
        /// <reference path="env.d.ts" />
        /// <reference types="vite/client" />
        /**
         * @import { Cart }
         *   from "p1"
         * @returns {Promise<import("p2").Total>} not import("prose")
         * @example
         * const cart = { load: import("sample") }
         */
        export const total = 1;
        /// <reference path="too-late.d.ts" />
        -- m.ts
        /** @type {import("ignored-by-the-compiler")} */
        "#,
        "
        m.js: env.d.ts -> env.d.ts reference type
        m.js: vite/client -> package (vite) reference type
        m.js: p1 -> package (p1) jsdoc type
        m.js: p2 -> package (p2) jsdoc type",
    );
}

#[test]
fn paths_and_mocks() {
    check(
        r#"
        -- __mocks__/axios.js
        -- src/__mocks__/db.js
        -- src/db.ts
        -- src/job.ts
        -- src/m.test.ts
        new Worker(new URL("job.js", import.meta.url));
        new URL("./job.ts", location.href); new URL("../logs", import.meta.url);
        require.resolve("./job"); import.meta.resolve("pino");
        jest.mock("./db"); jest.mock("./db", () => ({})); vi.mock("axios");
        jest.mock("./invented", () => 1, { virtual: true });
        "#,
        "
        src/m.test.ts: job.js -> src/job.ts path lazy
        src/m.test.ts: ./job -> src/job.ts path lazy
        src/m.test.ts: pino -> package (pino) path lazy
        src/m.test.ts: ./db -> src/__mocks__/db.js mock
        src/m.test.ts: ./db -> src/db.ts mock
        src/m.test.ts: ./db -> src/db.ts mock
        src/m.test.ts: axios -> __mocks__/axios.js mock
        src/m.test.ts: axios -> package (axios) mock
        src/m.test.ts: ./invented -> virtual mock",
    );
}

#[test]
fn globs_and_computed_specifiers() {
    check(
        r#"
        -- tsconfig.json
        { "compilerOptions": { "paths": { "@/*": ["./[app]/*"] } } }
        -- [app]/views/a.ts
        -- [app]/views/a.test.ts
        -- [app]/views/deep/index.vue
        -- [app]/words/en.json
        -- [app]/m.ts
        import.meta.glob<View>(["./views/**/*.{ts,vue}", "!**/*.test.ts"], { eager: true });
        import(`@/words/${code}.json`);
        require("./views/" + name + ".test.js");
        require.context("./views", true, /\.vue$/);
        import(base + "/views/a.ts");
        "#,
        "
        [app]/m.ts: ./views/**/*.{ts,vue} -> [app]/views/a.ts glob
        [app]/m.ts: ./views/**/*.{ts,vue} -> [app]/views/deep/index.vue glob
        [app]/m.ts: @/words/*.json -> [app]/words/en.json glob lazy
        [app]/m.ts: ./views/*.test.js -> [app]/views/a.test.ts glob
        [app]/m.ts: ./views -> [app]/views/deep/index.vue glob",
    );
}

#[test]
fn only_the_scripts_of_components_count() {
    check(
        r#"
        -- A.vue
        <!-- <script>import "commented"</script> -->
        <template><template v-if="a"><b>{{ "<script>import 'shown'</script>" }}</b></template></template>
        <script src="./logic.ts"></script>
        <script setup lang="tsx" generic="T extends Box<number>">import type { B } from "p1"</script>
        -- B.svelte
        <svelte:head><script src="https://example.com/a.js"></script></svelte:head>
        <script type="application/ld+json">import "data"</script>
        <script context="module">export * from "./B.svelte.js"</script>
        <script>import A from "./A.vue"</script>
        -- B.svelte.ts
        -- c.astro
        ---
        import B from "./B.svelte"
        ---
        <p>import "prose"</p><script is:inline>import "untouched"</script><script>import "p2"</script>
        -- logic.ts
        "#,
        "
        A.vue: ./logic.ts -> logic.ts
        A.vue: p1 -> package (p1) type
        B.svelte: ./B.svelte.js -> B.svelte.ts reexport
        B.svelte: ./A.vue -> A.vue
        c.astro: ./B.svelte -> B.svelte
        c.astro: p2 -> package (p2)",
    );
}

#[test]
fn a_mistake_keeps_the_imports_around_it() {
    let mistakes = [
        "class Half { method( {",
        "const s = 'no end",
        "const t = `no end",
        "const v = <div><p>no end",
        "/* no end",
        "import { a, b",
        "export {",
        "}}) ] =>",
        "const r = /[no end",
        "<<<<<<< HEAD",
        "if (a) `${",
    ];
    for (mistake, extension) in
        mistakes.iter().flat_map(|mistake| ["ts", "tsx", "js"].map(|extension| (mistake, extension)))
    {
        let repo = Repo::new()
            .file(&format!("m.{extension}"), format!("import \"p1\";\n{mistake}\nimport {{ b }} from \"p2\";\n"));
        let graph = repo.run::<probe_javascript::import_graph::ImportGraphProbe>().slice;
        let found: Vec<_> = graph.files[0].imports.iter().map(|edge| edge.specifier.as_str()).collect();
        assert_eq!(found, ["p1", "p2"], "{mistake} in .{extension}");
    }
}

#[test]
fn files_as_people_save_them() {
    let source = "// café\nimport '@/déjà vu';\n";
    let config = "{ /* é */\n\"compilerOptions\": { \"paths\": { \"@/*\": [\"./my lib/*\",], }, }, }";
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(order).collect::<Vec<u8>>()
    };
    type Encode<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let encodings: [Encode<'_>; 4] = [
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| utf16(text, u16::to_le_bytes),
        &|text| utf16(text, u16::to_be_bytes),
    ];
    for encode in encodings {
        let repo = Repo::new()
            .file("m.ts", encode(source))
            .file("tsconfig.json", encode(config))
            .file("my lib/déjà vu.ts", "");
        check_repo(&repo, "m.ts: @/déjà vu -> my lib/déjà vu.ts");
    }
}

#[test]
fn forms_that_are_easy_to_misread() {
    check(
        r#"
        -- a.js
        /** @type {import("important").A} */ /** @type import("p1").A */
        for await (const a of b) /'/.test(a); require(__dirname + "/views/one"); // '
        import.meta.glob("./!(two).js", { base: "./views" });
        -- b.ts
        function f(a: import("t1"), b?: import("t2")): import("t3") {}
        interface I { m: import("t4") }
        type G<T> = import("t5");
        use(a ? b : import("v1"), { m: import("v2") });
        function g(): () => void { return require("v3") }
        -- c.vue
        <template><a title="<!--">{{ "<template>" }}</a></template>
        <docs><script>import "shown"</script></docs>
        <script>import "p2"</script>
        -- d.astro
        ---
        const page = `
        ---
        `; import "p3";
        ---
        <script define:vars={{ a }}>import "inline"</script>
        -- views/one.js
        -- views/two.js
        "#,
        "
        a.js: important -> package (important) jsdoc type
        a.js: p1 -> package (p1) jsdoc type
        a.js: ./views/one -> views/one.js glob
        a.js: ./views/!(two).js -> views/one.js glob lazy
        b.ts: t1 -> package (t1) type
        b.ts: t2 -> package (t2) type
        b.ts: t3 -> package (t3) type
        b.ts: t4 -> package (t4) type
        b.ts: t5 -> package (t5) type
        b.ts: v1 -> package (v1) dynamic lazy
        b.ts: v2 -> package (v2) dynamic lazy
        b.ts: v3 -> package (v3) require lazy
        c.vue: p2 -> package (p2)
        d.astro: p3 -> package (p3)",
    );
}
