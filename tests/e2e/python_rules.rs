//! Broken imports and boundaries in Python, where one import can load several modules.

use crate::support::Sandbox;

/// Each finding as `FILE:LINE SUBJECT`.
fn findings(repo: &Sandbox, arguments: &str) -> Vec<String> {
    let check = repo.probe(format!("check --format json {arguments}").trim()).json();
    let describe = |found: &serde_json::Value| {
        format!("{}:{} {}", found["path"], found["line"], found["subject"]).replace('"', "")
    };
    check["findings"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn moving_a_module_that_others_import_fails_the_check() {
    for (moved, import) in [
        ("app/users.py", "from app.users import User"),
        ("app/users.py", "from app import users"),
        ("src/shop/users.py", "from shop.users import User"),
        ("users.py", "import users"),
        ("starred/users.py", "from starred import users"),
        ("app/_users.py", "import app._users"),
        ("app/typed.py", "import app.typed"),
        ("people/users.py", "from people import users"),
    ] {
        let repo = Sandbox::new(
            "-- pyproject.toml\nproject.name = 'shop'\n-- app/__init__.py\nall_users = []\n-- src/shop/a.py",
        );
        repo.write("starred/__init__.py", "from os import *");
        repo.write("native.c", "");
        repo.write("app/typed.pyi", "");
        repo.write(moved, "class User: ...");
        repo.write("main.py", import);
        repo.commit();
        repo.probe("check").ok();
        repo.git(&["mv", moved, "accounts.py"]);
        assert!(repo.probe("check --base HEAD").exits(1).stdout().contains("main.py:1"), "{import}");
    }
}

#[test]
fn a_module_may_go_that_is_optional_or_ignored_from_now_on() {
    let repo = Sandbox::new(
        "-- local.py\n-- secret.py\n-- main.py\nimport secret\ntry: import local\nexcept ImportError: pass",
    );
    repo.commit();
    repo.remove("local.py");
    repo.git(&["rm", "-q", "--cached", "secret.py"]);
    repo.write(".gitignore", "secret.py");
    repo.probe("check --base HEAD").ok();
}

#[test]
fn code_that_works_has_no_broken_import() {
    for files in [
        "-- examples/pydantic/__init__.py\n-- shop/a.py\nfrom pydantic import BaseModel",
        "-- plugins/starlette/__init__.py\n-- shop/a.py\nfrom starlette import status",
        "-- requirements.txt\napache-airflow\n-- airflow/helper.py\n-- a.py\nimport airflow.helper, airflow.models",
        "-- requirements/extras/a.txt\npydantic\n-- demo/pydantic/__init__.py\n-- demo/pydantic/a.py\nfrom pydantic import BaseModel",
        "-- redis/client.py\n-- a.py\nimport redis.client, redis.exceptions",
        "-- utils/__init__.py\n-- job/utils.py\nx = 1\n-- job/handler.py\nfrom utils import x",
        "-- shop/__init__.py\n-- shop/a.py\nimport shop._version, shop.api_pb2",
        "-- shop/__init__.py\n-- shop/a.py\nif sys.version_info < (3,): import shop.old",
        "-- a.py\nimport b\n-- b.py\nif False: import a",
    ] {
        assert_eq!(findings(&Sandbox::new(files), ""), [""; 0], "{files}");
    }
}

#[test]
fn a_neighbour_with_the_name_of_a_roots_module_may_be_the_one_that_loads() {
    let repo = Sandbox::new("-- utils.py\n-- job/utils.py\n-- job/handler.py\nimport utils");
    for file in ["utils.py", "job/utils.py"] {
        assert!(repo.words(&format!("affected {file}")).contains("job/handler.py"), "{file}");
    }
}

#[test]
fn a_dependency_may_take_the_place_of_a_module() {
    let repo =
        Sandbox::new("-- pyproject.toml\nproject.dependencies = []\n-- tabulate.py\n-- main.py\nimport tabulate");
    repo.commit();
    repo.remove("tabulate.py");
    repo.write("pyproject.toml", "project.dependencies = ['tabulate-fork']");
    repo.probe("check --base HEAD").ok();
}

#[test]
fn a_name_that_is_taken_from_a_package_may_be_its_submodule() {
    let repo = Sandbox::new(
        "
        -- probe.toml
        [probes.boundaries]
        rules = [
          { name = 'plots', from = ['lab'], forbid = ['package:matplotlib.pyplot'] },
          { name = 'web', from = ['lab'], forbid = ['package:django'], allow = ['package:django.utils'] },
        ]
        -- lab/a.py
        from matplotlib import colors, pyplot as plt
        from django import utils
        -- lab/b.py
        from matplotlib import colors
        from django import utils, db, forms
        from os import path
        ",
    );
    assert_eq!(findings(&repo, ""), ["lab/a.py:1 plots: matplotlib.pyplot", "lab/b.py:2 web: django"]);
    assert_eq!(repo.words("query consumers matplotlib.pyplot"), "lab/a.py");
    assert_eq!(repo.words("query consumers os.path"), "lab/b.py");
}

#[test]
fn a_transitive_boundary_follows_the_packages_on_the_way_to_a_module() {
    let repo = Sandbox::new(
        "
        -- depot/__init__.py
        -- depot/store/__init__.py
        import sqlite3
        from . import engine
        -- depot/store/engine.py
        import sqlite3
        -- depot/store/names.py
        -- depot/text.py
        -- depot/middle.py
        import depot.store.names
        -- depot/rules/price.py
        from depot.store import names
        -- depot/rules/far.py
        from depot import middle
        -- depot/rules/twice.py
        import depot.store.engine
        -- depot/rules/clean.py
        from depot import text
        ",
    );
    let check = |sides: &str| {
        repo.write("probe.toml", format!("[[probes.boundaries.rules]]\nname = 'r'\nfrom = ['depot/rules']\n{sides}"));
        findings(&repo, "--rule boundary").join(", ").replace("depot/rules/", "").replace(":1 r:", "")
    };
    assert_eq!(check("forbid = ['package:sqlite3']"), "");
    assert_eq!(
        check("forbid = ['package:sqlite3']\ntransitive = true"),
        "far.py sqlite3, price.py sqlite3, twice.py sqlite3"
    );
    assert_eq!(
        check("forbid = ['depot/store']\nallow = ['depot/store/names.py']\ntransitive = true"),
        "far.py depot/store/engine.py, price.py depot/store/engine.py, twice.py depot/store/engine.py"
    );
}
