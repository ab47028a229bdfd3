//! The linear consequences of flat constraints, in the current domains.

use super::system::{Affine, System};
use crate::Relation;
use crate::base::{Interval, Operator};
use crate::engine::{Flat, Linear};
use crate::store::{Failed, Store, VarId, View};

/// The most combinations of cases that are tried.
const MOST_CASES: usize = 32;

/// A form that is zero or, if not `is_equation`, at most zero.
#[derive(Clone)]
struct Fact {
    form: Affine,
    is_equation: bool,
}

pub(crate) struct Relaxation<'a> {
    pub(crate) store: &'a Store,
    facts: Vec<Fact>,
    /// In each list, one fact holds.
    choices: Vec<Vec<Fact>>,
    /// Unknowns are the store's variables, and then some quotients.
    unknowns: u32,
}

impl<'a> Relaxation<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        Self {
            store,
            facts: Vec::new(),
            choices: Vec::new(),
            unknowns: store.variable_count() as u32,
        }
    }

    /// `constant + Σ coefficient × view` is zero, or at most zero.
    fn fact(&self, terms: &[(i128, View)], mut constant: i128, is_equation: bool) -> Fact {
        let mut free = Vec::new();
        for &(a, view) in terms {
            let value = self.store.value(view);
            constant += a * i128::from(value.unwrap_or(view.offset));
            if value.is_none() {
                free.push((view.var.0, if view.negated { -a } else { a }));
            }
        }
        Fact { form: Affine::new(free, constant), is_equation }
    }

    fn equal(&self, a: View, b: View) -> Fact {
        self.fact(&[(1, a), (-1, b)], 0, true)
    }

    /// `a + gap ≤ b`
    fn before(&self, a: View, gap: i64, b: View) -> Fact {
        self.fact(&[(1, a), (-1, b)], gap.into(), false)
    }

    /// States `a + gap ≤ b`.
    pub(crate) fn precedes(&mut self, a: View, gap: i64, b: View) {
        self.facts.push(self.before(a, gap, b));
    }

    fn one_of(&mut self, mut cases: Vec<Fact>) {
        if cases.len() == 1 { self.facts.append(&mut cases) } else { self.choices.push(cases) }
    }

    fn linear(&mut self, linear: &Linear) {
        if linear.relation != Relation::Ne {
            let terms: Vec<_> =
                linear.terms.iter().map(|&(a, var)| (a.into(), var.into())).collect();
            self.facts.push(self.fact(&terms, -linear.rhs, linear.relation == Relation::Eq));
        }
    }

    /// `result` is the greatest item or, if `sign` is -1, the least.
    fn extremum(&mut self, sign: i128, items: &[View], result: View) {
        let range = |view| Interval::from(self.store.bounds(view));
        let rivals = items.iter().filter(|&&item| !range(item).meet(range(result)).is_empty());
        self.one_of(rivals.map(|&item| self.equal(item, result)).collect());
        for &item in items {
            self.facts.push(self.fact(&[(sign, item), (-sign, result)], 0, false));
        }
    }

    pub(super) fn add(&mut self, flat: &Flat) {
        let store = self.store;
        match *flat {
            Flat::Linear(ref linear) => self.linear(linear),
            Flat::Reified { ref linear, literal, half } => match store.value(literal) {
                Some(1) => self.linear(linear),
                Some(_) if !half => self.linear(&linear.negation()),
                _ => {}
            },
            Flat::Abs { x, result } => {
                let sides = |is_equation| {
                    [1, -1].map(|sign| self.fact(&[(sign, x), (-1, result)], 0, is_equation))
                };
                let (bounds, cases) = (sides(false), sides(true));
                self.facts.extend(bounds);
                let possible = [store.max(x) >= 0, store.min(x) < 0];
                self.one_of(cases.into_iter().zip(possible).filter(|c| c.1).map(|c| c.0).collect());
            }
            Flat::Maximum { ref items, result } => self.extremum(1, items, result),
            Flat::Arithmetic { operator, x, y, result } => self.arithmetic(operator, x, y, result),
            Flat::Element { index, ref items, value } => {
                let places = store.values(index).take_while(|&place| place <= items.len() as i64);
                let chosen = places.filter_map(|place| items.get(usize::try_from(place - 1).ok()?));
                self.one_of(chosen.map(|&item| self.equal(item, value)).collect());
            }
            Flat::Global(ref items, ref global) => global.relax(items, self),
            _ => {}
        }
    }

    /// Two tasks (start, duration, demand) that demand more than `limit` run one after the other.
    pub(crate) fn disjoint(&mut self, tasks: Vec<(View, i64, i64)>, limit: i64) {
        for (a, b) in crate::pairs(tasks.len().min(MOST_CASES)).map(|(a, b)| (tasks[a], tasks[b])) {
            if a.2.saturating_add(b.2) > limit {
                let orders = [(a, b), (b, a)].into_iter().filter(|(first, second)| {
                    self.store.min(first.0).saturating_add(first.1) <= self.store.max(second.0)
                });
                self.one_of(
                    orders.map(|(first, second)| self.before(first.0, first.1, second.0)).collect(),
                );
            }
        }
    }

    fn arithmetic(&mut self, operator: Operator, x: View, y: View, result: View) {
        let [of_x, of_y] = [x, y].map(|view| Interval::from(self.store.bounds(view)));
        let is_moderate = |end: i128| end.abs() < 1 << 60;
        match (operator, of_y.value()) {
            (Operator::Max, _) => self.extremum(1, &[x, y], result),
            (Operator::Min, _) => self.extremum(-1, &[x, y], result),
            (Operator::Times, _) => {
                // A factor's distance from one of its bounds has a known sign, so such products do.
                for (a, a_sign) in
                    [(of_x.lo, 1), (of_x.hi, -1)].into_iter().filter(|end| is_moderate(end.0))
                {
                    for (b, b_sign) in
                        [(of_y.lo, 1), (of_y.hi, -1)].into_iter().filter(|end| is_moderate(end.0))
                    {
                        let (sign, is_exact) =
                            (a_sign * b_sign, of_x.value().or(of_y.value()).is_some());
                        let terms = [(sign * b, x), (sign * a, y), (-sign, result)];
                        self.facts.push(self.fact(&terms, -sign * a * b, is_exact));
                    }
                }
            }
            (Operator::Mod | Operator::Rem, Some(divisor)) => {
                let mut fact = self.equal(x, result);
                fact.form.terms.push((self.unknowns, divisor));
                self.unknowns += 1;
                self.facts.push(fact);
            }
            (Operator::Quotient | Operator::FloorQuotient, Some(divisor))
                if divisor != 0 && is_moderate(divisor) =>
            {
                let rest =
                    if operator == Operator::Quotient { Operator::Rem } else { Operator::Mod };
                let remainders = of_x.apply(rest, of_y);
                self.facts.push(self.fact(&[(1, x), (-divisor, result)], -remainders.hi, false));
                self.facts.push(self.fact(&[(-1, x), (divisor, result)], remainders.lo, false));
            }
            _ => {}
        }
    }

    /// Bounds that hold in every case, found within about `budget` steps.
    pub(super) fn solve(mut self, budget: usize) -> Result<Vec<(VarId, Interval)>, Failed> {
        let mut cases = 1;
        self.choices.retain(|choice| {
            let is_affordable = cases * choice.len() <= MOST_CASES;
            cases *= if is_affordable { choice.len() } else { 1 };
            is_affordable
        });
        let all_facts = self.facts.iter().chain(self.choices.iter().flatten());
        let mut vars: Vec<_> =
            all_facts.flat_map(|fact| &fact.form.terms).map(|term| term.0).collect();
        vars.retain(|&var| (var as usize) < self.store.variable_count());
        vars.sort_unstable();
        vars.dedup();
        let ranges: Vec<_> =
            vars.iter().map(|&var| (var, self.store.bounds(VarId(var)).into())).collect();
        let solve_case = |mut number: usize| {
            let chosen = self.choices.iter().map(|choice| {
                let place = number % choice.len();
                number /= choice.len();
                &choice[place]
            });
            let facts =
                self.facts.iter().chain(chosen).map(|fact| (fact.form.clone(), fact.is_equation));
            System::bounds(facts, &ranges, budget / cases).ok()
        };
        let hull = |a: Vec<Interval>, b: Vec<Interval>| {
            a.into_iter().zip(b).map(|(a, b)| a.hull(b)).collect()
        };
        let bounds = (0..cases).filter_map(solve_case).reduce(hull).ok_or(Failed)?;
        Ok(vars.into_iter().map(VarId).zip(bounds).collect())
    }
}
