//! Search with the general engine, in any algebra. It remembers nothing, and hands subtrees
//! to the lane kernel where that pays. For marginals it lists the solutions.

mod bid;

pub(crate) use bid::{bid, last_resort};

use super::listing::Listing;
use crate::Simd;
use crate::algebra::{Answer, Goal, Question, Valuation, Value};
use crate::base::Settings;
use crate::base::costs::{LISTED_VALUE_NANOS, STEP_NANOS};
use crate::engine::Engine;
use crate::kernel::handover::Handover;
use crate::store::VarId;
use crate::structure::branching::{Heuristic, branch_count, is_loose, next_branch};
use crate::structure::graph::ConstraintGraph;
use std::sync::Arc;

/// A sum over the branches on `var`, to be multiplied by `ways`.
struct Frame {
    /// The graph's variables before this one need no branching.
    first: usize,
    var: VarId,
    last: Option<i64>,
    sum: Value,
    ways: Value,
    began: f64,
    /// How many of its branches have been tried.
    taken: u32,
    branches: u32,
}

struct Enumerator {
    heuristic: Arc<Heuristic>,
    question: Question,
    /// While it lists solutions: their fold, and the values of the one in hand.
    listing: Option<(Listing, Vec<i64>)>,
    frames: Vec<Frame>,
    handover: Handover,
    /// The value of the subproblem that has just ended, until its frame collects it.
    finished: Option<Value>,
}

impl Enumerator {
    fn new(
        heuristic: Arc<Heuristic>,
        question: &Question,
        settings: &Settings,
        simd: Simd,
    ) -> Self {
        Self {
            heuristic,
            question: question.clone(),
            listing: None,
            frames: Vec::new(),
            handover: Handover::new(settings, simd),
            finished: None,
        }
    }

    /// Begins on the engine's state or goes on with it, and pauses when its clock passes `limit`.
    fn run(&mut self, graph: &ConstraintGraph, engine: &mut Engine, limit: f64) -> Option<Answer> {
        if self.frames.is_empty() && self.question.goal != Goal::Total {
            self.listing = Some((Listing::new(engine, graph, &self.question), Vec::new()));
        }
        let mut finished = match self.frames.is_empty() {
            true => self.enter(graph, engine, 0),
            false => self.finished.take(),
        };
        while self.clock(engine) <= limit
            && let Some(frame) = self.frames.last_mut()
        {
            let Frame { first, var, last, sum, taken, .. } = frame;
            if let Some(count) = finished.take() {
                engine.store.pop();
                sum.add(count, &engine.store.stop);
            }
            let (first, is_settled) = (*first, engine.problem.is_witness(*var) && !sum.is_zero());
            finished = match !is_settled && take_branch(engine, *var, last, taken) {
                true => self.enter(graph, engine, first),
                false => self.leave(engine),
            };
        }
        self.finished = finished;
        let total = self.finished.take_if(|_| self.frames.is_empty())?;
        Some(self.listing.as_mut().map_or(total.into(), |listing| listing.0.finish()))
    }

    /// The share of its tree that a paused search has done, if branches are taken to be equal.
    fn progress(&self) -> f64 {
        self.frames.iter().rev().fold(0.0, |below, frame| {
            (f64::from(frame.taken.max(1) - 1) + below) / f64::from(frame.branches)
        })
    }

    /// Moves `first` past the variables that need no branching, and gives their product.
    #[inline]
    fn skip(&self, graph: &ConstraintGraph, engine: &Engine, first: &mut usize) -> Value {
        let (valuation, mut ways): (&Valuation, _) = (&self.question.valuation, Value::ONE);
        while let Some(&var) = graph.vars.get(*first) {
            let is_fixed = engine.store.is_fixed(var);
            let is_listed = || self.listing.is_some() && !engine.problem.is_witness(var);
            if !is_fixed && (!is_loose(engine, var) || is_listed()) {
                break;
            }
            if !is_fixed || valuation.is_marked(var) {
                ways.multiply(&valuation.factor(engine, var), &engine.store.stop);
            }
            *first += 1;
        }
        ways
    }

    /// The value of a subproblem, or else opens a frame for it.
    #[inline]
    fn enter(
        &mut self,
        graph: &ConstraintGraph,
        engine: &mut Engine,
        mut first: usize,
    ) -> Option<Value> {
        let mut ways = self.skip(graph, engine, &mut first);
        if first == graph.len() {
            if let Some((listing, values)) = &mut self.listing {
                values.clear();
                values.extend(graph.vars.iter().map(|&var| engine.store.min(var)));
                listing.add(values);
                engine.steps += (values.len() as f64 * LISTED_VALUE_NANOS / STEP_NANOS) as u64;
            }
            return Some(ways);
        }
        if let Some(count) = self.try_kernel(engine, &graph.vars[first..]) {
            ways.multiply(&count, &engine.store.stop);
            return Some(ways);
        }
        let var = self.heuristic.choose(graph, engine, first as u32, first as u32 + 1..);
        let began = self.clock(engine);
        let (sum, branches) = (Value::ZERO, branch_count(&engine.store, var));
        self.frames.push(Frame { first, var, last: None, sum, ways, began, taken: 0, branches });
        None
    }

    #[inline]
    fn leave(&mut self, engine: &Engine) -> Option<Value> {
        let Frame { mut sum, ways, began, .. } = self.frames.pop()?;
        self.handover.note(self.frames.len(), self.clock(engine) - began);
        sum.multiply(&ways, &engine.store.stop);
        Some(sum)
    }

    fn clock(&self, engine: &Engine) -> f64 {
        engine.steps as f64 * STEP_NANOS + self.handover.kernel_nanos
    }

    #[inline]
    fn try_kernel(&mut self, engine: &mut Engine, vars: &[VarId]) -> Option<Value> {
        let (depth, valuation) = (self.frames.len(), &self.question.valuation);
        let vars = || vars.iter().copied();
        let needs_value = |var| valuation.is_marked(var) && !engine.store.is_fixed(var);
        if self.listing.is_some() || !self.handover.is_due(depth) || vars().any(needs_value) {
            return None;
        }
        let count = self.handover.count(depth, engine, vars(), self.handover.recent(depth))?;
        let mut value = valuation.of_fixed(engine, vars());
        value.multiply(&count.into(), &engine.store.stop);
        Some(value)
    }
}

/// Descends into the first branch after `last` that propagation accepts, if there is one.
#[inline]
fn take_branch(engine: &mut Engine, var: VarId, last: &mut Option<i64>, taken: &mut u32) -> bool {
    while engine.store.stop.result().is_ok()
        && let Some((lo, hi)) = next_branch(&engine.store, var, *last)
    {
        (*last, *taken) = (Some(hi), *taken + 1);
        if engine.descend(|store| store.set_bounds(var, lo, hi)) {
            return true;
        }
    }
    false
}
