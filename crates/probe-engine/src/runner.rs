//! Brings one probe's result up to date: from the cache if it can, or else by computing it.

use std::sync::Arc;
use std::time::Instant;

use probe_cache::Cache;
use probe_sdk::host::{ProbeResult, Remark};
use probe_sdk::{ProbeError, Status};

use crate::compute::{self, Computed};
use crate::lookup::{self, Hit, Miss};
use crate::record::{Identity, Record, Shortfall, digest_of};
use crate::registry::Probe;
use crate::run::Run;
use crate::state::Finished;
use crate::stored::Stored;
use crate::{CacheMode, CacheUse, Error, ProbeRun, UnitCounts, carry_over, export, lock};

const SHORTFALLS_SHOWN: usize = 5;
const TOO_LARGE_TO_CACHE: &str = "the cache keeps only the pieces of so large a result";

/// How a result was obtained.
enum Way {
    Uncached,
    Hit,
    /// The cache has the result's pieces, and none was missing.
    Rejoined,
    CarriedOver(String),
    Computed(String),
}

/// `on_ready` is called as soon as other probes can read the result, which is before it is stored.
pub(crate) fn run(run: &Arc<Run>, probe: Probe, on_ready: impl FnOnce()) -> Result<ProbeRun, Error> {
    if run.observer.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let started = Instant::now();
    let is_switched_off = run.inputs.config.switched_off_by(probe).is_some();
    let cache = run.stores.cache.as_ref().filter(|_| probe.info.cacheable && !is_switched_off);
    let (way, computed) = obtain(run, probe, cache);
    // That is no failure of the probe, so its earlier sidecar stays.
    if run.observer.is_cancelled() && !computed.record.has_slice() {
        return Err(Error::Cancelled);
    }

    let Computed { record, head, values, is_cacheable, units, mismatch } = computed;
    let shared = run.memory.values(probe.info.id.to_owned(), digest_of(&record.version));
    if !values.is_empty() {
        *lock(&shared) = values;
    }
    let result = Arc::new(ProbeResult {
        owner: run.inputs.registry.owner(probe).info.id,
        is_complete: record.worst_remark() == Remark::Note,
        blind_spots: record.own_blind_spots(),
        provides: probe.info.provides,
        values: shared,
        stored: Box::new(Stored::new(run, probe, &record)),
    });
    let finished = Arc::new(Finished { probe, record, result, head });
    run.state.finish(finished.clone());
    on_ready();

    let record = &finished.record;
    if let Some(cache) = cache.filter(|_| is_cacheable) {
        run.stores.cache_result(cache, probe, record, true);
    }
    let exports = run.stores.output.exports(probe);
    if exports {
        export::write(run, probe, &finished)?;
    }
    if exports || is_cacheable {
        run.stores.keep_objects(record);
    }

    let mut shortfalls: Vec<&Shortfall> = record.shortfalls.iter().collect();
    // What the user chose, or hears of from a probe, is no news.
    let is_known = |shortfall: &Shortfall| is_switched_off || (shortfall.is_inherited && probe.info.part_of.is_some());
    shortfalls.retain(|shortfall| !is_known(shortfall));
    let carried_over = matches!(way, Way::CarriedOver(_));
    let (cache, miss_reason) = match way {
        Way::Uncached => (CacheUse::Off, None),
        Way::Hit | Way::Rejoined => (CacheUse::Hit, None),
        Way::CarriedOver(reason) | Way::Computed(reason) => (CacheUse::Miss, Some(reason)),
    };
    let had_cached_result = miss_reason.as_deref().is_some_and(|reason| reason != lookup::NOTHING_CACHED);
    Ok(ProbeRun {
        id: probe.info.id,
        part_of: probe.info.part_of,
        status: record.status,
        cache,
        had_cached_result: had_cached_result && record.has_slice(),
        miss_reason,
        carried_over,
        cache_mismatch: mismatch,
        duration_ms: started.elapsed().as_millis() as u64,
        units,
        summary: record.summary.clone(),
        shortfalls: shortfalls.iter().take(SHORTFALLS_SHOWN).map(|shortfall| shortfall.to_diagnostic()).collect(),
        shortfall_count: shortfalls.len(),
    })
}

fn obtain(run: &Arc<Run>, probe: Probe, cache: Option<&Cache>) -> (Way, Computed) {
    let identity = Identity::of(probe, &run.inputs.config);
    let unmet = unmet_requirement(run, probe);
    let compute = || compute::run(run, probe, identity.clone(), unmet.clone());
    let Some(cache) = cache else { return (Way::Uncached, compute()) };
    let found = match (&unmet, run.stores.cache_mode) {
        (Some(error), _) => Err(Miss::from(error.to_string())),
        (_, CacheMode::Rebuild) => Err(Miss::from("a rebuild was asked for".to_owned())),
        _ => lookup::find(run, cache, &identity),
    };
    match found {
        Ok(hit) if run.stores.cache_mode == CacheMode::Verify => {
            let mut computed = compute();
            if !hit.record.outputs().eq(computed.record.outputs()) {
                computed.mismatch.get_or_insert_with(|| "the cached result".to_owned());
            }
            (Way::Hit, computed)
        }
        Ok(hit) => match restore(run, cache, probe, *hit) {
            Ok(restored) => (Way::Hit, restored),
            Err(_) if probe.info.rejoins => {
                let computed = compute();
                let is_from_pieces = computed.units.computed == 0;
                (if is_from_pieces { Way::Rejoined } else { Way::Computed(TOO_LARGE_TO_CACHE.to_owned()) }, computed)
            }
            Err(reason) => (Way::Computed(reason), compute()),
        },
        Err(Miss { reason, nearest }) => {
            let may_carry = |record: &Record| {
                run.stores.cache_mode == CacheMode::Use && is_at_hand(run, cache, probe, record).is_ok()
            };
            let mut carried =
                nearest.iter().filter_map(|(record, present)| carry_over::attempt(run, cache, probe, record, present));
            match carried.find(|carried| may_carry(&carried.record)) {
                Some(carried) => (Way::CarriedOver(reason), carried),
                None => (Way::Computed(reason), compute()),
            }
        }
    }
}

/// A probe whose requirement has no slice ends the same way, and says why.
fn unmet_requirement(run: &Run, probe: Probe) -> Option<ProbeError> {
    run.inputs.registry.requirements(probe).into_iter().find_map(|id| {
        let finished = run.state.finished(id).filter(|finished| !finished.record.has_slice())?;
        // Users know a pass only as the probe that it is a part of.
        let whole = finished.probe.info.part_of;
        if let Some(error) = whole.and_then(|_| unmet_requirement(run, finished.probe)) {
            return Some(error);
        }
        let id = whole.unwrap_or(id);
        let cause = finished.record.shortfalls.first().map_or("", |shortfall| &shortfall.message);
        Some(match finished.record.status {
            Status::Unavailable => {
                ProbeError::unavailable("requirement", format!("it needs {id}, which is unavailable: {cause}"))
            }
            _ => ProbeError::failed("requirement", format!("it needs {id}, which failed: {cause}")),
        })
    })
}

/// The error is the reason why it is a miss after all.
fn restore(run: &Run, cache: &Cache, probe: Probe, hit: Hit) -> Result<Computed, String> {
    let Hit { name, entry, mut record, is_remote } = hit;
    // Only the probe knows which pieces a remote store needs beside the record.
    if probe.info.rejoins && cache.is_to_upload(&name) && record.cached_parts(probe).count() <= record.outputs().count()
    {
        return Err(TOO_LARGE_TO_CACHE.to_owned());
    }
    is_at_hand(run, cache, probe, &record)?;
    let is_to_store = is_remote || record.trace.listing != run.listing_digest();
    record.trace.listing = run.listing_digest();
    if !is_to_store {
        cache.mark_used(&name, &entry);
        cache.upload(&name, &entry, false);
    }
    let units = UnitCounts { computed: 0, reused: record.units };
    Ok(Computed { record, head: None, values: Vec::new(), is_cacheable: is_to_store, units, mismatch: None })
}

/// Makes sure that this session has all that it needs of a cached result. The error says what it lacks.
fn is_at_hand(run: &Run, cache: &Cache, probe: Probe, record: &Record) -> Result<(), String> {
    if record.artifacts.iter().any(|(name, _)| !probe.info.artifacts.contains(&name.as_str())) {
        return Err("the cached result names an artifact that the probe does not have".to_owned());
    }
    // Asking for an object fetches it from the remote store, so that the local cache has the whole result.
    let is_cached = |digest| cache.has_object(digest) || cache.object(digest).is_some();
    let cached: Vec<_> = record.cached_parts(probe).filter_map(|blob| blob.object()).collect();
    let is_there = |digest| run.stores.objects.is_here(digest) || (cached.contains(&digest) && is_cached(digest));
    if !record.contents().filter_map(|blob| blob.object()).all(is_there) {
        return Err("a part of the cached result is damaged or missing".to_owned());
    }
    if run.stores.output.exports(probe) { export::restore_artifacts(run, record) } else { Ok(()) }
}
