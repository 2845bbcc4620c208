//! Where a run keeps its results: the output folder and the cache.

use probe_cache::{Cache, FactPacks};
use probe_sdk::Digest;
use probe_source::CommitFiles;

use crate::options::CacheMode;
use crate::output::OutputFolder;
use crate::size::ByteSize;

/// The family of packs that holds the digest of each git blob that has been read.
const BLOB_DIGESTS: &str = "git blobs 1";

pub(crate) struct Stores {
    pub(crate) output: OutputFolder,
    pub(crate) cache: Option<Cache>,
    pub(crate) cache_mode: CacheMode,
    pub(crate) cache_max_size: ByteSize,
}

impl Stores {
    /// Tells `commit` the digests of the blobs that earlier runs have read.
    pub(crate) fn recall_blob_digests(&self, commit: &CommitFiles) {
        if let (Some(cache), CacheMode::Use) = (&self.cache, self.cache_mode) {
            let known = FactPacks::open(cache, Digest::of(BLOB_DIGESTS));
            commit.recall(|key| known.get(key));
        }
    }

    pub(crate) fn keep_blob_digests(&self, commit: &CommitFiles) {
        let learnt = commit.learnt();
        let Some(cache) = self.cache.as_ref().filter(|_| !learnt.is_empty()) else { return };
        let known = FactPacks::open(cache, Digest::of(BLOB_DIGESTS));
        // This marks the commit's other blobs as used, which keeps them when packs are merged.
        commit.recall(|key| known.get(key));
        for (key, value) in learnt {
            known.add(key, value);
        }
        known.save();
    }

    /// Saves the stat memo and trims the cache. Returns why the cache could not be written, if so.
    pub(crate) fn finish(&self) -> Option<String> {
        if self.cache_mode != CacheMode::Off {
            self.output.save_memo();
        }
        self.cache.as_ref()?.finish(self.cache_max_size.0).map(|error| error.to_string())
    }
}
