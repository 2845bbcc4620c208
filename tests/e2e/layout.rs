//! The rules of this repository's own layout.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use cargo_metadata::DependencyKind;

use crate::support::{PROBE, Sandbox, files_under, workspace};

#[test]
fn the_core_depends_on_no_plugin_and_the_binary_has_every_plugin() {
    let metadata = cargo_metadata::MetadataCommand::new().current_dir(workspace()).no_deps().exec().unwrap();
    let under = |folder: &'static str| {
        metadata.packages.iter().filter(move |package| package.manifest_path.starts_with(workspace().join(folder)))
    };
    let plugins: BTreeSet<&str> = under("plugins").map(|package| package.name.as_str()).collect();
    let manifests = files_under(&workspace().join("plugins")).into_iter().filter(|file| file.ends_with("Cargo.toml"));
    assert_eq!(manifests.count(), plugins.len(), "a crate under plugins/ is missing from plugins/bundle's Cargo.toml");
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
}

#[test]
fn the_plugins_for_any_language_depend_on_no_other_plugin_and_name_none_of_their_probes() {
    let metadata = cargo_metadata::MetadataCommand::new().current_dir(workspace()).no_deps().exec().unwrap();
    let plugins =
        metadata.packages.iter().filter(|package| package.manifest_path.starts_with(workspace().join("plugins")));
    let plugins: Vec<_> = plugins.collect();
    let listed = Sandbox::new("").probe("list --format json").json();
    for name in ["probe-repository", "probe-rules"] {
        let package = plugins.iter().find(|package| package.name == name).unwrap();
        for dependency in
            package.dependencies.iter().filter(|dependency| dependency.kind != DependencyKind::Development)
        {
            assert!(
                plugins.iter().all(|plugin| plugin.name != dependency.name),
                "{name} depends on {}",
                dependency.name
            );
        }
        let foreign = listed["probes"].as_array().unwrap().iter().filter(|probe| probe["crate"] != name);
        // An id of one word, such as `secrets`, is also a word of other things.
        let ids = foreign.filter_map(|probe| probe["id"].as_str()).filter(|id| id.contains('-'));
        let mut forbidden: Vec<String> = ids.map(|id| format!("\"{id}\"")).collect();
        forbidden.extend([".requires(", "cx.slice", "package.json", "node_modules"].map(str::to_owned));
        for file in files_under(package.manifest_path.with_file_name("src").as_std_path()) {
            let text = fs::read_to_string(&file).unwrap();
            for word in &forbidden {
                assert!(!text.contains(word), "{} has {word}", file.display());
            }
        }
    }
}

/// Words that only code about one language or ecosystem has a use for.
#[rustfmt::skip]
const LANGUAGE_WORDS: [&str; 24] = [
    "typescript", "javascript", "tsconfig", "package.json", "node_modules", "\"node:", "npm", "yarn", "jest", "vitest", "playwright",
    "\"ts\"", "\"tsx\"", "\"js\"", "\"jsx\"", "\"vue\"", "svelte", "__mocks__", "__tests__", "python", "pytest", "pyproject", "go.mod",
    "\"require(",
];

/// Each file that may have some of those words, with the words. docs/architecture.md gives the reasons.
const EXCEPTIONS: [(&str, &[&str]); 7] = [
    ("probe-sdk/src/tool.rs", &["npm"]),
    ("probe-exec/", &["npm", "package.json", "node_modules"]),
    ("probe-exec/src/install.rs", &["\"require(", "python"]),
    ("probe-exec/src/wheel.rs", &["python"]),
    ("probe-sdk/src/path.rs", &["node_modules"]),
    ("probe-macros/src/code_digest.rs", &["node_modules"]),
    ("probe-watch/src/secrets.rs", &["npm", "yarn"]),
];

#[test]
fn the_core_names_no_probe_and_knows_no_language() {
    let listed = Sandbox::new("").probe("list --format json").json();
    let ids = listed["probes"].as_array().unwrap().iter().filter_map(|probe| probe["id"].as_str());
    // A kind of fact may be called as the probe that provides it is.
    let kinds = listed["probes"].as_array().unwrap().iter().flat_map(|probe| probe["provides"].as_array().unwrap());
    let kinds: BTreeSet<&str> = kinds.filter_map(|kind| kind.as_str()).collect();
    let quoted_ids: Vec<String> =
        ids.filter(|id| id.contains('-') && !kinds.contains(id)).map(|id| format!("\"{id}\"")).collect();

    let core = workspace().join("crates");
    let mut crossings = Vec::new();
    for file in
        files_under(&core).into_iter().filter(|file| file.extension().is_some_and(|extension| extension == "rs"))
    {
        let name = file.strip_prefix(&core).unwrap().to_str().unwrap();
        let allowed: Vec<&str> = EXCEPTIONS
            .iter()
            .filter(|(start, _)| name.starts_with(start))
            .flat_map(|(_, words)| *words)
            .copied()
            .collect();
        let text = fs::read_to_string(&file).unwrap().to_lowercase();
        // Comments and tests may give examples from any language.
        let code = text.split("#[cfg(test)]").next().filter(|_| name.contains("/src/")).unwrap_or_default();
        for line in code.lines().filter(|line| !line.trim_start().starts_with("//")) {
            let forbidden = LANGUAGE_WORDS
                .into_iter()
                .chain(quoted_ids.iter().map(String::as_str))
                .filter(|word| !allowed.contains(word));
            crossings.extend(
                forbidden.filter(|word| line.contains(word)).map(|word| format!("{name} has {word}: {}", line.trim())),
            );
        }
    }
    assert_eq!(crossings, [""; 0]);
}

#[test]
fn only_one_crate_calls_the_system_directly() {
    let files = ["crates", "plugins"].into_iter().flat_map(|folder| files_under(&workspace().join(folder)));
    let calls_it = |text: String| ["::os::", "rustix", "windows_sys"].iter().any(|word| text.contains(word));
    let callers = files
        .filter(|file| file.extension().is_some_and(|extension| extension == "rs"))
        .filter(|file| !file.starts_with(workspace().join("crates/probe-os")))
        .filter(|file| calls_it(fs::read_to_string(file).unwrap()));
    // It seals a library in Linux's memory, and has a portable way too.
    assert_eq!(Vec::from_iter(callers), [workspace().join("crates/probe-grammar/src/load.rs")]);
}

#[test]
fn the_generated_reference_is_current() {
    let generated = tempfile::tempdir().unwrap();
    assert!(Command::new(PROBE).arg("reference").arg(generated.path()).status().unwrap().success());
    let read = |docs: &std::path::Path| {
        let files = files_under(&docs.join("schemas")).into_iter().chain([docs.join("probes.md")]);
        files.map(|file| (file.file_name().unwrap().to_owned(), fs::read(&file).unwrap())).collect::<BTreeSet<_>>()
    };
    let fresh = read(generated.path());
    let committed = read(&workspace().join("docs"));
    let drifted: BTreeSet<_> = fresh.symmetric_difference(&committed).map(|(name, _)| name).collect();
    assert!(drifted.is_empty(), "{drifted:?} in docs/ differ from the registry; run `cargo xtask reference`");
}
