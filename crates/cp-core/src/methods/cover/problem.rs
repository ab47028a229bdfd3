//! From the forms of a component's constraints to options, items and conflicts.

use super::pigeonhole::implied_items;
use crate::base::cliques;
use crate::base::costs::{CLIQUE_EDGE_NANOS, COVER_PAIR_NANOS, COVER_SETUP_NANOS, PAIR_TEST_NANOS};
use crate::engine::{Binary, Engine, Flat, Form, Sum};
use crate::store::{Store, VarId, View};
use crate::structure::conflicts::clashes_of;
use crate::structure::graph::ConstraintGraph;
use crate::{Domain, Relation};
use fixedbitset::FixedBitSet;
use std::ops::Range;

/// Conflicts take the square of this in bits.
const MOST_OPTIONS: u64 = 1 << 14;

const UNSUITED: &str = "a constraint on three or more variables is not all-different, \
                        at most one or at least one";

/// The nanoseconds that a bid may still take.
pub(super) struct Budget {
    left: f64,
    /// Whether anything was too dear for it.
    pub(super) is_short: bool,
}

impl Budget {
    pub(super) fn new(nanos: f64) -> Self {
        Self { left: nanos, is_short: false }
    }

    pub(super) fn left(&self) -> f64 {
        self.left
    }

    /// Takes that much, if it is there.
    pub(super) fn affords(&mut self, nanos: f64) -> bool {
        let is_there = nanos <= self.left;
        self.left -= if is_there { nanos } else { 0.0 };
        self.is_short |= !is_there;
        is_there
    }

    pub(super) fn spend(&mut self, nanos: f64) -> Result<(), &'static str> {
        if self.affords(nanos) { Ok(()) } else { Err("setting it up would take too long") }
    }
}

/// The component's solutions are the sets of options without a conflict that meet every item.
pub(super) struct Problem {
    /// Those in no item play no part.
    pub(super) options: Vec<(VarId, i64)>,
    /// Each ascending. Every option that plays a part is in one whose options all conflict.
    pub(super) items: Vec<Vec<u32>>,
    /// By option. One that has any conflicts with itself too.
    pub(super) conflicts: Vec<FixedBitSet>,
}

impl Problem {
    /// The nanoseconds that reading the constraints takes at least, unless the component plainly does not suit.
    pub(super) fn price(engine: &Engine, graph: &ConstraintGraph) -> Result<f64, &'static str> {
        let store = &engine.store;
        if graph.vars.iter().any(|&var| engine.problem.is_witness(var)) {
            return Err("an uncounted variable has a choice of values");
        }
        let sizes: Vec<u64> = graph.vars.iter().map(|&var| store.size(var)).collect();
        if sizes.iter().map(|&size| u128::from(size)).sum::<u128>() > MOST_OPTIONS.into() {
            return Err("the variables have too many values");
        }
        let mentions: u64 = graph.scopes.iter().flatten().map(|&at| sizes[at as usize]).sum();
        let options = sizes.iter().sum::<u64>() as f64;
        Ok(mentions as f64 * COVER_SETUP_NANOS + options * options * COVER_PAIR_NANOS)
    }

    pub(super) fn extract(
        engine: &Engine,
        graph: &ConstraintGraph,
        budget: &mut Budget,
    ) -> Result<Self, &'static str> {
        let store = &engine.store;
        budget.spend(Self::price(engine, graph)?)?;
        let mut extractor = Extractor::new(store, graph);
        for (&constraint, free) in graph.constraints.iter().zip(&graph.scopes) {
            let is_known = |&var: &VarId| store.is_fixed(var) || graph.number(var).is_some();
            if !engine.problem.scopes[constraint as usize].iter().all(is_known) {
                return Err("a constraint reaches outside the component");
            }
            extractor.add(&engine.problem.constraints[constraint as usize], free, budget)?;
        }
        extractor.add_permutations(budget);
        Ok(extractor.finish(budget))
    }

    fn exclude_each_other(&mut self, options: &[u32]) {
        let mut set = FixedBitSet::with_capacity(self.options.len());
        set.extend(options.iter().map(|&option| option as usize));
        options.iter().for_each(|&option| self.conflicts[option as usize].union_with(&set));
    }

    pub(super) fn all_conflict(&self, options: &[u32]) -> bool {
        let set: FixedBitSet = options.iter().map(|&option| option as usize).collect();
        options.iter().all(|&option| set.is_subset(&self.conflicts[option as usize]))
    }
}

struct Extractor<'a> {
    store: &'a Store,
    graph: &'a ConstraintGraph,
    problem: Problem,
    /// The options of each of the graph's variables, by ascending value.
    ranges: Vec<Range<u32>>,
    /// The options that no solution has.
    banned: FixedBitSet,
    /// Sets of options of which a solution has at most one, and which are no item yet.
    groups: Vec<Vec<u32>>,
    /// The conflicts that may be a group spelled pair by pair.
    edges: Vec<(u32, u32)>,
    /// The pairs of variables that must differ.
    unequal: Vec<(u32, u32)>,
}

impl<'a> Extractor<'a> {
    fn new(store: &'a Store, graph: &'a ConstraintGraph) -> Self {
        let (mut options, mut ranges) = (Vec::new(), Vec::new());
        for &var in &graph.vars {
            let start = options.len() as u32;
            options.extend(store.values(var).map(|value| (var, value)));
            ranges.push(start..options.len() as u32);
        }
        let banned = FixedBitSet::with_capacity(options.len());
        let conflicts = vec![FixedBitSet::new(); options.len()];
        let problem = Problem { options, items: Vec::new(), conflicts };
        let (groups, edges, unequal) = Default::default();
        Self { store, graph, problem, ranges, banned, groups, edges, unequal }
    }

    fn value(&self, option: u32) -> i64 {
        self.problem.options[option as usize].1
    }

    /// `None` for a fixed variable outside the component.
    fn options_of(&self, var: VarId) -> Option<Range<u32>> {
        Some(self.ranges[self.graph.number(var)? as usize].clone())
    }

    /// If it gives up on a form half way, what it has added still follows from it.
    fn add(&mut self, flat: &Flat, free: &[u32], budget: &mut Budget) -> Result<(), &'static str> {
        match flat.form(self.store) {
            Form::AllDifferent(items) => self.all_different(items),
            Form::Binary(Binary::Gaps([x, y], gaps)) if free.len() == 2 => self.gaps(x, y, gaps),
            Form::Sums(sums) if sums.iter().all(|sum| self.sum(sum).is_some()) => {}
            _ if free.len() <= 2 => {
                let [xs, ys] = [0, free.len() - 1].map(|at| self.ranges[free[at] as usize].clone());
                budget.spend((xs.len() * ys.len()) as f64 * PAIR_TEST_NANOS)?;
                let vars = [0, free.len() - 1].map(|at| self.graph.vars[free[at] as usize]);
                for (a, b) in clashes_of(flat, self.store, vars) {
                    self.conflict(xs.start + a, ys.start + b);
                }
            }
            _ => return Err(UNSUITED),
        }
        Ok(())
    }

    fn conflict(&mut self, a: u32, b: u32) {
        if a == b {
            return self.banned.insert(a as usize);
        }
        for (option, other) in [(a, b), (b, a)] {
            let row = &mut self.problem.conflicts[option as usize];
            row.grow(self.problem.options.len());
            row.extend([option as usize, other as usize]);
        }
        if self.value(a) == self.value(b) {
            self.edges.push((a, b));
        }
    }

    fn gaps(&mut self, x: VarId, y: VarId, gaps: &[i64]) {
        let [xs, ys] = [x, y].map(|var| self.options_of(var).unwrap_or_default());
        self.unequal.extend(gaps.contains(&0).then_some((x.0, y.0)));
        for &gap in gaps {
            let mut rest = ys.clone();
            for a in xs.clone() {
                let Some(value) = self.value(a).checked_sub(gap) else { continue };
                while !rest.is_empty() && self.value(rest.start) < value {
                    rest.start += 1;
                }
                if !rest.is_empty() && self.value(rest.start) == value {
                    self.conflict(a, rest.start);
                }
            }
        }
    }

    fn at_most_one(&mut self, options: Vec<u32>) {
        match options[..] {
            [] | [_] => {}
            [a, b] => {
                self.conflict(a, b);
                self.edges.push((a, b));
            }
            _ => {
                self.problem.exclude_each_other(&options);
                self.groups.push(options);
            }
        }
    }

    fn exactly_one(&mut self, options: Vec<u32>) {
        self.problem.exclude_each_other(&options);
        self.problem.items.push(options);
    }

    fn all_different(&mut self, items: &[View]) {
        // Each value with the options that give it, after `None` for each fixed item that has it.
        let mut takers: Vec<(i64, Option<u32>)> = Vec::new();
        for &item in items {
            match self.options_of(item.var) {
                Some(options) => takers.extend(options.map(|o| (item.of(self.value(o)), Some(o)))),
                None => takers.push((self.store.min(item), None)),
            }
        }
        takers.sort_unstable();
        let values = || takers.chunk_by(|a, b| a.0 == b.0);
        let is_permutation = values().count() <= items.len();
        for run in values() {
            let mut options: Vec<u32> = run.iter().filter_map(|taker| taker.1).collect();
            let twice = options.windows(2).filter(|pair| pair[0] == pair[1]);
            self.banned.extend(twice.map(|pair| pair[0] as usize));
            let fixed = run.len() - options.len();
            options.dedup();
            match fixed {
                0 if is_permutation => self.exactly_one(options),
                0 => self.at_most_one(options),
                1 => self.banned.extend(options.into_iter().map(|option| option as usize)),
                _ => self.exactly_one(Vec::new()),
            }
        }
    }

    /// Adds the all-differents with no value to spare that were spelled pair by pair.
    fn add_permutations(&mut self, budget: &mut Budget) {
        if budget.affords(self.unequal.len() as f64 * CLIQUE_EDGE_NANOS) {
            for clique in cliques(std::mem::take(&mut self.unequal)) {
                let items: Vec<View> = clique.into_iter().map(|var| VarId(var).into()).collect();
                let values: Domain = items.iter().flat_map(|&x| self.store.values(x)).collect();
                if values.size() <= items.len() as u128 {
                    self.all_different(&items);
                }
            }
        }
    }

    /// Adds a sum that says at most one, at least one or exactly one of some options.
    fn sum(&mut self, sum: &Sum) -> Option<()> {
        if sum.guard.is_some_and(|guard| self.store.value(guard.literal) != Some(1)) {
            return None;
        }
        let (rising, falling) = (self.excess(sum, 1)?, self.excess(sum, -1)?);
        let reaches = |(costs, bound): &Excess| costs.iter().all(|cost| cost.1 >= *bound);
        let fits_once = |(costs, bound): &Excess| costs.iter().all(|cost| cost.1 > bound / 2);
        match sum.relation {
            Relation::Eq | Relation::Le if rising.1 < 0 => self.exactly_one(Vec::new()),
            Relation::Le if falling.1 <= 0 => {}
            Relation::Le if fits_once(&rising) => {
                let options = self.within_bound(rising);
                self.at_most_one(options);
            }
            Relation::Le if reaches(&falling) => {
                self.problem.items.push(falling.0.iter().map(|cost| cost.0).collect());
            }
            Relation::Eq => {
                let excess = [rising, falling].into_iter().find(reaches)?;
                let is_met = excess.1 == 0;
                let options = self.within_bound(excess);
                if !is_met {
                    self.exactly_one(options);
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// Both sides of the sum times `sign`, less the least that each variable adds.
    fn excess(&self, sum: &Sum, sign: i128) -> Option<Excess> {
        let mut terms: Vec<_> = sum.terms.iter().collect();
        terms.sort_by_key(|term| term.0.var);
        let (mut costs, mut bound) = (Vec::new(), sum.rhs.checked_mul(sign)?);
        for run in terms.chunk_by(|a, b| a.0.var == b.0.var) {
            let worth = |value| sign * run.iter().map(|t| t.1.of(t.0.of(value))).sum::<i128>();
            let least = self.store.values(run[0].0.var).map(worth).min()?;
            bound = bound.checked_sub(least)?;
            for option in self.options_of(run[0].0.var).unwrap_or_default() {
                costs.push((option, worth(self.value(option)).checked_sub(least)?));
            }
        }
        costs.retain(|cost| cost.1 > 0);
        Some((costs, bound))
    }

    /// Bans the options that pass the bound alone, and gives the others.
    fn within_bound(&mut self, (costs, bound): Excess) -> Vec<u32> {
        self.banned.extend(costs.iter().filter(|cost| cost.1 > bound).map(|cost| cost.0 as usize));
        costs.iter().filter(|cost| cost.1 <= bound).map(|cost| cost.0).collect()
    }

    fn finish(self, budget: &mut Budget) -> Problem {
        let Self { mut problem, ranges, banned, groups, edges, .. } = self;
        let mut is_needed = vec![false; problem.options.len()];
        let mut is_decided = is_needed.clone();
        for item in &problem.items {
            let is_exact = problem.all_conflict(item);
            for &option in item {
                is_needed[option as usize] = true;
                is_decided[option as usize] |= is_exact;
            }
        }
        for range in ranges {
            // A Boolean that some exact item decides, and whose other value matters to nothing,
            // needs no item: it has that value unless it is chosen.
            let is_idle = |at: usize| !is_needed[at] && problem.conflicts[at].is_clear();
            let (a, b) = (range.start as usize, range.end as usize - 1);
            let is_implied = range.len() == 2
                && !banned.contains_any_in_range(a..b + 1)
                && (is_idle(a) && is_decided[b] || is_idle(b) && is_decided[a]);
            if !is_implied {
                let options: Vec<u32> = range.collect();
                problem.exclude_each_other(&options);
                problem.items.push(options);
            }
        }
        for item in &mut problem.items {
            item.retain(|&option| !banned.contains(option as usize));
            item.sort_unstable();
        }
        problem.items.sort_unstable();
        problem.items.dedup();
        let implied = implied_items(&problem, groups, edges, budget);
        problem.items.extend(implied);
        problem
    }
}

/// What each option adds to a sum, if anything, and the sum's right side.
type Excess = (Vec<(u32, i128)>, i128);
