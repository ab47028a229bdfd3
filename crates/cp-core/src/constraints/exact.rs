//! Comparisons whose intermediate values need more than 64 bits.

use crate::base::{Interval, Operator, Stop};
use crate::engine::{Cost, Filter, Outcome, Setup, State};
use crate::model::narrow::Bounds;
use crate::model::{Sign, Term};
use crate::store::{Event, Store, View};
use crate::{Constraint, Domain, Domains, Error, Expr, Failed, Relation, Status, Var};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};
use std::sync::Arc;

/// The most bits of a power or product that is worked out, where its size alone does not decide.
const MOST_BITS: u64 = 1 << 20;

/// What is asked of an expression.
pub(crate) enum Test {
    Compare(Relation, Expr),
    In(Domain),
}

/// The last variable of the scope is 1 exactly when `subject` passes `test`.
pub(crate) struct Exact {
    subject: Expr,
    test: Test,
    /// Variables are numbered by their place in the scope.
    truth: Var,
}

enum NoValue {
    Undefined,
    TooLarge,
}

impl Exact {
    /// The constraint, and the model's variables that its scope starts with.
    pub(crate) fn new(subject: &Expr, mut test: Test) -> (Self, Vec<Var>) {
        let mut subject = subject.clone();
        let whole: Constraint = match &test {
            Test::Compare(relation, other) => relation.between(&subject, other),
            Test::In(domain) => subject.clone().is_in(domain),
        };
        let vars = whole.variables();
        renumber(&mut subject, &vars);
        if let Test::Compare(_, other) = &mut test {
            renumber(other, &vars);
        }
        (Self { subject, test, truth: place(vars.len()) }, vars)
    }

    fn decide(&self, bounds: &impl Bounds) -> Option<bool> {
        match &self.test {
            Test::Compare(relation, other) => bounds.decide(&self.subject, *relation, other),
            Test::In(domain) => bounds.decide_in(&self.subject, domain),
        }
    }

    /// Whether the test is passed. A number too large to work out ends the run with an error.
    fn passes(&self, values: &[i64], stop: &Stop) -> bool {
        let exactly = || {
            let subject = evaluate(&self.subject, values)?;
            Ok(match &self.test {
                Test::Compare(relation, other) => relation.holds(subject, evaluate(other, values)?),
                Test::In(domain) => match subject.to_i64() {
                    Some(value) => domain.contains(value),
                    None if subject.is_negative() => domain.open_below,
                    None => domain.open_above,
                },
            })
        };
        self.decide(&Assignment(values)).unwrap_or_else(|| {
            exactly().unwrap_or_else(|cause| {
                if let NoValue::TooLarge = cause {
                    let cause = format!("a power or product would need more than {MOST_BITS} bits");
                    stop.raise(Error::Unsupported(cause));
                }
                false
            })
        })
    }

    pub(crate) fn holds(&self, values: &[i64], stop: &Stop) -> bool {
        self.passes(values, stop) == (values[self.truth.id()] == 1)
    }

    /// Narrows the scope by bounds.
    pub(crate) fn propagate(&self, domains: &mut Domains<'_>) -> Result<Status, Failed> {
        let values: Option<Vec<_>> =
            (0..self.truth.id()).map(|i| domains.value(place(i))).collect();
        let known = match values {
            None => self.decide(domains),
            Some(values) => Some(self.passes(&values, &domains.store.stop)),
        };
        if let Some(truth) = known {
            return domains.fix(self.truth, truth.into()).map(|()| Status::Entailed);
        }
        match (&self.test, domains.value(self.truth)) {
            (Test::Compare(relation, other), Some(1)) => {
                domains.compare(&self.subject, *relation, other)?
            }
            (Test::Compare(relation, other), Some(_)) => {
                domains.refute(&self.subject, *relation, other)?
            }
            (Test::In(domain), Some(1)) => {
                domains.confine(&self.subject, Interval::around(domain))?
            }
            _ => {}
        }
        Ok(Status::Active)
    }
}

impl Bounds for Domains<'_> {
    fn get(&self, var: Var) -> Interval {
        (self.min(var), self.max(var)).into()
    }

    fn keep(&mut self, var: Var, range: Interval) -> Result<(), Failed> {
        self.store.set_wide_bounds(self.views[var.id()], range.lo, range.hi)
    }
}

struct Assignment<'a>(&'a [i64]);

impl Bounds for Assignment<'_> {
    fn get(&self, var: Var) -> Interval {
        Interval::point(self.0[var.id()])
    }

    fn keep(&mut self, var: Var, range: Interval) -> Result<(), Failed> {
        if range.contains(self.0[var.id()].into()) { Ok(()) } else { Err(Failed) }
    }
}

fn place(index: usize) -> Var {
    Var { index: index as u32, owner: 0 }
}

fn renumber(expr: &mut Expr, vars: &[Var]) {
    match &mut expr.term {
        Term::Var(var) => *var = place(vars.partition_point(|other| other.index < var.index)),
        Term::Neg(inner) | Term::Abs(inner) => renumber(inner, vars),
        Term::Sum(terms) => terms.iter_mut().for_each(|(_, term)| renumber(term, vars)),
        Term::Binary(_, sides) => sides.iter_mut().for_each(|side| renumber(side, vars)),
        Term::Int(_) | Term::Invalid(_) => {}
    }
}

fn evaluate(expr: &Expr, values: &[i64]) -> Result<BigInt, NoValue> {
    Ok(match &expr.term {
        Term::Int(value) => (*value).into(),
        Term::Var(var) => values[var.id()].into(),
        Term::Neg(inner) => -evaluate(inner, values)?,
        Term::Abs(inner) => evaluate(inner, values)?.abs(),
        Term::Sum(terms) => terms.iter().try_fold(BigInt::zero(), |sum, (sign, term)| {
            let term = evaluate(term, values)?;
            Ok(if *sign == Sign::Minus { sum - term } else { sum + term })
        })?,
        Term::Binary(operator, sides) => {
            let right = evaluate(&sides[1], values)?;
            let left = match (operator, &sides[0].term) {
                (Operator::Mod, Term::Binary(Operator::Power, power)) if !right.is_zero() => {
                    let (base, exponent) =
                        (evaluate(&power[0], values)?, evaluate(&power[1], values)?);
                    if !exponent.is_negative() {
                        return Ok(base.modpow(&exponent, &right));
                    }
                    apply(Operator::Power, base, exponent)?
                }
                _ => evaluate(&sides[0], values)?,
            };
            apply(*operator, left, right)?
        }
        Term::Invalid(_) => return Err(NoValue::Undefined),
    })
}

fn apply(operator: Operator, x: BigInt, y: BigInt) -> Result<BigInt, NoValue> {
    Ok(match operator {
        Operator::Times if x.bits() + y.bits() > MOST_BITS => return Err(NoValue::TooLarge),
        Operator::Times => x * y,
        Operator::Min => x.min(y),
        Operator::Max => x.max(y),
        Operator::Power if x.magnitude().is_one() => x.pow(y.is_odd().into()),
        Operator::Power if y.is_negative() => return Err(NoValue::Undefined),
        Operator::Power if x.is_zero() => u8::from(y.is_zero()).into(),
        Operator::Power => {
            let affordable = |e: &u32| u64::from(*e) * (x.bits() - 1) <= MOST_BITS;
            x.pow(y.to_u32().filter(affordable).ok_or(NoValue::TooLarge)?)
        }
        _ if y.is_zero() => return Err(NoValue::Undefined),
        Operator::Quotient => x / y,
        Operator::Rem => x % y,
        Operator::FloorQuotient => x.div_floor(&y),
        Operator::Mod => x.mod_floor(&y),
    })
}

pub(super) fn build(items: &[View], exact: &Arc<Exact>, setup: &mut Setup) -> Box<dyn Filter> {
    setup.watch_all(items, Event::Bounds);
    Box::new(WideComparison { items: items.into(), exact: exact.clone() })
}

struct WideComparison {
    items: Box<[View]>,
    exact: Arc<Exact>,
}

impl Filter for WideComparison {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let status = self.exact.propagate(&mut Domains { store, views: &self.items })?;
        Ok(if status == Status::Entailed { State::Entailed } else { State::Active })
    }

    fn cost(&self) -> Cost {
        Cost::Heavy
    }
}
