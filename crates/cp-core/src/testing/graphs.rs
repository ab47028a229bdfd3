//! The oracle's definitions of the constraints on graphs.

use crate::model::{Demand, Subgraph};
use std::collections::BTreeSet;

/// `values` are those of the nodes, the edges and a path's ends or a root. `None` is no natural number.
pub(super) fn is_as_demanded(graph: &Subgraph, values: &[Option<usize>]) -> bool {
    let (choices, terminals) = values.split_at(graph.nodes.len() + graph.edges.len());
    let (nodes, edges) = choices.split_at(graph.nodes.len());
    let nodes: BTreeSet<usize> = (1..=nodes.len()).filter(|at| nodes[at - 1] == Some(1)).collect();
    let edges = graph.ends.iter().zip(edges).filter(|edge| *edge.1 == Some(1));
    let mut edges: Vec<_> = edges.map(|edge| edge.0.map(|end| end as usize + 1)).collect();
    if choices.iter().any(|choice| !matches!(choice, Some(0 | 1)))
        || edges.iter().flatten().any(|end| !nodes.contains(end))
    {
        return false;
    }
    if graph.demand.is_directed() {
        let mut paths = BTreeSet::from_iter(edges);
        for &via in &nodes {
            for (&a, &b) in nodes.iter().flat_map(|a| nodes.iter().map(move |b| (a, b))) {
                if paths.contains(&[a, via]) && paths.contains(&[via, b]) {
                    paths.insert([a, b]);
                }
            }
        }
        let is_root = |&a: &usize| nodes.iter().all(|&b| a == b || paths.contains(&[a, b]));
        return match (&graph.demand, terminals) {
            (Demand::Dag, _) => paths.iter().all(|[a, b]| a != b),
            (_, [root]) => root.is_some_and(|root| nodes.contains(&root) && is_root(&root)),
            _ => nodes.iter().any(is_root),
        };
    }
    if let [from, to] = *terminals {
        let mut walk = Vec::from_iter(from);
        while let Some(at) = edges.iter().position(|e| walk.last().is_some_and(|n| e.contains(n))) {
            let [a, b] = edges.swap_remove(at);
            walk.push(a + b - walk[walk.len() - 1]);
        }
        let arrives = to.is_some() && walk.last() == to.as_ref();
        walk.sort_unstable();
        return arrives && edges.is_empty() && walk.iter().eq(&nodes);
    }
    let mut reached = BTreeSet::from_iter(nodes.first().copied());
    while let Some(edge) = edges.iter().find(|[a, b]| reached.contains(a) != reached.contains(b)) {
        reached.extend(edge);
    }
    let has_room = matches!(graph.demand, Demand::Connected) || edges.len() < nodes.len();
    !nodes.is_empty() && reached == nodes && has_room
}

/// A permutation in which every node that moves is in the orbit of the last that does.
pub(super) fn has_at_most_one_cycle(successors: &[Option<usize>]) -> bool {
    let nodes = 1..=successors.len();
    if !nodes.clone().all(|node| successors.contains(&Some(node))) {
        return false;
    }
    let moved: BTreeSet<usize> = nodes.filter(|&node| successors[node - 1] != Some(node)).collect();
    let orbit = std::iter::successors(moved.last().copied(), |&node| successors[node - 1]);
    moved == orbit.take(successors.len()).collect()
}
