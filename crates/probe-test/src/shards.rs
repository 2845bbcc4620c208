//! Divides the tests among shards by their recorded times.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use probe_engine::Shard;

use crate::launches::Plan;

/// What starting a test file costs, which its recorded time leaves out.
const START_MILLISECONDS: u64 = 50;

/// Leaves each plan with the shard's own tests, and returns the others. Tests that share an argument stay together.
pub(crate) fn keep_one(plans: &mut [Plan], shard: Shard, milliseconds: &BTreeMap<String, u32>) -> BTreeSet<String> {
    let mut known = Vec::from_iter(milliseconds.values().copied());
    known.sort_unstable();
    let usual = known.get(known.len() / 2).copied().unwrap_or_default();
    let mut units: BTreeMap<(usize, String), u64> = BTreeMap::new();
    for (position, plan) in plans.iter().enumerate() {
        for (test, argument) in &plan.launch.tests {
            let time = u64::from(milliseconds.get(test).copied().unwrap_or(usual));
            *units.entry((position, argument.clone())).or_insert(START_MILLISECONDS) += time;
        }
    }
    let mut units = Vec::from_iter(units);
    units.sort_by_key(|(_, time)| Reverse(*time));
    let mut loads = vec![0; shard.count.min(units.len())];
    let mut own = BTreeSet::new();
    for (unit, time) in units {
        let lightest = (0..loads.len()).min_by_key(|&index| loads[index]).unwrap_or_default();
        loads[lightest] += time;
        if lightest + 1 == shard.index {
            own.insert(unit);
        }
    }

    let mut others = BTreeSet::new();
    for (position, plan) in plans.iter_mut().enumerate() {
        let gone = plan.launch.tests.extract_if(.., |(_, argument)| !own.contains(&(position, argument.clone())));
        others.extend(gone.map(|(test, _)| test));
    }
    // A test of two runners may be here for one of them.
    for (test, _) in plans.iter().flat_map(|plan| &plan.launch.tests) {
        others.remove(test);
    }
    others
}
