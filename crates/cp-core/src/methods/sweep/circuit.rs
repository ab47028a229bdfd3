//! What some steps do to the tallies of a few states, as an arithmetic circuit.
//!
//! A child with one parent is only another name for that parent's tally, and a state that dies later
//! needs none. So a circuit has far fewer gates than the layers have edges, and looks nothing up.

use crate::algebra::{Label, Tally};
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The value, and the register, that is always zero.
pub(super) const ZERO: u32 = 0;
const UNUSED: u32 = u32::MAX;
/// Sets of inputs go through each gate together, up to so many or so many words of registers.
const MOST_LANES: usize = 8;
const MOST_REGISTER_WORDS: usize = 1 << 14;

/// `to = sum + label * term`
#[derive(Clone, Copy)]
struct Gate {
    to: u32,
    sum: u32,
    term: u32,
    /// Its place among the labels, from 1, unless it is plain.
    label: Option<NonZeroU32>,
}

/// A shard of a layer and one of its states. Several threads write a list of them.
pub(super) struct Source(AtomicU64);

impl Source {
    pub(super) fn unset() -> Self {
        Self(u64::MAX.into())
    }

    pub(super) fn is_set(&self) -> bool {
        self.0.load(Relaxed) != u64::MAX
    }

    pub(super) fn set(&self, shard: usize, state: usize) {
        self.0.store((shard as u64) << 32 | state as u64, Relaxed);
    }

    pub(super) fn get(&self) -> (usize, usize) {
        let both = self.0.load(Relaxed);
        ((both >> 32) as usize, both as u32 as usize)
    }
}

/// Its numbers are of values until [`Circuit::allocate`], and then of registers.
#[derive(Clone, Default)]
pub(super) struct Circuit {
    pub(super) inputs: Vec<u32>,
    gates: Vec<Gate>,
    labels: Vec<Label>,
    pub(super) outputs: Vec<u32>,
    /// The highest number in use.
    last: u32,
}

impl Circuit {
    pub(super) const GATE_BYTES: usize = size_of::<Gate>();

    pub(super) fn gates(&self) -> usize {
        self.gates.len()
    }

    pub(super) fn input(&mut self) -> u32 {
        self.last += 1;
        self.inputs.push(self.last);
        self.last
    }

    /// The value of `sum` once `term` has come to it along an edge.
    pub(super) fn add(&mut self, sum: u32, term: u32, label: Label) -> u32 {
        if sum == ZERO && label.is_plain() {
            return term;
        }
        let place = if label.is_plain() {
            0
        } else {
            // A step has few labels, so the last few are likely to hold this one.
            let recent = self.labels.iter().rev().take(8).position(|known| *known == label);
            self.labels.extend(recent.is_none().then_some(label));
            self.labels.len() - recent.unwrap_or(0)
        };
        self.last += 1;
        self.gates.push(Gate { to: self.last, sum, term, label: NonZeroU32::new(place as u32) });
        self.last
    }

    /// Linear-scan register allocation, from the end, which also drops the gates that feed no output.
    pub(super) fn allocate(&mut self) {
        let (mut places, mut free) = (vec![UNUSED; self.last as usize + 1], Vec::new());
        (places[ZERO as usize], self.last) = (ZERO, ZERO);
        let mut place = |value: &mut u32, places: &mut [u32], free: &mut Vec<u32>| {
            let own = &mut places[*value as usize];
            if *own == UNUSED {
                *own = free.pop().unwrap_or(self.last + 1);
                self.last = self.last.max(*own);
            }
            *value = *own;
        };
        self.outputs.iter_mut().for_each(|value| place(value, &mut places, &mut free));
        for gate in self.gates.iter_mut().rev() {
            gate.to = places[gate.to as usize];
            if gate.to != UNUSED {
                // A gate may overwrite its sum, but not its term, which it reads at an offset.
                place(&mut gate.term, &mut places, &mut free);
                free.push(gate.to);
                place(&mut gate.sum, &mut places, &mut free);
            }
        }
        self.gates.retain(|gate| gate.to != UNUSED);
        self.inputs.iter_mut().for_each(|value| *value = places[*value as usize]);
    }

    /// Appends the outputs for each set of inputs in `sources`.
    pub(super) fn run(
        &self,
        (from, sources): (&[&Tally], &[Source]),
        to: &mut Tally,
        registers: &mut Vec<u64>,
    ) {
        let words = (self.last as usize + 1) * to.shape.stride();
        let lanes = (MOST_REGISTER_WORDS / words).clamp(1, MOST_LANES);
        for sources in sources.chunks(lanes * self.inputs.len()) {
            // With its length known, the compiler unrolls a count's loop.
            while !match to.shape.limbs {
                1 => self.run_lanes::<1>(from, sources, to, registers),
                2 => self.run_lanes::<2>(from, sources, to, registers),
                3 => self.run_lanes::<3>(from, sources, to, registers),
                4 => self.run_lanes::<4>(from, sources, to, registers),
                5 => self.run_lanes::<5>(from, sources, to, registers),
                6 => self.run_lanes::<6>(from, sources, to, registers),
                _ => self.run_lanes::<0>(from, sources, to, registers),
            } {
                to.widen();
            }
        }
    }

    /// Gives false, and appends nothing, if the counts need more limbs. `LIMBS` is theirs, or zero.
    #[inline(never)]
    fn run_lanes<const LIMBS: usize>(
        &self,
        from: &[&Tally],
        sources: &[Source],
        to: &mut Tally,
        registers: &mut Vec<u64>,
    ) -> bool {
        let shape = to.shape;
        // The usual entry is one cell, and with its length known the compiler unrolls each copy.
        if LIMBS > 0 && shape.stride() == LIMBS {
            self.run_entries::<LIMBS>(from, sources, to, registers, LIMBS)
        } else {
            self.run_entries::<LIMBS>(from, sources, to, registers, shape.stride())
        }
    }

    #[inline(always)]
    fn run_entries<const LIMBS: usize>(
        &self,
        from: &[&Tally],
        sources: &[Source],
        to: &mut Tally,
        registers: &mut Vec<u64>,
        stride: usize,
    ) -> bool {
        // A register has an entry for each lane.
        let (shape, lanes) = (to.shape, sources.len() / self.inputs.len());
        let width = lanes * stride;
        registers.resize(registers.len().max((self.last as usize + 1) * width), 0);
        registers[..width].fill(0);
        let alike: Vec<&[u64]> =
            from.iter().take_while(|own| own.shape == shape).map(|own| &own.data[..]).collect();
        // The lanes of one input mostly lie side by side, so they are read together.
        for (at, &input) in self.inputs.iter().enumerate().filter(|input| *input.1 != UNUSED) {
            let register = &mut registers[input as usize * width..][..width];
            for lane in 0..lanes {
                let (shard, state) = sources[lane * self.inputs.len() + at].get();
                let entry = &mut register[lane * stride..][..stride];
                match alike.get(shard) {
                    Some(data) => entry.copy_from_slice(&data[state * stride..][..stride]),
                    None => from[shard].copy_entry(state, shape, entry),
                }
            }
        }
        let mut fits = true;
        for gate in &self.gates {
            let [to, sum, term] = [gate.to, gate.sum, gate.term].map(|at| at as usize * width);
            let all = [to, sum, term].map(|start| start..start + width);
            if gate.label.is_none()
                && let Ok([to, sum, term]) = registers.get_disjoint_mut(all)
            {
                fits &= shape.sum_runs::<LIMBS>(to, sum, term);
                continue;
            }
            if to != sum {
                registers.copy_within(sum..sum + width, to);
            }
            let both = [to, term].map(|start| start..start + width);
            let [to, term] = registers.get_disjoint_mut(both).expect("they were kept apart");
            let label = gate.label.map_or(&Label::PLAIN, |at| &self.labels[at.get() as usize - 1]);
            fits &= shape.add_run::<LIMBS>(to, term, label);
        }
        for lane in (0..lanes).filter(|_| fits) {
            for &output in &self.outputs {
                let at = output as usize * width + lane * stride;
                to.data.extend_from_slice(&registers[at..][..stride]);
            }
        }
        fits
    }
}
