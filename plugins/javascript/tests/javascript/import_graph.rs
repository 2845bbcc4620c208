//! Each test is a small repository and the edges that its files must have.

mod extraction;
mod limits;
mod packages;
mod properties;
mod tsconfig;

use probe_javascript::import_graph::ImportGraphProbe;
use probe_sdk::Status;
use probe_sdk::facts::{Edge, Imports, Resolution};
use probe_testkit::Repo;

const FULL_PARSE: &str = "[probes.import-graph]\nfull_parse = true";

fn describe(edge: &Edge) -> String {
    let name = |value: serde_json::Value| value.as_str().unwrap().to_owned();
    let json = serde_json::to_value(edge).unwrap();
    let mut words = vec![edge.specifier.clone(), "->".into()];
    words.push(match edge.resolution {
        Resolution::File => edge.target.unwrap().to_string(),
        Resolution::Unresolved => name(json["reason"].clone()),
        _ => name(json["resolution"].clone()),
    });
    words.extend(edge.package.iter().map(|package| format!("({package})")));
    words.extend(edge.runtime_target.iter().map(|file| format!("runs {file}")));
    words.extend(Some(name(json["kind"].clone())).filter(|kind| kind != "import"));
    words.extend(edge.type_only.then(|| "type".into()));
    words.extend(edge.lazy.then(|| "lazy".into()));
    words.join(" ")
}

fn lines(graph: &Imports) -> Vec<String> {
    graph
        .files
        .iter()
        .flat_map(|file| file.imports.iter().map(|edge| format!("{}: {}", file.path, describe(edge))))
        .collect()
}

/// Checks every edge of the repository, in both modes.
#[track_caller]
fn check(files: &str, expected: &str) {
    check_repo(&Repo::parse(files), expected);
}

#[track_caller]
fn check_repo(repo: &Repo, expected: &str) {
    let expected: Vec<&str> = expected.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    for repo in [repo.clone(), repo.clone().file("probe.toml", FULL_PARSE)] {
        let found = lines(&repo.run::<ImportGraphProbe>().slice);
        assert_eq!(found, expected, "found:\n{}", found.join("\n"));
    }
}

#[test]
fn conforms() {
    Repo::parse(
        r#"
        -- package.json
        { "workspaces": ["libs/*"] }
        -- libs/a/package.json
        { "name": "a", "exports": "./dist/index.js" }
        -- libs/a/src/index.ts
        -- main.ts
        import "a"; import "./gone"; import.meta.glob("./libs/**/*.ts");
        "#,
    )
    .assert_conforms::<ImportGraphProbe>();
}

#[test]
fn a_broken_import_is_a_finding_whose_fingerprint_survives_a_move() {
    let finding = |text: &str| Repo::new().file("a.ts", text).run::<ImportGraphProbe>().findings.remove(0);
    let before = finding("import './gone';");
    let after = finding("\n/* é😀 */ import x from './gone';");
    assert_eq!((before.rule.as_str(), after.line, after.column), ("unresolved-import", Some(2), Some(24)));
    assert_eq!(before.fingerprint, after.fingerprint);
    assert_ne!(before.fingerprint, finding("import './other';").fingerprint);
}

#[test]
fn it_says_what_it_could_not_see() {
    let run = Repo::new()
        .file("a.js", "import '@/x';\nrequire(name);\nclass A { require(name) {} }")
        .run::<ImportGraphProbe>();
    assert_eq!(run.slice.files[0].computed_imports, [2]);
    assert_eq!(run.diagnostics[0].code, "import-graph.unknown-alias");
    assert_eq!(Repo::new().file("notes.md", "").run::<ImportGraphProbe>().status, Status::Skipped);
}
