//! Which constraint killed a dead end that propagation found.
//!
//! Presolve merges and rewrites constraints, so the propagator that fails may stand for none of
//! them. The one blamed is the first, in posting order, with which propagation refutes the node.
//! A binary search finds it, on engines for the prefixes of the model.

use crate::base::Stop;
use crate::compile::{Purpose, compile};
use crate::engine::Engine;
use crate::search::Choice;
use crate::{Model, Relation, Var};
use std::sync::Arc;

/// How many terms may be compiled in all. Past that, some dead ends go unexplained.
const BUDGET: usize = 2_000_000;

pub(super) type Step = (Var, Relation, i64);

enum Prefix {
    Open(Box<Engine>),
    /// It fails at the root.
    Failed,
    /// It leaves a variable unbounded.
    Undecided,
}

pub(super) struct Blame<'m> {
    model: &'m Model,
    stop: &'m Stop,
    /// By the number of constraints.
    prefixes: foldhash::HashMap<usize, Prefix>,
    /// What the first so many constraints cost to compile.
    costs: Vec<usize>,
    budget: usize,
}

impl<'m> Blame<'m> {
    pub(super) fn new(model: &'m Model, stop: &'m Stop) -> Self {
        let mut costs = vec![model.variables.len()];
        for (place, posted) in model.constraints.iter().enumerate() {
            let mut cost = costs[place] + 1;
            let _ = posted.constraint.walk(&mut |_| cost += 1);
            costs.push(cost);
        }
        Self { model, stop, prefixes: foldhash::HashMap::default(), costs, budget: BUDGET }
    }

    /// The place of the constraint that refutes these decisions.
    pub(super) fn culprit(&mut self, steps: &[Step]) -> Option<usize> {
        let (mut open, mut failed) = (0, self.model.constraints.len());
        if !self.refutes(failed, steps)? || self.refutes(open, steps)? {
            return None;
        }
        while failed - open > 1 {
            let middle = open.midpoint(failed);
            if self.refutes(middle, steps)? {
                failed = middle;
            } else {
                open = middle;
            }
        }
        Some(open)
    }

    /// `None` once the budget is spent.
    fn refutes(&mut self, length: usize, steps: &[Step]) -> Option<bool> {
        if !self.prefixes.contains_key(&length) {
            self.budget = self.budget.checked_sub(self.costs[length])?;
            self.prefixes.insert(length, self.compiled(length));
        }
        let engine = match self.prefixes.get_mut(&length)? {
            Prefix::Open(engine) => engine,
            prefix => return Some(matches!(prefix, Prefix::Failed)),
        };
        let views = engine.problem.views.clone();
        let choice =
            |&(var, relation, value): &Step| Choice { view: views[var.id()], relation, value };
        let is_open = engine.descend(|store| steps.iter().try_for_each(|s| choice(s).apply(store)));
        if is_open {
            engine.store.pop();
        }
        Some(!is_open)
    }

    fn compiled(&self, length: usize) -> Prefix {
        let prefix = self.model.with_first_constraints(length);
        match compile(&prefix, Purpose::LIST, self.stop).map(Arc::new) {
            Ok(problem) => Engine::new(problem, self.stop)
                .map_or(Prefix::Failed, |engine| Prefix::Open(Box::new(engine))),
            Err(_) => Prefix::Undecided,
        }
    }
}
