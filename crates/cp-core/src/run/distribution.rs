//! How many solutions give a weighted sum each of its values. Components combine by convolution.

use super::job::Job;
use super::survey::{Survey, Tally, check_size};
use crate::engine::Role;
use crate::store::VarId;
use crate::{Count, Result};
use foldhash::HashMap;

/// About how many plain counts it takes to make the sum a variable and count by that.
const CONSTRAINED_COUNTS: f64 = 30.0;

impl Job<'_> {
    /// The distribution of a sum of free variables, none of them a witness. `None` if the sum must
    /// be made a counted variable, of which there always is one.
    pub(crate) fn distribution(
        &mut self,
        weights: &HashMap<VarId, i64>,
    ) -> Result<Option<Tally<i128>>> {
        let mut whole = Tally::from([(0, Count::ONE)]);
        for (place, vars) in self.components().into_iter().enumerate().rev() {
            let terms = vars.iter().filter_map(|var| Some((*weights.get(var)?, *var)));
            let terms: Vec<_> = terms.collect();
            let Some(own) = Survey::new(self, vars, place == 0).distribution(&terms)? else {
                return Ok(None);
            };
            let mut product = Tally::<i128>::new();
            for (value, count) in own.iter().filter(|entry| !entry.1.is_zero()) {
                for (other, times) in &whole {
                    *product.entry(value + other).or_default() += count.clone() * times;
                }
                check_size(product.len() as u128)?;
                self.engine.store.stop.check()?;
            }
            whole = product;
            if whole.is_empty() {
                break;
            }
        }
        Ok(Some(whole))
    }
}

impl Survey<'_, '_> {
    fn distribution(&mut self, terms: &[(i64, VarId)]) -> Result<Option<Tally<i128>>> {
        let only = match *terms {
            [] => return Ok(Some(Tally::from([(0, self.total()?)]))),
            [term] if self.job.engine.problem.roles[term.1.index()] == Role::Counted => Some(term),
            _ => None,
        };
        // One variable's marginals gain even from the symmetries that move it.
        if only.is_none() || self.is_whole() {
            let symmetries = if self.is_whole() { None } else { self.symmetries(terms) };
            let workload = self.workload(symmetries.as_ref());
            let found = self.gather(&workload, |component, settings, engine| {
                component.plan.distribution(&component.graph, settings, engine, terms)
            })?;
            if found.is_some() {
                return Ok(found);
            }
            if only.is_none() {
                let member = |var| self.component.graph.number(var).map(|member| member as usize);
                let terms =
                    terms.iter().filter_map(|&(a, var)| Some((i128::from(a), member(var)?)));
                let terms: Vec<_> = terms.collect();
                let visit = |hits: &mut HashMap<i128, u64>, values: &[i64]| {
                    let total = terms.iter().map(|&(a, member)| a * i128::from(values[member]));
                    *hits.entry(total.sum()).or_default() += 1;
                };
                let finish = |hits: HashMap<i128, u64>| {
                    hits.into_iter().map(|(total, hits)| (total, hits.into())).collect()
                };
                return self.list(&workload, CONSTRAINED_COUNTS, visit, finish);
            }
        }
        let Some((weight, var)) = only else { return Ok(None) };
        let marginals = self.marginals(&[var])?.1.into_iter();
        let weighted = |value: i64| i128::from(weight) * i128::from(value);
        Ok(Some(marginals.map(|((_, value), count)| (weighted(value), count)).collect()))
    }
}
