//! Shrinks the cache to what the next run will need, for a CI job that saves it.

use std::collections::BTreeMap;

use probe_sdk::{Digest, path};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::{Cache, Entry, FactPacks, Removed, entry};

/// A job may have probed its own commit and the base of that.
const RESULTS_NEEDED: usize = 2;

impl Cache {
    /// Notes which values of a family the latest run has needed. It is for keys that no file's content tells.
    pub fn note_needed(&self, family: Digest, keys: &[Digest]) {
        let bytes: Vec<u8> = keys.iter().flat_map(|key| *key.as_bytes()).collect();
        self.put(&needed_name(&FactPacks::group_of(family)), &Entry::plain(bytes));
    }

    /// Keeps the latest results of each probe, the units of its latest run, and the facts with the keys `of_files`.
    pub fn prune(&self, of_files: impl IntoIterator<Item = Digest>) -> Removed {
        let of_files = FxHashSet::from_iter(of_files);
        let before = self.inventory();
        let mut groups = BTreeMap::<&str, Vec<&str>>::new();
        for name in before.entries.keys() {
            groups.entry(path::parent(name)).or_default().push(name);
        }
        groups.remove(NEEDED_GROUP);
        groups.par_iter().for_each(|(group, names)| {
            let mut names = names.clone();
            let usage = self.usage();
            names.sort_by_key(|name| std::cmp::Reverse(usage.last_use(name)));
            let is_of_latest_run = |name: &&&str| usage.last_use(name) == usage.last_use(names[0]);
            let kept = match group.split('/').next() {
                Some("results") => RESULTS_NEEDED,
                Some("units") => names.iter().take_while(is_of_latest_run).count(),
                _ if usage.is_used_since_pruning(group) => names.len(),
                _ => 0,
            };
            drop(usage);
            for name in names.iter().skip(kept) {
                self.remove(name, &mut Removed::default());
            }
            if entry::is_family(group) {
                self.prune_family(group, kept > 0, &of_files);
            }
        });
        self.evict(u64::MAX);
        self.usage().note_pruning();
        self.save_usage();

        let after = self.inventory();
        Removed { files: before.len().saturating_sub(after.len()), bytes: before.bytes().saturating_sub(after.bytes()) }
    }

    fn prune_family(&self, group: &str, is_in_use: bool, of_files: &FxHashSet<Digest>) {
        if !is_in_use {
            return self.remove(&needed_name(group), &mut Removed::default());
        }
        let keys = |entry: Entry| entry.payload().as_chunks().0.iter().copied().map(Digest::from_bytes).collect();
        let noted: Option<FxHashSet<Digest>> = self.get_local(&needed_name(group)).map(keys);
        let needed = noted.as_ref().unwrap_or(of_files);
        let packs = FactPacks::open_group(self, group.to_owned());
        if packs.has_many_beside(needed) {
            packs.retain(self, needed);
        }
    }
}

const NEEDED_GROUP: &str = "facts/needed";

fn needed_name(family: &str) -> String {
    path::child(NEEDED_GROUP, path::file_name(family))
}
