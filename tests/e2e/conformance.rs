//! Every linked probe and pass keeps the contract, on a repository where it has work to do. A new one is checked without
//! being named here, and fails if its repository gives it none.

use std::process::Command;

use probe as _;
use probe_sdk::Status;
use probe_sdk::host::{Registration, inventory};
use probe_testkit::Repo;

use crate::scanning::scanners;
use crate::support::{Ran, Sandbox, language_peers, native_compiler, pyrefly};

const JAVASCRIPT: &str = r#"
    -- package.json
    { "name": "shop", "main": "src/cart.ts", "scripts": { "test": "vitest" }, "dependencies": { "nuxt": "3", "vitest": "3" } }
    -- package-lock.json
    { "lockfileVersion": 3, "packages": { "node_modules/nuxt": { "version": "3.0.0" } } }
    -- tsconfig.json
    { "include": ["src"] }
    -- nuxt.config.ts
    export default defineNuxtConfig({});
    -- utils/price.ts
    export const price = 1;
    -- app.vue
    <script setup>import './src/cart'; console.log(price);</script><style>@import './theme.css';</style>
    -- theme.css
    @import './gone.css';
    -- src/cart.ts
    import { Tax, gone } from './tax';
    export const total = (tax: Tax) => import(`./${gone}.ts`);
    console.log(total);
    -- src/tax.ts
    import { total } from './cart';
    export type Tax = number;
    export const unused = total;
    -- src/cart.test.ts
    import { total } from './cart';
    test('total', () => total(1));
"#;

const ANY_LANGUAGE: &str = r#"
    -- probe.toml
    [[probes.boundaries.rules]]
    name = "layers"
    from = ["a.js"]
    forbid = ["b.js"]
    [[probes.patterns.rules]]
    name = "no-calls"
    query = "(call_expression) @match"
    message = "no"
    -- package.json
    { "main": "a.js", "scripts": { "test": "node a.js" } }
    -- a.js
    import { b } from './b.js';
    b();
    -- b.js
    // @generated
    import './a.js';
    export const b = 1, unused = 2;
    -- c.py
    from a import b
    -- CODEOWNERS
    * @all
    -- .github/workflows/test.yml
    { on: push, jobs: { test: { steps: [run: npm test] } } }
"#;

const PYTHON: &str = "
    -- pyproject.toml
    project = { name = 'shop', dependencies = ['flask'] }
    -- uv.lock
    package = [{ name = 'flask', version = '3.0' }]
    -- tools/setup.py
    setup(name='tools', install_requires=['shop'])
    -- src/shop/cart.py
    import flask
    def total(): pass
    -- tests/test_cart.py
    from shop import cart, gone
";

const GO: &str = r#"
    -- go.mod
    module shop
    -- cart/cart.go
    package cart
    func Total() {}
    -- cart/cart_test.go
    package cart
    import "shop/tax"
    -- tax/tax.go
    package tax
    import "shop/cart"
"#;

const INDEXED: &str = "
    -- tsconfig.json
    {}
    -- a.ts
    import { b } from './b';
    export const a = b();
    -- b.ts
    export const b = () => 1;
";

const SCANNED: &str = "
    -- probe.toml
    probes.sast.rules = ['rules.yml']
    -- rules.yml
    rules: [{ id: no-eval, languages: [python], severity: ERROR, message: evaluates, pattern: eval($CODE) }]
    -- requirements.txt
    crypt==1.0.0
    -- a.py
    import crypt
    eval(crypt) # leak-one
";

/// Each of these has a test of its own below.
const WITH_A_TOOL: [&str; 7] = ["go-index", "python-index", "sast", "sbom", "scip-index", "secrets", "vulnerabilities"];

fn check(repo: &Repo, id: &str) {
    assert_ne!(repo.assert_linked_probe_conforms(id), Status::Skipped, "{id} needs some work in its repository here");
}

fn check_crates(files: &str, is_chosen: impl Fn(&str) -> bool) {
    let repo = Repo::parse(files);
    let probes = inventory::iter::<Registration>.into_iter().filter(|probe| is_chosen(probe.package));
    let ids: Vec<&str> = probes.map(|probe| probe.info.id).filter(|id| !WITH_A_TOOL.contains(id)).collect();
    assert!(!ids.is_empty());
    for id in ids {
        check(&repo, id);
    }
}

#[test]
fn the_probes_of_javascript() {
    check_crates(JAVASCRIPT, |name| name == "probe-javascript");
}

#[test]
fn the_probes_of_python() {
    check_crates(PYTHON, |name| name == "probe-python");
}

#[test]
fn the_probes_of_go() {
    check_crates(GO, |name| name == "probe-go");
}

#[test]
fn the_probes_of_all_other_crates() {
    check_crates(ANY_LANGUAGE, |name| !["probe-javascript", "probe-python", "probe-go"].contains(&name));
}

#[test]
fn scip_index() {
    check(&Repo::parse(INDEXED).tool("typescript-native", native_compiler()), "scip-index");
}

#[test]
fn python_index() {
    check(&Repo::parse(PYTHON).tool("pyrefly", pyrefly()), "python-index");
}

#[test]
#[ignore = "needs go in PROBE_TEST_PEERS"]
fn go_index() {
    check(&Repo::parse(GO).tool("go", language_peers().join("go")), "go-index");
}

#[test]
fn secrets() {
    let sandbox = crate::secrets::with_gitleaks("");
    check(&Repo::parse(SCANNED).tool("gitleaks", sandbox.top.join("bin/gitleaks")), "secrets");
}

#[test]
#[ignore = "needs semgrep in PROBE_TEST_SCANNERS"]
fn sast() {
    check(&Repo::parse(SCANNED).tool("semgrep", scanners().join("semgrep")), "sast");
}

#[test]
#[ignore = "needs syft in PROBE_TEST_SCANNERS"]
fn sbom() {
    check(&Repo::parse(SCANNED).tool("syft", scanners().join("syft")), "sbom");
}

/// The engine finds the advisories by its environment, so this test starts itself again in one of its own.
#[test]
#[ignore = "needs osv-scanner in PROBE_TEST_SCANNERS"]
fn vulnerabilities() {
    const HAS_ADVISORIES: &str = "PROBE_TEST_HAS_ADVISORIES";
    if std::env::var_os(HAS_ADVISORIES).is_some() {
        return check(&Repo::parse(SCANNED), "vulnerabilities");
    }
    let sandbox = Sandbox::new("").with_scanners(&["osv-scanner"]);
    crate::vulnerabilities::advise(&sandbox, "osv", &["PyPI:crypt:HIGH"]);
    let tests = Command::new(std::env::current_exe().unwrap());
    let mut again = sandbox.isolate(tests, "--ignored --exact conformance::vulnerabilities");
    assert!(Ran::of(again.env(HAS_ADVISORIES, "1")).ok().stdout().contains("1 passed"));
}
