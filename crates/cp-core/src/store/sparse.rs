//! The holes of domains too wide for bits.
//!
//! Each such variable has sorted ranges. Its bounds are kept elsewhere and cut the ranges short,
//! so moving a bound edits nothing here.

type Range = (i64, i64);

#[derive(Debug, Clone, Copy)]
enum Undo {
    Replace(Range),
    Insert(Range),
    Delete,
}

#[derive(Debug, Clone, Default)]
pub(super) struct SparseDomains {
    lists: Vec<Vec<Range>>,
    trail: Vec<(u32, u32, Undo)>,
}

impl SparseDomains {
    pub(super) fn add(&mut self, ranges: &[Range]) -> u32 {
        self.lists.push(ranges.to_vec());
        self.lists.len() as u32 - 1
    }

    /// The ranges that end at `value` or later.
    #[inline]
    pub(super) fn from(&self, list: u32, value: i64) -> &[Range] {
        let ranges = &self.lists[list as usize];
        &ranges[ranges.partition_point(|range| range.1 < value)..]
    }

    /// The least member not below `value`. There must be one.
    pub(super) fn at_least(&self, list: u32, value: i64) -> i64 {
        self.from(list, value)[0].0.max(value)
    }

    /// The greatest member not above `value`. There must be one.
    pub(super) fn at_most(&self, list: u32, value: i64) -> i64 {
        let ranges = &self.lists[list as usize];
        ranges[ranges.partition_point(|range| range.0 <= value) - 1].1.min(value)
    }

    /// How many integers between the members `lo` and `hi` are missing.
    pub(super) fn missing(&self, list: u32, lo: i64, hi: i64) -> u64 {
        let steps = self.from(list, lo).windows(2).take_while(|pair| pair[1].0 <= hi);
        steps.map(|pair| pair[1].0.abs_diff(pair[0].1) - 1).sum()
    }

    /// Removes `lo..=hi`, which lies strictly between two members, and says how many were there.
    pub(super) fn remove(&mut self, list: u32, lo: i64, hi: i64) -> u64 {
        let ranges = &mut self.lists[list as usize];
        let mut at = ranges.partition_point(|range| range.1 < lo);
        let mut removed = 0;
        while ranges[at].0 <= hi {
            let old = ranges[at];
            removed += old.1.min(hi).abs_diff(old.0.max(lo)) + 1;
            if lo <= old.0 && old.1 <= hi {
                ranges.remove(at);
                self.trail.push((list, at as u32, Undo::Insert(old)));
                continue;
            }
            self.trail.push((list, at as u32, Undo::Replace(old)));
            if lo <= old.0 {
                ranges[at].0 = hi + 1;
                break;
            }
            ranges[at].1 = lo - 1;
            at += 1;
            if hi < old.1 {
                ranges.insert(at, (hi + 1, old.1));
                self.trail.push((list, at as u32, Undo::Delete));
            }
        }
        removed
    }

    #[inline]
    pub(super) fn mark(&self) -> usize {
        self.trail.len()
    }

    #[inline]
    pub(super) fn undo_to(&mut self, mark: usize) {
        while self.trail.len() > mark
            && let Some((list, at, undo)) = self.trail.pop()
        {
            let (ranges, at) = (&mut self.lists[list as usize], at as usize);
            match undo {
                Undo::Replace(range) => ranges[at] = range,
                Undo::Insert(range) => ranges.insert(at, range),
                Undo::Delete => drop(ranges.remove(at)),
            }
        }
    }
}
