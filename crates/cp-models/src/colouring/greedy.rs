//! Quick bounds on the chromatic number: a clique from below, a colouring from above.

use crate::graph::Graph;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

/// How many neighbours the search for a clique may look at.
const EFFORT: usize = 30_000_000;

/// A large clique, ascending: the best of those grown greedily from each vertex.
pub(super) fn clique(graph: &Graph) -> Vec<usize> {
    let mut starts: Vec<_> = (0..graph.size()).collect();
    starts.sort_by_key(|&vertex| Reverse(graph.degree(vertex)));
    let (mut best, mut effort) = (Vec::new(), 0);
    let mut is_candidate = vec![false; graph.size()];
    for start in starts {
        if graph.degree(start) < best.len() || effort > EFFORT {
            break;
        }
        let (mut clique, mut candidates) = (vec![start], graph.neighbours[start].clone());
        while !candidates.is_empty() && clique.len() + candidates.len() > best.len() {
            candidates.iter().for_each(|&vertex| is_candidate[vertex] = true);
            let mut company = |vertex: usize| {
                if effort > EFFORT {
                    return 0;
                }
                effort += graph.degree(vertex);
                graph.neighbours[vertex].iter().filter(|&&other| is_candidate[other]).count()
            };
            let next = candidates.iter().copied().min_by_key(|&vertex| Reverse(company(vertex)));
            let Some(next) = next else { break };
            candidates.iter().for_each(|&vertex| is_candidate[vertex] = false);
            candidates.retain(|other| graph.neighbours[next].binary_search(other).is_ok());
            clique.push(next);
        }
        if clique.len() > best.len() {
            best = clique;
        }
    }
    best.sort_unstable();
    best
}

/// Each vertex's colour, from 1, by DSATUR. The clique's vertices get 1, 2, 3... in order.
pub(super) fn colouring(graph: &Graph, clique: &[usize]) -> Vec<usize> {
    let mut colours = vec![0; graph.size()];
    let mut taken = vec![BTreeSet::new(); graph.size()];
    let entry =
        |saturation: usize, vertex: usize| (saturation, graph.degree(vertex), Reverse(vertex));
    let mut waiting: BinaryHeap<_> = (0..graph.size()).map(|vertex| entry(0, vertex)).collect();
    let mut clique = clique.iter().copied();
    while let Some(vertex) = clique.next().or_else(|| waiting.pop().map(|(.., vertex)| vertex.0)) {
        if colours[vertex] != 0 {
            continue;
        }
        let used = taken[vertex].iter().zip(1..).take_while(|&(&taken, colour)| taken == colour);
        colours[vertex] = used.count() + 1;
        for &other in &graph.neighbours[vertex] {
            if colours[other] == 0 && taken[other].insert(colours[vertex]) {
                waiting.push(entry(taken[other].len(), other));
            }
        }
    }
    colours
}

#[cfg(test)]
mod tests {
    use super::*;
    use cp_core::pairs;

    #[test]
    fn the_clique_is_one_and_the_colouring_is_proper() {
        let mut rng = fastrand::Rng::with_seed(2);
        for size in 0..60 {
            let density = rng.f64();
            let graph = Graph::new(size, pairs(size).filter(|_| rng.f64() < density));
            let clique = clique(&graph);
            let is_edge = |(i, j): (usize, usize)| graph.neighbours[clique[i]].contains(&clique[j]);
            assert!(pairs(clique.len()).all(is_edge));
            let colours = colouring(&graph, &clique);
            assert!(graph.edges().all(|(a, b)| colours[a] != colours[b]) && !colours.contains(&0));
            assert!(clique.iter().map(|&vertex| colours[vertex]).eq(1..=clique.len()));
        }
    }

    #[test]
    fn a_planted_clique_is_found() {
        let mut rng = fastrand::Rng::with_seed(3);
        let edges = pairs(100).filter(|(a, b)| a % 9 == 0 && b % 9 == 0 || rng.u8(..5) == 0);
        assert!(clique(&Graph::new(100, edges)).into_iter().eq((0..100).step_by(9)));
    }
}
