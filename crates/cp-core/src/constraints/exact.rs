//! Comparisons whose intermediate values need more than 64 bits.

use crate::base::{Interval, Stop};
use crate::engine::{Cost, Filter, Form, Global, Outcome, Setup, Signature, State};
use crate::model::Term;
use crate::model::evaluate::{MOST_BITS, NoValue, is_in};
use crate::model::narrow::Bounds;
use crate::store::{Event, Store, View};
use crate::{Constraint, Domain, Domains, Error, Expr, Failed, Relation, Status, Var};
use std::sync::Arc;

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
            let subject = self.subject.value(values)?;
            Ok(match &self.test {
                Test::Compare(relation, other) => relation.holds(subject, other.value(values)?),
                Test::In(domain) => is_in(&subject, domain),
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
        Term::Int(_) | Term::Defined(_) | Term::Invalid(_) => {}
    }
}

impl Global for Arc<Exact> {
    fn holds(&self, values: &[i64], stop: &Stop) -> bool {
        self.passes(values, stop) == (values[self.truth.id()] == 1)
    }

    fn check_cost(&self, _: usize) -> Option<usize> {
        None
    }

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
        setup.watch_all(items, Event::Bounds);
        Box::new(WideComparison { items: items.into(), exact: self.clone() })
    }

    fn form<'a>(&'a self, items: &'a [View], _: &Store) -> Form<'a> {
        Form::Opaque(items.to_vec(), Signature::by_address(&**self))
    }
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
