use probe_javascript as _;
use probe_rules::ImportCyclesProbe;
use probe_testkit::Repo;

/// Whether `code` in `file` closes a cycle with b.ts, which loads that file.
fn closes_a_cycle(file: &str, code: &str, options: &str) -> bool {
    let b =
        format!("import './{file}'; export interface T {{}} export class C {{}} export const v = 1; export default 1;");
    let repo = Repo::new().file("tsconfig.json", format!(r#"{{ "compilerOptions": {{ {options} }} }}"#));
    !repo.file(file, code).file("b.ts", b).run::<ImportCyclesProbe>().findings.is_empty()
}

#[test]
fn only_imports_that_load_with_the_module_count() {
    for (code, loads) in [
        ("import { v } from './b'", true),
        ("import './b'", true),
        ("export * from './b'", true),
        ("const b = require('./b')", true),
        ("import { T, v } from './b'; let t: T = v", true),
        ("import { C } from './b'; let c: C = new C()", true),
        ("import { C } from './b'; class D extends C {}", true),
        ("import { C } from './b'; let c: C; export { C }", true),
        ("import { v } from './b'; let c: typeof v = { v }", true),
        ("import * as b from './b'; let t: b.T = b.v", true),
        ("import type { C } from './b'", false),
        ("import { type C } from './b'", false),
        ("import { T } from './b'", false),
        ("export { T } from './b'", false),
        ("export type * from './b'", false),
        ("import { C, v } from './b'; export type { C }; export { type v }; declare class D extends C {}", false),
        ("import { C as D, v } from './b'; let c: D; type V = typeof v; class E implements D {}", false),
        ("import * as b from './b'; let t: b.T; let c: b.C", false),
        ("const b = () => require('./b'); import('./b'); require.resolve('./b'); vi.mock('./b')", false),
    ] {
        assert_eq!(closes_a_cycle("a.ts", code, ""), loads, "{code}");
    }
    assert!(closes_a_cycle("a.js", "import { T } from './b'", ""));
    assert!(closes_a_cycle("a.tsx", "import { C } from './b'; let c: C = <C />", ""));
    assert!(!closes_a_cycle("a.vue", "<script lang='ts'>import { T } from './b'</script>", ""));
    assert!(closes_a_cycle(
        "a.vue",
        "<script lang='ts'>import { C } from './b'; let c: C</script><template><C/></template>",
        ""
    ));
}

#[test]
fn the_options_of_the_project_can_keep_an_import() {
    let verbatim = r#""verbatimModuleSyntax": true"#;
    let metadata = r#""emitDecoratorMetadata": true"#;
    for (code, options, loads) in [
        ("import { type T } from './b'", verbatim, true),
        ("export { type T } from './b'", verbatim, true),
        ("import type { T } from './b'; type C = import('./b').C", verbatim, false),
        ("import { T } from './b'", r#""importsNotUsedAsValues": "preserve""#, true),
        ("import { C } from './b'; let c: C", r#""preserveValueImports": true"#, true),
        ("import { C } from './b'; @Inject() export class D { constructor(c: C) {} }", metadata, true),
        ("import { C } from './b'; class D { @Column() c: C }", metadata, true),
        ("import { C } from './b'; class D { @Column() c: C }", "", false),
        ("import { C } from './b'; class D { @Column() n: number; c: C }", metadata, false),
        ("import { T } from './b'; class D { @Column() t: T }", metadata, false),
        ("import { C } from './b'; class D { @Column() c: Relation<C>; @Column() all: C[] }", metadata, false),
    ] {
        assert_eq!(closes_a_cycle("a.ts", code, options), loads, "{code} with {options}");
    }
}

#[test]
fn a_group_is_one_finding_and_a_comment_silences_only_its_own_import() {
    let repo = Repo::parse(
        "-- a.js\nimport './b';\n-- b.js\nimport './c';\nimport './a'; // probe-ignore import-cycle\n-- c.js\nimport './a';\n-- d.js\nimport './a';",
    );
    let run = repo.run::<ImportCyclesProbe>();
    let [cycle] = &run.slice.cycles[..] else { panic!("{:?}", run.slice) };
    assert_eq!((cycle.files.len(), cycle.shortest_loop.len()), (3, 2));
    assert_eq!(cycle.cut.iter().map(|edge| (&*edge.from, &*edge.to)).collect::<Vec<_>>(), [("a.js", "b.js")]);
    let messages: Vec<_> = run.findings.iter().map(|finding| (&*finding.message, finding.edges.len())).collect();
    assert_eq!(messages, [("files load each other: a.js -> b.js -> c.js -> a.js", 3)]);
    repo.assert_conforms::<ImportCyclesProbe>();
}

#[test]
fn a_cut_has_every_line_that_joins_its_two_files() {
    let repo =
        Repo::parse("-- a.js\nimport './b';\n\nexport * from './b';\n-- b.js\nimport './a';\n\nexport * from './a';");
    let cut = repo.run::<ImportCyclesProbe>().slice.cycles.remove(0).cut;
    assert_eq!(Vec::from_iter(cut.iter().map(|edge| (&edge.from, edge.line))), [(&cut[0].from, 1), (&cut[0].from, 3)]);
}
