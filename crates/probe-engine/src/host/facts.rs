//! The cache of each file's facts.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use probe_cache::FactPacks;
use probe_sdk::host::{AnyValue, FactLookup, FactStore, SharedSource};
use probe_sdk::{Digest, Hasher, ReadError, path};

use super::ProbeHost;
use crate::parsed::SharedFacts;
use crate::trace::{Answer, Question};
use crate::{CODE_DIGEST, CacheMode, lock};

pub(super) struct Facts<'a> {
    host: &'a ProbeHost,
    /// Stands for one extractor, in one version, with one set of options.
    family: Digest,
    packs: OnceLock<Option<FactPacks<'a>>>,
    shared: Arc<SharedFacts>,
    computed: AtomicUsize,
    reused: AtomicUsize,
}

impl<'a> Facts<'a> {
    pub(super) fn open(host: &'a ProbeHost, extractor: &str, options: &[u8]) -> Self {
        let mut family = Hasher::new();
        family.add(CODE_DIGEST).add(host.probe.code_digest).add(extractor).add(options);
        // Every grammar counts, since probes that declare different ones may use the same extractor.
        for grammar in host.run.inputs.registry.grammars() {
            if let Some(loaded) = host.run.inputs.grammar(grammar.name()) {
                family.add(loaded.digest);
            }
        }
        // Such a probe's extractor may run the languages' own code.
        if host.probe.info.parses_any_language {
            for version in host.run.inputs.registry.language_versions() {
                family.add(version);
            }
        }
        let family = family.finish();
        Self {
            host,
            family,
            packs: OnceLock::new(),
            shared: host.run.state.shared_facts(family),
            computed: AtomicUsize::new(0),
            reused: AtomicUsize::new(0),
        }
    }

    /// They are loaded at the first lookup, which a probe that finds all its facts shared never makes.
    fn packs(&self) -> Option<&FactPacks<'a>> {
        let open = || self.host.run.stores.cache.as_ref().map(|cache| FactPacks::open(cache, self.family));
        self.packs.get_or_init(open).as_ref()
    }

    fn cached(&self, key: Digest) -> Option<FactLookup<'_>> {
        let facts = self.packs().filter(|_| self.host.run.stores.cache_mode == CacheMode::Use)?.get(key)?;
        self.reused.fetch_add(1, Ordering::Relaxed);
        Some(FactLookup::Cached(facts))
    }

    fn share_source(&self, path: &str, (bytes, digest): (Vec<u8>, Digest)) -> Arc<SharedSource> {
        let extension = path::extension(path);
        self.host.run.state.parsed.share(key(extension, digest), SharedSource::new(bytes, extension, digest))
    }
}

fn key(extension: &str, content: Digest) -> Digest {
    Digest::of([content.as_ref(), extension.as_bytes()].concat())
}

impl FactStore for Facts<'_> {
    fn lookup(&self, path: &str) -> Result<FactLookup<'_>, ReadError> {
        let run = &self.host.run;
        let extension = path::extension(path);
        if let Some(digest) = run.inputs.snapshot.known_digest(path) {
            let key = key(extension, digest);
            let shared = || run.state.parsed.get(key).map(FactLookup::Missing);
            if let Some(found) = self.cached(key).or_else(shared) {
                self.host.recorder.record(Question::Content(path.to_owned()), Answer::Digest(digest));
                return Ok(found);
            }
        }
        let read = self.host.read_with_digest(path)?;
        Ok(self.cached(key(extension, read.1)).unwrap_or_else(|| FactLookup::Missing(self.share_source(path, read))))
    }

    fn source(&self, path: &str) -> Result<Arc<SharedSource>, ReadError> {
        self.reused.fetch_sub(1, Ordering::Relaxed);
        Ok(self.share_source(path, self.host.read_with_digest(path)?))
    }

    fn share(&self, path: &str, extract: &dyn Fn() -> Result<AnyValue, ReadError>) -> Result<AnyValue, ReadError> {
        let question = Question::Content(path.to_owned());
        let mut is_own = false;
        let slot = self.shared.slot(path);
        let (facts, answer) = slot.get_or_init(|| {
            is_own = true;
            let facts = extract();
            (facts, self.host.recorder.answer_to(&question))
        });
        if !is_own {
            self.reused.fetch_add(1, Ordering::Relaxed);
            // The facts are those of the bytes that the first probe was served.
            self.host.recorder.record(question, answer.clone().expect("a lookup records the file's content"));
        }
        facts.clone()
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
        if let Some(Some(packs)) = self.packs.get() {
            packs.save();
        }
        let files = &mut lock(&self.host.tally).files;
        files.computed += self.computed.load(Ordering::Relaxed);
        files.reused += self.reused.load(Ordering::Relaxed);
    }
}
