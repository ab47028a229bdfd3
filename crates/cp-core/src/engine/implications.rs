//! Small constraints as tables of rules. The engine applies these itself, with hardly a branch,
//! which is several times cheaper than calling a filter.

use super::watchers::Lists;
use crate::store::{Store, VarId, ones};

/// If the small variable `guard` has none of the bits `lost`, `target` has only the bits `kept`.
#[derive(Clone, Copy)]
pub(super) struct Implication {
    pub(super) lost: u64,
    pub(super) kept: u64,
    pub(super) guard: VarId,
    pub(super) target: VarId,
    pub(super) filter: u32,
    /// Whether the constraint is entailed once the rule has applied.
    pub(super) entails: bool,
}

/// Once a small variable is fixed, `target` loses the bits at certain distances from its bit, and
/// that entails the constraint.
#[derive(Clone, Copy)]
pub(super) struct Clash {
    /// The high and low words of a set in which bit `64 + d` stands for the distance `d`.
    pub(super) distances: [u64; 2],
    pub(super) target: VarId,
    pub(super) filter: u32,
}

/// When a rule is looked at.
#[derive(Clone, Copy)]
pub(super) enum Trigger {
    Changed,
    Lost(u32),
    FixedTo(u32),
}

#[derive(Clone, Copy, Default)]
struct Triggers {
    lost: u64,
    fixed_to: u64,
    /// The variable's list for `Changed`. Two lists for each bit follow.
    first: u32,
    has_changed: bool,
}

pub(crate) struct Implications {
    triggers: Vec<Triggers>,
    lists: Lists<Implication>,
    clashes: Lists<Clash>,
}

impl Implications {
    pub(super) fn new(
        count: usize,
        rules: Vec<(VarId, Trigger, Implication)>,
        clashes: Vec<(usize, Clash)>,
    ) -> Self {
        let mut triggers = vec![Triggers::default(); count];
        for &(var, trigger, _) in &rules {
            let own = &mut triggers[var.index()];
            match trigger {
                Trigger::Changed => own.has_changed = true,
                Trigger::Lost(bit) => own.lost |= 1 << bit,
                Trigger::FixedTo(bit) => own.fixed_to |= 1 << bit,
            }
        }
        let mut lists = 0;
        for own in &mut triggers {
            own.first = lists;
            lists += 1 + 2 * (64 - (own.lost | own.fixed_to).leading_zeros());
        }
        let placed =
            rules.into_iter().map(|(var, on, rule)| (triggers[var.index()].list(on), rule));
        let lists = Lists::new(lists as usize, placed.collect());
        Self { triggers, lists, clashes: Lists::new(count, clashes) }
    }

    /// Whether the loss of these bits calls for a rule, even if it leaves the variable free.
    #[inline(always)]
    pub(crate) fn are_due(&self, var: VarId, lost: u64) -> bool {
        let own = &self.triggers[var.index()];
        own.has_changed | (own.lost & lost != 0)
    }

    /// Applies the rules for a variable that has lost some bits. The error is the filter that failed.
    #[inline(always)]
    pub(crate) fn apply(
        &self,
        store: &mut Store,
        var: VarId,
        lost: u64,
        is_fixed: bool,
    ) -> Result<(), u32> {
        let own = &self.triggers[var.index()];
        for bit in ones(own.lost & lost) {
            self.apply_list(store, own.list(Trigger::Lost(bit as u32)))?;
        }
        if own.has_changed {
            self.apply_list(store, own.list(Trigger::Changed))?;
        }
        if !is_fixed {
            return Ok(());
        }
        let bit = store.raw_bits(var).trailing_zeros() % 64;
        if own.fixed_to >> bit & 1 == 1 {
            self.apply_list(store, own.list(Trigger::FixedTo(bit)))?;
        }
        for &Clash { distances: [high, low], target, filter } in
            self.clashes.get(var.index(), var.index())
        {
            if !store.is_entailed(filter) {
                store
                    .keep_bits(target, !(high << bit | low >> 1 >> (63 - bit)))
                    .map_err(|_| filter)?;
                store.entail_if(filter, true);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn apply_list(&self, store: &mut Store, list: usize) -> Result<(), u32> {
        for rule in self.lists.get(list, list) {
            let applies = store.raw_bits(rule.guard) & rule.lost == 0;
            let doomed = !rule.kept & u64::from(applies).wrapping_neg();
            if store.raw_bits(rule.target) & doomed != 0 {
                store.keep_bits(rule.target, rule.kept).map_err(|_| rule.filter)?;
            }
            store.entail_if(rule.filter, applies & rule.entails);
        }
        Ok(())
    }
}

impl Triggers {
    #[inline(always)]
    fn list(&self, trigger: Trigger) -> usize {
        let place = match trigger {
            Trigger::Changed => 0,
            Trigger::Lost(bit) => 1 + 2 * bit,
            Trigger::FixedTo(bit) => 2 + 2 * bit,
        };
        (self.first + place) as usize
    }
}
