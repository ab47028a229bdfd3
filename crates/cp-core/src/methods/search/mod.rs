//! Search with the general engine, in any algebra. It splits into components, and hands subtrees
//! to the lane kernel, where that pays. For marginals it lists the solutions.

mod bid;

pub(crate) use bid::{bid, last_resort};

use super::listing::Listing;
use crate::algebra::{Answer, Goal, Question, Valuation, Value};
use crate::base::Settings;
use crate::base::costs::{LISTED_VALUE_NANOS, STEP_NANOS};
use crate::engine::Engine;
use crate::kernel::handover::{Backoff, Handover};
use crate::store::VarId;
use crate::structure::branching::{Heuristic, branch_count, is_loose, next_branch};
use crate::structure::graph::{ConstraintGraph, Separator};
use crate::{Method, Simd};
use std::ops::Range;
use std::sync::Arc;

enum Frame {
    /// A sum over the branches on `var`, to be multiplied by `ways`.
    Choice {
        range: Range<usize>,
        var: VarId,
        last: Option<i64>,
        sum: Value,
        ways: Value,
        began: f64,
        /// How many of its branches have been tried.
        taken: u32,
        branches: u32,
    },
    /// A product over the components of `range`.
    Product { range: Range<usize>, waiting: Vec<Range<usize>>, product: Value },
}

struct Enumerator {
    heuristic: Arc<Heuristic>,
    question: Question,
    /// While it lists solutions: their fold, and the values of the one in hand.
    listing: Option<(Listing, Vec<i64>)>,
    /// What a search for components is taken to cost, if it may look for them.
    separating_cost: Option<f64>,
    /// The graph's variables. Each subproblem is an ascending run.
    members: Vec<u32>,
    frames: Vec<Frame>,
    /// By depth.
    separating: Vec<Backoff>,
    separator: Separator,
    /// How many of the separator's visits found nothing.
    wasted_visits: u64,
    handover: Handover,
    /// The value of the subproblem that has just ended, until its frame collects it.
    finished: Option<Value>,
}

impl Enumerator {
    fn new(
        graph: &ConstraintGraph,
        heuristic: Arc<Heuristic>,
        question: &Question,
        settings: &Settings,
        simd: Simd,
    ) -> Self {
        Self {
            heuristic,
            question: question.clone(),
            listing: None,
            separating_cost: settings.allows(Method::Components).then_some(settings.costs.overhead),
            members: (0..graph.len() as u32).collect(),
            frames: Vec::new(),
            separating: Vec::new(),
            separator: Separator::new(graph),
            wasted_visits: 0,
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
            true => self.enter(graph, engine, 0..self.members.len()),
            false => self.finished.take(),
        };
        while self.clock(engine) <= limit
            && let Some(frame) = self.frames.last_mut()
        {
            let next = match frame {
                Frame::Choice { range, var, last, sum, taken, .. } => {
                    if let Some(count) = finished.take() {
                        engine.store.pop();
                        sum.add(count, &engine.store.stop);
                    }
                    let is_settled = engine.problem.is_witness(*var) && !sum.is_zero();
                    (!is_settled && take_branch(engine, *var, last, taken)).then(|| range.clone())
                }
                Frame::Product { waiting, product, .. } => {
                    product.multiply(&finished.take().unwrap_or(Value::ONE), &engine.store.stop);
                    waiting.pop().filter(|_| !product.is_zero())
                }
            };
            finished = match next {
                Some(range) => self.enter(graph, engine, range),
                None => self.leave(engine),
            };
        }
        self.finished = finished;
        let total = self.finished.take_if(|_| self.frames.is_empty())?;
        Some(self.listing.as_mut().map_or(total.into(), |listing| listing.0.finish()))
    }

    /// The share of its tree that a paused search has done, if branches are taken to be equal.
    fn progress(&self) -> f64 {
        self.frames.iter().rev().fold(0.0, |below, frame| match *frame {
            Frame::Choice { taken, branches, .. } => {
                (f64::from(taken.max(1) - 1) + below) / f64::from(branches)
            }
            Frame::Product { .. } => below,
        })
    }

    /// Takes the leading members that need no branching out of `range`, and gives their product.
    #[inline]
    fn skip(&self, graph: &ConstraintGraph, engine: &Engine, range: &mut Range<usize>) -> Value {
        let (valuation, mut ways): (&Valuation, _) = (&self.question.valuation, Value::ONE);
        while range.start < range.end {
            let var = graph.vars[self.members[range.start] as usize];
            let is_fixed = engine.store.is_fixed(var);
            let is_listed = || self.listing.is_some() && !engine.problem.is_witness(var);
            if !is_fixed && (!is_loose(engine, var) || is_listed()) {
                break;
            }
            if !is_fixed || valuation.is_marked(var) {
                ways.multiply(&valuation.factor(engine, var), &engine.store.stop);
            }
            range.start += 1;
        }
        ways
    }

    /// The value of a subproblem, or else opens a frame for it.
    #[inline]
    fn enter(
        &mut self,
        graph: &ConstraintGraph,
        engine: &mut Engine,
        mut range: Range<usize>,
    ) -> Option<Value> {
        let mut ways = self.skip(graph, engine, &mut range);
        if range.is_empty() {
            if let Some((listing, values)) = &mut self.listing {
                values.clear();
                values.extend(graph.vars.iter().map(|&var| engine.store.min(var)));
                listing.add(values);
                engine.steps += (values.len() as f64 * LISTED_VALUE_NANOS / STEP_NANOS) as u64;
            }
            return Some(ways);
        }
        if self.separating.len() == self.frames.len() {
            self.separating.push(Backoff::default());
        }
        if let Some(waiting) = self.try_separating(graph, engine, range.clone()) {
            let fixed =
                self.members[range.clone()].iter().map(|&member| graph.vars[member as usize]);
            ways.multiply(&self.question.valuation.of_fixed(engine, fixed), &engine.store.stop);
            self.frames.push(Frame::Product { range, waiting, product: ways });
            return None;
        }
        if let Some(count) = self.try_kernel(graph, engine, range.clone()) {
            ways.multiply(&count, &engine.store.stop);
            return Some(ways);
        }
        let later = self.members[range.start + 1..range.end].iter().copied();
        let var = self.heuristic.choose(graph, engine, self.members[range.start], later);
        let began = self.clock(engine);
        let (sum, branches) = (Value::ZERO, branch_count(&engine.store, var));
        self.frames.push(Frame::Choice {
            range,
            var,
            last: None,
            sum,
            ways,
            began,
            taken: 0,
            branches,
        });
        None
    }

    #[inline]
    fn leave(&mut self, engine: &Engine) -> Option<Value> {
        Some(match self.frames.pop()? {
            Frame::Choice { mut sum, ways, began, .. } => {
                self.handover.note(self.frames.len(), self.clock(engine) - began);
                sum.multiply(&ways, &engine.store.stop);
                sum
            }
            Frame::Product { range, product, .. } => {
                self.members[range].sort_unstable();
                product
            }
        })
    }

    fn clock(&self, engine: &Engine) -> f64 {
        engine.steps as f64 * STEP_NANOS + self.handover.kernel_nanos
    }

    #[inline]
    fn try_separating(
        &mut self,
        graph: &ConstraintGraph,
        engine: &Engine,
        range: Range<usize>,
    ) -> Option<Vec<Range<usize>>> {
        let cost = self.separating_cost.filter(|_| self.listing.is_none())?;
        let backoff = &mut self.separating[self.frames.len()];
        let allowance = engine.steps / 2 + 256 * self.members.len() as u64;
        if !backoff.is_due() || self.wasted_visits as f64 * cost >= allowance as f64 {
            return None;
        }
        let before = self.separator.visits;
        let runs = self.separator.separate(graph, engine, &mut self.members[range.clone()]);
        // Lone variables are mostly loose, and branching skips those anyway.
        let paid = runs.as_ref().is_some_and(|runs| runs[1].len() > 1);
        backoff.note(paid);
        if paid {
            self.handover.stats.used(Method::Components);
        } else {
            self.wasted_visits += self.separator.visits - before;
        }
        Some(runs?.into_iter().map(|run| range.start + run.start..range.start + run.end).collect())
    }

    #[inline]
    fn try_kernel(
        &mut self,
        graph: &ConstraintGraph,
        engine: &mut Engine,
        range: Range<usize>,
    ) -> Option<Value> {
        let (depth, valuation) = (self.frames.len(), &self.question.valuation);
        let vars = || self.members[range.clone()].iter().map(|&member| graph.vars[member as usize]);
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
