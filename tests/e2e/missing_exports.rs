//! What `fix` and `diff` make of an export that is gone.

use crate::repairs::text;
use crate::support::Sandbox;

fn shop() -> Sandbox {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "name": "shop", "main": "index.ts" }
        -- index.ts
        export * from "./money";
        -- money.ts
        export function format(cents: number) { return cents / 100; }
        export const round = Math.round;
        -- inner.ts
        export const spare = 1;
        -- cart.ts
        import { format, round } from "./index";
        import { format as show } from './money'
        import * as money from "./money";
        money.format(money.format(1));
        "#,
    );
    repo.commit();
    repo
}

#[test]
fn an_import_follows_a_renamed_export() {
    let repo = shop();
    repo.write("money.ts", text(&repo, "money.ts").replace("format", "show"));
    repo.commit();
    assert_eq!(repo.probe("check --format json").exits(1).json()["errors"], 3);
    repo.probe("fix --apply --yes").ok();
    let repaired = "import { show as format, round } from \"./index\";\nimport { show } from './money'\n\
        import * as money from \"./money\";\nmoney.show(money.show(1));\n";
    assert_eq!(text(&repo, "cart.ts"), repaired);
}

#[test]
fn an_import_follows_a_moved_export() {
    let repo = shop();
    repo.write("money.ts", "export function format(cents: number) { return cents / 100; }\n");
    repo.write("maths.ts", "export const round = Math.round;\n");
    repo.probe("fix --apply --yes").ok();
    assert!(
        text(&repo, "cart.ts")
            .starts_with("import { format, } from \"./index\";\nimport { round } from \"./maths\";\n")
    );
}

#[test]
fn the_imports_of_a_module_that_is_split_are_repaired_together() {
    let repo = shop();
    repo.write("cart.ts", "import { format, round } from './money';\n");
    for (file, declaration) in ["format.ts", "round.ts"].into_iter().zip(text(&repo, "money.ts").lines()) {
        repo.write(file, declaration);
    }
    repo.write("money.ts", "export {};");
    repo.probe("fix --apply --yes").ok();
    repo.probe("check").ok();
}

#[test]
fn a_new_name_with_another_body_is_offered_but_not_taken_unasked() {
    let repo = shop();
    repo.write(
        "money.ts",
        "export function format(cents: number) { return cents / 100; }\nexport const floor = Math.floor;\n",
    );
    let option = repo.probe("fix --format json").json()["findings"][0]["options"][0].take();
    assert!(option["label"].as_str().unwrap().contains("`floor`") && option["safe"] == false, "{option}");
}

#[test]
fn diff_says_what_is_public_and_what_is_still_imported() {
    let repo = shop();
    repo.write("money.ts", "export const round = Math.round;\n");
    repo.write("inner.ts", "export {};\n");
    let shown = repo.probe("diff HEAD").ok().stdout();
    let (public, inner) = shown.split_once("Public API").unwrap().1.split_once("Exports").unwrap();
    assert!(public.contains("money.ts:1 format (still imported by cart.ts)") && !public.contains("spare"), "{shown}");
    assert!(inner.contains("- inner.ts:1 spare\n"), "{shown}");
}
