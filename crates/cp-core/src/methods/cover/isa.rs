//! What the search needs from an instruction set. Both sets give the same results, bit for bit.

use crate::Simd;

pub(super) const LANES: usize = 32;
/// The count of an item that needs no more options. Other counts stop there too.
pub(super) const CLOSED: u8 = u8::MAX;

/// How near to failing an item is, by its count. Tuned on random boards.
const PRESSURE: [u8; 16] = [255, 32, 12, 6, 3, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0];

/// A byte for each of [`LANES`] items.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Vector(pub(super) [u8; LANES]);

/// Holding a value proves that the processor has the instructions.
pub(super) trait Isa: Copy {
    fn without(self, a: Vector, b: Vector) -> Vector;
    /// The set bits of each byte.
    fn count(self, a: Vector) -> Vector;
    /// The set bits of each byte but the lowest, or [`CLOSED`] where that one is clear.
    fn count_open(self, a: Vector) -> Vector;
    /// Saturates.
    fn add(self, a: Vector, b: Vector) -> Vector;
    fn min(self, a: Vector, b: Vector) -> Vector;
    fn least(self, a: Vector) -> u8;
    /// A bit for each lane that holds `byte`.
    fn find(self, a: Vector, byte: u8) -> u32;
    /// The [`PRESSURE`] of each count.
    fn pressure(self, counts: Vector) -> Vector;
    fn sum(self, a: Vector) -> u32;
}

/// Work that is compiled once for each instruction set.
pub(super) trait Vectorised {
    type Output;

    /// It must be `#[inline(always)]`, as must all that it hands `isa` to.
    fn run(self, isa: impl Isa) -> Self::Output;
}

/// A state is a few vectors long, so wider ones than AVX2's would gain little.
pub(super) fn dispatch<W: Vectorised>(simd: Simd, work: W) -> W::Output {
    match simd {
        #[cfg(target_arch = "x86_64")]
        Simd::Avx2 | Simd::Avx512 => match avx2::Avx2::detect() {
            Some(isa) => isa.run(work),
            None => work.run(Portable),
        },
        _ => work.run(Portable),
    }
}

/// Plain loops, which the compiler turns into whatever vectors every processor of the target has.
#[derive(Clone, Copy)]
struct Portable;

#[inline(always)]
fn lanewise(mut a: Vector, b: Vector, operation: impl Fn(u8, u8) -> u8) -> Vector {
    for lane in 0..LANES {
        a.0[lane] = operation(a.0[lane], b.0[lane]);
    }
    a
}

impl Isa for Portable {
    #[inline(always)]
    fn without(self, a: Vector, b: Vector) -> Vector {
        lanewise(a, b, |a, b| a & !b)
    }

    #[inline(always)]
    fn count(self, a: Vector) -> Vector {
        lanewise(a, a, |a, _| a.count_ones() as u8)
    }

    #[inline(always)]
    fn count_open(self, a: Vector) -> Vector {
        lanewise(a, a, |a, _| (a & !1).count_ones() as u8 | (a & 1).wrapping_sub(1))
    }

    #[inline(always)]
    fn add(self, a: Vector, b: Vector) -> Vector {
        lanewise(a, b, u8::saturating_add)
    }

    #[inline(always)]
    fn min(self, a: Vector, b: Vector) -> Vector {
        lanewise(a, b, u8::min)
    }

    #[inline(always)]
    fn least(self, a: Vector) -> u8 {
        a.0.into_iter().fold(CLOSED, u8::min)
    }

    #[inline(always)]
    fn find(self, a: Vector, byte: u8) -> u32 {
        let found = lanewise(a, a, |a, _| u8::from(a == byte));
        // The product gathers the lowest bit of each byte in its highest byte.
        let bits =
            |word| (u64::from_le_bytes(word).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32;
        found.0.as_chunks().0.iter().rev().fold(0, |all, &word| all << 8 | bits(word))
    }

    #[inline(always)]
    fn pressure(self, counts: Vector) -> Vector {
        // Comparisons become vector code, and a table would not.
        let of = |count, _| {
            (0..7).fold(0, |of, at| of | (u8::from(count == at) * PRESSURE[at as usize]))
        };
        lanewise(counts, counts, of)
    }

    #[inline(always)]
    fn sum(self, a: Vector) -> u32 {
        a.0.into_iter().map(u32::from).sum()
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2 {
    use super::{CLOSED, Isa, PRESSURE, Vector, Vectorised};
    use std::arch::x86_64::*;
    use std::mem::transmute;

    const ONES: [u8; 16] = [0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4];
    const OPEN_ONES: [u8; 16] =
        [CLOSED, 0, CLOSED, 1, CLOSED, 1, CLOSED, 2, CLOSED, 1, CLOSED, 2, CLOSED, 2, CLOSED, 3];

    #[derive(Clone, Copy)]
    pub(super) struct Avx2(());

    #[inline(always)]
    fn raw(vector: Vector) -> __m256i {
        // SAFETY: the two have one size, and any bits are valid in both.
        unsafe { transmute(vector) }
    }

    #[inline(always)]
    fn bytes(raw: __m256i) -> Vector {
        // SAFETY: as in `raw`.
        unsafe { transmute(raw) }
    }

    impl Avx2 {
        pub(super) fn detect() -> Option<Self> {
            (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1"))
                .then_some(Self(()))
        }

        pub(super) fn run<W: Vectorised>(self, work: W) -> W::Output {
            #[target_feature(enable = "avx2,bmi1")]
            fn compiled<W: Vectorised>(isa: Avx2, work: W) -> W::Output {
                work.run(isa)
            }
            // SAFETY: `self` proves that the processor has these features.
            unsafe { compiled(self, work) }
        }

        /// `table[nibble]` for the low nibble of each byte.
        #[inline(always)]
        fn lookup(self, table: [u8; 16], indexes: __m256i) -> Vector {
            // SAFETY: `self` proves that the processor has the instructions, and any 32 bytes are
            // a vector.
            bytes(unsafe {
                let table = transmute::<[[u8; 16]; 2], __m256i>([table; 2]);
                _mm256_shuffle_epi8(table, _mm256_and_si256(indexes, _mm256_set1_epi8(15)))
            })
        }

        #[inline(always)]
        fn count_by(self, low: [u8; 16], a: Vector) -> Vector {
            // SAFETY: `self` proves that the processor has the instruction.
            let high = unsafe { _mm256_srli_epi16::<4>(raw(a)) };
            self.add(self.lookup(low, raw(a)), self.lookup(ONES, high))
        }
    }

    // SAFETY, of every block here: `self` proves that the processor has the instructions.
    impl Isa for Avx2 {
        #[inline(always)]
        fn without(self, a: Vector, b: Vector) -> Vector {
            bytes(unsafe { _mm256_andnot_si256(raw(b), raw(a)) })
        }

        #[inline(always)]
        fn count(self, a: Vector) -> Vector {
            self.count_by(ONES, a)
        }

        #[inline(always)]
        fn count_open(self, a: Vector) -> Vector {
            self.count_by(OPEN_ONES, a)
        }

        #[inline(always)]
        fn add(self, a: Vector, b: Vector) -> Vector {
            bytes(unsafe { _mm256_adds_epu8(raw(a), raw(b)) })
        }

        #[inline(always)]
        fn min(self, a: Vector, b: Vector) -> Vector {
            bytes(unsafe { _mm256_min_epu8(raw(a), raw(b)) })
        }

        #[inline(always)]
        fn least(self, a: Vector) -> u8 {
            unsafe {
                let high = _mm256_extracti128_si256::<1>(raw(a));
                let half = _mm_min_epu8(_mm256_castsi256_si128(raw(a)), high);
                let words = _mm_min_epu8(half, _mm_srli_epi16::<8>(half));
                _mm_cvtsi128_si32(_mm_minpos_epu16(words)) as u8
            }
        }

        #[inline(always)]
        fn find(self, a: Vector, byte: u8) -> u32 {
            unsafe {
                _mm256_movemask_epi8(_mm256_cmpeq_epi8(raw(a), _mm256_set1_epi8(byte as i8))) as u32
            }
        }

        #[inline(always)]
        fn pressure(self, counts: Vector) -> Vector {
            self.lookup(PRESSURE, raw(self.min(counts, Vector([15; 32]))))
        }

        #[inline(always)]
        fn sum(self, a: Vector) -> u32 {
            unsafe {
                let sums = _mm256_sad_epu8(raw(a), _mm256_setzero_si256());
                let high = _mm256_extracti128_si256::<1>(sums);
                let half = _mm_add_epi64(_mm256_castsi256_si128(sums), high);
                _mm_cvtsi128_si32(_mm_add_epi64(half, _mm_unpackhi_epi64(half, half))) as u32
            }
        }
    }
}
