//! Counts many engine states with one program, in batches.

use super::Lanes;
use super::kernel::{Machine, Program};
use super::network::Slot;
use crate::engine::Engine;
use crate::stop::Stop;
use crate::{Count, Simd};
use std::collections::BTreeMap;

/// The most states that wait to be counted together.
const MAX_WAITING: usize = 2048;

/// One thread's use of a [`Lanes`]. After a stop its result means nothing.
pub(crate) struct Counter<'a> {
    slots: &'a [Slot],
    /// Absent if no state has a solution.
    kernel: Option<(&'a Program, Machine<'a>)>,
    /// The root nodes of the states that wait, by their weight and the program's settings.
    waiting: BTreeMap<(u64, Vec<u8>), Vec<Vec<u8>>>,
    waiting_count: usize,
    stop: Option<Stop>,
    total: Count,
}

impl<'a> Counter<'a> {
    pub(super) fn new(lanes: &'a Lanes, simd: Simd) -> Self {
        Self {
            slots: &lanes.network.slots,
            kernel: lanes
                .plan
                .as_ref()
                .map(|plan| (&plan.program, Machine::new(&plan.program, simd))),
            waiting: BTreeMap::new(),
            waiting_count: 0,
            stop: None,
            total: Count::ZERO,
        }
    }

    /// Adds `weight` times the solutions of a state at or below the planned one.
    pub(crate) fn add(&mut self, engine: &Engine, weight: u64) {
        let Some((program, _)) = self.kernel else { return };
        let domains: Vec<u64> = self.slots.iter().map(|slot| slot.read(&engine.store)).collect();
        if domains.contains(&0) {
            return;
        }
        self.stop.get_or_insert_with(|| engine.store.stop.clone());
        let batch = self.waiting.entry((weight, program.settings(&domains))).or_default();
        batch.push(program.root(&domains).collect());
        self.waiting_count += 1;
        if self.waiting_count == MAX_WAITING {
            self.flush();
        }
    }

    /// The total since the last call.
    pub(crate) fn finish(&mut self) -> Count {
        self.flush();
        std::mem::take(&mut self.total)
    }

    /// How many values have been tried since this counter was made.
    pub(crate) fn nodes(&self) -> u64 {
        self.kernel.as_ref().map_or(0, |(_, machine)| machine.nodes)
    }

    fn flush(&mut self) {
        self.waiting_count = 0;
        let (Some((_, machine)), Some(stop)) = (&mut self.kernel, self.stop.take()) else { return };
        for ((weight, settings), roots) in std::mem::take(&mut self.waiting) {
            machine.configure(&settings);
            let finished = machine.search(roots.iter().map(Vec::as_slice), &stop, &mut |_| true);
            self.total += Count::from(std::mem::take(&mut machine.solutions)) * Count::from(weight);
            if !finished {
                break;
            }
        }
    }
}
