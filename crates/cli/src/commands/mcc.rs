//! `count --format mcc`: the output of the Model Counting Competition, format 1.1.

use crate::failure::Result;
use crate::source::Source;
use cp_core::{Alternatives, Fraction, Model};
use cp_formats::cnf::Kind;

/// What a count that was stopped prints.
pub(super) const UNKNOWN: &str = "s UNKNOWN\n";

/// The lines for a total, which is exact unless it `is_float`.
pub(super) fn lines(
    source: &Source,
    all: &Alternatives,
    total: &Fraction,
    is_float: bool,
) -> Result<String> {
    let (kind, may_weigh_nothing) = match source {
        Source::Cnf(cnf) => (cnf.kind(), cnf.has_zero_weight()),
        _ => {
            let is_projected = |model: &Model| model.counted().len() < model.variables().len();
            let projected = source.models().iter().any(is_projected);
            let weighted = source.has_weights();
            (Kind { projected, weighted }, weighted)
        }
    };
    let is_satisfiable =
        !total.is_zero() || may_weigh_nothing && all.solutions().next().transpose()?.is_some();
    let status = if is_satisfiable { "SATISFIABLE" } else { "UNSATISFIABLE" };
    let value = match total.denominator() {
        _ if is_float => format!("double prec-sci {total:e}"),
        denominator if denominator == 1 => format!("arb int {total}"),
        _ => format!("arb frac {total}"),
    };
    let (kind, logarithm) = (kind.name(), log10(total));
    Ok(format!("s {status}\nc s type {kind}\nc s log10-estimate {logarithm}\nc s exact {value}\n"))
}

/// It is `-inf` for zero.
fn log10(total: &Fraction) -> f64 {
    if total.is_zero() || total.to_f64().is_normal() {
        return total.to_f64().log10();
    }
    let text = format!("{total:.17e}");
    let parts = text.split('e').map(|part| part.parse().expect("it is a number"));
    let parts: Vec<f64> = parts.collect();
    parts[0].log10() + parts[1]
}
