//! Reading an expression as a weighted sum, which the methods can carry beside a total without
//! tying its variables together.

use crate::base::Operator;
use crate::model::{Global, Goal, Sign, Term};
use crate::{Constraint, Expr, Model, Relation};

/// Factors stay below this.
const MOST_WEIGHT: i64 = 1 << 62;

/// Each expression is an integer, a variable, or no sum.
type Terms = Vec<(i64, Expr)>;

fn times(a: i64, b: i64) -> Option<i64> {
    a.checked_mul(b).filter(|product| product.unsigned_abs() < MOST_WEIGHT as u64)
}

fn add(terms: &mut Terms, factor: i64, expr: &Expr) {
    match &expr.term {
        Term::Neg(inner) => add(terms, -factor, inner),
        Term::Sum(parts) => parts.iter().for_each(|(sign, part)| {
            add(terms, if *sign == Sign::Plus { factor } else { -factor }, part);
        }),
        Term::Binary(Operator::Times, sides) => {
            let scaled = |at: usize| Some((times(factor, sides[at].as_int()?)?, &sides[1 - at]));
            match scaled(0).or_else(|| scaled(1)) {
                Some((factor, other)) => add(terms, factor, other),
                None => terms.push((factor, expr.clone())),
            }
        }
        _ => terms.push((factor, expr.clone())),
    }
}

/// A linear equation, as terms that add up to zero.
fn equation(constraint: &Constraint) -> Option<Terms> {
    let mut terms = Terms::new();
    let total = match &constraint.goal {
        Goal::Compare(left, Relation::Eq, total) => {
            add(&mut terms, 1, left);
            total
        }
        Goal::Global(global) => match &**global {
            Global::Sum(items, Relation::Eq, total) => {
                items.iter().for_each(|item| add(&mut terms, 1, item));
                total
            }
            Global::ScalarProduct(factors, items, Relation::Eq, total) => {
                for (&factor, item) in factors.iter().zip(items) {
                    add(&mut terms, times(factor, 1)?, item);
                }
                total
            }
            _ => return None,
        },
        _ => return None,
    };
    add(&mut terms, -1, total);
    let is_linear = |term: &(i64, Expr)| term.1.as_var().is_some() || term.1.as_int().is_some();
    terms.iter().all(is_linear).then_some(terms)
}

/// The terms of `expr`, with each variable that only stands for a sum replaced by that sum. Nothing
/// then reads the variable, so its equation need not be counted with.
pub(super) fn expanded(model: &Model, expr: &Expr) -> Terms {
    let is_counted = model.counted_flags();
    let mut users = vec![Vec::new(); is_counted.len()];
    for (index, posted) in model.constraints.iter().enumerate().filter(|one| !one.1.redundant) {
        posted.constraint.variables().iter().for_each(|var| users[var.id()].push(index));
    }
    let (mut waiting, mut terms) = (Terms::new(), Terms::new());
    add(&mut waiting, 1, expr);
    let mut is_used = vec![false; model.constraints.len()];
    while let Some((factor, expr)) = waiting.pop() {
        let is_alone = || terms.iter().chain(&waiting).all(|term| term.1.as_int().is_some());
        let definition = expr.as_var().and_then(|var| {
            let mut unused = users[var.id()].iter().filter(|&&index| !is_used[index]);
            let (&index, None) = (unused.next()?, unused.next()) else { return None };
            if is_counted[var.id()] && !is_alone() {
                return None;
            }
            let is_own = |term: &(i64, Expr)| term.1.as_var().is_some_and(|v| v.id() == var.id());
            let (own, others): (Terms, Terms) =
                equation(&model.constraints[index].constraint)?.into_iter().partition(is_own);
            let [(sign @ (1 | -1), _)] = own[..] else { return None };
            let is_hidden =
                |term: &(i64, Expr)| term.1.as_var().is_some_and(|v| !is_counted[v.id()]);
            if is_counted[var.id()] && others.iter().any(is_hidden) {
                return None;
            }
            let scaled = |(own, expr)| Some((times(-sign * factor, own)?, expr));
            Some((index, others.into_iter().map(scaled).collect::<Option<Terms>>()?))
        });
        match definition {
            Some((index, sum)) => {
                is_used[index] = true;
                waiting.extend(sum);
            }
            None => terms.push((factor, expr)),
        }
    }
    terms
}
