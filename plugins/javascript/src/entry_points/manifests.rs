//! The files that a package.json offers to the outside.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::LoadReason;
use probe_sdk::path;

use super::Entries;
use super::repository::Repository;
use crate::packages::slice::Package;
use crate::project::glob::{Globs, escape};

/// Where a package starts whose manifest does not say.
const USUAL: &str = "{,src/,lib/,source/}{index,main,cli,server,app,mod}.{ts,tsx,mts,cts,js,jsx,mjs,cjs}";

pub(super) fn add(repository: &Repository<'_>, entries: &mut Entries<'_>) {
    let mut is_shared = vec![false; repository.len()];
    let mut folders_by_home: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for file in &repository.facts.graph.files {
        let home = repository.home_of(&file.path);
        let seen = folders_by_home.entry(home).or_default();
        let by_name = file.imports.iter().filter(|edge| edge.package.is_some()).flat_map(|edge| edge.new_targets(seen));
        for target in by_name.filter(|target| repository.home_of(target) != home) {
            repository.position(target).into_iter().for_each(|target| is_shared[target] = true);
        }
    }
    let usual = Globs::new([USUAL]);
    let add_usual = |folder: &str, entries: &mut Entries<'_>| {
        // A page says itself where its app starts.
        let has_a_page = repository
            .position(&path::child(folder, "index.html"))
            .is_some_and(|page| !repository.file(page).imports.is_empty());
        let is_usual = |&file: &usize| {
            let within = repository.path(file)[folder.len()..].trim_start_matches('/');
            usual.matches(within) && !(has_a_page && within.starts_with("src/app."))
        };
        for file in repository.under(folder).filter(is_usual) {
            entries.add_by_convention(file, "has the usual name of an entry point");
        }
    };
    for package in repository.facts.packages.packages.iter().filter(|package| !package.owns_no_files) {
        let is_a_private_library = package.private
            && repository
                .under(package.folder())
                .any(|file| is_shared[file] && repository.home_of(repository.path(file)) == package.folder());
        let offered = offered(repository, package, is_a_private_library);
        let has_main = |(_, field): &(usize, &str)| *field != "bin";
        if !offered.iter().any(has_main) && !is_a_private_library {
            add_usual(package.folder(), entries);
        }
        add_unmapped_wildcards(repository, package, entries);
        add_modules_of_a_build_folder(repository, package, entries);
        // A linter or a compiler finds each file of a shared config by its name.
        if package.name.as_deref().is_some_and(|name| name.contains("config") || name.contains("preset")) {
            for file in repository.under(package.folder()).filter(|&file| !repository.within_home(file).contains('/')) {
                entries.add_by_convention(file, "is offered by a package of configs");
            }
        }
        for (file, field) in offered {
            let reason = LoadReason::Field { field: field.to_owned(), manifest: package.manifest.to_string() };
            // All the users of a private library are in the repository.
            if package.private && is_shared[file] && field != "bin" {
                entries.add(file, reason).keeps_exports = false;
            } else {
                entries.add_for_product(file, reason);
            }
        }
    }
    if repository.facts.packages.owner("package.json").is_none() {
        add_usual("", entries);
    }
}

/// A package that is published from its build folder offers each file there by its path, unless it has `exports`.
fn add_modules_of_a_build_folder(repository: &Repository<'_>, package: &Package, entries: &mut Entries<'_>) {
    let manifest = repository.layout.manifests.in_folder(package.folder());
    let offers_all =
        manifest.is_some_and(|manifest| manifest.installed_from.is_some() && manifest.json["exports"].is_null());
    if offers_all && !package.private {
        let sources = path::child(package.folder(), "src");
        for file in repository.under(&sources).filter(|&file| !repository.is_for_tests(file)) {
            entries.add_by_convention(file, "is built into the folder that its package is published from");
        }
    }
}

/// A wildcard of `exports` that leads to no source may be built from any file of `src` that fits its subpath.
fn add_unmapped_wildcards(repository: &Repository<'_>, package: &Package, entries: &mut Entries<'_>) {
    let exports = || package.entry_points.iter().filter(|entry| entry.field == "exports");
    // A target such as `./*.js` belongs to a manifest that is copied into the output. Here it only matches stray files.
    let mapped = || exports().filter(|entry| !entry.sources.is_empty() && !entry.target.starts_with("./*"));
    let is_mapped = |key: &str| mapped().any(|entry| entry.key.as_deref() == Some(key));
    let unmapped = exports().filter_map(|entry| entry.key.as_deref()).filter(|key| !is_mapped(key));
    // What stands before the wildcard, such as `/icons/` in `./icons/*`.
    let prefixes: Vec<&str> = unmapped.filter_map(|key| Some(key.strip_prefix('.')?.split_once('*')?.0)).collect();
    if prefixes.is_empty() {
        return;
    }
    let sources = path::child(package.folder(), "src");
    for file in repository.under(&sources).filter(|&file| !repository.is_for_tests(file)) {
        let within = &repository.path(file)[sources.len()..];
        if prefixes.iter().any(|prefix| within.contains(prefix)) {
            entries.add_by_convention(file, "may be built into a subpath of `exports`");
        }
    }
}

/// Each source file, with the field that leads to it.
fn offered<'a>(repository: &Repository<'_>, package: &'a Package, skips_wildcards: bool) -> Vec<(usize, &'a str)> {
    let mut found = Vec::new();
    for entry in package.entry_points.iter().filter(|entry| !(skips_wildcards && entry.target.contains('*'))) {
        let mut sources: Vec<&str> = entry.source.iter().chain(&entry.sources).map(String::as_str).collect();
        let is_main = entry.field != "bin" && entry.key.as_deref().is_none_or(|key| key == ".");
        if sources.is_empty() && is_main {
            let manifest = repository.layout.manifests.in_folder(package.folder());
            sources.extend(manifest.and_then(|manifest| repository.layout.conventional_entry(manifest)));
        }
        let mut files: Vec<usize> = sources.into_iter().filter_map(|source| repository.position(source)).collect();
        // A bundler may put the output anywhere, so the source is sought by the subpath or the command too.
        if let Some(key) =
            entry.key.as_deref().filter(|key| files.is_empty() && !key.contains('*') && !key.ends_with(".json"))
        {
            let places = [path::file_name(key), path::file_name(crate::project::module_path(&entry.target))];
            let globs = places.map(|name| format!("{}/**/{}{{.*,/index.*}}", escape(package.folder()), escape(name)));
            let globs = Globs::new(
                globs.iter().filter(|glob| !glob.contains("/index{")).map(|glob| glob.trim_start_matches('/')),
            );
            files.extend(repository.under(package.folder()).filter(|&file| globs.matches(repository.path(file))));
        }
        found.extend(files.into_iter().map(|file| (file, entry.field.as_str())));
    }
    found
}
