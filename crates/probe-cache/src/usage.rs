//! When each entry was last used, on a clock that counts runs.
//!
//! File times cannot serve: restoring a cache in CI resets them all. This file is only a hint. An
//! entry that it lacks, after a merge or a race between runs, counts as just used.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Entry, Seal, entry};

pub(crate) const FILE: &str = "usage";
/// Merging folders adds bytes that the running total misses, so it is checked every so many runs.
const RECOUNT_EVERY: u64 = 32;

#[derive(Default)]
pub(crate) struct Usage {
    stored: Stored,
    used_now: BTreeSet<String>,
    has_grown: bool,
    has_changed: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    clock: u64,
    bytes: u64,
    /// The clock when the cache was last pruned.
    pruned_at: u64,
    last_use: BTreeMap<String, u64>,
}

/// The packs of one family are used and evicted together.
fn tracked_as(name: &str) -> &str {
    match name.rsplit_once('/') {
        Some((family, _)) if entry::is_family(family) => family,
        _ => name,
    }
}

impl Usage {
    pub(crate) fn read(folder: &Path) -> Self {
        let entry = std::fs::read(folder.join(FILE)).ok().and_then(|bytes| Seal::default().open(FILE, &bytes));
        let stored = entry.and_then(|entry| postcard::from_bytes(entry.payload()).ok()).unwrap_or_default();
        Self { stored, ..Self::default() }
    }

    pub(crate) fn last_use(&self, name: &str) -> u64 {
        let name = tracked_as(name);
        let stored = self.stored.last_use.get(name).copied().unwrap_or(self.stored.clock);
        if self.is_in_use(name) { self.stored.clock + 1 } else { stored }
    }

    pub(crate) fn is_in_use(&self, name: &str) -> bool {
        self.used_now.contains(tracked_as(name))
    }

    pub(crate) fn is_used_since_pruning(&self, name: &str) -> bool {
        // Nothing at all may have run since.
        self.last_use(name) > self.stored.pruned_at || self.stored.clock <= self.stored.pruned_at
    }

    pub(crate) fn note_pruning(&mut self) {
        // Saving advances the clock once more.
        self.stored.pruned_at = self.stored.clock + 1;
        self.has_changed = true;
    }

    pub(crate) fn mark(&mut self, name: &str) {
        self.has_changed |= self.stored.last_use.get(name) != Some(&self.stored.clock);
        self.used_now.insert(name.to_owned());
    }

    pub(crate) fn grow(&mut self, bytes: u64) {
        self.stored.bytes += bytes;
        self.has_grown = true;
        self.has_changed = true;
    }

    pub(crate) fn forget(&mut self, name: &str, bytes: u64) {
        self.stored.bytes = self.stored.bytes.saturating_sub(bytes);
        self.stored.last_use.remove(name);
        self.used_now.remove(name);
        self.has_changed = true;
    }

    pub(crate) fn may_exceed(&self, max_bytes: u64) -> bool {
        self.has_grown && (self.stored.bytes > max_bytes || self.stored.clock.is_multiple_of(RECOUNT_EVERY))
    }

    /// Adopts the result of looking at the whole folder.
    pub(crate) fn recount<'a>(&mut self, names: impl Iterator<Item = &'a str>, bytes: u64) {
        self.stored.last_use = names.map(|name| (tracked_as(name).to_owned(), self.last_use(name))).collect();
        self.stored.bytes = bytes;
        self.has_changed = true;
    }

    /// Advances the clock, and returns the file's new bytes. A run that uses only what the one
    /// before it used writes nothing.
    pub(crate) fn take_changed(&mut self) -> Option<Vec<u8>> {
        let used = std::mem::take(&mut self.used_now);
        std::mem::take(&mut self.has_changed).then(|| {
            self.stored.clock += 1;
            self.stored.last_use.extend(used.into_iter().map(|name| (name, self.stored.clock)));
            let payload = postcard::to_stdvec(&self.stored).expect("usage serialises");
            Seal::default().close(FILE, &Entry::plain(payload))
        })
    }
}
