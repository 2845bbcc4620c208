//! The files that gitleaks skips and the entries that it overlooks. Its stand-in skips some of each kind.

use crate::scanning::lines;
use crate::secrets::with_gitleaks;

#[test]
fn a_file_that_it_skips_is_given_again_in_a_form_that_it_reads() {
    let repo = with_gitleaks(
        "-- .env.browser\n\nA=leak-one\n-- src/bootstrap.js\nleak-two\n-- logo é.svg\nleak-three\n-- mz.env\nMZ=leak-four\n\
         -- allowed/a.tar.txt\nleak-five\n-- plain.txt\nleak-six\n\
         -- .gitleaks.toml\n[extend]\nuseDefault = true\n[[allowlists]]\npaths = ['^allowed/']",
    );
    repo.write(
        "wide.txt",
        [0xFF, 0xFE].into_iter().chain(b"leak-seven".iter().flat_map(|&byte| [byte, 0])).collect::<Vec<_>>(),
    );
    repo.run("--probe secrets");
    let sidecar = repo.sidecar("secrets");
    assert_eq!(
        lines(&sidecar["findings"], &["path", "line", "column"]),
        [".env.browser 2 3", "logo é.svg 1 1", "mz.env 1 4", "plain.txt 1 1", "src/bootstrap.js 1 1", "wide.txt 1 1"]
    );
    assert_eq!(sidecar["status"], "ok");
}

#[test]
fn a_skip_that_it_does_not_log_shows_in_its_count_of_bytes() {
    let repo = with_gitleaks("-- a.txt\nskip me: leak-one\n-- b.txt\nleak-two");
    repo.run("--probe secrets");
    assert_eq!(lines(&repo.sidecar("secrets")["findings"], &["path", "line"]), ["a.txt 1", "b.txt 1"]);
    assert_eq!(repo.sidecar("secrets")["status"], "ok");

    repo.write("c.txt", "never read me");
    repo.run("--probe secrets");
    assert_eq!(lines(&repo.sidecar("secrets")["diagnostics"], &["code", "path"]), ["secrets.unread-file c.txt"]);
}

#[test]
fn an_ignored_entry_may_start_with_a_commit() {
    let commit = "0123456789abcdef0123456789abcdef01234567";
    let repo = with_gitleaks(&format!(
        "-- a.txt\nleak-one\nleak-two\n-- .env.browser\nleak-three\nleak-four\n\
         -- .gitleaksignore\n{commit}:a.txt:planted:1\n# a.txt:planted:2\n.env.browser:planted:2"
    ));
    repo.run("--probe secrets");
    assert_eq!(lines(&repo.sidecar("secrets")["findings"], &["path", "line"]), [".env.browser 1", "a.txt 2"]);
}

#[test]
fn a_config_without_rules_is_a_gap() {
    let repo = with_gitleaks("-- .gitleaks.toml\n[allowlist]\npaths = ['a']");
    repo.probe("check --rule secret --strict").exits(1).says(&["it has no rules", "useDefault"]);
}
