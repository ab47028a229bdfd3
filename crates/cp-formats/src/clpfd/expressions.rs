//! Arithmetic, comparisons and connectives.

use super::arguments::{deeper, relation};
use super::goals::Builder;
use super::terms::{Term, shortened};
use super::{Fault, Reading, advice, fault};
use cp_core::{Constraint, Expr, max, min};
use std::ops::{BitAnd, BitOr, BitXor};

fn binary_function(name: &str) -> Option<fn(Expr, Expr) -> Expr> {
    Some(match name {
        "*" => |a, b| a * b,
        "//" => |a, b| a / b,
        "rem" => |a, b| a % b,
        "div" => Expr::div_floor,
        "mod" => Expr::modulo,
        "^" => Expr::pow,
        "min" => min,
        "max" => max,
        "/\\" => Expr::bit_and,
        "\\/" => Expr::bit_or,
        "xor" => Expr::bit_xor,
        "<<" => Expr::shift_left,
        ">>" => Expr::shift_right,
        _ => return None,
    })
}

fn unary_function(name: &str) -> Option<fn(Expr) -> Expr> {
    Some(match name {
        "+" | "#" | "?" => |a| a,
        "-" => |a| -a,
        "abs" => Expr::abs,
        "\\" => |a| -1 - a,
        "msb" => Expr::msb,
        "lsb" => Expr::lsb,
        "popcount" => Expr::popcount,
        _ => return None,
    })
}

fn connective(name: &str) -> Option<fn(Constraint, Constraint) -> Constraint> {
    Some(match name {
        "#/\\" => Constraint::bitand,
        "#\\/" => Constraint::bitor,
        "#\\" => Constraint::bitxor,
        "#==>" => Constraint::implies,
        "#<==" => Constraint::implied_by,
        "#<==>" => Constraint::iff,
        _ => return None,
    })
}

impl<'t> Builder<'t> {
    /// The first operand of a chain grouped to the left, then each operator and its right operand.
    fn chain(&self, mut term: Term, links: impl Fn(&str) -> bool) -> (Term, Vec<(&'t str, Term)>) {
        let mut rest = Vec::new();
        while let Some((name, &[left, right])) = self.terms.functor(term)
            && links(name)
        {
            rest.push((name, right));
            term = left;
        }
        rest.reverse();
        (term, rest)
    }

    pub(super) fn expr(&mut self, term: Term) -> Reading<Expr> {
        self.nested_expr(term, 0)
    }

    pub(super) fn nested_expr(&mut self, term: Term, depth: usize) -> Reading<Expr> {
        if let Some(value) = self.statistic(term, depth)? {
            return Ok(value);
        }
        if let Some(value) = self.substitute(term) {
            return value;
        }
        if let Some(id) = self.variable_id(term) {
            return Ok(self.declared(id, term.at())?.into());
        }
        if let Term::Int { value, .. } = self.terms.resolve(term) {
            return Ok(value.into());
        }
        let depth = deeper(term, depth)?;
        match self.terms.functor(term) {
            Some(("+" | "-", [_, _])) => self.sum(term, depth),
            Some((name, &[inner])) => match unary_function(name) {
                Some(apply) => self.nested_expr(inner, depth).map(apply),
                None => Err(self.no_expression(term)),
            },
            Some((name, &[left, right])) => match binary_function(name) {
                Some(apply) => {
                    Ok(apply(self.nested_expr(left, depth)?, self.nested_expr(right, depth)?))
                }
                None => Err(self.no_expression(term)),
            },
            _ => Err(self.no_expression(term)),
        }
    }

    fn sum(&mut self, term: Term, depth: usize) -> Reading<Expr> {
        let (first, rest) = self.chain(term, |name| name == "+" || name == "-");
        let mut total = self.nested_expr(first, depth)?;
        for (sign, term) in rest {
            let operand = self.nested_expr(term, depth)?;
            total = if sign == "+" { total + operand } else { total - operand };
        }
        Ok(total)
    }

    #[cold]
    fn no_expression(&self, term: Term) -> Fault {
        let hint = match self.terms.functor(term) {
            _ if self.terms.numeral_text(term).is_some() => String::new(),
            Some((name, [])) if name.starts_with(char::is_lowercase) => {
                format!("; a variable starts with a capital, and `{}` does not", shortened(name))
            }
            Some((name @ ("/" | "rdiv" | "**"), _)) => {
                format!("; did you mean `{}`?", advice::replacement(name).unwrap_or(name))
            }
            Some((name, _)) if relation(name).is_some() => {
                "; give its truth value a variable with `#<==>`".into()
            }
            Some(_) => {
                "; the functions are + - * // div mod rem ^ abs min max, and the bitwise ones"
                    .into()
            }
            None => String::new(),
        };
        let found = self.terms.describe(term);
        Fault::new(term.at(), format!("expected an integer expression, but found {found}{hint}"))
    }

    /// The constraint, if it is of a kind that may stand under a connective.
    pub(super) fn reifiable(&mut self, term: Term, depth: usize) -> Reading<Option<Constraint>> {
        let Some((name, arguments)) = self.terms.functor(term) else { return Ok(None) };
        let depth = deeper(term, depth)?;
        Ok(Some(match (name, arguments, relation(name), connective(name)) {
            (_, &[left, right], Some(relation), _) => {
                relation.between(self.comparand(left, depth)?, self.comparand(right, depth)?)
            }
            (_, &[left, right], _, Some(connect)) => {
                let (first, rest) = match name {
                    "#/\\" | "#\\/" | "#\\" => self.chain(term, |link| link == name),
                    _ => (left, vec![(name, right)]),
                };
                let mut whole = self.truth(first, depth)?;
                for (_, part) in rest {
                    whole = connect(whole, self.truth(part, depth)?);
                }
                whole
            }
            ("#\\", &[inner], ..) => !self.truth(inner, depth)?,
            ("in", &[item, domain], ..) => self.comparand(item, depth)?.is_in(self.domain(domain)?),
            ("in_set", &[item, set], ..) => {
                self.comparand(item, depth)?.is_in(self.fdset(set, depth)?)
            }
            ("tuples_in", &[tuples, rows], ..) => self.table(tuples, rows)?,
            ("connected", ..) => return self.on_graph(name, arguments),
            _ => return Ok(None),
        }))
    }

    /// An operand of a comparison. Where those nest within expressions, the depths add up.
    fn comparand(&mut self, term: Term, depth: usize) -> Reading<Expr> {
        self.nested_expr(term, if self.lists.is_some() { depth } else { 0 })
    }

    /// An operand of a connective.
    pub(super) fn truth(&mut self, mut term: Term, depth: usize) -> Reading<Constraint> {
        if let Some(("#" | "?", &[inner])) = self.terms.functor(term) {
            term = inner;
        }
        if let Some(id) = self.variable_id(term) {
            return Ok(self.declared(id, term.at())?.is_true());
        }
        if let Term::Int { value: value @ (0 | 1), .. } = self.terms.resolve(term) {
            return Ok((value == 1).into());
        }
        self.reifiable(term, depth)?.map_or_else(|| self.no_truth(term), Ok)
    }

    #[cold]
    fn no_truth<T>(&self, term: Term) -> Reading<T> {
        const ALLOWED: &str = "a comparison, `in`, tuples_in, connected, a 0/1 variable, 0 or 1";
        match self.terms.functor(term).map(|functor| functor.0) {
            Some(name) if advice::is_predicate(name) => {
                fault(term.at(), format!("{name} cannot stand under a connective; {ALLOWED} can"))
            }
            Some(name) if advice::replacement(name).is_some() => {
                fault(term.at(), advice::operator(name))
            }
            _ => self.expected(ALLOWED, term),
        }
    }
}
