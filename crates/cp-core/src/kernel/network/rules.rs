//! Constraints on more than two variables.

use super::{Fold, Slot};
use crate::store::ones;
use fixedbitset::FixedBitSet;

pub(crate) enum Rule {
    Distinct(Distinct),
    Circuit(Circuit),
    Sum(Sum),
    Fold(Fold),
}

impl Rule {
    /// Its slots, ascending, each once.
    pub(crate) fn scope(&self) -> Vec<usize> {
        let mut scope: Vec<usize> = match self {
            Self::Distinct(distinct) => distinct.items.iter().map(|item| item.slot).collect(),
            Self::Circuit(circuit) => circuit.ends.iter().map(|end| end.0).collect(),
            Self::Sum(sum) => sum.terms.iter().map(|term| term.0).collect(),
            Self::Fold(fold) => fold.slots().collect(),
        };
        scope.sort_unstable();
        scope.dedup();
        scope
    }

    /// Whether the rule leaves the slot at most one value once the others are known.
    pub(crate) fn determines(&self, slot: usize, slots: &[Slot]) -> bool {
        match self {
            Self::Distinct(distinct) => {
                distinct.is_permutation
                    && distinct.items.iter().filter(|item| item.slot == slot).count() == 1
            }
            Self::Circuit(_) => false,
            Self::Sum(sum) => {
                let injective = |costs: &[u64]| {
                    let mut seen = [false; 256];
                    let costs = ones(slots[slot].domain).map(|index| costs[index]);
                    let mut usable = costs.filter(|&cost| cost <= sum.bound);
                    usable.all(|cost| !std::mem::replace(&mut seen[cost as usize], true))
                };
                sum.goal == Goal::Exactly
                    && sum.terms.iter().any(|term| term.0 == slot && injective(&term.1))
            }
            Self::Fold(fold) => fold.outputs.contains(&slot),
        }
    }
}

/// One of the items that must all differ. Several may share a slot.
pub(crate) struct Item {
    pub(crate) slot: usize,
    /// For each index of the slot, the rank of the item's value among all the items' values.
    pub(crate) ranks: Vec<usize>,
    /// The ranks that it can take.
    pub(crate) reach: FixedBitSet,
}

impl Item {
    /// Whether its indexes are its ranks.
    pub(crate) fn is_aligned(&self) -> bool {
        self.ranks.iter().enumerate().all(|(index, &rank)| index == rank)
    }
}

pub(crate) struct Distinct {
    pub(crate) items: Vec<Item>,
    pub(crate) rank_count: usize,
    /// Whether there are only as many values in reach as items, so that each must be taken.
    pub(crate) is_permutation: bool,
}

impl Distinct {
    /// From each item's slot, and its value for each index.
    pub(super) fn new(items: Vec<(usize, Vec<i128>)>, slots: &[Slot]) -> Self {
        let mut all: Vec<i128> = Vec::new();
        for (_, values) in &items {
            if !all.ends_with(values) {
                all.extend(values);
            }
        }
        all.sort_unstable();
        all.dedup();
        let mut in_reach = FixedBitSet::with_capacity(all.len());
        let item = |(slot, values): (usize, Vec<i128>)| {
            let ranks: Vec<usize> =
                values.iter().map(|value| all.partition_point(|other| other < value)).collect();
            let mut reach = FixedBitSet::with_capacity(all.len());
            reach.extend(ones(slots[slot].domain).map(|index| ranks[index]));
            in_reach.union_with(&reach);
            Item { slot, ranks, reach }
        };
        let items: Vec<Item> = items.into_iter().map(item).collect();
        let is_permutation = in_reach.count_ones(..) == items.len();
        Self { items, rank_count: all.len(), is_permutation }
    }
}

/// Paths that must be joined into one cycle. A [`Distinct`] on the same slots goes with it.
pub(crate) struct Circuit {
    /// For each path, the slot of its last node's successor, and the path that each index leads to.
    pub(crate) ends: Vec<(usize, Vec<u8>)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    Exactly,
    AtMost,
    AtLeast,
}

/// A bound on the total of a cost for each slot's value. Each slot's least cost is zero.
pub(crate) struct Sum {
    /// Distinct slots, each with a cost for each index.
    pub(crate) terms: Vec<(usize, Vec<u64>)>,
    /// Always `AtMost` if the bound does not fit a byte.
    pub(crate) goal: Goal,
    pub(crate) bound: u64,
}

impl Sum {
    /// Sums that say `Σ terms = rhs` or, if not `exact`, `Σ terms ≤ rhs`. An inner `None` means
    /// that it cannot hold, and an outer one that the numbers are too large.
    pub(super) fn normalise(
        terms: &[(usize, Vec<i128>)],
        exact: bool,
        mut rhs: i128,
        slots: &[Slot],
    ) -> Option<Option<Vec<Self>>> {
        let (mut shifted, mut total, mut unit) = (Vec::new(), 0_u64, 0);
        for (slot, costs) in terms {
            let costs = slots[*slot].table(|index| costs[index]);
            let least = *costs.iter().min()?;
            rhs = rhs.checked_sub(least)?;
            let above = costs.iter().map(|cost| u64::try_from(cost.checked_sub(least)?).ok());
            let costs: Vec<u64> = above.collect::<Option<_>>()?;
            let most = *costs.iter().max()?;
            total = total.checked_add(most)?;
            unit = costs
                .iter()
                .fold(unit, |unit, &cost| if unit == 1 { 1 } else { num_integer::gcd(unit, cost) });
            if most > 0 {
                shifted.push((*slot, costs));
            }
        }
        let unit = unit.max(1);
        if rhs < 0 || exact && (rhs > i128::from(total) || rhs % i128::from(unit) != 0) {
            return Some(None);
        }
        if total == 0 || !exact && rhs >= i128::from(total) {
            return Some(Some(Vec::new()));
        }
        shifted.iter_mut().flat_map(|term| &mut term.1).for_each(|cost| *cost /= unit);
        let goal = if exact { Goal::Exactly } else { Goal::AtMost };
        let sum = Self { terms: shifted, goal, bound: rhs as u64 / unit };
        let mirror = sum.mirrored(total / unit);
        Some(Some(if sum.bound.min(mirror.bound) <= u64::from(u8::MAX) {
            vec![if sum.bound <= mirror.bound { sum } else { mirror }]
        } else if exact {
            [sum, mirror].map(|half| Self { goal: Goal::AtMost, ..half }).into()
        } else {
            vec![sum]
        }))
    }

    /// The same demand, on how far each cost falls short of its slot's greatest.
    fn mirrored(&self, total: u64) -> Self {
        let mirror = |(slot, costs): &(usize, Vec<u64>)| {
            let most = costs.iter().copied().max().unwrap_or(0);
            (*slot, costs.iter().map(|cost| most - cost).collect())
        };
        let goal = if self.goal == Goal::Exactly { Goal::Exactly } else { Goal::AtLeast };
        Self { terms: self.terms.iter().map(mirror).collect(), goal, bound: total - self.bound }
    }
}
