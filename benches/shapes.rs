//! Repositories whose shape punishes an algorithm that is worse than linear. Each has a size `n`, and a file src/m0.ts.

use serde_json::{Map, Value, json};

pub(crate) type Files = Vec<(String, String)>;

pub(crate) struct Shape {
    pub(crate) name: &'static str,
    /// The smaller of the two sizes that are measured.
    pub(crate) size: usize,
    pub(crate) files: fn(usize) -> Files,
}

pub(crate) const SHAPES: [Shape; 14] = [
    Shape { name: "libraries that share `paths`", size: 100, files: shared_paths },
    Shape { name: "workspace packages", size: 150, files: workspace },
    Shape { name: "a cycle through a barrel", size: 150, files: barrel_cycle },
    Shape { name: "a chain of `export *`", size: 800, files: star_chain },
    Shape { name: "a chain of named re-exports", size: 800, files: named_chain },
    Shape { name: "a transitive boundary", size: 1500, files: boundary },
    Shape { name: "findings in one file", size: 1000, files: findings_in_one_file },
    Shape { name: "a folder that moves", size: 500, files: folder_that_moves },
    Shape { name: "one long cycle", size: 500, files: ring },
    Shape { name: "many short cycles", size: 300, files: pairs },
    Shape { name: "one Go package with as many importers", size: 400, files: go_package },
    Shape { name: "a line of CODEOWNERS for each five files", size: 1000, files: owners },
    Shape { name: "findings on one line", size: 1000, files: findings_on_one_line },
    Shape { name: CALLS, size: 2000, files: calls },
];

/// The shape that is also indexed, for `callers`.
pub(crate) const CALLS: &str = "functions that call earlier ones";

/// The folder that the benchmark renames, where a shape has it.
pub(crate) const MOVING_FOLDER: &str = "before";

fn each<const K: usize>(numbers: std::ops::Range<usize>, files: impl Fn(usize) -> [(String, String); K]) -> Files {
    numbers.flat_map(files).collect()
}

/// A module that exports `m<number>`, and uses the modules that `imports` gives by number and specifier.
fn module(number: usize, imports: &[(usize, String)]) -> String {
    let lines: String = imports.iter().map(|(other, from)| format!("import {{ m{other} }} from '{from}';\n")).collect();
    let uses: Vec<String> = imports.iter().map(|(other, _)| format!("m{other}")).collect();
    format!("{lines}export function m{number}() {{ return [{}]; }}\n", uses.join(", "))
}

fn source(number: usize, text: String) -> (String, String) {
    (format!("src/m{number}.ts"), text)
}

fn sibling(number: usize) -> (usize, String) {
    (number, format!("./m{number}"))
}

fn config(path: String, value: &Value) -> (String, String) {
    (path, value.to_string())
}

fn test_of(number: usize, from: &str) -> String {
    format!("import {{ m{number} }} from '{from}';\ntest('m{number}', m{number});\n")
}

fn shared_paths(n: usize) -> Files {
    let paths: Map<String, Value> =
        (1..=n).map(|i| (format!("@libs/{i}"), json!([format!("libs/{i}/index.ts")]))).collect();
    let mut files = each(1..n + 1, |i| {
        let parent = if i == 1 { (0, "../../src/m0".to_owned()) } else { (i / 2, format!("@libs/{}", i / 2)) };
        let references = json!([{ "path": "./tsconfig.lib.json" }, { "path": "./tsconfig.spec.json" }]);
        [
            (format!("libs/{i}/index.ts"), module(i, &[parent])),
            (format!("libs/{i}/index.spec.ts"), test_of(i, &format!("@libs/{i}"))),
            config(
                format!("libs/{i}/tsconfig.json"),
                &json!({ "extends": "../../tsconfig.base.json", "files": [], "references": references }),
            ),
            config(
                format!("libs/{i}/tsconfig.lib.json"),
                &json!({ "extends": "./tsconfig.json", "files": ["index.ts"] }),
            ),
            config(
                format!("libs/{i}/tsconfig.spec.json"),
                &json!({ "extends": "./tsconfig.json", "include": ["*.spec.ts"] }),
            ),
        ]
    });
    files.push(config("tsconfig.base.json".to_owned(), &json!({ "compilerOptions": { "paths": paths } })));
    files
}

/// Each package has an unused and an undeclared dependency.
fn workspace(n: usize) -> Files {
    let mut files = each(0..n, |i| {
        let parents: Vec<usize> = [i / 2].into_iter().filter(|parent| *parent < i).collect();
        let imports: Vec<_> = parents.iter().map(|parent| (*parent, format!("@all/p{parent}"))).collect();
        let declared: Map<String, Value> = imports
            .iter()
            .map(|(_, name)| name.as_str())
            .chain(["unused"])
            .map(|name| (name.to_owned(), json!("*")))
            .collect();
        let references: Vec<Value> = parents.iter().map(|parent| json!({ "path": format!("../p{parent}") })).collect();
        let options = json!({ "outDir": "dist", "rootDir": "src" });
        [
            config(
                format!("packages/p{i}/package.json"),
                &json!({ "name": format!("@all/p{i}"), "main": "dist/index.js", "dependencies": declared }),
            ),
            config(
                format!("packages/p{i}/tsconfig.json"),
                &json!({ "compilerOptions": options, "references": references }),
            ),
            (format!("packages/p{i}/vitest.config.ts"), "export default {};\n".to_owned()),
            (format!("packages/p{i}/src/index.ts"), format!("import 'undeclared';\n{}", module(i, &imports))),
            (format!("packages/p{i}/src/index.test.ts"), test_of(i, "./index")),
        ]
    });
    let references: Vec<Value> = (0..n).map(|i| json!({ "path": format!("packages/p{i}") })).collect();
    files.push(config("tsconfig.json".to_owned(), &json!({ "files": [], "references": references })));
    files.push(config("package.json".to_owned(), &json!({ "workspaces": ["packages/*"] })));
    files
}

fn barrel_cycle(n: usize) -> Files {
    let mut files = each(1..n, |i| [source(i, module(i, &[(i - 1, "./index".to_owned())]))]);
    files.push(("src/index.ts".to_owned(), (0..n).map(|i| format!("export * from './m{i}';\n")).collect()));
    files
}

fn star_chain(n: usize) -> Files {
    each(1..n, |i| [source(i, format!("export * from './m{}';\n", i - 1))])
}

fn named_chain(n: usize) -> Files {
    each(1..n, |i| [source(i, format!("export {{ m0 }} from './m{}';\n", i - 1))])
}

/// `n` files cross the boundary, each through a chain of up to `n` more.
fn boundary(n: usize) -> Files {
    let mut files = each(1..n, |i| {
        let imports: Vec<_> = [i - 1, i / 2].into_iter().take(if i > 2 { 2 } else { 1 }).map(sibling).collect();
        [source(i, module(i, &imports)), (format!("ui/{i}.ts"), module(n, &[(i, format!("../src/m{i}"))]))]
    });
    let rule = "[[probes.boundaries.rules]]\nname = 'ui'\nfrom = ['ui']\nforbid = ['src/m0.ts']\ntransitive = true\n";
    files.push(("probe.toml".to_owned(), rule.to_owned()));
    files
}

fn findings_in_one_file(n: usize) -> Files {
    vec![source(0, (0..n).map(|i| format!("import './missing{i}';\n")).collect())]
}

fn folder_that_moves(n: usize) -> Files {
    each(1..n, |i| {
        let user = module(n, &[(i, format!("../{MOVING_FOLDER}/m{i}"))]);
        [(format!("{MOVING_FOLDER}/m{i}.ts"), module(i, &[])), source(i, user)]
    })
}

fn ring(n: usize) -> Files {
    each(0..n, |i| [source(i, module(i, &[sibling((i + 1) % n)]))])
}

fn pairs(n: usize) -> Files {
    each(0..2 * n, |i| [source(i, module(i, &[sibling(i ^ 1)]))])
}

fn go_package(n: usize) -> Files {
    let mut files = each(0..n, |i| {
        let suffix = if i % 5 == 4 { "_test" } else { "" };
        let user = format!("package user\nimport \"example.com/m/api\"\nvar V{i} api.T{i}\n");
        [
            (format!("api/{i}.go"), format!("package api\ntype T{i} struct{{}}\n")),
            (format!("user{}/{i}{suffix}.go", i / 5), user),
        ]
    });
    files.push(("go.mod".to_owned(), "module example.com/m\n".to_owned()));
    files
}

fn owners(n: usize) -> Files {
    let rule = |i: usize| match i % 3 {
        0 => format!("/src/d{i}/ @team{i}\n"),
        1 => format!("src/d{i}/**/*.ts @team{i}\n"),
        _ => format!("**/d{i}/m*.ts @team{i}\n"),
    };
    let mut files = each(0..n, |i| [(format!("src/d{}/m{i}.ts", i / 5), module(i, &[]))]);
    files.push(("CODEOWNERS".to_owned(), (0..n / 5).map(rule).collect()));
    files
}

fn findings_on_one_line(n: usize) -> Files {
    vec![source(0, (0..n).map(|i| format!("import './missing{i}';")).collect())]
}

fn calls(n: usize) -> Files {
    let mut files = each(1..n, |i| {
        let callees = std::collections::BTreeSet::from([i / 2, i / 3, i * 7 / 10]);
        let imports: String = callees.iter().map(|j| format!("import {{ m{j} }} from './m{j}';\n")).collect();
        let calls: String = callees.iter().map(|j| format!("m{j}(); ")).collect();
        [source(i, format!("{imports}export function m{i}(): void {{ {calls}}}\n"))]
    });
    files.push(("tsconfig.json".to_owned(), "{}".to_owned()));
    files
}
