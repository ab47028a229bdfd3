//! Eliminates a variable with at most two neighbours by trying their values.

use super::presolver::Presolver;
use crate::engine::Flat;
use crate::store::{Store, VarId};
use crate::{Domain, constraints};
use std::sync::Arc;

/// The most evaluations spent on one variable.
const MOST_WORK: u128 = 1 << 16;
/// Memberships and clauses run as fast as masks, so only over this few cells are they tabulated.
const MOST_CELLS_FOR_LITERALS: u128 = 1 << 8;

/// Whether tabulating these constraints over `vars` would take long and gain little.
pub(super) fn is_cheap_already(presolver: &Presolver, flats: &[&Flat], vars: &[VarId]) -> bool {
    let cells: u128 = vars.iter().map(|&var| presolver.domain(var).size()).product();
    vars.len() == 2
        && cells > MOST_CELLS_FOR_LITERALS
        && flats.iter().all(|flat| matches!(flat, Flat::Member { .. } | Flat::Clause(_)))
}

/// Posts what `flats` demand of the `neighbours` for `var` to have some value, and says whether
/// that was cheap enough to do.
pub(super) fn project(
    presolver: &mut Presolver,
    var: VarId,
    flats: &[&Flat],
    neighbours: &[VarId],
    budget: &mut usize,
) -> bool {
    if neighbours.len() == 2 && !neighbours.iter().all(|&other| presolver.is_small(other)) {
        return false;
    }
    if is_cheap_already(presolver, flats, neighbours) {
        return false;
    }
    let definition = flats.iter().find(|flat| flat.defines(var));
    let tries = if definition.is_some() { 1 } else { presolver.domain(var).size() };
    let each: Option<usize> = flats.iter().map(|flat| flat.evaluation_cost()).sum();
    let Some(each) = each else { return false };
    let sizes = neighbours.iter().map(|&other| presolver.domain(other).size());
    let work = sizes.fold(tries.saturating_mul(each as u128), u128::saturating_mul);
    if work > MOST_WORK.min(*budget as u128) {
        return false;
    }
    *budget -= work as usize;

    // Only `Masks` needs a store to be evaluated, and a presolver has none of those.
    let (store, domain) = (Store::default(), presolver.domain(var));
    let has_support = |values: [i64; 2]| {
        let around = |other| neighbours.iter().position(|&n| n == other).map_or(0, |at| values[at]);
        let suits = |own| {
            let value = |other| if other == var { own } else { around(other) };
            flats.iter().all(|flat| flat.holds(&store, &value))
        };
        match definition {
            Some(flat) => {
                flat.output(var, &around).is_some_and(|own| domain.contains(own) && suits(own))
            }
            None => domain.values().any(suits),
        }
    };
    match *neighbours {
        [] => presolver.infeasible |= !has_support([0, 0]),
        [x] => {
            let left: Domain =
                presolver.domain(x).values().filter(|&a| has_support([a, 0])).collect();
            presolver.set_domain(x, left);
        }
        [x, y, ..] => relation(presolver, [x, y], has_support)
            .into_iter()
            .for_each(|flat| presolver.post(flat)),
    }
    true
}

/// The constraint on two small variables that `allows` describes, unless it allows all.
pub(super) fn relation(
    presolver: &Presolver,
    [x, y]: [VarId; 2],
    allows: impl Fn([i64; 2]) -> bool,
) -> Option<Flat> {
    let (bases, mut rows) = ([x, y].map(|var| presolver.span(var).0), Vec::new());
    let mut is_needless = true;
    for a in presolver.domain(x).values() {
        let allowed = presolver.domain(y).values().filter(|&b| allows([a, b]));
        let row = allowed.fold(0_u64, |row, b| row | 1 << (b - bases[1]));
        is_needless &= u128::from(row.count_ones()) == presolver.domain(y).size();
        rows.resize((a - bases[0]) as usize, 0);
        rows.push(row);
    }
    let check = Arc::new(move |values: &[i64]| {
        rows[(values[0] - bases[0]) as usize] >> (values[1] - bases[1]) & 1 == 1
    });
    (!is_needless).then(|| constraints::closure(vec![x.into(), y.into()], check))
}
