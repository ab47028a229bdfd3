//! The forward pass: from layer to layer, on all threads, within the memory budget.

use super::block::{Pacer, Scratch};
use super::expand::chain;
use super::layer::{Advance, Layer, Overflow, Shard, Workspace, bytes, states};
use super::program::Program;
use super::spill::Spill;
use super::trace::Trace;
use crate::algebra::{Shape, Tally, Value};
use crate::base::costs::{
    ALONE_NANOS, SPILLED_BYTE_NANOS, SWEEP_CACHED_BYTES, SWEEP_EDGE_NANOS, SWEEP_LAYER_NANOS,
    SWEEP_LIMB_NANOS, SWEEP_WORK_NANOS,
};
use crate::base::{Settings, Stop};
use crate::structure::threads::share_jobs;
use std::collections::BTreeMap;
use std::io;

const LEAST_MEMORY: f64 = 4e6;
/// A part of a spilled layer is at most this share of the memory, so that it has room to grow.
const PART_SHARE: f64 = 1.0 / 7.0;
/// Each part that fits makes the next this much larger again.
const RECOVERY_BITS: f64 = 0.125;
/// Below this many bits, the widths that were expected say little of those to come.
const LEAST_TELLING_BITS: f64 = 6.0;

/// Calls a function that is generic in the words of a state.
macro_rules! with_words {
    ($program:expr, $($receiver:ident).+ ($($argument:expr),*)) => {
        match $program.words {
            1 => $($receiver).+::<1>($($argument),*),
            2 => $($receiver).+::<2>($($argument),*),
            4 => $($receiver).+::<4>($($argument),*),
            _ => $($receiver).+::<16>($($argument),*),
        }
    };
}
pub(super) use with_words;

pub(super) fn first_layer(program: &Program) -> Layer {
    vec![Shard {
        keys: vec![0; program.words],
        ends: Vec::new(),
        tally: Tally::one(program.shape),
        len: 1,
    }]
}

/// The shape that holds any of a layer's tallies.
fn shape(layer: &[Shard]) -> Shape {
    let shapes = layer.iter().map(|shard| shard.tally.shape_in_use());
    let widest = |a: Shape, b: Shape| Shape {
        limbs: a.limbs.max(b.limbs),
        cells: a.cells.max(b.cells),
        ..a
    };
    shapes.reduce(widest).unwrap_or_default()
}

/// Makes layers, and keeps their buffers and a record of the work.
#[derive(Default)]
pub(super) struct Stepper {
    spaces: Vec<Workspace>,
    pub(super) pacer: Pacer,
    scratch: Scratch,
    /// The nominal nanoseconds so far.
    pub(super) spent: f64,
    pub(super) widest: usize,
    #[cfg(test)]
    pub(super) blocks: usize,
    #[cfg(test)]
    pub(super) spilled: usize,
}

/// The limits on one advance.
pub(super) struct Limits<'a> {
    pub(super) settings: &'a Settings,
    pub(super) stop: &'a Stop,
    pub(super) room: usize,
    /// The place of a step that it must not pass.
    pub(super) end: usize,
    /// The nanoseconds that a search for witnesses may take.
    pub(super) nanos: f64,
}

impl Stepper {
    /// Takes `layer` through the step at `at`, and perhaps more. Returns the place of the next step.
    /// With a trace it uses one thread, and takes a block, one step, or the hidden ones at the end.
    pub(super) fn advance(
        &mut self,
        program: &Program,
        (at, layer): (usize, &mut Layer),
        limits: &Limits,
        mut trace: Option<&mut Trace>,
    ) -> Result<usize, Overflow> {
        let counted = &program.steps[..program.counted_end.min(limits.end)];
        let (settings, is_tail) = (limits.settings, at == program.counted_end);
        let has_sets =
            program.steps[at].is_hidden || layer.iter().any(|shard| !shard.ends.is_empty());
        let is_wide =
            states(layer) as f64 * SWEEP_EDGE_NANOS * 8.0 > ALONE_NANOS * settings.costs.overhead;
        let is_plain = !has_sets && trace.is_none();
        let threads = if is_wide && is_plain { settings.threads.min(states(layer)) } else { 1 };
        let advance = |length: usize| Advance {
            steps: &program.steps[at..at + length],
            layer,
            shape: shape(layer),
            room: limits.room.into(),
            threads,
            hash_mask: settings.hash_mask,
            overhead: settings.costs.overhead,
            stop: limits.stop,
        };
        self.spaces.resize_with(self.spaces.len().max(threads), Workspace::default);
        let (spaces, pacer) = (&mut self.spaces[..threads], &mut self.pacer);
        let block = pacer.length(counted, at, states(layer), settings.costs.overhead);
        let mut nanos = 0.0;
        let block = block.filter(|_| !has_sets).filter(|&length| {
            let (advance, scratch) = (advance(length), &mut self.scratch);
            let sharing = with_words!(
                program,
                advance.fill_by_block(spaces, scratch, trace.as_deref_mut(), &mut nanos)
            );
            pacer.learn(at, sharing.as_ref().ok().copied());
            // The plain step that follows a failure may need the room.
            sharing.inspect_err(|_| *scratch = Scratch::default()).is_ok()
        });
        let length = match block {
            Some(length) => length,
            None if is_tail => program.steps.len() - at,
            None if is_plain => chain(&counted[at..]),
            None => 1,
        };
        let (advance, first) = (advance(length), &mut spaces[0]);
        let outcome = if block.is_some() {
            Ok(())
        } else if is_tail {
            let budget = (limits.nanos / SWEEP_WORK_NANOS) as u64;
            with_words!(program, advance.fill_with_witnesses(first, trace, budget))
        } else if has_sets {
            with_words!(program, advance.fill_with_sets(first, trace))
        } else if threads == 1 {
            with_words!(program, advance.fill(0, first, trace))
        } else {
            share_jobs(threads, spaces.iter_mut().enumerate(), |(thread, space)| {
                with_words!(program, advance.fill(thread, space, None))
            })
        };
        let made: usize = spaces.iter().map(|space| space.shard.bytes()).sum();
        let slowness = 1.0 + (made as f64 / SWEEP_CACHED_BYTES).min(1.5);
        for space in spaces {
            let edge =
                SWEEP_EDGE_NANOS + SWEEP_LIMB_NANOS * space.shard.tally.shape.stride() as f64;
            self.spent += std::mem::take(&mut space.edges) as f64 * edge * slowness;
            self.spent += std::mem::take(&mut space.work) as f64 * SWEEP_WORK_NANOS;
        }
        self.spent += nanos * slowness + SWEEP_LAYER_NANOS;
        if outcome.is_err() {
            self.spaces.clear();
        }
        outcome?;
        layer.resize_with(threads, Shard::default);
        layer
            .iter_mut()
            .zip(&mut self.spaces)
            .for_each(|(shard, space)| std::mem::swap(shard, &mut space.shard));
        self.widest = self.widest.max(states(layer));
        #[cfg(test)]
        {
            self.blocks += usize::from(block.is_some());
        }
        Ok(at + length)
    }
}

/// Some or all of the states before a step.
pub(super) struct Part {
    pub(super) at: usize,
    pub(super) layer: Layer,
    /// The place of the step before which it joins the other parts again.
    end: usize,
}

/// A pass that can be left and taken up again.
#[derive(Default)]
pub(super) struct Pass {
    pub(super) stepper: Stepper,
    pub(super) part: Option<Part>,
    /// The states that are not in memory, by the place of their next step.
    pub(super) spills: BTreeMap<usize, Spill>,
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

/// With less, a pass would lose nearly all its merging, and save nothing that matters.
fn memory(settings: &Settings) -> usize {
    settings.memory.max((LEAST_MEMORY * settings.costs.overhead) as usize)
}

impl Pass {
    pub(super) fn new(program: &Program) -> Self {
        let part = Part { at: 0, layer: first_layer(program), end: program.steps.len() };
        Self { part: Some(part), ..Self::default() }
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
            let Some(Part { at, layer, end }) = &mut self.part else { break };
            let (size, before) = (states(layer), self.stepper.spent);
            if *at == program.steps.len() || size == 0 {
                let entries =
                    layer.iter().flat_map(|shard| (0..shard.len).map(|at| shard.tally.get(at)));
                entries.for_each(|entry| self.total.add(entry, stop));
                self.part = None;
                continue;
            }
            if at == end {
                self.caution = (self.caution - RECOVERY_BITS).max(0.0);
                self.spill_part(program, settings, size)?;
                continue;
            }
            let is_tail = *at == program.counted_end;
            let needed =
                if is_tail { 2.0 * self.least_tail } else { 0.5 * size as f64 * self.state_nanos };
            if before + needed >= limit || stop.poll() {
                return Ok(false);
            }
            // The old layer's buffers are kept for the next, and a table that doubles is there twice.
            let room = memory(settings).saturating_sub(2 * bytes(layer)) / 4 * 3;
            let room = if size == 1 && !is_tail { usize::MAX } else { room };
            let limits = Limits { settings, stop, room, end: *end, nanos: limit - before };
            match self.stepper.advance(program, (*at, layer), &limits, None) {
                Ok(next) => {
                    self.states += (size * (next - *at)) as f64;
                    self.state_nanos = (self.stepper.spent - SWEEP_LAYER_NANOS * *at as f64)
                        .max(0.0)
                        / self.states;
                    self.expected = self.expected.max(program.steps[next - 1].width);
                    *at = next;
                }
                Err(Overflow) if is_tail || stop.result().is_err() => {
                    self.least_tail = self.stepper.spent - before;
                    return Ok(false);
                }
                Err(Overflow) => {
                    let share = bytes(layer) as f64 / (memory(settings) as f64 * PART_SHARE);
                    // A part must now be smaller than this one was, however small that was.
                    self.caution = self.caution.max(1.0 - share.log2()).min(f64::from(usize::BITS));
                    self.rest();
                    self.spill_part(program, settings, size / 2)?;
                }
            }
        }
        Ok(true)
    }

    fn part_bytes(&self, settings: &Settings) -> usize {
        (memory(settings) as f64 * PART_SHARE / self.caution.exp2()) as usize
    }

    fn spill_part(
        &mut self,
        program: &Program,
        settings: &Settings,
        most: usize,
    ) -> io::Result<()> {
        let Some(part) = self.part.take() else { return Ok(()) };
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
        let part_bytes = self.part_bytes(settings);
        let parts = (all * bytes(layer) / states(layer).max(1)) as f64 / part_bytes.max(1) as f64;
        let new = || Spill::new(program, at, all, parts.max(1.0), part_bytes);
        let spill = self.spills.entry(at).or_insert_with(new);
        spill.write(layer, most)?;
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
        let Some(mut first) = self.spills.first_entry() else { return Ok(false) };
        let (at, layer) = (*first.key(), first.get_mut().take(program, bytes)?);
        let mut end = first.get().end.min(later.unwrap_or(usize::MAX));
        if first.get().states == 0 {
            first.remove();
        }
        if self.spills.is_empty() {
            end = program.steps.len();
        }
        // A block needs distinct states, and a plain step merges the children of equal ones.
        self.stepper.pacer.begin_at(at + 1);
        self.part = Some(Part { at, layer, end });
        Ok(true)
    }

    /// The bytes of the states in memory.
    pub(super) fn bytes(&self) -> usize {
        self.part.as_ref().map_or(0, |part| bytes(&part.layer))
    }

    /// Frees all but its states.
    pub(super) fn rest(&mut self) {
        (self.stepper.spaces, self.stepper.scratch) = Default::default();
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
