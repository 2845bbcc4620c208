//! Many small values, one for each file, kept in a few large entries.
//!
//! A run adds one pack with what it computed. When there are too many, they are merged.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use probe_sdk::Digest;
use rustc_hash::FxHashMap;

use crate::{Cache, Entry, Removed};

const MOST_PACKS: usize = 8;
/// A merge keeps at least this many values that the run did not use, for other branches.
const SPARE_VALUES: usize = 20_000;

pub struct FactPacks<'a> {
    cache: &'a Cache,
    group: String,
    spare_values: usize,
    packs: Vec<(String, Option<Entry>)>,
    index: FxHashMap<Digest, Slot>,
    added: Mutex<Vec<(Digest, Vec<u8>)>>,
}

struct Slot {
    pack: usize,
    range: Range<usize>,
    is_used: AtomicBool,
}

impl<'a> FactPacks<'a> {
    /// Loads the packs of one `family`: one extractor, in one version, with one set of options.
    pub fn open(cache: &'a Cache, family: Digest) -> Self {
        let group = format!("facts/{family}");
        let load = |name: String| {
            let entry = cache.get_local(&name);
            (name, entry)
        };
        let packs: Vec<_> = cache.names(&group).into_iter().map(load).collect();
        let mut index = FxHashMap::default();
        for (pack, (_, entry)) in packs.iter().enumerate() {
            for (key, range) in records(entry.as_ref().map_or(&[], Entry::payload)) {
                index.entry(key).or_insert(Slot { pack, range, is_used: AtomicBool::new(false) });
            }
        }
        Self { cache, group, spare_values: SPARE_VALUES, packs, index, added: Mutex::default() }
    }

    /// Sets how many unused values a merge keeps at least.
    pub fn sparing(self, spare_values: usize) -> Self {
        Self { spare_values, ..self }
    }

    pub fn get(&self, key: Digest) -> Option<&[u8]> {
        let slot = self.index.get(&key)?;
        slot.is_used.store(true, Ordering::Relaxed);
        Some(self.value(slot))
    }

    pub fn add(&self, key: Digest, value: Vec<u8>) {
        self.added.lock().unwrap_or_else(PoisonError::into_inner).push((key, value));
    }

    /// Stores what was added. An added value replaces a stored one.
    pub fn save(&self) {
        let added = std::mem::take(&mut *self.added.lock().unwrap_or_else(PoisonError::into_inner));
        let is_stored = |key, value: &[u8]| self.index.get(key).is_some_and(|slot| self.value(slot) == value);
        let new = added.iter().filter(|(key, value)| !is_stored(key, value));
        let mut values: Vec<(Digest, &[u8])> = new.map(|(key, value)| (*key, &value[..])).collect();

        let merges = self.packs.len() >= MOST_PACKS
            || self.packs.iter().any(|(_, entry)| entry.is_none())
            || values.iter().any(|(key, _)| self.index.contains_key(key));
        if merges {
            let mut slots: Vec<_> = self.index.iter().collect();
            slots.sort_by_key(|(key, slot)| (!slot.is_used.load(Ordering::Relaxed), slot.pack, **key));
            let used = slots.partition_point(|(_, slot)| slot.is_used.load(Ordering::Relaxed));
            slots.truncate(used + self.spare_values.max(used));
            values.extend(slots.into_iter().map(|(key, slot)| (*key, self.value(slot))));
        }
        for (name, entry) in &self.packs {
            match entry {
                Some(entry) if !merges => self.cache.mark_used(name, entry),
                _ => self.cache.remove(name, &mut Removed::default()),
            }
        }
        values.sort_by_key(|(key, _)| *key);
        values.dedup_by_key(|(key, _)| *key);
        if !values.is_empty() {
            let mut payload = Vec::with_capacity(values.iter().map(|(_, value)| value.len() + 36).sum());
            for (key, value) in values {
                payload.extend_from_slice(key.as_bytes());
                payload.extend_from_slice(&(value.len() as u32).to_le_bytes());
                payload.extend_from_slice(value);
            }
            let name = format!("{}/{}", self.group, Digest::of(&payload));
            self.cache.put(&name, &Entry::new(Vec::new(), Vec::new(), payload));
        }
    }

    fn value(&self, slot: &Slot) -> &[u8] {
        self.packs[slot.pack].1.as_ref().map_or(&[], |entry| &entry.payload()[slot.range.clone()])
    }
}

/// A pack is a run of records: a key, the value's length, and the value.
fn records(payload: &[u8]) -> impl Iterator<Item = (Digest, Range<usize>)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let (key, rest) = payload[offset..].split_first_chunk::<32>()?;
        let start = offset + 36;
        offset = Some(start + u32::from_le_bytes(*rest.first_chunk()?) as usize).filter(|&end| end <= payload.len())?;
        Some((Digest::from_bytes(*key), start..offset))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Seal;

    #[test]
    fn packs_stay_few_and_lose_nothing_when_merged() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path(), Seal::default(), None);
        let family = Digest::of("family");
        for (key, value) in (0..30).map(|number| (number, number)).chain([(3, 99)]) {
            let packs = FactPacks::open(&cache, family);
            packs.add(Digest::of([key]), vec![value]);
            packs.save();
            assert!(cache.stats().fact_packs <= MOST_PACKS);
        }
        let packs = FactPacks::open(&cache, family);
        for key in 0..30 {
            assert_eq!(packs.get(Digest::of([key])), Some(&[if key == 3 { 99 } else { key }][..]));
        }
    }
}
