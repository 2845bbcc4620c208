//! Finds a cached result whose trace still holds, or says why there is none.

use std::collections::BTreeSet;

use probe_cache::{Cache, Entry};

use crate::changes::{self, summarize};
use crate::present::Present;
use crate::record::{Identity, Record};
use crate::run::Run;

pub(crate) const NOTHING_CACHED: &str = "nothing is cached yet";
/// The latest results may be those of the work tree and of the commit that it was compared with.
const NEAREST_KEPT: usize = 2;

pub(crate) struct Hit {
    pub(crate) name: String,
    pub(crate) entry: Entry,
    pub(crate) record: Record,
    pub(crate) is_remote: bool,
}

pub(crate) struct Miss {
    pub(crate) reason: String,
    /// The most recently used results that do not hold, each with the present answers to its questions.
    pub(crate) nearest: Vec<(Record, Present)>,
}

impl From<String> for Miss {
    fn from(reason: String) -> Self {
        Self { reason, nearest: Vec::new() }
    }
}

pub(crate) fn find(run: &Run, cache: &Cache, identity: &Identity) -> Result<Box<Hit>, Miss> {
    let prefix = identity.prefix();
    let local = cache.names(&identity.group());
    let load = |name: &str, is_remote: bool| {
        let entry = if is_remote { cache.get_remote(name) } else { cache.get_local(name) }?;
        let record = Record::from_payload(entry.payload()).filter(|record| record.identity == *identity)?;
        Some(Box::new(Hit { name: name.to_owned(), entry, record, is_remote }))
    };

    let mut nearest = Vec::new();
    let mut is_damaged = false;
    let mut settled = BTreeSet::new();
    // The names that a result would have, given the present answers to each set of questions seen.
    let mut wanted = Vec::new();
    for is_remote in [false, true] {
        if let Some(hit) = wanted.iter().filter(|_| is_remote).find_map(|name: &String| load(name, true)) {
            return Ok(hit);
        }
        let names = if is_remote { cache.remote_names() } else { Some(&local[..]) };
        is_damaged |= names.is_none();
        for name in names.into_iter().flatten().filter(|name| name.starts_with(&prefix)) {
            let questions = name.rsplit_once('-').map_or("", |(start, _)| start);
            if settled.contains(questions) && (is_remote || nearest.len() >= NEAREST_KEPT) {
                continue;
            }
            let candidate = load(name, is_remote);
            let present = candidate.as_ref().and_then(|candidate| Present::of(run, &candidate.record.trace));
            let Some((candidate, present)) = candidate.zip(present) else {
                is_damaged = true;
                continue;
            };
            let trace = &candidate.record.trace;
            if present.equals(trace) {
                return Ok(candidate);
            }
            if settled.insert(questions) {
                let (name_now, _) = identity.name_and_key(trace, &present.answers, &present.digests);
                if let Some(hit) = load(&name_now, is_remote) {
                    return Ok(hit);
                }
                wanted.push(name_now);
            }
            if nearest.len() < NEAREST_KEPT {
                nearest.push((candidate.record, present));
            }
        }
    }

    // The most recently used result is the one the user compares with, whatever its identity.
    let other_identity = || {
        let record =
            Record::from_payload(cache.get_local(local.first().filter(|name| !name.starts_with(&prefix))?)?.payload());
        Some(record.map_or_else(
            || "the code of the engine changed".to_owned(),
            |record| summarize(&record.identity.changes(identity)),
        ))
    };
    let other_inputs =
        || nearest.first().map(|(record, present)| summarize(&changes::between(run, &record.trace, present)));
    let reason = other_identity().or_else(other_inputs).unwrap_or_else(|| {
        if is_damaged { "the cached result is damaged, or not signed with this key" } else { NOTHING_CACHED }.to_owned()
    });
    Err(Miss { reason, nearest })
}
