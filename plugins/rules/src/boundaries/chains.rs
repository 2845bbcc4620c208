//! The shortest chains of imports from some places to the places that a boundary may forbid.

use std::collections::BTreeMap;

use probe_graph::{Graph, Reached};

/// A longer chain is shown only this far.
const LONGEST_SHOWN: usize = 12;

#[derive(Clone)]
pub(crate) struct Chain {
    /// The first places before the end.
    pub(crate) through: Vec<usize>,
    /// How many more there are.
    pub(crate) omitted: usize,
    pub(crate) end: usize,
}

impl Chain {
    pub(crate) fn direct(end: usize) -> Self {
        Self { through: Vec::new(), omitted: 0, end }
    }

    /// This chain, continued by one that starts at its end.
    pub(crate) fn then(&self, next: &Self) -> Self {
        let mut through = self.through.clone();
        if self.omitted == 0 {
            through.extend(&next.through);
        }
        through.truncate(LONGEST_SHOWN);
        let length = self.through.len() + self.omitted + next.through.len() + next.omitted;
        Self { omitted: length - through.len(), through, end: next.end }
    }
}

/// For each of `starts`, a chain to each end that it reaches through places that `passes`. A chain stops at its first end.
///
/// It searches back from each end, so a graph that no one crosses costs one pass, however many files start there.
pub(crate) fn find(
    graph: &Graph,
    starts: &[usize],
    passes: impl Fn(usize) -> bool,
    is_end: impl Fn(usize) -> bool,
) -> BTreeMap<usize, Vec<Chain>> {
    let is_on_the_way = |node: usize| passes(node) && !is_end(node);
    let ahead = graph.search(starts.iter().copied(), usize::MAX, is_on_the_way);
    let steps = ahead.order.iter().flat_map(|&(from, _)| graph.successors(from).iter().map(move |&to| (to, from)));
    let backwards = Graph::new(graph.len(), steps);

    let mut chains: BTreeMap<usize, Vec<Chain>> = starts.iter().map(|&start| (start, Vec::new())).collect();
    for end in (0..graph.len()).filter(|&node| is_end(node) && !backwards.successors(node).is_empty()) {
        let behind = backwards.search([end], usize::MAX, is_on_the_way);
        for &(node, distance) in &behind.order {
            if node != end
                && let Some(own) = chains.get_mut(&node)
            {
                own.push(chain_from(node, distance, end, &behind));
            }
            // A start may be an end for other importers. Its chains leave it, but no chain leads through it.
            for &start in backwards.successors(node).iter().filter(|&&start| is_end(start) && start != end) {
                let Some(own) = chains.get_mut(&start) else { continue };
                let has_one_to_this_end = own.last().is_some_and(|last| last.end == end);
                if !has_one_to_this_end {
                    let first = Chain { through: vec![start], omitted: 0, end: node };
                    own.push(first.then(&chain_from(node, distance, end, &behind)));
                }
            }
        }
    }
    chains
}

fn chain_from(start: usize, distance: usize, end: usize, behind: &Reached) -> Chain {
    let through: Vec<usize> =
        std::iter::successors(Some(start), |&node| behind.parent(node)).take(distance.min(LONGEST_SHOWN)).collect();
    Chain { omitted: distance - through.len(), through, end }
}
