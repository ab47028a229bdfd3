//! Turns the constraints on each pair of variables into one, and small closures into tables.

use crate::base::Stop;
use crate::engine::{Flat, Form, Masks, Parts, Presolve};
use crate::store::{Store, VarId, View, ones};
use crate::{Relation, constraints};
use smallvec::SmallVec;
use std::sync::Arc;

/// The work allowed for any model, and for each constraint, in evaluations.
const BASE_BUDGET: usize = 1 << 24;
const BUDGET_PER_CONSTRAINT: usize = 64;
/// A relation that forbids more differences than this is worth filtering before a variable is fixed.
const MOST_GAPS: usize = 4;
/// The most assignments that a closure over three or more variables is tried on.
const MOST_ROWS: u64 = 1 << 16;

struct Tabulator {
    store: Store,
    budget: usize,
}

pub(super) fn tabulate(parts: &mut Parts, stop: &Stop) {
    let mut store = Store::of_domains(&parts.domains);
    store.stop = stop.clone();
    let budget = BASE_BUDGET + BUDGET_PER_CONSTRAINT * parts.constraints.len();
    let mut tabulator = Tabulator { store, budget };
    let mut on_pairs = Vec::new();
    for (index, flat) in parts.constraints.iter_mut().enumerate() {
        match tabulator.pair_of(flat) {
            Some(pair) => on_pairs.push((pair, index)),
            None => {
                if let Some(table) = tabulator.list_rows(flat) {
                    *flat = table;
                }
            }
        }
    }
    on_pairs.sort_unstable();
    let mut is_kept = vec![true; parts.constraints.len()];
    for run in on_pairs.chunk_by(|a, b| a.0 == b.0) {
        let flats: SmallVec<[_; 4]> = run.iter().map(|entry| &parts.constraints[entry.1]).collect();
        let merged =
            tabulator.merge(run[0].0, &flats).map(|flat| (flat, run.to_vec())).or_else(|| {
                let is_differ =
                    |entry: &&(_, usize)| matches!(parts.constraints[entry.1], Flat::Differ { .. });
                let differs: Vec<_> = run.iter().filter(is_differ).copied().collect();
                (differs.len() > 1).then(|| (all_gaps(run[0].0, &flats), differs))
            });
        drop(flats);
        if let Some((flat, replaced)) = merged {
            replaced[1..].iter().for_each(|entry| is_kept[entry.1] = false);
            is_kept[replaced[0].1] = !matches!(&flat, Flat::Differ { gaps, .. } if gaps.is_empty());
            parts.constraints[replaced[0].1] = flat;
        }
    }
    let mut is_kept = is_kept.into_iter();
    parts.constraints.retain(|_| is_kept.next() == Some(true));
}

/// One `Differ` for all those among `flats`. A presolver's always have the lower variable first.
fn all_gaps([x, y]: [VarId; 2], flats: &[&Flat]) -> Flat {
    let lists = flats
        .iter()
        .filter_map(|flat| if let Flat::Differ { gaps, .. } = flat { Some(gaps) } else { None });
    let mut gaps: Vec<_> = lists.flatten().copied().collect();
    gaps.sort_unstable();
    gaps.dedup();
    Flat::Differ { x, y, gaps }
}

impl Tabulator {
    /// The constraint's free variables, ascending, if there are two.
    fn pair_of(&self, flat: &Flat) -> Option<[VarId; 2]> {
        let mut free = SmallVec::<[VarId; 3]>::new();
        flat.for_each_var(|var| {
            if free.len() < 3 && !free.contains(&var) && !self.store.is_fixed(var) {
                free.push(var);
            }
        });
        free.sort_unstable();
        free[..].try_into().ok()
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        let left = self.budget.checked_sub(work)?;
        if self.store.stop.poll() {
            return None;
        }
        self.budget = left;
        Some(())
    }

    /// The constraints on a pair as masks or a short list of gaps, where that is better.
    fn merge(&mut self, vars: [VarId; 2], flats: &[&Flat]) -> Option<Flat> {
        let is_best_as_it_is = match flats {
            [Flat::Linear(linear)] => linear.relation == Relation::Le,
            [Flat::Clause(_) | Flat::Member { .. } | Flat::Abs { .. }] => true,
            _ => flats.iter().all(|flat| matches!(flat, Flat::Differ { .. })),
        };
        if is_best_as_it_is || !vars.iter().all(|&var| self.store.is_small(var)) {
            return None;
        }
        let cells = (self.store.size(vars[0]) * self.store.size(vars[1])) as usize;
        let work = flats.iter().map(|flat| match flat.form(&self.store) {
            Form::Table(items, rows) => Some(cells + rows.len() * items.len()),
            _ => flat.evaluation_cost().map(|cost| cost.saturating_mul(cells)),
        });
        self.spend(work.sum::<Option<usize>>()?)?;
        let mut masks = self.masks_of(vars, flats[0]);
        for other in flats[1..].iter().map(|flat| self.masks_of(vars, flat)) {
            let rows = masks.supports.iter_mut().flatten().zip(other.supports.iter().flatten());
            rows.for_each(|(row, other)| *row &= other);
        }
        Some(self.as_differ(&masks).unwrap_or(Flat::Masks(masks)))
    }

    fn masks_of(&self, vars: [VarId; 2], flat: &Flat) -> Masks {
        let store = &self.store;
        let Form::Table(items, rows) = flat.form(store) else {
            return Masks::tabulate(store, vars, |a, b| {
                flat.holds(store, &|v| {
                    if v == vars[0] {
                        a
                    } else if v == vars[1] {
                        b
                    } else {
                        store.min(v)
                    }
                })
            });
        };
        let columns = vars.map(|var| items.iter().position(|item| item.var == var).unwrap_or(0));
        let mut listed = [0_u64; 64];
        for row in rows.iter() {
            let values = columns.map(|column| items[column].inverse(row[column]));
            let agrees = |(item, &cell): (&View, &i64)| {
                let side = vars.iter().position(|&var| var == item.var);
                store.contains(*item, cell) && side.is_none_or(|side| item.of(values[side]) == cell)
            };
            if items.iter().zip(row).all(agrees) {
                listed[(values[0] - store.base(vars[0])) as usize] |=
                    1 << (values[1] - store.base(vars[1]));
            }
        }
        let bases = vars.map(|var| store.base(var));
        Masks::tabulate(store, vars, |a, b| {
            listed[(a - bases[0]) as usize] >> (b - bases[1]) & 1 == 1
        })
    }

    /// The relation as a `Differ`, if it does nothing but forbid a few differences.
    fn as_differ(&self, masks: &Masks) -> Option<Flat> {
        let [x, y] = masks.vars;
        // Bit `63 + j - i` stands for the pairs of bits `i` of x and `j` of y.
        let (mut allowed, mut forbidden) = (0_u128, 0_u128);
        for i in ones(self.store.bits(x)) {
            allowed |= u128::from(masks.supports[0][i]) << (63 - i);
            forbidden |= u128::from(self.store.bits(y) & !masks.supports[0][i]) << (63 - i);
        }
        if allowed & forbidden != 0 || forbidden.count_ones() as usize > MOST_GAPS {
            return None;
        }
        let shift = i128::from(self.store.base(x)) - i128::from(self.store.base(y)) + 63;
        let places = (0..127).rev().filter(|place| forbidden >> place & 1 == 1);
        let gaps = places.map(|place| i64::try_from(shift - place).ok()).collect::<Option<_>>()?;
        Some(Flat::Differ { x, y, gaps })
    }

    /// A closure over few assignments as a table of those that it accepts.
    fn list_rows(&mut self, flat: &Flat) -> Option<Flat> {
        if !matches!(flat, Flat::Global(_, global) if global.presolve() == Presolve::Tabulate) {
            return None;
        }
        let scope = flat.scope();
        let size =
            scope.iter().try_fold(1_u64, |size, &var| size.checked_mul(self.store.size(var)));
        let size = size.filter(|&size| size <= MOST_ROWS)? as usize;
        self.spend(size * scope.len())?;
        let rows = Arc::new(flat.rows(&self.store, &scope, MOST_ROWS)?);
        Some(constraints::table(scope.iter().map(|&var| var.into()).collect(), rows))
    }
}
