//! Global constraints as flat constraints.

use super::linear::combination;
use super::presolver::constant;
use super::terms::{Lowering, Sum, TooWide};
use crate::base::Interval;
use crate::constraints::Job;
use crate::engine::Flat;
use crate::model::Global;
use crate::store::View;
use crate::{Domain, Error, Expr, Relation, Result, Task, constraints, pairs};

impl Lowering<'_> {
    pub(super) fn post_global(&mut self, global: &Global) -> Result<()> {
        self.flatten(global).or_else(|TooWide| self.post_wide(global))
    }

    pub(super) fn views_of(&mut self, items: &[Expr]) -> Result<Vec<View>, TooWide> {
        items.iter().map(|item| self.view(item)).collect()
    }

    fn flatten(&mut self, global: &Global) -> Result<(), TooWide> {
        let flat = match global {
            Global::AllDifferent(items) | Global::AllDistinct(items) => {
                let strong = matches!(global, Global::AllDistinct(_));
                constraints::all_different(self.views_of(items)?, strong)
            }
            Global::Sum(items, relation, total) => {
                self.weighted_sum(items.iter().map(|item| (1, item)), *relation, total)?
            }
            Global::ScalarProduct(weights, items, relation, total) => {
                self.weighted_sum(weights.iter().copied().zip(items), *relation, total)?
            }
            Global::Element { index, items, value } => Flat::Element {
                index: self.view(index)?,
                items: self.views_of(items)?,
                value: self.view(value)?,
            },
            Global::TuplesIn { tuples, rows } => {
                for tuple in tuples {
                    let items = self.views_of(tuple)?;
                    self.presolver.post(constraints::table(items, rows.clone()));
                }
                return Ok(());
            }
            Global::Cardinality { items, counts } => {
                let counts = counts.iter().map(|(key, count)| Ok((*key, self.view(count)?)));
                let counts: Vec<_> = counts.collect::<Result<_, _>>()?;
                let items = self.views_of(items)?;
                self.post_cardinality(items, &counts);
                return Ok(());
            }
            Global::Circuit(items) => constraints::circuit(self.views_of(items)?),
            Global::Subcircuit(items) => constraints::subcircuit(self.views_of(items)?),
            Global::Subgraph(graph) => self.subgraph(graph)?,
            Global::Automaton(items, automaton) => {
                let items = self.views_of(items)?;
                self.post_automaton(items, automaton);
                return Ok(());
            }
            Global::LexChain(lists) => {
                let lists = lists.iter().map(|list| self.views_of(list));
                for pair in lists.collect::<Result<Vec<_>, _>>()?.windows(2) {
                    self.presolver.post(constraints::lex(pair[0].clone(), pair[1].clone()));
                }
                return Ok(());
            }
            Global::Chain(items, relation) => {
                items.windows(2).for_each(|pair| self.compare(&pair[0], *relation, &pair[1]));
                if let [only] = &items[..] {
                    self.require_defined(only);
                }
                return Ok(());
            }
            Global::Cumulative { tasks, limit } => {
                let jobs = tasks.iter().map(|task| self.job(task)).collect::<Result<_, _>>()?;
                constraints::cumulative(jobs, *limit)
            }
            Global::Serialized { starts, durations } => constraints::serialized(
                self.views_of(starts)?.into_iter().zip(durations.clone()).collect(),
            ),
        };
        self.presolver.post(flat);
        Ok(())
    }

    fn weighted_sum<'e>(
        &mut self,
        terms: impl Iterator<Item = (i64, &'e Expr)>,
        relation: Relation,
        total: &'e Expr,
    ) -> Result<Flat, TooWide> {
        let mut sum = Sum::default();
        for (weight, item) in terms.chain([(-1, total)]) {
            self.add(&mut sum, weight.into(), item)?;
        }
        sum.compared(relation).map(Flat::Linear)
    }

    fn job(&mut self, task: &Task) -> Result<Job, TooWide> {
        let (start, duration) = (self.view(&task.start)?, self.view(&task.duration)?);
        let demand = self.view(&task.demand)?;
        self.presolver.confine(duration, Interval::at_least(1));
        self.presolver.confine(demand, Interval::at_least(0));
        if let Some(end) = &task.end {
            let terms = [(1, start), (1, duration), (-1, self.view(end)?)];
            self.presolver.post_linear(combination(&terms, Relation::Eq, 0));
        }
        Ok(Job { start, duration, demand })
    }

    fn require_defined(&mut self, expr: &Expr) {
        self.compare(expr, Relation::Eq, expr);
    }

    /// Posts a global with an argument beyond 64 bits as the comparisons that it stands for.
    fn post_wide(&mut self, global: &Global) -> Result<()> {
        self.went_wide = true;
        match global {
            Global::AllDifferent(items) | Global::AllDistinct(items) => {
                pairs(items.len())
                    .for_each(|(a, b)| self.compare(&items[a], Relation::Ne, &items[b]));
            }
            Global::Sum(..) | Global::ScalarProduct(..) => {
                if let Some(comparison) = global.as_comparison() {
                    self.enforce(&comparison, true);
                }
            }
            Global::Element { index, items, value } => {
                let rows = items
                    .iter()
                    .zip(1_i64..)
                    .map(|(item, place)| [(index, place.into()), (value, item.clone())]);
                self.post_some_row(rows);
            }
            Global::TuplesIn { tuples, rows } => {
                for tuple in tuples {
                    self.post_some_row(
                        rows.iter().map(|row| tuple.iter().zip(row.iter().map(Expr::from))),
                    );
                }
            }
            Global::LexChain(lists) => {
                for pair in lists.windows(2) {
                    let mut rest_holds = constant(1);
                    for (left, right) in pair[0].iter().zip(&pair[1]).rev() {
                        let tie = vec![self.comparison(left, Relation::Eq, right), rest_holds];
                        let ways = vec![self.comparison(left, Relation::Lt, right), self.all(tie)];
                        rest_holds = self.any(ways);
                    }
                    self.presolver.fix(rest_holds, 1);
                }
            }
            _ => return Err(Error::Overflow(format!("an argument of {}", global.name()))),
        }
        global.arguments().into_iter().for_each(|argument| self.require_defined(argument));
        Ok(())
    }

    /// In some row, each pair is equal.
    fn post_some_row<'e>(
        &mut self,
        rows: impl Iterator<Item = impl IntoIterator<Item = (&'e Expr, Expr)>>,
    ) {
        let literals = rows.map(|row| {
            let equal =
                row.into_iter().map(|(a, b)| self.comparison(a, Relation::Eq, &b)).collect();
            self.all(equal)
        });
        let clause = Flat::Clause(literals.collect());
        self.presolver.post(clause);
    }

    /// The truth of a `tuples_in` over variables and integers.
    pub(super) fn table_literal(&mut self, global: &Global) -> View {
        let Global::TuplesIn { tuples, rows } = global else { return constant(0) };
        let mut listed = Vec::new();
        for tuple in tuples {
            let Ok(items) = self.views_of(tuple) else { return constant(0) };
            let matches = rows.iter().map(|row| {
                let cells = items.iter().zip(row);
                let equal = cells.map(|(&item, &cell)| self.member(item, Domain::from([cell])));
                let equal = equal.collect();
                self.all(equal)
            });
            let matches = matches.collect();
            listed.push(self.any(matches));
        }
        self.all(listed)
    }
}
