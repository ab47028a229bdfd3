//! A pass as bytes, from which the same build can go on.

use super::layer::Shard;
use super::pass::Pass;
use super::tally::{Tally, number};
use crate::Count;

/// Which network a pass is on, and in which order.
pub(super) struct Recipe {
    pub(super) network: usize,
    pub(super) order: Vec<u32>,
}

/// Lists of words, each after its length.
struct Writer(Vec<u8>);

impl Writer {
    fn list(&mut self, words: impl IntoIterator<Item = u64, IntoIter: ExactSizeIterator>) {
        let words = words.into_iter();
        self.0.extend((words.len() as u64).to_le_bytes());
        words.for_each(|word| self.0.extend(word.to_le_bytes()));
    }

    fn sizes(&mut self, sizes: &[usize]) {
        self.list(sizes.iter().map(|&size| size as u64));
    }
}

struct Reader<'a>(&'a [[u8; 8]]);

impl Reader<'_> {
    fn list(&mut self) -> Option<Vec<u64>> {
        let (len, rest) = self.0.split_first()?;
        let (own, rest) = rest.split_at_checked(u64::from_le_bytes(*len).try_into().ok()?)?;
        self.0 = rest;
        Some(own.iter().map(|&word| u64::from_le_bytes(word)).collect())
    }

    fn sizes<T: TryFrom<Vec<usize>>>(&mut self) -> Option<T> {
        self.list()?.into_iter().map(|word| word as usize).collect::<Vec<_>>().try_into().ok()
    }
}

pub(super) fn write(Recipe { network, order }: &Recipe, pass: &Pass) -> Vec<u8> {
    let mut out = Writer(Vec::new());
    out.sizes(&[*network, pass.totals.len(), pass.parts.len(), pass.stepper.widest]);
    out.list(order.iter().map(|&var| var.into()));
    out.list([pass.stepper.spent, pass.expected, pass.states].map(f64::to_bits));
    pass.totals.iter().for_each(|total| out.list(total.clone().into_big().to_u64_digits()));
    for (at, layer, share) in &pass.parts {
        out.sizes(&[*at, layer.len()]);
        out.list([share.to_bits()]);
        for Shard { keys, ends, tally, len } in layer {
            out.sizes(&[*len, tally.limbs, tally.terms]);
            out.sizes(ends);
            [keys, &tally.data].iter().for_each(|words| out.list(words.iter().copied()));
        }
    }
    out.0
}

pub(super) fn read(bytes: &[u8]) -> Option<(Recipe, Pass)> {
    let (mut from, mut pass) = (Reader(bytes.as_chunks().0), Pass::default());
    let [network, totals, parts, widest] = from.sizes()?;
    let order = from.list()?.into_iter().map(|var| var as u32).collect();
    let figures: [u64; 3] = from.list()?.try_into().ok()?;
    [pass.stepper.spent, pass.expected, pass.states] = figures.map(f64::from_bits);
    pass.stepper.widest = widest;
    for _ in 0..totals {
        pass.totals.push(Count::from_big(number(&from.list()?)));
    }
    for _ in 0..parts {
        let ([at, shards], share) = (from.sizes()?, f64::from_bits(*from.list()?.first()?));
        let shard = |_| {
            let ([len, limbs, terms], ends) = (from.sizes()?, from.sizes()?);
            let (keys, data) = (from.list()?, from.list()?);
            Some(Shard { keys, ends, tally: Tally { limbs, terms, data }, len })
        };
        pass.parts.push((at, (0..shards).map(shard).collect::<Option<_>>()?, share));
    }
    Some((Recipe { network, order }, pass))
}
