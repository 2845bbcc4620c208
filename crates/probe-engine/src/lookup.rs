//! Finds a cached result whose trace still holds, or says why there is none.

use std::collections::BTreeSet;

use probe_cache::{Cache, Entry};
use rayon::prelude::*;

use crate::record::{Identity, Record};
use crate::run::Run;
use crate::trace::{Answer, Change, summarize};

pub(crate) const NOTHING_CACHED: &str = "nothing is cached yet";

pub(crate) struct Hit {
    pub(crate) name: String,
    pub(crate) entry: Entry,
    pub(crate) record: Record,
    pub(crate) is_remote: bool,
}

/// The error is the reason for the miss.
pub(crate) fn find(run: &Run, cache: &Cache, identity: &Identity) -> Result<Hit, String> {
    let prefix = identity.prefix();
    let local = cache.names(&identity.group());
    let load = |name: &str, is_remote: bool| {
        let entry = if is_remote { cache.get_remote(name) } else { cache.get_local(name) }?;
        let record = Record::from_payload(entry.payload()).filter(|record| record.identity == *identity)?;
        Some(Hit { name: name.to_owned(), entry, record, is_remote })
    };

    let mut nearest: Option<Vec<Change>> = None;
    let mut is_damaged = false;
    let mut settled = BTreeSet::new();
    // The names that a result would have, given the present answers to each set of questions seen.
    let mut wanted = Vec::new();
    for is_remote in [false, true] {
        if let Some(hit) = wanted.iter().filter(|_| is_remote).find_map(|name: &String| load(name, true)) {
            return Ok(hit);
        }
        let names = if is_remote { cache.remote_names(&identity.remote_index()) } else { Some(local.clone()) };
        is_damaged |= names.is_none();
        for name in names.iter().flatten().filter(|name| name.starts_with(&prefix)) {
            let questions = name.rsplit_once('-').map_or("", |(start, _)| start).to_owned();
            if settled.contains(&questions) {
                continue;
            }
            let Some(candidate) = load(name, is_remote) else {
                is_damaged = true;
                continue;
            };
            let trace = &candidate.record.trace;
            let now: Vec<Answer> = trace.questions.par_iter().map(|question| run.answer(question)).collect();
            if now == trace.answers {
                return Ok(candidate);
            }
            let (name_now, _) = identity.name_and_key(&trace.questions, &now);
            if let Some(hit) = load(&name_now, is_remote) {
                return Ok(hit);
            }
            nearest.get_or_insert_with(|| trace.changes(&now));
            settled.insert(questions);
            wanted.push(name_now);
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
    Err(other_identity().or(nearest.map(|changes| summarize(&changes))).unwrap_or_else(|| {
        if is_damaged { "the cached result is damaged, or not signed with this key" } else { NOTHING_CACHED }.to_owned()
    }))
}
