//! The native indexer after edits: what it indexes again, and that the result equals a cold one.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::support::{Sandbox, copy};

const CONFIG: &str = "-- tsconfig.json\n{ \"compilerOptions\": { \"lib\": [\"es5\"], \"strict\": true } }";

/// Each `«one¦another»` is a choice. Most change a type that another file infers, or where a member comes from.
const TEMPLATES: [(&str, &str); 9] = [
    (
        "values.ts",
        "«¦// a comment\n»const small = { size: «1¦'s'» }, large = { «¦extra: 0, »size: 2 };
        export const box = «small¦large¦[small, large][0]»;
        export function make(flag?: boolean)«¦: { size: unknown }» { «¦const local = { size: 0 };» return «box¦{ size: true }¦flag ? small : large»; }
        export function grown() { const list = []; list.push(«small¦large»); return list; }
        export function narrow(given: unknown) { «¦assertBox(given);¦if (typeof given !== 'string') throw 1;» return given; }
        function assertBox(given: unknown): asserts given is typeof «small¦large» {}
        export let chosen: typeof small | string = «small¦'s'»;
        export const current = chosen;
        export function tagged() {} «¦tagged.size = 1;¦tagged.size = small;»",
    ),
    (
        "classes.ts",
        "import { make } from './values';
        export class Base { «¦/** @deprecated */» size«¦: unknown» = «1¦make()»; run() { return «this.size¦{ size: 1 }»; } }
        export class Other { size; constructor() { this.size = «make¦'s'»; } run() { «¦return this;» } }
        export interface Options { «size¦length»: number }
        export default «Base¦Other»;",
    ),
    ("other.ts", "export const «box¦unrelated» = { size: null }; export enum Mode { «¦first, »size }"),
    ("barrel.ts", "export * from './«values¦other»'; export { «default¦Other» as Thing } from './classes'; «¦export const box = { size: 9 };»"),
    (
        "middle.ts",
        "import { box, Thing } from './barrel'; import * as all from './values'; «¦import { last } from './use';»
        export const held = { inner: «box¦all.make()¦SHARED» }; export class Child extends Thing { «¦size = 5;» }
        export const lazy = () => import('./«values¦other»'); export const spread = { ...«all¦held.inner» };",
    ),
    ("globals.d.ts", "declare const SHARED: { size: «1¦string» }; «¦interface String { size: 1 }» interface Window { «state¦other»: { size: 1 } } declare const window: Window;"),
    ("augment.ts", "export {}; declare module './classes' { interface Options { «size¦extra»: number } } «¦declare global { interface Number { size: 2 } }»"),
    ("script.js", "«¦/** @type {{ size: string }} */»const data = { size: «1¦[]» }; «module.exports = { data }¦exports.data = data¦export { data }»;"),
    (
        "use.ts",
        "import { held, Child, lazy, spread } from './middle'; import { data } from './script'; import { Mode } from './other';
        import { grown, narrow, current, tagged } from './values'; import type { Options } from './classes';
        export const a = held.inner.size, b = new Child().size, c = new Child().run().size, d = grown()[0].size, e = data.size;
        export const f = narrow(1).size, g = current.size, h = tagged.size, i = spread.size, j = window.state.size, k = (1).size;
        export const last: Options = { size: Mode.size }; export const l = lazy().then((loaded) => loaded.box.size);",
    ),
];

/// A stretch of a file's text, with the forms that it can take.
struct Part {
    file: &'static str,
    forms: Vec<&'static str>,
    chosen: usize,
}

fn parts(start: &[Index]) -> Vec<Part> {
    let texts = TEMPLATES.iter().flat_map(|&(file, text)| text.split(['«', '»']).map(move |part| (file, part)));
    let part = |((file, text), start): ((&'static str, &'static str), &Index)| {
        let forms: Vec<&str> = text.split('¦').collect();
        Part { file, chosen: start.index(forms.len()), forms }
    };
    texts.zip(start.iter().cycle()).map(part).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2, rng_seed: RngSeed::Fixed(13), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn after_any_edits_the_index_equals_a_cold_one(
        start in prop::collection::vec(any::<Index>(), 100),
        edits in prop::collection::vec(any::<(Index, Index)>(), 20),
    ) {
        let (repo, mut parts, mut reused) = (Sandbox::new(CONFIG).with_indexer(), parts(&start), 0);
        let choices: Vec<usize> = (0..parts.len()).filter(|&part| parts[part].forms.len() > 1).collect();
        for (choice, form) in edits {
            let part = &mut parts[*choice.get(&choices)];
            part.chosen = (part.chosen + 1 + form.index(part.forms.len() - 1)) % part.forms.len();
            let edit = format!("{}: form {} of {:?}", part.file, part.chosen, part.forms);
            for own in parts.chunk_by(|left, right| left.file == right.file) {
                repo.write(own[0].file, own.iter().map(|part| part.forms[part.chosen]).collect::<String>());
            }
            reused += repo.run("--probe scip-index --strict").of("scip-index")["units"]["reused"].as_u64().unwrap_or(0);
            repo.run("--probe scip-index --no-cache --out ../cold");
            assert!(repo.outputs(".probe") == repo.outputs("../cold"), "{edit}");
        }
        assert!(reused > 40, "only {reused} documents were reused");
    }
}

#[test]
fn an_edit_goes_only_as_far_as_it_can_be_seen() {
    let lib = |body: &str, origin: &str| {
        format!(
            "const small = {{ size: 1 }}, large = {{ size: 2 }};\nexport const box = {origin};\nexport function run(): void {{ {body} }}"
        )
    };
    let repo = Sandbox::new(&format!(
        "{CONFIG}\n-- runs.ts\nimport {{ run }} from './lib'; run();\n-- passes.ts\nimport {{ box }} from './lib'; export const held = box;\n\
         -- reads.ts\nimport {{ held }} from './passes';\nheld.size;"
    ))
    .with_indexer();
    let units_after = |repo: &Sandbox, text: String| {
        repo.write("lib.ts", text);
        repo.run("--probe scip-index --strict").units("scip-index")
    };
    assert_eq!(units_after(&repo, lib("", "small")), [4, 0]);
    assert_eq!(units_after(&repo, format!("// a comment\n{}", lib("", "small"))), [1, 3]);
    assert_eq!(units_after(&repo, lib("box.size++;", "small")), [1, 3]);
    assert_eq!(repo.probe("query def reads.ts:2:6").ok().stdout().split(' ').next(), Some("lib.ts:1:17"));

    repo.commit();
    let clone = repo.fresh_clone().with_indexer();
    copy(&repo.root.join(".probe/cache"), &clone.root.join(".probe/cache"));
    assert_eq!(units_after(&clone, lib("box.size++;", "large")), [3, 1]);
    assert_eq!(clone.probe("query def reads.ts:2:6").ok().stdout().split(' ').next(), Some("lib.ts:1:38"));
}
