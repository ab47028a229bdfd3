//! One decision on a variable, and the orders in which values are tried.

use crate::store::{Failed, Store, View};
use crate::{Relation, ValueOrder};

/// `view relation value`
#[derive(Debug, Clone, Copy)]
pub(crate) struct Choice {
    pub(crate) view: View,
    pub(crate) relation: Relation,
    pub(crate) value: i64,
}

impl Choice {
    /// Tries the first value in `order`.
    #[inline]
    pub(crate) fn step(
        store: &Store,
        view: View,
        order: ValueOrder,
        rng: &mut fastrand::Rng,
    ) -> Self {
        Self { view, relation: Relation::Eq, value: first_value(store, view, order, rng) }
    }

    /// Tries the half of the bounds that holds `towards`. They split where SWI-Prolog's do.
    pub(crate) fn half(store: &Store, view: View, towards: i64) -> Self {
        let (min, max) = store.bounds(view);
        let value = (((i128::from(min) + i128::from(max)) / 2) as i64).min(max - 1);
        Self { view, relation: if towards <= value { Relation::Le } else { Relation::Gt }, value }
    }

    pub(crate) fn opposite(self) -> Self {
        Self { relation: self.relation.negated(), ..self }
    }

    #[inline]
    pub(crate) fn apply(self, store: &mut Store) -> Result<(), Failed> {
        let Self { view, relation, value } = self;
        match relation {
            Relation::Eq => store.fix(view, value),
            Relation::Ne => store.remove(view, value),
            Relation::Lt => store.set_max(view, value.checked_sub(1).ok_or(Failed)?),
            Relation::Le => store.set_max(view, value),
            Relation::Gt => store.set_min(view, value.checked_add(1).ok_or(Failed)?),
            Relation::Ge => store.set_min(view, value),
        }
    }
}

#[inline]
pub(crate) fn first_value(
    store: &Store,
    view: View,
    order: ValueOrder,
    rng: &mut fastrand::Rng,
) -> i64 {
    match order {
        ValueOrder::Up => store.min(view),
        ValueOrder::Down => store.max(view),
        ValueOrder::Middle => nearest_the_middle(store, view),
        ValueOrder::Median => nth_value(store, view, (store.size(view) - 1) / 2),
        ValueOrder::Random => nth_value(store, view, rng.u64(..store.size(view))),
    }
}

/// Up to `most` of the values, in `order`. The store is left as it was.
pub(crate) fn ordered_values(
    store: &mut Store,
    view: View,
    order: ValueOrder,
    rng: &mut fastrand::Rng,
    most: usize,
) -> Vec<i64> {
    let mut values = Vec::new();
    store.push();
    while values.len() < most {
        let value = first_value(store, view, order, rng);
        values.push(value);
        if store.remove(view, value).is_err() {
            break;
        }
    }
    store.pop();
    values
}

/// The value nearest the mean of the bounds, and of two the lower.
fn nearest_the_middle(store: &Store, view: View) -> i64 {
    let (min, max) = store.bounds(view);
    let twice = i128::from(min) + i128::from(max);
    let Some(above) = store.next_value(view, twice.div_euclid(2) as i64) else { return min };
    let below = store.previous_value(view, above).unwrap_or(min);
    if twice <= i128::from(below) + i128::from(above) { below } else { above }
}

/// The value with `rank` values below it.
fn nth_value(store: &Store, view: View, rank: u64) -> i64 {
    let mut to_skip = Some(if view.negated { store.size(view) - 1 - rank } else { rank });
    let mut found = store.min(view.var);
    store.for_each_range(view.var, |lo, hi| {
        to_skip = to_skip.and_then(|skip| {
            found = lo.wrapping_add_unsigned(skip);
            (skip > hi.abs_diff(lo)).then(|| skip - hi.abs_diff(lo) - 1)
        });
    });
    view.of(found)
}
