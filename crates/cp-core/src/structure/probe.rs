//! Knuth's estimate of a search tree: follow one random path, and take each node for as many as
//! the choices above it multiply to.

use super::branching::{Heuristic, branches};
use super::graph::ConstraintGraph;
use crate::base::costs::{
    HOPELESS, IMPRACTICAL_NANOS, LONGEST_PROBED_NANOS, PROBING_SHARE, STEP_NANOS,
};
use crate::engine::Engine;
use crate::store::VarId;

const FEWEST_PROBES: u32 = 3;
const MOST_PROBES: u32 = 512;

/// Where a random path ended.
pub(crate) struct Probe {
    /// How many nodes the last one stands for, or zero at a dead end.
    pub(crate) weight: f64,
    /// The time for all the nodes above it.
    pub(crate) nanos: f64,
    pub(crate) path: Vec<VarId>,
}

/// Descends at random until `choose` has no variable or the weight reaches `limit`. The levels
/// stay open.
pub(crate) fn probe(
    engine: &mut Engine,
    rng: &mut fastrand::Rng,
    limit: f64,
    choose: impl Fn(&Engine, &mut usize) -> Option<VarId>,
) -> Probe {
    let (mut probe, mut cursor) = (Probe { weight: 1.0, nanos: 0.0, path: Vec::new() }, 0);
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
        probe.path.push(var);
        let taken = open.get(rng.u32(..open.len().max(1) as u32) as usize);
        let is_alive =
            taken.is_some_and(|&(lo, hi)| engine.descend(|store| store.set_bounds(var, lo, hi)));
        probe.weight = if is_alive { probe.weight * open.len() as f64 } else { 0.0 };
    }
    probe
}

/// The nanoseconds that search by `heuristic` is expected to take. It spends little beside the
/// `planned_share` of that, or of `rival`, that will be run, and gives the same answer on any machine.
pub(crate) fn search_cost(
    engine: &mut Engine,
    graph: &ConstraintGraph,
    heuristic: &Heuristic,
    rival: f64,
    planned_share: f64,
) -> f64 {
    let mut rng = fastrand::Rng::with_seed(0);
    let (depth, began, nodes) = (engine.store.depth(), engine.steps, engine.nodes);
    let (mut total, mut probes) = (0.0, 0);
    let choose =
        |engine: &Engine, cursor: &mut usize| heuristic.choose_anywhere(graph, engine, cursor);
    loop {
        let counted = |engine: &Engine, cursor: &mut usize| {
            choose(engine, cursor).filter(|&var| !engine.problem.is_witness(var))
        };
        let end = probe(engine, &mut rng, HOPELESS, counted);
        total += end.nanos + end.weight * STEP_NANOS;
        if end.weight > 0.0 && end.weight < HOPELESS {
            // A witness takes about one path.
            let before = engine.steps;
            probe(engine, &mut rng, f64::INFINITY, choose);
            total += end.weight * (engine.steps - before) as f64 * STEP_NANOS / 2.0;
        }
        engine.store.pop_to(depth);
        probes += 1;
        let (cost, spent) = (total / f64::from(probes), (engine.steps - began) as f64 * STEP_NANOS);
        let is_clear = cost > (rival * 4.0).min(IMPRACTICAL_NANOS) || spent > cost;
        let is_enough = probes >= FEWEST_PROBES
            && spent > (cost.min(rival) * planned_share).min(LONGEST_PROBED_NANOS) * PROBING_SHARE;
        if is_clear || is_enough || probes == MOST_PROBES || engine.store.stop.result().is_err() {
            engine.nodes = nodes;
            return cost;
        }
    }
}
