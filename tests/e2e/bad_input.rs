use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::support::{PROBE, Ran, Sandbox};

#[test]
fn wrong_usage_names_the_cause_and_the_remedy() {
    let repo = Sandbox::new("-- a.ts");
    for (arguments, words) in [
        ("run nowhere", "nowhere does not exist"),
        ("run a.ts", "a.ts is not a folder"),
        ("run --layer z", "the choices are a, b"),
        ("run --tool scip-typscript=x", "did you mean `scip-typescript`"),
        ("run --tool scip-typescript=a.ts", "not an executable file"),
        ("run --shard 3/2", "I from 1 to N"),
        ("run --remote-cache http://example.invalid", "s3://"),
        ("run --set import-graph.fullparse=true", "did you mean `full_parse`"),
        ("run --out .", "a folder of its own"),
    ] {
        repo.probe(arguments).exits(2).says(&[words]);
    }
    assert!(!repo.root.join(".probe").exists());
}

#[test]
fn a_mistake_in_probe_toml_shows_its_line() {
    let repo = Sandbox::new("");
    for (text, words) in [
        ("# settings\nexclud = []", ["probe.toml:2:1", "did you mean `exclude`", "2 | exclud = []"]),
        ("\nexclude = [\"a{\"]", ["probe.toml:2:1", "not a valid glob", "a{"]),
        ("\n\n[probes.scip-indx]", ["probe.toml:3:9", "did you mean `scip-index`", "[probes.scip-indx]"]),
        ("[probes.scip-index]\r\nheap_mb = 1", ["probe.toml:2:1", "did you mean `heap_mib`", "heap_mb = 1"]),
        ("[probes.scip-index]\nmax_file_bytes = 0", ["probe.toml:2:1", "max_file_bytes", "lower than 1"]),
        ("[probes.exports]\ntimeout_seconds = 'x'", ["probe.toml:2:1", "a number above 0", "'x'"]),
        ("[tools]\nscip-typescript = './evil'", ["probe.toml:1:2", "unknown key `tools`", "[tools]"]),
        ("exclude = [\n", ["probe.toml:1:12", "unclosed", "exclude = ["]),
    ] {
        repo.write("probe.toml", text);
        repo.probe("run").exits(2).says(&words);
    }
}

#[test]
fn an_empty_folder_and_a_repository_with_no_commit() {
    let repo = Sandbox::new("");
    repo.probe("run --strict").ok().says(&["no files to probe"]);
    assert_eq!(repo.sidecar("scip-index")["status"], "skipped");

    repo.git(&["init", "-q"]);
    repo.write("a.ts", "");
    repo.run("--probe import-graph");
    assert_eq!(repo.sidecar("import-graph")["data"]["files"][0]["path"], "a.ts");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "macOS has no such names")]
fn a_name_that_is_not_utf8_is_a_gap_only_where_it_matters() {
    let repo = Sandbox::new("-- a.ts\n-- package.json\n{}");
    repo.run("--probe import-graph");
    fs::write(repo.root.join(OsStr::from_bytes(b"caf\xE9.ts")), "").unwrap();
    repo.probe("run --probe import-graph").ok().says(&["caf\u{FFFD}.ts", "not UTF-8"]);
    assert_eq!(repo.sidecar("import-graph")["status"], "partial");
}

#[test]
fn the_repository_cannot_redirect_the_output() {
    for (link, code) in
        [(".probe", 2), (".probe/slices", 2), (".probe/cache", 2), (".probe/local", 2), (".probe/run.json", 0)]
    {
        let repo = Sandbox::new("-- a.ts");
        let outside = repo.top.join("outside");
        fs::create_dir(&outside).unwrap();
        repo.link(link, if code == 0 { outside.join("file") } else { outside.clone() });
        repo.probe("run --probe languages").exits(code).says(if code == 0 { &[] } else { &["is a link"] });
        repo.run("--probe languages --out ../out --cache-dir ../cache");
        assert_eq!(fs::read_dir(outside).unwrap().count(), 0, "{link}");
    }
}

/// Permissions do not bind root, so as root this runs a copy of the program as another user.
#[test]
fn unreadable_files_in_a_read_only_checkout() {
    let repo = Sandbox::new("-- a.ts\nimport './secret'\n-- secret.ts\n-- closed/b.ts");
    let set_mode =
        |path: &str, mode| fs::set_permissions(repo.root.join(path), fs::Permissions::from_mode(mode)).unwrap();
    [("..", 0o777), ("secret.ts", 0), ("closed", 0), (".", 0o555)]
        .into_iter()
        .for_each(|(path, mode)| set_mode(path, mode));
    let is_root = repo.root.metadata().unwrap().uid() == 0;
    let program = repo.top.join("probe");
    assert!(Command::new("cp").arg(PROBE).arg(&program).status().unwrap().success());
    let probe = |arguments: &str| {
        let mut command = repo.isolate(Command::new(&program), arguments);
        Ran::of(if is_root { command.uid(65534).gid(65534) } else { &mut command })
    };

    probe("run --probe import-graph").exits(2).says(&["cannot write", "--out DIR and --cache-dir DIR"]);
    let elsewhere = "run --probe import-graph --format json --out ../out --cache-dir ../cache";
    let report = probe(elsewhere)
        .ok()
        .says(&["secret.ts: the file cannot be read", "closed: the folder cannot be read"])
        .report();
    assert_eq!([&report.0[0]["status"], &report.0[0]["summary"]], ["partial", "2 files, 1 import, 0 broken"]);

    [("secret.ts", 0o644), ("closed", 0o755), (".", 0o755)].into_iter().for_each(|(path, mode)| set_mode(path, mode));
    assert_eq!(probe(elsewhere).ok().report().0[0]["status"], "ok");
}
