//! Brings one probe's result up to date: from the cache if it can, or else by computing it.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use probe_cache::{Cache, Entry};
use probe_sdk::facts::{Fact, Secrets};
use probe_sdk::host::{AnyValue, ProbeResult, Remark};
use probe_sdk::{ProbeError, Status};

use crate::compute::{self, Computed};
use crate::lookup::{self, Hit};
use crate::output::{artifact_name, sidecar_name};
use crate::record::{Identity, Record, Shortfall};
use crate::registry::Probe;
use crate::run::Run;
use crate::state::Finished;
use crate::stored::Stored;
use crate::{CacheMode, CacheUse, Error, ProbeRun, Sidecar, UnitCounts};

const SHORTFALLS_SHOWN: usize = 5;

/// A result that is in place.
struct Current {
    record: Record,
    entry: Entry,
    /// These two are at hand only if it was just computed.
    head: Option<Sidecar>,
    values: Vec<AnyValue>,
    units: UnitCounts,
    cache_mismatch: Option<String>,
}

pub(crate) fn run(run: &Arc<Run>, probe: Probe) -> Result<ProbeRun, Error> {
    if run.observer.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let started = Instant::now();
    let identity = Identity::of(probe, &run.inputs.config);
    let is_switched_off = run.inputs.config.switched_off_by(probe).is_some();
    let cache = run.stores.cache.as_ref().filter(|_| probe.info.cacheable && !is_switched_off);
    let unmet = unmet_requirement(run, probe);

    let (cache_use, hit, miss_reason) = match cache.map(|cache| look_up(run, cache, probe, &identity, unmet.as_ref())) {
        None => (CacheUse::Off, None, None),
        Some(Ok(hit)) => (CacheUse::Hit, Some(hit), None),
        Some(Err(reason)) => (CacheUse::Miss, None, Some(reason)),
    };
    let current = match hit {
        Some(Hit { record, entry, .. }) if run.stores.cache_mode == CacheMode::Use => {
            let units = UnitCounts { computed: 0, reused: record.units };
            Current { record, entry, head: None, values: Vec::new(), units, cache_mismatch: None }
        }
        to_verify => {
            let computed = compute::run(run, probe, identity, unmet);
            // That is no failure of the probe, so its earlier sidecar stays.
            if run.observer.is_cancelled() && !computed.record.has_slice() {
                return Err(Error::Cancelled);
            }
            keep(run, cache, probe, computed, to_verify).map_err(|error| run.stores.output.unwritable(error))?
        }
    };
    let Current { record, entry, head, values, units, cache_mismatch } = current;
    remove_outdated_files(run, probe, &record);
    let commit = run.inputs.head.map(String::from);
    let kept = run.stores.output.keep_record(probe.info.id, &entry, commit.as_deref());
    kept.map_err(|error| run.stores.output.unwritable(error))?;

    let had_cached_result = miss_reason.as_deref().is_some_and(|reason| reason != lookup::NOTHING_CACHED);
    let mut shortfalls: Vec<&Shortfall> = record.shortfalls.iter().collect();
    // What the user chose, or hears of from a probe, is no news.
    let is_known = |shortfall: &Shortfall| is_switched_off || (shortfall.is_inherited && probe.info.part_of.is_some());
    shortfalls.retain(|shortfall| !is_known(shortfall));
    let report = ProbeRun {
        id: probe.info.id,
        part_of: probe.info.part_of,
        status: record.status,
        cache: cache_use,
        had_cached_result: had_cached_result && record.has_slice(),
        miss_reason,
        cache_mismatch,
        duration_ms: started.elapsed().as_millis() as u64,
        units,
        summary: record.summary.clone(),
        shortfalls: shortfalls.iter().take(SHORTFALLS_SHOWN).map(|shortfall| shortfall.to_diagnostic()).collect(),
        shortfall_count: shortfalls.len(),
    };
    let result = Arc::new(ProbeResult {
        is_complete: record.worst_remark() == Remark::Note,
        blind_spots: serde_json::from_str(&record.blind_spots).unwrap_or_default(),
        provides: probe.info.provides,
        values: Mutex::new(values),
        stored: Box::new(Stored::new(run, probe, &record)),
    });
    run.state.finish(probe.info.id, Finished { record, result, head: head.map(Into::into).unwrap_or_default() });
    Ok(report)
}

/// A probe whose requirement has no slice ends the same way, and says why.
fn unmet_requirement(run: &Run, probe: Probe) -> Option<ProbeError> {
    run.inputs.registry.requirements(probe).into_iter().find_map(|id| {
        let finished = run.state.finished(id).filter(|finished| !finished.record.has_slice())?;
        let cause = finished.record.shortfalls.first().map_or("", |shortfall| &shortfall.message);
        Some(match finished.record.status {
            Status::Unavailable => {
                ProbeError::unavailable("requirement", format!("it needs {id}, which is unavailable: {cause}"))
            }
            _ => ProbeError::failed("requirement", format!("it needs {id}, which failed: {cause}")),
        })
    })
}

/// The error is the reason for the miss.
fn look_up(
    run: &Run,
    cache: &Cache,
    probe: Probe,
    identity: &Identity,
    unmet: Option<&ProbeError>,
) -> Result<Hit, String> {
    if let Some(error) = unmet {
        return Err(error.to_string());
    }
    if run.stores.cache_mode == CacheMode::Rebuild {
        return Err("a rebuild was asked for".to_owned());
    }
    let hit = lookup::find(run, cache, identity)?;
    if run.stores.cache_mode == CacheMode::Use {
        restore(run, cache, probe, &hit)?;
    }
    Ok(hit)
}

/// Puts a hit's files in place. The error is the reason why it is a miss after all.
fn restore(run: &Run, cache: &Cache, probe: Probe, hit: &Hit) -> Result<(), String> {
    let Hit { name, entry, record, is_remote } = hit;
    if record.artifacts.iter().any(|(name, _)| !probe.info.artifacts.contains(&name.as_str())) {
        return Err("the cached result names an artifact that the probe does not have".to_owned());
    }
    let mut files: Vec<_> = record.artifacts.iter().map(|(name, digest)| (artifact_name(name), *digest)).collect();
    if probe.info.part_of.is_none() {
        files.push((sidecar_name(probe.info.id), record.sidecar));
    }
    for (file, digest) in files {
        if !run.stores.output.holds(&file, digest) {
            let bytes = cache.object(digest).ok_or_else(|| format!("the cached {file} is damaged or missing"))?;
            run.stores.output.write(&file, &bytes).map_err(|error| format!("{file} cannot be restored: {error}"))?;
        }
    }
    // Asking for an object fetches it from the remote store, so that the local cache has the whole result.
    if !record.objects().all(|digest| cache.has_object(digest) || cache.object(digest).is_some()) {
        return Err("a part of the cached result is damaged or missing".to_owned());
    }
    if *is_remote {
        cache.put(name, entry);
        cache.trim_results(&record.identity.group());
    } else {
        cache.mark_used(name, entry);
        cache.upload(name, entry, Some(&record.identity.remote_index()), false);
    }
    Ok(())
}

/// Writes the sidecar and caches the result, and compares it with the cached one that is `to_verify`.
fn keep(
    run: &Run,
    cache: Option<&Cache>,
    probe: Probe,
    computed: Computed,
    to_verify: Option<Hit>,
) -> io::Result<Current> {
    let id = probe.info.id;
    // What an earlier run found must stay masked.
    let finds_secrets = probe.info.provides.iter().any(|kind| kind.name() == Secrets::KIND.name());
    let is_switched_off = run.inputs.config.switched_off_by(probe).is_some();
    if finds_secrets && (is_switched_off || computed.record.worst_remark() > Remark::Gap) {
        run.stores.output.keep_as_earlier(id)?;
    }
    let entry = computed.record.to_entry(computed.unit_names.clone());
    let write_sidecar = || match probe.info.part_of {
        None => run.stores.output.write(&sidecar_name(id), &computed.objects[0]),
        Some(_) => Ok(()),
    };
    let write_cache = || {
        if let Some(cache) = cache.filter(|_| computed.is_cacheable) {
            store(cache, &computed, &entry);
        }
    };
    let (written, ()) = rayon::join(write_sidecar, write_cache);
    written?;

    let Computed { record, head, values, units, mismatch, .. } = computed;
    let differs = to_verify.is_some_and(|hit| !hit.record.objects().eq(record.objects()));
    let cache_mismatch = mismatch.or(differs.then(|| "the cached result".to_owned()));
    Ok(Current { record, entry, head: Some(head), values, units, cache_mismatch })
}

fn store(cache: &Cache, computed: &Computed, entry: &Entry) {
    let record = &computed.record;
    for (digest, bytes) in record.objects().zip(&computed.objects) {
        cache.put_object(digest, bytes);
    }
    cache.put(&computed.name, entry);
    cache.trim_results(&record.identity.group());
    cache.upload(&computed.name, entry, Some(&record.identity.remote_index()), true);
}

/// An earlier run's file would be taken for this one's.
fn remove_outdated_files(run: &Run, probe: Probe, record: &Record) {
    for name in probe.info.artifacts {
        if !record.artifacts.iter().any(|(kept, _)| kept == name) {
            run.stores.output.remove(&artifact_name(name));
        }
    }
    if probe.info.part_of.is_some() {
        run.stores.output.remove(&sidecar_name(probe.info.id));
    }
}
