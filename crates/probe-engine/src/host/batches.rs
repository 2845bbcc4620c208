//! Many small units that are computed together, such as one for each file.
//!
//! They are kept in packs, since thousands of entries would slow every run that lists the cache.

use std::ops::Range;

use probe_cache::{Cache, FactPacks};
use probe_sdk::host::ComputeBatch;
use probe_sdk::{Digest, Hasher, ProbeError, Tool, Unit, UnitResult, text};
use rayon::prelude::*;

use super::ProbeHost;
use super::units::available_memory_mib;
use crate::{CacheMode, Shard, lock};

/// Outputs are far larger than facts.
const SPARE_OUTPUTS: usize = 500;
/// So many units are little work, and so is one in [`SMALL_SHARE`].
const FEW_UNITS: usize = 50;
const SMALL_SHARE: usize = 10;

pub(super) fn run(host: &ProbeHost, tool: &Tool, units: &[Unit], compute: &ComputeBatch<'_>) -> Vec<UnitResult> {
    let run = &host.run;
    let id = host.probe.info.id;
    let family = host.code_key().add(tool.name).add(host.tool_key(tool)).finish();
    let store = run.stores.cache.as_ref().map(|cache| Store::open(cache, family));
    let cached = match &store {
        Some(store) if run.stores.cache_mode != CacheMode::Rebuild => store.fetch(units),
        _ => vec![None; units.len()],
    };
    let (reusable, to_verify) = match run.stores.cache_mode {
        CacheMode::Use => (cached, vec![None; units.len()]),
        _ => (vec![None; units.len()], cached),
    };
    let reused = reusable.iter().flatten().count();
    let mut pending: Vec<usize> = assigned(units, run.shard).filter(|&index| reusable[index].is_none()).collect();
    let mut results: Vec<UnitResult> =
        reusable.into_iter().map(|output| output.map_or(UnitResult::Omitted, UnitResult::Done)).collect();
    let focus = lock(&run.state.focus).clone();
    if let Some(focus) = focus {
        for index in defer(units, &mut pending, |unit| focus.has(&run.inputs.snapshot, &unit.name)) {
            results[index] = UnitResult::Deferred;
            lock(&run.state.deferring).insert(id);
        }
    }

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
    tally.parts.insert(FactPacks::group_of(family));
    let counts = tally.units.get_or_insert_default();
    counts.computed += pending.len();
    counts.reused += reused;
    tally.is_unbounded |= !is_covered
        || units.iter().any(|unit| unit.inputs.is_none())
        || results.iter().any(|result| !matches!(result, UnitResult::Done(_)));
    results
}

/// Takes from `pending` the units that are not needed now. If those are little work, it takes none, since only a whole result is cached.
fn defer(units: &[Unit], pending: &mut Vec<usize>, is_needed: impl Fn(&Unit) -> bool + Sync) -> Vec<usize> {
    let others: Vec<usize> = pending.par_iter().copied().filter(|&index| !is_needed(&units[index])).collect();
    if others.len() <= FEW_UNITS.max(units.len() / SMALL_SHARE) {
        return Vec::new();
    }
    pending.retain(|index| others.binary_search(index).is_err());
    others
}

/// One for each core, while the memory suffices for the largest unit in each. One always runs.
fn processes_at_once(units: &[Unit], pending: &[usize]) -> usize {
    let each = pending.iter().map(|&index| units[index].memory_mib).max().unwrap_or_default().max(1);
    let fitting = available_memory_mib().map_or(usize::MAX, |available| (available / each) as usize);
    fitting.clamp(1, rayon::current_num_threads())
}

struct Store<'a> {
    cache: &'a Cache,
    family: Digest,
    packs: FactPacks,
}

impl<'a> Store<'a> {
    fn open(cache: &'a Cache, family: Digest) -> Self {
        Self { cache, family, packs: FactPacks::open(cache, family).sparing(SPARE_OUTPUTS) }
    }

    fn remote_key(&self, inputs: Digest) -> Digest {
        Hasher::new().add(self.family).add(inputs).finish()
    }

    /// Each unit's cached output. Those that only the remote store has are added to the packs.
    fn fetch(&self, units: &[Unit]) -> Vec<Option<Vec<u8>>> {
        let local = |unit: &Unit| Some(self.packs.get(unit.inputs?)?.to_owned());
        let mut outputs: Vec<Option<Vec<u8>>> = units.par_iter().map(local).collect();
        let lacking = (0..units.len()).filter(|&index| outputs[index].is_none());
        let lacking: Vec<(usize, Digest)> = lacking.filter_map(|index| Some((index, units[index].inputs?))).collect();
        let keys: Vec<Digest> = lacking.iter().map(|(_, inputs)| self.remote_key(*inputs)).collect();
        for ((index, inputs), output) in lacking.into_iter().zip(self.cache.remote_values(&keys)) {
            if let Some(output) = output {
                self.packs.add(inputs, output.to_owned());
                outputs[index] = Some(output.to_owned());
            }
        }
        outputs
    }

    /// Stores the `computed` outputs, and gives a writable remote store all that it lacks.
    fn keep(&self, units: &[Unit], results: &[UnitResult], computed: &[usize]) {
        for (index, (unit, result)) in units.iter().zip(results).enumerate() {
            let (Some(inputs), UnitResult::Done(output)) = (unit.inputs, result) else { continue };
            let is_fresh = computed.binary_search(&index).is_ok();
            if is_fresh {
                self.packs.add(inputs, output.clone());
            }
            self.cache.upload_value(self.remote_key(inputs), output, is_fresh);
        }
        self.packs.save(self.cache);
        self.cache.note_needed(self.family, &Vec::from_iter(units.iter().filter_map(|unit| unit.inputs)));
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
