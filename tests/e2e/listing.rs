use crate::support::Sandbox;

fn sources(repo: &Sandbox) -> Vec<String> {
    repo.run("--probe import-graph");
    repo.sidecar("import-graph")["data"]["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["path"].as_str().unwrap().to_owned())
        .collect()
}

/// Each edge's target, or else why it has none.
fn targets(repo: &Sandbox, file: &str) -> Vec<String> {
    repo.run("--probe import-graph");
    let graph = repo.sidecar("import-graph");
    let file = graph["data"]["files"].as_array().unwrap().iter().find(|other| other["path"] == file).unwrap();
    let answer = |edge: &serde_json::Value| {
        ["target", "reason", "package"].iter().find_map(|key| edge[key].as_str()).unwrap().to_owned()
    };
    file["imports"].as_array().unwrap().iter().map(answer).collect()
}

#[test]
fn the_files_are_those_git_would_list() {
    let repo =
        Sandbox::new("-- .gitignore\n*.gen.ts\n!keep.gen.ts\n/out\nlogs/\n-- a/.gitignore\n/local.ts\n!again.gen.ts");
    let names = [
        "a.ts",
        "a-b.ts",
        "a/b.ts",
        "a.b/c.ts",
        "a0.ts",
        "a/local.ts",
        "a/x/local.ts",
        "a/again.gen.ts",
        "z.gen.ts",
        "keep.gen.ts",
        "out/forced.ts",
        "out/other.ts",
        "a/out/c.ts",
        "a/logs/d.ts",
        ".hidden/e.ts",
        "info.ts",
        "global.ts",
        "deleted.ts",
        "nested/f.ts",
    ];
    names.iter().for_each(|name| repo.write(name, ""));
    repo.git(&["init", "-q"]);
    repo.git(&["init", "-q", "nested"]);
    repo.write(".git/info/exclude", "info.ts");
    repo.write("../.config/git/ignore", "global.ts");
    repo.git(&["add", "-f", "out/forced.ts", "a/b.ts", "a.b/c.ts", "a0.ts", "deleted.ts"]);
    repo.remove("deleted.ts");

    let mut expected: Vec<String> =
        repo.git(&["ls-files", "-co", "--exclude-standard", "*.ts"]).lines().map(Into::into).collect();
    expected.retain(|file| file != "deleted.ts");
    expected.sort();
    assert_eq!((sources(&repo), expected.len()), (expected, 11));

    repo.write("node_modules/p/index.js", "");
    repo.write("probe.toml", "exclude = ['a*', '*.gen.ts']");
    assert_eq!(sources(&repo), [".hidden/e.ts", "out/forced.ts"]);
}

#[test]
fn ignore_rules_keep_their_case_whatever_git_is_told() {
    let repo = Sandbox::new("-- .gitignore\nOut\n-- out/a.ts");
    repo.git(&["init", "-q"]);
    repo.git(&["config", "core.ignoreCase", "true"]);
    assert_eq!(sources(&repo), ["out/a.ts"]);
}

#[test]
fn a_link_is_no_importer_and_leads_to_its_target_within_the_root() {
    let repo = Sandbox::new(
        "-- real/a.ts\n-- m.ts\nimport './alias'; import './folder/a'; import './loop'; import './out/x'; import './self/self/real/a';",
    );
    repo.write("../elsewhere/x.ts", "import 'secret'");
    for (link, target) in [
        ("alias.ts", "folder/a.ts"),
        ("folder", "real"),
        ("loop.ts", "loop.ts"),
        ("out", "../elsewhere"),
        ("self", "."),
    ] {
        repo.link(link, target);
    }
    assert_eq!(sources(&repo), ["m.ts", "real/a.ts"]);
    assert_eq!(targets(&repo, "m.ts"), ["real/a.ts", "real/a.ts", "outside_root", "outside_root", "real/a.ts"]);
}

#[test]
fn ignored_files_change_no_edge_and_only_a_broken_import_is_a_finding() {
    let repo = Sandbox::new(
        "-- .gitignore\ngenerated/\n*.js\n-- m.ts\nimport './generated/client'; import './typo.js'; import 'p';",
    );
    let before = targets(&repo, "m.ts");
    assert_eq!(before, ["ignored", "not_found", "p"]);
    assert_eq!(repo.sidecar("import-graph")["findings"].as_array().unwrap().len(), 1);

    ["generated/client.ts", "m.js", "node_modules/p/index.js"].iter().for_each(|file| repo.write(file, ""));
    assert_eq!(repo.run("--probe import-graph").misses(), [""; 0]);
    repo.write(".gitignore", "*.js");
    assert_eq!(targets(&repo, "m.ts")[0], "generated/client.ts");
}

#[test]
fn a_virtual_environment_is_never_listed() {
    let repo = Sandbox::new("-- a.ts\n-- tool/lib/own.ts\n-- tool/setup.cfg");
    let install = |folder: &str, marker: &str| {
        for file in [marker, "lib/python3.12/site-packages/p/static.js", "share/p/page.js"] {
            repo.write(&format!("{folder}{file}"), "");
        }
    };
    install("committed/", "pyvenv.cfg");
    repo.commit();
    for (folder, marker) in
        [("env/", "pyvenv.cfg"), ("conda/", "conda-meta/history"), ("tool/", "pyvenv.cfg"), ("", "pyvenv.cfg")]
    {
        install(folder, marker);
    }
    assert_eq!(sources(&repo), ["a.ts", "tool/lib/own.ts"]);
    assert_eq!(repo.probe("affected --format json").ok().json()["changed"], serde_json::json!([]));
    repo.run("--probe import-graph --rev HEAD --out ../at-head");
    assert_eq!(repo.read("../at-head/slices/import-graph.json"), repo.read(".probe/slices/import-graph.json"));
}
