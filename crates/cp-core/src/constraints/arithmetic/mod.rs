//! Propagators for arithmetic, comparisons and Boolean constraints.

mod abs;
mod binary;
mod boolean_sum;
mod clause;
mod element;
mod linear;
mod maximum;
mod member;
mod operation;
mod parity;
mod reified;
mod sum;
mod ternary;

use crate::engine::{Cost, Filter, Flat, Outcome, Setup, State};
use crate::store::Store;

/// The filter for `flat`.
pub(crate) fn build(flat: &Flat, setup: &mut Setup) -> Box<dyn Filter> {
    match flat {
        Flat::Linear(linear) => linear::build(linear, setup),
        Flat::Reified { linear, literal, half } => reified::build(linear, *literal, *half, setup),
        Flat::Member { item, domain, literal } => member::build(*item, domain, *literal, setup),
        Flat::Differ { x, y, gaps } => binary::differ(*x, *y, gaps, setup),
        Flat::Masks(masks) => binary::masks(masks.clone(), setup),
        Flat::Clause(literals) => clause::clause(literals, setup),
        Flat::Disjunction { literals, result } => clause::disjunction(literals, *result, setup),
        Flat::Parity(literals) => parity::build(literals, setup),
        Flat::Arithmetic { operator, x, y, result } => {
            operation::build(*operator, [*x, *y, *result], setup)
        }
        Flat::Abs { x, result } => abs::build(*x, *result, setup),
        Flat::Maximum { items, result } => maximum::build(items, *result, setup),
        Flat::Element { index, items, value } => element::build(*index, items, *value, setup),
        Flat::Global(items, global) => global.filter(items, setup),
    }
}

/// Stands for a constraint between two variables that the engine's own tables enforce.
struct ByRules;

impl Filter for ByRules {
    fn propagate(&self, _: &mut Store) -> Outcome {
        Ok(State::Stable)
    }

    fn cost(&self) -> Cost {
        Cost::Constant
    }

    fn is_absorbed(&self) -> bool {
        true
    }
}
