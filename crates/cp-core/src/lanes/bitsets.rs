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
            let set = &sets[usize::from(set)].0;
            self.0 = std::array::from_fn(|word| self.0[word] & !set[word]);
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
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;

        #[target_feature(enable = "avx512f,avx512vpopcntdq")]
        fn avx512(alive: &Tile, sets: &[Tile], rows: &[u16], width: usize) -> u64 {
            plain(alive, sets, rows, width)
        }

        #[target_feature(enable = "avx2,popcnt")]
        fn avx2(alive: &Tile, sets: &[Tile], rows: &[u16], width: usize) -> u64 {
            plain(alive, sets, rows, width)
        }

        if simd == Simd::Avx512 && has!("avx512f") && has!("avx512vpopcntdq") {
            // SAFETY: the processor has the features that the function enables.
            return unsafe { avx512(alive, sets, rows, width) };
        }
        if simd != Simd::Portable && has!("avx2") && has!("popcnt") {
            // SAFETY: as above.
            return unsafe { avx2(alive, sets, rows, width) };
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = simd;
    plain(alive, sets, rows, width)
}

#[inline(always)]
fn plain(alive: &Tile, sets: &[Tile], rows: &[u16], width: usize) -> u64 {
    // A sum for each word keeps the whole loop in vector registers.
    let mut sums = [0; 16];
    for row in rows.chunks_exact(width) {
        let left = alive.without(sets, row).0;
        sums = std::array::from_fn(|word| sums[word] + u64::from(left[word].count_ones()));
    }
    sums.iter().sum()
}
