//! The forward pass: from the first layer to the last, within the memory budget.

use super::advance::{MOST_STATES, Overflow};
use super::chunk::{self, TempFile};
use super::layer::{Layer, Shard, bytes, states};
use super::network::{Refusal, STOPPED};
use super::part::{Course, Part, first_layer, memory};
use super::program::Program;
use super::spill::Spill;
use super::stepper::Stepper;
use super::tape::{Return, Tape};
use crate::algebra::Value;
use crate::base::costs::{SPILLED_BYTE_NANOS, SWEEP_LAYER_NANOS};
use crate::base::{Settings, Stop};
use crate::structure::threads::share_jobs;
use std::collections::BTreeMap;
use std::io;

/// A part of a spilled layer is at most this share of the memory, so that it has room to grow.
const PART_SHARE: f64 = 1.0 / 7.0;
/// A part's traces may take this share, and the part is then smaller by as much.
const TRACE_SHARE: f64 = 0.4;
/// So many times a part's bytes are left for the sums that go back over it.
const RETURN_FACTOR: usize = 4;
/// A file stays in memory up to this share.
const FILE_SHARE: f64 = 1.0 / 32.0;
/// Each part that fits makes the next this much larger again.
const RECOVERY_BITS: f64 = 0.125;
/// Below this many bits, the widths that were expected say little of those to come.
const LEAST_TELLING_BITS: f64 = 6.0;

/// A pass that can be left and taken up again.
#[derive(Default)]
pub(super) struct Pass {
    pub(super) stepper: Stepper,
    pub(super) part: Option<Part>,
    /// The states that are not in memory, by the place of their next step.
    pub(super) spills: BTreeMap<usize, Spill>,
    /// If a backward pass is to follow.
    tape: Option<Tape>,
    /// By how many bits a part is made smaller than usual, since some have outgrown the memory.
    caution: f64,
    /// The sum of the parts that have ended.
    pub(super) total: Value,
    /// The most bits that a layer so far was expected to have, and the nanoseconds that a state took.
    pub(super) expected: f64,
    state_nanos: f64,
    pub(super) states: f64,
    /// What a search for witnesses is known to take at least.
    least_tail: f64,
}

pub(super) fn new_file(settings: &Settings) -> TempFile {
    TempFile::new((memory(settings) as f64 * FILE_SHARE) as usize)
}

impl Pass {
    pub(super) fn new(program: &Program) -> Self {
        let mut pass = Self::default();
        pass.begin(0, program.steps.len(), first_layer(program), Vec::new());
        pass
    }

    /// The tape of a whole pass, and the sum over all paths. For walkers, that sum may be scaled down.
    pub(super) fn record(
        program: &Program,
        settings: &Settings,
        stop: &Stop,
        returning: Return,
    ) -> Result<(Tape, Value), Refusal> {
        let tape = Some(Tape::new(program, new_file(settings), returning));
        let mut pass = Self { tape, ..Self::default() };
        pass.begin(0, program.steps.len(), first_layer(program), Vec::new());
        match (pass.run(program, settings, stop, f64::INFINITY), pass.tape) {
            (Ok(true), Some(tape)) => Ok((tape, pass.total)),
            (Ok(_), _) => Err(STOPPED),
            (Err(error), _) => Err(chunk::give_up(stop, &error)),
        }
    }

    /// Makes a part of a layer, which was read from `chunks`.
    fn begin(&mut self, start: usize, end: usize, layer: Layer, chunks: Vec<chunk::Chunk>) {
        let is_whole = self.spills.is_empty() && self.total.is_zero();
        let rounds =
            is_whole && self.tape.as_ref().is_some_and(|tape| tape.returning == Return::Walkers);
        let course = Course { start, end, is_traced: self.tape.is_some(), rounds };
        self.stepper.pacer.begin_at(start);
        if let Some(tape) = &mut self.tape {
            tape.begin(course, self.stepper.pacer.clone(), chunks);
        }
        self.part = Some(Part::new(course, layer));
    }

    /// Goes on until it has spent `limit` nanoseconds in all, and says whether it has finished.
    /// After an error of the disk, it still has all its states.
    pub(super) fn run(
        &mut self,
        program: &Program,
        settings: &Settings,
        stop: &Stop,
        limit: f64,
    ) -> io::Result<bool> {
        while self.part.is_some() || self.load(program, settings)? {
            let Some(part) = &mut self.part else { break };
            let (at, size, before) = (part.at, states(&part.layer), self.stepper.spent);
            if at == program.steps.len() || size == 0 {
                let total = part.total(stop);
                if let Some(tape) = &mut self.tape {
                    tape.end(part, total.clone());
                }
                self.total.add(total, stop);
                self.part = None;
                continue;
            }
            if at == part.course.end {
                self.caution = (self.caution - RECOVERY_BITS).max(0.0);
                self.spill_part(program, settings, size)?;
                continue;
            }
            let returning =
                self.tape.as_ref().map_or(0, |tape| size * tape.state_bytes(program, at));
            if part.traced_bytes > 0
                && (part.traced_bytes + returning / 2) as f64
                    > memory(settings) as f64 * TRACE_SHARE
            {
                self.spill_part(program, settings, size)?;
                continue;
            }
            let is_tail = at == program.counted_end;
            let needed =
                if is_tail { 2.0 * self.least_tail } else { 0.5 * size as f64 * self.state_nanos };
            if before + needed >= limit || stop.poll() {
                return Ok(false);
            }
            match part.advance(&mut self.stepper, program, settings, stop, limit - before) {
                Ok(()) => {
                    let (next, end) = (part.at, part.course.end);
                    self.states += (size * (next - at)) as f64;
                    self.state_nanos =
                        (self.stepper.spent - SWEEP_LAYER_NANOS * at as f64).max(0.0) / self.states;
                    self.expected = self.expected.max(program.steps[next - 1].width);
                    // The first part decides where all meet. A short rest is better left to a block.
                    let is_first = self.spills.range(next..).next().is_none();
                    if is_first
                        && next < end
                        && end < program.counted_end
                        && (end - next) * 2 < next - at
                    {
                        self.spill_part(program, settings, usize::MAX)?;
                    }
                }
                Err(Overflow) if is_tail || stop.result().is_err() => {
                    self.least_tail = self.stepper.spent - before;
                    return Ok(false);
                }
                Err(Overflow) => {
                    let share = bytes(&part.layer) as f64 / self.usual_part_bytes(settings);
                    // A part must now be smaller than this one was, however small that was.
                    self.caution = self.caution.max(1.0 - share.log2()).min(f64::from(usize::BITS));
                    self.rest();
                    self.spill_part(program, settings, size / 2)?;
                }
            }
        }
        Ok(true)
    }

    fn usual_part_bytes(&self, settings: &Settings) -> f64 {
        let traces = if self.tape.is_some() { TRACE_SHARE } else { 0.0 };
        // A part may be read as one shard, and a state has at least a key and a count.
        let most = MOST_STATES as f64 * size_of::<[u64; 2]>() as f64;
        (memory(settings) as f64 * (1.0 - traces) * PART_SHARE).min(most)
    }

    fn part_bytes(&self, settings: &Settings) -> usize {
        (self.usual_part_bytes(settings) / self.caution.exp2()) as usize
    }

    /// What a state before a step adds to the size of a part, beside its own bytes.
    fn extra_bytes(&self, program: &Program, at: usize) -> usize {
        self.tape.as_ref().map_or(0, |tape| tape.state_bytes(program, at) / RETURN_FACTOR)
    }

    fn spill_part(
        &mut self,
        program: &Program,
        settings: &Settings,
        most: usize,
    ) -> io::Result<()> {
        let Some(mut part) = self.part.take() else { return Ok(()) };
        if part.course.end == program.steps.len() {
            // The buffers of a whole layer are too large for its parts.
            self.stepper.rest();
        }
        if let Some(tape) = &mut self.tape {
            tape.end(&mut part, Value::ZERO);
        }
        let outcome = self.spill(program, settings, part.at, &part.layer, most);
        outcome.inspect_err(|_| self.part = Some(part))
    }

    /// Sets aside some states before the step at `at`. At most `most` of them must be read together.
    pub(super) fn spill(
        &mut self,
        program: &Program,
        settings: &Settings,
        at: usize,
        layer: &[Shard],
        most: usize,
    ) -> io::Result<()> {
        let all = states(layer) + self.spills.values().map(|own| own.states).sum::<usize>();
        let parts = (all * (bytes(layer) / states(layer).max(1) + self.extra_bytes(program, at)))
            as f64
            / self.part_bytes(settings).max(1) as f64;
        let tape = self.tape.as_ref();
        let spill = self.spills.entry(at).or_insert_with(|| {
            let file = tape.map_or_else(|| new_file(settings), |tape| tape.file.clone());
            Spill::new(program, at, all, parts.max(1.0), file)
        });
        spill.write(layer, most, tape.map(|tape| tape.segments.len() - 1), settings.threads)?;
        self.stepper.spent += bytes(layer) as f64 * SPILLED_BYTE_NANOS;
        self.stepper.widest = self.stepper.widest.max(spill.states);
        #[cfg(test)]
        {
            self.stepper.spilled += 1;
        }
        Ok(())
    }

    /// Takes the next part from the earliest spill, and says whether there was one.
    fn load(&mut self, program: &Program, settings: &Settings) -> io::Result<bool> {
        let (bytes, later) = (self.part_bytes(settings), self.spills.keys().nth(1).copied());
        let extra = self.place().map_or(0, |at| self.extra_bytes(program, at));
        let Some(mut first) = self.spills.first_entry() else { return Ok(false) };
        let (at, chunks) = (*first.key(), first.get().next(bytes, extra));
        let threads = if self.tape.is_some() { 1 } else { settings.threads };
        let runs = chunks.chunks(chunks.len().div_ceil(threads).max(1));
        let mut layer = vec![Shard::default(); runs.len()];
        share_jobs(runs.len(), runs.zip(&mut layer), |(run, shard)| {
            chunk::read(run, program.shape, program.words).map(|read| *shard = read)
        })?;
        first.get_mut().remove(&chunks);
        let mut end = first.get().end.min(later.unwrap_or(usize::MAX));
        if first.get().states == 0 {
            first.remove();
        }
        if self.spills.is_empty() {
            end = program.steps.len();
        }
        self.begin(at, end, layer, chunks);
        Ok(true)
    }

    /// The bytes of the states in memory.
    pub(super) fn bytes(&self) -> usize {
        self.part.as_ref().map_or(0, |part| bytes(&part.layer))
    }

    /// Frees all but its states.
    pub(super) fn rest(&mut self) {
        self.stepper.rest();
        self.part.iter_mut().flat_map(|part| &mut part.layer).for_each(Shard::shrink);
    }

    /// The place of the next step of the states that are furthest behind.
    fn place(&self) -> Option<usize> {
        self.part.iter().map(|part| part.at).chain(self.spills.keys().copied()).min()
    }

    /// The share of the steps that all its states have taken.
    pub(super) fn progress(&self, program: &Program) -> f64 {
        self.place().map_or(1.0, |at| at as f64 / program.steps.len().max(1) as f64)
    }

    /// The nanoseconds that it still needs, if the layers to come are as much narrower than expected
    /// as the widest so far, or as the present one.
    pub(super) fn remaining(&self, program: &Program) -> f64 {
        let Some(at) = self.place() else { return 0.0 };
        let (steps, least) = (&program.steps[at.saturating_sub(1)..], self.least_tail * 4.0);
        let overhead = SWEEP_LAYER_NANOS * steps.len() as f64;
        if self.expected < LEAST_TELLING_BITS {
            return program.nanos.max(least) + overhead;
        }
        let held = self.part.iter().map(|part| states(&part.layer));
        let held: usize = held.chain(self.spills.values().map(|own| own.states)).sum();
        let present = (held.max(1) as f64).log2() / steps[0].width.max(LEAST_TELLING_BITS);
        let scale = present.max((self.stepper.widest as f64).log2() / self.expected);
        let states: f64 = steps.iter().map(|step| (step.width * scale).min(900.0).exp2()).sum();
        (states * self.state_nanos).max(least) + overhead
    }
}
