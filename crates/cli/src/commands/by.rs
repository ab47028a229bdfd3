//! `tallyfd count --by`

use crate::alternatives::Alternative;
use crate::failure::{Failure, Result};
use crate::source::Source;
use cp_core::Count;
use cp_formats::clpfd;
use std::collections::BTreeMap;

/// For each value of the expression, the sum of the alternatives' counts.
pub(super) fn count(
    all: &[Alternative],
    expression: &str,
    source: &Source,
) -> Result<BTreeMap<i64, Count>> {
    let mut counts = BTreeMap::<_, Count>::new();
    for (place, Alternative { model, solver }) in (1..).zip(all) {
        let expr = match source {
            Source::MiniZinc(minizinc) => Ok(minizinc.expressions()[0].clone()),
            _ => clpfd::read_expression(expression, model),
        };
        match expr {
            Ok(expr) => {
                for (value, count) in solver.count_by(expr)? {
                    *counts.entry(value).or_default() += count;
                }
            }
            // A goal that fails has no names.
            Err(_) if model.variables().len() == 0 && solver.count()?.is_zero() => {}
            Err(error) => {
                let name = match all.len() {
                    1 => "--by".into(),
                    len => format!("--by (in alternative {place} of {len})"),
                };
                return Err(Failure::Input(error.render(&name, expression)));
            }
        }
    }
    Ok(counts)
}
