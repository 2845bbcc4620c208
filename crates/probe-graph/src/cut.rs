//! A small feedback arc set. Put the nodes in a row; the edges that point backwards break every loop.
//!
//! petgraph has only the greedy heuristic, and gives its edges but not the row, which the later steps improve.

use petgraph::algo::{DfsSpace, has_path_connecting};

use crate::Graph;

/// Up to this many nodes, every subset can be tried.
const MOST_FOR_EXACT: usize = 16;
/// Each round of improvement is linear in the edges but for the moves themselves.
const MOST_ROUNDS: usize = 8;

pub(crate) fn of(graph: &Graph) -> Vec<(usize, usize)> {
    let nodes = graph.successors.len();
    if nodes <= MOST_FOR_EXACT {
        return backwards(graph, &best_row(graph));
    }
    let reversed = graph.reversed();
    let mirrored = greedy_row(&reversed, graph).into_iter().rev().collect();
    let searched = graph.finishing_order(0, |_| true).into_iter().rev().collect();
    let rows = [greedy_row(graph, &reversed), mirrored, searched];
    let cuts = rows.map(|row| needed(graph, backwards(graph, &improved(graph, &reversed, row))));
    cuts.into_iter().min_by_key(Vec::len).unwrap_or_default()
}

fn positions(row: &[usize]) -> Vec<usize> {
    let mut positions = vec![0; row.len()];
    for (position, &node) in row.iter().enumerate() {
        positions[node] = position;
    }
    positions
}

fn backwards(graph: &Graph, row: &[usize]) -> Vec<(usize, usize)> {
    let positions = positions(row);
    graph.edges().filter(|&(from, to)| positions[from] >= positions[to]).collect()
}

/// For each set of nodes that could start the row: the fewest backward edges in it, and its last node.
fn best_row(graph: &Graph) -> Vec<usize> {
    let masks: Vec<usize> = graph.successors.iter().map(|targets| targets.iter().map(|to| 1 << to).sum()).collect();
    let mut best = vec![(0, 0); 1 << masks.len()];
    for set in 1..best.len() {
        let members = (0..masks.len()).filter(|node| set >> node & 1 == 1);
        best[set] = members
            .map(|last| (best[set ^ 1 << last].0 + (masks[last] & set).count_ones(), last))
            .min()
            .unwrap_or_default();
    }
    let sets = std::iter::successors(Some(best.len() - 1), |&set| Some(set ^ 1 << best[set].1)).take(masks.len());
    sets.map(|set| best[set].1).collect::<Vec<_>>().into_iter().rev().collect()
}

/// The heuristic of Eades, Lin and Smyth: sinks go last, and else the node with the most to gain goes next.
fn greedy_row(graph: &Graph, reversed: &Graph) -> Vec<usize> {
    let mut degrees: Vec<[isize; 2]> = (0..graph.successors.len())
        .map(|node| [graph, reversed].map(|side| side.successors[node].len() as isize))
        .collect();
    let rank = |[outgoing, incoming]: [isize; 2]| (outgoing != 0, incoming != 0, incoming - outgoing);
    let mut waiting: std::collections::BTreeSet<_> =
        degrees.iter().enumerate().map(|(node, own)| (rank(*own), node)).collect();
    let mut start = Vec::new();
    let mut end = Vec::new();
    while let Some(((has_outgoing, ..), node)) = waiting.pop_first() {
        if has_outgoing { &mut start } else { &mut end }.push(node);
        for (side, neighbours) in [(1, &graph.successors[node]), (0, &reversed.successors[node])] {
            for &other in neighbours {
                if waiting.remove(&(rank(degrees[other]), other)) {
                    degrees[other][side] -= 1;
                    waiting.insert((rank(degrees[other]), other));
                }
            }
        }
    }
    start.into_iter().chain(end.into_iter().rev()).collect()
}

/// Moves each node to the place where the fewest of its edges point backwards, until none gains.
fn improved(graph: &Graph, reversed: &Graph, mut row: Vec<usize>) -> Vec<usize> {
    let mut places = positions(&row);
    for _ in 0..MOST_ROUNDS {
        let mut has_gained = false;
        for node in 0..row.len() {
            // Passing a successor turns one edge backwards, and passing a predecessor one forwards.
            let [successors, predecessors] = [(graph, 1), (reversed, -1)].map(|(side, cost)| {
                side.successors[node]
                    .iter()
                    .filter(|&&other| other != node)
                    .map(|&other| (places[other], cost))
                    .collect::<Vec<(usize, i32)>>()
            });
            let mut steps = [successors, predecessors].concat();
            steps.sort_unstable_by_key(|&(place, cost)| (place, -cost));
            let present: i32 = steps.iter().filter(|(place, _)| *place < places[node]).map(|(_, cost)| cost).sum();
            let totals = steps.iter().scan(0, |total, (place, cost)| {
                *total += cost;
                Some((*total, place + 1))
            });
            let (least, before) = totals.chain([(0, 0)]).min().unwrap_or_default();
            if least < present {
                let from = places[node];
                let to = if before > places[node] { before - 1 } else { before };
                let moved = from.min(to)..=from.max(to);
                if from < to {
                    row[moved.clone()].rotate_left(1)
                } else {
                    row[moved.clone()].rotate_right(1)
                }
                moved.for_each(|place| places[row[place]] = place);
                has_gained = true;
            }
        }
        if !has_gained {
            break;
        }
    }
    row
}

/// Puts back each edge that closes no loop.
fn needed(graph: &Graph, mut cut: Vec<(usize, usize)>) -> Vec<(usize, usize)> {
    let uncut = graph.edges().filter(|edge| cut.binary_search(edge).is_err());
    let mut kept = Graph::new(graph.len(), uncut).to_petgraph();
    let mut space = DfsSpace::new(&kept);
    // Each edge costs a search, which a huge and dense group cannot afford for all of them.
    let mut searches_left = 200_000_000 / (1 + graph.edges().count());
    cut.retain(|&(from, to)| {
        searches_left = searches_left.saturating_sub(1);
        let is_needed = searches_left == 0 || has_path_connecting(&kept, to.into(), from.into(), Some(&mut space));
        if !is_needed {
            kept.add_edge(from.into(), to.into(), ());
        }
        is_needed
    });
    cut
}
