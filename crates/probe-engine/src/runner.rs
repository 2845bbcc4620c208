//! Brings one probe's sidecar up to date: from the cache if it can, or else by computing it.

use std::sync::Arc;
use std::time::Instant;

use probe_cache::{Cache, Entry};
use probe_sdk::facts::{Fact, Secrets};
use probe_sdk::host::{Remark, SliceData};
use probe_sdk::{Digest, ProbeError, Status};

use crate::compute::{self, Computed};
use crate::lookup::{self, Hit};
use crate::output::{artifact_name, sidecar_name};
use crate::record::{Identity, Record, Shortfall};
use crate::registry::Probe;
use crate::run::Run;
use crate::state::Finished;
use crate::{CacheMode, CacheUse, Error, ProbeRun, UnitCounts};

const SHORTFALLS_SHOWN: usize = 5;

pub(crate) fn run(run: &Arc<Run>, probe: Probe) -> Result<ProbeRun, Error> {
    if run.observer.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let started = Instant::now();
    let id = probe.info.id;
    let identity = Identity::of(probe, &run.inputs.config);
    let cache = run.stores.cache.as_ref().filter(|_| probe.info.cacheable);
    let unwritable = |error| run.stores.output.unwritable(error);

    let unmet = unmet_requirement(run, probe);
    let mut found = cache.map(|cache| match &unmet {
        Some(error) => Err(error.to_string()),
        None if run.stores.cache_mode == CacheMode::Rebuild => Err("a rebuild was asked for".to_owned()),
        None => lookup::find(run, cache, &identity),
    });
    if let (Some(cache), Some(Ok(hit)), CacheMode::Use) = (cache, &found, run.stores.cache_mode)
        && let Err(reason) = restore(run, cache, probe, hit)
    {
        found = Some(Err(reason));
    }
    let cache_use =
        found.as_ref().map_or(CacheUse::Off, |found| if found.is_ok() { CacheUse::Hit } else { CacheUse::Miss });
    let miss_reason = found.as_ref().and_then(|found| found.as_ref().err()).cloned();

    let (record, entry, value, units, cache_mismatch) = match found.and_then(Result::ok) {
        Some(Hit { record, entry, .. }) if run.stores.cache_mode == CacheMode::Use => {
            let units = UnitCounts { computed: 0, reused: record.units };
            (record, entry, None, units, None)
        }
        cached => {
            let computed = compute::run(run, probe, identity, unmet);
            // That is no failure of the probe, so its earlier sidecar stays.
            if run.observer.is_cancelled() && !computed.record.has_slice() {
                return Err(Error::Cancelled);
            }
            // What an earlier run found must stay masked.
            let finds_secrets = probe.info.provides.iter().any(|kind| kind.name() == Secrets::KIND.name());
            if finds_secrets && computed.record.worst_remark() > Remark::Gap {
                run.stores.output.keep_as_earlier(id).map_err(unwritable)?;
            }
            let entry = computed.record.to_entry(computed.unit_names.clone());
            let write = || run.stores.output.write(&sidecar_name(id), &computed.sidecar);
            let keep = || cache.filter(|_| computed.is_cacheable).inspect(|cache| store(cache, &computed, &entry));
            rayon::join(write, keep).0.map_err(unwritable)?;
            let differs = cached.is_some_and(|hit| !hit.record.objects().eq(computed.record.objects()));
            let mismatch = computed.mismatch.or(differs.then(|| "the cached result".to_owned()));
            (computed.record, entry, computed.value, computed.units, mismatch)
        }
    };
    for name in probe.info.artifacts.iter().filter(|name| !record.artifacts.iter().any(|(kept, _)| kept == *name)) {
        // An earlier run's artifact would be taken for this one's.
        run.stores.output.remove(&artifact_name(name));
    }
    run.stores.output.keep_record(id, &entry, run.inputs.head.map(String::from).as_deref()).map_err(unwritable)?;

    let report = ProbeRun {
        id,
        status: record.status,
        cache: cache_use,
        had_cached_result: record.has_slice()
            && miss_reason.as_deref().is_some_and(|reason| reason != lookup::NOTHING_CACHED),
        miss_reason,
        cache_mismatch,
        duration_ms: started.elapsed().as_millis() as u64,
        units,
        summary: record.summary.clone(),
        shortfalls: (
            record.shortfalls.iter().take(SHORTFALLS_SHOWN).map(Shortfall::to_diagnostic).collect(),
            record.shortfalls.len(),
        ),
    };
    let blind_spots = serde_json::from_str(&record.blind_spots).unwrap_or_default();
    let slice =
        SliceData::new(record.worst_remark() == Remark::Note, blind_spots, value, slice_loader(run, id, &record));
    run.state.finish(id, Finished { record, slice: Arc::new(slice) });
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

/// Puts a hit's files in place. The error is the reason why it is a miss after all.
fn restore(run: &Run, cache: &Cache, probe: Probe, hit: &Hit) -> Result<(), String> {
    let Hit { name, entry, record, is_remote } = hit;
    if record.artifacts.iter().any(|(name, _)| !probe.info.artifacts.contains(&name.as_str())) {
        return Err("the cached result names an artifact that the probe does not have".to_owned());
    }
    let artifacts = record.artifacts.iter().map(|(name, digest)| (artifact_name(name), *digest));
    for (file, digest) in artifacts.chain([(sidecar_name(probe.info.id), record.sidecar)]) {
        let is_in_place = run.stores.output.holds(&file, digest);
        if is_in_place && cache.has_object(digest) {
            continue;
        }
        let bytes = cache.object(digest).ok_or_else(|| format!("the cached {file} is damaged or missing"))?;
        if !is_in_place {
            run.stores.output.write(&file, &bytes).map_err(|error| format!("{file} cannot be restored: {error}"))?;
        }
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

fn store(cache: &Cache, computed: &Computed, entry: &Entry) {
    let record = &computed.record;
    for (digest, bytes) in record.objects().zip([&computed.sidecar].into_iter().chain(&computed.artifacts)) {
        cache.put_object(digest, bytes);
    }
    cache.put(&computed.name, entry);
    cache.trim_results(&record.identity.group());
    cache.upload(&computed.name, entry, Some(&record.identity.remote_index()), true);
}

/// A sidecar or an artifact of a probe that has finished. Since then, another run may have replaced the
/// one in the output folder, and the cache may have been cleared.
pub(crate) fn stored(run: &Arc<Run>, probe: &str, name: &str, digest: Digest) -> Option<Vec<u8>> {
    run.stores.read(name, digest).or_else(|| {
        let probe = run.inputs.registry.get(probe).ok()?;
        let Computed { sidecar, artifacts, .. } =
            compute::run(run, probe, Identity::of(probe, &run.inputs.config), None);
        artifacts.into_iter().chain([sidecar]).find(|bytes| Digest::of(bytes) == digest)
    })
}

fn slice_loader(
    run: &Arc<Run>,
    id: &'static str,
    record: &Record,
) -> Box<dyn Fn() -> Result<Vec<u8>, ProbeError> + Send + Sync> {
    let run = Arc::downgrade(run);
    let range = record.slice_range.clone();
    let digest: Digest = record.sidecar;
    Box::new(move || {
        let read = |run: Arc<Run>| stored(&run, id, &sidecar_name(id), digest);
        let slice = run.upgrade().and_then(read).and_then(|sidecar| Some(sidecar.get(range.clone())?.to_owned()));
        slice.ok_or_else(|| {
            ProbeError::failed("requirement", format!("the sidecar of {id} changed during the run; run again"))
        })
    })
}
