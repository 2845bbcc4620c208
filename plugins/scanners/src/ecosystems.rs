//! Which files pin versions, and for which registry.

use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::pins::{go, scripts};
use crate::requirements;

pub(crate) struct Ecosystem {
    /// As OSV has it.
    pub(crate) name: &'static str,
    /// As a package URL has it.
    pub(crate) purl_type: &'static str,
    pub(crate) lockfiles: &'static [&'static str],
    /// The files that declare dependencies without pinning them.
    pub(crate) manifests: &'static [&'static str],
    /// Those of the source files that import its packages, as far as probe reads them.
    pub(crate) extensions: &'static [&'static str],
}

const fn ecosystem(
    name: &'static str,
    purl_type: &'static str,
    lockfiles: &'static [&'static str],
    manifests: &'static [&'static str],
) -> Ecosystem {
    Ecosystem { name, purl_type, lockfiles, manifests, extensions: &[] }
}

pub(crate) const REQUIREMENTS: &str = "requirements.txt";
pub(crate) const PYLOCK: &str = "pylock.toml";
pub(crate) const GO_SUM: &str = "go.sum";

pub(crate) const PYPI: Ecosystem = Ecosystem {
    extensions: &["py"],
    ..ecosystem(
        "PyPI",
        "pypi",
        &["uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", PYLOCK, REQUIREMENTS],
        &["pyproject.toml", "Pipfile", "setup.py", "setup.cfg", "requirements*.in"],
    )
};

pub(crate) static ECOSYSTEMS: [Ecosystem; 10] = [
    Ecosystem {
        extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro", "mdx"],
        ..ecosystem(
            "npm",
            "npm",
            &["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"],
            &["package.json"],
        )
    },
    PYPI,
    Ecosystem { extensions: &["go"], ..ecosystem("Go", "golang", &["go.mod", GO_SUM], &[]) },
    ecosystem("crates.io", "cargo", &["Cargo.lock"], &["Cargo.toml"]),
    ecosystem("RubyGems", "gem", &["Gemfile.lock"], &["Gemfile", "gems.rb", "*.gemspec"]),
    ecosystem("Packagist", "composer", &["composer.lock"], &["composer.json"]),
    ecosystem("Maven", "maven", &["gradle.lockfile"], &["build.gradle", "build.gradle.kts"]),
    ecosystem("NuGet", "nuget", &["packages.lock.json"], &["*.csproj", "*.fsproj", "*.vbproj"]),
    ecosystem("Pub", "pub", &["pubspec.lock"], &["pubspec.yaml"]),
    ecosystem("Hex", "hex", &["mix.lock"], &["mix.exs"]),
];

/// The usual name of the lockfiles that have the format of `file`.
pub(crate) fn format_of(file: &str) -> &str {
    match path::file_name(file) {
        _ if requirements::is_requirements_file(file) => REQUIREMENTS,
        "npm-shrinkwrap.json" => "package-lock.json",
        "gems.locked" => "Gemfile.lock",
        name if name.ends_with("-gradle.lockfile") => "gradle.lockfile",
        name if name.starts_with("pylock.") && name.ends_with(".toml") => PYLOCK,
        name => name,
    }
}

/// `None` for a Python script and its lock, which hold for no code but the script.
pub(crate) fn of(lockfile: &str) -> Option<&'static Ecosystem> {
    let format = format_of(lockfile);
    ECOSYSTEMS.iter().find(|ecosystem| ecosystem.lockfiles.contains(&format))
}

/// That of one of the [`lockfiles`].
pub(crate) fn of_pins_in(file: &str) -> &'static Ecosystem {
    of(file).unwrap_or(&PYPI)
}

/// Whether a scanner gets one of the [`lockfiles`] only as a list of its pins, since it would misread the file or pass it over.
pub(crate) fn is_given_as_a_list(file: &str) -> bool {
    of(file).is_none() || [REQUIREMENTS, PYLOCK, GO_SUM].contains(&format_of(file))
}

/// All the files that pin versions in one of the ecosystems, sorted.
pub(crate) fn lockfiles(cx: &Context) -> Vec<&str> {
    let names = ECOSYSTEMS.iter().flat_map(|ecosystem| ecosystem.lockfiles).copied();
    let select = Select::extensions(["txt", "lock", "locked", "lockfile"]).or_names(names).or_names(["pylock.*"]);
    let mut files = cx.files(&select);
    files.retain(|file| match format_of(file) {
        REQUIREMENTS => !requirements::is_prose(cx, file),
        GO_SUM => go::has_modules_of_its_own(cx, file),
        _ => of(file).is_some(),
    });
    files.extend(scripts::with_dependencies(cx));
    files.sort_unstable();
    files.dedup();
    files
}

/// The folder of the code that the lockfile is for.
pub(crate) fn folder_of(lockfile: &str) -> &str {
    let folder = path::parent(lockfile);
    path::ancestors(folder).take(2).find(|above| path::file_name(above) == "requirements").map_or(folder, path::parent)
}

/// Registries differ in whether case and separators matter, and scanners in whether they keep them.
pub(crate) fn comparable(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}
