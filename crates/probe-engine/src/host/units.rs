//! Units of external work: each cached by itself, split among shards, and run within the memory there is.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

use probe_cache::{Cache, Entry};
use probe_sdk::host::ComputeUnit;
use probe_sdk::{ProbeError, Unit, UnitResult};
use rayon::prelude::*;

use super::ProbeHost;
use crate::recorder::Worker;
use crate::run::Run;
use crate::supervisor::STACK_SIZE;
use crate::trace::Asked;
use crate::{CacheMode, Shard, lock};

/// A unit's output, and what was asked to compute it. The unit's inputs are only what the probe says that
/// it depends on, so the output is reused only while these answers hold too.
struct Computed {
    trace: Asked,
    output: Vec<u8>,
}

impl Computed {
    fn to_entry(&self) -> Entry {
        let mut payload = postcard::to_stdvec(&self.trace).expect("a trace serialises");
        payload.extend_from_slice(&self.output);
        Entry::plain(payload)
    }

    fn from_entry_if_current(entry: &Entry, run: &Run) -> Option<Self> {
        let (trace, output): (Asked, _) = postcard::take_from_bytes(entry.payload()).ok()?;
        let holds =
            trace.questions.iter().zip(&trace.answers).all(|(question, answer)| run.answer(question) == *answer);
        holds.then(|| Self { trace, output: output.to_owned() })
    }
}

pub(super) fn run(host: &ProbeHost, units: &[Unit], compute: &ComputeUnit<'_>) -> Vec<UnitResult> {
    let run = &host.run;
    let id = host.probe.info.id;
    let mut base = host.code_key();
    for tool in host.probe.info.tools {
        base.add(host.tool_key(tool));
    }
    let names: Vec<Option<String>> = (units.iter())
        .map(|unit| unit.inputs.map(|inputs| format!("units/{id}/{}", base.clone().add(inputs).finish())))
        .collect();
    let place = |index: usize| run.stores.cache.as_ref().zip(names[index].as_deref());
    let cached = |index: usize| place(index).and_then(|(cache, name)| fetch(run, cache, name));

    let reuse = |index| if run.stores.cache_mode == CacheMode::Use { cached(index).map(Ok) } else { None };
    let results: Vec<Option<Result<Computed, ProbeError>>> = (0..units.len()).into_par_iter().map(reuse).collect();
    let reused = results.iter().flatten().count();
    let mut pending = assigned(units, run.shard);
    pending.retain(|&index| results[index].is_none());
    let to_compute = pending.len();

    let results = Mutex::new(results);
    let done = AtomicUsize::new(0);
    in_parallel(units, pending, &|worker, index| {
        let progress = format!("{} of {to_compute} done, now {}", done.load(Ordering::Relaxed), units[index].name);
        run.observer.progressed(id, &progress);
        let (output, trace) = host.recorder.record_unit(worker, || match host.processes.is_cancelled() {
            true => Err(ProbeError::failed("timeout", "the probe's time had run out")),
            false => compute(index),
        });
        let result = output.map(|output| Computed { trace, output });
        if let (Ok(computed), Some((cache, name))) = (&result, place(index)) {
            if run.stores.cache_mode == CacheMode::Verify
                && cached(index).is_some_and(|old| old.output != computed.output)
            {
                lock(&host.tally).mismatch = Some(format!("the cached unit {}", units[index].name));
            }
            if !host.recorder.is_torn() {
                let entry = computed.to_entry();
                cache.put(name, &entry);
                cache.upload(name, &entry, true);
            }
        }
        lock(&results)[index] = Some(result);
        done.fetch_add(1, Ordering::Relaxed);
    });

    let results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    let is_whole = results.iter().all(|result| matches!(result, Some(Ok(_))));
    let results = results.into_iter().map(|result| conclude(host, result)).collect();
    let mut tally = lock(&host.tally);
    let counts = tally.units.get_or_insert_default();
    counts.computed += to_compute;
    counts.reused += reused;
    tally.is_unbounded |= !is_whole || names.contains(&None);
    tally.parts.extend(names.into_iter().flatten());
    results
}

/// The probe depends on what a unit asked, whether or not the unit came from the cache.
fn conclude(host: &ProbeHost, result: Option<Result<Computed, ProbeError>>) -> UnitResult {
    match result {
        None => UnitResult::Omitted,
        Some(Err(error)) => UnitResult::Failed(error),
        Some(Ok(Computed { trace, output })) => {
            for (question, answer) in trace.questions.into_iter().zip(trace.answers) {
                host.adopt(question, answer);
            }
            UnitResult::Done(output)
        }
    }
}

fn fetch(run: &Run, cache: &Cache, name: &str) -> Option<Computed> {
    if let Some(entry) = cache.get_local(name)
        && let Some(computed) = Computed::from_entry_if_current(&entry, run)
    {
        cache.mark_used(name, &entry);
        cache.upload(name, &entry, false);
        return Some(computed);
    }
    let entry = cache.get_remote(name)?;
    Computed::from_entry_if_current(&entry, run).inspect(|_| cache.put(name, &entry))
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
fn in_parallel(units: &[Unit], pending: Vec<usize>, work: &(dyn Fn(Worker, usize) + Sync)) {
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
    let queue = Mutex::new((pending, 0));
    let freed = Condvar::new();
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
    let threads_each = rayon::current_num_threads() / workers.max(1);
    // A worker has a pool of its own, so that a unit's parallel iterators stay on threads that are known to work for it.
    let serve = || {
        let worker = Worker::unique();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads_each).stack_size(STACK_SIZE);
        let pool = pool.start_handler(move |_| worker.adopt_this_thread()).build().expect("a thread can be started");
        while let Some((index, _reservation)) = next() {
            pool.install(|| work(worker, index));
        }
    };
    std::thread::scope(|scope| {
        for thread in (0..workers).map(|_| scope.spawn(serve)).collect::<Vec<_>>() {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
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
        use std::sync::atomic::AtomicU32;

        let units = vec![Unit::new("huge", None).memory_mib(1 << 40); 4];
        let running = AtomicU32::new(0);
        let ran = AtomicU32::new(0);
        in_parallel(&units, vec![0, 1, 2, 3], &|_, _| {
            assert_eq!(running.fetch_add(1, Ordering::SeqCst), 0);
            std::thread::sleep(std::time::Duration::from_millis(10));
            running.fetch_sub(1, Ordering::SeqCst);
            ran.fetch_add(1, Ordering::SeqCst);
        });
        assert_eq!(ran.into_inner(), 4);
    }
}
