//! Which Python tests a change reaches, and the import graph beside ruff's and grimp's.

use crate::agreement;
use crate::support::{Sandbox, language_peers};

fn shop() -> Sandbox {
    let repo = Sandbox::new(
        r#"
        -- pyproject.toml
        [project]
        name = "shop"
        version = "1"
        dependencies = ["PyYAML", "requests"]
        scripts = { till = "shop.cli:main" }
        [dependency-groups]
        dev = ["ruff", "pytest-asyncio"]
        -- uv.lock
        package = [
          { name = "pyyaml", version = "6.0" },
          { name = "requests", version = "2.0", dependencies = [{ name = "idna" }] },
          { name = "idna", version = "3.0" },
          { name = "ruff", version = "0.1" },
          { name = "pytest-asyncio", version = "0.2" },
        ]
        -- src/shop/__init__.py
        -- src/shop/tax.py
        import yaml
        -- src/shop/cart.py
        from . import tax
        from .pay import card
        -- src/shop/pay/__init__.py
        -- src/shop/pay/card.py
        def charge():
            from ..tax import rate
        -- src/shop/mail.py
        import smtplib, requests
        -- src/shop/cli.py
        -- tests/conftest.py
        -- tests/test_cart.py
        from shop.cart import tax
        -- tests/mail/conftest.py
        import helpers
        -- tests/mail/helpers.py
        -- tests/mail/test_mail.py
        import shop.mail
        -- tests/mail/apps/loaded_by_name.py
        -- tests/test_cli.py
        import subprocess
        subprocess.run(["till", "--help"])
        "#,
    );
    repo.commit();
    repo
}

const ALL: &str = "tests/mail/test_mail.py tests/test_cart.py tests/test_cli.py";

#[test]
fn a_file_selects_the_tests_that_load_it() {
    let repo = shop();
    assert_eq!(repo.words("query importers src/shop/tax.py"), "src/shop/cart.py src/shop/pay/card.py");
    for (file, tests) in [
        ("src/shop/tax.py", "tests/test_cart.py"),
        ("src/shop/pay/__init__.py", "tests/test_cart.py"),
        ("src/shop/__init__.py", ALL),
        ("tests/conftest.py", ALL),
        ("tests/mail/helpers.py", "tests/mail/test_mail.py"),
        ("tests/mail/apps/loaded_by_name.py", "tests/mail/test_mail.py"),
        ("src/shop/cli.py", "tests/test_cli.py"),
    ] {
        assert_eq!(repo.words(&format!("affected --tests {file}")), tests, "{file}");
    }
    repo.remove("src/shop/mail.py");
    assert_eq!(repo.words("affected --tests"), "tests/mail/test_mail.py");
}

#[test]
fn a_manifest_or_lockfile_selects_the_users_of_what_moved() {
    let repo = shop();
    for (file, old, new, tests) in [
        ("uv.lock", "6.0", "6.1", "tests/test_cart.py"),
        ("uv.lock", "3.0", "3.1", "tests/mail/test_mail.py"),
        ("uv.lock", "0.1", "0.9", ""),
        ("uv.lock", "0.2", "0.9", ALL),
        ("uv.lock", "package = [", "[", ALL),
        ("pyproject.toml", "\"requests\"", "\"requests>=2\"", "tests/mail/test_mail.py"),
        ("pyproject.toml", "version = \"1\"", "version = \"2\"\ndescription = \"A shop\"", ""),
        (
            "pyproject.toml",
            "[dependency-groups]",
            "[tool.pytest.ini_options]\naddopts = \"-x\"\n[dependency-groups]",
            ALL,
        ),
    ] {
        let original = String::from_utf8(repo.read(file)).unwrap();
        repo.write(file, original.replace(old, new));
        assert_eq!(repo.words("affected --tests"), tests, "{new}");
        repo.write(file, original);
    }
}

#[test]
fn the_config_of_pytest_says_which_files_are_its_tests() {
    let repo = Sandbox::new(
        "
        -- pytest.ini
        [pytest]
        testpaths = checks
        python_files = check_*.py
        addopts = -p plugin
        -- plugin.py
        -- checks/check_a.py
        -- checks/test_b.py
        -- scripts/check_deploy.py
        ",
    );
    for file in ["pytest.ini", "plugin.py"] {
        let ran = repo.probe(&format!("affected --runner pytest {file}")).ok().says(&["scripts/check_deploy.py"]);
        assert_eq!(ran.stdout(), "checks/check_a.py\n");
    }
}

#[test]
fn django_loads_its_settings_and_apps_for_every_test() {
    let repo = Sandbox::new(
        "
        -- manage.py
        os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site_.settings')
        -- site_/settings.py
        INSTALLED_APPS = ['django.contrib.auth', 'blog.apps.Config']
        MIDDLEWARE = ['site_.guard.Guard']
        -- site_/guard.py
        -- blog/__init__.py
        -- blog/apps.py
        -- tools/unused.py
        -- blog/migrations/0001_first.py
        -- blog/tests.py
        class Posts(TestCase): pass
        ",
    );
    let selected = |file: &str| repo.words(&format!("affected --runner unittest {file}"));
    let files = ["site_/guard.py", "blog/migrations/0001_first.py", "tools/unused.py"];
    assert_eq!(files.map(selected), ["blog/tests.py", "blog/tests.py", ""]);
}

/// Each case has the files of a project. A change to the first one must select tests/test_a.py.
#[test]
fn a_test_is_selected_by_what_it_reaches_without_a_plain_import() {
    let cases = [
        "-- app/notes.md\n-- tests/test_a.py\nopen('app/notes.md')",
        "-- tests/helpers.py\n-- helpers.py\n-- tests/conftest.py\n-- tests/test_a.py\nimport tests.unit.b\n-- tests/unit/b.py\nimport helpers",
        "-- conftest.py\n-- tests/pytest.ini\n-- tests/test_a.py",
        "-- app/b.py\n-- app/a.py\nimport_module('..b', __name__)\n-- tests/test_a.py\nimport app.a",
        "-- app/a_impl.py\n-- app/a.py\nimport_module(__name__ + '_impl')\n-- tests/test_a.py\nimport app.a",
        "-- app/a.py\n-- tests/test_a.py\n__import__('app', fromlist=['a'])",
        "-- b.py\n-- conftest.py\npytest_plugins = 'a,b'\n-- tests/test_a.py",
        "-- a.py\n-- pytest.ini\n[pytest]\naddopts = -pa\ntestpaths = absent\n-- tests/test_a.py",
        "-- app/a.py\n-- tests/test_a.py\n'>>> from app.a import x'",
        "-- app/a.py\n-- tests/test_a.py\nentry_points(group='g')\n-- pyproject.toml\nproject.entry-points.g.a = 'app.a:x'",
    ];
    for files in cases {
        let repo = Sandbox::new(&format!("{files}\n-- app/__init__.py\n"));
        let changed = files.lines().next().unwrap().trim_start_matches("-- ");
        assert_eq!(repo.words(&format!("affected --runner pytest {changed}")), "tests/test_a.py", "{files}");
    }
}

#[test]
fn a_linked_module_imports_from_the_folder_of_the_link() {
    let repo =
        Sandbox::new("-- shared/a.py\nfrom . import b\n-- app/__init__.py\n-- app/b.py\n-- test_a.py\nimport app.a");
    repo.link("app/a.py", "../shared/a.py");
    assert_eq!(
        ["app/b.py", "shared/a.py"].map(|file| repo.words(&format!("affected --tests {file}"))),
        ["test_a.py"; 2]
    );
    assert_eq!(repo.probe("check --format json").ok().json()["total"], 0);
}

#[test]
#[ignore = "needs ruff and grimp in PROBE_TEST_PEERS"]
fn it_has_every_edge_of_ruff_and_of_grimp() {
    let programs = language_peers();
    let repo = shop();
    repo.run("--probe python-imports");
    let graph = repo.sidecar("python-imports")["data"].take();
    for peer in [agreement::ruff(&programs, &repo.root), agreement::grimp(&programs, &repo.root, "src/shop")] {
        let agreement = agreement::with_python_peer(&graph, peer).unwrap();
        assert_eq!(agreement.differences, [""; 0]);
        assert!(agreement.compared >= 3);
    }
}
