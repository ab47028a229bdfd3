//! Factors, whose product is a solution's weight.

use super::expr::exprs;
use crate::{Count, Expr, Fraction, Model};
use std::fmt::Display;
use std::sync::Arc;

/// A weight for some combinations of values. Any other combination weighs one.
#[derive(Debug, Clone)]
pub(crate) struct Factor {
    /// Variables and integers.
    pub(crate) items: Vec<Expr>,
    /// Each has a value for each item. No two have the same values, and no weight is negative.
    pub(crate) rows: Arc<[(Vec<i64>, Fraction)]>,
}

impl Model {
    /// Adds a factor. A solution's weight is the product of its factors, and a weighted count is
    /// the total of those weights.
    ///
    /// A row has a value for each variable, and a weight: an integer, a [`Fraction`], a decimal, or
    /// text such as `"1/3"`. A combination that is in no row weighs 1.
    ///
    /// ```
    /// let mut model = cp_core::Model::new();
    /// let coin = model.var("Coin", 0..=1);
    /// model.weight([coin], [([0], 0.25), ([1], 0.75)]);
    /// assert!(model.to_string().contains("weight([Coin], [[0, 1/4], [1, 3/4]])"));
    /// ```
    pub fn weight(
        &mut self,
        vars: impl IntoIterator<Item: Into<Expr>>,
        rows: impl IntoIterator<Item = (impl AsRef<[i64]>, impl TryInto<Fraction, Error: Display>)>,
    ) {
        let rows = rows.into_iter().map(|(values, weight)| {
            Ok((values.as_ref().to_vec(), weight.try_into().map_err(|cause| cause.to_string())?))
        });
        let (items, place) = (exprs(vars), format!("factor {}", self.factors.len() + 1));
        let factor = rows.collect::<Result<_, String>>().map(|rows| Factor { items, rows });
        match factor.and_then(Factor::checked) {
            Err(cause) => self.refuse(format!("{place}: {cause}")),
            Ok(factor) => {
                if self.owns(factor.items.iter().filter_map(Expr::as_var), &place) {
                    self.factors.push(factor);
                }
            }
        }
    }

    /// Whether the model has a [factor](Model::weight).
    pub fn has_weights(&self) -> bool {
        !self.factors.is_empty()
    }

    /// A number that makes every solution's weight an integer: the product, over the factors, of the
    /// least common denominator of their weights. It is 1 without factors.
    pub fn weight_denominator(&self) -> Count {
        let weights = |factor: &Factor| Fraction::common_denominator(factor.weights());
        Count::product_of(self.factors.iter().map(weights).collect())
    }
}

impl Factor {
    pub(crate) fn weights(&self) -> impl Iterator<Item = &Fraction> {
        self.rows.iter().map(|row| &row.1)
    }

    fn checked(self) -> Result<Self, String> {
        if self.items.iter().any(|item| item.as_var().is_none() && item.as_int().is_none()) {
            return Err("it may weigh only variables and integers".into());
        }
        let mut seen = foldhash::HashSet::default();
        for (values, weight) in self.rows.iter() {
            if values.len() != self.items.len() {
                let wanted = self.items.len();
                return Err(format!("the row {values:?} needs {wanted} values and a weight"));
            }
            if weight.is_negative() {
                return Err(format!("the row {values:?} has the negative weight {weight}"));
            }
            if !seen.insert(values) {
                return Err(format!("the row {values:?} is repeated"));
            }
        }
        Ok(self)
    }
}
