use probe_javascript as _;
use probe_repository::IndexHealthProbe;
use probe_sdk::StaleKind;
use probe_testkit::Repo;

#[test]
fn an_index_that_was_never_built_is_missing() {
    let repo = Repo::new().file("a.ts", "");
    let indices = repo.run::<IndexHealthProbe>().slice.indices;
    let found: Vec<_> =
        indices.iter().map(|index| (index.probe.as_str(), index.reason.as_ref().unwrap().kind)).collect();
    assert!(found.contains(&("import-graph", StaleKind::Missing)), "{found:?}");
    assert!(found.iter().all(|(_, kind)| *kind == StaleKind::Missing), "{found:?}");
    repo.assert_conforms::<IndexHealthProbe>();
}
