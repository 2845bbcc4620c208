//! The files that their own name, folder or first line shows to be loaded by a tool or run by a person.

use probe_sdk::path;

use super::Entries;
use super::mentions::InSources;
use super::repository::Repository;
use crate::frameworks;
use crate::project::roles;
use crate::syntax::is_source;

const SCRIPT_FOLDERS: [&str; 12] = [
    "bench",
    "benchmark",
    "benchmarks",
    "bin",
    "build",
    "ci",
    "perf",
    "script",
    "scripts",
    "tasks",
    "tooling",
    "tools",
];

pub(super) fn add(repository: &Repository<'_>, sources: &InSources, entries: &mut Entries<'_>) {
    let tool_files = frameworks::every(|framework| framework.tool_files);
    let story_tags = frameworks::every(|framework| framework.story_tags);
    for file in 0..repository.len() {
        let path = repository.path(file);
        let traits = sources.of(file);
        let within = repository.within_home(file);
        let name = path::file_name(path);
        let is_in = |names: &[&str]| path::parent(within).split('/').any(|folder| names.contains(&folder));
        let reason = if !is_source(path) {
            "is a page, a document or a stylesheet"
        } else if roles::is_tool_config(path) || tool_files.iter().any(|start| name.to_lowercase().starts_with(start)) {
            "is named like a tool's config"
        } else if within == name && is_named_after_a_dependency(repository, path) {
            "is named after a tool that its package depends on"
        } else if story_tags.iter().any(|tag| name.contains(tag)) {
            "is a story"
        } else if roles::is_sample(path) {
            entries.add_by_convention(file, "is a fixture or a template").is_for_tests = true;
            continue;
        } else if roles::is_named_as_test(path)
            || roles::is_in_test_folder(path)
            || is_in(&["__mocks__", "cypress"])
            || name.contains(".bench.")
        {
            "is among the tests"
        } else if within.split('/').any(|folder| folder.starts_with('.')) {
            "is in the folder of a tool"
        } else if traits.linkage.is_command || (traits.linkage.has_program_statements && is_in(&SCRIPT_FOLDERS)) {
            "is a script to run by hand"
        } else if traits.declares_globals()
            || (repository.file(file).only_declares && !traits.linkage.has_export_statement)
        {
            "has global declarations"
        } else if is_in(&["migrations", "seeders", "seeds"]) {
            "is a migration or a seed"
        } else if ["public/", "static/", "wwwroot/"].iter().any(|start| within.starts_with(start)) {
            "is served as it is"
        } else if matches!(
            within.split_once('/'),
            Some(("demo" | "demos" | "docs" | "example" | "examples" | "playground" | "samples", _))
        ) {
            "is an example"
        } else {
            continue;
        };
        entries.add_by_convention(file, reason);
    }
}

/// As `content-collections.ts` is after `@content-collections/core`.
fn is_named_after_a_dependency(repository: &Repository<'_>, file: &str) -> bool {
    let packages = &repository.facts.packages;
    let stem = roles::without_extension(path::file_name(file));
    let mut dependencies = packages.around(file).flat_map(|package| &packages.packages[package].dependencies);
    dependencies.any(|dependency| dependency.name.trim_start_matches('@').split('/').next() == Some(stem))
}
