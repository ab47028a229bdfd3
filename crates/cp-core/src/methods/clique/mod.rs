//! Counting cliques with bit sets. It suits a few things that are each described by a few variables,
//! and are constrained only two at a time, as pieces on a board are.
//!
//! The variables of each thing are one of the [`blocks`], and its assignments are *rows*. A solution
//! is a row of each, all of which go together. The rows of the last block are counted and not tried.

mod blocks;
#[cfg(test)]
mod tests;

use crate::algebra::Answer;
use crate::base::costs::{BIDDING_SHARE, CLIQUE_CHECK_NANOS, CLIQUE_TILE_NANOS};
use crate::base::{Stop, pairs};
use crate::engine::{Engine, Role};
use crate::kernel::{self, Tile};
use crate::methods::bid::{
    Bid, Context, Forecast, ONLY_COUNTS, Parts, Plan, Refusal, Unfinished, Work, Worker,
};
use crate::store::{Store, VarId, ones};
use crate::structure::graph::ConstraintGraph;
use crate::{Method, Simd, Stats};
use blocks::{Assignment, Blocks, MOST_COUNTED, NO_BLOCKS};
use fastrand::Rng;

const MOST_CONSTRAINTS: usize = 1 << 10;
const PROBES: usize = 12;
const TASKS_PER_THREAD: usize = 16;
/// Narrowing a block by a row takes so many times as long as counting what that leaves.
const NARROWING_FACTOR: f64 = 8.0;

struct Clique {
    blocks: Blocks,
    /// By block.
    rows: Vec<Vec<Vec<i64>>>,
    /// It is empty until the plan is chosen.
    clashes: Clashes,
    /// The blocks' variables, and those others that have a name by which they could be restricted.
    order: Vec<VarId>,
    between: Vec<VarId>,
    planned: Engine,
    simd: Simd,
}

/// By a block, another block, a tile of the second and a row of the first: the rows that it excludes.
type Clashes = Vec<Vec<Vec<Vec<Tile>>>>;

pub(crate) fn bid(context: &mut Context) -> Result<Bid, Refusal> {
    let Context { engine, graph, question, settings, .. } = &*context;
    if !question.is_count() {
        return Err(ONLY_COUNTS.into());
    }
    let counted =
        graph.vars.iter().filter(|var| engine.problem.roles[var.index()] == Role::Counted);
    let has_witness = graph.vars.iter().any(|&var| engine.problem.is_witness(var));
    if has_witness || counted.count() > MOST_COUNTED || graph.constraints.len() > MOST_CONSTRAINTS {
        return Err(NO_BLOCKS.into());
    }
    context.afford(graph.size() as f64 * PROBES as f64 * CLIQUE_CHECK_NANOS, BIDDING_SHARE)?;
    let blocks = Blocks::new(engine, graph).ok_or(NO_BLOCKS)?;
    let len = blocks.all.len();
    let pass = |a: usize, b: usize| (1 + blocks.checks(a, b)) as f64 * blocks.all[b].assignments;
    let probing: f64 = pairs(len).map(|(a, b)| PROBES as f64 * pass(a, b)).sum();
    let listing: f64 = (0..len).map(|at| pass(at, at)).sum();
    context.afford((listing + probing) * CLIQUE_CHECK_NANOS, BIDDING_SHARE)?;

    let clique = Clique::new(engine, graph, blocks, settings.simd());
    let Clique { blocks, rows, .. } = &clique;
    let bytes = |(a, b): (usize, usize)| rows[a].len() * tiles(rows[b].len()) * size_of::<Tile>();
    if pairs(len).map(|(a, b)| bytes((a, b)) + bytes((b, a))).sum::<usize>() > settings.memory {
        return Err("its tables do not fit in memory".into());
    }
    let checks = |(a, b): (usize, usize)| rows[a].len() * rows[b].len() * blocks.checks(a, b);
    let setup = pairs(len).map(checks).sum::<usize>() as f64 * CLIQUE_CHECK_NANOS;
    let (assignment, rng) = (&mut Assignment::new(engine), &mut Rng::with_seed(0));
    let nanos = (0..PROBES).map(|_| clique.probe(assignment, rng)).sum::<f64>() / PROBES as f64;
    Ok(Bid { setup, ..Bid::new(clique, Forecast::Firm(nanos)) })
}

fn tiles(rows: usize) -> usize {
    rows.div_ceil(Tile::BITS)
}

fn members(tiles: &[Tile]) -> impl Iterator<Item = u16> {
    let words = tiles.iter().flat_map(|tile| tile.0).enumerate();
    words.flat_map(|(at, word)| ones(word).map(move |bit| (64 * at + bit) as u16))
}

impl Clique {
    fn new(engine: &Engine, graph: &ConstraintGraph, blocks: Blocks, simd: Simd) -> Self {
        let assignment = &mut Assignment::new(engine);
        let rows = (0..blocks.all.len()).map(|at| blocks.rows(at, assignment)).collect();
        let order: Vec<_> = blocks.all.iter().flat_map(|block| &block.vars).copied().collect();
        let named = engine.problem.views.iter().map(|view| view.var);
        let is_between = |var: &VarId| graph.number(*var).is_some() && !order.contains(var);
        let between = named.filter(is_between).collect();
        Self { blocks, rows, clashes: Vec::new(), order, between, planned: engine.fork(), simd }
    }

    /// The rows of a block that pass a test.
    fn select(&self, block: usize, mut test: impl FnMut(&[i64]) -> bool) -> Vec<Tile> {
        let mut set = vec![Tile::default(); tiles(self.rows[block].len())];
        for (at, _) in self.rows[block].iter().enumerate().filter(|row| test(row.1)) {
            set[at / Tile::BITS].insert(at % Tile::BITS);
        }
        set
    }

    /// The rows of block `b` that a row of the earlier block `a` excludes.
    fn excluded(&self, a: usize, row: &[i64], b: usize, assignment: &mut Assignment) -> Vec<Tile> {
        assignment.set(&self.blocks.all[a].vars, row);
        self.select(b, |other| {
            assignment.set(&self.blocks.all[b].vars, other);
            !self.blocks.pass(a, b, assignment)
        })
    }

    /// The nanoseconds of the count, by Knuth's estimate from one random descent.
    fn probe(&self, assignment: &mut Assignment, rng: &mut Rng) -> f64 {
        let len = self.rows.len();
        let mut alive: Vec<_> = (0..len).map(|at| self.select(at, |_| true)).collect();
        let (mut nodes, mut nanos) = (1.0, 0.0);
        for a in 0..len - 1 {
            let rows: Vec<_> = members(&alive[a]).collect();
            let factor = if a + 2 == len { 1.0 } else { NARROWING_FACTOR };
            nodes *= rows.len() as f64;
            nanos += nodes * alive[a + 1..].concat().len() as f64 * factor * CLIQUE_TILE_NANOS;
            let Some(row) = rng.choice(rows) else { break };
            for (b, own) in alive.iter_mut().enumerate().skip(a + 1) {
                let excluded = self.excluded(a, &self.rows[a][usize::from(row)], b, assignment);
                own.iter_mut()
                    .zip(excluded)
                    .for_each(|(own, set)| *own = own.without(&[set], &[0]));
            }
        }
        nanos
    }

    /// They mean nothing if the run is stopped.
    fn tabulate(&self, engine: &Engine) -> Clashes {
        let (len, assignment) = (self.rows.len(), &mut Assignment::new(engine));
        let mut clashes = vec![vec![Vec::new(); len]; len];
        for (a, b) in pairs(len) {
            let empty = |a: usize, b: usize| {
                vec![vec![Tile::default(); self.rows[a].len()]; tiles(self.rows[b].len())]
            };
            let (mut forward, mut backward) = (empty(a, b), empty(b, a));
            for (at, row) in
                self.rows[a].iter().enumerate().take_while(|_| !engine.store.stop.poll())
            {
                let excluded = self.excluded(a, row, b, assignment);
                for other in members(&excluded) {
                    backward[at / Tile::BITS][usize::from(other)].insert(at % Tile::BITS);
                }
                forward.iter_mut().zip(excluded).for_each(|(sets, tile)| sets[at] = tile);
            }
            (clashes[a][b], clashes[b][a]) = (forward, backward);
        }
        clashes
    }

    /// The cliques of at least two blocks, each given with the rows that it has left.
    fn count(&self, clashes: &Clashes, alive: &[(usize, Vec<Tile>)], stop: &Stop) -> u128 {
        let [(first, own), later @ ..] = alive else { return 1 };
        let mut rows = Vec::with_capacity(self.rows[*first].len());
        members(own).for_each(|row| rows.push(row));
        if let [(last, tiles)] = later {
            let tiles = tiles.iter().zip(&clashes[*first][*last]).filter(|own| !own.0.is_empty());
            let left = |(tile, sets): (&Tile, &Vec<Tile>)| {
                kernel::count_left(self.simd, tile, sets, rows.chunks_exact(1))
            };
            return tiles.map(left).sum::<u64>().into();
        }
        let (mut narrowed, mut total) = (later.to_vec(), 0);
        for row in rows.into_iter().take_while(|_| !stop.poll()) {
            for ((_, new), (block, old)) in narrowed.iter_mut().zip(later) {
                for ((new, old), sets) in new.iter_mut().zip(old).zip(&clashes[*first][*block]) {
                    *new = old.without(sets, &[row]);
                }
            }
            if narrowed.iter().all(|(_, tiles)| tiles.iter().any(|tile| !tile.is_empty())) {
                total += self.count(clashes, &narrowed, stop);
            }
        }
        total
    }
}

impl Plan for Clique {
    fn parts(&self) -> Parts {
        Parts::Apart(TASKS_PER_THREAD)
    }

    fn order(&self) -> &[VarId] {
        &self.order
    }

    fn prepare(&mut self, context: &mut Context) -> Result<Option<f64>, &'static str> {
        self.clashes = self.tabulate(context.engine);
        Ok(None)
    }

    fn worker<'p>(&'p self, _: Work<'p>) -> Box<dyn Worker + 'p> {
        Box::new(Counter { clique: self, planned: self.planned.fork() })
    }
}

struct Counter<'p> {
    clique: &'p Clique,
    planned: Engine,
}

impl Counter<'_> {
    /// Whether a state follows from its blocks' domains. If a variable that two blocks define has been
    /// restricted too, other rows go together than was planned.
    fn follows_from_blocks(&mut self, store: &Store) -> bool {
        let mut vars = self.clique.order.iter();
        if !self.planned.descend(|own| vars.try_for_each(|&x| own.restrict(x, &store.domain(x)))) {
            return false;
        }
        let own = &self.planned.store;
        let has_no_more =
            |&x: &VarId| own.domain(x).intersection(&store.domain(x)) == own.domain(x);
        let follows = self.clique.between.iter().all(has_no_more);
        self.planned.store.pop();
        follows
    }
}

impl Worker for Counter<'_> {
    fn answer(&mut self, engine: &mut Engine) -> Result<Answer, Unfinished> {
        let (clique, store) = (self.clique, &engine.store);
        let alive = clique.blocks.all.iter().enumerate().map(|(at, block)| {
            let is_left =
                |row: &[i64]| block.vars.iter().zip(row).all(|(&x, &own)| store.contains(x, own));
            (at, clique.select(at, is_left))
        });
        // A task may have restricted any block. The one with the fewest rows is tried first.
        let mut alive: Vec<_> = alive.collect();
        alive.sort_by_key(|(_, tiles)| tiles.iter().map(Tile::count).sum::<u64>());
        let is_as_planned = !clique.clashes.is_empty() && self.follows_from_blocks(store);
        let clashes = if is_as_planned { &clique.clashes } else { &clique.tabulate(engine) };
        Ok(clique.count(clashes, &alive, &store.stop).into())
    }

    fn stats(&self) -> Stats {
        Stats { simd: Some(self.clique.simd), ..Stats::of(Method::Clique) }
    }
}
