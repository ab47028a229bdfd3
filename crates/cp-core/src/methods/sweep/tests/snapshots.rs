//! Stopping a sweep and going on with it.

use crate::*;
use std::collections::HashMap;
use std::io::{self, Cursor, Read, Write};
use std::sync::{Arc, Mutex};

/// Cancels the run as soon as it has got further, as a kill would.
#[derive(Default)]
struct Fatal {
    saved: Mutex<HashMap<u64, Vec<u8>>>,
    cancel: Mutex<Cancel>,
}

impl Snapshots for Fatal {
    fn load(&self, key: u64) -> Option<Box<dyn Read>> {
        Some(Box::new(Cursor::new(self.saved.lock().unwrap().get(&key)?.clone())))
    }

    fn is_due(&self) -> bool {
        true
    }

    fn save(&self, key: u64, write: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>) {
        let mut bytes = Vec::new();
        write(&mut bytes).unwrap();
        if self.saved.lock().unwrap().insert(key, bytes.clone()).is_none_or(|old| old != bytes) {
            self.cancel.lock().unwrap().cancel();
        }
    }
}

#[test]
fn sweeps_that_are_stopped_again_and_again_go_on_from_their_snapshots() {
    let mut model = Model::new();
    for (name, side) in [("A", 10), ("B", 9)] {
        let grid = model.grid(name, side, side, 0..=1);
        for line in grid.rows().map(<[_]>::to_vec).chain(grid.columns()) {
            line.windows(2).for_each(|pair| model.post((pair[0] + pair[1]).le(1)));
        }
    }
    let units = [WorkUnit::new(Vec::new(), Count::ONE)];
    let (kept, total) = (Arc::new(Fatal::default()), Mutex::new(Count::ZERO));
    let run = |turn: &usize| {
        let cancel = Cancel::new();
        *kept.cancel.lock().unwrap() = cancel.clone();
        let solver = model.solver().only(Method::Sweep).threads(1 + turn % 2).cancel_with(&cancel);
        let mut solver = solver.memory([1 << 20, 1 << 20, 3000][turn % 3]);
        (solver.settings.costs.longest_trial, solver.settings.costs.overhead) = (0.0, 1e-4);
        let add = |_, count: &Count| *total.lock().unwrap() += count;
        solver.count_units_with(&units, Some(kept.clone()), add).is_ok()
    };
    assert!((6..).contains(&(0..2000).find(run).unwrap()));
    assert_eq!(kept.saved.lock().unwrap().len(), 2);
    assert_eq!(total.into_inner().unwrap(), 2_030_049_051_145_980_050_u128 * 770_548_397_261_707);
}
