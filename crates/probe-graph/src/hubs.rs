//! Builds a graph in which groups of nodes are reached through hubs.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::Graph;

/// The edges of a graph. An edge may lead to a whole group, which is known by a key and becomes one more
/// node, a hub. [`Graph::search`] passes through a hub without counting it.
pub struct Edges<K> {
    direct: Vec<(usize, usize)>,
    hubs: FxHashMap<K, usize>,
    /// Each a node and the number of a hub.
    into_hubs: Vec<(usize, usize)>,
    out_of_hubs: Vec<(usize, usize)>,
}

impl<K> Default for Edges<K> {
    fn default() -> Self {
        Self { direct: Vec::new(), hubs: FxHashMap::default(), into_hubs: Vec::new(), out_of_hubs: Vec::new() }
    }
}

impl<K: Hash + Eq> Edges<K> {
    /// Adds an edge to each of the `targets`. If they are a `group`, they are read only the first time.
    pub fn add(&mut self, from: usize, group: Option<K>, targets: impl IntoIterator<Item = usize>) {
        let Some(group) = group else { return self.direct.extend(targets.into_iter().map(|to| (from, to))) };
        let next = self.hubs.len();
        let hub = *self.hubs.entry(group).or_insert(next);
        if hub == next {
            self.out_of_hubs.extend(targets.into_iter().map(|to| (to, hub)));
        }
        self.into_hubs.push((from, hub));
    }

    /// The hubs are numbered after the `nodes`.
    pub fn into_graph(self, nodes: usize) -> Graph {
        let into_hubs = self.into_hubs.into_iter().map(|(from, hub)| (from, nodes + hub));
        let out_of_hubs = self.out_of_hubs.into_iter().map(|(to, hub)| (nodes + hub, to));
        let edges = self.direct.into_iter().chain(into_hubs).chain(out_of_hubs);
        Graph::new(nodes + self.hubs.len(), edges).with_hubs(self.hubs.len())
    }
}
