//! Very long globals as many small constraints.
//!
//! A global's filter and its part of a cache key take time in proportion to its length, at each
//! node. A chain of tables, or a sum of literals, costs only what has changed.

use super::linear::combination;
use super::presolver::constant;
use super::terms::Lowering;
use crate::engine::Flat;
use crate::store::View;
use crate::{Automaton, Domain, Relation};
use foldhash::HashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Up to this many items, the global's own filter is faster.
const LONGEST_WHOLE: usize = 512;
/// The most table rows, or literals, that one global may become.
const MOST_PIECES: usize = 1 << 22;
const MOST_KEYS: usize = 16;

/// A deterministic automaton that starts in state 0.
struct Steps {
    /// `[state, symbol, next state]`
    rows: Vec<Vec<i64>>,
    /// Whether each state accepts.
    accepts: Vec<bool>,
}

impl Steps {
    /// The subset construction, unless it follows more than `room` arcs.
    fn new(automaton: &Automaton, mut room: usize) -> Option<Self> {
        let mut arcs = vec![Vec::new(); automaton.states.len()];
        automaton
            .arcs
            .iter()
            .for_each(|&(from, symbol, to)| arcs[from as usize].push((symbol, to)));
        let sinks = BTreeSet::from_iter(automaton.sinks.iter().copied());
        let mut sets = vec![BTreeSet::from_iter(automaton.sources.iter().copied())];
        let mut numbers = HashMap::from_iter([(sets[0].clone(), 0)]);
        let (mut rows, mut accepts) = (Vec::new(), Vec::new());
        while let Some(set) = sets.get(accepts.len()) {
            let state = accepts.len() as i64;
            accepts.push(!set.is_disjoint(&sinks));
            let mut moves = BTreeMap::<i64, BTreeSet<u32>>::new();
            for &(symbol, to) in set.iter().flat_map(|&from| &arcs[from as usize]) {
                room = room.checked_sub(1)?;
                moves.entry(symbol).or_default().insert(to);
            }
            for (symbol, targets) in moves {
                let next = *numbers.entry(targets).or_insert_with_key(|targets| {
                    sets.push(targets.clone());
                    sets.len() as i64 - 1
                });
                rows.push(vec![state, symbol, next]);
            }
        }
        Some(Self { rows, accepts })
    }
}

impl Lowering<'_> {
    /// Posts `flat`, in pieces if it is long and has such a form.
    pub(super) fn post_unrolled(&mut self, flat: Flat) {
        match &flat {
            Flat::Automaton { items, automaton } if items.len() > LONGEST_WHOLE => {
                match Steps::new(automaton, MOST_PIECES / items.len()) {
                    Some(steps) => self.post_steps(items, steps),
                    None => self.presolver.post(flat),
                }
            }
            Flat::Cardinality { items, counts }
                if items.len() > LONGEST_WHOLE
                    && counts.len() <= MOST_KEYS.min(MOST_PIECES / items.len()) =>
            {
                self.post_tallies(items, counts);
            }
            _ => self.presolver.post(flat),
        }
    }

    /// The items determine each state between them, so the states never change a count.
    fn post_steps(&mut self, items: &[View], steps: Steps) {
        let (rows, mut state) = (Arc::new(steps.rows), constant(0));
        for &item in items {
            let next = self.presolver.fresh((0..steps.accepts.len()).into());
            self.presolver.post(Flat::Table { items: vec![state, item, next], rows: rows.clone() });
            state = next;
        }
        let accepting = (0..).zip(steps.accepts).filter(|pair| pair.1).map(|pair| pair.0);
        self.presolver.restrict(state, &accepting.collect());
    }

    fn post_tallies(&mut self, items: &[View], counts: &[(i64, View)]) {
        let keys: Domain = counts.iter().map(|count| count.0).collect();
        items.iter().for_each(|&item| self.presolver.restrict(item, &keys));
        for &(key, count) in counts {
            let takers = items.iter().map(|&item| (1, self.member(item, Domain::from([key]))));
            let terms: Vec<_> = takers.chain([(-1, count)]).collect();
            self.presolver.post_linear(combination(&terms, Relation::Eq, 0));
        }
        let all: Vec<_> = counts.iter().map(|count| (1, count.1)).collect();
        self.presolver.post_linear(combination(&all, Relation::Eq, items.len() as i128));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::brute_force;
    use crate::{Count, Expr, Model, automaton, global_cardinality};

    #[test]
    fn long_globals_with_few_variables_agree_with_brute_force() {
        let mut solved = 0;
        for seed in 0..60 {
            let (mut rng, mut model) = (fastrand::Rng::with_seed(seed), Model::new());
            let xs = model.vars("Xs", 4, 0..=2);
            let mut items = vec![Expr::from(0); LONGEST_WHOLE + 1];
            for _ in 0..6 {
                items.insert(rng.usize(..=items.len()), xs[rng.usize(..4)] + rng.i64(0..2));
            }
            if seed % 2 == 0 {
                let mut rules = Automaton::new().source(0).source(rng.u8(..4)).sink(rng.u8(..4));
                rules = (0..4).fold(rules, |rules, state| rules.arc(state, 0, state));
                for _ in 0..14 {
                    rules = rules.arc(rng.u8(..4), rng.i64(1..4), rng.u8(..4));
                }
                model.post(automaton(items, &rules));
            } else {
                let zeros = model.hidden(LONGEST_WHOLE..=LONGEST_WHOLE + 4);
                let twos = model.var("Twos", -1..=2);
                model.post(global_cardinality(items, [(2, twos), (0, zeros), (1, xs[0])]));
            }
            let expected = brute_force(&model).len();
            assert_eq!(model.count().unwrap(), expected, "seed {seed}");
            solved += usize::from(expected > 0);
        }
        assert!(solved > 20);
    }

    #[test]
    fn thousands_of_items_are_still_counted_by_the_cache() {
        let mut model = Model::new();
        let bits = model.vars("Bs", 4000, 0..=1);
        let mut three_ones = model.clone();
        three_ones.post(global_cardinality(&bits, [(1, 3), (0, 3997)]));
        assert_eq!(three_ones.count().unwrap(), 4000_u64 * 3999 * 3998 / 6);

        let ends_in_one = Automaton::new().source(0).sink(1).arc(0, 0, 0).arc(0, 1, 0).arc(0, 1, 1);
        model.post(automaton(&bits, &ends_in_one.arc(1, 0, 2).sink(2)));
        let ways = (2..4000).fold(Count::from(3_u64), |ways, _| ways * Count::from(2_u64));
        assert_eq!(model.count().unwrap(), ways);
    }
}
