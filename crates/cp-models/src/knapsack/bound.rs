//! Upper bounds on a knapsack's value, as a propagator.
//!
//! They are the fractional relaxation, how many items can fit, and dynamic programming over as many
//! of the last items as 64 MiB hold. The search takes items by falling value for their weight.

use super::Item;
use super::fractional::{Filling, by_density, cardinality_bound, times};
use super::loads::{Loads, MOST_LOADS};
use cp_core::{Domains, Failed, Propagator, Status, Var};

/// How many items on each side of the cut one are chosen among exactly, when all are too many.
const CORE: usize = 100;

/// The items fit in `capacity`, and `value` is at most what they are worth.
pub(super) struct ValueBound {
    /// Like `items`, by falling value for their weight.
    xs: Vec<Var>,
    items: Vec<Item>,
    capacity: i64,
    value: Var,
    loads: Loads,
    /// No choice of items is worth more.
    ceiling: i64,
}

impl ValueBound {
    pub(super) fn new(xs: &[Var], items: &[Item], capacity: i64, value: Var) -> Self {
        Self::within(MOST_LOADS, xs, items, capacity, value)
    }

    fn within(most_loads: usize, xs: &[Var], items: &[Item], capacity: i64, value: Var) -> Self {
        let mut sorted: Vec<_> = xs.iter().copied().zip(items.iter().copied()).collect();
        sorted.sort_by(|a, b| by_density(&a.1, &b.1));
        let (xs, items): (_, Vec<_>) = sorted.into_iter().unzip();
        let loads = Loads::new(&items, capacity, most_loads);
        let ceiling =
            loads.best_from(0, capacity).unwrap_or_else(|| cardinality_bound(&items, capacity));
        Self { xs, items, capacity, value, loads, ceiling }
    }

    /// The order to branch in, which keeps the open items a tail of the list.
    pub(super) fn densest_first(&self) -> impl Iterator<Item = Var> {
        self.xs.iter().copied()
    }

    /// An optimum if every item is tabulated. Otherwise the items well before the cut one, and the
    /// best choice among those around it.
    pub(super) fn good_choice(&self) -> impl Iterator<Item = (Var, i64)> {
        let mut taken;
        if self.loads.is_complete() {
            taken = self.loads.choose(&self.items, self.capacity);
        } else {
            let cut = Filling::new(self.items.iter().copied(), self.capacity).whole;
            let (sure, rest) = self.items.split_at(cut.saturating_sub(CORE));
            let core = &rest[..rest.len().min(2 * CORE)];
            let room = self.capacity - sure.iter().map(|item| item.weight).sum::<i64>();
            taken = vec![true; sure.len()];
            taken.extend(Loads::new(core, room, MOST_LOADS).choose(core, room));
            taken.resize(self.items.len(), false);
        }
        self.densest_first().zip(taken.into_iter().map(i64::from))
    }

    /// The room and the worth that the fixed ones among the first `count` items leave.
    fn packed(&self, domains: &Domains<'_>, count: usize) -> Result<(i64, i64), Failed> {
        let taken = self.xs[..count].iter().zip(&self.items).filter(|(x, _)| domains.min(**x) == 1);
        let pack = |(room, worth), (_, item): (_, &Item)| (room - item.weight, worth + item.value);
        Some(taken.fold((self.capacity, 0), pack)).filter(|&(room, _)| room >= 0).ok_or(Failed)
    }

    /// Bounds the value by the best choice among all items from the first open one on.
    fn tabulated(&self, domains: &mut Domains<'_>) -> Result<(), Failed> {
        let first = self.xs.iter().take_while(|&&x| domains.value(x).is_some()).count();
        let (room, worth) = self.packed(domains, first)?;
        let best = self.loads.best_from(first, room);
        best.map_or(Ok(()), |best| domains.set_max(self.value, worth + best))
    }

    /// Bounds the value by letting one item be cut, and settles each item that the bound needs.
    fn fractional(&self, domains: &mut Domains<'_>) -> Result<(), Failed> {
        let (room, worth) = self.packed(domains, self.xs.len())?;
        let all = self.densest_first().zip(self.items.iter().copied());
        let open: Vec<_> = all.filter(|&(x, _)| domains.value(x).is_none()).collect();
        let filling = Filling::new(open.iter().map(|&(_, item)| item), room);
        domains.set_max(self.value, worth + filling.value())?;
        let Filling { cut, scaled_value, .. } = filling;
        let slack = scaled_value - times(domains.min(self.value).max(0) - worth, cut.weight);
        for (x, item) in open {
            let gain = times(item.value, cut.weight) - times(item.weight, cut.value);
            if gain.abs() > slack {
                domains.fix(x, i64::from(gain > 0))?;
            }
        }
        Ok(())
    }
}

impl Propagator for ValueBound {
    fn scope(&self) -> Vec<Var> {
        self.densest_first().chain([self.value]).collect()
    }

    fn propagate(&self, domains: &mut Domains<'_>) -> Result<Status, Failed> {
        domains.set_max(self.value, self.ceiling)?;
        self.tabulated(domains)?;
        self.fractional(domains)?;
        Ok(Status::Active)
    }

    fn check(&self, values: &[i64]) -> bool {
        let taken =
            || self.items.iter().zip(values).filter(|(_, x)| **x == 1).map(|(item, _)| item);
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
