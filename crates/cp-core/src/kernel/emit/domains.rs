//! What is known of each slot at one point of the program, and how a rule restricts it.

use super::graph::{Graph, Row, Rows};
use crate::kernel::network::Slot;
use crate::kernel::order::Source;
use crate::kernel::simd::{Op, SHUFFLE_ENTRIES};

#[derive(Default, Clone)]
struct Known {
    /// Its domain. It is empty while nothing has narrowed the domain of the state being counted.
    planes: Rows,
    /// The planes have changed since they were last checked for a value.
    unchecked: bool,
    /// Sets of at most one value, and the row that picks among them.
    definition: Option<(Vec<u64>, Row)>,
    index: Option<Row>,
}

pub(super) struct Domains<'a> {
    pub(super) graph: Graph,
    pub(super) slots: &'a [Slot],
    pub(super) sources: Vec<Source>,
    known: Vec<Known>,
    /// Domains first read by this level or before are carried from the root, where nodes are few.
    pub(super) root_levels: usize,
}

fn plane_of(sets: &[u64], plane: usize) -> Vec<u8> {
    sets.iter().map(|set| set.to_le_bytes()[plane]).collect()
}

impl<'a> Domains<'a> {
    pub(super) fn new(slots: &'a [Slot], sources: Vec<Source>) -> Self {
        let root_levels =
            1 + sources.iter().filter(|&&source| source == Source::Branch).count().div_ceil(2);
        let mut graph = Graph::default();
        graph.open_level(&[]);
        Self { graph, slots, sources, known: vec![Known::default(); slots.len()], root_levels }
    }

    /// The index of the slot's value, once it has one.
    pub(super) fn index(&self, slot: usize) -> Option<Row> {
        self.known[slot].index
    }

    pub(super) fn planes(&mut self, slot: usize) -> Rows {
        if self.known[slot].planes.is_empty() {
            let bytes = self.slots[slot].domain.to_le_bytes();
            let top = self.slots[slot].domain.ilog2() as usize / 8;
            for (plane, &byte) in bytes[..=top].iter().enumerate() {
                let row = match byte {
                    0 => self.graph.constant(0),
                    // No state is counted that has an empty domain.
                    only if self.slots[slot].size() == 1 => self.graph.constant(only),
                    _ if self.graph.stages.len() <= self.root_levels => {
                        self.graph.root(slot, plane)
                    }
                    _ => self.graph.given(slot, plane),
                };
                self.known[slot].planes.push(row);
            }
        }
        self.known[slot].planes.clone()
    }

    /// Demands that the slot's value be in `sets[key]`, whether or not it has one yet.
    pub(super) fn admit(&mut self, slot: usize, sets: &[u64], key: Row) {
        let domain = self.slots[slot].domain;
        if sets.iter().all(|set| set & domain == domain) && domain.count_ones() > 1 {
            return;
        }
        let known = &mut self.known[slot];
        if let Some(index) = known.index {
            let mut shared = self.singleton(slot, index);
            for (plane, row) in shared.iter_mut().enumerate() {
                *row = self.graph.narrow(*row, &plane_of(sets, plane), key);
            }
            self.graph.require(&shared);
        } else if self.sources[slot] == Source::Defined
            && known.definition.is_none()
            && sets.iter().all(|set| (set & domain).count_ones() <= 1)
        {
            known.definition = Some((sets.iter().map(|set| set & domain).collect(), key));
        } else {
            // Bits outside the domain are never set, so their masks are free to look uniform.
            let sets: Vec<u64> = sets.iter().map(|set| set | !domain).collect();
            self.update(slot, |graph, plane, row| graph.narrow(row, &plane_of(&sets, plane), key));
        }
    }

    /// Replaces each plane of the domain of a slot with no value yet.
    pub(super) fn update(&mut self, slot: usize, change: impl Fn(&mut Graph, usize, Row) -> Row) {
        for (plane, old) in self.planes(slot).into_iter().enumerate() {
            let new = change(&mut self.graph, plane, old);
            self.known[slot].planes[plane] = new;
            self.known[slot].unchecked |= new != old;
        }
    }

    /// The planes of the set that holds just `index`.
    fn singleton(&mut self, slot: usize, index: Row) -> Rows {
        let bits = self.slots[slot].table(|index| 1_u64 << index);
        (0..bits.len().div_ceil(8))
            .map(|plane| self.graph.lookup(&plane_of(&bits, plane), index))
            .collect()
    }

    /// Gives the slot its value, and returns the index.
    pub(super) fn assign(&mut self, slot: usize) -> Row {
        let index = match (self.known[slot].definition.take(), self.sources[slot]) {
            (Some((sets, key)), _) => self.evaluate(slot, sets, key),
            (None, Source::Branch) => {
                let planes = self.planes(slot);
                (0..self.slots.len()).for_each(|slot| self.check(slot));
                self.graph.open_level(&planes)
            }
            (None, _) => {
                self.check(slot);
                match self.slots[slot].domain {
                    only if only.is_power_of_two() => self.graph.constant(only.ilog2() as u8),
                    _ => {
                        let planes = self.planes(slot);
                        self.graph.apply(Op::Lowest, &planes)
                    }
                }
            }
        };
        self.known[slot] = Known { index: Some(index), ..Known::default() };
        index
    }

    /// Fails the nodes in which the slot has no value left.
    fn check(&mut self, slot: usize) {
        if std::mem::take(&mut self.known[slot].unchecked) {
            self.graph.require(&self.known[slot].planes);
        }
    }

    /// The index in `sets[key]`, which must be one that the slot has left.
    fn evaluate(&mut self, slot: usize, sets: Vec<u64>, key: Row) -> Row {
        let fallback = self.slots[slot].domain;
        let indexes: Vec<u8> = sets
            .iter()
            .map(|&set| if set == 0 { fallback } else { set }.trailing_zeros() as u8)
            .collect();
        if self.known[slot].planes.is_empty() && sets.len() <= SHUFFLE_ENTRIES {
            let present = self.graph.meets(slot, sets, key);
            self.graph.require(&[present]);
        } else {
            self.update(slot, |graph, plane, row| graph.narrow(row, &plane_of(&sets, plane), key));
            self.check(slot);
        }
        self.graph.lookup(&indexes, key)
    }
}
