//! The cache of each file's facts.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use probe_cache::FactPacks;
use probe_sdk::host::{AnyValue, ExtractorKey, FactLookup, FactStore, ReadFault, SharedSource};
use probe_sdk::{Digest, Hasher, ReadError, path};

use super::ProbeHost;
use crate::parsed::Family;
use crate::recorder::FileSet;
use crate::{CODE_DIGEST, CacheMode, lock};

pub(super) struct Facts<'a> {
    host: &'a ProbeHost,
    family_digest: Digest,
    family: Arc<Family>,
    /// Where the trace notes the files.
    files: Arc<FileSet>,
    computed: AtomicUsize,
    reused: AtomicUsize,
}

impl<'a> Facts<'a> {
    pub(super) fn open(host: &'a ProbeHost, extractor: &ExtractorKey, borrower: &ExtractorKey) -> Self {
        let inputs = &host.run.inputs;
        let mut family = Hasher::new();
        family.add(CODE_DIGEST).add(host.probe.code_digest).add(extractor.name).add(&extractor.options);
        // Every grammar counts, since probes that declare different ones may use the same extractor.
        for grammar in inputs.grammars.iter() {
            family.add(grammar.digest);
        }
        // Such a probe's extractor may run the languages' own code.
        if host.probe.info.parses_any_language {
            for version in inputs.registry.language_versions() {
                family.add(version);
            }
        }
        let family_digest = family.finish();
        Self {
            host,
            family_digest,
            family: lock(&host.run.state.families).entry(family_digest).or_default().clone(),
            files: host.recorder.files_of(borrower, &inputs.snapshot),
            computed: AtomicUsize::new(0),
            reused: AtomicUsize::new(0),
        }
    }

    fn packs(&self) -> Option<&FactPacks> {
        let cache = self.host.run.stores.cache.as_ref()?;
        Some(self.family.packs.get_or_init(|| FactPacks::open(cache, self.family_digest)))
    }

    fn cached(&self, key: Digest) -> Option<FactLookup<'_>> {
        let facts = self.packs().filter(|_| self.host.run.stores.cache_mode == CacheMode::Use)?.get(key)?;
        self.reused.fetch_add(1, Ordering::Relaxed);
        Some(FactLookup::Cached(facts))
    }

    fn read(&self, path: &str) -> Result<(Vec<u8>, Digest), ReadError> {
        if self.host.earlier_content.is_some() {
            return Err(ReadFault::NotFound.at(path));
        }
        self.host.read_into(path, &self.files)
    }

    fn share_source(&self, path: &str, (bytes, digest): (Vec<u8>, Digest)) -> Arc<SharedSource> {
        let extension = path::extension(path);
        self.host.run.state.parsed.share(key(extension, digest), SharedSource::new(bytes, extension, digest))
    }
}

/// Where the packs have the facts of a file.
pub(crate) fn key(extension: &str, content: Digest) -> Digest {
    // The digest is spread evenly already, so it needs no second hash. No extension has a slash.
    let mut key = *content.as_bytes();
    match extension.len() {
        ..16 => key[16..].iter_mut().zip(extension.bytes().chain([b'/'])).for_each(|(byte, letter)| *byte ^= letter),
        _ => return Hasher::new().add(content).add(extension).finish(),
    }
    Digest::from_bytes(key)
}

impl FactStore for Facts<'_> {
    fn lookup(&self, path: &str) -> Result<FactLookup<'_>, ReadError> {
        let run = &self.host.run;
        let snapshot = &run.inputs.snapshot;
        let extension = path::extension(path);
        if let Some(digest) = self.host.earlier_content {
            return self.cached(key(extension, digest)).ok_or_else(|| ReadFault::NotFound.at(path));
        }
        if let Some(index) = snapshot.index_of(path)
            && let Some(digest) = snapshot.known_digest_at(index)
        {
            let key = key(extension, digest);
            if let Some(found) = self.cached(key).or_else(|| run.state.parsed.get(key).map(FactLookup::Missing)) {
                self.host.recorder.record_file(snapshot, index, digest, &self.files);
                return Ok(found);
            }
        }
        let read = self.read(path)?;
        Ok(self.cached(key(extension, read.1)).unwrap_or_else(|| FactLookup::Missing(self.share_source(path, read))))
    }

    fn source(&self, path: &str) -> Result<Arc<SharedSource>, ReadError> {
        self.reused.fetch_sub(1, Ordering::Relaxed);
        Ok(self.share_source(path, self.read(path)?))
    }

    fn share(&self, path: &str, extract: &dyn Fn() -> Result<AnyValue, ReadError>) -> Result<AnyValue, ReadError> {
        let snapshot = &self.host.run.inputs.snapshot;
        let Some(index) = snapshot.index_of(path).filter(|_| self.host.earlier_content.is_none()) else {
            return extract();
        };
        let slots = self.family.shared.get_or_init(|| snapshot.paths().iter().map(|_| OnceLock::new()).collect());
        let mut is_own = false;
        let shared = slots[index].get_or_init(|| {
            is_own = true;
            // The facts of a file that was edited during the run are not those of the snapshot's digest.
            extract().map(|facts| (facts, !self.host.recorder.is_torn()))
        });
        match (shared, snapshot.known_digest_at(index)) {
            _ if is_own => shared.clone().map(|(facts, _)| facts),
            (Ok((facts, true)), Some(digest)) => {
                self.reused.fetch_add(1, Ordering::Relaxed);
                self.host.recorder.record_file(snapshot, index, digest, &self.files);
                Ok(facts.clone())
            }
            _ => extract(),
        }
    }

    fn keeps_facts(&self) -> bool {
        self.host.run.stores.cache.is_some()
    }

    fn save(&self, source: Arc<SharedSource>, facts: Option<Vec<u8>>) {
        self.computed.fetch_add(1, Ordering::Relaxed);
        let key = key(&source.extension, source.digest);
        self.host.run.state.parsed.release(key, source);
        if let Some((packs, facts)) = self.packs().zip(facts) {
            if self.host.run.stores.cache_mode == CacheMode::Verify
                && packs.get(key).is_some_and(|cached| cached != facts)
            {
                lock(&self.host.tally).mismatch = Some("the cached facts of a file".to_owned());
            }
            packs.add(key, facts);
        }
    }

    fn finish(&self) {
        let mut tally = lock(&self.host.tally);
        tally.files.computed += self.computed.load(Ordering::Relaxed);
        tally.files.reused += self.reused.load(Ordering::Relaxed);
        if self.family.packs.get().is_some() {
            tally.parts.insert(FactPacks::group_of(self.family_digest));
        }
    }
}
