//! Counting by search with the general engine, splitting into components and handing subtrees to
//! the lane kernel where that pays.

mod bid;

pub(crate) use bid::{bid, last_resort};

use crate::base::costs::STEP_NANOS;
use crate::engine::Engine;
use crate::kernel::handover::{Backoff, Handover};
use crate::store::VarId;
use crate::structure::branching::{Heuristic, branch_count, next_branch};
use crate::structure::graph::{ConstraintGraph, Separator};
use crate::{Count, Method, Simd};
use std::ops::Range;
use std::sync::Arc;

/// What a search may do beside branching.
#[derive(Clone, Copy)]
struct Shortcuts {
    components: bool,
    lanes: Option<Simd>,
    /// Scales what they are taken to cost.
    fixed_costs: f64,
}

enum Frame {
    /// A sum over the branches on `var`, to be multiplied by `ways`.
    Choice {
        range: Range<usize>,
        var: VarId,
        last: Option<i64>,
        sum: Count,
        ways: Count,
        began: f64,
        /// How many of its branches have been tried.
        taken: u32,
        branches: u32,
    },
    /// A product over the components of `range`.
    Product { range: Range<usize>, waiting: Vec<Range<usize>>, product: Count },
}

struct Enumerator {
    heuristic: Arc<Heuristic>,
    shortcuts: Shortcuts,
    /// The graph's variables. Each subproblem is an ascending run.
    members: Vec<u32>,
    frames: Vec<Frame>,
    /// By depth.
    separating: Vec<Backoff>,
    separator: Separator,
    /// How many of the separator's visits found nothing.
    wasted_visits: u64,
    handover: Handover,
    /// The count of the subproblem that has just ended, until its frame collects it.
    finished: Option<Count>,
}

impl Enumerator {
    fn new(graph: &ConstraintGraph, heuristic: Arc<Heuristic>, shortcuts: Shortcuts) -> Self {
        Self {
            heuristic,
            shortcuts,
            members: (0..graph.len() as u32).collect(),
            frames: Vec::new(),
            separating: Vec::new(),
            separator: Separator::new(graph),
            wasted_visits: 0,
            handover: Handover::new(shortcuts.lanes, shortcuts.fixed_costs),
            finished: None,
        }
    }

    /// The count of the graph's variables in the engine's state, which it leaves as it was.
    fn count(&mut self, graph: &ConstraintGraph, engine: &mut Engine) -> Count {
        self.run(graph, engine, f64::INFINITY).unwrap_or_default()
    }

    /// Begins that count or goes on with it, and pauses when its clock passes `limit`.
    fn run(&mut self, graph: &ConstraintGraph, engine: &mut Engine, limit: f64) -> Option<Count> {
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
                        *sum += count;
                    }
                    let is_settled = engine.problem.is_witness(*var) && !sum.is_zero();
                    (!is_settled && take_branch(engine, *var, last, taken)).then(|| range.clone())
                }
                Frame::Product { waiting, product, .. } => {
                    *product *= finished.take().unwrap_or(Count::ONE);
                    waiting.pop().filter(|_| !product.is_zero())
                }
            };
            finished = match next {
                Some(range) => self.enter(graph, engine, range),
                None => self.leave(engine),
            };
        }
        self.finished = finished;
        self.finished.take_if(|_| self.frames.is_empty())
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

    /// The count of a subproblem, or else opens a frame for it.
    #[inline]
    fn enter(
        &mut self,
        graph: &ConstraintGraph,
        engine: &mut Engine,
        mut range: Range<usize>,
    ) -> Option<Count> {
        let (skipped, ways) = Heuristic::skip(graph, engine, &self.members[range.clone()]);
        range.start += skipped;
        if range.is_empty() {
            return Some(ways);
        }
        if self.separating.len() == self.frames.len() {
            self.separating.push(Backoff::default());
        }
        if let Some(waiting) = self.try_separating(graph, engine, range.clone()) {
            self.frames.push(Frame::Product { range, waiting, product: ways });
            return None;
        }
        if let Some(count) = self.try_kernel(graph, engine, range.clone()) {
            return Some(count * ways);
        }
        let later = self.members[range.start + 1..range.end].iter().copied();
        let var = self.heuristic.choose(graph, engine, self.members[range.start], later);
        let began = self.clock(engine);
        let (sum, branches) = (Count::ZERO, branch_count(&engine.store, var));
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
    fn leave(&mut self, engine: &Engine) -> Option<Count> {
        Some(match self.frames.pop()? {
            Frame::Choice { sum, ways, began, .. } => {
                self.handover.note(self.frames.len(), self.clock(engine) - began);
                ways * sum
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
        let backoff = &mut self.separating[self.frames.len()];
        let allowance = engine.steps / 2 + 256 * self.members.len() as u64;
        let is_due = backoff.is_due()
            && self.wasted_visits as f64 * self.shortcuts.fixed_costs < allowance as f64;
        if !self.shortcuts.components || !is_due {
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
    ) -> Option<Count> {
        self.handover.is_due(self.frames.len()).then_some(())?;
        let vars = self.members[range].iter().map(|&member| graph.vars[member as usize]);
        self.handover.count(
            self.frames.len(),
            engine,
            vars,
            self.handover.recent(self.frames.len()),
        )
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

/// The count of a graph that is numbered by priority, with no plan and no shortcut.
pub(crate) fn count_plainly(engine: &mut Engine, graph: &ConstraintGraph) -> Count {
    let shortcuts = Shortcuts { components: false, lanes: None, fixed_costs: 1.0 };
    Enumerator::new(graph, Heuristic::leftmost(graph).into(), shortcuts).count(graph, engine)
}
