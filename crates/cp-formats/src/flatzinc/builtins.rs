//! FlatZinc's integer and Boolean builtins, as their exact CLP(FD) equivalents.

use super::arguments::{Built, Call};
use super::value::{NO_FLOATS, NO_SET_VARIABLES, Term};
use cp_core::{
    Constraint, Expr, Relation, all, any, element, max, max_of, min, min_of, scalar_product,
};

/// How a Boolean controls a constraint.
#[derive(Clone, Copy, PartialEq)]
enum Control {
    /// It is true exactly when the constraint holds.
    Reified,
    /// It is true only when the constraint holds.
    Implied,
}

impl Call<'_, '_> {
    pub(super) fn post(&mut self) -> Built<()> {
        let (base, control) =
            match (self.name.strip_suffix("_reif"), self.name.strip_suffix("_imp")) {
                (Some(base), _) => (base, Some(Control::Reified)),
                (_, Some(base)) => (base, Some(Control::Implied)),
                _ => (self.name, None),
            };
        let constraint = match control {
            None => self.builtin(base, false)?,
            Some(control) => {
                let Some(last) = self.arguments.len().checked_sub(1) else {
                    return Err(format!("{} has no arguments", self.name));
                };
                let truth = self.boolean(last);
                self.arguments = &self.arguments[..last];
                match self.builtin(base, true)? {
                    Some(constraint) => Some(self.controlled(truth?, control, constraint)),
                    None => None,
                }
            }
        };
        match constraint {
            Some(constraint) => self.add(constraint),
            None if control.is_none() && self.global(base)? => {}
            None if base.contains("float") => return Err(NO_FLOATS.into()),
            None if base.starts_with("set_") || base.contains("_set_") => {
                return Err(NO_SET_VARIABLES.into());
            }
            None => {
                return Err(format!(
                    "the predicate {} is not supported: give tallyfd the .mzn file",
                    self.name
                ));
            }
        }
        Ok(())
    }

    fn controlled(&self, truth: Term, control: Control, constraint: Constraint) -> Constraint {
        match (truth, control) {
            (Term::Fixed(0), Control::Reified) => !constraint,
            (Term::Fixed(0), Control::Implied) => true.into(),
            (Term::Fixed(_), _) => constraint,
            (_, Control::Reified) => self.variables.truth(truth).iff(constraint),
            (_, Control::Implied) => self.variables.truth(truth).implies(constraint),
        }
    }

    /// The builtin called `name`, if there is one. If `reified`, it can stand under a connective.
    fn builtin(&mut self, name: &str, reified: bool) -> Built<Option<Constraint>> {
        use Relation::{Eq, Ge, Gt, Le, Lt, Ne};
        Ok(Some(match name {
            "int_eq" | "bool2int" => self.comparison(Eq)?,
            "int_ne" => self.comparison(Ne)?,
            "int_le" => self.comparison(Le)?,
            "int_lt" => self.comparison(Lt)?,
            "int_ge" => self.comparison(Ge)?,
            "int_gt" => self.comparison(Gt)?,
            "int_lin_eq" | "bool_lin_eq" => self.linear(Eq, reified)?,
            "int_lin_ne" | "bool_lin_ne" => self.linear(Ne, reified)?,
            "int_lin_le" | "bool_lin_le" => self.linear(Le, reified)?,
            "int_lin_lt" | "bool_lin_lt" => self.linear(Lt, reified)?,
            "int_lin_ge" | "bool_lin_ge" => self.linear(Ge, reified)?,
            "int_lin_gt" | "bool_lin_gt" => self.linear(Gt, reified)?,

            "int_plus" => self.function(|x, y| x + y)?,
            "int_minus" => self.function(|x, y| x - y)?,
            "int_times" => self.function(|x, y| x * y)?,
            "int_div" => self.function(|x, y| x / y)?,
            "int_mod" => self.function(|x, y| x % y)?,
            "int_min" => self.function(min)?,
            "int_max" => self.function(max)?,
            "int_pow" | "int_pow_fixed" => self.power()?,
            "int_abs" => self.takes(2).and_then(|()| Ok(self.expr(1)?.eq(self.expr(0)?.abs())))?,
            "int_negate" => self.takes(2).and_then(|()| Ok(self.expr(1)?.eq(-self.expr(0)?)))?,
            "array_int_maximum" => self.extremum(max_of)?,
            "array_int_minimum" => self.extremum(min_of)?,
            "set_in" => self.takes(2).and_then(|()| Ok(self.expr(0)?.is_in(self.set(1)?)))?,
            "array_int_element"
            | "array_bool_element"
            | "array_var_int_element"
            | "array_var_bool_element" => self.element(reified)?,

            "bool_eq" => self.connective(2, |a, b| a.iff(b))?,
            "bool_ne" | "bool_not" => self.connective(2, |a, b| a ^ b)?,
            "bool_le" => self.connective(2, |a, b| a.implies(b))?,
            "bool_lt" => self.connective(2, |a, b| !a & b)?,
            "bool_ge" => self.connective(2, |a, b| b.implies(a))?,
            "bool_gt" => self.connective(2, |a, b| a & !b)?,
            "bool_and" => self.connective(3, |a, b| a & b)?,
            "bool_or" => self.connective(3, |a, b| a | b)?,
            "bool_xor" => self.connective(3, |a, b| a ^ b)?,
            "array_bool_and" => self.junction(all)?,
            "array_bool_or" => self.junction(any)?,
            "array_bool_xor" => self.junction(odd)?,
            "bool_clause" => {
                self.takes(2)?;
                let negated = self.truths(1)?.into_iter().map(|truth| !truth);
                any(self.truths(0)?.into_iter().chain(negated))
            }

            "tallyfd_connected" => self.connected()?,
            "tallyfd_table" | "fzn_table_int" | "fzn_table_bool" | "table_int" | "table_bool" => {
                self.table()?
            }
            _ => return Ok(None),
        }))
    }

    fn comparison(&self, relation: Relation) -> Built<Constraint> {
        self.takes(2)?;
        Ok(relation.between(self.expr(0)?, self.expr(1)?))
    }

    fn linear(&self, relation: Relation, reified: bool) -> Built<Constraint> {
        self.takes(3)?;
        let (coefficients, items, total) = (self.ints(0)?, self.exprs(1)?, self.expr(2)?);
        self.same_lengths(&[coefficients.len(), items.len()])?;
        if items.len() > 3 && !reified {
            return Ok(scalar_product(coefficients, items, relation, total));
        }
        let scaled = |factor: i64, item: Expr| if factor == 1 { item } else { factor * item };
        let sum = coefficients.into_iter().zip(items).fold(None, |sum, (factor, item)| {
            Some(match (sum, factor.checked_neg()) {
                (None, Some(1)) => -item,
                (None, _) => scaled(factor, item),
                (Some(sum), Some(opposite @ 1..)) => sum - scaled(opposite, item),
                (Some(sum), _) => sum + scaled(factor, item),
            })
        });
        Ok(relation.between(sum.unwrap_or(Expr::from(0)), total))
    }

    fn function(&self, apply: fn(Expr, Expr) -> Expr) -> Built<Constraint> {
        self.takes(3)?;
        Ok(self.expr(2)?.eq(apply(self.expr(0)?, self.expr(1)?)))
    }

    /// A negative exponent means `1 div pow(x, -y)`, where CLP(FD) mostly leaves it undefined.
    fn power(&self) -> Built<Constraint> {
        self.takes(3)?;
        if self.variables.is_at_least(self.term(1)?, 0) {
            return self.function(|x, y| x.pow(y));
        }
        let (x, y) = (self.expr(0)?, self.expr(1)?);
        // It is `1 // x`, but defined at 0 too, for the sake of exponents that are not negative.
        let reciprocal = x.clone() * max(2 - x.clone().abs(), 0);
        let power = x.clone().pow(max(&y, 0)) * reciprocal.pow(max(-y.clone(), 0));
        Ok(self.expr(2)?.eq(power) & (x.ne(0) | y.ge(0)))
    }

    fn extremum(&self, of: fn(Vec<Expr>) -> Expr) -> Built<Constraint> {
        self.takes(2)?;
        let (result, items) = (self.expr(0)?, self.exprs(1)?);
        Ok(if items.is_empty() { false.into() } else { result.eq(of(items)) })
    }

    fn element(&self, reified: bool) -> Built<Constraint> {
        self.takes(3)?;
        let (index, items, value) = (self.expr(0)?, self.exprs(1)?, self.expr(2)?);
        if !reified {
            return Ok(element(index, items, value));
        }
        Ok(any((1..).zip(items).map(|(at, item)| index.clone().eq(at) & item.eq(&value))))
    }

    /// A connective of two Booleans. If it may have three arguments, the last is its result.
    fn connective(
        &self,
        most: usize,
        connect: fn(Constraint, Constraint) -> Constraint,
    ) -> Built<Constraint> {
        if self.arguments.len() != 2 {
            self.takes(most)?;
        }
        self.with_result(2, connect(self.truth(0)?, self.truth(1)?))
    }

    /// A connective of an array. A second argument is its result.
    fn junction(&self, join: fn(Vec<Constraint>) -> Constraint) -> Built<Constraint> {
        if self.arguments.len() != 1 {
            self.takes(2)?;
        }
        self.with_result(1, join(self.truths(0)?))
    }

    fn with_result(&self, at: usize, constraint: Constraint) -> Built<Constraint> {
        if self.arguments.len() == at {
            return Ok(constraint);
        }
        Ok(self.controlled(self.boolean(at)?, Control::Reified, constraint))
    }
}

fn odd(truths: Vec<Constraint>) -> Constraint {
    truths.into_iter().reduce(|a, b| a ^ b).unwrap_or(false.into())
}
