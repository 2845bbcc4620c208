//! The cache of each file's facts.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use probe_cache::FactPacks;
use probe_sdk::host::{FactLookup, FactStore, SharedSource};
use probe_sdk::{Digest, ReadError, path};

use super::ProbeHost;
use crate::trace::{Answer, Question};
use crate::{CacheMode, lock};

pub(super) struct Facts<'a> {
    host: &'a ProbeHost,
    packs: Option<FactPacks<'a>>,
    computed: AtomicUsize,
    reused: AtomicUsize,
}

impl<'a> Facts<'a> {
    pub(super) fn open(host: &'a ProbeHost, family: Digest) -> Self {
        let packs = host.run.stores.cache.as_ref().map(|cache| FactPacks::open(cache, family));
        Self { host, packs, computed: AtomicUsize::new(0), reused: AtomicUsize::new(0) }
    }

    fn cached(&self, key: Digest) -> Option<FactLookup<'_>> {
        let facts = self.packs.as_ref().filter(|_| self.host.run.stores.cache_mode == CacheMode::Use)?.get(key)?;
        self.reused.fetch_add(1, Ordering::Relaxed);
        Some(FactLookup::Cached(facts))
    }

    fn share(&self, path: &str, (bytes, digest): (Vec<u8>, Digest)) -> Arc<SharedSource> {
        let extension = path::extension(path);
        self.host.run.state.parsed.share(key(extension, digest), SharedSource::new(bytes, extension, digest))
    }
}

fn key(extension: &str, content: Digest) -> Digest {
    Digest::of([content.as_ref(), extension.as_bytes()].concat())
}

impl FactStore for Facts<'_> {
    fn lookup(&self, path: &str) -> Result<FactLookup<'_>, ReadError> {
        let (run, extension) = (&self.host.run, path::extension(path));
        if let Some(digest) = run.inputs.snapshot.known_digest(path) {
            let key = key(extension, digest);
            let shared = || run.state.parsed.get(key).map(FactLookup::Missing);
            if let Some(found) = self.cached(key).or_else(shared) {
                self.host.recorder.record(Question::Content(path.to_owned()), Answer::Digest(digest));
                return Ok(found);
            }
        }
        let read = self.host.read_with_digest(path)?;
        Ok(self.cached(key(extension, read.1)).unwrap_or_else(|| FactLookup::Missing(self.share(path, read))))
    }

    fn source(&self, path: &str) -> Result<Arc<SharedSource>, ReadError> {
        self.reused.fetch_sub(1, Ordering::Relaxed);
        Ok(self.share(path, self.host.read_with_digest(path)?))
    }

    fn keeps_facts(&self) -> bool {
        self.packs.is_some()
    }

    fn save(&self, source: Arc<SharedSource>, facts: Option<Vec<u8>>) {
        self.computed.fetch_add(1, Ordering::Relaxed);
        let key = key(&source.extension, source.digest);
        self.host.run.state.parsed.release(key, source);
        if let Some((packs, facts)) = self.packs.as_ref().zip(facts) {
            if self.host.run.stores.cache_mode == CacheMode::Verify
                && packs.get(key).is_some_and(|cached| cached != facts)
            {
                lock(&self.host.tally).mismatch = Some("the cached facts of a file".to_owned());
            }
            packs.add(key, facts);
        }
    }

    fn finish(&self) {
        self.packs.as_ref().inspect(|packs| packs.save());
        let files = &mut lock(&self.host.tally).files;
        files.computed += self.computed.load(Ordering::Relaxed);
        files.reused += self.reused.load(Ordering::Relaxed);
    }
}
