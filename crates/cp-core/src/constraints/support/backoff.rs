//! Reading a large graph only now and then.
//!
//! To read it at every node of a search takes quadratic time, though few reads find a failure. So a
//! filter whose rules on single changes are sound without them backs off exponentially.
//!
//! The pace outlives backtracking, so the same choices may leave other domains on a second visit.

use crate::engine::{Outcome, State};
use crate::store::{Scratch, Store};

/// A graph of at most so many nodes is always read.
const FEW_NODES: usize = 256;
/// A graph is read at least so many times on the way down to a solution.
const FEWEST_READS: usize = 8;

pub(crate) struct Backoff(Scratch);

#[derive(Default)]
struct Pace {
    /// How many runs are skipped after each read that finds nothing, and how many of those are left.
    gap: usize,
    skips: usize,
}

impl Backoff {
    pub(crate) fn new(store: &mut Store) -> Self {
        Self(store.add_scratch())
    }

    /// Does `read`, which goes through so many `nodes`, unless this run is skipped. After a failure
    /// none is, so the search soon leaves the dead end.
    pub(crate) fn run(
        &self,
        store: &mut Store,
        nodes: usize,
        read: impl FnOnce(&mut Store) -> Outcome,
    ) -> Outcome {
        if nodes <= FEW_NODES || store.depth() == 0 {
            return read(store);
        }
        store.with_scratch(self.0, |store, Pace { gap, skips }: &mut Pace| {
            if *skips > 0 {
                *skips -= 1;
                return Ok(State::Active);
            }
            let state = read(store).inspect_err(|_| *gap = 0)?;
            // What it has pruned may let the next read fail.
            if !store.has_changes() {
                *gap = (2 * *gap + 1).min(nodes / FEWEST_READS);
                *skips = *gap;
            }
            Ok(state)
        })
    }
}
