//! Which model declared each variable, so that a stray handle is an error and not another variable.

use super::Var;
use std::sync::atomic::{AtomicU32, Ordering};

/// A clone shares the variables that it was made with, and has a mark of its own for later ones.
#[derive(Debug, Default)]
pub(crate) struct Owners {
    /// The first variable of each run, and the mark of the model that declared it.
    runs: Vec<(u32, u32)>,
    len: u32,
    /// Whether the last run is this very model's.
    is_open: bool,
}

impl Clone for Owners {
    fn clone(&self) -> Self {
        Self { runs: self.runs.clone(), len: self.len, is_open: false }
    }
}

impl Owners {
    pub(super) fn declare(&mut self) -> Var {
        static MARKS: AtomicU32 = AtomicU32::new(0);
        if !std::mem::replace(&mut self.is_open, true) {
            self.runs.push((self.len, MARKS.fetch_add(1, Ordering::Relaxed)));
        }
        self.len += 1;
        self.var(self.len - 1)
    }

    /// The handle of a variable that has been declared.
    pub(super) fn var(&self, index: u32) -> Var {
        let run = self.runs.partition_point(|run| run.0 <= index) - 1;
        Var { index, owner: self.runs[run].1 }
    }

    pub(crate) fn owns(&self, var: Var) -> bool {
        var.index < self.len && self.var(var.index).owner == var.owner
    }
}
