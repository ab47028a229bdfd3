//! Many values that no constraint tells apart. A solution takes only a few, so a method need only write
//! out a few, and let them stand for the others.

use super::graph::ConstraintGraph;
use crate::algebra::Question;
use crate::engine::{Binary, Engine, Form, Sum, Worth};
use crate::store::{Store, VarId, View};
use crate::{Domain, Relation};

/// Fewer values are cheap enough as they are.
const LEAST_VALUES: u64 = 32;

pub(crate) struct Spare {
    /// The variables that have them all. No other is compared with one.
    pub(crate) vars: Vec<VarId>,
    pub(crate) values: Domain,
    pub(crate) len: u64,
}

impl Spare {
    pub(crate) fn new(
        engine: &Engine,
        graph: &ConstraintGraph,
        question: &Question,
    ) -> Option<Self> {
        let store = &engine.store;
        let widest = graph.vars.iter().map(|&var| store.size(var)).max()?;
        if widest < LEAST_VALUES {
            return None;
        }
        let mut class = Class { store, widest, values: Domain::all() };
        for (&constraint, scope) in graph.constraints.iter().zip(&graph.scopes) {
            if scope.iter().any(|&member| class.is_wide(graph.vars[member as usize].into())) {
                class.keep_alike(engine.form(constraint))?;
            }
        }
        let vars: Vec<_> =
            graph.vars.iter().copied().filter(|&var| class.is_wide(var.into())).collect();
        let values =
            vars.iter().fold(class.values, |all, &var| all.intersection(&store.domain(var)));
        let len = u64::try_from(values.size()).ok().filter(|&len| len >= LEAST_VALUES)?;
        let is_apart =
            |&var: &VarId| engine.problem.is_witness(var) || question.valuation.is_marked(var);
        (!vars.iter().any(is_apart)).then_some(Self { vars, values, len })
    }

    /// A copy of the engine with only the first of the values. Nothing has been propagated.
    pub(crate) fn keeping(&self, engine: &Engine, kept: usize) -> Engine {
        let (mut narrowed, kept) = (engine.fork(), self.values.values().take(kept).collect());
        let left = self.values.complement().union(&kept);
        for &var in &self.vars {
            narrowed
                .store
                .restrict(var, &left)
                .expect("each variable has the values that are kept");
        }
        narrowed
    }
}

/// The values that are still interchangeable.
struct Class<'s> {
    store: &'s Store,
    widest: u64,
    values: Domain,
}

impl Class<'_> {
    fn is_wide(&self, item: View) -> bool {
        self.store.size(item) > self.widest / 2
    }

    /// Keeps the values that a constraint treats alike. `None` if it may tell all apart.
    fn keep_alike(&mut self, form: Form) -> Option<()> {
        match form {
            Form::AllDifferent(items) => self.equate(items),
            Form::Binary(Binary::Gaps([x, y], [0])) => self.equate(&[x.into(), y.into()]),
            Form::Sums(sums) => sums.iter().try_for_each(|sum| self.add_up(sum)),
            _ => None,
        }
    }

    /// For items of which it only matters whether they are equal.
    fn equate(&mut self, items: &[View]) -> Option<()> {
        for &item in items {
            if !self.is_wide(item) {
                self.values = self.values.intersection(&self.store.domain(item).complement());
            } else if item != item.var.into() {
                return None;
            }
        }
        Some(())
    }

    fn add_up(&mut self, sum: &Sum) -> Option<()> {
        if let [(x, Worth::Times(a)), (y, Worth::Times(b))] = sum.terms[..]
            && (i128::from(a) + i128::from(b), sum.rhs) == (0, 0)
            && sum.relation != Relation::Le
        {
            return self.equate(&[x, y]);
        }
        for (item, worth) in &sum.terms {
            match worth {
                _ if !self.is_wide(*item) => {}
                Worth::Within(inside, _) if *item == item.var.into() => {
                    let sides =
                        [&**inside, &inside.complement()].map(|own| own.intersection(&self.values));
                    self.values = sides.into_iter().max_by_key(Domain::size)?;
                }
                _ => return None,
            }
        }
        Some(())
    }
}
