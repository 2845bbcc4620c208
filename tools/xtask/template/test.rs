use probe_marker_count::MarkerCount;
use probe_testkit::Repo;

#[test]
fn counts_the_marker() {
    let repo = Repo::new().file("a.ts", "/** @deprecated */").file("notes.md", "@deprecated");
    assert_eq!(repo.run::<MarkerCount>().slice.count, 1);
    repo.assert_conforms::<MarkerCount>();
}
