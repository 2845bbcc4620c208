use probe_javascript::reflection::ReflectionProbe;
use probe_javascript::reflection::slice::SiteKind::*;
use probe_testkit::Repo;

#[test]
fn finds_each_kind_and_no_look_alike() {
    let cases = [
        ("eval(a); window.eval(a); (0, eval)(a); model.eval(); class A { eval(a) {} }", Eval, 3),
        ("new Function(a); Function('b')(); let f: Function; a instanceof Function", FunctionConstructor, 2),
        ("require(a); require(`./${a}`); require('a'); a.require(b)", ComputedRequire, 2),
        ("import(a + '.js'); import(`a`); import.meta.url", ComputedImport, 1),
        (
            "a[b](); a?.[b.c]?.(); a['b'](); a[0](); a[b]; x = { [k]() {}, async [k]() {} }; a[Symbol.iterator]()",
            ComputedCall,
            2,
        ),
        (
            "A.prototype.b = 1; a.B.prototype[c] = 1; a.__proto__ = b; Object.setPrototypeOf(a, b); Object.assign(A.prototype, b); \
             A.prototype.b.call(c); Object.create(A.prototype, {})",
            PrototypeChange,
            5,
        ),
        ("@a.b() class A { @c d = '@e' } /** @f */", Decorator, 2),
    ];
    for (source, kind, count) in cases {
        let files = Repo::new().file("a.ts", source).run::<ReflectionProbe>().slice.files;
        assert_eq!(files[0].sites.iter().map(|site| site.kind).collect::<Vec<_>>(), vec![kind; count], "{source}");
    }
}

#[test]
fn a_local_of_the_same_name_is_no_site() {
    let source = "function f(process, Function) { process.env.A; new Function(a); }\n\
                  { const eval = safe; eval(a); } job.process.env.B;\n\
                  import process from 'node:process'; process.env.C; globalThis.process.env.D;";
    let slice = Repo::new().file("a.js", source).run::<ReflectionProbe>().slice;
    assert_eq!(slice.environment_variables, ["C", "D"]);
    assert_eq!(slice.files[0].sites.len(), 2);
}

#[test]
fn environment_variables_have_names_and_never_values() {
    let source = "const a = process.env.A ?? 'secret', b = process.env['B'], { C, D: d = 'secret' } = process.env;\n\
                  process.env.WRITTEN = 'secret'; import.meta.env?.E; Deno.env.get('F'); process.env[key]; // process.env.G";
    let repo = Repo::new().file("a.js", source).file(".env", "A=secret");
    let slice = repo.run::<ReflectionProbe>().slice;
    assert_eq!(slice.environment_variables, ["A", "B", "C", "D", "E", "F"]);
    let last = slice.files[0].sites.last().unwrap();
    assert_eq!((last.name.as_deref(), last.line, last.column), (None, 2, 72));
    assert!(!repo.sidecar::<ReflectionProbe>().to_string().contains("secret"));
    repo.assert_conforms::<ReflectionProbe>();
}

#[test]
fn the_environment_under_casts_and_other_names() {
    let source = "import { env } from 'node:process'; env.A; process.env!.B; f((process.env as any).C); process['env'].D; const { E }: Env = process.env;";
    assert_eq!(
        Repo::new().file("a.ts", source).run::<ReflectionProbe>().slice.environment_variables,
        ["A", "B", "C", "D", "E"]
    );
}
