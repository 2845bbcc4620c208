//! Every command works for shell scripts, although none of them knows what those are.

use std::path::Path;
use std::process::{Command, ExitCode, Output};

use probe_sdk::serde_json::{self, Value, json};
use probe_shell_language::{ShellEntryPoints, ShellImports, ShellTests};
use probe_testkit::Repo;

const FILES: &str = r#"
    -- lib/log.sh
    -- lib/net.sh
    source ./log.sh
    -- lib/old.sh
    -- lib/stub.sh
    -- deploy.sh
    #!/bin/sh
    . lib/net.sh
    -- test/net.bats
    source ../lib/net.sh
    -- test/other.bats
    source ../lib/stub.sh
    -- web/index.js
    -- web/old.js
    -- web/package.json
    { "name": "web" }
"#;

fn main() -> ExitCode {
    if std::env::var_os("ACT_AS_PROBE").is_some() {
        return probe::main();
    }
    let repo = Repo::parse(FILES);
    let folder = tempfile::tempdir().unwrap();
    repo.assert_conforms::<ShellImports>();
    repo.assert_conforms::<ShellTests>();
    repo.assert_conforms::<ShellEntryPoints>();
    let root = folder.path();
    repo.write_to(root);
    for arguments in ["init -q", "add -A", "-c user.name=test -c user.email=test@example.invalid commit -qm Start"] {
        assert!(Command::new("git").args(arguments.split(' ')).current_dir(root).status().unwrap().success());
    }

    assert_eq!(probe(root, "query importers lib/log.sh --depth all"), "lib/net.sh\ndeploy.sh\ntest/net.bats\n");
    assert!(probe(root, "graph").contains(r#""deploy.sh" -> "lib/net.sh""#));

    assert_eq!(probe(root, "query unused"), "lib/old.sh\nweb/old.js\nlib/stub.sh  used only by tests\n");
    let chain = "lib/net.sh is imported by deploy.sh\ndeploy.sh starts with `#!`\n";
    assert_eq!(probe(root, "query unused --why lib/net.sh"), chain);
    deletes_the_first_unused_file(root);

    std::fs::write(root.join("lib/log.sh"), "source net.sh\nsource gone.sh\n").unwrap();
    assert_eq!(probe(root, "affected --tests"), "test/net.bats\n");
    let check = probe(root, "check --no-baseline");
    assert!(check.contains("files load each other: lib/log.sh -> lib/net.sh -> lib/log.sh"), "{check}");
    assert!(check.contains("there is no `gone.sh`"), "{check}");
    let diff = probe(root, "diff HEAD");
    assert!(diff.contains("import-cycle") && diff.contains("lib/net.sh"), "{diff}");

    std::fs::write(root.join("lib/log.sh"), "source net.sh # probe-ignore import-cycle\n").unwrap();
    assert!(probe(root, "check").starts_with("Passed:"));
    ExitCode::SUCCESS
}

fn deletes_the_first_unused_file(root: &Path) {
    let offers: Value = serde_json::from_str(&probe(root, "fix --rule unused-file --format json")).unwrap();
    let finding = &offers["findings"][0];
    let choice = json!({ "finding": finding["fingerprint"], "option": finding["options"][0]["id"] });
    std::fs::write(root.join(".git/choices.json"), json!({ "choices": [choice] }).to_string()).unwrap();
    assert!(run(root, "fix --rule unused-file --apply --choices .git/choices.json").status.success());
    assert!(!root.join("lib/old.sh").exists());
    assert!(run(root, "fix --undo").status.success());
    assert!(root.join("lib/old.sh").exists());
}

fn run(root: &Path, arguments: &str) -> Output {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env("ACT_AS_PROBE", "1").args(arguments.split(' ')).current_dir(root).output().unwrap()
}

fn probe(root: &Path, arguments: &str) -> String {
    let output = run(root, arguments);
    assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{arguments}");
    String::from_utf8(output.stdout).unwrap()
}
