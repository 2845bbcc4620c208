//! `query unused`, its two rules, and their repairs.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::repairs::text;
use crate::support::Sandbox;

fn app() -> Sandbox {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "private": true, "scripts": { "start": "tsx src/start.ts" } }
        -- src/start.ts
        import { used } from "./barrel";
        -- src/barrel.ts
        export { forgotten, used } from "./text";
        -- src/text.ts
        export const used = 1;
        export function forgotten() {}
        export default class Old {}
        -- src/dead.ts
        import "./helper";
        -- src/helper.ts
        export {};
        "#,
    );
    repo.commit();
    repo
}

#[test]
fn the_query_lists_and_explains() {
    let repo = app();
    assert_eq!(repo.words("query unused --files"), "src/dead.ts src/helper.ts");
    assert_eq!(repo.words("query unused --exports"), "src/text.ts:2:17  forgotten src/text.ts:3  default");
    let chain = "src/text.ts is re-exported by src/barrel.ts\nsrc/barrel.ts is imported by src/start.ts\n\
        src/start.ts is named by the script `start` of package.json\n";
    assert_eq!(repo.probe("query unused --why src/text.ts").ok().stdout(), chain);
    assert!(repo.probe("query unused --why src/dead.ts").exits(1).stdout().contains("is unused"));
    repo.probe("query unused --why package.json").exits(2).says(&["not judged"]);
}

#[test]
fn the_rules_are_off_until_they_are_asked_for() {
    let repo = app();
    let count = |arguments: &str| repo.probe(&format!("check --format json{arguments}")).json()["total"].take();
    assert_eq!([count(""), count(" --rule unused-file")], [0, 2]);
    repo.write("probe.toml", "[[overrides]]\nfiles = ['dead.ts']\nrules = { unused-file = 'error' }");
    assert_eq!(count(""), 1);
}

#[test]
fn repairs_delete_and_hide_only_when_chosen_and_can_be_undone() {
    let repo = app();
    std::fs::set_permissions(repo.root.join("src/dead.ts"), std::fs::Permissions::from_mode(0o755)).unwrap();
    repo.commit();
    let fix = "fix --rule unused-file --rule unused-export";
    assert_eq!(repo.probe(&format!("{fix} --yes")).stdout(), "");

    let offers = repo.probe(&format!("{fix} --format json")).json()["findings"].take();
    let chosen = offers.as_array().unwrap().iter().filter(|finding| finding["path"] != "src/dead.ts");
    let choices: Vec<_> = chosen
        .map(|finding| json!({ "finding": finding["fingerprint"], "option": finding["options"][0]["id"] }))
        .collect();
    repo.write("../choices.json", json!({ "choices": choices }).to_string());
    repo.write("../change.patch", repo.probe(&format!("{fix} --choices ../choices.json")).ok().stdout());
    repo.git(&["apply", "--check", "../change.patch"]);

    repo.probe(&format!("{fix} --apply --choices ../choices.json")).ok();
    assert_eq!(repo.git(&["ls-files", "--deleted"]), "src/dead.ts\nsrc/helper.ts\n");
    assert_eq!(text(&repo, "src/barrel.ts"), "export { used } from \"./text\";\n");
    assert_eq!(text(&repo, "src/text.ts"), "export const used = 1;\n");
    repo.probe("fix --undo").ok();
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn what_an_excluded_file_imports_is_in_use() {
    let repo = app();
    repo.write("probe.toml", "exclude = ['dead.ts']");
    assert_eq!(repo.words("query unused --files"), "");
}
