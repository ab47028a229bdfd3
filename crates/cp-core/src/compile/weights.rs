//! Lowers factors to weights on single variables, which is all that the methods need to know.
//!
//! A factor on several variables becomes a table with one more column: a variable for its weight.
//! One with few rows for its combinations has a literal for each row instead. A combination that
//! weighs nothing is forbidden.

use super::presolver::constant;
use super::terms::{Lowering, TooWide};
use crate::base::all_choices;
use crate::engine::Weighted;
use crate::model::Factor;
use crate::store::View;
use crate::{Domain, Fraction, constraints};
use foldhash::HashMap;
use std::sync::Arc;

/// A factor is tabulated if it has at most so many combinations for each row.
const COMBINATIONS_PER_ROW: u128 = 16;

impl Lowering<'_> {
    pub(super) fn factor(&mut self, factor: &Factor) -> Result<Vec<Weighted>, TooWide> {
        let items = factor.items.iter().map(|item| self.view(item));
        let items: Vec<View> = items.collect::<Result<_, _>>()?;
        let domains: Vec<Domain> = items.iter().map(|&item| self.presolver.values(item)).collect();
        let combinations = domains.iter().map(Domain::size).fold(1, u128::saturating_mul);
        let weighted = match items[..] {
            [item] => {
                vec![(item, factor.rows.iter().map(|row| (row.0[0], row.1.clone())).collect())]
            }
            _ if combinations <= COMBINATIONS_PER_ROW * factor.rows.len() as u128 => {
                vec![self.tabulate_factor(factor, items, &domains)]
            }
            _ => (factor.rows.iter())
                .map(|(values, weight)| (self.is_row(&items, values), vec![(1, weight.clone())]))
                .collect(),
        };
        for (view, rows) in &weighted {
            let zeros: Domain =
                rows.iter().filter(|row| row.1.is_zero()).map(|row| row.0).collect();
            self.presolver.restrict(*view, &zeros.complement());
        }
        Ok(weighted)
    }

    /// The variable that numbers the factor's distinct weights.
    fn tabulate_factor(
        &mut self,
        factor: &Factor,
        items: Vec<View>,
        domains: &[Domain],
    ) -> Weighted {
        let listed: HashMap<_, _> = factor.rows.iter().map(|row| (&row.0[..], &row.1)).collect();
        let (mut numbers, mut weights, mut rows) = (HashMap::default(), Vec::new(), Vec::new());
        let values: Vec<Vec<i64>> = domains.iter().map(|own| own.values().collect()).collect();
        let one = Fraction::ONE;
        all_choices(&values, |choice| {
            let weight = listed.get(choice).copied().unwrap_or(&one);
            if !weight.is_zero() {
                let number = *numbers.entry(weight).or_insert_with(|| {
                    weights.push((weights.len() as i64, weight.clone()));
                    weights.len() as i64 - 1
                });
                rows.push([choice, &[number]].concat());
            }
            true
        });
        let number = self.presolver.fresh(Domain::from(0..weights.len() as i64));
        self.presolver.post(constraints::table([items, vec![number]].concat(), Arc::new(rows)));
        (number, weights)
    }

    fn is_row(&mut self, items: &[View], values: &[i64]) -> View {
        let cells = items.iter().zip(values);
        let equal = cells.map(|(&item, &value)| self.member(item, Domain::from([value])));
        let equal = equal.chain([constant(1)]).collect();
        self.all(equal)
    }
}
