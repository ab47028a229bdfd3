//! Decision diagrams over slots, in the form that lanes look up.

use super::Slot;
use crate::store::ones;
use crate::structure::diagram::{self, Budget};
use std::hash::Hash;

/// The most states that a layer may have before merging, to keep planning quick.
const MAX_RAW_STATES: usize = 1 << 12;
/// A state must fit in a lane.
const MAX_STATES: usize = 1 << 8;

/// The step of a decision diagram that reads one slot. The first layer has one state.
pub(crate) struct Layer {
    pub(crate) slot: usize,
    /// For each state, the indexes that can still lead to a solution.
    pub(crate) allowed: Vec<u64>,
    /// For each state, the state after each index. It is zero where the index is not allowed.
    pub(crate) next: Vec<Vec<u8>>,
}

pub(crate) struct Diagram {
    pub(crate) layers: Vec<Layer>,
    /// How many transitions were tried before states were merged.
    pub(super) effort: usize,
}

/// `step` takes a state, a position in `sequence` and an index. `None` if the diagram is too wide.
pub(super) fn build<State: Copy + Eq + Hash>(
    sequence: &[usize],
    slots: &[Slot],
    start: Option<State>,
    step: impl Fn(State, usize, usize) -> Option<State>,
    accepts: impl Fn(State) -> bool,
) -> Option<Diagram> {
    let sizes: Vec<_> = sequence.iter().map(|&slot| slots[slot].values.len()).collect();
    let arcs = |state, at: usize, arcs: &mut Vec<(u32, State)>| {
        let all = ones(slots[sequence[at]].domain)
            .filter_map(|index| Some((index as u32, step(state, at, index)?)));
        arcs.extend(all.filter(|arc| at + 1 < sequence.len() || accepts(arc.1)));
    };
    let mut budget = Budget { states: MAX_RAW_STATES, arcs: u64::MAX };
    let mut layers = Vec::new();
    for (at, level) in diagram::build(&sizes, start, arcs, &mut budget).ok()?.iter().enumerate() {
        if level.states() > MAX_STATES {
            return None;
        }
        let mut allowed = vec![0; level.states()];
        let mut next = vec![vec![0; sizes[at]]; level.states()];
        for [state, index, after] in level.arcs() {
            allowed[state as usize] |= 1 << index;
            next[state as usize][index as usize] = after as u8;
        }
        layers.push(Layer { slot: sequence[at], allowed, next });
    }
    Some(Diagram { layers, effort: (u64::MAX - budget.arcs) as usize })
}

/// The share of all assignments that the diagram accepts.
pub(super) fn density(layers: &[Layer], slots: &[Slot]) -> f64 {
    let below = layers.iter().rev().fold(vec![1.0], |below, layer| {
        let share = |(&allowed, next): (&u64, &Vec<u8>)| {
            let total: f64 = ones(allowed).map(|index| below[usize::from(next[index])]).sum();
            total / slots[layer.slot].size() as f64
        };
        layer.allowed.iter().zip(&layer.next).map(share).collect()
    });
    below[0]
}
