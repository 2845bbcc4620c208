use super::*;

fn show(value: &Value) -> String {
    let list = |values: &[Value], separator: &str| values.iter().map(show).collect::<Vec<_>>().join(separator);
    match value {
        Value::Nothing => "-".to_owned(),
        Value::Bool(is_true) => is_true.to_string(),
        Value::Text(text) => format!("'{text}'"),
        Value::Path(Base::OwnFolder, way) => format!("own:{way}"),
        Value::Path(Base::WorkingFolder, way) => format!("cwd:{way}"),
        Value::Regex(source) => format!("/{source}/"),
        Value::List(items) => format!("[{}]", list(items, ", ")),
        Value::Either(alternatives) => list(alternatives, " | "),
        Value::Outside(reference) => {
            reference.specifier.iter().chain(&reference.members).cloned().collect::<Vec<_>>().join(".")
        }
        Value::Call(call) => format!("{}({})", call.name, list(&call.arguments, ", ")),
        Value::Unknown { line, parts } => format!("?{line}({})", list(parts, ", ")),
        Value::Object(properties) => {
            let shown = properties.iter().map(|property| match &property.key {
                Some(key) => format!("{key}{}: {}", if property.is_certain { "" } else { "?" }, show(&property.value)),
                None => format!("...{}", show(&property.value)),
            });
            format!("{{{}}}", shown.collect::<Vec<_>>().join(", "))
        }
    }
}

#[track_caller]
fn check(code: &str, expected: &str) {
    let module = evaluate(code, "ts").unwrap();
    assert_eq!(module.default_export().into_iter().map(show).collect::<Vec<_>>().join(" | "), expected);
}

#[test]
fn constants_spreads_and_conditions() {
    check("const a = { x: 'a', y: /y/ }; export default { ...a, x: `${a.x}b` } as C", "{y: /y/, x: 'ab'}");
    check("export default ['a', ...(ci ? ['b'] : []), ci && 'c']", "['a', 'b' | -, 'c' | -]");
    check("export default { ...(ci ? { a: 'b' } : {}), ...more }", "{a?: 'b', ...more}");
    check("export default (ci ? 'a' : 'b') + '.ts'", "'a.ts' | 'b.ts'");
    check("const { a = 'x', b: [, c] } = { b: ['y', 'z'] }; export default [a, c]", "['x', 'z']");
    check("const a = 'outer'; export default () => { const a = 'inner'; return a }", "'inner'");
}

#[test]
fn paths() {
    check("import { resolve as r } from 'node:path'; export default r(__dirname, 'a', '../b')", "own:./b");
    check("module.exports = require('path').join(process.cwd(), 'a')", "cwd:./a");
    check("export default fileURLToPath(new URL('../a', import.meta.url))", "own:../a");
    check("export default new URL('.', import.meta.url).pathname + 'a'", "own:./a");
    check("const here = path.dirname(fileURLToPath(import.meta.url)); export default here + '/a'", "own:./a");
    check("export default [require.resolve('./a'), require.resolve('b')]", "[own:./a, resolve('b')]");
    check("\nexport default path.join(__dirname, name, 'a', 'b')", "?2(name, 'a/b')");
}

#[test]
fn functions_and_loops() {
    check(
        "export default defineConfig(({ mode }) => { if (mode) return at('a'); return at() }); function at(x = 'b') { return x }",
        "'a' | 'b'",
    );
    check("export default ['a', 'b'].map((name) => `./${name}`)", "['./a', './b']");
    check(
        "const all = {}; for (const [k, v] of Object.entries({ a: 'b' })) all[k] = v; export default all",
        "{a?: 'b'}",
    );
    check("const all = ['a']; if (ci) all.push('b'); export default [...all]", "['a' | -, 'b' | -]");
    check("const f = (x) => f([x]); export default f('a')", "?1(['a'])");
}

#[test]
fn what_is_imported_stays_a_reference() {
    let code = "import base from './base'; export default mergeConfig(base, { a: base.test.a })";
    check(code, "mergeConfig(./base.default, {a: ./base.default.test.a})");
    assert_eq!(evaluate(code, "ts").unwrap().imports, ["./base"]);
}

#[test]
fn a_change_that_reaches_no_export_is_an_effect() {
    let module =
        evaluate("export default { webpack(config) { config.alias.a = 'b'; config.set('c') } }", "js").unwrap();
    assert_eq!(module.strings(), ["b", "c"]);
    assert!(module.settings().iter().any(|setting| setting.is("alias.a")));
}

#[test]
fn settings_are_found_in_code_that_has_no_model() {
    for code in [
        "class C { static make() { return { test: { setupFiles: ['s'] } } } } export default C.make()",
        "export default new (class { get config() { return { test: { setupFiles: ['s'] } } } })().config",
        "export default class { test = { setupFiles: ['s'] } }",
        "namespace N { export const c = { test: { setupFiles: ['s'] } } } export default N.c",
        "const c = { test: {} }; (c.test.setupFiles ||= []).push('s'); export default c",
        "export default tag`${{ setupFiles: ['s'] }}`",
    ] {
        let module = evaluate(code, "ts").unwrap();
        let is_found = |setting: &Setting<'_>| setting.key == "setupFiles" && setting.value.strings() == ["s"];
        assert!(module.settings().iter().any(is_found), "{code}");
    }
}

#[test]
fn data_formats() {
    for (text, extension) in [("// c\n{ a: ['b',] }", "babelrc"), ("a: [b]", "yml"), ("a = ['b']", "toml")] {
        assert_eq!(show(&evaluate(text, extension).unwrap().exports), "{default: {a: ['b']}}");
    }
    assert_eq!(show(&evaluate("", "json").unwrap().exports), "{default: -}");
    assert_eq!(evaluate("{\n\n  \"a\" 1 }", "json").unwrap_err(), 3);
}

#[test]
fn hostile_code_takes_bounded_work() {
    let chain = |first: &str, step: &str| {
        let steps =
            (1..=2000).map(|count| format!("const a{count} = {};", step.replace('@', &format!("a{}", count - 1))));
        format!("const a0 = {first}; {} export default [a2000, a2000()];", steps.collect::<String>())
    };
    for code in [
        chain("'a'", "[@, @]"),
        chain("'a'", "[[[[@]]]]"),
        chain("'a'", "@ + @"),
        chain("'a'", "c ? @ + 'a' : @ + 'b'"),
        chain("() => 'a'", "() => [@(), @()]"),
        chain("['a', 'b']", "@.flatMap(() => @)"),
        format!("export default {}{}", "[".repeat(20_000), "]".repeat(20_000)),
        format!("let a; a{} = 'b'", ".a".repeat(20_000)),
        format!("const a = ['a', 'b']; {} f(x)", "for (const x of a) ".repeat(60)),
    ] {
        let module = evaluate(&code, "js").unwrap();
        assert!(module.strings().len() < 1_000_000);
    }
}
