//! Taking each fixed item's value from the others.

use crate::constraints::support::{CellSet, Window};
use crate::engine::Setup;
use crate::store::{Cell, Failed, Store, VarId, View, ones};
use foldhash::HashMap;

pub(crate) struct Elimination {
    pub(crate) items: Vec<View>,
    /// On each item, if there are at most 64 and one word shows all the values that matter.
    pub(crate) windows: Option<Vec<Window>>,
    /// The items whose value has not been taken from the others.
    pub(crate) open: CellSet,
    packed: Option<Packed>,
    sparse: Option<Sparse>,
}

/// For many items with few values each.
struct Sparse {
    /// The items that had each value at first.
    takers: HashMap<i64, Vec<u32>>,
    /// By item: the values that it had at first.
    values: Vec<Vec<i64>>,
    /// How many items are open.
    open: Cell,
}

impl Sparse {
    const MOST_VALUES: u64 = 16;

    fn new(store: &mut Store, items: &[View]) -> Option<Self> {
        let all = items.iter().fold(0_u64, |all, &item| all.saturating_add(store.size(item)));
        if items.len() <= 64 || all > items.len() as u64 * Self::MOST_VALUES {
            return None;
        }
        let values: Vec<Vec<_>> = items.iter().map(|&item| store.values(item).collect()).collect();
        let mut takers = HashMap::<_, Vec<_>>::default();
        for (own, item) in values.iter().zip(0..) {
            own.iter().for_each(|&value| takers.entry(value).or_default().push(item));
        }
        Some(Self { takers, values, open: store.add_cells([items.len() as i64]) })
    }

    fn takers(&self, value: i64) -> impl Iterator<Item = usize> {
        self.takers.get(&value).into_iter().flatten().map(|&item| item as usize)
    }
}

/// What the inner loop needs where there are windows, and all on small variables.
struct Packed {
    slots: Vec<Slot>,
    /// For each bit of the windows, the items that had that value at first.
    takers: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Slot {
    var: VarId,
    /// The variable's bit for the window's bit i is `start + step * i`, modulo 64.
    start: u8,
    step: u8,
}

impl Slot {
    #[inline(always)]
    fn bit(self, value: u8) -> u8 {
        self.start.wrapping_add(self.step.wrapping_mul(value)) % 64
    }
}

impl Packed {
    fn new(store: &Store, windows: &[Window]) -> Option<Self> {
        let (mut slots, mut takers) = (Vec::new(), Vec::new());
        for (item, window) in windows.iter().enumerate() {
            let (start, step) = window.bit_line()?;
            slots.push(Slot { var: window.view.var, start, step });
            for value in ones(window.bits(store)) {
                takers.resize(takers.len().max(value + 1), 0);
                takers[value] |= 1 << item;
            }
        }
        Some(Self { slots, takers })
    }

    /// Which items still have the value is hard to predict, so they are found without branching.
    #[inline(always)]
    fn remove(&self, store: &mut Store, value: u8, open: u64) -> Result<(), Failed> {
        let mut holders = 0;
        for item in ones(open & self.takers[usize::from(value)]) {
            let slot = self.slots[item];
            holders |= (store.bits(slot.var) >> slot.bit(value) & 1) << item;
        }
        for slot in ones(holders).map(|item| self.slots[item]) {
            store.keep_bits(slot.var, !(1 << slot.bit(value)))?;
        }
        Ok(())
    }
}

impl Elimination {
    pub(crate) fn new(items: &[View], windows: Option<Vec<Window>>, setup: &mut Setup) -> Self {
        (0..).zip(items).for_each(|(tag, &item)| setup.on_fixed(item, tag));
        let windows = windows.filter(|windows| windows.len() <= 64);
        let packed = windows.as_ref().and_then(|windows| Packed::new(setup.store, windows));
        let open = CellSet::full(setup.store, items.len());
        Self {
            items: items.to_vec(),
            windows,
            open,
            packed,
            sparse: Sparse::new(setup.store, items),
        }
    }

    /// How many items are open, if they are many and have few values each.
    pub(crate) fn open_if_sparse(&self, store: &Store) -> Option<usize> {
        self.sparse.as_ref().map(|sparse| store.cell(sparse.open) as usize)
    }

    /// For a sparse permutation from 1, in which `item` has lost values and another has lost `lost`:
    /// gives each of those values to the only item that still has it, if there is just one.
    pub(crate) fn fix_single_takers(
        &self,
        store: &mut Store,
        item: usize,
        lost: i64,
    ) -> Result<(), Failed> {
        let Some(sparse) = &self.sparse else { return Ok(()) };
        let is_needed = |value: &&i64| (1..=self.items.len() as i64).contains(value);
        for &value in sparse.values[item].iter().chain(&[lost]).filter(is_needed) {
            let has_it = |&taker: &usize| store.contains(self.items[taker], value);
            let mut takers = sparse.takers(value);
            let first = takers.find(has_it).ok_or(Failed)?;
            if takers.find(has_it).is_none() {
                store.fix(self.items[first], value)?;
            }
        }
        Ok(())
    }

    /// Takes the item's value, which lies in its window, from the others. Returns whether more
    /// than one item is still open.
    #[inline(always)]
    pub(crate) fn close(&self, store: &mut Store, item: usize) -> Result<bool, Failed> {
        self.open.remove(store, item);
        if let Some(packed) = &self.packed {
            let (slot, open) = (packed.slots[item], self.open.word(store, 0));
            let bit = store.bits(slot.var).trailing_zeros() as u8;
            // A step of 1 or -1 is its own inverse.
            packed.remove(
                store,
                bit.wrapping_sub(slot.start).wrapping_mul(slot.step) % 64,
                open,
            )?;
            return Ok(open & open.wrapping_sub(1) != 0);
        }
        let (value, mut others) = (store.min(self.items[item]), 0);
        if let Some(sparse) = &self.sparse {
            let mut rivals = sparse.takers(value).filter(|&other| other != item);
            rivals.try_for_each(|other| store.remove(self.items[other], value))?;
            store.set_cell(sparse.open, store.cell(sparse.open) - 1);
            return Ok(store.cell(sparse.open) > 1);
        }
        self.open.try_for_each(store, |store, other| {
            others += 1;
            store.remove(self.items[other], value)
        })?;
        Ok(others > 1)
    }
}
