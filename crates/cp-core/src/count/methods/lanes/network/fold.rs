//! Constraints that can be checked by reading their items one at a time into a small state.

use super::Slot;
use super::diagram::{self, Layer};
use crate::Relation;
use crate::model::Automaton;
use crate::store::View;
use std::sync::Arc;

type State = (i128, i128);

/// An item as the subproblem sees it.
#[derive(Clone, Copy)]
pub(super) enum Operand {
    Fixed(i64),
    Free(usize, View),
}

/// What a fold's items must satisfy.
pub(super) enum Kind {
    /// The first item is 1 exactly when, or if `half` only when, the others' weighted sum is
    /// in the relation to `rhs`.
    Reified { weights: Vec<i64>, relation: Relation, rhs: i128, half: bool },
    /// If the first item is `position`, the other two are equal.
    Selected { position: i64 },
    /// The weighted sum is not `rhs`.
    Unequal { weights: Vec<i64>, rhs: i128 },
    /// The items' sum is odd.
    Odd,
    /// The first item is the greatest of the others.
    Greatest,
    /// The items' indexes are one of these rows. Every item is a different slot.
    Rows(Vec<Vec<u8>>),
    /// The items alternate between two words, of which the first is not the greater.
    Lex,
    /// It has fewer than 128 states.
    Automaton(Arc<Automaton>),
}

impl Kind {
    /// Whether the items may be read in any order.
    fn commutes(&self) -> bool {
        !matches!(self, Self::Lex | Self::Automaton(_))
    }

    fn start(&self) -> State {
        match self {
            Self::Greatest => (0, i128::MIN),
            Self::Automaton(automaton) => (state_set(automaton.sources.iter().copied()), 0),
            _ => (0, 0),
        }
    }

    /// Reads the item at position `at`.
    fn read(&self, (first, second): State, at: usize, item: i64) -> Option<State> {
        let value = i128::from(item);
        Some(match self {
            Self::Reified { .. } | Self::Greatest if at == 0 => (value, second),
            Self::Reified { weights, .. } => (first, second + i128::from(weights[at - 1]) * value),
            Self::Greatest => (first, second.max(value)),
            Self::Selected { position } if at == 0 => (i128::from(item == *position), second),
            Self::Selected { .. } => (first, if at == 1 { second + value } else { second - value }),
            Self::Unequal { weights, .. } => (first + i128::from(weights[at]) * value, 0),
            Self::Odd => (first ^ value & 1, 0),
            // The first part says that the order is settled, the second is the pending letter.
            Self::Lex if first == 1 => (1, 0),
            Self::Lex if at.is_multiple_of(2) => (0, value),
            Self::Lex => (second <= value).then_some((i128::from(second < value), 0))?,
            Self::Automaton(automaton) => {
                let taken =
                    automaton.arcs.iter().filter(|arc| arc.1 == item && first >> arc.0 & 1 == 1);
                (Some(state_set(taken.map(|arc| arc.2))).filter(|&set| set != 0)?, 0)
            }
            Self::Rows(_) => unreachable!("rows are read by index"),
        })
    }

    fn accepts(&self, (first, second): State) -> bool {
        match self {
            Self::Reified { relation, rhs, half, .. } => {
                (*half && first == 0) || relation.holds(second, *rhs) == (first == 1)
            }
            Self::Selected { .. } => first == 0 || second == 0,
            Self::Unequal { rhs, .. } => first != *rhs,
            Self::Odd => first == 1,
            Self::Greatest => first == second,
            Self::Automaton(automaton) => first & state_set(automaton.sinks.iter().copied()) != 0,
            Self::Lex | Self::Rows(_) => true,
        }
    }
}

fn state_set(states: impl Iterator<Item = u32>) -> i128 {
    states.fold(0, |set, state| set | 1 << state)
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
        let layers = fold.layers(slots, |slot| usize::from(slot == free[0]))?;
        fold.density = diagram::density(&layers, slots);
        fold.effort = layers.iter().map(|layer| layer.effort).sum();
        fold.outputs = match (&fold.kind, fold.items[0]) {
            (Kind::Reified { half: false, .. } | Kind::Greatest, Operand::Free(slot, _))
                if !free[1..].contains(&slot) =>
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
    pub(crate) fn layers(
        &self,
        slots: &[Slot],
        turn: impl Fn(usize) -> usize,
    ) -> Option<Vec<Layer>> {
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
        if let Kind::Rows(rows) = &self.kind {
            let positions: Vec<usize> = reading.iter().map(|item| item.0).collect();
            return layers_of_rows(rows, &positions, &sequence, slots);
        }
        let read_fixed = |mut state: State, from: usize| {
            for &(at, item) in &reading[from..] {
                let Operand::Fixed(value) = item else { break };
                state = self.kind.read(state, at, value)?;
            }
            Some(state)
        };
        let step = |state: State, layer: usize, index: usize| {
            let (place, slot, view) = free[layer];
            let state =
                self.kind.read(state, reading[place].0, view.of(slots[slot].values[index]))?;
            read_fixed(state, place + 1)
        };
        let start = read_fixed(self.kind.start(), 0);
        diagram::build(&sequence, slots, start, step, |state| self.kind.accepts(state))
    }
}

/// With the rows sorted by `positions`, a state is the run of rows that start as read so far.
fn layers_of_rows(
    rows: &[Vec<u8>],
    positions: &[usize],
    sequence: &[usize],
    slots: &[Slot],
) -> Option<Vec<Layer>> {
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
