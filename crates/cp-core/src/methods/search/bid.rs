//! Plain search as a bidder: it picks an order of variables by Knuth's estimate. Random descents
//! can miss nearly all of a lopsided tree, so the estimate must then hold up in a trial.

use super::Enumerator;
use crate::algebra::{Answer, Question};
use crate::base::Settings;
use crate::base::costs::{
    DESCENT_NANOS, HOPELESS, IMPRACTICAL_NANOS, LEAD_OVER_FIRM_BID, LEAD_OVER_ORDER,
    LONGEST_PROBED_NANOS, LONGEST_TESTED_NANOS, ONE_ORDER_NANOS, OVERRUN, PROBING_SHARE,
    PROVING_SHARE, SHORT_SEARCH_NANOS,
};
use crate::engine::Engine;
use crate::methods::bid::{Bid, Context, Forecast, Parts, Plan, Refusal, Unfinished, Work, Worker};
use crate::methods::listing::Listing;
use crate::store::VarId;
use crate::structure::branching::Heuristic;
use crate::structure::graph::ConstraintGraph;
use crate::structure::probe::Knuth;
use crate::{Simd, Stats};
use std::sync::Arc;

const TASKS_PER_THREAD: usize = 256;
const FEWEST_DESCENTS: u32 = 3;
const MOST_DESCENTS: u32 = 512;

struct Search {
    /// The model's own order is first. Once their estimates are good enough, only the best is left.
    orders: Vec<(Arc<Heuristic>, Knuth)>,
    /// The nanoseconds that are left to do, once the order is settled.
    left: Option<f64>,
    trial: Option<Trial>,
}

/// A run of the workload that can be paused. It has an engine of its own, whose levels stay open.
struct Trial {
    engine: Engine,
    enumerator: Enumerator,
    /// The size of the symmetry group behind the tasks, how many are done, and their answer.
    group_size: Option<u64>,
    done: usize,
    answer: Answer,
    /// The share of the workload that is done.
    progress: f64,
}

pub(crate) fn bid(context: &mut Context) -> Result<Bid, Refusal> {
    Listing::check(context.question)?;
    context.afford(context.graph.size() as f64 * DESCENT_NANOS, 1.0)?;
    let mut search = Search::new(context);
    let (heuristic, estimate) = &mut search.orders[0];
    let allowance = context.allowance / context.settings.costs.overhead;
    while estimate.descents < FEWEST_DESCENTS
        && estimate.descend(context.engine, context.graph, heuristic, allowance - estimate.spent)
        && estimate.nanos() < IMPRACTICAL_NANOS
    {}
    if estimate.descents == 0 {
        return Err(context.defer(context.allowance, 1.0));
    }
    let forecast = Forecast::Rough(search.first_forecast(context));
    Ok(Bid::new(search, forecast))
}

/// Search in the model's own order, for a component that no method has bid for. With a context, it
/// also estimates its time.
pub(crate) fn last_resort(heuristic: Heuristic, context: Option<&mut Context>) -> Bid {
    let orders = vec![(heuristic.into(), Knuth::new())];
    let mut search = Search { orders, left: None, trial: None };
    if let Some(context) = context {
        search.probe(context, f64::INFINITY);
    }
    let forecast = Forecast::Firm(search.best().1.nanos());
    Bid::new(search, forecast)
}

impl Search {
    fn new(context: &Context) -> Self {
        let heuristics = context.priorities.heuristics(context.graph).into_iter();
        let orders = heuristics.map(|heuristic| (heuristic.into(), Knuth::new())).collect();
        Self { orders, left: None, trial: None }
    }

    /// A few descents tend to miss the large subtrees, so a later order needs a clear lead.
    fn best(&self) -> &(Arc<Heuristic>, Knuth) {
        let others = self.orders[1..].iter().filter(|order| order.1.descents > 0);
        others.fold(&self.orders[0], |best, order| {
            if order.1.nanos() * LEAD_OVER_ORDER < best.1.nanos() { order } else { best }
        })
    }

    /// The steps of heavy propagators look cheap, so search must lead a firm bid by far.
    fn has_no_lead(nanos: f64, context: &Context) -> bool {
        nanos.min(HOPELESS) * context.share * LEAD_OVER_FIRM_BID > context.firm_rival
    }

    fn first_forecast(&self, context: &Context) -> f64 {
        let nanos = self.best().1.nanos();
        if Self::has_no_lead(nanos, context) { nanos * LEAD_OVER_FIRM_BID } else { nanos }
    }

    /// Descends for about `nanos` more, and says whether the estimates are good enough.
    fn probe(&mut self, context: &mut Context, mut nanos: f64) -> bool {
        while context.engine.store.stop.result().is_ok() {
            let best = self.best().1.nanos();
            let run = (best * context.share).min(context.rival) * context.planned_share;
            let is_open = |estimate: &Knuth| {
                let is_clear = estimate.nanos() > (best * 4.0).min(IMPRACTICAL_NANOS)
                    || estimate.spent > estimate.nanos();
                let is_enough = estimate.descents >= FEWEST_DESCENTS
                    && estimate.spent > run.min(LONGEST_PROBED_NANOS) * PROBING_SHARE;
                estimate.descents == 0
                    || !(is_clear || is_enough || estimate.descents == MOST_DESCENTS)
            };
            let tried = if (ONE_ORDER_NANOS..HOPELESS).contains(&run) { usize::MAX } else { 1 };
            let Some((heuristic, estimate)) =
                self.orders.iter_mut().take(tried).find(|order| is_open(&order.1))
            else {
                break;
            };
            if nanos <= 0.0 {
                return false;
            }
            nanos += estimate.spent;
            estimate.descend(context.engine, context.graph, heuristic, f64::INFINITY);
            nanos -= estimate.spent;
        }
        true
    }

    fn settle_order(&mut self, context: &mut Context) -> f64 {
        let (heuristic, estimate) = self.best().clone();
        let (mut heuristic, nanos) = (Heuristic::clone(&heuristic), estimate.nanos());
        if nanos * context.share * context.planned_share
            > ONE_ORDER_NANOS * context.settings.costs.overhead
        {
            heuristic.rank_by_impact(context.graph, context.engine);
        }
        self.orders = vec![(heuristic.into(), estimate)];
        *self.left.insert(nanos)
    }

    fn enumerator(&self, question: &Question, settings: &Settings, simd: Simd) -> Enumerator {
        Enumerator::new(self.best().0.clone(), question, settings, simd)
    }

    fn run_trial(&mut self, context: &mut Context, nanos: f64) -> Forecast {
        let Context { graph, question, settings, workload, .. } = *context;
        self.trial.take_if(|trial| trial.group_size != workload.group_size);
        if self.trial.is_none() {
            let mut engine = context.engine.fork();
            engine.steps = 0;
            // What it hands to the kernel shows in its forecasts.
            let enumerator = self.enumerator(question, settings, settings.assumed_simd());
            let (group_size, answer) = (workload.group_size, Answer::default());
            self.trial =
                Some(Trial { engine, enumerator, group_size, done: 0, answer, progress: 0.0 });
        }
        let estimate = self.orders[0].1.nanos();
        let Some(Trial { engine, enumerator, done, answer, progress, .. }) = &mut self.trial else {
            unreachable!("it has just been made");
        };
        let (limit, steps) = (enumerator.clock(engine) + nanos, engine.steps);
        while let Some(task) = workload.tasks.get(*done) {
            if !enumerator.frames.is_empty() || task.enter(engine) {
                let Some(own) = enumerator.run(graph, engine, limit) else { break };
                answer.add(own, &task.weight, &engine.store.stop);
                engine.store.pop();
            }
            *done += 1;
        }
        context.engine.steps += engine.steps - steps;
        if *done == workload.tasks.len() {
            settings.record(&engine.stats());
            settings.record(&enumerator.handover.stats);
            return Forecast::Finished(std::mem::take(answer));
        }
        let (spent, expected) = (enumerator.clock(engine), estimate * workload.share);
        let now = (*done as f64 + enumerator.progress()) / workload.tasks.len() as f64;
        // Branches that fail early look like progress, so only its latest rate tells.
        let rate = (now - std::mem::replace(progress, now)).max(0.0) / nanos;
        let parts = (1.0 + (1.0 - now) / rate / spent).min(HOPELESS);
        if spent < expected * PROVING_SHARE {
            return Forecast::Rough(estimate);
        }
        // The first branches may hold nearly all of the tree, so slow progress proves little.
        let whole = expected.max(spent * parts.min(OVERRUN * parts.powf(0.1)));
        // A search that is believed begins again on all threads, unless it is short or well on its way.
        let is_on_course = spent * parts < expected * OVERRUN;
        if is_on_course && expected > SHORT_SEARCH_NANOS.max(spent * OVERRUN) {
            return Forecast::Firm(whole / workload.share);
        }
        Forecast::Rough((whole - spent).max(spent / OVERRUN) / workload.share)
    }
}

impl Plan for Search {
    fn parts(&self) -> Parts {
        Parts::Apart(TASKS_PER_THREAD)
    }

    fn order(&self) -> &[VarId] {
        &[]
    }

    fn choose(
        &self,
        graph: &ConstraintGraph,
        engine: &Engine,
        cursor: &mut usize,
    ) -> Option<VarId> {
        let var = self.best().0.choose_anywhere(graph, engine, cursor)?;
        (!engine.problem.is_witness(var)).then_some(var)
    }

    fn trial(&mut self, context: &mut Context, nanos: f64) -> Result<Forecast, &'static str> {
        if self.left.is_none() && !self.probe(context, nanos) {
            return Ok(Forecast::Rough(self.first_forecast(context)));
        }
        if Self::has_no_lead(self.left.unwrap_or(self.best().1.nanos()), context) {
            return Err("it has no clear lead over the bit-parallel searches");
        }
        let left = self.left.unwrap_or_else(|| self.settle_order(context));
        if left * context.share > LONGEST_TESTED_NANOS {
            return Ok(Forecast::Firm(left));
        }
        let forecast = self.run_trial(context, nanos);
        if let Forecast::Rough(left) = forecast {
            self.left = Some(left);
        }
        Ok(forecast)
    }

    fn prepare(&mut self, context: &mut Context) -> Result<Option<f64>, &'static str> {
        self.trial = None;
        let is_due = self.left.is_none() && self.orders[0].1.descents > 0;
        Ok((is_due && self.probe(context, f64::INFINITY)).then(|| self.settle_order(context)))
    }

    fn worker<'p>(&'p self, work: Work<'p>) -> Box<dyn Worker + 'p> {
        let Work { graph, question, settings, limit } = work;
        let enumerator = self.enumerator(question, settings, settings.simd());
        Box::new(Searcher { enumerator, graph, limit, spent: 0.0 })
    }
}

struct Searcher<'p> {
    enumerator: Enumerator,
    graph: &'p ConstraintGraph,
    limit: f64,
    spent: f64,
}

impl Worker for Searcher<'_> {
    fn answer(&mut self, engine: &mut Engine) -> Result<Answer, Unfinished> {
        let (depth, began) = (engine.store.depth(), self.enumerator.clock(engine));
        let answer = self.enumerator.run(self.graph, engine, began + self.limit - self.spent);
        self.spent += self.enumerator.clock(engine) - began;
        engine.store.pop_to(depth);
        answer.ok_or(Unfinished::Overran(2.0 * self.spent))
    }

    fn stats(&self) -> Stats {
        self.enumerator.handover.stats.clone()
    }
}
