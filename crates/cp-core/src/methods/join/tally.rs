//! More than the join's count: how many combinations each row is in, and their totals of a sum.

use super::{Alive, Join, List};
use crate::algebra::{Answer, Number, Valuation, Value};
use crate::base::Stop;
use crate::engine::Engine;
use crate::kernel::Tile;
use crate::store::{VarId, ones};
use std::collections::BTreeMap;

/// A sum is not carried if the rows' own totals combine in more ways.
const MOST_COMBINATIONS: f64 = 1e6;

impl Join {
    /// The variable and value of each pair.
    fn meanings(&self, engine: &Engine) -> Vec<(VarId, i64)> {
        let own = self.vars.iter().zip(&self.conflicts.domains).flat_map(|(&var, &bits)| {
            ones(bits).map(move |bit| (var, engine.store.base(var) + bit as i64))
        });
        own.collect()
    }

    pub(super) fn tally_pairs(&self, engine: &Engine, lists: &[List<'_>]) -> Answer {
        let mut lists = Vec::from_iter(lists.iter().map(Alive::all));
        lists.sort_by_key(|alive| alive.rows);
        let mut hits: Vec<_> = lists.iter().map(|alive| vec![0; alive.list.len()]).collect();
        let total = self.hit(&lists, &mut hits, &engine.store.stop);
        let mut by_pair = vec![0; self.conflicts.pair_count()];
        for (alive, hits) in lists.iter().zip(hits) {
            for (row, hits) in alive.rows().zip(hits) {
                row.iter().for_each(|&pair| by_pair[usize::from(pair)] += hits);
            }
        }
        let pairs = self.meanings(engine).into_iter().zip(by_pair).filter(|pair| pair.1 > 0);
        Answer {
            total: total.into(),
            marginals: pairs.map(|(pair, hits)| (pair, hits.into())).collect(),
        }
    }

    /// Counts the combinations, and adds to each row's `hits` those that it is in.
    fn hit(&self, alive: &[Alive<'_>], hits: &mut [Vec<u128>], stop: &Stop) -> u128 {
        let ([outer, rest @ ..], [own, others @ ..]) = (alive, hits) else { return 1 };
        let mut total = 0;
        if let ([inner], [inner_hits]) = (rest, &mut *others) {
            let tiles = inner.tiles.iter().zip(self.sets(inner.list));
            for ((tile, sets), inner_hits) in tiles.zip(inner_hits.chunks_mut(Tile::BITS)) {
                if tile.is_empty() || stop.poll() {
                    continue;
                }
                let mut counters = Counters::default();
                for (at, row) in outer.numbered_rows() {
                    let left = tile.without(sets, row);
                    let count = u128::from(left.count());
                    (own[at], total) = (own[at] + count, total + count);
                    counters.add(left);
                }
                counters.empty_into(inner_hits);
            }
            return total;
        }
        for (at, row) in outer.numbered_rows().take_while(|_| !stop.poll()) {
            let rest: Vec<_> = rest.iter().map(|other| self.narrowed(other, row)).collect();
            let count = self.hit(&rest, others, stop);
            (own[at], total) = (own[at] + count, total + count);
        }
        total
    }

    /// Sorts each block's rows by their own totals, and joins each choice of one total a block.
    pub(super) fn tally_scores(
        &self,
        engine: &Engine,
        lists: &[List<'_>],
        valuation: &Valuation,
    ) -> Option<Value> {
        let meanings = self.meanings(engine).into_iter();
        let worths: Vec<u64> = meanings.map(|(var, value)| valuation.score(var, value)).collect();
        let classes = |list: &List<'_>| {
            let mut classes = BTreeMap::<u64, Vec<u16>>::new();
            for row in list.rows.chunks_exact(list.block.members.len()) {
                let total = row.iter().map(|&pair| worths[usize::from(pair)]).sum();
                classes.entry(total).or_default().extend(row);
            }
            classes
        };
        let classes: Vec<_> = lists.iter().map(classes).collect();
        let sizes = || classes.iter().map(|own| own.len() as f64);
        // A class takes a tile for each pair, however few rows it has.
        let is_small = sizes().all(|size| size * size <= MOST_COMBINATIONS);
        if !is_small || sizes().product::<f64>() > MOST_COMBINATIONS {
            return None;
        }
        let blocks = classes.into_iter().zip(lists).map(|(classes, list)| {
            let pack = |(total, rows)| (total, List::new(list.block, rows));
            classes.into_iter().map(pack).collect::<Vec<_>>()
        });
        let (blocks, mut tally) = (blocks.collect::<Vec<_>>(), BTreeMap::<u64, Number>::new());
        for mut choice in 0..blocks.iter().map(Vec::len).product() {
            let (mut total, mut alive) = (0, Vec::new());
            for classes in &blocks {
                let (own, list) = &classes[choice % classes.len()];
                (total, choice) = (total + own, choice / classes.len());
                alive.push(Alive::all(list));
            }
            if engine.store.stop.poll() {
                break;
            }
            if let count @ 1.. = self.combine(alive, &engine.store.stop) {
                *tally.entry(total).or_default() += &count.into();
            }
        }
        Some(Value::from_terms(valuation.algebra, tally.into_iter(), &engine.store.stop))
    }
}

/// A counter for each bit of a tile, as a tree of carry-save adders (Harley and Seal).
#[derive(Default)]
struct Counters {
    /// For each power of two: a tile of sums, and one that waits for a third.
    levels: Vec<(Tile, Option<Tile>)>,
}

impl Counters {
    #[inline]
    fn add(&mut self, mut carry: Tile) {
        for (sum, waiting) in &mut self.levels {
            let Some(other) = waiting else { return *waiting = Some(carry) };
            for ((a, b), c) in sum.0.iter_mut().zip(&other.0).zip(&mut carry.0) {
                let odd = *a ^ b;
                (*a, *c) = (odd ^ *c, *a & b | odd & *c);
            }
            *waiting = None;
        }
        self.levels.push((carry, None));
    }

    fn empty_into(self, hits: &mut [u128]) {
        for (level, (sum, waiting)) in self.levels.into_iter().enumerate() {
            for (at, word) in [sum].iter().chain(&waiting).flat_map(|t| t.0.iter().enumerate()) {
                ones(*word).for_each(|bit| hits[64 * at + bit] += 1 << level);
            }
        }
    }
}
