//! The gaps for the dependencies that no scanner was given.

mod pin_lists;

use std::collections::BTreeSet;

use probe_sdk::facts::Lockfiles;
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, path};
use serde_json::Value;

use crate::ecosystems::{self, ECOSYSTEMS, Ecosystem};
use crate::pins::Pins;
use crate::{requirements, some_of};

/// The names that lockfiles have in any ecosystem, also in one that probe has never heard of.
#[rustfmt::skip]
const LOCKFILE_NAMES: [&str; 17] = [
    "*.lock", "*.lockb", "*.locked", "*.lockfile", "*-lock.json", "*-lock.yaml", "*-lock.yml", "*.lock.json", "*.lock.yaml", "*.lock.hcl",
    "*-lock.toml", "*.lock.toml", "*shrinkwrap.yaml", "*.resolved", "*.freeze", "cpanfile.snapshot", "verification-metadata.xml",
];

/// A manifest whose ecosystem is not among the [`ECOSYSTEMS`].
struct OtherManifest {
    name: &'static str,
    /// It has dependencies only if it has this text.
    sign: &'static str,
    /// If this is beside it, that is scanned or has the gap.
    lockfile: Option<&'static str>,
}

const fn other(name: &'static str, sign: &'static str, lockfile: Option<&'static str>) -> OtherManifest {
    OtherManifest { name, sign, lockfile }
}

const OTHER_MANIFESTS: [OtherManifest; 33] = [
    other("pom.xml", "<dependency>", None),
    other("ivy.xml", "<dependency", None),
    other("build.sbt", "libraryDependencies", None),
    other("deps.edn", ":mvn/version", None),
    other("project.clj", ":dependencies", None),
    other("packages.config", "<package ", None),
    other("paket.dependencies", "", Some("paket.lock")),
    other("Package.swift", ".package(", Some("Package.resolved")),
    other("Podfile", "", Some("Podfile.lock")),
    other("Cartfile", "", Some("Cartfile.resolved")),
    other("conanfile.txt", "requires", Some("conan.lock")),
    other("conanfile.py", "requires", Some("conan.lock")),
    other("vcpkg.json", "dependencies", None),
    other("environment*.yml", "dependencies:", Some("conda-lock.yml")),
    other("environment*.yaml", "dependencies:", Some("conda-lock.yml")),
    other("pixi.toml", "dependencies", Some("pixi.lock")),
    other("deno.json", "\"imports\"", Some("deno.lock")),
    other("deno.jsonc", "\"imports\"", Some("deno.lock")),
    other("bower.json", "ependencies", None),
    other("elm.json", "dependencies", None),
    other("*.mod", "require ", None),
    other("Gopkg.toml", "", Some("Gopkg.lock")),
    other("glide.yaml", "", Some("glide.lock")),
    other("DESCRIPTION", "Imports:", Some("renv.lock")),
    other("Project.toml", "[deps]", None),
    other("*.cabal", "build-depends", Some("cabal.project.freeze")),
    other("stack.yaml", "", Some("stack.yaml.lock")),
    other("rebar.config", "{deps", Some("rebar.lock")),
    other("gleam.toml", "dependencies", None),
    other("*.opam", "depends", None),
    other("*.rockspec", "dependencies", None),
    other("cpanfile", "", Some("cpanfile.snapshot")),
    other("shard.yml", "dependencies:", Some("shard.lock")),
];

pub(crate) fn looks_like_a_lockfile(file: &str) -> bool {
    Select::names(LOCKFILE_NAMES).matches(file)
}

/// `scanned` are the files that the scanner is given, and `pins` what they pin.
pub(crate) fn gaps(cx: &Context, scanned: &[&str], pins: &Pins) -> Result<Vec<Diagnostic>, ProbeError> {
    let mut gaps = Vec::new();
    for ecosystem in &ECOSYSTEMS {
        gaps.extend(unlocked_manifests(cx, ecosystem, scanned));
    }
    gaps.extend(partly_locked(&*cx.all()?, pins, &gaps));
    gaps.extend(of_other_ecosystems(cx, scanned));
    gaps.extend(linked_lockfiles(cx, scanned));
    gaps.extend(requirements::unscanned_includes(cx, scanned));
    Ok(gaps)
}

fn gap(code: &str, file: &str, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(code, message).path(file).blind(BlindSpotKind::Other)
}

fn of_other_ecosystems(cx: &Context, scanned: &[&str]) -> Vec<Diagnostic> {
    let has_sign = |file: &str, sign: &str| match cx.read_text(file) {
        Ok(content) => content.contains(sign) && !content.trim().is_empty(),
        Err(_) => true,
    };
    let mut files = cx.files(&Select::names(LOCKFILE_NAMES));
    files.retain(|file| !scanned.contains(file) && !file.starts_with(".github/workflows/") && has_sign(file, ""));
    files.extend(pin_lists::find(cx, scanned));
    for manifest in &OTHER_MANIFESTS {
        for file in cx.files(&Select::names([manifest.name])) {
            let lockfile = manifest.lockfile.and_then(|name| cx.resolve(&path::child(path::parent(file), name)));
            if lockfile.is_none() && !scanned.contains(&file) && has_sign(file, manifest.sign) {
                files.push(file);
            }
        }
    }
    let message =
        "no scanner is given this kind of file; check its packages in another way, and exclude it in probe.toml";
    files.into_iter().map(|file| gap("unscanned-file", file, message)).collect()
}

fn linked_lockfiles(cx: &Context, scanned: &[&str]) -> Vec<Diagnostic> {
    let mut gaps = Vec::new();
    for link in cx.links() {
        let is_a_lockfile = ecosystems::of(link).is_some() || looks_like_a_lockfile(link);
        let is_scanned = cx.resolve(link).is_some_and(|file| scanned.contains(&file));
        if is_a_lockfile && !is_scanned && path::file_name(link) != ecosystems::GO_SUM {
            gaps.push(gap(
                "linked-lockfile",
                link,
                "it is a link to a file that is not scanned; put the file itself here",
            ));
        }
    }
    gaps
}

/// A gap for each manifest that a lockfile seems to cover, but that has dependencies that are not in it.
fn partly_locked(lockfiles: &Lockfiles, pins: &Pins, known: &[Diagnostic]) -> Vec<Diagnostic> {
    let mut gaps = Vec::new();
    for (manifest, names) in &lockfiles.unlocked {
        if known.iter().any(|gap| gap.path.as_ref() == Some(manifest)) {
            continue;
        }
        // The probes for Python do not read every format that is scanned.
        let mut pinned_beside = BTreeSet::new();
        for (file, own) in &pins.by_file {
            let is_for_python = ecosystems::of(file).is_some_and(|found| found.name == ecosystems::PYPI.name);
            if is_for_python && !manifest.ends_with(".json") && ecosystems::folder_of(file) == path::parent(manifest) {
                pinned_beside.extend(own.iter().map(|pin| ecosystems::comparable(&pin.name)));
            }
        }
        let names: Vec<&String> =
            names.iter().filter(|name| !pinned_beside.contains(&ecosystems::comparable(name))).collect();
        if !names.is_empty() {
            let message =
                format!("no lockfile has a version for {}; lock the dependencies of this manifest", some_of(&names));
            gaps.push(gap("unlocked-dependency", manifest, message));
        }
    }
    gaps
}

/// Those with dependencies that have no lockfile beside them, nor one of a workspace above them.
fn unlocked_manifests(cx: &Context, ecosystem: &Ecosystem, scanned: &[&str]) -> Vec<Diagnostic> {
    let is_own = |file: &&str| ecosystem.lockfiles.contains(&ecosystems::format_of(file));
    let lockfiles: Vec<&str> = scanned.iter().copied().filter(is_own).collect();
    let mut gaps = Vec::new();
    for manifest in cx.files(&Select::names(ecosystem.manifests.iter().copied())) {
        let covers = |lockfile: &&str| {
            let folder = ecosystems::folder_of(lockfile);
            folder == path::parent(manifest)
                || (path::is_inside(manifest, folder) && is_a_member(cx, manifest, lockfile))
        };
        if !scanned.contains(&manifest) && !lockfiles.iter().any(covers) && may_have_dependencies(cx, manifest) {
            let names = ecosystem.lockfiles.join(", ");
            let message = format!("its dependencies are in no lockfile that can be scanned; commit one of {names}");
            gaps.push(gap("no-lockfile", manifest, message));
        }
    }
    gaps
}

/// Whether the manifest belongs to the workspace of a lockfile that is above it.
fn is_a_member(cx: &Context, manifest: &str, lockfile: &str) -> bool {
    let content = || cx.read_text(manifest).unwrap_or_default();
    let is_locked = |name: &str| cx.read_text(lockfile).is_ok_and(|locked| locked.contains(name));
    let has_its_name = |name: &Value| name.is_string() && is_locked(&name.to_string());
    match path::file_name(manifest) {
        // Their dependencies are compared with the lockfile one by one.
        "package.json" | "pyproject.toml" | "setup.py" | "setup.cfg" => true,
        "Cargo.toml" => toml::from_str::<Value>(&content()).is_ok_and(|table| has_its_name(&table["package"]["name"])),
        "composer.json" => serde_json::from_str::<Value>(&content()).is_ok_and(|json| has_its_name(&json["name"])),
        "pubspec.yaml" => content().contains("resolution: workspace"),
        "mix.exs" => content().contains("lockfile:"),
        name => name.strip_suffix(".gemspec").is_some_and(|gem| is_locked(&format!(" {gem} ("))),
    }
}

fn may_have_dependencies(cx: &Context, manifest: &str) -> bool {
    let Ok(content) = cx.read_text(manifest) else { return true };
    let is_a_list = |(key, list): (&String, &Value)| {
        key.to_lowercase().ends_with("dependencies") && list.as_object().is_some_and(|list| !list.is_empty())
    };
    match path::file_name(manifest) {
        "package.json" => serde_json::from_str::<Value>(&content)
            .map_or(true, |json| json.as_object().into_iter().flatten().any(is_a_list)),
        "pyproject.toml" | "Cargo.toml" => content.contains("dependenc"),
        "setup.cfg" => content.contains("_require"),
        name if name.ends_with("proj") => content.contains("PackageReference"),
        _ => true,
    }
}
