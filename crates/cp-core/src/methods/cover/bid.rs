//! Cover search as a bidder. It samples its own search tree, so its estimate is firm.

use super::matrix::Matrix;
use super::problem::{Budget, Problem};
use super::search::{Node, Searcher, Stepper};
use crate::algebra::Answer;
use crate::base::costs::{
    COVER_BIDDING_SHARE, COVER_PROBING_SHARE, HOPELESS, LONGEST_PROBED_NANOS, OVERRUN_GROWTH,
    cover_factor,
};
use crate::engine::Engine;
use crate::kernel::handover::Handover;
use crate::methods::bid::{
    Bid, Context, Forecast, ONLY_COUNTS, Parts, Plan, Refusal, Unfinished, Work, Worker,
};
use crate::store::VarId;
use crate::structure::branching::is_tied;
use crate::structure::graph::ConstraintGraph;
use crate::{Method, Simd, Stats};

const TASKS_PER_THREAD: usize = 32;
/// No rival is slow enough to excuse a longer bid.
const LONGEST_BID_NANOS: f64 = 1e9;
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

pub(crate) fn bid(context: &mut Context) -> Result<Bid, Refusal> {
    if !context.question.is_count() {
        return Err(ONLY_COUNTS.into());
    }
    context.afford(Problem::price(context.engine, context.graph)?, COVER_BIDDING_SHARE)?;
    // It takes as much as it can get, and begins again if it can later get more.
    let most = context.budget(COVER_BIDDING_SHARE).min(LONGEST_BID_NANOS);
    let allowed = (context.allowance / context.settings.costs.overhead).min(LONGEST_BID_NANOS);
    let mut budget = Budget::new(allowed);
    let estimated = Cover::new(context, &mut budget);
    let may_get_more = budget.is_short && allowed < LONGEST_BID_NANOS;
    if may_get_more && estimated.is_err() {
        return Err(context.defer(context.allowance, COVER_BIDDING_SHARE));
    }
    let (cover, nanos) = estimated?;
    let time = nanos * context.share;
    // A sample that was given up is no estimate, and symmetry might make it look like a good one.
    if time > context.rival * FAR_BEHIND || may_get_more && allowed < most {
        let worth = if may_get_more {
            context.allowance / COVER_BIDDING_SHARE / context.planned_share
        } else {
            time
        };
        return Err(Refusal::Deferred { price: context.allowance, rival: time.min(worth) });
    }
    Ok(Bid::new(cover, Forecast::Firm(nanos)))
}

impl Cover {
    /// The plan, and the nanoseconds that it is expected to take.
    fn new(context: &Context, budget: &mut Budget) -> Result<(Self, f64), &'static str> {
        let Context { engine, graph, settings, .. } = context;
        let matrix =
            Matrix::new(Problem::extract(engine, graph, budget)?, settings.memory, budget)?;
        let mut cover =
            Self { matrix, simd: settings.simd(), looks_ahead: false, symmetric_vars: None };
        let (factor, mut nanos) = (cover_factor(settings.assumed_simd()), 0.0);
        let Some(root) = cover.matrix.read(&engine.store) else { return Ok((cover, nanos)) };
        let most = (context.rival / context.share * FAR_BEHIND / factor).min(HOPELESS);
        for (round, crowd) in CROWDS.into_iter().enumerate() {
            let mut stepper = cover.stepper();
            let estimate = stepper.estimate(&root, crowd, most, budget.left());
            let spent = stepper.nanos();
            match budget.spend(spent) {
                Err(refusal) if round == 0 => return Err(refusal),
                Err(_) => break,
                Ok(()) => nanos = estimate.nanos,
            }
            if round == 0 {
                cover.looks_ahead = estimate.solutions * FAILURES_PER_SOLUTION <= estimate.failures;
            }
            let run = (nanos * context.share * context.planned_share).min(LONGEST_PROBED_NANOS);
            // The smallest crowd tends to die out early, so its estimate never excuses the next.
            let next = spent * (CROWDS[1] / CROWDS[0]) as f64;
            if nanos > most
                || round > 0 && next > run * COVER_PROBING_SHARE
                || engine.store.stop.poll()
            {
                break;
            }
        }
        cover.symmetric_vars = cover.worth_restricting(engine);
        Ok((cover, nanos * factor))
    }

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
        let first = graph.vars.iter().copied().find(|&var| is_tied(engine, var))?;
        let tightest = self.tightest(engine).into_iter().flatten();
        tightest.min_by_key(|&var| engine.store.size(var)).or(Some(first))
    }

    fn worker<'p>(&'p self, work: Work<'p>) -> Box<dyn Worker + 'p> {
        let handover = Handover::new(work.settings, self.simd);
        let mut searcher = Searcher::new(self.stepper(), &work.graph.vars, handover);
        searcher.limit = work.limit / cover_factor(self.simd);
        Box::new(searcher)
    }

    fn symmetric_vars(&self) -> Option<Vec<VarId>> {
        self.symmetric_vars.clone()
    }
}

impl Worker for Searcher<'_> {
    fn answer(&mut self, engine: &mut Engine) -> Result<Answer, Unfinished> {
        let total = self.run(engine).map(Answer::from);
        total.ok_or(Unfinished::Overran(self.clock() * OVERRUN_GROWTH))
    }

    fn stats(&self) -> Stats {
        let mut stats = Stats { simd: Some(self.stepper.simd), ..Stats::of(Method::Cover) };
        stats.absorb(&self.handover.stats);
        stats
    }
}
