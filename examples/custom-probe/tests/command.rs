use std::process::Command;

use probe_testkit::Repo;
use serde_json::Value;

#[test]
fn the_teams_command_runs_and_caches_their_probes_and_the_built_in_ones() {
    let root = tempfile::tempdir().unwrap();
    let repo = Repo::new()
        .file("ok.sh", "touch ran")
        .file("bad.sh", "echo\nfi")
        .file("a.json", "{ \"k\": 1,\n\"k\": 2 }")
        .file("a.ts", "");
    repo.write_to(root.path());
    let probe = |arguments: &str| -> Value {
        let output = Command::new(env!("CARGO_BIN_EXE_acme-probe"))
            .args(arguments.split(' '))
            .args(["--format", "json"])
            .current_dir(&root)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    };
    let sidecar = |id: &str| -> Value {
        serde_json::from_slice(&std::fs::read(root.path().join(format!(".probe/slices/{id}.json"))).unwrap()).unwrap()
    };

    for cache in ["miss", "hit"] {
        let report = probe("run --layer acme --probe import-graph,tool-versions");
        assert_eq!(
            report["probes"].as_array().unwrap().iter().map(|probe| &probe["cache"]).collect::<Vec<_>>(),
            [cache; 4]
        );
    }
    for (id, path) in [("shell-syntax", "bad.sh"), ("json-keys", "a.json")] {
        let findings = &sidecar(id)["findings"];
        assert_eq!(
            (findings.as_array().unwrap().len(), &findings[0]["path"], &findings[0]["line"]),
            (1, &path.into(), &2.into())
        );
    }
    assert_eq!(sidecar("shell-syntax")["tools"]["bash"], sidecar("tool-versions")["data"]["tools"][0]["version"]);
    assert_eq!(sidecar("json-keys")["tools"]["tree-sitter-json"], "0.24.8");
    assert!(
        probe("grammars verify")["grammars"].as_array().unwrap().iter().any(|grammar| grammar["language"] == "json")
    );
}
