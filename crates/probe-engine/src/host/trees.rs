//! Searches of unlisted folders, such as installed packages. The trace holds one digest for a whole folder.

use std::collections::BTreeSet;

use probe_cache::FactPacks;
use probe_sdk::host::{FindInFile, Host, SearchedTree, SharedSource};
use probe_sdk::{Digest, Select, path};
use probe_source::Disk;
use rayon::prelude::*;

use super::ProbeHost;
use crate::{CacheMode, lock};

/// `family` identifies the search in the cache.
pub(super) fn search(host: &ProbeHost, family: Digest, selects: &[Select], find: &FindInFile<'_>) -> Vec<SearchedTree> {
    let stores = &host.run.stores;
    let packs = stores.cache.as_ref().map(|cache| FactPacks::open(cache, family));
    let cached = |digest: Digest| -> Option<Vec<String>> {
        let packs = packs.as_ref().filter(|_| stores.cache_mode == CacheMode::Use)?;
        serde_json::from_slice(packs.get(digest)?).ok()
    };
    let search_one = |select: &Select| {
        let digest = host.unlisted_tree_digest(select);
        if let Some(found) = cached(digest) {
            return (digest, found);
        }
        let Some(disk) = host.run.inputs.snapshot.disk() else { return (digest, Vec::new()) };
        let found = find_in_tree(disk, select, find);
        // A file may have changed since the digest was taken.
        if let Some(packs) = &packs
            && disk.tree_digest(select) == digest
        {
            packs.add(digest, serde_json::to_vec(&found).expect("strings serialise"));
        }
        (digest, found)
    };
    let trees = selects.par_iter().map(search_one).collect();
    if let Some((packs, cache)) = packs.as_ref().zip(stores.cache.as_ref()) {
        packs.save(cache);
        lock(&host.tally).parts.insert(FactPacks::group_of(family));
    }
    trees
}

fn find_in_tree(disk: Disk<'_>, select: &Select, find: &FindInFile<'_>) -> Vec<String> {
    let in_file = |file: &String| match disk.read_unlisted(file) {
        Ok((bytes, digest)) => find(file, &SharedSource::new(bytes, path::extension(file), digest)),
        Err(_) => Vec::new(),
    };
    let found: BTreeSet<String> = disk.tree_files(select).par_iter().flat_map_iter(in_file).collect();
    found.into_iter().collect()
}
