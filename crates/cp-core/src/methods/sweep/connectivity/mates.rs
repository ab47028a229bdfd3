//! The field of a cycle, as in Knuth's Simpath: the edges so far form paths, and each end of one
//! names the other, its mate. A chosen node without an edge is its own mate, and an inner node is
//! [`FULL`], like one that is left out.
//!
//! A transition reads only the codes of its own nodes, since those tell what their mates' are. So
//! it does not see a path that is open when the cycle closes. That state dies with the path's end.

use super::super::field::Transition;
use super::codes::{CLOSED, EXTRA, FULL, NAMED, UNTOUCHED};
use super::{Act, Prospect, Visit};

/// A path has a direction once it has an arc.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Plain,
    Tail,
    Head,
}

impl End {
    fn opposite(self) -> Self {
        match self {
            Self::Plain => Self::Plain,
            Self::Tail => Self::Head,
            Self::Head => Self::Tail,
        }
    }

    /// What an end is that must be both.
    fn and(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Plain, end) | (end, Self::Plain) => Some(end),
            _ => (self == other).then_some(self),
        }
    }
}

/// Those that the codes must tell apart.
pub(super) fn kinds_of_end<'a>(acts: impl Iterator<Item = &'a Act> + Clone) -> &'static [End] {
    let has = |test: fn(&Act) -> bool| acts.clone().any(test);
    match (has(|act| matches!(act, Act::Edge(_))), has(|act| matches!(act, Act::Arc(_)))) {
        (_, false) => &[End::Plain],
        (false, true) => &[End::Tail, End::Head],
        (true, true) => &[End::Plain, End::Tail, End::Head],
    }
}

pub(super) struct Mates {
    pub(super) visit: Visit,
    pub(super) ends: &'static [End],
}

impl Mates {
    fn code(&self, mate: u32, end: End) -> u32 {
        let kind = self.ends.iter().position(|&kind| kind == end).unwrap_or(0);
        NAMED + mate * self.ends.len() as u32 + kind as u32
    }

    fn lone(&self, place: u32) -> u32 {
        self.code(place, End::Plain)
    }

    /// The node's mate and which end it is itself, unless it can take no edge.
    fn end(&self, state: u128, place: u32) -> Option<(u32, End)> {
        match self.visit.codes.get(state, place) {
            FULL => None,
            code if code == UNTOUCHED || code == self.lone(place) => Some((place, End::Plain)),
            code => {
                let (name, kinds) = (code - NAMED, self.ends.len() as u32);
                Some((name / kinds, self.ends[(name % kinds) as usize]))
            }
        }
    }

    /// `from` is the end that `a` must be.
    fn link(&self, state: &mut u128, [a, b]: [u32; 2], from: End) -> Option<()> {
        let codes = &self.visit.codes;
        let ((first, at_a), (last, at_b)) = (self.end(*state, a)?, self.end(*state, b)?);
        // The joined path runs from `first` over `a` and `b` to `last`.
        let at_last = from.and(at_a)?.and(at_b.opposite())?;
        if *state & CLOSED != 0 || a == b && first != a {
            return None;
        }
        codes.set(state, a, FULL);
        codes.set(state, b, FULL);
        if first == b {
            *state |= CLOSED;
            return if self.visit.may_close { Some(()) } else { None };
        }
        for (mate, inner, was, new) in [
            (first, a, at_a, self.code(last, at_last.opposite())),
            (last, b, at_b, self.code(first, at_last)),
        ] {
            let old = if mate == inner { FULL } else { self.code(inner, was.opposite()) };
            *state ^= codes.at(mate, old ^ new);
        }
        Some(())
    }

    /// Where a variable says the direction, [`EXTRA`] means before it that an arc has been taken,
    /// and after it that none may be.
    fn apply(&self, state: &mut u128, act: Act) -> Option<()> {
        let codes = &self.visit.codes;
        match act {
            Act::Choose(place) if codes.get(*state, place) == UNTOUCHED => {
                (*state & CLOSED == 0).then(|| *state |= codes.at(place, self.lone(place)))
            }
            Act::Choose(_) => Some(()),
            Act::Refuse(place) => {
                (codes.get(*state, place) == UNTOUCHED).then(|| *state |= codes.at(place, FULL))
            }
            Act::Edge(ends) => self.link(state, ends, End::Plain),
            Act::Arc(ends) => {
                match self.visit.is_direction_said {
                    Some(false) => *state |= EXTRA,
                    Some(true) if *state & EXTRA != 0 => return None,
                    _ => {}
                }
                self.link(state, ends, End::Head)
            }
            Act::Reverse(true) => (*state & EXTRA == 0).then(|| *state |= EXTRA),
            Act::Reverse(false) => {
                *state &= !EXTRA;
                Some(())
            }
        }
    }

    /// Looks ahead: a node needs two edges or none, so one that can only get one more is left out.
    fn settle(&self, state: &mut u128, place: u32, prospect: Prospect) -> Option<()> {
        let codes = &self.visit.codes;
        let code = codes.get(*state, place);
        let needed = if code == self.lone(place) { 2 } else { u32::from(code >= NAMED) };
        if needed > prospect.links {
            return None;
        }
        if prospect.is_over() {
            codes.set(state, place, UNTOUCHED);
        } else if code == UNTOUCHED && prospect.links == 1 && prospect.verdicts == 0 {
            codes.set(state, place, FULL);
        }
        Some(())
    }
}

impl Transition for Mates {
    fn next(&self, mut state: u128, option: u32) -> Option<u128> {
        self.visit.acts(option).try_for_each(|act| self.apply(&mut state, act))?;
        let mut prospects = self.visit.prospects.iter();
        prospects.try_for_each(|&(place, prospect)| self.settle(&mut state, place, prospect))?;
        self.visit.finish(state)
    }

    fn reads(&self) -> u128 {
        self.visit.codes.mask(&self.visit.known)
    }

    /// A node's own variable, when the edges have decided the matter.
    fn is_functional(&self) -> bool {
        let is_decided = |place| self.visit.prospects.iter().any(|n| n.0 == place && n.1.links < 2);
        let verdict = |acts: &[Act]| match *acts {
            [Act::Choose(place)] => Some((place, true)),
            [Act::Refuse(place)] => Some((place, false)),
            _ => None,
        };
        let [first, second] = &self.visit.acts[..] else { return false };
        let verdicts = verdict(first).zip(verdict(second));
        verdicts.is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1 && is_decided(a.0))
    }
}
