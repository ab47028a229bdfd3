//! `tallyfd count --by`

use super::figures::{Figures, json};
use super::terms::Term;
use crate::failure::{Failure, Result};
use crate::{args, expressions};
use cp_core::{Alternatives, Fraction};

/// The table of the expressions, as it is printed.
pub(super) fn table(options: &args::Count, all: &Alternatives, term: &Term) -> Result<String> {
    let exprs = expressions::read(term.source, "--by", &options.by)?;
    for (solver, exprs) in all.iter().zip(&exprs).filter(|_| options.shares) {
        for (expr, text) in exprs.iter().zip(&options.by) {
            if !solver.determines(expr.clone())? {
                return Err(Failure::Input(format!(
                    "--shares: a solution does not determine {text}: it is undefined in one, or \
                     uncounted variables leave it a choice"
                )));
            }
        }
    }
    let table = Vec::from_iter(all.weighted_count_by(|place| exprs[place].clone())?);
    let names = |place| term.source.minizinc().and_then(|own| own.expression_value_names(place));
    let names: Vec<_> = (0..options.by.len()).map(names).collect();
    let totals = Figures::new(&options.solving, term.source);
    let sum = options.shares.then(|| table.iter().map(|entry| entry.1.clone()).sum::<Fraction>());
    let figures = sum.as_ref().map_or(Ok(totals.clone()), |sum| totals.shares_of(sum))?;
    if !options.common.json {
        return Ok(figures.lines(&term.prefix(), &table, &names));
    }
    let total = sum.map_or_else(|| all.weighted_count(), Ok)?;
    let object = json(term.size, "count", Some(totals.text(&total)));
    Ok(object.with_json("by", figures.object(&table, &names)).line())
}
