//! A rough measure of how many different subproblems an order leads to.

use super::pseudo_tree::{NO_PARENT, PseudoTree};
use crate::base::costs::CACHE_ENTRY_NANOS;
use crate::engine::{Connectivity, Engine, Form, Reading, Sum};
use crate::store::View;
use crate::structure::graph::ConstraintGraph;
use std::collections::BTreeMap;

/// Domains larger than this are not looked at value by value.
pub(super) const MOST_VALUES: u64 = 1 << 10;

/// Variables that pass information along: while some are assigned and some are not, the
/// subproblems differ by about `bits`.
struct Hyperedge {
    members: Vec<u32>,
    bits: f64,
}

/// How the variables of a graph bear on each other.
pub(super) struct Influences {
    /// The logarithm of each domain's size.
    bits: Vec<f64>,
    /// By variable: its neighbours in binary constraints.
    neighbours: Vec<Vec<u32>>,
    /// For all other constraints.
    edges: Vec<Hyperedge>,
}

impl Influences {
    pub(super) fn new(engine: &Engine, graph: &ConstraintGraph) -> Self {
        let bits = graph.vars.iter().map(|&var| (engine.store.size(var) as f64).log2()).collect();
        let mut influences =
            Self { bits, neighbours: vec![Vec::new(); graph.len()], edges: Vec::new() };
        for (&constraint, scope) in graph.constraints.iter().zip(&graph.scopes) {
            match scope[..] {
                [] | [_] => {}
                [a, b] => {
                    influences.neighbours[a as usize].push(b);
                    influences.neighbours[b as usize].push(a);
                }
                _ => influences.add(engine, graph, engine.form(constraint), scope),
            }
        }
        for neighbours in &mut influences.neighbours {
            neighbours.sort_unstable();
            neighbours.dedup();
        }
        influences
    }

    /// Each set of variables that passes information along, and how many bits of it.
    pub(super) fn rules(&self) -> impl Iterator<Item = (Vec<u32>, f64)> {
        let pairs = self.neighbours.iter().zip(0..).flat_map(move |(others, var)| {
            let bits = move |other: u32| self.bits[var as usize].min(self.bits[other as usize]);
            others.iter().filter(move |&&other| var < other).map(move |&b| (vec![var, b], bits(b)))
        });
        self.edges.iter().map(|edge| (edge.members.clone(), edge.bits)).chain(pairs)
    }

    fn add(&mut self, engine: &Engine, graph: &ConstraintGraph, form: Form, scope: &[u32]) {
        let store = &engine.store;
        let are_narrow = |items: &[View]| items.iter().all(|&item| store.size(item) <= MOST_VALUES);
        let bits = match form {
            Form::AllDifferent(items) if are_narrow(items) => {
                return self.add_values(engine, graph, items, false);
            }
            Form::Connectivity(Connectivity::Circuit(items) | Connectivity::Subcircuit(items))
                if are_narrow(items) =>
            {
                return self.add_values(engine, graph, items, true);
            }
            Form::Connectivity(subgraph @ Connectivity::Subgraph(_)) => {
                let members = |items: Vec<View>| {
                    items.iter().filter_map(|item| graph.number(item.var)).collect()
                };
                return self.add_edges(subgraph.items_by_node(store).into_iter().map(members), 1.4);
            }
            Form::Machines(readings) => match &readings[..] {
                [Reading { items, machine }] if !machine.commutes() => {
                    return self.add_chain(graph, items.iter(), machine.bits());
                }
                _ => readings.iter().map(|reading| reading.machine.bits()).sum(),
            },
            Form::Sums(sums) => {
                let bits = sums.iter().map(|sum| partial_sum_bits(engine, sum));
                // Of several, one mostly follows from the others.
                let spared = if sums.len() > 1 { bits.clone().fold(0.0, f64::max) } else { 0.0 };
                bits.sum::<f64>() - spared
            }
            Form::Table(_, rows) => (rows.len() as f64).log2(),
            Form::Binary(_) | Form::AllDifferent(_) | Form::Connectivity(_) | Form::Opaque(..) => {
                f64::INFINITY
            }
        };
        let most = scope.iter().map(|&member| self.bits[member as usize]).sum::<f64>() * 0.6;
        self.edges.push(Hyperedge { members: scope.to_vec(), bits: bits.min(most) });
    }

    /// Variables that must differ are tied by the values that they compete for. On a circuit, the
    /// successor of such a value is tied in too, and the pairing of path ends adds to the width.
    fn add_values(
        &mut self,
        engine: &Engine,
        graph: &ConstraintGraph,
        items: &[View],
        is_circuit: bool,
    ) {
        let mut takers = BTreeMap::<_, Vec<_>>::new();
        for (&item, node) in items.iter().zip(1..) {
            let Some(member) = graph.number(item.var) else { continue };
            for value in engine.store.values(item).chain(is_circuit.then_some(node)) {
                takers.entry(value).or_default().push(member);
            }
        }
        self.add_edges(takers.into_values(), if is_circuit { 1.2 } else { 1.0 });
    }

    fn add_chain<'a>(
        &mut self,
        graph: &ConstraintGraph,
        items: impl Iterator<Item = &'a View>,
        bits: f64,
    ) {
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
        branches.iter().map(|bits| bits.exp2() * CACHE_ENTRY_NANOS).sum()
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
fn partial_sum_bits(engine: &Engine, sum: &Sum) -> f64 {
    let bounds = sum.terms.iter().map(|(item, worth)| worth.bounds(engine.store.bounds(*item)));
    let (least, most) = bounds.fold((0, 0), |(least, most), (lo, hi)| (least + lo, most + hi));
    let (target, guard) = (sum.rhs as f64, f64::from(sum.guard.is_some()));
    ((target - least as f64).min(most as f64 - target).max(0.0) + 1.0).max(2.0).log2() + guard
}
