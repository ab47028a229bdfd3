//! Ends propagation that creeps across a huge domain, as `X < Y, Y < X` would, a step at a time.
//!
//! When one fixpoint takes suspiciously long, the constraints that keep running are relaxed to
//! linear ones and solved together. That refutes them, or jumps to where the bounds were heading.

mod relaxation;
mod system;

use crate::compile::Problem;
use crate::store::{Failed, Store};
use relaxation::Relaxation;

/// The filter runs that any fixpoint may take, beside a few for each constraint.
const PATIENCE: usize = 2000;

/// Watches the filters that run on the way to one fixpoint.
pub(crate) struct CreepWatch {
    /// How many more runs pass unobserved.
    unobserved: usize,
    /// How many runs to observe before looking into them. It doubles after each look.
    window: usize,
    seen: Vec<u32>,
}

impl CreepWatch {
    #[inline(always)]
    pub(crate) fn new(problem: &Problem) -> Self {
        let window = PATIENCE + 2 * problem.filters.len();
        Self { unobserved: window, window, seen: Vec::new() }
    }

    /// Counts a run, and says whether to [`observe`](Self::observe) it.
    #[inline(always)]
    pub(crate) fn is_suspicious(&mut self) -> bool {
        self.unobserved = self.unobserved.saturating_sub(1);
        self.unobserved == 0
    }

    #[cold]
    pub(crate) fn observe(&mut self, problem: &Problem, store: &mut Store, filter: u32) -> Result<(), Failed> {
        self.seen.push(filter);
        if self.seen.len() < self.window {
            return Ok(());
        }
        let mut seen = std::mem::take(&mut self.seen);
        seen.sort_unstable();
        let mut relaxation = Relaxation::new(store);
        for runs in seen.chunk_by(|a, b| a == b).filter(|runs| runs.len() > 1) {
            relaxation.add(&problem.constraints[runs[0] as usize]);
        }
        // Looking costs about as much as the runs so far, so it can only slow them by a factor.
        self.unobserved = self.unobserved.max(self.window).saturating_mul(4);
        let bounds = relaxation.solve(8 * self.window)?;
        self.window = (2 * self.window).min(PATIENCE * 500 + 4 * problem.filters.len());
        bounds.into_iter().try_for_each(|(var, range)| store.set_wide_bounds(var, range.lo, range.hi))
    }
}
