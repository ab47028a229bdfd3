//! One share of a count's units.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

const MAX_SHARDS: usize = 1_000_000;

/// One share of a count, parsed from and printed as `3/8`. Units are dealt in turn, since
/// neighbours cost about the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    pub(super) number: usize,
    pub(super) of: usize,
}

impl Shard {
    /// All the units.
    pub const WHOLE: Self = Self { number: 1, of: 1 };

    /// The indexes of its units, among `total`.
    pub(super) fn units(self, total: usize) -> impl ExactSizeIterator<Item = usize> {
        (self.number - 1..total).step_by(self.of)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        match numbers {
            None => Err("write I/N, such as 3/8 for the third of eight shards".into()),
            Some((_, of)) if of == 0 || of > MAX_SHARDS => {
                Err(format!("there may be from 1 to {MAX_SHARDS} shards"))
            }
            Some((number, of)) if number == 0 || number > of => {
                Err(format!("the shards are numbered from 1 to {of}"))
            }
            Some((number, of)) => Ok(Self { number, of }),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.of)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unit_is_dealt_once() {
        for (total, of) in [(0, 3), (2, 5), (10, 1), (11, 4)] {
            let mut dealt: Vec<_> =
                (1..=of).flat_map(|number| Shard { number, of }.units(total)).collect();
            dealt.sort_unstable();
            assert_eq!(dealt, Vec::from_iter(0..total));
        }
    }

    #[test]
    fn only_a_share_that_exists_is_read() {
        assert_eq!("3/8".parse(), Ok(Shard { number: 3, of: 8 }));
        for text in ["", "3", "0/4", "5/4", "1/0", "-1/4", "1/2/3", "1/1000001"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
