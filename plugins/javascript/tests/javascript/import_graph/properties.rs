//! Seeded programs. Both modes must find exactly the imports that were planted, and no decoy.
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn these into a longer fuzzing run.

use probe_javascript::import_graph::ImportGraphProbe;
use probe_testkit::Repo;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::import_graph::FULL_PARSE;

/// `M` is a planted specifier. Each statement has its dialects (`t` for .ts, `x` for .tsx, `j` for
/// .js) and whether its import is lazy.
const IMPORTS: &[(&str, &str, bool)] = &[
    ("txj", "import 'M'", false),
    ("txj", "import a, { b as c, default as d } from \"M\"", false),
    ("txj", "import /* x */ * as\nfrom from // y\n 'M'", false),
    ("txj", "import { \"a b\" as c } from 'M' with { type: 'json' }", false),
    ("txj", "import defer * as n from 'M'", false),
    ("txj", "export * as default from 'M'", false),
    ("txj", "export { a as null, b as export }\nfrom 'M'", false),
    ("tx", "import type { A } from 'M'", false),
    ("tx", "export type * from 'M'", false),
    ("tx", "import e = require('M')", false),
    ("tx", "type T = typeof import('M')['a']", false),
    ("txj", "const p = import(/* c */ `M`)", true),
    ("txj", "const { q } = require('M')", false),
    ("txj", "if (a(b)) { x = [require(\"M\")] }", false),
    ("txj", "for (const i of f()) { switch (i) { case g(): { require('M') } } }", false),
    ("txj", "const s = `a${`b${require('M')}`}c`", false),
    ("txj", "const f = async (a, b) => a ? require('M') : b", true),
    ("txj", "const o = { m() { return require('M') }, n: 1 }", true),
    ("txj", "class K { static async *m() { require('M') } }", true),
    ("tx", "function g<T extends { a: 1 }>(a: T): a is T & {} { return require('M') }", true),
    ("xj", "const v = <A b={require('M')}>it's</A>", false),
    ("xj", "const w = () => <><i>{a}</i>{require('M')}</>", true),
];
/// Code that imports nothing: decoys, and valid syntax that the grammars reject.
const OTHERS: &[(&str, &str)] = &[
    ("txj", "// import 'decoy'"),
    ("txj", "/* require('decoy') */"),
    ("txj", "let a = \"import 'decoy'\", b = 'it\\'s from \"decoy\"'"),
    ("txj", "let t = `\nimport 'decoy'\n${a}\\` require('decoy')`"),
    ("txj", "if (a) /import 'decoy'[/`]/.test(b)"),
    ("txj", "let q = a / b, r = c++ / d / 'e'"),
    ("txj", "let s = a.return / 2 + '/import \"decoy\"'"),
    ("txj", "x.require('decoy').import('decoy').from('decoy')"),
    ("txj", "let o = { import: 'decoy', from: 'decoy', require() {} }"),
    ("txj", "let u = String.raw`\\unicode`, größe = a < b"),
    ("txj", "class F { accessor = 1; static accessor y = 2 }"),
    ("t", "let c = <T>a, d = b! / 2"),
    ("tx", "interface V<in out T> { <U>(a: U): T\n in_use: boolean }"),
    ("tx", "type G = <T>(a: T) => `x${T}`"),
    ("tx", "const h = <T,>(a: T) => a, i = tag<{ a: 1 }>`'`"),
    ("xj", "let j = <p title=\"it's\">import 'decoy' /* ` {a > b}</p>"),
    ("xj", "let k = <a href='?a=1&b=2'>this & that</a>"),
];

#[derive(Debug)]
struct Program {
    extension: &'static str,
    text: String,
    planted: Vec<(String, bool)>,
}

fn program() -> impl Strategy<Value = Program> {
    let statement = (0..IMPORTS.len() + OTHERS.len(), select(&[";\n", "\n", "\r\n\r\n", " ;\n\t"][..]));
    (select(&[("ts", 't'), ("tsx", 'x'), ("js", 'j')][..]), prop::collection::vec(statement, 0..12)).prop_map(
        |((extension, dialect), statements)| {
            let mut program = Program { extension, text: String::new(), planted: Vec::new() };
            for (choice, separator) in statements {
                let (dialects, text, lazy) = IMPORTS.get(choice).map_or_else(
                    || (OTHERS[choice - IMPORTS.len()].0, OTHERS[choice - IMPORTS.len()].1, None),
                    |&(dialects, text, lazy)| (dialects, text, Some(lazy)),
                );
                if dialects.contains(dialect) {
                    let specifier = format!("m{}", program.planted.len());
                    program.text += &(text.replace('M', &specifier) + separator);
                    program.planted.extend(lazy.map(|lazy| (specifier, lazy)));
                }
            }
            program
        },
    )
}

fn seeded(cases: u32) -> ProptestConfig {
    proptest::test_runner::contextualize_config(ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn both_modes_find_what_was_planted(programs in prop::collection::vec(program(), 1..100)) {
        let repo = programs.iter().enumerate().fold(Repo::new(), |repo, (number, program)| repo.file(&format!("{number:03}.{}", program.extension), &program.text));
        let tuned = repo.run::<ImportGraphProbe>().slice;
        let reference = repo.file("probe.toml", FULL_PARSE).run::<ImportGraphProbe>().slice;
        for ((program, tuned), reference) in programs.iter().zip(&tuned.files).zip(&reference.files) {
            let found: Vec<_> = tuned.imports.iter().map(|edge| (edge.specifier.clone(), edge.lazy)).collect();
            prop_assert_eq!(&found, &program.planted, "{}", program.text);
            prop_assert_eq!(tuned, reference, "{}", program.text);
        }
    }

    #[test]
    fn no_soup_of_fragments_breaks_the_lexers(soups in prop::collection::vec((select(&["ts", "jsx", "vue", "astro"][..]), prop::collection::vec(select(FRAGMENTS), 0..40)), 1..300)) {
        let name = |number: usize, extension: &str| format!("{number:03}.{extension}");
        let repo = soups.iter().enumerate().fold(Repo::new(), |repo, (number, (extension, soup))| repo.file(&name(number, extension), format!("import 'first';\n{}", soup.concat())));
        for file in repo.run::<ImportGraphProbe>().slice.files.iter().filter(|file| file.path.ends_with("s") || file.path.ends_with("x")) {
            prop_assert_eq!(&file.imports[0].specifier, "first");
        }
    }
}

const FRAGMENTS: &[&str] = &[
    "import",
    "export",
    "require",
    "from",
    "type",
    "vi.mock",
    "import.meta.glob",
    "new URL",
    "class",
    "static",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "<",
    ">",
    "</",
    "/>",
    "/",
    "/*",
    "/**",
    "*/",
    "//",
    "///<reference path=",
    "'",
    "\"",
    "`",
    "${",
    "\\",
    "\\u",
    "=>",
    "=",
    ":",
    "?",
    ",",
    ";",
    ".",
    "*",
    "+",
    "!",
    "@import",
    "@a",
    "#",
    " ",
    "\n",
    "\r",
    "\u{2028}",
    "\u{a0}",
    "\0",
    "é",
    "😀",
    "a",
    "1",
    "'./é'",
    "<script",
    "</script>",
    "<template",
    "<!--",
    " src=",
    "---",
];
