//! Orders with a narrow frontier. Unlike a decomposition, they read an automaton from end to end.

use super::width::Hypergraph;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Which of the variables that widen the frontier least comes next.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tactic {
    Declared,
    Oldest,
    Newest,
    /// The oldest, whatever it does to the frontier.
    Breadth,
}

/// A hyperedge, or the neighbourhood of one variable, which only that variable opens.
struct Strand {
    members: Vec<u32>,
    opener: Option<u32>,
    weight: i64,
}

pub(super) struct Grower {
    strands: Vec<Strand>,
    strands_of: Vec<Vec<u32>>,
}

impl Grower {
    pub(super) fn new(hypergraph: &Hypergraph) -> Self {
        let weight = |bits: f64| (bits * 16.0) as i64;
        let edges = hypergraph.edges.iter().map(|edge| Strand {
            members: edge.members.clone(),
            opener: None,
            weight: weight(edge.bits),
        });
        let around = hypergraph.neighbours.iter().zip(0..).filter(|(others, _)| !others.is_empty());
        let around = around.map(|(others, var)| Strand {
            members: others.iter().copied().chain([var]).collect(),
            opener: Some(var),
            weight: weight(hypergraph.bits[var as usize]),
        });
        let strands: Vec<_> = edges.chain(around).collect();
        let mut strands_of = vec![Vec::new(); hypergraph.bits.len()];
        for (strand, number) in strands.iter().zip(0..) {
            strand.members.iter().for_each(|&var| strands_of[var as usize].push(number));
        }
        Self { strands, strands_of }
    }

    /// Grows an order from `start`, each time by a variable that widens the frontier least.
    pub(super) fn grow(&self, start: u32, tactic: Tactic) -> Vec<u32> {
        let len = self.strands_of.len();
        let mut states: Vec<_> = self.strands.iter().map(|s| (false, s.members.len())).collect();
        let mut growth = vec![0; len];
        for (strand, &state) in self.strands.iter().zip(&states) {
            strand
                .members
                .iter()
                .for_each(|&var| growth[var as usize] += strand.growth(state, var));
        }
        let (mut placed, mut met) = (vec![false; len], vec![i64::MAX; len]);
        let mut order = Vec::with_capacity(len);
        let mut waiting = BinaryHeap::new();
        let mut seeds = std::iter::once(start).chain(0..len as u32);
        let score = |growth: i64| if tactic == Tactic::Breadth { 0 } else { growth };
        while let Some((noted, var)) = (waiting.pop())
            .map(|Reverse((noted, _, var))| (Some(noted), var))
            .or_else(|| Some((None, seeds.next()?)))
        {
            if noted.is_some_and(|noted| noted != score(growth[var as usize]))
                || std::mem::replace(&mut placed[var as usize], true)
            {
                continue;
            }
            order.push(var);
            for &number in &self.strands_of[var as usize] {
                let (strand, old) = (&self.strands[number as usize], states[number as usize]);
                let new = (old.0 || strand.opener.is_none_or(|opener| opener == var), old.1 - 1);
                states[number as usize] = new;
                if new.0 == old.0 && new.1 != 1 {
                    continue;
                }
                for &other in strand.members.iter().filter(|&&other| !placed[other as usize]) {
                    let (at, now) = (other as usize, order.len() as i64);
                    growth[at] += strand.growth(new, other) - strand.growth(old, other);
                    met[at] = met[at].min(now);
                    let tie = match tactic {
                        Tactic::Declared => 0,
                        Tactic::Oldest | Tactic::Breadth => met[at],
                        Tactic::Newest => -now,
                    };
                    waiting.push(Reverse((score(growth[at]), tie, other)));
                }
            }
        }
        order
    }
}

impl Strand {
    /// How much placing `var` widens the frontier, given whether the strand is open and how many
    /// of its members are still to be placed.
    fn growth(&self, (is_open, left): (bool, usize), var: u32) -> i64 {
        match (is_open, left) {
            (true, 1) => -self.weight,
            (false, 2..) if self.opener.is_none_or(|opener| opener == var) => self.weight,
            _ => 0,
        }
    }
}
