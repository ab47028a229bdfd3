//! A constraint known only by a test of full assignments, with forward checking as its filter.

use crate::base::Stop;
use crate::engine::{Cost, Filter, Flat, Form, Global, Outcome, Presolve, Setup, Signature, State};
use crate::store::{Event, Failed, Store, VarId, View};
use smallvec::SmallVec;
use std::sync::Arc;

/// A last variable with more values than this is left for the search to split.
const MOST_VALUES_TRIED: u64 = 1 << 12;

type Test = dyn Fn(&[i64]) -> bool + Send + Sync;

pub(crate) fn closure(items: Vec<View>, test: Arc<Test>) -> Flat {
    Flat::global(items, Closure(test))
}

struct Closure(Arc<Test>);

impl Global for Closure {
    fn holds(&self, values: &[i64], _: &Stop) -> bool {
        (self.0)(values)
    }

    fn check_cost(&self, items: usize) -> Option<usize> {
        Some(1 + items / 4)
    }

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
        setup.watch_all(items, Event::Fixed);
        Box::new(ForwardCheck { items: items.to_vec(), test: self.0.clone() })
    }

    fn form<'a>(&'a self, items: &'a [View], _: &Store) -> Form<'a> {
        Form::Opaque(items.to_vec(), Signature::by_address(self))
    }

    fn presolve(&self) -> Presolve {
        Presolve::Tabulate
    }
}

struct ForwardCheck {
    items: Vec<View>,
    test: Arc<Test>,
}

impl ForwardCheck {
    fn holds(&self, value: impl Fn(VarId) -> i64) -> bool {
        let values = self.items.iter().map(|item| item.of(value(item.var)));
        (self.test)(&values.collect::<SmallVec<[_; 8]>>())
    }
}

impl Filter for ForwardCheck {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let mut free = self.items.iter().map(|item| item.var).filter(|&var| !store.is_fixed(var));
        match free.next() {
            None if !self.holds(|var| store.min(var)) => return Err(Failed),
            None => {}
            Some(last) if free.all(|var| var == last) && store.size(last) <= MOST_VALUES_TRIED => {
                store.retain(last, |store, value| {
                    self.holds(|var| if var == last { value } else { store.min(var) })
                })?;
            }
            Some(_) => return Ok(State::Stable),
        }
        Ok(State::Entailed)
    }

    fn cost(&self) -> Cost {
        Cost::Heavy
    }
}
