//! Plain search as a bidder: it picks an order of variables by Knuth's estimate.

use super::{Enumerator, Shortcuts};
use crate::base::Settings;
use crate::count::branching::Heuristic;
use crate::count::costs::{
    HOPELESS, LEAD_OVER_COVER, LEAD_OVER_KERNEL, LEAD_OVER_SEARCH, ONE_ORDER_NANOS, OVERRUN,
    STEP_NANOS, TESTED_SEARCH_NANOS,
};
use crate::count::graph::Graph;
use crate::count::method::{Bid, Forecast, Parts, Plan, Tender, Worker};
use crate::count::probe::search_cost;
use crate::engine::Engine;
use crate::store::VarId;
use crate::{Count, Method, Stats};

const TASKS_PER_THREAD: usize = 256;

struct Search {
    heuristic: Heuristic,
    shortcuts: Shortcuts,
    /// The nanoseconds that it is expected to take, and that its trials have been given.
    nanos: f64,
    budget: f64,
}

impl Search {
    fn new(tender: &Tender, heuristic: Heuristic, nanos: f64) -> Self {
        let settings = tender.settings;
        // If the kernel loses the whole tree, it would lose its parts too.
        let may_use_kernel = settings.allows(Method::Lanes)
            && settings.only.is_none()
            && tender.leader != Some(Method::Lanes);
        let shortcuts = Shortcuts {
            components: settings.allows(Method::Components),
            lanes: may_use_kernel.then_some(tender.simd),
            fixed_costs: settings.testing.fixed_costs,
        };
        Self { heuristic, shortcuts, nanos, budget: 0.0 }
    }

    /// Descents that all fail early say nothing of a deep tree, so a short search must prove it.
    fn forecast(&self, tender: &Tender) -> Forecast {
        let is_short = self.nanos * tender.workload.share < TESTED_SEARCH_NANOS;
        if is_short { Forecast::Rough(self.nanos) } else { Forecast::Firm(self.nanos) }
    }
}

pub(crate) fn bid(tender: &mut Tender) -> Result<Bid, &'static str> {
    let (mut best, mut rival) = (None, tender.rival / tender.share);
    let portion = tender.share * tender.portion;
    for heuristic in tender.priorities.heuristics(tender.graph) {
        let is_first = best.is_none() && tender.leader.is_none();
        if !is_first && !(ONE_ORDER_NANOS..HOPELESS).contains(&(rival * portion)) {
            break;
        }
        let lead = match tender.leader {
            _ if best.is_some() => LEAD_OVER_SEARCH,
            Some(Method::Cover) => LEAD_OVER_COVER,
            _ => LEAD_OVER_KERNEL,
        };
        let cost = search_cost(tender.engine, tender.graph, &heuristic, rival / lead, portion);
        if is_first || cost * lead < rival {
            (best, rival) = (Some(heuristic), cost);
        }
    }
    let search = Search::new(
        tender,
        best.ok_or("it has no clear lead over the bit-parallel searches")?,
        rival,
    );
    let forecast = search.forecast(tender);
    Ok(Bid::new(search, forecast))
}

/// Search in the model's own order, for a piece that no method has bid for.
pub(crate) fn last_resort(tender: &mut Tender, is_tiny: bool) -> Bid {
    let heuristic = tender.priorities.heuristics(tender.graph).swap_remove(0);
    let nanos = match is_tiny {
        true => 0.0,
        false => {
            search_cost(tender.engine, tender.graph, &heuristic, f64::INFINITY, tender.portion)
        }
    };
    Bid::new(Search::new(tender, heuristic, nanos), Forecast::Firm(nanos))
}

impl Plan for Search {
    fn parts(&self) -> Parts {
        Parts::Apart(TASKS_PER_THREAD)
    }

    fn order(&self) -> &[VarId] {
        &[]
    }

    fn choose(&self, graph: &Graph, engine: &Engine, cursor: &mut usize) -> Option<VarId> {
        let var = self.heuristic.choose_anywhere(graph, engine, cursor)?;
        (!engine.problem.is_witness(var)).then_some(var)
    }

    fn worker<'p>(&'p self, graph: &'p Graph, _: &'p Settings) -> Box<dyn Worker + 'p> {
        Box::new(Enumerator::new(graph, &self.heuristic, self.shortcuts))
    }

    /// A search cannot go on later, so it saves its budgets up until it should be able to finish.
    fn trial(&mut self, tender: &mut Tender, nanos: f64) -> Forecast {
        let (engine, share) = (&mut *tender.engine, tender.workload.share);
        self.budget += nanos;
        if self.budget < 2.0 * self.nanos * share {
            return Forecast::Rough(self.nanos);
        }
        let mut enumerator = Enumerator::new(tender.graph, &self.heuristic, self.shortcuts);
        enumerator.step_limit = engine.steps + (self.budget / STEP_NANOS) as u64;
        let (tasks, mut total) = (&tender.workload.tasks, Count::ZERO);
        for (task, done) in tasks.iter().zip(0..) {
            if task.enter(engine) {
                total += enumerator.count(engine, &[]) * &task.weight;
                engine.store.pop();
            }
            if engine.steps > enumerator.step_limit {
                let progress = (f64::from(done) + enumerator.progress) / tasks.len() as f64;
                self.nanos = self.budget * progress.recip().clamp(OVERRUN, HOPELESS) / share;
                return self.forecast(tender);
            }
        }
        tender.settings.record(&enumerator.handover.stats);
        Forecast::Finished(total)
    }
}

impl Worker for Enumerator<'_> {
    fn count(&mut self, engine: &mut Engine, _: &[VarId]) -> Count {
        self.run(engine)
    }

    fn stats(&self) -> Stats {
        self.handover.stats.clone()
    }
}
