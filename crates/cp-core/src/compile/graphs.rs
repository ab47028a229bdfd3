//! The constraints on a subgraph as flat constraints.

use super::presolver::constant;
use super::terms::{Lowering, TooWide};
use crate::base::Interval;
use crate::engine::{Flat, Topology};
use crate::model::{Demand, Subgraph};
use crate::store::View;
use crate::{Domain, constraints};

impl Lowering<'_> {
    /// A path becomes a cycle through one more node, which is joined to whichever nodes are its ends.
    pub(super) fn subgraph(&mut self, graph: &Subgraph) -> Result<Flat, TooWide> {
        let (mut nodes, mut edges) = (self.views_of(&graph.nodes)?, self.views_of(&graph.edges)?);
        if graph.demand.is_directed() {
            return self.digraph(graph, nodes, edges);
        }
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
            _ => {
                nodes.push(constant(1));
                Topology::Cycle
            }
        };
        Ok(constraints::subgraph(topology, nodes, edges, ends))
    }

    /// Clauses tie the arcs to their nodes. A node that is not chosen then needs no arc, as if it were a root.
    fn digraph(
        &mut self,
        graph: &Subgraph,
        nodes: Vec<View>,
        arcs: Vec<View>,
    ) -> Result<Flat, TooWide> {
        nodes
            .iter()
            .chain(&arcs)
            .for_each(|&item| self.presolver.confine(item, Interval::new(0, 1)));
        if self.presolver.is_over() {
            return Ok(Flat::Clause(Vec::new()));
        }
        for (arc, ends) in arcs.iter().zip(&graph.ends) {
            for &end in ends {
                self.presolver.post(Flat::Clause(vec![arc.opposite(), nodes[end as usize]]));
            }
        }
        let (last, ends) = (nodes.len() as i64, graph.ends.clone());
        let root = match (&graph.demand, graph.terminals.first()) {
            (Demand::Dag, _) => {
                let sources = vec![constant(0); nodes.len()];
                return Ok(constraints::digraph(Topology::Acyclic, sources, arcs, ends));
            }
            (_, Some(root)) => self.view(root)?,
            (_, None) => self.presolver.fresh((1..=last.max(1)).into()),
        };
        self.presolver.confine(root, Interval::new(1, last.into()));
        let mut sources = Vec::new();
        for (&node, place) in nodes.iter().zip(1..) {
            let is_root = self.member(root, Domain::from([place]));
            self.presolver.post(Flat::Clause(vec![is_root.opposite(), node]));
            sources.push(self.any(vec![is_root, node.opposite()]));
        }
        Ok(constraints::digraph(Topology::Rooted, sources, arcs, ends))
    }

    /// The truth of a `connected` over variables and integers. New literals hold the component of the
    /// first chosen node: a connected set that no chosen edge leaves. The graph is connected if that is all.
    pub(super) fn connected_literal(&mut self, graph: &Subgraph) -> View {
        let Ok(items) = self.views_of(&[&graph.nodes[..], &graph.edges].concat()) else {
            return constant(0);
        };
        let mut demands: Vec<_> =
            items.iter().map(|&item| self.member(item, (0..=1).into())).collect();
        let chosen: Vec<_> =
            items.iter().map(|&item| self.member(item, Domain::from([1]))).collect();
        let (nodes, edges) = chosen.split_at(graph.nodes.len());
        let mut inside: Vec<_> = nodes.iter().map(|_| self.presolver.fresh_literal()).collect();
        let (mut links, mut ends) = (Vec::new(), graph.ends.clone());
        for (&edge, &[a, b]) in edges.iter().zip(&graph.ends) {
            for (own, other) in [(a as usize, b as usize), (b as usize, a as usize)] {
                let spreads = vec![edge.opposite(), inside[own].opposite(), inside[other]];
                self.presolver.post(Flat::Clause(spreads));
                demands.push(self.any(vec![edge.opposite(), nodes[own]]));
            }
            links.push(self.all(vec![edge, inside[a as usize]]));
        }
        // One more node is joined to the first, so that the component is never empty.
        let mut has_any = constant(0);
        for ((&node, &is_inside), place) in nodes.iter().zip(&inside).zip(0..) {
            links.push(self.all(vec![node, has_any.opposite()]));
            ends.push([nodes.len() as u32, place]);
            has_any = self.any(vec![has_any, node]);
            demands.push(self.any(vec![node.opposite(), is_inside]));
        }
        inside.push(constant(1));
        self.presolver.post(constraints::subgraph(Topology::Connected, inside, links, ends));
        demands.push(has_any);
        self.all(demands)
    }
}
