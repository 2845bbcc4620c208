use std::path::Path;

use probe_engine::{Options, Places, Registry, Session};
use probe_testkit::Repo;

use crate::syntax::count;

/// Each script has `MARK` in a comment, by which a test knows its own parses.
const FILES: &str = r#"
    -- package.json
    { "name": "shop", "main": "src/index.ts", "dependencies": { "knex": "3" }, "devDependencies": { "vitest": "3" } }
    -- src/index.ts
    // MARK
    import { Cart, gone } from "./cart";
    import View from "./View.vue";
    export const start = (cart: Cart) => import(`./pages/${process.env.PAGE}`);
    -- src/cart.ts
    // MARK
    import { start } from "./index";
    export class Cart { start?: typeof start }
    -- src/cart.test.ts
    // MARK
    import { test } from "vitest";
    test("reads", () => read("./cart.json"));
    -- src/database.js
    // MARK
    require("knex")({}).migrate.latest();
    require("child_process").fork("./worker.js");
    -- src/View.vue
    <script setup lang="ts">/* MARK */ const size = useSize()</script>
    -- src/globals.d.ts
    // MARK
    declare module "./cart" { export const added: 1 }
"#;

/// Runs all that starts no program, and returns the scripts that were parsed.
fn parses_of_run(root: &Path, cache: &Path, mark: &str) -> Vec<String> {
    let registry = Registry::linked().unwrap();
    let options = Options::new(Places::new(root.to_owned(), None, Some(cache), true).unwrap());
    Session::open(registry.clone(), options).unwrap().run(&registry.plan_in_process()).unwrap();
    count::take(mark)
}

#[test]
fn a_cold_run_parses_each_script_once_and_a_warm_one_only_what_was_edited() {
    let root = tempfile::tempdir().unwrap();
    let cache = tempfile::tempdir().unwrap();
    let run = || parses_of_run(root.path(), cache.path(), "counted");
    Repo::parse(&FILES.replace("MARK", "counted")).write_to(root.path());
    let mut parsed = run();
    assert_eq!(parsed.len(), 6, "{parsed:#?}");
    parsed.dedup();
    assert_eq!(parsed.len(), 6, "{parsed:#?}");

    let edited = "// counted\nexport class Cart {}\nexport const gone = require('./more');\n";
    Repo::new().file("src/cart.ts", edited).write_to(root.path());
    assert_eq!(run(), [edited]);
}

#[test]
fn a_secret_keeps_only_the_parts_that_quote_it_out_of_the_cache() {
    let root = tempfile::tempdir().unwrap();
    let cache = tempfile::tempdir().unwrap();
    let run = || parses_of_run(root.path(), cache.path(), "with-a-secret");
    let quoted = "// with-a-secret\nexport const password = 'hunter2-x9', key = './keys/hunter2-x9.js';\n";
    let unquoted = "// with-a-secret\nexport const password = 'hunter2-x9', worker = './worker.js';\n";
    let repo = Repo::parse(&FILES.replace("MARK", "")).file("src/quoted.ts", quoted).file("src/unquoted.ts", unquoted);
    repo.write_to(root.path());
    assert_eq!(run(), [quoted, unquoted]);

    Repo::new().file("src/cart.ts", "export class Cart {}").write_to(root.path());
    assert_eq!(run(), [quoted]);
}
