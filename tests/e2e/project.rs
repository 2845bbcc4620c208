//! The rules of this repository's own layout.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use crate::support::{PROBE, Sandbox, files_under, workspace};

#[test]
fn the_core_depends_on_no_plugin_and_the_binary_has_every_plugin() {
    let metadata = cargo_metadata::MetadataCommand::new().current_dir(workspace()).no_deps().exec().unwrap();
    let under = |folder: &'static str| {
        metadata.packages.iter().filter(move |package| package.manifest_path.starts_with(workspace().join(folder)))
    };
    let plugins: BTreeSet<&str> = under("plugins").map(|package| package.name.as_str()).collect();
    for package in under("crates") {
        for dependency in &package.dependencies {
            assert!(
                !plugins.contains(dependency.name.as_str()),
                "{} depends on the plugin {}",
                package.name,
                dependency.name
            );
        }
    }

    let listed = Sandbox::new("").probe("list --format json").json();
    let linked: BTreeSet<&str> = listed["probes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|probe| probe["crate"].as_str().unwrap())
        .chain(["probe"])
        .collect();
    let lacking: Vec<_> = plugins.difference(&linked).collect();
    assert!(
        lacking.is_empty(),
        "the binary lacks {lacking:?}; add them to plugins/bundle's Cargo.toml and lib.rs, and call register!"
    );

    for file in ["probe-engine", "probe-cli"]
        .iter()
        .flat_map(|name| files_under(&workspace().join("crates").join(name).join("src")))
    {
        let text = fs::read_to_string(&file).unwrap();
        let mut hyphenated = listed["probes"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|probe| probe["id"].as_str())
            .filter(|id| id.contains('-'));
        assert_eq!(hyphenated.find(|id| text.contains(&format!("\"{id}\""))), None, "{} names a probe", file.display());
    }
}

#[test]
fn the_generated_reference_is_current() {
    let generated = tempfile::tempdir().unwrap();
    assert!(Command::new(PROBE).arg("reference").arg(generated.path()).status().unwrap().success());
    let read = |docs: &std::path::Path| {
        let files = files_under(&docs.join("schemas")).into_iter().chain([docs.join("probes.md")]);
        files.map(|file| (file.file_name().unwrap().to_owned(), fs::read(&file).unwrap())).collect::<BTreeSet<_>>()
    };
    let (fresh, committed) = (read(generated.path()), read(&workspace().join("docs")));
    let drifted: BTreeSet<_> = fresh.symmetric_difference(&committed).map(|(name, _)| name).collect();
    assert!(drifted.is_empty(), "{drifted:?} in docs/ differ from the registry; run `cargo xtask reference`");
}
