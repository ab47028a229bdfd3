//! What the kernel needs from an instruction set.

use std::cell::Cell;

/// The lanes that one operation handles: several vectors, so that loops cost little.
pub(super) const BLOCK: usize = 128;
/// The most nodes that one step expands.
pub(crate) const BATCH: usize = 1024;
/// The longest table that is looked up with shuffles.
pub(crate) const SHUFFLE_ENTRIES: usize = 128;

/// For each byte, the positions of its set bits, one to a byte.
pub(super) static POSITIONS: [u64; 256] = {
    let mut table = [0; 256];
    let mut byte = 1_usize;
    while byte < 256 {
        table[byte] = table[byte & (byte - 1)] << 8 | byte.trailing_zeros() as u64;
        byte += 1;
    }
    table
};

/// One byte of each of `N` nodes. Cells, because an operation may read and write the same row.
pub(super) type Bytes<const N: usize> = [Cell<u8>; N];

/// Bytewise operations on [`BLOCK`] lanes. Holding a value proves that the processor has them.
pub(super) trait Isa: Copy {
    type Block: Copy;
    /// Some lanes of a block, in the form that packs fastest.
    type Selection;

    fn load(self, from: &Bytes<BLOCK>) -> Self::Block;
    fn store(self, to: &Bytes<BLOCK>, block: Self::Block);
    fn splat(self, byte: u8) -> Self::Block;

    fn and(self, a: Self::Block, b: Self::Block) -> Self::Block;
    fn or(self, a: Self::Block, b: Self::Block) -> Self::Block;
    fn xor(self, a: Self::Block, b: Self::Block) -> Self::Block;
    /// Wraps.
    fn add(self, a: Self::Block, b: Self::Block) -> Self::Block;
    /// `a - b`, or zero if that is negative.
    fn monus(self, a: Self::Block, b: Self::Block) -> Self::Block;
    fn min(self, a: Self::Block, b: Self::Block) -> Self::Block;
    /// All ones where `a` is zero, and zero elsewhere.
    fn where_zero(self, a: Self::Block) -> Self::Block;
    fn count_ones(self, a: Self::Block) -> Self::Block;
    /// `table[index]` where `index < len`, and anything elsewhere.
    fn lookup(self, table: &[u8; SHUFFLE_ENTRIES], len: usize, index: Self::Block) -> Self::Block;

    /// A bit for each lane that is not zero.
    fn nonzero(self, a: Self::Block) -> u128;
    fn sum(self, a: Self::Block) -> u64;

    /// The lanes whose bits are set.
    fn select(self, lanes: u128) -> Self::Selection;
    /// Copies the selected bytes to the start of `to`, in order, and may spoil the rest of it.
    /// If the two overlap, `to` does not start later.
    fn pack(self, selection: &Self::Selection, from: &Bytes<BLOCK>, to: &Bytes<BLOCK>);
}

/// Defines methods of [`Isa`] that apply one intrinsic to each vector of two blocks.
#[cfg(target_arch = "x86_64")]
macro_rules! vectorwise {
    ($($method:ident = $intrinsic:ident,)*) => {$(
        #[inline(always)]
        fn $method(self, mut a: Self::Block, b: Self::Block) -> Self::Block {
            for at in 0..a.len() {
                // SAFETY: `self` proves that the processor has the instruction.
                a[at] = unsafe { $intrinsic(a[at], b[at]) };
            }
            a
        }
    )*};
}
#[cfg(target_arch = "x86_64")]
pub(super) use vectorwise;
