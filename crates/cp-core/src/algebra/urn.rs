//! Drawing one term of a sum.

use super::{Number, Value};
use crate::base::Stop;
use fastrand::Rng;

/// The running totals of the terms' [shares](Value::share_of).
pub(crate) struct Urn(smallvec::SmallVec<[Number; 2]>);

impl Urn {
    /// Some term must be positive.
    pub(crate) fn new(terms: &[Value]) -> Self {
        let (sum, mut total) = (Value::sum_of(terms, &Stop::default()), Number::ZERO);
        let totals = terms.iter().map(|term| {
            total += term.share_of(&sum);
            total.clone()
        });
        Self(totals.collect())
    }

    /// The place of a term.
    pub(crate) fn draw(&self, rng: &mut Rng) -> usize {
        let total = &self.0[self.0.len() - 1];
        let rank = total.random_below(rng);
        // A float may be rounded up to the total.
        self.0.partition_point(|end| *end <= rank && end < total)
    }
}
