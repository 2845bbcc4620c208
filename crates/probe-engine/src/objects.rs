//! The large parts of results, each named by its digest.
//!
//! The checkout keeps those of its latest results as they are, so that they load at once. The cache keeps them compressed,
//! but only if they cannot be joined again from their pieces.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use probe_cache::{AtomicWriter, Cache};
use probe_sdk::Digest;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::lock;
use crate::output::read_file;

/// A smaller part stays in its record.
pub(crate) const SMALLEST_OBJECT: usize = 16 << 10;
/// A larger object leaves memory once it is on disk.
const LARGEST_HELD: usize = 2 << 20;

/// One part of a result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Blob {
    Inline(#[serde(with = "serde_bytes")] Vec<u8>),
    Object { digest: Digest, size: usize },
}

impl Blob {
    pub(crate) fn digest(&self) -> Digest {
        match self {
            Self::Inline(bytes) => Digest::of(bytes),
            Self::Object { digest, .. } => *digest,
        }
    }

    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Inline(bytes) => bytes.len(),
            Self::Object { size, .. } => *size,
        }
    }

    pub(crate) fn object(&self) -> Option<Digest> {
        matches!(self, Self::Object { .. }).then(|| self.digest())
    }
}

pub(crate) struct Objects {
    at_hand: Mutex<FxHashMap<Digest, Arc<Vec<u8>>>>,
    /// `None` if the checkout keeps none.
    folder: Option<(PathBuf, AtomicWriter)>,
    has_grown: AtomicBool,
}

impl Objects {
    pub(crate) fn new(folder: Option<PathBuf>) -> Self {
        let with_writer = |folder: PathBuf| (folder.clone(), AtomicWriter::new(folder));
        Self { at_hand: Mutex::default(), folder: folder.map(with_writer), has_grown: AtomicBool::new(false) }
    }

    /// Holds the bytes in memory until they are [kept](Self::keep).
    pub(crate) fn hold(&self, bytes: Vec<u8>) -> Blob {
        if bytes.len() < SMALLEST_OBJECT {
            return Blob::Inline(bytes);
        }
        let digest = Digest::of(&bytes);
        let size = bytes.len();
        lock(&self.at_hand).insert(digest, Arc::new(bytes));
        Blob::Object { digest, size }
    }

    pub(crate) fn get(&self, blob: &Blob, cache: Option<&Cache>) -> Option<Arc<Vec<u8>>> {
        let digest = match blob {
            Blob::Inline(bytes) => return Some(Arc::new(bytes.clone())),
            Blob::Object { digest, .. } => *digest,
        };
        if let Some(bytes) = lock(&self.at_hand).get(&digest) {
            return Some(bytes.clone());
        }
        if let Some(file) = self.file(digest) {
            match read_file(&file) {
                Some(bytes) if Digest::of(&bytes) == digest => return Some(Arc::new(bytes)),
                Some(_) => drop(fs::remove_file(file)),
                None => {}
            }
        }
        cache?.object(digest).map(Arc::new)
    }

    /// Whether the checkout has it. It may still be damaged.
    pub(crate) fn is_here(&self, digest: Digest) -> bool {
        lock(&self.at_hand).contains_key(&digest) || self.file(digest).is_some_and(|file| file.is_file())
    }

    /// Writes an object into the checkout, where that is possible. It is no error if it is not.
    pub(crate) fn keep(&self, blob: &Blob, cache: Option<&Cache>) {
        let Some(((folder, writer), digest)) = self.folder.as_ref().zip(blob.object()) else { return };
        let file = folder.join(digest.to_string());
        if !file.is_file() {
            let Some(bytes) = self.get(blob, cache) else { return };
            if !self.has_grown.swap(true, Ordering::Relaxed) && !folder.join(".gitignore").exists() {
                let _ = writer.write(&folder.join(".gitignore"), b"*\n");
            }
            if writer.write(&file, &bytes).is_err() {
                return;
            }
        }
        if blob.size() > LARGEST_HELD {
            self.release(blob);
        }
    }

    pub(crate) fn release(&self, blob: &Blob) {
        blob.object().and_then(|digest| lock(&self.at_hand).remove(&digest));
    }

    /// If the checkout has got new objects, deletes all but the `needed` ones.
    pub(crate) fn sweep(&self, needed: impl FnOnce() -> BTreeSet<Digest>) {
        let Some((folder, _)) = self.folder.as_ref().filter(|_| self.has_grown.swap(false, Ordering::Relaxed)) else {
            return;
        };
        let needed = needed();
        for file in fs::read_dir(folder).into_iter().flatten().flatten() {
            if file.file_name().to_str().and_then(Digest::from_hex).is_some_and(|digest| !needed.contains(&digest)) {
                let _ = fs::remove_file(file.path());
            }
        }
    }

    fn file(&self, digest: Digest) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.0.join(digest.to_string()))
    }
}
