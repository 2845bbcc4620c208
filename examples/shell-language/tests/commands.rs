//! Every command works for shell scripts, although none of them knows what those are.

use std::path::Path;
use std::process::{Command, ExitCode};

use probe_shell_language::{ShellImports, ShellTests};
use probe_testkit::Repo;

const FILES: &str = "
    -- lib/log.sh
    -- lib/net.sh
    source ./log.sh
    -- deploy.sh
    . lib/net.sh
    -- test/net.bats
    source ../lib/net.sh
    -- test/other.bats
";

fn main() -> ExitCode {
    if std::env::var_os("ACT_AS_PROBE").is_some() {
        return probe::main();
    }
    let repo = Repo::parse(FILES);
    let folder = tempfile::tempdir().unwrap();
    repo.assert_conforms::<ShellImports>();
    repo.assert_conforms::<ShellTests>();
    let root = folder.path();
    repo.write_to(root);
    for arguments in ["init -q", "add -A", "-c user.name=test -c user.email=test@example.invalid commit -qm Start"] {
        assert!(Command::new("git").args(arguments.split(' ')).current_dir(root).status().unwrap().success());
    }

    assert_eq!(probe(root, "query importers lib/log.sh --depth all"), "lib/net.sh\ndeploy.sh\ntest/net.bats\n");
    assert!(probe(root, "graph").contains(r#""deploy.sh" -> "lib/net.sh""#));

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

fn probe(root: &Path, arguments: &str) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.env("ACT_AS_PROBE", "1").args(arguments.split(' ')).current_dir(root).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{arguments}");
    String::from_utf8(output.stdout).unwrap()
}
