//! What several propagators share.

mod alphabet;
mod backoff;
mod cell_set;
mod window;

pub(super) use alphabet::Alphabet;
pub(super) use backoff::Backoff;
pub(super) use cell_set::CellSet;
pub(super) use window::Window;

use crate::base::Key;
use crate::engine::State;
use crate::store::{Cell, Store, View};

/// What a filter may claim once it has reached its own fixpoint over these views. Pruning one
/// view changes any other of the same variable, and then the filter must run again.
pub(super) fn state_at_rest(store: &Store, views: impl IntoIterator<Item = View>) -> State {
    if shares_variable(store, views) { State::Active } else { State::Stable }
}

/// Whether some variable that is still free occurs twice.
pub(super) fn shares_variable(store: &Store, views: impl IntoIterator<Item = View>) -> bool {
    let mut free: Vec<_> =
        views.into_iter().map(|view| view.var).filter(|&var| !store.is_fixed(var)).collect();
    free.sort_unstable();
    free.windows(2).any(|pair| pair[0] == pair[1])
}

/// Tells a filter's first run, which is at the root, from the others.
pub(super) struct FirstRun(Cell);

impl FirstRun {
    pub(super) fn new(store: &mut Store) -> Self {
        Self(store.add_cells([1]))
    }

    #[inline]
    pub(super) fn take(&self, store: &mut Store) -> bool {
        let is_first = store.cell(self.0) == 1;
        if is_first {
            store.set_cell(self.0, 0);
        }
        is_first
    }
}

/// How many bits hold every number up to `most`.
pub(super) fn width_of(most: usize) -> u32 {
    usize::BITS - most.leading_zeros()
}

/// Writes the view's value, if it is fixed.
#[inline]
pub(super) fn write_if_fixed(store: &Store, view: View, key: &mut Key) {
    if store.is_fixed(view) {
        key.number(store.min(view.var).abs_diff(store.base(view.var)));
    }
}

/// Removes `lo..=hi`, whose ends may lie beyond 64 bits.
#[inline]
pub(super) fn remove_span(
    store: &mut Store,
    view: View,
    lo: i128,
    hi: i128,
) -> Result<(), crate::Failed> {
    let (min, max) = store.bounds(view);
    let (lo, hi) = (lo.max(min.into()), hi.min(max.into()));
    if lo <= hi { store.remove_range(view, lo as i64, hi as i64) } else { Ok(()) }
}
