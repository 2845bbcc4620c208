//! Units of external work: each cached by itself, split among shards, and run within the memory there is.

use std::cmp::Reverse;
use std::sync::{Condvar, Mutex, PoisonError};

use probe_cache::{Cache, Entry};
use probe_sdk::host::{ComputeUnit, Host};
use probe_sdk::{ProbeError, Unit, UnitResult};
use rayon::prelude::*;

use super::ProbeHost;
use crate::record::digest_of;
use crate::{CacheMode, Shard, lock};

pub(super) fn run(host: &ProbeHost, units: &[Unit], compute: &ComputeUnit<'_>) -> Vec<UnitResult> {
    let (world, id) = (&host.world, host.probe.info.id);
    let mut base = host.code_key();
    for tool in host.probe.info.tools {
        base.add(digest_of(&host.tool_version(tool)));
    }
    let names: Vec<Option<String>> = (units.iter())
        .map(|unit| unit.inputs.map(|inputs| format!("units/{id}/{}", base.clone().add(inputs).finish())))
        .collect();
    let place = |index: usize| world.cache.as_ref().zip(names[index].as_deref());
    let cached = |index: usize| place(index).and_then(|(cache, name)| fetch(cache, name));

    let reuse = |index| (world.cache_mode == CacheMode::Use).then(|| cached(index)).flatten();
    let results: Vec<_> = (0..units.len())
        .into_par_iter()
        .map(|index| reuse(index).map_or(UnitResult::Omitted, UnitResult::Done))
        .collect();
    let is_done = |result: &&UnitResult| matches!(result, UnitResult::Done(_));
    let reused = results.iter().filter(is_done).count();
    let mut pending = assigned(units, world.shard);
    pending.retain(|&index| !is_done(&&results[index]));
    let computed = pending.len();

    let questions_before = host.recorder.len();
    let is_covered = || host.recorder.len() == questions_before && !host.recorder.is_torn();
    let results = Mutex::new((results, 0));
    in_parallel(units, pending, &|index| {
        let done = lock(&results).1;
        world.observer.progressed(id, &format!("{} of {computed} done, now {}", done, units[index].name));
        let output = if host.processes.is_cancelled() {
            Err(ProbeError::failed("timeout", "the probe's time had run out"))
        } else {
            compute(index)
        };
        let result = output.map_or_else(UnitResult::Failed, |output| {
            if world.cache_mode == CacheMode::Verify && cached(index).is_some_and(|cached| cached != output) {
                lock(&host.tally).mismatch = Some(format!("the cached unit {}", units[index].name));
            }
            let entry = Entry::new(Vec::new(), Vec::new(), output);
            if let Some((cache, name)) = place(index).filter(|_| is_covered()) {
                cache.put(name, &entry);
                cache.upload(name, &entry, None, true);
            }
            UnitResult::Done(entry.into_payload())
        });
        let (results, done) = &mut *lock(&results);
        (results[index], *done) = (result, *done + 1);
    });

    let (results, _) = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    let mut tally = lock(&host.tally);
    let counts = tally.units.get_or_insert_default();
    (counts.computed, counts.reused) = (counts.computed + computed, counts.reused + reused);
    tally.is_unbounded |= !is_covered() || names.contains(&None) || !results.iter().all(|result| is_done(&result));
    tally.unit_names.extend(names.into_iter().flatten());
    results
}

fn fetch(cache: &Cache, name: &str) -> Option<Vec<u8>> {
    let local = cache.get_local(name).inspect(|entry| {
        cache.mark_used(name, entry);
        cache.upload(name, entry, None, false);
    });
    local.or_else(|| cache.get_remote(name).inspect(|entry| cache.put(name, entry))).map(Entry::into_payload)
}

/// The units of this shard, the costliest first. Each unit goes to the shard with the least work so
/// far. What is cached plays no part, so that shards with different caches agree.
fn assigned(units: &[Unit], shard: Option<Shard>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..units.len()).collect();
    order.sort_by_key(|&index| (Reverse(units[index].cost), &units[index].name));
    if let Some(Shard { index: own, count }) = shard {
        let mut loads = vec![0u64; count.min(units.len())];
        order.retain(|&index| {
            let lightest = (0..loads.len()).min_by_key(|&shard| loads[shard]).unwrap_or_default();
            loads[lightest] += units[index].cost.max(1);
            lightest + 1 == own
        });
    }
    order
}

/// Runs `work` on each of `pending`, one for each core, while their memory fits. One always runs.
fn in_parallel(units: &[Unit], pending: Vec<usize>, work: &(dyn Fn(usize) + Sync)) {
    struct Reservation<'a>(&'a Mutex<(Vec<usize>, u64)>, &'a Condvar, u64);
    impl Drop for Reservation<'_> {
        // Also when `work` panics, or the other workers would wait for ever.
        fn drop(&mut self) {
            lock(self.0).1 -= self.2;
            self.1.notify_all();
        }
    }

    let workers = rayon::current_num_threads().min(pending.len());
    let budget = if workers > 1 { available_memory_mib().unwrap_or(u64::MAX) } else { u64::MAX };
    let (queue, freed) = (Mutex::new((pending, 0)), Condvar::new());
    let next = || {
        let mut state = lock(&queue);
        while !state.0.is_empty() {
            let fits = |&index: &usize| state.1 == 0 || state.1 + units[index].memory_mib <= budget;
            if let Some(position) = state.0.iter().position(fits) {
                let index = state.0.remove(position);
                state.1 += units[index].memory_mib;
                return Some((index, Reservation(&queue, &freed, units[index].memory_mib)));
            }
            state = freed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    };
    rayon::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|_| {
                while let Some((index, _reservation)) = next() {
                    work(index);
                }
            });
        }
    });
}

/// What the machine has free, or the container's limit if that is less.
pub(super) fn available_memory_mib() -> Option<u64> {
    let read = |path: &str| std::fs::read_to_string(path).ok();
    let free = read("/proc/meminfo").and_then(|text| {
        let kib: u64 = text.split_once("MemAvailable:")?.1.split_whitespace().next()?.parse().ok()?;
        Some(kib >> 10)
    });
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    limits.into_iter().filter_map(|path| Some(read(path)?.trim().parse::<u64>().ok()? >> 20)).chain(free).min()
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[test]
    fn shards_split_the_units_evenly_and_completely() {
        let units: Vec<Unit> = [9, 1, 5, 4, 3, 2].map(|cost| Unit::new(cost.to_string(), None).cost(cost)).into();
        let costs = |index, count| -> Vec<u64> {
            assigned(&units, Some(Shard { index, count })).into_iter().map(|unit| units[unit].cost).collect()
        };
        assert_eq!([costs(1, 2), costs(2, 2)], [vec![9, 3], vec![5, 4, 2, 1]]);
        assert_eq!([costs(6, 100), costs(7, 100)], [vec![1], vec![]]);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn units_that_do_not_fit_in_memory_together_run_one_by_one() {
        let units = vec![Unit::new("huge", None).memory_mib(1 << 40); 4];
        let (running, ran) = (AtomicU32::new(0), AtomicU32::new(0));
        in_parallel(&units, vec![0, 1, 2, 3], &|_| {
            assert_eq!(running.fetch_add(1, Ordering::SeqCst), 0);
            std::thread::sleep(std::time::Duration::from_millis(10));
            running.fetch_sub(1, Ordering::SeqCst);
            ran.fetch_add(1, Ordering::SeqCst);
        });
        assert_eq!(ran.into_inner(), 4);
    }
}
