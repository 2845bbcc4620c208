//! The check that a probe keeps the contract.

use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;

use probe_engine::{CacheMode, CacheUse, Options, Registry};
use probe_sdk::ProbeInfo;
use serde_json::Value;

use crate::Repo;
use crate::execution::Execution;

/// One probe or pass on one repository.
pub(crate) struct Conformance<'a> {
    pub(crate) repo: &'a Repo,
    pub(crate) registry: Registry,
    pub(crate) info: ProbeInfo,
}

impl Conformance<'_> {
    /// Returns the sidecar of a cold run.
    #[track_caller]
    pub(crate) fn check(&self) -> Value {
        let id = self.info.id;
        let temporary = tempfile::tempdir().expect("a temporary folder");
        let top = probe_os::canonical(temporary.path()).expect("the temporary folder exists");
        let [here, elsewhere, cache] = ["here", "quite (elsewhere)/é", "cache"].map(|name| top.join(name));
        self.repo.write_to(&here);
        self.repo.write_to(&elsewhere);

        let cold = self.run(&here, &cache, CacheMode::Use);
        let expected = cold.fingerprint();
        let sidecar = cold.sidecar();
        let status = sidecar["status"].as_str();
        assert!(matches!(status, Some("ok" | "partial" | "skipped")), "{id} gives no slice: {expected}");
        assert!(!expected.contains(&*top.to_string_lossy()), "{id} writes an absolute path: {expected}");

        // Several times also because a hash map's order may repeat by chance.
        for threads in [1, 2, 7] {
            let on_threads = |options: &mut Options| {
                options.cache_mode = CacheMode::Off;
                options.threads = NonZeroUsize::new(threads);
            };
            let again = Execution::new(self.repo, &self.registry, id, &here, &cache, on_threads);
            assert_eq!(again.fingerprint(), expected, "{id} is not deterministic (threads: {threads})");
        }
        assert_eq!(self.run(&elsewhere, &cache, CacheMode::Off).fingerprint(), expected, "{id} depends on the folder");

        let warm = self.run(&elsewhere, &cache, CacheMode::Use);
        assert_eq!(warm.fingerprint(), expected, "{id} differs warm and cold");
        let is_cached = warm.cache_use == CacheUse::Hit || !self.info.cacheable;
        assert!(is_cached, "{id} misses the cache on a second run: {expected}");

        // Without the results, it runs again on its cached facts and units.
        fs::remove_dir_all(cache.join("probe-v1/results")).ok();
        let from_pieces = self.run(&here, &cache, CacheMode::Use);
        assert_eq!(from_pieces.fingerprint(), expected, "{id} differs when its facts come from the cache");

        if let Ok(probe) = self.registry.get(id)
            && let Err(error) = jsonschema::validate(&probe_engine::sidecar_schema(probe), &sidecar)
        {
            panic!("{id} does not match its schema at {}: {error}", error.instance_path());
        }
        if self.info.cacheable {
            self.check_every_edit(&here, &cache);
        }
        sidecar
    }

    /// `root` holds the repository, and `cache` is warm for it.
    #[track_caller]
    fn check_every_edit(&self, root: &Path, cache: &Path) {
        for (path, content) in &self.repo.files {
            let file = root.join(path);
            let compare = |edit: &str| {
                // A setting may name the file, and is then refused.
                let [warm, cold] = [CacheMode::Use, CacheMode::Off].map(|mode| {
                    Execution::attempt(self.repo, &self.registry, self.info.id, root, cache, |options| {
                        options.cache_mode = mode
                    })
                    .map_or_else(|error| error.to_string(), |execution| execution.fingerprint())
                });
                assert_eq!(warm, cold, "{} is stale after {path} was {edit}", self.info.id);
            };
            // These only move what is in the file, so the cached result may be carried over.
            let lines: Vec<&[u8]> = content.split_inclusive(|&byte| byte == b'\n').collect();
            fs::write(&file, [b"\n", &content[..]].concat()).expect(path);
            compare("given a blank first line");
            fs::write(&file, lines.join(&b"\n "[..])).expect(path);
            compare("spaced out");
            fs::write(&file, "").expect(path);
            compare("emptied");
            fs::remove_file(&file).expect(path);
            compare("deleted");
            fs::write(&file, content).expect(path);
        }
    }

    #[track_caller]
    fn run(&self, root: &Path, cache: &Path, mode: CacheMode) -> Execution {
        Execution::new(self.repo, &self.registry, self.info.id, root, cache, |options| options.cache_mode = mode)
    }
}
