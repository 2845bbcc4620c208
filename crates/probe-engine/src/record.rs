//! What is kept about one result: in the cache, and beside the sidecar for `probe status`.

use std::collections::BTreeMap;

use probe_cache::{Entry, References};
use probe_sdk::host::Remark;
use probe_sdk::host::positions::{self, Position};
use probe_sdk::{BlindSpotKind, Diagnostic, Digest, Hasher, Status};
use serde::{Deserialize, Serialize};

use crate::changes::Change;
use crate::objects::Blob;
use crate::registry::Probe;
use crate::trace::{Answer, Trace, Version};
use crate::{CODE_DIGEST, Config, config};

/// A probe that rejoins still leaves smaller parts than this in the cache.
const SMALLEST_REJOINED: usize = 128 << 10;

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

    /// How the names of the results with this identity begin.
    pub(crate) fn prefix(&self) -> String {
        format!("{}/{:.16}-", self.group(), digest_of(self).to_string())
    }

    /// The entry name and key of a result. The name has the form `PREFIX-QUESTIONS-KEY`, so that
    /// one set of fresh answers settles every result that asked the same questions.
    pub(crate) fn name_and_key(&self, trace: &Trace, answers: &[Answer], digests: &Blob) -> (String, Digest) {
        let asked = digest_of(&(&trace.asked.questions, trace.files.paths.digest()));
        let told = digest_of(&(answers, digests.digest()));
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
    /// The sidecar as JSON, without its key and its slice. An inner pass has one too.
    pub(crate) head: Blob,
    /// As JSON, unless the slice is a kind of fact.
    pub(crate) slice: Option<Blob>,
    pub(crate) facts: Vec<FactsOfKind>,
    pub(crate) artifacts: Vec<(String, Blob)>,
    pub(crate) version: Version,
    /// The cache's entries and families of packs that it was made from.
    pub(crate) parts: Vec<String>,
    pub(crate) units: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct FactsOfKind {
    pub(crate) kind: String,
    pub(crate) shape: Blob,
    pub(crate) positions: Blob,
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

    pub(crate) fn name_and_key(&self) -> (String, Digest) {
        self.identity.name_and_key(&self.trace, &self.trace.asked.answers, &self.trace.files.digests)
    }

    pub(crate) fn own_blind_spots(&self) -> Vec<Diagnostic> {
        serde_json::from_str(&self.blind_spots).unwrap_or_default()
    }

    /// The parts that commands and other probes read.
    pub(crate) fn contents(&self) -> impl Iterator<Item = &Blob> {
        let facts = self.facts.iter().flat_map(|facts| [&facts.shape, &facts.positions]);
        [&self.head].into_iter().chain(&self.slice).chain(facts)
    }

    /// All that the probe gave.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = &Blob> {
        self.contents().chain(self.artifacts.iter().map(|(_, blob)| blob))
    }

    /// The parts that only serve to tell which files have changed.
    pub(crate) fn details(&self) -> impl Iterator<Item = &Blob> {
        let listings = self.trace.asked.answers.iter().filter_map(|answer| match answer {
            Answer::ManyNames(blob) => Some(blob),
            _ => None,
        });
        listings.chain([&self.trace.files.digests])
    }

    /// The parts that the cache keeps.
    pub(crate) fn cached_parts(&self, probe: Probe) -> impl Iterator<Item = &Blob> {
        let outputs = self.outputs().filter(move |blob| !probe.info.rejoins || blob.size() < SMALLEST_REJOINED);
        outputs.chain([&self.trace.files.paths])
    }

    /// The parts that the checkout keeps. An artifact is a file of its own there.
    pub(crate) fn local_parts(&self) -> impl Iterator<Item = &Blob> {
        self.contents().chain(self.details()).chain([&self.trace.files.paths])
    }

    pub(crate) fn references(&self, probe: Probe) -> References {
        References {
            objects: self.cached_parts(probe).filter_map(Blob::object).collect(),
            local_objects: self.local_parts().filter_map(Blob::object).collect(),
            parts: self.parts.clone(),
        }
    }

    pub(crate) fn to_entry(&self, probe: Probe) -> Entry {
        Entry::new(self.references(probe), postcard::to_stdvec(self).expect("a record serialises"))
    }

    pub(crate) fn from_payload(payload: &[u8]) -> Option<Self> {
        postcard::from_bytes(payload).ok()
    }
}

impl Version {
    pub(crate) fn of(status: Status, blind_spots: &[Diagnostic], slice: Option<&Blob>, facts: &[FactsOfKind]) -> Self {
        let (spots, of_spots) = without_positions(blind_spots.to_owned());
        let mut shape = Hasher::new();
        shape.add(format!("{status:?}")).add(serde_json::to_vec(&spots).expect("diagnostics serialise"));
        shape.add(digest_of(&slice.map(Blob::digest)));
        let mut all_positions = Hasher::new();
        all_positions.add(positions::to_bytes(&of_spots));
        for own in facts {
            shape.add(&own.kind).add(own.shape.digest());
            all_positions.add(own.positions.digest());
        }
        Self { shape: shape.finish(), positions: all_positions.finish() }
    }
}

pub(crate) fn without_positions(mut diagnostics: Vec<Diagnostic>) -> (Vec<Diagnostic>, Vec<Position>) {
    let taken = positions::take(|visitor| positions::of_diagnostics(&mut diagnostics, visitor));
    (diagnostics, taken)
}

pub(crate) fn digest_of(value: &impl Serialize) -> Digest {
    Digest::of(postcard::to_stdvec(value).expect("a key's parts serialise"))
}
