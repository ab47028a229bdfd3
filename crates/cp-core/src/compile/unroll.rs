//! Very long globals as many small constraints.
//!
//! A global's filter and its part of a cache key take time in proportion to its length, at each
//! node. A chain of tables, or a sum of literals, costs only what has changed.

use super::linear::combination;
use super::presolver::constant;
use super::terms::Lowering;
use crate::constraints::{self, Dfa};
use crate::engine::Worth;
use crate::store::View;
use crate::{Automaton, Domain, Relation};
use std::sync::Arc;

/// Up to this many items, the global's own filter is faster.
const LONGEST_WHOLE: usize = 512;
/// The most table rows, or literals, that one global may become.
const MOST_PIECES: usize = 1 << 22;
const MOST_KEYS: usize = 16;

impl Lowering<'_> {
    pub(super) fn post_automaton(&mut self, items: Vec<View>, automaton: &Arc<Automaton>) {
        let is_long = items.len() > LONGEST_WHOLE;
        match is_long.then(|| Dfa::new(automaton, MOST_PIECES / items.len())).flatten() {
            Some(dfa) => self.post_steps(&items, dfa),
            None => self.presolver.post(constraints::automaton(items, automaton.clone())),
        }
    }

    pub(super) fn post_cardinality(&mut self, items: Vec<View>, counts: &[(i64, View)]) {
        if items.len() > LONGEST_WHOLE && counts.len() <= MOST_KEYS.min(MOST_PIECES / items.len()) {
            self.post_tallies(&items, counts);
        } else {
            self.presolver.post(constraints::cardinality(items, counts));
        }
    }

    /// The items determine each state between them, so the states never change a count.
    fn post_steps(&mut self, items: &[View], steps: Dfa) {
        let (rows, mut state) = (Arc::new(steps.rows), constant(0));
        for &item in items {
            let next = self.presolver.fresh((0..steps.accepts.len()).into());
            self.presolver.post(constraints::table(vec![state, item, next], rows.clone()));
            state = next;
        }
        let accepting = (0..).zip(steps.accepts).filter(|pair| pair.1).map(|pair| pair.0);
        self.presolver.restrict(state, &accepting.collect());
    }

    fn post_tallies(&mut self, items: &[View], counts: &[(i64, View)]) {
        let keys: Domain = counts.iter().map(|count| count.0).collect();
        items.iter().for_each(|&item| self.presolver.restrict(item, &keys));
        for sum in constraints::tallies(items, counts) {
            let terms = sum.terms.iter().map(|(item, worth)| match worth {
                Worth::Times(factor) => (*factor, *item),
                Worth::Within(values, worth) => (*worth, self.member(*item, (**values).clone())),
            });
            let linear = combination(&terms.collect::<Vec<_>>(), sum.relation, sum.rhs);
            self.presolver.post_linear(linear);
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
