//! Graphs and orders. A *node* is a variable of two atoms that only arcs read, and an *arc* is a rule
//! between nodes, whose guards say whether it is chosen. A node stays free until it is removed.
//!
//! | Kind | What counts | A node is removed when it takes |
//! |---|---|---|
//! | `Ranked` | Each order of the nodes that follows the arcs | Its first atom, to be the least, or its second, to be the greatest |
//! | `Acyclic` | That there is such an order | Its first atom, to be a source |
//! | `Rooted` | That arcs lead to it from the root | Its first atom, to be part of the root |

use super::formula::{Entry, Formula, Kind, Rule, Test};
use crate::Count;
use num_bigint::BigUint;

/// The weights of an arc's nodes. It has no tail if it leaves the root. An edge has two ends.
pub(super) const TAIL: i32 = 1;
pub(super) const HEAD: i32 = 2;
pub(super) const END: i32 = 3;

/// What an arc comes to, given which of its nodes have taken which atom.
pub(super) enum Status {
    Open,
    Needless,
    Backward,
    FromRoot,
}

/// `taken` says whether a node has taken its first atom, if it has taken one.
pub(super) fn status(test: Test, ends: &[Entry], taken: impl Fn(&Entry) -> Option<bool>) -> Status {
    if test == Test::Before {
        return match ends.iter().find_map(|end| Some(taken(end)? == (end.weight == TAIL))) {
            None => Status::Open,
            Some(true) => Status::Needless,
            Some(false) => Status::Backward,
        };
    }
    let mut free = ends.iter().filter(|end| taken(end).is_none());
    match (free.next(), free.next()) {
        (Some(_), Some(_)) => Status::Open,
        (Some(end), None) if end.weight != TAIL => Status::FromRoot,
        _ => Status::Needless,
    }
}

impl Formula {
    pub(super) fn nodes(&self, kind: Kind) -> usize {
        self.vars.iter().filter(|var| var.kind == kind).count()
    }

    /// The guards and the ends of each.
    pub(super) fn arcs(&self, test: Test) -> impl Iterator<Item = (&[Entry], &[Entry])> {
        let is_one = move |rule: &&Rule| rule.test == test;
        self.rules.iter().filter(is_one).map(|rule| self.parts(rule))
    }

    /// The nodes of a kind that are not this end of an arc which is surely chosen.
    pub(super) fn unbound_nodes(&self, kind: Kind, side: i32) -> Vec<u32> {
        let mut suits: Vec<_> = self.vars.iter().map(|var| var.kind == kind).collect();
        for (_, ends) in self.arcs(Test::Before).filter(|arc| arc.0.is_empty()) {
            ends.iter()
                .filter(|end| end.weight == side)
                .for_each(|end| suits[end.var as usize] = false);
        }
        (0..).zip(suits).filter(|own| own.1).map(|own| own.0).collect()
    }

    /// By variable: the atoms that choose an arc into it.
    pub(super) fn guards_into(&self) -> Vec<Vec<u32>> {
        let mut all = vec![Vec::new(); self.vars.len()];
        for (guards, ends) in self.arcs(Test::Before) {
            for head in ends.iter().filter(|end| end.weight == HEAD) {
                all[head.var as usize].extend(guards.iter().map(|guard| guard.atom));
            }
        }
        for atoms in &mut all {
            atoms.sort_unstable();
            atoms.dedup();
        }
        all
    }

    /// Whether the arcs would lead to every rooted node if all were chosen.
    pub(super) fn may_reach_all(&self) -> bool {
        let mut is_reached: Vec<_> = self.vars.iter().map(|var| var.kind != Kind::Rooted).collect();
        if !is_reached.contains(&false) {
            return true;
        }
        let (mut nexts, mut waiting) = (vec![Vec::new(); self.vars.len()], Vec::new());
        for (_, ends) in self.arcs(Test::Reaches) {
            let [a, b] = ends else {
                waiting.extend(ends.iter().map(|head| head.var as usize));
                continue;
            };
            for (from, to) in [(a, b), (b, a)].into_iter().filter(|own| own.0.weight != HEAD) {
                nexts[from.var as usize].push(to.var as usize);
            }
        }
        while let Some(node) = waiting.pop() {
            if !std::mem::replace(&mut is_reached[node], true) {
                waiting.extend(&nexts[node]);
            }
        }
        !is_reached.contains(&false)
    }

    /// The counted variable of an arc from the root to the node with most such arcs. Parallel arcs
    /// are thus taken evenly, and the nodes stay alike.
    pub(super) fn next_from_root(&self) -> Option<u32> {
        let mut bundles = vec![Vec::new(); self.vars.len()];
        for arc in self.arcs(Test::Reaches) {
            if let ([guard, ..], [head]) = arc
                && !self.is_witness(guard)
            {
                bundles[head.var as usize].push(guard.var);
            }
        }
        bundles.iter().rev().max_by_key(|bundle| bundle.len())?.first().copied()
    }
}

/// The ways to interleave the orders of independent parts.
pub(super) fn shuffles(parts: &[Formula]) -> Count {
    let (mut all, mut ways) = (0, Count::ONE);
    for nodes in parts.iter().map(|part| part.nodes(Kind::Ranked) as u64) {
        all += nodes;
        if (1..all).contains(&nodes) {
            ways *= binomial(all, nodes);
        }
    }
    ways
}

pub(super) fn binomial(all: u64, chosen: u64) -> Count {
    let Some(others) = all.checked_sub(chosen) else { return Count::ZERO };
    let steps = 0..chosen.min(others);
    Count::from_big(steps.fold(BigUint::from(1_u8), |ways, at| ways * (all - at) / (at + 1)))
}
