//! The join's inner loop: OR a few bit sets together and count what they leave.

use crate::Simd;

/// One bit for each of 1,024 rows. A few hundred of these stay in the first-level cache.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Tile(pub(crate) [u64; 16]);

impl Tile {
    pub(crate) const BITS: usize = 1024;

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

/// The sum, over each run of `width` numbers in `rows`, of the bits of `alive` that are in none
/// of the `sets` with those numbers.
#[allow(unsafe_code)]
pub(crate) fn count_left(
    simd: Simd,
    alive: &Tile,
    sets: &[Tile],
    rows: &[u16],
    width: usize,
) -> u64 {
    match simd {
        // SAFETY: the processor has the features that the function enables.
        #[cfg(target_arch = "x86_64")]
        Simd::Avx2 | Simd::Avx512 if Simd::Avx2.is_available() => unsafe {
            avx2::count_left(alive, sets, rows, width)
        },
        _ => rows.chunks_exact(width).map(|row| alive.without(sets, row).count()).sum(),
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

    #[target_feature(enable = "avx2")]
    pub(super) fn count_left(alive: &Tile, sets: &[Tile], rows: &[u16], width: usize) -> u64 {
        let (nibble, zero) = (_mm256_set1_epi8(0x0f), _mm256_setzero_si256());
        let ones_in_nibble = _mm256_broadcastsi128_si256(_mm_setr_epi8(
            0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4,
        ));
        let mut sums = zero;
        for row in rows.chunks_exact(width) {
            let mut left = *vectors(alive);
            for &set in row {
                let set = vectors(&sets[usize::from(set)]);
                for at in 0..left.len() {
                    left[at] = _mm256_andnot_si256(set[at], left[at]);
                }
            }
            let mut bytes = zero;
            for vector in left {
                for half in [vector, _mm256_srli_epi16::<4>(vector)] {
                    let ones = _mm256_shuffle_epi8(ones_in_nibble, _mm256_and_si256(half, nibble));
                    bytes = _mm256_add_epi8(bytes, ones);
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
        let (alive, mut rows) = (Tile([u64::MAX; 16]), vec![9; 3]);
        rows.extend((0..60).map(|_| rng.u16(..10)));
        let is_left = |row: &[u16], bit: usize| {
            row.iter().all(|&set| sets[usize::from(set)].0[bit / 64] >> (bit % 64) & 1 == 0)
        };
        let expected: usize = rows
            .chunks(3)
            .map(|row| (0..Tile::BITS).filter(|&bit| is_left(row, bit)).count())
            .sum();
        for simd in [Simd::Portable, Simd::Avx2, Simd::Avx512] {
            assert_eq!(count_left(simd, &alive, &sets, &rows, 3), expected as u64);
        }
    }
}
