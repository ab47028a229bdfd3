//! Labeling goals, and the `%!` lines: search phases, objectives and symmetries.

use super::goals::Builder;
use super::terms::Term;
use super::{Fault, Reading, advice, fault};
use cp_core::{Labeling, Symmetry, Var};

pub(super) const DIRECTIVES: [&str; 4] = ["branch_on", "maximize", "minimize", "symmetry"];

fn with(labeling: Labeling, word: &str, option: Term) -> Reading<Labeling> {
    let parsed = format!("{labeling},{word}").parse::<Labeling>();
    parsed.map_err(|error| Fault::new(option.at(), error.to_string()))
}

impl Builder<'_> {
    pub(super) fn labeling(&mut self, options: &[Term], items: &[Term]) -> Reading<()> {
        let phase = self.phase(options, items)?;
        self.labelings.push(phase);
        Ok(())
    }

    fn phase(&mut self, options: &[Term], items: &[Term]) -> Reading<(Labeling, Vec<Var>)> {
        let mut vars = Vec::with_capacity(items.len());
        for item in items.iter().flat_map(|&item| self.terms.leaves(item).0) {
            if self.variable_id(item).is_some() || self.integer(item).is_err() {
                vars.push(self.var(item)?);
            }
        }
        let mut labeling = Labeling::new();
        for &option in options {
            match self.terms.functor(option) {
                Some(("min", &[cost])) => self.expr(cost).map(|cost| self.model.minimize(cost))?,
                Some(("max", &[gain])) => self.expr(gain).map(|gain| self.model.maximize(gain))?,
                Some((name @ ("random_variable" | "random_value"), &[seed])) => {
                    labeling = with(labeling, &format!("{name}({})", self.integer(seed)?), option)?;
                }
                Some((word, [])) => labeling = with(labeling, word, option)?,
                _ => return self.expected("a labeling option", option),
            }
        }
        Ok((labeling, vars))
    }

    fn var(&mut self, term: Term) -> Reading<Var> {
        match self.variable_id(term) {
            Some(id) => self.declared(id, term.at()),
            None => self.expected("a variable", term),
        }
    }

    pub(super) fn directive(&mut self, term: Term) -> Reading<()> {
        match self.terms.functor(term) {
            Some(("branch_on", &[options, vars])) => {
                let (labeling, vars) = self.phase(&self.items(options)?, &self.items(vars)?)?;
                self.model.branch_on(labeling, vars);
            }
            Some(("minimize", &[cost])) => self.expr(cost).map(|cost| self.model.minimize(cost))?,
            Some(("maximize", &[gain])) => self.expr(gain).map(|gain| self.model.maximize(gain))?,
            Some(("symmetry", &[mapping])) => {
                let symmetry = self.symmetry(mapping)?;
                self.model.symmetry(symmetry);
            }
            other => {
                let near =
                    other.and_then(|(name, _)| advice::nearest(name, DIRECTIVES.into_iter()));
                let hint = near.map(|near| format!("; did you mean {near}?")).unwrap_or_default();
                let known = "branch_on/2, minimize/1, maximize/1 or symmetry/1";
                return fault(term.at(), format!("a `%!` line holds {known}{hint}"));
            }
        }
        Ok(())
    }

    fn symmetry(&mut self, term: Term) -> Reading<Symmetry> {
        const KINDS: &str = "variables/2, values/2, interchangeable/2, pairs/1 or inverse/1";
        const MOVE: &str = "a move From-To";
        Ok(match self.terms.functor(term) {
            Some(("variables", &[from, to])) => {
                Symmetry::variables(self.each(from, Self::var)?, self.each(to, Self::var)?)
            }
            Some(("values", &[vars, moves])) => {
                let moves = self.each(moves, |builder, step| {
                    let (from, to) = builder.pair(step, "-", MOVE)?;
                    Ok((builder.integer(from)?, builder.integer(to)?))
                })?;
                Symmetry::values(self.each(vars, Self::var)?, moves)
            }
            Some(("interchangeable", &[vars, values])) => {
                Symmetry::interchangeable(self.each(vars, Self::var)?, self.domain(values)?)
            }
            Some(("pairs", &[moves])) => Symmetry::pairs(self.each(moves, |builder, step| {
                let (from, to) = builder.pair(step, "-", MOVE)?;
                Ok((builder.assignment(from)?, builder.assignment(to)?))
            })?),
            Some(("inverse", &[lists])) => {
                Symmetry::inverse(self.each(lists, |builder, vars| builder.each(vars, Self::var))?)
            }
            _ => return self.expected(KINDS, term),
        })
    }

    fn assignment(&mut self, term: Term) -> Reading<(Var, i64)> {
        let (var, value) = self.pair(term, ":", "a pair Variable:Value")?;
        Ok((self.var(var)?, self.integer(value)?))
    }
}
