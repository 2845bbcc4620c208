//! What records of real runs leave out of a selection, and what they must never leave out.

use std::process::Command;

use crate::support::{Ran, Sandbox};

/// Records everything. Each case is a file, a text in it, what replaces that, and the stems of the tests that are then selected.
fn assert_selections(repo: &Sandbox, arguments: &str, cases: &[(&str, &str, &str, &str)]) {
    repo.commit();
    repo.probe(&format!("test --all --record{arguments}")).ok();
    for (file, old, new, expected) in cases {
        let original = repo.read(file);
        edit(repo, file, old, new);
        assert_eq!(selected(repo), *expected, "{file}: {old} => {new}");
        repo.write(file, original);
    }
}

fn edit(repo: &Sandbox, file: &str, old: &str, new: &str) {
    let text = String::from_utf8(repo.read(file)).unwrap();
    assert!(text.contains(old), "{file} lacks {old}");
    repo.write(file, text.replacen(old, new, 1));
}

fn selected(repo: &Sandbox) -> String {
    let stem = |test: &str| {
        let name = probe_sdk::path::file_name(test).split('.').next().unwrap();
        name.trim_start_matches("test_").trim_end_matches("_test").to_owned()
    };
    Vec::from_iter(repo.words("affected --tests").split_whitespace().map(stem)).join(" ")
}

const SHOP: &str = r#"
    -- pytest.ini
    [pytest]
    pythonpath = .
    -- shop.py
    import json
    LIMIT = 10
    DOUBLE = LIMIT * 2
    _rates = {}
    def tax():
        return 1
    def fee():
        return 2 + DOUBLE
    def load():
        return 3
    def rate():
        if not _rates:
            _rates["now"] = load()
        return _rates["now"]
    class Base:
        def total(self):
            return 4
    class Cart(Base):
        def size(self):
            return json.dumps(5)
    -- tests/test_cart.py
    from shop import Cart
    def test_it(): assert Cart().total()
    -- tests/test_fee.py
    import shop
    def test_it(): assert shop.fee() and shop.rate()
    -- tests/test_tax.py
    import shop
    def test_it(): assert shop.tax() and shop.rate()
"#;

#[test]
#[ignore = "needs pytest"]
fn a_python_change_selects_the_tests_that_executed_what_it_touches() {
    const ALL: &str = "cart fee tax";
    for arguments in ["", " -- -n 2"] {
        let cases = [
            ("shop.py", "return 1", "return 9", "tax"),
            ("shop.py", "return 3", "return 9", "fee tax"),
            ("shop.py", "dumps(5)", "dumps(9)", ""),
            ("shop.py", "def tax():", "def tax(rate=0):", "tax"),
            ("shop.py", "LIMIT = 10", "LIMIT = 11", "fee"),
            ("shop.py", "    def size", "    def total(self):\n        return 0\n    def size", "cart"),
            ("shop.py", "def tax():", "# The tax.\n\ndef tax():", ""),
            ("shop.py", "def tax():", "def unused():\n    pass\ndef tax():", ""),
            ("shop.py", "def tax():", "def renamed():", "tax"),
            ("shop.py", "def tax():", "print()\ndef tax():", ALL),
            ("shop.py", "def tax():", "@register\ndef tax():", ALL),
            ("shop.py", "LIMIT = 10", "LIMIT = tax()", ALL),
            ("shop.py", "return 1", "return (", ALL),
            ("shop.py", "json.dumps(5)", "await json.dumps(5)", ALL),
            ("shop.py", "    def size", "    @abstractmethod\n    def size", ALL),
            ("shop.py", "import json", "import json, shop", ALL),
            ("tests/test_fee.py", "import shop", "import shop # here", "fee"),
        ];
        assert_selections(&Sandbox::new(SHOP).with_python_runners(), arguments, &cases);
    }
}

#[test]
#[ignore = "needs pytest"]
fn what_runs_at_import_in_a_fixture_or_in_a_child_is_not_lost() {
    let repo = Sandbox::new(
        r#"
        -- pytest.ini
        [pytest]
        pythonpath = .
        -- NOTES.md
        one
        -- settings.py
        RATE = 1
        -- shop.py
        import settings
        def build():
            return 1
        def connect():
            return 2
        def shout():
            return 3
        def option(name):
            return getattr(settings, name.upper())
        TABLE = build()
        -- tests/conftest.py
        import pytest, shop
        @pytest.fixture(scope="session")
        def connection(): return shop.connect()
        -- tests/test_a.py
        import shop
        def test_it(connection): assert shop.option("rate")
        -- tests/test_b.py
        def test_it(connection): assert open("notes".upper() + ".m" + "d").read()
        -- tests/test_child.py
        import subprocess, sys
        def test_it(): subprocess.check_call([sys.executable, "-I", "-c", "import sys; sys.path.append('.'); import shop; shop.shout()"])
        "#,
    );
    let cases = [
        ("shop.py", "return 1", "return 9", "a b child"),
        ("shop.py", "return 2", "return 9", "a b child"),
        ("shop.py", "return 3", "return 9", "child"),
        ("settings.py", "1", "9", "a b child"),
        ("NOTES.md", "one", "two", "b"),
    ];
    assert_selections(&repo.with_python_runners(), "", &cases);
}

#[test]
#[ignore = "needs pytest"]
fn a_record_counts_only_while_what_it_executed_is_unchanged() {
    let repo = Sandbox::new(SHOP).with_python_runners();
    assert_selections(&repo, "", &[]);
    edit(&repo, "shop.py", "return 1", "return 1 + int(Cart().size())");
    repo.commit();
    edit(&repo, "shop.py", "dumps(5)", "dumps(6)");
    assert_eq!(selected(&repo), "tax");
    repo.probe("affected --tests").ok().says(&["records of 1 test are outdated"]);

    // A run of the selected tests takes over the other records.
    repo.probe("test --record").ok();
    repo.commit();
    edit(&repo, "shop.py", "return 4", "return 0");
    assert_eq!(selected(&repo), "cart");

    // The failure leaves no record, although an older one would hold again.
    repo.probe("test --record").exits(1);
    edit(&repo, "shop.py", "return 0", "return 4");
    edit(&repo, "shop.py", "return 2 +", "return 3 +");
    assert_eq!(selected(&repo), "cart fee");

    repo.git(&["checkout", "-q", "."]);
    repo.write("tests/conftest.py", "import shop\nshop.fee()");
    repo.commit();
    edit(&repo, "shop.py", "return 2 +", "return 3 +");
    assert_eq!(selected(&repo), "cart fee tax");
}

#[test]
#[ignore = "needs pytest"]
fn some_test_loads_a_file_that_may_no_longer_load_and_a_new_helper_selects_only_its_users() {
    let repo = Sandbox::new(SHOP).with_python_runners();
    assert_selections(&repo, "", &[]);
    edit(&repo, "shop.py", "def size(self)", "def size(self, unit: Missing)");
    assert_eq!(selected(&repo).split(' ').filter(|test| !test.is_empty()).count(), 1);

    repo.git(&["checkout", "-q", "."]);
    edit(&repo, "shop.py", "import json", "import json\nfrom helper import one");
    edit(&repo, "shop.py", "return 1", "return one()");
    repo.write("helper.py", "def one():\n    return 1\n");
    assert!(!selected(&repo).contains("fee"));
    for text in ["def one(): ...\nprint()", "from shop import fee\ndef one(): fee()"] {
        repo.write("helper.py", text);
        assert_eq!(selected(&repo), "cart fee tax");
    }
}

#[test]
#[ignore = "needs pytest"]
fn recording_passes_what_a_plain_run_passes_and_fails_what_it_fails() {
    let test = "import threading\ndef test_it(data, record_property): record_property('lock', threading.Lock())";
    let repo = Sandbox::new("-- pytest.ini\n[pytest]").with_python_runners();
    repo.write("test_a.py", test);
    repo.write("test_b.py", test);
    repo.write(
        "conftest.py",
        "import pytest\nused = []\n@pytest.fixture(scope='session')\n\
         def data(tmp_path_factory): used.append(tmp_path_factory.mktemp('data', numbered=False))\n",
    );
    assert_eq!(repo.probe("test --all --record --format json").ok().json()["recorded"], 2);
    repo.append("conftest.py", "def pytest_sessionfinish(session): session.exitstatus = len(used)\n");
    assert_eq!(repo.probe("test --all --record --format json").exits(1).json()["recorded"], 0);
}

#[test]
#[ignore = "needs pytest"]
fn the_projects_own_environment_is_used_and_is_no_part_of_a_record() {
    let repo = Sandbox::new(SHOP).with_python_runners();
    let python = repo.top.join("bin/python");
    Ran::of(&mut repo.isolate(Command::new(python), "-m venv --without-pip --system-site-packages .venv")).ok();
    repo.write(".venv/bin/start.py", "import pytest, sys\nsys.exit(pytest.console_main())");
    repo.script(&repo.root.join(".venv/bin/pytest"), "#!/bin/sh\nexec .venv/bin/python .venv/bin/start.py \"$@\"");
    repo.append(".gitignore", ".venv\n");
    assert!(repo.probe("test --all --dry-run").ok().stdout().contains("./.venv/bin/pytest tests/"));
    assert_selections(&repo, "", &[("shop.py", "return 1", "return 9", "tax")]);
}

#[test]
#[ignore = "needs pytest"]
fn a_run_of_some_tests_in_a_file_is_no_record_of_that_file() {
    let repo = Sandbox::new(SHOP).with_python_runners();
    repo.append("tests/test_fee.py", "\ndef test_other(): assert shop.tax()\n");
    assert_selections(&repo, " -- -k test_it", &[("shop.py", "return 1", "return 9", "cart fee tax")]);
}

fn with_scripts(runner: &str) -> Sandbox {
    let repo = Sandbox::new(
        r#"
        -- src/shop.js
        export const LIMIT = 10;
        const rates = {};
        export function tax() {
          return 1;
        }
        export const fee = () =>
          2 + LIMIT;
        function load() {
          return 3;
        }
        export const rate = () => (rates.now ??= load());
        export const till = {
          open() {
            return 4;
          },
        };
        -- NOTES.md
        one
        -- tests/child.test.js
        import { execSync } from "node:child_process";
        import { till } from "../src/shop.js";
        test("it", () => void (till, execSync("node -v")));
        -- tests/fee.test.js
        import { fee, rate } from "../src/shop.js";
        test("it", () => void (fee(), rate()));
        -- tests/tax.test.js
        import { readFileSync } from "node:fs";
        import { tax, rate } from "../src/shop.js";
        test("it", () => void (tax(), rate(), readFileSync("notes".toUpperCase() + ".m" + "d")));
        "#,
    );
    let script = match runner {
        "jest" => "NODE_OPTIONS=--experimental-vm-modules jest",
        _ => "vitest --globals",
    };
    let manifest =
        serde_json::json!({ "type": "module", "devDependencies": { runner: "*" }, "scripts": { "test": script } });
    repo.write("package.json", manifest.to_string());
    repo.with_node_runners()
}

#[test]
fn vitest_and_jest_record_each_file_apart() {
    for (runner, arguments) in [("vitest", ""), ("jest", " -- -i"), ("jest", " -- -w 2")] {
        let cases = [
            ("src/shop.js", "return 1", "return 9", "child tax"),
            ("src/shop.js", "2 +", "9 +", "child fee"),
            ("src/shop.js", "return 3", "return 9", "child fee tax"),
            ("src/shop.js", "return 4", "return 9", "child"),
            ("src/shop.js", "= 10", "= 11", "child fee"),
            ("src/shop.js", "const rates", "tax();\nconst rates", "child fee tax"),
            ("NOTES.md", "one", "two", "tax"),
        ];
        assert_selections(&with_scripts(runner), arguments, &cases);
    }
}

#[test]
fn a_record_does_not_cover_what_a_global_setup_runs_or_what_probe_toml_declares() {
    let repo = with_scripts("vitest");
    repo.write("vitest.config.js", "export default { test: { globalSetup: './setup.js' } };");
    repo.write("setup.js", "import { till } from './src/shop.js';\nexport default () => void till.open();");
    assert_selections(&repo, "", &[("src/shop.js", "return 4", "return 9", "child fee tax")]);

    let repo = with_scripts("vitest");
    repo.write("probe.toml", "[[affected.depends]]\nfiles = ['tests/fee.test.js']\non = ['src']");
    assert_selections(&repo, "", &[("src/shop.js", "return 4", "return 9", "child fee")]);
}

#[test]
fn a_pull_request_reads_the_records_of_the_default_branch_from_a_shared_cache() {
    let repo = with_scripts("vitest");
    let remote = format!("--remote-cache file://{}/shared", repo.top.display());
    std::fs::create_dir(repo.top.join("shared")).unwrap();
    assert_selections(&repo, &format!(" {remote} --remote-write"), &[]);
    let clone = repo.fresh_clone();
    edit(&clone, "src/shop.js", "return 1", "return 9");
    assert_eq!(selected(&clone), "child fee tax");
    let why = clone.probe(&format!("affected --tests --why {remote}")).ok().stdout();
    assert!(
        why.contains("tests/tax.test.js executed `tax` in src/shop.js, says its record") && !why.contains("fee"),
        "{why}"
    );
}

#[test]
#[ignore = "needs go"]
fn go_records_each_package_and_always_runs_the_tests_of_a_changed_one() {
    let repo = Sandbox::new(
        r#"
        -- go.mod
        module example.com/m

        go 1.22
        -- shop/limits.go
        package shop

        const base = 10
        const Limit = base * 2
        -- shop/shop.go
        package shop

        type Cart struct {
            items int
        }

        type till struct{ cart Cart }

        func Tax() int {
            _ = till{}
            return 1
        }

        func Fee() int {
            return 2 + Limit
        }
        -- shop/shop_test.go
        package shop

        import "testing"

        func TestNothing(t *testing.T) {}
        -- fee/fee_test.go
        package fee

        import ("testing"; "example.com/m/shop")

        func TestIt(t *testing.T) { shop.Fee() }
        -- tax/tax_test.go
        package tax

        import ("os"; "testing"; "example.com/m/shop")

        func TestIt(t *testing.T) { shop.Tax(); os.ReadFile(".." + "/NO" + "TES.m" + "d") }
        -- NOTES.md
        one
        "#,
    );
    let cases = [
        ("shop/shop.go", "return 1", "return 9", "shop tax"),
        ("shop/shop.go", "return 1", "return 9 +* ,", "fee shop tax"),
        ("shop/limits.go", "= 10", "= 11", "fee shop"),
        ("shop/shop.go", "func Tax()", "func Tax(rate int)", "fee shop tax"),
        ("shop/shop.go", "items int", "items int\n\tsize int", "shop tax"),
        ("shop/shop.go", "items int", "items uint", "fee shop tax"),
        ("shop/shop.go", "func Tax", "func (Cart) String() string { return \"\" }\n\nfunc Tax", "shop tax"),
        ("NOTES.md", "one", "two", "tax"),
    ];
    let repo = repo.with_go_runner();
    assert_selections(&repo, "", &cases);
    for (code, expected) in
        [("func New() {}", "shop"), ("func init() {}", "fee shop tax"), ("var _ = Fee()", "fee shop tax")]
    {
        repo.write("shop/new.go", format!("package shop\n\n{code}\n"));
        assert_eq!(selected(&repo), expected, "{code}");
    }
}
