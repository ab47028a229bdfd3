//! Knuth's estimate of a search tree: follow one random path, and take each node for as many as
//! the choices above it multiply to.

use super::branching::{Heuristic, branches};
use super::graph::ConstraintGraph;
use crate::base::costs::{HOPELESS, STEP_NANOS};
use crate::engine::Engine;
use crate::store::VarId;

/// Where a random path ended.
pub(crate) struct Probe {
    /// How many nodes the last one stands for, or zero at a dead end.
    pub(crate) weight: f64,
    /// The time for all the nodes above it.
    pub(crate) nanos: f64,
}

/// Descends at random until `choose` has no variable or the weight reaches `limit`. The levels
/// stay open.
pub(crate) fn probe(
    engine: &mut Engine,
    rng: &mut fastrand::Rng,
    limit: f64,
    choose: impl Fn(&Engine, &mut usize) -> Option<VarId>,
) -> Probe {
    let (mut probe, mut cursor) = (Probe { weight: 1.0, nanos: 0.0 }, 0);
    while probe.weight > 0.0
        && probe.weight < limit
        && let Some(var) = choose(engine, &mut cursor)
    {
        let (before, mut open) = (engine.steps, branches(&engine.store, var));
        open.retain(|&(lo, hi)| {
            let survives = engine.descend(|store| store.set_bounds(var, lo, hi));
            survives.then(|| engine.store.pop()).is_some()
        });
        probe.nanos += probe.weight * (engine.steps - before) as f64 * STEP_NANOS;
        let taken = open.get(rng.u32(..open.len().max(1) as u32) as usize);
        let is_alive =
            taken.is_some_and(|&(lo, hi)| engine.descend(|store| store.set_bounds(var, lo, hi)));
        probe.weight = if is_alive { probe.weight * open.len() as f64 } else { 0.0 };
    }
    probe
}

/// The mean of some descents' estimates of a search. It is the same on any machine.
#[derive(Clone)]
pub(crate) struct Knuth {
    rng: fastrand::Rng,
    total: f64,
    pub(crate) descents: u32,
    /// The nanoseconds that the descents took.
    pub(crate) spent: f64,
}

impl Knuth {
    pub(crate) fn new() -> Self {
        Self { rng: fastrand::Rng::with_seed(0), total: 0.0, descents: 0, spent: 0.0 }
    }

    /// What the search is expected to take.
    pub(crate) fn nanos(&self) -> f64 {
        self.total / f64::from(self.descents.max(1))
    }

    /// Makes one more descent, unless that takes longer than `nanos`, and says whether it did.
    pub(crate) fn descend(
        &mut self,
        engine: &mut Engine,
        graph: &ConstraintGraph,
        heuristic: &Heuristic,
        nanos: f64,
    ) -> bool {
        let (depth, began, nodes) = (engine.store.depth(), engine.steps, engine.nodes);
        let spent = |engine: &Engine| (engine.steps - began) as f64 * STEP_NANOS;
        let choose = |engine: &Engine, cursor: &mut usize| {
            heuristic.choose_anywhere(graph, engine, cursor).filter(|_| spent(engine) <= nanos)
        };
        let counted = |engine: &Engine, cursor: &mut usize| {
            choose(engine, cursor).filter(|&var| !engine.problem.is_witness(var))
        };
        // One choice may set off a propagation that takes far longer than was allowed.
        engine.most_steps = began.saturating_add((nanos / STEP_NANOS) as u64).saturating_add(1);
        let end = probe(engine, &mut self.rng, HOPELESS, counted);
        let mut estimate = end.nanos + end.weight * STEP_NANOS;
        if end.weight > 0.0 && end.weight < HOPELESS {
            // A witness takes about one path.
            let before = spent(engine);
            probe(engine, &mut self.rng, f64::INFINITY, choose);
            estimate += end.weight * (spent(engine) - before) / 2.0;
        }
        engine.store.pop_to(depth);
        engine.most_steps = u64::MAX;
        (engine.nodes, self.spent) = (nodes, self.spent + spent(engine) + STEP_NANOS);
        let is_whole = spent(engine) <= nanos;
        if is_whole {
            (self.total, self.descents) = (self.total + estimate, self.descents + 1);
        }
        is_whole
    }
}
