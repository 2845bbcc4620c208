use std::process::Stdio;

use serde_json::json;

use crate::support::{Ran, Sandbox, files_under};

const FILES: &str = "-- a.ts\nimport './b';\n-- b.ts\n-- notes.md";

#[test]
fn status_names_what_changed_and_refresh_mends_it() {
    let repo = Sandbox::new(FILES);
    repo.commit();
    assert_eq!(repo.probe("status --format json").exits(1).json()["indices"][0]["reason"]["kind"], "missing");
    assert!(!repo.root.join(".probe").exists());
    repo.run("--probe exports,languages,index-health");

    // Content decides, not commits.
    repo.commit();
    repo.probe("status").ok();
    repo.write("b.ts", "export {}");
    repo.commit();
    let before =
        files_under(&repo.root.join(".probe")).into_iter().map(|file| std::fs::read(file).unwrap()).collect::<Vec<_>>();
    assert!(repo.probe("status").exits(1).stdout().contains("b.ts changed; 2 commits behind"));
    let reason = repo.staleness("exports");
    assert_eq!(
        [&reason["kind"], &reason["paths"], &reason["commits_behind"]],
        [&json!("inputs_changed"), &json!(["b.ts"]), &json!(2)]
    );
    assert!(files_under(&repo.root.join(".probe")).into_iter().map(|file| std::fs::read(file).unwrap()).eq(before));

    repo.probe("refresh").ok();
    repo.write("notes.md", "more");
    assert_eq!(
        repo.probe("refresh --format json").ok().report().0.iter().map(|probe| &probe["id"]).collect::<Vec<_>>(),
        ["languages", "index-health"]
    );
    assert_eq!(repo.probe("refresh").ok().stdout(), "Nothing is stale.\n");
    assert_eq!(repo.probe("rebuild import-graph --format json").ok().report().units("import-graph"), [2, 0]);
}

#[test]
fn an_altered_sidecar_is_noticed_and_a_permanent_gap_passes_unless_strict() {
    let repo = Sandbox::new(FILES);
    repo.run("--probe import-graph");
    repo.append(".probe/slices/import-graph.json", " ");
    assert_eq!(repo.staleness("import-graph")["kind"], "digest_mismatch");

    repo.write("probe.toml", "max_file_bytes = 5");
    repo.probe("run --probe import-graph --strict").exits(1).says(&["a.ts", "max_file_bytes"]);
    assert!(repo.probe("status").ok().stdout().contains("coverage_gap"));
    repo.probe("status --strict").exits(1);
}

#[test]
fn the_root_is_the_nearest_config_or_else_the_git_root() {
    let repo = Sandbox::new("-- package.json\n{ \"workspaces\": [\"app\"] }\n-- app/src/a.ts");
    repo.commit();
    let run_in_src = || Ran::of(repo.command("run --probe languages").current_dir(repo.root.join("app/src"))).ok();
    assert_eq!(run_in_src().stderr(), "");
    assert!(repo.root.join(".probe/run.json").exists());

    repo.probe("init -C app").ok();
    repo.probe("init -C app").exits(2).says(&["already exists"]);
    run_in_src().says(&["inside the workspace", "my repo"]);
    assert!(repo.root.join("app/.probe/run.json").exists());
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? app/probe.toml\n");
}

#[test]
fn the_commands_that_describe() {
    let repo = Sandbox::new(FILES);
    let listed = repo.probe("list --format json").ok().json();
    assert!(
        listed["probes"]
            .as_array()
            .unwrap()
            .iter()
            .any(|probe| probe["id"] == "scip-index" && probe["tools"][0] == "scip-typescript")
    );
    assert_eq!(repo.probe("schema import-graph").ok().json()["required"], json!(["files"]));
    repo.probe("schema import-grph").exits(2).says(&["did you mean `import-graph`"]);
    assert!(repo.probe("completions zsh").ok().stdout().contains("--verify-cache"));
    assert!(repo.probe("doctor").ok().stdout().contains("--install-tools"));
    repo.write("probe.toml", "oops");
    assert!(repo.probe("doctor").exits(1).stdout().contains("probe.toml:1"));
}

#[test]
fn output_is_plain_in_a_pipe_survives_its_closing_and_shows_control_characters() {
    let repo = Sandbox::new(FILES);
    let run = |variable| {
        Ran::of(repo.command("run --probe languages").env("CLICOLOR_FORCE", "1").env(variable, "1")).ok().stdout()
    };
    assert!(run("OTHER").contains('\x1b') && !run("NO_COLOR").contains('\x1b'));

    repo.write("\x1b[2Jevil\n.ts", "");
    let shown = repo.probe("status").exits(1).stdout();
    assert!(shown.contains("\\u{1b}[2Jevil\\n.ts") && !shown.contains('\x1b'), "{shown}");

    for arguments in ["list", "completions bash", "run --probe languages --format json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Ran::of(repo.command(arguments).stdout(Stdio::from(writer))).ok().stderr(), "");
    }
}
