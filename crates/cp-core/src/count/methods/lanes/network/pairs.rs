//! Constraints on two slots, as sets of supports.

use super::extract::Extractor;
use super::{Link, Network, Slot};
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

    /// Adds an all-different for each family that pairwise constraints make a permutation.
    pub(super) fn find_cliques(&mut self, kin: &[Vec<usize>]) {
        let pairs: Vec<Vec<usize>> = kin.iter().filter(|group| group.len() == 2).cloned().collect();
        for family in super::numbering::families(self.network.slots.len(), &pairs) {
            let Network { slots, links, infeasible, .. } = &self.network;
            let values = &slots[family[0]].values;
            let differ = |x: usize, y: usize| {
                let link = links[x].iter().find(|link| link.other == y);
                let mut shared = ones(slots[x].domain & slots[y].domain);
                shared.all(|at| link.is_some_and(|link| link.supports[at] >> at & 1 == 0))
            };
            let differs_from_all = |&x: &usize| {
                slots[x].values == *values && family.iter().all(|&y| x == y || differ(x, y))
            };
            if !infeasible && family.len() == values.len() && family.iter().all(differs_from_all) {
                self.distinct(
                    &family.iter().map(|&slot| (slot, slots[slot].var.into())).collect::<Vec<_>>(),
                );
            }
        }
    }
}
