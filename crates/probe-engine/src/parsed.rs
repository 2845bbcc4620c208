//! The parses and the facts of files that probes share within a run.

use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, OnceLock};

use probe_cache::FactPacks;
use probe_sdk::host::{AnyValue, SharedSource};
use probe_sdk::{Digest, ReadError};
use rustc_hash::FxHashMap;

use crate::lock;

/// How much source text may keep its parse for other probes. A syntax tree is some thirty times its text.
const SHARED_TEXT_BYTES: usize = 16 << 20;

/// The facts of one extractor, in one version, with one set of options.
#[derive(Default)]
pub(crate) struct Family {
    /// They are opened at the first lookup.
    pub(crate) packs: OnceLock<FactPacks>,
    /// For [`Context::extract_shared`](probe_sdk::Context::extract_shared): a slot for each file of the snapshot.
    pub(crate) shared: OnceLock<Vec<OnceLock<SharedFacts>>>,
}

/// A file's facts, and whether other probes may take them.
pub(crate) type SharedFacts = Result<(AnyValue, bool), ReadError>;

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
    pub(crate) fn share_among(&self, probes: usize) {
        lock(&self.0).room = if probes > 1 { SHARED_TEXT_BYTES } else { 0 };
    }

    pub(crate) fn get(&self, key: Digest) -> Option<Arc<SharedSource>> {
        lock(&self.0).sources.get(&key).cloned()
    }

    /// The one shared copy of `source`, while there is room. Probes that reach a file at the same
    /// moment thus wait for one parse.
    pub(crate) fn share(&self, key: Digest, source: SharedSource) -> Arc<SharedSource> {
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
    pub(crate) fn release(&self, key: Digest, source: Arc<SharedSource>) {
        let mut shared = lock(&self.0);
        if Arc::strong_count(&source) == 2 && !source.is_parsed() && shared.sources.remove(&key).is_some() {
            shared.room += source.text.len() + 1;
        }
    }
}
