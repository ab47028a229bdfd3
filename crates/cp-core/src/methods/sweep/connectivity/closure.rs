//! The field of a directed graph: the transitive closure of the arcs so far, on the frontier's nodes.
//!
//! It is a matrix of bits, with a row for the nodes that each node reaches. The diagonal says which
//! nodes a source reaches, and those have nothing else in their rows and columns.

use super::super::field::Transition;
use super::{Act, Visit};

/// The matrix must fit in a field.
pub(super) const MOST_PLACES: usize = 11;

pub(super) struct Closure {
    pub(super) visit: Visit,
    pub(super) places: u32,
    pub(super) is_acyclic: bool,
}

impl Closure {
    fn bit(&self, from: u32, to: u32) -> u128 {
        1 << (from * self.places + to)
    }

    fn row(&self, state: u128, from: u32) -> u128 {
        state >> (from * self.places) & ((1 << self.places) - 1)
    }

    /// The bits of a node's row and column.
    fn cross(&self, place: u32) -> u128 {
        (0..self.places)
            .fold(0, |bits, other| bits | self.bit(place, other) | self.bit(other, place))
    }

    /// A source reaches the node, and so all that it reaches.
    fn reach(&self, state: u128, place: u32) -> u128 {
        let nodes = self.row(state, place) | 1 << place;
        let nodes = (0..self.places).filter(|node| nodes >> node & 1 == 1);
        nodes.fold(state, |state, node| state & !self.cross(node) | self.bit(node, node))
    }

    fn link(&self, mut state: u128, [from, to]: [u32; 2]) -> Option<u128> {
        let has = |state: u128, from, to| state & self.bit(from, to) != 0;
        if self.is_acyclic && (from == to || has(state, to, from)) {
            return None;
        }
        if has(state, from, from) || has(state, to, to) {
            return Some(self.reach(state, to));
        }
        let beyond = self.row(state, to) | 1 << to;
        for node in 0..self.places {
            if node == from || has(state, node, from) {
                state |= (beyond & !(1 << node)) << (node * self.places);
            }
        }
        Some(state)
    }

    /// A node that must be reached may leave if one on the frontier reaches it, since that must be
    /// reached too.
    fn leave(&self, state: u128, place: u32) -> Option<u128> {
        let is_entered = (0..self.places).any(|node| state & self.bit(node, place) != 0);
        (self.is_acyclic || is_entered).then(|| state & !self.cross(place))
    }
}

impl Transition for Closure {
    fn next(&self, state: u128, option: u32) -> Option<u128> {
        let state = self.visit.acts(option).try_fold(state, |state, act| match act {
            Act::Choose(place) => Some(self.reach(state, place)),
            Act::Arc(ends) => self.link(state, ends),
            _ => Some(state),
        })?;
        let mut leavers = self.visit.prospects.iter().filter(|node| node.1.is_over());
        leavers.try_fold(state, |state, node| self.leave(state, node.0))
    }
}
