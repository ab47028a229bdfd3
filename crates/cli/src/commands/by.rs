//! `tallyfd count --by`

use super::figures::{Entry, Figures, json};
use super::terms::Term;
use crate::failure::{Failure, Result};
use crate::messages::note;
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
    let classes = options.unique.then(|| all.weighted_count()).transpose()?;
    if let Some(classes) = &classes {
        check_classes(&table, classes, term);
    }
    if !options.common.json {
        return Ok(figures.lines(&term.prefix(), &table, &names));
    }
    let total = sum.or(classes).map_or_else(|| all.weighted_count(), Ok)?;
    let object = json(term.size, "count", Some(totals.text(&total)));
    Ok(object.with_json("by", figures.object(&table, &names)).line())
}

/// Each line counts the classes of its own model, so the lines need not divide those of the whole.
fn check_classes(table: &[Entry], classes: &Fraction, term: &Term) {
    let sum: Fraction = table.iter().map(|entry| entry.1.clone()).sum();
    if sum != *classes {
        let place = term.size.map(|size| format!("for {size}, ")).unwrap_or_default();
        note(format_args!(
            "warning: {place}the lines add up to {sum}, and the number of classes is {classes}. Each \
             line counts the classes of the model with that value assumed, so a class whose \
             members differ in the expression is in several lines."
        ));
    }
}
