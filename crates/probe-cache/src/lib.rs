//! The cache folder: named entries that refer to content-addressed objects.
//!
//! It never fails a run. What is damaged or unsigned is a miss, and what cannot be written is one
//! warning. Every file is written once under a name that says what it holds, so folders can be
//! shared by concurrent runs and merged by copying.

mod atomic;
mod compression;
pub mod durable;
mod entry;
mod maintenance;
mod mirror;
mod pack;
mod packs;
mod pruning;
#[cfg(feature = "remote")]
pub mod remote;
mod usage;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{fs, io};

pub use atomic::AtomicWriter;
pub use entry::{Entry, References, Seal};
pub use maintenance::{Removed, Stats, Verification};
pub use mirror::RemoteAccess;
pub use packs::FactPacks;
use probe_sdk::{Digest, path};

use crate::compression::{compress, decompress};
use crate::mirror::Mirror;
use crate::usage::Usage;

/// The subfolder that holds this version of the layout, locally and remotely.
const LAYOUT: &str = "probe-v1";
/// How many results are kept for one probe, and so how many branches keep hitting.
const RESULTS_KEPT: usize = 16;

/// A store shared between machines. It reports its own troubles, and then answers with misses.
pub trait Remote: Send + Sync {
    fn get(&self, name: &str) -> Option<Vec<u8>>;
    fn is_writable(&self) -> bool;
    fn contains(&self, name: &str) -> bool;
    fn put(&self, name: &str, bytes: Vec<u8>);
    /// Called when a run ends, for what can only be judged from all its requests.
    fn finish(&self) {}
}

pub struct Cache {
    folder: PathBuf,
    writer: AtomicWriter,
    seal: Seal,
    mirror: Option<Mirror>,
    usage: Mutex<Usage>,
    prepared: OnceLock<()>,
    write_error: OnceLock<io::Error>,
}

impl Cache {
    /// Opens the cache in `folder`. Nothing is created until something is stored.
    pub fn open(folder: &Path, seal: Seal, remote: Option<RemoteAccess>) -> Self {
        let folder = folder.join(LAYOUT);
        Self {
            writer: AtomicWriter::new(folder.join("tmp")),
            usage: Mutex::new(Usage::read(&folder)),
            folder,
            seal,
            mirror: remote.map(|access| Mirror::new(access, seal)),
            prepared: OnceLock::new(),
            write_error: OnceLock::new(),
        }
    }

    /// The names of the local entries in `group`, most recently used first.
    pub fn names(&self, group: &str) -> Vec<String> {
        let files = fs::read_dir(self.folder.join(group)).into_iter().flatten().flatten();
        let names = files.filter_map(|file| Some(path::child(group, file.file_name().to_str()?)));
        let mut names: Vec<String> = names.filter(|name| entry::is_entry_name(name)).collect();
        let usage = self.usage();
        names.sort_by_cached_key(|name| (std::cmp::Reverse(usage.last_use(name)), name.clone()));
        names
    }

    /// The local groups of results whose own names start with `start`.
    pub fn result_groups(&self, start: &str) -> Vec<String> {
        let folders = fs::read_dir(self.folder.join("results")).into_iter().flatten().flatten();
        let names = folders.filter_map(|folder| folder.file_name().into_string().ok());
        names.filter(|name| name.starts_with(start)).map(|name| path::child("results", &name)).collect()
    }

    /// The names of the results in the remote store, newest first. `None` if that list is damaged, or signed with another key.
    pub fn remote_names(&self) -> Option<&[String]> {
        self.mirror.as_ref().map_or(Some(&[]), Mirror::results)
    }

    pub fn get_local(&self, name: &str) -> Option<Entry> {
        self.seal.open(name, &fs::read(self.folder.join(name)).ok()?)
    }

    pub fn get_remote(&self, name: &str) -> Option<Entry> {
        self.seal.open(name, self.mirror.as_ref()?.get(Digest::of(name))?)
    }

    /// The values that the remote store has for `keys`.
    pub fn remote_values(&self, keys: &[Digest]) -> Vec<Option<&[u8]>> {
        let Some(mirror) = self.mirror.as_ref().filter(|_| !keys.is_empty()) else { return vec![None; keys.len()] };
        mirror.prefetch(keys.iter().copied());
        keys.iter().map(|&key| mirror.get(key)).collect()
    }

    /// Stores an entry, whose objects must be stored first.
    pub fn put(&self, name: &str, entry: &Entry) {
        self.write(name, &self.seal.close(name, entry));
        self.mark_used(name, entry);
    }

    /// Keeps an entry, and those it was made from, from eviction.
    pub fn mark_used(&self, name: &str, entry: &Entry) {
        let mut usage = self.usage();
        usage.mark(name);
        entry.references.parts.iter().for_each(|part| usage.mark(part));
    }

    /// An object, checked against its digest. One that only the remote store has is copied here.
    pub fn object(&self, digest: Digest) -> Option<Vec<u8>> {
        if let Some(bytes) = self.local_object(digest) {
            return Some(bytes);
        }
        // It may be there and damaged, and must not be taken for stored.
        self.remove(&object_name(digest), &mut Removed::default());
        let bytes = self.mirror.as_ref()?.get(digest).filter(|bytes| Digest::of(bytes) == digest)?;
        self.put_object(digest, bytes);
        Some(bytes.to_owned())
    }

    fn local_object(&self, digest: Digest) -> Option<Vec<u8>> {
        decompress(&fs::read(self.folder.join(object_name(digest))).ok()?).filter(|bytes| Digest::of(bytes) == digest)
    }

    pub fn has_object(&self, digest: Digest) -> bool {
        self.folder.join(object_name(digest)).is_file()
    }

    pub fn put_object(&self, digest: Digest, bytes: &[u8]) {
        self.write(&object_name(digest), &compress(bytes));
    }

    /// Whether there is a writable remote store that lacks the entry.
    pub fn is_to_upload(&self, name: &str) -> bool {
        self.writable_mirror().is_some_and(|mirror| !mirror.has(Digest::of(name)))
    }

    /// Gives a writable remote store an entry with its objects and parts, when the run ends. What the store has is not
    /// sent again, unless the entry `is_fresh`ly computed and the store's is another.
    pub fn upload(&self, name: &str, entry: &Entry, is_fresh: bool) {
        let Some(mirror) = self.writable_mirror() else { return };
        for &digest in &entry.references.objects {
            mirror.offer(digest, false, || self.local_object(digest));
        }
        for part in entry.references.parts.iter().filter(|part| entry::is_entry_name(part)) {
            mirror.offer(Digest::of(part), false, || fs::read(self.folder.join(part)).ok());
        }
        self.upload_value(Digest::of(name), &self.seal.close(name, entry), is_fresh);
        if name.starts_with("results/") {
            mirror.announce(name);
        }
    }

    /// Like [`upload`](Self::upload), for one of many small values.
    pub fn upload_value(&self, key: Digest, value: &[u8], is_fresh: bool) {
        if let Some(mirror) = self.writable_mirror() {
            mirror.offer(key, is_fresh && mirror.get(key) != Some(value), || Some(value.to_owned()));
        }
    }

    fn writable_mirror(&self) -> Option<&Mirror> {
        self.mirror.as_ref().filter(|mirror| mirror.is_writable())
    }

    /// Ends a run: notes what it used and evicts down to `max_bytes`. Returns the first write error.
    pub fn finish(&self, max_bytes: u64) -> Option<&io::Error> {
        if self.usage().may_exceed(max_bytes) {
            self.evict(max_bytes);
        }
        self.save_usage();
        if let Some(mirror) = &self.mirror {
            mirror.finish();
        }
        self.write_error.get()
    }

    fn save_usage(&self) {
        let changed = self.usage().take_changed();
        if let Some(bytes) = changed.filter(|_| self.folder.is_dir()) {
            // Without it eviction is less apt, which is no reason to warn about a read-only cache.
            let _ = self.writer.write(&self.folder.join(usage::FILE), &bytes);
        }
    }

    /// Returns whether it could.
    fn write(&self, name: &str, bytes: &[u8]) -> bool {
        self.prepared.get_or_init(|| {
            for (name, text) in maintenance::MARKERS.iter().filter(|(name, _)| !self.folder.join(name).exists()) {
                let _ = self.writer.write(&self.folder.join(name), text.as_bytes());
            }
        });
        if let Err(error) = self.writer.write(&self.folder.join(name), bytes) {
            self.write_error.get_or_init(|| error);
            return false;
        }
        self.usage().grow(bytes.len() as u64);
        true
    }

    fn usage(&self) -> MutexGuard<'_, Usage> {
        lock(&self.usage)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn object_name(digest: Digest) -> String {
    format!("objects/{digest}")
}
