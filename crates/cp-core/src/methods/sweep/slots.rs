//! Where each field and flag lies in a packed state. As with registers, a place is used again once
//! its owner has ended.

use super::network::Refusal;

/// The sizes of state, in words, that the sweep has code for.
pub(super) const SIZES: [usize; 4] = [1, 2, 4, 16];

/// Bits within one word, or two whole words.
#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    word: usize,
    shift: u32,
    /// Zero for a field that is never stored.
    mask: u64,
    is_double: bool,
}

impl Slot {
    #[inline(always)]
    pub(super) fn read(self, state: &[u64]) -> u128 {
        let high = if self.is_double { state[self.word + 1] } else { 0 };
        u128::from(high) << 64 | u128::from(state[self.word] >> self.shift & self.mask)
    }

    /// The slot must be clear.
    #[inline(always)]
    pub(super) fn write(self, state: &mut [u64], value: u128) {
        debug_assert!(self.is_double || value <= self.mask.into());
        state[self.word] |= (value as u64) << self.shift;
        if self.is_double {
            state[self.word + 1] = (value >> 64) as u64;
        }
    }

    /// Sets all its bits.
    #[inline(always)]
    pub(super) fn fill(self, state: &mut [u64]) {
        self.write(state, if self.is_double { u128::MAX } else { self.mask.into() });
    }

    #[inline(always)]
    pub(super) fn clear(self, state: &mut [u64]) {
        state[self.word] &= !(self.mask << self.shift);
        if self.is_double {
            state[self.word + 1] = 0;
        }
    }
}

/// So many bits, from after the variable at `start` until the one at `end`.
#[derive(Clone, Copy)]
pub(super) struct Lifetime {
    pub(super) start: u32,
    pub(super) end: u32,
    pub(super) width: u32,
}

/// A slot for each lifetime, by first fit, and how many words a state has.
pub(super) fn allocate(lifetimes: &[Lifetime]) -> Result<(Vec<Slot>, usize), Refusal> {
    let stored =
        lifetimes.iter().enumerate().filter(|(_, life)| life.start < life.end && life.width > 0);
    let mut events: Vec<_> =
        stored.flat_map(|(at, life)| [(life.end, false, at), (life.start, true, at)]).collect();
    events.sort_unstable();
    let (mut used, mut words) = ([0_u64; SIZES[SIZES.len() - 1]], 1);
    let mut slots = vec![Slot::default(); lifetimes.len()];
    for (_, starts, at) in events {
        if !starts {
            slots[at].clear(&mut used);
            continue;
        }
        let width = lifetimes[at].width;
        let (is_double, mask) = (width > 64, u64::MAX >> (64 - width.min(64)));
        let open = (0..used.len() - usize::from(is_double))
            .filter(|&word| used[word].count_zeros() >= width.min(64));
        let mut places = open.flat_map(|word| {
            (0..=64 - width.min(64)).map(move |shift| Slot { word, shift, mask, is_double })
        });
        let slot =
            places.find(|slot| slot.read(&used) == 0).ok_or("its states would be too long")?;
        slot.fill(&mut used);
        (slots[at], words) = (slot, words.max(slot.word + 1 + usize::from(is_double)));
    }
    Ok((slots, SIZES[SIZES.partition_point(|&size| size < words)]))
}
