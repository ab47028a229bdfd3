//! 64 nodes to a vector, with the byte permutes and compression of Ice Lake and Zen 4.

use super::isa::{BLOCK, Bytes, Isa, SHUFFLE_ENTRIES, vectorwise};
use super::step::{Outcome, Step};
use std::arch::x86_64::*;

#[derive(Clone, Copy)]
pub(super) struct Avx512(());

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("avx512bitalg")
            && is_x86_feature_detected!("popcnt");
        found.then_some(Self(()))
    }

    pub(super) fn run(self, step: &Step) -> Outcome {
        #[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512vbmi2,avx512bitalg,popcnt")]
        fn compiled(isa: Avx512, step: &Step) -> Outcome {
            step.run(isa)
        }
        // SAFETY: `self` proves that the processor has these features.
        unsafe { compiled(self, step) }
    }
}

impl Isa for Avx512 {
    type Block = [__m512i; 2];
    type Selection = [u64; 2];

    vectorwise! {
        and = _mm512_and_si512,
        or = _mm512_or_si512,
        xor = _mm512_xor_si512,
        add = _mm512_add_epi8,
        monus = _mm512_subs_epu8,
        min = _mm512_min_epu8,
    }

    #[inline(always)]
    fn load(self, from: &Bytes<BLOCK>) -> Self::Block {
        let from = from.as_ptr().cast::<__m512i>();
        // SAFETY: the row is as long as a block, and any bytes are a vector.
        unsafe { [from.read_unaligned(), from.add(1).read_unaligned()] }
    }

    #[inline(always)]
    fn store(self, to: &Bytes<BLOCK>, [low, high]: Self::Block) {
        let to = to.as_ptr().cast::<__m512i>().cast_mut();
        // SAFETY: the row is as long as a block, and cells may be written while shared.
        unsafe {
            to.write_unaligned(low);
            to.add(1).write_unaligned(high);
        }
    }

    #[inline(always)]
    fn splat(self, byte: u8) -> Self::Block {
        // SAFETY: `self` proves that the processor has the instruction.
        [unsafe { _mm512_set1_epi8(byte as i8) }; 2]
    }

    #[inline(always)]
    fn where_zero(self, mut a: Self::Block) -> Self::Block {
        for vector in &mut a {
            // SAFETY: `self` proves that the processor has the instructions.
            *vector = unsafe { _mm512_movm_epi8(_mm512_testn_epi8_mask(*vector, *vector)) };
        }
        a
    }

    #[inline(always)]
    fn count_ones(self, [low, high]: Self::Block) -> Self::Block {
        // SAFETY: `self` proves that the processor has the instruction.
        unsafe { [_mm512_popcnt_epi8(low), _mm512_popcnt_epi8(high)] }
    }

    #[inline(always)]
    fn lookup(
        self,
        table: &[u8; SHUFFLE_ENTRIES],
        len: usize,
        [low, high]: Self::Block,
    ) -> Self::Block {
        let table = table.as_ptr().cast::<__m512i>();
        // SAFETY: `self` proves that the processor has the instructions; the table is two vectors.
        unsafe {
            let first = table.read_unaligned();
            if len <= 64 {
                return [_mm512_permutexvar_epi8(low, first), _mm512_permutexvar_epi8(high, first)];
            }
            let second = table.add(1).read_unaligned();
            [
                _mm512_permutex2var_epi8(first, low, second),
                _mm512_permutex2var_epi8(first, high, second),
            ]
        }
    }

    #[inline(always)]
    fn nonzero(self, [low, high]: Self::Block) -> u128 {
        // SAFETY: `self` proves that the processor has the instruction.
        let (low, high) =
            unsafe { (_mm512_test_epi8_mask(low, low), _mm512_test_epi8_mask(high, high)) };
        u128::from(high) << 64 | u128::from(low)
    }

    #[inline(always)]
    fn sum(self, [low, high]: Self::Block) -> u64 {
        // SAFETY: `self` proves that the processor has the instructions.
        unsafe {
            let zero = _mm512_setzero_si512();
            let sums = _mm512_add_epi64(_mm512_sad_epu8(low, zero), _mm512_sad_epu8(high, zero));
            _mm512_reduce_add_epi64(sums) as u64
        }
    }

    #[inline(always)]
    fn select(self, lanes: u128) -> [u64; 2] {
        [lanes as u64, (lanes >> 64) as u64]
    }

    #[inline(always)]
    fn pack(self, &[first, second]: &[u64; 2], from: &Bytes<BLOCK>, to: &Bytes<BLOCK>) {
        let ([low, high], to) = (self.load(from), to.as_ptr().cast::<__m512i>().cast_mut());
        // SAFETY: `self` proves that the processor has the instruction, and cells may be written
        // while shared. The second vector starts at most 64 bytes in, so it ends within the block.
        unsafe {
            // Zen 4 is slow to compress straight to memory, and zeroing has a false dependency.
            to.write_unaligned(_mm512_mask_compress_epi8(low, first, low));
            let rest = to.byte_add(first.count_ones() as usize);
            rest.write_unaligned(_mm512_mask_compress_epi8(high, second, high));
        }
    }
}
