//! Sets of integers, as models state them.

use smallvec::SmallVec;
use std::fmt;
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeToInclusive};

/// A set of integers, perhaps with holes, perhaps unbounded.
///
/// ```
/// use cp_core::Domain;
/// let domain = Domain::from(1..=4).union(&Domain::from([7]));
/// assert_eq!(domain.to_string(), r"1..4\/7");
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Domain {
    /// Sorted, disjoint and never adjacent.
    ranges: SmallVec<[(i64, i64); 1]>,
    /// Whether the integers below, and those above, the 64-bit range belong to the set.
    pub(crate) open_below: bool,
    pub(crate) open_above: bool,
}

impl Domain {
    /// The set with no member.
    pub fn empty() -> Self {
        Self::default()
    }

    /// Every integer: `inf..sup`.
    pub fn all() -> Self {
        Self::empty().complement()
    }

    /// The union of some ranges, in any order. Empty ranges add nothing.
    pub fn from_ranges(ranges: impl IntoIterator<Item = RangeInclusive<i64>>) -> Self {
        Self::from_pairs(ranges.into_iter().map(RangeInclusive::into_inner))
    }

    pub(crate) fn from_pairs(pairs: impl IntoIterator<Item = (i64, i64)>) -> Self {
        let mut ranges: SmallVec<[_; 1]> = pairs.into_iter().filter(|(lo, hi)| lo <= hi).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self { ranges, open_below: false, open_above: false }
    }

    /// `lo..=hi`, where an end beyond 64 bits leaves that side open.
    pub(crate) fn spanning(lo: i128, hi: i128) -> Self {
        let (least, most) = (i128::from(i64::MIN), i128::from(i64::MAX));
        let inside = i64::try_from(lo.max(least)).ok().zip(i64::try_from(hi.min(most)).ok());
        Self {
            open_below: lo <= hi && lo < least,
            open_above: lo <= hi && hi > most,
            ..Self::from_pairs(inside)
        }
    }

    /// The members of either set.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self {
            open_below: self.open_below || other.open_below,
            open_above: self.open_above || other.open_above,
            ..Self::from_pairs(self.ranges.iter().chain(&other.ranges).copied())
        }
    }

    /// The members of both sets.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        let mut ranges = SmallVec::new();
        let (mut ours, mut theirs) = (self.pairs(), other.pairs());
        while let (Some(a), Some(b)) = (ours.first(), theirs.first()) {
            if a.0.max(b.0) <= a.1.min(b.1) {
                ranges.push((a.0.max(b.0), a.1.min(b.1)));
            }
            if a.1 < b.1 { ours = &ours[1..] } else { theirs = &theirs[1..] }
        }
        Self {
            ranges,
            open_below: self.open_below && other.open_below,
            open_above: self.open_above && other.open_above,
        }
    }

    /// Every integer that is not a member: `\ D`.
    #[must_use]
    pub fn complement(&self) -> Self {
        let mut ranges = SmallVec::new();
        let mut next = Some(i64::MIN);
        for &(lo, hi) in &self.ranges {
            ranges.extend(next.filter(|&from| from < lo).map(|from| (from, lo - 1)));
            next = hi.checked_add(1);
        }
        ranges.extend(next.map(|from| (from, i64::MAX)));
        Self { ranges, open_below: !self.open_below, open_above: !self.open_above }
    }

    /// Whether `value` is a member.
    pub fn contains(&self, value: i64) -> bool {
        let at = self.ranges.partition_point(|range| range.1 < value);
        self.ranges.get(at).is_some_and(|range| range.0 <= value)
    }

    /// Whether the set has no member.
    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty() && self.is_bounded()
    }

    /// Whether every member fits in 64 bits.
    pub fn is_bounded(&self) -> bool {
        !self.open_below && !self.open_above
    }

    /// The least member, unless the set is empty or unbounded below.
    pub fn min(&self) -> Option<i64> {
        self.ranges.first().filter(|_| !self.open_below).map(|range| range.0)
    }

    /// The greatest member, unless the set is empty or unbounded above.
    pub fn max(&self) -> Option<i64> {
        self.ranges.last().filter(|_| !self.open_above).map(|range| range.1)
    }

    /// The members that fit in 64 bits, as ascending ranges with gaps between them.
    pub fn ranges(&self) -> impl Iterator<Item = RangeInclusive<i64>> + '_ {
        self.ranges.iter().map(|&(lo, hi)| lo..=hi)
    }

    /// The members that fit in 64 bits, ascending.
    pub fn values(&self) -> impl Iterator<Item = i64> + '_ {
        self.ranges().flatten()
    }

    pub(crate) fn pairs(&self) -> &[(i64, i64)] {
        &self.ranges
    }

    /// How many members fit in 64 bits.
    pub(crate) fn size(&self) -> u128 {
        self.ranges.iter().map(|&(lo, hi)| u128::from(hi.abs_diff(lo)) + 1).sum()
    }
}

/// Prints as CLP(FD) does, with a space wherever Prolog would read two symbols as one.
impl fmt::Display for Domain {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = |end: i64| if end < 0 { " " } else { "" };
        let mut first = true;
        let mut begin_part = |out: &mut fmt::Formatter<'_>, gap: &str| {
            if std::mem::take(&mut first) { Ok(()) } else { write!(out, "\\/{gap}") }
        };
        // What lies wholly beyond 64 bits is written as a complement, so that every literal fits.
        if self.open_below && !self.contains(i64::MIN) {
            begin_part(out, " ")?;
            write!(out, "\\ ({}..sup)", i64::MIN)?;
        }
        for &(lo, hi) in &self.ranges {
            let (no_min, no_max) =
                (self.open_below && lo == i64::MIN, self.open_above && hi == i64::MAX);
            begin_part(out, gap(lo))?;
            if no_min { out.write_str("inf") } else { write!(out, "{lo}") }?;
            if no_max {
                out.write_str("..sup")?;
            } else if no_min || lo != hi {
                write!(out, "..{}{hi}", gap(hi))?;
            }
        }
        if self.open_above && !self.contains(i64::MAX) {
            begin_part(out, " ")?;
            write!(out, "\\ (inf..{})", i64::MAX)?;
        }
        if self.is_empty() { out.write_str("1..0") } else { Ok(()) }
    }
}

impl From<RangeFull> for Domain {
    fn from(_: RangeFull) -> Self {
        Self::all()
    }
}

impl From<&Domain> for Domain {
    fn from(domain: &Domain) -> Self {
        domain.clone()
    }
}

impl FromIterator<i64> for Domain {
    fn from_iter<I: IntoIterator<Item = i64>>(values: I) -> Self {
        Self::from_pairs(values.into_iter().map(|value| (value, value)))
    }
}

impl<const N: usize> From<[i64; N]> for Domain {
    fn from(values: [i64; N]) -> Self {
        values.into_iter().collect()
    }
}

impl From<&[i64]> for Domain {
    fn from(values: &[i64]) -> Self {
        values.iter().copied().collect()
    }
}

impl From<&Vec<i64>> for Domain {
    fn from(values: &Vec<i64>) -> Self {
        values[..].into()
    }
}

impl From<Vec<i64>> for Domain {
    fn from(values: Vec<i64>) -> Self {
        values.into_iter().collect()
    }
}

macro_rules! domain_from_ranges_of {
    ($($int:ty),*) => {$(
        impl From<RangeInclusive<$int>> for Domain {
            fn from(range: RangeInclusive<$int>) -> Self {
                Self::spanning(*range.start() as i128, *range.end() as i128)
            }
        }
        impl From<Range<$int>> for Domain {
            fn from(range: Range<$int>) -> Self {
                Self::spanning(range.start as i128, range.end as i128 - 1)
            }
        }
        impl From<RangeFrom<$int>> for Domain {
            fn from(range: RangeFrom<$int>) -> Self {
                Self::spanning(range.start as i128, i128::MAX)
            }
        }
        impl From<RangeToInclusive<$int>> for Domain {
            fn from(range: RangeToInclusive<$int>) -> Self {
                Self::spanning(i128::MIN, range.end as i128)
            }
        }
    )*};
}
domain_from_ranges_of!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn set_operations_agree_with_membership() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random = || (0..rng.usize(0..8)).map(|_| rng.i64(-5..5)).collect::<Domain>();
        for _ in 0..500 {
            let (a, b) = (random(), random().complement());
            for value in -6..6 {
                let (in_a, in_b) = (a.contains(value), b.contains(value));
                assert_eq!(a.union(&b).contains(value), in_a || in_b);
                assert_eq!(a.intersection(&b).contains(value), in_a && in_b);
                assert_eq!(a.complement().contains(value), !in_a);
            }
            assert_eq!(b.complement().complement(), b);
        }
    }

    #[test]
    fn prints_as_prolog_reads_it() {
        assert_eq!(Domain::from([-6, -5, -2, 3]).to_string(), r"-6.. -5\/ -2\/3");
        assert_eq!(Domain::from([3]).complement().to_string(), r"inf..2\/4..sup");
        assert_eq!(Domain::all().to_string(), "inf..sup");
        assert_eq!(Domain::empty().to_string(), "1..0");
        let holed = Domain::from(1..=i64::MAX).complement();
        assert_eq!(holed.to_string(), r"inf..0\/ \ (inf..9223372036854775807)");
    }

    #[test]
    fn an_end_beyond_64_bits_does_not_wrap() {
        assert!(!Domain::from(0..=u64::MAX).is_bounded());
        assert_eq!(Domain::from(i64::MIN..=i64::MAX).size(), 1 << 64);
    }
}
