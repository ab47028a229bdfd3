//! Runs a comparison whose intermediate values need more than 64 bits.

use crate::compile::Exact;
use crate::propagators::{Cost, Filter, Outcome, Setup, State};
use crate::store::{Event, Store, View};
use crate::{Domains, Status};
use std::sync::Arc;

pub(super) fn build(items: &[View], exact: &Arc<Exact>, setup: &mut Setup) -> Box<dyn Filter> {
    setup.watch_all(items, Event::Bounds);
    Box::new(WideComparison { items: items.into(), exact: exact.clone() })
}

struct WideComparison {
    items: Box<[View]>,
    exact: Arc<Exact>,
}

impl Filter for WideComparison {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let status = self.exact.propagate(&mut Domains { store, views: &self.items })?;
        Ok(if status == Status::Entailed { State::Entailed } else { State::Active })
    }

    fn cost(&self) -> Cost {
        Cost::Heavy
    }
}
