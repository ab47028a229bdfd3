//! State machines and tables, which the kernel checks as decision diagrams.

use super::Slot;
use super::diagram::{self, Diagram};
use crate::engine::{Machine, Memory};
use crate::store::View;
use std::sync::Arc;

/// An item as the subproblem sees it.
#[derive(Clone, Copy)]
pub(super) enum Operand {
    Fixed(i64),
    Free(usize, View),
}

/// What a fold's items must satisfy.
pub(super) enum Kind {
    Machine(Arc<dyn Machine>),
    /// The items' indexes are one of these rows. Every item is a different slot.
    Rows(Vec<Vec<u8>>),
}

impl Kind {
    /// Whether the items may be read in any order.
    fn commutes(&self) -> bool {
        !matches!(self, Self::Machine(machine) if !machine.commutes())
    }
}

pub(crate) struct Fold {
    kind: Kind,
    /// At least one is free.
    items: Vec<Operand>,
    /// The slots that the others determine.
    pub(super) outputs: Vec<usize>,
    /// The share of all assignments that satisfy it.
    pub(crate) density: f64,
    /// About how many transitions it takes to build its diagram.
    pub(super) effort: usize,
}

impl Fold {
    /// `None` if it needs too many states.
    pub(super) fn new(kind: Kind, items: Vec<Operand>, slots: &[Slot]) -> Option<Self> {
        let mut fold = Self { kind, items, outputs: Vec::new(), density: 1.0, effort: 0 };
        let free: Vec<usize> = fold.slots().collect();
        // The first item is often a result, which costs no states when it is read last.
        let Diagram { layers, effort } =
            fold.diagram(slots, |slot| usize::from(slot == free[0]))?;
        fold.density = diagram::density(&layers, slots);
        fold.effort = effort;
        fold.outputs = match (&fold.kind, fold.items[0]) {
            (Kind::Machine(machine), Operand::Free(slot, _))
                if machine.defines_first() && !free[1..].contains(&slot) =>
            {
                vec![slot]
            }
            (Kind::Rows(rows), _) => {
                (0..free.len()).filter(|&at| is_function(rows, at)).map(|at| free[at]).collect()
            }
            _ => Vec::new(),
        };
        Some(fold)
    }

    /// The slot of each free item, in order.
    pub(crate) fn slots(&self) -> impl Iterator<Item = usize> {
        self.items.iter().filter_map(|item| match item {
            Operand::Free(slot, _) => Some(*slot),
            Operand::Fixed(_) => None,
        })
    }

    /// Whether it prunes only as far as its first items are known.
    pub(crate) fn is_sequential(&self) -> bool {
        !self.kind.commutes()
    }

    /// Its decision diagram, with the slots in order of `turn` unless it is sequential.
    pub(crate) fn diagram(&self, slots: &[Slot], turn: impl Fn(usize) -> usize) -> Option<Diagram> {
        let mut reading: Vec<(usize, Operand)> = self.items.iter().copied().enumerate().collect();
        if self.kind.commutes() {
            reading.sort_by_key(|(_, item)| match item {
                Operand::Free(slot, _) => Some(turn(*slot)),
                Operand::Fixed(_) => None,
            });
        }
        // Each free item's place in `reading`, its slot and its view.
        let free: Vec<(usize, usize, View)> = (0..reading.len())
            .filter_map(|place| match reading[place].1 {
                Operand::Free(slot, view) => Some((place, slot, view)),
                Operand::Fixed(_) => None,
            })
            .collect();
        let sequence: Vec<usize> = free.iter().map(|item| item.1).collect();
        let machine = match &self.kind {
            Kind::Machine(machine) => machine,
            Kind::Rows(rows) => {
                let positions: Vec<usize> = reading.iter().map(|item| item.0).collect();
                return diagram_of_rows(rows, &positions, &sequence, slots);
            }
        };
        let read_fixed = |mut state: Memory, from: usize| {
            for &(at, item) in &reading[from..] {
                let Operand::Fixed(value) = item else { break };
                state = machine.read(state, at, value)?;
            }
            Some(state)
        };
        let step = |state: Memory, layer: usize, index: usize| {
            let (place, slot, view) = free[layer];
            let state =
                machine.read(state, reading[place].0, view.of(slots[slot].values[index]))?;
            read_fixed(state, place + 1)
        };
        let start = read_fixed(machine.start(), 0);
        diagram::build(&sequence, slots, start, step, |state| machine.accepts(state))
    }
}

/// With the rows sorted by `positions`, a state is the run of rows that start as read so far.
fn diagram_of_rows(
    rows: &[Vec<u8>],
    positions: &[usize],
    sequence: &[usize],
    slots: &[Slot],
) -> Option<Diagram> {
    let mut sorted: Vec<&Vec<u8>> = rows.iter().collect();
    sorted.sort_unstable_by(|a, b| {
        positions.iter().map(|&at| a[at]).cmp(positions.iter().map(|&at| b[at]))
    });
    let step = |(from, to): (usize, usize), layer: usize, index: usize| {
        let below = |limit: usize| {
            from + sorted[from..to]
                .partition_point(|row| usize::from(row[positions[layer]]) < limit)
        };
        Some((below(index), below(index + 1))).filter(|run| run.0 < run.1)
    };
    diagram::build(sequence, slots, Some((0, sorted.len())), step, |_| true)
}

/// Whether no two rows differ only at `at`.
fn is_function(rows: &[Vec<u8>], at: usize) -> bool {
    let mut seen = foldhash::HashMap::default();
    rows.iter().all(|row| *seen.entry((&row[..at], &row[at + 1..])).or_insert(row[at]) == row[at])
}
