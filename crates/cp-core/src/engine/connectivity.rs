//! The form of the constraints that keep a graph in one piece.

use crate::store::{Store, View};

#[derive(Clone, Copy)]
pub(crate) enum Connectivity<'a> {
    /// Successors from 1, which form one cycle through every node.
    Circuit(&'a [View]),
    /// Successors from 1. Those nodes that are not their own, if there are any, form one cycle.
    Subcircuit(&'a [View]),
    Subgraph(Subgraph<'a>),
}

/// Literals that choose some nodes, at least one, and some edges between chosen nodes. A directed
/// graph has all its nodes, and their literals choose its sources.
#[derive(Clone, Copy)]
pub(crate) struct Subgraph<'a> {
    pub(crate) topology: Topology,
    pub(crate) nodes: &'a [View],
    pub(crate) edges: &'a [View],
    /// Of each edge, as places in `nodes`. There may be loops and parallel edges.
    pub(crate) ends: &'a [[u32; 2]],
}

/// What a chosen subgraph is. An undirected one is also connected.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Topology {
    Connected,
    Tree,
    /// Every degree is two. A loop counts twice.
    Cycle,
    /// Its edges are directed, and form no cycle. It has no sources.
    Acyclic,
    /// Its edges are directed, and lead from the sources to every node.
    Rooted,
}

impl Topology {
    pub(crate) fn is_directed(self) -> bool {
        matches!(self, Self::Acyclic | Self::Rooted)
    }
}

impl Connectivity<'_> {
    /// For each node, the free items that bear on it. While some of them are assigned and some are
    /// not, the node is on the frontier.
    pub(crate) fn items_by_node(self, store: &Store) -> Vec<Vec<View>> {
        let (Self::Circuit(own)
        | Self::Subcircuit(own)
        | Self::Subgraph(Subgraph { nodes: own, .. })) = self;
        let mut lists: Vec<_> = own.iter().map(|&item| vec![item]).collect();
        if let Self::Subgraph(Subgraph { edges, ends, .. }) = self {
            for (&edge, ends) in edges.iter().zip(ends) {
                ends.iter().for_each(|&end| lists[end as usize].push(edge));
            }
        } else {
            for &item in own {
                let nodes =
                    store.values(item).filter(|&next| (1..=own.len() as i64).contains(&next));
                nodes.for_each(|next| lists[next as usize - 1].push(item));
            }
        }
        for list in &mut lists {
            list.retain(|&item| !store.is_fixed(item));
            list.sort_unstable();
            list.dedup();
        }
        lists
    }
}
