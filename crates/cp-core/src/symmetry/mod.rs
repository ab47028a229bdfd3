//! Symmetry: which permutations an instance has, and how they save work.

use crate::engine::Engine;
use crate::{Count, Domain, Error, Model, Result, Solver, Var};

/// A count as a weighted sum of the counts under some restrictions.
pub(crate) struct Split {
    pub(crate) parts: Vec<(Vec<(Var, Domain)>, Count)>,
    pub(crate) group_size: u64,
}

pub(crate) fn split(_model: &Model, _engine: &mut Engine) -> Option<Split> {
    None
}

pub(crate) fn count_classes(solver: &Solver) -> Result<Count> {
    Classes::new(solver).map(|_| Count::ZERO)
}

pub(crate) struct Classes;

impl Classes {
    pub(crate) fn new(_solver: &Solver) -> Result<Self> {
        Err(Error::Unsupported("classes are not written yet".into()))
    }

    pub(crate) fn is_least(&self, _values: &[i64]) -> bool {
        true
    }
}
