//! The join's inner loop: OR a few bit sets together and count what they leave.

use crate::Simd;

/// One bit for each of 512 rows. A few hundred of these stay in the first-level cache.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Tile(pub(crate) [u64; 8]);

impl Tile {
    pub(crate) const BITS: usize = 512;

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
    pub(crate) fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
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
                _ => avx2::count_left::<2>(alive, sets, rows),
            }
        },
        _ => rows.map(|row| alive.without(sets, row).count()).sum(),
    }
}

/// The sum, over `rows`, of the bits in the union of `tables[place][row[place]]` for all places.
/// A row is `width` words. There is some table, and only the first `len` bits of a tile are in use.
#[allow(unsafe_code)]
pub(crate) fn count_taken(
    simd: Simd,
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))] len: usize,
    tables: &[[Tile; 256]],
    rows: &[[u8; 8]],
    width: usize,
) -> u64 {
    let (rest, total) = match simd {
        // SAFETY: the processor has the features that the function enables.
        #[cfg(target_arch = "x86_64")]
        Simd::Avx512 if width == 1 && avx512::is_available() => unsafe {
            return avx512::count_taken(tables, rows);
        },
        // SAFETY: the processor has the features that the function enables.
        #[cfg(target_arch = "x86_64")]
        Simd::Avx2 | Simd::Avx512 if Simd::Avx2.is_available() => unsafe {
            if len <= Tile::BITS / 2 {
                avx2::count_taken::<1>(tables, rows, width)
            } else {
                avx2::count_taken::<2>(tables, rows, width)
            }
        },
        _ => (rows, 0),
    };
    let taken = |row: &[[u8; 8]]| {
        let sets = tables.iter().zip(row.as_flattened());
        sets.fold(Tile::default(), |all, (table, &cell)| all | table[usize::from(cell)]).count()
    };
    total + rest.chunks_exact(width).map(taken).sum::<u64>()
}

/// The bits of each tile.
#[allow(unsafe_code)]
pub(crate) fn count_each(simd: Simd, tiles: &[Tile; 256]) -> [u64; 256] {
    match simd {
        // SAFETY: the processor has the features that the function enables.
        #[cfg(target_arch = "x86_64")]
        Simd::Avx2 | Simd::Avx512 if Simd::Avx2.is_available() => unsafe {
            avx2::count_each(tiles)
        },
        _ => tiles.each_ref().map(Tile::count),
    }
}

/// A tile is one vector, whose bits one instruction counts.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx512 {
    use super::Tile;
    use std::arch::x86_64::*;

    pub(super) fn is_available() -> bool {
        is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vpopcntdq")
    }

    #[inline(always)]
    fn vector(tile: &Tile) -> __m512i {
        // SAFETY: a tile has the size of a vector, and any bits are a valid vector.
        unsafe { std::mem::transmute(tile.0) }
    }

    /// For rows of one word.
    #[target_feature(enable = "avx512f,avx512vpopcntdq")]
    pub(super) fn count_taken(tables: &[[Tile; 256]], rows: &[[u8; 8]]) -> u64 {
        // With their number known, the compiler unrolls the loop over the places.
        match tables.len() {
            1 => count_rows::<1>(tables, rows),
            2 => count_rows::<2>(tables, rows),
            3 => count_rows::<3>(tables, rows),
            4 => count_rows::<4>(tables, rows),
            5 => count_rows::<5>(tables, rows),
            6 => count_rows::<6>(tables, rows),
            7 => count_rows::<7>(tables, rows),
            _ => count_rows::<8>(tables, rows),
        }
    }

    #[inline(never)]
    #[target_feature(enable = "avx512f,avx512vpopcntdq")]
    fn count_rows<const PLACES: usize>(tables: &[[Tile; 256]], rows: &[[u8; 8]]) -> u64 {
        let (tables, mut sums) = (&tables[..PLACES], _mm512_setzero_si512());
        for row in rows {
            let mut taken = _mm512_setzero_si512();
            for (table, &cell) in tables.iter().zip(row) {
                taken = _mm512_or_si512(taken, vector(&table[usize::from(cell)]));
            }
            sums = _mm512_add_epi64(sums, _mm512_popcnt_epi64(taken));
        }
        _mm512_reduce_add_epi64(sums) as u64
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2 {
    use super::Tile;
    use std::arch::x86_64::*;

    #[inline(always)]
    fn vectors(tile: &Tile) -> &[__m256i; 2] {
        // SAFETY: a tile has the size and at least the alignment of two vectors, and any bits
        // are a valid vector.
        unsafe { &*std::ptr::from_ref(tile).cast() }
    }

    /// The bits of each byte.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn ones_by_byte(vector: __m256i) -> __m256i {
        let by_nibble = _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
        let (by_nibble, nibble) = (_mm256_broadcastsi128_si256(by_nibble), _mm256_set1_epi8(0x0f));
        let low = _mm256_shuffle_epi8(by_nibble, _mm256_and_si256(vector, nibble));
        let high = _mm256_and_si256(_mm256_srli_epi16::<4>(vector), nibble);
        _mm256_add_epi8(low, _mm256_shuffle_epi8(by_nibble, high))
    }

    /// Adds the bytes of `bytes` to the four words of `sums`.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn add_bytes(sums: __m256i, bytes: __m256i) -> __m256i {
        _mm256_add_epi64(sums, _mm256_sad_epu8(bytes, _mm256_setzero_si256()))
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn total(sums: __m256i) -> u64 {
        let halves =
            _mm_add_epi64(_mm256_castsi256_si128(sums), _mm256_extracti128_si256::<1>(sums));
        (_mm_extract_epi64::<0>(halves) + _mm_extract_epi64::<1>(halves)) as u64
    }

    /// A carry-save adder: adds `a` and `b` to `sum` bit by bit, and gives the carries.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn carry(sum: &mut __m256i, a: __m256i, b: __m256i) -> __m256i {
        let odd = _mm256_xor_si256(a, b);
        let carries = _mm256_or_si256(_mm256_and_si256(a, b), _mm256_and_si256(odd, *sum));
        *sum = _mm256_xor_si256(odd, *sum);
        carries
    }

    /// Only the first `USED` vectors of `alive` have any bits.
    #[target_feature(enable = "avx2")]
    pub(super) fn count_left<'r, const USED: usize>(
        alive: &Tile,
        sets: &[Tile],
        rows: impl Iterator<Item = &'r [u16]>,
    ) -> u64 {
        let mut sums = _mm256_setzero_si256();
        for row in rows {
            let mut left = *vectors(alive);
            for &set in row {
                let set = vectors(&sets[usize::from(set)]);
                for at in 0..USED {
                    left[at] = _mm256_andnot_si256(set[at], left[at]);
                }
            }
            let mut bytes = ones_by_byte(left[0]);
            for &vector in &left[1..USED] {
                bytes = _mm256_add_epi8(bytes, ones_by_byte(vector));
            }
            sums = add_bytes(sums, bytes);
        }
        total(sums)
    }

    #[target_feature(enable = "avx2,popcnt")]
    pub(super) fn count_each(tiles: &[Tile; 256]) -> [u64; 256] {
        let mut counts = [0; 256];
        for (count, tile) in counts.iter_mut().zip(tiles) {
            *count = tile.count();
        }
        counts
    }

    /// Counts eight vectors at a time, as Harley and Seal do, and also gives the rows left over.
    #[target_feature(enable = "avx2")]
    pub(super) fn count_taken<'r, const USED: usize>(
        tables: &[[Tile; 256]],
        rows: &'r [[u8; 8]],
        width: usize,
    ) -> (&'r [[u8; 8]], u64) {
        // Knowing that a row is one word saves every check of an index.
        if width == 1 && tables.len() <= 8 {
            count_groups::<USED, true>(tables, rows, 1)
        } else {
            count_groups::<USED, false>(tables, rows, width)
        }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn count_groups<'r, const USED: usize, const IS_NARROW: bool>(
        tables: &[[Tile; 256]],
        rows: &'r [[u8; 8]],
        width: usize,
    ) -> (&'r [[u8; 8]], u64) {
        let width = if IS_NARROW { 1 } else { width };
        let [mut ones, mut twos, mut fours, mut eights] = [_mm256_setzero_si256(); 4];
        let groups = rows.chunks_exact(8 / USED * width);
        let rest = groups.remainder();
        for group in groups {
            let set = |place: usize, at: usize| {
                let row = group[at / USED * width..][..width].as_flattened();
                let cell = row[if IS_NARROW { place % 8 } else { place }];
                vectors(&tables[place][usize::from(cell)])[at % USED]
            };
            let mut taken = [ones; 8];
            for (at, taken) in taken.iter_mut().enumerate() {
                *taken = set(0, at);
            }
            for place in 1..tables.len() {
                for (at, taken) in taken.iter_mut().enumerate() {
                    *taken = _mm256_or_si256(*taken, set(place, at));
                }
            }
            let [a, b, c, d, e, f, g, h] = taken;
            let (ab, cd) = (carry(&mut ones, a, b), carry(&mut ones, c, d));
            let first = carry(&mut twos, ab, cd);
            let (ef, gh) = (carry(&mut ones, e, f), carry(&mut ones, g, h));
            let second = carry(&mut twos, ef, gh);
            eights = add_bytes(eights, ones_by_byte(carry(&mut fours, first, second)));
        }
        let bits = |vector| total(add_bytes(_mm256_setzero_si256(), ones_by_byte(vector)));
        (rest, 8 * total(eights) + 4 * bits(fours) + 2 * bits(twos) + bits(ones))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_counts_the_bits_that_are_left() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut sets: Vec<_> =
            (0..9).map(|_| Tile([0; 8].map(|_| rng.u64(..) & rng.u64(..)))).collect();
        sets.push(Tile::default());
        let mut rows = vec![9; 3];
        rows.extend((0..60).map(|_| rng.u16(..10)));
        let is_left = |row: &[u16], bit: usize| {
            row.iter().all(|&set| sets[usize::from(set)].0[bit / 64] >> (bit % 64) & 1 == 0)
        };
        for len in [0, 1, 256, 257, 400, Tile::BITS] {
            let left = |row| (0..len).filter(|&bit| is_left(row, bit)).count() as u64;
            let expected: u64 = rows.chunks(3).map(left).sum();
            for simd in [Simd::Portable, Simd::Avx2, Simd::Avx512] {
                assert_eq!(count_left(simd, &Tile::first(len), &sets, rows.chunks(3)), expected);
            }
        }
    }

    #[test]
    fn every_level_counts_the_bits_that_cells_take() {
        let mut rng = fastrand::Rng::with_seed(2);
        for (len, places, width) in [(1, 1, 1), (256, 8, 1), (257, 3, 1), (90, 2, 2), (512, 11, 2)]
        {
            let bits = Tile::first(len).0;
            let mut tile = |_| Tile(bits.map(|word| word & rng.u64(..) & rng.u64(..)));
            let tables: Vec<[Tile; 256]> =
                (0..places).map(|_| std::array::from_fn(&mut tile)).collect();
            let rows: Vec<_> = (0..75 * width).map(|_| rng.u64(..).to_le_bytes()).collect();
            let has = |tile: &Tile, bit: usize| tile.0[bit / 64] >> (bit % 64) & 1 == 1;
            let taken = |row: &[[u8; 8]]| {
                let sets = || tables.iter().zip(row.as_flattened());
                let is_taken =
                    |&bit: &usize| sets().any(|(all, &at)| has(&all[usize::from(at)], bit));
                (0..len).filter(is_taken).count() as u64
            };
            let expected: u64 = rows.chunks(width).map(taken).sum();
            let each = tables[0].map(|tile| (0..len).filter(|&bit| has(&tile, bit)).count() as u64);
            for simd in [Simd::Portable, Simd::Avx2, Simd::Avx512] {
                assert_eq!(count_taken(simd, len, &tables, &rows, width), expected);
                assert_eq!(count_each(simd, &tables[0]), each);
            }
        }
    }
}
