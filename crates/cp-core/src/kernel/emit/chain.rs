//! Rules that carry a small state from one slot to the next: sums, diagrams and circuits.

use super::domains::Domains;
use super::graph::Row;
use crate::kernel::network::{Circuit, Goal, Layer, Slot, Sum};
use crate::kernel::simd::{Binary, Op};
use crate::store::ones;
use std::collections::VecDeque;

enum Transition {
    /// The state is what is left of a sum's bound, and each index has a cost.
    Spend(Vec<u8>),
    /// By state and index.
    Jump(Vec<Vec<u8>>),
}

struct Stage {
    slot: usize,
    /// By state: the indexes that can still lead to a solution.
    allowed: Vec<u64>,
    transition: Transition,
}

/// A rule whose state is one byte. It prunes the next slot that it will read.
pub(super) struct Chain {
    stages: VecDeque<Stage>,
    state: Row,
}

impl Chain {
    pub(super) fn of_diagram(layers: Vec<Layer>, domains: &mut Domains) -> Self {
        let stage = |Layer { slot, allowed, next, .. }| Stage {
            slot,
            allowed,
            transition: Transition::Jump(next),
        };
        Self::start(layers.into_iter().map(stage).collect(), 0, domains)
    }

    /// The bound must fit in a byte.
    pub(super) fn of_sum(sum: &Sum, turn: &[usize], domains: &mut Domains) -> Self {
        let mut terms: Vec<_> = sum.terms.iter().collect();
        terms.sort_by_key(|term| turn[term.0]);
        let bound = sum.bound as usize;
        // Whether the terms to come can meet the goal with so much left.
        let mut viable: Vec<bool> =
            (0..=bound).map(|left| left == 0 || sum.goal == Goal::AtMost).collect();
        let mut stages = VecDeque::new();
        for (at, (slot, costs)) in terms.iter().enumerate().rev() {
            let after = |left: usize, index: usize| match sum.goal {
                Goal::AtLeast => Some((left as u64).saturating_sub(costs[index])),
                _ => (left as u64).checked_sub(costs[index]),
            };
            let known: &Slot = &domains.slots[*slot];
            let mut allowed: Vec<u64> = (0..=bound)
                .map(|left| {
                    known.filter(|index| {
                        after(left, index).is_some_and(|rest| viable[rest as usize])
                    })
                })
                .collect();
            viable = allowed.iter().map(|&set| set != 0).collect();
            // No node has less left than the earlier terms can spend, or an amount that is not
            // viable: the stage before has seen to that. Such entries copy a real one.
            let spent: u64 = terms[..at].iter().filter_map(|term| term.1.iter().max()).sum();
            let occurs =
                |left: usize| left as u64 >= sum.bound.saturating_sub(spent) && viable[left];
            if let Some(top) = (0..=bound).rfind(|&left| occurs(left)).filter(|_| at > 0) {
                allowed.truncate(top + 1);
                (0..top)
                    .filter(|&left| !occurs(left))
                    .for_each(|left| allowed[left] = allowed[top]);
            }
            let costs = costs.iter().map(|&cost| cost.min(u8::MAX.into()) as u8).collect();
            stages.push_front(Stage { slot: *slot, allowed, transition: Transition::Spend(costs) });
        }
        Self::start(stages, bound as u8, domains)
    }

    fn start(stages: VecDeque<Stage>, state: u8, domains: &mut Domains) -> Self {
        let chain = Self { stages, state: domains.graph.constant(state) };
        chain.prune(domains);
        chain
    }

    fn prune(&self, domains: &mut Domains) {
        let Some(stage) = self.stages.front() else { return };
        let only =
            domains.graph.value(self.state).and_then(|state| stage.allowed.get(usize::from(state)));
        match only {
            Some(&set) => {
                let key = domains.graph.constant(0);
                domains.admit(stage.slot, &[set], key);
            }
            None => domains.admit(stage.slot, &stage.allowed, self.state),
        }
    }

    /// Reads on, as far as the slots have values.
    pub(super) fn advance(&mut self, domains: &mut Domains) {
        while let Some(index) = self.stages.front().and_then(|stage| domains.index(stage.slot)) {
            let Some(stage) = self.stages.pop_front().filter(|_| !self.stages.is_empty()) else {
                return;
            };
            let graph = &mut domains.graph;
            self.state = match (&stage.transition, graph.value(self.state)) {
                (Transition::Jump(next), _) => graph.lookup_pair(next, self.state, index),
                (Transition::Spend(costs), Some(left)) => graph.lookup(
                    &costs.iter().map(|&cost| left.saturating_sub(cost)).collect::<Vec<_>>(),
                    index,
                ),
                (Transition::Spend(costs), None) => {
                    let cost = graph.lookup(costs, index);
                    graph.binary(Binary::Monus, self.state, cost)
                }
            };
            self.prune(domains);
        }
    }
}

/// An upper bound too large for a byte. The running total is kept in digits of seven bits, and
/// starts so high that it overflows just when it passes the bound.
pub(super) struct WideSum<'a> {
    sum: &'a Sum,
    digits: Vec<Row>,
    /// The most that the slots so far can have cost.
    spent: u64,
}

impl<'a> WideSum<'a> {
    pub(super) fn new(sum: &'a Sum, domains: &mut Domains) -> Self {
        let digit = |at: u32| domains.graph.constant(!(sum.bound >> (7 * at)) as u8 & 127);
        Self { sum, digits: (0..=(sum.bound + 1).ilog2() / 7).map(digit).collect(), spent: 0 }
    }

    pub(super) fn assigned(&mut self, slot: usize, index: Row, domains: &mut Domains) {
        let Some((_, costs)) = self.sum.terms.iter().find(|term| term.0 == slot) else { return };
        let graph = &mut domains.graph;
        let mut below = graph.constant(0);
        for (at, digit) in self.digits.iter_mut().enumerate() {
            let part = |&cost: &u64| (cost.min(self.sum.bound + 1) >> (7 * at)) as u8 & 127;
            let part = graph.lookup(&costs.iter().map(part).collect::<Vec<_>>(), index);
            let total = graph.binary(Binary::Add, *digit, part);
            below = graph.binary(Binary::AddCarry, total, below);
            *digit = graph.binary_with(Binary::And, below, 127);
        }
        self.spent += costs.iter().max().unwrap_or(&0);
        if self.spent > self.sum.bound {
            let limit = graph.constant(128);
            let fits = graph.binary(Binary::Monus, limit, below);
            graph.require(&[fits]);
        }
    }
}

/// A circuit's state: for each path end that has no successor yet, the path that its own now
/// starts with. No end may lead there while another is open.
pub(super) struct Paths<'a> {
    circuit: &'a Circuit,
    starts: Vec<Option<Row>>,
}

impl<'a> Paths<'a> {
    pub(super) fn new(circuit: &'a Circuit, domains: &mut Domains) -> Self {
        let starts = (0..circuit.ends.len()).map(|path| Some(domains.graph.constant(path as u8)));
        let paths = Self { circuit, starts: starts.collect() };
        if circuit.ends.len() > 1 {
            (0..circuit.ends.len()).for_each(|end| paths.forbid_cycle(end, domains));
        }
        paths
    }

    fn forbid_cycle(&self, end: usize, domains: &mut Domains) {
        let ((slot, targets), Some(start)) = (&self.circuit.ends[end], self.starts[end]) else {
            return;
        };
        let mut sets = vec![u64::MAX; self.starts.len()];
        ones(domains.slots[*slot].domain)
            .for_each(|index| sets[usize::from(targets[index])] &= !(1 << index));
        domains.admit(*slot, &sets, start);
    }

    pub(super) fn assigned(&mut self, slot: usize, index: Row, domains: &mut Domains) {
        for (end, (_, targets)) in
            self.circuit.ends.iter().enumerate().filter(|end| end.1.0 == slot)
        {
            let Some(start) = self.starts[end].take() else { continue };
            if self.starts.iter().flatten().count() < 2 {
                return;
            }
            let target = domains.graph.lookup(targets, index);
            for other in 0..self.starts.len() {
                let Some(old) = self.starts[other] else { continue };
                if domains.graph.value(old).is_none_or(|path| targets.contains(&path)) {
                    self.starts[other] =
                        Some(domains.graph.apply(Op::Replace, &[old, target, start]));
                    self.forbid_cycle(other, domains);
                }
            }
        }
    }
}
