//! Many small values of one family, one for each file, kept in a few packs.
//!
//! A run adds one pack with what it computed. When there are too many, the small ones are merged.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use probe_sdk::Digest;
use rustc_hash::FxHashSet;

use crate::pack::{self, Pack};
use crate::{Cache, Removed};

const MOST_PACKS: usize = 8;
/// A merge keeps at least this many values that the run did not use, for other branches.
const SPARE_VALUES: usize = 20_000;

pub struct FactPacks {
    group: String,
    spare_values: usize,
    /// The most recently used first.
    packs: Vec<Opened>,
    /// The packs that cannot be opened.
    damaged: Vec<String>,
    added: Mutex<Vec<(Digest, Vec<u8>)>>,
    /// Whether the packs have been replaced by a merger, which a further merge would not know of.
    is_merged: AtomicBool,
}

struct Opened {
    name: String,
    pack: Pack,
    is_used: Vec<AtomicBool>,
}

impl FactPacks {
    /// Opens the packs of one `family`: one extractor, in one version, with one set of options.
    pub fn open(cache: &Cache, family: Digest) -> Self {
        Self::open_group(cache, Self::group_of(family))
    }

    /// The name under which an entry lists the family among its parts.
    pub fn group_of(family: Digest) -> String {
        format!("facts/{family}")
    }

    pub(crate) fn open_group(cache: &Cache, group: String) -> Self {
        let mut packs = Vec::new();
        let mut damaged = Vec::new();
        for name in cache.names(&group) {
            match Pack::open(&cache.folder.join(&name), &name, cache.seal) {
                Some(pack) => {
                    let is_used = (0..pack.len()).map(|_| AtomicBool::new(false)).collect();
                    packs.push(Opened { name, pack, is_used });
                }
                None => damaged.push(name),
            }
        }
        let is_merged = AtomicBool::new(false);
        Self { group, spare_values: SPARE_VALUES, packs, damaged, added: Mutex::default(), is_merged }
    }

    /// Sets how many unused values a merge keeps at least.
    pub fn sparing(self, spare_values: usize) -> Self {
        Self { spare_values, ..self }
    }

    pub fn get(&self, key: Digest) -> Option<&[u8]> {
        let (opened, row) = self.find(key)?;
        opened.is_used[row].store(true, Ordering::Relaxed);
        opened.pack.value(row)
    }

    fn find(&self, key: Digest) -> Option<(&Opened, usize)> {
        self.packs.iter().find_map(|opened| Some((opened, opened.pack.find(key)?)))
    }

    pub fn add(&self, key: Digest, value: Vec<u8>) {
        self.added.lock().unwrap_or_else(PoisonError::into_inner).push((key, value));
    }

    /// Stores what was added. An added value replaces a stored one.
    pub fn save(&self, cache: &Cache) {
        let mut added = std::mem::take(&mut *self.added.lock().unwrap_or_else(PoisonError::into_inner));
        added.retain(|(key, value)| self.get(*key) != Some(value));
        cache.usage().mark(&self.group);
        for name in &self.damaged {
            cache.remove(name, &mut Removed::default());
        }
        if added.is_empty() {
            return;
        }

        let mut values: Vec<(Digest, &[u8])> = added.iter().map(|(key, value)| (*key, &value[..])).collect();
        let replaces_a_value = added.iter().any(|(key, _)| self.find(*key).is_some());
        let is_due = replaces_a_value || self.packs.len() >= MOST_PACKS;
        let mut merged = Vec::new();
        if is_due && !self.is_merged.swap(true, Ordering::Relaxed) {
            let total: usize = self.packs.iter().map(|opened| opened.pack.len()).sum();
            let mut spare = self.spare(total);
            // The pack of the first run is most of the family. It is written again only for a reason.
            let may_stay = |opened: &Opened| 2 * opened.pack.len() > total && spare >= total && !replaces_a_value;
            merged.extend(self.packs.iter().filter(|opened| !may_stay(opened)));
            for opened in &merged {
                for row in opened.pack.written_order() {
                    if !opened.is_used[row].load(Ordering::Relaxed) {
                        let Some(left) = spare.checked_sub(1) else { continue };
                        spare = left;
                    }
                    values.extend(opened.pack.value(row).map(|value| (opened.pack.key(row), value)));
                }
            }
        }
        self.replace(cache, &merged, values);
    }

    /// How many of the unused values to keep: all, unless there are far more of them than of the used ones.
    fn spare(&self, total: usize) -> usize {
        let flags = self.packs.iter().flat_map(|opened| &opened.is_used);
        let used = flags.filter(|flag| flag.load(Ordering::Relaxed)).count();
        let spare = self.spare_values.max(used);
        // A run that looked up only a few values cannot tell which of the others are needed.
        if used < total / 16 || total - used <= 2 * spare { total } else { spare }
    }

    /// Keeps only the values whose keys are `needed`, in one pack.
    pub(crate) fn retain(&self, cache: &Cache, needed: &FxHashSet<Digest>) {
        let mut values = Vec::new();
        for Opened { pack, .. } in self.packs.iter().rev() {
            let rows = pack.written_order().into_iter().filter(|&row| needed.contains(&pack.key(row)));
            values.extend(rows.filter_map(|row| Some((pack.key(row), pack.value(row)?))));
        }
        self.replace(cache, &Vec::from_iter(&self.packs), values);
    }

    /// Whether rewriting the packs would drop enough to be worth its time.
    pub(crate) fn has_many_beside(&self, needed: &FxHashSet<Digest>) -> bool {
        let keys = || self.packs.iter().flat_map(|Opened { pack, .. }| (0..pack.len()).map(|row| pack.key(row)));
        let kept: FxHashSet<Digest> = keys().filter(|key| needed.contains(key)).collect();
        // If none is needed, the keys are of another sort, such as those of git's blobs.
        !kept.is_empty() && (keys().count() - kept.len()) * 32 > kept.len()
    }

    /// Writes one pack in the place of the `old` ones. Of two values with one key, the first counts.
    fn replace(&self, cache: &Cache, old: &[&Opened], mut values: Vec<(Digest, &[u8])>) {
        let mut seen = FxHashSet::default();
        values.retain(|(key, _)| seen.insert(*key));
        let written = (!values.is_empty()).then(|| pack::write(&self.group, &values, cache.seal));
        if written.as_ref().is_some_and(|written| !cache.write(&written.name, &written.bytes)) {
            return;
        }
        for opened in old.iter().filter(|opened| written.as_ref().is_none_or(|new| new.name != opened.name)) {
            cache.remove(&opened.name, &mut Removed::default());
        }
    }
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
            packs.save(&cache);
            assert!(cache.stats().fact_packs <= MOST_PACKS);
        }
        let packs = FactPacks::open(&cache, family);
        for key in 0..30 {
            assert_eq!(packs.get(Digest::of([key])), Some(&[if key == 3 { 99 } else { key }][..]));
        }
    }

    #[test]
    fn a_merge_drops_old_values_but_none_that_the_run_used() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path(), Seal::default(), None);
        let open = || FactPacks::open(&cache, Digest::of("family")).sparing(2);
        for round in 0..40 {
            let packs = open();
            for key in [200, 201, round] {
                if packs.get(Digest::of([key])).is_none() {
                    assert!(round == 0 || key == round);
                    packs.add(Digest::of([key]), vec![key]);
                }
            }
            packs.save(&cache);
        }
        let packs = open();
        assert!((0..40).filter(|&key| packs.get(Digest::of([key])).is_some()).count() <= 2 + MOST_PACKS);
    }
}
