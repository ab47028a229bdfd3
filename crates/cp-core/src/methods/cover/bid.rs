//! Cover search as a bidder. It samples its own search tree, so its estimate is firm.

use super::matrix::Matrix;
use super::problem::{Budget, Problem};
use super::search::{Node, Searcher, Stepper};
use crate::base::Settings;
use crate::base::costs::{COVER_PROBING_SHARE, HOPELESS, LONGEST_PROBED_NANOS, cover_factor};
use crate::engine::Engine;
use crate::methods::bid::{Bid, Context, Forecast, Parts, Plan, Worker};
use crate::store::VarId;
use crate::structure::branching::is_loose;
use crate::structure::graph::ConstraintGraph;
use crate::{Count, Method, Simd, Stats};

const TASKS_PER_THREAD: usize = 32;
/// A few nodes of each level tell a lost cause. A closer race needs more, and a long count the most.
const CROWDS: [usize; 3] = [4, 32, 256];
/// A sample is given up at this many times the rival's time.
const FAR_BEHIND: f64 = 16.0;
/// Looking ahead only finds failures sooner, so it pays where they outnumber solutions this much.
const FAILURES_PER_SOLUTION: f64 = 8.0;

struct Cover {
    matrix: Matrix,
    simd: Simd,
    looks_ahead: bool,
    symmetric_vars: Option<Vec<VarId>>,
}

pub(crate) fn bid(context: &mut Context) -> Result<Bid, &'static str> {
    let mut budget = Budget::new(context.allowance());
    let problem = Problem::extract(context.engine, context.graph, &mut budget)?;
    let matrix = Matrix::new(problem, context.settings.memory, &mut budget)?;
    let mut cover = Cover { matrix, simd: context.simd, looks_ahead: false, symmetric_vars: None };
    let (factor, mut nanos) = (cover_factor(context.assumed_simd), 0.0);
    if let Some(root) = cover.matrix.read(&context.engine.store) {
        let most = (context.rival / context.share_apart() * FAR_BEHIND / factor).min(HOPELESS);
        for (round, crowd) in CROWDS.into_iter().enumerate() {
            let mut stepper = Stepper::new(&cover.matrix, cover.simd, cover.looks_ahead);
            let estimate = stepper.estimate(&root, crowd, most);
            nanos = estimate.nanos;
            if round == 0 {
                cover.looks_ahead = estimate.solutions * FAILURES_PER_SOLUTION <= estimate.failures;
            }
            let next = stepper.nanos() * (CROWDS[1] / CROWDS[0]) as f64;
            let run =
                (nanos * context.share_apart() * context.planned_share).min(LONGEST_PROBED_NANOS);
            // The smallest crowd tends to die out early, so its estimate never excuses the next.
            let is_enough = round > 0 && next > run * COVER_PROBING_SHARE;
            if nanos > most
                || is_enough
                || !budget.affords(next)
                || context.engine.store.stop.poll()
            {
                break;
            }
        }
    }
    // A sample that was given up is no estimate, and symmetry might make it look like a good one.
    if nanos * factor > context.rival / context.share_apart() * FAR_BEHIND {
        return Err("a sample of its search was far behind");
    }
    cover.symmetric_vars = cover.worth_restricting(context.engine);
    Ok(Bid::new(cover, Forecast::Firm(nanos * factor)))
}

impl Cover {
    fn stepper(&self) -> Stepper<'_> {
        Stepper::new(&self.matrix, self.simd, self.looks_ahead)
    }

    /// Symmetry fixes variables before the search begins, and the search pays for each that it
    /// would not have begun with. One Boolean, or a variable of a later tier, costs more than it saves.
    fn worth_restricting(&self, engine: &Engine) -> Option<Vec<VarId>> {
        let Matrix { options, items, tiers, .. } = &self.matrix;
        if options.iter().all(|option| engine.store.size(option.0) <= 2) {
            return self.tightest(engine);
        }
        let lanes = tiers.first()?.iter().flat_map(|mask| mask.0);
        let inside = items.iter().zip(lanes).filter(|(_, lane)| *lane == 0).flat_map(|item| item.0);
        Some(inside.map(|&option| options[option as usize].0).collect())
    }

    /// The variables of the item that the search would branch on.
    fn tightest(&self, engine: &Engine) -> Option<Vec<VarId>> {
        let (matrix, mut vars) = (&self.matrix, Vec::new());
        let mut state = matrix.read(&engine.store)?;
        let Node::Branch(item) = self.stepper().advance(&mut state, matrix.no_option()) else {
            return None;
        };
        matrix.find_live(&state, item, |option| {
            vars.push(matrix.options[option as usize].0);
            None::<()>
        });
        Some(vars)
    }
}

impl Plan for Cover {
    fn parts(&self) -> Parts {
        Parts::Apart(TASKS_PER_THREAD)
    }

    fn order(&self) -> &[VarId] {
        &[]
    }

    fn choose(&self, graph: &ConstraintGraph, engine: &Engine, _: &mut usize) -> Option<VarId> {
        let is_tied = |&var: &VarId| !engine.store.is_fixed(var) && !is_loose(engine, var);
        let first = graph.vars.iter().copied().find(is_tied)?;
        let tightest = self.tightest(engine).into_iter().flatten();
        tightest.min_by_key(|&var| engine.store.size(var)).or(Some(first))
    }

    fn worker<'p>(
        &'p self,
        graph: &'p ConstraintGraph,
        settings: &'p Settings,
    ) -> Box<dyn Worker + 'p> {
        let may_use_kernel = settings.allows(Method::Lanes) && settings.only.is_none();
        let fixed_costs = settings.testing.fixed_costs;
        Box::new(Searcher::new(self.stepper(), &graph.vars, may_use_kernel, fixed_costs))
    }

    fn symmetric_vars(&self) -> Option<Vec<VarId>> {
        self.symmetric_vars.clone()
    }
}

impl Worker for Searcher<'_> {
    fn count(&mut self, engine: &mut Engine, _: &[VarId]) -> Count {
        self.run(engine)
    }

    fn stats(&self) -> Stats {
        let mut stats = Stats { simd: Some(self.stepper.simd), ..Stats::of(Method::Cover) };
        stats.absorb(&self.handover.stats);
        stats
    }
}
