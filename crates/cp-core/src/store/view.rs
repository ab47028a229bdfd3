//! Handles to the engine's variables.

/// A variable of a compiled problem.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct VarId(pub(crate) u32);

impl VarId {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// `±var + offset`. Every value that it can take fits in 64 bits, so wrapping arithmetic is exact.
///
/// A view with values 0 and 1 serves as a literal, and a constant is a view of a fixed variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct View {
    pub(crate) var: VarId,
    pub(crate) negated: bool,
    pub(crate) offset: i64,
}

impl View {
    /// The view's value when its variable is `value`.
    #[inline(always)]
    pub(crate) fn of(self, value: i64) -> i64 {
        if self.negated { self.offset.wrapping_sub(value) } else { self.offset.wrapping_add(value) }
    }

    /// The variable's value when the view is `value`, which must lie within the view's bounds.
    #[inline(always)]
    pub(crate) fn inverse(self, value: i64) -> i64 {
        if self.negated { self.offset.wrapping_sub(value) } else { value.wrapping_sub(self.offset) }
    }

    /// `1 - self`: the opposite literal.
    #[inline]
    pub(crate) fn opposite(self) -> Self {
        Self { var: self.var, negated: !self.negated, offset: 1_i64.wrapping_sub(self.offset) }
    }
}

impl From<VarId> for View {
    #[inline(always)]
    fn from(var: VarId) -> Self {
        Self { var, negated: false, offset: 0 }
    }
}
