//! The answers on repositories in memory, in a language that the library has never heard of.

mod toy;

use probe_answers::affected::{Request, Selection};
use probe_answers::picture::{self, Collapse};
use probe_answers::queries::Types;
use probe_answers::{Answer, Error, Project, check};
use probe_sdk::{BlindSpotKind, Confidence};

use crate::toy::project;

fn affected(project: &Project, changed: &str, select: Selection) -> Vec<String> {
    let request = Request { files: vec![changed.to_owned()], select, ..Request::default() };
    project.affected(&request).unwrap().body.items().to_vec()
}

fn blind_kinds<T>(answer: &Answer<T>) -> Vec<BlindSpotKind> {
    answer.unseen.iter().filter_map(|spot| spot.blind_kind()).collect()
}

#[test]
fn chains_cross_from_one_provider_to_another() {
    let view =
        project(&[("a.toy", "use b.link"), ("b.link", "c.toy"), ("c.toy", ""), ("d.toy", "type c.toy")]).now().unwrap();
    let importers = |types| {
        let answer = view.importers("c.toy", usize::MAX, types).unwrap();
        assert_eq!(answer.confidence, Confidence::High);
        answer.body.importers.into_iter().map(|importer| importer.import.path).collect::<Vec<_>>()
    };
    assert_eq!(importers(Types::Follow), ["b.link", "d.toy", "a.toy"]);
    assert_eq!(importers(Types::Skip), ["b.link", "a.toy"]);
    assert_eq!(view.why("a.toy", "c.toy", "", Types::Follow).unwrap().body.chain.len(), 2);
    assert!(matches!(view.importers("e.toy", 1, Types::Follow), Err(Error::NotAFile { .. })));
}

#[test]
fn a_blind_spot_is_listed_where_it_could_change_the_answer() {
    let large = "x".repeat(100);
    let files = [
        ("a.toy", "use b.toy"),
        ("b.toy", ""),
        ("c.toy", "use ?"),
        ("large.toy", &large),
        ("probe.toml", "max_file_bytes = 50"),
    ];
    let view = project(&files).now().unwrap();
    assert_eq!(blind_kinds(&view.imports("a.toy", Types::Follow).unwrap()), []);
    assert_eq!(blind_kinds(&view.imports("c.toy", Types::Follow).unwrap()), [BlindSpotKind::Computed]);
    assert_eq!(
        blind_kinds(&view.importers("b.toy", 1, Types::Follow).unwrap()),
        [BlindSpotKind::TooLarge, BlindSpotKind::Computed]
    );
}

#[test]
fn a_change_follows_imports_influences_setup_files_and_comparisons() {
    let project = project(&[
        ("core.toy", ""),
        ("data.txt", ""),
        ("loader.toy", "reads data.txt"),
        ("loader.lock", ""),
        ("setup.toy", "use core.toy"),
        ("with_setup.toy", "test setup.toy"),
        ("with_loader.toy", "test; use loader.toy"),
    ]);
    assert_eq!(affected(&project, "core.toy", Selection::Tests), ["with_setup.toy"]);
    assert_eq!(affected(&project, "data.txt", Selection::Tests), ["with_loader.toy"]);
    assert_eq!(affected(&project, "loader.lock", Selection::Tests), ["with_loader.toy"]);
}

#[test]
fn an_unexplained_file_selects_its_package_and_the_dependents_but_does_not_pass_through_the_root() {
    let project = project(&[
        ("root.toy", "package root db"),
        ("shared.toy", ""),
        ("db/db.toy", "package db"),
        ("db/schema.sql", ""),
        ("api/api.toy", "package api db"),
        ("ui/ui.toy", "package ui; use shared.toy"),
    ]);
    assert_eq!(affected(&project, "db/schema.sql", Selection::Packages), ["api", "db", "root"]);
}

#[test]
fn several_probes_report_one_rule_and_a_comment_silences_it() {
    let project = project(&[("a.toy", "use gone; use lost # probe-ignore unresolved-import"), ("b.link", "gone")]);
    let request = check::Request { rules: vec!["unresolved-import".to_owned()], ..check::Request::default() };
    let check = project.check(&project.now().unwrap(), &request).unwrap().body;
    let paths: Vec<&str> = check.findings.iter().map(|finding| finding.path.as_str()).collect();
    assert_eq!((paths, check.silenced, check.passed), (vec!["a.toy", "b.link"], 1, false));
}

#[test]
fn a_picture_collapses_to_packages() {
    let view =
        project(&[("a/a.toy", "package one; use b/b.toy; use b/c.toy"), ("b/b.toy", "package two"), ("b/c.toy", "")])
            .now()
            .unwrap();
    let request =
        picture::Request { collapse: Collapse::Packages, focus: None, externals: false, types: Types::Follow };
    let picture = view.picture(&request).unwrap().body;
    assert_eq!(
        picture.nodes.iter().map(|node| (node.label.as_str(), node.files)).collect::<Vec<_>>(),
        [("one", 1), ("two", 2)]
    );
    assert_eq!(picture.edges.iter().map(|link| link.imports).collect::<Vec<_>>(), [2]);
}
