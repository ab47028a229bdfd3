//! Graph constraints as [nodes and arcs](super::super::nodes).

use super::super::formula::{Atom, Kind, Test};
use super::super::nodes::{END, HEAD, TAIL};
use super::{Extractor, Refusal, TRUE};
use crate::Relation;
use crate::engine::{Connectivity, Subgraph, Sum, Topology, Worth};
use crate::store::View;

impl Extractor<'_> {
    /// Gives its first atom.
    pub(super) fn add_node(&mut self, kind: Kind) -> u32 {
        self.formula.add_variable([Atom::PLAIN; 2].into_iter(), kind);
        self.is_live.extend([true; 2]);
        self.formula.atoms.len() as u32 - 2
    }

    /// Each end is a node and its weight.
    pub(super) fn add_arc(
        &mut self,
        guards: &[u32],
        ends: &[(u32, i32)],
        test: Test,
    ) -> Result<(), Refusal> {
        let is_loop = matches!(ends, [a, b] if a.0 == b.0);
        match test {
            _ if guards.is_empty() => Ok(()),
            Test::Before if is_loop => self.add_clause(&[guards], &[]),
            _ if is_loop => Ok(()),
            _ => self.add_rule(
                if guards == [TRUE] { &[] } else { guards },
                ends.iter().copied(),
                test,
            ),
        }
    }

    /// Whether nodes and arcs can say what a constraint does.
    pub(super) fn has_arcs(&self, form: Connectivity) -> bool {
        let Connectivity::Subgraph(Subgraph { topology, nodes, edges, .. }) = form else {
            return matches!(form, Connectivity::Circuit(_));
        };
        let is_witness = |&item: &View| self.is_witness(self.values(item)[0].0);
        match topology {
            Topology::Connected | Topology::Tree => self.first_chosen(nodes).is_some(),
            // The choice of a source would tell apart what arcs that are witnesses do not.
            Topology::Acyclic => !edges.iter().any(is_witness),
            Topology::Rooted => true,
            Topology::Cycle => false,
        }
    }

    fn first_chosen(&self, nodes: &[View]) -> Option<usize> {
        nodes.iter().position(|&node| self.store.value(node) == Some(1))
    }

    pub(super) fn add_circuit(&mut self, successors: &[View]) -> Result<(), Refusal> {
        self.add_distinct(successors)?;
        let nodes: Vec<_> = successors.iter().map(|_| self.add_node(Kind::Rooted)).collect();
        self.add_arc(&[TRUE], &[(nodes[0], HEAD)], Test::Reaches)?;
        for (&item, &tail) in successors.iter().zip(&nodes) {
            for (next, atoms) in self.atoms(item) {
                let place = usize::try_from(next).ok().and_then(|place| place.checked_sub(1));
                match place.and_then(|place| nodes.get(place)) {
                    Some(&head) => {
                        self.add_arc(&atoms, &[(tail, TAIL), (head, HEAD)], Test::Reaches)?
                    }
                    None => self.add_clause(&[&atoms], &[])?,
                }
            }
        }
        Ok(())
    }

    pub(super) fn add_subgraph(&mut self, graph: Subgraph) -> Result<(), Refusal> {
        let (kind, test, sides) = match graph.topology {
            Topology::Acyclic => (Kind::Acyclic, Test::Before, [TAIL, HEAD]),
            Topology::Rooted => (Kind::Rooted, Test::Reaches, [TAIL, HEAD]),
            _ => (Kind::Rooted, Test::Reaches, [END, END]),
        };
        let is_directed = graph.topology.is_directed();
        let root = self.first_chosen(graph.nodes).filter(|_| !is_directed);
        let nodes: Vec<_> = graph.nodes.iter().map(|_| self.add_node(kind)).collect();
        for (at, &item) in graph.nodes.iter().enumerate().filter(|_| kind == Kind::Rooted) {
            // A node that is not chosen needs no edge, as if it were a source.
            let is_source = |value: i64| (value == 1) == is_directed || Some(at) == root;
            self.add_arc(&self.atoms_where(item, is_source), &[(nodes[at], HEAD)], test)?;
        }
        for (&edge, ends) in graph.edges.iter().zip(graph.ends) {
            let (guards, ends) =
                (self.atoms_where(edge, |own| own == 1), ends.map(|end| end as usize));
            self.add_arc(&guards, &[0, 1].map(|side| (nodes[ends[side]], sides[side])), test)?;
            for end in ends.into_iter().filter(|_| !is_directed) {
                self.add_clause(
                    &[&guards, &self.atoms_where(graph.nodes[end], |own| own == 0)],
                    &[],
                )?;
            }
        }
        if graph.topology != Topology::Tree {
            return Ok(());
        }
        let edges = graph.edges.iter().map(|&edge| (edge, Worth::Times(1)));
        let terms = edges.chain(graph.nodes.iter().map(|&node| (node, Worth::Times(-1))));
        self.add_sum(&Sum::new(terms, Relation::Eq, -1))
    }
}
