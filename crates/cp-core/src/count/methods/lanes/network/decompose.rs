//! Constraints on more than two slots, as rules.

use super::extract::Extractor;
use super::fold::{Kind, Operand};
use super::{Circuit, Distinct, Fold, Rule, Sum};
use crate::engine::{Flat, Job, Linear};
use crate::store::{View, ones};
use crate::{Relation, pairs};

/// The most assignments that are tried to tabulate a constraint, and the most rows of a table.
const MAX_ROWS: usize = 1 << 14;
/// The most start times at which a resource's limit is checked.
const MAX_TIMES: usize = 128;

/// The view's value for any value of the numbering, which may lie outside its variable's domain.
fn widely(view: View, value: i64) -> i128 {
    i128::from(view.offset) + if view.negated { -i128::from(value) } else { i128::from(value) }
}

impl Extractor<'_> {
    /// Adds rules for a constraint on three or more slots. If it gives up half way, those added
    /// still follow from the constraint.
    pub(super) fn decompose(&mut self, flat: &Flat, free: &[usize]) -> Option<()> {
        let split = |linear: &Linear| -> (Vec<i64>, Vec<View>) {
            linear.terms.iter().map(|&(weight, var)| (weight, View::from(var))).unzip()
        };
        match flat {
            Flat::Linear(linear) => {
                let (weights, items) = split(linear);
                if linear.relation == Relation::Ne {
                    return self.fold(Kind::Unequal { weights, rhs: linear.rhs }, items);
                }
                let cost = |at: usize, value: i64| i128::from(weights[at]) * i128::from(value);
                self.sum(&items, cost, linear.relation == Relation::Eq, linear.rhs)
            }
            Flat::Clause(literals) => self.sum(literals, |_, value| -i128::from(value), false, -1),
            Flat::Cardinality { items, counts } => counts
                .iter()
                .try_for_each(|&(key, count)| {
                    let cost = |at, value: i64| {
                        if at == 0 { -i128::from(value) } else { i128::from(value == key) }
                    };
                    self.sum(&[&[count], &items[..]].concat(), cost, true, 0)
                })
                .and_then(|()| {
                    let stray = |_, value| i128::from(counts.iter().all(|count| count.0 != value));
                    self.sum(items, stray, true, 0)
                }),
            Flat::Reified { linear, literal, half } => {
                let ((weights, items), Linear { relation, rhs, .. }) = (split(linear), linear);
                let kind = Kind::Reified { weights, relation: *relation, rhs: *rhs, half: *half };
                self.fold(kind, [*literal].into_iter().chain(items))
            }
            Flat::Disjunction { literals: items, result } | Flat::Maximum { items, result } => {
                self.fold(Kind::Greatest, [result].into_iter().chain(items).copied())
            }
            Flat::Parity(literals) => self.fold(Kind::Odd, literals.iter().copied()),
            Flat::Element { index, items, value } => {
                let positions: Vec<i64> = self.store.values(*index).collect();
                for position in positions {
                    if let Some(&item) =
                        position.checked_sub(1).and_then(|at| items.get(usize::try_from(at).ok()?))
                    {
                        self.fold(Kind::Selected { position }, [*index, item, *value])?;
                    } else if !self.slot_of.contains_key(&index.var) {
                        self.network.infeasible = true;
                    }
                }
                Some(())
            }
            Flat::Lex { left, right } => {
                self.fold(Kind::Lex, left.iter().zip(right).flat_map(|(&a, &b)| [a, b]))
            }
            Flat::Automaton { items, automaton } if automaton.states.len() < 128 => {
                self.fold(Kind::Automaton(automaton.clone()), items.iter().copied())
            }
            Flat::Arithmetic { operator, x, y, result } => {
                let store = self.store;
                let row = |a, b| Some(vec![a, b, operator.apply(a, b)?]);
                let rows =
                    store.values(*x).flat_map(|a| store.values(*y).filter_map(move |b| row(a, b)));
                self.table(&[*x, *y, *result], rows, free)
            }
            Flat::Cumulative { jobs, limit } => self.cumulative(jobs, *limit),
            Flat::Serialized(tasks) => pairs(tasks.len()).try_for_each(|(a, b)| {
                let pair = Flat::Serialized(vec![tasks[a], tasks[b]]);
                let free: Vec<usize> =
                    pair.scope().iter().filter_map(|var| self.slot_of.get(var).copied()).collect();
                match free[..] {
                    [_, _] => self.add(&pair, &free),
                    _ => self.tabulate(&pair, &free),
                }
            }),
            _ => None,
        }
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

    /// A sum for each time at which a job may start, if only the starts are unknown.
    fn cumulative(&mut self, jobs: &[Job], limit: i64) -> Option<()> {
        let store = self.store;
        let shape = |job: &Job| Some((store.value(job.duration)?, store.value(job.demand)?));
        let shapes: Vec<(i64, i64)> = jobs.iter().map(shape).collect::<Option<_>>()?;
        let starts: Vec<View> = jobs.iter().map(|job| job.start).collect();
        let mut times: Vec<i64> = starts.iter().flat_map(|&start| store.values(start)).collect();
        times.sort_unstable();
        times.dedup();
        (times.len() <= MAX_TIMES).then_some(())?;
        times.into_iter().try_for_each(|time| {
            let demand = |at: usize, start: i64| {
                let is_running = start <= time && time.abs_diff(start) < shapes[at].0 as u64;
                if is_running { i128::from(shapes[at].1) } else { 0 }
            };
            self.sum(&starts, demand, false, i128::from(limit))
        })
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
        if items.iter().all(|item| matches!(item, Operand::Fixed(_))) {
            return None;
        }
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
        let choices: Vec<Vec<usize>> =
            free.iter().map(|&slot| ones(self.network.slots[slot].domain).collect()).collect();
        let total = choices.iter().try_fold(1, |total: usize, each| {
            Some(total * each.len()).filter(|&total| total <= MAX_ROWS)
        })?;
        self.network.effort += total / 4;
        let mut rows = Vec::new();
        let mut indexes = vec![0; free.len()];
        for mut code in 0..total {
            for (index, each) in indexes.iter_mut().zip(&choices) {
                (*index, code) = (each[code % each.len()], code / each.len());
            }
            if self.holds(flat, free, &indexes) {
                rows.push(indexes.iter().map(|&index| index as u8).collect());
            }
        }
        if rows.len() == total { Some(()) } else { self.rows(rows, free) }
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
