//! What the cache keeps in a remote store: packs of values, and a catalog of the keys in each.
//!
//! A run reads the catalog, and then only the packs that have something it lacks. A writer adds one pack with what the
//! catalog lacks. Shards run at the same time, so each has a catalog of its own, which a run without `--shard` takes in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock};

use probe_sdk::{Digest, path};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::pack::{self, Pack, start_of};
use crate::{Entry, LAYOUT, RESULTS_KEPT, Remote, Seal, lock};

/// A request mostly waits, so many more than there are cores can be under way.
const REQUESTS_AT_ONCE: usize = 16;
/// Before compression. It bounds what a reader downloads for one value.
const PACK_BYTES: usize = 8 << 20;
/// A catalog also keeps this many packs that its last writer had no use for, for other branches and jobs.
const SPARE_PACKS: usize = 96;
/// A pack with fewer values is a small one.
const SMALL_PACK: usize = 256;
/// When a run's values are spread over more small packs than this, it uploads them again as one.
const MOST_SMALL_PACKS: usize = 32;
const MOST_SHARDS: usize = 1024;

/// How to reach a remote store, and which part of it is this run's.
pub struct RemoteAccess {
    pub store: Arc<dyn Remote>,
    /// Stands for the version of probe. Each version has catalogs of its own.
    pub version: Digest,
    /// The shard's number from 1, and how many there are.
    pub shard: Option<(usize, usize)>,
}

pub(crate) struct Mirror {
    access: RemoteAccess,
    seal: Seal,
    contents: OnceLock<Contents>,
    outbox: Mutex<Outbox>,
}

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
struct Catalog {
    /// The most recently needed first.
    packs: Vec<Listed>,
    /// The names of the results, newest first.
    results: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Listed {
    name: String,
    /// Higher for a pack that was written later.
    serial: u64,
    /// The start of each key.
    keys: Vec<u64>,
}

/// The catalogs as this run found them.
#[derive(Default)]
struct Contents {
    catalog: Catalog,
    is_damaged: bool,
    /// Positions among the catalog's packs.
    by_key: FxHashMap<u64, Vec<usize>>,
    /// For each of those packs. `None` if it turned out to be gone or damaged.
    downloads: Vec<OnceLock<Option<Pack>>>,
}

#[derive(Default)]
struct Outbox {
    new: Vec<(Digest, Vec<u8>)>,
    offered: BTreeSet<Digest>,
    /// The positions of the packs that have something that was offered. For a small one, also those values.
    needed: BTreeMap<usize, Vec<(Digest, Vec<u8>)>>,
    results: Vec<String>,
    is_due: bool,
}

impl Mirror {
    pub(crate) fn new(access: RemoteAccess, seal: Seal) -> Self {
        Self { access, seal, contents: OnceLock::new(), outbox: Mutex::default() }
    }

    pub(crate) fn is_writable(&self) -> bool {
        self.access.store.is_writable()
    }

    /// The names of the results, newest first. `None` if the catalog is damaged, or signed with another key.
    pub(crate) fn results(&self) -> Option<&[String]> {
        let contents = self.contents();
        (!contents.is_damaged).then_some(&contents.catalog.results)
    }

    pub(crate) fn get(&self, key: Digest) -> Option<&[u8]> {
        self.holders(key).iter().find_map(|&position| {
            let pack = self.download(position)?;
            pack.value(pack.find(key)?)
        })
    }

    /// Downloads the packs that have these keys, several at once.
    pub(crate) fn prefetch(&self, keys: impl Iterator<Item = Digest>) {
        let packs: BTreeSet<usize> = keys.filter_map(|key| self.holders(key).first().copied()).collect();
        each_at_once(&Vec::from_iter(packs), |&position| self.download(position).is_some());
    }

    /// Whether the store has the key, as far as this run knows.
    pub(crate) fn has(&self, key: Digest) -> bool {
        self.holder(key).is_some()
    }

    /// Notes that the store should have a value. It is sent when the run ends, unless the store has it and it is not `fresh`ly
    /// computed in the place of that one.
    pub(crate) fn offer(&self, key: Digest, is_fresh: bool, value: impl FnOnce() -> Option<Vec<u8>>) {
        if !lock(&self.outbox).offered.insert(key) {
            return;
        }
        let holder = self.holder(key).filter(|_| !is_fresh);
        let is_wanted = holder.is_none_or(|position| self.contents().catalog.packs[position].keys.len() < SMALL_PACK);
        let value = is_wanted.then(value).flatten().map(|value| (key, value));
        let mut outbox = lock(&self.outbox);
        match holder {
            Some(position) => outbox.needed.entry(position).or_default().extend(value),
            None => outbox.new.extend(value),
        }
    }

    pub(crate) fn announce(&self, result: &str) {
        let is_known = self.contents().catalog.results.iter().any(|known| known == result);
        let mut outbox = lock(&self.outbox);
        outbox.results.push(result.to_owned());
        outbox.is_due |= !is_known;
    }

    /// Sends what was offered and is lacking: the packs first, and then the catalog that names them.
    pub(crate) fn finish(&self) {
        let mut outbox = lock(&self.outbox);
        let mut values = std::mem::take(&mut outbox.new);
        if self.is_writable() && (!values.is_empty() || std::mem::take(&mut outbox.is_due)) {
            if outbox.needed.values().filter(|small| !small.is_empty()).count() > MOST_SMALL_PACKS {
                values.extend(outbox.needed.extract_if(.., |_, small| !small.is_empty()).flat_map(|(_, small)| small));
            }
            let known = &self.contents().catalog.packs;
            let mut packs = self.upload(&values, known.iter().map(|pack| pack.serial + 1).max().unwrap_or(0));
            packs.extend(outbox.needed.keys().map(|&position| known[position].clone()));
            self.publish(&Catalog { packs, results: outbox.results.clone() });
        }
        self.access.store.finish();
    }

    fn upload(&self, values: &[(Digest, Vec<u8>)], serial: u64) -> Vec<Listed> {
        let mut parts: Vec<Vec<(Digest, &[u8])>> = Vec::new();
        let mut bytes = PACK_BYTES;
        for (key, value) in values {
            if bytes >= PACK_BYTES {
                parts.push(Vec::new());
                bytes = 0;
            }
            bytes += value.len();
            parts.last_mut().expect("a part has been started").push((*key, value));
        }
        each_at_once(&parts, |part| {
            let written = pack::write("packs", part, self.seal);
            self.access.store.put(&path::child(LAYOUT, &written.name), written.bytes);
            Listed { name: written.name, serial, keys: part.iter().map(|(key, _)| start_of(key.as_bytes())).collect() }
        })
    }

    /// Puts `own` at the front of the catalog. Another writer may do the same at this moment, so it looks again afterwards.
    fn publish(&self, own: &Catalog) {
        const ATTEMPTS: usize = 3;
        let contents = self.contents();
        let downloads = contents.catalog.packs.iter().zip(&contents.downloads);
        let lost: Vec<&String> =
            downloads.filter(|(_, pack)| matches!(pack.get(), Some(None))).map(|(listed, _)| &listed.name).collect();
        let name = self.catalog_name(self.access.shard.map(|(number, _)| number));
        for attempt in 0..ATTEMPTS {
            let mut present = self.read::<Catalog>(&name).ok().flatten().unwrap_or_default();
            if attempt > 0 && own.packs.iter().all(|pack| present.packs.contains(pack)) {
                break;
            }
            present.packs.retain(|pack| !lost.contains(&&pack.name));
            let mut merged = own.clone();
            merged.extend(present);
            merged.packs.truncate(own.packs.len() + SPARE_PACKS);
            self.write(&name, &merged);
        }
        if let Some((_, count)) = self.access.shard {
            self.write(&self.shard_count_name(), &count);
        }
    }

    fn holders(&self, key: Digest) -> &[usize] {
        self.contents().by_key.get(&start_of(key.as_bytes())).map_or(&[], Vec::as_slice)
    }

    /// The first pack that is listed with the key, and has not been seen to lack it.
    fn holder(&self, key: Digest) -> Option<usize> {
        let is_in = |pack: &Pack| pack.find(key).and_then(|row| pack.value(row)).is_some();
        let may_hold = |&position: &usize| {
            self.contents().downloads[position].get().is_none_or(|pack| pack.as_ref().is_some_and(is_in))
        };
        self.holders(key).iter().copied().find(may_hold)
    }

    fn download(&self, position: usize) -> Option<&Pack> {
        let contents = self.contents();
        let name = &contents.catalog.packs[position].name;
        let download = || Pack::from_bytes(self.access.store.get(&path::child(LAYOUT, name))?, name, self.seal);
        contents.downloads[position].get_or_init(download).as_ref()
    }

    fn contents(&self) -> &Contents {
        self.contents.get_or_init(|| {
            let main = self.read::<Catalog>(&self.catalog_name(None));
            let mut contents = Contents { is_damaged: main.is_err(), ..Contents::default() };
            let count = self.read(&self.shard_count_name()).ok().flatten().unwrap_or(0usize).min(MOST_SHARDS);
            let of_shard = |&number: &usize| self.read::<Catalog>(&self.catalog_name(Some(number))).ok().flatten();
            let of_shards = each_at_once(&Vec::from_iter(1..=count), of_shard);
            for catalog in [main.ok().flatten()].into_iter().chain(of_shards).flatten() {
                contents.catalog.extend(catalog);
            }
            for (position, pack) in contents.catalog.packs.iter().enumerate() {
                pack.keys.iter().for_each(|key| contents.by_key.entry(*key).or_default().push(position));
                contents.downloads.push(OnceLock::new());
            }
            if self.is_writable() {
                self.note_expired(&contents);
            }
            contents
        })
    }

    /// A bucket's expiry rule takes the oldest packs first, and leaves the catalog, which is written again and again.
    fn note_expired(&self, contents: &Contents) {
        let is_there = |pack: &Listed| self.access.store.contains(&path::child(LAYOUT, &pack.name));
        let packs = &contents.catalog.packs;
        if packs.iter().min_by_key(|pack| pack.serial).is_none_or(is_there) {
            return;
        }
        for (download, is_there) in contents.downloads.iter().zip(each_at_once(packs, is_there)) {
            if !is_there {
                download.get_or_init(|| None);
            }
        }
    }

    fn catalog_name(&self, shard: Option<usize>) -> String {
        let part = shard.map_or_else(|| "main".to_owned(), |number| format!("shard-{number}"));
        format!("catalogs/{}/{part}", self.access.version)
    }

    fn shard_count_name(&self) -> String {
        format!("catalogs/{}/shards", self.access.version)
    }

    fn read<T: for<'de> Deserialize<'de>>(&self, name: &str) -> Result<Option<T>, Damaged> {
        let Some(bytes) = self.access.store.get(&path::child(LAYOUT, name)) else { return Ok(None) };
        let entry = self.seal.open(name, &bytes).ok_or(Damaged)?;
        postcard::from_bytes(entry.payload()).map(Some).map_err(|_| Damaged)
    }

    fn write(&self, name: &str, value: &impl Serialize) {
        let entry = Entry::plain(postcard::to_stdvec(value).expect("a catalog serialises"));
        self.access.store.put(&path::child(LAYOUT, name), self.seal.close(name, &entry));
    }
}

struct Damaged;

impl Catalog {
    /// Adds what `older` has besides. It leaves out names that the cache could not have written.
    fn extend(&mut self, older: Self) {
        let mut names: BTreeSet<String> = self.packs.iter().map(|pack| pack.name.clone()).collect();
        let is_valid = |name: &str| name.strip_prefix("packs/").and_then(Digest::from_hex).is_some();
        self.packs
            .extend(older.packs.into_iter().filter(|pack| is_valid(&pack.name) && names.insert(pack.name.clone())));

        self.results.extend(older.results);
        let mut by_probe = BTreeMap::<String, BTreeSet<String>>::new();
        self.results.retain(|name| {
            let kept = by_probe.entry(path::parent(name).to_owned()).or_default();
            crate::entry::is_entry_name(name) && kept.len() < RESULTS_KEPT && kept.insert(name.clone())
        });
    }
}

fn each_at_once<T: Sync, R: Send>(items: &[T], request: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let pool = || rayon::ThreadPoolBuilder::new().num_threads(REQUESTS_AT_ONCE.min(items.len())).build().ok();
    match (items.len() > 1).then(pool).flatten() {
        // A thread of another pool would take up other work while it waits, which may need a lock that it holds.
        Some(pool) => std::thread::scope(|scope| {
            let all = scope.spawn(|| pool.install(|| items.par_iter().with_max_len(1).map(&request).collect()));
            all.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        }),
        None => items.iter().map(request).collect(),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[derive(Default)]
    struct Bucket {
        files: Mutex<BTreeMap<String, Vec<u8>>>,
        requests: AtomicUsize,
    }

    impl Remote for Bucket {
        fn get(&self, name: &str) -> Option<Vec<u8>> {
            self.requests.fetch_add(1, Ordering::Relaxed);
            lock(&self.files).get(name).cloned()
        }

        fn is_writable(&self) -> bool {
            true
        }

        fn contains(&self, name: &str) -> bool {
            self.get(name).is_some()
        }

        fn put(&self, name: &str, bytes: Vec<u8>) {
            self.requests.fetch_add(1, Ordering::Relaxed);
            lock(&self.files).insert(name.to_owned(), bytes);
        }
    }

    fn open(bucket: &Arc<Bucket>, shard: Option<(usize, usize)>) -> Mirror {
        bucket.requests.store(0, Ordering::Relaxed);
        Mirror::new(RemoteAccess { store: bucket.clone(), version: Digest::of(""), shard }, Seal::default())
    }

    fn key(number: u32) -> Digest {
        Digest::of(number.to_le_bytes())
    }

    fn send(mirror: &Mirror, numbers: impl Iterator<Item = u32>) {
        numbers.for_each(|number| mirror.offer(key(number), false, || Some(number.to_le_bytes().into())));
        mirror.finish();
    }

    fn has_all(mirror: &Mirror, mut numbers: impl Iterator<Item = u32>) -> bool {
        numbers.all(|number| mirror.get(key(number)) == Some(&number.to_le_bytes()))
    }

    #[test]
    fn a_long_history_is_written_and_read_in_few_requests() {
        let bucket = Arc::default();
        for count in 1000..1200 {
            send(&open(&bucket, None), 0..count);
            assert!(bucket.requests.load(Ordering::Relaxed) <= 7);
        }
        assert!(has_all(&open(&bucket, None), 0..1199));
        assert!(bucket.requests.load(Ordering::Relaxed) <= MOST_SMALL_PACKS + 6);

        let before = lock(&bucket.files).clone();
        send(&open(&bucket, None), 0..1199);
        assert!(*lock(&bucket.files) == before);
    }

    #[test]
    fn shards_that_write_at_once_lose_nothing() {
        let bucket = Arc::default();
        let shards = [1, 2, 3].map(|number| open(&bucket, Some((number, 3))));
        std::thread::scope(|scope| {
            for (shard, start) in shards.iter().zip([0, 10, 20]) {
                scope.spawn(move || send(shard, start..start + 10));
            }
        });
        assert!(has_all(&open(&bucket, None), 0..30));
    }

    #[test]
    fn a_writer_replaces_what_has_expired() {
        let bucket = Arc::default();
        send(&open(&bucket, None), 0..10);
        let old: Vec<String> = lock(&bucket.files).keys().filter(|name| name.contains("/packs/")).cloned().collect();
        send(&open(&bucket, None), 0..11);
        lock(&bucket.files).retain(|name, _| !old.contains(name));
        assert!(!has_all(&open(&bucket, None), 0..11));
        send(&open(&bucket, None), 0..11);
        assert!(has_all(&open(&bucket, None), 0..11));
    }
}
