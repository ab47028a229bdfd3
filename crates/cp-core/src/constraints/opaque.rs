//! Forward checking, for a constraint known only by a test of full assignments.

use crate::engine::{Cost, Filter, Flat, Outcome, Setup, State};
use crate::store::{Event, Failed, Store, VarId};

/// A last variable with more values than this is left for the search to split.
const MOST_VALUES_TRIED: u64 = 1 << 12;

pub(super) struct ForwardCheck {
    flat: Flat,
    scope: Vec<VarId>,
}

impl ForwardCheck {
    pub(super) fn new(flat: &Flat, setup: &mut Setup) -> Self {
        let scope = flat.scope();
        scope.iter().for_each(|&var| setup.watch(var, Event::Fixed));
        Self { flat: flat.clone(), scope }
    }
}

impl Filter for ForwardCheck {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let mut free = self.scope.iter().copied().filter(|&var| !store.is_fixed(var));
        match (free.next(), free.next()) {
            (None, _) if !self.flat.holds(store, &|var| store.min(var)) => return Err(Failed),
            (None, _) => {}
            (Some(last), None) if store.size(last) <= MOST_VALUES_TRIED => {
                store.retain(last, |store, value| {
                    self.flat.holds(store, &|var| if var == last { value } else { store.min(var) })
                })?;
            }
            _ => return Ok(State::Stable),
        }
        Ok(State::Entailed)
    }

    fn cost(&self) -> Cost {
        Cost::Heavy
    }
}
