//! The constraints on a subgraph as flat constraints.

use super::presolver::constant;
use super::terms::{Lowering, TooWide};
use crate::base::Interval;
use crate::engine::{Flat, Topology};
use crate::model::{Demand, Subgraph};
use crate::{Domain, constraints};

impl Lowering<'_> {
    /// A path becomes a cycle through one more node, which is joined to whichever nodes are its ends.
    pub(super) fn subgraph(&mut self, graph: &Subgraph) -> Result<Flat, TooWide> {
        let (mut nodes, mut edges) = (self.views_of(&graph.nodes)?, self.views_of(&graph.edges)?);
        let (hub, mut ends) = (nodes.len() as u32, graph.ends.clone());
        for terminal in self.views_of(&graph.terminals)? {
            self.presolver.confine(terminal, Interval::new(1, hub.into()));
            let places = self.presolver.values(terminal).intersection(&Domain::from(1..=hub));
            for node in places.values() {
                edges.push(self.member(terminal, Domain::from([node])));
                ends.push([hub, node as u32 - 1]);
            }
        }
        let topology = match graph.demand {
            Demand::Connected => Topology::Connected,
            Demand::Tree => Topology::Tree,
            Demand::Path => {
                nodes.push(constant(1));
                Topology::Cycle
            }
        };
        Ok(constraints::subgraph(topology, nodes, edges, ends))
    }
}
