//! Dissolves a cycle that exists only through a barrel, or only through types.

mod rewrites;

use std::collections::{BTreeMap, BTreeSet};

use probe_graph::Graph;
use probe_sdk::prelude::*;
use probe_sdk::{Repair, text};

use self::rewrites::{Rewrite, Rewriter};
use crate::erased_imports::loading::{Load, Modules};
use crate::project::{Reach, Resolver};

/// A repair is offered only if no loop is left in the group, and has no rewrite that it could do without.
pub(crate) fn offer(cx: &Context, findings: &[Finding]) -> Result<Vec<Repair>, ProbeError> {
    let modules = Modules::read(cx)?;
    let resolver = Resolver::new(cx, Reach::Listed);
    let all = modules.loads_in_cycles(cx);
    let mut repairs = Vec::new();
    let mut by_ends: BTreeMap<(&str, &str), Vec<&Load<'_>>> = BTreeMap::new();
    for load in &all {
        by_ends.entry((modules.path(load.from), modules.path(load.to))).or_default().push(load);
    }
    let mut rewriter = Rewriter { cx, modules: &modules, resolver: &resolver, runs_something: BTreeMap::new() };
    for finding in findings {
        let mut loads: Vec<&Load<'_>> =
            finding.edges.iter().filter_map(|edge| by_ends.get(&(&edge.from, &edge.to))).flatten().copied().collect();
        if loads.is_empty() {
            continue;
        }
        loads.sort_by_key(|load| (load.from, load.edge.line, load.edge.column));
        let same_files = loads.chunk_by(|left, right| left.from == right.from);
        let mut rewrites: Vec<Option<Rewrite>> = same_files.flat_map(|loads| rewriter.rewrite_file(loads)).collect();
        if !keep_needed(&loads, &mut rewrites) {
            continue;
        }
        let (types, barrels): (Vec<Rewrite>, Vec<Rewrite>) =
            rewrites.into_iter().flatten().partition(|rewrite| rewrite.is_to_types);
        let parts = [
            (types.len(), "use `import type`"),
            (barrels.len(), "import from the defining files, and not from a barrel,"),
        ];
        let parts = parts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{what} in {}", text::count(*count, "import")));
        let kind = if barrels.is_empty() { "import-type" } else { "skip-barrel" };
        let is_safe = barrels.iter().all(|rewrite| rewrite.is_safe);
        let patches = types.into_iter().chain(barrels).flat_map(|rewrite| rewrite.patches).collect();
        repairs.push(Repair::new(finding, kind, parts.collect::<Vec<_>>().join("; "), patches).safe(is_safe));
    }
    Ok(repairs)
}

/// Drops each rewrite without which there is still no loop. Returns false if a loop remains even with all of them.
fn keep_needed(loads: &[&Load<'_>], rewrites: &mut [Option<Rewrite>]) -> bool {
    // For each file, those that load it, and by how many imports.
    let mut loaders: BTreeMap<usize, BTreeMap<usize, usize>> = BTreeMap::new();
    for (load, rewrite) in loads.iter().zip(&*rewrites) {
        for &to in rewrite.as_ref().map_or(std::slice::from_ref(&load.to), |rewrite| &rewrite.instead) {
            *loaders.entry(to).or_default().entry(load.from).or_default() += 1;
        }
    }
    // A file that nothing loads is on no loop.
    let numbers: BTreeMap<usize, usize> = loaders.keys().copied().zip(0..).collect();
    let edges =
        loaders.iter().flat_map(|(to, from)| from.keys().filter_map(|from| Some((*numbers.get(from)?, numbers[to]))));
    if !Graph::new(numbers.len(), edges).groups().is_empty() {
        return false;
    }
    // Marking an import as types changes the least, so those are the last to be spared.
    for spares_types in [false, true] {
        for (load, rewrite) in loads.iter().zip(&mut *rewrites) {
            let is_spare =
                |rewrite: &mut Rewrite| rewrite.is_to_types == spares_types && !leads_to(&loaders, load.to, load.from);
            let Some(spared) = rewrite.take_if(is_spare) else { continue };
            for to in spared.instead {
                let theirs = loaders.entry(to).or_default();
                if let Some(count @ 2..) = theirs.remove(&load.from) {
                    theirs.insert(load.from, count - 1);
                }
            }
            *loaders.entry(load.to).or_default().entry(load.from).or_default() += 1;
        }
    }
    true
}

/// Searches back from `to`, since a barrel loads many files but each of those has few loaders.
fn leads_to(loaders: &BTreeMap<usize, BTreeMap<usize, usize>>, from: usize, to: usize) -> bool {
    let mut pending = vec![to];
    let mut seen = BTreeSet::from([to]);
    while let Some(file) = pending.pop() {
        let Some(own) = loaders.get(&file) else { continue };
        if own.contains_key(&from) {
            return true;
        }
        pending.extend(own.keys().filter(|&&loader| seen.insert(loader)));
    }
    from == to
}
