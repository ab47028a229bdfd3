//! A compiled model, shared by every thread.

use super::{Cost, Filter, Flat, Setup, Watchers};
use crate::store::{Store, VarId, View};
use crate::{Domain, Fraction};
use std::sync::Arc;

/// A run of a filter counts as one more step for so many variables in its scope, if it reads
/// them all, and if it mostly reads a few.
const VARIABLES_PER_STEP: usize = 8;
const WATCHED_PER_STEP: usize = 24;

/// What a variable means for a count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Solutions that differ in it are different solutions.
    Counted,
    /// In every solution it is a function of the counted variables, so counting it changes nothing.
    Determined,
    /// It only needs some value.
    Witness,
}

/// A view, and the weights of some of its values. Any other weighs one.
pub(crate) type Weighted = (View, Vec<(i64, Fraction)>);

/// What compilation produces, before propagators are made.
#[derive(Default)]
pub(crate) struct Parts {
    /// Each bounded and not empty.
    pub(crate) domains: Vec<Domain>,
    pub(crate) roles: Vec<Role>,
    pub(crate) views: Arc<[View]>,
    pub(crate) constraints: Vec<Flat>,
    pub(crate) objectives: Vec<View>,
    pub(crate) weights: Vec<Weighted>,
    pub(crate) infeasible: bool,
}

pub(crate) struct Problem {
    /// The domains before any propagation.
    pub(crate) initial: Store,
    pub(crate) roles: Vec<Role>,
    /// The view that stands for each model variable, by `Var::id`.
    pub(crate) views: Arc<[View]>,
    pub(crate) constraints: Vec<Flat>,
    /// The scope of each constraint, ascending, each variable once.
    pub(crate) scopes: Vec<Box<[VarId]>>,
    /// The constraints on each variable, ascending.
    pub(crate) constraints_of: Vec<Vec<u32>>,
    /// One for each constraint.
    pub(crate) filters: Vec<Box<dyn Filter>>,
    pub(super) extra_steps: Vec<u32>,
    pub(crate) watchers: Watchers,
    /// The value of each of the model's objectives, as written.
    pub(crate) objectives: Vec<View>,
    /// No weight is on a witness, and the values of weight zero have left the domains.
    pub(crate) weights: Vec<Weighted>,
    /// Compilation found that there is no solution. Nothing else here need make sense then.
    pub(crate) infeasible: bool,
}

impl Problem {
    /// `build` makes the filter of a constraint.
    pub(crate) fn new(parts: Parts, build: fn(&Flat, &mut Setup) -> Box<dyn Filter>) -> Self {
        let Parts { domains, roles, views, constraints, objectives, weights, infeasible } = parts;
        let mut initial = Store::of_domains(&domains);
        initial.set_constraint_count(constraints.len());
        let mut setup = Setup::new(&mut initial, views.clone());
        let filters: Vec<_> =
            constraints.iter().map(|flat| setup.install(|setup| build(flat, setup))).collect();
        let watchers = setup.finish();
        let scopes: Vec<Box<[VarId]>> =
            constraints.iter().map(|flat| flat.scope().into()).collect();
        let mut constraints_of = vec![Vec::new(); domains.len()];
        for (index, scope) in scopes.iter().enumerate() {
            scope.iter().for_each(|var| constraints_of[var.index()].push(index as u32));
        }
        let extra_steps = filters
            .iter()
            .zip(&scopes)
            .map(|(filter, scope)| {
                let is_watching = filter.cost() == Cost::Constant;
                let each = if is_watching { WATCHED_PER_STEP } else { VARIABLES_PER_STEP };
                filter.extra_steps().max((scope.len() / each) as u32)
            })
            .collect();
        Self {
            initial,
            roles,
            views,
            constraints,
            scopes,
            constraints_of,
            extra_steps,
            filters,
            watchers,
            objectives,
            weights,
            infeasible,
        }
    }

    pub(crate) fn is_witness(&self, var: VarId) -> bool {
        self.roles[var.index()] == Role::Witness
    }
}
