//! The join's inner loop: OR a few bit sets together and count what they leave.

use crate::Simd;

/// One bit for each of 1,024 rows. A few hundred of these stay in the first-level cache.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Tile(pub(crate) [u64; 16]);

impl Tile {
    pub(crate) const BITS: usize = 1024;

    /// The first `len` bits, or all.
    pub(crate) fn first(len: usize) -> Self {
        let word =
            |at: usize| u64::MAX.unbounded_shr(64 - len.saturating_sub(64 * at).min(64) as u32);
        Self(std::array::from_fn(word))
    }

    pub(crate) fn insert(&mut self, bit: usize) {
        self.0[bit / 64] |= 1 << (bit % 64);
    }

    /// The bits that are in none of the chosen `sets`.
    #[inline(always)]
    pub(crate) fn without(mut self, sets: &[Tile], chosen: &[u16]) -> Self {
        for &set in chosen {
            for (word, taken) in self.0.iter_mut().zip(&sets[usize::from(set)].0) {
                *word &= !taken;
            }
        }
        self
    }

    #[inline(always)]
    pub(crate) fn count(&self) -> u64 {
        self.0.iter().map(|word| u64::from(word.count_ones())).sum()
    }
}

impl std::ops::BitOr for Tile {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

/// The sum, over `rows`, of the bits of `alive` that are in none of the `sets` that the row names.
#[allow(unsafe_code)]
pub(crate) fn count_left<'r>(
    simd: Simd,
    alive: &Tile,
    sets: &[Tile],
    rows: impl Iterator<Item = &'r [u16]>,
) -> u64 {
    match simd {
        // SAFETY: the processor has the features that the function enables.
        #[cfg(target_arch = "x86_64")]
        Simd::Avx2 | Simd::Avx512 if Simd::Avx2.is_available() => unsafe {
            match alive.0.iter().rposition(|&word| word != 0).unwrap_or(0) / 4 {
                0 => avx2::count_left::<1>(alive, sets, rows),
                1 => avx2::count_left::<2>(alive, sets, rows),
                2 => avx2::count_left::<3>(alive, sets, rows),
                _ => avx2::count_left::<4>(alive, sets, rows),
            }
        },
        _ => rows.map(|row| alive.without(sets, row).count()).sum(),
    }
}

/// Loads bound the loop, so wider vectors would gain little.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2 {
    use super::Tile;
    use std::arch::x86_64::*;

    #[inline(always)]
    fn vectors(tile: &Tile) -> &[__m256i; 4] {
        // SAFETY: a tile has the size and at least the alignment of four vectors, and any bits
        // are a valid vector.
        unsafe { &*std::ptr::from_ref(tile).cast() }
    }

    /// Only the first `USED` vectors of `alive` have any bits.
    #[target_feature(enable = "avx2")]
    pub(super) fn count_left<'r, const USED: usize>(
        alive: &Tile,
        sets: &[Tile],
        rows: impl Iterator<Item = &'r [u16]>,
    ) -> u64 {
        let (nibble, zero) = (_mm256_set1_epi8(0x0f), _mm256_setzero_si256());
        let zeros_in_nibble = _mm256_broadcastsi128_si256(_mm_setr_epi8(
            4, 3, 3, 2, 3, 2, 2, 1, 3, 2, 2, 1, 2, 1, 1, 0,
        ));
        let (dead, mut sums) = (*vectors(&Tile(alive.0.map(|word| !word))), zero);
        for row in rows {
            let mut taken = dead;
            for &set in row {
                let set = vectors(&sets[usize::from(set)]);
                for at in 0..USED {
                    taken[at] = _mm256_or_si256(taken[at], set[at]);
                }
            }
            let mut bytes = zero;
            for &vector in &taken[..USED] {
                for half in [vector, _mm256_srli_epi16::<4>(vector)] {
                    let left = _mm256_shuffle_epi8(zeros_in_nibble, _mm256_and_si256(half, nibble));
                    bytes = _mm256_add_epi8(bytes, left);
                }
            }
            sums = _mm256_add_epi64(sums, _mm256_sad_epu8(bytes, zero));
        }
        let halves =
            _mm_add_epi64(_mm256_castsi256_si128(sums), _mm256_extracti128_si256::<1>(sums));
        (_mm_extract_epi64::<0>(halves) + _mm_extract_epi64::<1>(halves)) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_counts_the_bits_that_are_left() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut sets: Vec<_> =
            (0..9).map(|_| Tile([0; 16].map(|_| rng.u64(..) & rng.u64(..)))).collect();
        sets.push(Tile::default());
        let mut rows = vec![9; 3];
        rows.extend((0..60).map(|_| rng.u16(..10)));
        let is_left = |row: &[u16], bit: usize| {
            row.iter().all(|&set| sets[usize::from(set)].0[bit / 64] >> (bit % 64) & 1 == 0)
        };
        for len in [0, 1, 256, 257, 700, Tile::BITS] {
            let left = |row| (0..len).filter(|&bit| is_left(row, bit)).count() as u64;
            let expected: u64 = rows.chunks(3).map(left).sum();
            for simd in [Simd::Portable, Simd::Avx2, Simd::Avx512] {
                assert_eq!(count_left(simd, &Tile::first(len), &sets, rows.chunks(3)), expected);
            }
        }
    }
}
