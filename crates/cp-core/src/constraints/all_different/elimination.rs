//! Taking each fixed item's value from the others.

use crate::constraints::support::{CellSet, Window};
use crate::engine::Setup;
use crate::store::{Failed, Store, VarId, View, ones};

pub(crate) struct Elimination {
    pub(crate) items: Vec<View>,
    /// On each item, if there are at most 64 and one word shows all the values that matter.
    pub(crate) windows: Option<Vec<Window>>,
    /// The items whose value has not been taken from the others.
    pub(crate) open: CellSet,
    packed: Option<Packed>,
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
        Self { items: items.to_vec(), windows, open, packed }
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
        self.open.try_for_each(store, |store, other| {
            others += 1;
            store.remove(self.items[other], value)
        })?;
        Ok(others > 1)
    }
}
