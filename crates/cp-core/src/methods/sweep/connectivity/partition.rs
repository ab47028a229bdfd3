//! The field of a connected subgraph or a tree: the partition of the frontier's chosen nodes into
//! the groups that the edges so far connect. A code names the first place in its group.

use super::super::field::Transition;
use super::codes::{CLOSED, FULL, NAMED, UNTOUCHED};
use super::{Act, Visit};

pub(super) struct Partition {
    pub(super) visit: Visit,
    pub(super) is_tree: bool,
}

impl Partition {
    /// Gives the node's code.
    #[inline]
    fn choose(&self, state: &mut u128, place: u32) -> Option<u32> {
        match self.visit.codes.get(*state, place) {
            UNTOUCHED if *state & CLOSED == 0 => {
                *state |= self.visit.codes.at(place, NAMED + place);
                Some(NAMED + place)
            }
            UNTOUCHED | FULL => None,
            code => Some(code),
        }
    }

    #[inline]
    fn apply(&self, state: &mut u128, act: Act) -> Option<()> {
        let codes = &self.visit.codes;
        match act {
            Act::Choose(place) => _ = self.choose(state, place)?,
            Act::Refuse(place) => {
                if codes.get(*state, place) >= NAMED {
                    return None;
                }
                *state |= codes.at(place, FULL);
            }
            Act::Edge([a, b]) | Act::Arc([a, b]) => {
                let (a, b) = (self.choose(state, a)?, self.choose(state, b)?);
                if a == b && self.is_tree {
                    return None;
                }
                *state ^= codes.find(*state, a.max(b)) * u128::from(a ^ b);
            }
            Act::Reverse(_) => {}
        }
        Some(())
    }

    /// A group that leaves the frontier must be the whole subgraph.
    #[inline]
    fn leave(&self, state: &mut u128, place: u32) -> Option<()> {
        let codes = &self.visit.codes;
        let code = codes.get(*state, place);
        *state ^= codes.at(place, code);
        if code == NAMED + place {
            match codes.find(*state, code) {
                0 if codes.has_names(*state) || !self.visit.may_close => return None,
                0 => *state |= CLOSED,
                others => *state ^= others * u128::from(code ^ (NAMED + codes.first(others))),
            }
        }
        Some(())
    }
}

impl Transition for Partition {
    fn next(&self, mut state: u128, option: u32) -> Option<u128> {
        self.visit.acts(option).try_for_each(|act| self.apply(&mut state, act))?;
        let mut leavers = self.visit.prospects.iter().filter(|node| node.1.is_over());
        leavers.try_for_each(|node| self.leave(&mut state, node.0))?;
        self.visit.finish(state)
    }
}
