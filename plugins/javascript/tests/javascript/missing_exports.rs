use probe_javascript::missing_exports::MissingExportsProbe;
use probe_sdk::Finding;
use probe_testkit::Repo;

const MODULES: &str = r#"
    -- a.ts
    export const a = 1;
    export type A = 1;
    -- barrel.ts
    export * from "./a";
    -- script.ts
    const once = 1;
    -- open.ts
    export * from "kit";
    -- legacy.js
    module.exports = make();
    -- over-legacy.ts
    export * from "./legacy";
    -- typed.js
    /** @typedef {{ a: 1 }} Shape */
    export {};
    -- grown.ts
    export {};
    -- growth.d.ts
    import "./grown";
    declare module "./grown" { interface Added {} }
    -- types.d.ts
    export const declared: 1;
    -- unfinished.ts
    export const text = `
    -- View.svelte
    <p></p>
"#;

fn missing(file: &str, text: &str) -> String {
    let found = Repo::parse(MODULES).file(file, text).run::<MissingExportsProbe>().findings;
    let name_and_line =
        |found: &Finding| format!("{}:{}", found.subject.split(" of ").next().unwrap(), found.line.unwrap());
    found.iter().map(name_and_line).collect::<Vec<_>>().join(" ")
}

#[test]
fn every_way_to_take_a_name_is_checked() {
    for (file, text, expected) in [
        ("m.ts", "import {\n  a,\n  gone as here,\n  type Gone,\n} from './barrel';", "gone:3 Gone:4"),
        ("m.ts", "export { gone } from './a';", "gone:1"),
        ("m.ts", "import main from './a';", "default:1"),
        ("m.ts", "import { once } from './script';", "once:1"),
        (
            "m.ts",
            "import * as all from './barrel';\nlist(all);\nall.a + all.gone;\nconst { lost } = all;",
            "gone:3 lost:4",
        ),
        ("m.ts", "import * as all from './a'; use({ all: all?.gone });", "gone:1"),
        ("m.tsx", "import * as all from './a';\n<all.Gone />;", "Gone:2"),
        (
            "m.ts",
            "const { gone } = await import('./a');\n(await import('./a')).lost;\ntype T = import('./a').Gone;",
            "gone:1 lost:2 Gone:3",
        ),
        ("m.js", "import { gone } from './a';\nimport * as all from './a';\nall.lost();", "gone:1 lost:3"),
        ("m.vue", "<script setup>\nimport { gone } from './a';\n</script>", "gone:2"),
    ] {
        assert_eq!(missing(file, text), expected, "{text}");
    }
}

#[test]
fn a_name_that_may_exist_is_not_reported() {
    for (file, text) in [
        ("m.ts", "import { any } from './open'; import { b } from './legacy'; import { c } from './over-legacy';"),
        ("m.ts", "import type { Shape } from './typed'; import type { Added } from './grown';"),
        (
            "m.ts",
            "import whole from './types'; import { b } from './unfinished'; import type { Props } from './View.svelte';",
        ),
        ("m.ts", "import text from './a?raw'; import same from './a' with { type: 'text' };"),
        ("m.ts", "// @ts-expect-error\n// it is gone\nimport { gone } from './a';"),
        ("m.ts", "// @ts-nocheck\n\nimport { gone } from './a';"),
        ("m.ts", "import * as all from './a'; items.map((all) => all.length);"),
        ("m.ts", "import * as all from './a'; function f({ all }) { return all.length }"),
        ("m.ts", "import * as all from './a'; all['gone']; (all as any).gone; all.hasOwnProperty('a');"),
        ("m.js", "import * as all from './a'; if (all.extra) all.extra(); const { b } = await import('./a');"),
        ("m.js", "import { reset } from './a'; jest.mock('./a'); import { b } from './types';"),
        ("m.ts", "import * as all from './a'; const { b } = all as any; const { c } = await import('./a') as any;"),
        ("m.ts", "import * as all from './a'; 'extra' in all ? all.extra : 0;"),
        ("m.js", "import * as all from './a'; const { extra } = all; if (extra) extra();"),
        ("m.tsx", "import * as all from './a';\n/*\n<all.Gone />\n*/"),
        ("m.mts", "import whole from './a';"),
    ] {
        assert_eq!(missing(file, text), "", "{text}");
    }
}

#[test]
fn it_conforms() {
    Repo::parse(MODULES).file("m.ts", "import { gone } from './barrel';").assert_conforms::<MissingExportsProbe>();
}
