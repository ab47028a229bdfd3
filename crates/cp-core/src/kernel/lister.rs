//! Lists the solutions of states, a batch at a time and only as they are asked for.

use super::Lanes;
use super::simd::{Batch, Machine, Program};
use crate::Simd;

/// One thread's use of a [`Lanes`] that was planned for listing.
pub(crate) struct Lister<'a> {
    /// Absent if no state has a solution.
    kernel: Option<(&'a Program, Machine<'a>)>,
}

impl<'a> Lister<'a> {
    pub(super) fn new(lanes: &'a Lanes, simd: Simd) -> Self {
        let program = lanes.plan.as_ref().map(|plan| &plan.program);
        Self { kernel: program.map(|program| (program, Machine::new(program, simd))) }
    }

    /// Drops what is left of the last state, and begins the one with these [`Lanes::domains`].
    pub(crate) fn start(&mut self, domains: &[u64]) {
        let Some((program, machine)) = &mut self.kernel else { return };
        machine.clear();
        if !domains.contains(&0) {
            machine.configure(&program.settings(domains));
            machine.push_root(&program.root(domains).collect::<Vec<_>>());
        }
    }

    /// The next solutions, in an order that is the same on any machine. A batch comes every fraction
    /// of a millisecond, even if it is empty, so that the caller can stop.
    pub(crate) fn next_batch(&mut self) -> Option<Batch<'_>> {
        self.kernel.as_mut()?.1.next_batch()
    }

    /// How many values have been tried since this lister was made.
    pub(crate) fn nodes(&self) -> u64 {
        self.kernel.as_ref().map_or(0, |(_, machine)| machine.nodes)
    }
}
