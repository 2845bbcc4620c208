//! `secrets`, with a stand-in for gitleaks, and the search for planted values in all that probe stores or shows.

use serde_json::json;

use crate::mcp::session;
use crate::scanning::lines;
use crate::support::{Sandbox, files_under, stored_text};

pub(crate) fn with_gitleaks(files: &str) -> Sandbox {
    let repo = Sandbox::new(files);
    repo.stand_in_for_gitleaks("");
    repo
}

#[test]
fn one_process_gets_the_files_that_missed_and_shards_share_the_work() {
    let repo = with_gitleaks("-- a.txt\né leak-one\n-- b.txt\n-- c/d.txt\n\nleak-two\n-- logo.png\nleak-three");
    assert_eq!(repo.run("--probe secrets").units("secrets"), [3, 0]);
    assert_eq!(lines(&repo.sidecar("secrets")["findings"], &["path", "line", "column"]), ["a.txt 1 3", "c/d.txt 2 1"]);
    repo.append("b.txt", "more");
    assert_eq!(repo.run("--probe secrets").units("secrets"), [1, 2]);
    assert_eq!(repo.run("--probe secrets").of("secrets")["cache"], "hit");
    assert_eq!(repo.log(), "a.txt b.txt c/d.txt\nb.txt\n");

    repo.write(".gitleaksignore", "a.txt:planted:1\n");
    for shard in ["1/2", "2/2"] {
        assert_eq!(repo.run(&format!("--probe secrets --shard {shard}")).units("secrets")[0], 2);
        assert_eq!(repo.sidecar("secrets")["status"], if shard == "1/2" { "partial" } else { "ok" });
    }
    assert_eq!(lines(&repo.sidecar("secrets")["findings"], &["path"]), ["c/d.txt"]);
}

#[test]
fn a_run_that_goes_wrong_is_not_cached_and_never_clean() {
    let repo = Sandbox::new("-- a.txt\nleak-planted\n-- probe.toml\n[probes.secrets]\ntimeout_seconds = 2");
    for (fault, cause) in [
        ("echo 'panic: leak-planted' >&2; exit 2", "exited with code 2"),
        ("sleep 60", "timed out"),
        ("exit 0", "left no report"),
        ("echo '[{\"RuleID\": \"leak-planted' > \"$report\"; exit 0", "report of gitleaks"),
        ("echo '[{\"StartLine\": \"leak-planted\"}]' > \"$report\"; exit 0", "not in the expected format"),
        ("echo '9:00AM WRN skipping file: permission denied path=a.txt' >&2", "permission denied"),
    ] {
        repo.stand_in_for_gitleaks(fault);
        let ran = repo.probe("check --rule secret").exits(1).says(&["secrets did not finish", cause]);
        assert!(!ran.stderr().contains("leak-planted"), "{fault}");
        assert_eq!(repo.sidecar("secrets")["status"], "failed");
    }
    repo.stand_in_for_gitleaks("");
    assert_eq!(repo.run("--probe secrets").units("secrets"), [2, 0]);
    repo.write("b.txt", "");
    repo.stand_in_for_gitleaks("exit 2");
    repo.probe("check --rule secret").exits(1).says(&["secrets did not finish"]);
    let sidecar = repo.sidecar("secrets");
    assert_eq!((&sidecar["status"], &sidecar["findings"][0]["path"]), (&json!("partial"), &json!("a.txt")));
}

#[test]
fn nothing_comes_from_the_home_folder_or_from_outside_the_repository() {
    let repo = with_gitleaks("-- .gitleaks.toml\n[extend]\npath = 'base.toml'\n-- base.toml\n-- a.txt");
    std::fs::write(repo.top.join("settings"), "").unwrap();
    repo.stand_in_for_gitleaks("[ -e \"$HOME/settings\" -o -n \"$XDG_CONFIG_HOME$GITLEAKS_CONFIG\" ] && exit 9");
    let mut command = repo.command("check --rule secret");
    crate::support::Ran::of(command.env("XDG_CONFIG_HOME", &repo.top).env("GITLEAKS_CONFIG", "other")).ok();
    repo.append("base.toml", "# more");
    assert_eq!(repo.run("--probe secrets").units("secrets"), [3, 0]);
    for config in
        ["[extend]\npath = '../settings'", "[EXTEND]\nPath = '/etc/hosts'", "extend.url = 'http://127.0.0.1:1/a'"]
    {
        repo.write("base.toml", config);
        repo.probe("check --rule secret").exits(1).says(&["base.toml: it extends", "commit that config"]);
    }
}

#[test]
fn the_baseline_knows_a_secret_that_moved_and_not_one_that_was_replaced() {
    let repo = with_gitleaks("-- a.txt\nleak-one");
    repo.commit();
    repo.probe("check --rule secret --update-baseline").ok();
    repo.write("a.txt", "\nkey = leak-one");
    repo.probe("check --rule secret").ok();
    repo.probe("check --rule secret --no-baseline --base HEAD").ok();
    repo.write("a.txt", "leak-two");
    let fingerprint =
        repo.probe("check --rule secret --format json").exits(1).json()["findings"][0]["fingerprint"].take();
    repo.commit();
    let found =
        repo.probe(&format!("bisect find --finding {} --good HEAD~1", fingerprint.as_str().unwrap())).ok().stdout();
    assert!(found.contains("********") && !found.contains("leak-two"), "{found}");
}

#[test]
fn a_secret_stays_masked_after_a_failed_run_and_a_move() {
    let repo = with_gitleaks("-- a.ts\nimport './gone'; f('leak-plain-words');");
    repo.run("--probe secrets");
    repo.stand_in_for_gitleaks("exit 2");
    std::fs::rename(repo.root.join("a.ts"), repo.root.join("b.ts")).unwrap();
    for _ in 0..2 {
        repo.probe("run --probe secrets").exits(1);
        assert!(repo.probe("check").exits(1).stdout().contains("f('****************')"));
    }
}

#[test]
fn a_planted_value_appears_nowhere() {
    // The first looks like a secret by itself. Only the scanner knows the second.
    let random = "leak-x7Kq9ZpL2mVb8RtYc4Wn";
    let plain = "leak-plain-words";
    let repo = with_gitleaks(&format!(
        "-- tsconfig.json\n{{}}\n-- package.json\n{{ \"name\": \"a\", \"scripts\": {{ \"test\": \"run {random}\" }}, \
         \"dependencies\": {{ \"b\": \"git+https://ci:{random}@host/b.git\" }} }}\n\
         -- url.ts\nimport 'https://host/a.js?token={random}';\n\
         -- a.ts\n/** Uses {random}. */\nexport const A = '{random}';\nexport function f(b = '{random}') {{ return import('./x/' + A) }}\n\
         -- b.ts\nimport {{ f }} from './a'; import './gone'; export function g() {{ f('{plain}'); eval('{random}'); }}\n\
         -- c.py\ndef f(a='{random}'):\n    open('{random}/x.txt')\n\
         -- probe.toml\n[[probes.patterns.rules]]\nname = 'no-eval'\nmessage = 'no'\n\
         query = '((call_expression function: (identifier) @name) @match (#eq? @name \"eval\"))'"
    ))
    .with_indexer();
    repo.commit();
    let mut shown = String::new();
    let commands = [
        "run",
        "run --layer g",
        "check",
        "check --rule secret --rule unresolved-import --rule pattern",
        "check --rule secret --rule pattern --format sarif",
        "check --rule secret --rule pattern --format json",
        "check --rule secret --format github",
        "query refs a.ts:3:17",
        "query callers a.ts:3:17",
        "query outline a.ts",
        "context a.ts",
        "report",
        "check --rule secret --rule pattern --update-baseline",
        "watch start",
    ];
    for command in commands {
        let ran = repo.probe(command);
        assert!(matches!(ran.0.status.code(), Some(0 | 1)), "{command}: {}", ran.stderr());
        shown += &(ran.stdout() + &ran.stderr());
    }
    repo.append("b.ts", "\n// edited\n");
    repo.write("copy.txt", plain);
    repo.probe("watch wait").ok();
    shown += &repo.probe("watch tail --since 0 --no-follow").ok().stdout();
    repo.probe("watch stop").ok();
    let calls = json!([
        { "tool": "check", "rules": ["secret", "unresolved-import"] },
        { "tool": "fix" },
        { "tool": "refs", "symbol": "a.ts:3:17" },
        { "tool": "outline", "file": "a.ts" },
    ]);
    shown += &session(&repo, &calls).to_string();
    assert!(shown.contains("f('****************'); eval('*****"), "{shown}");

    let stored = [".probe", ".git/probe"].into_iter().flat_map(|folder| files_under(&repo.root.join(folder)));
    let stored = stored.chain([repo.root.join("probe-baseline.json")]);
    let stored = stored.map(|file| (file.display().to_string(), stored_text(&file)));
    for (place, text) in stored.chain([("the answers".to_owned(), shown)]) {
        let found = [random, plain].into_iter().find_map(|value| text.find(value));
        assert!(found.is_none(), "{place} has a secret: {}", &text[found.unwrap().saturating_sub(80)..][..120]);
    }
}
