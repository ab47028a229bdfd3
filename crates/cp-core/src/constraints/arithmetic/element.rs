//! The item at an index equals a value.

use crate::Domain;
use crate::base::Key;
use crate::constraints::support::{FirstRun, Window, state_at_rest, write_if_fixed};
use crate::engine::{Cost, Filter, Outcome, Setup, State};
use crate::store::{Event, Failed, Store, VarId, View};
use std::collections::BTreeSet;

pub(super) fn build(
    index: View,
    items: &[View],
    value: View,
    setup: &mut Setup,
) -> Box<dyn Filter> {
    setup.watch_all(&[index, value], Event::Any);
    let store = &mut *setup.store;
    let at_rest = state_at_rest(store, items.iter().copied().chain([index, value]));
    let first_run = FirstRun::new(store);
    let origin = store.min(value);
    let window = store.is_small(value.var).then(|| Window::new(store, value, origin));
    if let Some(items) = items.iter().map(|&item| store.value(item)).collect::<Option<Vec<_>>>() {
        let is_possible = |&(place, item): &(i64, i64)| {
            store.contains(index, place) && store.contains(value, item)
        };
        let possible = (1..).zip(items.iter().copied()).filter(is_possible).map(|pair| pair.1);
        let outcomes = Vec::from_iter(BTreeSet::from_iter(possible));
        return Box::new(Lookup {
            index,
            items,
            outcomes,
            value,
            origin,
            window,
            first_run,
            at_rest,
        });
    }
    let items: Vec<Window> = items.iter().map(|&item| Window::new(store, item, origin)).collect();
    let varies = items.iter().map(|item| !store.is_fixed(item.view)).collect();
    for (place, item) in (1..).zip(&items) {
        if setup.store.contains(index, place) {
            setup.watch(item.view, Event::Any);
        }
    }
    Box::new(Choice { index, items, varies, value, window, first_run, at_rest })
}

/// The items are constants. A wide value gets its holes at the root, and only bounds after that.
struct Lookup {
    index: View,
    items: Vec<i64>,
    /// The items that the first domains allow, ascending, each once.
    outcomes: Vec<i64>,
    value: View,
    /// On a small value, from `origin`.
    window: Option<Window>,
    origin: i64,
    first_run: FirstRun,
    at_rest: State,
}

impl Filter for Lookup {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let item = |place: i64| self.items[place as usize - 1];
        let is_first = self.first_run.take(store);
        if is_first {
            store.set_bounds(self.index, 1, self.items.len() as i64)?;
            store.restrict(self.value, &self.outcomes[..].into())?;
        }
        if let Some(place) = store.value(self.index) {
            return store.fix(self.value, item(place)).map(|()| State::Entailed);
        }
        let is_single = if let Some(window) = &self.window {
            let (wanted, mut offered) = (window.bits(store), 0);
            store.retain(self.index, |_, place| {
                let bit = item(place).abs_diff(self.origin);
                let is_inside = item(place) >= self.origin && bit < 64;
                let value = wanted & (u64::from(is_inside) << (bit % 64));
                offered |= value;
                value != 0
            })?;
            window.keep(store, offered)?;
            offered.is_power_of_two()
        } else {
            // Unless another constraint has cut a hole, bounds answer without a search.
            let (min, max) = store.bounds(self.value);
            let between = self.outcomes.partition_point(|&item| item <= max)
                - self.outcomes.partition_point(|&item| item < min);
            let is_whole = !is_first && store.size(self.value) == between as u64;
            let (mut lo, mut hi) = (i64::MAX, i64::MIN);
            store.retain(self.index, |store, place| {
                let fits = (min..=max).contains(&item(place))
                    && (is_whole || store.contains(self.value, item(place)));
                if fits {
                    (lo, hi) = (lo.min(item(place)), hi.max(item(place)));
                }
                fits
            })?;
            store.set_bounds(self.value, lo, hi)?;
            lo == hi
        };
        Ok(if is_single { State::Entailed } else { self.at_rest })
    }

    fn cost(&self) -> Cost {
        Cost::Constant
    }

    /// It is entailed as soon as either of its variables is fixed.
    fn is_absorbed(&self) -> bool {
        true
    }
}

/// Some items are variables. A wide value gets only bounds until the index is fixed.
struct Choice {
    index: View,
    /// Lined up with `window`.
    items: Vec<Window>,
    /// Whether each item was free at first.
    varies: Vec<bool>,
    value: View,
    /// On a small value.
    window: Option<Window>,
    first_run: FirstRun,
    at_rest: State,
}

impl Choice {
    #[inline]
    fn item(&self, place: i64) -> &Window {
        &self.items[place as usize - 1]
    }

    /// Returns whether every item that the index still points at is fixed.
    fn prune_index_and_value(&self, store: &mut Store) -> Result<bool, Failed> {
        let mut all_fixed = true;
        if let Some(window) = &self.window {
            let (wanted, mut offered) = (window.bits(store), 0);
            store.retain(self.index, |store, place| {
                let common = self.item(place).bits(store) & wanted;
                offered |= common;
                all_fixed &= common == 0 || store.is_fixed(self.item(place).view);
                common != 0
            })?;
            window.keep(store, offered)?;
        } else {
            let (mut lo, mut hi) = (i64::MAX, i64::MIN);
            store.retain(self.index, |store, place| {
                let item = self.item(place).view;
                let Some(least) = least_common(store, item, self.value) else { return false };
                (lo, hi) = (lo.min(least), hi.max(store.max(item)));
                all_fixed &= store.is_fixed(item);
                true
            })?;
            store.set_bounds(self.value, lo, hi)?;
        }
        Ok(all_fixed)
    }

    fn equate(&self, store: &mut Store, item: &Window) -> Outcome {
        let (x, y) = (item.view, self.value);
        if (x.var, x.negated) == (y.var, y.negated) {
            return if x == y { Ok(State::Entailed) } else { Err(Failed) };
        }
        if let Some(window) = &self.window {
            let common = item.bits(store) & window.bits(store);
            item.keep(store, common)?;
            window.keep(store, common)?;
        } else {
            keep_common(store, x, y)?;
            keep_common(store, y, x)?;
        }
        let is_done = store.is_fixed(x) && store.value(x) == store.value(y);
        Ok(if is_done { State::Entailed } else { self.at_rest })
    }
}

fn least_common(store: &Store, mut x: View, mut y: View) -> Option<i64> {
    let mut value = store.min(x);
    while !store.contains(y, value) {
        value = store.next_value(y, value)?;
        (x, y) = (y, x);
    }
    Some(value)
}

/// Keeps the values of `x` that `y` has.
fn keep_common(store: &mut Store, x: View, y: View) -> Result<(), Failed> {
    let (min, max) = store.bounds(y);
    if store.size(y) > max.abs_diff(min) {
        return store.set_bounds(x, min, max);
    }
    let domain: Domain = store.domain(y);
    store.restrict(x, &domain)
}

impl Filter for Choice {
    fn propagate(&self, store: &mut Store) -> Outcome {
        if self.first_run.take(store) {
            store.set_bounds(self.index, 1, self.items.len() as i64)?;
        }
        if !store.is_fixed(self.index) {
            let was_fixed = store.is_fixed(self.value);
            if self.prune_index_and_value(store)? && was_fixed {
                return Ok(State::Entailed);
            }
        }
        match store.value(self.index) {
            Some(place) => self.equate(store, self.item(place)),
            None => Ok(self.at_rest),
        }
    }

    /// Items that the index no longer points at are forgotten.
    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        write_if_fixed(store, self.index, key);
        write_if_fixed(store, self.value, key);
        for place in store.values(self.index).filter(|&place| self.varies[place as usize - 1]) {
            write_if_fixed(store, self.item(place).view, key);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Domain;
    use crate::engine::Flat;
    use crate::store::VarId;
    use crate::testing::{at_root, check_flats};

    #[test]
    fn constant_items_keep_the_contract() {
        check_flats(500, |sketch| {
            let (index, value) = (sketch.view(-1, 6), sketch.view(-2, 3));
            let pool = [-2, -1, 0, 1, 2, 3, 73, -66, i64::MAX, i64::MIN];
            let constants: Vec<i64> =
                (0..sketch.rng.usize(0..=6)).filter_map(|_| sketch.rng.choice(pool)).collect();
            let items = constants.into_iter().map(|item| sketch.constant(item)).collect();
            Flat::Element { index, items, value }
        });
    }

    #[test]
    fn variable_items_keep_the_contract() {
        check_flats(600, |sketch| {
            let (index, value, count) =
                (sketch.view(0, 3), sketch.view(0, 3), sketch.rng.usize(1..=4));
            Flat::Element { index, items: sketch.views(count, 1, 4), value }
        });
    }

    #[test]
    fn a_small_value_leaves_only_supported_values() {
        check_flats(200, |sketch| {
            sketch.expect_domain_consistency();
            let (index, value) = (sketch.view(0, 4), sketch.within(0, 3));
            Flat::Element { index, items: sketch.views(3, 1, 4), value }
        });
    }

    #[test]
    fn huge_domains_are_not_walked() {
        let far = 1_i64 << 60;
        let holey = Domain::from_ranges([1..=9, 100..=far]);
        let domains = [(-far..=far).into(), (-far..=0).into(), holey];
        let post = |x: Vec<_>| Flat::Element { index: x[0], items: x[1..3].to_vec(), value: x[3] };
        let engine = at_root(domains.into_iter().chain([(5..=far + 5).into()]), post).unwrap();
        assert_eq!(engine.store.domain(VarId(3)), Domain::from_ranges([5..=9, 100..=far]));
    }
}
