//! A set of variables that no active constraint ties to others, with the method that counts it.

use super::branching::{Heuristic, is_loose};
use super::graph::Graph;
use super::methods::cache::{Cache, Walker};
use super::methods::join::Join;
use super::methods::permanent::Permanent;
use super::methods::search::{Enumerator, Shortcuts};
use crate::base::Stop;
use crate::count::methods::lanes::{Counter, Lanes};
use crate::engine::Engine;
use crate::store::VarId;
use crate::{Count, Method, Simd, Stats};

pub(crate) enum Plan {
    Search(Heuristic, Shortcuts),
    Kernel(Lanes, Simd),
    Cached(Cache),
    Join(Join, Simd),
    Permanent(Permanent),
}

/// It serves every state at or below the one that it was planned at.
pub(crate) struct Piece {
    pub(crate) graph: Graph,
    pub(crate) plan: Plan,
    /// The nanoseconds that a whole count is expected to take.
    pub(crate) cost: f64,
    /// The whole count, if a trial has finished it.
    pub(crate) known: Option<Count>,
    /// The order in which a plan without a heuristic wants the top of its tree divided.
    pub(crate) order: Vec<VarId>,
}

impl Piece {
    /// The variable by which to divide the engine's state, unless that is a leaf. `cursor` starts
    /// at zero and saves time on the way down one path.
    pub(crate) fn choose(&self, engine: &Engine, cursor: &mut usize) -> Option<VarId> {
        let var = match &self.plan {
            Plan::Search(heuristic, _) => heuristic.choose_anywhere(&self.graph, engine, cursor)?,
            _ => {
                let suits = |&var: &VarId| {
                    !(engine.store.is_fixed(var)
                        || engine.problem.is_witness(var)
                        || is_loose(engine, var))
                };
                *cursor += self.order[*cursor..].iter().position(suits)?;
                self.order[*cursor]
            }
        };
        (!engine.problem.is_witness(var)).then_some(var)
    }

    /// Lets the kernel look for a better order, given the `share` of its work that will be run.
    pub(crate) fn tune(&mut self, share: f64, stop: &Stop) {
        if let Plan::Kernel(lanes, _) = &mut self.plan {
            lanes.tune(share, stop);
            (self.cost, self.order) = (lanes.cost(), lanes.order().to_vec());
        }
    }

    pub(crate) fn is_cached(&self) -> bool {
        matches!(self.plan, Plan::Cached(_))
    }

    pub(crate) fn worker(&self) -> Worker<'_> {
        match &self.plan {
            Plan::Search(heuristic, shortcuts) => {
                Worker::Search(Enumerator::new(&self.graph, heuristic, *shortcuts))
            }
            Plan::Kernel(lanes, simd) => Worker::Kernel(lanes.counter(*simd), *simd),
            Plan::Cached(cache) => Worker::Cached(cache.walker()),
            Plan::Join(join, simd) => Worker::Join(join, *simd),
            Plan::Permanent(permanent) => Worker::Permanent(permanent),
        }
    }
}

/// One thread's means of counting a piece.
pub(crate) enum Worker<'p> {
    Search(Enumerator<'p>),
    Kernel(Counter<'p>, Simd),
    Cached(Walker<'p>),
    Join(&'p Join, Simd),
    Permanent(&'p Permanent),
}

impl Worker<'_> {
    /// The count of the engine's state, which is the planned one with these variables restricted.
    /// It means nothing if the run was stopped.
    pub(crate) fn count(&mut self, engine: &mut Engine, restricted: &[VarId]) -> Count {
        match self {
            Self::Search(enumerator) => enumerator.count(engine),
            Self::Kernel(counter, _) => {
                counter.add(engine, 1);
                counter.finish()
            }
            Self::Cached(walker) => walker.count(engine, restricted),
            Self::Join(join, _) => join.count(engine),
            Self::Permanent(permanent) => permanent.count(&engine.store),
        }
    }

    pub(crate) fn into_stats(self) -> Stats {
        let mut stats = Stats::default();
        match self {
            Self::Search(enumerator) => stats = enumerator.stats,
            Self::Kernel(counter, simd) => stats.used_kernel(simd, counter.nodes()),
            Self::Cached(walker) => stats = walker.stats(),
            Self::Permanent(_) => stats.used(Method::Cache),
            Self::Join(_, simd) => {
                stats.used(Method::Join);
                stats.simd = Some(simd);
            }
        }
        stats
    }
}
