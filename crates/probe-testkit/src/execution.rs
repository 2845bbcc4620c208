//! One run of a probe or a pass, with what it requires.

use std::fs;
use std::path::Path;

use probe_engine::{CacheUse, Options, Places, Registry, Session};
use serde_json::Value;

use crate::Repo;

pub(crate) struct Execution {
    id: &'static str,
    pub(crate) session: Session,
    pub(crate) cache_use: CacheUse,
    /// The file's text. A pass has no file, so this is what its sidecar would say apart from the `data`.
    sidecar: String,
}

impl Execution {
    #[track_caller]
    pub(crate) fn new(
        repo: &Repo,
        registry: &Registry,
        id: &'static str,
        root: &Path,
        cache: &Path,
        adjust: impl FnOnce(&mut Options),
    ) -> Self {
        Self::attempt(repo, registry, id, root, cache, adjust).unwrap_or_else(|error| panic!("{error}"))
    }

    pub(crate) fn attempt(
        repo: &Repo,
        registry: &Registry,
        id: &'static str,
        root: &Path,
        cache: &Path,
        adjust: impl FnOnce(&mut Options),
    ) -> Result<Self, probe_engine::Error> {
        let mut options = Options::new(Places::new(root.to_owned(), None, Some(cache), true)?);
        options.tools = repo.tools.clone();
        adjust(&mut options);
        let session = Session::open(registry.clone(), options)?;
        let report = session.run(&registry.plan_for([id])?)?;
        let own = report.probes.iter().chain(&report.passes).find(|run| run.id == id);
        let own = own.expect("the probe is in its plan");
        let sidecar = if own.part_of.is_some() {
            serde_json::to_string_pretty(&session.sidecar(id)?).expect("a sidecar serialises")
        } else {
            fs::read_to_string(root.join(format!(".probe/slices/{id}.json"))).expect("every probe writes a sidecar")
        };
        Ok(Self { id, cache_use: own.cache, session, sidecar })
    }

    pub(crate) fn sidecar(&self) -> Value {
        serde_json::from_str(&self.sidecar).expect("a sidecar is JSON")
    }

    /// All that the run gave, to compare with another run.
    pub(crate) fn fingerprint(&self) -> String {
        let facts = self.session.fact_digests(self.id).expect("the probe has run");
        format!("{}\nfacts: {facts:?}", self.sidecar)
    }
}
