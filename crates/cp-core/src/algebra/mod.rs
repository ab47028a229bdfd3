//! What is summed over a model's solutions.
//!
//! A [`Valuation`] gives each value of each variable a weight and a score. A solution has the
//! product of its weights and the sum of its scores, and an [`Algebra`] says how solutions add up.
//! Each algebra is a semiring, so a method needs only sums and products to serve them all: of
//! single [`Value`]s, or of a [`Tally`] of many.
//!
//! Every weight here is positive, since compilation forbids the values that weigh nothing. So zero
//! always means that there is no solution.

mod cells;
mod float;
mod label;
mod limbs;
mod number;
mod products;
mod question;
mod shape;
mod shorten;
mod tally;
mod urn;
mod valuation;
mod value;

pub(crate) use cells::{Cells, EXACT_BITS, Operands};
pub(crate) use float::Float;
pub(crate) use label::{Label, Weight};
pub(crate) use number::Number;
pub(crate) use products::Product;
pub(crate) use question::{Answer, Goal, Marginals, Question};
pub(crate) use shape::Shape;
pub(crate) use shorten::{Unrounded, rounded_bits};
pub(crate) use tally::{Edge, Tally, gather};
pub(crate) use urn::Urn;
pub(crate) use valuation::{Scale, Valuation};
pub(crate) use value::{Value, check_size};

/// How solutions add up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Algebra {
    /// Their total weight. Without weights, that is the count.
    #[default]
    Total,
    /// The total weight of each score.
    Polynomial,
    /// The least score, and the total weight of the solutions that have it.
    Best,
    /// The total weight, and the total of weight times score: a dual number.
    Dual,
    /// The greatest weight.
    Greatest,
}
