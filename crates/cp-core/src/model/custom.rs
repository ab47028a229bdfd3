//! Constraints that users define: a closure, or a propagator.

use super::{Constraint, Goal, Model, Var, tuples_in};
use crate::Domain;
use crate::store::{Failed, Store, View};
use std::borrow::Borrow;
use std::sync::Arc;

type Test = dyn Fn(&[i64]) -> bool + Send + Sync;

pub(crate) struct Predicate {
    pub(crate) name: String,
    pub(crate) scope: Vec<Var>,
    pub(crate) test: Box<Test>,
}

/// A closure is a table if its variables have no more combinations than this.
const MAX_TABULATED: u128 = 1 << 16;

impl Predicate {
    /// The closure as a table with a column for each distinct variable, if it is small enough.
    pub(crate) fn table(&self, model: &Model) -> Option<Constraint> {
        if self.scope.is_empty() {
            return Some((self.test)(&[]).into());
        }
        let (mut columns, mut column_of) = (Vec::new(), foldhash::HashMap::default());
        let place = |&var: &Var| {
            *column_of.entry(var.id()).or_insert_with(|| {
                columns.push(var);
                columns.len() - 1
            })
        };
        let places: Vec<usize> = self.scope.iter().map(place).collect();
        let domains: Vec<_> = columns.iter().map(|&var| model.declared(var)).collect();
        let (mut rows, mut values) = (Vec::new(), Vec::new());
        every_combination(&Vec::from_iter(&domains), MAX_TABULATED, |row| {
            values.clear();
            values.extend(places.iter().map(|&place| row[place]));
            if (self.test)(&values) {
                rows.push(row.to_vec());
            }
            true
        })?;
        Some(tuples_in([columns], rows))
    }
}

/// Whether `test` accepts every combination of values, in lexicographic order. `None` if there
/// are more than `limit`.
pub(crate) fn every_combination(
    domains: &[&Domain],
    limit: u128,
    test: impl FnMut(&[i64]) -> bool,
) -> Option<bool> {
    let total = domains.iter().try_fold(1u128, |total, domain| {
        domain.is_bounded().then(|| total.saturating_mul(domain.size()))
    })?;
    if total == 0 {
        return Some(true);
    }
    if total > limit {
        return None;
    }
    let values: Vec<Vec<i64>> = domains.iter().map(|domain| domain.values().collect()).collect();
    Some(crate::base::all_choices(&values, test))
}

/// The constraint that `test` accepts the values of `scope`, given in that order.
///
/// Over small domains it is tabulated, runs as fast as a built-in constraint, and prints as
/// `tuples_in`. Past 65,536 combinations of values it prints as `name(...)`, and cannot stand
/// under a connective.
pub fn predicate(
    name: &str,
    scope: impl IntoIterator<Item: Borrow<Var>>,
    test: impl Fn(&[i64]) -> bool + Send + Sync + 'static,
) -> Constraint {
    let predicate =
        Predicate { name: name.into(), scope: super::handles(scope), test: Box::new(test) };
    Constraint::new(Goal::Predicate(Arc::new(predicate)))
}

/// The constraint that `propagator` enforces.
pub fn custom(propagator: impl Propagator) -> Constraint {
    Constraint::new(Goal::Custom(Arc::new(propagator)))
}

/// A user's own constraint, with its filtering. Check one with [`crate::testing`].
pub trait Propagator: Send + Sync + 'static {
    /// The variables that it reads and prunes.
    fn scope(&self) -> Vec<Var>;

    /// Removes values that belong to no solution of this constraint. It is called again whenever
    /// a domain in the scope changes, and need not be complete: `check` has the last word.
    fn propagate(&self, domains: &mut Domains<'_>) -> Result<Status, Failed>;

    /// Whether these values, one for each variable of the scope, satisfy the constraint.
    fn check(&self, values: &[i64]) -> bool;

    /// The goal to print, given the name of each variable of the scope. It is Prolog text, so
    /// quote any atom that needs it, and include all of the propagator's data.
    fn goal(&self, names: &[&str]) -> String;
}

/// What a propagator that has not failed says of its constraint.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It may still prune or fail.
    Active,
    /// Every combination of the remaining values satisfies it. Claiming this early corrupts counts.
    Entailed,
}

/// The current domains, as a [`Propagator`] sees them. No domain is ever empty.
pub struct Domains<'a> {
    pub(crate) store: &'a mut Store,
    /// The engine's view of each model variable.
    pub(crate) views: &'a [View],
}

impl Domains<'_> {
    /// The least value left.
    pub fn min(&self, var: Var) -> i64 {
        self.store.min(self.views[var.id()])
    }

    /// The greatest value left.
    pub fn max(&self, var: Var) -> i64 {
        self.store.max(self.views[var.id()])
    }

    /// How many values are left, up to `u64::MAX`.
    pub fn size(&self, var: Var) -> u64 {
        self.store.size(self.views[var.id()])
    }

    /// The value, if only one is left.
    pub fn value(&self, var: Var) -> Option<i64> {
        self.store.value(self.views[var.id()])
    }

    /// Whether `value` is left.
    pub fn contains(&self, var: Var, value: i64) -> bool {
        self.store.contains(self.views[var.id()], value)
    }

    /// The values left, ascending.
    pub fn values(&self, var: Var) -> impl Iterator<Item = i64> + '_ {
        self.store.values(self.views[var.id()])
    }

    /// Removes one value.
    pub fn remove(&mut self, var: Var, value: i64) -> Result<(), Failed> {
        self.store.remove(self.views[var.id()], value)
    }

    /// Removes every value but one.
    pub fn fix(&mut self, var: Var, value: i64) -> Result<(), Failed> {
        self.store.fix(self.views[var.id()], value)
    }

    /// Removes the values below `min`.
    pub fn set_min(&mut self, var: Var, min: i64) -> Result<(), Failed> {
        self.store.set_min(self.views[var.id()], min)
    }

    /// Removes the values above `max`.
    pub fn set_max(&mut self, var: Var, max: i64) -> Result<(), Failed> {
        self.store.set_max(self.views[var.id()], max)
    }

    /// Removes the values outside `domain`.
    pub fn restrict(&mut self, var: Var, domain: &Domain) -> Result<(), Failed> {
        self.store.restrict(self.views[var.id()], domain)
    }
}
