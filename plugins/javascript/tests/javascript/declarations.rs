use probe_javascript::declarations::JsDeclarations;
use probe_testkit::{Repo, outline};

#[test]
fn typescript_has_signatures_and_neither_bodies_nor_values() {
    let text = r#"/** Adds the tax. Twice. */
export async function addTax<T>(
  net: number, // before tax
  rate = 2,
): Promise<T> { return net * 2; }
const secret = "hunter2", half = (n: number) => n / 2;
export { half };
@Table()
export default class Cart extends Base {
  @Column private items: Item[] = [];
  #cache = new Map();
  constructor(readonly id: string) { super(); }
  get size() { return 1; }
  static total = async (): Promise<number> => 1;
}
interface Item { price: number; label(): string }
export type Mode =
  | "a"
  | "b";
export enum Size { Small = 1 }
export namespace Outer.Inner { export const deep = 1; const hidden = 2; }
export const api = { data: 1, get(id) {}, list: procedure.query(() => 1) };
const { taken } = api, fs = require("fs");
router.post("/cart", auth(), async (context) => {});
"#;
    assert_eq!(
        outline::<JsDeclarations>("a.ts", text),
        [
            "2:23 Function addTax* | export async function addTax<T>(net: number, rate = 2): Promise<T> | Adds the tax.",
            "6:7 Variable secret | const secret",
            "6:27 Function half* | const half = (n: number) => …",
            "9:22 Class Cart* | export default class Cart extends Base",
            "10:19 Property Cart.items | private items: Item[] = […]",
            "11:3 Property Cart.#cache | #cache = new Map()",
            "12:3 Method Cart.constructor* | constructor(readonly id: string)",
            "13:7 Property Cart.size* | get size()",
            "14:10 Method Cart.total* | static total = async (): Promise<number> => …",
            "16:11 Interface Item | interface Item",
            "16:18 Property Item.price* | price: number",
            "16:33 Method Item.label* | label(): string",
            "17:13 Type Mode* | export type Mode = \"a\" | \"b\"",
            "20:13 Enum Size* | export enum Size",
            "20:20 Property Size.Small* | Small",
            "21:18 Namespace Outer* | export namespace Outer",
            "21:24 Namespace Outer.Inner* | Inner",
            "21:45 Property Outer.Inner.deep* | export const deep",
            "21:61 Property Outer.Inner.hidden | const hidden",
            "22:14 Variable api* | export const api = {…}",
            "22:31 Method api.get* | get(id)",
            "22:43 Property api.list* | list: procedure.query(() => …)",
            "23:9 Binding taken | const { taken }",
            "24:1 Callback router.post(\"/cart\") | router.post(\"/cart\")",
        ]
    );
    Repo::new().file("a.ts", text).assert_conforms::<JsDeclarations>();
}

#[test]
fn commonjs_and_components_are_read() {
    let text =
        "function a() {}\nexports.b = function (x) {};\nA.prototype.c = function () {};\nmodule.exports = { a };";
    assert_eq!(
        outline::<JsDeclarations>("a.cjs", text),
        [
            "1:10 Function a* | function a()",
            "2:9 Function b* | exports.b = function (x)",
            "3:13 Method A.c* | A.prototype.c = function ()",
            "4:1 Variable default* | module.exports = {…}",
        ]
    );
    let text = "<template>é</template>\n<script setup lang='ts'>function save(id: number) {}</script>";
    assert_eq!(
        outline::<JsDeclarations>("UserCard.vue", text),
        ["1:1 Component UserCard* | component UserCard", "2:34 Function save | function save(id: number)"]
    );
}

#[test]
fn a_broken_or_minified_file_is_a_blind_spot_and_a_large_one_is_read() {
    let large: String =
        (0..8000).map(|number| format!("export function name{number}(a, b) {{ return a + b; }}\n")).collect();
    let repo = Repo::new()
        .file("broken.ts", "const a = 1;\nfunction (")
        .file("min.js", large.replace('\n', ""))
        .file("large.js", large);
    let run = repo.run::<JsDeclarations>();
    let spots = run.diagnostics.iter().map(|spot| (spot.path.as_deref().unwrap(), spot.line));
    assert_eq!(Vec::from_iter(spots), [("min.js", None), ("broken.ts", Some(2))]);
    assert_eq!(run.slice.of("large.js").len(), 8000);
}

#[test]
fn a_signature_keeps_the_strings_of_types_and_keys_and_no_others() {
    let text = r#"function f(a: "x" | `y${T}` = "x", { "b-c": d = tag`e` } = {}, g = () => { return <A b="c" />; }, h = '') {}
class TestV1ToV2Migration extends mixin("a") { "b-c"(a1b2c3d4e5f6g7h8 = /d/) {} }
"#;
    assert_eq!(
        outline::<JsDeclarations>("a.tsx", text),
        [
            r#"1:10 Function f | function f(a: "x" | `y${T}` = "…", { "b-c": d = tag"…" } = {}, g = () => { return "…"; }, h = '')"#,
            r#"2:7 Class TestV1ToV2Migration | class TestV1ToV2Migration extends mixin("…")"#,
            r#"2:48 Method TestV1ToV2Migration.b-c* | "b-c"(a1b2c3d4e5f6g7h8 = "…")"#,
        ]
    );
}

#[test]
fn a_long_chain_of_values_is_read() {
    let text = format!("export const a = 'b'{};", " + 'c'".repeat(4000));
    assert_eq!(outline::<JsDeclarations>("a.ts", &text), ["1:14 Variable a* | export const a"]);
}
