//! Variables that all differ and are only compared need no values: a solution is an order of them, and
//! a set of values to go with it.

use super::super::formula::{Kind, Test};
use super::super::nodes::{HEAD, TAIL, binomial};
use super::{Extractor, Refusal, TRUE};
use crate::algebra::Question;
use crate::engine::{Engine, Role};
use crate::store::{VarId, View};
use crate::structure::graph::ConstraintGraph;
use crate::{Count, Domain};
use foldhash::HashMap;

/// The most pairs of values on which constraints are tried.
const MOST_TESTS: u64 = 1 << 24;

pub(super) struct Ranks {
    /// Each variable's place among the items, by its number in the graph.
    pub(super) places: HashMap<u32, usize>,
    comparisons: Vec<Comparison>,
    /// How many sets of values there are.
    pub(super) ways: Count,
}

/// A constraint on two items, and perhaps on a variable of two values.
struct Comparison {
    /// Its place in the graph.
    constraint: usize,
    items: [usize; 2],
    literal: Option<VarId>,
    /// By which item is the less, and by the literal's value: whether that is allowed.
    allows: [[bool; 2]; 2],
}

impl Ranks {
    /// `None` unless the constraints in `rest` only compare the items, and explain their domains.
    pub(super) fn new(
        engine: &Engine,
        graph: &ConstraintGraph,
        question: &Question,
        list: &[View],
        rest: &[usize],
    ) -> Option<Self> {
        let store = &engine.store;
        let (fixed, items): (Vec<View>, Vec<View>) = list.iter().partition(|&&x| store.is_fixed(x));
        let members = items.iter().enumerate().map(|(at, x)| Some((graph.number(x.var)?, at)));
        let places: HashMap<_, _> = members.collect::<Option<_>>()?;
        let is_plain = |x: &View| {
            engine.problem.roles[x.var.index()] == Role::Counted
                && !question.valuation.is_marked(x.var)
        };
        let scale = items.iter().fold(Domain::empty(), |all, &x| all.union(&store.domain(x)));
        let values = u64::try_from(scale.size()).ok()?;
        if places.len() < items.len()
            || !items.iter().all(is_plain)
            || fixed.iter().any(|&x| scale.contains(store.min(x)))
        {
            return None;
        }
        let (mut comparisons, mut tests) = (Vec::new(), 0_u64);
        for &constraint in rest {
            let (own, others): (Vec<u32>, Vec<u32>) =
                graph.scopes[constraint].iter().partition(|member| places.contains_key(member));
            let literal = others.first().map(|&member| graph.vars[member as usize]);
            match (&own[..], others.len()) {
                ([], _) => continue,
                ([_, _], 0 | 1) if literal.is_none_or(|var| store.size(var) == 2) => {}
                _ => return None,
            }
            tests = tests.saturating_add(values.saturating_mul(values));
            let items = [places[&own[0]], places[&own[1]]];
            comparisons.push(Comparison { constraint, items, literal, allows: [[false; 2]; 2] });
        }
        if tests > MOST_TESTS || values > MOST_TESTS {
            return None;
        }
        comparisons.iter_mut().try_for_each(|own| own.tabulate(engine, graph, &items))?;
        let ranks = Self { places, comparisons, ways: binomial(values, items.len() as u64) };
        let [below, above] = [0, 1].map(|side| ranks.surely_beyond(side));
        let has_all = |(at, &item): (usize, &View)| {
            let end = (values as usize).saturating_sub(above[at]);
            scale.values().take(end).skip(below[at]).all(|value| store.contains(item, value))
        };
        items.iter().enumerate().all(has_all).then_some(ranks)
    }

    /// For each item, how many others must be less (side 0) or greater (side 1).
    fn surely_beyond(&self, side: usize) -> Vec<usize> {
        let mut nexts = vec![Vec::new(); self.places.len()];
        for Comparison { items, allows, .. } in &self.comparisons {
            for greater in (0..2).filter(|&own| allows[own] == [false; 2]) {
                nexts[items[greater ^ side]].push(items[1 ^ greater ^ side]);
            }
        }
        let count = |start: usize| {
            let (mut is_met, mut waiting) = (vec![false; nexts.len()], vec![start]);
            while let Some(item) = waiting.pop() {
                if !std::mem::replace(&mut is_met[item], true) {
                    waiting.extend(&nexts[item]);
                }
            }
            is_met.iter().filter(|&&is_met| is_met).count() - 1
        };
        (0..nexts.len()).map(count).collect()
    }

    pub(super) fn constraints(&self) -> impl Iterator<Item = usize> {
        self.comparisons.iter().map(|own| own.constraint)
    }
}

impl Comparison {
    /// Fills in what it allows. `None` if that depends on more than which item is the less.
    fn tabulate(&mut self, engine: &Engine, graph: &ConstraintGraph, items: &[View]) -> Option<()> {
        let (store, [x, y]) = (&engine.store, self.items.map(|at| items[at]));
        let flat = &engine.problem.constraints[graph.constraints[self.constraint] as usize];
        let truths = self.literal.map_or([0; 2], |var| store.bounds(var).into());
        let mut found = [None; 2];
        for a in store.values(x.var) {
            for b in store.values(y.var).filter(|&b| x.of(a) != y.of(b)) {
                let allows = truths.map(|truth| {
                    flat.holds(store, &|var| match var {
                        _ if var == x.var => a,
                        _ if var == y.var => b,
                        _ if Some(var) == self.literal => truth,
                        _ => store.min(var),
                    })
                });
                if *found[usize::from(y.of(b) < x.of(a))].get_or_insert(allows) != allows {
                    return None;
                }
            }
        }
        self.allows = found.map(Option::unwrap_or_default);
        Some(())
    }
}

impl Extractor<'_> {
    pub(super) fn add_ranks(&mut self, ranks: &Ranks) -> Result<(), Refusal> {
        let nodes: Vec<_> = ranks.places.keys().map(|_| self.add_node(Kind::Ranked)).collect();
        for &Comparison { items, literal, allows, .. } in &ranks.comparisons {
            let is_truth = matches!(allows, [[a, b], [c, d]] if a != b && c != d && a != c);
            let defined = literal.filter(|_| is_truth).and_then(|var| self.two_valued(var.into()));
            self.defines = defined.filter(|&var| self.defined.insert(var));
            for less in 0..2 {
                let guards = match (allows[less], literal) {
                    ([false, false], _) => vec![TRUE],
                    (allowed, Some(var)) => {
                        let is_high = |value: i64| value > self.store.min(var);
                        self.atoms_where(var.into(), |value| !allowed[usize::from(is_high(value))])
                    }
                    (_, None) => continue,
                };
                let ends = [(nodes[items[1 - less]], TAIL), (nodes[items[less]], HEAD)];
                self.add_arc(&guards, &ends, Test::Before)?;
            }
        }
        self.defines = None;
        Ok(())
    }
}
