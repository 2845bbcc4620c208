//! Lists what git would: the files that are tracked, or untracked and not ignored.

use probe_sdk::{BlindSpotKind, path};
use rayon::prelude::*;

use super::WorkTree;
use crate::disk::{Checkout, Kind, Pruned};
use crate::snapshot::Listing;
use crate::{Hidden, environments};

enum Found<'a> {
    File(String),
    Link(String),
    /// A folder still to walk, with the tracked paths below it.
    Unwalked(String, &'a [&'a [u8]]),
    Walked(String, Vec<Found<'a>>),
    Pruned(String, Kind),
    Repository(String),
    Environment(String),
    Hidden(Box<Hidden>),
}

pub(super) fn list(disk: &WorkTree) -> (Listing, Pruned) {
    let tracked = disk.ignores.tracked();
    let mut listing = Listing::default();
    let mut pruned = Pruned::default();
    listing.files.reserve(tracked.len());
    let mut pending = vec![walk(disk, "", &tracked).into_iter()];
    while let Some(folder) = pending.last_mut() {
        match folder.next() {
            None => drop(pending.pop()),
            Some(Found::File(path)) => listing.files.push(path),
            Some(Found::Link(path)) => listing.links.extend(disk.link_target(&path).map(|target| (path, target))),
            Some(Found::Walked(path, found)) => {
                listing.folders.push(path);
                pending.push(found.into_iter());
            }
            Some(Found::Pruned(path, Kind::File)) => pruned.files.push(path),
            Some(Found::Pruned(path, Kind::Folder)) => pruned.folders.push(path),
            Some(Found::Repository(path)) => {
                listing.hidden.push(Hidden::submodule(path.clone()));
                pruned.repositories.push(path);
            }
            Some(Found::Environment(path)) => pruned.environments.push(path),
            Some(Found::Hidden(hidden)) => listing.hidden.push(*hidden),
            Some(Found::Pruned(_, Kind::Link) | Found::Unwalked(..)) => {}
        }
    }
    (listing, pruned)
}

/// What is in `folder`, in the order of the paths.
fn walk<'a>(disk: &WorkTree, folder: &str, tracked: &'a [&'a [u8]]) -> Vec<Found<'a>> {
    let entries = match disk.entries(folder) {
        Ok(entries) => entries,
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Vec::new(),
        Err(error) => {
            let cause = format!("the folder cannot be read: {}", error.kind());
            return vec![Found::Hidden(Box::new(Hidden::folder(folder.to_owned(), BlindSpotKind::Unreadable, cause)))];
        }
    };
    if !folder.is_empty()
        && tracked.is_empty()
        && disk.ignores.is_in_git()
        && entries.iter().any(|(name, _)| name == b".git")
        && crate::git::is_repository(&disk.root.join(folder))
    {
        return vec![Found::Repository(folder.to_owned())];
    }
    let is_environment = entries.iter().any(|(name, _)| environments::may_mark(name)) && disk.is_environment(folder);
    if is_environment {
        let names: Vec<&str> = entries.iter().map(|(name, _)| str::from_utf8(name).unwrap_or_default()).collect();
        if environments::fills(folder, names.into_iter()) {
            return vec![Found::Environment(folder.to_owned())];
        }
    }

    // The tracked paths all start with the folder, so comparisons can skip that part.
    let skip = if folder.is_empty() { 0 } else { folder.len() + 1 };
    let mut found = Vec::new();
    for (raw_name, kind) in entries.iter() {
        let name = String::from_utf8_lossy(raw_name);
        let path = path::child(folder, &name);
        if disk.is_never_listed(&path, &name) {
            continue;
        }
        let from_name = &tracked[tracked.partition_point(|path| &path[skip..] < raw_name)..];
        let is_tracked = from_name.first().is_some_and(|path| &path[skip..] == raw_name);
        if !is_tracked && kind == Kind::File && is_left_by_a_killed_write(&name) {
            continue;
        }
        let below = if kind == Kind::Folder { below(from_name, skip, raw_name) } else { &[] };
        if is_environment && !is_tracked && below.is_empty() && environments::owns(&name) {
            found.push(Found::Environment(path));
            continue;
        }
        let is_pruned = disk.scope.exclude.matches(&path)
            || (!is_tracked && below.is_empty() && disk.ignores.is_ignored(&path, kind == Kind::Folder));
        found.push(match kind {
            _ if is_pruned => Found::Pruned(path, kind),
            _ if name.as_bytes() != raw_name => Found::Hidden(Box::new(Hidden::not_utf8(path, kind == Kind::Folder))),
            Kind::File => Found::File(path),
            Kind::Link => Found::Link(path),
            // A tracked folder that is empty is a submodule that was never checked out.
            Kind::Folder if is_tracked && disk.entries(&path).is_ok_and(|inner| inner.iter().next().is_none()) => {
                Found::Repository(path)
            }
            Kind::Folder => Found::Unwalked(path, below),
        });
    }

    let descend = |entry: &mut Found<'a>| {
        if let Found::Unwalked(path, tracked) = entry {
            let found = walk(disk, path, tracked);
            *entry = Found::Walked(std::mem::take(path), found);
        }
    };
    let mut folders: Vec<_> = found.iter_mut().filter(|entry| matches!(entry, Found::Unwalked(..))).collect();
    match &mut folders[..] {
        [] => {}
        [only] => descend(only),
        _ => folders.into_par_iter().for_each(descend),
    }
    found
}

/// Whether it has the name of the temporary file that probe writes before it replaces one of the user's.
fn is_left_by_a_killed_write(name: &str) -> bool {
    name.strip_prefix(probe_os::PARTIAL_PREFIX)
        .is_some_and(|rest| rest.len() == 6 && rest.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// Those of the sorted `paths` that continue, after `skip` bytes, with `name` and a slash.
fn below<'a>(paths: &'a [&'a [u8]], skip: usize, name: &[u8]) -> &'a [&'a [u8]] {
    let next_byte = |path: &[u8]| path[skip..].strip_prefix(name).map(|rest| rest.first().copied().unwrap_or(0));
    let start = paths.partition_point(|path| next_byte(path).is_some_and(|byte| byte < b'/'));
    let end = paths.partition_point(|path| next_byte(path).is_some_and(|byte| byte <= b'/'));
    &paths[start..end]
}
