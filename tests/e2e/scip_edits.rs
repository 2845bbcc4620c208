//! The index after edits: what is indexed again, and that the result equals a cold one.

mod kinds;

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use protobuf::Message;

use self::kinds::Kind;
use crate::index_edits::edit_and_compare;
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

proptest! {
    #![proptest_config(ProptestConfig { cases: 2, rng_seed: RngSeed::Fixed(13), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn after_any_edits_the_index_equals_a_cold_one(
        start in prop::collection::vec(any::<Index>(), 100),
        edits in prop::collection::vec(any::<(Index, Index)>(), 20),
    ) {
        let repo = Sandbox::new(CONFIG).with_indexer();
        let reused = edit_and_compare(&repo, "scip-index", &TEMPLATES, &start, &edits);
        assert!(reused > 40, "only {reused} documents were reused");
    }
}

/// The state of one kind in one step: the form of its edit, and which of its files has a comment added.
type State = (usize, Option<usize>);

/// Takes all of `kinds` through `steps` steps, and compares the warm index with a cold one after each. Returns the
/// names of those whose edit was never seen to change another file's document.
fn assert_warm_equals_cold(
    repo: &Sandbox,
    kinds: &[Kind],
    steps: usize,
    state: impl Fn(usize, usize) -> State,
) -> BTreeSet<String> {
    let write_and_index = |step: usize| {
        for (number, kind) in kinds.iter().enumerate() {
            let (form, commented) = state(step, number);
            kind.write(repo, number, form, commented);
        }
        let [_, reused] = repo.run("--probe scip-index").units("scip-index");
        // An edit that had all of the shared project indexed again would hide the faults of the others.
        assert!(step == 0 || reused as usize >= kinds.iter().filter(|kind| !kind.is_alone).count());
        assert_eq!(repo.sidecar("scip-index")["data"]["indexer_errors"], 0);
        repo.index()
    };
    kinds::prepare(repo);
    let mut earlier = write_and_index(0);
    let mut stale = BTreeSet::new();
    let mut without_effect: BTreeSet<String> = kinds.iter().map(|kind| kind.name.clone()).collect();
    for step in 1..steps {
        let warm = write_and_index(step);
        repo.run("--probe scip-index --no-cache --out ../cold");
        let cold = Message::parse_from_bytes(&repo.read("../cold/artifacts/index.scip")).unwrap();
        for path in differing(&warm, &cold) {
            stale.insert(kinds::owner(kinds, path).0.name.as_str());
        }
        for path in differing(&earlier, &cold) {
            let (kind, file) = kinds::owner(kinds, path);
            if step == 1 && !kind.is_edited(file) {
                without_effect.remove(&kind.name);
            }
        }
        assert!(!stale.is_empty() || repo.outputs(".probe") == repo.outputs("../cold"));
        earlier = cold;
    }
    let names = Vec::from_iter(stale);
    assert!(names.is_empty(), "{} of {} kinds differ:\n{}", names.len(), kinds.len(), names.join("\n"));
    without_effect
}

/// The paths of the documents of `right` that `left` lacks or has otherwise.
fn differing<'a>(left: &scip::types::Index, right: &'a scip::types::Index) -> Vec<&'a str> {
    let documents: BTreeMap<&String, _> = left.documents.iter().map(|own| (&own.relative_path, own)).collect();
    let different = right.documents.iter().filter(|own| documents.get(&own.relative_path) != Some(own));
    different.map(|document| document.relative_path.as_str()).collect()
}

/// Tries each kind once. An edit that nothing can see tests little, so there may be only a few.
fn assert_each_equals_cold(kinds: &[Kind]) {
    let without_effect = assert_warm_equals_cold(&Sandbox::new("").with_indexer(), kinds, 3, edit_then_comment);
    assert!(without_effect.len() < kinds.len() / 4, "{without_effect:#?}");
}

/// Makes each edit, and then has the last file indexed by itself.
fn edit_then_comment(step: usize, _: usize) -> State {
    (step.min(1), (step == 2).then_some(0))
}

#[test]
fn after_each_edit_to_a_declaration_the_index_equals_a_cold_one() {
    let kinds: Vec<Kind> = kinds::declarations().into_iter().map(|edit| Kind::of_declaration(edit, &[])).collect();
    assert_each_equals_cold(&kinds);
}

#[test]
fn after_each_edit_to_a_project_the_index_equals_a_cold_one() {
    assert_each_equals_cold(&Kind::projects());
}

#[test]
fn after_an_edit_behind_a_package_the_index_of_scip_typescript_equals_a_cold_one() {
    // Each costs a process, so only the long mode takes all.
    let is_wanted = |kind: &Kind| kind.has_packages() && (rounds() > 1 || kind.name.contains("into the repository"));
    let kinds: Vec<Kind> = Kind::projects().into_iter().filter(is_wanted).collect();
    assert_warm_equals_cold(&Sandbox::new("").with_scip_typescript(), &kinds, 2, edit_then_comment);
}

/// More than one in the long mode.
fn rounds() -> u32 {
    std::env::var("PROBE_TEST_INDEX_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: rounds(), rng_seed: RngSeed::Fixed(27), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn after_edits_that_take_any_route_the_index_equals_a_cold_one(
        programs in prop::collection::vec((any::<Index>(), prop::collection::vec(any::<Index>(), 0..4)), 300),
        states in prop::collection::vec((0..12_usize, prop::option::of(0..60_usize)), 997),
    ) {
        let is_long = rounds() > 1;
        let declarations = kinds::declarations();
        let routes = kinds::routes();
        let mut kinds = if is_long { Kind::projects() } else { Vec::new() };
        for (declaration, chosen) in programs.iter().take(if is_long { 300 } else { 40 }) {
            let chosen: Vec<&str> = chosen.iter().map(|route| *route.get(&routes)).collect();
            kinds.push(Kind::of_declaration(declarations[declaration.index(declarations.len())], &chosen));
        }
        let state = |step: usize, number: usize| states[(step * kinds.len() + number) % states.len()];
        assert_warm_equals_cold(&Sandbox::new("").with_indexer(), &kinds, if is_long { 6 } else { 3 }, state);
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
