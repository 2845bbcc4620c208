//! Values in the cache that no probe computes, such as the records of tests. They are evicted and shared as results are.

use std::collections::BTreeSet;

use probe_cache::Entry;
use probe_sdk::{Digest, Hasher};

use super::Session;
use crate::CODE_DIGEST;

const FOLDER: &str = "results/";

impl Session {
    /// Stands for the code of the engine and of all probes.
    pub fn code_version(&self) -> Digest {
        let mut version = Hasher::new();
        version.add(CODE_DIGEST);
        for probe in self.registry().with_passes() {
            version.add(probe.code_digest);
        }
        version.finish()
    }

    /// The local and remote names that start with `start`. Each is `GROUP/FILE`, and the file's name ends in a digest.
    pub fn kept_names(&self, start: &str) -> BTreeSet<String> {
        let Some(cache) = &self.0.stores.cache else { return BTreeSet::new() };
        let local = cache.result_groups(start).into_iter().flat_map(|group| cache.names(&group));
        let all = local.chain(cache.remote_names().unwrap_or_default().iter().cloned());
        all.filter_map(|name| Some(name.strip_prefix(FOLDER).filter(|own| own.starts_with(start))?.to_owned()))
            .collect()
    }

    pub fn kept(&self, name: &str) -> Option<Vec<u8>> {
        let cache = self.0.stores.cache.as_ref()?;
        let name = format!("{FOLDER}{name}");
        cache.get_local(&name).or_else(|| cache.get_remote(&name)).map(Entry::into_payload)
    }

    pub fn keep(&self, name: &str, bytes: Vec<u8>) {
        let Some(cache) = &self.0.stores.cache else { return };
        let name = format!("{FOLDER}{name}");
        let entry = Entry::plain(bytes);
        cache.put(&name, &entry);
        cache.trim_results(probe_sdk::path::parent(&name));
        cache.upload(&name, &entry, true);
        self.finish_storing();
    }
}
