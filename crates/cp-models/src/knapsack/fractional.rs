//! The fractional relaxation: take the densest items, and a part of the first that does not fit.

use super::Item;
use std::cmp::Ordering;

pub(super) fn times(a: i64, b: i64) -> i128 {
    i128::from(a) * i128::from(b)
}

/// The order of falling value for the weight.
pub(super) fn by_density(a: &Item, b: &Item) -> Ordering {
    // What weighs nothing comes first, and what is also worth nothing must not tie with all.
    let value = |item: &Item| if item.weight == 0 { 1 } else { item.value };
    times(value(b), a.weight).cmp(&times(value(a), b.weight))
}

pub(super) struct Filling {
    /// How many items fit whole.
    pub(super) whole: usize,
    /// The item that is cut, or a worthless one if all fit.
    pub(super) cut: Item,
    /// The value, multiplied by the cut item's weight to stay whole.
    pub(super) scaled_value: i128,
}

impl Filling {
    /// Takes the items in the order given.
    pub(super) fn new(items: impl IntoIterator<Item = Item>, mut room: i64) -> Self {
        let (mut whole, mut worth, mut cut) = (0, 0, Item { value: 0, weight: 1 });
        for item in items {
            if item.weight > room {
                cut = item;
                break;
            }
            (whole, worth, room) = (whole + 1, worth + item.value, room - item.weight);
        }
        Self { whole, cut, scaled_value: times(worth, cut.weight) + times(room, cut.value) }
    }

    pub(super) fn value(&self) -> i64 {
        (self.scaled_value / i128::from(self.cut.weight)) as i64
    }
}

/// A bound that also knows how many items can fit, which matters when value follows weight.
///
/// Charging a toll for each item and refunding it for as many as can fit gives a bound for any
/// toll. The best is about where the relaxation stops taking more items than that.
pub(super) fn cardinality_bound(items: &[Item], capacity: i64) -> i64 {
    let mut sorted = items.to_vec();
    sorted.sort_unstable_by_key(|item| item.weight);
    let most = Filling::new(sorted.iter().copied(), capacity).whole;
    let (mut low, mut high) = (0, items.iter().map(|item| item.value).max().unwrap_or(0));
    let (mut toll, mut best) = (0, i64::MAX);
    while low <= high {
        sorted.clear();
        let charged = items.iter().map(|&item| Item { value: item.value - toll, ..item });
        sorted.extend(charged.filter(|item| item.value > 0));
        sorted.sort_unstable_by(by_density);
        let filling = Filling::new(sorted.iter().copied(), capacity);
        best = best.min(toll.saturating_mul(most as i64).saturating_add(filling.value()));
        if filling.whole >= most && filling.cut.value > 0 {
            low = toll + 1;
        } else {
            high = toll - 1;
        }
        toll = low.midpoint(high);
    }
    best
}
