//! The solutions that the engine lists for Prolog, which goes on from each.

use crate::{LoadError, clpfd};
use cp_core::{Cancel, Error, Solutions, Var};
use std::collections::HashMap;

/// Batches double up to this size. The first has one solution, since a cut often follows it.
const LARGEST_BATCH: usize = 1024;

/// The lists that Prolog may still backtrack into.
///
/// A reply is the Prolog term `ID-Batch`. The batch is `more(Rows)`, `last(Rows)`, or
/// `refused(Codes)` with the cause. A row has the values of the labelled variables.
pub(super) struct Listings<'c> {
    open: HashMap<String, Listing>,
    cancel: &'c Cancel,
}

struct Listing {
    solutions: Solutions,
    labelled: Vec<Var>,
    batch: usize,
}

impl<'c> Listings<'c> {
    pub(super) fn new(cancel: &'c Cancel) -> Self {
        Self { open: HashMap::new(), cancel }
    }

    pub(super) fn start(&mut self, id: &str, goal: &str) -> Result<String, LoadError> {
        let model = match clpfd::read(goal) {
            Ok(model) => model,
            Err(error) => return Ok(refused(id, error.cause())),
        };
        match model.solver().threads(1).cancel_with(self.cancel).solutions() {
            Ok(solutions) => {
                let listing = Listing { solutions, labelled: model.counted(), batch: 1 };
                self.open.insert(id.into(), listing);
                self.more(id)
            }
            Err(error) => failed(id, &error),
        }
    }

    pub(super) fn more(&mut self, id: &str) -> Result<String, LoadError> {
        let Some(listing) = self.open.get_mut(id) else {
            return Ok(refused(id, "the list of solutions has ended"));
        };
        let mut rows = Vec::new();
        for solution in listing.solutions.by_ref().take(listing.batch) {
            match solution {
                Ok(solution) => rows.push(solution.values(&listing.labelled)),
                Err(error) => return failed(id, &error),
            }
        }
        let kind = if rows.len() == listing.batch { "more" } else { "last" };
        listing.batch = LARGEST_BATCH.min(2 * listing.batch);
        Ok(format!("{id}-{kind}({rows:?}).\n"))
    }

    pub(super) fn forget(&mut self, id: &str) {
        self.open.remove(id);
    }
}

fn failed(id: &str, error: &Error) -> Result<String, LoadError> {
    match error {
        Error::Stopped => Err(LoadError::Stopped),
        _ => Ok(refused(id, &error.to_string())),
    }
}

/// Character codes need no quoting.
fn refused(id: &str, cause: &str) -> String {
    format!("{id}-refused({:?}).\n", Vec::from_iter(cause.chars().map(u32::from)))
}
