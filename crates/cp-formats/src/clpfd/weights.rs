//! `weight/2`, whose numbers are read exactly.

use super::goals::Builder;
use super::terms::Term;
use super::{Fault, Reading, fault};
use cp_core::Fraction;

impl Builder<'_> {
    pub(super) fn factor(&mut self, vars: Term, rows: Term) -> Reading<()> {
        let (vars, mut seen) = (self.exprs(vars)?, foldhash::HashSet::default());
        let rows = self.each(rows, |builder, row| {
            let cells = builder.items(row)?;
            let Some((&weight, values)) =
                cells.split_last().filter(|_| cells.len() == vars.len() + 1)
            else {
                let (wanted, found) = (vars.len() + 1, cells.len());
                let shape = "a value for each variable, and then a weight";
                return fault(
                    row.at(),
                    format!("a row needs {shape}: {wanted} items, not {found}"),
                );
            };
            let values = values.iter().map(|&value| builder.integer(value));
            let values = values.collect::<Reading<Vec<_>>>()?;
            if !seen.insert(values.clone()) {
                return fault(row.at(), "this row is repeated: an earlier one has the same values");
            }
            Ok((values, builder.weight(weight)?))
        })?;
        self.model.weight(vars, rows);
        Ok(())
    }

    fn weight(&self, term: Term) -> Reading<Fraction> {
        let (above, below) = match self.terms.functor(term) {
            Some(("/", &[above, below])) => (self.number(above)?, self.number(below)?),
            _ => (self.number(term)?, Fraction::ONE),
        };
        if below.is_zero() {
            return fault(term.at(), "this weight divides by zero");
        }
        let weight = above / below;
        if weight.is_negative() {
            return fault(term.at(), "a weight cannot be negative");
        }
        Ok(weight)
    }

    fn number(&self, term: Term) -> Reading<Fraction> {
        match (self.terms.resolve(term), self.terms.numeral_text(term)) {
            (Term::Int { value, .. }, _) => Ok(value.into()),
            (_, Some(text)) => text
                .parse()
                .map_err(|error: cp_core::Error| Fault::new(term.at(), error.to_string())),
            _ => self.expected("a weight such as 3, 0.25 or 1/3", term),
        }
    }
}
