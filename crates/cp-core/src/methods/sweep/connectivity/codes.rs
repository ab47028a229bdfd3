//! How a field is packed: a flag or two, and then a code of a few bits for each place.

use super::super::field::bits_for;

/// The subgraph is complete, and nothing may be added to it.
pub(super) const CLOSED: u128 = 1;
/// A flag that only some fields have room for.
pub(super) const EXTRA: u128 = 2;

/// The code of a node that nothing has been said of, and of a place that is not in use.
pub(super) const UNTOUCHED: u32 = 0;
/// That of a node that can take no edge.
pub(super) const FULL: u32 = 1;
/// The codes from this one on are those of chosen nodes, and name a place.
pub(super) const NAMED: u32 = 2;

#[derive(Clone, Copy, Default)]
pub(super) struct Codes {
    flags: u32,
    bits: u32,
    places: u32,
    /// The lowest bit of every code.
    ones: u128,
}

impl Codes {
    /// `None` if they do not fit in a field.
    pub(super) fn new(places: usize, greatest: u64, has_extra: bool) -> Option<Self> {
        let (flags, bits) = (1 + u32::from(has_extra), bits_for(greatest).max(2));
        let places = u32::try_from(places).ok().filter(|&places| places <= (128 - flags) / bits)?;
        let ones = (0..places).map(|place| 1 << (flags + place * bits)).sum();
        Some(Self { flags, bits, places, ones })
    }

    pub(super) fn width(&self) -> u32 {
        self.flags + self.places * self.bits
    }

    /// The field that has this code at this place, and nothing else.
    #[inline]
    pub(super) fn at(&self, place: u32, code: u32) -> u128 {
        u128::from(code) << (self.flags + place * self.bits)
    }

    #[inline]
    pub(super) fn get(&self, state: u128, place: u32) -> u32 {
        (state >> (self.flags + place * self.bits)) as u32 & ((1 << self.bits) - 1)
    }

    #[inline]
    pub(super) fn set(&self, state: &mut u128, place: u32, code: u32) {
        *state ^= self.at(place, self.get(*state, place) ^ code);
    }

    /// The flags and the codes at these places.
    pub(super) fn mask(&self, places: &[u32]) -> u128 {
        let all = |bits: u32| (1 << bits) - 1;
        places.iter().fold(all(self.flags).into(), |mask, &at| mask | self.at(at, all(self.bits)))
    }

    /// The lowest bit of each code that equals `code`.
    #[inline]
    pub(super) fn find(&self, state: u128, code: u32) -> u128 {
        let tops = self.ones << (self.bits - 1);
        let (lows, differences) = (tops - self.ones, state ^ (self.ones * u128::from(code)));
        (!(((differences & lows) + lows) | differences) & tops) >> (self.bits - 1)
    }

    /// The first of the places that [`Self::find`] gave.
    #[inline]
    pub(super) fn first(&self, found: u128) -> u32 {
        (found.trailing_zeros() - self.flags) / self.bits
    }

    /// Whether some code names a place.
    #[inline]
    pub(super) fn has_names(&self, state: u128) -> bool {
        (state & !self.ones) >> self.flags != 0
    }
}
