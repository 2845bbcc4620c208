//! The ways in which a file in use loads another without importing it.

use probe_sdk::path;

use crate::project::module_path;
use crate::unused_code::mentions::{InSources, Targets};
use crate::unused_code::reach::{Link, Reach};
use crate::unused_code::repository::Repository;

/// A bundler picks one of the files that differ only in such a tag.
const PLATFORMS: [&str; 6] = [".android", ".ios", ".macos", ".native", ".web", ".windows"];

pub(crate) fn add(repository: &Repository<'_>, sources: &InSources, reach: &mut Reach<'_>) {
    let mut link = |from: Vec<usize>, reason: &'static str, targets: Vec<usize>| {
        if !targets.is_empty() {
            reach.link(from, Link { reason, targets, is_guess: false });
        }
    };
    for file in 0..repository.len() {
        link(
            vec![file],
            "is named by a string in",
            Targets::from(repository, repository.path(file)).of_source(sources.of(file)),
        );
        link(vec![file], "is a variant of", variants(repository, file));
        link(vec![file], "is a handler beside the stack", handlers_beside(repository, file));
    }
    let positions =
        |paths: &[String]| -> Vec<usize> { paths.iter().filter_map(|path| repository.position(path)).collect() };
    // One with a caveat is a loader whose rules are not known, which counts as a computed import.
    for influence in
        repository.facts.influences.influences.iter().filter(|influence| influence.loads && influence.caveat.is_none())
    {
        let in_folders = influence.folders.iter().flat_map(|folder| repository.under(path::unshown(folder)));
        let targets = positions(&influence.files).into_iter().chain(in_folders).collect();
        link(positions(&influence.dependents), "may be loaded by", targets);
    }
}

/// Its declarations or its implementation, and the same module for other platforms.
fn variants(repository: &Repository<'_>, file: usize) -> Vec<usize> {
    let stem = module_path(repository.path(file));
    let plain = PLATFORMS.iter().find_map(|tag| stem.strip_suffix(tag)).unwrap_or(stem);
    let tags = if plain == stem { &[][..] } else { &PLATFORMS };
    let stems = tags.iter().chain(&[""]).map(|tag| format!("{plain}{tag}"));
    let found = stems.flat_map(|stem| {
        let named = repository.named(path::file_name(&stem));
        // The files of one name are sorted by path, so those of one stem stand together.
        let rest = &named[named.partition_point(|&other| repository.path(other) < stem.as_str())..];
        rest.iter()
            .copied()
            .take_while(|&other| repository.path(other).starts_with(&stem))
            .filter(|&other| module_path(repository.path(other)) == stem)
            .collect::<Vec<_>>()
    });
    found.filter(|&other| other != file).collect()
}

/// The AWS CDK takes a function's code from `STACK.ID.ts` if it is given none.
fn handlers_beside(repository: &Repository<'_>, file: usize) -> Vec<usize> {
    if !repository.file(file).imports.iter().any(|edge| edge.specifier.contains("aws-cdk")) {
        return Vec::new();
    }
    let path = repository.path(file);
    let folder = path::parent(repository.path(file));
    let start = format!("{}.", module_path(path));
    repository.under(folder).filter(|&other| other != file && repository.path(other).starts_with(&start)).collect()
}
