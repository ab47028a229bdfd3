//! The sweep as a bidder.

use super::backward;
use super::candidates::{Candidate, Candidates};
use super::extract::Aim;
use super::network::Point;
use super::pass::with_words;
use crate::base::Settings;
use crate::count::costs::{BIDDING_SHARE, LONGEST_TRIAL_NANOS, SWEEP_COMPILING_NANOS};
use crate::count::graph::Graph;
use crate::count::method::{Bid, Forecast, Parts, Plan, Tender, Worker};
use crate::count::methods::search;
use crate::engine::Engine;
use crate::store::VarId;
use crate::{Count, Method, Stats};
use fastrand::Rng;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// The most nanoseconds spent on orders.
const LONGEST_ORDERING_NANOS: f64 = LONGEST_TRIAL_NANOS / 2.0;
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
}

struct Sampler {
    candidate: Candidate,
    total: Count,
    ready: Vec<Vec<Point>>,
    batch: usize,
}

fn values(engine: &Engine, graph: &Graph) -> u128 {
    graph.vars.iter().map(|&var| u128::from(engine.store.size(var))).sum()
}

pub(crate) fn bid(tender: &mut Tender) -> Result<Bid, &'static str> {
    let Tender { engine, graph, .. } = &*tender;
    // A sweep that wins mostly does so by far, so its bid may cost more than others.
    let allowance = (tender.allowance() / BIDDING_SHARE.sqrt()).min(LONGEST_ORDERING_NANOS);
    let values = values(engine, graph);
    let mentions = graph.size() as f64 * (values as f64 / graph.len() as f64).min(64.0);
    if tender.leader.is_some()
        && mentions * SWEEP_COMPILING_NANOS > allowance
        && allowance < LONGEST_ORDERING_NANOS
    {
        return Err("the count is too short to pay for its planning");
    }
    let candidates = Candidates::new(engine, graph, Aim::Count, allowance.min(tender.allowance()))?;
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
        },
        forecast,
    ))
}

fn stats_of(candidate: &Candidate) -> Stats {
    let widest = candidate.begun.as_ref().map_or(0, |begun| begun.1.stepper.widest);
    Stats { widest_layer: widest as u64, ..Stats::of(Method::Sweep) }
}

fn totals(candidate: &Candidate) -> &[Count] {
    candidate.begun.as_ref().map_or(&[], |begun| &begun.1.totals)
}

/// The best candidate for the free variables of `graph` in the engine's state, with its program.
/// The inner `None` means that there is no solution.
fn best(
    engine: &Engine,
    graph: &Graph,
    aim: Aim,
    settings: &Settings,
) -> Option<Option<Candidate>> {
    let free = graph.vars.iter().copied().filter(|&var| !engine.store.is_fixed(var));
    let graph = Graph::new(engine, free.collect());
    let candidates = Candidates::new(engine, &graph, aim, LONGEST_ORDERING_NANOS).ok()?;
    candidates.best(&settings.quiet(), &engine.store.stop).ok()
}

/// Takes a candidate's pass to its end. `None` if the run was stopped.
fn finish(candidate: &mut Candidate, engine: &Engine, settings: &Settings) -> Option<()> {
    let is_finished = candidate.run(settings, &engine.store.stop, true, f64::INFINITY).ok()?;
    settings.record(&stats_of(candidate));
    is_finished.then_some(())
}

impl Plan for Sweep {
    fn parts(&self) -> Parts {
        Parts::Repeating
    }

    fn order(&self) -> &[VarId] {
        &self.order
    }

    fn worker<'p>(&'p self, graph: &'p Graph, settings: &'p Settings) -> Box<dyn Worker + 'p> {
        Box::new(Sweeper { sweep: self, graph, settings })
    }

    fn trial(&mut self, tender: &mut Tender, nanos: f64) -> Forecast {
        let Ok(Some(candidates)) = self.candidates.get_mut() else {
            return Forecast::Lost("it has been run");
        };
        let (settings, is_leading) = (tender.settings.quiet(), candidates.nanos() < tender.rival);
        match candidates.trial(&settings, &tender.engine.store.stop, nanos, is_leading) {
            Ok(true) => {
                settings.record(&stats_of(&candidates.all[0]));
                self.nanos = (candidates.all[0].spent() as u64).into();
                Forecast::Finished(totals(&candidates.all[0]).iter().cloned().sum())
            }
            Ok(false) => Forecast::Rough(candidates.nanos()),
            Err(refusal) => Forecast::Lost(refusal),
        }
    }

    fn estimate(&self, engine: &Engine, rng: &mut Rng) -> Option<f64> {
        let candidates = self.candidates.lock().ok()?;
        let (program, _) = candidates.as_ref()?.all.first()?.begun.as_ref()?;
        let is_counted = program.steps.iter().all(|step| !step.is_hidden);
        is_counted.then(|| with_words!(program, program.estimate(rng, &engine.store.stop)))
    }

    fn draw(
        &mut self,
        graph: &Graph,
        settings: &Settings,
        engine: &mut Engine,
        rng: &mut Rng,
    ) -> Option<bool> {
        // The plan decides the series, so it must not depend on the threads.
        let settings = &Settings { threads: 1, ..settings.clone() };
        let sampler = self.sampler.get_or_insert_with(|| {
            let mut candidate = best(engine, graph, Aim::Sample, settings)??;
            // Without alike fields sorted it may be hopeless, where counting again is not.
            let (program, pass) = candidate.begun.as_ref()?;
            let again = *self.nanos.get_mut() as f64 * graph.len() as f64;
            (pass.remaining(program) < LONGEST_TRIAL_NANOS + again).then_some(())?;
            finish(&mut candidate, engine, settings)?;
            let total = totals(&candidate).iter().cloned().sum();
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
        graph: &Graph,
        settings: &Settings,
        engine: &Engine,
    ) -> Option<BTreeMap<(VarId, i64), Count>> {
        let Some(candidate) = best(engine, graph, Aim::Marginals, settings)? else {
            return Some(BTreeMap::new());
        };
        settings.record(&stats_of(&candidate));
        backward::marginals(
            &candidate.network,
            &candidate.begun.as_ref()?.0,
            settings,
            &engine.store.stop,
        )
    }

    fn distribution(
        &self,
        graph: &Graph,
        settings: &Settings,
        engine: &Engine,
        terms: &[(i64, VarId)],
    ) -> Option<BTreeMap<i128, Count>> {
        let Some(mut candidate) = best(engine, graph, Aim::Distribution(terms), settings)? else {
            return Some(BTreeMap::new());
        };
        finish(&mut candidate, engine, settings)?;
        let counts = (candidate.network.base_score..).zip(totals(&candidate).iter().cloned());
        Some(counts.filter(|term| !term.1.is_zero()).collect())
    }
}

struct Sweeper<'p> {
    sweep: &'p Sweep,
    graph: &'p Graph,
    settings: &'p Settings,
}

impl Worker for Sweeper<'_> {
    fn count(&mut self, engine: &mut Engine, _: &[VarId]) -> Count {
        let Self { sweep, graph, settings } = *self;
        let planned = || sweep.candidates.lock().unwrap_or_else(PoisonError::into_inner).take();
        let planned = (values(engine, graph) == sweep.values).then(planned).flatten();
        let planned =
            planned.and_then(|all| all.all.into_iter().find(|candidate| candidate.begun.is_some()));
        match planned.map(Some).or_else(|| best(engine, graph, Aim::Count, settings)) {
            Some(Some(mut candidate)) => {
                finish(&mut candidate, engine, settings);
                sweep.nanos.fetch_max(candidate.spent() as u64, Relaxed);
                totals(&candidate).iter().cloned().sum()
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
