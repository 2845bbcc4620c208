//! What the tests of layer g share, and when that layer runs.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Sandbox, needed, workspace};

/// The folder with semgrep, syft, osv-scanner, grype and python.
pub(crate) fn scanners() -> PathBuf {
    needed("PROBE_TEST_SCANNERS").into()
}

impl Sandbox {
    pub(crate) fn with_scanners(self, names: &[&str]) -> Self {
        let folder = scanners();
        for name in names {
            std::os::unix::fs::symlink(folder.join(name), self.top.join("bin").join(name)).unwrap();
        }
        self
    }

    /// The stand-in logs the files that it is given. `before` is shell code that runs first, except for the version.
    pub(crate) fn stand_in_for_gitleaks(&self, before: &str) {
        let script = self.top.join("gitleaks.mjs");
        let log = self.top.join("log");
        std::fs::copy(workspace().join("tests/tools/gitleaks.js"), &script).unwrap();
        let real = format!("node '{}' '{}' \"$@\"", script.display(), log.display());
        let text =
            format!("#!/bin/sh\n[ $1 = version ] && echo 8.30.0 && exit\nfor report; do :; done\n{before}\n{real}\n");
        self.script(&self.top.join("bin/gitleaks"), &text);
    }
}

/// The `fields` of each entry of `list`, as one line.
pub(crate) fn lines(list: &Value, fields: &[&str]) -> Vec<String> {
    let line = |entry: &Value| {
        fields.iter().map(|field| entry[field].to_string().replace('"', "")).collect::<Vec<_>>().join(" ")
    };
    list.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn layer_g_runs_only_when_it_is_named_or_switched_on() {
    let repo = Sandbox::new("-- a.txt\nleak-one\n-- probe.toml\n[probes.sast]\nrules = []");
    repo.script(&repo.top.join("bin/syft"), "#!/bin/sh\nexit 3");
    repo.stand_in_for_gitleaks("");
    for command in ["run", "rebuild", "refresh", "status", "check --strict", "report", "doctor", "run --layer b"] {
        repo.probe(command).ok();
    }
    assert_eq!(repo.log(), "");
    assert!(!repo.sidecar("tool-versions").to_string().contains("gitleaks"));

    repo.probe("check --rule secret").exits(1);
    for switch in ["[probes.secrets]\nenabled = true", "[rules]\nsecret = 'error'"] {
        repo.write("probe.toml", switch);
        repo.probe("check").exits(1);
        assert_eq!(repo.run("").of("secrets")["status"], "ok");
    }
    repo.write("probe.toml", "[probes.secrets]\nenabled = 'yes'");
    repo.probe("run").exits(2).says(&["probe.toml:2", "true or false"]);
}

#[test]
fn a_missing_scanner_is_unavailable_and_no_check_passes_without_it() {
    let repo = Sandbox::new("-- package-lock.json\n{}");
    let ran =
        repo.probe("run --layer g --format json").says(&["pipx install semgrep", "--tool gitleaks=PATH"]).report();
    for id in ["sast", "secrets", "sbom", "vulnerabilities"] {
        assert_eq!(ran.of(id)["status"], "unavailable", "{id}");
    }
    for rule in ["sast", "secret", "vulnerability"] {
        repo.probe(&format!("check --rule {rule}")).exits(1).says(&["is not installed"]);
    }
}
