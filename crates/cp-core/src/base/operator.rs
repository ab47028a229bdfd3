//! The comparisons and the binary operations on integers.

use super::bitwise;
use std::fmt;

/// One of the six comparisons.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Relation {
    /// `#=`
    Eq,
    /// `#\=`
    Ne,
    /// `#<`
    Lt,
    /// `#=<`
    Le,
    /// `#>`
    Gt,
    /// `#>=`
    Ge,
}

impl Relation {
    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
        }
    }

    /// The relation with its sides swapped.
    pub(crate) fn mirrored(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
        }
    }

    pub(crate) fn holds<T: Ord>(self, left: T, right: T) -> bool {
        match self {
            Self::Eq => left == right,
            Self::Ne => left != right,
            Self::Lt => left < right,
            Self::Le => left <= right,
            Self::Gt => left > right,
            Self::Ge => left >= right,
        }
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Eq => "#=",
            Self::Ne => "#\\=",
            Self::Lt => "#<",
            Self::Le => "#=<",
            Self::Gt => "#>",
            Self::Ge => "#>=",
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Times,
    /// `//`
    Quotient,
    Rem,
    /// `div`
    FloorQuotient,
    Mod,
    Power,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// A negative distance shifts the other way.
    ShiftLeft,
    ShiftRight,
    /// A function of one argument takes it on the right, where a divisor stands, and 0 on the left.
    Msb,
    Lsb,
    Popcount,
}

impl Operator {
    /// The result, or `None` where it is undefined or needs more than 64 bits.
    pub(crate) fn apply(self, a: i64, b: i64) -> Option<i64> {
        use num_integer::Integer;
        let (x, y) = (i128::from(a), i128::from(b));
        let exact = match self {
            bitwise!() => return self.bits(a, b),
            Self::Times => x * y,
            Self::Min => x.min(y),
            Self::Max => x.max(y),
            Self::Power if a == 1 || a == -1 => x.pow(u32::from(b.is_odd())),
            Self::Power if a == 0 && b > 0 => 0,
            Self::Power => x.checked_pow(u32::try_from(b).ok()?)?,
            _ if b == 0 => return None,
            Self::Quotient => x / y,
            Self::Rem => x % y,
            Self::FloorQuotient => Integer::div_floor(&x, &y),
            Self::Mod => x.mod_floor(&y),
        };
        i64::try_from(exact).ok()
    }
}
