//! What some steps do to the tallies of a few states, as an arithmetic circuit.
//!
//! A child with one parent is only another name for that parent's tally, and a state that dies later
//! needs none. So a circuit has far fewer gates than the layers have edges, and looks nothing up.

use super::step::Label;
use super::tally::{Tally, add, multiply_add};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The value, and the register, that is always zero.
pub(super) const ZERO: u32 = 0;
const UNUSED: u32 = u32::MAX;
/// Sets of inputs go through each gate together, up to so many or so many words of registers.
const MOST_LANES: usize = 8;
const MOST_REGISTER_WORDS: usize = 1 << 14;

/// `to = sum + weight * term`, with the term's polynomial raised by `score`.
#[derive(Clone, Copy)]
struct Gate {
    to: u32,
    sum: u32,
    term: u32,
    score: u32,
    weight: u64,
}

/// A shard of a layer and one of its states. Several threads write a list of them.
#[derive(Default)]
pub(super) struct Source(AtomicU64);

impl Source {
    pub(super) fn set(&self, shard: usize, state: usize) {
        self.0.store((shard as u64) << 32 | state as u64, Relaxed);
    }

    fn get(&self) -> (usize, usize) {
        let both = self.0.load(Relaxed);
        ((both >> 32) as usize, both as u32 as usize)
    }
}

/// Its numbers are of values until [`Circuit::allocate`], and then of registers.
#[derive(Clone, Default)]
pub(super) struct Circuit {
    pub(super) inputs: Vec<u32>,
    gates: Vec<Gate>,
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
    pub(super) fn add(&mut self, sum: u32, term: u32, Label { weight, score, .. }: Label) -> u32 {
        if (sum, weight, score) == (ZERO, 1, 0) {
            return term;
        }
        self.last += 1;
        self.gates.push(Gate { to: self.last, sum, term, score, weight });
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
        let words = (self.last as usize + 1) * to.stride();
        let lanes = (MOST_REGISTER_WORDS / words).clamp(1, MOST_LANES);
        for sources in sources.chunks(lanes * self.inputs.len()) {
            // With its length known, the compiler unrolls a count's loop.
            while !match to.limbs {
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
        let limbs = if LIMBS == 0 { to.limbs } else { LIMBS };
        // A register has its terms in turn, and each of those a count for each lane.
        let lanes = sources.len() / self.inputs.len();
        let row = lanes * limbs;
        let width = row * to.terms;
        registers.resize(registers.len().max((self.last as usize + 1) * width), 0);
        registers[..width].fill(0);
        // A reference to `limbs` would hide from the compiler that it is a constant.
        let wanted = (limbs, 1, 1);
        let is_alike = |from: &&Tally| (from.limbs, from.terms, to.terms) == wanted;
        let alike: Vec<&[u64]> =
            from.iter().copied().take_while(is_alike).map(|own| &own.data[..]).collect();
        // The lanes of one input mostly lie side by side, so they are read together.
        for (at, &input) in self.inputs.iter().enumerate().filter(|input| *input.1 != UNUSED) {
            let register = &mut registers[input as usize * width..][..width];
            for lane in 0..lanes {
                let (shard, state) = sources[lane * self.inputs.len() + at].get();
                let register = &mut register[lane * limbs..];
                match alike.get(shard) {
                    Some(data) => {
                        register[..limbs].copy_from_slice(&data[state * limbs..][..limbs])
                    }
                    None => load(from[shard], state, register.chunks_mut(row), limbs),
                }
            }
        }
        let mut carries = 0;
        for gate in &self.gates {
            let [to, sum, term] = [gate.to, gate.sum, gate.term].map(|at| at as usize * width);
            let all = [to, sum, term].map(|start| start..start + width);
            if (gate.weight, gate.score) == (1, 0)
                && let Ok([to, sum, term]) = registers.get_disjoint_mut(all)
            {
                let operands = sum.chunks_exact(limbs).zip(term.chunks_exact(limbs));
                for (to, (sum, term)) in to.chunks_exact_mut(limbs).zip(operands) {
                    to.copy_from_slice(sum);
                    carries |= u64::from(add(to, term));
                }
                continue;
            }
            if to != sum {
                registers.copy_within(sum..sum + width, to);
            }
            let (to, term) = (to + gate.score as usize * row..to + width, term..term + width);
            let [to, term] = registers.get_disjoint_mut([to, term]).expect("they were kept apart");
            let counts = to.chunks_exact_mut(limbs).zip(term.chunks_exact(limbs));
            match gate.weight {
                1 => counts.for_each(|(to, term)| carries |= u64::from(add(to, term))),
                weight => counts.for_each(|(to, term)| carries |= multiply_add(to, term, weight)),
            }
        }
        for lane in (0..row).step_by(limbs).filter(|_| carries == 0) {
            for &output in &self.outputs {
                for term in 0..to.terms {
                    let at = output as usize * width + term * row + lane;
                    to.data.extend_from_slice(&registers[at..][..limbs]);
                }
            }
        }
        carries == 0
    }
}

/// Copies a state's counts to the starts of `rows`, and fills up with zeros.
fn load(tally: &Tally, state: usize, rows: std::slice::ChunksMut<u64>, limbs: usize) {
    for (term, row) in rows.enumerate() {
        let own = if term < tally.terms { tally.limbs_of(state, term) } else { &[] };
        (0..limbs).for_each(|limb| row[limb] = own.get(limb).copied().unwrap_or(0));
    }
}
