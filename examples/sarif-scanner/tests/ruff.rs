use std::path::PathBuf;

use probe_sarif_scanner::Ruff;
use probe_testkit::Repo;

#[test]
#[ignore = "needs ruff in PROBE_TEST_PEERS"]
fn it_reports_what_ruff_finds_and_is_cached_soundly() {
    let peers = PathBuf::from(std::env::var_os("PROBE_TEST_PEERS").expect("this test needs PROBE_TEST_PEERS"));
    let repo = Repo::parse("-- a b/é.py\nx = 1\neval(x)\neval(x)  # noqa: S307\n-- clean.py\nx = 1")
        .tool("ruff", peers.join("ruff"));
    let run = repo.run::<Ruff>();
    let found: Vec<_> = run.findings.iter().map(|finding| (finding.path.as_str(), finding.line)).collect();
    assert_eq!((found, run.slice.files), (vec![("a b/é.py", Some(2))], 2));
    repo.assert_conforms::<Ruff>();
}

#[test]
fn the_manual_shows_this_code() {
    assert!(include_str!("../../../docs/scanners.md").contains(include_str!("../src/lib.rs")));
}
