use probe_javascript::ts_projects::TsProjectsProbe;
use probe_testkit::Repo;
use serde_json::json;

#[test]
fn every_script_belongs_to_exactly_one_project() {
    let repo = Repo::parse(
        r#"
        -- tsconfig.base.json
        { "compilerOptions": { "strict": true, "outDir": "${configDir}/out", "paths": { "@/*": ["./*"] } } }
        -- app/tsconfig.json
        { "extends": "../tsconfig.base.json", "include": ["src"], "compilerOptions": { "strict": null }, "references": [{ "path": "../lib" }] }
        -- app/tsconfig.spec.json
        { "include": ["src", "spec"] }
        -- app/src/a.ts
        -- app/src/b.js
        -- app/spec/a.ts
        -- lib/tsconfig.json
        { oops
        -- lib/c.ts
        -- .hidden/d.mjs
        "#,
    );
    let projects = repo.run::<TsProjectsProbe>().slice.projects;
    let found: Vec<_> = projects
        .iter()
        .map(|project| (project.name.as_str(), project.files.join(" "), project.error.is_some()))
        .collect();
    let expected = [
        (". (generated)", ".hidden/d.mjs", false),
        ("app (generated)", "app/src/b.js", false),
        ("app/tsconfig.json", "app/src/a.ts", false),
        ("app/tsconfig.spec.json", "app/spec/a.ts", false),
        ("lib/tsconfig.json", "lib/c.ts", true),
    ];
    assert_eq!(found, expected.map(|(name, files, is_broken)| (name, files.to_owned(), is_broken)));
    assert_eq!(json!(projects[2].options), json!({ "outDir": "app/out", "paths": { "@/*": ["*"] } }));
    assert_eq!(projects[2].references, ["lib/tsconfig.json"]);
    repo.assert_conforms::<TsProjectsProbe>();
}
