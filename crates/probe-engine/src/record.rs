//! What is kept about one result: in the cache, and beside the sidecar for `probe status`.

use std::collections::BTreeMap;
use std::ops::Range;

use probe_cache::Entry;
use probe_sdk::host::Remark;
use probe_sdk::{BlindSpotKind, Diagnostic, Digest, Hasher, Status};
use serde::{Deserialize, Serialize};

use crate::registry::Probe;
use crate::trace::{Answer, Change, Question, Trace};
use crate::{CODE_DIGEST, Config, config};

/// What a result depends on that is known before the probe runs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Identity {
    probe: String,
    engine_code: String,
    probe_code: String,
    settings: BTreeMap<String, String>,
}

impl Identity {
    pub(crate) fn of(probe: Probe, config: &Config) -> Self {
        Self {
            probe: probe.info.id.to_owned(),
            engine_code: CODE_DIGEST.to_owned(),
            probe_code: probe.code_digest.to_owned(),
            settings: config.settings(probe),
        }
    }

    /// How `now` differs from this.
    pub(crate) fn changes(&self, now: &Self) -> Vec<Change> {
        let code = |whose: &str| Change { message: format!("the code of {whose} changed"), path: None, is_tool: true };
        let differs = |key: &&String| self.settings.get(*key) != now.settings.get(*key);
        let setting = |key: &String| Change {
            message: format!("the setting {key} changed"),
            path: Some(config::FILE.to_owned()),
            is_tool: false,
        };
        let probe = (self.probe_code != now.probe_code).then(|| code(&self.probe));
        let engine = (self.engine_code != now.engine_code).then(|| code("the engine"));
        engine
            .into_iter()
            .chain(probe)
            .chain(now.settings.keys().chain(self.settings.keys()).find(differs).map(setting))
            .collect()
    }

    /// The cache group that holds the probe's results, whatever their identity.
    pub(crate) fn group(&self) -> String {
        format!("results/{}", self.probe)
    }

    /// The remote list of the results with this identity.
    pub(crate) fn remote_index(&self) -> String {
        format!("index/{}/{}", self.probe, digest_of(self))
    }

    /// How the names of the results with this identity begin.
    pub(crate) fn prefix(&self) -> String {
        format!("{}/{:.16}-", self.group(), digest_of(self).to_string())
    }

    /// The entry name and key of a result. The name has the form `PREFIX-QUESTIONS-KEY`, so that
    /// one set of fresh answers settles every result that asked the same questions.
    pub(crate) fn name_and_key(&self, questions: &[Question], answers: &[Answer]) -> (String, Digest) {
        let asked = digest_of(&questions);
        let told = digest_of(&answers);
        let key = Hasher::new().add(digest_of(self)).add(asked).add(told).finish();
        (format!("{}{:.16}-{key}", self.prefix(), asked.to_string()), key)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) identity: Identity,
    pub(crate) trace: Trace,
    pub(crate) status: Status,
    pub(crate) summary: String,
    /// The diagnostics that kept it from being `ok`, the worst first.
    pub(crate) shortfalls: Vec<Shortfall>,
    /// The diagnostics that are blind spots, as JSON.
    pub(crate) blind_spots: String,
    pub(crate) is_torn: bool,
    /// An inner pass has one too, without a slice, which only the cache keeps.
    pub(crate) sidecar: Digest,
    /// Where the slice stands in the sidecar.
    pub(crate) slice_range: Range<usize>,
    /// What dependants depend on. It leaves out the key, so they hit when only the inputs changed.
    pub(crate) slice_digest: Digest,
    pub(crate) artifacts: Vec<(String, Digest)>,
    /// The facts that it handed over, by kind.
    pub(crate) facts: Vec<(String, Digest)>,
    pub(crate) units: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Shortfall {
    pub(crate) remark: Remark,
    pub(crate) message: String,
    pub(crate) path: Option<String>,
    pub(crate) line: Option<u32>,
    pub(crate) is_inherited: bool,
}

impl Shortfall {
    pub(crate) fn new(remark: Remark, diagnostic: &Diagnostic) -> Self {
        Self {
            remark,
            message: diagnostic.message.clone(),
            path: diagnostic.path.clone(),
            line: diagnostic.line,
            is_inherited: diagnostic.blind_kind() == Some(BlindSpotKind::Inherited),
        }
    }

    pub(crate) fn to_diagnostic(&self) -> Diagnostic {
        let mut diagnostic = Diagnostic::new("", &self.message);
        diagnostic.path = self.path.clone();
        diagnostic.line = self.line;
        diagnostic
    }
}

impl Record {
    pub(crate) fn has_slice(&self) -> bool {
        !matches!(self.status, Status::Failed | Status::Unavailable)
    }

    pub(crate) fn worst_remark(&self) -> Remark {
        self.shortfalls.first().map_or(Remark::Note, |shortfall| shortfall.remark)
    }

    pub(crate) fn objects(&self) -> impl Iterator<Item = Digest> {
        std::iter::once(self.sidecar).chain(self.artifacts.iter().chain(&self.facts).map(|(_, digest)| *digest))
    }

    pub(crate) fn to_entry(&self, parts: Vec<String>) -> Entry {
        Entry::new(self.objects().collect(), parts, postcard::to_stdvec(self).expect("a record serialises"))
    }

    pub(crate) fn from_payload(payload: &[u8]) -> Option<Self> {
        postcard::from_bytes(payload).ok()
    }
}

pub(crate) fn digest_of(value: &impl Serialize) -> Digest {
    Digest::of(postcard::to_stdvec(value).expect("a key's parts serialise"))
}
