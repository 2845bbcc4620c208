//! Many small units that are computed together, such as one for each file.
//!
//! Locally they are kept in packs, since thousands of entries would slow every run that lists the cache.
//! In a remote store each is an entry of its own, so that concurrent shards need no shared list of packs.

use std::ops::Range;

use probe_cache::{Cache, Entry, FactPacks};
use probe_sdk::host::ComputeBatch;
use probe_sdk::{Digest, Hasher, ProbeError, Tool, Unit, UnitResult, text};
use rayon::prelude::*;

use super::ProbeHost;
use super::units::available_memory_mib;
use crate::{CacheMode, Shard, lock};

/// A request mostly waits, so many more than there are cores can be under way.
const REMOTE_REQUESTS_AT_ONCE: usize = 32;
/// Outputs are far larger than facts, and every run that misses loads the spare ones too.
const SPARE_OUTPUTS: usize = 500;

pub(super) fn run(host: &ProbeHost, tool: &Tool, units: &[Unit], compute: &ComputeBatch<'_>) -> Vec<UnitResult> {
    let run = &host.run;
    let id = host.probe.info.id;
    let family = host.code_key().add(tool.name).add(host.tool_key(tool)).finish();
    let store = run.stores.cache.as_ref().map(|cache| Store::open(cache, id, family));
    let cached = match &store {
        Some(store) if run.stores.cache_mode != CacheMode::Rebuild => store.fetch(units),
        _ => vec![None; units.len()],
    };
    let (reusable, to_verify) = match run.stores.cache_mode {
        CacheMode::Use => (cached, vec![None; units.len()]),
        _ => (vec![None; units.len()], cached),
    };
    let reused = reusable.iter().flatten().count();
    let pending: Vec<usize> = assigned(units, run.shard).filter(|&index| reusable[index].is_none()).collect();
    let mut results: Vec<UnitResult> =
        reusable.into_iter().map(|output| output.map_or(UnitResult::Omitted, UnitResult::Done)).collect();

    let questions_before = host.recorder.len();
    if !pending.is_empty() {
        run.observer.progressed(id, &format!("{} to compute, {reused} cached", text::count(pending.len(), "unit")));
        let mut outputs = compute(&pending, processes_at_once(units, &pending)).into_iter();
        let no_output = || Err(ProbeError::failed("no-output", "the probe gave no output for a unit"));
        for &index in &pending {
            results[index] = outputs.next().unwrap_or_else(no_output).map_or_else(UnitResult::Failed, UnitResult::Done);
        }
    }
    let is_covered = host.recorder.len() == questions_before && !host.recorder.is_torn();
    if let Some(store) = store.filter(|_| is_covered) {
        store.keep(units, &results, &pending);
    }

    let differs = |&&index: &&usize| match (&to_verify[index], &results[index]) {
        (Some(cached), UnitResult::Done(output)) => cached != output,
        _ => false,
    };
    let mut tally = lock(&host.tally);
    if let Some(&index) = pending.iter().find(differs) {
        tally.mismatch = Some(format!("the cached unit {}", units[index].name));
    }
    let counts = tally.units.get_or_insert_default();
    counts.computed += pending.len();
    counts.reused += reused;
    tally.is_unbounded |= !is_covered
        || units.iter().any(|unit| unit.inputs.is_none())
        || results.iter().any(|result| !matches!(result, UnitResult::Done(_)));
    results
}

/// One for each core, while the memory suffices for the largest unit in each. One always runs.
fn processes_at_once(units: &[Unit], pending: &[usize]) -> usize {
    let each = pending.iter().map(|&index| units[index].memory_mib).max().unwrap_or_default().max(1);
    let fitting = available_memory_mib().map_or(usize::MAX, |available| (available / each) as usize);
    fitting.clamp(1, rayon::current_num_threads())
}

struct Store<'a> {
    cache: &'a Cache,
    probe: &'a str,
    family: Digest,
    packs: FactPacks<'a>,
}

impl<'a> Store<'a> {
    fn open(cache: &'a Cache, probe: &'a str, family: Digest) -> Self {
        Self { cache, probe, family, packs: FactPacks::open(cache, family).sparing(SPARE_OUTPUTS) }
    }

    fn remote_name(&self, inputs: Digest) -> String {
        format!("units/{}/{}", self.probe, Hasher::new().add(self.family).add(inputs).finish())
    }

    /// Each unit's cached output. Those that only the remote store has are added to the packs.
    fn fetch(&self, units: &[Unit]) -> Vec<Option<Vec<u8>>> {
        let fetch = |unit: &Unit| {
            let inputs = unit.inputs?;
            if let Some(output) = self.packs.get(inputs) {
                return Some(output.to_vec());
            }
            let output = self.cache.get_remote(&self.remote_name(inputs))?.into_payload();
            self.packs.add(inputs, output.clone());
            Some(output)
        };
        self.with_room_for_requests(|| units.par_iter().with_max_len(1).map(fetch).collect())
    }

    /// Stores the `computed` outputs, and gives a writable remote store all that it lacks.
    fn keep(&self, units: &[Unit], results: &[UnitResult], computed: &[usize]) {
        let keep = |(index, (unit, result)): (usize, (&Unit, &UnitResult))| {
            let (Some(inputs), UnitResult::Done(output)) = (unit.inputs, result) else { return };
            let is_new = computed.binary_search(&index).is_ok();
            if is_new {
                self.packs.add(inputs, output.clone());
            }
            let came_from_remote = !is_new && self.packs.get(inputs).is_none();
            if self.cache.has_remote() && !came_from_remote {
                let entry = Entry::new(Vec::new(), Vec::new(), output.clone());
                self.cache.upload(&self.remote_name(inputs), &entry, None, is_new);
            }
        };
        self.with_room_for_requests(|| units.par_iter().zip(results).enumerate().with_max_len(1).for_each(keep));
        self.packs.save();
    }

    fn with_room_for_requests<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let threads = || rayon::ThreadPoolBuilder::new().num_threads(REMOTE_REQUESTS_AT_ONCE).build().ok();
        match self.cache.has_remote().then(threads).flatten() {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

/// The units of this shard: neighbours with about its share of the cost. What is cached plays no
/// part, so that shards with different caches agree.
fn assigned(units: &[Unit], shard: Option<Shard>) -> Range<usize> {
    let Some(Shard { index, count }) = shard else { return 0..units.len() };
    let mut middles = Vec::new();
    let mut total = 0;
    for unit in units {
        let cost = u128::from(unit.cost.max(1));
        middles.push(2 * total + cost);
        total += cost;
    }
    // A unit goes to the shard in whose share its middle lies. Both sides are doubled, to stay whole.
    let end_of = |shard: usize| middles.partition_point(|middle| middle * (count as u128) < 2 * total * shard as u128);
    end_of(index - 1)..end_of(index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_get_neighbours_and_cover_every_unit_once() {
        let units: Vec<Unit> = [9, 1, 5, 4, 3, 2].map(|cost| Unit::new(cost.to_string(), None).cost(cost)).into();
        let shards =
            |count| (1..=count).map(|index| assigned(&units, Some(Shard { index, count }))).collect::<Vec<_>>();
        assert_eq!(shards(2), [0..2, 2..6]);
        for count in [1, 3, 100] {
            assert_eq!(shards(count).into_iter().flatten().collect::<Vec<_>>(), [0, 1, 2, 3, 4, 5]);
        }
    }
}
