//! The cache of each file's facts, and the parses that probes share within a run.

use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use probe_cache::FactPacks;
use probe_sdk::host::{FactLookup, FactStore, SharedSource};
use probe_sdk::{Digest, ReadError, path};
use rustc_hash::FxHashMap;

use super::ProbeHost;
use crate::trace::{Answer, Question};
use crate::{CacheMode, Plan, lock};

/// How much source text may keep its parse for other probes. A syntax tree is some thirty times its text.
const SHARED_TEXT_BYTES: usize = 16 << 20;

/// Parsed files, kept for the run's other probes.
#[derive(Default)]
pub(crate) struct ParsedSources(Mutex<Shared>);

#[derive(Default)]
struct Shared {
    sources: FxHashMap<Digest, Arc<SharedSource>>,
    room: usize,
}

impl ParsedSources {
    /// A lone probe has nobody to share with.
    pub(crate) fn share_among(&self, plan: &Plan) {
        lock(&self.0).room = if plan.0.len() > 1 { SHARED_TEXT_BYTES } else { 0 };
    }

    /// The one shared copy of `source`, while there is room. Probes that reach a file at the same
    /// moment thus wait for one parse.
    fn share(&self, key: Digest, source: SharedSource) -> Arc<SharedSource> {
        let mut shared = lock(&self.0);
        let Shared { sources, room } = &mut *shared;
        match (sources.entry(key), room.checked_sub(source.text.len() + 1)) {
            (Entry::Occupied(known), _) => known.get().clone(),
            (Entry::Vacant(_), None) => Arc::new(source),
            (Entry::Vacant(vacant), Some(left)) => {
                *room = left;
                vacant.insert(Arc::new(source)).clone()
            }
        }
    }

    /// Lets go of a source that nobody parsed and nobody else is reading.
    fn release(&self, key: Digest, source: Arc<SharedSource>) {
        let mut shared = lock(&self.0);
        if Arc::strong_count(&source) == 2 && !source.is_parsed() && shared.sources.remove(&key).is_some() {
            shared.room += source.text.len() + 1;
        }
    }
}

pub(super) struct Facts<'a> {
    host: &'a ProbeHost,
    packs: Option<FactPacks<'a>>,
    computed: AtomicUsize,
    reused: AtomicUsize,
}

impl<'a> Facts<'a> {
    pub(super) fn open(host: &'a ProbeHost, family: Digest) -> Self {
        let packs = host.world.cache.as_ref().map(|cache| FactPacks::open(cache, family));
        Self { host, packs, computed: AtomicUsize::new(0), reused: AtomicUsize::new(0) }
    }

    fn cached(&self, key: Digest) -> Option<FactLookup<'_>> {
        let facts = self.packs.as_ref().filter(|_| self.host.world.cache_mode == CacheMode::Use)?.get(key)?;
        self.reused.fetch_add(1, Ordering::Relaxed);
        Some(FactLookup::Cached(facts))
    }

    fn share(&self, path: &str, (bytes, digest): (Vec<u8>, Digest)) -> Arc<SharedSource> {
        let extension = path::extension(path);
        self.host.world.parsed.share(key(extension, digest), SharedSource::new(bytes, extension, digest))
    }
}

fn key(extension: &str, content: Digest) -> Digest {
    Digest::of([content.as_ref(), extension.as_bytes()].concat())
}

impl FactStore for Facts<'_> {
    fn lookup(&self, path: &str) -> Result<FactLookup<'_>, ReadError> {
        let (world, extension) = (&self.host.world, path::extension(path));
        if let Some(digest) = world.snapshot.known_digest(path) {
            let key = key(extension, digest);
            let shared = || lock(&world.parsed.0).sources.get(&key).cloned().map(FactLookup::Missing);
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
        self.host.world.parsed.release(key, source);
        if let Some((packs, facts)) = self.packs.as_ref().zip(facts) {
            if self.host.world.cache_mode == CacheMode::Verify && packs.get(key).is_some_and(|cached| cached != facts) {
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
