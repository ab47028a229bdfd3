//! Constraints on two slots, as sets of supports.

use super::extract::Extractor;
use super::{Link, Network, Rule, Slot};
use crate::base::cliques;
use crate::engine::Masks;
use crate::store::ones;

impl Extractor<'_> {
    /// Ties two different slots. `supports` has a set of `y`'s indexes for each index of `x`.
    pub(super) fn link(&mut self, x: usize, y: usize, mut supports: Vec<u64>) {
        let slots = &self.network.slots;
        let mut reverse = vec![slots[x].domain; slots[y].values.len()];
        for a in ones(slots[x].domain) {
            ones(slots[y].domain & !supports[a]).for_each(|b| reverse[b] &= !(1 << a));
            supports[a] &= slots[y].domain;
        }
        for (slot, other, supports) in [(x, y, supports), (y, x, reverse)] {
            let links = &mut self.network.links[slot];
            match links.iter_mut().find(|link| link.other == other) {
                Some(link) => {
                    link.supports.iter_mut().zip(supports).for_each(|(old, new)| *old &= new)
                }
                None => links.push(Link { other, supports }),
            }
        }
    }

    fn link_by(&mut self, x: usize, y: usize, support: impl Fn(&Self, &Slot, usize) -> u64) {
        let slots = &self.network.slots;
        let mut supports = vec![0; slots[x].values.len()];
        ones(slots[x].domain).for_each(|a| supports[a] = support(self, &slots[y], a));
        self.link(x, y, supports);
    }

    pub(super) fn link_if(
        &mut self,
        x: usize,
        y: usize,
        test: impl Fn(&Self, usize, usize) -> bool,
    ) {
        self.link_by(x, y, |this, other, a| other.filter(|b| test(this, a, b)));
    }

    pub(super) fn differ(&mut self, x: usize, y: usize, gaps: &[i64]) {
        self.link_by(x, y, |this, other, a| {
            let value = this.network.slots[x].values[a];
            let banned = gaps.iter().filter_map(|&gap| value.checked_sub(gap));
            banned.fold(u64::MAX, |set, value| set & !other.bit_of(value))
        });
    }

    pub(super) fn masks(&mut self, masks: &Masks) {
        let [x, y] = masks.vars.map(|var| self.slot_of[&var]);
        let [x_base, y_base] = masks.vars.map(|var| self.store.base(var));
        self.link_by(x, y, |this, other, a| {
            let bits = masks.supports[0][(this.network.slots[x].values[a] - x_base) as usize];
            other.filter(|b| bits >> (other.values[b] - y_base) & 1 == 1)
        });
    }

    /// Adds an all-different for each set of slots that their links make a permutation.
    pub(super) fn add_permutations(&mut self) {
        let Network { slots, links, rules, rules_of, infeasible: false, .. } = &self.network else {
            return;
        };
        let mut edges = Vec::new();
        for (x, slot) in slots.iter().enumerate().filter(|(_, slot)| slot.values.len() > 2) {
            // The indexes that it and each other slot may both take at once.
            let mut shared: Vec<u64> = slots.iter().map(|y| y.domain & slot.domain).collect();
            for link in links[x].iter().filter(|link| slots[link.other].family == slot.family) {
                shared[link.other] &= slot.filter(|at| link.supports[at] >> at & 1 == 1);
            }
            let differ = (0..x).filter(|&y| slots[y].family == slot.family && shared[y] == 0);
            edges.extend(differ.map(|y| (x as u32, y as u32)));
        }
        let is_new_permutation = |members: &Vec<usize>| {
            let states_it = |&rule: &usize| {
                matches!(&rules[rule], Rule::Distinct(distinct) if distinct.is_permutation)
                    && rules[rule].scope() == *members
            };
            members.len() == slots[members[0]].values.len()
                && !rules_of[members[0]].iter().any(states_it)
        };
        let found = cliques(edges).into_iter();
        let found = found.map(|clique| clique.into_iter().map(|slot| slot as usize).collect());
        for members in found.filter(is_new_permutation).collect::<Vec<_>>() {
            let item = |slot: usize| (slot, self.network.slots[slot].var.into());
            self.distinct(&members.into_iter().map(item).collect::<Vec<_>>());
        }
    }
}
