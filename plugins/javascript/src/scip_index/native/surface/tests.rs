use super::*;

fn read(text: &str, extension: &str) -> Surface {
    with_tree(text, Dialect::of_extension(extension), |tree| Surface::of(tree, false))
}

/// What an importer of `a` depends on.
fn seen(text: &str) -> (Digest, BTreeSet<Digest>, BTreeSet<String>) {
    let surface = read(text, "tsx");
    let mut pending = surface.exports.get("a").expect(text).clone();
    let mut reached = BTreeSet::new();
    while let Some(item) = pending.pop() {
        if reached.insert(item) {
            pending.extend(&surface.items[item].uses);
        }
    }
    let items = || reached.iter().map(|&item| &surface.items[item]);
    let loads = items().flat_map(|item| &item.loads).map(|load| load.specifier.clone());
    (surface.header.expect(text), items().map(|item| item.digest).collect(), loads.collect())
}

/// Whether importers of `a` notice the edit that is written as `«before|after»`.
fn is_noticed(edit: &str) -> bool {
    let (start, rest) = edit.split_once('«').unwrap();
    let (choice, end) = rest.split_once('»').unwrap();
    let (before, after) = choice.split_once('|').unwrap();
    seen(&[start, before, end].concat()) != seen(&[start, after, end].concat())
}

#[test]
fn an_edit_that_cannot_change_a_type_is_not_noticed() {
    for edit in [
        "«|// a comment\n»export const a = 1;",
        "export const a = { b:«|\n   » 1 };",
        "export function a(): number { return «1|other()»; }",
        "export function a() { «one()|two()»; }",
        "export function a() { const unused = «1|'s'»; return { size: 1 }; }",
        "export const a = () => <div>«one|two»</div>;",
        "export class a { run(): void { «one()|two()»; } }",
        "export class a { size: number = «1|2»; }",
        "export const a: Shape = { size: «1|'s'» };",
        "export const a = «one|two» as Shape;",
        "export function a() { return <>«one<b />|two»</>; }",
        "export const a = 1; export const b = «1|'s'»;",
        "import { «b|c» } from './b'; export const a = 1;",
    ] {
        assert!(!is_noticed(edit), "{edit}");
    }
}

#[test]
fn an_edit_that_can_change_a_type_or_its_origin_is_noticed() {
    for edit in [
        "export const a = «1|'s'»;",
        "export const a = '«b c|bc»';",
        "const small = { size: 1 }, large = { size: 2 }; export const a = «small|large»;",
        "const b = «1|'s'»; export function a() { return b; }",
        "export function a() { const b = «1|'s'»; return b; }",
        "export function a(b: unknown) { «|assertText(b);» return b; }",
        "export function a() { const list = []; list.push(«1|'s'»); return list; }",
        "export function a(b: boolean) { if (b) return 1; «|throw b;» }",
        "export const a = () => { «log()|throw 1»; };",
        "export function a() {} «|a.extra = 1;»",
        "declare const b: B; export const a = «b?.c.d|(b?.c).d»;",
        "export class a { size; constructor() { this.size = «1|'s'»; } }",
        "import { b } from './«b|c»'; export const a = b;",
        "«|/** @deprecated */» export const a = 1;",
        "«|/** @jsxImportSource preact */» export const a = <div />;",
        "export interface a { b: 1 } interface Other {} «|export interface a { c: 2 }»",
    ] {
        assert!(is_noticed(edit), "{edit}");
    }
}

#[test]
fn what_the_rules_do_not_cover_is_opaque() {
    for (text, extension) in [
        ("export const a = ;", "ts"),
        ("export = 1;", "ts"),
        ("if (b) { var a = 1; } export { a };", "ts"),
        ("module.exports = { a: 1 };", "js"),
        ("/** @type {string} */ export let a;", "js"),
    ] {
        assert!(read(text, extension).header.is_none(), "{text}");
    }
}

#[test]
fn hidden_code_is_measured_in_utf16() {
    assert_eq!(read("/*😀*/export function a(): void {}", "ts").hidden, [32, 34]);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    for (opening, closing) in [("[", "]"), ("!", ""), ("{b:", "}"), ("1+", "")] {
        let text = format!("export const a = {}1{};", opening.repeat(5000), closing.repeat(5000));
        assert!(read(&text, "ts").exports.contains_key("a"), "{opening}");
    }
}
