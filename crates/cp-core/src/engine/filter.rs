//! The contract between the engine and a built-in propagator.

use crate::base::Key;
use crate::store::{Failed, Store, VarId};

/// What a filter that has not failed says of its constraint.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    /// Its own changes may let it prune more.
    Active,
    /// Running it again now would change nothing. Beware of views that share a variable.
    Stable,
    /// Every combination of the remaining values satisfies it.
    Entailed,
}

pub(crate) type Outcome = Result<State, Failed>;

/// Cheap filters run first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cost {
    Constant,
    Linear,
    Heavy,
}

/// A propagator. It is shared between threads, so its state lives in the store's cells.
///
/// It may remove only values that have no support in its own constraint, and with its whole
/// scope fixed it must fail unless the constraint holds.
pub(crate) trait Filter: Send + Sync {
    /// Runs once at the root, and after any event that it [watches](super::Setup::watch).
    fn propagate(&self, store: &mut Store) -> Outcome;

    /// Runs exactly once on each branch for each [`on_fixed`](super::Setup::on_fixed) whose variable is fixed,
    /// at the root too, unless entailed. Other variables may be fixed and not yet announced.
    fn fixed(&self, store: &mut Store, _tag: u32) -> Outcome {
        self.propagate(store)
    }

    fn cost(&self) -> Cost {
        Cost::Linear
    }

    /// How many steps of the engine a run is worth beyond its own, if it reads a whole graph.
    fn extra_steps(&self) -> u32 {
        0
    }

    /// Whether, at a fixpoint where it is not entailed, the domains alone say what it demands.
    fn is_absorbed(&self) -> bool {
        false
    }

    /// At a fixpoint where it is not entailed, writes what the constraint still demands.
    ///
    /// Take two states in which the same variables of `scope` are free, with the same domains.
    /// If they write the same, the same assignments of those variables must satisfy it. What
    /// it writes must also show where it ends. The less it tells apart, the more the cache hits.
    fn residue(&self, store: &Store, scope: &[VarId], key: &mut Key) {
        for &var in scope.iter().filter(|&&var| store.is_fixed(var)) {
            key.number(store.min(var).abs_diff(store.base(var)));
        }
    }
}
