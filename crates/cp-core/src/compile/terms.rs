//! Expressions as sums of variables, with an auxiliary variable for each part that is not linear.

use super::linear::MOST_WEIGHT;
use super::presolver::{Presolver, ZERO, constant, minus, suits_views};
use super::simplify::Definition;
use crate::base::{Interval, Operator, bitwise};
use crate::engine::{Flat, Linear};
use crate::model::{Sign, Term};
use crate::store::{VarId, View};
use crate::{Domain, Expr, Relation};

/// Some part of an expression does not fit in 64 bits.
pub(super) struct TooWide;

/// `constant + Σ coefficient × variable`. Variables may repeat.
#[derive(Default)]
pub(super) struct Sum {
    terms: Vec<(i128, VarId)>,
    constant: i128,
}

impl Sum {
    pub(super) fn add(&mut self, factor: i128, view: View) -> Result<(), TooWide> {
        let offset = factor.checked_mul(view.offset.into()).ok_or(TooWide)?;
        self.constant = self.constant.checked_add(offset).ok_or(TooWide)?;
        if view.var != ZERO {
            let factor = if view.negated { factor.checked_neg().ok_or(TooWide)? } else { factor };
            self.terms.push((factor, view.var));
        }
        Ok(())
    }

    fn add_scaled(&mut self, factor: i128, other: &Self) -> Result<(), TooWide> {
        for &(a, var) in &other.terms {
            self.terms.push((a.checked_mul(factor).ok_or(TooWide)?, var));
        }
        self.add(other.constant.checked_mul(factor).ok_or(TooWide)?, constant(1))
    }

    /// `self relation 0`, with each variable once.
    pub(super) fn compared(mut self, relation: Relation) -> Result<Linear, TooWide> {
        let weights = self.terms.iter().map(|term| term.0.unsigned_abs());
        if weights.fold(0, u128::saturating_add) >= MOST_WEIGHT
            || self.constant.unsigned_abs() > 1 << 120
        {
            return Err(TooWide);
        }
        self.terms.sort_unstable_by_key(|term| term.1);
        let sign = if matches!(relation, Relation::Gt | Relation::Ge) { -1 } else { 1 };
        let runs = self.terms.chunk_by(|a, b| a.1 == b.1);
        let terms =
            runs.map(|run| ((sign * run.iter().map(|t| t.0).sum::<i128>()) as i64, run[0].1));
        Ok(Linear {
            terms: terms.filter(|term| term.0 != 0).collect(),
            rhs: -sign * self.constant
                - i128::from(matches!(relation, Relation::Lt | Relation::Gt)),
            relation: if matches!(relation, Relation::Eq | Relation::Ne) {
                relation
            } else {
                Relation::Le
            },
        })
    }
}

/// Turns a model's constraints into a presolver's.
pub(super) struct Lowering<'a> {
    pub(super) presolver: &'a mut Presolver,
    /// The view of each model variable.
    pub(super) views: &'a [View],
    /// The literals that say whether the terms so far are defined, or `None` if they must be.
    pub(super) guards: Option<Vec<View>>,
    /// Whether some comparison was too wide for the ordinary propagators.
    pub(super) went_wide: bool,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(presolver: &'a mut Presolver, views: &'a [View]) -> Self {
        Self { presolver, views, guards: None, went_wide: false }
    }

    /// Adds `factor × expr` to `sum`.
    pub(super) fn add(&mut self, sum: &mut Sum, factor: i128, expr: &Expr) -> Result<(), TooWide> {
        let opposite = factor.checked_neg().ok_or(TooWide)?;
        let view = match &expr.term {
            Term::Int(value) => constant(*value),
            Term::Var(var) => self.views[var.id()],
            Term::Neg(inner) => return self.add(sum, opposite, inner),
            Term::Sum(terms) => {
                return terms.iter().try_for_each(|(sign, term)| {
                    self.add(sum, if *sign == Sign::Minus { opposite } else { factor }, term)
                });
            }
            Term::Binary(Operator::Times, sides) => {
                let (left, right) = (self.sum(&sides[0])?, self.sum(&sides[1])?);
                let (left, right) =
                    if left.terms.is_empty() { (right, left) } else { (left, right) };
                if right.terms.is_empty() {
                    return sum
                        .add_scaled(factor.checked_mul(right.constant).ok_or(TooWide)?, &left);
                }
                let (x, y) = (self.sum_view(left)?, self.sum_view(right)?);
                self.binary(Operator::Times, x, y)?
            }
            Term::Binary(operator @ (Operator::Min | Operator::Max), _) => {
                self.extremum(*operator, expr)?
            }
            Term::Binary(operator, sides) => {
                let (x, y) = (self.view(&sides[0])?, self.view(&sides[1])?);
                let y = self.safe_operand(*operator, x, y)?;
                self.binary(*operator, x, y)?
            }
            Term::Abs(inner) => {
                let x = self.view(inner)?;
                let range = self.presolver.range(x).abs();
                let result = self.result(range)?;
                self.presolver.post(Flat::Abs { x, result });
                result
            }
            Term::Defined(_) | Term::Invalid(_) => return Err(TooWide),
        };
        sum.add(factor, self.presolver.resolve(view))
    }

    pub(super) fn sum(&mut self, expr: &Expr) -> Result<Sum, TooWide> {
        let mut sum = Sum::default();
        self.add(&mut sum, 1, expr).map(|()| sum)
    }

    pub(super) fn view(&mut self, expr: &Expr) -> Result<View, TooWide> {
        match expr.term {
            Term::Int(value) => Ok(constant(value)),
            Term::Var(var) => Ok(self.views[var.id()]),
            _ => self.sum(expr).and_then(|sum| self.sum_view(sum)),
        }
    }

    fn sum_view(&mut self, sum: Sum) -> Result<View, TooWide> {
        // Lowering one term may have merged the variable of another.
        let mut resolved = Sum { terms: Vec::with_capacity(sum.terms.len() + 1), ..sum };
        for (a, var) in sum.terms {
            resolved.add(a, self.presolver.resolve(var.into()))?;
        }
        let mut linear = resolved.compared(Relation::Eq)?;
        let (lo, hi) = self.presolver.sum_bounds(&linear.terms);
        let range = Interval::new(lo - linear.rhs, hi - linear.rhs);
        if let ([(1, var)], 0) = (&linear.terms[..], linear.rhs) {
            return Ok((*var).into());
        }
        if linear.terms.is_empty() || !suits_views(range) || !suits_views(Interval::new(lo, hi)) {
            let result = self.result(range)?;
            linear.terms.push((-1, result.var));
            linear.rhs += i128::from(result.offset);
            self.presolver.post_linear(linear);
            return Ok(result);
        }
        // Sums that differ only in sign or constant share a variable.
        let (negated, offset) = (linear.terms[0].0 < 0, -linear.rhs as i64);
        let mut terms = linear.terms;
        terms.iter_mut().for_each(|term| term.0 = if negated { -term.0 } else { term.0 });
        if let [(1, var)] = terms[..] {
            return Ok(View { var, negated, offset });
        }
        let total =
            self.result(if negated { Interval::new(-hi, -lo) } else { Interval::new(lo, hi) })?;
        if !self.presolver.is_known(Definition::Sum(terms.clone()), total) {
            terms.push((-1, total.var));
            self.presolver.post_linear(Linear { terms, relation: Relation::Eq, rhs: 0 });
        }
        Ok(View { var: total.var, negated, offset })
    }

    fn result(&mut self, range: Interval) -> Result<View, TooWide> {
        if range.fits_64_bits() { Ok(self.presolver.fresh(range.domain())) } else { Err(TooWide) }
    }

    fn binary(&mut self, operator: Operator, x: View, y: View) -> Result<View, TooWide> {
        let range = self.presolver.range(x).apply(operator, self.presolver.range(y));
        let result = self.result(range)?;
        self.presolver.post(Flat::Arithmetic { operator, x, y, result });
        Ok(result)
    }

    /// A whole nest of `min`, or of `max`, as one constraint.
    fn extremum(&mut self, operator: Operator, expr: &Expr) -> Result<View, TooWide> {
        let (mut items, mut waiting) = (Vec::new(), vec![expr]);
        while let Some(expr) = waiting.pop() {
            match &expr.term {
                Term::Binary(same, sides) if *same == operator => {
                    waiting.extend(sides.iter().rev())
                }
                _ => items.push(self.view(expr)?),
            }
        }
        if !items.iter().all(|&item| self.presolver.can_negate(item)) {
            return items[1..].iter().try_fold(items[0], |x, &y| self.binary(operator, x, y));
        }
        let orient = |view| if operator == Operator::Min { minus(view) } else { view };
        let ranges = items.iter().map(|&item| self.presolver.range(item));
        let range = ranges.reduce(|a, b| a.apply(operator, b)).unwrap_or(Interval::EMPTY);
        let result = self.result(range)?;
        let items = items.into_iter().map(orient).collect();
        self.presolver.post(Flat::Maximum { items, result: orient(result) });
        Ok(result)
    }

    /// `y`, or under a connective a stand-in that makes `x operator y` defined everywhere.
    fn safe_operand(&mut self, operator: Operator, x: View, y: View) -> Result<View, TooWide> {
        let is_power = operator == Operator::Power;
        let is_total = match operator {
            Operator::Power | bitwise!() => {
                self.presolver.range(x).is_total(operator, self.presolver.range(y))
            }
            _ => !self.presolver.values(y).contains(0),
        };
        if is_total || self.guards.is_none() {
            return Ok(y);
        }
        let (defined, operand);
        if is_power {
            let literals =
                vec![self.member(y, Domain::from(0..)), self.member(x, Domain::from([-1, 1]))];
            defined = self.any(literals);
            operand = self.binary(Operator::Times, y, defined)?;
        } else if let bitwise!() = operator {
            defined = self.member(y, operator.bits_defined().domain());
            operand = self.binary(Operator::Max, y, constant(operator.bits_defined().lo as i64))?;
        } else {
            defined = self.member(y, Domain::from([0]).complement());
            let mut sum = Sum::default();
            sum.add(1, y)?;
            sum.add(1, defined.opposite())?;
            operand = self.sum_view(sum)?;
            self.presolver.restrict(operand, &Domain::from([0]).complement());
        }
        self.guards.get_or_insert_default().push(defined);
        Ok(operand)
    }

    /// A literal that is 1 exactly when `item` is in `domain`.
    pub(super) fn member(&mut self, item: View, domain: Domain) -> View {
        let literal = self.presolver.fresh_literal();
        self.presolver.post(Flat::Member { item, domain, literal });
        literal
    }

    /// A literal that is 1 exactly when one of these is.
    pub(super) fn any(&mut self, literals: Vec<View>) -> View {
        if let [only] = literals[..] {
            return only;
        }
        let result = self.presolver.fresh_literal();
        self.presolver.post(Flat::Disjunction { literals, result });
        result
    }

    pub(super) fn all(&mut self, literals: Vec<View>) -> View {
        self.any(literals.into_iter().map(View::opposite).collect()).opposite()
    }

    /// A literal that is 1 exactly when `linear` holds.
    pub(super) fn holds(&mut self, linear: Linear) -> View {
        let literal = self.presolver.fresh_literal();
        self.presolver.post_reified(linear, literal, false);
        literal
    }

    /// `left relation right`, for when both are defined.
    pub(super) fn difference(
        &mut self,
        left: &Expr,
        relation: Relation,
        right: &Expr,
    ) -> Result<Linear, TooWide> {
        let mut sum = self.sum(left)?;
        self.add(&mut sum, -1, right)?;
        sum.compared(relation)
    }
}
