use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::{Ran, Sandbox, eventually};

#[test]
fn an_upgraded_tool_misses_whether_it_is_asked_or_read() {
    let repo = Sandbox::new("-- a.ts");
    let program = repo.top.join("bin/scip-typescript");
    let reason =
        || repo.run("--probe tool-versions").of("tool-versions")["miss_reason"].as_str().unwrap_or("hit").to_owned();
    repo.script(&program, "#!/bin/sh\necho asked >> \"$HOME/log\"; cat \"$HOME/version\"");
    repo.write("../version", "1.0.0");
    assert_eq!([reason(), reason()], ["nothing is cached yet", "hit"]);
    assert_eq!(repo.log().lines().count(), 2);
    repo.write("../version", "1.1.0");
    assert_eq!(repo.staleness("tool-versions")["kind"], "tool_changed");
    assert_eq!(reason(), "scip-typescript changed from 1.0.0 to 1.1.0");

    let asked = repo.log();
    repo.write("../package.json", r#"{ "version": "2.0.0", "bin": "bin/scip-typescript" }"#);
    assert_eq!(reason(), "scip-typescript changed from 1.1.0 to 2.0.0");
    repo.write("../node_modules/typescript/package.json", r#"{ "version": "6.0.0" }"#);
    assert_eq!(reason(), "scip-typescript changed from 2.0.0 to 2.0.0 with typescript 6.0.0");
    assert_eq!(repo.log(), asked);
}

#[test]
fn nothing_in_the_repository_runs_unless_it_is_named() {
    let repo = Sandbox::new("-- a.ts");
    let planted = repo.root.join("node_modules/.bin");
    for name in ["scip-typescript", "node", "npm"] {
        repo.script(&planted.join(name), "#!/bin/sh\necho ran >> \"$HOME/log\"; echo 0.4.0");
    }
    let search_path = format!("{}:node_modules/.bin::{}", planted.display(), repo.top.join("bin").display());
    let probe = |arguments: &str| {
        Ran::of(repo.command(arguments).env("PATH", &search_path).env("SECRET", "1").env("NODE_OPTIONS", "-r ./x"))
    };
    probe("run --probe scip-index").ok().says(&["not installed", "--install-tools"]);
    probe("run --probe scip-index --install-tools").exits(2).says(&["npm is not on PATH"]);
    assert_eq!(repo.log(), "");

    repo.stand_in("echo \"$PATH|$SECRET|$NODE_OPTIONS|$PWD\" > \"$log\"; exit 1");
    probe("run --probe scip-index").exits(1);
    assert_eq!(repo.log(), format!("{}|||/\n", repo.top.join("bin").display()));

    probe("run --probe tool-versions --tool scip-typescript=node_modules/.bin/scip-typescript").ok();
    assert!(repo.log().ends_with("ran\n"));
}

/// A zombie has ended too. Linux may lack `ps`, and other systems lack /proc.
fn has_ended(pid: &str) -> bool {
    if cfg!(target_os = "linux") {
        return std::fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z"));
    }
    let state = Command::new("/bin/ps").args(["-o", "state=", "-p", pid]).output().unwrap().stdout;
    state.is_empty() || state.starts_with(b"Z")
}

#[test]
fn an_interrupt_ends_the_whole_process_group_and_leaves_no_copy() {
    let repo = Sandbox::new("-- a.ts");
    repo.stand_in("sleep 600 & echo \"$! $output\" > \"$log\"; wait");
    let mut child = repo.command("run --probe scip-index").stdout(Stdio::null()).spawn().unwrap();
    eventually(|| repo.log().ends_with('\n'));
    assert!(Command::new("/bin/sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().signal(), Some(2));

    let log = repo.log();
    let (grandchild, output) = log.trim().split_once(' ').unwrap();
    eventually(|| has_ended(grandchild));
    assert!(!Path::new(output).parent().unwrap().exists());
}
