//! The ways in which a file loads another without importing it.

use probe_sdk::facts::{Link, LoadReason};
use probe_sdk::path;

use super::repository::Repository;
use crate::project::module_path;

/// A bundler picks one of the files that differ only in such a tag.
const PLATFORMS: [&str; 6] = [".android", ".ios", ".macos", ".native", ".web", ".windows"];

/// `named` are the files that its strings name, and `offering` those that have a name which it uses without an import.
pub(super) fn of(repository: &Repository<'_>, file: usize, named: Vec<usize>, offering: Vec<usize>) -> Vec<Link> {
    let mut links = Vec::new();
    if !named.is_empty() {
        links.push(Link { reason: LoadReason::NamedByString, files: repository.paths(named) });
    }
    for (words, mut files) in [
        ("is a variant of", variants(repository, file)),
        ("is a handler beside the stack", handlers_beside(repository, file)),
        ("has a name that is used without an import in", offering),
    ] {
        files.retain(|&other| other != file);
        if !files.is_empty() {
            links.push(Link { reason: LoadReason::Convention(words.to_owned()), files: repository.paths(files) });
        }
    }
    links
}

/// Its declarations or its implementation, and the same module for other platforms.
fn variants(repository: &Repository<'_>, file: usize) -> Vec<usize> {
    let stem = module_path(repository.path(file));
    let Some(plain) = PLATFORMS.iter().find_map(|tag| stem.strip_suffix(tag)) else {
        return repository.with_stem(stem).collect();
    };
    let mut variants = Vec::new();
    for tag in PLATFORMS.into_iter().chain([""]) {
        variants.extend(repository.with_stem(&format!("{plain}{tag}")));
    }
    variants
}

/// The AWS CDK takes a function's code from `STACK.ID.ts` if it is given none.
fn handlers_beside(repository: &Repository<'_>, file: usize) -> Vec<usize> {
    if !repository.file(file).imports.iter().any(|edge| edge.specifier.contains("aws-cdk")) {
        return Vec::new();
    }
    let stack = repository.path(file);
    let start = format!("{}.", module_path(stack));
    repository.under(path::parent(stack)).filter(|&other| repository.path(other).starts_with(&start)).collect()
}
