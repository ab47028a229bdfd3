//! A rough measure of how many different subproblems an order leads to.

use super::pseudo_tree::{NO_PARENT, PseudoTree};
use crate::count::graph::Graph;
use crate::engine::{Engine, Flat, Linear};
use crate::store::View;
use std::collections::BTreeMap;

const ENTRY_NANOS: f64 = 150.0;
/// Domains larger than this are not looked at value by value.
const MOST_VALUES: u64 = 1 << 10;

/// Variables that pass information along: while some are assigned and some are not, the
/// subproblems differ by about `bits`.
pub(super) struct Hyperedge {
    pub(super) members: Vec<u32>,
    pub(super) bits: f64,
}

/// How the variables of a graph bear on each other.
pub(super) struct Hypergraph {
    /// The logarithm of each domain's size.
    pub(super) bits: Vec<f64>,
    /// By variable: its neighbours in binary constraints.
    pub(super) neighbours: Vec<Vec<u32>>,
    /// For all other constraints.
    pub(super) edges: Vec<Hyperedge>,
}

impl Hypergraph {
    pub(super) fn new(engine: &Engine, graph: &Graph) -> Self {
        let bits = graph.vars.iter().map(|&var| (engine.store.size(var) as f64).log2()).collect();
        let mut hypergraph =
            Self { bits, neighbours: vec![Vec::new(); graph.len()], edges: Vec::new() };
        for (&constraint, scope) in graph.constraints.iter().zip(&graph.scopes) {
            match scope[..] {
                [] | [_] => {}
                [a, b] => {
                    hypergraph.neighbours[a as usize].push(b);
                    hypergraph.neighbours[b as usize].push(a);
                }
                _ => hypergraph.add(
                    engine,
                    graph,
                    &engine.problem.constraints[constraint as usize],
                    scope,
                ),
            }
        }
        for neighbours in &mut hypergraph.neighbours {
            neighbours.sort_unstable();
            neighbours.dedup();
        }
        hypergraph
    }

    fn add(&mut self, engine: &Engine, graph: &Graph, flat: &Flat, scope: &[u32]) {
        let store = &engine.store;
        let are_narrow = |items: &[View]| items.iter().all(|&item| store.size(item) <= MOST_VALUES);
        let bits = match flat {
            Flat::AllDifferent { items, .. } if are_narrow(items) => {
                return self.add_values(engine, graph, items, false);
            }
            Flat::Circuit(items) if are_narrow(items) => {
                return self.add_values(engine, graph, items, true);
            }
            Flat::Automaton { items, automaton } => {
                return self.add_chain(graph, items.iter(), (automaton.states.len() as f64).log2());
            }
            Flat::Lex { left, right } => {
                let items = left.iter().zip(right).flat_map(|(left, right)| [left, right]);
                return self.add_chain(graph, items, 1.0);
            }
            Flat::Linear(linear) => partial_sum_bits(engine, linear),
            Flat::Reified { linear, .. } => partial_sum_bits(engine, linear) + 1.0,
            Flat::Clause(_) | Flat::Parity(_) => 1.0,
            Flat::Disjunction { .. } => 1.5,
            Flat::Cardinality { items, counts } => {
                let most = |count: View| store.max(count).clamp(0, items.len() as i64) as f64;
                let mut bits: Vec<_> = counts.iter().map(|c| (most(c.1) + 1.0).log2()).collect();
                // The last quota follows from the others.
                bits.sort_by(f64::total_cmp);
                bits.iter().rev().skip(1).sum()
            }
            Flat::Table { rows, .. } => (rows.len() as f64).log2(),
            _ => f64::INFINITY,
        };
        let most = scope.iter().map(|&member| self.bits[member as usize]).sum::<f64>() * 0.6;
        self.edges.push(Hyperedge { members: scope.to_vec(), bits: bits.min(most) });
    }

    /// Variables that must differ are tied by the values that they compete for. On a circuit, the
    /// successor of such a value is tied in too, and the pairing of path ends adds to the width.
    fn add_values(&mut self, engine: &Engine, graph: &Graph, items: &[View], is_circuit: bool) {
        let mut takers = BTreeMap::<_, Vec<_>>::new();
        for (&item, node) in items.iter().zip(1..) {
            let Some(member) = graph.number(item.var) else { continue };
            for value in engine.store.values(item).chain(is_circuit.then_some(node)) {
                takers.entry(value).or_default().push(member);
            }
        }
        self.add_edges(takers.into_values(), if is_circuit { 1.2 } else { 1.0 });
    }

    fn add_chain<'a>(&mut self, graph: &Graph, items: impl Iterator<Item = &'a View>, bits: f64) {
        let chain: Vec<_> = items.filter_map(|item| graph.number(item.var)).collect();
        self.add_edges(chain.windows(2).map(<[_]>::to_vec), bits);
    }

    fn add_edges(&mut self, edges: impl Iterator<Item = Vec<u32>>, bits: f64) {
        for mut members in edges {
            members.sort_unstable();
            members.dedup();
            if members.len() > 1 {
                self.edges.push(Hyperedge { members, bits });
            }
        }
    }

    /// The nanoseconds that counting along `tree` is expected to take. It mostly errs high.
    pub(super) fn cost(&self, tree: &PseudoTree) -> f64 {
        let len = self.bits.len();
        let mut width = vec![0.0; len];
        for edge in &self.edges {
            let (top, bottom) = tree.span(&edge.members);
            width[bottom as usize] += edge.bits;
            width[top as usize] -= edge.bits;
        }
        for node in (0..len).rev().filter(|&node| tree.parents[node] != NO_PARENT) {
            width[tree.parents[node] as usize] += width[node];
        }
        if self.add_contexts(tree, &mut width).is_none() {
            return f64::INFINITY;
        }
        // The bits of each node's branches, which bound those of its children's subproblems.
        let mut branches = vec![0.0; len];
        for node in 0..len {
            let above = branches.get(tree.parents[node] as usize).copied().unwrap_or(0.0);
            branches[node] = width[node].min(above) + self.bits[tree.members[node] as usize];
        }
        branches.iter().map(|bits| bits.exp2() * ENTRY_NANOS).sum()
    }

    /// Adds each variable's bits to the nodes whose subtrees hold a neighbour of it.
    fn add_contexts(&self, tree: &PseudoTree, width: &mut [f64]) -> Option<()> {
        let mut room = 64 * width.len();
        let mut latest = vec![u32::MAX; width.len()];
        for (&member, top) in tree.members.iter().zip(0..) {
            let (neighbours, bits) =
                (&self.neighbours[member as usize], self.bits[member as usize]);
            // Next to a neighbour, it has lost a value or so.
            let tied_bits = (bits.exp2() - 1.0).max(1.5).log2();
            let below = neighbours.iter().map(|&other| tree.nodes[other as usize]);
            for bottom in below.filter(|&node| node > top) {
                for node in tree.climb(bottom, top) {
                    let before = std::mem::replace(&mut latest[node], member);
                    if before == member {
                        break;
                    }
                    room = room.checked_sub(1)?;
                    width[node] +=
                        if neighbours.binary_search(&before).is_ok() { tied_bits } else { bits };
                }
            }
        }
        Some(())
    }
}

/// The logarithm of the number of partial sums that matter.
fn partial_sum_bits(engine: &Engine, linear: &Linear) -> f64 {
    let (mut least, mut most) = (0.0, 0.0);
    for &(coefficient, var) in &linear.terms {
        let (min, max) = engine.store.bounds(var);
        let ends = [min, max].map(|end| coefficient as f64 * end as f64);
        least += ends[0].min(ends[1]);
        most += ends[0].max(ends[1]);
    }
    let target = linear.rhs as f64;
    ((target - least).min(most - target).max(1.0) + 1.0).log2()
}
