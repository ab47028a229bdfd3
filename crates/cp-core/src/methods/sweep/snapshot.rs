//! A pass for an exact total as bytes, from which the same build can go on.

use super::candidate::Recipe;
use super::layer::Shard;
use super::pass::Pass;
use crate::Count;
use crate::algebra::{Shape, Tally};
use crate::engine::Engine;
use crate::structure::graph::ConstraintGraph;

/// What a pass is a pass of, within one compiled model: its variables, their domains and their
/// constraints, in the order that numbers them. These decide its networks.
pub(super) fn subject(engine: &Engine, graph: &ConstraintGraph) -> Vec<u64> {
    let mut words = vec![graph.len() as u64, graph.constraints.len() as u64];
    words.extend(graph.vars.iter().map(|var| u64::from(var.0)));
    words.extend(graph.constraints.iter().copied().map(u64::from));
    // A fixed variable bears on the constraints that it is in.
    for var in engine.store.variables() {
        words.push(engine.store.size(var));
        engine.store.for_each_range(var, |lo, hi| words.extend([lo as u64, hi as u64]));
    }
    words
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

pub(super) fn write(subject: &[u64], Recipe { network, order }: &Recipe, pass: &Pass) -> Vec<u8> {
    let mut out = Writer(Vec::new());
    out.list(subject.iter().copied());
    out.sizes(&[*network, pass.parts.len(), pass.stepper.widest]);
    out.list(order.iter().map(|&var| var.into()));
    out.list([pass.stepper.spent, pass.expected, pass.states].map(f64::to_bits));
    out.list(pass.total.count().to_bytes_le().into_iter().map(u64::from));
    for (at, layer, share) in &pass.parts {
        out.sizes(&[*at, layer.len()]);
        out.list([share.to_bits()]);
        for Shard { keys, ends, tally, len } in layer {
            out.sizes(&[*len, tally.shape.limbs]);
            out.sizes(ends);
            [keys, &tally.data].iter().for_each(|words| out.list(words.iter().copied()));
        }
    }
    out.0
}

/// `None` unless the bytes are a pass of this subject.
pub(super) fn read(bytes: &[u8], subject: &[u64]) -> Option<(Recipe, Pass)> {
    let (mut from, mut pass) = (Reader(bytes.as_chunks().0), Pass::default());
    from.list().filter(|saved| saved == subject)?;
    let [network, parts, widest] = from.sizes()?;
    let order = from.list()?.into_iter().map(|var| var as u32).collect();
    let figures: [u64; 3] = from.list()?.try_into().ok()?;
    [pass.stepper.spent, pass.expected, pass.states] = figures.map(f64::from_bits);
    pass.stepper.widest = widest;
    let total: Vec<u8> = from.list()?.into_iter().map(|byte| byte as u8).collect();
    pass.total = Count::from_bytes_le(&total).into();
    for _ in 0..parts {
        let ([at, shards], share) = (from.sizes()?, f64::from_bits(*from.list()?.first()?));
        let shard = |_| {
            let ([len, limbs], ends) = (from.sizes()?, from.sizes()?);
            let (keys, data) = (from.list()?, from.list()?);
            Some(Shard {
                keys,
                ends,
                tally: Tally { shape: Shape { limbs, ..Shape::default() }, data },
                len,
            })
        };
        pass.parts.push((at, (0..shards).map(shard).collect::<Option<_>>()?, share));
    }
    Some((Recipe { network, order }, pass))
}
