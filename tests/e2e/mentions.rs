//! Each "no" is checked against the text: what has a name or a path that nothing resolved is a possible use.

use serde_json::Value;

use crate::support::{Sandbox, files_under, stored_text};

/// The confidence of an answer, and the `FILE:LINE` of each possible result.
#[track_caller]
fn possible(repo: &Sandbox, question: &str) -> (String, Vec<String>) {
    let answer = repo.probe(&format!("query {question} --format json")).ok().json();
    let place = |found: &Value| format!("{}:{}", found["path"].as_str().unwrap(), found["line"]);
    let places = answer["possible"].as_array().unwrap().iter().map(place).collect();
    (answer["confidence"].as_str().unwrap().to_owned(), places)
}

#[test]
fn references_take_in_unknown_values_templates_and_mocks() {
    let repo = Sandbox::new(
        "
        -- bell.ts
        export class Bell { ringLoudly() {} ring() {} mute() {} }
        export class Phone { ringLoudly() {} }
        -- door.ts
        import { inject } from 'absent';
        import { Bell, Phone } from './bell';
        export const door = { bell: inject(Bell), templateUrl: './panel.html' };
        door.bell.ringLoudly(); // ringLoudly()
        new Phone().ringLoudly();
        new Bell().mute();
        -- panel.html
        <!-- ringLoudly() -->
        <a (click)='ring()'></a>
        -- other.html
        <a (click)='ring()'>ring</a>
        -- other.ts
        export class Other { ring() {} }
        -- door.test.ts
        const fake = { ringLoudly() {} };
        test('it calls ringLoudly when it opens', () => {});
        -- NOTES.md
        Call `ringLoudly()`.
        ",
    )
    .with_indexer();
    let (confidence, places) = possible(&repo, "refs Bell.ringLoudly");
    assert_eq!((&*confidence, &places[..]), ("medium", &["door.ts:4", "door.test.ts:1"].map(String::from)[..]));
    assert_eq!(possible(&repo, "callers Bell.ring").1, ["panel.html:2"]);
    assert_eq!(possible(&repo, "refs Bell.mute"), ("high".to_owned(), Vec::new()));

    repo.write("late.twig", "{{ bell.mute() }}");
    assert_eq!(possible(&repo, "refs Bell.mute"), ("medium".to_owned(), vec!["late.twig:1".to_owned()]));
}

#[test]
fn a_language_without_an_index_is_answered_from_the_text() {
    let repo = Sandbox::new(
        "
        -- shop/__init__.py
        -- shop/tax.py
        def rate(): return 1
        -- shop/cart.py
        from shop.tax import (
            rate,
        )
        def total(prices): return prices.rate // rate()  # rate
        -- shop/bill.py
        from shop import tax as levy
        levy.rate()
        -- shop/stars.py
        rate = lambda: 5
        -- go.mod
        module example.com/m
        -- store/store.go
        package store
        type Driver interface { SaveMemo() }
        type Disk struct{}
        func (Disk) SaveMemo() {}
        -- main.go
        package main
        func main() { open().SaveMemo() }
        ",
    );
    let (confidence, places) = possible(&repo, "refs shop/tax.py:1:5");
    assert_eq!(confidence, "low");
    assert_eq!(places, ["shop/cart.py:4", "shop/bill.py:2", "shop/cart.py:2"]);
    assert_eq!(possible(&repo, "callers shop/tax.py:1:5").1, ["shop/cart.py:4", "shop/bill.py:2"]);
    assert_eq!(
        repo.words("query callers SaveMemo"),
        "main.go:2:22  possible  func main() { open().SaveMemo() }  (in main)"
    );
    assert!(repo.words("query def SaveMemo").starts_with("store/store.go:4:13"));
    repo.probe("query refs rate").exits(2).says(&["shop/stars.py:1:1", "shop/tax.py:1:5"]);
}

#[test]
fn a_common_name_is_bounded_and_text_shows_a_few() {
    let repo = Sandbox::new("-- cache.py\nclass Cache:\n    def get(self): pass");
    repo.write("near.py", format!("from cache import Cache\n{}", "cache.get()\n".repeat(12)));
    repo.write("far.py", "settings.get()\n".repeat(30));
    repo.write("ci.yml", "run: apt get it");
    let ran = repo.probe("query refs Cache.get").ok().says(&["10 of 12 possible", "far.py:1: this and 29 more places"]);
    assert_eq!(
        ran.stdout().lines().filter(|line| line.starts_with("near.py") && line.contains("possible")).count(),
        10
    );
    assert_eq!(repo.probe("query refs Cache.get --limit 12").ok().stdout().lines().count(), 12);
}

#[test]
fn importers_take_in_any_file_that_has_the_path() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "main": "src/index.js" }
        -- src/index.js
        import './boot.js';
        -- src/boot.js
        // src/index.js loads this.
        -- host/window.zig
        const title = "boot";
        const boot = @embedFile("../src/boot.js");
        -- site/__init__.py
        -- site/wsgi.py
        -- Procfile
        web: serve site.wsgi:application
        "#,
    );
    assert_eq!(possible(&repo, "importers src/boot.js"), ("medium".to_owned(), vec!["host/window.zig:2".to_owned()]));
    assert_eq!(
        repo.probe("query importers src/boot.js").ok().says(&["possible: host/window.zig:2"]).stdout(),
        "src/index.js\n"
    );
    assert_eq!(possible(&repo, "importers src/index.js"), ("high".to_owned(), Vec::new()));
    assert_eq!(possible(&repo, "importers site/wsgi.py").1, ["Procfile:1"]);
}

#[test]
fn an_import_that_the_repository_could_provide_is_a_blind_spot() {
    let repo = Sandbox::new(
        "
        -- pyproject.toml
        [project]
        name = 'a'
        -- shop/__init__.py
        -- shop/cart.py
        OLD = 1
        -- next/shop/__init__.py
        -- next/shop/cart.py
        from .tax import RATE
        def total(): pass
        -- next/shop/tax.py
        RATE = 1
        -- tests/test_cart.py
        from shop.cart import total
        -- tsconfig.json
        { \"compilerOptions\": { \"paths\": { \"~/*\": [\"./old/*\"] } } }
        -- old/money.ts
        export const cents = 1;
        -- src/money.ts
        export const format = 1;
        -- a.ts
        import { format } from '~/money';
        -- b.ts
        import { format } from '~/money';
        import 'acme/ui/button';
        -- lib/ui/button.ts
        ",
    );
    for (file, places) in [
        ("next/shop/cart.py", &["tests/test_cart.py:1"][..]),
        ("src/money.ts", &["a.ts:1", "b.ts:1"]),
        ("lib/ui/button.ts", &["b.ts:2"]),
    ] {
        let (confidence, found) = possible(&repo, &format!("importers {file}"));
        assert_eq!(
            (&*confidence, found),
            ("medium", places.iter().map(|place| (*place).to_owned()).collect()),
            "{file}"
        );
    }
    assert_eq!(repo.words("affected --tests next/shop/tax.py"), "tests/test_cart.py");
    assert_eq!(repo.words("affected src/money.ts"), "a.ts b.ts src/money.ts");
}

#[test]
fn nothing_is_unused_that_a_text_may_use() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "main": "src/index.js", "scripts": { "show": "unknown-tool serve gallery" }, "dependencies": { "plots": "1", "idle": "1" } }
        -- src/index.js
        import './helpers.js';
        useBasket();
        -- src/helpers.js
        export function formatPrice() {}
        export function formatDate() {}
        -- src/basket.js
        export function useBasket() {}
        -- src/page.unknown
        {{ formatPrice(1) }} import "plots"; import "./cart.service";
        -- src/cart.service.js
        -- src/embedded.js
        -- native/view.swift
        let script = load("embedded.js")
        -- gallery/one.js
        -- tool-settings.js
        -- src/dead.js
        -- .prettierignore
        src/dead.js
        -- eslint.config.js
        export default [{ ignores: ['src/dead.js'] }];
        "#,
    );
    assert_eq!(repo.words("query unused"), "src/dead.js src/helpers.js:2:17  formatDate");
    assert_eq!(repo.words("query unused --why src/embedded.js"), "src/embedded.js may be named in native/view.swift");
    let findings = repo.probe("check --rule unused-dependency").stdout();
    assert!(findings.contains("`idle`") && !findings.contains("`plots`"), "{findings}");
}

#[test]
fn a_selection_follows_paths_through_any_file() {
    let repo = Sandbox::new(
        r#"
        -- web/package.json
        { "devDependencies": { "vitest": "3" } }
        -- web/src/colors.ts
        -- web/src/main.ts
        import './colors';
        -- web/src/orphan.ts
        -- web/reads.test.ts
        readFileSync(join(root, 'src', 'colors.ts'));
        -- web/runs.test.ts
        run('../ops/deploy.sh');
        -- web/other.test.ts
        -- ops/package.json
        { "name": "ops" }
        -- ops/deploy.sh
        cat ops/hosts.conf
        -- ops/hosts.conf
        include extra.conf
        -- ops/extra.conf
        "#,
    );
    assert_eq!(repo.words("affected --tests web/src/colors.ts"), "web/reads.test.ts");
    assert_eq!(repo.words("affected web/src/colors.ts"), "web/reads.test.ts web/src/colors.ts web/src/main.ts");
    let why = repo.words("affected --tests --why ops/extra.conf");
    assert!(
        why.starts_with("web/runs.test.ts") && why.contains("ops/hosts.conf has a path that may name ops/extra.conf"),
        "{why}"
    );
    repo.probe("affected --tests web/src/orphan.ts").ok().says(&["nothing is known to load it"]);

    repo.commit();
    repo.remove("ops/hosts.conf");
    assert_eq!(repo.words("affected --tests"), "web/runs.test.ts");
}

#[test]
fn a_module_that_nothing_imports_selects_the_tests_of_its_project() {
    let repo = Sandbox::new(
        "
        -- api/pyproject.toml
        [project]
        name = 'api'
        -- api/app/__init__.py
        -- api/app/signals.py
        from app import mail
        -- api/app/mail.py
        -- api/app/__main__.py
        -- api/app/views/package.json
        { \"name\": \"styles\" }
        -- api/app/views/page.html
        -- api/tests/test_a.py
        -- jobs/pyproject.toml
        [project]
        name = 'jobs'
        -- jobs/tests/test_b.py
        ",
    );
    for file in ["signals.py", "mail.py"] {
        let ran = repo.probe(&format!("affected --tests api/app/{file}")).ok().says(&["may load it by a convention"]);
        assert_eq!(ran.stdout(), "api/tests/test_a.py\n");
    }
    assert_eq!(repo.words("affected --tests api/app/views/page.html"), "api/tests/test_a.py");
    assert_eq!(repo.words("affected --tests api/app/__main__.py"), "");
    assert_eq!(possible(&repo, "importers api/app/signals.py").0, "medium");
}

#[test]
fn no_secret_is_stored_or_shown_with_a_mention() {
    let repo = Sandbox::new(
        "
        -- jobs.py
        def send_mail(): pass
        -- deploy.yml
        password: 'planted.value'
        task: send_mail jobs.py --token planted-too
        ",
    );
    for question in ["refs send_mail", "importers jobs.py"] {
        let printed = repo.probe(&format!("query {question} --format json")).ok().stdout();
        assert!(printed.contains("deploy.yml") && !printed.contains("planted"), "{printed}");
    }
    let hash = probe_sdk::mentions::hash("planted").to_le_bytes();
    for file in files_under(&repo.root.join(".probe")) {
        let has_the_hash = std::fs::read(&file).unwrap().windows(hash.len()).any(|bytes| bytes == hash);
        assert!(!has_the_hash && !stored_text(&file).contains("planted"), "{}", file.display());
    }
}

#[test]
fn a_name_of_one_word_counts_where_it_is_written_as_a_use() {
    let repo = Sandbox::new(
        "
        -- base.ts
        export class Base { loading = true; pay() {} clear() {} empty() {} logout() {} }
        export function slugify() {}
        -- middle.ts
        import { Base } from './base';
        export class Middle extends Base {}
        -- dialog.ts
        import { Middle } from './middle';
        export class Dialog extends Middle {}
        -- dialog.html
        <p *ngIf='!loading'></p>
        -- page.twig
        <a @click='logout'>{{ slugify(title) }}</a> loading
        -- loose.js
        export function close(cart) {
          const { pay } = cart;
          cart['clear']();
          cart.
            empty();
        }
        ",
    )
    .with_indexer();
    for (name, place) in [
        ("Base.loading", "dialog.html:1"),
        ("Base.logout", "page.twig:1"),
        ("slugify", "page.twig:1"),
        ("Base.pay", "loose.js:2"),
        ("Base.clear", "loose.js:3"),
        ("Base.empty", "loose.js:5"),
    ] {
        assert_eq!(possible(&repo, &format!("refs {name}")), ("medium".to_owned(), vec![place.to_owned()]), "{name}");
    }
}

#[test]
fn a_script_keeps_a_file_however_it_writes_its_path() {
    for (script, command) in [
        ("run.sh", "node \"${FROM}seed.js\""),
        ("run.sh", "for file in jobs/see*; do node $file; done"),
        ("jobs/run.sh", "for file in *.js; do node $file; done"),
        ("run.sh", "cd jobs && node seed"),
        ("jobs/run.bat", "node %~dp0seed.js"),
        ("page.erb", "<%= javascript_include_tag 'seed' %>"),
        ("stack.cf", "Handler: jobs/seed.handler"),
    ] {
        let repo = Sandbox::new(
            r#"
            -- package.json
            {"name": "a", "private": true, "main": "src/index.js"}
            -- src/index.js
            -- src/dead.js
            -- jobs/seed.js
            "#,
        );
        repo.write(script, command);
        assert_eq!(repo.words("query unused --files"), "src/dead.js", "{command}");
    }
}

#[test]
fn a_change_is_followed_through_workers_data_and_scanned_folders() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        {"name": "a", "private": true, "devDependencies": {"vitest": "4"}}
        -- LICENSE
        -- src/sum.ts
        export const sum = 1;
        -- src/worker.ts
        export { sum } from './sum';
        -- src/main.ts
        import './worker';
        -- src/pool.ts
        export const start = () => pool(join(here, 'worker.js'));
        -- test/pool.test.ts
        import { start } from '../src/pool';
        -- test/cases.json
        {"file": "src/sum.ts"}
        -- test/cases.test.ts
        import cases from './cases.json';
        -- test/scan.test.ts
        scan(join(__dirname, '..', 'src'));
        -- test/license.test.ts
        readFileSync('LICENSE', 'utf8');
        "#,
    );
    assert_eq!(repo.words("affected --tests src/sum.ts"), "test/cases.test.ts test/pool.test.ts test/scan.test.ts");
    assert_eq!(repo.words("affected --tests LICENSE"), "test/license.test.ts");
}
