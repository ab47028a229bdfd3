//! From one layer to the next, by a block or by plain steps, on all threads.

use super::advance::{Advance, Overflow, may_deal};
use super::block::{Pacer, Scratch};
use super::expand::chain;
use super::layer::{Layer, Shard, states};
use super::program::Program;
use super::trace::Trace;
use super::workspace::Workspace;
use crate::algebra::{Shape, Tally};
use crate::base::costs::{
    SWEEP_CACHED_BYTES, SWEEP_EDGE_NANOS, SWEEP_EXCHANGING_STATES, SWEEP_LAYER_NANOS,
    SWEEP_LIMB_NANOS, SWEEP_THREAD_STATES, SWEEP_WORK_NANOS,
};
use crate::base::{Settings, Stop};
use crate::structure::threads::share_jobs;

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

/// The shape that holds any of a layer's tallies.
fn shape(layer: &[Shard]) -> Shape {
    let shapes = layer.iter().map(|shard| shard.tally.shape_in_use());
    shapes.reduce(Shape::widest).unwrap_or_default()
}

/// How many threads get at least `share` of the states each.
fn threads(states: usize, share: f64, settings: &Settings) -> usize {
    let busy = (states as f64 / (share * settings.costs.overhead).max(1.0)) as usize;
    busy.min(settings.threads).max(1)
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
    /// Whether the layer may have a state twice, as one that was spilled may.
    pub(super) may_repeat: bool,
}

impl Stepper {
    /// Takes `layer` through the step at `at`, and perhaps more. Returns the place of the next step.
    /// With a trace it uses one thread, and takes a block, a chain of steps, or the last witnesses.
    pub(super) fn advance(
        &mut self,
        program: &Program,
        at: usize,
        layer: &mut Layer,
        limits: &Limits,
        mut trace: Option<&mut Trace>,
    ) -> Result<usize, Overflow> {
        let counted = &program.steps[..program.counted_end.min(limits.end)];
        let (settings, is_tail) = (limits.settings, at == program.counted_end);
        let has_sets =
            program.steps[at].is_witness || layer.iter().any(|shard| !shard.ends.is_empty());
        let block = self.pacer.length(counted, at, states(layer), settings.costs.overhead);
        let is_apart = block.is_some() || may_deal(&program.steps[at..=at]);
        let threads = match has_sets || trace.is_some() {
            true => 1,
            false if is_apart => threads(states(layer), SWEEP_THREAD_STATES, settings),
            false => threads(states(layer), SWEEP_EXCHANGING_STATES, settings),
        };
        let advance = |length: usize| Advance {
            steps: &program.steps[at..at + length],
            layer,
            shape: shape(layer),
            room: limits.room.into(),
            threads,
            may_repeat: limits.may_repeat,
            hash_mask: settings.hash_mask,
            overhead: settings.costs.overhead,
            stop: limits.stop,
        };
        self.spaces.resize_with(self.spaces.len().max(threads), Workspace::default);
        let (spaces, pacer) = (&mut self.spaces[..threads], &mut self.pacer);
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
            None if has_sets => 1,
            None => chain(&counted[at..], trace.is_some()),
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
        } else if !may_deal(advance.steps) {
            with_words!(program, advance.fill_by_exchange(spaces))
        } else {
            share_jobs(threads, spaces.iter_mut().enumerate(), |(thread, space)| {
                with_words!(program, advance.fill(thread, space, None))
            })
        };
        let made: usize = spaces.iter().map(|space| space.shard.bytes()).sum();
        let slowness = (2.0 + 2.0 * made as f64 / SWEEP_CACHED_BYTES).log2();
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

    /// After an advance with a trace: the tallies of the layer before it.
    pub(super) fn take_old_counts(&mut self) -> Tally {
        std::mem::take(&mut self.spaces[0].shard.tally)
    }

    /// Frees its buffers.
    pub(super) fn rest(&mut self) {
        (self.spaces, self.scratch) = Default::default();
    }
}
