//! What the sessions of one repository share within a process.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use probe_grammar::Verified;
use probe_sdk::Digest;
use probe_sdk::host::SharedValues;
use probe_source::{Git, Sentinel, Snapshot, StatMemo};

use crate::lock;

/// Of each result: one for the work tree, and one for a commit that it is compared with.
const VERSIONS_KEPT: usize = 2;

#[derive(Default)]
pub struct Memory {
    /// Decoded values are found by the digest of what they were decoded from, so none can be out of date.
    values: Mutex<BTreeMap<String, Vec<(Digest, SharedValues)>>>,
    /// The repository, while some session has it open. The view of a commit need not open it again.
    pub(crate) git: Mutex<Weak<Git>>,
    pub(crate) grammars: OnceLock<Arc<Vec<Verified>>>,
    pub(crate) work_tree: Option<Mutex<Sentinel<KeptWorkTree>>>,
}

#[derive(Clone)]
pub(crate) struct KeptWorkTree {
    pub(crate) git: Option<Arc<Git>>,
    /// The text of the settings that it was listed by.
    pub(crate) config: String,
    pub(crate) memo: Arc<StatMemo>,
    pub(crate) snapshot: Arc<Snapshot>,
}

impl Memory {
    /// For a process that answers many questions. It also keeps the snapshot of the work tree while that is unchanged.
    pub fn for_server(root: &Path) -> Self {
        Self { work_tree: Some(Mutex::new(Sentinel::new(root))), ..Self::default() }
    }

    /// The values of one version of a probe's result, or of a merged kind of fact.
    pub(crate) fn values(&self, name: String, version: Digest) -> SharedValues {
        let mut all = lock(&self.values);
        let versions = all.entry(name).or_default();
        let known = versions.extract_if(.., |(own, _)| *own == version).next();
        let values = known.map(|(_, values)| values).unwrap_or_default();
        versions.insert(0, (version, values.clone()));
        versions.truncate(VERSIONS_KEPT);
        values
    }
}
