//! Eliminates a variable with at most two neighbours by trying their values.

use super::presolver::{Presolver, ZERO};
use crate::engine::Flat;
use crate::store::{Store, VarId, View};
use crate::{Domain, Relation};
use num_integer::Integer;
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

/// Posts what `flats` demand of the `neighbours` for `var` to have some value.
pub(super) fn project(
    presolver: &mut Presolver,
    var: VarId,
    flats: &[&Flat],
    neighbours: &[VarId],
    budget: &mut usize,
) -> Option<()> {
    if neighbours.len() == 2 && !neighbours.iter().all(|&other| presolver.is_small(other)) {
        return None;
    }
    if is_cheap_already(presolver, flats, neighbours) {
        return None;
    }
    let definition = flats.iter().find(|flat| flat.defines(var));
    let tries = if definition.is_some() { 1 } else { presolver.domain(var).size() };
    let each = flats.iter().map(|flat| flat.evaluation_cost()).sum::<Option<usize>>()?;
    let sizes = neighbours.iter().map(|&other| presolver.domain(other).size());
    let work = sizes.fold(tries.saturating_mul(each as u128), u128::saturating_mul);
    *budget = budget.checked_sub(usize::try_from(work).ok().filter(|_| work <= MOST_WORK)?)?;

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
        _ => relation(presolver, neighbours, has_support)
            .into_iter()
            .for_each(|flat| presolver.post(flat)),
    }
    Some(())
}

/// The constraint on one or two small variables that `allows` describes, unless it allows all.
pub(super) fn relation(
    presolver: &Presolver,
    vars: &[VarId],
    allows: impl Fn([i64; 2]) -> bool,
) -> Option<Flat> {
    let [x, y] = [vars[0], vars.get(1).copied().unwrap_or(ZERO)];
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
    (!is_needless).then(|| Flat::Opaque { items: vec![x.into(), y.into()], check })
}

impl Flat {
    /// Roughly how long `holds` takes. `None` for a propagator that must run to be trusted.
    pub(super) fn evaluation_cost(&self) -> Option<usize> {
        let mut size = 0;
        Some(match self {
            Self::Custom { .. } | Self::Exact { .. } => return None,
            Self::Element { .. } => 1,
            Self::Table { rows, .. } => 4 + rows.len(),
            Self::Automaton { items, automaton } => 4 + items.len() * automaton.arcs.len(),
            Self::Cardinality { .. } | Self::Cumulative { .. } | Self::Serialized(_) => {
                self.for_each_var(|_| size += 1);
                size * size
            }
            _ => {
                self.for_each_var(|_| size += 1);
                1 + size / 4
            }
        })
    }

    /// The variable that the constraint is most likely there to define.
    pub(super) fn likely_output(&self) -> Option<VarId> {
        match self {
            Self::Linear(linear) if linear.relation == Relation::Eq => {
                linear.terms.last().map(|term| term.1)
            }
            Self::Parity(literals) => literals.last().map(|literal| literal.var),
            Self::Arithmetic { result, .. }
            | Self::Abs { result, .. }
            | Self::Maximum { result, .. }
            | Self::Disjunction { result, .. }
            | Self::Element { value: result, .. }
            | Self::Member { literal: result, .. }
            | Self::Reified { literal: result, half: false, .. } => Some(result.var),
            _ => None,
        }
    }

    /// Whether the constraint leaves at most one value to `var`, which `output` can work out.
    pub(super) fn defines(&self, var: VarId) -> bool {
        let mut occurrences = 0;
        self.for_each_var(|other| occurrences += usize::from(other == var));
        let is_symmetric = matches!(self, Self::Linear(_) | Self::Parity(_));
        occurrences == 1 && self.likely_output().is_some_and(|output| is_symmetric || output == var)
    }

    /// The value that a constraint that `defines` the variable gives it, if any. It means
    /// nothing unless it lies in the variable's domain.
    pub(super) fn output(&self, var: VarId, value: &dyn Fn(VarId) -> i64) -> Option<i64> {
        let of = |view: &View| view.of(value(view.var));
        match self {
            Self::Linear(linear) => {
                let others = linear.terms.iter().filter(|term| term.1 != var);
                let sum: i128 = others.map(|&(a, x)| i128::from(a) * i128::from(value(x))).sum();
                let own = linear.terms.iter().find(|term| term.1 == var)?.0;
                let (quotient, rest) = (linear.rhs - sum).div_rem(&own.into());
                i64::try_from(quotient).ok().filter(|_| rest == 0)
            }
            Self::Arithmetic { operator, x, y, result } => {
                Some(result.inverse(operator.apply(of(x), of(y))?))
            }
            Self::Abs { x, result } => Some(result.inverse(of(x).checked_abs()?)),
            Self::Maximum { items, result } => Some(result.inverse(items.iter().map(of).max()?)),
            Self::Element { index, items, value } => Some(
                value.inverse(of(items.get(usize::try_from(of(index).checked_sub(1)?).ok()?)?)),
            ),
            Self::Parity(literals) => {
                let own = literals.iter().find(|literal| literal.var == var)?;
                let others = literals.iter().filter(|literal| literal.var != var);
                Some(own.inverse(others.map(of).fold(1, |needed, truth| needed ^ truth)))
            }
            Self::Disjunction { literals, result } => {
                Some(result.inverse(literals.iter().any(|literal| of(literal) == 1).into()))
            }
            Self::Member { item, domain, literal } => {
                Some(literal.inverse(domain.contains(of(item)).into()))
            }
            Self::Reified { linear, literal, .. } => {
                Some(literal.inverse(linear.holds(value).into()))
            }
            _ => None,
        }
    }
}
