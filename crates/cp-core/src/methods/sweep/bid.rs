//! The sweep as a bidder.

use super::candidate::{Candidate, Orbit};
use super::candidates::{Candidates, Standing};
use super::marks::MOST_SCORE;
use super::network::{self, STOPPED};
use super::part::RESTING_PARTS;
use super::samples::Sampler;
use super::stepper::with_words;
use super::{marginals, snapshot};
use crate::Stats;
use crate::algebra::{Algebra, Answer, Goal, Question, Valuation, Value};
use crate::base::costs::{
    FIRST_ORDERING_NANOS, LONGEST_TRIAL_NANOS, SWEEP_BACKWARD_FACTOR, SWEEP_BID_NANOS,
    SWEEP_BIDDING_SHARE, SWEEP_COMPILING_NANOS, SWEEP_MENTION_NANOS,
};
use crate::base::{Settings, Stop, locked};
use crate::engine::Engine;
use crate::methods::bid::{Bid, Context, Forecast, Parts, Plan, Refusal, Unfinished, Work, Worker};
use crate::store::VarId;
use crate::structure::graph::ConstraintGraph;
use crate::structure::tasks::Workload;
use fastrand::Rng;
use std::sync::Mutex;

/// The most nanoseconds that a bid spends on orders.
const LONGEST_BIDDING_NANOS: f64 = LONGEST_TRIAL_NANOS / 2.0;
/// A trial this long makes the program of a sweep that leads, whatever that is said to cost.
const LONGEST_WAIT_NANOS: f64 = 10e6;
/// Fixing a few values saves a sweep nothing, unless they stand for many.
const LEAST_ORBIT: f64 = 100.0;

struct Sweep {
    /// What it sweeps for.
    question: Question,
    /// If one variable's marginals were asked for: that, and its least value, from which it scores.
    scored: Option<(VarId, i64)>,
    /// A worker at the planned state takes them, with all that their trials have done.
    candidates: Mutex<Option<Candidates>>,
    sampler: Mutex<Option<Sampler>>,
    order: Vec<VarId>,
    has_seen_symmetries: bool,
}

pub(crate) fn bid(context: &mut Context) -> Result<Bid, Refusal> {
    let Context { engine, graph, .. } = &*context;
    if context.question.goal == Goal::Circuit {
        return Err("it keeps no circuit".into());
    }
    let compiling = (graph.values as f64 / graph.len() as f64).min(64.0) * SWEEP_COMPILING_NANOS;
    let price = SWEEP_BID_NANOS + graph.size() as f64 * compiling.max(SWEEP_MENTION_NANOS);
    context.afford(price, SWEEP_BIDDING_SHARE)?;
    let (question, scored) = forward_if_possible(context.question, engine);
    let allowance = context.budget(SWEEP_BIDDING_SHARE).min(LONGEST_BIDDING_NANOS);
    let candidates = Candidates::new(engine, graph, &question, allowance)?;
    let order = candidates.all.iter().take(1).flat_map(Candidate::engine_order);
    let order = order.chain(graph.vars.iter().copied()).collect();
    let forecast = match candidates.all.is_empty() {
        true => Forecast::Finished(Answer::default()),
        false => forecast(&candidates, &question),
    };
    let (candidates, sampler) = (Mutex::new(Some(candidates)), Mutex::default());
    let sweep = Sweep { question, scored, candidates, sampler, order, has_seen_symmetries: false };
    Ok(Bid::new(sweep, forecast))
}

/// One variable's marginals are a polynomial in its value, which needs no backward pass.
fn forward_if_possible(question: &Question, engine: &Engine) -> (Question, Option<(VarId, i64)>) {
    let &[var] = question.wanted() else { return (question.clone(), None) };
    let (min, max) = engine.store.bounds(var);
    if max.abs_diff(min) > MOST_SCORE {
        return (question.clone(), None);
    }
    let mut valuation = Valuation::clone(&question.valuation);
    valuation.algebra = Algebra::Polynomial;
    valuation.set_scores(var, 1, min);
    (Question { valuation: valuation.into(), goal: Goal::Total }, Some((var, min)))
}

fn forecast(candidates: &Candidates, question: &Question) -> Forecast {
    if question.goal == Goal::Total {
        return Forecast::Rough(candidates.bid());
    }
    // A backward pass begins anew, so its trials only show how long it is.
    let spent = candidates.all.first().map_or(0.0, Candidate::spent);
    let nanos = (spent + candidates.bid()) * SWEEP_BACKWARD_FACTOR;
    if spent * 3.0 > candidates.bid() { Forecast::Firm(nanos) } else { Forecast::Rough(nanos) }
}

impl Sweep {
    /// The candidates for the variables of `graph` that are free in the engine's state, and the
    /// product of the other variables' marks.
    fn replanned(
        &self,
        engine: &Engine,
        graph: &ConstraintGraph,
    ) -> Result<(Candidates, Value), network::Refusal> {
        let free = graph.free(engine);
        let candidates = Candidates::new(engine, &free, &self.question, LONGEST_BIDDING_NANOS)?;
        Ok((candidates, self.question.valuation.of_fixed(engine, graph.vars.iter().copied())))
    }

    /// Where symmetry leaves one state that stands for many, the ways to sweep that.
    fn representative(&self, context: &mut Context) -> Option<(Candidates, Orbit)> {
        let Workload { tasks, group_size, .. } =
            Workload::split(context.engine, context.symmetries, 1);
        let ([task], group_size) = (&tasks[..], group_size?) else { return None };
        if task.weight.to_f64() < LEAST_ORBIT * context.settings.costs.overhead
            || !task.enter(context.engine)
        {
            return None;
        }
        let restricted = self.replanned(context.engine, context.graph);
        context.engine.store.pop();
        let (candidates, mut factor) = restricted.ok()?;
        factor.multiply(&task.weight.clone().into(), &context.engine.store.stop);
        Some((candidates, Orbit { factor, group_size }))
    }

    /// The answer, from the sum that a forward pass gave.
    fn answer(&self, total: Value, stop: &Stop) -> Answer {
        let Some((var, least)) = self.scored else { return total.into() };
        let mut answer = Answer::default();
        for (score, weight) in total.into_terms() {
            answer.total.add(weight.clone().into(), stop);
            answer.marginals.insert((var, least + score as i64), weight);
        }
        answer
    }

    fn go_backward(
        &self,
        candidates: Candidates,
        settings: &Settings,
        stop: &Stop,
    ) -> Result<Answer, network::Refusal> {
        let Some(mut candidate) = candidates.best(settings, stop)? else {
            return Ok(Answer::default());
        };
        settings.record(&candidate.stats());
        let (program, pass) = candidate.begun.as_mut().ok_or(STOPPED)?;
        *pass = Default::default();
        if self.question.goal != Goal::Samples {
            let network = &candidate.network;
            return marginals::marginals(network, program, &self.question, settings, stop);
        }
        // Components that are alike must not draw alike.
        let own = self.order.iter().map(|var| u64::from(var.0)).min().unwrap_or(0);
        let rng = Rng::with_seed(Rng::with_seed(settings.seed).u64(..) ^ own);
        let (sampler, total) = Sampler::new(candidate, settings, stop, rng)?;
        *locked(&self.sampler) = Some(sampler);
        Ok(total.into())
    }
}

impl Plan for Sweep {
    fn parts(&self) -> Parts {
        Parts::Repeating
    }

    fn order(&self) -> &[VarId] {
        &self.order
    }

    fn worker<'p>(&'p self, work: Work<'p>) -> Box<dyn Worker + 'p> {
        Box::new(Sweeper { sweep: self, work })
    }

    fn trial(&mut self, context: &mut Context, nanos: f64) -> Result<Forecast, &'static str> {
        let settings = context.settings;
        let may_restrict = context.question.goal == Goal::Total
            && context.symmetries.is_some()
            && nanos >= FIRST_ORDERING_NANOS * settings.costs.overhead;
        let is_due = may_restrict && !std::mem::replace(&mut self.has_seen_symmetries, true);
        let restricted = is_due.then(|| self.representative(context)).flatten();
        let (mut kept, stop) = (locked(&self.candidates), &context.engine.store.stop);
        let candidates = kept.as_mut().ok_or("it has been run")?;
        restricted.into_iter().for_each(|(other, orbit)| candidates.adopt(other, &orbit));
        // The price of a large program is rough, so a leader does not wait long for it.
        let standing = match candidates.nanos() < context.rival {
            false => Standing::Behind,
            true if nanos < LONGEST_WAIT_NANOS * settings.costs.overhead => Standing::Leading,
            true => Standing::Needed,
        };
        let memory = context.trial_memory;
        let is_finished =
            candidates.trial(&Settings { memory, ..settings.clone() }, stop, nanos, standing)?;
        candidates.rest(settings.memory / RESTING_PARTS);
        Ok(match self.question.goal {
            Goal::Total if is_finished => {
                candidates.all.iter().for_each(|finished| settings.record(&finished.stats()));
                Forecast::Finished(self.answer(candidates.total(stop), stop))
            }
            _ => forecast(candidates, &self.question),
        })
    }

    fn gains_by_modulus(&self) -> bool {
        true
    }

    fn stats_so_far(&self) -> Stats {
        let candidates = locked(&self.candidates);
        candidates.iter().find_map(|own| own.all.first()).map(Candidate::stats).unwrap_or_default()
    }

    fn estimate(&self, engine: &Engine, rng: &mut Rng) -> Option<f64> {
        let (candidates, stop) = (locked(&self.candidates), &engine.store.stop);
        let best = candidates.as_ref()?.all.first()?;
        let (program, _) = best.begun.as_ref()?;
        let factor = best.total(Value::ONE, stop).number().to_f64();
        let is_counted = program.steps.iter().all(|step| !step.is_witness);
        is_counted.then(|| factor * with_words!(program, program.estimate(rng, stop)))
    }

    fn draw(&mut self, _: &Settings, engine: &mut Engine, rng: &mut Rng) -> bool {
        let Ok(Some(sampler)) = self.sampler.get_mut() else { return false };
        sampler.draw(engine, rng)
    }
}

struct Sweeper<'p> {
    sweep: &'p Sweep,
    work: Work<'p>,
}

impl Worker for Sweeper<'_> {
    fn answer(&mut self, engine: &mut Engine) -> Result<Answer, Unfinished> {
        let Self { sweep, work: Work { graph, settings, limit, .. } } = *self;
        let (is_planned, stop) = (graph.is_current(engine), &engine.store.stop);
        let planned = is_planned.then(|| locked(&sweep.candidates).take()).flatten();
        let (mut candidates, mut total) = match planned {
            Some(candidates) => (candidates, Value::ONE),
            None => sweep.replanned(engine, graph).map_err(Unfinished::Refused)?,
        };
        if sweep.question.goal != Goal::Total {
            return sweep.go_backward(candidates, settings, stop).map_err(Unfinished::Refused);
        }
        let subject =
            settings.snapshots.as_ref().map(|_| snapshot::subject(engine, graph, settings));
        // A lower state could not be taken up again.
        let limit = if is_planned { limit } else { f64::INFINITY };
        let is_finished = candidates.finish(settings, stop, limit, &subject.unwrap_or_default());
        if !is_finished.map_err(Unfinished::Refused)? {
            return Err(Unfinished::Overran(locked(&sweep.candidates).insert(candidates).bid()));
        }
        total.multiply(&candidates.total(stop), stop);
        Ok(sweep.answer(total, stop))
    }

    fn stats(&self) -> Stats {
        Stats::default()
    }
}
