//! The textbook's backtracking: constraints test the values chosen, and never remove any.

use crate::base::Stop;
use crate::engine::{Engine, Parts, Problem, Role};
use crate::model::{Global, Goal, Term};
use crate::store::{Store, VarId, View};
use crate::{Constraint, Expr, Model, Var, all_different};
use std::sync::Arc;

/// An engine with the model's variables and no constraint, or `None` if a domain is empty. A
/// variable that is declared unbounded takes its domain from `propagated`.
pub(super) fn unconstrained(
    model: &Model,
    propagated: Option<&Engine>,
    stop: &Stop,
) -> Option<Engine> {
    let domain_of = |var: Var| match &model.variables[var.id()].domain {
        declared if declared.is_bounded() => (!declared.is_empty()).then(|| declared.clone()),
        _ => propagated.map(|engine| engine.store.domain(engine.problem.views[var.id()])),
    };
    let parts = Parts {
        domains: model.variables().map(domain_of).collect::<Option<_>>()?,
        roles: vec![Role::Counted; model.variables.len()],
        views: model.variables().map(|var| View::from(VarId(var.index))).collect(),
        ..Parts::default()
    };
    Engine::new(Arc::new(Problem::new(parts, crate::constraints::build)), stop).ok()
}

/// The posted constraints, as tests of a partial assignment in an [`unconstrained`] engine.
pub(super) struct Tests<'m> {
    /// Each with its place in the model, and its variables.
    constraints: Vec<(usize, &'m Constraint, Vec<Var>)>,
    /// By variable: the places of its constraints.
    constraints_of: Vec<Vec<usize>>,
    /// By variable: its value when it was last seen fixed.
    values: Vec<i64>,
}

impl<'m> Tests<'m> {
    pub(super) fn new(model: &'m Model) -> Self {
        let needed = model.constraints.iter().enumerate().filter(|(_, posted)| !posted.redundant);
        let constraints: Vec<_> = needed
            .map(|(at, posted)| (at, &posted.constraint, posted.constraint.variables()))
            .collect();
        let mut constraints_of = vec![Vec::new(); model.variables.len()];
        for (place, (.., scope)) in constraints.iter().enumerate() {
            scope.iter().for_each(|var| constraints_of[var.id()].push(place));
        }
        Self { constraints, constraints_of, values: vec![0; model.variables.len()] }
    }

    /// The place in the model of a constraint that the last choice breaks. At the root it tests them all.
    pub(super) fn broken(&mut self, store: &Store) -> Option<usize> {
        let Self { constraints, constraints_of, values } = self;
        let mut passes = |place: usize| {
            let (_, constraint, scope) = &constraints[place];
            scope.iter().for_each(|var| values[var.id()] = store.min(VarId(var.index)));
            if scope.iter().all(|var| store.is_fixed(VarId(var.index))) {
                // What is too large to work out here is left to the leaves.
                return constraint.holds(values) != Some(false);
            }
            let assigned =
                distinct_items(constraint).iter().filter(|item| is_assigned(item, store));
            all_different(assigned.cloned()).holds(values) != Some(false)
        };
        let broken = match store.changed_from(store.depth()).next() {
            Some(chosen) => constraints_of[chosen.index()].iter().copied().find(|&at| !passes(at)),
            None => (0..constraints.len()).find(|&at| !passes(at)),
        };
        broken.map(|at| constraints[at].0)
    }
}

/// The items that the constraint wants different, which can be tested before all have values.
fn distinct_items(constraint: &Constraint) -> &[Expr] {
    match &constraint.goal {
        Goal::Global(global) => match &**global {
            Global::AllDifferent(items)
            | Global::AllDistinct(items)
            | Global::Circuit(items)
            | Global::Subcircuit(items) => items,
            _ => &[],
        },
        _ => &[],
    }
}

fn is_assigned(item: &Expr, store: &Store) -> bool {
    let mut assigned = true;
    item.walk(&mut |term| {
        assigned &= !matches!(term, Term::Var(var) if !store.is_fixed(VarId(var.index)))
    });
    assigned
}
