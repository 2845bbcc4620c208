use crate::repairs::{git_mv, text};
use crate::support::Sandbox;

#[test]
fn a_bad_commit_is_caught_explained_traced_and_repaired() {
    let repo = Sandbox::example().with_indexer();
    repo.commit();
    repo.git(&["tag", "sound"]);
    repo.run("--strict");
    repo.probe("check --strict").ok();

    let unrelated_commit = || {
        repo.append("scripts/clean.js", "// more\n");
        repo.commit();
    };
    unrelated_commit();
    git_mv(&repo, "packages/money/src/format.ts", "packages/money/src/text/format.ts");
    repo.commit();
    let culprit = repo.git(&["rev-parse", "HEAD"]);
    (0..3).for_each(|_| unrelated_commit());

    repo.probe("status").exits(1);
    let findings = repo.probe("check --base sound --format json").exits(1).json()["findings"].take();
    assert_eq!(findings[0]["rule"], "unresolved-import");
    assert!(
        repo.probe("diff sound HEAD")
            .ok()
            .stdout()
            .contains("packages/money/src/format.ts -> packages/money/src/text/format.ts")
    );
    assert_eq!(repo.probe("affected --base sound --tests").ok().stdout(), "packages/cart/src/index.test.ts\n");
    let fingerprint = findings[0]["fingerprint"].as_str().unwrap();
    assert!(repo.probe(&format!("bisect find --good sound --finding {fingerprint}")).ok().stdout().ends_with(&culprit));

    repo.probe("fix --apply --yes").ok();
    assert!(text(&repo, "packages/money/src/index.ts").contains("./text/format"));
    repo.probe("check --strict").ok();
    assert!(repo.probe("query def format").ok().stdout().starts_with("packages/money/src/text/format.ts:"));
    repo.probe("refresh --strict").ok();
    repo.probe("status").ok();
}
