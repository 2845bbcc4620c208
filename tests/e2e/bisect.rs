use std::io::Write;
use std::process::{Command, Stdio};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{Ran, Sandbox};

/// Makes a commit tagged `cN` for each list of parents. `files` gives each one's whole content. The
/// dates are scrambled, so that nothing can go by them.
fn history(parents: &[Vec<usize>], files: impl Fn(usize) -> Vec<(&'static str, String)>) -> Sandbox {
    let repo = Sandbox::new("");
    repo.git(&["init", "-q", "-b", "main"]);
    let mut stream = String::new();
    for (number, parents) in parents.iter().enumerate() {
        let date = 1_000_000_000 + number * 7919 % 101;
        let message = format!("Commit {number}");
        stream += &format!(
            "commit refs/tags/c{number}\nmark :{}\ncommitter test <test@example.invalid> {date} +0000\n",
            number + 1
        );
        stream += &format!("data {}\n{message}\n", message.len());
        stream.extend(
            parents
                .iter()
                .enumerate()
                .map(|(at, parent)| format!("{} :{}\n", if at == 0 { "from" } else { "merge" }, parent + 1)),
        );
        stream += "deleteall\n";
        let all = files(number).into_iter().chain([("number", number.to_string())]);
        stream.extend(all.map(|(path, text)| format!("M 644 inline {path}\ndata {}\n{text}\n", text.len())));
    }
    let mut import = Command::new("git")
        .args(["fast-import", "--quiet"])
        .current_dir(&repo.root)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    import.stdin.take().unwrap().write_all(stream.as_bytes()).unwrap();
    assert!(import.wait().unwrap().success());
    repo.git(&["reset", "-q", "--hard", &format!("c{}", parents.len() - 1)]);
    repo
}

/// Twenty commits in a row. a.js imports b.js from the 5th on, which imports it back from the 13th on.
fn line() -> Sandbox {
    let parents: Vec<Vec<usize>> = (0..20_usize).map(|number| Vec::from_iter(number.checked_sub(1))).collect();
    let from = |first: usize, number: usize, text: &str| if number >= first { text.to_owned() } else { String::new() };
    history(&parents, |number| {
        let broken = from(3, number, "import './one';\n") + &from(9, number, "import './two';");
        vec![
            ("a.js", from(5, number, "import './b';")),
            ("b.js", from(13, number, "\nimport './a';")),
            ("c.js", broken),
        ]
    })
}

fn id(repo: &Sandbox, number: usize) -> String {
    repo.git(&["rev-parse", &format!("c{number}")]).trim().to_owned()
}

fn last_line(ran: &Ran) -> String {
    ran.stdout().lines().last().unwrap_or_default().to_owned()
}

fn run(repo: &Sandbox, script: &str) -> Ran {
    Ran::of(repo.command("bisect run sh -c").arg(script).env("TMPDIR", &repo.top))
}

#[test]
fn find_names_the_commit_of_a_rule_a_finding_or_an_edge() {
    let repo = line();
    let cycle = repo.probe("bisect find --good c0 --rule import-cycle").ok().says(&["19 commits left, about 5 steps"]);
    assert!(
        cycle.stdout().contains("b.js:2: import-cycle") && cycle.stdout().contains("2 | import './a';"),
        "{}",
        cycle.stdout()
    );
    assert_eq!(last_line(&cycle), id(&repo, 13));
    assert_eq!(last_line(&repo.probe("bisect find --good c0 --edge a.js b.js").ok()), id(&repo, 5));
    let second = repo.probe("check --rule unresolved-import --format json").json()["findings"][1]["fingerprint"].take();
    assert_eq!(
        last_line(&repo.probe(&format!("bisect find --good c0 --finding {}", second.as_str().unwrap())).ok()),
        id(&repo, 9)
    );
    repo.write("probe.toml", "[[probes.boundaries.rules]]\nname = 'new'\nfrom = ['a.js']\nallow = []");
    assert_eq!(
        last_line(&repo.probe("bisect find --good c0 --rule boundary").ok()),
        id(&repo, 5),
        "today's rules apply"
    );

    for (arguments, words) in [
        ("--good c14 --rule import-cycle", ["already has", "older --good"]),
        ("--good c0 --bad c4 --edge a.js b.js", ["does not have", "--bad"]),
        ("--good c19 --bad c0 --rule import-cycle", ["ancestor", "swap"]),
        ("--good nowhere --rule import-cycle", ["`nowhere` is not a commit", "git fetch"]),
        ("--good c0 --rule cycle", ["no rule `cycle`", "import-cycle"]),
    ] {
        repo.probe(&format!("bisect find {arguments}")).exits(2).says(&words);
    }
    let shallow = repo.fresh_clone();
    shallow.git(&["fetch", "-q", "--depth", "1", "origin", "tag", "c0"]);
    shallow.probe("bisect find --good c0 --rule import-cycle").exits(2).says(&["shallow", "git fetch --unshallow"]);
}

#[test]
fn a_session_works_in_a_scratch_folder_and_survives_everything() {
    let repo = line();
    repo.write("a.js", "uncommitted");
    let checkout =
        || (repo.git(&["status", "--short"]), repo.git(&["rev-parse", "HEAD"]), repo.read("a.js"), repo.read("number"));
    let before = checkout();
    let bisect = |arguments: &str| Ran::of(repo.command(&format!("bisect {arguments}")).env("TMPDIR", &repo.top));
    bisect("good").exits(2).says(&["no bisect session"]);
    assert!(bisect("start").ok().stdout().contains("Waiting"));
    bisect("bad").ok();
    let step = bisect("good c0 --format json").ok().json();
    let folder = std::path::PathBuf::from(step["folder"].as_str().unwrap());
    assert_eq!(
        (std::fs::read_to_string(folder.join("number")).unwrap(), &step["candidates"], &step["steps"]),
        ("10".to_owned(), &19.into(), &5.into())
    );

    bisect("good").ok();
    bisect("bad c7").exits(2).says(&["contradict"]);
    bisect("start").exits(2).says(&["probe bisect reset"]);
    run(&repo, "exit 200").exits(2).says(&["aborts"]);
    run(&repo, "no-such-program").exits(2).says(&["on the good commit too"]);
    assert!(run(&repo, "kill -9 $PPID").0.status.code().is_none());
    assert_eq!(bisect("log --format json").ok().json()["verdicts"].as_array().unwrap().len(), 3);

    let judge = "! grep -q 'load each other' .probe/slices/import-cycles.json";
    let hidden = run(&repo, &format!("[ $(cat number) = 12 ] && exit 125; {judge}")).exits(1).stdout();
    assert_eq!(hidden.lines().skip(1).map(|line| &line[..40]).collect::<Vec<_>>(), [id(&repo, 12), id(&repo, 13)]);
    assert_eq!(last_line(&bisect("good c12").ok()), id(&repo, 13));
    bisect("reset").ok();
    assert_eq!((checkout(), folder.exists()), (before, false));
}

#[test]
fn a_version_1_state_opens_and_a_damaged_one_is_reported() {
    let repo = line();
    let verdicts = format!(
        r#"[{{ "commit": "{}", "verdict": "bad" }}, {{ "commit": "{}", "verdict": "good" }}]"#,
        id(&repo, 8),
        id(&repo, 7)
    );
    let stored = format!(r#"{{ "version": 1, "verdicts": {verdicts}, "probes": [], "folder": null }}"#);
    repo.write(".git/probe/bisect.json", &stored);
    assert_eq!(last_line(&repo.probe("bisect log").ok()), id(&repo, 8));
    for text in ["", &stored[..60], "{}"] {
        repo.write(".git/probe/bisect.json", text);
        ["log", "good", "start"]
            .iter()
            .for_each(|command| drop(repo.probe(&format!("bisect {command}")).exits(2).says(&["damaged"])));
    }
    repo.probe("bisect reset").ok().says(&["bisect.json.damaged"]);
    repo.probe("bisect start").ok();
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 20, ..Config::default() })]

    #[test]
    fn the_planted_commit_is_found_and_git_bisect_agrees(
        choices in prop::collection::vec(prop::collection::vec(0..6_usize, 1..5), 4..40),
        planted in any::<prop::sample::Index>(),
        good in any::<prop::sample::Index>(),
    ) {
        // Every other commit may be a merge, and the last one merges all the tips.
        let mut parents = vec![Vec::new()];
        for (steps, number) in choices.iter().zip(1_usize..) {
            let own: std::collections::BTreeSet<usize> = steps.iter().take(if number % 2 == 0 { 4 } else { 1 }).map(|back| number.saturating_sub(back + 1)).collect();
            parents.push(own.into_iter().collect());
        }
        parents.push((0..parents.len()).filter(|tip| !parents.iter().flatten().any(|parent| parent == tip)).collect());
        let planted = 1 + planted.index(parents.len() - 1);
        let mut is_bad = Vec::new();
        parents.iter().enumerate().for_each(|(number, own)| is_bad.push(number == planted || own.iter().any(|&parent| is_bad[parent])));
        let goods: Vec<usize> = (0..parents.len()).filter(|&number| !is_bad[number]).collect();
        let good = format!("c{}", good.get(&goods));
        let repo = history(&parents, |number| vec![("a.js", if is_bad[number] { "import './b';" } else { "" }.to_owned()), ("b.js", String::new())]);

        let found = repo.probe(&format!("bisect find --good {good} --edge a.js b.js --format json")).ok().json();
        prop_assert_eq!(&found["commit"]["id"], &id(&repo, planted));
        Ran::of(repo.command(&format!("bisect start HEAD {good} --probe languages")).env("TMPDIR", &repo.top)).ok();
        prop_assert_eq!(last_line(&run(&repo, "! grep -q import a.js").ok()), id(&repo, planted));
        repo.git(&["bisect", "start", "HEAD", &good]);
        repo.git(&["bisect", "run", "sh", "-c", "! grep -q import a.js"]);
        prop_assert_eq!(repo.git(&["rev-parse", "refs/bisect/bad"]).trim().to_owned(), id(&repo, planted));
    }
}

#[test]
fn what_a_commit_hides_or_leaves_behind_does_not_mislead() {
    let parents: Vec<Vec<usize>> = (0..10_usize).map(|number| Vec::from_iter(number.checked_sub(1))).collect();
    let repo = history(&parents, |number| {
        let config = if (4..=6).contains(&number) {
            "{ broken"
        } else {
            r#"{ "compilerOptions": { "paths": { "@/*": ["./*"] } } }"#
        };
        let always =
            [("tsconfig.json", config), ("a.ts", if number >= 2 { "import '@/b';" } else { "" }), ("b.ts", "")];
        always
            .into_iter()
            .chain((number >= 4).then_some(("x/node_modules/fixture.js", "")))
            .map(|(path, text)| (path, text.to_owned()))
            .collect()
    });
    assert_eq!(
        last_line(&repo.probe("bisect find --good c0 --edge a.ts b.ts").ok().says(&["skipped", "tsconfig.json"])),
        id(&repo, 2)
    );

    Ran::of(repo.command("bisect start c9 c0 --probe languages").env("TMPDIR", &repo.top)).ok();
    assert!(run(&repo, "echo > spoiled; kill -9 $PPID").0.status.code().is_none());
    assert_eq!(
        last_line(&run(&repo, "[ -e spoiled ] && exit 200; [ ! -e x/node_modules/fixture.js ]").ok()),
        id(&repo, 4)
    );
}

#[test]
fn find_follows_renames_even_when_the_file_is_rewritten_later() {
    let repo = Sandbox::new("-- old/b.js\nexport const b = 'long enough to be known again';\n");
    let step = |file: &str, text: &str| {
        repo.write(file, text);
        repo.commit();
        repo.git(&["rev-parse", "HEAD"]).trim().to_owned()
    };
    let filler = |word: &str| (0..20).map(|line| format!("{word}({line});\n")).collect::<String>();
    let good = step("old/a.js", &filler("first"));
    step("notes.txt", "1");
    let imports = "import './b.js';\nimport './gone.js';\n";
    let culprit = step("old/a.js", &(imports.to_owned() + &filler("first")));
    step("notes.txt", "2");
    step("notes.txt", "3");
    repo.git(&["mv", "old", "new"]);
    step("notes.txt", "4");
    step("new/a.js", &(imports.to_owned() + &filler("entirely_different")));

    let finding = repo.probe("check --format json").json()["findings"][0]["fingerprint"].take();
    for sought in [format!("--finding {}", finding.as_str().unwrap()), "--edge new/a.js new/b.js".to_owned()] {
        let found = repo.probe(&format!("bisect find --good {good} {sought}")).ok();
        assert_eq!(last_line(&found), culprit, "{sought}");
        assert!(found.stdout().contains("old/a.js"), "{}", found.stdout());
    }
}
