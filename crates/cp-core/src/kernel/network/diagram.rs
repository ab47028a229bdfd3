//! Unrolls a state machine over a sequence of slots, and merges the states that behave alike.

use super::Slot;
use crate::store::ones;
use foldhash::{HashMap, HashMapExt};
use std::hash::Hash;

/// The most states that a layer may have before merging, to keep planning quick.
const MAX_RAW_STATES: usize = 1 << 12;
/// A state must fit in a lane.
const MAX_STATES: usize = 1 << 8;
const DEAD: u32 = u32::MAX;

/// The step of a decision diagram that reads one slot. The first layer has one state.
pub(crate) struct Layer {
    pub(crate) slot: usize,
    /// For each state, the indexes that can still lead to a solution.
    pub(crate) allowed: Vec<u64>,
    /// For each state, the state after each index. It is zero where the index is not allowed.
    pub(crate) next: Vec<Vec<u8>>,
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
) -> Option<Vec<Layer>> {
    let mut states: Vec<State> = start.into_iter().collect();
    let mut arcs: Vec<Vec<Vec<u32>>> = Vec::new();
    for (at, &slot) in sequence.iter().enumerate() {
        let (mut numbers, mut reached) = (HashMap::new(), Vec::new());
        let mut layer = vec![vec![DEAD; slots[slot].values.len()]; states.len()];
        for (&state, arcs) in states.iter().zip(&mut layer) {
            for index in ones(slots[slot].domain) {
                let Some(next) = step(state, at, index) else { continue };
                if at + 1 < sequence.len() {
                    arcs[index] = *numbers.entry(next).or_insert_with(|| {
                        reached.push(next);
                        reached.len() as u32 - 1
                    });
                } else if accepts(next) {
                    arcs[index] = 0;
                }
            }
            if reached.len() > MAX_RAW_STATES {
                return None;
            }
        }
        arcs.push(layer);
        states = reached;
    }
    // From the end: `merged` gives the final number of each raw state in the layer below.
    let mut merged = vec![0];
    let mut layers = Vec::new();
    for (raw, &slot) in arcs.into_iter().zip(sequence).rev() {
        let effort = raw.len() * slots[slot].size();
        let mut layer = Layer { slot, allowed: Vec::new(), next: Vec::new(), effort };
        let mut numbers: HashMap<Vec<u32>, u32> = HashMap::new();
        let mut merge = |mut arcs: Vec<u32>| {
            arcs.iter_mut().filter(|to| **to != DEAD).for_each(|to| *to = merged[*to as usize]);
            let allowed = slots[slot].filter(|index| arcs[index] != DEAD);
            if allowed == 0 {
                return DEAD;
            }
            *numbers.entry(arcs).or_insert_with_key(|arcs| {
                layer.allowed.push(allowed);
                layer
                    .next
                    .push(arcs.iter().map(|&to| if to == DEAD { 0 } else { to as u8 }).collect());
                layer.allowed.len() as u32 - 1
            })
        };
        merged = raw.into_iter().map(&mut merge).collect();
        if layer.allowed.len() > MAX_STATES {
            return None;
        }
        if layer.allowed.is_empty() {
            layer.allowed.push(0);
            layer.next.push(vec![0; slots[slot].values.len()]);
        }
        layers.push(layer);
    }
    layers.reverse();
    Some(layers)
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
