//! Which runner runs a test, with which configs, and against which app.

use serde_json::json;

use crate::support::Sandbox;

/// Browser tests in a package of their own drive `shop`, which needs `ui`. `admin` has nothing to do with them.
fn with_browser_tests() -> Sandbox {
    Sandbox::new(
        r#"
        -- package.json
        { "workspaces": ["*"], "devDependencies": { "vitest": "4" } }
        -- shop/package.json
        { "name": "shop", "scripts": { "serve": "vite" }, "dependencies": { "ui": "*" } }
        -- shop/src/till.ts
        -- shop/src/till.test.ts
        import { test } from "vitest"; import "./till";
        -- ui/package.json
        { "name": "ui" }
        -- ui/src/button.ts
        -- admin/package.json
        { "name": "admin" }
        -- admin/src/panel.ts
        -- flows/package.json
        { "name": "flows", "devDependencies": { "@playwright/test": "1" } }
        -- flows/playwright.config.ts
        export default {
          webServer: { command: "pnpm --filter shop serve" },
          projects: [{ name: "seed", testMatch: "*.seed.ts" }, { name: "all", dependencies: ["seed"] }],
        };
        -- flows/users.seed.ts
        import { test as setup } from "@playwright/test"; import "./accounts";
        -- flows/accounts.ts
        -- flows/pay.spec.ts
        import { test } from "@playwright/test";
        "#,
    )
}

#[test]
fn browser_tests_depend_on_the_app_that_their_server_starts() {
    let repo = with_browser_tests();
    let selects_it = |file: &str| repo.words(&format!("affected --tests {file}")).contains("flows/pay.spec.ts");
    let files =
        ["shop/src/till.ts", "ui/src/button.ts", "flows/accounts.ts", "admin/src/panel.ts", "shop/src/till.test.ts"];
    assert_eq!(files.map(selects_it), [true, true, true, false, false]);
}

#[test]
fn a_runner_gets_its_own_tests_and_hears_of_the_others() {
    let repo = with_browser_tests();
    let ran = repo.probe("affected --runner vitest shop/src/till.ts").ok().says(&["playwright", "--runner all"]);
    assert_eq!(ran.stdout(), "shop/src/till.test.ts\n");
    assert_eq!(repo.words("affected --runner jest shop/src/till.ts"), "");

    let runners = repo.probe("affected --tests --format json shop/src/till.ts").ok().json()["runners"].take();
    assert_eq!(runners["shop/src/till.test.ts"], json!(["vitest"]));
    assert_eq!(runners["flows/pay.spec.ts"], json!(["playwright"]));
    repo.probe("affected --runner vitset shop/src/till.ts").exits(2).says(&["vitset", "vitest"]);
}

#[test]
fn a_package_without_a_name_is_listed_by_its_folder() {
    let repo = with_browser_tests();
    repo.write("admin/package.json", r#"{ "scripts": { "test": "vitest" } }"#);
    assert_eq!(repo.words("affected --packages --folders admin/src/panel.ts"), "./admin");
}

#[test]
fn nx_projects_depend_on_those_that_they_name() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "devDependencies": { "jest": "30" } }
        -- nx.json
        {}
        -- api/project.json
        { "name": "api", "tags": ["backend"] }
        -- api/main.ts
        -- jobs/project.json
        { "name": "jobs", "tags": ["backend"] }
        -- jobs/main.ts
        -- contract/project.json
        { "implicitDependencies": ["tag:backend", "!jobs"] }
        -- contract/http.spec.ts
        "#,
    );
    assert_eq!(repo.words("affected --tests api/main.ts"), "contract/http.spec.ts");
    assert_eq!(repo.words("affected --tests jobs/main.ts"), "");
}

#[test]
fn a_setup_file_belongs_to_the_tests_of_its_config_wherever_that_is() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "workspaces": ["kit"], "devDependencies": { "jest": "30", "kit": "*" } }
        -- jest.config.js
        module.exports = { projects: ["<rootDir>/fast.config.js", "<rootDir>/slow.config.js"] };
        -- fast.config.js
        module.exports = { preset: "kit", testMatch: ["<rootDir>/fast/*.test.js"] };
        -- slow.config.js
        module.exports = { testMatch: ["<rootDir>/slow/*.test.js"], globalSetup: "<rootDir>/start-database.js" };
        -- start-database.js
        -- kit/package.json
        { "name": "kit" }
        -- kit/jest-preset.js
        module.exports = { setupFiles: [require.resolve("./matchers.js")] };
        -- kit/matchers.js
        -- fast/sum.test.js
        -- slow/query.test.js
        -- slow/query.js
        "#,
    );
    assert_eq!(repo.words("affected --tests kit/matchers.js"), "fast/sum.test.js");
    assert_eq!(repo.words("affected --tests start-database.js"), "slow/query.test.js");
    // Nothing imports it, but a test is named after it.
    assert_eq!(repo.words("affected --tests slow/query.js"), "slow/query.test.js");
}

#[test]
fn a_runners_paths_count_from_the_current_folder() {
    let repo = Sandbox::new(
        "
        -- web/a.test.ts
        import { it } from 'vitest';
        -- admin/b.test.ts
        import { it } from 'vitest';
        -- web/go.mod
        module example.com/web
        -- web/a_test.go
        package web
        -- web/cart/b_test.go
        package cart
        ",
    );
    repo.commit();
    let in_web =
        |arguments: &str| crate::support::Ran::of(repo.command(arguments).current_dir(repo.root.join("web"))).ok();
    assert_eq!(in_web("affected --runner vitest,go .").stdout(), ".\n./cart\na.test.ts\n");
    let both = in_web("affected --runner vitest ..").says(&["1 path outside the current folder"]);
    assert_eq!(both.stdout(), "../admin/b.test.ts\na.test.ts\n");
    let answer = in_web("affected --runner vitest a.test.ts --why --format json").json();
    assert_eq!(answer["tests"][0], "a.test.ts");
    assert_eq!(answer["runners"]["a.test.ts"][0], "vitest");
    assert_eq!(answer["why"]["a.test.ts"][0]["path"], "web/a.test.ts");
    assert_eq!(in_web("affected --tests a.test.ts").stdout(), "web/a.test.ts\n");
}
