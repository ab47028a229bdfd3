//! Stopping a sweep and going on with it.

use crate::*;

/// Cancels the run as soon as it has got further, as a kill would.
#[derive(Default)]
struct Fatal {
    bytes: std::sync::Mutex<Option<Vec<u8>>>,
    cancel: std::sync::Mutex<Cancel>,
}

impl Snapshots for Fatal {
    fn load(&self) -> Option<Vec<u8>> {
        self.bytes.lock().unwrap().clone()
    }

    fn is_due(&self) -> bool {
        true
    }

    fn save(&self, bytes: &[u8]) {
        if self.bytes.lock().unwrap().replace(bytes.to_vec()).is_none_or(|old| old != bytes) {
            self.cancel.lock().unwrap().cancel();
        }
    }
}

#[test]
fn a_sweep_that_is_stopped_again_and_again_goes_on_from_its_snapshots() {
    let mut model = Model::new();
    let grid = model.grid("Cells", 10, 10, 0..=1);
    for line in grid.rows().map(<[_]>::to_vec).chain(grid.columns()) {
        line.windows(2).for_each(|pair| model.post((pair[0] + pair[1]).le(1)));
    }
    let units = [WorkUnit::new(Vec::new(), Count::ONE)];
    let (kept, total) = (std::sync::Arc::new(Fatal::default()), std::sync::Mutex::new(Count::ZERO));
    let run = |threads: &usize| {
        let cancel = Cancel::new();
        *kept.cancel.lock().unwrap() = cancel.clone();
        let mut solver =
            model.solver().only(Method::Sweep).threads(1 + threads % 2).cancel_with(&cancel);
        solver.settings.costs.longest_trial = 0.0;
        solver
            .count_units_with(&units, Some(kept.clone()), |_, count| {
                *total.lock().unwrap() += count
            })
            .is_ok()
    };
    assert!((3..).contains(&(0..1000).find(run).unwrap()));
    assert_eq!(total.into_inner().unwrap(), 2_030_049_051_145_980_050_u64);
}
