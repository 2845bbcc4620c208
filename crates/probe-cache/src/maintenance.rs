//! Measuring, checking and shrinking the cache. Only files with names that it writes are touched.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

use probe_sdk::{Digest, path};
use serde::Serialize;

use crate::pack::Pack;
use crate::{Cache, Entry, RESULTS_KEPT, References, entry, object_name, usage};

/// Files that keep the cache out of git and out of backups.
pub(crate) const MARKERS: [(&str, &str); 2] =
    [(".gitignore", "*\n"), ("CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n")];

#[derive(Debug, Default, Serialize)]
pub struct Stats {
    pub bytes: u64,
    pub results: usize,
    pub units: usize,
    pub fact_packs: usize,
    pub objects: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct Verification {
    pub checked: usize,
    /// Altered, truncated, signed with another key, or lacking an object.
    pub damaged: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Removed {
    pub files: usize,
    pub bytes: u64,
}

/// The sizes of the cache's files.
#[derive(Default)]
pub(crate) struct Inventory {
    pub(crate) entries: BTreeMap<String, u64>,
    objects: BTreeMap<Digest, u64>,
    folders: Vec<String>,
}

impl Inventory {
    pub(crate) fn len(&self) -> usize {
        self.entries.len() + self.objects.len()
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.entries.values().chain(self.objects.values()).sum()
    }
}

impl Cache {
    pub fn stats(&self) -> Stats {
        let inventory = self.inventory();
        let count = |kind: &str| inventory.entries.keys().filter(|name| path::is_inside(name, kind)).count();
        let results = count("results");
        let units = count("units");
        let fact_packs = inventory.entries.keys().filter(|name| entry::is_family(path::parent(name))).count();
        Stats { bytes: inventory.bytes(), results, units, fact_packs, objects: inventory.objects.len() }
    }

    pub fn verify(&self) -> Verification {
        let inventory = self.inventory();
        let is_intact = |digest: &Digest| self.local_object(*digest).is_some();
        let is_whole = |name: &String| {
            if entry::is_family(path::parent(name)) {
                return Pack::open(&self.folder.join(name), name, self.seal).is_some_and(|pack| pack.is_intact());
            }
            let has_objects =
                |entry: Entry| entry.references.objects.iter().all(|own| inventory.objects.contains_key(own));
            self.get_local(name).is_some_and(has_objects)
        };
        let objects = inventory.objects.keys().filter(|digest| !is_intact(digest)).map(|digest| object_name(*digest));
        let damaged = inventory.entries.keys().filter(|name| !is_whole(name)).cloned().chain(objects).collect();
        Verification { checked: inventory.entries.len() + inventory.objects.len(), damaged }
    }

    /// Removes what is damaged, and then the least recently used entries until at most `max_bytes` remain.
    pub fn collect_garbage(&self, max_bytes: u64) -> Removed {
        let mut removed = Removed::default();
        // A damaged object leaves the entries that need it damaged, hence the second pass.
        for _ in 0..2 {
            self.verify().damaged.iter().for_each(|name| self.remove(name, &mut removed));
        }
        let evicted = self.evict(max_bytes);
        self.save_usage();
        Removed { files: removed.files + evicted.files, bytes: removed.bytes + evicted.bytes }
    }

    pub fn clear(&self) -> Removed {
        let inventory = self.inventory();
        let mut removed = Removed::default();
        for name in inventory.entries.into_keys().chain(inventory.objects.into_keys().map(object_name)) {
            self.remove(&name, &mut removed);
        }
        self.writer.sweep(Duration::ZERO);
        for name in MARKERS.map(|(name, _)| name).into_iter().chain([usage::FILE]) {
            let _ = fs::remove_file(self.folder.join(name));
        }
        // Only empty folders go.
        for folder in inventory.folders.iter().rev().map(String::as_str).chain(["tmp", ""]) {
            let _ = fs::remove_dir(self.folder.join(folder));
        }
        removed
    }

    /// Keeps the most recently used results of one probe, and drops the rest. Probes may share an object, so those
    /// go only with the next eviction.
    pub fn trim_results(&self, group: &str) {
        for name in self.names(group).iter().skip(RESULTS_KEPT) {
            self.remove(name, &mut Removed::default());
        }
    }

    /// The objects, stored or not, that the `count` most recently used results of each probe refer to.
    pub fn objects_of_recent_results(&self, count: usize) -> BTreeSet<Digest> {
        let mut objects = BTreeSet::new();
        for probe in fs::read_dir(self.folder.join("results")).into_iter().flatten().flatten() {
            for name in self.names(&path::child("results", &probe.file_name().to_string_lossy())).iter().take(count) {
                let references = References::claimed_by(&self.folder.join(name));
                objects.extend(references.objects.into_iter().chain(references.local_objects));
            }
        }
        objects
    }

    /// Never evicts what this run used, so a cap that is too small costs space and not speed.
    pub(crate) fn evict(&self, max_bytes: u64) -> Removed {
        let mut inventory = self.inventory();
        let mut removed = Removed::default();
        let mut entries: Vec<(String, u64)> = std::mem::take(&mut inventory.entries).into_iter().collect();
        let usage = self.usage();
        // Among entries of one age, results come first: they alone make a run a hit.
        entries.sort_by_key(|(name, _)| (std::cmp::Reverse(usage.last_use(name)), !name.starts_with("results/")));
        let in_use = entries.iter().take_while(|(name, _)| usage.is_in_use(name)).count();
        drop(usage);

        let mut unneeded = std::mem::take(&mut inventory.objects);
        let mut total = 0;
        let mut is_full = false;
        for (position, (name, size)) in entries.into_iter().enumerate() {
            let objects = References::claimed_by(&self.folder.join(&name)).objects;
            let cost = size + objects.iter().filter_map(|digest| unneeded.get(digest)).sum::<u64>();
            is_full |= position >= in_use && total + cost > max_bytes;
            if is_full {
                self.remove(&name, &mut removed);
            } else {
                total += cost;
                for digest in &objects {
                    unneeded.remove(digest);
                }
                inventory.entries.insert(name, size);
            }
        }
        unneeded.into_keys().for_each(|digest| self.remove(&object_name(digest), &mut removed));
        self.usage().recount(inventory.entries.keys().map(String::as_str), total);
        removed
    }

    pub(crate) fn remove(&self, name: &str, removed: &mut Removed) {
        let file = self.folder.join(name);
        let size = file.symlink_metadata().map_or(0, |metadata| metadata.len());
        if fs::remove_file(file).is_ok() {
            self.usage().forget(name, size);
            removed.files += 1;
            removed.bytes += size;
        }
    }

    /// It follows no link, so nothing outside the folder can be taken for the cache's.
    pub(crate) fn inventory(&self) -> Inventory {
        let mut inventory = Inventory::default();
        let mut pending = vec![String::new()];
        while let Some(folder) = pending.pop() {
            for file in fs::read_dir(self.folder.join(&folder)).into_iter().flatten().flatten() {
                let Ok(metadata) = file.metadata() else { continue };
                let name = path::child(&folder, &file.file_name().to_string_lossy());
                let is_ours = ["results", "units", "facts", "objects"].iter().any(|kind| path::is_inside(&name, kind));
                if metadata.is_dir() && is_ours && name.matches('/').count() < 2 {
                    inventory.folders.push(name.clone());
                    pending.push(name);
                } else if metadata.is_file() && entry::is_entry_name(&name) {
                    inventory.entries.insert(name, metadata.len());
                } else if let Some(digest) = name.strip_prefix("objects/").and_then(Digest::from_hex) {
                    inventory.objects.insert(digest, metadata.len());
                }
            }
        }
        inventory
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Seal;

    fn name(key: &str) -> String {
        format!("results/probe/{}", Digest::of(key))
    }

    fn store(cache: &Cache, key: &str) {
        // A thousand bytes that do not compress.
        let bytes: Vec<u8> = (0..32).flat_map(|part| *Digest::of(format!("{key} {part}")).as_bytes()).collect();
        cache.put_object(Digest::of(&bytes), &bytes);
        let references = References { objects: vec![Digest::of(&bytes)], ..References::default() };
        cache.put(&name(key), &Entry::new(references, Vec::new()));
    }

    #[test]
    fn eviction_goes_by_last_use_and_spares_the_current_run() {
        let folder = tempfile::tempdir().unwrap();
        let run = |max_bytes, work: &dyn Fn(&Cache)| {
            let cache = Cache::open(folder.path(), Seal::default(), None);
            work(&cache);
            assert!(cache.finish(max_bytes).is_none());
            (cache.names("results/probe"), cache.stats().objects)
        };
        for key in ["a", "b", "c"] {
            run(u64::MAX, &|cache| store(cache, key));
        }
        run(u64::MAX, &|cache| cache.mark_used(&name("a"), &cache.get_local(&name("a")).unwrap()));
        assert_eq!(run(2500, &|cache| store(cache, "d")), (vec![name("d"), name("a")], 2));
        assert_eq!(run(0, &|cache| store(cache, "e")), (vec![name("e")], 1));
    }

    #[test]
    fn a_probe_keeps_a_bounded_number_of_results() {
        let folder = tempfile::tempdir().unwrap();
        for key in 0..RESULTS_KEPT + 3 {
            let cache = Cache::open(folder.path(), Seal::default(), None);
            store(&cache, &format!("{key},"));
            cache.trim_results("results/probe");
            cache.finish(u64::MAX);
        }
        let cache = Cache::open(folder.path(), Seal::default(), None);
        cache.evict(u64::MAX);
        assert_eq!((cache.stats().results, cache.stats().objects), (RESULTS_KEPT, RESULTS_KEPT));
        assert!(cache.get_local(&name("2,")).is_none() && cache.get_local(&name("3,")).is_some());
    }
}
