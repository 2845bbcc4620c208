//! Which files pytest collects, and where it lets them import from.

use crate::support::Sandbox;

const FILES: [&str; 9] = [
    "tests/top.py",
    "tests/test_live.py",
    "tests/unit/rates.py",
    "tests/unit/test_a.py",
    "tests/unit/test_live.py",
    "tests/{arch}/test_b.py",
    "checks.py",
    "guide.rst",
    "tests/test_notes.txt",
];

/// Each list is what pytest 9 collects. With a path in `addopts` it passes over `testpaths`, which probe lists too.
#[test]
fn the_tests_are_the_files_that_pytest_collects() {
    const USUAL: &str = "tests/test_live.py tests/test_notes.txt tests/unit/test_a.py tests/unit/test_live.py";
    const WITHOUT_LIVE: &str = "tests/test_notes.txt tests/unit/test_a.py";
    for (settings, conftest, expected) in [
        ("", "", USUAL),
        ("testpaths = nowhere", "", USUAL),
        ("python_files = tests/*s.py", "", "tests/test_notes.txt tests/unit/rates.py"),
        ("addopts = -o 'python_files=top.py rates.py'", "", "tests/test_notes.txt tests/top.py tests/unit/rates.py"),
        (
            "testpaths = checks.py guide.rst tests/u*",
            "",
            "checks.py guide.rst tests/unit/test_a.py tests/unit/test_live.py",
        ),
        ("addopts = --pyargs\ntestpaths = tests.unit", "", "tests/unit/test_a.py tests/unit/test_live.py"),
        ("addopts = --ignore-glob=*_live.py", "", WITHOUT_LIVE),
        ("addopts = --ignore=tests/*_live.py", "", USUAL),
        ("addopts = --doctest-glob='*.rst' --ignore tests", "", "guide.rst"),
        ("norecursedirs = tests/u*", "", "tests/test_live.py tests/test_notes.txt tests/{arch}/test_b.py"),
        (
            "testpaths = tests/unit\naddopts = -q checks.py",
            "",
            "checks.py tests/unit/test_a.py tests/unit/test_live.py",
        ),
        ("", "collect_ignore = ['unit']\ncollect_ignore.remove('unit')", USUAL),
        ("", "collect_ignore = ['unit']", "tests/test_live.py tests/test_notes.txt"),
        ("", "collect_ignore_glob = ['*_live.py']", WITHOUT_LIVE),
        ("", "collect_ignore = []\nif __debug__ is None:\n    collect_ignore = ['unit']", USUAL),
    ] {
        let repo = Sandbox::new("");
        for file in FILES {
            repo.write(file, if file.ends_with(".py") { "def test_it(): pass" } else { ">>> 1\n1\n" });
        }
        repo.write("pytest.ini", format!("[pytest]\n{settings}"));
        repo.write("tests/unit/__init__.py", "");
        repo.write("tests/conftest.py", conftest);
        assert_eq!(repo.words("affected --runner pytest ."), expected, "{settings}{conftest}");
    }
}

#[test]
fn a_test_counts_if_any_config_above_it_collects_it() {
    let repo = Sandbox::new(
        "-- pytest.ini\n-- tests/pytest.ini\n[pytest]\npython_files = check_*\n-- tests/test_a.py\n-- tests/check_b.py",
    );
    assert_eq!(repo.words("affected --runner pytest ."), "tests/check_b.py tests/test_a.py");
}

#[test]
fn the_import_mode_says_whether_a_tests_folder_comes_first() {
    let repo = Sandbox::new("-- src/config.py\n-- tests/config.py\n-- tests/test_rate.py\nimport config");
    for (mode, importer_of_src) in
        [("prepend", ""), ("append", "tests/test_rate.py"), ("importlib", "tests/test_rate.py")]
    {
        repo.write("pytest.ini", format!("[pytest]\naddopts = --import-mode={mode}\npythonpath = src"));
        assert_eq!(repo.words("query importers src/config.py"), importer_of_src, "{mode}");
    }
}

#[test]
fn a_requirement_that_leaves_a_group_selects_its_users() {
    const MANIFEST: &str = "[project]\nname = 'shop'\noptional-dependencies = { all = ['shop[fast]', 'rich'] }\n\
        [dependency-groups]\ntest = ['freezegun']\ndocs = []\ndev = [{ include-group = 'test' }, 'ruff']";
    let repo = Sandbox::new("-- tests/test_time.py\nimport freezegun\n-- tests/test_other.py");
    repo.write("pyproject.toml", MANIFEST);
    repo.commit();
    for (old, new, expected) in [
        ("{ include-group = 'test' }, ", "", "tests/test_other.py tests/test_time.py"),
        ("'shop[fast]', ", "", "tests/test_other.py tests/test_time.py"),
        ("['freezegun']\ndocs = []", "[]\ndocs = ['freezegun']", "tests/test_time.py"),
        (", 'ruff'", "", ""),
    ] {
        repo.write("pyproject.toml", MANIFEST.replace(old, new));
        assert_eq!(repo.words("affected --runner pytest"), expected, "{old}");
    }
}
