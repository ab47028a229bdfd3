//! Upper bounds on a knapsack's value: the fractional one, and dynamic programming where it fits.

use super::Item;
use cp_core::{Domains, Failed, Propagator, Status, Var};

/// How many undominated loads are kept in all, at 16 bytes each.
const MOST_LOADS: usize = 1 << 22;

/// The items fit in `capacity`, and `value` is at most what they are worth.
pub(super) struct ValueBound {
    /// By falling value for their weight.
    items: Vec<(Var, Item)>,
    capacity: i64,
    value: Var,
    /// `loads[k]` lists the sets of the last k items that no other set beats, by rising weight.
    loads: Vec<Vec<Item>>,
}

impl ValueBound {
    pub(super) fn new(xs: &[Var], items: &[Item], capacity: i64, value: Var) -> Self {
        Self::within(MOST_LOADS, xs, items, capacity, value)
    }

    fn within(mut room: usize, xs: &[Var], items: &[Item], capacity: i64, value: Var) -> Self {
        let mut items: Vec<_> = xs.iter().copied().zip(items.iter().copied()).collect();
        // What weighs nothing comes first, and what is also worth nothing must not tie with all.
        let rate = |item: Item| match item.weight {
            0 => (1, 0),
            _ => (i128::from(item.value), i128::from(item.weight)),
        };
        items.sort_by(|a, b| {
            let (a, b) = (rate(a.1), rate(b.1));
            (b.0 * a.1).cmp(&(a.0 * b.1))
        });
        let mut loads = vec![vec![Item::default()]];
        for &(_, item) in items.iter().rev() {
            let more = with_item(&loads[loads.len() - 1], item, capacity);
            let Some(left) = room.checked_sub(more.len()) else { break };
            room = left;
            loads.push(more);
        }
        Self { items, capacity, value, loads }
    }

    /// The order to branch in, which keeps the open items a tail of the list.
    pub(super) fn densest_first(&self) -> impl Iterator<Item = Var> {
        self.items.iter().map(|&(x, _)| x)
    }

    /// Greedy, and then exact once the rest of the items are tabulated.
    pub(super) fn good_choice(&self) -> Vec<(Var, i64)> {
        let mut room = self.capacity;
        let choose = |(at, &(x, item)): (usize, &(Var, Item))| {
            let best = |room| self.best_from(at + 1, room);
            let take = item.weight <= room
                && best(room - item.weight).map(|rest| rest + item.value) >= best(room);
            room -= if take { item.weight } else { 0 };
            (x, i64::from(take))
        };
        self.items.iter().enumerate().map(choose).collect()
    }

    /// The most that the items from `first` on can be worth in `room`, if they are tabulated.
    fn best_from(&self, first: usize, room: i64) -> Option<i64> {
        let loads = self.loads.get(self.items.len() - first)?;
        Some(loads[loads.partition_point(|load| load.weight <= room) - 1].value)
    }

    /// Bounds the value by the best choice among all items from the first open one on.
    fn tabulated(&self, domains: &mut Domains<'_>) -> Result<(), Failed> {
        let (mut room, mut worth, mut first) = (self.capacity, 0, 0);
        while let Some(taken) = self.items.get(first).and_then(|&(x, _)| domains.value(x)) {
            let item = self.items[first].1;
            (room, worth) = (room - taken * item.weight, worth + taken * item.value);
            first += 1;
        }
        if room < 0 {
            return Err(Failed);
        }
        self.best_from(first, room).map_or(Ok(()), |best| domains.set_max(self.value, worth + best))
    }

    /// Bounds the value by letting one item be cut, and settles each item that the bound needs.
    fn fractional(&self, domains: &mut Domains<'_>) -> Result<(), Failed> {
        let (mut room, mut worth, mut open) = (self.capacity, 0, Vec::new());
        for &(x, item) in &self.items {
            match domains.value(x) {
                Some(taken) => {
                    (room, worth) = (room - taken * item.weight, worth + taken * item.value)
                }
                None => open.push((x, item)),
            }
        }
        if room < 0 {
            return Err(Failed);
        }
        let mut cut = Item { value: 0, weight: 1 };
        for &(_, item) in &open {
            if item.weight > room {
                cut = item;
                break;
            }
            (room, worth) = (room - item.weight, worth + item.value);
        }
        // Values from here on are multiplied by the cut item's weight, to stay whole.
        let times = |a: i64, b: i64| i128::from(a) * i128::from(b);
        let bound = times(worth, cut.weight) + times(room, cut.value);
        domains.set_max(self.value, (bound / i128::from(cut.weight)) as i64)?;
        let slack = bound - times(domains.min(self.value).max(0), cut.weight);
        for (x, item) in open {
            let gain = times(item.value, cut.weight) - times(item.weight, cut.value);
            if gain.abs() > slack {
                domains.fix(x, i64::from(gain > 0))?;
            }
        }
        Ok(())
    }
}

/// The undominated loads once `item` may be added to any of `loads`.
fn with_item(loads: &[Item], item: Item, capacity: i64) -> Vec<Item> {
    let heavier =
        |load: &Item| Item { value: load.value + item.value, weight: load.weight + item.weight };
    let mut added = loads.iter().map(heavier).take_while(|load| load.weight <= capacity).peekable();
    let (mut kept, mut merged) = (loads.iter().copied().peekable(), Vec::<Item>::new());
    let rank = |load: &Item| (load.weight, -load.value);
    while let Some(load) = kept
        .next_if(|load| added.peek().is_none_or(|other| rank(load) <= rank(other)))
        .or_else(|| added.next())
    {
        if merged.last().is_none_or(|last| load.value > last.value) {
            merged.push(load);
        }
    }
    merged.shrink_to_fit();
    merged
}

impl Propagator for ValueBound {
    fn scope(&self) -> Vec<Var> {
        self.densest_first().chain([self.value]).collect()
    }

    fn propagate(&self, domains: &mut Domains<'_>) -> Result<Status, Failed> {
        self.tabulated(domains)?;
        self.fractional(domains)?;
        Ok(Status::Active)
    }

    fn check(&self, values: &[i64]) -> bool {
        let taken =
            || self.items.iter().zip(values).filter(|(_, x)| **x == 1).map(|(item, _)| item.1);
        taken().map(|item| item.weight).sum::<i64>() <= self.capacity
            && taken().map(|item| item.value).sum::<i64>() >= values[self.items.len()]
    }

    fn goal(&self, names: &[&str]) -> String {
        let (xs, value) = names.split_at(self.items.len());
        format!("knapsack_bound([{}], {})", xs.join(", "), value[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use cp_core::testing::check_propagator;

    #[test]
    fn the_bounds_lose_no_solution_however_much_is_tabulated() {
        let mut rng = fastrand::Rng::with_seed(4);
        for round in 0..60 {
            let item = |_| Item { value: rng.i64(0..6), weight: rng.i64(0..6) };
            let items: Vec<_> = (0..round % 6).map(item).collect();
            let (capacity, room) = (rng.i64(0..12), rng.usize(..25));
            let domains = items.iter().map(|_| 0..=1).chain([0..=14]);
            let make = |vars: &[Var]| {
                ValueBound::within(room, &vars[..items.len()], &items, capacity, vars[items.len()])
            };
            check_propagator(domains, make).unwrap();
        }
    }
}
