//! Ends propagation that creeps across a huge domain, as `X < Y, Y < X` would, a step at a time.
//!
//! When one fixpoint takes suspiciously long, the constraints that keep running are swept in order,
//! and then relaxed to linear ones and solved together. That refutes them, or jumps to where the bounds were heading.

mod chain;
mod relaxation;
mod system;
#[cfg(test)]
mod tests;

use crate::engine::Problem;
use crate::store::{Failed, Store};
pub(crate) use relaxation::Relaxation;

/// The filter runs that any fixpoint may take, beside a few for each constraint.
const PATIENCE: usize = 2000;

/// Watches the filters that run on the way to one fixpoint.
pub(crate) struct CreepWatch {
    /// How many more runs pass unobserved.
    unobserved: usize,
    pause: usize,
    /// How many runs to observe before looking into them.
    window: usize,
    has_swept: bool,
    seen: Vec<u32>,
}

impl CreepWatch {
    #[inline(always)]
    pub(crate) fn new(problem: &Problem) -> Self {
        let window = PATIENCE + 2 * problem.filters.len();
        Self { unobserved: window, pause: window, window, has_swept: false, seen: Vec::new() }
    }

    /// Counts a run, and says whether to [`observe`](Self::observe) it.
    #[inline(always)]
    pub(crate) fn is_suspicious(&mut self) -> bool {
        self.unobserved = self.unobserved.saturating_sub(1);
        self.unobserved == 0
    }

    #[cold]
    pub(crate) fn observe(
        &mut self,
        problem: &Problem,
        store: &mut Store,
        filter: u32,
    ) -> Result<(), Failed> {
        self.seen.push(filter);
        if self.seen.len() < self.window {
            return Ok(());
        }
        let mut seen = std::mem::take(&mut self.seen);
        seen.sort_unstable();
        let repeated = seen.chunk_by(|a, b| a == b).filter(|runs| runs.len() > 1);
        let busy: Vec<_> = repeated.map(|runs| runs[0]).collect();
        // Ever longer pauses keep the looks from costing much more than the runs.
        self.pause = self.pause.saturating_mul(2);
        self.unobserved = self.pause;
        chain::propagate_along(problem, store, &busy)?;
        if !std::mem::replace(&mut self.has_swept, true) {
            return Ok(());
        }
        let mut relaxation = Relaxation::new(store);
        busy.iter().for_each(|&filter| relaxation.add(&problem.constraints[filter as usize]));
        let bounds = relaxation.solve(self.pause)?;
        bounds
            .into_iter()
            .try_for_each(|(var, range)| store.set_wide_bounds(var, range.lo, range.hi))
    }
}
