//! Current domains and propagator state, and their restoration on backtracking.
//!
//! A domain that spans at most 64 integers is one word of bits. A wider one is its bounds, with
//! its holes in [`wide`].

mod dense;
mod prune;
mod read;
mod sparse;
#[cfg(test)]
mod tests;
mod view;
mod wide;

pub(crate) use read::ones;
pub(crate) use view::{VarId, View};

use crate::Domain;
use crate::base::Stop;
use std::any::Any;
use wide::WideDomains;

/// A constraint cannot hold in the current domains.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Failed;

/// What happened to a domain. Each event implies those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Event {
    Any,
    Bounds,
    Fixed,
}

const SMALL: u32 = u32::MAX;

#[derive(Debug, Clone, Copy)]
struct Slot {
    min: i64,
    max: i64,
    /// Small: bit i stands for `base + i`. Wide: how many values between the bounds are missing.
    bits: u64,
    base: i64,
    /// The level that last saved this slot, so that a level saves it only once.
    stamp: u64,
    /// Where its holes are kept, or `SMALL`.
    wide: u32,
    /// The strongest event that the engine has not yet seen.
    pending: Option<Event>,
}

#[derive(Debug, Clone, Copy)]
struct Saved {
    var: VarId,
    min: i64,
    max: i64,
    bits: u64,
    stamp: u64,
}

#[derive(Debug, Clone, Copy)]
struct Level {
    slots: usize,
    cells: usize,
    holes: (usize, usize),
    entailed: usize,
    stamp: u64,
}

/// A word of propagator state that backtracking restores.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cell(pub(crate) u32);

impl Cell {
    /// The cell `steps` further on in the same block.
    #[inline]
    pub(crate) fn at(self, steps: usize) -> Self {
        Self(self.0 + steps as u32)
    }
}

/// Working memory of a propagator that backtracking leaves alone.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scratch(usize);

#[derive(Default)]
struct ScratchSpace(Vec<Option<Box<dyn Any + Send + Sync>>>);

impl Clone for ScratchSpace {
    fn clone(&self) -> Self {
        Self(self.0.iter().map(|_| None).collect())
    }
}

/// All the state of one search thread. No domain is ever empty: a change that would empty one
/// returns [`Failed`], after which the caller must [`pop`](Store::pop).
#[derive(Clone, Default)]
pub(crate) struct Store {
    slots: Vec<Slot>,
    wide: WideDomains,
    cells: Vec<i64>,
    scratch: ScratchSpace,
    slot_trail: Vec<Saved>,
    cell_trail: Vec<(Cell, i64)>,
    levels: Vec<Level>,
    stamp: u64,
    stamps_used: u64,
    /// The variables with a pending event, and the bits that they had before it.
    changed: Vec<(VarId, u64)>,
    is_entailed: Vec<bool>,
    /// The entailed constraints in order, then unused room, so that adding one needs no branch.
    entailed_trail: Vec<u32>,
    entailed_count: usize,
    pub(crate) stop: Stop,
}

impl Store {
    /// A store with a variable for each domain.
    pub(crate) fn of_domains(domains: &[Domain]) -> Self {
        let mut store = Self::default();
        for domain in domains {
            store.add_variable(domain);
        }
        store
    }

    /// Adds a variable. Its domain must be bounded and not empty.
    pub(crate) fn add_variable(&mut self, domain: &Domain) -> VarId {
        let ranges = domain.pairs();
        let (min, max) = (ranges[0].0, ranges[ranges.len() - 1].1);
        let (bits, wide) = if max.abs_diff(min) < 64 {
            (domain.values().fold(0, |bits, value| bits | 1 << (value - min)), SMALL)
        } else {
            let missing = ranges.windows(2).map(|pair| pair[1].0.abs_diff(pair[0].1) - 1);
            (missing.sum(), self.wide.add(ranges))
        };
        self.slots.push(Slot { min, max, bits, base: min, stamp: 0, wide, pending: None });
        VarId(self.slots.len() as u32 - 1)
    }

    pub(crate) fn variable_count(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = VarId> + use<> {
        (0..self.slots.len() as u32).map(VarId)
    }

    /// Makes room to note which of this many constraints are entailed.
    pub(crate) fn set_constraint_count(&mut self, count: usize) {
        (self.is_entailed, self.entailed_trail) = (vec![false; count], vec![0; count + 1]);
    }

    #[inline(always)]
    pub(crate) fn is_entailed(&self, constraint: u32) -> bool {
        self.is_entailed[constraint as usize]
    }

    #[inline(always)]
    pub(crate) fn entail_if(&mut self, constraint: u32, condition: bool) {
        let flag = &mut self.is_entailed[constraint as usize];
        self.entailed_trail[self.entailed_count] = constraint;
        self.entailed_count += usize::from(condition & !*flag);
        *flag |= condition;
    }

    /// Adds a block of cells with these values, and returns the first.
    pub(crate) fn add_cells(&mut self, values: impl IntoIterator<Item = i64>) -> Cell {
        let first = Cell(self.cells.len() as u32);
        self.cells.extend(values);
        first
    }

    #[inline]
    pub(crate) fn cell(&self, cell: Cell) -> i64 {
        self.cells[cell.0 as usize]
    }

    #[inline]
    pub(crate) fn set_cell(&mut self, cell: Cell, value: i64) {
        let old = std::mem::replace(&mut self.cells[cell.0 as usize], value);
        if old != value && !self.levels.is_empty() {
            self.cell_trail.push((cell, old));
        }
    }

    pub(crate) fn add_scratch(&mut self) -> Scratch {
        self.scratch.0.push(None);
        Scratch(self.scratch.0.len() - 1)
    }

    /// Lends `work` this thread's copy of some working memory, which starts as the default.
    pub(crate) fn with_scratch<T: Any + Default + Send + Sync, R>(
        &mut self,
        scratch: Scratch,
        work: impl FnOnce(&mut Self, &mut T) -> R,
    ) -> R {
        let kept = self.scratch.0[scratch.0].take();
        let mut memory: Box<T> = kept.and_then(|any| any.downcast().ok()).unwrap_or_default();
        let result = work(self, &mut memory);
        self.scratch.0[scratch.0] = Some(memory);
        result
    }

    /// How many levels are open.
    pub(crate) fn depth(&self) -> usize {
        self.levels.len()
    }

    /// Opens a level.
    #[inline]
    pub(crate) fn push(&mut self) {
        self.levels.push(Level {
            slots: self.slot_trail.len(),
            cells: self.cell_trail.len(),
            holes: self.wide.mark(),
            entailed: self.entailed_count,
            stamp: self.stamp,
        });
        self.stamps_used += 1;
        self.stamp = self.stamps_used;
    }

    /// Undoes everything since the matching [`push`](Store::push).
    #[inline]
    pub(crate) fn pop(&mut self) {
        let Some(level) = self.levels.pop() else { return };
        for saved in &self.slot_trail[level.slots..] {
            let slot = &mut self.slots[saved.var.index()];
            (slot.min, slot.max, slot.bits, slot.stamp) =
                (saved.min, saved.max, saved.bits, saved.stamp);
        }
        self.slot_trail.truncate(level.slots);
        for &(cell, old) in self.cell_trail[level.cells..].iter().rev() {
            self.cells[cell.0 as usize] = old;
        }
        self.cell_trail.truncate(level.cells);
        for &constraint in &self.entailed_trail[level.entailed..self.entailed_count] {
            self.is_entailed[constraint as usize] = false;
        }
        self.entailed_count = level.entailed;
        self.wide.undo_to(level.holes);
        self.stamp = level.stamp;
        while self.next_change().is_some() {}
    }

    /// Closes levels until `depth` are open.
    #[inline]
    pub(crate) fn pop_to(&mut self, depth: usize) {
        while self.depth() > depth {
            self.pop();
        }
    }

    /// Whether some variable has changed since the engine last asked.
    pub(crate) fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    /// A variable that has changed since the engine last asked, how, and if small the bits it lost.
    #[inline(always)]
    pub(crate) fn next_change(&mut self) -> Option<(VarId, Event, u64)> {
        let (var, before) = self.changed.pop()?;
        let slot = &mut self.slots[var.index()];
        Some((var, slot.pending.take().unwrap_or(Event::Any), before & !slot.bits))
    }

    /// The variables that have changed while at least `depth` levels were open. Some may repeat.
    pub(crate) fn changed_from(&self, depth: usize) -> impl Iterator<Item = VarId> + '_ {
        let start = self
            .levels
            .get(depth.saturating_sub(1))
            .map_or(self.slot_trail.len(), |level| level.slots);
        self.slot_trail[start..].iter().map(|saved| saved.var)
    }

    /// The constraints that have become entailed since the last level was opened.
    pub(crate) fn entailed_lately(&self) -> &[u32] {
        let start = self.levels.last().map_or(0, |level| level.entailed);
        &self.entailed_trail[start..self.entailed_count]
    }

    /// The one place where a domain changes.
    #[inline(always)]
    fn update(&mut self, var: VarId, min: i64, max: i64, bits: u64) {
        let slot = &mut self.slots[var.index()];
        if slot.stamp != self.stamp {
            let Slot { min, max, bits, stamp, .. } = *slot;
            self.slot_trail.push(Saved { var, min, max, bits, stamp });
            slot.stamp = self.stamp;
        }
        let has_moved = (min != slot.min) | (max != slot.max);
        let event = [Event::Any, Event::Bounds, Event::Fixed, Event::Fixed]
            [usize::from(has_moved) + 2 * usize::from(min == max)];
        if slot.pending.is_none() {
            self.changed.push((var, slot.bits));
        }
        slot.pending = Some(slot.pending.unwrap_or(Event::Any).max(event));
        (slot.min, slot.max, slot.bits) = (min, max, bits);
    }
}
