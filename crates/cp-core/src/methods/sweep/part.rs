//! The states that are in memory, on their way through the steps.

use super::advance::Overflow;
use super::layer::{Layer, Shard, bytes, states};
use super::program::Program;
use super::stepper::{Limits, Stepper};
use super::trace::{Trace, Traced};
use crate::algebra::{Tally, Value};
use crate::base::{Settings, Stop};
use crate::structure::threads::share_jobs;

/// With less, a pass would lose nearly all its merging, and save nothing that matters.
const LEAST_MEMORY: f64 = 4e6;
/// Buffers that are freed leave holes in the heap, which stay resident. They take about this part of
/// the memory, but grow no further once the allocator maps each buffer apart.
const HOLE_PARTS: usize = 3;
const MOST_HOLE_BYTES: usize = 128 << 20;
/// Between trials or batches, what can be made again is freed once it is past this part of the memory.
pub(super) const RESTING_PARTS: usize = 16;

/// Which steps a part is to take, and how. With its states and the pacer, it decides each layer.
#[derive(Clone, Copy)]
pub(super) struct Course {
    pub(super) start: usize,
    /// The place of the step before which it joins the other parts again.
    pub(super) end: usize,
    /// Whether it keeps a trace of each step.
    pub(super) is_traced: bool,
    /// Whether long counts are [rounded](Tally::round_up). All the states must then be in the part.
    pub(super) rounds: bool,
}

/// Some or all of the states before a step.
pub(super) struct Part {
    pub(super) course: Course,
    pub(super) at: usize,
    pub(super) layer: Layer,
    pub(super) traces: Vec<Traced>,
    pub(super) traced_bytes: usize,
}

/// The bytes that a pass may hold.
pub(super) fn memory(settings: &Settings) -> usize {
    let holes = (settings.memory / HOLE_PARTS).min(MOST_HOLE_BYTES);
    (settings.memory - holes).max((LEAST_MEMORY * settings.costs.overhead) as usize)
}

pub(super) fn first_layer(program: &Program) -> Layer {
    let (keys, tally) = (vec![0; program.words], Tally::one(program.shape));
    vec![Shard { keys, ends: Vec::new(), tally, len: 1 }]
}

impl Part {
    pub(super) fn new(course: Course, layer: Layer) -> Self {
        Self { course, at: course.start, layer, traces: Vec::new(), traced_bytes: 0 }
    }

    /// Takes one step or several. A search for witnesses may take `nanos`.
    pub(super) fn advance(
        &mut self,
        stepper: &mut Stepper,
        program: &Program,
        settings: &Settings,
        stop: &Stop,
        nanos: f64,
    ) -> Result<(), Overflow> {
        let Self { course, at, layer, .. } = self;
        // The old layer's buffers are kept for the next, and a table that doubles is there twice.
        let room = memory(settings).saturating_sub(2 * bytes(layer) + self.traced_bytes) / 4 * 3;
        let room = if states(layer) == 1 && *at != program.counted_end { usize::MAX } else { room };
        let may_repeat = *at == course.start;
        let limits = Limits { settings, stop, room, end: course.end, nanos, may_repeat };
        let mut trace = course.is_traced.then(Trace::default);
        let next = stepper.advance(program, *at, layer, &limits, trace.as_mut())?;
        if let Some(trace) = trace {
            // The witnesses' steps at the end have no choices to tell apart.
            let unrounded = if course.rounds { layer[0].tally.round_up() } else { None };
            let traced = Traced::new(
                *at..next.min(program.counted_end),
                stepper.take_old_counts(),
                trace,
                unrounded,
            );
            self.traced_bytes += traced.bytes();
            self.traces.push(traced);
        } else if let Some(modulus) = &settings.modulus
            && layer.iter().any(|shard| shard.tally.outgrows(modulus))
        {
            share_jobs(layer.len(), layer.iter_mut(), |shard| {
                shard.tally.reduce(modulus);
                Ok(())
            })?;
        }
        *at = next;
        Ok(())
    }

    /// The sum of its tallies.
    pub(super) fn total(&self, stop: &Stop) -> Value {
        let entries = self.layer.iter().flat_map(|own| (0..own.len).map(|at| own.tally.get(at)));
        Value::sum_of(&entries.collect::<Vec<_>>(), stop)
    }
}
