//! All that the engine asks of a global constraint.

use super::{Filter, Form, Relaxation, Setup};
use crate::Domain;
use crate::base::Stop;
use crate::store::{Store, VarId, View};

/// A constraint that presolve does not rewrite. Its scope is a list of items, which
/// [`Flat::Global`](super::Flat::Global) keeps beside it. They may share a variable, and may be fixed.
pub(crate) trait Global: Send + Sync {
    /// Whether it holds when the items have these values.
    fn holds(&self, values: &[i64], stop: &Stop) -> bool;

    /// Roughly how many steps `holds` takes on so many items. `None` keeps presolve from calling it.
    fn check_cost(&self, items: usize) -> Option<usize>;

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter>;

    /// What the counting methods and symmetry see of it, within the domains of `store`.
    fn form<'a>(&'a self, items: &'a [View], store: &Store) -> Form<'a>;

    /// Variables that it leaves at most one value for each assignment to the known ones.
    fn determined(&self, _items: &[View], _known: &Known) -> Vec<VarId> {
        Vec::new()
    }

    fn presolve(&self) -> Presolve {
        Presolve::Keep
    }

    /// States its linear consequences, if it can make bounds creep across a huge domain.
    fn relax(&self, _items: &[View], _relaxation: &mut Relaxation) {}
}

/// What presolve may do with a global.
#[derive(PartialEq, Eq)]
pub(crate) enum Presolve {
    Keep,
    /// It only says that its items differ, so a fixed item can leave it and take its value along.
    DropFixed,
    /// Its filter is weaker than that of a table of its rows.
    Tabulate,
}

/// Which variables are functions of the counted ones.
pub(crate) struct Known<'a> {
    pub(crate) domains: &'a [Domain],
    pub(crate) flags: Vec<bool>,
}

impl Known<'_> {
    pub(crate) fn has(&self, view: impl Into<View>) -> bool {
        self.flags[view.into().var.index()]
    }

    pub(crate) fn has_all(&self, views: &[View]) -> bool {
        views.iter().all(|&view| self.has(view))
    }

    /// The variable of the only item that is not known, if there is just one.
    pub(crate) fn last_unknown(&self, items: &[View]) -> Vec<VarId> {
        let unknown = items.iter().filter(|&&item| !self.has(item)).map(|item| item.var);
        let vars: Vec<_> = unknown.take(2).collect();
        if vars.len() == 1 { vars } else { Vec::new() }
    }

    /// Every value that some item can take.
    pub(crate) fn values(&self, items: &[View]) -> Domain {
        Domain::from_pairs(items.iter().flat_map(|view| {
            self.domains[view.var.index()].pairs().iter().map(|&(lo, hi)| {
                let (a, b) = (view.of(lo), view.of(hi));
                (a.min(b), a.max(b))
            })
        }))
    }
}
