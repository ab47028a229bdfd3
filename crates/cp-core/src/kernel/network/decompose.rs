//! Constraints on more than two slots, as rules.

use super::extract::Extractor;
use super::fold::{Kind, Operand};
use super::{Circuit, Distinct, Fold, Rule, Sum};
use crate::Relation;
use crate::engine::{self, Flat, Reading};
use crate::store::View;

/// The most assignments that are tried to tabulate a constraint, and the most rows of a table.
const MAX_ROWS: usize = 1 << 14;

/// The view's value for any value of the numbering, which may lie outside its variable's domain.
fn widely(view: View, value: i64) -> i128 {
    i128::from(view.offset) + if view.negated { -i128::from(value) } else { i128::from(value) }
}

impl Extractor<'_> {
    /// Adds rules for one of a constraint's sums.
    pub(super) fn add_sum(&mut self, sum: &engine::Sum) -> Option<()> {
        if sum.relation == Relation::Ne || sum.guard.is_some() {
            return self.add_reading(sum.reading());
        }
        let items: Vec<View> = sum.terms.iter().map(|term| term.0).collect();
        let cost = |at: usize, value: i64| sum.terms[at].1.of(value);
        self.sum(&items, cost, sum.relation == Relation::Eq, sum.rhs)
    }

    pub(super) fn add_reading(&mut self, reading: Reading) -> Option<()> {
        let mut free: Vec<usize> =
            self.free_items(&reading.items).iter().map(|item| item.0).collect();
        free.sort_unstable();
        free.dedup();
        let holds = |this: &Self, indexes: &[usize]| reading.holds(this.assignment(&free, indexes));
        match free[..] {
            [] => self.network.infeasible |= !holds(self, &[]),
            [x, y] => self.link_if(x, y, |this, a, b| holds(this, &[a, b])),
            _ => self.fold(Kind::Machine(reading.machine), reading.items)?,
        }
        Some(())
    }

    pub(super) fn distinct(&mut self, items: &[(usize, View)]) {
        if items.iter().any(|item| item.0 != items[0].0) {
            let slots = &self.network.slots;
            let values = |&(slot, item): &(usize, View)| {
                (slot, slots[slot].values.iter().map(|&value| widely(item, value)).collect())
            };
            self.push(Rule::Distinct(Distinct::new(items.iter().map(values).collect(), slots)));
        }
    }

    pub(super) fn circuit(&mut self, items: &[View]) -> Option<()> {
        let operands: Vec<Operand> =
            items.iter().map(|&item| self.operand(item)).collect::<Option<_>>()?;
        let mut path_of = vec![None; items.len()];
        let mut entered = vec![false; items.len()];
        let mut ends = Vec::new();
        for (node, operand) in operands.iter().enumerate() {
            match *operand {
                Operand::Free(slot, view) => {
                    path_of[node] = Some(u8::try_from(ends.len()).ok()?);
                    ends.push((slot, view));
                }
                Operand::Fixed(next) => {
                    let next = entered.get_mut(usize::try_from(next).ok()?.checked_sub(1)?)?;
                    self.network.infeasible |= std::mem::replace(next, true);
                }
            }
        }
        if self.network.infeasible {
            return Some(());
        }
        let mut on_paths = 0;
        for start in (0..items.len()).filter(|&node| !entered[node]) {
            let mut node = start;
            while let Operand::Fixed(next) = operands[node] {
                (node, on_paths) = (next as usize - 1, on_paths + 1);
            }
            (path_of[start], on_paths) = (path_of[node], on_paths + 1);
        }
        // The other nodes already form cycles.
        self.network.infeasible |= on_paths < items.len();
        self.distinct(&ends);
        let targets = |&(slot, view): &(usize, View)| {
            let known = &self.network.slots[slot];
            (
                slot,
                known
                    .table(|index| path_of[view.of(known.values[index]) as usize - 1].unwrap_or(0)),
            )
        };
        self.push(Rule::Circuit(Circuit { ends: ends.iter().map(targets).collect() }));
        Some(())
    }

    /// Bounds the total of `cost(position, value)` over the items.
    fn sum(
        &mut self,
        items: &[View],
        cost: impl Fn(usize, i64) -> i128,
        exact: bool,
        mut rhs: i128,
    ) -> Option<()> {
        let slots = &self.network.slots;
        let mut terms: Vec<(usize, Vec<i128>)> = Vec::new();
        for (at, &item) in items.iter().enumerate() {
            match self.operand(item)? {
                Operand::Fixed(value) => rhs = rhs.checked_sub(cost(at, value))?,
                Operand::Free(slot, view) => {
                    let costs =
                        slots[slot].table(|index| cost(at, view.of(slots[slot].values[index])));
                    match terms.iter_mut().find(|term| term.0 == slot) {
                        Some(term) => {
                            term.1.iter_mut().zip(costs).for_each(|(old, new)| *old += new)
                        }
                        None => terms.push((slot, costs)),
                    }
                }
            }
        }
        match Sum::normalise(&terms, exact, rhs, slots)? {
            Some(sums) => sums.into_iter().for_each(|sum| self.push(Rule::Sum(sum))),
            None => self.network.infeasible = true,
        }
        Some(())
    }

    fn fold(&mut self, kind: Kind, items: impl IntoIterator<Item = View>) -> Option<()> {
        let items: Vec<Operand> =
            items.into_iter().map(|item| self.operand(item)).collect::<Option<_>>()?;
        let fold = Fold::new(kind, items, &self.network.slots)?;
        self.network.effort += fold.effort;
        self.push(Rule::Fold(fold));
        Some(())
    }

    /// The items take one of the rows of values.
    pub(super) fn table(
        &mut self,
        items: &[View],
        rows: impl Iterator<Item = impl AsRef<[i64]>>,
        free: &[usize],
    ) -> Option<()> {
        let slots = &self.network.slots;
        let columns: Vec<Option<usize>> = items
            .iter()
            .map(|item| free.iter().position(|&slot| slots[slot].var == item.var))
            .collect();
        let indexes = |row: &[i64]| {
            let mut sets: Vec<u64> = free.iter().map(|&slot| slots[slot].domain).collect();
            for ((&item, &value), &column) in items.iter().zip(row).zip(&columns) {
                if !self.store.contains(item, value) {
                    return None;
                }
                if let Some(at) = column {
                    sets[at] &= slots[free[at]].bit_of(item.inverse(value));
                }
            }
            sets.iter().map(|&set| (set != 0).then(|| set.trailing_zeros() as u8)).collect()
        };
        let rows: Vec<Vec<u8>> =
            rows.filter_map(|row| indexes(row.as_ref())).take(MAX_ROWS + 1).collect();
        (rows.len() <= MAX_ROWS).then(|| self.rows(rows, free))?
    }

    /// Lists the assignments that satisfy any constraint on few enough values.
    pub(super) fn tabulate(&mut self, flat: &Flat, free: &[usize]) -> Option<()> {
        let vars: Vec<_> = free.iter().map(|&slot| self.network.slots[slot].var).collect();
        let rows = flat.rows(self.store, &vars, MAX_ROWS as u64)?;
        let total =
            vars.iter().fold(1, |total: u64, &var| total.saturating_mul(self.store.size(var)));
        self.network.effort += (total as usize).min(MAX_ROWS) / 4;
        if rows.len() as u64 == total {
            return Some(());
        }
        self.table(&vars.into_iter().map(View::from).collect::<Vec<_>>(), rows.iter(), free)
    }

    /// The slots take one of the rows of indexes.
    fn rows(&mut self, rows: Vec<Vec<u8>>, free: &[usize]) -> Option<()> {
        if rows.is_empty() {
            self.network.infeasible = true;
        } else if let &[x, y] = free {
            let mut supports = vec![0; self.network.slots[x].values.len()];
            rows.iter().for_each(|row| supports[usize::from(row[0])] |= 1 << row[1]);
            self.link(x, y, supports);
        } else {
            let items: Vec<View> =
                free.iter().map(|&slot| self.network.slots[slot].var.into()).collect();
            self.fold(Kind::Rows(rows), items)?;
        }
        Some(())
    }
}
