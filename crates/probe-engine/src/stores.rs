//! Where a run keeps its results: the output folder and the cache.

use std::sync::Arc;

use probe_cache::{Cache, FactPacks};
use probe_sdk::Digest;
use probe_source::CommitFiles;

use crate::objects::{Blob, Objects};
use crate::options::CacheMode;
use crate::output::OutputFolder;
use crate::record::Record;
use crate::registry::Probe;
use crate::size::ByteSize;

/// The family of packs that holds the digest of each git blob that has been read.
const BLOB_DIGESTS: &str = "git blobs 1";

/// The checkout keeps the objects of this many results of each probe: the work tree's, a base commit's and one more.
const RESULTS_AT_HAND: usize = 3;

pub(crate) struct Stores {
    pub(crate) objects: Objects,
    pub(crate) output: OutputFolder,
    pub(crate) cache: Option<Cache>,
    pub(crate) cache_mode: CacheMode,
    pub(crate) cache_max_size: ByteSize,
}

impl Stores {
    pub(crate) fn object(&self, blob: &Blob) -> Option<Arc<Vec<u8>>> {
        self.objects.get(blob, self.cache.as_ref())
    }

    /// Stores a result in the cache. `is_fresh` if it was just computed, so that it replaces whatever is there.
    pub(crate) fn cache_result(&self, cache: &Cache, probe: Probe, record: &Record, is_fresh: bool) {
        // Writing an object again is how a rebuild mends one that is damaged.
        let may_skip = |digest| self.cache_mode == CacheMode::Use && cache.has_object(digest);
        for blob in record.cached_parts(probe) {
            if let Some(digest) = blob.object().filter(|&digest| !may_skip(digest)) {
                let Some(bytes) = self.object(blob) else { return };
                cache.put_object(digest, &bytes);
            }
        }
        let (name, _) = record.name_and_key();
        let entry = record.to_entry(probe);
        cache.put(&name, &entry);
        cache.trim_results(&record.identity.group());
        cache.upload(&name, &entry, is_fresh && self.cache_mode != CacheMode::Use);
    }

    /// Keeps a result's objects in the checkout.
    pub(crate) fn keep_objects(&self, record: &Record) {
        for blob in record.local_parts() {
            self.objects.keep(blob, self.cache.as_ref());
        }
        for (_, artifact) in &record.artifacts {
            self.objects.release(artifact);
        }
    }

    /// Tells `commit` the digests of the blobs that earlier runs have read.
    pub(crate) fn recall_blob_digests(&self, commit: &CommitFiles) {
        if let (Some(cache), CacheMode::Use) = (&self.cache, self.cache_mode) {
            let known = FactPacks::open(cache, Digest::of(BLOB_DIGESTS));
            commit.recall(|key| known.get(key));
            known.save(cache);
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
        known.save(cache);
    }

    /// Saves the stat memo and trims the cache. Returns why the cache could not be written, if so.
    pub(crate) fn finish(&self) -> Option<String> {
        if self.cache_mode != CacheMode::Off {
            self.output.save_memo();
        }
        self.objects.sweep(|| {
            let mut needed = self.output.objects_of_records();
            needed.extend(self.cache.iter().flat_map(|cache| cache.objects_of_recent_results(RESULTS_AT_HAND)));
            needed
        });
        self.cache.as_ref()?.finish(self.cache_max_size.0).map(|error| error.to_string())
    }
}
