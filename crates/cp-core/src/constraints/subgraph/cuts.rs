//! Bridges and cut nodes of what may still be chosen, by Hopcroft and Tarjan's depth-first search.

use super::{Choice, Link};
use crate::engine::Topology;
use crate::store::{Failed, Store};

#[derive(Clone, Copy, Default)]
struct Visit {
    /// When the search found the node, from 1.
    found: u32,
    /// The earliest node that an edge from its subtree leads to.
    earliest: u32,
    /// Whether its subtree has a chosen node.
    is_needed: bool,
}

#[derive(Default)]
pub(super) struct Search {
    visits: Vec<Visit>,
    /// The way into each node from the root, and how many of its links have been tried.
    path: Vec<(Link, usize)>,
}

impl Search {
    /// `root` is chosen, and no edge that is left touches a refused node.
    pub(super) fn prune(
        &mut self,
        store: &mut Store,
        Choice { host, items, .. }: &Choice,
        marks: &[Option<bool>],
        root: usize,
    ) -> Result<(), Failed> {
        let ((nodes, edges), (node_marks, edge_marks)) = (host.split(items), host.split(marks));
        let Self { visits, path } = self;
        visits.clear();
        visits.resize(nodes.len(), Visit::default());
        path.clear();
        path.push((Link { edge: usize::MAX, to: root }, 0));
        let mut clock = 0;
        while let Some((entry, tried)) = path.last_mut() {
            let Link { edge: entry, to: node } = *entry;
            if *tried == 0 {
                clock += 1;
                let is_needed = node_marks[node] == Some(true);
                visits[node] = Visit { found: clock, earliest: clock, is_needed };
            }
            if let Some(&link) = host.links[node].get(*tried) {
                *tried += 1;
                if link.edge != entry && edge_marks[link.edge] != Some(false) {
                    match visits[link.to].found {
                        0 => path.push((link, 0)),
                        found => visits[node].earliest = visits[node].earliest.min(found),
                    }
                }
                continue;
            }
            path.pop();
            let Some(&(Link { to: parent, .. }, _)) = path.last() else { break };
            let (below, above) = (visits[node], &mut visits[parent]);
            above.earliest = above.earliest.min(below.earliest);
            above.is_needed |= below.is_needed;
            let (is_cut, is_bridge) = (below.earliest >= above.found, below.earliest > above.found);
            if host.topology == Topology::Cycle {
                // A cycle through the root cannot come back from beyond a cut.
                if is_bridge || is_cut && parent != root {
                    store.fix(nodes[node], 0)?;
                }
            } else if is_cut && below.is_needed {
                store.fix(nodes[parent], 1)?;
                if is_bridge {
                    store.fix(edges[entry], 1)?;
                }
            }
        }
        let mut unreached = nodes.iter().zip(&*visits).filter(|node| node.1.found == 0);
        unreached.try_for_each(|(&node, _)| store.fix(node, 0))
    }
}
