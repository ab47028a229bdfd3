//! What a backward pass needs of the forward one, with checkpoints as in reverse-mode differentiation.
//!
//! A *segment* is the way of one part, from the chunks that it was read from to those that it was
//! written as. A part whose traces fill their share of the memory is written out too. The tape keeps
//! all the chunks, and makes a segment's traces again when they are needed. If everything fits in
//! memory there is one segment, and nothing is made twice.

use super::block::Pacer;
use super::chunk::{self, Chunk, TempFile};
use super::layer::states;
use super::network::{Refusal, STOPPED};
use super::part::{Course, Part, first_layer};
use super::program::Program;
use super::stepper::Stepper;
use super::trace::Traced;
use crate::algebra::{Label, Value};
use crate::base::{Settings, Stop};

/// What goes back over a tape.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Return {
    Sums,
    /// They can do with [rounded](crate::algebra::Tally::round_up) counts.
    Walkers,
}

pub(super) struct Segment {
    pub(super) course: Course,
    pacer: Pacer,
    /// The first segment has none, and begins with the first layer.
    pub(super) inputs: Vec<Chunk>,
    /// The place of the step that it did not take, and how many states it had there.
    reached: usize,
    pub(super) outputs: usize,
    /// The sum of its paths, if they have taken all the steps.
    pub(super) total: Value,
}

pub(super) struct Tape {
    pub(super) file: TempFile,
    pub(super) segments: Vec<Segment>,
    pub(super) returning: Return,
    /// By step: the most bits that a sum from there to the end has.
    later_bits: Vec<f64>,
    /// The traces of one segment, and its place.
    held: Option<(usize, Vec<Traced>)>,
}

impl Tape {
    pub(super) fn new(program: &Program, file: TempFile, returning: Return) -> Self {
        let mut later_bits = vec![0.0; program.steps.len() + 1];
        for (at, step) in program.steps.iter().enumerate().rev() {
            let is_choice =
                !(step.is_witness || step.is_functional && step.labels.iter().all(Label::is_plain));
            later_bits[at] =
                later_bits[at + 1] + if is_choice { step.most_weight.log2() } else { 0.0 };
        }
        Self { file, segments: Vec::new(), returning, later_bits, held: None }
    }

    /// At most how many bytes the backward pass needs for a state before a step, beside the traces.
    pub(super) fn state_bytes(&self, program: &Program, at: usize) -> usize {
        let words = match self.returning {
            Return::Walkers => 0,
            Return::Sums if program.shape.is_float => program.shape.limbs,
            Return::Sums => 1 + self.later_bits[at] as usize / 64,
        };
        2 * words * size_of::<u64>()
    }

    pub(super) fn begin(&mut self, course: Course, pacer: Pacer, inputs: Vec<Chunk>) {
        let (reached, total) = (course.start, Value::ZERO);
        self.segments.push(Segment { course, pacer, inputs, reached, outputs: 0, total });
        self.held = None;
    }

    /// Ends the latest segment.
    pub(super) fn end(&mut self, part: &mut Part, total: Value) {
        let place = self.segments.len() - 1;
        let own = &mut self.segments[place];
        (own.reached, own.outputs, own.total) = (part.at, states(&part.layer), total);
        self.hold(place, std::mem::take(&mut part.traces));
    }

    /// Keeps the traces of one segment, in case they are needed next.
    pub(super) fn hold(&mut self, place: usize, traces: Vec<Traced>) {
        self.held = Some((place, traces));
    }

    /// Frees what can be made again, unless that takes at most so many bytes.
    pub(super) fn rest(&mut self, bytes: usize) {
        self.held.take_if(|held| held.1.iter().map(Traced::bytes).sum::<usize>() > bytes);
    }

    /// The traces of a segment's steps. The settings must be those of the forward pass.
    pub(super) fn take_traces(
        &mut self,
        place: usize,
        program: &Program,
        settings: &Settings,
        stop: &Stop,
    ) -> Result<Vec<Traced>, Refusal> {
        if let Some(held) = self.held.take().filter(|held| held.0 == place) {
            return Ok(held.1);
        }
        let Segment { course, pacer, inputs, reached, outputs, .. } = &self.segments[place];
        let layer = match chunk::read(inputs, program.shape, program.words) {
            Ok(_) if place == 0 => first_layer(program),
            Ok(shard) => vec![shard],
            Err(error) => return Err(chunk::give_up(stop, &error)),
        };
        let mut part = Part::new(*course, layer);
        let mut stepper = Stepper::default();
        stepper.pacer = pacer.clone();
        while part.at < *reached {
            let outcome = part.advance(&mut stepper, program, settings, stop, f64::INFINITY);
            outcome.or(Err(STOPPED))?;
        }
        assert_eq!((part.at, states(&part.layer)), (*reached, *outputs), "a replay is exact");
        Ok(part.traces)
    }
}
