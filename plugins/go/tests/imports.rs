use probe_go::{GoCycles, GoImports, GoModules};
use probe_sdk::facts::{Edge, Imports};
use probe_sdk::{Severity, Status};
use probe_testkit::Repo;

fn edges(graph: &Imports, file: &str) -> Vec<String> {
    let describe = |edge: &Edge| match (edge.reason, &edge.target) {
        (Some(reason), _) => format!("{reason:?}"),
        (_, Some(target)) => target.to_string(),
        _ => format!("{:?}:{}", edge.resolution, edge.module().unwrap()),
    };
    graph.file(file).unwrap().imports.iter().map(describe).collect()
}

const MODULES: &str = r#"
    -- go.mod
    module "shop" // a name needs no dot

    require (
        example.com/lib v1.0.0
        example.com/pinned v1.0.0
        example.com/away v1.0.0
        shop/nested v1.2.0 // indirect
    )
    replace example.com/lib => ./third/lib
    replace example.com/pinned v0.1.0 => ./third/lib
    replace example.com/away => ../away
    -- root.go
    package shop
    -- cmd/main.go
    /* A comment,
    func in which declarations seem to start. */
    package main

    import "net/http"
    import (
        // "commented/out"
        _ "shop"
        . `shop/tax`
        lib "example.com/lib/deep"
        "example.com/pinned/sub"
        "example.com/away"
        "shop/nested/inner"
        "shop/gone"
    )

    var text = `
    import "in/a/string"`
    -- tax/tax.go
    package tax
    -- tax/tax_windows.go
    //go:build windows
    package tax
    -- tax/gen.go
    //go:build ignore
    package main
    -- tax/_draft.go
    package tax
    -- tax/tax_test.go
    package tax_test
    -- third/lib/go.mod
    module example.com/lib
    -- third/lib/deep/deep.go
    package deep
    -- nested/go.mod
    module shop/nested
    -- nested/inner/inner.go
    package inner
"#;

#[test]
fn imports_resolve_by_modules_and_replacements() {
    let run = Repo::parse(MODULES).run::<GoImports>();
    assert_eq!(
        edges(&run.slice, "cmd/main.go"),
        [
            "Builtin:net/http",
            ".",
            "tax",
            "third/lib/deep",
            "Package:example.com/pinned",
            "OutsideRoot",
            "Package:shop/nested",
            "NotFound"
        ]
    );
    let findings: Vec<_> =
        run.findings.iter().map(|finding| (finding.subject.as_str(), finding.line, finding.severity)).collect();
    assert_eq!((findings, run.diagnostics), (vec![("shop/gone", Some(14), Severity::Error)], Vec::new()));
}

#[test]
fn comments_and_literals_hide_no_import_and_add_none() {
    let text = "package a // import \"x/a\"\r\n\nimport é \"one\"; import (\n\t// \"no\"\n\t_ /* \"no\"\n*/ \"two\"; . `three`)\n\
                import \"embed\"\nvar quote, text = '\"', \"\\\" //go:embed no\"\n//go:embed a.go\nvar own embed.FS";
    let run = Repo::parse("-- go.mod\nmodule a").file("a.go", text).run::<GoImports>();
    assert_eq!(edges(&run.slice, "a.go"), ["Builtin:one", "Builtin:two", "Builtin:three", "Builtin:embed", "a.go"]);
    assert_eq!(run.diagnostics, []);
}

#[test]
fn the_imports_after_a_mistake_are_read() {
    let text = "package a\n\nimport (\n<<<<<<< ours\n\"os\"\n=======\n\"io\"\n)\nimport\nimport \"fmt\"";
    let run = Repo::parse("-- go.mod\nmodule a").file("a.go", text).run::<GoImports>();
    assert_eq!(edges(&run.slice, "a.go"), ["Builtin:os", "Builtin:io", "Builtin:fmt"]);
    assert_eq!(Vec::from_iter(run.diagnostics.iter().map(|mistake| mistake.line)), [Some(3)]);
}

#[test]
fn a_folder_stands_for_its_files_under_every_build_constraint() {
    let graph = Repo::parse(MODULES).run::<GoImports>().slice;
    let imports = &graph.file("cmd/main.go").unwrap().imports;
    assert_eq!(Vec::from_iter(imports[1].targets()), ["root.go"]);
    assert_eq!(Vec::from_iter(imports[2].targets()), ["tax/tax.go", "tax/tax_windows.go"]);
}

#[test]
fn a_workspace_joins_modules_and_vendor_stands_in_for_the_rest() {
    let joined = Repo::parse(MODULES).file("go.work", "go 1.22\r\nuse (\r\n\t.\r\n\t./nested\r\n)\r\n");
    assert_eq!(edges(&joined.run::<GoImports>().slice, "cmd/main.go")[6], "nested/inner");

    let vendored = Repo::parse(MODULES)
        .file("vendor/modules.txt", "")
        .file("vendor/example.com/pinned/sub/a.go", "package sub\nimport \"example.com/lib/deep\"")
        .file("vendor/example.com/lib/deep/deep.go", "package deep");
    let graph = vendored.run::<GoImports>().slice;
    assert_eq!(
        edges(&graph, "cmd/main.go")[2..5],
        ["tax", "vendor/example.com/lib/deep", "vendor/example.com/pinned/sub"]
    );
    assert_eq!(edges(&graph, "vendor/example.com/pinned/sub/a.go"), ["vendor/example.com/lib/deep"]);
}

#[test]
fn embed_patterns_lead_to_their_files() {
    let files = r#"
        -- go.mod
        module a
        -- web/web.go
        package web
        import "embed"
        //go:embed static "two words.txt" *.sql
        var plain embed.FS
        //go:embed all:hidden missing
        var all embed.FS
        const text = `
        //go:embed static`
        -- web/static/deep/a.css
        -- web/static/_skipped.css
        -- web/two words.txt
        -- web/a.sql
        -- web/more/b.sql
        -- web/hidden/.keep
    "#;
    assert_eq!(
        edges(&Repo::parse(files).run::<GoImports>().slice, "web/web.go"),
        ["Builtin:embed", "web/static/deep/a.css", "web/two words.txt", "web/a.sql", "web/hidden/.keep", "NotFound"]
    );
}

#[test]
fn a_broken_file_costs_one_diagnostic_and_no_other_edges() {
    let repo = Repo::parse("-- go.mod\nmodule a\n-- b/b.go\npackage b\n-- c/c.go\npackage c\nimport \"a/b\"");
    let broken = [
        ("b/cut.go", "package b\nimport (\n\"fmt"),
        ("b/empty.go", ""),
        ("go.mod", "module a\nrequire (\nwhat\nnow\n"),
    ];
    for (file, content) in broken {
        let run = repo.clone().file(file, content).run::<GoImports>();
        let paths: Vec<_> = run.diagnostics.iter().map(|diagnostic| diagnostic.path.as_deref()).collect();
        assert_eq!((paths, run.status), (vec![Some(file)], Status::Partial));
        assert_eq!(edges(&run.slice, "c/c.go"), ["b"]);
    }
}

#[test]
fn the_probes_conform() {
    let repo = Repo::parse(MODULES).file("tax/testdata/rates.csv", "1");
    repo.assert_conforms::<GoImports>();
    repo.assert_conforms::<GoModules>();
    repo.assert_conforms::<GoCycles>();
}
