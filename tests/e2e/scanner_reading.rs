//! A scanner reads all that it is given, or the rest is a gap.

use serde_json::json;

use crate::scanning::lines;
use crate::support::Sandbox;
use crate::vulnerabilities::advise;

/// In each of these, some scanner passes over a package.
const LOCKFILES: &str = r#"
    -- pnpm/pnpm-lock.yaml
    ---
    lockfileVersion: '9.0'
    packages:
      pnpm@1.0.0:
        resolution: { integrity: sha512-AAAA }

    ---
    lockfileVersion: '9.0'
    packages:
      second@1.0.0:
        resolution: { integrity: sha512-BBBB }
    -- namesake/package.json
    { "name": "second" }
    -- bun/bun.lock
    { "lockfileVersion": 1, "packages": { "@scope/baked": ["@scope/baked@1.0.0", "", {}, "sha512-BBBB"] } }
    -- pip/requirements.txt
    Flask-Cors[extra] == 3.0.0 ; python_version == "3.12"
    zope.interface==5.0.0
    -- pipenv/Pipfile.lock
    { "_meta": {}, "default": {}, "docs": { "category": { "version": "==1.0.0" } } }
    -- pylock/pyproject.toml
    [project]
    name = "app"
    dependencies = ["standard"]
    -- pylock/pylock.prod.toml
    lock-version = "1.0"
    [[packages]]
    name = "standard"
    version = "1.0.0"
    -- scripts/report
    # /// script
    # dependencies = ["inline==1.0.0"]
    # ///
    import inline
    -- old/go.mod
    module old

    go 1.16

    require example.com/direct v9.1.0+incompatible
    -- old/go.sum
    example.com/deep v1.0.0 h1:AAAA=
    example.com/direct v1.0.0 h1:AAAA=
    example.com/unbuilt v1.0.0/go.mod h1:AAAA=
"#;

const PACKAGES: [(&str, &str); 9] = [
    ("bun/bun.lock", "npm:@scope/baked"),
    ("old/go.sum", "Go:example.com/deep"),
    ("pip/requirements.txt", "PyPI:flask-cors"),
    ("pip/requirements.txt", "PyPI:zope-interface"),
    ("pipenv/Pipfile.lock", "PyPI:category"),
    ("pnpm/pnpm-lock.yaml", "npm:pnpm"),
    ("pnpm/pnpm-lock.yaml", "npm:second"),
    ("pylock/pylock.prod.toml", "PyPI:standard"),
    ("scripts/report", "PyPI:inline"),
];

fn expected_packages() -> Vec<String> {
    PACKAGES.iter().map(|(file, package)| format!("{file} {}", package.split_once(':').unwrap().1)).collect()
}

fn gaps(repo: &Sandbox, probe: &str) -> Vec<String> {
    let diagnostics = lines(&repo.sidecar(probe)["diagnostics"], &["code", "path"]);
    let mut own: Vec<String> =
        diagnostics.iter().filter_map(|line| Some(line.strip_prefix(probe)?[1..].to_owned())).collect();
    own.sort();
    own
}

#[test]
#[ignore = "needs osv-scanner, grype and syft in PROBE_TEST_SCANNERS"]
fn what_a_scanner_passes_over_is_given_to_it_as_a_list() {
    for (tool, programs) in [("osv", &["osv-scanner"][..]), ("grype", &["grype", "syft"])] {
        let repo = Sandbox::new(LOCKFILES).with_scanners(programs);
        let not_built = ["Go:example.com/direct", "Go:example.com/unbuilt"];
        let packages = PACKAGES.iter().map(|(_, package)| *package).chain(not_built);
        let advisories: Vec<String> = packages.map(|package| format!("{package}:HIGH")).collect();
        advise(&repo, tool, &Vec::from_iter(advisories.iter().map(String::as_str)));
        repo.run("--probe vulnerabilities");
        let mut found = lines(&repo.sidecar("vulnerabilities")["data"]["packages"], &["lockfile", "name"]);
        found.sort();
        assert_eq!(found, expected_packages(), "{tool}");
        assert_eq!(gaps(&repo, "vulnerabilities"), [""; 0], "{tool}");

        // go.sum is as it was, but its list is not.
        repo.append("old/go.mod", "\nrequire example.com/deep v9.1.0+incompatible\n");
        repo.run("--probe vulnerabilities");
        assert!(!repo.sidecar("vulnerabilities")["data"].to_string().contains("example.com/deep"), "{tool}");
    }
}

#[test]
#[ignore = "needs syft in PROBE_TEST_SCANNERS"]
fn the_sbom_has_what_syft_passes_over() {
    let repo = Sandbox::new(LOCKFILES).with_scanners(&["syft"]);
    repo.write("deno.lock", "{ \"npm\": { \"a@1.0.0\": {} } }");
    repo.run("--probe sbom");
    let mut components = lines(&repo.sidecar("sbom")["data"]["components"], &["path", "name"]);
    components.retain(|component| !component.starts_with("old/go.mod"));
    assert_eq!(components, expected_packages());
    let document = String::from_utf8(repo.read(".probe/artifacts/sbom.cdx.json")).unwrap();
    assert!(document.contains("pkg:npm/%40scope/baked@1.0.0") && document.contains("\"/bun/bun.lock\""), "{document}");
    assert_eq!(gaps(&repo, "sbom"), ["unread-lockfile deno.lock"]);
}

#[test]
#[ignore = "needs osv-scanner in PROBE_TEST_SCANNERS"]
fn a_package_that_a_config_ignores_stays_ignored() {
    let lock =
        json!({ "lockfileVersion": 3, "packages": { "node_modules/tool": { "version": "1.0.0", "dev": true } } });
    let files = format!(
        "-- package-lock.json\n{lock}\n-- osv-scanner.toml\n[[PackageOverrides]]\ngroup = 'dev'\nignore = true"
    );
    let repo = Sandbox::new(&files).with_scanners(&["osv-scanner"]);
    advise(&repo, "osv", &["npm:tool:HIGH"]);
    repo.probe("check --rule vulnerability --strict").ok();
}

/// It reads nothing, and logs the folder that each of its variables names.
fn stand_in_for_osv_scanner(repo: &Sandbox, version: &str) {
    let script = format!(
        "#!/bin/sh\n[ $1 = --version ] && echo 'osv-scanner version: {version}' && exit\n\
         echo \"$OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY $OSV_SCALIBR_LOCAL_DB_CACHE_DIRECTORY\" > '{}'\n\
         for word; do [ \"$last\" = --output ] && echo '{{\"results\": []}}' > \"$word\"; last=$word; done; exit 0",
        repo.top.join("log").display()
    );
    repo.script(&repo.top.join("bin/osv-scanner"), &script);
}

fn write_database(repo: &Sandbox, parts: &[&str]) {
    for part in parts {
        let folder = repo.top.join("db").join(part);
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("all.zip"), part).unwrap();
    }
}

fn check_with(repo: &Sandbox, variable: &str) -> crate::support::Ran {
    let variable = format!("OSV_{variable}_LOCAL_DB_CACHE_DIRECTORY");
    let probe = |arguments| crate::support::Ran::of(repo.command(arguments).env(&variable, repo.top.join("db")));
    probe("run --probe vulnerabilities");
    probe("check --rule vulnerability")
}

#[test]
fn the_database_is_where_the_installed_version_keeps_it() {
    let repo = Sandbox::new("-- requirements.txt\nflask==1.0");
    stand_in_for_osv_scanner(&repo, "2.5.0");
    write_database(&repo, &["osv-scanner/PyPI"]);
    check_with(&repo, "SCANNER").exits(1).says(&["OSV_SCALIBR_LOCAL_DB_CACHE_DIRECTORY", "osv-scalibr/PyPI/all.zip"]);
    write_database(&repo, &["osv-scalibr/PyPI"]);
    for variable in ["SCANNER", "SCALIBR"] {
        check_with(&repo, variable).ok();
        assert_eq!(repo.log().trim(), format!("{0} {0}", repo.top.join("db").display()));
    }
    std::fs::remove_dir_all(repo.top.join("db/osv-scanner")).unwrap();
    stand_in_for_osv_scanner(&repo, "2.4.10");
    check_with(&repo, "SCANNER").exits(1).says(&["osv-scanner/PyPI/all.zip"]);
}

#[test]
fn a_neighbouring_list_of_pins_covers_only_what_it_has() {
    let repo = Sandbox::new(
        "
        -- pyproject.toml
        project.dependencies = ['flask==1.0']
        -- requirements-dev.txt
        -- reqs.txt
        flask==1.0
        -- notes.txt
        Compare with == here.
        -- .github/workflows/issue-lock.yml
        on: push
        -- stale.py
        # /// script
        # dependencies = ['flask>=1']
        # ///
        -- stale.py.lock
        version = 1
        package = []
        ",
    );
    stand_in_for_osv_scanner(&repo, "2.2.2");
    write_database(&repo, &["osv-scanner/PyPI"]);
    check_with(&repo, "SCANNER").ok();
    assert_eq!(
        gaps(&repo, "vulnerabilities"),
        ["unlocked-dependency pyproject.toml", "unpinned stale.py", "unscanned-file reqs.txt"]
    );
}

#[test]
fn whatever_no_scanner_read_is_a_gap() {
    let repo = Sandbox::new(
        "-- Cargo.lock\n[[package]]\nname = \"member\"\nversion = '1.0.0'\n[[package]]\nname = 'a'\nversion = '1.0.0'\nsource = 'registry+r'\n\
         -- member/Cargo.toml\n[package]\nname = 'member'\n[dependencies]\n-- fuzz/Cargo.toml\n[package]\nname = 'fuzz'\n[dependencies]\n\
         -- pylock.toml\nlock-version = '1.0'\n[[packages]]\nname = 'cloned'\nvcs = { type = 'git' }\n\
         -- loose.py\n# /// script\n# dependencies = ['flask>=1']\n# ///\n-- broken.py\n# /// script\n# dependencies = [\n# ///\n\
         -- ios/Podfile\npod 'A'\n-- ios/Podfile.lock\nPODS:\n-- Package.swift\n.package(url: u)\n-- new/unheard-of.lock\na 1\n-- db/write.lock",
    );
    stand_in_for_osv_scanner(&repo, "2.2.2");
    write_database(&repo, &["osv-scanner/PyPI", "osv-scanner/crates.io"]);
    check_with(&repo, "SCANNER").ok();
    assert_eq!(
        gaps(&repo, "vulnerabilities"),
        [
            "malformed-file broken.py",
            "no-lockfile fuzz/Cargo.toml",
            "unpinned loose.py",
            "unread-package Cargo.lock",
            "unscanned-file Package.swift",
            "unscanned-file ios/Podfile.lock",
            "unscanned-file new/unheard-of.lock",
            "unversioned-package pylock.toml",
        ]
    );
}

#[test]
#[ignore = "needs semgrep in PROBE_TEST_SCANNERS"]
fn semgrep_reads_each_file_in_a_rule_s_language_or_that_is_a_gap() {
    let rule = |language: &str| {
        format!(
            "- {{ id: {language}, languages: [{language}], severity: ERROR, message: m, pattern: eval(...), \
             paths: {{ exclude: [allowed, '*.gen.mts'] }} }}\n"
        )
    };
    let rules = format!("rules:\n{}{}", rule("typescript"), rule("python"));
    let repo = Sandbox::new(&format!("-- probe.toml\n[probes.sast]\nrules = ['rules.yml']\n-- rules.yml\n{rules}"));
    let repo = repo.with_scanners(&["semgrep"]);
    for file in ["a.mts", "a.cts", "a.pyw", "a.gen.mts", "a.js", "a.vue", "allowed/a.ts", "build/a.ts", "old.mts"] {
        repo.write(file, "eval(a)\n");
    }
    repo.write("bin/deploy", "#!/usr/bin/env -S uv run\neval(a)\n");
    let found = || lines(&repo.sidecar("sast")["findings"], &["path"]).join(", ");
    repo.run("--probe sast");
    assert_eq!(found(), "a.cts, a.mts, a.pyw, bin/deploy, old.mts");
    assert_eq!(gaps(&repo, "sast"), ["unread-file a.vue", "unread-file build/a.ts"]);

    repo.write(".semgrepignore", "*.vue\n/old.mts\n");
    repo.run("--probe sast --strict");
    assert_eq!(found(), "a.cts, a.mts, a.pyw, bin/deploy, build/a.ts");
}
