use probe_javascript::exports::ExportsProbe;
use probe_sdk::facts::{Export, ExportKind, FileExports};
use probe_testkit::Repo;

fn file(repo: &Repo, path: &str) -> FileExports {
    repo.run::<ExportsProbe>().slice.files.into_iter().find(|file| file.path == path).unwrap()
}

/// Types are marked with `:`, and what is unknown with `?`.
fn exports(repo: &Repo, path: &str) -> String {
    let describe = |export: &Export| {
        let mark = match export.kind {
            ExportKind::Value => "",
            ExportKind::Type => ":",
            _ => "?",
        };
        let origin = export.origin.as_ref().map(|origin| {
            format!("<{}#{}", origin.path.as_deref().or(origin.specifier.as_deref()).unwrap(), origin.name)
        });
        format!("{mark}{}{}", export.name, origin.unwrap_or_default())
    };
    file(repo, path).exports.iter().map(describe).collect::<Vec<_>>().join(" ")
}

#[test]
fn declarations_are_values_or_types() {
    let repo = Repo::parse(
        r#"
        -- a.ts
        export const a: Map<K, V> = make<K, V>(), { b, c: [d = 1], ...e } = all, f = x < y, g = <A, B = A>(a: A) => a
        export async function* h() { const inner = 1 }
        export interface I<in out T> { <U>(u: U): T }
        export type Both = 1
        export const Both = 1
        export declare namespace Shapes { type A = 1; namespace Deep { interface B {} } }
        export namespace Tools { export const a = 1 }
        export const enum Color { Red }
        export @sealed() abstract class K {}
        export { Local, local as "odd name", type K as KType }
        interface Local {}
        let local
        export default Local
        -- b.d.ts
        import "./a"
        declare const implicit: 1
        export interface Explicit {}
        -- c.js
        exports.one = 1; module.exports.two = require("./a").h; Object.defineProperty(exports, "three", {}); other.exports.no = 1
        -- d.js
        module.exports = { ...require("./c"), async four() {}, five }
        -- e.svelte
        <script module>export const shared = 1</script><script>export let property</script>
        "#,
    );
    assert_eq!(exports(&repo, "a.ts"), "Both Color :I K :KType :Local :Shapes Tools a b d :default e f g h odd name");
    assert_eq!(exports(&repo, "b.d.ts"), ":Explicit implicit");
    assert_eq!(exports(&repo, "d.js"), "five four one<c.js#one three<c.js#three two<a.ts#h");
    assert_eq!(exports(&repo, "e.svelte"), "default shared");
    repo.assert_conforms::<ExportsProbe>();
}

#[test]
fn re_exports_lead_to_their_origin() {
    let repo = Repo::parse(
        r#"
        -- index.ts
        export * from "./middle"; export type * from "./classes"; export * as all from "./leaf";
        export { default as main, gone } from "./leaf"; export { z } from "zod"; export { loop } from "./middle";
        import { value as renamed } from "./middle"; export { renamed };
        export const hidden = 1;
        -- middle.ts
        export * from "./leaf"; export * from "./index"; export * from "rxjs"; export { loop } from "./index";
        -- leaf.ts
        export const value = 1, hidden = 2; export type Shape = 1; export default 3;
        -- classes.ts
        export class Box {}
        "#,
    );
    assert_eq!(
        exports(&repo, "index.ts"),
        ":Box<classes.ts#Box :Shape<leaf.ts#Shape all<leaf.ts#* ?gone<./leaf#gone hidden ?loop<./index#loop main<leaf.ts#default \
         renamed<leaf.ts#value value<leaf.ts#value ?z<zod#z"
    );
    assert_eq!(file(&repo, "index.ts").unknown_stars, ["rxjs"]);
}

#[test]
fn each_import_has_the_names_it_uses() {
    let repo = Repo::parse(
        r#"
        -- a.tsx
        import first, { b as c, type D } from "p";
        import "p";
        import * as some from "p"; some.x(<some.Y />, some["z"]);
        import * as every from "p"; every.x; use(every);
        const { e, f: g } = require("p"), { h, ...rest } = await import("p");
        require("p").i; (await import("p")).j;
        require("p");
        "#,
    );
    let imports = file(&repo, "a.tsx").imports;
    assert_eq!(
        imports.iter().map(|import| import.names.join(" ")).collect::<Vec<_>>(),
        ["D b default", "", "Y x z", "* x", "e f", "*", "i", "j", ""]
    );
    assert_eq!(imports[0].type_names, ["D"]);
}

#[test]
fn brackets_that_never_close_hide_nothing_and_end_quickly() {
    let repo = Repo::new()
        .file("a.ts", "export function a( {\nexport const b = 1;")
        .file("deep.ts", format!("export const c = 1;\n{}", "[{".repeat(100_000)));
    assert_eq!([exports(&repo, "a.ts"), exports(&repo, "deep.ts")], ["a b", "c"]);
}

#[test]
fn flow_that_cannot_be_parsed_keeps_its_names() {
    let repo = Repo::parse(
        r#"
        -- a.js
        // @flow
        import * as tools from "./tools";
        export type Props = {| +size: number |};
        export opaque type Id = string;
        export function View<T: Props>(props: T) { return <tools.Box a={(tools.size: any)} />; }
        export const plain = (size: ?number) => size;
        export default (View: any);
        -- legacy.js
        exports.one = (1: any);
        exports.two = 2;
        -- lost.js
        export const kept = 1;
        export const { first, second } = (all: any);
        "#,
    );
    assert_eq!(exports(&repo, "a.js"), ":Id :Props View default plain");
    assert_eq!(file(&repo, "a.js").imports[0].names, ["Box", "size"]);
    assert_eq!(exports(&repo, "legacy.js"), "one two");
    let diagnostics = repo.run::<ExportsProbe>().diagnostics;
    let places: Vec<_> = diagnostics.iter().map(|spot| (spot.path.as_deref(), spot.line)).collect();
    assert_eq!(places, [(Some("lost.js"), Some(2))]);
}

#[test]
fn a_local_that_hides_a_namespace_takes_nothing_from_it() {
    let repo = Repo::new().file("a.ts", "import * as all from 'p'; all.a; items.map((all) => use(all, all.b));");
    assert_eq!(file(&repo, "a.ts").imports[0].names, ["a"]);
}
