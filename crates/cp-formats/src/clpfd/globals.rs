//! The global constraints.

use super::goals::Builder;
use super::terms::Term;
use super::unify::{MAX_EXPANSION, too_large};
use super::{Reading, fault};
use cp_core::{Constraint, Expr, Relation, Task};

impl Builder<'_> {
    /// The constraint, if there is a global of this name that takes so many arguments.
    pub(super) fn global(&mut self, name: &str, arguments: &[Term]) -> Reading<Option<Constraint>> {
        Ok(Some(match (name, arguments) {
            ("all_different", &[items]) => cp_core::all_different(self.exprs(items)?),
            ("all_distinct", &[items]) => cp_core::all_distinct(self.exprs(items)?),
            ("circuit", &[items]) => cp_core::circuit(self.exprs(items)?),
            ("sum", &[items, relation, total]) => {
                cp_core::sum(self.exprs(items)?, self.relation(relation)?, self.expr(total)?)
            }
            ("scalar_product", &[coefficients, items, relation, total]) => cp_core::scalar_product(
                self.integers(coefficients)?,
                self.exprs(items)?,
                self.relation(relation)?,
                self.expr(total)?,
            ),
            ("element", &[index, items, value]) => {
                cp_core::element(self.expr(index)?, self.exprs(items)?, self.expr(value)?)
            }
            ("global_cardinality", &[items, pairs]) => self.cardinality(items, pairs)?,
            ("global_cardinality", &[items, pairs, options]) => {
                self.each(options, |builder, option| match builder.terms.functor(option) {
                    Some(("consistency", [_])) => Ok(()),
                    Some(("cost", &[total, matrix])) => builder.cost(items, pairs, total, matrix),
                    _ => builder.expected("consistency(value) or cost(Cost, Matrix)", option),
                })?;
                self.cardinality(items, pairs)?
            }
            ("lex_chain", &[lists]) => cp_core::lex_chain(self.each(lists, Self::exprs)?),
            // What lex_chain/1 leaves in an answer.
            ("lex_le", &[low, high]) => cp_core::lex_chain([self.exprs(low)?, self.exprs(high)?]),
            ("chain", &[items, relation]) => {
                cp_core::chain(self.exprs(items)?, self.relation(relation)?)
            }
            ("cumulative", &[tasks]) => cp_core::cumulative(self.each(tasks, Self::task)?, 1),
            ("cumulative", &[tasks, options]) => {
                cp_core::cumulative(self.each(tasks, Self::task)?, self.limit(options)?)
            }
            ("serialized", &[starts, durations]) => {
                cp_core::serialized(self.exprs(starts)?, self.integers(durations)?)
            }
            ("dif", &[left, right]) => self.different(left, right)?,
            ("zcompare", &[order, left, right]) => {
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                self.compared(order, left, right)?
            }
            _ => return self.on_graph(name, arguments),
        }))
    }

    pub(super) fn table(&mut self, tuples: Term, rows: Term) -> Reading<Constraint> {
        Ok(cp_core::tuples_in(self.each(tuples, Self::exprs)?, self.each(rows, Self::integers)?))
    }

    fn cardinality(&mut self, items: Term, pairs: Term) -> Reading<Constraint> {
        let items = self.exprs(items)?;
        let counts = self.each(pairs, |builder, pair| {
            let (key, count) = builder.pair(pair, "-", "a pair Key-Count")?;
            Ok((builder.integer(key)?, builder.expr(count)?))
        })?;
        Ok(cp_core::global_cardinality(items, counts))
    }

    /// Each item costs what its row of the matrix gives for its key.
    fn cost(&mut self, items: Term, pairs: Term, total: Term, matrix: Term) -> Reading<()> {
        let keys = self.each(pairs, |builder, pair| {
            builder.integer(builder.pair(pair, "-", "a pair Key-Count")?.0)
        })?;
        let (items, rows) = (self.exprs(items)?, self.each(matrix, Self::integers)?);
        if rows.len() != items.len() || rows.iter().any(|row| row.len() != keys.len()) {
            return fault(
                matrix.at(),
                "the matrix needs a row for each item, and a column for each key",
            );
        }
        let mut costs = Vec::new();
        for (item, row) in items.into_iter().zip(rows) {
            let cost = self.model.hidden(cp_core::Domain::from_ranges(row.iter().map(|&c| c..=c)));
            let table = keys.iter().zip(row).map(|(&key, cost)| [key, cost]);
            self.model.post(cp_core::tuples_in([[item, cost.into()]], table));
            costs.push(cost);
        }
        let total = self.expr(total)?;
        self.model.post(cp_core::sum(costs, Relation::Eq, total));
        Ok(())
    }

    fn task(&mut self, term: Term) -> Reading<Task> {
        let Some(("task", &[start, duration, end, demand, _])) = self.terms.functor(term) else {
            return self.expected("task(Start, Duration, End, Demand, Name)", term);
        };
        let (start, duration) = (self.expr(start)?, self.expr(duration)?);
        let end = if self.is_lone(end) { None } else { Some(self.expr(end)?) };
        let task = Task::new(start, duration, self.expr(demand)?);
        Ok(end.into_iter().fold(task, Task::ending_at))
    }

    /// Whether it is a `_` that no unification has tied to anything else.
    fn is_lone(&self, term: Term) -> bool {
        let Term::Var { id, .. } = term else { return false };
        let variable = &self.terms.variables[id as usize];
        variable.name.is_none() && variable.binding.get().is_none()
    }

    fn limit(&self, options: Term) -> Reading<i64> {
        match *self.items(options)? {
            [] => Ok(1),
            [option] => match self.terms.functor(option) {
                Some(("limit", &[limit])) => self.integer(limit),
                _ => self.expected("limit(L)", option),
            },
            [_, extra, ..] => self.expected("no option after limit(L)", extra),
        }
    }

    /// No two rectangles overlap.
    pub(super) fn disjoint(&mut self, rectangles: Term) -> Reading<()> {
        let all = self.each(rectangles, |builder, term| match builder.terms.functor(term) {
            Some((_, &[x, width, y, height])) => Ok([
                (builder.expr(x)?, builder.expr(width)?),
                (builder.expr(y)?, builder.expr(height)?),
            ]),
            _ => builder.expected("a rectangle such as r(X, Width, Y, Height)", term),
        })?;
        if all.len().saturating_pow(2) * 32 > MAX_EXPANSION {
            return fault(rectangles.at(), too_large());
        }
        let ends_by = |a: &Side, b: &Side| (&a.0 + &a.1).le(&b.0);
        let apart = |a: &Side, b: &Side| ends_by(a, b) | ends_by(b, a);
        let starts_in = |a: &Side, b: &Side| b.0.clone().le(&a.0) & a.0.clone().lt(&b.0 + &b.1);
        for (i, j) in cp_core::pairs(all.len()) {
            let (a, b) = (&all[i], &all[j]);
            if a.iter().chain(b).all(|side| side.1.as_int() > Some(0)) {
                self.model.post(apart(&a[0], &b[0]) | apart(&a[1], &b[1]));
                continue;
            }
            // SWI-Prolog's meaning, which differs from the above where a size is not positive.
            for (along, across) in [(0, 1), (1, 0)] {
                let meet = starts_in(&a[along], &b[along]) | starts_in(&b[along], &a[along]);
                self.model.post(meet.implies(apart(&a[across], &b[across])));
            }
        }
        Ok(())
    }

    /// Two integers differ, or two lists do at some place.
    fn different(&mut self, left: Term, right: Term) -> Reading<Constraint> {
        let (mut places, mut waiting) = (Vec::new(), vec![(left, right)]);
        while let Some((left, right)) = waiting.pop() {
            match (self.terms.items(left), self.terms.items(right)) {
                (Some(a), Some(b)) if a.len() != b.len() => return Ok(true.into()),
                (Some(a), Some(b)) => {
                    waiting.extend(a.iter().copied().zip(b.iter().copied()).rev())
                }
                _ => places.push(self.operand(left)?.ne(self.operand(right)?)),
            }
        }
        Ok(if places.len() == 1 { places.remove(0) } else { cp_core::any(places) })
    }

    /// Prolog's dif/2 compares terms, so it would find `1+1` to differ from `2`.
    fn operand(&mut self, term: Term) -> Reading<Expr> {
        match self.terms.resolve(term) {
            Term::Var { .. } | Term::Int { .. } => self.expr(term),
            _ => self.expected("a variable or an integer; `#\\=` compares expressions", term),
        }
    }

    fn compared(&mut self, order: Term, left: Expr, right: Expr) -> Reading<Constraint> {
        Ok(match (self.terms.resolve(order), self.terms.functor(order)) {
            (_, Some(("<", []))) => left.lt(right),
            (_, Some(("=", []))) => left.eq(right),
            (_, Some((">", []))) => left.gt(right),
            // An order that is not given is the sign of the difference.
            (Term::Var { id, .. }, _) => {
                let sign = *self.orders.entry(id).or_insert_with(|| self.model.hidden(-1..=1));
                sign.eq(cp_core::max(-1, cp_core::min(1, left - right)))
            }
            _ => return self.expected("one of <, = and >", order),
        })
    }
}

/// Where a rectangle starts along one axis, and its size.
type Side = (Expr, Expr);
