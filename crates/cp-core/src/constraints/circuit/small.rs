//! Reasoning on the graph between paths, with a word for each set of nodes.

use super::Circuit;
use crate::constraints::support::Window;
use crate::engine::{Outcome, State};
use crate::store::{Failed, Store, ones};

/// A path goes by its first node, so that a last node's domain is a set of paths.
pub(super) struct Paths {
    all: u64,
    last: [u8; 64],
    outgoing: [u64; 64],
    incoming: [u64; 64],
    /// The paths known to lie next to each one, before it or after it.
    beside: [u64; 64],
}

impl Default for Paths {
    fn default() -> Self {
        Self { all: 0, last: [0; 64], outgoing: [0; 64], incoming: [0; 64], beside: [0; 64] }
    }
}

#[inline(always)]
fn without_lowest(set: u64) -> u64 {
    set & set.wrapping_sub(1)
}

impl Paths {
    pub(super) fn prune(
        &mut self,
        store: &mut Store,
        circuit: &Circuit,
        windows: &[Window],
    ) -> Outcome {
        let (mut once, mut twice) = (0, 0);
        self.all = 0;
        for last in ones(circuit.successors.open.word(store, 0)) {
            let (path, targets) = (circuit.other_end(store, last) % 64, windows[last].bits(store));
            self.all |= 1 << path;
            (self.last[path], self.outgoing[path]) = (last as u8, targets);
            (self.incoming[path], self.beside[path]) = (0, 0);
            twice |= once & targets;
            once |= targets;
        }
        if once != self.all {
            return Err(Failed);
        }
        if once != twice {
            return self.enter_lonely(store, windows, once & !twice);
        }
        for path in ones(self.all) {
            ones(self.outgoing[path]).for_each(|target| self.incoming[target % 64] |= 1 << path);
        }
        if self.join_neighbours(store, windows)? {
            return Ok(State::Active);
        }
        if self.reaches_all(&self.outgoing) && self.reaches_all(&self.incoming) {
            Ok(State::Stable)
        } else {
            Err(Failed)
        }
    }

    #[inline(always)]
    fn window<'a>(&self, windows: &'a [Window], path: usize) -> &'a Window {
        &windows[usize::from(self.last[path % 64])]
    }

    /// Takes the only arc into each of the `lonely` paths.
    fn enter_lonely(&self, store: &mut Store, windows: &[Window], lonely: u64) -> Outcome {
        for path in ones(self.all) {
            match self.outgoing[path] & lonely {
                0 => {}
                target if without_lowest(target) == 0 => {
                    self.window(windows, path).keep(store, target)?
                }
                _ => return Err(Failed),
            }
        }
        Ok(State::Active)
    }

    /// Forgets direction: each path lies between two others, so one with only two neighbours lies
    /// next to both. On a graph whose arcs go both ways, no other rule sees this. Every path has
    /// two arcs out here, so there are at least three. Returns whether it pruned.
    fn join_neighbours(&mut self, store: &mut Store, windows: &[Window]) -> Result<bool, Failed> {
        let mut touched = 0;
        for path in ones(self.all) {
            let neighbours = self.outgoing[path] | self.incoming[path];
            if without_lowest(without_lowest(neighbours)) == 0 {
                ones(neighbours).for_each(|other| self.beside[other % 64] |= 1 << path);
                touched |= neighbours;
            }
        }
        let mut pruned = false;
        for path in ones(touched) {
            let (beside, outgoing, incoming) =
                (self.beside[path], self.outgoing[path], self.incoming[path]);
            if without_lowest(without_lowest(beside)) != 0 {
                return Err(Failed);
            }
            let allowed = if without_lowest(beside) == 0 { self.all } else { beside };
            // A neighbour that cannot come on one side comes on the other.
            let side = |other_side: u64| {
                if beside & !other_side == 0 { allowed } else { beside & !other_side }
            };
            let (after, before) = (side(incoming), side(outgoing));
            pruned |= (outgoing & !after) | (incoming & !before) != 0;
            self.window(windows, path).keep(store, after)?;
            for other in ones(incoming & !before) {
                self.window(windows, other).remove(store, 1 << path)?;
            }
        }
        Ok(pruned)
    }

    fn reaches_all(&self, arcs: &[u64; 64]) -> bool {
        let mut reached = self.all & self.all.wrapping_neg();
        let mut frontier = reached;
        while frontier != 0 && reached != self.all {
            frontier = ones(frontier).fold(0, |next, path| next | arcs[path % 64]) & !reached;
            reached |= frontier;
        }
        reached == self.all
    }
}
