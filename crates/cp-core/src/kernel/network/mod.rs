//! A subproblem restated over small value indexes, in the few forms that the kernel can check.

mod decompose;
mod diagram;
mod extract;
mod fold;
mod numbering;
mod pairs;
mod rules;

pub(super) use diagram::Layer;
pub(super) use extract::Outsiders;
pub(super) use fold::Fold;
pub(super) use rules::{Circuit, Distinct, Goal, Item, Rule, Sum};

use crate::store::{Store, VarId, ones};

/// The most variables, and the most for which orders are sought: that takes quadratic time.
pub(super) const MAX_SLOTS: usize = 1024;
pub(super) const FEW_SLOTS: usize = 256;
/// The most values that a variable may have left.
pub(super) const MAX_VALUES: usize = 64;
/// Past this much work on the rules, planning would take too long to be stopped promptly.
pub(super) const MAX_EFFORT: usize = 1 << 21;
/// What a rule costs for each of its slots, apart from any diagram.
pub(super) const EFFORT_PER_MENTION: usize = 64;

/// A variable of the subproblem.
pub(super) struct Slot {
    pub(super) var: VarId,
    /// The value with each index, ascending. Variables that must differ share a numbering where
    /// they can, so it may name values that this one lacks.
    pub(super) values: Vec<i64>,
    /// The indexes that it can take.
    pub(super) domain: u64,
    /// The first of the slots that share its numbering.
    pub(super) family: usize,
    /// Whether the model computes it from other variables.
    pub(super) is_auxiliary: bool,
}

impl Slot {
    pub(super) fn size(&self) -> usize {
        self.domain.count_ones() as usize
    }

    /// How many bytes a set of its values takes.
    pub(super) fn planes(&self) -> usize {
        self.values.len().div_ceil(8)
    }

    /// The set that holds just `value`, or nothing if it has no index.
    fn bit_of(&self, value: i64) -> u64 {
        let guess = value.wrapping_sub(self.values[0]) as usize;
        if self.values.get(guess) == Some(&value) {
            return 1 << guess;
        }
        self.values.binary_search(&value).map_or(0, |index| 1 << index)
    }

    /// The indexes in the domain that pass a test.
    pub(super) fn filter(&self, mut test: impl FnMut(usize) -> bool) -> u64 {
        ones(self.domain).fold(0, |set, index| set | u64::from(test(index)) << index)
    }

    /// An entry for each index. Those outside the domain repeat another, so that they never
    /// make a table look more varied than it is.
    pub(super) fn table<T: Copy>(&self, entry: impl Fn(usize) -> T) -> Vec<T> {
        let first = self.domain.trailing_zeros() as usize;
        let indexes = 0..=self.domain.ilog2() as usize;
        indexes
            .map(|index| entry(if self.domain >> index & 1 == 1 { index } else { first }))
            .collect()
    }

    /// What is left of the domain in a later state.
    pub(super) fn read(&self, store: &Store) -> u64 {
        self.filter(|index| store.contains(self.var, self.values[index]))
    }
}

/// All the binary constraints between two variables, seen from one of them.
pub(super) struct Link {
    pub(super) other: usize,
    /// For each index here, the indexes left to the other.
    pub(super) supports: Vec<u64>,
}

pub(super) struct Network {
    pub(super) slots: Vec<Slot>,
    /// By slot.
    pub(super) links: Vec<Vec<Link>>,
    pub(super) rules: Vec<Rule>,
    /// By slot: the rules that mention it, each once.
    pub(super) rules_of: Vec<Vec<usize>>,
    /// About how many table entries it takes to turn the rules into a program.
    pub(super) effort: usize,
    /// Some constraint was seen to fail. Nothing else here need make sense then.
    pub(super) infeasible: bool,
}

impl Network {
    pub(super) fn domains(&self) -> Vec<u64> {
        self.slots.iter().map(|slot| slot.domain).collect()
    }
}
