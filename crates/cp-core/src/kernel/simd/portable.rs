//! Plain loops over bytes, which the compiler vectorises where it can.

use super::isa::{BLOCK, Bytes, Isa, POSITIONS, SHUFFLE_ENTRIES};
use super::step::{Outcome, Step};

#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Portable {
    #[inline(never)]
    pub(super) fn run(self, step: &Step) -> Outcome {
        step.run(self)
    }
}

pub(super) struct Selection {
    lanes: [u8; BLOCK],
    count: usize,
}

macro_rules! bytewise {
    ($($method:ident = $operation:expr,)*) => {$(
        #[inline(always)]
        fn $method(self, mut a: Self::Block, b: Self::Block) -> Self::Block {
            for at in 0..BLOCK {
                a[at] = $operation(a[at], b[at]);
            }
            a
        }
    )*};
}

impl Isa for Portable {
    type Block = [u8; BLOCK];
    type Selection = Selection;

    bytewise! {
        and = std::ops::BitAnd::bitand,
        or = std::ops::BitOr::bitor,
        xor = std::ops::BitXor::bitxor,
        add = u8::wrapping_add,
        monus = u8::saturating_sub,
        min = u8::min,
    }

    #[inline(always)]
    fn load(self, from: &Bytes<BLOCK>) -> Self::Block {
        // SAFETY: a cell has the layout of its contents.
        unsafe { from.as_ptr().cast::<Self::Block>().read() }
    }

    #[inline(always)]
    fn store(self, to: &Bytes<BLOCK>, block: Self::Block) {
        // SAFETY: a cell has the layout of its contents, and may be written while shared.
        unsafe { to.as_ptr().cast::<Self::Block>().cast_mut().write(block) }
    }

    #[inline(always)]
    fn splat(self, byte: u8) -> Self::Block {
        [byte; BLOCK]
    }

    #[inline(always)]
    fn where_zero(self, mut a: Self::Block) -> Self::Block {
        a.iter_mut().for_each(|byte| *byte = if *byte == 0 { u8::MAX } else { 0 });
        a
    }

    #[inline(always)]
    fn count_ones(self, mut a: Self::Block) -> Self::Block {
        a.iter_mut().for_each(|byte| *byte = byte.count_ones() as u8);
        a
    }

    #[inline(always)]
    fn lookup(self, table: &[u8; SHUFFLE_ENTRIES], _len: usize, index: Self::Block) -> Self::Block {
        let mut found = self.and(index, self.splat(SHUFFLE_ENTRIES as u8 - 1));
        found.iter_mut().for_each(|byte| *byte = table[usize::from(*byte) % SHUFFLE_ENTRIES]);
        found
    }

    #[inline(always)]
    fn nonzero(self, a: Self::Block) -> u128 {
        let flags = self.min(a, self.splat(1));
        let mut bits = [0; BLOCK / 8];
        for (bits, &flags) in bits.iter_mut().zip(flags.as_chunks::<8>().0) {
            // The product gathers the low bit of each byte in the top byte.
            *bits = (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        }
        u128::from_le_bytes(bits)
    }

    #[inline(always)]
    fn sum(self, a: Self::Block) -> u64 {
        u64::from(a.iter().map(|&byte| u16::from(byte)).sum::<u16>())
    }

    #[inline(always)]
    fn select(self, lanes: u128) -> Selection {
        let mut selection = Selection { lanes: [0; BLOCK], count: 0 };
        for (at, byte) in lanes.to_le_bytes().into_iter().enumerate() {
            let found = POSITIONS[usize::from(byte)] | (at as u64 * 0x0808_0808_0808_0808);
            selection.lanes[selection.count..][..8].copy_from_slice(&found.to_le_bytes());
            selection.count += byte.count_ones() as usize;
        }
        selection
    }

    #[inline(always)]
    fn pack(self, selection: &Selection, from: &Bytes<BLOCK>, to: &Bytes<BLOCK>) {
        // Whole groups of eight make the loop short enough to be predicted.
        let groups = &selection.lanes.as_chunks::<8>().0[..selection.count.div_ceil(8)];
        for (to, lanes) in to.as_chunks::<8>().0.iter().zip(groups) {
            for at in 0..8 {
                to[at].set(from[usize::from(lanes[at]) % BLOCK].get());
            }
        }
    }
}
