//! Cache keys, packed bit by bit.

/// The exact description of a residual problem.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    words: Vec<u64>,
    last: u64,
    used: u32,
}

impl Key {
    /// Writes `value`, which must fit in `width` bits, at most 64.
    #[inline(always)]
    pub(crate) fn bits(&mut self, value: u64, width: u32) {
        debug_assert!(width == 64 || value >> width == 0);
        self.last |= value << self.used;
        let room = 64 - self.used;
        if width < room {
            self.used += width;
        } else {
            self.words.push(self.last);
            self.last = value.checked_shr(room).unwrap_or(0);
            self.used = width - room;
        }
    }

    #[inline]
    pub(crate) fn flag(&mut self, flag: bool) {
        self.bits(flag.into(), 1);
    }

    /// Writes any number, a small one in few bits.
    #[inline]
    pub(crate) fn number(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.bits(value & 0x7f | 0x80, 8);
            value >>= 7;
        }
        self.bits(value, 8);
    }

    /// Writes any signed number, one near zero in few bits.
    #[inline]
    pub(crate) fn signed(&mut self, value: i128) {
        let mut folded = ((value << 1) ^ (value >> 127)) as u128;
        while folded >= 0x80 {
            self.bits(folded as u64 & 0x7f | 0x80, 8);
            folded >>= 7;
        }
        self.bits(folded as u64, 8);
    }

    pub(crate) fn clear(&mut self) {
        self.words.clear();
        (self.last, self.used) = (0, 0);
    }

    /// Ends the key and returns its words.
    pub(crate) fn finish(&mut self) -> &[u64] {
        if self.used > 0 {
            self.words.push(self.last);
            (self.last, self.used) = (0, 0);
        }
        &self.words
    }
}
