//! A user's own propagator.

use crate::base::Stop;
use crate::engine::{Cost, Filter, Flat, Form, Global, Outcome, Setup, Signature, State};
use crate::store::{Event, Failed, Scratch, Store, View};
use crate::{Domains, Propagator, Status};
use std::sync::Arc;

/// It keeps the default residue, every fixed value, as nothing is known of the constraint.
struct Custom {
    items: Vec<View>,
    views: Arc<[View]>,
    propagator: Arc<dyn Propagator>,
    values: Scratch,
}

/// `items` are the propagator's scope.
pub(crate) fn custom(items: Vec<View>, propagator: Arc<dyn Propagator>) -> Flat {
    Flat::global(items, Supplied(propagator))
}

struct Supplied(Arc<dyn Propagator>);

impl Global for Supplied {
    fn holds(&self, values: &[i64], _: &Stop) -> bool {
        self.0.check(values)
    }

    fn check_cost(&self, _: usize) -> Option<usize> {
        // The user's filtering must run to be trusted.
        None
    }

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
        setup.watch_all(items, Event::Any);
        let (views, values) = (setup.views.clone(), setup.store.add_scratch());
        Box::new(Custom { items: items.to_vec(), views, propagator: self.0.clone(), values })
    }

    fn form<'a>(&'a self, items: &'a [View], _: &Store) -> Form<'a> {
        Form::Opaque(items.to_vec(), Signature::by_address(self))
    }
}

impl Filter for Custom {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let status = self.propagator.propagate(&mut Domains { store, views: &self.views })?;
        if !self.items.iter().all(|&item| store.is_fixed(item)) {
            return Ok(if status == Status::Entailed { State::Entailed } else { State::Active });
        }
        store.with_scratch(self.values, |store, values: &mut Vec<i64>| {
            values.clear();
            values.extend(self.items.iter().map(|&item| store.min(item)));
            if self.propagator.check(values) { Ok(State::Entailed) } else { Err(Failed) }
        })
    }

    fn cost(&self) -> Cost {
        Cost::Heavy
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check_flats;
    use crate::{Model, Var};

    /// The first value is the greatest. It prunes too little to enforce that.
    struct Leader(Vec<Var>);

    impl Propagator for Leader {
        fn scope(&self) -> Vec<Var> {
            self.0.clone()
        }
        fn propagate(&self, domains: &mut Domains<'_>) -> Result<Status, Failed> {
            domains.set_max(self.0[1], domains.max(self.0[0]))?;
            let leads = self.0.iter().skip(1).all(|&x| domains.max(x) <= domains.min(self.0[0]));
            let is_full = self.0.iter().all(|&x| domains.size(x) == 1);
            Ok(if leads || is_full { Status::Entailed } else { Status::Active })
        }
        fn check(&self, values: &[i64]) -> bool {
            values.iter().max() == values.first()
        }
        fn goal(&self, names: &[&str]) -> String {
            format!("leader({})", names.join(", "))
        }
    }

    #[test]
    fn check_has_the_last_word() {
        check_flats(100, |sketch| {
            let items = sketch.views(4, -1, 2);
            let propagator = Arc::new(Leader(Model::new().vars("Xs", 4, -1..=2)));
            super::custom(items, propagator)
        });
    }
}
