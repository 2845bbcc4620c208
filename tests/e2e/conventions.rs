//! What the tables of frameworks and tools add to the precision of an answer.

use crate::support::Sandbox;

#[test]
fn only_the_routes_of_next_and_astro_are_entry_points() {
    let repo = Sandbox::new(
        r#"
        -- blog/package.json
        { "dependencies": { "astro": "5" } }
        -- blog/src/pages/rss.ts
        -- blog/src/pages/_drafts/old.ts
        -- shop/package.json
        { "dependencies": { "next": "15" } }
        -- shop/next.config.js
        module.exports = withPlugin({ pageExtensions: ['page.tsx'] });
        -- shop/pages/cart.page.tsx
        -- shop/pages/row.tsx
        -- shop/src/pages/hidden.page.tsx
        -- ui/package.json
        { "main": "src/index.ts", "scripts": { "dev": "PORT=1 next dev catalog" }, "devDependencies": { "next": "15" } }
        -- ui/src/index.ts
        -- ui/catalog/app/page.tsx
        -- ui/catalog/leftover.tsx
        "#,
    );
    assert_eq!(
        repo.words("query unused --files"),
        "blog/src/pages/_drafts/old.ts shop/pages/row.tsx shop/src/pages/hidden.page.tsx ui/catalog/leftover.tsx"
    );
}

#[test]
fn probe_toml_can_describe_a_framework() {
    let repo = Sandbox::new(
        r#"
        -- site/package.json
        { "main": "index.js", "dependencies": { "acme": "1", "@ledger/core": "1" } }
        -- site/index.js
        -- site/ledger.js
        -- site/screens/home.js
        -- site/dead.js
        "#,
    );
    assert_eq!(repo.words("query unused"), "site/dead.js site/screens/home.js");
    let row = "[[probes.unused-code.frameworks]]\nname = 'Acme'\nentries = ['screens/**']\n";
    repo.write("probe.toml", row);
    repo.probe("query unused").exits(2).says(&["`packages` or `configs`"]);
    repo.write("probe.toml", format!("{row}packages = ['acme']"));
    assert_eq!(repo.words("query unused"), "site/dead.js");
    assert!(repo.words("query unused --why site/screens/home.js").ends_with("is loaded by Acme for where it is"));
}

#[test]
fn the_callback_of_a_dynamic_import_takes_names() {
    let repo = Sandbox::new(
        "
        -- index.ts
        import('./a').then(({ one: first }) => first());
        import('./a').then((all) => all.two());
        import('./b').then((all) => use(all));
        -- a.ts
        export const one = 1, two = 2, three = 3;
        -- b.ts
        export const four = 4;
        ",
    );
    assert_eq!(repo.words("query unused"), "a.ts:1:32  three");
}

#[test]
fn an_nx_project_without_a_manifest_is_a_package() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "devDependencies": { "nx": "20", "jest": "29" } }
        -- nx.json
        {}
        -- libs/money/project.json
        { "name": "money" }
        -- libs/money/rates.csv
        -- libs/money/src/index.ts
        -- apps/till/project.json
        { "name": "till" }
        -- apps/till/a.test.ts
        import '../../libs/money/src';
        -- apps/mini/project.json
        { "name": "mini", "sourceRoot": "libs/money/src" }
        -- apps/help/project.json
        { "name": "help" }
        -- apps/help/b.test.ts
        "#,
    );
    assert_eq!(repo.words("affected --tests libs/money/rates.csv"), "apps/till/a.test.ts");
    assert_eq!(repo.words("affected --packages libs/money/src/index.ts"), "mini money till");
}

#[test]
fn dependencies_that_a_tool_or_a_peer_explains_are_not_reported() {
    let repo = Sandbox::new(
        r#"
        -- .prettierrc.cjs
        module.exports = { plugins: ['sort-things'] };
        -- app/package.json
        { "name": "fast", "workspaces": ["part"], "dependencies": { "sort-things": "1", "unocss": "1", "signer": "1" } }
        -- app/index.js
        require('fast-darwin-arm64'); require('unocss'); require('uno.css'); require('fast-food');
        -- app/part/package.json
        { "name": "part", "dependencies": { "vault": "1" } }
        -- app/part/index.js
        require('signer');
        -- app/package-lock.json
        { "lockfileVersion": 3, "packages": { "node_modules/signer": { "version": "1.0.0", "peerDependencies": { "vault": "1" } } } }
        "#,
    );
    let findings = repo.probe("check --format json").json()["findings"].take();
    let subjects: Vec<_> = findings.as_array().unwrap().iter().map(|finding| &finding["subject"]).collect();
    assert_eq!(subjects, ["fast-food"]);
}

#[test]
fn notebooks_and_scripts_without_an_extension_import() {
    let repo = Sandbox::new(
        r#"
        -- pyproject.toml
        [project]
        name = 'lab'
        [tool.hatch.build]
        dev-mode-dirs = ['bricks']
        -- bricks/lab/stats.py
        -- study.ipynb
        { "cells": [
          { "cell_type": "markdown", "source": "import lab.gone" },
          { "cell_type": "code", "source": ["%matplotlib inline\n", "from lab import stats\n", "import lab.gone"] } ] }
        -- hooks/report
        #!/usr/bin/env python3
        import lab.stats
        -- hooks/lint
        #!/usr/bin/env node
        require('../rules.js');
        -- rules.js
        "#,
    );
    assert_eq!(repo.words("query importers bricks/lab/stats.py"), "hooks/report study.ipynb");
    assert_eq!(repo.probe("query imports study.ipynb --format json").json()["imports"][0]["line"], 3);
    assert_eq!(repo.words("query importers rules.js"), "hooks/lint");
    repo.probe("check").ok();
}

#[test]
fn djangos_apps_and_settings_are_found_wherever_they_are_listed() {
    let repo = Sandbox::new(
        "
        -- pytest.ini
        [pytest]
        env = D:DJANGO_SETTINGS_MODULE=conf.testing
        -- conf/testing.py
        INSTALLED_APPS = discover()
        -- desk/__init__.py
        -- desk/models.py
        from django.db import models
        -- tests/test_models.py
        import desk.models
        -- tests/test_pages.py
        ",
    );
    for file in ["desk/models.py", "conf/testing.py"] {
        let answer = repo.probe(&format!("affected --tests {file} --format json")).json();
        assert_eq!((&answer["total"], &answer["confidence"]), (&2.into(), &"high".into()), "{answer}");
    }
}
