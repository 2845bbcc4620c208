//! The cache folder: named entries that refer to content-addressed objects.
//!
//! It never fails a run. What is damaged or unsigned is a miss, and what cannot be written is one
//! warning. Every file is written once under a name that says what it holds, so folders can be
//! shared by concurrent runs and merged by copying.

mod atomic;
pub mod durable;
mod entry;
mod maintenance;
mod packs;
#[cfg(feature = "remote")]
pub mod remote;
mod usage;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::{fs, io};

pub use atomic::AtomicWriter;
pub use entry::{Entry, Seal};
pub use maintenance::{Removed, Stats, Verification};
pub use packs::FactPacks;
use probe_sdk::{Digest, path};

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
    remote: Option<Arc<dyn Remote>>,
    usage: Mutex<Usage>,
    prepared: OnceLock<()>,
    write_error: OnceLock<io::Error>,
}

impl Cache {
    /// Opens the cache in `folder`. Nothing is created until something is stored.
    pub fn open(folder: &Path, seal: Seal, remote: Option<Arc<dyn Remote>>) -> Self {
        let folder = folder.join(LAYOUT);
        Self {
            writer: AtomicWriter::new(folder.join("tmp")),
            usage: Mutex::new(Usage::read(&folder)),
            folder,
            seal,
            remote,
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

    /// The entries last announced to the remote store under `index`, newest first. `None` if that
    /// list is damaged, or signed with another key.
    pub fn remote_names(&self, index: &str) -> Option<Vec<String>> {
        let Some(bytes) = self.download(index) else { return Some(Vec::new()) };
        let text = String::from_utf8(self.seal.open(index, bytes)?.into_payload()).ok()?;
        Some(text.lines().filter(|name| entry::is_entry_name(name)).take(RESULTS_KEPT).map(str::to_owned).collect())
    }

    pub fn has_remote(&self) -> bool {
        self.remote.is_some()
    }

    pub fn get_local(&self, name: &str) -> Option<Entry> {
        self.seal.open(name, fs::read(self.folder.join(name)).ok()?)
    }

    pub fn get_remote(&self, name: &str) -> Option<Entry> {
        self.seal.open(name, self.download(name)?)
    }

    /// Stores an entry, whose objects must be stored first.
    pub fn put(&self, name: &str, entry: &Entry) {
        self.write(name, &self.seal.close(name, entry));
        self.mark_used(name, entry);
    }

    /// Keeps an entry, and those it was made from, from eviction.
    pub fn mark_used(&self, name: &str, entry: &Entry) {
        let mut usage = self.usage();
        std::iter::once(name).chain(entry.parts().iter().map(String::as_str)).for_each(|name| usage.mark(name));
    }

    /// An object, checked against its digest. One that only the remote store has is copied here.
    pub fn object(&self, digest: Digest) -> Option<Vec<u8>> {
        let name = object_name(digest);
        let is_intact = |bytes: &Vec<u8>| Digest::of(bytes) == digest;
        fs::read(self.folder.join(&name)).ok().filter(is_intact).or_else(|| {
            let bytes = self.download(&name).filter(is_intact)?;
            self.write(&name, &bytes);
            Some(bytes)
        })
    }

    pub fn has_object(&self, digest: Digest) -> bool {
        self.folder.join(object_name(digest)).is_file()
    }

    pub fn put_object(&self, digest: Digest, bytes: &[u8]) {
        self.write(&object_name(digest), bytes);
    }

    /// Copies an entry to a writable remote store: its objects and parts first, and then, with
    /// `index`, a mention there. Unless it `is_new`, what the store already has is not sent again.
    pub fn upload(&self, name: &str, entry: &Entry, index: Option<&str>, is_new: bool) {
        let Some(remote) = self.remote.as_ref().filter(|remote| remote.is_writable()) else { return };
        let in_layout = |name: &str| path::child(LAYOUT, name);
        let mut names = index.and_then(|index| self.remote_names(index)).unwrap_or_default();
        // An index is sealed, so a name in it also shows that the entry has this run's signature.
        if !is_new && (index.is_none() || names.iter().any(|known| known == name)) && remote.contains(&in_layout(name))
        {
            return;
        }
        for &digest in entry.objects() {
            let Some(bytes) = self.object(digest) else { return };
            remote.put(&in_layout(&object_name(digest)), bytes);
        }
        for part in entry.parts().iter().filter(|part| !is_new && !remote.contains(&in_layout(part))) {
            self.get_local(part).inspect(|entry| self.upload(part, entry, None, true));
        }
        remote.put(&in_layout(name), self.seal.close(name, entry));
        if let Some(index) = index {
            // Of two concurrent writers, one's mention is lost. That costs a miss, and no more.
            names.retain(|known| known != name);
            names.insert(0, name.to_owned());
            let listing = Entry::new(Vec::new(), Vec::new(), names.join("\n").into_bytes());
            remote.put(&in_layout(index), self.seal.close(index, &listing));
        }
    }

    /// Ends a run: notes what it used and evicts down to `max_bytes`. Returns the first write error.
    pub fn finish(&self, max_bytes: u64) -> Option<&io::Error> {
        if self.usage().may_exceed(max_bytes) {
            self.evict(max_bytes);
        }
        self.save_usage();
        self.remote.as_ref().inspect(|remote| remote.finish());
        self.write_error.get()
    }

    fn save_usage(&self) {
        let changed = self.usage().take_changed();
        if let Some(bytes) = changed.filter(|_| self.folder.is_dir()) {
            // Without it eviction is less apt, which is no reason to warn about a read-only cache.
            let _ = self.writer.write(&self.folder.join(usage::FILE), &bytes);
        }
    }

    fn download(&self, name: &str) -> Option<Vec<u8>> {
        self.remote.as_ref()?.get(&path::child(LAYOUT, name))
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        self.prepared.get_or_init(|| {
            for (name, text) in maintenance::MARKERS.iter().filter(|(name, _)| !self.folder.join(name).exists()) {
                let _ = self.writer.write(&self.folder.join(name), text.as_bytes());
            }
        });
        match self.writer.write(&self.folder.join(name), bytes) {
            Ok(()) => self.usage().grow(bytes.len() as u64),
            Err(error) => drop(self.write_error.set(error)),
        }
    }

    fn usage(&self) -> MutexGuard<'_, Usage> {
        self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn object_name(digest: Digest) -> String {
    format!("objects/{digest}")
}
