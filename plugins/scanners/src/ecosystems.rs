//! Which files pin versions, for which registry, and which manifests have none.

use std::collections::BTreeSet;

use probe_sdk::facts::Lockfiles;
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, path};
use serde_json::Value;

use crate::requirements;

pub(super) struct Ecosystem {
    /// As OSV has it.
    pub(super) name: &'static str,
    lockfiles: &'static [&'static str],
    /// The files that declare dependencies without pinning them.
    manifests: &'static [&'static str],
    /// Those of the source files that import its packages, as far as probe reads them.
    pub(super) extensions: &'static [&'static str],
}

const fn ecosystem(
    name: &'static str,
    lockfiles: &'static [&'static str],
    manifests: &'static [&'static str],
) -> Ecosystem {
    Ecosystem { name, lockfiles, manifests, extensions: &[] }
}

const REQUIREMENTS: &str = "requirements.txt";

static ECOSYSTEMS: [Ecosystem; 10] = [
    Ecosystem {
        extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro", "mdx"],
        ..ecosystem(
            "npm",
            &["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"],
            &["package.json"],
        )
    },
    Ecosystem {
        extensions: &["py"],
        ..ecosystem(
            "PyPI",
            &["uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", REQUIREMENTS],
            &["pyproject.toml", "Pipfile", "setup.py"],
        )
    },
    Ecosystem { extensions: &["go"], ..ecosystem("Go", &["go.mod"], &[]) },
    ecosystem("crates.io", &["Cargo.lock"], &["Cargo.toml"]),
    ecosystem("RubyGems", &["Gemfile.lock"], &["Gemfile"]),
    ecosystem("Packagist", &["composer.lock"], &["composer.json"]),
    ecosystem("Maven", &["gradle.lockfile"], &["pom.xml", "build.gradle", "build.gradle.kts"]),
    ecosystem("NuGet", &["packages.lock.json"], &["*.csproj", "*.fsproj"]),
    ecosystem("Pub", &["pubspec.lock"], &["pubspec.yaml"]),
    ecosystem("Hex", &["mix.lock"], &["mix.exs"]),
];

/// The usual name of the lockfiles that have the format of `file`.
pub(super) fn format_of(file: &str) -> &str {
    match path::file_name(file) {
        _ if requirements::is_requirements_file(file) => REQUIREMENTS,
        "npm-shrinkwrap.json" => "package-lock.json",
        name => name,
    }
}

pub(super) fn of(lockfile: &str) -> Option<&'static Ecosystem> {
    ECOSYSTEMS.iter().find(|ecosystem| ecosystem.lockfiles.contains(&format_of(lockfile)))
}

pub(super) fn lockfiles(cx: &Context) -> Vec<&str> {
    let names = ECOSYSTEMS.iter().flat_map(|ecosystem| ecosystem.lockfiles).copied();
    let mut files = cx.files(&Select::extensions(["txt"]).or_names(names));
    files.retain(|file| of(file).is_some() && !requirements::is_prose(cx, file));
    files
}

/// The folder of the code that the lockfile is for.
pub(super) fn folder_of(lockfile: &str) -> &str {
    let folder = path::parent(lockfile);
    if path::file_name(folder) == "requirements" { path::parent(folder) } else { folder }
}

/// The gaps for the dependencies that none of the `scanned` files has.
pub(crate) fn unscanned(cx: &Context, scanned: &[&str]) -> Vec<Diagnostic> {
    [unlocked_manifests(cx, scanned), linked_lockfiles(cx, scanned), requirements::unscanned_includes(cx, scanned)]
        .concat()
}

fn linked_lockfiles(cx: &Context, scanned: &[&str]) -> Vec<Diagnostic> {
    let is_left_out = |link: &&str| of(link).is_some() && !cx.resolve(link).is_some_and(|file| scanned.contains(&file));
    let message = "it is a link to a file that is not scanned; put the file itself here";
    let gap = |link: &str| Diagnostic::new("linked-lockfile", message).path(link).blind(BlindSpotKind::Other);
    cx.links().into_iter().filter(is_left_out).map(gap).collect()
}

/// A gap for each manifest that a lockfile seems to cover, but that has dependencies that are not in it.
pub(super) fn partly_locked(lockfiles: &Lockfiles, known: &[Diagnostic]) -> Vec<Diagnostic> {
    let is_new = |(manifest, _): &(&String, _)| !known.iter().any(|gap| gap.path.as_ref() == Some(manifest));
    let gap = |(manifest, names): (&String, &BTreeSet<String>)| {
        let names = super::findings::some_of(&Vec::from_iter(names));
        let message = format!("no lockfile has a version for {names}; lock the dependencies of this manifest");
        Diagnostic::new("unlocked-dependency", message).path(manifest).blind(BlindSpotKind::Other)
    };
    lockfiles.unlocked.iter().filter(is_new).map(gap).collect()
}

/// Those with dependencies that have no lockfile beside them or above them.
fn unlocked_manifests(cx: &Context, scanned: &[&str]) -> Vec<Diagnostic> {
    let mut gaps = Vec::new();
    for ecosystem in &ECOSYSTEMS {
        let own = scanned.iter().filter(|file| ecosystem.lockfiles.contains(&format_of(file)));
        let folders: Vec<&str> = own.map(|file| folder_of(file)).collect();
        for manifest in cx.files(&Select::names(ecosystem.manifests.iter().copied())) {
            let is_covered =
                scanned.contains(&manifest) || folders.iter().any(|folder| path::is_inside(manifest, folder));
            if !is_covered && may_have_dependencies(cx, manifest) {
                let message = format!(
                    "its dependencies are in no lockfile that can be scanned; commit one of {}",
                    ecosystem.lockfiles.join(", ")
                );
                gaps.push(Diagnostic::new("no-lockfile", message).path(manifest).blind(BlindSpotKind::Other));
            }
        }
    }
    gaps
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
        name if name.ends_with("proj") => content.contains("PackageReference"),
        _ => true,
    }
}
