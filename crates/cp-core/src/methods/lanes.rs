//! The kernel as a bidder. It samples its own search tree, so its estimate is firm.

use crate::base::costs::{KERNEL_SLOT_NANOS, vector_factor};
use crate::base::{Settings, Stop};
use crate::engine::Engine;
use crate::kernel::{Counter, Lanes};
use crate::kernel::{FEW_SLOTS, MAX_SLOTS};
use crate::methods::bid::{Bid, Context, Forecast, Parts, Plan, TOO_LONG, TOO_SHORT, Worker};
use crate::store::VarId;
use crate::structure::graph::ConstraintGraph;
use crate::{Count, Method, Simd, Stats};

const TASKS_PER_THREAD: usize = 96;

struct Kernel {
    lanes: Lanes,
    simd: Simd,
    factor: f64,
}

pub(crate) fn bid(context: &mut Context) -> Result<Bid, &'static str> {
    let vars = Lanes::counted(context.engine, context.graph.vars.iter().copied())
        .ok_or("an uncounted variable has a choice of values")?;
    if (FEW_SLOTS + 1..=MAX_SLOTS).contains(&vars.len()) && context.settings.only.is_none() {
        (context.leader == Some(Method::Search)).then_some(()).ok_or(TOO_LONG)?;
        let price = vars.len() as f64 * KERNEL_SLOT_NANOS * context.settings.testing.fixed_costs;
        (price < context.rival * context.planned_share).then_some(()).ok_or(TOO_SHORT)?;
    }
    let lanes = Lanes::plan(context.engine, &vars)
        .ok_or("the variables, their domains or some constraint are too large for it")?;
    let factor = vector_factor(context.assumed_simd);
    let forecast = Forecast::Firm(lanes.cost() * factor);
    Ok(Bid::new(Kernel { lanes, simd: context.simd, factor }, forecast))
}

impl Plan for Kernel {
    fn parts(&self) -> Parts {
        Parts::Apart(TASKS_PER_THREAD)
    }

    fn order(&self) -> &[VarId] {
        self.lanes.order()
    }

    fn worker<'p>(&'p self, _: &'p ConstraintGraph, _: &'p Settings) -> Box<dyn Worker + 'p> {
        Box::new(self.lanes.counter(self.simd))
    }

    fn list(
        &self,
        graph: &ConstraintGraph,
        engine: &Engine,
        visit: &mut dyn FnMut(&[i64]),
    ) -> Option<()> {
        self.lanes.list(graph, engine, self.simd, visit)
    }

    fn tune(&mut self, share: f64, stop: &Stop) -> Option<f64> {
        self.lanes.tune(share, stop);
        Some(self.lanes.cost() * self.factor)
    }
}

impl Worker for Counter<'_> {
    fn count(&mut self, engine: &mut Engine, _: &[VarId]) -> Count {
        self.add(engine, 1);
        self.finish()
    }

    fn stats(&self) -> Stats {
        let mut stats = Stats::default();
        stats.used_kernel(self.simd, self.nodes());
        stats
    }
}
