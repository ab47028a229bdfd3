//! Plain search as a bidder: it picks an order of variables by Knuth's estimate. Random descents
//! can miss nearly all of a lopsided tree, so the estimate must then hold up in a trial.

use super::{Enumerator, Shortcuts};
use crate::base::Settings;
use crate::base::costs::{
    HOPELESS, LEAD_OVER_COVER, LEAD_OVER_KERNEL, LEAD_OVER_SEARCH, LONGEST_TESTED_NANOS,
    ONE_ORDER_NANOS, OVERRUN, PROVING_SHARE, SHORT_SEARCH_NANOS,
};
use crate::engine::Engine;
use crate::methods::bid::{Bid, Context, Forecast, Parts, Plan, Worker};
use crate::store::VarId;
use crate::structure::branching::Heuristic;
use crate::structure::graph::ConstraintGraph;
use crate::structure::probe::search_cost;
use crate::{Count, Method, Stats};
use std::sync::Arc;

const TASKS_PER_THREAD: usize = 256;

struct Search {
    heuristic: Arc<Heuristic>,
    shortcuts: Shortcuts,
    /// Knuth's estimate, in nanoseconds.
    nanos: f64,
    trial: Option<Trial>,
}

/// A count of the workload that can be paused. It has an engine of its own, whose levels stay open.
struct Trial {
    engine: Engine,
    enumerator: Enumerator,
    /// The size of the symmetry group behind the tasks, how many are done, and their count.
    group_size: Option<u64>,
    done: usize,
    total: Count,
    /// The share of the workload that is done.
    progress: f64,
}

impl Search {
    fn new(context: &Context, heuristic: Heuristic, nanos: f64) -> Self {
        let settings = context.settings;
        // If the kernel loses the whole tree, it would lose its parts too.
        let may_use_kernel = settings.allows(Method::Lanes)
            && settings.only.is_none()
            && context.leader != Some(Method::Lanes);
        let shortcuts = Shortcuts {
            components: settings.allows(Method::Components),
            lanes: may_use_kernel.then_some(context.simd),
            fixed_costs: settings.testing.fixed_costs,
        };
        Self { heuristic: heuristic.into(), shortcuts, nanos, trial: None }
    }
}

pub(crate) fn bid(context: &mut Context) -> Result<Bid, &'static str> {
    let (mut best, mut rival) = (None, context.rival / context.share_apart());
    let planned_share = context.share_apart() * context.planned_share;
    for heuristic in context.priorities.heuristics(context.graph) {
        let is_first = best.is_none() && context.leader.is_none();
        if !is_first && !(ONE_ORDER_NANOS..HOPELESS).contains(&(rival * planned_share)) {
            break;
        }
        let lead = match context.leader {
            _ if best.is_some() => LEAD_OVER_SEARCH,
            Some(Method::Cover) => LEAD_OVER_COVER,
            _ => LEAD_OVER_KERNEL,
        };
        let cost =
            search_cost(context.engine, context.graph, &heuristic, rival / lead, planned_share);
        if is_first || cost * lead < rival {
            (best, rival) = (Some(heuristic), cost);
        }
    }
    let mut heuristic = best.ok_or("it has no clear lead over the bit-parallel searches")?;
    if rival * planned_share > ONE_ORDER_NANOS * context.settings.testing.fixed_costs {
        heuristic.rank_by_impact(context.graph, context.engine);
    }
    let is_tested = rival * context.share_apart() < LONGEST_TESTED_NANOS;
    let forecast = if is_tested { Forecast::Rough(rival) } else { Forecast::Firm(rival) };
    Ok(Bid::new(Search::new(context, heuristic, rival), forecast))
}

/// Search in the model's own order, for a component that no method has bid for.
pub(crate) fn last_resort(context: &mut Context, is_tiny: bool) -> Bid {
    let heuristic = context.priorities.heuristics(context.graph).swap_remove(0);
    let nanos = match is_tiny {
        true => 0.0,
        false => search_cost(
            context.engine,
            context.graph,
            &heuristic,
            f64::INFINITY,
            context.planned_share,
        ),
    };
    Bid::new(Search::new(context, heuristic, nanos), Forecast::Firm(nanos))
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
        let var = self.heuristic.choose_anywhere(graph, engine, cursor)?;
        (!engine.problem.is_witness(var)).then_some(var)
    }

    fn worker<'p>(&'p self, graph: &'p ConstraintGraph, _: &'p Settings) -> Box<dyn Worker + 'p> {
        Box::new((Enumerator::new(graph, self.heuristic.clone(), self.shortcuts), graph))
    }

    fn trial(&mut self, context: &mut Context, nanos: f64) -> Forecast {
        let (graph, workload) = (context.graph, &context.workload);
        self.trial.take_if(|trial| trial.group_size != workload.group_size);
        let Trial { engine, enumerator, done, total, progress, .. } =
            self.trial.get_or_insert_with(|| {
                let mut engine = context.engine.fork();
                engine.steps = 0;
                // What it hands to the kernel shows in its forecasts.
                let lanes = self.shortcuts.lanes.and(Some(context.assumed_simd));
                let enumerator = Enumerator::new(
                    graph,
                    self.heuristic.clone(),
                    Shortcuts { lanes, ..self.shortcuts },
                );
                Trial {
                    engine,
                    enumerator,
                    group_size: workload.group_size,
                    done: 0,
                    total: Count::ZERO,
                    progress: 0.0,
                }
            });
        let (limit, steps) = (enumerator.clock(engine) + nanos, engine.steps);
        while let Some(task) = workload.tasks.get(*done) {
            if !enumerator.frames.is_empty() || task.enter(engine) {
                let Some(count) = enumerator.run(graph, engine, limit) else { break };
                *total += count * &task.weight;
                engine.store.pop();
            }
            *done += 1;
        }
        context.engine.steps += engine.steps - steps;
        if *done == workload.tasks.len() {
            context.settings.record(&engine.stats());
            context.settings.record(&enumerator.handover.stats);
            return Forecast::Finished(std::mem::take(total));
        }
        let (spent, expected) = (enumerator.clock(engine), self.nanos * workload.share);
        let now = (*done as f64 + enumerator.progress()) / workload.tasks.len() as f64;
        // Branches that fail early look like progress, so only its latest rate tells.
        let rate = (now - std::mem::replace(progress, now)).max(0.0) / nanos;
        let parts = (1.0 + (1.0 - now) / rate / spent).min(HOPELESS);
        if spent < expected * PROVING_SHARE {
            return Forecast::Rough(self.nanos);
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

impl Worker for (Enumerator, &ConstraintGraph) {
    fn count(&mut self, engine: &mut Engine, _: &[VarId]) -> Count {
        self.0.count(self.1, engine)
    }

    fn stats(&self) -> Stats {
        self.0.handover.stats.clone()
    }
}
