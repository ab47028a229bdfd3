//! Which (variable, value) pairs exclude each other.

use crate::base::UnionFind;
use crate::base::costs::PAIR_TEST_NANOS;
use crate::engine::{Engine, Form};
use crate::store::{Store, View, ones};
use crate::structure::conflicts::clashes_of;
use crate::structure::graph::ConstraintGraph;
use std::ops::Range;

const MOST_VARIABLES: usize = 256;

/// The binary and all-different constraints of a graph of small variables.
pub(super) struct Conflicts {
    /// The bits of each variable.
    pub(super) domains: Vec<u64>,
    /// The number of each variable's first pair, and at the end the number of pairs.
    firsts: Vec<usize>,
    /// By pair, then by variable: the bits that it excludes.
    excluded: Vec<u64>,
    /// The variables that other kinds of constraint tie together.
    pub(super) tied: UnionFind,
}

impl Conflicts {
    /// The nanoseconds that finding them and their blocks takes, unless the graph does not suit.
    pub(super) fn price(engine: &Engine, graph: &ConstraintGraph) -> Result<f64, &'static str> {
        let (store, len) = (&engine.store, graph.len());
        let suits = |&var| store.is_small(var) && !engine.problem.is_witness(var);
        if len > MOST_VARIABLES || !graph.vars.iter().all(suits) {
            return Err("it needs at most 256 variables, all counted and small");
        }
        let size = |member: u32| store.size(graph.vars[member as usize]) as f64;
        let binary = graph.scopes.iter().filter(|scope| scope.len() == 2);
        let tests: f64 = binary.map(|scope| size(scope[0]) * size(scope[1])).sum();
        Ok(tests * PAIR_TEST_NANOS + len.pow(3) as f64)
    }

    pub(super) fn new(engine: &Engine, graph: &ConstraintGraph) -> Self {
        let (store, len) = (&engine.store, graph.len());
        let domains: Vec<_> = graph.vars.iter().map(|&var| store.bits(var)).collect();
        let mut firsts = vec![0];
        for (member, bits) in domains.iter().enumerate() {
            firsts.push(firsts[member] + bits.count_ones() as usize);
        }
        let excluded = vec![0; firsts[len] * len];
        let mut all = Self { domains, firsts, excluded, tied: UnionFind::new(len) };
        for (&constraint, scope) in graph.constraints.iter().zip(&graph.scopes) {
            let flat = &engine.problem.constraints[constraint as usize];
            match (flat.form(store), &scope[..]) {
                (Form::AllDifferent(items), _) => all.add_different(store, graph, items),
                (_, &[a, b]) => {
                    let [a, b] = [a, b].map(|member| member as usize);
                    let [xs, ys] = [a, b].map(|member| Vec::from_iter(ones(all.domains[member])));
                    for (i, j) in clashes_of(flat, store, [graph.vars[a], graph.vars[b]]) {
                        all.exclude((a, xs[i as usize]), (b, ys[j as usize]));
                    }
                }
                _ => scope.iter().for_each(|&member| _ = all.tied.union(member, scope[0])),
            }
        }
        all
    }

    fn add_different(&mut self, store: &Store, graph: &ConstraintGraph, items: &[View]) {
        let mut takers = Vec::new();
        for item in items {
            let Some(member) = graph.number(item.var) else { continue };
            for bit in ones(store.bits(item.var)) {
                takers.push((item.of(store.base(item.var) + bit as i64), (member as usize, bit)));
            }
        }
        takers.sort_unstable();
        for rivals in takers.chunk_by(|a, b| a.0 == b.0) {
            crate::pairs(rivals.len()).for_each(|(a, b)| self.exclude(rivals[a].1, rivals[b].1));
        }
    }

    fn exclude(&mut self, first: (usize, usize), second: (usize, usize)) {
        for (from, to) in [(first, second), (second, first)] {
            let at = self.pair(from.0, from.1) * self.domains.len() + to.0;
            self.excluded[at] |= 1 << to.1;
        }
    }

    pub(super) fn pair_count(&self) -> usize {
        self.firsts[self.domains.len()]
    }

    #[inline]
    pub(super) fn pair(&self, member: usize, bit: usize) -> usize {
        self.firsts[member] + (self.domains[member] & ((1 << bit) - 1)).count_ones() as usize
    }

    /// The bits of each variable that a pair excludes.
    pub(super) fn excluded_by(&self, member: usize, bit: usize) -> &[u64] {
        &self.excluded[self.pair(member, bit) * self.domains.len()..][..self.domains.len()]
    }

    pub(super) fn pairs_of(&self, member: usize) -> Range<usize> {
        self.firsts[member]..self.firsts[member + 1]
    }

    /// Each pair of `members`, with each pair of `others` that it excludes.
    pub(super) fn clashes(&self, members: &[usize], others: &[usize]) -> Vec<(usize, usize)> {
        let mut clashes = Vec::new();
        for &member in members {
            for (bit, own) in ones(self.domains[member]).zip(self.pairs_of(member)) {
                let excluded = self.excluded_by(member, bit);
                for &other in others {
                    clashes.extend(ones(excluded[other]).map(|bit| (own, self.pair(other, bit))));
                }
            }
        }
        clashes
    }

    /// The share of the combinations of two variables that is excluded.
    pub(super) fn tightness(&self, a: usize, b: usize) -> f32 {
        let excluded = ones(self.domains[a]).map(|bit| self.excluded_by(a, bit)[b].count_ones());
        excluded.sum::<u32>() as f32
            / (self.domains[a].count_ones() * self.domains[b].count_ones()) as f32
    }
}
