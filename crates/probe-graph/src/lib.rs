//! Directed graphs over the numbers from 0: shortest chains, cycles, and the edges that break them.
//!
//! Every answer is deterministic, and ties go to the smaller number.

mod cut;
mod hubs;

use std::collections::VecDeque;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, NodeFiltered, Walker};
use rustc_hash::FxHashMap;

pub use crate::hubs::Edges;

#[derive(Debug, Clone, Default)]
pub struct Graph {
    /// Each sorted, and without repeats.
    successors: Vec<Vec<usize>>,
    /// How many of the last nodes are hubs.
    hubs: usize,
}

/// What a breadth-first search found.
pub struct Reached {
    /// Each node with its distance, the nearest first.
    pub order: Vec<(usize, usize)>,
    /// The node before each one. A start is its own. It is a map, so that a small search of a large graph is cheap.
    parents: FxHashMap<usize, usize>,
}

impl Reached {
    /// The nodes from a start to `node`, both included.
    pub fn chain_to(&self, node: usize) -> Option<Vec<usize>> {
        self.parent(node)?;
        let mut chain: Vec<usize> =
            std::iter::successors(Some(node), |&at| self.parent(at).filter(|&parent| parent != at)).collect();
        chain.reverse();
        Some(chain)
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        self.parents.get(&node).copied()
    }
}

impl Graph {
    pub fn new(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut successors = vec![Vec::new(); nodes];
        for (from, to) in edges {
            successors[from].push(to);
        }
        for targets in &mut successors {
            targets.sort_unstable();
            targets.dedup();
        }
        Self { successors, hubs: 0 }
    }

    /// Makes hubs of the last nodes. A hub joins many nodes to many others with few edges, and must not lead to another hub.
    /// A [search](Self::search) passes through it, as if each edge to it went to all its successors.
    fn with_hubs(self, hubs: usize) -> Self {
        Self { hubs, ..self }
    }

    /// How many nodes it has.
    pub fn len(&self) -> usize {
        self.successors.len()
    }

    pub fn is_empty(&self) -> bool {
        self.successors.is_empty()
    }

    pub fn successors(&self, node: usize) -> &[usize] {
        &self.successors[node]
    }

    /// Sorted.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.successors.iter().enumerate().flat_map(|(from, targets)| targets.iter().map(move |&to| (from, to)))
    }

    pub fn reversed(&self) -> Self {
        Self::new(self.successors.len(), self.edges().map(|(from, to)| (to, from))).with_hubs(self.hubs)
    }

    /// Searches from `starts`, at most `depth` edges far, and enters only the nodes that `may_enter`.
    ///
    /// petgraph's breadth-first search gives neither chains nor distances, and allocates for the whole graph.
    pub fn search(
        &self,
        starts: impl IntoIterator<Item = usize>,
        depth: usize,
        may_enter: impl Fn(usize) -> bool,
    ) -> Reached {
        let mut reached = Reached { order: Vec::new(), parents: FxHashMap::default() };
        let mut pending: VecDeque<_> = starts.into_iter().map(|start| (start, 0)).collect();
        pending.retain(|&(start, _)| reached.parents.insert(start, start).is_none());
        while let Some((from, distance)) = pending.pop_front() {
            reached.order.push((from, distance));
            for &to in self.successors[from].iter().filter(|_| distance < depth) {
                let is_hub = to >= self.len() - self.hubs;
                if is_hub && reached.parents.insert(to, from).is_some() {
                    continue;
                }
                for &to in if is_hub { &self.successors[to] } else { std::slice::from_ref(&to) } {
                    if !reached.parents.contains_key(&to) && may_enter(to) {
                        reached.parents.insert(to, from);
                        pending.push_back((to, distance + 1));
                    }
                }
            }
        }
        reached
    }

    /// The order in which a depth-first search from `start` leaves the nodes. Without loops, each
    /// comes after all that it leads to.
    pub fn finishing_order(&self, start: usize, may_enter: impl Fn(usize) -> bool) -> Vec<usize> {
        let graph = self.to_petgraph();
        let allowed = NodeFiltered::from_fn(&graph, |node| node.index() == start || may_enter(node.index()));
        DfsPostOrder::new(&allowed, NodeIndex::new(start)).iter(&allowed).map(NodeIndex::index).collect()
    }

    /// The strongly connected components, each sorted, and each after all that it leads to.
    pub fn components(&self) -> Vec<Vec<usize>> {
        let mut components = Vec::new();
        // Tarjan's algorithm in petgraph recurses, so a long chain would overflow the stack.
        for component in petgraph::algo::kosaraju_scc(&self.to_petgraph()) {
            let mut nodes: Vec<usize> = component.into_iter().map(NodeIndex::index).collect();
            nodes.sort_unstable();
            components.push(nodes);
        }
        components
    }

    /// Each group of nodes that all reach each other, sorted. A lone node is one if it leads to itself.
    pub fn groups(&self) -> Vec<Vec<usize>> {
        let mut groups = self.components();
        groups.retain(|group| group.len() > 1 || self.has_edge(group[0], group[0]));
        groups.sort();
        groups
    }

    /// The edges that have both ends in `group`, which is sorted.
    pub fn edges_within<'a>(&'a self, group: &'a [usize]) -> impl Iterator<Item = (usize, usize)> + 'a {
        let edges = group.iter().flat_map(|&from| self.successors[from].iter().map(move |&to| (from, to)));
        edges.filter(|(_, to)| group.binary_search(to).is_ok())
    }

    /// The nodes of a shortest loop in one of the [`groups`](Self::groups). The last leads back to the first.
    pub fn shortest_loop(&self, group: &[usize]) -> Vec<usize> {
        let inner = self.restricted(group);
        let mut best = Vec::new();
        for start in 0..group.len() {
            let depth = match best.len() {
                0 => usize::MAX,
                1 => break,
                length => length - 2,
            };
            // A loop through a smaller node has already had its turn.
            let reached = inner.search([start], depth, |node| node > start);
            let last = reached.order.iter().find(|(node, _)| inner.has_edge(*node, start));
            best = last.and_then(|(node, _)| reached.chain_to(*node)).unwrap_or(best);
        }
        best.into_iter().map(|node| group[node]).collect()
    }

    /// Few edges whose removal leaves `group` without a loop: the fewest possible up to 16 nodes, and
    /// beyond that the best of three heuristics.
    pub fn cut(&self, group: &[usize]) -> Vec<(usize, usize)> {
        cut::of(&self.restricted(group)).into_iter().map(|(from, to)| (group[from], group[to])).collect()
    }

    pub fn has_edge(&self, from: usize, to: usize) -> bool {
        self.successors[from].binary_search(&to).is_ok()
    }

    fn to_petgraph(&self) -> DiGraph<(), (), usize> {
        let mut graph = DiGraph::default();
        for _ in 0..self.len() {
            graph.add_node(());
        }
        graph.extend_with_edges(self.edges());
        graph
    }

    /// The part within `group`, numbered by position there.
    fn restricted(&self, group: &[usize]) -> Self {
        let position = |node: usize| group.partition_point(|&member| member < node);
        Self::new(group.len(), self.edges_within(group).map(|(from, to)| (position(from), position(to))))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

        #[test]
        fn loops_are_shortest_and_cuts_have_no_edge_to_spare(
            nodes in 2..40_usize,
            pairs in prop::collection::vec((0..40_usize, 0..40_usize), 0..90),
        ) {
            let graph = Graph::new(nodes, pairs.iter().map(|(from, to)| (from % nodes, to % nodes)));
            for group in graph.groups() {
                let found = graph.shortest_loop(&group);
                prop_assert!((0..found.len()).all(|at| graph.has_edge(found[at], found[(at + 1) % found.len()])));
                let closing = |(from, to)| graph.search([to], usize::MAX, |_| true).chain_to(from).unwrap().len();
                prop_assert_eq!(Some(found.len()), graph.edges_within(&group).map(closing).min());

                let cut = graph.cut(&group);
                let has_loop_without = |cut: &[(usize, usize)]| {
                    !Graph::new(nodes, graph.edges_within(&group).filter(|edge| !cut.contains(edge))).groups().is_empty()
                };
                prop_assert!(!has_loop_without(&cut));
                prop_assert!((0..cut.len()).all(|spared| has_loop_without(&[&cut[..spared], &cut[spared + 1..]].concat())));
            }
        }
    }

    #[test]
    fn a_search_passes_through_a_hub() {
        let graph = Graph::new(5, [(0, 4), (1, 4), (4, 2), (4, 3)]).with_hubs(1);
        assert_eq!(graph.search([0], 1, |_| true).order, [(0, 0), (2, 1), (3, 1)]);
        assert_eq!(graph.reversed().search([3], 1, |_| true).chain_to(1), Some(vec![3, 1]));
    }

    #[test]
    fn the_one_edge_that_every_loop_shares_is_the_cut() {
        for nodes in [6, 60] {
            let fan = (2..nodes).flat_map(|middle| [(1, middle), (middle, 0)]);
            let graph = Graph::new(nodes, fan.chain([(0, 1)]));
            assert_eq!(graph.cut(&graph.groups()[0]), [(0, 1)]);
        }
    }
}
