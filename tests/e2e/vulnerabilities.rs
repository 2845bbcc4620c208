//! `vulnerabilities` and `sbom`, with the real osv-scanner, grype and syft, and a database of made-up advisories.

use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::scanning::{lines, scanners};
use crate::support::{Ran, Sandbox, workspace};

const ADVISORIES: [&str; 4] = ["npm:deep:LOW", "npm:checker:CRITICAL", "npm:driver:HIGH", "npm:builder:MODERATE"];

/// `web` needs `deep`, and shipped code imports it.
fn shop() -> Sandbox {
    let package = |needs: Value| json!({ "version": "1.0.0", "dependencies": needs });
    let declared = json!({
        "name": "shop", "main": "src/index.ts",
        "dependencies": { "web": "1", "driver": "1" }, "devDependencies": { "checker": "1", "builder": "1" },
    });
    let lock = json!({ "lockfileVersion": 3, "packages": {
        "": declared, "node_modules/web": package(json!({ "deep": "1" })), "node_modules/deep": package(json!({})),
        "node_modules/driver": package(json!({})), "node_modules/builder": package(json!({})),
        "node_modules/checker": { "version": "1.0.0", "dev": true },
    } });
    Sandbox::new(&format!(
        "-- package.json\n{declared}\n-- package-lock.json\n{lock:#}\n-- CODEOWNERS\n* @all\nsrc/server.ts @web\n\
         -- src/index.ts\nimport './server';\n-- src/server.ts\nimport 'web/router'; import type {{ T }} from 'checker';\n\
         -- src/server.test.ts\nimport 'checker'; import './server';\n-- scripts/build.ts\nimport 'builder';"
    ))
}

/// Writes the database where the tool keeps it by default.
pub(crate) fn advise(repo: &Sandbox, tool: &str, advisories: &[&str]) {
    let programs = scanners();
    let caches = repo.top.join(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" });
    let mut command = Command::new(programs.join("python"));
    command.arg(workspace().join("tests/tools/advisories.py"));
    match tool {
        "osv" => command.arg(tool).arg(caches),
        _ => command.arg(programs.join(tool)).arg(caches.join("grype/db")),
    };
    Ran::of(command.args(advisories)).ok();
}

fn reaches(repo: &Sandbox) -> Vec<String> {
    lines(&repo.sidecar("vulnerabilities")["data"]["packages"], &["name", "reach"])
}

#[test]
#[ignore = "needs osv-scanner, grype and syft in PROBE_TEST_SCANNERS"]
fn each_scanner_s_findings_are_joined_with_the_graph_and_ordered_by_it() {
    for (tool, programs) in [("osv", &["osv-scanner"][..]), ("grype", &["grype", "syft"])] {
        let repo = shop().with_scanners(programs);
        advise(&repo, tool, &ADVISORIES);
        let check = repo.probe("check --rule vulnerability --format json").exits(1).json();
        assert_eq!(
            lines(&check["findings"], &["name"]),
            ["GHSA-deep", "GHSA-driver", "GHSA-checker", "GHSA-builder"],
            "{tool}"
        );
        repo.run("--probe vulnerabilities");
        assert_eq!(
            reaches(&repo),
            ["deep shipped", "driver unimported", "checker tests-and-tools", "builder tests-and-tools"]
        );
        assert_eq!(
            check["findings"][0]["message"],
            "deep 1.0.0 has GHSA-deep (low): Made up. Fixed in 9.0.0. It comes with web. \
             Shipped code reaches it: src/index.ts -> src/server.ts -> web -> deep. Owners: @web."
        );
        let line = check["findings"][0]["line"].as_u64().unwrap() as usize;
        assert!(
            String::from_utf8(repo.read("package-lock.json"))
                .unwrap()
                .lines()
                .nth(line - 1)
                .unwrap()
                .contains("node_modules/deep")
        );

        // Only the join is done again.
        repo.append("src/index.ts", "import 'checker';");
        assert_eq!(repo.run("--probe vulnerabilities").units("vulnerabilities"), [0, 1]);
        assert_eq!(reaches(&repo)[0], "checker shipped");
    }
}

#[test]
#[ignore = "needs osv-scanner in PROBE_TEST_SCANNERS"]
fn the_database_is_in_the_key_and_its_age_is_not() {
    let repo = shop().with_scanners(&["osv-scanner"]);
    repo.probe("check --rule vulnerability").exits(1).says(&["no database for npm", "--download-offline-databases"]);
    assert_eq!(repo.last_run().of("vulnerabilities")["status"], "unavailable");
    advise(&repo, "osv", &["npm:other:LOW"]);
    repo.probe("check --rule vulnerability").ok().says(&["less than a day old"]);
    repo.run("--probe vulnerabilities");

    let database =
        crate::support::files_under(&repo.top).into_iter().find(|file| file.ends_with("npm/all.zip")).unwrap();
    let long_ago = SystemTime::now() - Duration::from_secs(40 * 24 * 3600);
    std::fs::File::options().append(true).open(&database).unwrap().set_modified(long_ago).unwrap();
    assert_eq!(repo.probe("status vulnerabilities --format json").ok().json()["databases"][0]["age_days"], 40);
    assert!(repo.words("doctor").contains("40 days old"));

    advise(&repo, "osv", &ADVISORIES);
    assert_eq!(repo.staleness("vulnerabilities")["message"], "the database of osv-scanner changed");
    repo.write("osv-scanner.toml", "[[IgnoredVulns]]\nid = 'GHSA-deep'");
    repo.run("--probe vulnerabilities");
    assert_eq!(reaches(&repo).len(), 3);
    repo.append("osv-scanner.toml", "\nignoreUntil = 2999-01-01");
    for _ in 0..2 {
        assert_eq!(repo.run("--probe vulnerabilities").units("vulnerabilities"), [1, 0]);
    }
    std::fs::write(database, "cut off").unwrap();
    repo.probe("check --rule vulnerability").exits(1).says(&["did not finish", "could not load db"]);
}

#[test]
#[ignore = "needs osv-scanner in PROBE_TEST_SCANNERS"]
fn what_cannot_be_checked_is_said_and_hides_nothing_else() {
    let repo = Sandbox::new(
        "-- api/pyproject.toml\n[project]\nname = 'api'\ndependencies = ['PyJWT', 'added']\n[dependency-groups]\ndev = ['linter']\n\
         -- api/main.py\nimport jwt\n\
         -- api/uv.lock\nversion = 1\n[[package]]\nname = 'pyjwt'\nversion = '1.0.0'\nsource = { registry = 'r' }\ndependencies = [{ name = 'crypt' }]\n\
         [[package]]\nname = 'crypt'\nversion = '1.0.0'\nsource = { registry = 'r' }\n\
         [[package]]\nname = 'linter'\nversion = '1.0.0'\nsource = { registry = 'r' }\n\
         -- docs/system-requirements.txt\nA computer with a screen\n\
         -- jobs/requirements.txt\ncrypt (==2.0.0) \\\n  --hash=sha256:00\nloose>=1.0\n-r /etc/hosts\n-- jobs/run.py\n\
         -- broken/package-lock.json\n{ cut\n-- loose/package.json\n{ \"dependencies\": { \"a\": \"1\" } }\n\
         -- tool/go.mod\nmodule tool\nrequire example.com/lib v1.0.0\n-- tool/main.go\npackage main\nimport \"example.com/lib/x\"\n\
         -- Cargo.lock\nversion = 3",
    )
    .with_scanners(&["osv-scanner"]);
    advise(
        &repo,
        "osv",
        &["PyPI:crypt:HIGH", "PyPI:loose:HIGH", "PyPI:linter:HIGH", "npm:a:LOW", "Go:example.com/lib:LOW"],
    );
    repo.probe("check --rule vulnerability").exits(1).says(&["did not finish"]);
    repo.run("--probe vulnerabilities");
    let sidecar = repo.sidecar("vulnerabilities");
    assert_eq!(
        lines(&sidecar["data"]["packages"], &["lockfile", "reach", "chain"]),
        [
            "api/uv.lock shipped [api/main.py,pyjwt,crypt]",
            "tool/go.mod shipped [tool/main.go,example.com/lib]",
            "jobs/requirements.txt unknown null",
            "api/uv.lock tests-and-tools null",
        ]
    );
    let troubles = lines(&sidecar["diagnostics"], &["code", "path"]).join("\n").replace("vulnerabilities.", "");
    for trouble in [
        "database-missing Cargo.lock",
        "tool-failed broken/package-lock.json",
        "no-lockfile loose/package.json",
        "unpinned jobs/requirements.txt",
        "unscanned-include jobs/requirements.txt",
        "unlocked-dependency api/pyproject.toml",
    ] {
        assert!(troubles.contains(trouble), "{troubles}");
    }
    assert!(!troubles.contains("docs/"), "{troubles}");
}

#[test]
#[ignore = "needs syft in PROBE_TEST_SCANNERS"]
fn the_sbom_is_the_same_anywhere_and_says_what_syft_could_not_read() {
    let [repo, elsewhere] = [shop(), shop()].map(|repo| repo.with_scanners(&["syft"]));
    // Neither config may count.
    elsewhere.write(".syft.yaml", "exclude: ['**/*.json']");
    std::fs::write(elsewhere.top.join(".syft.yaml"), "exclude: ['**/*.json']").unwrap();
    for each in [&repo, &elsewhere] {
        assert_eq!(each.run("--probe sbom").of("sbom")["status"], "ok");
    }
    assert_eq!(repo.outputs(".probe"), elsewhere.outputs(".probe"));
    let document: Value = serde_json::from_slice(&repo.read(".probe/artifacts/sbom.cdx.json")).unwrap();
    assert_eq!(document["bomFormat"], "CycloneDX");
    for list in [&document["components"], &repo.sidecar("sbom")["data"]["components"]] {
        assert!(lines(list, &["purl"]).contains(&"pkg:npm/checker@1.0.0".to_owned()), "{list}");
    }
    repo.append("src/index.ts", "\n");
    assert_eq!(repo.run("--probe sbom").of("sbom")["cache"], "hit");
    repo.write("requirements/prod.txt", "crypt==2.0.0");
    repo.run("--probe sbom");
    let components = lines(&repo.sidecar("sbom")["data"]["components"], &["path", "name"]);
    assert_eq!(components.last().unwrap(), "requirements/prod.txt crypt");
    repo.write("other/package-lock.json", "{ cut");
    for _ in 0..2 {
        let ran = repo.run("--probe sbom");
        assert_eq!([&ran.of("sbom")["status"], &ran.of("sbom")["cache"]], ["partial", "miss"]);
    }
}
