//! Build constraints, cycles and odd layouts in Go.

use std::cell::Cell;
use std::process::Command;

use crate::scanning::lines;
use crate::support::{Sandbox, language_peers};

fn module(files: &str) -> Sandbox {
    Sandbox::new(&format!("-- go.mod\nmodule m\n\ngo 1.24\n{files}"))
}

/// Each finding about imports, as its rule and file.
fn findings(repo: &Sandbox) -> String {
    let check = repo.probe("check --rule import-cycle --rule unresolved-import --format json").json();
    lines(&check["findings"], &["rule", "path"]).join(", ")
}

thread_local!(static ASKS_GO: Cell<bool> = const { Cell::new(false) });

#[test]
#[ignore = "needs go in PROBE_TEST_PEERS"]
fn the_go_command_gives_the_same_verdicts() {
    ASKS_GO.set(true);
    a_cycle_is_reported_only_if_one_build_has_it();
    a_package_s_own_test_can_close_a_cycle_and_an_outer_one_cannot();
    only_what_a_build_loads_can_be_broken();
    the_standard_library_wins_over_a_module_with_the_name_of_one_of_its_folders();
    a_package_that_needs_a_tag_is_listed_so_that_go_accepts_it_with_or_without();
}

/// `None` unless it is called for the test above.
fn go_accepts(repo: &Sandbox, system: &str, arguments: &str) -> Option<bool> {
    if !ASKS_GO.get() {
        return None;
    }
    let mut command = repo.isolate(Command::new(language_peers().join("go")), arguments);
    command.envs([("GOOS", system), ("GOPROXY", "off"), ("GOTOOLCHAIN", "local"), ("CGO_ENABLED", "0")]);
    Some(command.output().unwrap().status.success())
}

/// Asserts the findings, and that the go command fails exactly if there are some, on Linux or Windows with `tags`.
fn assert_verdict(repo: &Sandbox, tags: &str, expected: &str, case: &str) {
    assert_eq!(findings(repo), expected, "{case}");
    let arguments = format!("list -deps -test -tags={tags} ./...");
    if let [Some(linux), Some(windows)] = ["linux", "windows"].map(|system| go_accepts(repo, system, &arguments)) {
        assert_eq!(linux && windows, expected.is_empty(), "{case}");
    }
}

#[test]
fn a_cycle_is_reported_only_if_one_build_has_it() {
    for (name_in_a, top_of_a, name_in_b, top_of_b, tags, is_real) in [
        ("x_linux.go", "", "x_windows.go", "", "", false),
        ("x_linux.go", "", "x_amd64.go", "", "", true),
        ("x_s390x.go", "", "x_windows.go", "", "", false),
        ("x.go", "//go:build unix", "x.go", "//go:build !(linux || !windows)", "", false),
        ("x.go", "//go:build fast", "x.go", "// +build !fast", "fast", false),
        ("x.go", "//go:build fast && !slow", "x.go", "", "fast", true),
        ("x.go", "/* Licence */\n//go:build ignore && (linux || windows)", "x.go", "", "", false),
        ("x.go", "//go:build ignore || linux", "x.go", "", "", true),
        ("x.go", "// +build linux,ignore", "x.go", "", "", false),
        ("x.go", "/* Licence */\n// +build ignore", "x.go", "", "", true),
        ("x.go", "//go:build !go1.18", "x.go", "", "", false),
        ("tools.go", "//go:build tools", "x.go", "", "", false),
    ] {
        let repo = module("-- a/a.go\npackage a\n-- b/b.go\npackage b");
        repo.write(&format!("a/{name_in_a}"), format!("{top_of_a}\n\npackage a\nimport _ \"m/b\""));
        repo.write(&format!("b/{name_in_b}"), format!("{top_of_b}\n\npackage b\nimport _ \"m/a\""));
        let expected = if is_real { format!("import-cycle a/{name_in_a}") } else { String::new() };
        if cfg!(target_arch = "x86_64") || name_in_b != "x_amd64.go" {
            assert_verdict(&repo, tags, &expected, &format!("{name_in_a} {top_of_a}"));
        }
    }
}

#[test]
fn a_package_s_own_test_can_close_a_cycle_and_an_outer_one_cannot() {
    let repo = module(
        "-- a/a.go\npackage a\n-- b/b.go\npackage b\nimport _ \"m/a\"\n-- a/a_test.go\npackage a_test\nimport _ \"m/b\"\n\
         -- c/c.go\npackage c\n-- c/c_test.go\npackage c\nimport _ \"m/d\"\n\
         -- d/d.go\npackage d\n-- d/d_test.go\npackage d\nimport _ \"m/c\"",
    );
    assert_verdict(&repo, "", "", "outer test, and tests that import each other's packages");
    repo.write("a/a_test.go", "package a\nimport _ \"m/b\"");
    assert_verdict(&repo, "", "import-cycle a/a_test.go", "inner test");
    assert!(repo.words("query cycles").contains("a/a_test.go"));
    repo.write("a/a_test.go", "package a\nimport _ \"m/b\" // probe-ignore import-cycle");
    assert_eq!(findings(&repo), "");
}

#[test]
fn only_what_a_build_loads_can_be_broken() {
    let broken = "unresolved-import a/a.go";
    let embed = |pattern: &str| {
        format!("-- a/a.go\npackage a\nimport \"embed\"\n//go:embed {pattern}\nvar f embed.FS\n-- a/w/!é.html")
    };
    for (files, expected) in [
        (
            "-- a/a.go\n//go:build ignore\n\npackage a\nimport _ \"m/gone\"\n-- b/_b.go\npackage b\nimport _ \"m/gone\"",
            "",
        ),
        ("-- a/a.go\npackage documentation\nimport _ \"m/gone\"", ""),
        ("-- _old/a/a.go\npackage a\nimport _ \"m/_old/b\"\n-- _old/b/b.go\npackage b\nimport _ \"m/_old/a\"", ""),
        ("-- a/a.go\npackage a\nimport _ \"m/b\"\n-- b/made.go\npackage b\n-- .gitignore\nmade.go", ""),
        ("-- a/a.go\npackage a\nimport _ \"m/\\x62\"\n-- b/b.go\npackage b", ""),
        ("-- a/a.go\npackage a\nimport _ \"m/linked\"\n-- shared/b.go\npackage b", ""),
        (&embed("w/**/*.html"), broken),
        (&embed("**/*.html"), ""),
        (&embed("w/[!]*"), ""),
        (&embed("w/?[^a].html"), ""),
        (&embed("w/??.html"), ""),
        (&embed("\"w/!\\u00e9.html\""), ""),
        (&(embed("w") + "\n-- .gitignore\n!é.*\n*é.html"), ""),
    ] {
        let repo = module(files);
        if files.contains("linked") {
            repo.link("linked", "shared");
        }
        assert_verdict(&repo, "", expected, files);
    }

    let only_tests_are_left = module("-- a/a.go\npackage a\nimport _ \"m/b\"\n-- b/b_test.go\npackage b");
    assert_eq!(findings(&only_tests_are_left), broken);
    assert_ne!(go_accepts(&only_tests_are_left, "linux", "build -n ./a"), Some(true));
}

#[test]
fn the_standard_library_wins_over_a_module_with_the_name_of_one_of_its_folders() {
    let repo = Sandbox::new("-- go.mod\nmodule database\n-- db.go\npackage database\nimport _ \"database/sql\"");
    assert_verdict(&repo, "", "", "standard");
    repo.append("db.go", "\nimport _ \"database/gone\"");
    assert_verdict(&repo, "", "unresolved-import db.go", "own");
}

#[test]
fn a_folder_s_package_is_that_of_the_files_that_are_built() {
    let repo = module(
        "-- tools.go\n//go:build tools\n\npackage tools\n-- server.go\npackage main\nimport _ \"m/internal/vendor\"\n\
         -- routes_test.go\npackage main\n\
         -- internal/vendor/fee.go\npackage vendor\n-- internal/vendor/fee_test.go\npackage vendor\n\
         -- internal/vendor/copy/copy_test.go\npackage copy\nimport _ \"m/internal/vendor\"\n\
         -- old/old_test.go\n/*\nLicence\n*/\n\n//go:build ignore\n\npackage old\nimport _ \"m/internal/vendor\"",
    );
    assert_eq!(repo.words("affected --tests server.go"), "routes_test.go");
    assert_eq!(repo.words("affected --runner go internal/vendor/fee.go"), ". ./internal/vendor");
}

#[test]
fn a_package_that_needs_a_tag_is_listed_so_that_go_accepts_it_with_or_without() {
    let repo = module(
        "-- lib/lib.go\npackage lib\n-- lib/lib_test.go\npackage lib\n\
         -- e2e/e2e_test.go\n//go:build slow\n\npackage e2e\nimport _ \"m/lib\"\n\
         -- win/a_windows.go\npackage win\nimport _ \"m/lib\"\n-- win/a_windows_test.go\npackage win",
    );
    for (file, expected) in [("lib/lib.go", "./e2e/... ./lib ./win/..."), ("e2e/e2e_test.go", "./e2e/... unsafe")] {
        assert_eq!(repo.words(&format!("affected --runner go {file}")), expected);
        assert_ne!(go_accepts(&repo, "linux", &format!("test -n -vet=off {expected}")), Some(false));
    }
}

#[test]
fn a_replaced_module_and_c_code_depend_on_what_the_whole_build_gives_them() {
    let repo = module(
        "require (\nexample.com/b v1.0.0\nexample.com/c v1.0.0\n)\nreplace example.com/b => ./b\nreplace example.com/c => ./c\n\
         -- a/a_test.go\npackage a\nimport _ \"example.com/b\"\n\
         -- b/go.mod\nmodule example.com/b\nrequire example.com/c v1.0.0\n-- b/b.go\npackage b\nimport _ \"example.com/c\"\n\
         -- c/go.mod\nmodule example.com/c\n-- c/c.go\npackage c\n\
         -- fast/fast.go\npackage fast\n// #include \"../sums/sum.h\"\nimport \"C\"\n-- fast/fast_test.go\npackage fast\n\
         -- sums/sums.go\npackage sums\n-- sums/sum.h",
    );
    assert_eq!(repo.words("affected --runner go c/c.go"), "./a");
    assert_eq!(repo.words("affected --runner go sums/sum.h"), "./fast");
}

#[test]
fn a_test_depends_on_the_program_that_it_builds_or_starts() {
    let test =
        |argument: &str| format!("package e2e\nimport (\n\"os/exec\"\n\"testing\"\n)\nvar target = \"{argument}\"");
    let repo = module("-- tax/tax.go\npackage tax\n-- cmd/shop/main.go\npackage main\nimport _ \"m/tax\"");
    for (argument, expected) in [
        ("../cmd/shop", "./e2e"),
        ("bin/shop.exe", "./e2e"),
        ("m/cmd/...", "./e2e"),
        ("../cmd/shop/main.go", "./e2e"),
        ("go run ../cmd/shop -h", "./e2e"),
        ("git", ""),
    ] {
        repo.write("e2e/e2e_test.go", test(argument));
        assert_eq!(repo.words("affected --runner go tax/tax.go"), expected, "{argument}");
    }
}
