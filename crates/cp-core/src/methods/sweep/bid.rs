//! The sweep as a bidder.

use super::backward;
use super::candidate::Candidate;
use super::candidates::Candidates;
use super::extract::Aim;
use super::network::Point;
use super::pass::with_words;
use crate::base::Settings;
use crate::base::costs::{
    BIDDING_SHARE, FIRST_ORDERING_NANOS, LONGEST_TRIAL_NANOS, QUICK_NANOS, SWEEP_BID_NANOS,
    SWEEP_COMPILING_NANOS,
};
use crate::engine::Engine;
use crate::methods::bid::{Bid, Context, Forecast, Parts, Plan, TOO_SHORT, Worker};
use crate::methods::search;
use crate::store::VarId;
use crate::structure::graph::ConstraintGraph;
use crate::structure::tasks::Workload;
use crate::{Count, Method, Stats};
use fastrand::Rng;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// The most nanoseconds that a bid needs to be allowed.
const LONGEST_BIDDING_NANOS: f64 = LONGEST_TRIAL_NANOS / 2.0;
/// Fixing a few values saves a sweep nothing, unless they stand for many.
const LEAST_ORBIT: f64 = 100.0;
/// Samples are drawn in batches that grow from the first size to the second, or to so many options.
const BATCH_SIZES: (usize, usize) = (16, 1 << 14);
const MOST_BATCH_OPTIONS: usize = 1 << 22;

struct Sweep {
    /// The first worker at the planned state takes them, with all that their trials have done.
    candidates: Mutex<Option<Candidates>>,
    order: Vec<VarId>,
    /// How many values the variables had together. Any lower state has fewer.
    values: u128,
    /// The nanoseconds that the count took, once it is done.
    nanos: AtomicU64,
    sampler: Option<Option<Sampler>>,
    has_seen_symmetries: bool,
}

struct Sampler {
    candidate: Candidate,
    total: Count,
    ready: Vec<Vec<Point>>,
    batch: usize,
}

fn values(engine: &Engine, graph: &ConstraintGraph) -> u128 {
    graph.vars.iter().map(|&var| u128::from(engine.store.size(var))).sum()
}

pub(crate) fn bid(context: &mut Context) -> Result<Bid, &'static str> {
    let Context { engine, graph, .. } = &*context;
    // A sweep that wins mostly does so by far, so its bid may cost more than others.
    let allowance = (context.allowance() / BIDDING_SHARE.sqrt()).min(LONGEST_BIDDING_NANOS);
    let values = values(engine, graph);
    let mentions = graph.size() as f64 * (values as f64 / graph.len() as f64).min(64.0);
    if context.leader.is_some()
        && SWEEP_BID_NANOS + mentions * SWEEP_COMPILING_NANOS > allowance
        && allowance < LONGEST_BIDDING_NANOS
    {
        return Err(TOO_SHORT);
    }
    let candidates = Candidates::new(engine, graph, Aim::Count, allowance)?;
    let mut order: Vec<_> =
        candidates.all.iter().take(1).flat_map(Candidate::engine_order).collect();
    order.extend(&graph.vars);
    let forecast = match candidates.all.is_empty() {
        true => Forecast::Finished(Count::ZERO),
        false => Forecast::Rough(candidates.nanos()),
    };
    Ok(Bid::new(
        Sweep {
            candidates: Mutex::new(Some(candidates)),
            order,
            values,
            nanos: 0.into(),
            sampler: None,
            has_seen_symmetries: false,
        },
        forecast,
    ))
}

/// The candidates for the variables of `graph` that are free in the engine's state.
fn replanned(engine: &Engine, graph: &ConstraintGraph, aim: Aim) -> Option<Candidates> {
    let free = graph.vars.iter().copied().filter(|&var| !engine.store.is_fixed(var));
    Candidates::new(
        engine,
        &ConstraintGraph::new(engine, free.collect()),
        aim,
        LONGEST_BIDDING_NANOS,
    )
    .ok()
}

/// Where symmetry leaves one state that stands for many, adds the ways to sweep that.
fn add_representative(candidates: &mut Candidates, context: &mut Context) -> Option<()> {
    let Workload { tasks, group_size, .. } =
        Workload::split(context.engine, context.symmetries.as_ref(), 1);
    let ([task], group_size) = (&tasks[..], group_size?) else { return None };
    (task.weight.to_f64() >= LEAST_ORBIT * context.settings.testing.fixed_costs).then_some(())?;
    task.enter(context.engine).then_some(())?;
    let restricted = replanned(context.engine, context.graph, Aim::Count);
    context.engine.store.pop();
    restricted.map(|other| candidates.adopt(other, (task.weight.clone(), group_size)))
}

/// The count of a candidate that has finished.
fn total(candidate: &Candidate, settings: &Settings) -> Count {
    let total: Count = candidate.totals().iter().cloned().sum();
    let Some((orbit, group_size)) = &candidate.network.orbit else { return total };
    settings.record(&Stats { symmetries: Some(*group_size), ..Stats::of(Method::Symmetry) });
    total * orbit
}

impl Plan for Sweep {
    fn parts(&self) -> Parts {
        Parts::Repeating
    }

    fn order(&self) -> &[VarId] {
        &self.order
    }

    fn worker<'p>(
        &'p self,
        graph: &'p ConstraintGraph,
        settings: &'p Settings,
    ) -> Box<dyn Worker + 'p> {
        Box::new(Sweeper { sweep: self, graph, settings })
    }

    fn trial(&mut self, context: &mut Context, nanos: f64) -> Forecast {
        let Ok(Some(candidates)) = self.candidates.get_mut() else {
            return Forecast::Lost("it has been run");
        };
        let is_long = nanos >= FIRST_ORDERING_NANOS * context.settings.testing.fixed_costs;
        if is_long
            && context.symmetries.is_some()
            && !std::mem::replace(&mut self.has_seen_symmetries, true)
        {
            add_representative(candidates, context);
        }
        let (settings, is_leading) = (context.settings, candidates.nanos() < context.rival);
        match candidates.trial(settings, &context.engine.store.stop, nanos, is_leading) {
            Ok(true) => {
                settings.record(&candidates.all[0].stats());
                self.nanos = (candidates.all[0].spent() as u64).into();
                Forecast::Finished(total(&candidates.all[0], settings))
            }
            Ok(false) => Forecast::Rough(candidates.bid()),
            Err(refusal) => Forecast::Lost(refusal),
        }
    }

    fn estimate(&self, engine: &Engine, rng: &mut Rng) -> Option<f64> {
        let candidates = self.candidates.lock().ok()?;
        let best = candidates.as_ref()?.all.first()?;
        let (program, _) = best.begun.as_ref()?;
        let orbit = best.network.orbit.as_ref().map_or(1.0, |orbit| orbit.0.to_f64());
        let is_counted = program.steps.iter().all(|step| !step.is_hidden);
        is_counted.then(|| orbit * with_words!(program, program.estimate(rng, &engine.store.stop)))
    }

    fn draw(
        &mut self,
        graph: &ConstraintGraph,
        settings: &Settings,
        engine: &mut Engine,
        rng: &mut Rng,
    ) -> Option<bool> {
        // The plan decides the series, so it must not depend on the threads.
        let settings = &Settings { threads: 1, ..settings.clone() };
        let sampler = self.sampler.get_or_insert_with(|| {
            let (mut candidates, stop) =
                (replanned(engine, graph, Aim::Sample)?, &engine.store.stop);
            // Without alike fields sorted it may be hopeless, where counting again is not.
            let again = *self.nanos.get_mut() as f64 * graph.len() as f64;
            let trial = candidates.trial(
                settings,
                stop,
                again.clamp(QUICK_NANOS, LONGEST_TRIAL_NANOS),
                true,
            );
            (trial.ok()? || candidates.nanos() < LONGEST_TRIAL_NANOS + again).then_some(())?;
            let candidate = candidates.finish(settings, stop).ok()??;
            let total = total(&candidate, settings);
            Some(Sampler { candidate, total, ready: Vec::new(), batch: BATCH_SIZES.0 })
        });
        let Sampler { candidate, total, ready, batch } = sampler.as_mut()?;
        if ready.is_empty() {
            let program = &candidate.begun.as_ref()?.0;
            let Some(paths) =
                backward::paths(program, (*batch, total), settings, &engine.store.stop, rng)
            else {
                *sampler = None;
                return None;
            };
            *ready = paths;
            *batch = (*batch * 4).min(BATCH_SIZES.1).min(1 + MOST_BATCH_OPTIONS / graph.len());
        }
        Some(backward::assign(&candidate.network, &ready.pop()?, engine, rng))
    }

    fn marginals(
        &self,
        graph: &ConstraintGraph,
        settings: &Settings,
        engine: &Engine,
    ) -> Option<BTreeMap<(VarId, i64), Count>> {
        let Some(candidate) =
            replanned(engine, graph, Aim::Marginals)?.best(settings, &engine.store.stop).ok()?
        else {
            return Some(BTreeMap::new());
        };
        settings.record(&candidate.stats());
        backward::marginals(
            &candidate.network,
            &candidate.begun.as_ref()?.0,
            settings,
            &engine.store.stop,
        )
    }

    fn distribution(
        &self,
        graph: &ConstraintGraph,
        settings: &Settings,
        engine: &Engine,
        terms: &[(i64, VarId)],
    ) -> Option<BTreeMap<i128, Count>> {
        let candidates = replanned(engine, graph, Aim::Distribution(terms))?;
        let Some(candidate) = candidates.finish(settings, &engine.store.stop).ok()? else {
            return Some(BTreeMap::new());
        };
        let counts = (candidate.network.base_score..).zip(candidate.totals().iter().cloned());
        Some(counts.filter(|term| !term.1.is_zero()).collect())
    }
}

struct Sweeper<'p> {
    sweep: &'p Sweep,
    graph: &'p ConstraintGraph,
    settings: &'p Settings,
}

impl Worker for Sweeper<'_> {
    fn count(&mut self, engine: &mut Engine, _: &[VarId]) -> Count {
        let Self { sweep, graph, settings } = *self;
        let planned = || sweep.candidates.lock().unwrap_or_else(PoisonError::into_inner).take();
        let planned = (values(engine, graph) == sweep.values).then(planned).flatten();
        let candidates = planned.or_else(|| replanned(engine, graph, Aim::Count));
        match candidates.and_then(|all| all.finish(settings, &engine.store.stop).ok()) {
            Some(Some(candidate)) => {
                sweep.nanos.fetch_max(candidate.spent() as u64, Relaxed);
                total(&candidate, settings)
            }
            Some(None) => Count::ZERO,
            // A lower state may get another order, which does not fit.
            None => search::count_plainly(engine, graph),
        }
    }

    fn stats(&self) -> Stats {
        Stats::default()
    }
}
