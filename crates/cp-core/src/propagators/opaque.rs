//! Constraints that the engine cannot see into: a test of full assignments, or a user's propagator.

use super::{Cost, Filter, Outcome, Setup, State};
use crate::compile::Flat;
use crate::store::{Event, Failed, Store, VarId, View};
use crate::{Domains, Propagator, Status};
use std::sync::Arc;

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

struct Custom {
    items: Vec<View>,
    views: Arc<[View]>,
    propagator: Arc<dyn Propagator>,
}

impl Filter for Custom {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let status = self.propagator.propagate(&mut Domains { store, views: &self.views })?;
        if self.items.iter().all(|&item| store.is_fixed(item)) {
            let values: Vec<_> = self.items.iter().map(|&item| store.min(item)).collect();
            return if self.propagator.check(&values) { Ok(State::Entailed) } else { Err(Failed) };
        }
        Ok(if status == Status::Entailed { State::Entailed } else { State::Active })
    }

    fn cost(&self) -> Cost {
        Cost::Heavy
    }
}

/// A filter that serves for any constraint.
pub(super) fn build(flat: &Flat, setup: &mut Setup) -> Box<dyn Filter> {
    let Flat::Custom { items, views, propagator } = flat.clone() else {
        return Box::new(ForwardCheck::new(flat, setup));
    };
    setup.watch_all(&items, Event::Any);
    Box::new(Custom { items, views, propagator })
}
