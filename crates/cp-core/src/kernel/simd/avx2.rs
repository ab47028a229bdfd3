//! 32 nodes to a vector. A byte shuffle reaches only 16 bytes, so tables and packing go by 16s.

use super::isa::{BLOCK, Bytes, Isa, POSITIONS, SHUFFLE_ENTRIES, vectorwise};
use super::step::{Outcome, Step};
use std::arch::x86_64::*;

#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt");
        found.then_some(Self(()))
    }

    pub(super) fn run(self, step: &Step) -> Outcome {
        #[target_feature(enable = "avx2,popcnt")]
        fn compiled(isa: Avx2, step: &Step) -> Outcome {
            step.run(isa)
        }
        // SAFETY: `self` proves that the processor has these features.
        unsafe { compiled(self, step) }
    }
}

const NIBBLE_ONES: [u8; SHUFFLE_ENTRIES] = {
    let mut table = [0; SHUFFLE_ENTRIES];
    let mut nibble = 0;
    while nibble < 16 {
        table[nibble] = nibble.count_ones() as u8;
        nibble += 1;
    }
    table
};

pub(super) struct Selection {
    /// For each half of each vector, the shuffle that puts its selected lanes in their places.
    shuffles: [[__m256i; 2]; 4],
    /// For each vector, how many lanes are selected before it.
    offsets: [usize; 4],
}

impl Isa for Avx2 {
    type Block = [__m256i; 4];
    type Selection = Selection;

    vectorwise! {
        and = _mm256_and_si256,
        or = _mm256_or_si256,
        xor = _mm256_xor_si256,
        add = _mm256_add_epi8,
        monus = _mm256_subs_epu8,
        min = _mm256_min_epu8,
    }

    #[inline(always)]
    fn load(self, from: &Bytes<BLOCK>) -> Self::Block {
        let from = from.as_ptr().cast::<__m256i>();
        // SAFETY: the row is as long as a block, and any bytes are a vector.
        unsafe {
            [
                from.read_unaligned(),
                from.add(1).read_unaligned(),
                from.add(2).read_unaligned(),
                from.add(3).read_unaligned(),
            ]
        }
    }

    #[inline(always)]
    fn store(self, to: &Bytes<BLOCK>, block: Self::Block) {
        for (at, &vector) in block.iter().enumerate() {
            // SAFETY: the row is as long as a block, and cells may be written while shared.
            unsafe { to.as_ptr().cast::<__m256i>().cast_mut().add(at).write_unaligned(vector) }
        }
    }

    #[inline(always)]
    fn splat(self, byte: u8) -> Self::Block {
        // SAFETY: `self` proves that the processor has the instruction.
        [unsafe { _mm256_set1_epi8(byte as i8) }; 4]
    }

    #[inline(always)]
    fn where_zero(self, mut a: Self::Block) -> Self::Block {
        for vector in &mut a {
            // SAFETY: `self` proves that the processor has the instructions.
            *vector = unsafe { _mm256_cmpeq_epi8(*vector, _mm256_setzero_si256()) };
        }
        a
    }

    #[inline(always)]
    fn count_ones(self, a: Self::Block) -> Self::Block {
        let mut high = a;
        for vector in &mut high {
            // SAFETY: `self` proves that the processor has the instruction.
            *vector = unsafe { _mm256_srli_epi16(*vector, 4) };
        }
        self.add(
            self.lookup(&NIBBLE_ONES, 16, self.and(a, self.splat(15))),
            self.lookup(&NIBBLE_ONES, 16, self.and(high, self.splat(15))),
        )
    }

    #[inline(always)]
    fn lookup(
        self,
        table: &[u8; SHUFFLE_ENTRIES],
        len: usize,
        mut index: Self::Block,
    ) -> Self::Block {
        let parts = table.as_chunks::<16>().0;
        // SAFETY: `self` proves that the processor has the instructions, and a part is 16 bytes.
        unsafe {
            let first = _mm256_broadcastsi128_si256(_mm_loadu_si128(parts[0].as_ptr().cast()));
            let mut found = index;
            for vector in &mut found {
                *vector = _mm256_shuffle_epi8(first, *vector);
            }
            let mut reached = 16;
            while reached < len {
                let part = _mm_loadu_si128(parts[reached / 16].as_ptr().cast());
                let part = _mm256_broadcastsi128_si256(part);
                index = self.add(index, self.splat(16_u8.wrapping_neg()));
                for at in 0..found.len() {
                    // An index that has turned negative was found in an earlier part.
                    let here = _mm256_shuffle_epi8(part, index[at]);
                    found[at] = _mm256_blendv_epi8(here, found[at], index[at]);
                }
                reached += 16;
            }
            found
        }
    }

    #[inline(always)]
    fn nonzero(self, a: Self::Block) -> u128 {
        let mut zeros = 0;
        for (at, &vector) in self.where_zero(a).iter().enumerate() {
            // SAFETY: `self` proves that the processor has the instruction.
            zeros |= u128::from(unsafe { _mm256_movemask_epi8(vector) } as u32) << (32 * at);
        }
        !zeros
    }

    #[inline(always)]
    fn sum(self, a: Self::Block) -> u64 {
        // SAFETY: `self` proves that the processor has the instructions; a vector is four words.
        unsafe {
            let mut sums = _mm256_setzero_si256();
            for &vector in &a {
                sums = _mm256_add_epi64(sums, _mm256_sad_epu8(vector, _mm256_setzero_si256()));
            }
            std::mem::transmute::<__m256i, [u64; 4]>(sums).iter().sum()
        }
    }

    #[inline(always)]
    fn select(self, lanes: u128) -> Selection {
        let mut positions = [0_u8; BLOCK];
        let mut offsets = [0; 4];
        for vector in 0..4 {
            let mut filled = 0;
            for quarter in 0..4 {
                let byte = (lanes >> (32 * vector + 8 * quarter)) as u8;
                let found = POSITIONS[usize::from(byte)] | (quarter as u64 * 0x0808_0808_0808_0808);
                positions[32 * vector + filled..][..8].copy_from_slice(&found.to_le_bytes());
                filled += byte.count_ones() as usize;
            }
            if vector < 3 {
                offsets[vector + 1] = offsets[vector] + filled;
            }
        }
        // SAFETY: any bytes are a vector.
        let positions = unsafe { std::mem::transmute::<[u8; BLOCK], Self::Block>(positions) };
        // A shuffle writes zero where the top bit is set: here, for a lane of the other half.
        let low = self.add(positions, self.splat(128 - 16));
        let high = self.add(positions, self.splat(16_u8.wrapping_neg()));
        let shuffles = [[low[0], high[0]], [low[1], high[1]], [low[2], high[2]], [low[3], high[3]]];
        Selection { shuffles, offsets }
    }

    #[inline(always)]
    fn pack(self, selection: &Selection, from: &Bytes<BLOCK>, to: &Bytes<BLOCK>) {
        let (from, to) = (from.as_ptr().cast::<__m128i>(), to.as_ptr().cast::<u8>().cast_mut());
        for at in 0..4 {
            // SAFETY: `self` proves that the processor has the instructions, and cells may be
            // written while shared. No offset exceeds the position of its own vector, so each
            // store ends within the block, and before any byte that is still to be read.
            unsafe {
                let low = _mm256_broadcastsi128_si256(from.add(2 * at).read_unaligned());
                let high = _mm256_broadcastsi128_si256(from.add(2 * at + 1).read_unaligned());
                let packed = _mm256_or_si256(
                    _mm256_shuffle_epi8(low, selection.shuffles[at][0]),
                    _mm256_shuffle_epi8(high, selection.shuffles[at][1]),
                );
                to.add(selection.offsets[at]).cast::<__m256i>().write_unaligned(packed);
            }
        }
    }
}
