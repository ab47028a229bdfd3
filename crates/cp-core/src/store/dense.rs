//! The holes of domains that take a few words of bits.
//!
//! As in `sparse`, bounds are kept elsewhere, so bits outside them mean nothing.

/// The most integers that such a domain spans.
pub(super) const MOST_SPAN: u64 = 1 << 10;

/// Every domain's bits, end to end. A place is the position of a bit among them all.
#[derive(Debug, Clone, Default)]
pub(super) struct DenseDomains {
    words: Vec<u64>,
    trail: Vec<(usize, u64)>,
}

/// The words that the places `lo..=hi` touch, each with the bits of those places.
#[inline(always)]
fn masks(lo: usize, hi: usize) -> impl Iterator<Item = (usize, u64)> {
    (lo / 64..hi / 64 + 1).map(move |word| {
        let from = if word == lo / 64 { u64::MAX << (lo % 64) } else { u64::MAX };
        (word, if word == hi / 64 { from & u64::MAX >> (63 - hi % 64) } else { from })
    })
}

impl DenseDomains {
    /// Adds a domain, and returns the word where its least value is the first bit.
    pub(super) fn add(&mut self, ranges: &[(i64, i64)]) -> u32 {
        let (first, base) = (self.words.len(), ranges[0].0);
        let place = |value: i64| first * 64 + (value - base) as usize;
        // A clear bit after the greatest value ends its run.
        self.words.resize((place(ranges[ranges.len() - 1].1) + 1) / 64 + 1, 0);
        for &(lo, hi) in ranges {
            masks(place(lo), place(hi)).for_each(|(word, mask)| self.words[word] |= mask);
        }
        first as u32
    }

    #[inline(always)]
    pub(super) fn contains(&self, place: usize) -> bool {
        self.words[place / 64] >> (place % 64) & 1 == 1
    }

    /// How far up the next set bit lies or, if `flip` is all ones, the next clear one.
    #[inline]
    pub(super) fn distance_up(&self, place: usize, flip: u64) -> i64 {
        let mut word = place / 64;
        let mut bits = (self.words[word] ^ flip) & u64::MAX << (place % 64);
        while bits == 0 {
            word += 1;
            bits = self.words[word] ^ flip;
        }
        (word * 64 + bits.trailing_zeros() as usize - place) as i64
    }

    /// How far down the next set bit lies.
    #[inline]
    pub(super) fn distance_down(&self, place: usize) -> i64 {
        let mut word = place / 64;
        let mut bits = self.words[word] & u64::MAX >> (63 - place % 64);
        while bits == 0 {
            word -= 1;
            bits = self.words[word];
        }
        (place - word * 64 - bits.ilog2() as usize) as i64
    }

    /// How many of the places `lo..=hi` are clear.
    #[inline]
    pub(super) fn missing(&self, lo: usize, hi: usize) -> u64 {
        masks(lo, hi).map(|(word, mask)| u64::from((mask & !self.words[word]).count_ones())).sum()
    }

    /// Clears the places `lo..=hi`, and says how many were set.
    #[inline]
    pub(super) fn remove(&mut self, lo: usize, hi: usize) -> u64 {
        let mut removed = 0;
        for (word, mask) in masks(lo, hi) {
            let old = self.words[word];
            if old & mask != 0 {
                self.trail.push((word, old));
                self.words[word] = old & !mask;
                removed += u64::from((old & mask).count_ones());
            }
        }
        removed
    }

    #[inline]
    pub(super) fn mark(&self) -> usize {
        self.trail.len()
    }

    #[inline]
    pub(super) fn undo_to(&mut self, mark: usize) {
        self.trail[mark..].iter().rev().for_each(|&(word, old)| self.words[word] = old);
        self.trail.truncate(mark);
    }
}
